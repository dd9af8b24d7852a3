"""A float network on labelled rows, and every bound on its error at given widths."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from bnc_hw.bounds import distributions
from bnc_hw.bounds.certificate import Certificate, cost_sums
from bnc_hw.bounds.intervals import Intervals
from bnc_hw.data.splitting.groups import group_numbers
from bnc_hw.data.weights import class_factors
from bnc_hw.errors import InputError
from bnc_hw.metrics.limits import blocks, upper_limit
from bnc_hw.model import Network, NumberFormat, QuantizedNetwork
from bnc_hw.model.number_format import MAX_SUM_BITS, check_width
from bnc_hw.options.bounds import DISTRIBUTION
from bnc_hw.options.quantizing import WidthOptions


class Analysis:
    """Bins the rows once, and keeps what several widths share. `at` gives the bounds.

    With `groups`, the measured bound is for new groups. If training took its rows as ordered, blocks of rows
    stand in for those. `class_weight` is by default that of training.
    """

    def __init__(
        self,
        network: Network,
        X: Any,
        y: Any,
        *,
        row_shift: bool = WidthOptions.row_shift,
        groups: Any = None,
        class_weight: Any = None,
    ) -> None:
        if not isinstance(network, Network):
            raise InputError(f"bounds need a float model, and {network!r} is not one")
        if y is None:
            raise InputError("bounds need labelled rows, and these have no labels")
        self.network = network
        self.row_shift = row_shift
        self.bins = network.bins(X)
        self.truth = network.layout.class_indices(network.layout.framing.result_labels(X, y))
        self.rows = len(self.truth)
        self.unit = network.layout.framing.result_name  # what messages call a row
        if len(self.bins) != self.rows or not self.rows:
            raise InputError(f"bounds need rows with a label each, not {len(self.bins)} with {self.rows}")
        if (self.truth < 0).all():
            raise InputError(
                f"no row's label is one of the model's classes, such as {network.classes[0]!r}. "
                "Is the right column the label (--label)?"
            )

        self.groups = None if groups is None else group_numbers(groups, self.rows)
        split = network.provenance.get("split")
        if groups is None and isinstance(split, dict) and split.get("ordered") is True:
            self.groups = blocks(self.rows)
        self.weights = _row_weights(network, self.truth, class_weight)
        self.float_right = network.decide(self.bins) == self.truth
        self.prior, self.costs = network.costs(row_shift=row_shift)
        self.largest_cost = max(float(cost.max()) for cost in [self.prior, *self.costs])
        self.float_sums = cost_sums(network, self.prior, self.costs, self.bins)
        self.terms = np.ones(len(network.classes), dtype=np.int64)  # in each class's sum, with its prior
        for table in network.tables:
            self.terms[list(table.classes)] += 1

        # A search tries every width of the sums in turn on each format of the entries.
        self.quantized = lru_cache(maxsize=2)(self._quantized)
        self.winners = lru_cache(maxsize=16)(self._winners)
        self.intervals = lru_cache(maxsize=4)(self._intervals)
        self.clipped_sums = lru_cache(maxsize=1)(self._clipped_sums)

    @property
    def float_error(self) -> float:
        """The share of the rows that the float model gets wrong."""
        return float(np.mean(~self.float_right))

    def weighted_rise(self, wrong: NDArray[np.bool_]) -> float:
        """By how much these rows outweigh the float model's errors, as a share of all the rows' weight."""
        return float(np.average(wrong.astype(int) - ~self.float_right, weights=self.weights))

    def at(self, *, int_bits: int, frac_bits: int, sum_bits: int | None = None) -> "Bounds":
        """The bounds at these widths. Sums are exact unless `sum_bits` makes them saturate."""
        if sum_bits is not None:
            sum_bits = check_width("sum_bits", sum_bits, least=0, most=MAX_SUM_BITS)
        return Bounds(self, NumberFormat(int_bits, frac_bits), sum_bits)

    @cached_property
    def margins(self) -> NDArray[np.float64]:
        """How far each row's true class leads its strongest rival in the float model, in nats."""
        rivals = self.float_sums.copy()
        own = (np.arange(self.rows), self.truth)
        rivals[own] = np.inf
        return np.where(self.truth < 0, -np.inf, rivals.min(axis=1) - self.float_sums[own])

    def _quantized(self, number_format: NumberFormat) -> QuantizedNetwork:
        return self.network.quantize(
            int_bits=number_format.int_bits, frac_bits=number_format.frac_bits, row_shift=self.row_shift
        )

    def _winners(self, number_format: NumberFormat) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """The golden model's class for each row with exact sums, and that class's sum."""
        sums = self.quantized(number_format).sums_of_bins(self.bins)
        winners = sums.argmin(axis=1)
        return winners, sums[np.arange(self.rows), winners]

    def _clipped_sums(self, largest: float) -> NDArray[np.float64]:
        clipped = [np.minimum(cost, largest) for cost in self.costs]
        return cost_sums(self.network, np.minimum(self.prior, largest), clipped, self.bins)

    def _intervals(self, largest: float, slack: tuple[float, ...]) -> Intervals:
        sums = self.float_sums if largest == math.inf else self.clipped_sums(largest)
        return Intervals.around(sums, np.array(slack), self.truth)


@dataclass(frozen=True)
class Bounds:
    """What quantizing to one set of widths does to the error. Every figure is a share of the rows."""

    analysis: Analysis
    number_format: NumberFormat
    sum_bits: int | None

    @property
    def model(self) -> QuantizedNetwork:
        exact = self.analysis.quantized(self.number_format)
        return exact if self.sum_bits is None else replace(exact, sum_bits=self.sum_bits)

    @property
    def measured(self) -> float:
        """The quantized model's error."""
        return float(np.mean(~self._right()))

    @property
    def weighted_loss(self) -> float:
        """The rise in error, where a row counts as much as its class weighs."""
        return self.analysis.weighted_rise(~self._right())

    @property
    def best(self) -> float:
        """No rounding of the entries gives a lower error on these rows."""
        intervals = self._intervals(self.analysis.terms * self._delta)
        return float(np.mean(intervals.surely_wrong(self._ceiling)))

    @property
    def worst(self) -> float:
        """No rounding of the entries gives a higher error on these rows."""
        return float(np.mean(self.at_risk()))

    def probabilistic(
        self, level: float = WidthOptions.confidence, *, distribution: str = DISTRIBUTION.default
    ) -> float:
        """An estimate, not a guarantee: the error if rounding is independent, uniform and not extreme."""
        terms = 2 * int(self.analysis.terms.max())
        deviation = self._delta * math.sqrt(terms / 3)
        quantile = distributions.z_p(level, terms=terms, distribution=distribution) * deviation
        intervals = self._intervals(np.full(len(self.analysis.terms), quantile / 2))
        return float(np.mean(~intervals.surely_right(self._ceiling)))

    def printed_probabilistic(self, level: float = WidthOptions.confidence) -> float:
        """Equation (2.61) of Cancino Chacón (2013) as printed. It is no bound, and is for comparison only.

        μ1 and μ0 are read as a row's float scores for its true class and for the strongest rival.
        """
        check_share("the level", level, ends=True)
        margins, terms = self.analysis.margins, int(self.analysis.terms.max())
        confusion = distributions.min_error_probability(
            0.0,
            margins.clip(0, 4 * terms * self._delta),
            terms=terms,
            delta=self._delta,
            distribution="gaussian",
        )
        cut_off = self._delta * terms  # (2.60) takes these nats for standard deviations
        z_p = min(cut_off, math.sqrt(2) * special.erfinv(level * math.erf(cut_off / math.sqrt(2))))
        return float(np.mean(margins <= 2 * z_p * distributions.standard_error(confusion, len(margins))))

    @property
    def lost_rows(self) -> int:
        """The number of rows that the float model gets right and the quantized one wrong."""
        return int(self.lost().sum())

    def lost(self) -> NDArray[np.bool_]:
        return np.logical_and(self.analysis.float_right, ~self._right())

    def loss_limit(self, confidence: float = WidthOptions.confidence) -> float:
        """The measured bound on the rise in error on new rows, for widths not chosen on these rows."""
        check_share("the confidence", confidence)
        return upper_limit(self.lost(), self.analysis.groups, risk=1 - confidence)

    @property
    def certified(self) -> float:
        """The share of the rows that the `Certificate` covers."""
        certificate = Certificate(
            self.analysis.network, replace(self, number_format=self._filled_format).model
        )
        return float(np.mean(certificate.covers_costs(self.analysis.float_sums)))

    def at_risk(self) -> NDArray[np.bool_]:
        """The rows that the worst case counts."""
        return ~self._intervals(self.analysis.terms * self._delta).surely_right(self._ceiling)

    @property
    def _delta(self) -> float:
        return self.number_format.unit / 2

    @property
    def _ceiling(self) -> float:
        return math.inf if self.sum_bits is None else ((1 << self.sum_bits) - 1) * self.number_format.unit

    def _intervals(self, slack: NDArray[np.floating]) -> Intervals:
        largest = self.number_format.max_units * self.number_format.unit
        # Where a clipped entry saturates its sum anyway, the clipping changes nothing.
        if largest >= min(self._ceiling, self.analysis.largest_cost):
            largest = math.inf
        shared = float(
            slack.min()
        )  # mostly all of it, which lets many widths share one pass over the classes
        return self.analysis.intervals(largest, tuple(slack - shared)).widened(shared)

    @property
    def _filled_format(self) -> NumberFormat:
        """The format without the integer bits that no entry fills. It gives the same sums."""
        filled = round(self.analysis.largest_cost / self.number_format.unit).bit_length()
        frac_bits = self.number_format.frac_bits
        return NumberFormat(min(filled, self.number_format.bits) - frac_bits, frac_bits)

    def _right(self) -> NDArray[np.bool_]:
        winners, sums = self.analysis.winners(self._filled_format)
        if self.sum_bits is not None:
            winners = np.where(sums < (1 << self.sum_bits) - 1, winners, 0)  # at the ceiling, all classes tie
        return winners == self.analysis.truth


def _row_weights(
    network: Network, truth: NDArray[np.integer], class_weight: Any
) -> NDArray[np.float64] | None:
    if class_weight is None and isinstance(training := network.provenance.get("training"), dict):
        class_weight = training.get("class_weight")
    if class_weight is None:
        return None
    known = truth[truth >= 0]
    factors = class_factors(class_weight, network.layout, known, np.ones(len(known)))
    return np.where(truth >= 0, factors[truth], 1.0)


def check_share(name: str, share: float, *, ends: bool = False) -> None:
    if not (0 <= share <= 1 if ends else 0 < share < 1):
        raise InputError(f"{name} must be a fraction between 0 and 1, such as 0.95 for 95%, not {share!r}")
