"""Making the probabilities of a model with free entries mean what they say."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from bnc_hw.data.splits import Indices
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Model, Network, QuantizedNetwork
from bnc_hw.model.windows import FeatureLayout

FOLDS = 3

M = TypeVar("M", bound=Model)


def is_stream(rows: TrainingRows) -> bool:
    return isinstance(rows.layout, FeatureLayout)


def takes_unit_from_validation(learner: Learner, rows: TrainingRows) -> bool:
    """A stream's features say much the same thing, so any sum of their scores is too sure."""
    return learner.CALIBRATED or (is_stream(rows) and getattr(learner, "bits", None) is not None)


def calibrate(model: QuantizedNetwork, rows: TrainingRows) -> QuantizedNetwork:
    """The model with the `unit` under which these rows are likeliest. No decision changes."""
    return replace(model, unit=model.unit * _likeliest_scale(_scores(model, rows.codes), rows))


def calibrate_by_folds(model: M, rows: TrainingRows, fit: Callable[[Indices], Model]) -> M:
    """For a model of all the rows: `fit` trains its like on some of them, and the others judge that one."""
    splits = [split for split in rows.splitter.folds(FOLDS) if len(split[0])]
    if not splits:
        return model
    scores = np.concatenate([_scores(fit(kept), rows.codes[held_out]) for kept, held_out in splits])
    scale = _likeliest_scale(scores, rows.take(np.concatenate([held_out for _, held_out in splits])))
    if isinstance(model, QuantizedNetwork):
        return replace(model, unit=model.unit * scale)
    tables = tuple(replace(table, entries=table.entries * scale) for table in model.tables)
    return replace(model, prior=model.prior * scale, tables=tables)


def _scores(model: Model, codes: NDArray[np.integer]) -> NDArray[np.float64]:
    """Each class's log-odds in nats, but for a constant in each row."""
    bins = model.encoding.bins_of_codes(codes)
    return (
        model.scores_of_bins(bins) if isinstance(model, Network) else -model.unit * model.sums_of_bins(bins)
    )


def _likeliest_scale(scores: NDArray[np.float64], rows: TrainingRows) -> float:
    leads = scores - scores[np.arange(len(scores)), rows.targets, np.newaxis]
    shares = rows.weights / rows.weights.mean()

    def loss(log_scale: float) -> float:
        # The second term is a weak prior, without which rows that are all right would ask for certainty.
        return float(shares @ logsumexp(leads * math.exp(log_scale), axis=1)) + log_scale**2

    return math.exp(minimize_scalar(loss, bounds=(-5, 5)).x)
