"""Sharing a budget of bits among the tables: a width for each table and class, and one step for them all."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_WIDTH = 7
_STEPS = 2.0 ** np.arange(-5, 2, 1 / 3)  # in standard deviations of the entries
_STEPS_TRIED = 7
_MIN_DEVIATION = 0.01  # nats. Tables that say next to nothing would get a step too fine for the prior

Reals = NDArray[np.floating]


@dataclass(frozen=True)
class Allocation:
    """`[table, class]`: entries of `widths` bits count in units of `step` from `lowest` up.

    `distortion` is about twice what rounding and clipping to them adds to the loss.
    """

    step: float
    widths: NDArray[np.intp]
    lowest: Reals
    distortion: float


class Allocator:
    """`entries[row, class]` holds the tables from their `starts` on, and `curvature` the loss's by each."""

    def __init__(self, entries: Reals, curvature: Reals, starts: NDArray[np.integer]) -> None:
        self._starts, self._curvature = starts, curvature
        self._totals = self._by_table(curvature)
        self._means = self._by_table(curvature * entries) / self._totals
        self._centred = entries - self._by_row(self._means)

    def allocate(self, prices: Reals, mean_bits: float) -> Allocation:
        """The least distortion for the price of `mean_bits` each. A bit of table i costs `prices[i]`."""
        deviation = max(math.sqrt(np.average(self._centred**2, weights=self._curvature)), _MIN_DEVIATION)
        likeliest = 4 / 2 ** max(mean_bits, 2.0)  # with fewer bits, tables go and the others stay as wide
        steps = _STEPS[np.argsort(np.abs(np.log(_STEPS / likeliest)), kind="stable")[:_STEPS_TRIED]]
        budget = mean_bits * prices.sum() * self._centred.shape[1]
        options = (self._at_step(float(deviation * step), prices, budget) for step in steps)
        return min(options, key=lambda option: option.distortion)

    def _at_step(self, step: float, prices: Reals, budget: float) -> Allocation:
        widths = np.arange(MAX_WIDTH + 1)
        windows = [self._window(int(width), step) for width in widths]
        lowest, distortions = (np.array(part) for part in zip(*windows, strict=True))
        costs = np.multiply.outer(widths, prices)[:, :, np.newaxis]

        # Bisect for the distortion that a unit of price is worth, at which the choices just keep the budget.
        low, high = 1e-12, 1e12
        for _ in range(30):
            worth = math.sqrt(low * high)
            spent = (distortions + worth * costs).argmin(axis=0) * prices[:, np.newaxis]
            low, high = (worth, high) if spent.sum() > budget else (low, worth)
        chosen = (distortions + high * costs).argmin(axis=0)
        return Allocation(step, chosen, chosen.choose(lowest), float(chosen.choose(distortions).sum()))

    def _window(self, width: int, step: float) -> tuple[Reals, Reals]:
        """Where each table's range of this width best starts, and the distortion that it leaves."""
        if not width:
            return self._means, self._by_table(self._curvature * self._centred**2)
        half, middles = (2**width - 1) * step / 2, np.zeros_like(self._means)
        for _ in range(3):  # damped Newton steps
            excess = self._excess(middles, half)
            clipped = self._by_table(self._curvature * (excess != 0))
            middles += self._by_table(self._curvature * excess) / (clipped + 0.1 * self._totals)
        excess = self._excess(middles, half)
        errors = excess**2 + (excess == 0) * np.float32(step**2 / 12)
        return self._means + middles - half, self._by_table(self._curvature * errors)

    def _excess(self, middles: Reals, half: float) -> Reals:
        offsets = self._centred - self._by_row(middles)
        return offsets - offsets.clip(-half, half)

    def _by_table(self, values: Reals) -> Reals:
        return np.add.reduceat(values, self._starts[:-1], axis=0)

    def _by_row(self, values: Reals) -> Reals:
        return np.repeat(values, np.diff(self._starts), axis=0)
