"""Wire codes as a net's inputs, so that it sees just what a core would."""

import math

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import CategoryColumn, Column, Layout

MAX_DEVIATIONS = 8  # between a column's ends; a pixel that is nearly always 0 must not become huge


def input_count(layout: Layout, *, image: bool) -> int:
    """One input for a number, one more if it may be missing, and one for each category."""
    count = sum(_inputs(column, np.zeros(1, dtype=np.int64)).shape[1] for column in layout.columns)
    if image and (count != len(layout.columns) or math.isqrt(count) ** 2 != count or count < 16):
        raise InputError(
            "the cnn baseline needs a square image of 4x4 or more, row by row, in numbers with none missing, "
            f"and these {len(layout.columns)} columns are none: use --baseline mlp"
        )
    return count


def _inputs(column: Column, codes: NDArray[np.integer]) -> NDArray[np.float32]:
    if isinstance(column, CategoryColumn):
        known = [*range(len(column.categories)), *([column.missing_code] if column.nullable else [])]
        return (codes[:, np.newaxis] == known).astype(np.float32)
    if column.nullable:
        missing = codes == column.missing_code
        return np.column_stack([np.where(missing, np.nan, codes), missing]).astype(np.float32)
    return codes[:, np.newaxis].astype(np.float32)


class Scaling:
    """Gives inputs a mean of 0 and a deviation near 1 on the training rows. Pixels scale as one."""

    def __init__(self, layout: Layout, codes: NDArray[np.integer], *, image: bool) -> None:
        self._columns = layout.columns
        inputs, axis = np.ma.masked_invalid(self._unscaled(codes)), None if image else 0
        spread = np.ma.maximum(inputs.std(axis=axis), inputs.ptp(axis=axis) / MAX_DEVIATIONS)
        self._mean = np.ma.filled(inputs.mean(axis=axis), 0)
        self._spread = np.where(np.ma.filled(spread, 0) > 0, spread, 1)

    def __call__(self, codes: NDArray[np.integer]) -> NDArray[np.float32]:
        """A missing value counts as the mean."""
        return np.nan_to_num((self._unscaled(codes) - self._mean) / self._spread).astype(
            np.float32, order="C"
        )

    def _unscaled(self, codes: NDArray[np.integer]) -> NDArray[np.float32]:
        return np.hstack([_inputs(*pair) for pair in zip(self._columns, codes.T, strict=True)])
