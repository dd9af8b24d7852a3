"""Training one model. The estimator, the budget search and sweeps all come through here."""

from dataclasses import replace

import numpy as np

from bnc_hw.learn.calibration import calibrate, takes_unit_from_validation
from bnc_hw.learn.group_folds import with_folds
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.registry import idle_options
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Model, QuantizedNetwork
from bnc_hw.model.scale import input_floors
from bnc_hw.model.windows import FeatureLayout
from bnc_hw.operating_point import Guarantee

RULE_BITS = 8  # a decision rule needs whole sums, so a float model is rounded to entries of this width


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
    """A model of all the rows. That leaves none to calibrate it, so it takes the other model's scale."""
    model = learner.fit(rows, calibrate=False)
    if takes_unit_from_validation(learner, rows):
        assert isinstance(model, QuantizedNetwork)
        assert isinstance(held_out_model, QuantizedNetwork)
        model = replace(model, unit=held_out_model.unit)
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
    if rows.splitter.seen:
        facts["seen"] = [rows.splitter.seen]
    if isinstance(rows.layout, FeatureLayout):
        model = model.behind(rows.layout.windows)
    else:
        facts["input_floors"] = input_floors(rows.codes, rows.targets)
    return replace(model, provenance={**facts, **model.provenance, "training": keywords})
