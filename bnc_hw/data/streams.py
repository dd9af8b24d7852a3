"""From recordings as people keep them to the labelled segments that training takes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data import channels
from bnc_hw.data.datasets import Dataset, read_dataset
from bnc_hw.data.group_names import is_group_name
from bnc_hw.data.groups import group_name, group_numbers
from bnc_hw.data.labelled import as_dataset, is_file
from bnc_hw.data.layouts import as_frame, learn_layout, read_layout, stated_formats
from bnc_hw.data.named_groups import with_named_group
from bnc_hw.data.names import ColumnNames, listed, select
from bnc_hw.data.screening import is_screened, kept_names, screen
from bnc_hw.data.segments import Segments
from bnc_hw.data.stream_rows import recording_lengths, require_a_window, unused_steps
from bnc_hw.data.stream_sources import (
    model_recordings,
    model_stamps,
    recording_names,
    refuse_separate_sensors,
    usual_interval,
    with_measured_rate,
)
from bnc_hw.data.suspects import warn
from bnc_hw.data.time_stamps import time_stamps
from bnc_hw.errors import InputError, flag
from bnc_hw.model import Layout, limits
from bnc_hw.model.recordings import ROWS, Framing, Recordings, steps_and_lengths
from bnc_hw.model.sensor import ChannelRange, Sensor, warn_of_short_recordings
from bnc_hw.stages.front_end.model import check_channels

_MOST_UNUSED = 0.75  # of the steps of one class of clips. Of all the steps, it is half


def framing_of(
    layout: Layout | str | Path | None = None,
    X: Any = None,
    *,
    window: int | None = None,
    hop: int | None = None,
    recording: str | None = None,
    clips: bool = False,
    rate: float | None = None,
    clock_mhz: float | None = None,
) -> Framing:
    """What the options of a stream ask for, or `ROWS` for a table. A pinned `layout` has its own framing.

    If the data `X` is arrays of recordings, they need no `window`: then each recording is a clip.
    """
    if found := array_options(X, window, layout):
        window, clips = found["window"], True
    options = {
        "hop": hop,
        "recording": recording,
        "clips": clips or None,
        "rate": rate,
        "clock_mhz": clock_mhz,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if layout is not None:
        pinned = read_layout(layout).framing_
        for name, value in {"window": window, "hop": hop, "clips": clips or None}.items():
            if value is not None and (not pinned.is_stream or value != getattr(pinned, name)):
                raise InputError(f"--layout fixes the windows, and {flag(name)} differs: leave one out")
        if pinned.is_stream:
            return replace(pinned, **given)
    if window is None:
        if given:
            raise InputError(f"{flag(next(iter(given)))} is for a stream: give --window too")
        return ROWS
    return Framing(window, **{"hop": window, **given})


def array_options(X: Any, window: int | None, layout: Any = None) -> dict[str, Any]:
    """Arrays of recordings need no `window`: then each recording is a clip."""
    if window is None and layout is None and _is_recordings(X):
        steps, lengths = steps_and_lengths(X)
        _refuse_swapped(X, steps, lengths)
        return {"window": int(lengths.max()), "clips": True}
    return {}


def _is_recordings(X: Any) -> bool:
    return isinstance(X, list | tuple | np.ndarray) and np.ndim(X[:1]) == 3


def _refuse_swapped(X: Any, steps: Any, lengths: NDArray[np.intp]) -> None:
    if not hasattr(steps, "columns") and steps.shape[1] > 2 * lengths.max():
        raise InputError(
            f"arrays are (recordings, channels, steps), so these are {len(X):,} recordings of "
            f"{steps.shape[1]:,} channels and only {lengths.max():,} steps. If steps come before channels, "
            f"pass np.transpose(X, (0, 2, 1)). If the shape is right, confirm it with window={lengths.max()}"
        )


def read_segments(
    source: Any,
    framing: Framing,
    *,
    reading: Mapping[str, Any],
    columns: Mapping[str, Any],
    groups: Any = None,
    ordered: bool = False,
) -> Segments:
    """`source` is files, a `Dataset`, or a pair `(X, y)` with labels for each step or each recording.

    `reading` are the options of `read_dataset`, and `columns` those of `learn_layout`.
    """
    if is_file(source):
        rows = _from_files(source, framing, reading, columns)
        lengths = recording_lengths(rows, framing)
    else:
        rows, lengths = _from_memory(source, framing, reading.get("group"))
    if groups is not None:
        rows = replace(rows, groups=_for_each_step(groups, lengths, "group"))
    rows = with_named_group(rows, {**columns, **reading}, stream=True)
    lengths = recording_lengths(rows, framing, lengths)
    # Windows never cross groups either, and the model must know that when it reads rows without --group.
    framing = replace(framing, group=_group_column(rows, reading) or framing.group)
    if (pinned := columns.get("layout")) is not None:
        pinned = replace(read_layout(pinned), framing=framing)
        return _pinned_segments(rows, lengths, pinned, columns, ordered)
    return _new_segments(rows, lengths, framing, reading.get("keep", ()), columns, ordered)


def _new_segments(
    rows: Dataset,
    lengths: NDArray[np.intp],
    framing: Framing,
    kept: ColumnNames,
    columns: Mapping[str, Any],
    ordered: bool,
) -> Segments:
    """Choose the channels and their formats, and record what the data shows of its sensor."""
    offered = rows.X.shape[1]
    label = rows.label or "label"
    keep = kept_names([*rows.X, *(() if rows.aside is None else rows.aside)], label, kept)
    if not is_screened(rows.X):
        X, y = screen(rows.X, np.asarray(rows.y), label, keep=keep, stream=True)
        rows = replace(rows, X=X, y=y)
    rows, framing = _without_recording_numbers(rows, framing, keep)
    lengths = recording_lengths(rows, framing, lengths)
    refuse_separate_sensors(rows)
    _check_lengths(rows, framing, lengths)
    warn_of_short_recordings(framing.counts(lengths), framing.window, recording_names(rows, lengths))

    times = time_stamps(rows.X, lengths, keep)
    stamps = times[0] if times else None
    framing = replace(
        with_measured_rate(framing, rows, stamps, lengths), time=stamps.name if stamps else None
    )
    steps = rows.X.drop(columns=[each.name for each in times])
    steps = channels.without_false_channels(steps, np.asarray(rows.y), lengths, keep)
    layout = _channel_layout(steps, rows, columns)
    sensor = Sensor(
        _ranges(steps, layout, framing),
        columns=rows.audio.channels if rows.audio else offered,
        stamp_interval=usual_interval(stamps, lengths),
        sample_bits=rows.audio.bits if rows.audio else None,
    )
    layout = replace(layout, framing=replace(framing, sensor=sensor))
    return _segments(layout, Recordings(layout.codes(steps), lengths), rows, ordered)


def _pinned_segments(
    rows: Dataset, lengths: NDArray[np.intp], pinned: Layout, columns: Mapping[str, Any], ordered: bool
) -> Segments:
    """The data must suit the pinned layout, as rows for its model must. The ranges become this data's."""
    assert pinned.framing is not None
    framing = pinned.framing
    _check_lengths(rows, framing, lengths)
    if rows.spare is None:  # rows in memory still have every column
        rows = replace(rows, spare=rows.X.drop(columns=pinned.names, errors="ignore"))
    steps, recordings = model_recordings(rows, pinned, lengths)
    steps = steps.drop(columns=[framing.time], errors="ignore")
    layout = learn_layout(steps, rows.y, label=rows.label, **{**columns, "layout": pinned})
    check_channels(layout.columns)
    # Without a record of its own, the layout learned from whole containers of WAV samples.
    sensor = framing.sensor or Sensor(
        (),
        columns=rows.audio.channels if rows.audio else len(layout.columns),
        sample_bits=rows.audio.stored_bits if rows.audio else None,
    )
    stamps = model_stamps(rows, framing)
    interval = usual_interval(stamps, lengths) if stamps and stamps.name == framing.time else None
    sensor = replace(
        sensor, ranges=_ranges(steps, layout, framing), stamp_interval=interval or sensor.stamp_interval
    )
    framing = replace(framing, rate=framing.rate or rows.rate, sensor=sensor)
    return _segments(replace(layout, framing=framing), recordings, rows, ordered)


def _without_recording_numbers(rows: Dataset, framing: Framing, keep: list[str]) -> tuple[Dataset, Framing]:
    """The first such column tells the recordings apart, unless the user has named one."""
    numbers = channels.recording_numbers(rows.X, np.asarray(rows.y), keep)
    for name in numbers:
        if framing.recording is None:
            warn(f"took column {name!r} as --recording. If it is a channel, pass --keep {name!r}")
            rows, framing = replace(rows, aside=rows.X[[name]]), replace(framing, recording=name)
        else:
            channels.leave_out(name, "numbers the recordings")
    return replace(rows, X=rows.X.drop(columns=numbers)), framing


def _check_lengths(rows: Dataset, framing: Framing, lengths: NDArray[np.intp]) -> None:
    """Refuse recordings that give no window, and clips of which training would see little."""
    require_a_window(framing, lengths)
    steps = pd.DataFrame({"unused": unused_steps(framing, lengths), "all": lengths})
    by_label = steps.groupby(np.asarray(rows.y)[np.cumsum(lengths) - 1], sort=False).sum()
    shares = by_label["unused"] / by_label["all"]
    if 2 * steps["unused"].sum() > lengths.sum() or shares.max() > _MOST_UNUSED:
        unused, total = by_label.loc[shares.idxmax()]
        raise InputError(
            f"--clips takes the first {framing.window:,} steps of each recording, and would leave out "
            f"{unused:,} of the {total:,} steps of the class {str(shares.idxmax())!r}. Leave out --clips to "
            "learn from every window, or lengthen --window, or cut the long recordings into clips"
        )


def _channel_layout(steps: pd.DataFrame, rows: Dataset, columns: Mapping[str, Any]) -> Layout:
    limits.CHANNELS.check(steps.shape[1], "the stream", "Leave some out with --drop")
    stated = stated_formats(list(rows.X), columns.get("formats"))
    formats = channels.default_formats(steps, rows.audio) | {
        name: stated[name] for name in steps if name in stated
    }
    options = {**columns, "formats": formats}
    layout = learn_layout(steps, rows.y, label=rows.label, **options)
    check_channels(layout.columns)
    return layout


def _ranges(steps: pd.DataFrame, layout: Layout, framing: Framing) -> tuple[ChannelRange, ...]:
    return tuple(ChannelRange.of(steps[name].to_numpy(np.float64), framing.window) for name in layout.names)


def _for_each_step(values: Any, lengths: NDArray[np.intp], what: str) -> pd.Series:
    if np.shape(values) == (lengths.sum(),):
        return pd.Series(values)
    if np.shape(values) == lengths.shape:
        return pd.Series(values).repeat(lengths)
    raise InputError(
        f"give a {what} for each of the {len(lengths):,} recordings, or for each of their "
        f"{lengths.sum():,} steps, not the shape {np.shape(values)}"
    )


def _from_files(
    source: Any, framing: Framing, reading: Mapping[str, Any], columns: Mapping[str, Any]
) -> Dataset:
    aside = [framing.recording] if framing.recording else []
    if (layout := columns.get("layout")) is not None:
        layout = replace(read_layout(layout), framing=framing)
    return read_dataset(source, layout=layout, aside=[] if layout else aside, **reading)


def _from_memory(source: Any, framing: Framing, group: str | None) -> tuple[Dataset, NDArray[np.intp]]:
    rows = as_dataset(source)
    table, lengths = steps_and_lengths(rows.X)
    if _is_recordings(rows.X) and lengths.max() < framing.window:
        _refuse_swapped(rows.X, table, lengths)
    table = as_frame(table).reset_index(drop=True)
    aside = select(list(table), framing.recording, "--recording")
    grouping = select(list(table), group if rows.groups is None else None, "--group")
    rows = replace(
        rows,
        X=table.drop(columns=[*aside, *grouping]),
        aside=table[aside] if aside else None,
        groups=table[grouping[0]] if grouping else rows.groups,
    )
    lengths = recording_lengths(rows, framing, lengths)
    return replace(rows, y=_for_each_step(rows.y, lengths, "label").to_numpy()), lengths


def _group_column(rows: Dataset, reading: Mapping[str, Any]) -> str | None:
    name = group_name(rows.groups)
    return name if reading.get("group") not in (None, "file") or is_group_name(name or "") else None


def _segments(layout: Layout, recordings: Recordings, rows: Dataset, ordered: bool) -> Segments:
    """Cut the recordings where the label changes."""
    labels = np.asarray(rows.y)
    firsts = np.union1d(recordings.firsts, np.flatnonzero(labels[1:] != labels[:-1]) + 1)
    numbers = np.searchsorted(recordings.firsts, firsts, side="right") - 1
    groups = None if rows.groups is None else rows.groups.iloc[firsts]
    segments = Segments(
        layout,
        Recordings(recordings.codes, np.diff(firsts, append=len(labels))),
        places=firsts + numbers,
        targets=layout.class_indices(labels[firsts]),
        groups=numbers if groups is None else group_numbers(groups, len(firsts)),
        group_values=None if groups is None else groups.drop_duplicates(),
        ordered=ordered,
    )
    learnable, window = segments.whole().targets, segments.framing.window
    if not len(learnable):
        raise InputError(f"no label lasts for a whole window of {window:,} steps: shorten --window")
    if brief := [layout.classes[index] for index in np.setdiff1d(segments.targets, learnable)]:
        raise InputError(
            f"the label {listed(brief)} never lasts for a whole window of {window:,} steps, so the model "
            "could never give it: shorten --window, or remove or relabel those steps"
        )
    if absent := [label for index, label in enumerate(layout.classes) if index not in learnable]:
        warn(f"no step has the pinned layout's class {listed(absent)}, so it cannot be learned")
    return segments
