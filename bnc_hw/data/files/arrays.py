"""NumPy's and MATLAB's files: one table, or named arrays of inputs and labels."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.files.sheets import Sheet, check_width, typed_sheet
from bnc_hw.data.names import listed
from bnc_hw.errors import BncWarning, InputError

ArraySheet = Callable[[Path, Mapping[str, NDArray[Any]]], Sheet]  # what a file's arrays mean

INPUT_NAMES = ("X", "x")
LABEL_NAMES = ("y", "Y", "labels", "label", "target", "targets")


def read_numpy(path: Path, as_sheet: ArraySheet) -> Sheet:
    loaded: Any = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return as_sheet(path, {"X": loaded})
    with loaded as arrays:
        return as_sheet(path, arrays)


def numpy_images(path: Path) -> tuple[NDArray[Any], NDArray[Any] | None] | None:
    """The images in a NumPy file, and their labels. With None, it is for the readers of tables to judge."""
    if path.suffix.lower() not in (".npy", ".npz"):
        return None
    try:
        loaded: Any = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return (loaded, None) if loaded.ndim > 2 else None
        with loaded:
            arrays = dict(loaded)
    except (OSError, ValueError, EOFError, BadZipFile):
        return None
    if all(array.ndim < 3 for array in arrays.values()):
        return None
    return inputs_and_labels(path, arrays)[:2]


def read_matlab(path: Path, as_sheet: ArraySheet) -> Sheet:
    from scipy.io import loadmat  # a tenth of a second that other formats need not pay

    try:
        arrays = loadmat(path)
    except NotImplementedError as error:
        raise InputError("it is in MATLAB's v7.3 format. Save it with save(..., '-v7'), or as CSV") from error
    found = [each for name in arrays if not name.startswith("__") for each in _fields(name, arrays[name])]
    # A struct's own name often differs from file to file, so it counts only where two fields share a name.
    counts = Counter(name.rpartition(".")[2] for name, _ in found)
    return as_sheet(
        path,
        {short if counts[short := name.rpartition(".")[2]] == 1 else name: array for name, array in found},
    )


def _fields(name: str, array: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """An array, or the arrays in a struct."""
    if not array.dtype.names:
        yield name, _plain(array)
    elif array.size != 1:
        raise InputError(
            f"{name} is an array of {array.size:,} structs. Save the signals or the table by themselves"
        )
    else:
        for field in array.dtype.names:
            yield from _fields(f"{name}.{field}", array[field].item())


def _plain(array: Any) -> NDArray[Any]:
    """A sparse matrix, or a cell array of text, as an ordinary array."""
    if hasattr(array, "toarray"):
        return array.toarray()
    if array.dtype == object and all(np.size(cell) == 1 for cell in array.flat):
        return np.array([cell.item() for cell in array.flat], dtype=object).reshape(array.shape)
    return array


def table_sheet(path: Path, arrays: Mapping[str, NDArray[Any]]) -> Sheet:
    inputs, labels, spare = inputs_and_labels(path, arrays)
    return replace(array_sheet(inputs, labels), spare_arrays=tuple(spare))


def inputs_and_labels(
    path: Path, arrays: Mapping[str, NDArray[Any]]
) -> tuple[NDArray[Any], NDArray[Any] | None, list[str]]:
    """Also the names of the unread arrays that could be labels."""
    names = list(arrays)
    input_name = names[0] if len(names) == 1 else next((name for name in INPUT_NAMES if name in names), None)
    if input_name is None:
        raise InputError(f"it must hold the arrays X and, for labels, y, not {listed(names)}")
    inputs, labels, used = arrays[input_name], None, [input_name]
    for name in LABEL_NAMES:
        # Under another name than y, an array of another length is likelier the names of the classes.
        if name in names and name != input_name and (name == "y" or len(inputs) in arrays[name].shape):
            labels = _labels(arrays[name], name, len(inputs))
            used.append(name)
            break
    if unused := [name for name in names if name not in used]:
        hint = ". If one holds the labels, name it y" if labels is None else ""
        message = f"{path}: read {listed(used)}, and left out the arrays {listed(unused)}{hint}"
        warnings.warn(message, BncWarning, stacklevel=2)
    spare = [name for name in unused if labels is None and len(inputs) in arrays[name].shape]
    return inputs, labels, spare


def _labels(array: NDArray[Any], name: str, rows: int) -> NDArray[Any]:
    if array.size == rows:
        return array.ravel()
    if array.ndim != 2 or len(array) != rows:
        raise InputError(f"X has {rows:,} rows, so {name} needs as many labels, not the shape {array.shape}")
    one_hot = ((array == 1).sum(axis=1) == 1) & ((array != 0).sum(axis=1) == 1)
    if not one_hot.all():
        raise InputError(
            f"{name} has {array.shape[1]} columns, and its row {one_hot.argmin() + 1} is not one-hot. "
            f"Save one label for each row, such as {name}.argmax(axis=1)"
        )
    return array.argmax(axis=1)


def array_sheet(inputs: NDArray[Any], labels: NDArray[Any] | None) -> Sheet:
    if inputs.ndim != (1 if inputs.dtype.names else 2):
        size = "x".join(map(str, inputs.shape[1:]))
        hint = f". If these are images, give --image {size}" if inputs.ndim in (3, 4) else ""
        hint += ". If it holds a sensor's steps, give --window" if inputs.ndim in (1, 3) else ""
        raise InputError(f"the array must be a table of two dimensions, not the shape {inputs.shape}{hint}")
    names = list(inputs.dtype.names or ())
    check_width(len(names) or inputs.shape[1])
    frame = pd.DataFrame(np.array(inputs))
    if labels is not None:
        frame[frame.shape[1]] = labels
    return typed_sheet(frame, [*names, "y"][: frame.shape[1]] if names else None)
