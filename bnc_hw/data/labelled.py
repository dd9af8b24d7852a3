"""Labelled rows as a caller gives them: a file, a `Dataset`, or a pair `(X, y)`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data.datasets import Dataset, read_dataset, read_rows
from bnc_hw.data.files.folders import describe
from bnc_hw.data.group_names import is_group_name
from bnc_hw.data.groups import group_name, group_numbers
from bnc_hw.data.layouts import as_frame, has_names, read_layout
from bnc_hw.data.named_groups import with_named_group
from bnc_hw.data.names import select
from bnc_hw.data.stream_rows import require_a_window, result_rows
from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError, flag
from bnc_hw.model import Layout


def training_rows(source: Any, columns: Mapping[str, Any], groups: Any = None, **reading: Any) -> Dataset:
    """A table to learn from, screened and grouped. `columns` is for `learn_layout`, `reading` for files."""
    layout, categorical = columns.get("layout"), columns.get("categorical", ())
    if is_file(source):
        rows = read_dataset(source, layout=layout, **{"categorical": categorical, **reading})
        return with_named_group(_with_groups(rows, groups), {**columns, **reading})
    given = rows_in_memory(source)
    if reading.get("group") is not None and given.groups is None:
        given = _grouped(given, reading["group"])
    if layout is None:
        given = given.screened(keep=reading.get("keep", ()), categorical=categorical)
    given = _with_groups(given, groups)
    rows = with_named_group(given, {**columns, **reading})
    if given.groups is None and rows.groups is not None:  # the caller may have no report to say so in
        name = rows.groups.name
        warn(f"column {name!r} is taken as the rows' groups. If it is an input, pass keep=[{name!r}]")
    return rows


def rows_in_memory(source: Any, groups: Any = None) -> Dataset:
    """A `Dataset` or a pair `(X, y)`, with its rows as a DataFrame."""
    rows = _in_memory(source)
    return _with_groups(replace(rows, X=as_frame(rows.X)), groups)


def _with_groups(rows: Dataset, groups: Any) -> Dataset:
    if groups is None:
        return rows
    group_numbers(groups, len(rows.X))  # refuses a wrong shape, and a row without a group
    return replace(rows, groups=pd.Series(groups))


def in_columns_of(layout: Any, data: Any) -> Any:
    """A bare array that is as wide as a pinned `layout` has its columns."""
    if layout is None or not _is_pair(data) or has_names(data[0]):
        return data
    X, names = as_frame(data[0]), read_layout(layout).names
    return (X.set_axis(names, axis="columns"), *data[1:]) if X.shape[1] == len(names) else data


def _is_pair(source: Any) -> bool:
    return isinstance(source, tuple | list) and len(source) > 1 and not is_file(source)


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
    if not (_is_pair(test) and _is_pair(data)):
        return test
    X, *labels_and_groups = test
    if hasattr(X, "columns") or np.ndim(X) != 2 or np.shape(X)[1:] != np.shape(data[0])[1:]:
        return test
    return as_frame(X).set_axis(as_frame(data[0]).columns, axis="columns"), *labels_and_groups


def reading_like(reading: Mapping[str, Any], groups: Any) -> dict[str, Any]:
    """The options to read test rows with, which are grouped by the column that gave training its `groups`."""
    name = group_name(groups)
    return {**reading, "group": reading.get("group") or (name if name and is_group_name(name) else None)}


def warn_of_unread(reading: Mapping[str, Any], *sources: Any) -> None:
    """The options for reading files would do nothing if no source is one."""
    also_in_memory = ("categorical", "group", "keep")
    unread = ", ".join(flag(name) for name in reading if name not in also_in_memory)
    if unread and not any(map(is_file, sources)):
        warn(f"no data file is read, so {unread} changes nothing")


def _grouped(rows: Dataset, group: str) -> Dataset:
    name = select(list(rows.X.columns), group, "--group")[0]
    return replace(rows, X=rows.X.drop(columns=name), groups=pd.Series(rows.X[name]))


def is_file(source: Any) -> bool:
    paths = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(path, str) or hasattr(path, "__fspath__") for path in paths)


def _windows_in_memory(source: Any, layout: Layout, group: str | None) -> Dataset:
    given = as_dataset(source)
    X, y, groups = given.X, given.y, given.groups
    if groups is None and group in getattr(X, "columns", ()):
        groups = as_frame(X)[group]
    assert layout.framing is not None
    recordings, labels, groups = result_rows(layout, X, y, groups)
    require_a_window(layout.framing, recordings.lengths)
    return Dataset(recordings, labels, layout.label, groups=groups)


def as_dataset(source: Any) -> Dataset:
    """A `Dataset` with labels, or `(X, y)`, or `(X, y, groups)`. A named `y` Series names the label."""
    if isinstance(source, Dataset) and source.y is not None:
        return source
    if not isinstance(source, list | tuple) or len(source) not in (2, 3):
        raise InputError(
            f"labelled rows are a file's path, a Dataset with labels or a pair (X, y), not this "
            f"{type(source).__name__}"
        )
    X, y, groups = (*source, None)[:3]
    name = getattr(y, "name", None)
    return Dataset(X, np.asarray(y), name if isinstance(name, str) else None, groups=groups)


def _in_memory(source: Any) -> Dataset:
    rows = as_dataset(source)
    if (shape := np.asarray(rows.y).shape) != (len(rows.X),):
        raise InputError(f"{len(rows.X)} rows need one label each, not the shape {shape}")
    return rows
