"""From recordings as people keep them to the labelled segments that training takes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.datasets import Dataset, read_dataset
from bnc_hw.data.groups import group_name, group_numbers
from bnc_hw.data.labelled import is_file
from bnc_hw.data.layouts import as_frame, learn_layout, read_layout
from bnc_hw.data.leaks import warn_of_group_column
from bnc_hw.data.names import listed, select
from bnc_hw.data.segments import Segments
from bnc_hw.data.stream_rows import recording_lengths, require_a_window, warn_of_other_rate
from bnc_hw.data.suspects import warn
from bnc_hw.data.time_stamps import time_columns, warn_of_dropped_steps
from bnc_hw.errors import InputError, flag
from bnc_hw.model import Layout, limits
from bnc_hw.model.recordings import Framing, Recordings, steps_and_lengths
from bnc_hw.model.windows import check_channels


def framing_of(
    layout: Layout | str | Path | None = None,
    *,
    window: int | None = None,
    hop: int | None = None,
    recording: str | None = None,
    clips: bool = False,
    rate: float | None = None,
    clock_mhz: float | None = None,
) -> Framing | None:
    """What the options of a stream ask for, or None for a table. A pinned `layout` has its own framing."""
    options = {
        "hop": hop,
        "recording": recording,
        "clips": clips or None,
        "rate": rate,
        "clock_mhz": clock_mhz,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if layout is not None:
        pinned = (layout if isinstance(layout, Layout) else read_layout(layout)).framing
        for name, value in {"window": window, "hop": hop, "clips": clips or None}.items():
            if value is not None and value != getattr(pinned, name, None):
                raise InputError(f"--layout fixes the windows, and {flag(name)} differs: leave one out")
        if pinned is not None:
            return replace(pinned, **given)
    if window is None:
        if given:
            raise InputError(f"{flag(next(iter(given)))} is for a stream: give --window too")
        return None
    return Framing(window, **{"hop": window, **given})


def array_options(X: Any, window: int | None, layout: Any = None) -> dict[str, Any]:
    """Arrays of recordings need no `window`: then each recording is a clip."""
    if window is None and layout is None and isinstance(X, list | tuple | np.ndarray) and np.ndim(X[:1]) == 3:
        return {"window": max(np.shape(recording)[-1] for recording in X), "clips": True}
    return {}


def read_segments(
    source: Any,
    framing: Framing,
    *,
    reading: Mapping[str, Any],
    columns: Mapping[str, Any],
    groups: Any = None,
    ordered: bool = False,
    has_test: bool = False,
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
        lengths = recording_lengths(rows, framing, lengths)
    require_a_window(framing, lengths)

    times = time_columns(rows.X, lengths, select(list(rows.X), reading.get("keep"), "--keep"))
    if times:
        warn_of_dropped_steps(rows.X[times[0]], lengths)
    channels = rows.X.drop(columns=times)
    if rows.groups is None and not ordered:
        warn_of_group_column(channels.columns, has_test=has_test, reading=reading)
    limits.CHANNELS.check(channels.shape[1], "the stream", "Leave some out with --drop")
    layout = learn_layout(channels, rows.y, label=rows.label, **columns)
    check_channels(layout.columns)

    warn_of_other_rate(rows.rate, framing)
    framing = replace(
        framing,
        rate=framing.rate or rows.rate,
        # Windows never cross groups either, and the model must know that when it reads rows without --group.
        group=_group_column(rows, reading) or framing.group,
        time=times[0] if times else framing.time,
    )
    recordings = Recordings(layout.codes(channels), lengths)
    return _segments(replace(layout, framing=framing), recordings, rows, ordered)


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
        layout = replace(layout if isinstance(layout, Layout) else read_layout(layout), framing=framing)
    return read_dataset(source, layout=layout, aside=[] if layout else aside, **reading)


def _from_memory(source: Any, framing: Framing, group: str | None) -> tuple[Dataset, NDArray[np.intp]]:
    if not isinstance(source, Dataset) and (not isinstance(source, list | tuple) or len(source) != 2):
        raise InputError(f"recordings are files, a Dataset or a pair (X, y), not a {type(source).__name__}")
    rows = (
        source
        if isinstance(source, Dataset)
        else Dataset(source[0], source[1], getattr(source[1], "name", None))
    )
    table, lengths = steps_and_lengths(rows.X)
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
    return group_name(rows.groups) if reading.get("group") not in (None, "file") else None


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
    if absent := [label for index, label in enumerate(layout.classes) if index not in learnable]:
        warn(f"no whole window has the label {listed(absent)}, so it cannot be learned: shorten --window")
    return segments
