"""The measured bound for models that are not just rounded. It compares decisions, so any model will do."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from bnc_hw.bounds.analysis import Analysis
from bnc_hw.bounds.certificate import Certificate
from bnc_hw.bounds.paired import shows_loss_within
from bnc_hw.bounds.width_search import full_int_bits
from bnc_hw.metrics.limits import standard_error, upper_limit
from bnc_hw.model import QuantizedNetwork

ROUNDED_BITS = range(16, 7, -1)  # the sequence starts on these, so that it has somewhere to end
ROUNDED_BITS_ON_FEW_ROWS = range(16, 5, -1)  # where it is likely to end on them
SPENT_SHARE = 0.5  # of the budget. Many rows could vouch for nearly all of it, which would save little more
CLASS_LOSS = 0.1  # of the rows that the float model finds in a class. The error alone misses a rare one

Rights = NDArray[np.bool_]  # whether a model is right on each row


@dataclass(frozen=True)
class Comparison:
    """A quantized model beside the float one, on the analysis's rows, under the names of `Bounds`."""

    analysis: Analysis
    model: QuantizedNetwork

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.equal(self.model.decide(self.analysis.bins), self.analysis.truth)

    @property
    def measured(self) -> float:
        return float(np.mean(~self.right))

    @property
    def weighted_loss(self) -> float:
        return self.analysis.weighted_rise(~self.right)

    def lost(self) -> NDArray[np.bool_]:
        return np.logical_and(self.analysis.float_right, ~self.right)

    @property
    def lost_rows(self) -> int:
        return int(self.lost().sum())

    @property
    def won_rows(self) -> int:
        return int((self.right & ~self.analysis.float_right).sum())

    @property
    def certified(self) -> float:
        certificate = Certificate(self.analysis.network, self.model)
        return float(np.mean(certificate.covers_costs(self.analysis.float_sums)))


def harms_a_class(float_right: Rights, right: Rights, truth: NDArray[np.integer]) -> bool:
    before, after = (np.bincount(truth[each], minlength=truth.max() + 1) for each in (float_right, right))
    return bool((before - after > CLASS_LOSS * before + 1).any())


def holds_for_groups(groups: NDArray[np.integer] | None, *, max_loss: float, risk: float) -> bool:
    """Whether there are enough groups for a bound on new ones."""
    return (
        groups is not None and upper_limit(np.zeros(len(groups), dtype=bool), groups, risk=risk) <= max_loss
    )


def keeps_budget(
    float_right: Rights, right: Rights, groups: NDArray[np.integer] | None, *, max_loss: float, risk: float
) -> bool:
    """Whether these rows show that the error rises by `max_loss` at most."""
    lost, won = float_right & ~right, right & ~float_right
    if holds_for_groups(groups, max_loss=max_loss, risk=risk):
        return upper_limit(lost, groups, risk=risk) <= max_loss
    if groups is not None:  # too few for a bound, but they show how much the rise varies
        rise = float_right.astype(np.int64) - right
        if rise.mean() - ndtri(risk) * standard_error(rise, groups) > max_loss:
            return False
    return shows_loss_within(int(lost.sum()), int(won.sum()), len(right), max_loss=max_loss, risk=risk)


def narrowest_of(
    analysis: Analysis, models: Iterable[QuantizedNetwork], *, max_loss: float, confidence: float
) -> tuple[Comparison | None, bool]:
    """The last model before one fails, and whether its bound holds for new groups.

    This is one `WidthSequence` with all the risk, so the rows must have had no say in the models or their
    order. The checks beside the bound only end it sooner, and so add no risk.
    """
    risk, groups = 1 - confidence, analysis.groups
    over_groups = holds_for_groups(groups, max_loss=max_loss, risk=risk)

    def is_sparing(step: Comparison) -> bool:
        loss = max(step.measured - analysis.float_error, step.weighted_loss)
        return loss <= SPENT_SHARE * max_loss and not harms_a_class(
            analysis.float_right, step.right, analysis.truth
        )

    has_room = not over_groups and shows_loss_within(2, 0, analysis.rows, max_loss=max_loss, risk=risk)
    widths, passed = ROUNDED_BITS if has_room else ROUNDED_BITS_ON_FEW_ROWS, None
    int_bits = full_int_bits(analysis)  # a clipped cost could end the sequence at a width that is ample
    rounded = (analysis.network.quantize(int_bits=int_bits, frac_bits=bits - int_bits) for bits in widths)
    for model in chain(rounded, models):
        step = Comparison(analysis, model)
        is_shown = keeps_budget(analysis.float_right, step.right, groups, max_loss=max_loss, risk=risk)
        if not (is_shown and is_sparing(step)):
            break
        passed = step
    return passed, over_groups
