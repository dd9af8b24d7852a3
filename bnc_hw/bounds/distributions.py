"""The distribution of a sum of rounding errors, and the hypothesis test of Cancino Chacón (2013) on it.

Numbers in parentheses are that paper's equations. Its `L + 1` is `terms` here, and its Δ is `delta`.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from bnc_hw.errors import InputError
from bnc_hw.options.bounds import DISTRIBUTION

FAN_LEVELS = tuple(tenths / 10 for tenths in range(10))  # at which a table gives the probabilistic bound


def irwin_hall(terms: int, *, delta: float, mean: float = 0.0) -> Any:
    """A sum of `terms` errors, each uniform on ±`delta`, as a frozen SciPy distribution (2.36)."""
    _check_errors(terms, delta)
    return stats.irwinhall(terms, loc=mean - terms * delta, scale=2 * delta)


def truncated_gaussian(terms: int, *, delta: float, mean: float = 0.0) -> Any:
    """The Gaussian with the variance of that sum, cut off where the sum ends (2.50)."""
    _check_errors(terms, delta)
    reach = math.sqrt(3 * terms)  # terms * delta, in standard deviations
    return stats.truncnorm(-reach, reach, loc=mean, scale=delta * math.sqrt(terms / 3))


def decision_threshold(mean0: ArrayLike, mean1: ArrayLike) -> NDArray[np.float64]:
    """Where the densities of two hypotheses cross (2.21).

    Both distributions are symmetric with one peak, so the midpoint (2.56) also solves (2.46).
    """
    return np.add(mean0, mean1) / 2


def min_error_probability(
    mean0: ArrayLike, mean1: ArrayLike, *, terms: int, delta: float, distribution: str = DISTRIBUTION.default
) -> NDArray[np.float64]:
    """How often the best test takes one of two equally likely hypotheses for the other (2.22)."""
    lower_mean = np.minimum(mean0, mean1)
    return _error_sum(distribution, terms, delta).cdf(lower_mean - decision_threshold(mean0, mean1))


def z_p(level: float, *, terms: int, distribution: str = DISTRIBUTION.default) -> float:
    """Half the width of the central interval that holds `level` of the sum, in standard deviations."""
    if not 0 <= level <= 1:
        raise InputError(f"the level must be a fraction from 0 to 1, not {level!r}")
    return _z_p(float(level), terms, distribution)


def b_p(
    error_probability: ArrayLike,
    *,
    samples: int,
    level: float,
    terms: int,
    distribution: str = DISTRIBUTION.default,
) -> NDArray[np.float64]:
    """Half the width of the confidence interval on an error probability (2.24)."""
    return z_p(level, terms=terms, distribution=distribution) * standard_error(error_probability, samples)


def standard_error(probability: ArrayLike, samples: int) -> NDArray[np.float64]:
    share = np.asarray(probability, dtype=np.float64)
    if samples < 1 or not np.all((share >= 0) & (share <= 1)):
        raise InputError(f"a probability from 0 to 1 and a sample are needed, not {share} of {samples}")
    return np.sqrt(share * (1 - share) / samples)


@lru_cache(maxsize=256)
def _z_p(level: float, terms: int, distribution: str) -> float:
    _check_errors(terms, 1.0)
    standard_sum = _error_sum(distribution, terms, math.sqrt(3 / terms))
    return max(0.0, -float(standard_sum.ppf((1 - level) / 2))) if level else 0.0


def _error_sum(distribution: str, terms: int, delta: float) -> Any:
    DISTRIBUTION.check("the distribution", distribution)
    return (irwin_hall if distribution == "irwin-hall" else truncated_gaussian)(terms, delta=delta)


def _check_errors(terms: int, delta: float) -> None:
    if not isinstance(terms, int | np.integer) or terms < 1:
        raise InputError(f"terms must be a whole number of 1 or more, not {terms!r}")
    if not 0 < delta < math.inf:
        raise InputError(f"delta must be a positive number of nats, not {delta!r}")
