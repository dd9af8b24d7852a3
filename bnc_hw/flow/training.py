"""The two ways to a model: a search within a budget, or one training whose widths a bound chooses."""

import logging
from dataclasses import replace

from bnc_hw.bounds.quantize import quantize_network
from bnc_hw.bounds.width_search import rows_needed
from bnc_hw.core import Core
from bnc_hw.errors import CheckError, InputError
from bnc_hw.flow.options import CompileOptions
from bnc_hw.flow.quantize import widths_for
from bnc_hw.learn.group_folds import with_folds
from bnc_hw.learn.guard import Guard, guard_budget, reserve, without_anomaly
from bnc_hw.learn.narrowing import narrower_models
from bnc_hw.learn.registry import gives_quantized, make_learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.sliding import Sliding
from bnc_hw.learn.sliding.outline import outline_model
from bnc_hw.learn.training import at_operating_point, chosen_learner, refit, train
from bnc_hw.metrics import Evaluation
from bnc_hw.model import Network, QuantizedNetwork
from bnc_hw.operating_point.evidence import Sample, lead_ratio, matched_costs
from bnc_hw.options.quantizing import WidthOptions
from bnc_hw.stages.decision.guarantee import reasons_of
from bnc_hw.stages.decision.model import Decision
from bnc_hw.wording import counted

logger = logging.getLogger(__name__)


def train_and_quantize(
    rows: TrainingRows, given: CompileOptions, *, is_fold: bool = False
) -> tuple[Network | None, QuantizedNetwork]:
    """The float network, unless the model is trained for its width, and the quantized one."""
    if given.point is None:
        return _train(rows, given)
    rows, guarantee = reserve(rows, given.point, lut_inputs=given.device.lut_inputs)
    network, model = _train(rows.rebalanced(), given)
    if is_fold:
        return network, with_folds(guarantee, model).set_for_measuring(model)
    return network, at_operating_point(model, guarantee)


def _train(rows: TrainingRows, given: CompileOptions) -> tuple[Network | None, QuantizedNetwork]:
    if given.point and not gives_quantized(given.training):
        given = replace(given, widths=WidthOptions(**widths_for(given.point, given.widths.given)))
    learner, holdout = chosen_learner(
        {"binning": "rounded", **given.training} if given.narrows else given.training
    )
    if isinstance(learner, Sliding):  # they train for minutes, so a core that cannot hold them refuses first
        smallest = replace(learner, tables=1, small_tables=0, bits=1, patch=1)
        Core(outline_model(rows, smallest), **given.core.given)
        confidence = given.point.confidence if given.point else given.widths.confidence
        learner = replace(learner, max_loss=given.widths.max_loss, confidence=confidence)
    validation, trains_on_all = None, False
    if given.bounded:
        kept, held_out = map(rows.take, rows.splitter.spread_validation("set the width with --bits"))
        # Too few rows to measure on only check the worst case, which they can do after training on them.
        trains_on_all = given.narrows and holdout == "auto" and not _can_measure(held_out, given.widths)
        rows, validation = rows if trains_on_all else kept.rebalanced(), held_out.dataset
    logger.info("Training on %s", counted(len(rows), rows.wire.framing.result_name))
    model = train(learner, rows, holdout)
    if not isinstance(model, Network):
        return None, _saturating(model, given.widths.sum_bits)
    narrower = narrower_models(model.from_tables, rows) if given.narrows else None
    tables = quantize_network(
        model.from_tables, validation, narrower=narrower, fall_back=True, **given.widths.given
    )
    if trains_on_all:
        reasons = tables.provenance["widths"] | {"trained_on": True}
        reasons["note"] += ". The model was trained on them too"
        tables = replace(tables, provenance={**tables.provenance, "widths": reasons})
    return model, tables.with_stages(*rows.layout.made_by)


def _saturating(model: QuantizedNetwork, sum_bits: int | None) -> QuantizedNetwork:
    """Uneven tables start a rare class's sum high, so it would saturate even where that class should win."""
    is_uneven = model.provenance.get("hyperparameters", {}).get("uneven_tables")
    if sum_bits and is_uneven and model.max_sum >> sum_bits:
        raise InputError(
            f"with --uneven-tables, sums of {sum_bits} bits would lose the rare classes: leave out --sum-bits"
        )
    return replace(model, sum_bits=sum_bits)


def _can_measure(validation: TrainingRows, widths: WidthOptions) -> bool:
    """A stream's validation rows always count as enough, as its features must not be learned from them."""
    needed = rows_needed(max_loss=widths.max_loss, confidence=widths.confidence)
    return len(validation) >= needed or bool(validation.layout.made_by)


def retrain(
    model: QuantizedNetwork, rows: TrainingRows, given: CompileOptions
) -> tuple[Network | None, QuantizedNetwork]:
    """A model like this one from a fold's rows. A search is not run again: its pick is trained."""
    if any(reasons.get("folds") for reasons in reasons_of(model).values()):
        return _retrain_with_thresholds_of(model, rows, given)
    if not given.searching:
        return train_and_quantize(rows, given, is_fold=True)
    if given.goal:
        rows = given.goal.reserve(rows)[0]
    rows, guarantee = (
        reserve(rows, given.point, max_luts=guard_budget(model), lut_inputs=given.device.lut_inputs)
        if given.point
        else (rows, None)
    )
    retrained = _refit(model, rows)
    return None, with_folds(guarantee, retrained).set_for_measuring(retrained) if guarantee else retrained


def _refit(model: QuantizedNetwork, rows: TrainingRows) -> QuantizedNetwork:
    retrained = refit(make_learner(model.provenance["training"]), rows, model)
    assert isinstance(retrained, QuantizedNetwork)
    return retrained


def _retrain_with_thresholds_of(
    model: QuantizedNetwork, rows: TrainingRows, given: CompileOptions
) -> tuple[Network | None, QuantizedNetwork]:
    """Folds within folds would take five times as long, so a fold takes the core's thresholds, to scale."""
    assert given.point is not None
    rows = without_anomaly(rows).weighted(model.provenance["training"]["class_weight"])
    rows = replace(rows, with_strangers=given.point.reject_unknown is not None)
    network, retrained = (None, _refit(model, rows)) if given.searching else _train(rows, given)
    scale, reasons = lead_ratio(retrained, model, rows.codes), reasons_of(model)
    if model.decision.ceiling is not None:
        learned = Sample(rows.codes, rows.targets)
        retrained = Guard(given.point, learned, rows.seed, guard_budget(model), given.device.lut_inputs)(
            retrained
        )
        ceiling = int(matched_costs(model.decision.ceiling, retrained, model, learned))
        retrained = retrained.with_stages(replace(Decision.of(retrained), ceiling=ceiling))
    for rule in given.point.rules(rows.layout):
        if rule.name != "unknown":
            retrained = rule.applied(retrained, rule.steps(scale * reasons[rule.name]["threshold"]))
    return network, retrained


def check_on_folds(model: QuantizedNetwork, evaluation: Evaluation) -> None:
    """An estimate that the cross-validation of the whole flow belies is not delivered."""
    figures = evaluation.to_json()
    for rule, reasons in reasons_of(model).items():
        if rule == "reject":
            errors, what = 1 - (figures["answered_accuracy"] or 0), "of the answers were wrong"
        elif rule == "unknown":
            if "reject" in reasons_of(model):  # results do not tell which of the two rejected a row
                continue
            errors, what = figures["known_rejected"], "of the known rows were rejected"
        else:
            errors, what = figures["false_alarms"], "of the normal rows got another class"
        if reasons["estimate"] and errors > reasons["allowed"]:
            raise CheckError(
                f"the operating point misses its target: in groups that training never saw, {errors:.2%} "
                f"{what}, and {100 * reasons['allowed']:g}% may. "
                "Ask for less, or give more groups or a larger model"
            )
