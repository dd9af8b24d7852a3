"""A sheet's columns as values: for training, or as an existing model takes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data import suspects
from bnc_hw.data.cells import MISSING_VALUES, Cells, Notation, looks_numeric
from bnc_hw.data.files.sheets import Sheet
from bnc_hw.errors import InputError
from bnc_hw.model import CategoryColumn, Column, limits


def as_table(columns: dict[str, Any]) -> pd.DataFrame:
    # Text stays `object`: pandas would otherwise copy it into a string type of its own.
    series = {name: pd.Series(values, dtype=values.dtype, copy=False) for name, values in columns.items()}
    return pd.DataFrame(series, copy=False)


def _is_numbers(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"


def training_column(sheet: Sheet, name: str, *, categorical: bool = False) -> Any:
    column = sheet.cells[name]
    if _is_numbers(column):
        return _compact(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    cells = Cells(column, sheet.notation)
    if categorical:
        return cells.stated_categories()
    numbers = cells.numbers()
    if numbers is not None:
        return numbers
    if sheet.notation != Notation() and cells.mostly_numeric():
        # Whoever looks at this column next does not know the file's notation, and would misread 1.234.
        position, word = cells.first_word()
        if looks_numeric(word):
            raise InputError(suspects.stray_word(name, word, sheet.place(position)))
        cells.respell_numbers()
    return cells.categories()


def refuse_stray_words(sheet: Sheet, X: pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse a word among numbers as the learner would, but by the file's own row."""
    for name in names:
        if X[name].dtype == object and (cells := Cells(X[name])).numbers() is None and cells.mostly_numeric():
            position, word = cells.first_word()
            raise InputError(suspects.stray_word(name, word, sheet.place(position), or_categories=True))


def _compact(numbers: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in the narrowest signed type: pandas holds every pixel in 8 bytes."""
    if numbers.dtype.kind != "i":
        return numbers
    return numbers.astype(np.min_scalar_type(min(int(numbers.min()), -1 - int(numbers.max()))))


def training_labels(sheet: Sheet, name: str) -> NDArray[Any]:
    cells = Cells(sheet.cells[name], sheet.notation)
    limits.CLASSES.check(
        len(set(cells.values)), f"the label column {name!r}", "Is it the right one (--label)?"
    )
    return complete_labels(cells.labels(), sheet, name)


def complete_labels(labels: NDArray[Any], sheet: Sheet, name: str) -> NDArray[Any]:
    missing = pd.isna(labels)
    if missing.any():
        raise InputError(
            f"{sheet.place(missing.argmax())} has no label in {name!r} ({missing.sum():,} in all). "
            "Label or remove such rows, or name another column with --label"
        )
    return narrowest(labels)


def narrowest(labels: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in a numeric array. scikit-learn would take an array of reals for a regression's."""
    kind = pd.api.types.infer_dtype(labels, skipna=False)
    return np.array(labels.tolist()) if kind in ("integer", "boolean") else labels


def model_column(sheet: Sheet, name: str, column: Column, *, of_stream: bool) -> NDArray[Any]:
    source = sheet.cells[name]
    if isinstance(column, CategoryColumn):
        categories = Cells(source, sheet.notation).matched(column.categories, missing=MISSING_VALUES)
        column.codes(pd.unique(categories))  # warns of unknown ones now, before any long step
        return categories
    numbers: NDArray[Any] | None
    if _is_numbers(source):
        numbers = _compact(source.to_numpy())
    else:
        cells = Cells(source, sheet.notation)
        numbers = cells.numbers()
        if numbers is None:
            position, word = cells.first_word()
            raise InputError(suspects.stray_word(name, word, sheet.place(position), of_stream=of_stream))
    if not column.nullable and np.isnan(numbers).any():
        remedy = f"Fill it, or train with --nullable {column.name!r}"
        raise InputError(
            f"{sheet.place(int(np.isnan(numbers).argmax()))} has a missing value in column {name!r}, "
            f"and the model has no code for one. {suspects.NUMBER_AT_EACH_STEP if of_stream else remedy}"
        )
    return numbers


def read_groups(sheet: Sheet, name: str) -> pd.Series:
    values = Cells(sheet.cells[name], sheet.notation).labels()
    if (missing := pd.isna(values)).any():
        raise InputError(
            f"{sheet.place(missing.argmax())} has no group in {name!r} ({missing.sum():,} in all). "
            "Fill those cells, or remove the rows"
        )
    return pd.Series(values, name=name, dtype="category")
