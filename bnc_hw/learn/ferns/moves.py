"""The inner loops that improve tables, on a sample of the rows.

A table is taken out of the model. Then each row's *gain* is what its loss would fall by if it read the
table's best entry for the class, and not the worst. A one-bit cell is best set where its rows' gains sum
above zero, so the worth of any wiring is exact, and takes one histogram to find.

A row's loss is 8 (1 - p^(1/8)), where p is the probability of its class. That is close to -log p, but needs
only square roots, which a processor takes eight at a time, and it gives up on rows that are far out of reach.

Each loop runs on one thread, so no result depends on a thread count.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnc_hw.learn.ferns.proposals import TINY, WORD, Floats, Integers, Votes, add_swap_gains, kernel, propose

CHECKED_SWAPS = 2  # so many of the best proposals are tried on the whole sample
SMOOTHING = 0.5  # a cell's neighbours count for this many rows, which decides the cells that few rows reach


class Sample(NamedTuple):
    """Rows drawn for the classes that some tables score. The last axis of each array is the row."""

    outcomes: NDArray[np.uint64]  # [word, row], with a bit for each test
    odds: Floats  # [class, row], for the classes that the tables score
    totals: Floats  # the sum of the odds of all classes
    own_odds: Floats  # the odds of the row's true class
    own_class: Integers  # its index into `odds`, which may be out of range
    weights: Floats


@kernel
def improve_tables(
    sample: Sample, wiring: Integers, values: Floats, nats: float, levels: int, votes: Votes, starts: Floats
) -> None:
    """Take each table out in turn, let it swap a test, and put it back with its best entries.

    `wiring[table]` lists its tests. `values[table, class, cell]` goes from -1 to 1 in `levels` steps, and
    adds `nats` times as much to the class's score. `starts` holds a random fraction for each table.
    """
    cells = np.empty(len(sample.totals), dtype=np.uint8)
    gains, bends = np.empty_like(sample.odds), np.empty_like(sample.odds)
    for table in range(len(wiring)):
        tests, entries = wiring[table], values[table]
        _find_cells(sample.outcomes, tests, cells)
        for target in range(len(entries)):
            _add_scores(sample, target, cells, entries[target], -nats)
        for target in range(len(entries)):
            _find_gains(sample, target, nats, levels, gains[target], bends[target])
        was_forced = True
        while was_forced:
            was_forced = _swap(
                sample.outcomes, tests, cells, gains, bends, nats, levels, votes, starts[table]
            )
            _find_cells(sample.outcomes, tests, cells)
        for target in range(len(entries)):
            if target:  # a shared table's earlier classes have moved the odds
                _find_gains(sample, target, nats, levels, gains[target], bends[target])
            _fit_cells(gains[target], bends[target], cells, nats, levels, entries[target])
            _add_scores(sample, target, cells, entries[target], nats)


@kernel
def _swap(
    outcomes: NDArray[np.uint64],
    tests: Integers,
    cells: Integers,
    gains: Floats,
    bends: Floats,
    nats: float,
    levels: int,
    votes: Votes,
    start: float,
) -> bool:
    """Swap a test that is no longer allowed, and return True. If there is none, swap one if that pays."""
    swap_gains = np.zeros((len(tests), WORD * len(outcomes)), dtype=np.float32)
    for target in range(len(gains)):
        add_swap_gains(outcomes, gains[target], cells, start, swap_gains)
    proposed, merits = propose(swap_gains, tests, votes)
    for slot in range(len(tests)):
        if not votes.allowed[tests[slot]]:
            tests[slot] = proposed[slot]
            return True

    values, tried_cells = np.empty(1 << len(tests), dtype=np.float32), np.empty_like(cells)
    best, best_slot = 0.0, -1
    for target in range(len(gains)):
        best += _fit_cells(gains[target], bends[target], cells, nats, levels, values)
    for _ in range(min(CHECKED_SWAPS, len(tests))):
        slot = merits.argmax()
        merits[slot] = -1e30
        word, shift = outcomes[proposed[slot] // WORD], np.uint64(proposed[slot] % WORD)
        bit = np.uint64(len(tests) - 1 - slot)
        for row in range(len(cells)):
            tried_cells[row] = (
                cells[row] & ~(np.uint64(1) << bit) | (word[row] >> shift & np.uint64(1)) << bit
            )
        gain = 0.0
        for target in range(len(gains)):
            gain += _fit_cells(gains[target], bends[target], tried_cells, nats, levels, values)
        if gain > best:
            best, best_slot = gain, slot
    if best_slot >= 0:
        tests[best_slot] = proposed[best_slot]
    return False


@kernel
def _find_cells(outcomes: NDArray[np.uint64], tests: Integers, cells: Integers) -> None:
    """The cell that each row reads. The last test counts fastest."""
    cells.fill(0)
    for test in tests:
        word, shift = outcomes[test // WORD], np.uint64(test % WORD)
        for row in range(len(cells)):
            cells[row] = cells[row] << np.uint8(1) | word[row] >> shift & np.uint64(1)


@kernel
def _add_scores(sample: Sample, target: int, cells: Integers, values: Floats, nats: float) -> None:
    """Add `nats` times a table's values to one class's score."""
    factors = np.empty_like(values)
    for cell in range(len(values)):
        factors[cell] = np.exp(np.float32(nats * values[cell]))
    odds, totals, own_odds, own_class = sample.odds[target], sample.totals, sample.own_odds, sample.own_class
    for row in range(len(cells)):
        scaled = odds[row] * factors[cells[row]]
        totals[row] += scaled - odds[row]
        odds[row] = scaled
    for row in range(len(cells)):
        scaled, own = odds[row], own_odds[row]
        own_odds[row] = scaled if own_class[row] == target else own


@kernel
def _merits(sample: Sample, target: int, nats: float) -> Floats:
    """Each row's weighted loss, negated, if one class's score were `nats` higher."""
    odds, totals, own_odds, own_class = sample.odds[target], sample.totals, sample.own_odds, sample.own_class
    merits, weights, factor = np.empty_like(totals), sample.weights, np.float32(np.exp(nats))
    for row in range(len(merits)):
        is_own, moved, own = own_class[row] == target, odds[row] * factor, own_odds[row]
        others = max(totals[row] - odds[row], TINY if is_own else own)  # whatever rounding did to the total
        probability = (moved if is_own else own) / (others + moved)
        merits[row] = np.float32(8) * weights[row] * np.sqrt(np.sqrt(np.sqrt(probability)))
    return merits


@kernel
def _find_gains(sample: Sample, target: int, nats: float, levels: int, gains: Floats, bends: Floats) -> None:
    """Each row's gain. Entries of several bits also need the bend of its loss between the two ends."""
    high, low = _merits(sample, target, nats), _merits(sample, target, -nats)
    for row in range(len(gains)):
        gains[row] = high[row] - low[row]
    if levels > 1:
        middle = _merits(sample, target, 0.0)
        for row in range(len(gains)):
            bends[row] = middle[row] + middle[row] - high[row] - low[row]


@kernel
def _sum_by_cell(amounts: Floats, cells: Integers, count: int) -> Floats:
    copies = np.zeros((4, count), dtype=np.float32)  # so that a row need not wait for the one before
    for row in range(len(cells)):
        copies[row & 3, cells[row]] += amounts[row]
    for cell in range(count):
        copies[0, cell] += copies[1, cell] + copies[2, cell] + copies[3, cell]
    return copies[0]


@kernel
def _fit_cells(
    gains: Floats, bends: Floats, cells: Integers, nats: float, levels: int, values: Floats
) -> float:
    """Fill in each cell's best value, and return what the loss falls by."""
    slopes = _sum_by_cell(gains, cells, len(values))
    curves = _sum_by_cell(bends, cells, len(values)) if levels > 1 else np.zeros(len(values), np.float32)
    prior, total = SMOOTHING * 2 * nats, 0.0
    leanings = np.empty_like(slopes)
    for cell in range(len(values)):
        leanings[cell] = prior / 6 * slopes[cell] / (abs(slopes[cell]) + prior)
    for cell in range(len(values)):
        slope, bit = slopes[cell], 1
        while bit < len(values):
            slope += leanings[cell ^ bit]
            bit <<= 1
        value = 1.0 if slope > 0 else -1.0
        if levels > 1:  # the level nearest to the top of a parabola
            top = min(1.0, max(-1.0, slope / (2 * max(curves[cell], 0.0) + prior)))
            value = np.rint((top + 1) / 2 * levels) * 2 / levels - 1
        values[cell] = value
        total += value * (slopes[cell] - curves[cell] * value) / 2
    return total
