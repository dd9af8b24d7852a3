"""The inner loops of choosing tests. Each runs on one thread, so no result depends on a thread count.

A row's gradient for a class is that of its log-likelihood by the class's score: its weight times (1 if it is
of that class, else 0, minus the probability that the model gives that class).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw import jit

kernel = jit.kernel(nogil=True, fastmath=True, error_model="numpy")

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

_LOW_BIT_OF_BYTES = np.uint64(0x0101_0101_0101_0101)


class Outcomes:
    """Every test's outcome on every row: `by_test` as bytes, and `by_row` packed into words."""

    def __init__(self, by_test: NDArray[np.bool_]) -> None:
        self.by_test = by_test.view(np.uint8)
        self.count, rows = by_test.shape
        words = np.zeros((-(-self.count // 64), rows), dtype=np.uint64)
        for test, passed in enumerate(by_test):
            # `count_outcomes` adds eight bytes at once. This order of bits puts its counts in test order.
            words[test // 64] |= passed * np.uint64(1 << test % 8 * 8 + test % 64 // 8)
        self.by_row = np.ascontiguousarray(words.T)

    def addresses(self, tests: Integers) -> NDArray[np.uint8]:
        """The cell that each row reads in a table over these tests. The last one counts fastest."""
        addresses = np.zeros(len(self.by_row), dtype=np.uint8)
        for test in tests:
            addresses += addresses
            addresses |= self.by_test[test]
        return addresses


@kernel
def scale_odds(odds: Floats, totals: Floats, addresses: Integers, factors: Floats) -> None:
    """Multiply one class's odds by a table's factors, and keep the totals over all classes in step."""
    for row in range(len(odds)):
        scaled = odds[row] * factors[addresses[row]]
        totals[row] += scaled - odds[row]
        odds[row] = scaled


@kernel
def find_gradients(
    odds: Floats, totals: Floats, targets: Integers, target: int, weights: Floats, gradients: Floats
) -> float:
    """Fill in each row's gradient for the class `target`, and return the sum of their sizes."""
    mass = 0.0
    for row in range(len(odds)):
        gradients[row] = weights[row] * ((targets[row] == target) - odds[row] / totals[row])
        mass += abs(gradients[row])
    return mass


@kernel
def draw_rows(gradients: Floats, step: float, phase: float, most: int) -> NDArray[np.uint32]:
    """One row for each `step` of gradient, so that every row drawn stands for the same amount."""
    drawn = np.empty(most, dtype=np.uint32)
    count, reached, due = 0, 0.0, step * phase
    for row in range(len(gradients)):
        reached += abs(gradients[row])
        while reached > due and count < most:
            drawn[count] = row
            count += 1
            due += step
    return drawn[:count]


@kernel
def count_outcomes(
    by_row: NDArray[np.uint64], drawn: Integers, gradients: Floats, addresses: Integers, cells: int
) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
    """For each cell and sign of gradient: how many drawn rows pass each test, and how many there are."""
    words = by_row.shape[1]
    groups = np.empty(len(drawn), dtype=np.intp)
    gathered = np.empty((len(drawn), words), dtype=np.uint64)
    for index, row in enumerate(drawn):  # a loop of its own, in which the cache misses overlap
        groups[index] = 2 * np.intp(addresses[row]) + (gradients[row] > 0)
        for word in range(words):
            gathered[index, word] = by_row[row, word]

    # One addition counts eight tests, a byte for each. The bytes are emptied before they can overflow.
    packed = np.zeros((2 * cells, 8 * words), dtype=np.uint64)
    counters = packed.view(np.uint8)
    passing = np.zeros((2 * cells, 64 * words), dtype=np.uint16)
    sizes = np.zeros(2 * cells, dtype=np.int32)
    for index, signed_group in enumerate(groups):
        group = np.uintp(signed_group)
        for word in range(words):
            outcomes = gathered[index, word]
            for shift in range(8):
                packed[group, np.uintp(8 * word + shift)] += outcomes >> np.uint64(shift) & _LOW_BIT_OF_BYTES
        sizes[group] += 1
        if sizes[group] & 127 == 0:
            for test in range(64 * words):
                passing[group, test] += counters[group, test]
                counters[group, test] = 0
    passing += counters
    return passing.reshape(cells, 2, -1), sizes.astype(np.float32).reshape(cells, 2)


@kernel
def _gain(down: Any, up: Any, limit: Any, hessian_scale: Any, ridge: Any) -> Any:
    """What the loss falls by when a cell takes its best value within ±limit, to second order."""
    gradient, hessian = abs(up - down), hessian_scale * (up + down) + ridge
    value = min(gradient / hessian, limit)
    return value * (gradient - np.float32(0.5) * hessian * value)


@kernel
def add_split_gains(
    passing: Integers, sizes: Floats, dropped: int, step: float, newton: Floats, gains: Floats
) -> None:
    """Add each test's gain as a further input, in place of the address bit `dropped` (0 drops none)."""
    limit, hessian_scale, ridge = newton[0], newton[1], np.float32(newton[2] / step)
    share, scale = np.float32(1 if dropped else 0.5), np.float32(step)
    for cell in range(len(sizes)):
        other = cell | dropped
        all_down, all_up = (
            share * (sizes[cell, 0] + sizes[other, 0]),
            share * (sizes[cell, 1] + sizes[other, 1]),
        )
        if cell & dropped or all_down + all_up == 0:
            continue
        downs, other_downs, ups, other_ups = (
            passing[cell, 0],
            passing[other, 0],
            passing[cell, 1],
            passing[other, 1],
        )
        for test in range(len(gains)):
            down = share * (np.float32(downs[test]) + np.float32(other_downs[test]))
            up = share * (np.float32(ups[test]) + np.float32(other_ups[test]))
            passed = _gain(down, up, limit, hessian_scale, ridge)
            gains[test] += scale * (passed + _gain(all_down - down, all_up - up, limit, hessian_scale, ridge))


@kernel
def fit_cells(gradients: Floats, addresses: Integers, newton: Floats, values: Floats) -> float:
    """Fill in each cell's best value over all rows, and return the table's gain."""
    limit, hessian_scale, ridge = newton[0], newton[1], newton[2]
    sums = np.zeros((len(values), 4, 2), dtype=np.float32)  # four copies, so that neighbours need not wait
    for row in range(len(gradients)):
        cell, gradient = addresses[row], gradients[row]
        sums[cell, row & 3, np.uint8(gradient > 0)] += gradient
    gain = 0.0
    for cell in range(len(values)):
        down = up = 0.0
        for copy in range(4):
            down -= sums[cell, copy, 0]
            up += sums[cell, copy, 1]
        values[cell] = max(-limit, min(limit, (up - down) / (hessian_scale * (up + down) + ridge)))
        gain += _gain(down, up, limit, hessian_scale, ridge)
    return gain
