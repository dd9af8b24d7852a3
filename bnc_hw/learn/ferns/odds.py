"""The odds that the tables give each class on every training row, and samples of the rows that matter."""

import numpy as np
from numpy.typing import NDArray

from bnc_hw.learn.ferns.moves import Sample
from bnc_hw.learn.ferns.proposals import WORD, Floats, Integers, draw_rows, kernel

_MIN_ODDS = 1e-12  # as a share of a row's total; that keeps a sample far from the end of a float32
_PACKED_ROWS = 1024  # at a time, in the cache


class Odds:
    """`outcomes[test, row]` is whether the row passes. `start[class, row]` are the odds with no table.

    `classes`, below, are those that the tables score, and `nats` is what a value of 1 adds to a score.
    """

    def __init__(
        self, outcomes: NDArray[np.bool_], targets: Integers, weights: Floats, start: Floats, nats: float
    ) -> None:
        self._by_test = outcomes.view(np.uint8)
        self._by_row = _pack(self._by_test).view(np.uint64)
        self._targets, self._weights, self._odds, self.nats = targets, weights, start, nats
        self.add_up()

    def add_up(self) -> None:
        """Clear the rounding errors that the running totals gather."""
        self._totals = self._odds.sum(axis=0)

    def sample(self, classes: range, size: int, start: float) -> Sample:
        """About `size` rows at most, weighted to stand for all. Rows in doubt are the likeliest drawn."""
        state = self._by_row, self._odds, self._totals, self._targets, self._weights
        return _sample(*state, classes.start, len(classes), size, start)

    def replace(self, classes: range, old: tuple[Integers, Floats], new: tuple[Integers, Floats]) -> None:
        """Take some tables out and put others in. Each pair is their wiring and their values."""
        odds = self._odds[classes.start : classes.stop]
        _replace(self._by_test, *old, *new, self.nats, odds, self._totals)


@kernel
def _pack(by_test: Integers) -> Integers:
    """`[row, byte]`, with a bit for each test, in whole words."""
    tests, rows = by_test.shape
    packed = np.zeros((rows, -(-tests // WORD) * 8), dtype=np.uint8)
    for start in range(0, rows, _PACKED_ROWS):
        block = np.empty(min(_PACKED_ROWS, rows - start), dtype=np.uint8)
        for byte in range(-(-tests // 8)):
            block.fill(0)
            for bit in range(min(8, tests - 8 * byte)):
                passed = by_test[8 * byte + bit, start:]
                for row in range(len(block)):
                    block[row] |= passed[row] << bit
            for row in range(len(block)):
                packed[start + row, byte] = block[row]
    return packed


@kernel
def _sample(
    by_row: Integers,
    odds: Floats,
    totals: Floats,
    targets: Integers,
    weights: Floats,
    first: int,
    classes: int,
    size: int,
    start: float,
) -> Sample:
    doubts = np.zeros(len(targets), dtype=np.float32)
    for target in range(first, first + classes):
        of_class = odds[target]
        for row in range(len(doubts)):
            doubts[row] += abs(np.float32(targets[row] == target) - np.float32(of_class[row] / totals[row]))
    for row in range(len(doubts)):  # the root keeps some easy rows, which a change could spoil
        doubts[row] = weights[row] * np.sqrt(doubts[row] + np.float32(1e-6))
    rows, step = draw_rows(doubts, size, start)

    outcomes = np.empty((by_row.shape[1], len(rows)), dtype=np.uint64)
    drawn_odds = np.empty((classes, len(rows)), dtype=np.float32)
    own_odds, drawn_weights = np.empty(len(rows), dtype=np.float32), np.empty(len(rows), dtype=np.float32)
    own_class = np.empty(len(rows), dtype=np.int32)
    for index in range(len(rows)):
        row = rows[index]
        for word in range(len(outcomes)):
            outcomes[word, index] = by_row[row, word]
        for target in range(classes):
            drawn_odds[target, index] = min(max(odds[first + target, row] / totals[row], _MIN_ODDS), 1)
        own_odds[index] = min(max(odds[targets[row], row] / totals[row], _MIN_ODDS), 1)
        own_class[index] = targets[row] - first
        drawn_weights[index] = weights[row] * max(1.0, step / doubts[row])
    return Sample(outcomes, drawn_odds, np.ones(len(rows), np.float32), own_odds, own_class, drawn_weights)


@kernel
def _replace(
    by_test: Integers,
    old_wiring: Integers,
    old_values: Floats,
    wiring: Integers,
    values: Floats,
    nats: float,
    odds: Floats,
    totals: Floats,
) -> None:
    for target in range(len(odds)):
        of_class = odds[target]
        for row in range(len(totals)):
            totals[row] = max(totals[row] - of_class[row], 0.0)
    no_values = np.zeros_like(values[0])
    for table in range(len(wiring)):
        is_rewired = False
        for slot in range(wiring.shape[1]):
            is_rewired |= wiring[table, slot] != old_wiring[table, slot]
        if is_rewired:
            _change_values(by_test, old_wiring[table], old_values[table], no_values, nats, odds)
        before = no_values if is_rewired else old_values[table]
        _change_values(by_test, wiring[table], before, values[table], nats, odds)
    for target in range(len(odds)):
        of_class = odds[target]
        for row in range(len(totals)):
            totals[row] += of_class[row]


@kernel
def _change_values(
    by_test: Integers, tests: Integers, old: Floats, new: Floats, nats: float, odds: Floats
) -> None:
    cells = np.zeros(odds.shape[1], dtype=np.uint8)
    for test in tests:
        passed = by_test[test]
        for row in range(len(cells)):
            cells[row] += cells[row] + passed[row]
    factors = np.empty(new.shape[1])
    for target in range(len(odds)):
        for cell in range(len(factors)):
            factors[cell] = np.exp(nats * (new[target, cell] - old[target, cell]))
        of_class = odds[target]
        for row in range(len(cells)):
            of_class[row] *= factors[cells[row]]
