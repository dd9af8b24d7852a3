"""Data files as rows and labels: a file to train on, or a file of rows for an existing model."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data import suspects
from bnc_hw.data.cells import MISSING_VALUES, Cells, Notation, looks_numeric
from bnc_hw.data.files.sheets import Dialect, Sheet
from bnc_hw.data.files.sources import read_sheet
from bnc_hw.data.layouts import read_layout
from bnc_hw.data.names import ColumnNames, NameFinder, listed, select
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model import CategoryColumn, Column, Layout, limits


@dataclass(frozen=True, eq=False)
class Dataset:
    """Raw rows and, if the file has them, their labels and the name of the labels' column."""

    X: pd.DataFrame
    y: NDArray[Any] | None
    label: str | None


def read_dataset(
    path: str | Path,
    *,
    label: str | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    layout: Layout | str | Path | None = None,
    **dialect: Any,
) -> Dataset:
    """A file to train on. The label is the last column that is not dropped, unless `label` names another.

    A column of IDs is left out with a warning, unless it is in `keep`. With a pinned `layout`, the file is
    read as `read_rows` reads it. The other options are `delimiter`, `decimal`, `header_row`, `encoding`
    and `sheet`.
    """
    if layout is not None:
        pinned = layout if isinstance(layout, Layout) else read_layout(layout)
        return _read_for(Path(path), pinned, label, drop, Dialect(**dialect), training=True)

    def label_among(names: Sequence[str], _named: bool = True) -> list[str]:
        kept = _without(names, select(names, drop, "--drop"))
        if len(kept) < 2:
            raise InputError(
                f"training needs a label and at least one more column, and found only {listed(kept)}. "
                "If the cells are not split right, name the --delimiter"
            )
        return [kept[-1] if label is None else _required_label(names, label)]

    with _naming(path):
        sheet = read_sheet(Path(path), Dialect(**dialect), label_among, ())
        names = list(sheet.cells.columns)
        (label_name,) = label_among(names)
        features = _without(names, [label_name, *select(names, drop, "--drop")])
        if label is None:  # first, as the wrong column may well fail to be read as labels
            suspects.check_default_label(label_name, features)
        y = _training_labels(sheet, label_name)
        X = _frame({name: _feature(sheet, name) for name in features})
    suspects.check_labels(y, label_name)
    return Dataset(suspects.without_ids(X, select(names, keep, "--keep")), y, label_name)


def read_rows(
    path: str | Path,
    layout: Layout,
    *,
    label: str | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    **dialect: Any,
) -> Dataset:
    """A file of rows for an existing model, with or without labels. It takes the options of `read_dataset`.

    `X` has the model's columns, in the model's order and spelling, and so do the categories and labels.
    The model settles the columns, so `keep` changes nothing, and `drop` only helps to find them.
    """
    return _read_for(Path(path), layout, label, drop, Dialect(**dialect), training=False)


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _without(names: Sequence[str], unwanted: Sequence[str | None]) -> list[str]:
    left_out = set(unwanted)
    return [name for name in names if name not in left_out]


def _required_label(names: Sequence[str], label: str) -> str:
    found = NameFinder(names)(label)
    if found is None:
        raise InputError(f"--label names {label!r}, which is not among the columns {listed(names)}")
    return found


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    # Text stays `object`: pandas would otherwise copy it into a string type of its own.
    series = {name: pd.Series(values, dtype=values.dtype, copy=False) for name, values in columns.items()}
    return pd.DataFrame(series, copy=False)


def _is_numbers(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"


def _feature(sheet: Sheet, name: str) -> Any:
    column = sheet.cells[name]
    if _is_numbers(column):
        return _compact(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    cells = Cells(column, sheet.notation)
    numbers = cells.numbers()
    if numbers is not None:
        return numbers
    if sheet.notation != Notation() and cells.mostly_numeric():
        # Whoever looks at this column next does not know the file's notation, and would misread 1.234.
        position, word = cells.first_word()
        if looks_numeric(word):
            raise InputError(suspects.stray_word(name, word, f"row {column.index[position]}"))
        cells.respell_numbers()
    return cells.categories()


def _compact(numbers: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in the narrowest signed type: pandas holds every pixel in 8 bytes."""
    if numbers.dtype.kind != "i":
        return numbers
    return numbers.astype(np.min_scalar_type(min(int(numbers.min()), -1 - int(numbers.max()))))


def _training_labels(sheet: Sheet, name: str) -> NDArray[Any]:
    cells = Cells(sheet.cells[name], sheet.notation)
    limits.CLASSES.check(
        len(set(cells.values)), f"the label column {name!r}", "Is it the right one (--label)?"
    )
    return _complete_labels(cells.labels(), sheet, name)


def _complete_labels(labels: NDArray[Any], sheet: Sheet, name: str) -> NDArray[Any]:
    missing = pd.isna(labels)
    if missing.any():
        raise InputError(
            f"row {sheet.cells.index[missing.argmax()]} has no label in {name!r} ({missing.sum():,} in all). "
            "Label or remove such rows, or name another column with --label"
        )
    return _narrowest(labels)


def _narrowest(labels: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in a numeric array. scikit-learn would take an array of reals for a regression's."""
    kind = pd.api.types.infer_dtype(labels, skipna=False)
    return np.array(labels.tolist()) if kind in ("integer", "boolean") else labels


def _read_for(
    path: Path, layout: Layout, label: str | None, drop: ColumnNames, dialect: Dialect, *, training: bool
) -> Dataset:
    def text_columns(names: Sequence[str], named: bool) -> list[str]:
        sources, label_name = _match_columns(layout, names, named, label, drop)
        pairs = zip(sources, layout.columns, strict=True)
        return [name for name, column in pairs if isinstance(column, CategoryColumn)] + [label_name or ""]

    with _naming(path):
        sheet = read_sheet(path, dialect, text_columns, layout.names)
        names = list(sheet.cells.columns)
        sources, label_name = _match_columns(layout, names, sheet.named, label, drop)
        if training and (pinned := [name for name in select(names, drop, "--drop") if name in sources]):
            raise InputError(f"--drop names {listed(pinned)}, which the pinned layout takes as input")
        pairs = zip(sources, layout.columns, strict=True)
        X = _frame({column.name: _model_column(sheet, name, column) for name, column in pairs})
        if label_name is None and training:
            raise InputError("it lacks the label column of the pinned layout: name one with --label")
        if label_name is None:
            y = None
        else:
            y = Cells(sheet.cells[label_name], sheet.notation).matched(
                layout.classes, missing=frozenset({""})
            )
        if training and y is not None and label_name is not None:
            if unused := _without(names, [*sources, label_name, *select(names, drop, "--drop")]):
                warnings.warn(
                    f"left out {listed(unused)}: not in the pinned layout", BncWarning, stacklevel=3
                )
            return Dataset(X, _complete_labels(y, sheet, label_name), label_name)
    suspects.check_for_empty_columns(X)
    suspects.check_categories(layout, X, "the model", "They favour no class")
    if y is None or pd.isna(y).all():
        return Dataset(X, None, None)
    unknown = layout.class_indices(y) < 0
    if unknown.all() and label is None and layout.label is None:  # the spare column was only a guess
        return Dataset(X, None, None)
    if unknown.any():
        warnings.warn(
            f"{path}: {unknown.sum():,} of {len(y):,} rows have a label that the model lacks, "
            f"and count as wrong: {listed(pd.unique(y[unknown]))}",
            BncWarning,
            stacklevel=3,
        )
    return Dataset(X, _narrowest(y), label_name)


def _match_columns(
    layout: Layout, names: Sequence[str], named: bool, label: str | None, drop: ColumnNames
) -> tuple[list[str], str | None]:
    """The file's name for each of the model's columns, and for the label if it has one."""
    if not named:
        return _match_by_position(layout, names, label, drop)
    find = NameFinder(names)
    found = [find(name) for name in layout.names]
    sources = [name for name in found if name is not None]
    if len(set(sources)) < len(found):
        absent = [name for name, source in zip(layout.names, found, strict=True) if source != name]
        absent = [name for name in absent if find(name) is None] or absent
        raise InputError(
            f"it lacks the model's columns {listed(absent)}. Its header has {listed(names)}. "
            "To take the columns by position, remove the header and pass --no-header"
        )
    others = _without(names, sources)
    if label is not None:
        return sources, _required_label(others, label)
    if layout.label is not None:
        return sources, NameFinder(others)(layout.label)
    spare = _without(others, select(names, drop, "--drop"))
    return sources, spare[0] if len(spare) == 1 else None  # among several, a guess could be another output


def _match_by_position(
    layout: Layout, names: Sequence[str], label: str | None, drop: ColumnNames
) -> tuple[list[str], str | None]:
    kept = _without(names, select(names, drop, "--drop"))
    if label is not None:
        label = _required_label(kept, label)
    elif len(kept) == len(layout.columns) + 1:
        # A model trained on a file like this one knows its columns, and so the spare one, by their places.
        spare = _without(kept, layout.names)
        label = spare[0] if len(spare) == 1 else kept[-1]
    sources = _without(kept, [label])
    if len(sources) != len(layout.columns):
        raise InputError(
            f"it has {len(kept)} unnamed columns, and the model takes {len(layout.columns)} and a label. "
            "Leave out others by their place, as in --drop x0"
        )
    return sources, label


def _model_column(sheet: Sheet, name: str, column: Column) -> NDArray[Any]:
    source = sheet.cells[name]
    if isinstance(column, CategoryColumn):
        return Cells(source, sheet.notation).matched(column.categories, missing=MISSING_VALUES)
    numbers: NDArray[Any] | None
    if _is_numbers(source):
        numbers = _compact(source.to_numpy())
    else:
        cells = Cells(source, sheet.notation)
        numbers = cells.numbers()
        if numbers is None:
            position, word = cells.first_word()
            raise InputError(suspects.stray_word(name, word, f"row {source.index[position]}"))
    if not column.nullable and np.isnan(numbers).any():
        raise InputError(
            f"row {source.index[np.isnan(numbers).argmax()]} has a missing value in column {name!r}, "
            f"and the model has no code for one. Fill it, or train with --nullable {column.name!r}"
        )
    return numbers
