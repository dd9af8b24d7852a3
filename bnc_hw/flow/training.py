"""The two ways to a model: a search within a budget, or one training whose widths a bound chooses."""

import logging
from dataclasses import replace
from typing import Any

from bnc_hw.bounds.quantize import quantize_network
from bnc_hw.data import Dataset
from bnc_hw.data.splits import Splitter
from bnc_hw.errors import CheckError
from bnc_hw.explore import BudgetResult, fit_budget
from bnc_hw.explore.budget.forecast import SearchForecast, forecast_search
from bnc_hw.explore.budget.goal import Goal
from bnc_hw.export.operating_point import reasons_of
from bnc_hw.flow.options import CompileOptions
from bnc_hw.flow.quantize import widths_for
from bnc_hw.flow.rows import CompileRows
from bnc_hw.learn.estimator import classifier_for
from bnc_hw.learn.group_folds import with_folds
from bnc_hw.learn.narrowing import narrower_models
from bnc_hw.learn.registry import gives_quantized, make_learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.training import at_operating_point, refit
from bnc_hw.metrics import Evaluation
from bnc_hw.model import Layout, Network, QuantizedNetwork
from bnc_hw.operating_point import Guarantee
from bnc_hw.operating_point.evidence import lead_ratio

logger = logging.getLogger(__name__)


def search(layout: Layout, rows: Dataset, splitter: Splitter, given: CompileOptions) -> BudgetResult:
    return fit_budget(
        rows.X,
        rows.y,
        groups=splitter,
        **given.limits,
        **given.timing,
        **(given.point.keywords if given.point else {}),
        **given.synthesis,
        board=given.board,
        training={**given.training, "layout": layout},
        core_options=given.core,
        seed=given.seed,
    )


def train(
    layout: Layout, rows: Dataset, splitter: Splitter, given: CompileOptions, *, is_fold: bool = False
) -> tuple[Network | None, QuantizedNetwork]:
    """The float network, unless the model is trained for its width, and the quantized one."""
    if given.point is None:
        return _train(layout, rows, splitter, given)
    guarantee, kept = Guarantee.reserve(given.point, layout, layout.codes(rows.X), splitter)
    class_weight = guarantee.class_weight(layout, splitter.targets[kept])
    network, model = _train(layout, rows.take(kept), splitter.take(kept), _for_point(given, class_weight))
    if is_fold:
        return network, with_folds(guarantee, model).set_for_measuring(model)
    return network, at_operating_point(model, guarantee)


def _for_point(given: CompileOptions, class_weight: Any) -> CompileOptions:
    assert given.point is not None
    training = {"class_weight": class_weight, **given.training}
    rounds = not (given.searching or gives_quantized(training))
    widths = widths_for(given.point, given.widths) if rounds else given.widths
    return replace(given, training=training, widths=widths)


def _train(
    layout: Layout, rows: Dataset, splitter: Splitter, given: CompileOptions
) -> tuple[Network | None, QuantizedNetwork]:
    training = {"binning": "rounded", **given.training} if given.narrows else given.training
    classifier = classifier_for(**training, layout=layout, seed=given.seed)
    validation = None
    if given.bounded:
        kept, held_out = splitter.validation("set the width with --bits")
        rows, splitter, validation = rows.take(kept), splitter.take(kept), rows.take(held_out)
    logger.info("Training on %s rows of %s columns", f"{len(rows.X):,}", f"{len(layout.columns):,}")
    model = classifier.fit(rows.X, rows.y, groups=splitter).network_
    if not isinstance(model, Network):
        return None, replace(model, sum_bits=given.widths.get("sum_bits"))
    narrower = (
        narrower_models(model, _training_rows(layout, rows, splitter, given)) if given.narrows else None
    )
    return model, quantize_network(model, validation, narrower=narrower, fall_back=True, **given.widths)


def _training_rows(layout: Layout, rows: Dataset, splitter: Splitter, given: CompileOptions) -> TrainingRows:
    class_weight = given.training.get("class_weight")
    return TrainingRows.of(
        rows.X, rows.y, seed=given.seed, layout=layout, class_weight=class_weight, groups=splitter
    )


def forecast(luts: int, rows: CompileRows, given: CompileOptions) -> SearchForecast | None:
    """What a search would be likely to give in place of a core of about `luts`."""
    training = _training_rows(rows.layout, rows.training, rows.splitter, given)
    return forecast_search(training, given.device, given.core, luts)


def retrain(
    model: QuantizedNetwork, rows: CompileRows, given: CompileOptions
) -> tuple[Network | None, QuantizedNetwork]:
    """As `train`, a model like this one from other rows. A search is not run again: its pick is trained."""
    if any(reasons.get("folds") for reasons in reasons_of(model).values()):
        return _retrain_with_thresholds_of(model, rows, given)
    if not given.searching:
        return train(rows.layout, rows.training, rows.splitter, given, is_fold=True)
    training = _training_rows(rows.layout, rows.training, rows.splitter, given)
    if goal := Goal.of(given.limits.get("min_accuracy"), given.limits.get("confidence")):
        training = goal.reserve(training)[0]
    training, guarantee = training.reserve(given.point) if given.point else (training, None)
    retrained = _refit(model, training)
    return None, with_folds(guarantee, retrained).set_for_measuring(retrained) if guarantee else retrained


def _refit(model: QuantizedNetwork, rows: TrainingRows) -> QuantizedNetwork:
    retrained = refit(make_learner(model.provenance["training"]), rows, model)
    assert isinstance(retrained, QuantizedNetwork)
    return retrained


def _retrain_with_thresholds_of(
    model: QuantizedNetwork, rows: CompileRows, given: CompileOptions
) -> tuple[Network | None, QuantizedNetwork]:
    """Folds within folds would take five times as long, so a fold takes the core's thresholds, to scale."""
    assert given.point is not None
    steps, network = _for_point(given, model.provenance["training"]["class_weight"]), None
    if given.searching:
        retrained = _refit(model, _training_rows(rows.layout, rows.training, rows.splitter, steps))
    else:
        network, retrained = _train(rows.layout, rows.training, rows.splitter, steps)
    scale, reasons = lead_ratio(retrained, model, rows.layout.codes(rows.training.X)), reasons_of(model)
    for rule in given.point.rules(rows.layout):
        retrained = rule.applied(retrained, rule.steps(scale * reasons[rule.name]["threshold"]))
    return network, retrained


def check_on_folds(model: QuantizedNetwork, evaluation: Evaluation) -> None:
    """An estimate that the cross-validation of the whole flow belies is not delivered."""
    figures = evaluation.to_json()
    for rule, reasons in reasons_of(model).items():
        if rule == "reject":
            errors, what = 1 - (figures["answered_accuracy"] or 0), "of the answers were wrong"
        else:
            errors, what = figures["false_alarms"], "of the normal rows got another class"
        if reasons["estimate"] and errors > reasons["allowed"]:
            raise CheckError(
                f"the operating point misses its target: in groups that training never saw, {errors:.2%} "
                f"{what}, and {100 * reasons['allowed']:g}% may. "
                "Ask for less, or give more groups or a larger model"
            )
