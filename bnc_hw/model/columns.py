"""Raw inputs as the wire carries them. A column turns values into codes: the integers in its bytes."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model import limits

Label = str | int | float | bool

MAX_COLUMN_BYTES = 6  # every code is then exact as a float64
MAX_FRACTION_BITS = 900  # either way; beyond it, a scaled code leaves the range of a float64

TRUTH = {"false": 0, "true": 1}
HEXADECIMAL = re.compile(r"0[xX][\da-fA-F]{1,16}")
CODE_WITH_E = re.compile(r"\d+[eE]\d+")  # 02e0 may be the number 2, or a hexadecimal code
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_MAX_LISTED = 8


def is_missing(value: object) -> bool:
    # pandas' NA is matched by name, because this package must not import pandas.
    return value is None or type(value).__name__ == "NAType" or value != value


def spelling(value: object) -> str:
    """The text by which categories and labels are matched, so that 3, 3.0 and "3" are one value."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def spelled_number(value: object) -> float | None:
    """The number that a category or label stands for, if any: True, "TRUE", "01" and 1.0 are all 1."""
    text = spelling(value).strip().casefold()
    if re.fullmatch(r"[-+]?\d{1,30}", text):
        return int(text)  # exact, where a float would merge long codes
    if HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    return float(text) if _DECIMAL.fullmatch(text) and not CODE_WITH_E.fullmatch(text) else TRUTH.get(text)


def positions_by_number(labels: Sequence[Label]) -> dict[float | None, int]:
    """Where each number stands among `labels`, unless two of them stand for it, as 1.1 and 1.10 do."""
    numbers = [spelled_number(label) for label in labels]
    counts = Counter(numbers)
    return {number: at for at, number in enumerate(numbers) if number is not None and counts[number] == 1}


def trimmed(text: str) -> str:
    """Without outer or doubled spaces and a final period. A label of nothing else stays as it is."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".").rstrip() or text


def folded(text: str) -> str:
    return trimmed(text).casefold()


def loose_finder(labels: Sequence[Label]) -> Callable[[object], int | None]:
    """Finds the one label that a word spells but for spaces, a final period or letter case.

    Where the labels themselves differ by case alone, as an alphabet's do, case counts.
    """
    words = {at: label for at, label in enumerate(labels) if isinstance(label, str)}
    case_counts = len(set(map(folded, words.values()))) < len(set(map(trimmed, words.values())))
    key = trimmed if case_counts else folded
    counts = Counter(map(key, words.values()))
    places = {key(word): at for at, word in words.items() if counts[key(word)] == 1}
    return lambda value: places.get(key(value)) if isinstance(value, str) else None


def _is_interval(value: object) -> bool:
    return type(value).__name__ == "Interval"  # from pandas' cut and qcut


def _interval_text(value: object) -> str:
    """One text for (0, 5] and (0.0, 5.0]: pandas turns whole edges into floats beside a missing value."""
    return re.sub(r"\.0(?=[,)\]])", "", str(value))


def _plain(value: Any) -> Any:
    if _is_interval(value):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value


def plain_labels(values: Iterable[Any], owner: str) -> tuple[Label, ...]:
    """Distinct categories or class labels, as the Python scalars that JSON gives back unchanged."""
    labels = tuple(map(_plain, values))
    for label in labels:
        if not isinstance(label, Label) or (isinstance(label, float) and not np.isfinite(label)):
            raise InputError(f"{owner} must be text or finite numbers, not {label!r}")
    if not labels or len({spelling(label) for label in labels}) < len(labels):
        raise InputError(f"{owner} must be one or more distinct values, not {list(labels[:10])}")
    return labels


def positions(
    values: Iterable[Any], labels: Sequence[Label], *, unknown: int, missing: int, loosely: bool = False
) -> NDArray[np.int64]:
    """Where each value stands among `labels`: by its spelling, or else by the number that it stands for.

    A category is never found `loosely` here, since firmware that packs the same word would not find it.
    """
    by_number, find_loosely = positions_by_number(labels), loose_finder(labels if loosely else ())
    index = {spelling(label): position for position, label in enumerate(labels)}
    values = values.tolist() if hasattr(values, "tolist") else list(values)

    def position(value: Any) -> int:
        if is_missing(value):
            return missing
        found = index.get(spelling(value))
        if found is None and _is_interval(value):
            text = _interval_text(value)
            return next((at for at, label in enumerate(labels) if _interval_text(label) == text), unknown)
        if found is None:
            found = by_number.get(spelled_number(value), find_loosely(value))
        return unknown if found is None else found

    found = {value: position(value) for value in set(values)}
    # A set takes True for 1 and False for 0, though they are spelled differently.
    if (0 in found or 1 in found) and (types := set(map(type, values))) & {bool, np.bool_} and len(types) > 1:
        return np.array([position(value) for value in values], dtype=np.int64)
    return np.array([found[value] for value in values], dtype=np.int64)


@dataclass(frozen=True, kw_only=True)
class _WireColumn:
    name: str
    bytes: int = 1
    signed: bool = False
    nullable: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise InputError(f"a column's name must be text, not {self.name!r}")
        if type(self.bytes) is not int or not 1 <= self.bytes <= MAX_COLUMN_BYTES:
            raise InputError(
                f"column {self.name!r} must take 1 to {MAX_COLUMN_BYTES} bytes, not {self.bytes!r}"
            )

    @property
    def min_code(self) -> int:
        return -(1 << (8 * self.bytes - 1)) if self.signed else 0

    @property
    def max_code(self) -> int:
        return self.min_code + (1 << (8 * self.bytes)) - 1

    @property
    def missing_code(self) -> int | None:
        """The highest code, so that one more threshold tells a missing value from every value."""
        return self.max_code if self.nullable else None

    @property
    def max_value_code(self) -> int:
        """The highest code that does not mean missing."""
        return self.max_code - self.nullable


@dataclass(frozen=True, kw_only=True)
class NumericColumn(_WireColumn):
    """An integer or a fixed-point number: its value is `code / 2**fraction_bits`."""

    fraction_bits: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.fraction_bits) is not int or abs(self.fraction_bits) > MAX_FRACTION_BITS:
            raise InputError(f"column {self.name!r} cannot have {self.fraction_bits!r} fraction bits")

    def codes(self, values: Any) -> NDArray[np.int64]:
        """Round to nearest, ties to even, and saturate."""
        values = np.asarray(values)
        if not self.fraction_bits and np.can_cast(
            values.dtype, np.int64
        ):  # nothing to round, and no missing value
            return values.astype(np.int64).clip(self.min_code, self.max_value_code)
        numbers = self.numbers(values)
        with np.errstate(over="ignore"):  # an overflow to infinity saturates like any large value
            codes = np.rint(numbers * 2.0**self.fraction_bits).clip(self.min_code, self.max_value_code)
        missing = np.isnan(codes)
        if missing.any():
            if not self.nullable:
                raise InputError(
                    f"column {self.name!r} has a missing value (NaN) in row {missing.argmax() + 1}, "
                    "but no code for one. Train with --nullable (in Python, nullable=) for this column"
                )
            codes[missing] = self.max_code
        return codes.astype(np.int64)

    def saturates(self, numbers: NDArray[Any]) -> NDArray[np.bool_]:
        """Which numbers lie outside the column's range."""
        with np.errstate(over="ignore"):
            codes = np.rint(numbers * 2.0**self.fraction_bits)
        return (codes < self.min_code) | (codes > self.max_value_code)

    def numbers(self, values: NDArray[Any]) -> NDArray[np.float64]:
        if values.dtype.kind in "biuf":
            return values.astype(np.float64)
        try:
            return np.array([np.nan if is_missing(value) else float(value) for value in values.tolist()])
        except (TypeError, ValueError) as error:
            raise InputError(f"column {self.name!r} takes numbers: {error}") from error


@dataclass(frozen=True, kw_only=True)
class CategoryColumn(_WireColumn):
    """A category's code is its place in `categories`. Every other code but `missing_code` means unknown."""

    categories: tuple[Label, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.CATEGORIES.check(len(self.categories), f"column {self.name!r}")
        object.__setattr__(self, "categories", plain_labels(self.categories, f"categories of {self.name!r}"))
        if self.signed or self.unknown_code > self.max_value_code:
            raise InputError(
                f"column {self.name!r} needs more than {self.bytes} unsigned byte(s) "
                f"for {len(self.categories)} categories and a code for unknown"
            )

    @property
    def unknown_code(self) -> int:
        return len(self.categories)

    def codes(self, values: Any) -> NDArray[np.int64]:
        """Warns of unknown categories. Without a `missing_code`, a missing value goes as unknown too."""
        values = values.tolist() if hasattr(values, "tolist") else list(values)
        codes = positions(values, self.categories, unknown=self.unknown_code, missing=-1)
        if unknown := sorted({f"{values[row]!r:.60}" for row in np.flatnonzero(codes == self.unknown_code)}):
            self._refuse_numbers({values[row] for row in np.flatnonzero(codes >= 0)})
            more = f" and {len(unknown) - _MAX_LISTED:,} more" if len(unknown) > _MAX_LISTED else ""
            warnings.warn(
                f"column {self.name!r} has categories unknown to the model: "
                f"{', '.join(unknown[:_MAX_LISTED])}{more}. They favour no class",
                BncWarning,
                stacklevel=2,
            )
        codes[codes < 0] = self.max_code if self.nullable else self.unknown_code
        return codes

    def _refuse_numbers(self, given: set[Any]) -> None:
        """Measurements for a column of ranges, or codes for one of words, would all count for nothing."""
        names = [str(category) for category in self.categories]
        if any(spelled_number(name) is not None for name in names) or None in map(spelled_number, given):
            return
        are_ranges = all(re.search(r"[<>(\[].*\d|\d.*[<>]", name) for name in names)
        if len(names) > 1 and (are_ranges or len(given) > 1):
            raise InputError(
                f"column {self.name!r} takes the names of its categories, such as {names[0]!r:.60}, "
                f"not numbers such as {min(map(spelling, given))}. Write the names"
            )


Column = NumericColumn | CategoryColumn
