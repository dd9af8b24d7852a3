"""Choosing widths for a budget, and saying why."""

import logging
import math
import warnings
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.bounds import width_search
from bnc_hw.bounds.analysis import Analysis, Bounds, check_share
from bnc_hw.bounds.narrowed import Comparison, narrowest_of
from bnc_hw.bounds.paired import shows_loss_within
from bnc_hw.bounds.width_search import Pick, SumBits
from bnc_hw.errors import BncWarning, CheckError, InputError
from bnc_hw.model import Network, QuantizedNetwork
from bnc_hw.model.number_format import MAX_BITS, MAX_SUM_BITS, check_width
from bnc_hw.options.quantizing import WidthOptions

logger = logging.getLogger(__name__)

BOUNDS = ("measured", "probabilistic", "worst")
_TIE = 1e-6  # nats: a smaller lead is one that no table of a sane width can promise to keep


@dataclass(frozen=True)
class _Budget:
    max_loss: float
    confidence: float
    sum_bits: SumBits

    @property
    def rows_needed(self) -> float:
        return width_search.rows_needed(max_loss=self.max_loss, confidence=self.confidence)


def choose_widths(
    network: Network,
    X: Any,
    y: Any,
    *,
    max_loss: float = WidthOptions.max_loss,
    confidence: float = WidthOptions.confidence,
    bound: str = WidthOptions.bound,
    sum_bits: SumBits = "narrowest",
    row_shift: bool = WidthOptions.row_shift,
    fall_back: bool = False,
    groups: Any = None,
    class_weight: Any = None,
    narrower: Iterable[QuantizedNetwork] | None = None,
) -> QuantizedNetwork:
    """Quantize to the fewest table bits, then the narrowest sums, that raise the error by `max_loss` at most.

    The rows must be ones that training never saw. `sum_bits=None` keeps the sums exact, and a number fixes
    their width. With `fall_back`, too few rows for the measured bound give the worst-case widths and a
    warning. The reasons are in the result's `provenance["widths"]`.

    With enough `groups` the measured bound holds for new groups. With few, `holds_for_groups` is False, and
    it is an estimate.
    With `class_weight`, by default that of training, the weighted error must keep the budget too.

    `narrower` gives ever smaller models of the network's tables, which the rows had no part in. The measured
    bound then takes the last that it can vouch for, in place of a rounded one.
    """
    if bound not in BOUNDS:
        raise InputError(f"the bound must be one of {', '.join(BOUNDS)}, not {bound!r}")
    if not 0 <= max_loss < 1:
        raise InputError(f"max_loss must be a fraction below 1, such as 0.01 for one point, not {max_loss!r}")
    check_share("the confidence", confidence)
    if sum_bits not in (None, "narrowest"):
        sum_bits = check_width("sum_bits", sum_bits, least=1, most=MAX_SUM_BITS)
    if narrower is not None and not takes_narrower(bound=bound, sum_bits=sum_bits, row_shift=row_shift):
        raise InputError(
            "narrower models are for the measured bound, with the row shift and no fixed sum_bits"
        )
    analysis = Analysis(network, X, y, row_shift=row_shift, groups=groups, class_weight=class_weight)
    budget = _Budget(float(max_loss), float(confidence), sum_bits)

    logger.info("choosing widths on %s validation %ss", f"{analysis.rows:,}", analysis.unit)
    measured, holds_for_groups = _measured(analysis, budget, narrower)
    picks = _picks(analysis, budget)
    pick, note = picks.get(bound), None
    if bound == "measured" and measured is not None:
        outcome, loss_bound = measured, budget.max_loss  # a sequence vouches for the budget, and no less
    else:
        if fall_back and bound == "measured":
            pick, note = _fall_back(analysis, X, budget)
            bound, picks["worst"] = "worst", pick
        if pick is None:
            raise CheckError(_why_unmet(analysis, bound, budget))
        outcome, loss_bound = pick.bounds, pick.loss
    if note:
        warnings.warn(note, BncWarning, stacklevel=2)

    model = _model(outcome, budget)
    outcomes = {"measured": measured} | {name: other and other.bounds for name, other in picks.items()}
    reasons = {
        "bound": bound,
        "note": note,
        "max_loss": budget.max_loss,
        "confidence": budget.confidence,
        "validation_rows": analysis.rows,
        "loss_bound": loss_bound,
        "lost_rows": outcome.lost_rows,
        "float_error": analysis.float_error,
        "error": outcome.measured,
        "certified": outcome.certified,
        "picks": {name: other and _describe(_model(other, budget)) for name, other in outcomes.items()},
    }
    if isinstance(outcome, Comparison):
        reasons["won_rows"] = outcome.won_rows
    if analysis.groups is not None:
        reasons["validation_groups"] = int(analysis.groups.max()) + 1
        reasons["holds_for_groups"] = holds_for_groups and bound == "measured"
    if analysis.weights is not None:
        reasons["weighted_loss"] = outcome.weighted_loss
    return replace(model, provenance={**model.provenance, "widths": reasons})


def takes_narrower(
    *,
    bound: str = WidthOptions.bound,
    sum_bits: SumBits = None,
    row_shift: bool = WidthOptions.row_shift,
    **_others: Any,
) -> bool:
    """Whether these options leave the arithmetic free, and name the one bound that holds for any model."""
    return bound == "measured" and sum_bits in (None, "narrowest") and row_shift


def best_split(
    network: Network,
    X: Any,
    y: Any,
    *,
    bits: int,
    sum_bits: int | None = None,
    row_shift: bool = WidthOptions.row_shift,
    class_weight: Any = None,
) -> QuantizedNetwork:
    """Quantize to `bits`, split into integer and fraction so as to err least on these rows."""
    bits = check_width("bits", bits, least=1, most=MAX_BITS)
    analysis = Analysis(network, X, y, row_shift=row_shift, class_weight=class_weight)
    candidates = [
        analysis.at(int_bits=int_bits, frac_bits=bits - int_bits, sum_bits=sum_bits)
        for int_bits in width_search.splits(analysis)
    ]
    return min(candidates, key=lambda bounds: (bounds.weighted_loss, bounds.lost_rows)).model


def _picks(analysis: Analysis, budget: _Budget) -> dict[str, Pick | None]:
    def worst_loss(bounds: Bounds) -> float:
        loss = bounds.worst - analysis.float_error
        return loss if analysis.weights is None else max(loss, analysis.weighted_rise(bounds.at_risk()))

    def probabilistic_loss(bounds: Bounds) -> float:
        estimate = bounds.probabilistic(budget.confidence) - analysis.float_error
        if not width_search.within(estimate, budget.max_loss):
            return estimate
        loss = max(estimate, bounds.measured - analysis.float_error)  # real data can break the estimate
        return loss if analysis.weights is None else max(loss, bounds.weighted_loss)

    max_loss, sum_bits = budget.max_loss, budget.sum_bits
    return {
        "probabilistic": width_search.narrowest(
            analysis, probabilistic_loss, max_loss=max_loss, sum_bits=sum_bits
        ),
        "worst": width_search.narrowest(analysis, worst_loss, max_loss=max_loss, sum_bits=sum_bits),
    }


def _measured(
    analysis: Analysis, budget: _Budget, narrower: Iterable[QuantizedNetwork] | None
) -> tuple[Bounds | Comparison | None, bool]:
    """What the measured bound picks, and whether it holds for new groups."""
    max_loss, confidence = budget.max_loss, budget.confidence
    if narrower is not None and shows_loss_within(
        0, 0, analysis.rows, max_loss=max_loss, risk=1 - confidence
    ):
        return narrowest_of(analysis, narrower, max_loss=max_loss, confidence=confidence)
    for over_groups in (False,) if analysis.groups is None else (True, False):
        if pick := width_search.narrowest_measured(analysis, **asdict(budget), over_groups=over_groups):
            return pick.bounds, over_groups
    return None, False


def _fall_back(analysis: Analysis, X: Any, budget: _Budget) -> tuple[Pick | None, str]:
    """The worst-case widths. Sums stay exact, as so few rows do not show how high a winning sum gets."""
    judge = analysis
    if not analysis.float_right.any():  # any width would pass, so keep the float model's answers instead
        judge = Analysis(analysis.network, X, analysis.network.predict(X), row_shift=analysis.row_shift)
    # Among a handful of rows, one float tie is over the budget at every width, yet says nothing of any.
    left_out = _won_on_a_tie(judge) & (judge.rows < budget.rows_needed)

    def loss_at(bounds: Bounds) -> float:
        at_risk = bounds.at_risk() & ~left_out
        loss = float(np.mean(at_risk)) - judge.float_error
        return loss if judge.weights is None else max(loss, judge.weighted_rise(at_risk))

    pick = width_search.narrowest(
        judge,
        loss_at,
        max_loss=budget.max_loss,
        sum_bits=None if budget.sum_bits == "narrowest" else budget.sum_bits,
    )
    ties = f" (but for {left_out.sum():,} on which the float model ties)" if left_out.any() else ""
    note = (
        f"{_too_few_rows(analysis, budget)}, so these are the worst-case widths. "
        f"They keep the budget on those {analysis.unit}s{ties}, and promise nothing about others"
    )
    if pick is None:
        return None, note
    bounds = replace(pick.bounds, analysis=analysis)
    return Pick(bounds, bounds.worst - analysis.float_error), note


def _won_on_a_tie(analysis: Analysis) -> NDArray[np.bool_]:
    return analysis.float_right & (analysis.margins < _TIE)


def _too_few_rows(analysis: Analysis, budget: _Budget) -> str:
    if not budget.max_loss:
        return "no number of rows lets the measured bound show a loss of 0"
    needed = f"{budget.rows_needed:,}" if analysis.rows < budget.rows_needed else "more"
    return (
        f"the measured bound needs {needed} validation {analysis.unit}s to show a loss of at most "
        f"{budget.max_loss:g} at {100 * budget.confidence:g}% confidence, and has {analysis.rows:,}"
    )


def _why_unmet(analysis: Analysis, bound: str, budget: _Budget) -> str:
    unmet = f"no width keeps the loss within {budget.max_loss:g} by the {bound} bound"
    if bound == "measured" and analysis.rows < budget.rows_needed:
        reachable = math.ceil(1e4 * (1 - (1 - budget.confidence) ** (1 / analysis.rows))) / 1e4
        return (
            f"{_too_few_rows(analysis, budget)}. Give more rows, raise --max-loss to {reachable:g} or more, "
            "lower --confidence, or use --bound worst"
        )
    if isinstance(budget.sum_bits, int):
        return f"{unmet} with sums of {budget.sum_bits} bits. Raise --sum-bits or --max-loss"
    if ties := int(_won_on_a_tie(analysis).sum()):
        unmet += (
            f": the float model wins {ties:,} of {analysis.rows:,} rows on a tie, which rounding may turn"
        )
    other = "give more rows" if bound == "measured" else "use --bound measured"
    return f"{unmet}. Raise --max-loss, {other}, or set the width with --bits"


def _model(outcome: Bounds | Comparison, budget: _Budget) -> QuantizedNetwork:
    """Chosen sums that are wide enough for every input are exact, and need no saturating logic."""
    model = outcome.model
    never_saturates = model.max_sum == max(model.max_exact_sums)
    return replace(model, sum_bits=None) if budget.sum_bits == "narrowest" and never_saturates else model


def _describe(model: QuantizedNetwork) -> dict[str, Any]:
    split = {key: model.provenance[key] for key in ("int_bits", "frac_bits")}
    return {"bits": model.bits, **split, "sum_bits": model.sum_bits}
