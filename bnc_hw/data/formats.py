"""The fixed-point format of a numeric column: chosen from its values, or stated as in `s16.8`."""

import math
import re
import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model import NumericColumn
from bnc_hw.model.columns import MAX_COLUMN_BYTES, MAX_FRACTION_BITS

_FINEST_BINS = 256  # a chosen format is fine enough for this many bins
_FLOAT_NOISE = 1e-13  # 0.1 + 0.2 and 0.3 are one value
_NEGLIGIBLE = 1e-6  # of the distance between the quartiles
_WIDEST_FOR_OUTLIERS = 4  # bytes; sooner than grow past this, a format lets its outliers saturate

Values = NDArray[np.float64]


def stated_column(name: str, text: str, *, nullable: bool) -> NumericColumn:
    """`s16.8` is signed, of 16 bits, 8 of them after the point. `u8` is an unsigned integer."""
    match = re.fullmatch(r"([su])(8|16|24|32|40|48)(?:\.(-?\d{1,3}))?", str(text).strip().lower())
    if not match:
        raise InputError(
            f"{text!r} is no format for column {name!r}. Write s (signed) or u, the bits in all "
            "(8, 16, 24, 32, 40 or 48), and for a real the fraction bits: u8, s16 or s16.8"
        )
    sign, bits, fraction_bits = match.groups("0")
    return NumericColumn(
        name=name,
        bytes=int(bits) // 8,
        signed=sign == "s",
        nullable=nullable,
        fraction_bits=int(fraction_bits),
    )


def format_text(column: NumericColumn) -> str:
    """The inverse of `stated_column`."""
    fraction = f".{column.fraction_bits}" if column.fraction_bits else ""
    return f"{'s' if column.signed else 'u'}{8 * column.bytes}{fraction}"


def chosen_column(name: str, values: Values, *, nullable: bool) -> NumericColumn:
    """The narrowest format that keeps these rising, distinct, finite values apart."""
    signed = bool(len(values) and values[0] < 0)
    if (values == np.rint(values)).all():
        for size in range(1, MAX_COLUMN_BYTES + 1):
            column = NumericColumn(name=name, bytes=size, signed=signed, nullable=nullable)
            if not column.saturates(values).any():
                return column
    values = _without_float_noise(values)
    best, best_codes = None, 0
    for column in _real_formats(name, values, signed=signed, nullable=nullable):
        sharing = _values_per_code(column, values)
        if sharing.max() <= _max_values_per_code(len(values)):
            return column
        if len(sharing) > best_codes:
            best, best_codes = column, len(sharing)
    assert best is not None
    offset = values[-1] / 2 - values[0] / 2 < np.abs(values).min()  # small steps, far from 0
    remedy = f"Subtract an offset such as {values[0]:.15g}" if offset else "Take its logarithm"
    warnings.warn(
        f"column {name!r} is too wide for fixed point: {format_text(best)} keeps {best_codes:,} "
        f"of its {len(values):,} values apart, and the others merge. "
        f"{remedy}, or choose a range with --format",
        BncWarning,
        stacklevel=2,
    )
    return best


def _without_float_noise(values: Values) -> Values:
    """One of each run of values that differ only by rounding errors."""
    size = np.abs(values[1:])
    # Where all the values lie that close, as fine steps on a large offset do, the steps are the signal.
    low, high = values[len(values) // 4], values[3 * len(values) // 4]
    noise = np.minimum(_FLOAT_NOISE * size, _NEGLIGIBLE * high - _NEGLIGIBLE * low)
    if len(values) <= _FINEST_BINS:
        noise = np.maximum(noise, 4 * np.finfo(np.float64).eps * size)
    return values[np.append(True, values[1:] - noise > values[:-1])]


def _real_formats(name: str, values: Values, *, signed: bool, nullable: bool) -> Iterator[NumericColumn]:
    """Formats in order of preference: those that hold every value, then those that clip outliers."""

    def holding(exponent: int, size: int) -> NumericColumn:
        fraction_bits = int(np.clip(8 * size - signed - exponent, -MAX_FRACTION_BITS, MAX_FRACTION_BITS))
        return NumericColumn(
            name=name, bytes=size, signed=signed, nullable=nullable, fraction_bits=fraction_bits
        )

    # The slack keeps a value just below a power of two off the top codes, which mean saturated or missing.
    magnitudes = np.sort(np.abs(values[values != 0]))[::-1]
    fractions, exponents = np.frexp(magnitudes)
    exponents = np.unique((exponents + (fractions > 1 - 2.0**-12))[: math.ceil(len(values) / 2) + 1])[::-1]
    for size in range(2, _WIDEST_FOR_OUTLIERS + 1):
        yield holding(exponents[0], size)
    for size in range(2, MAX_COLUMN_BYTES + 1):
        for exponent in exponents[:32]:
            yield holding(exponent, size)


def _values_per_code(column: NumericColumn, values: Values) -> NDArray[np.intp]:
    starts = np.flatnonzero(np.diff(column.codes(values))) + 1
    return np.diff(starts, prepend=0, append=len(values))


def _max_values_per_code(distinct: int) -> int:
    """Few values could each get a bin, so all stay apart. Of many, close neighbours may share a code."""
    return 1 if distinct <= _FINEST_BINS else max(4, distinct // _FINEST_BINS)
