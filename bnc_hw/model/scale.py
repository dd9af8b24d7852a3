"""Values in another unit or scale than a model was trained on, which would all get much the same answer.

A value beyond a table's format is in the outermost bin, saturated or not. So it takes most of a column, far
from what the model knows, to show that the data is not the model's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model.columns import NumericColumn
from bnc_hw.shell import command_line

KEPT = "bnc_hw_kept"  # in `DataFrame.attrs`: the columns that --keep confirms, whatever their scale
FEW_VALUES = 10  # fewer may all be outliers
MAX_ROWS = 2048  # evenly spaced; enough to tell what most rows do
_ROUNDED_AWAY = 4  # codes; below this, rounding changes a value by a tenth or more
_FLOOR_SHARE = 0.05
_FAR_BELOW = 4  # times


def spaced_rows(rows: int) -> slice:
    return slice(None, None, rows // MAX_ROWS + 1)


def input_floors(codes: NDArray[np.integer], targets: NDArray[np.integer]) -> list[int]:
    """For each column, a magnitude in codes that nearly all non-zero values of every class reach.

    Each class counts alone, so that the rows of a rare, quiet class are not taken for another unit.
    """
    order = np.argsort(targets, kind="stable")
    floors = np.full(codes.shape[1], np.inf)
    for rows in np.split(order, np.flatnonzero(np.diff(targets[order])) + 1):
        sizes = np.sort(np.abs(codes[rows[:: len(rows) // 256 + 1]].astype(np.float64)), axis=0)
        zeros = (sizes == 0).sum(axis=0)
        places = np.minimum(zeros + (_FLOOR_SHARE * (len(sizes) - zeros)).astype(np.intp), len(sizes) - 1)
        floors = np.minimum(floors, sizes[places, np.arange(len(floors))])
    return [int(floor) for floor in floors]


def check_scale(column: NumericColumn, values: Any, *, reach: float, floor: float = 0) -> None:
    """Refuse raw values that mostly saturate, round away, or lie far below those of training.

    `reach` is the largest magnitude that the model tells apart, and `floor` is from `input_floors`.
    Both are in codes.
    """
    numbers = column.numbers(np.asarray(values))
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < FEW_VALUES:
        return
    unit = 2.0**-column.fraction_bits
    with np.errstate(over="ignore"):
        codes = numbers / unit
    sizes = np.abs(codes)
    # Below an unsigned format, the distance counts from 0.
    far = column.saturates(numbers) & (sizes > np.where((codes < 0) & (not column.signed), reach, 2 * reach))
    tiny = (sizes < _ROUNDED_AWAY) & (codes != np.rint(codes))
    small = (sizes > 0) & (sizes < floor / _FAR_BELOW)
    if far.mean() > 0.5:
        low, high = column.min_code * unit, column.max_value_code * unit
        odd, fault = far, f"saturate in the model's range of {low:g} to {high:g}"
    elif tiny.mean() > 0.5 and reach >= 4 * _ROUNDED_AWAY and len(np.unique(codes[tiny])) >= FEW_VALUES:
        odd, fault = tiny, f"round away in the model's steps of {unit:g}"
    elif small.sum() >= max(FEW_VALUES, 0.9 * np.count_nonzero(sizes)) and np.ptp(codes[small]) > 0:
        odd, fault = small, f"are far smaller than in training, where few were below {floor * unit:g}"
    else:
        return
    raise InputError(
        f"{odd.mean():.0%} of the values of column {column.name!r}, such as {numbers[odd][0]:g}, {fault}. "
        "Convert them to the unit and scale of the training rows, or train on rows like these. If they are "
        f"in that unit, pass {command_line('--keep', column.name)} (in Python, keep= to read_rows)"
    )


def stored_floors(provenance: Mapping[str, Any], columns: int) -> list[int]:
    """The `input_floors` of training, or zeros. No checksum covers a provenance, so it may hold anything."""
    floors = provenance.get("input_floors")
    if isinstance(floors, list) and [type(floor) for floor in floors] == [int] * columns:
        return floors
    return [0] * columns
