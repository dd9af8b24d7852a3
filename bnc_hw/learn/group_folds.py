"""An operating point from few groups: each group is judged by a model that was trained without it."""

import logging
import warnings

import numpy as np

from bnc_hw.errors import BncWarning
from bnc_hw.learn.registry import make_learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import QuantizedNetwork
from bnc_hw.operating_point import Guarantee
from bnc_hw.operating_point.evidence import lead_ratio, priors_of

logger = logging.getLogger(__name__)

FLOAT_BITS = 12  # so that rounding a fold's float model changes next to nothing


def with_folds(guarantee: Guarantee, model: QuantizedNetwork) -> Guarantee:
    """Ready to set the thresholds of `model`. If it asks for folds, they are trained as `model` was."""
    if (folds := guarantee.folds) is None:
        return guarantee
    training, splitter = model.provenance["training"], folds.splitter
    rows = TrainingRows(model.layout, folds.rows.codes, splitter, training["random_state"])
    rows = rows.weighted(training["class_weight"])
    sums = np.empty((len(rows), len(model.classes)), dtype=np.int64)
    for number, (kept, held_out) in enumerate(folds.splits, start=1):
        logger.info("Choosing the threshold, fold %d of %d", number, len(folds.splits))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BncWarning)  # the model's own training has given them
            fitted = make_learner(training).fit(rows.take(kept), calibrate=False)
        stand_in = fitted if isinstance(fitted, QuantizedNetwork) else fitted.quantize(bits=FLOAT_BITS)
        own = folds.rows.take(held_out).sums(stand_in)
        scale = lead_ratio(model, stand_in, rows.codes[kept])
        sums[held_out] = np.rint(scale * (own - own.min(axis=1, keepdims=True)))
    return guarantee.with_fold_sums(sums - priors_of(model))
