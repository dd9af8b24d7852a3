"""From a stream's labelled steps to segments: its channels, their formats, and its sensor's range."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.cells import Cells
from bnc_hw.data.dataset import Dataset
from bnc_hw.data.layouts import learn_layout, stated_formats
from bnc_hw.data.names import ColumnNames, listed
from bnc_hw.data.normal_rows import ANOMALY
from bnc_hw.data.screening.checks import is_screened, kept_names, screen_steps
from bnc_hw.data.splitting.groups import group_numbers
from bnc_hw.data.streams import channels
from bnc_hw.data.streams.segments import Segments
from bnc_hw.data.streams.sources import (
    model_recordings,
    model_stamps,
    recording_names,
    usual_interval,
    with_measured_rate,
)
from bnc_hw.data.streams.time_stamps import time_stamps
from bnc_hw.data.streams.windows import recording_lengths, require_a_window, unused_steps
from bnc_hw.data.suspects import NUMBER_AT_EACH_STEP, keep_flag, stray_word, warn
from bnc_hw.errors import InputError
from bnc_hw.model import Layout, limits
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.model.sensor import ChannelRange, Sensor, gravity_of, warn_of_short_recordings
from bnc_hw.stages.front_end.model import check_channels

_MOST_UNUSED = 0.75  # of the steps of one class of clips. Of all the steps, it is half


def new_segments(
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
        X, y = screen_steps(rows.X, np.asarray(rows.y), label, keep)
        rows = replace(rows, X=X, y=y)
    rows, framing = _without_recording_numbers(rows, framing, keep)
    lengths = recording_lengths(rows, framing, lengths)
    _check_lengths(rows, framing, lengths)
    if framing.background is None:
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
        gravity=None if rows.audio else gravity_of(steps[layout.names].to_numpy(), framing.window),
    )
    layout = replace(layout, framing=replace(framing, sensor=sensor))
    return _segments(layout, Recordings(layout.codes(steps), lengths), rows, ordered)


def pinned_segments(
    rows: Dataset, lengths: NDArray[np.intp], pinned: Layout, columns: Mapping[str, Any], ordered: bool
) -> Segments:
    """The data must suit the pinned layout, as rows for its model must. The ranges become this data's."""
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
            warn(f"took column {name!r} as --recording. If it is a channel, pass {keep_flag(name)}")
            rows, framing = replace(rows, aside=rows.X[[name]]), replace(framing, recording=name)
        else:
            channels.leave_out(name, "numbers the recordings")
    return replace(rows, X=rows.X.drop(columns=numbers)), framing


def _check_lengths(rows: Dataset, framing: Framing, lengths: NDArray[np.intp]) -> None:
    """Refuse recordings that give no window, and clips of which training would see little."""
    if framing.background is not None:  # short recordings are spliced
        return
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
    for name in steps:
        _require_numbers(steps[name], rows)
    stated = stated_formats(list(rows.X), columns.get("formats"))
    formats = channels.default_formats(steps, rows.audio) | {
        name: stated[name] for name in steps if name in stated
    }
    options = {**columns, "formats": formats}
    layout = learn_layout(steps, rows.y, label=rows.label, **options)
    check_channels(layout.columns)
    return layout


def _require_numbers(channel: pd.Series, rows: Dataset) -> None:
    name, gaps = str(channel.name), channel.isna().to_numpy()
    if channel.dtype.kind not in "iufb" and (cells := Cells(channel)).numbers() is None:
        position, word = cells.first_word()
        if cells.mostly_numeric():
            or_header = ". If that row has the names, pass its number as --header-row" * (position == 0)
            raise InputError(stray_word(name, word, rows.place(position), of_stream=True) + or_header)
        raise InputError(
            f"column {name!r} holds text, such as {str(word)!r:.60} in {rows.place(position)}, and a channel "
            "needs numbers. Leave it out with --drop, or name it with --label, --recording or --group"
        )
    if gaps.any():
        raise InputError(
            f"column {name!r} has a gap in {rows.place(int(gaps.argmax()))} ({gaps.sum():,} in all). "
            f"{NUMBER_AT_EACH_STEP}. --drop leaves out the whole column"
        )


def _ranges(steps: pd.DataFrame, layout: Layout, framing: Framing) -> tuple[ChannelRange, ...]:
    return tuple(ChannelRange.of(steps[name].to_numpy(np.float64), framing.window) for name in layout.names)


def cut_at_labels(layout: Layout, recordings: Recordings, rows: Dataset, ordered: bool = False) -> Segments:
    """Cut the recordings where the label of their `rows` changes."""
    labels = np.asarray(rows.y)
    firsts = np.union1d(recordings.firsts, np.flatnonzero(labels[1:] != labels[:-1]) + 1)
    numbers = np.searchsorted(recordings.firsts, firsts, side="right") - 1
    groups = None if rows.groups is None else rows.groups.iloc[firsts]
    return Segments(
        layout,
        Recordings(recordings.codes, np.diff(firsts, append=len(labels))),
        places=firsts + numbers,
        targets=layout.class_indices(labels[firsts]),
        groups=numbers if groups is None else group_numbers(groups, len(firsts)),
        group_values=None if groups is None else groups.drop_duplicates(),
        ordered=ordered,
    )


def _segments(layout: Layout, recordings: Recordings, rows: Dataset, ordered: bool) -> Segments:
    segments = cut_at_labels(layout, recordings, rows, ordered)
    if layout.framing.background is not None:  # an event may be shorter than a window
        return segments
    learnable, window = segments.whole().targets, segments.framing.window
    if not len(learnable):
        raise InputError(f"no label lasts for a whole window of {window:,} steps: shorten --window")
    if brief := [layout.classes[index] for index in np.setdiff1d(segments.targets, learnable)]:
        raise InputError(
            f"the label {listed(brief)} never lasts for a whole window of {window:,} steps, so the model "
            "could never give it: shorten --window, or remove or relabel those steps"
        )
    if absent := [
        label for index, label in enumerate(layout.classes) if index not in learnable and label != ANOMALY
    ]:
        warn(f"no step has the pinned layout's class {listed(absent)}, so it cannot be learned")
    return segments
