"""What the cells of one column mean: numbers, categories, labels or missing values.

The work is done once for each distinct value, so a million rows cost little more than a hundred.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.names import tidy
from bnc_hw.errors import InputError
from bnc_hw.model import Label
from bnc_hw.model.columns import (
    CODE_WITH_E,
    HEXADECIMAL,
    TRUTH,
    loose_finder,
    positions_by_number,
    spelled_number,
    spelling,
)

MISSING_VALUES = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
# Among numbers these are missing values too, in any letter case. Among words, "None" and "Na" are categories.
_MISSING_VALUES_AMONG_NUMBERS = frozenset({"none", "-nan", *(text.casefold() for text in MISSING_VALUES)})

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
_MEANT_AS_NUMBER = re.compile(rf"[-+−($€£ ]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-)%€ ]*|{HEXADECIMAL.pattern}")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\s]\d{3})+(,\d*)?"),
}


def looks_numeric(cell: object) -> bool:
    """Whether a person meant a number, in whatever notation."""
    return bool(_MEANT_AS_NUMBER.fullmatch(str(cell).strip()))


def is_missing_among_numbers(cell: str) -> bool:
    return cell.casefold() in _MISSING_VALUES_AMONG_NUMBERS


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers. Only with `thousands` is 1,234.5 or 1.234,5 a number."""

    decimal: str = "."
    thousands: bool = False

    def number(self, cell: object) -> float | None:
        """A cell's number, NaN for a missing value, or None for anything else."""
        if not isinstance(cell, str):
            try:
                return float(cell)  # type: ignore[arg-type]
            except (TypeError, OverflowError):
                return None
        text = cell.strip().casefold().replace("−", "-")
        if text in _MISSING_VALUES_AMONG_NUMBERS:
            return np.nan
        if HEXADECIMAL.fullmatch(text):
            return float(int(text, 16))
        if self.thousands and _GROUPED[self.decimal].fullmatch(text):
            text = re.sub(rf"[^-\d{self.decimal}]", "", text)
        if self.decimal == ",":
            if "." in text:
                return None
            text = text.replace(",", ".")
        return float(text) if _PLAIN_NUMBER.fullmatch(text) else TRUTH.get(text)


class Cells:
    """A column as its distinct `values`, tidied, and each row's place among them (-1 where empty)."""

    def __init__(self, column: pd.Series, notation: Notation | None = None) -> None:
        self.notation = notation or Notation()
        try:
            self.places, distinct = pd.factorize(column)
        except TypeError as error:
            raise InputError(f"column {column.name!r} must hold numbers or text: {error}") from error
        self.values = [tidy(value) if isinstance(value, str) else value for value in distinct.tolist()]

    def spread(self, values: Sequence[Any], *, empty: Any = None, dtype: Any = object) -> NDArray[Any]:
        """One value for each row, from one for each distinct value."""
        return np.fromiter([*values, empty], dtype=dtype)[self.places]

    def numbers(self) -> NDArray[np.float64] | None:
        """The column as numbers, or None if it holds a word."""
        numbers = []
        for value in self.values:
            if (number := self.notation.number(value)) is None:
                return None
            numbers.append(number)
        return self.spread(numbers, empty=np.nan, dtype=np.float64)

    def first_word(self) -> tuple[int, Any]:
        """The position and value of the first cell that keeps the column from being numbers."""
        place = next(place for place, value in enumerate(self.values) if self.notation.number(value) is None)
        return int(np.argmax(self.places == place)), self.values[place]

    def mostly_numeric(self) -> bool:
        """Whether at least half of the filled rows, or of the distinct values, are meant as numbers."""
        numeric = np.array([looks_numeric(value) for value in self.values], dtype=bool)
        rows = np.bincount(self.places[self.places >= 0])
        return bool(numeric.any() and (numeric.mean() >= 0.5 or 2 * rows[numeric].sum() >= rows.sum()))

    def are_quantities(self) -> bool:
        """Whether the values differ only in a number, which leads or follows a name: 3.3 V, or ax:3."""
        shapes = {re.sub(r"[-+]?\d[\d.,]*", "0", str(value)) for value in self.values}
        return len(shapes) == 1 and bool(re.match(r"0|.*[:=]\s*0", shapes.pop()))

    def respell_numbers(self) -> None:
        """Write every number as Python does, and leave the words."""
        pairs = [(value, self.notation.number(value)) for value in self.values]
        self.values = [value if number is None else spelling(number) for value, number in pairs]

    def categories(self) -> NDArray[np.object_]:
        return self.spread([None if value in MISSING_VALUES else spelling(value) for value in self.values])

    def stated_categories(self) -> NDArray[Any]:
        """For a column that the user calls categories: numbers, unless that would merge or respell codes."""
        texts = [spelling(value) for value in self.values]
        if self.numbers() is None or any(map(CODE_WITH_E.fullmatch, texts)):
            return self.categories()
        if (self.places >= 0).all() and all(re.fullmatch(r"[-+]?\d{1,18}", text) for text in texts):
            numbers = self.spread([int(text) for text in texts], empty=0, dtype=np.int64)
        else:
            numbers = self.spread(list(map(self.notation.number, texts)), empty=np.nan, dtype=np.float64)
        # 3.0 is 3, and TRUE is true. But 1.10 is not 1.1, nor is 07 the same code as 7.
        spellings = {
            re.sub(r"[.,]0*$", "", text.casefold()) for text in texts if not is_missing_among_numbers(text)
        }
        return numbers if len(spellings) == pd.Series(numbers).nunique() else self.categories()

    def labels(self) -> NDArray[Any]:
        """Numbers if that loses nothing, and else text. Only an empty cell is missing: NA is a label."""
        values = [None if value == "" else value for value in self.values]
        filled = {value for value in values if value is not None}
        if any(isinstance(value, str) for value in filled):
            numbers = {value: self._label_number(value) for value in filled}
            fractions = [number for number in numbers.values() if isinstance(number, float)]
            keep_text = None in numbers.values() or len(set(fractions)) < len(fractions)  # as 1.1 and 1.10
            convert: Callable[[Any], Any] = spelling if keep_text else numbers.get
        else:
            convert = _whole_if_possible
        return self.spread([None if value is None else convert(value) for value in values])

    def _label_number(self, value: object) -> int | float | None:
        if isinstance(value, str) and re.fullmatch(r"[-+]?(0|[1-9]\d{0,30})", value):
            return int(value)
        number = self.notation.number(value)
        if number is None or not looks_numeric(value) or re.match(r"[-+]?0[\dxX]", str(value)):
            return None
        return _whole_if_possible(number) if np.isfinite(number) else None

    def matched(self, known: Sequence[Label], *, missing: frozenset[str]) -> NDArray[np.object_]:
        """Each cell as the `known` category or label that it spells, so 3.0 finds 3 and TRUE finds true."""
        by_spelling = {tidy(spelling(label)): label for label in known}
        by_number, find_loosely = positions_by_number(known), loose_finder(known)

        def match(value: Any) -> Any:
            if spelling(value) in by_spelling:
                return by_spelling[spelling(value)]
            if value in missing:
                return None
            number = spelled_number(value)
            if self.notation != Notation() and isinstance(value, str) and not CODE_WITH_E.fullmatch(value):
                number = self.notation.number(value)
            found = by_number[number] if number in by_number else find_loosely(value)
            return value if found is None else known[found]

        return self.spread([match(value) for value in self.values])


def _whole_if_possible(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
