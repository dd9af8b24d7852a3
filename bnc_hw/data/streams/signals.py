"""Signals in NumPy's and MATLAB's files: an array for each channel, one for all, or one of recordings."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.files.arrays import INPUT_NAMES, LABEL_NAMES, array_sheet, inputs_and_labels
from bnc_hw.data.files.sheets import Sheet, typed_sheet, with_times
from bnc_hw.data.names import group_names, listed, without
from bnc_hw.data.streams.row_recordings import before_padding
from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError
from bnc_hw.model import limits
from bnc_hw.model.recordings import Framing

_RATE_NAME = re.compile(r"fs|sr|(sampl(e|ing)_?)?rate|sampl(e|ing)_?freq(uency)?", re.IGNORECASE)
_LABEL_NAME = re.compile(rf"({'|'.join(LABEL_NAMES)})(_?(train|test))?")
_NUMBERED_NAME = re.compile(
    r"X\d+_(\w+)_time"
)  # the bearing data of CWRU has each file's number in its names


def signal_sheet(
    path: Path, arrays: Mapping[str, NDArray[Any]], framing: Framing, channels: int | None
) -> Sheet:
    """A row for each step. `channels` is their number, if the user or a model tells it."""
    # Beside a rate of sampling, a bare `rate` is something else, such as the shaft's.
    by_name = sorted(arrays, key=lambda name: name.casefold() == "rate")
    rates = [float(arrays[name].item()) for name in by_name if _is_rate(name, arrays[name])]
    signals = _as_inputs_and_labels(
        {name: _signal(name, each) for name, each in arrays.items() if each.size > 1}
    )
    if _is_clips(signals):
        return _clip_sheet(path, signals, channels, rates)
    if len(cubes := [name for name, each in signals.items() if each.ndim > 2]) > 1:
        raise InputError(f"it holds several arrays of recordings, {listed(cubes)}. Save one as X, with its y")
    signals = {"X" if name in cubes else name: each for name, each in signals.items()}
    if cubes:
        _refuse_step_labels(signals)
    is_axis = "z" in map(str.lower, signals)  # x and y are then no inputs and labels
    if len(signals) == 1 or cubes or (not is_axis and any(name in signals for name in INPUT_NAMES)):
        groups = _groups(signals) if cubes else {}
        inputs, labels, spare = inputs_and_labels(
            path, {name: signals[name] for name in without(signals, groups)}
        )
        sheet = replace(_one_array(inputs, labels, framing, channels), spare_arrays=tuple(spare))
        for name, each in groups.items():
            sheet.cells.insert(0, name, each[sheet.recordings])
            sheet = replace(sheet, named=True)
    else:
        sheet = _named_signals(path, signals)
    return with_times(sheet, np.arange(len(sheet.cells)) / rates[0]) if rates else sheet


def _signal(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers. Save their real and imaginary parts as two channels")
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array  # MATLAB has no flat arrays


def _as_inputs_and_labels(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """One array of recordings is X, and their labels are y, whatever their names and the recordings' axis."""
    inputs = [name for name, each in arrays.items() if each.ndim > 1]
    labels = [name for name, each in arrays.items() if each.ndim == 1 and _LABEL_NAME.fullmatch(name)]
    if len(inputs) != 1 or len(labels) != 1:
        return arrays
    X, y = arrays[inputs[0]], arrays[labels[0]]
    if X.ndim == 3 and len(X) != len(y) == X.shape[2]:  # MATLAB has them last
        X = np.moveaxis(X, 2, 0)
    # Labels that all differ may name the channels.
    is_wide = X.shape[1] > limits.CHANNELS.most and len(pd.unique(y)) < len(y)
    if len(X) != len(y) or not (X.ndim == 3 or is_wide):
        return arrays
    return {"X": X, "y": y} | {name: arrays[name] for name in without(arrays, [*inputs, *labels])}


def _refuse_step_labels(arrays: Mapping[str, NDArray[Any]]) -> None:
    count, steps = len(arrays["X"]), max(arrays["X"].shape[1:])
    for name in filter(arrays.__contains__, LABEL_NAMES):
        is_one_hot = np.count_nonzero(arrays[name]) == count
        if arrays[name].size == count * steps and not is_one_hot:
            raise InputError(
                f"{name} has a label for each step, and an array of recordings takes one for each recording. "
                "Save each recording in a file of its own, as X of the shape (steps, channels) with its y"
            )


def _groups(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Those that are named like `subject`, and have a value for each recording in X."""
    return {name: arrays[name] for name in group_names(arrays) if arrays[name].shape == arrays["X"].shape[:1]}


def _is_clips(arrays: Mapping[str, NDArray[Any]]) -> bool:
    """Whether X has a recording of one channel in each row, as it is too wide for a step."""
    return (
        "y" in arrays
        and "X" in arrays
        and arrays["X"].ndim == 2
        and arrays["X"].shape[1] > limits.CHANNELS.most
        and len(arrays["y"]) == len(arrays["X"])
    )


def _clip_sheet(
    path: Path, arrays: Mapping[str, NDArray[Any]], channels: int | None, rates: list[float]
) -> Sheet:
    """An array `names` spells the numbers in y, and one named like `subject` gives each clip's group."""
    X, y = arrays["X"], arrays["y"]
    groups = _groups(arrays)
    has_names = "names" in arrays and y.dtype.kind in "iu" and 0 <= y.min() <= y.max() < arrays["names"].size
    used = {name: arrays[name] for name in without(arrays, [*groups, "names"] if has_names else groups)}
    labels = inputs_and_labels(path, used)[1]
    assert labels is not None
    y = arrays["names"].ravel().astype(object)[labels] if has_names else labels
    count = channels or 1
    if X.shape[1] % count:
        raise InputError(f"each clip has {X.shape[1]:,} values, which are no whole steps of {count} channels")
    steps = X.shape[1] // count
    columns = {f"ch{index}": X[:, index::count].ravel() for index in range(count)}
    columns |= {name: each.repeat(steps) for name, each in (groups | {"y": y}).items()}
    sheet = typed_sheet(pd.DataFrame(dict(enumerate(columns.values()))), list(columns))
    sheet = replace(sheet, recordings=np.arange(len(X)).repeat(steps))
    return with_times(sheet, np.arange(len(sheet.cells)) / rates[0]) if rates else sheet


def _is_rate(name: str, array: NDArray[Any]) -> bool:
    return bool(_RATE_NAME.fullmatch(name) and array.size == 1 and array.dtype.kind in "iuf" and array > 0)


def _one_array(array: NDArray[Any], labels: Any, framing: Framing, channels: int | None) -> Sheet:
    if array.dtype == object and any(np.ndim(cell) for cell in array.flat):
        raise InputError("it holds a cell array of signals. Save each recording in a file of its own")
    if array.ndim == 3:
        if _swapped(array.shape[2], array.shape[1], framing, channels):
            array = array.transpose(0, 2, 1)
        _, channels, steps = array.shape
        sheet = array_sheet(
            array.transpose(0, 2, 1).reshape(-1, channels), None if labels is None else labels.repeat(steps)
        )
        within = before_padding(~pd.isna(array).all(axis=1))
        return replace(sheet, cells=sheet.cells[within.ravel()], recordings=np.nonzero(within)[0])
    if array.dtype.names:
        return array_sheet(array, labels)
    if array.ndim == 1 or labels is not None or array.ndim > 3:
        return array_sheet(array[:, None] if array.ndim == 1 else array, labels)
    rows, columns = array.shape
    could_be_clips = framing.clips and 1 < rows <= limits.CHANNELS.most and columns == framing.window != rows
    if could_be_clips and channels is None:
        raise InputError(
            f"its array of the shape {array.shape} could be one clip of {rows} channels, or {rows} clips of "
            f"one. Pass --channels {rows} or --channels 1"
        )
    is_clips = could_be_clips and channels != rows
    return array_sheet(
        array.T if not is_clips and _swapped(rows, columns, framing, channels) else array, None
    )


def _swapped(steps: int, channels: int, framing: Framing, known: int | None) -> bool:
    """Whether the axes that are usually these are the other way round."""
    if known in (steps, channels):
        return known != channels
    most = limits.CHANNELS.most
    return steps < channels and steps <= most and (channels > most or steps < framing.window <= channels)


def _named_signals(path: Path, arrays: Mapping[str, NDArray[Any]]) -> Sheet:
    """The longest arrays are the channels. Others are settings, or a sensor at another rate."""
    signals = {name: each for name, each in arrays.items() if each.dtype.kind in "iufb"}
    signals |= {name: arrays[name] for name in LABEL_NAMES if name in arrays}
    if not signals:
        raise InputError(
            f"it must hold a signal, or the arrays X and y, not {listed(arrays) or 'single values'}"
        )
    steps = max(max(each.shape) for each in signals.values())
    used = [name for name, each in signals.items() if steps in each.shape]
    if unused := without(arrays, used):
        warn(f"{path}: read {listed(used)}, and left out {listed(unused)}, which lack {steps:,} steps")
    names: list[str] = []
    columns: list[NDArray[Any]] = []
    for name in sorted(used, key=lambda name: name in LABEL_NAMES and "z" not in map(str.lower, used)):
        array = signals[name]
        channels = (array.T if len(array) == steps else array).reshape(-1, steps)
        limits.CHANNELS.check(len(channels), f"the array {name!r}", "Save recordings as X, and labels as y")
        short = match[1] if (match := _NUMBERED_NAME.fullmatch(name)) else name
        names += [short] if len(channels) == 1 else [f"{short}{index}" for index in range(len(channels))]
        columns += list(channels)
    return typed_sheet(pd.DataFrame(dict(enumerate(columns))), names)
