"""Labelled rows as a caller gives them: a file, a `Dataset`, or a pair `(X, y)`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data.datasets import Dataset, read_dataset, read_rows
from bnc_hw.data.files.folders import describe
from bnc_hw.data.group_names import is_group_name
from bnc_hw.data.groups import group_name
from bnc_hw.data.layouts import as_frame
from bnc_hw.data.named_groups import with_named_group
from bnc_hw.data.names import select
from bnc_hw.data.stream_rows import require_a_window, result_rows
from bnc_hw.errors import BncWarning, InputError, flag
from bnc_hw.model import Layout


def training_rows(source: Any, columns: Mapping[str, Any], groups: Any = None, **reading: Any) -> Dataset:
    """Rows to learn from, and their groups. `columns` is for `learn_layout`, `reading` for `read_dataset`."""
    if is_file(source):
        categorical = columns.get("categorical", ())
        rows = read_dataset(source, layout=columns.get("layout"), **{"categorical": categorical, **reading})
    else:
        rows = _in_memory(source)
        rows = replace(rows, X=as_frame(rows.X))
        if reading.get("group") is not None and rows.groups is None:
            rows = _grouped(rows, reading["group"])
        if columns.get("layout") is None:
            rows = rows.screened(keep=reading.get("keep", ()), categorical=columns.get("categorical", ()))
    return with_named_group(rows if groups is None else replace(rows, groups=groups), {**columns, **reading})


def labelled_rows(source: Any, layout: Layout, **reading: Any) -> Dataset:
    """Rows to judge a model on, which must have labels. `reading` are the options of `read_rows`."""
    if is_file(source):
        rows = read_rows(source, layout, **reading)
    elif layout.framing is None:
        rows = _in_memory(source)
    else:
        rows = _windows_in_memory(source, layout, reading.get("group"))
    if rows.groups is None and reading.get("group") in getattr(rows.X, "columns", ()):
        rows = _grouped(rows, reading["group"])
    if rows.y is None:
        expected = "that is clearly the label" if layout.label is None else f"{layout.label!r} with labels"
        raise InputError(
            f"{describe(source)} has no column {expected}. "
            "Name the label column with --label, or pass --label-from-file"
        )
    return rows


def by_name(test: Any, data: Any) -> Any:
    """Test rows in a bare array like that of `data` get its names, as training may leave columns out."""
    if not all(
        isinstance(each, tuple | list) and len(each) > 1 and not is_file(each) for each in (test, data)
    ):
        return test
    X, *labels_and_groups = test
    if hasattr(X, "columns") or np.ndim(X) != 2 or np.shape(X)[1:] != np.shape(data[0])[1:]:
        return test
    return as_frame(X).set_axis(as_frame(data[0]).columns, axis="columns"), *labels_and_groups


def reading_like(reading: Mapping[str, Any], groups: Any) -> dict[str, Any]:
    """The options to read test rows with, which are grouped by the column that gave training its `groups`."""
    name = group_name(groups)
    return {**reading, "group": reading.get("group") or (name if name and is_group_name(name) else None)}


def warn_of_unread(reading: dict[str, Any], *sources: Any) -> None:
    """The options for reading files would do nothing if no source is one."""
    also_in_memory = ("categorical", "group", "keep")
    unread = ", ".join(flag(name) for name in reading if name not in also_in_memory)
    if unread and not any(map(is_file, sources)):
        warnings.warn(f"no data file is read, so {unread} changes nothing", BncWarning, stacklevel=2)


def _grouped(rows: Dataset, group: str) -> Dataset:
    name = select(list(rows.X.columns), group, "--group")[0]
    return replace(rows, X=rows.X.drop(columns=name), groups=pd.Series(rows.X[name]))


def is_file(source: Any) -> bool:
    paths = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(path, str) or hasattr(path, "__fspath__") for path in paths)


def _windows_in_memory(source: Any, layout: Layout, group: str | None) -> Dataset:
    if not isinstance(source, Dataset) and (not isinstance(source, list | tuple) or len(source) != 2):
        raise InputError(f"recordings are files, a Dataset or a pair (X, y), not a {type(source).__name__}")
    X, y, groups = (source.X, source.y, source.groups) if isinstance(source, Dataset) else (*source, None)
    if groups is None and group in getattr(X, "columns", ()):
        groups = as_frame(X)[group]
    assert layout.framing is not None
    recordings, labels, groups = result_rows(layout, X, y, groups)
    require_a_window(layout.framing, recordings.lengths)
    return Dataset(recordings, labels, layout.label, groups=groups)


def _in_memory(source: Any) -> Dataset:
    if isinstance(source, Dataset) and source.y is not None:
        return source
    if not isinstance(source, list | tuple) or len(source) != 2:
        raise InputError(
            f"labelled rows are a file's path, a Dataset with labels or a pair (X, y), not this "
            f"{type(source).__name__}"
        )
    X, y = source
    if np.shape(y) != (len(X),):
        raise InputError(f"{len(X)} rows need one label each, not the shape {np.shape(y)}")
    name = getattr(y, "name", None)
    return Dataset(X, np.asarray(y), name if isinstance(name, str) else None)
