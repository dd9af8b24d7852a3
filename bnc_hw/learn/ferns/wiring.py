"""Choosing the tests that each table reads, and its entries.

Tables are grown one by one, as in boosting. Then each in turn is taken out, fitted again with all the others
fixed, and given the chance to swap a test: a small sample of rows proposes a swap, and all rows decide on it.
From pass to pass the entries are pushed towards the values that their width can hold, so the tests are
chosen for the table that will be built, and not for a floating-point one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnc_hw.learn.ferns import kernels
from bnc_hw.learn.ferns.kernels import Floats, Integers, Outcomes

DRAWN_ROWS = 2048  # their counts must fit 16 bits
RIDGE = 0.5
# The loss's Hessian, as a share of the size of the gradients. It is truly about 0.6. Understating it
# sends entries to the ends of their range, which are all that one bit can hold.
HESSIAN_SCALE = 0.6
ONE_BIT_HESSIAN_SCALE = 0.2
ONE_BIT_DECAY = 0.1  # by the last pass
ROUNDED_PASSES = 0.25  # the share of the passes, at the end, whose entries are rounded

Sample = tuple[int, Integers, float]  # a class, rows drawn for it, and the gradient that each stands for


@dataclass
class Fern:
    """`values[k, cell]` is in nats, and counts towards class `classes[k]`."""

    classes: tuple[int, ...]
    tests: NDArray[np.intp]
    values: NDArray[np.float64]


class Wiring:
    """Ferns, and the odds that they give each class on each row.

    A table's entries span `entry_range` nats in `levels` steps. Each row's own class is held back by `margin`
    nats, so that rows which are only just right keep a gradient. `prices` are in gains of a typical table.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        targets: Integers,
        weights: Floats,
        *,
        classes: int,
        inputs: int,
        levels: int,
        entry_range: float,
        margin: float,
        prices: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.ferns: list[Fern] = []
        self.unit = entry_range / levels
        self._outcomes, self._prices, self._rng = outcomes, prices, rng
        self._targets, self._weights = targets.astype(np.int32), weights.astype(np.float32)
        self._inputs = min(inputs, outcomes.count)
        self._levels, self._limit = levels, entry_range / 2
        hessian_scale = ONE_BIT_HESSIAN_SCALE if levels == 1 else HESSIAN_SCALE
        self._newton = np.array([self._limit, hessian_scale, RIDGE], dtype=np.float32)  # of a Newton step
        self._odds = np.ones((classes, len(targets)))
        self._odds[targets, np.arange(len(targets))] = np.exp(-margin)
        self._totals = self._odds.sum(axis=0)
        self._gradients = np.empty(self._odds.shape, dtype=np.float32)
        self._uses = np.zeros(outcomes.count)
        self._typical_gain = 0.0

    def train(self, groups: Sequence[tuple[int, ...]], tables: int, passes: int) -> None:
        """Grow `tables` ferns for each group of classes, then improve them."""
        for _ in range(tables):
            for classes in groups:
                self._grow(classes)
            self._renormalize()
        for done in range(1, passes + 1):
            if self._levels == 1:
                self._newton[1:] *= ONE_BIT_DECAY ** (1 / passes)
            for fern in self.ferns:
                self._revisit(fern, rounded=done > (1 - ROUNDED_PASSES) * passes)
            self._renormalize()

    def costs(self, values: Floats) -> NDArray[np.int64]:
        """Values as the nearest entries of a quantized table."""
        return np.rint((self._limit - values) / self.unit).astype(np.int64)

    def _grow(self, classes: tuple[int, ...]) -> None:
        samples, prices = self._draw(classes), self._shared_prices()
        tests = np.empty(0, dtype=np.intp)
        for _ in range(self._inputs):
            merits = self._gains(samples, self._outcomes.addresses(tests), len(tests), [0])[0] - prices
            merits[tests] = -np.inf
            tests = np.append(tests, merits.argmax())
        addresses = self._outcomes.addresses(tests)
        values, gain = self._fit(classes, addresses)
        self.ferns.append(Fern(classes, tests, values))
        self._put_in(self.ferns[-1], addresses, gain)

    def _revisit(self, fern: Fern, *, rounded: bool) -> None:
        addresses = self._outcomes.addresses(fern.tests)
        self._scale(fern.classes, addresses, -fern.values)
        self._uses[fern.tests] -= 1
        samples, prices = self._draw(fern.classes), self._shared_prices()
        fern.values, gain = self._fit(fern.classes, addresses)

        tests = self._propose_swap(fern.tests, samples, addresses, prices)
        new_addresses = self._outcomes.addresses(tests)
        values, new_gain = self._fit(fern.classes, new_addresses)
        if new_gain - prices[tests].sum() > gain - prices[fern.tests].sum():
            fern.tests, fern.values, addresses, gain = tests, values, new_addresses, new_gain
        if rounded:
            fern.values = self._limit - self.unit * self.costs(fern.values)
        self._put_in(fern, addresses, gain)

    def _propose_swap(
        self, tests: NDArray[np.intp], samples: list[Sample], addresses: Integers, prices: Floats
    ) -> NDArray[np.intp]:
        """These tests, with the one change that looks best on the samples."""
        address_bits = [1 << bit for bit in reversed(range(len(tests)))]
        merits = (
            self._gains(samples, addresses, len(tests), address_bits) + prices[tests, np.newaxis] - prices
        )
        merits[:, tests] = -np.inf
        slot, test = divmod(int(merits.argmax()), len(prices))
        swapped = tests.copy()
        if test not in tests:
            swapped[slot] = test
        return swapped

    def _renormalize(self) -> None:
        """Clear the rounding errors that the running totals gather."""
        self._odds /= self._odds.sum(axis=0)
        self._totals[:] = 1

    def _shared_prices(self) -> Floats:
        """A comparator is built once, so the tables that read a test share its price."""
        return self._typical_gain * self._prices / (1 + self._uses)

    def _draw(self, classes: tuple[int, ...]) -> list[Sample]:
        """Find every row's gradient for these classes, and draw rows by its size."""
        samples: list[Sample] = []
        count = min(DRAWN_ROWS, 2 * len(self._targets))
        for target in classes:
            odds, gradients = self._odds[target], self._gradients[target]
            mass = kernels.find_gradients(odds, self._totals, self._targets, target, self._weights, gradients)
            step = max(mass, 1e-9) / count
            samples.append((target, kernels.draw_rows(gradients, step, self._rng.random(), count), step))
        return samples

    def _gains(self, samples: list[Sample], addresses: Integers, inputs: int, dropped: list[int]) -> Floats:
        """The table's gain with each test in place of each of the `dropped` address bits."""
        gains = np.zeros((len(dropped), self._outcomes.count), dtype=np.float32)
        for target, drawn, step in samples:
            gradients = self._gradients[target]
            passing, sizes = kernels.count_outcomes(
                self._outcomes.by_row, drawn, gradients, addresses, 1 << inputs
            )
            for bit, gains_of_bit in zip(dropped, gains, strict=True):
                kernels.add_split_gains(passing, sizes, bit, step, self._newton, gains_of_bit)
        return gains

    def _fit(self, classes: tuple[int, ...], addresses: Integers) -> tuple[NDArray[np.float64], float]:
        values = np.empty((len(classes), 1 << self._inputs))
        fits = zip(classes, values, strict=True)
        return values, sum(kernels.fit_cells(self._gradients[c], addresses, self._newton, v) for c, v in fits)

    def _put_in(self, fern: Fern, addresses: Integers, gain: float) -> None:
        self._scale(fern.classes, addresses, fern.values)
        self._uses[fern.tests] += 1
        self._typical_gain += 0.1 * (gain / len(fern.classes) - self._typical_gain)

    def _scale(self, classes: tuple[int, ...], addresses: Integers, values: Floats) -> None:
        for target, factors in zip(classes, np.exp(values), strict=True):
            kernels.scale_odds(self._odds[target], self._totals, addresses, factors)
