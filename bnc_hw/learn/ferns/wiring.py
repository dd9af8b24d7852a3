"""Choosing the tests that each table reads, and its entries.

Tables start on random tests. Each pass visits every table, lets it swap a test, and fits its entries again at
their final width. At first any test may be read. Then the comparators are cut down to their limit, the least
useful first, while promising ones get a trial. The last passes use larger samples, to settle the entries.
The loss starts soft, which has fewer local minima, and sharpens as the passes go.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from bnc_hw.learn.augmentation import Augmentation
from bnc_hw.learn.ferns import Ferns
from bnc_hw.learn.ferns.moves import improve_tables
from bnc_hw.learn.ferns.odds import Odds
from bnc_hw.learn.ferns.proposals import Integers, Votes
from bnc_hw.learn.ferns.selection import Selection
from bnc_hw.model import Layout, Variable
from bnc_hw.progress import progress as shown

# A class's score strays like the root of its number of tables, so these scale with that root.
ENTRY_RANGE = 6.0  # nats from the lowest one-bit entry to the highest, times the root
MARGIN = 0.6  # nats by which a row's own class is held back, over the root
MAX_MARGIN = 3.0

SAMPLE_SHARE = 1 / 6  # of the rows, not counting their copies
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 4000, 10_000
SAMPLE_GROWTH = 8  # by the last pass
TABLES_A_SAMPLE = 21  # at most
PASSES_A_DRAW = 4  # of new noisy rows, and of a new pool of tests
TRIAL_SHARE = 0.1  # of the comparators' LUTs, added for tests on trial
MIN_FIRST_SHARPNESS = 0.35  # as a share of the last
# The schedule, in shares of the passes.
CUTS_START, SAMPLES_GROW, CUTS_END, TRIALS_END, SHARPENING_ENDS = 0.15, 0.6, 0.7, 0.8, 0.85


class Wiring:
    """The tables `spans[g]` score `groups[g]`. After `train`, they read the candidates `tests`."""

    def __init__(
        self,
        layout: Layout,
        candidates: Sequence[Variable],
        rows: Augmentation,
        options: Ferns,
        counts: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        """`counts` are the tables of each group."""
        self._candidates, self._rows, self._rng, self._passes = candidates, rows, rng, options.passes
        classes = len(layout.classes)
        self._classes = max(classes, rows.targets.max() + 1)  # strangers have a class without tables
        self.groups = [range(classes)] if options.shared_tables else [range(c, c + 1) for c in range(classes)]
        self.spans = [range(*ends) for ends in pairwise([0, *accumulate(counts)])]
        self._selection = Selection(layout, candidates, lut_inputs=4 if options.table_inputs <= 4 else 6)
        self._max_luts = options.comparator_limit(classes)

        root = math.sqrt(options.tables)
        self._levels = (1 << options.bits) - 1
        self._nats = options.sharpness * ENTRY_RANGE / 2 * min(options.bits, 3) ** 0.75 / root
        self._margin = options.sharpness * min(MAX_MARGIN, MARGIN * root)
        # A few tables settle on their tests in the first passes, so they start nearer to the last loss.
        self._first_sharpness = max(MIN_FIRST_SHARPNESS, 2 / (options.tables + 1))
        self.unit = 2 * self._nats / self._levels

        # While training, `_wiring` holds places in `_pool`, the candidates whose outcomes are at hand.
        self._pool = self._selection.draw_pool(np.empty(0, dtype=np.intp), rng)
        inputs, tables = min(options.table_inputs, len(candidates)), sum(counts)
        self._wiring = np.array([rng.choice(len(self._pool), inputs, replace=False) for _ in range(tables)])
        self._values = np.zeros((tables, len(self.groups[0]), 1 << inputs), dtype=np.float32)

    @property
    def tests(self) -> Integers:
        return self._pool[self._wiring]

    @property
    def entries(self) -> Integers:
        """`[table, class, cell]`, as the costs of a quantized table."""
        return np.rint((1 - self._values) / 2 * self._levels).astype(np.int64)

    def train(self) -> None:
        odds, uncut_luts = self._draw_odds(0), 0.0
        sample_rows = np.clip(SAMPLE_SHARE * len(self._rows), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
        for done in shown(range(self._passes), "Training ferns", self._passes):
            progress = (done + 1) / self._passes
            if done and done % PASSES_A_DRAW == 0:
                tests = self.tests
                self._pool = self._selection.draw_pool(np.unique(tests), self._rng)
                self._wiring = np.searchsorted(self._pool, tests)
                odds = self._draw_odds(progress)
            is_cutting = done > 0 and progress > CUTS_START
            allowed = self._allowed(progress, uncut_luts) if is_cutting else np.ones(len(self._pool), bool)
            growth = max(0, (progress - SAMPLES_GROW) / (1 - SAMPLES_GROW))
            self._run_pass(odds, allowed, int(sample_rows * SAMPLE_GROWTH**growth))
            if not is_cutting:
                uncut_luts = float(self._selection.running_luts(np.unique(self.tests))[-1])

    def _draw_odds(self, progress: float) -> Odds:
        sharpness = self._first_sharpness ** max(0, 1 - progress / SHARPENING_ENDS)
        # The lowest class index wins a tie, which is worth half a step to it. Small sums tie often.
        indices = np.arange(self._classes)
        ties = self.unit / 2 * np.sign(indices - indices[:, np.newaxis])
        start = np.exp(sharpness * (ties - self._margin * np.eye(len(indices))))
        rows = self._rows
        outcomes = rows.outcomes([self._candidates[test] for test in self._pool])
        start = start.take(rows.targets, axis=1)
        odds = Odds(outcomes, rows.targets, rows.weights, start, sharpness * self._nats, self._levels)
        for classes, span in zip(self.groups, self.spans, strict=True):
            wiring, values = self._wiring[span], self._values[span]
            odds.replace(classes, (wiring, np.zeros_like(values)), (wiring, values))
        return odds

    def _allowed(self, progress: float, uncut_luts: float) -> NDArray[np.bool_]:
        cuts_left = max(0, (CUTS_END - progress) / (CUTS_END - CUTS_START))
        luts = self._max_luts * max(1, uncut_luts / self._max_luts) ** (cuts_left**1.5)
        return self._selection.allow(
            self._pool,
            np.bincount(self._wiring.ravel(), minlength=len(self._pool)),
            at_least=self._wiring.shape[-1],
            luts=luts,
            trial_luts=luts * (1 + TRIAL_SHARE) + 1 if progress < TRIALS_END else luts,
        )

    def _run_pass(self, odds: Odds, allowed: NDArray[np.bool_], sample_rows: int) -> None:
        rng = self._rng
        votes = Votes(allowed, *np.zeros((2, len(allowed)), dtype=np.float32))
        odds.add_up()
        # Classes take turns, so that none runs far ahead of its rivals.
        turns = math.ceil(max(map(len, self.spans)) / TABLES_A_SAMPLE)
        for turn in range(turns):
            for group in rng.permutation(len(self.groups)):
                classes, span = self.groups[group], self.spans[group]
                at_once = math.ceil(len(span) / math.ceil(len(span) / TABLES_A_SAMPLE))
                if not (own := span[turn * at_once :][:at_once]):
                    continue
                # Slices, as the tables improve in place. A range as the index would give copies.
                wiring, values = self._wiring[own.start : own.stop], self._values[own.start : own.stop]
                old = wiring.copy(), values.copy()
                sample = odds.sample(classes, sample_rows, rng.random())
                improve_tables(
                    sample, wiring, values, odds.nats, self._levels, votes, rng.random(len(wiring))
                )
                odds.replace(classes, old, (wiring, values))
        self._selection.count(self._pool, votes)
