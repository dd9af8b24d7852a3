"""The odds that the tables give each class on every training row, and samples of the rows that matter."""

import numpy as np

from bnc_hw.learn.ferns.bit_rows import Words, scale_by_tables, transposed
from bnc_hw.learn.ferns.moves import Sample
from bnc_hw.learn.ferns.proposals import Floats, Integers, draw_rows, kernel

_MIN_ODDS = 1e-12  # as a share of a row's total; that keeps a sample far from the end of a float32


class Odds:
    """`outcomes[test, word]` has a bit for each row. `start[class, row]` are the odds with no table.

    `classes`, below, are those that the tables score. Their values go from -1 to 1 in `levels` steps, and
    `nats` is what a value of 1 adds to a score.
    """

    def __init__(
        self, outcomes: Words, targets: Integers, weights: Floats, start: Floats, nats: float, levels: int
    ) -> None:
        self._by_test, self._by_row, self._levels = outcomes, transposed(outcomes), levels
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
        _replace(self._by_test, *old, *new, self.nats, self._levels, odds, self._totals)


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
    by_test: Words,
    old_wiring: Integers,
    old_values: Floats,
    wiring: Integers,
    values: Floats,
    nats: float,
    levels: int,
    odds: Floats,
    totals: Floats,
) -> None:
    both_wirings = np.concatenate((old_wiring, wiring))
    for target in range(len(odds)):
        of_class = odds[target]
        for row in range(len(totals)):
            totals[row] = max(totals[row] - of_class[row], 0.0)
        steps, least = np.empty((len(both_wirings), values.shape[2]), dtype=np.int64), 0.0
        for table in range(len(steps)):
            is_old = table < len(old_wiring)
            change = -old_values[table, target] if is_old else values[table - len(old_wiring), target]
            lowest = change.min()
            least += nats * lowest
            for cell in range(len(change)):
                steps[table, cell] = round((change[cell] - lowest) * levels / 2)
        scale_by_tables(by_test, both_wirings, steps, least, 2 * nats / levels, of_class)
        for row in range(len(totals)):
            totals[row] += of_class[row]
