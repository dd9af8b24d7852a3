"""Making the probabilities of a model with free entries mean what they say."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import QuantizedNetwork


def calibrate(model: QuantizedNetwork, rows: TrainingRows) -> QuantizedNetwork:
    """The model with the `unit` under which these rows are likeliest. No decision changes."""
    sums = model.sums_of_bins(model.encoding.bins_of_codes(rows.codes))
    leads = sums[np.arange(len(sums)), rows.targets, np.newaxis] - sums
    shares = rows.weights / rows.weights.mean()

    def loss(log_ratio: float) -> float:
        # The second term is a weak prior, without which rows that are all right would ask for certainty.
        return float(shares @ logsumexp(leads * model.unit * math.exp(log_ratio), axis=1)) + log_ratio**2

    return replace(model, unit=model.unit * math.exp(minimize_scalar(loss, bounds=(-5, 5)).x))
