"""The rows of a stream's files are steps, and a stream model answers for windows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.dataset import Dataset, as_dataset, as_frame
from bnc_hw.data.names import NameFinder, select
from bnc_hw.data.splitting.groups import group_name, group_numbers
from bnc_hw.data.splitting.splitter import ENOUGH_GROUPS
from bnc_hw.data.streams.sources import clip_numbers, model_recordings
from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError
from bnc_hw.model import Layout
from bnc_hw.model.recordings import Framing, Recordings, run_lengths, steps_and_lengths

STRETCH = "stretch of time"  # the name of groups that no column gives


def recording_lengths(
    steps: Dataset, framing: Framing, known: NDArray[np.intp] | None = None
) -> NDArray[np.intp]:
    """A recording ends with its file, its group, or its value in its column.

    A clip also ends at a blank line.
    """
    recording = None if known is None else np.repeat(np.arange(len(known)), known)
    marks = [recording, steps.files, steps.recordings, steps.groups]
    marks += [aside_column(steps, name) for name in framing.marks]
    marks.append(clip_numbers(steps) if framing.clips else None)
    return run_lengths(len(steps.X), [pd.factorize(mark)[0] for mark in marks if mark is not None])


def aside_column(steps: Dataset, name: str | None) -> pd.Series | None:
    if name is None or steps.aside is None:
        return None
    found = NameFinder(list(steps.aside))(name)
    return None if found is None else steps.aside[found]


def require_a_window(framing: Framing, lengths: NDArray[np.intp]) -> None:
    if not framing.counts(lengths).any():
        order = " Do the steps of each recording follow one another?" if len(lengths) > 1 else ""
        raise InputError(
            f"a window has {framing.window:,} steps, and the longest recording only {lengths.max():,}."
            f"{order} Train with a shorter --window, or with --clips to pad short recordings"
        )


def unused_steps(framing: Framing, lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """Of each clip, those after its window."""
    return (lengths - framing.window).clip(0) * framing.clips


def as_windows(steps: Dataset, layout: Layout) -> Dataset:
    """`X` becomes the recordings, and the other fields have the value of each window's last step."""
    framing = layout.framing
    lengths = recording_lengths(steps, framing)
    if framing.marks and aside_column(steps, framing.marks[0]) is None and len(lengths) == 1:
        warn(f"there is no column {framing.marks[0]!r}, so all the steps count as one recording")
    require_a_window(framing, lengths)
    recordings = model_recordings(steps, layout, lengths)[1]
    if 2 * (unused := unused_steps(framing, lengths).sum()) > lengths.sum():
        warn(
            f"the model answers once a recording, for its first {framing.window:,} steps, so {unused:,} of "
            f"{lengths.sum():,} steps go unused. Cut the recordings into clips"
        )
    at_ends = steps.take(framing.spans(lengths)[1])
    groups = related_windows(framing, lengths) if steps.groups is None else at_ends.groups
    return replace(at_ends, X=recordings, groups=groups)


def window_rows(layout: Layout, X: Any, y: Any, groups: Any) -> tuple[Recordings, Any, Any]:
    """`X` as recordings, none across groups, and the label and group of each window."""
    framing = layout.framing
    if not isinstance(X, Recordings):
        given = layout.recordings(X)
        codes, lengths = given.codes, given.lengths
        if np.shape(groups) == (len(codes),):
            y = np.repeat(np.asarray(y), lengths) if np.shape(y) == lengths.shape else y
            recording = np.repeat(np.arange(len(lengths)), lengths)
            lengths = run_lengths(len(codes), [recording, group_numbers(groups, len(codes))])
        X, y = Recordings(codes, lengths), None if y is None else framing.window_values(y, lengths, "label")
        if groups is not None:
            groups = pd.Series(framing.window_values(groups, lengths, "group"), name=group_name(groups))
    return X, y, related_windows(framing, X.lengths) if groups is None else groups


def windows_in_memory(source: Any, layout: Layout, group: str | None) -> Dataset:
    rows = as_dataset(source)
    has_column = rows.groups is None and group in getattr(rows.X, "columns", ())
    groups = as_frame(rows.X)[group] if has_column else rows.groups
    recordings, labels, groups = window_rows(layout, rows.X, rows.y, groups)
    require_a_window(layout.framing, recordings.lengths)
    return Dataset(recordings, labels, layout.label, groups=groups)


def steps_in_memory(source: Any, framing: Framing, group: str | None) -> tuple[Dataset, NDArray[np.intp]]:
    rows = as_dataset(source)
    table, lengths = steps_and_lengths(rows.X)
    if is_recordings(rows.X) and lengths.max() < framing.window:
        refuse_swapped(rows.X, table, lengths)
    table = as_frame(table).reset_index(drop=True)
    aside = select(list(table), framing.recording, "--recording")
    grouping = select(list(table), group if rows.groups is None else None, "--group")
    rows = replace(
        rows,
        X=table.drop(columns=[*aside, *grouping]),
        aside=table[aside] if aside else None,
        groups=table[grouping[0]] if grouping else rows.groups,
    )
    if rows.groups is not None and len(rows.groups) != len(table):
        rows = replace(rows, groups=for_each_step(rows.groups, lengths, "group"))
    lengths = recording_lengths(rows, framing, lengths)
    return replace(rows, y=for_each_step(rows.y, lengths, "label").to_numpy()), lengths


def for_each_step(values: Any, lengths: NDArray[np.intp], what: str) -> pd.Series:
    if np.shape(values) == (lengths.sum(),):
        return pd.Series(values)
    if np.shape(values) == lengths.shape:
        return pd.Series(values).repeat(lengths)
    raise InputError(
        f"give a {what} for each of the {len(lengths):,} recordings, or for each of their "
        f"{lengths.sum():,} steps, not the shape {np.shape(values)}"
    )


def is_recordings(X: Any) -> bool:
    return isinstance(X, list | tuple | np.ndarray) and np.ndim(X[:1]) == 3


def refuse_swapped(X: Any, steps: Any, lengths: NDArray[np.intp]) -> None:
    if not hasattr(steps, "columns") and steps.shape[1] > 2 * lengths.max():
        raise InputError(
            f"arrays are (recordings, channels, steps), so these are {len(X):,} recordings of "
            f"{steps.shape[1]:,} channels and only {lengths.max():,} steps. If steps come before channels, "
            f"pass np.transpose(X, (0, 2, 1)). If the shape is right, confirm it with window={lengths.max()}"
        )


def related_windows(framing: Framing, lengths: NDArray[np.intp]) -> pd.Series | None:
    """Neighbouring windows err together, so an interval is over recordings, or over stretches of time."""
    counts = framing.counts(lengths)
    if counts.max() <= 1:
        return None
    if np.count_nonzero(counts) >= ENOUGH_GROUPS:
        return pd.Series(np.repeat(np.arange(len(counts)), counts), name="recording")
    windows = int(counts.sum())
    return pd.Series(np.arange(windows) * math.isqrt(windows) // windows, name=STRETCH)


def locate_windows(rows: Dataset, layout: Layout) -> tuple[NDArray[np.intp], dict[str, NDArray[Any]]]:
    """The sample on the wire that brings each window's result, and the window's recording and last step."""
    framing, lengths = layout.framing, rows.X.lengths
    recordings = np.repeat(np.arange(len(lengths)), framing.counts(lengths))
    named = aside_column(rows, framing.recording)
    return framing.result_samples(lengths), {
        "recording": recordings if named is None else named.to_numpy(dtype=object),
        "step": framing.spans(lengths)[1] - rows.X.firsts[recordings],
    }
