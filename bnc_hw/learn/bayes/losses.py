"""The discriminative losses.

Each takes `scores[row, class]`, which may be padded past `n_classes`. It replaces them by the gradient of
each row's loss, and gives those losses.
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from bnc_hw.jit import kernel
from bnc_hw.learn.bayes.kernels import Floats

_NEGLIGIBLE = -16.0  # the odds of a smaller exponent vanish in single precision


@kernel(error_model="numpy")
def conditional_loss(scores: Floats, targets: NDArray[np.integer], n_classes: int) -> Floats:
    """-log p(class | x)."""
    losses = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        own = scores[row, targets[row]]
        losses[row] = _soft_maximum(scores, row, n_classes, _maximum(scores, row, n_classes), 1.0, 1.0) - own
        scores[row, targets[row]] -= 1
    return losses


@kernel(error_model="numpy")
def margin_loss(
    scores: Floats, targets: NDArray[np.integer], n_classes: int, margin: float, sharpness: float
) -> Floats:
    """How far the right class is from leading the soft maximum of its rivals by `margin`, in margins."""
    losses = np.empty(len(scores), np.float32)
    eta = sharpness / margin
    max_softness = math.log(n_classes) / eta
    for row in range(len(scores)):
        allowed = scores[row, targets[row]] - margin
        scores[row, targets[row]] = -np.inf
        rival = _maximum(scores, row, n_classes)
        if rival + max_softness > allowed:
            rival = _soft_maximum(scores, row, n_classes, rival, eta, 1 / margin)
        losses[row] = max(rival - allowed, 0.0) / margin
        scores[row, targets[row]] = -1 / margin
        if not losses[row]:
            for column in range(n_classes):
                scores[row, column] = 0
    return losses


@numba.njit(inline="always")
def _maximum(scores: Floats, row: int, n_classes: int) -> float:
    best = scores[row, 0]
    for column in range(1, n_classes):
        best = max(best, scores[row, column])
    return best


@numba.njit(inline="always")
def _soft_maximum(scores: Floats, row: int, n_classes: int, best: float, eta: float, scale: float) -> float:
    """log Σ exp(η × score) / η for one row, which becomes `scale` times its gradient, the softmax."""
    total = 0.0
    for column in range(n_classes):
        exponent = np.float32(eta * (scores[row, column] - best))
        scores[row, column] = np.exp(exponent) if exponent > _NEGLIGIBLE else np.float32(0)
        total += scores[row, column]
    factor = np.float32(scale / total)
    for column in range(n_classes):
        scores[row, column] *= factor
    return best + math.log(total) / eta
