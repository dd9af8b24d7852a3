"""A feature, as a step of a scikit-learn Pipeline sees it: a function of one raw column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]
Function = Callable[[Reals], Reals]


@dataclass(frozen=True)
class Continuous:
    """A raw column after rising `steps`. Unless clipped, the raw value is `origin + stretch * feature`.

    Behind an imputer, `fallback` is the feature's value where the raw one is missing.
    """

    column: int
    steps: tuple[Function, ...] = ()
    origin: float = 0.0
    stretch: float = 1.0
    fallback: Any = None

    def __call__(self, raw: Reals) -> Reals:
        for step in self.steps:
            raw = step(raw)
        return raw

    def then(self, step: Function, origin: float = 0.0, stretch: float = 1.0) -> "Continuous":
        return Continuous(
            self.column,
            (*self.steps, step),
            self.origin + self.stretch * origin,
            self.stretch * stretch,
            _after(step, self.fallback),
        )


@dataclass(frozen=True, eq=False)
class Discrete:
    """A feature with few `values`: one for each category (None is missing), or else for each interval.

    Each of the `cuts` is the lowest raw value of the interval above it. `fallback` is the value for a
    missing number or an unknown category, if the steps give those one.
    """

    column: int
    values: Reals
    cuts: tuple[float, ...] = ()
    categories: tuple[Any, ...] | None = None
    fallback: float | None = None

    def then(self, step: Function, origin: float = 0.0, stretch: float = 1.0) -> "Discrete":
        return replace(self, values=step(self.values), fallback=_after(step, self.fallback))


Feature = Continuous | Discrete


def _after(step: Function, value: float | None) -> float | None:
    return None if value is None else float(step(np.array([value], dtype=np.float64))[0])


def binarized(feature: Feature, threshold: float) -> Discrete:
    """1 above the threshold, and else 0."""
    return binned(feature, [np.nextafter(threshold, np.inf)])


def binned(feature: Feature, edges: ArrayLike) -> Discrete:
    """The number of edges at or below the feature."""
    edges = np.asarray(edges, dtype=np.float64)

    def bin_of(values: Reals) -> Reals:
        return np.searchsorted(edges, values, side="right").astype(np.float64)

    if isinstance(feature, Discrete):
        return feature.then(bin_of)
    cuts = _lowest_reaching(feature, edges) if feature.steps else edges
    fallback = _after(bin_of, feature.fallback)
    return Discrete(feature.column, np.arange(len(edges) + 1.0), tuple(cuts.tolist()), fallback=fallback)


def _lowest_reaching(feature: Continuous, edges: Reals) -> Reals:
    """For each edge, the lowest float that the feature takes to it or beyond.

    Inverting a scaler is off by a rounding error, and quantile edges lie right on values of the data.
    So we bisect the floats themselves, in the order of their bit patterns.
    """

    def floats(ranks: NDArray[np.int64]) -> Reals:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    high = np.full(len(edges), np.float64(np.inf).view(np.int64))
    low = -high
    with np.errstate(over="ignore"):
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            reached = feature(floats(middle)) >= edges
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return floats(high)
