"""Cuts between real numbers as thresholds between codes, on a wire fine enough to keep them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.formats import chosen_column
from bnc_hw.model import NumericColumn
from bnc_hw.model.columns import MAX_COLUMN_BYTES

_REAL_BYTES = 4
_CODES_PER_BIN = 2**20  # so about one new value in a million is rounded across a cut
_MAX_WHOLE_CUT = 2**46  # the widest column holds it
_HEADROOM = 16  # without rows, the range reaches this far past the outermost cut
# s32.24: at a single cut at 0, saturation is harmless, and rounding tiny values is not.
_MAGNITUDE_AROUND_ZERO = 2.0**6

Reals = NDArray[np.float64]


def column_for_cuts(name: str, cuts: Sequence[float], seen: Reals | None, *, nullable: bool) -> NumericColumn:
    """An integer column if the values `seen` are whole, and else a real one of 32 bits or more."""
    if seen is not None and not (seen % 1).any():
        # With a code on both sides of each cut, a value that saturates stays in its interval.
        above = np.ceil([cut for cut in cuts if abs(cut) < _MAX_WHOLE_CUT])
        return chosen_column(name, np.unique([*seen, *above, *above - 1]), nullable=nullable)
    edges = np.unique([cut for cut in cuts if abs(cut) < 1e200])  # a clipping scaler may never reach an edge
    magnitude = float(np.abs(edges).max(initial=0))
    if seen is not None:
        magnitude = max(magnitude, float(np.abs(seen).max()))
    else:
        magnitude = _HEADROOM * magnitude if magnitude > 1e-12 or len(edges) > 1 else _MAGNITUDE_AROUND_ZERO
    int_bits = math.frexp(magnitude * 1.001)[1] + 1
    narrowest_bin = float(np.diff(edges).min(initial=magnitude))
    needed = math.ceil((int_bits - math.log2(narrowest_bin / _CODES_PER_BIN)) / 8)
    size = min(max(needed, _REAL_BYTES), MAX_COLUMN_BYTES)
    return NumericColumn(
        name=name, bytes=size, signed=True, nullable=nullable, fraction_bits=8 * size - int_bits
    )


def thresholds_for_cuts(
    column: NumericColumn, cuts: Sequence[float], seen: Reals | None
) -> NDArray[np.int64]:
    """The lowest code of the interval above each cut. It may lie outside the column's codes.

    Only the one code that a cut itself rounds to is in doubt, and it goes with the values that it most likely
    stands for: those `seen`; on a coarse wire, its own; on a fine one, a short decimal right below the cut
    (5.8 under 5.800000000000001), or else the cut, as quantile edges are values of the data.
    """
    scale = 2.0**column.fraction_bits
    edges = np.clip(cuts, (column.min_code - 1) / scale, (column.max_code + 1) / scale)
    doubtful = np.rint(edges * scale)
    likeliest = doubtful / scale
    if column.bytes >= _REAL_BYTES and column.fraction_bits:
        decimals = np.array([round(edge, math.floor(math.log10(scale))) for edge in edges.tolist()])
        noise = 1e-15 * column.max_code / scale
        likeliest = np.where(np.abs(decimals - edges) <= min(noise, 0.25 / scale), decimals, edges)
    if seen is not None:
        above = np.searchsorted(seen, edges)
        for neighbour in (seen[np.maximum(above - 1, 0)], seen[np.minimum(above, len(seen) - 1)]):
            likeliest = np.where(np.rint(neighbour * scale) == doubtful, neighbour, likeliest)
    return np.maximum.accumulate(doubtful + (likeliest < edges)).astype(np.int64)
