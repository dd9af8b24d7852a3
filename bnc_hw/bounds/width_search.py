"""The narrowest widths that each bound accepts."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bnc_hw.bounds.analysis import Analysis, Bounds
from bnc_hw.metrics.limits import estimated_limit, upper_limit
from bnc_hw.model.number_format import MAX_BITS

SumBits = int | Literal["narrowest"] | None

_MAX_TESTED_BITS = 16
_EXTREME_COST = 16.0  # nats: odds of one in nine million
_SUMS_SHARE = 0.2  # of the risk. The rest goes to the tables, whose width comes first.
_FEW_ROWS = 299  # what the measured bound takes by default
_LEAST_BITS_ON_FEW_ROWS = 6
_ROUNDING = 1e-12  # so that 3 rows of 300 are within a budget of 0.01


@dataclass(frozen=True)
class Pick:
    """Widths, and the rise in error that their bound allows for."""

    bounds: Bounds
    loss: float


@dataclass(frozen=True)
class WidthSequence:
    """Fixed-sequence testing: widths that are tested in this order, each at `risk`, until one fails.

    To end on widths that break the budget, the search must pass the first such widths. So a sequence runs
    the risk of one test however long it is, as long as no row had a say in its steps or their order.
    """

    risk: float
    steps: list[Bounds]


def narrowest(
    analysis: Analysis, loss_at: Callable[[Bounds], float], *, max_loss: float, sum_bits: SumBits
) -> Pick | None:
    """Try every split and every width of the sums, from one bit up, until `loss_at` is within the budget.

    A handful of easy rows would pass widths that ruin the model, so few rows are offered no crude ones.
    """
    int_widths, least_bits = splits(analysis), 1
    if analysis.rows < min(_FEW_ROWS, 3 / max(max_loss, _ROUNDING)):
        int_widths = range(int_widths[0], min(_likely_splits(analysis)) - 1, -1)
        least_bits = min(_LEAST_BITS_ON_FEW_ROWS, sum_bits if isinstance(sum_bits, int) else MAX_BITS)
        sum_bits = None if sum_bits == "narrowest" else sum_bits
    for bits in range(least_bits, MAX_BITS + 1):
        sums = (
            [None, *(bits + more for more in _headrooms(analysis))] if sum_bits == "narrowest" else [sum_bits]
        )
        candidates = (_at(analysis, int_bits, bits, width) for int_bits in int_widths for width in sums)
        picks = [Pick(bounds, loss) for bounds in candidates if within(loss := loss_at(bounds), max_loss)]
        if picks:
            return _best(picks)
    return None


def narrowest_measured(
    analysis: Analysis, *, max_loss: float, confidence: float, sum_bits: SumBits, over_groups: bool = False
) -> Pick | None:
    """The narrowest widths whose upper limit is within the budget, at one confidence for all tried.

    With class weights, the weighted loss on these rows must be within it too. That only ends a sequence
    sooner, and so adds no risk.
    """
    picks = []
    for sequence in sequences(
        analysis, max_loss=max_loss, confidence=confidence, sum_bits=sum_bits, over_groups=over_groups
    ):
        for bounds in sequence.steps:
            limit_of = upper_limit if over_groups else estimated_limit  # the same without groups
            limit = limit_of(bounds.lost(), analysis.groups, risk=sequence.risk)
            if limit > max_loss or (analysis.weights is not None and bounds.weighted_loss > max_loss):
                break
            picks.append(Pick(bounds, limit))
    return _best(picks) if picks else None


def sequences(
    analysis: Analysis, *, max_loss: float, confidence: float, sum_bits: SumBits, over_groups: bool = False
) -> list[WidthSequence]:
    """The sequences that share the risk. They follow from the model and the number of rows alone."""
    risk = 1 - confidence
    independent = float(analysis.rows)
    if over_groups and analysis.groups is not None:  # uneven groups count for fewer than their number
        independent = analysis.rows**2 / float((np.bincount(analysis.groups) ** 2).sum())
    least_risk = (1 - max_loss) ** independent  # a test at less than this fails even with no row lost
    affordable = max(1, int(risk / max(least_risk, _ROUNDING)))
    if isinstance(sum_bits, int):
        orders = _orders_for_fixed_sums(analysis, sum_bits)[:affordable]
        return [WidthSequence(risk / len(orders), steps) for steps in orders]

    likely = _likely_splits(analysis)[:affordable]
    headrooms = _headrooms(analysis) if sum_bits == "narrowest" else range(0)
    saturating_risk = risk * _SUMS_SHARE / (len(likely) * len(headrooms)) if headrooms else 0.0
    if saturating_risk < least_risk:
        saturating_risk, headrooms = 0.0, range(0)
    exact_risk = risk / len(likely) - saturating_risk * len(headrooms)

    widths = range(_MAX_TESTED_BITS, 0, -1)
    found = []
    for int_bits in likely:
        found.append(WidthSequence(exact_risk, [_at(analysis, int_bits, bits, None) for bits in widths]))
        for more in headrooms:
            found.append(
                WidthSequence(
                    saturating_risk, [_at(analysis, int_bits, bits, bits + more) for bits in widths]
                )
            )
    return found


def rows_needed(*, max_loss: float, confidence: float) -> float:
    """The fewest rows on which the measured bound can meet the budget, with none of them lost."""
    return math.ceil(math.log(1 - confidence) / math.log1p(-max_loss)) if max_loss else math.inf


def splits(analysis: Analysis) -> range:
    """The integer widths worth trying: from one that clips nothing to one that clips nearly everything."""
    full = full_int_bits(analysis)
    return range(full + 1, min(full - 4, min(_likely_splits(analysis)) - 2), -1)


def within(loss: float, max_loss: float) -> bool:
    return loss <= max_loss + _ROUNDING


def _likely_splits(analysis: Analysis) -> list[int]:
    """The few integer widths that get a sequence, the safest first, as each costs a share of the risk.

    The best split mostly holds the largest cost, or half of it. The costs of near-zero probabilities lie
    far above the rest and clip without harm, so the largest ordinary cost gets the same two.
    """
    ordinary = max(cost[cost < _EXTREME_COST].max(initial=0.0) for cost in [analysis.prior, *analysis.costs])
    tops = (full_int_bits(analysis), _int_bits_of(ordinary or analysis.largest_cost))
    return sorted({top - fewer for top in tops for fewer in (0, 1)}, reverse=True)


def _orders_for_fixed_sums(analysis: Analysis, sum_bits: int) -> list[list[Bounds]]:
    """With the sums' width fixed, the fraction bits set their range, so a sequence sheds integer bits."""
    full = full_int_bits(analysis)
    finest = min(sum_bits - min(_likely_splits(analysis)), _MAX_TESTED_BITS - full)
    coarsest = min(1 - full, finest)
    unsaturated = sum_bits - full - len(_headrooms(analysis))  # the finest at which no sum overflows
    safest_first = sorted(range(coarsest, finest + 1), key=lambda frac_bits: abs(frac_bits - unsaturated))

    def steps(frac_bits: int) -> list[Bounds]:
        widths = range(min(full + frac_bits, sum_bits), 0, -1)
        return [_at(analysis, bits - frac_bits, bits, sum_bits) for bits in widths]

    return [steps(frac_bits) for frac_bits in safest_first]


def _best(picks: Iterable[Pick]) -> Pick:
    """The fewest table bits, then the narrowest sums, then the lowest bound, then the likeliest split."""
    picks = list(picks)
    fewest = min(pick.bounds.number_format.bits for pick in picks)

    def rank(pick: Pick) -> tuple[int, float, float]:
        bounds = pick.bounds
        off_centre = abs(bounds.number_format.int_bits - full_int_bits(bounds.analysis) + 0.25)
        return bounds.model.max_sum.bit_length(), pick.loss, off_centre

    return min((pick for pick in picks if pick.bounds.number_format.bits == fewest), key=rank)


def full_int_bits(analysis: Analysis) -> int:
    return _int_bits_of(analysis.largest_cost)


def _int_bits_of(cost: float) -> int:
    return math.floor(math.log2(max(cost, 2.0**-8))) + 1


def _headrooms(analysis: Analysis) -> range:
    """The numbers of bits that a sum may have beyond its entries' and still saturate."""
    return range(math.ceil(math.log2(analysis.terms.max())))


def _at(analysis: Analysis, int_bits: int, bits: int, sum_bits: int | None) -> Bounds:
    return analysis.at(int_bits=int_bits, frac_bits=bits - int_bits, sum_bits=sum_bits)
