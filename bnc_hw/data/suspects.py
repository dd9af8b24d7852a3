"""Things in a table that would train without complaint, and give a model that the user did not mean."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.cells import Notation, is_missing_among_numbers, looks_numeric
from bnc_hw.data.names import is_id_name, listed
from bnc_hw.errors import BncWarning
from bnc_hw.model.columns import spelling

_LABEL_NAMES = ("class", "label", "target")
_FEW_ROWS = 10  # fewer can all differ, or count up, by chance
_FEW_QUANTITIES = 5  # fewer are likelier settings than measurements
_MANY_VALUES = 20


def warn(message: str) -> None:
    warnings.warn(message, BncWarning, stacklevel=3)


def stray_word(name: str, word: object, place: str, *, or_categories: bool = False) -> str:
    """The message for a cell that is no number in a column of numbers."""
    if re.search(r"\d\D\d", str(word)) and any(
        Notation(mark, thousands=True).number(word) is not None for mark in ".,"
    ):
        remedy = (
            "Name the decimal mark with --decimal '.' or --decimal ','; the other may then group thousands"
        )
    else:
        remedy = "Write a plain number there, or leave the cell empty for a missing value"
    if or_categories:
        remedy += f". If the column is categories, pass --categorical {name!r}"
    return f"column {name!r} holds numbers, but {place} has {str(word)!r:.60}. {remedy}"


def without_ids(X: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    """Leave out each column that is named like an ID and is another word or whole number in every row."""
    named = [name for name in X.columns if is_id_name(name) and name not in keep]
    ids = [
        name
        for name in named
        if X[name].is_unique and (X[name].dtype.kind != "f" or (X[name] % 1 == 0).all())
    ]
    for name in ids:
        warn(f"left out column {name!r}, which looks like an ID. If it is an input, pass --keep {name!r}")
    return X.drop(columns=ids) if ids else X


def check_for_id(name: str, numbers: NDArray[Any] | None, distinct: int, rows: int) -> None:
    """Warn of a column that may tell rows apart rather than describe them. `numbers` is None for text."""
    if is_id_name(name):
        reason = "is named like an ID"
    elif numbers is None and (distinct == rows >= _FEW_ROWS or distinct > max(_MANY_VALUES, rows // 2)):
        reason = f"has {distinct:,} different words in {rows:,} rows, like an ID"
    elif numbers is not None and rows >= _FEW_ROWS and (order := _row_order(numbers, distinct)):
        reason = order
    else:
        return
    settle = "--categorical" if numbers is None else "a --format"
    warn(
        f"column {name!r} {reason}, and is used as an input. "
        f"Leave it out with --drop, or confirm it with {settle}"
    )


def _row_order(numbers: NDArray[Any], distinct: int) -> str | None:
    """How they follow the order of the rows, if they run one way or are consecutive whole numbers."""
    numbers = numbers.astype(np.float64)
    with np.errstate(invalid="ignore"):  # two infinities in a row
        steps = np.diff(numbers)
    rising, falling = (steps >= 0).all(), (steps <= 0).all()
    if distinct == len(numbers):
        consecutive = np.ptp(numbers) == len(steps) and not (numbers % 1).any()
        return "counts the rows, like an ID or a time stamp" if consecutive or rising or falling else None
    if distinct > _MANY_VALUES and (rising or falling):
        return (
            f"only {'rises' if rising else 'falls'}, through {distinct:,} values in {len(numbers):,} rows, "
            "like the number of a recording or a coarse time stamp"
        )
    return None


def check_for_quantities(name: str, categories: Sequence[Any]) -> None:
    """Warn of categories that differ only in their digits, as 3.3 V and 5 V do, or ax:3, or dates."""
    shapes = {re.sub(r"[-+]?\d[\d.,]*", "0", str(category)) for category in categories}
    if len(categories) >= _FEW_QUANTITIES and len(shapes) == 1 and re.match(r"0|.*[:=]\s*0", shapes.pop()):
        warn(
            f"column {name!r} has values such as {categories[0]!r}, which are taken as categories, in no "
            "order. Write plain numbers, leave it out with --drop, or confirm it with --categorical"
        )


def check_spellings(values: Iterable[Any], owner: str) -> None:
    """Warn of words that hold a control character, or differ only in letter case, width or a final period."""
    first_spelling: dict[str, str] = {}
    for value in values:
        if isinstance(value, str) and len(value) > 1:  # single letters, as in a and A, differ on purpose
            if re.search(r"[\x00-\x08\n-\x1f]", value):
                # A stray quotation mark makes one cell of all the rows up to the next.
                warn(f"{owner} has a line break or control character in {value!r:.60}. Is a quote unclosed?")
                return
            key = unicodedata.normalize("NFKC", value).casefold().strip().rstrip(".")
            if first_spelling.setdefault(key, value) != value:
                warn(
                    f"{owner} has both {first_spelling[key]!r} and {value!r}, which count as different values"
                )
                return


def check_default_label(name: str, other_columns: Sequence[str]) -> None:
    """Warn if the last column was taken as the label, and another is named like one."""
    likelier = [other for other in other_columns if other.casefold() in _LABEL_NAMES]
    if likelier and name.casefold() not in _LABEL_NAMES:
        warn(
            f"took the last column, {name!r}, as the label. "
            f"If it is {likelier[0]!r}, pass --label {likelier[0]}"
        )


def check_labels(y: NDArray[Any], name: str, *, by_default: bool) -> None:
    """Warn if the label column holds measurements, IDs, or something else that is hardly a class."""
    classes = pd.unique(y).tolist()
    measured = any(isinstance(label, float) and not label.is_integer() for label in classes)
    if measured and by_default:
        warn(
            f"took the last column, {name!r}, as the label, but it holds fractions, like a measurement: "
            f"{len(classes):,} classes in {len(y):,} rows. Name the label with --label, "
            "or, if each file is one class, give them all with --label-from-file"
        )
    elif len(classes) > max(_MANY_VALUES, 0 if measured else len(y) // 2):
        warn(
            f"the label {name!r} has {len(classes):,} classes in {len(y):,} rows. "
            "Is it the right one (--label)?"
        )
    words = [label for label in classes if not looks_numeric(label)]
    among_numbers = 2 * len(words) < len(classes)
    odd = [
        word
        for word in words
        if word in ("?", name) or (among_numbers and is_missing_among_numbers(str(word)))
    ]
    if odd:
        warn(
            f"{listed(odd)} in the label column {name!r} counts as a class. If it is none, remove those rows"
        )


def check_for_copies(X: pd.DataFrame, labels: pd.Series) -> None:
    """Warn of a column that gives the answer away: the model then scores well here, and nowhere else."""
    if len(labels) < _FEW_ROWS:
        return
    classes = pd.factorize(_spelled(labels))[0]
    many_classes = 2 * classes.max() >= len(labels)  # any column of different values would then match
    # A few rows, and one of each of the first classes, rule most columns out cheaply.
    few = np.union1d(
        np.linspace(0, len(labels) - 1, _FEW_ROWS).astype(np.intp),
        np.unique(classes, return_index=True)[1][:_FEW_ROWS],
    )
    for name, head in zip(X.columns, X.iloc[few].to_numpy(object).T, strict=True):
        if _same_groups(head, classes[few]) and _same_groups(X[name], classes):
            coding = "" if _spelled(X[name]).equals(_spelled(labels)) else ", under another coding"
            if coding and many_classes:
                continue
            warn(
                f"column {name!r} equals the label in every row{coding}. "
                f"If it is no real input, pass --drop {name!r}"
            )


def _same_groups(values: Any, classes: NDArray[np.intp]) -> bool:
    """Whether each class has one value, and each value one class."""
    # Both number their values in the order in which they first come.
    return np.array_equal(pd.factorize(values, use_na_sentinel=False)[0], pd.factorize(classes)[0])


def _spelled(column: pd.Series) -> pd.Index:
    places, values = pd.factorize(column, use_na_sentinel=False)
    return pd.Index([spelling(value) for value in values], dtype=object)[places]


def check_for_empty_columns(X: pd.DataFrame) -> None:
    """Warn of a model's input that a file never fills: the model would answer without it."""
    empty = list(X.columns[X.isna().all()])
    if empty and len(X) >= _FEW_ROWS:
        warn(f"the model's columns {listed(empty)} are empty in every row")
