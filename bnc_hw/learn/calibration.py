"""Making the probabilities of a model with free entries mean what they say."""

import logging
import math
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from bnc_hw.errors import InputError
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Model, Network, QuantizedNetwork

logger = logging.getLogger(__name__)

M = TypeVar("M", bound=Model)


def takes_unit_from_validation(learner: Learner, rows: TrainingRows) -> bool:
    """The features that a stage makes say much the same thing, so any sum of their scores is too sure.

    Sliding tables scale themselves.
    """
    is_too_sure = bool(rows.layout.made_by) and getattr(learner, "bits", None) is not None
    return learner.CALIBRATED or (is_too_sure and not learner.SLIDES)


def with_unit_of(held_out_model: Model, model: M, learner: Learner, rows: TrainingRows) -> M:
    """A model of all the rows leaves none to calibrate it, so it takes the scale of one that did."""
    if not takes_unit_from_validation(learner, rows):
        return model
    assert isinstance(model, QuantizedNetwork)
    assert isinstance(held_out_model, QuantizedNetwork)
    return replace(model, unit=held_out_model.unit)


def calibrate(model: QuantizedNetwork, rows: TrainingRows) -> QuantizedNetwork:
    """The model with the `unit` under which these rows are likeliest. No decision changes."""
    return replace(model, unit=model.unit * _likeliest_scale(_scores(model, rows.codes), rows))


def calibrate_stream(model: M, rows: TrainingRows, learner: Learner) -> M:
    """Scale a model whose features were learned from every window. No decision changes.

    Those windows flatter the features, so a second model, features and all, is made without some of them.
    """
    if rows.with_validation is None:
        return model
    logger.info("Training a second model, to calibrate the probabilities")
    try:
        second = rows.with_validation()
    except InputError as error:
        logger.info("The probabilities stay uncalibrated: %s", error)
        return model
    kept, held_out = second.weighted(rows.class_weight).validation_split()
    scale = _likeliest_scale(_scores(learner.fit(kept, calibrate=False), held_out.codes), held_out)
    if isinstance(model, QuantizedNetwork):
        return replace(model, unit=model.unit * scale)
    tables = tuple(replace(table, entries=table.entries * scale) for table in model.tables)
    return replace(model, prior=model.prior * scale, tables=tables)


def _scores(model: Model, codes: NDArray[np.integer]) -> NDArray[np.floating]:
    """Each class's log-odds in nats, but for a constant in each row."""
    return -model.costs_of_codes(codes) * (1.0 if isinstance(model, Network) else model.unit)


def _likeliest_scale(scores: NDArray[np.floating], rows: TrainingRows) -> float:
    leads = scores - scores[np.arange(len(scores)), rows.targets, np.newaxis]
    shares = rows.weights / rows.weights.mean()

    def loss(log_scale: float) -> float:
        # The second term is a weak prior, without which rows that are all right would ask for certainty.
        return float(shares @ logsumexp(leads * math.exp(log_scale), axis=1)) + log_scale**2

    return math.exp(minimize_scalar(loss, bounds=(-5, 5)).x)
