"""Training one model. The estimator, the budget search and sweeps all come through here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bnc_hw.errors import InputError
from bnc_hw.learn.calibration import calibrate, takes_unit_from_validation, with_unit_of
from bnc_hw.learn.group_folds import with_folds
from bnc_hw.learn.guard import reserve
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.registry import HOLDOUT, idle_options, make_learner, warn_of_idle
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Model, QuantizedNetwork
from bnc_hw.model.scale import input_floors
from bnc_hw.operating_point import Guarantee, OperatingPoint

RULE_BITS = 8  # a decision rule needs whole sums, so a float model is rounded to entries of this width


def learn_model(
    data: Any,
    options: RowOptions,
    training: Mapping[str, Any],
    point: OperatingPoint | None = None,
    *,
    test: Any = None,
    sample_weight: Any = None,
) -> tuple[Model, TrainingRows]:
    """A model of `data`, and the rows as they were loaded. `training` has only what the user gave."""
    if point and sample_weight is not None:
        raise InputError("an operating point counts every row once: use class_weight, not sample_weight")
    make_learner(options.source.with_defaults(training))  # a wrong option shows before the long work
    rows = load_rows(
        data,
        options,
        test=test,
        sample_weight=sample_weight,
        validates=training.get("holdout", "auto") != "auto",
        reserves=bool(point),
    )
    learner, holdout = chosen_learner(options.source.with_defaults(rows.options(training)))
    if point is None:
        return train(learner, rows, holdout), rows
    kept, guarantee = reserve(rows, point)
    return at_operating_point(train(learner, kept.rebalanced(), holdout), guarantee), rows


def chosen_learner(training: Mapping[str, Any]) -> tuple[Learner, str]:
    """The learner and the holdout for the options that a user gave. It warns of those that do nothing."""
    chosen = make_learner(training), HOLDOUT.check("holdout", training.get("holdout", HOLDOUT.default))
    warn_of_idle(training)
    return chosen


def train(learner: Learner, rows: TrainingRows, holdout: str) -> Model:
    """`holdout` is a choice of `registry.HOLDOUT`."""
    if holdout == "validation":
        return train_held_out(learner, *rows.validation_split())
    if holdout == "refit":
        return refit(
            learner,
            rows,
            train(learner, rows, "validation") if takes_unit_from_validation(learner, rows) else None,
        )
    return _with_provenance(learner.fit(rows, calibrate=True), learner, rows, holdout)


def train_held_out(learner: Learner, kept: TrainingRows, validation: TrainingRows) -> Model:
    """A model whose decisions owe nothing to the validation rows. They only calibrate it."""
    model = learner.fit(kept, calibrate=False)
    if takes_unit_from_validation(learner, kept):
        assert isinstance(model, QuantizedNetwork)
        model = calibrate(model, validation)
    return _with_provenance(model, learner, kept, "validation")


def refit(learner: Learner, rows: TrainingRows, held_out_model: Model | None) -> Model:
    """A model of all the rows, with the other model's scale."""
    model = learner.fit(rows, calibrate=False)
    if held_out_model is not None:
        model = with_unit_of(held_out_model, model, learner, rows)
    return _with_provenance(model, learner, rows, "refit")


def at_operating_point(model: Model, guarantee: Guarantee, *, risk_share: float = 1) -> QuantizedNetwork:
    """A model that `train` gave, with its thresholds."""
    quantized = model if isinstance(model, QuantizedNetwork) else model.quantize(bits=RULE_BITS)
    keywords = model.provenance["training"] | guarantee.point.keywords
    quantized = replace(quantized, provenance={**quantized.provenance, "training": keywords})
    return with_folds(guarantee, quantized).set_on(quantized, risk_share=risk_share)


def _with_provenance(model: Model, learner: Learner, rows: TrainingRows, holdout: str) -> Model:
    """`training` holds the estimator's keywords that make this model again."""
    options = {name: getattr(learner, name) for name in ("structure", *learner.parameters())}
    idle = idle_options(options)
    keywords = {name: value for name, value in options.items() if name not in idle}
    keywords |= {"holdout": holdout, "class_weight": rows.class_weight, "random_state": rows.seed}
    facts: dict[str, object] = {"structure": learner.structure, "seed": rows.seed, "training_rows": len(rows)}
    if rows.splitter.groups is not None or rows.splitter.ordered:  # later commands measure in the same way
        facts["split"] = {"group": rows.splitter.group_name, "ordered": rows.splitter.ordered}
    facts["class_rows"] = np.bincount(rows.targets, minlength=len(rows.layout.classes)).tolist()
    if rows.path_reason:
        facts["path"] = rows.path_reason
    if rows.splitter.seen:
        facts["seen"] = [rows.splitter.seen]
    model = model.with_stages(*rows.layout.made_by)
    if not model.encoding.layout.made_by:  # only raw columns have a unit that new rows can get wrong
        facts["input_floors"] = input_floors(rows.codes, rows.targets)
    return replace(model, provenance={**facts, **model.provenance, "training": keywords})
