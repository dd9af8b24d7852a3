"""scikit-learn's preprocessing, traced: each feature at the estimator, as a function of one raw column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils.validation import check_is_fitted

from bnc_hw.errors import InputError

Reals = NDArray[np.float64]
Function = Callable[[Reals], Reals]


@dataclass(frozen=True)
class Continuous:
    """A raw column after rising `steps`. Unless clipped, the raw value is `origin + stretch * feature`."""

    column: int
    steps: tuple[Function, ...] = ()
    origin: float = 0.0
    stretch: float = 1.0

    def __call__(self, raw: Reals) -> Reals:
        for step in self.steps:
            raw = step(raw)
        return raw

    def then(self, step: Function, origin: float = 0.0, stretch: float = 1.0) -> "Continuous":
        return Continuous(
            self.column, (*self.steps, step), self.origin + self.stretch * origin, self.stretch * stretch
        )


@dataclass(frozen=True, eq=False)
class Discrete:
    """A feature with few `values`: one for each category (None is missing), or else for each interval.

    Each of the `cuts` is the lowest raw value of the interval above it.
    """

    column: int
    values: Reals
    cuts: tuple[float, ...] = ()
    categories: tuple[Any, ...] | None = None

    def then(self, step: Function, origin: float = 0.0, stretch: float = 1.0) -> "Discrete":
        return replace(self, values=step(self.values))


Feature = Continuous | Discrete


def trace(step: Any, features: Sequence[Feature]) -> list[Feature]:
    """The features that a fitted step makes of these."""
    if step is None or isinstance(step, str) or (type(step) is FunctionTransformer and step.func is None):
        return [] if step == "drop" else list(features)
    if type(step) not in _TRACERS:  # a subclass may compute anything
        raise InputError(
            f"cannot import the step {type(step).__name__}. "
            f"These can be folded into a core: {', '.join(kind.__name__ for kind in _TRACERS)}"
        )
    if type(step) is not Pipeline:  # its own steps are checked in turn
        check_fitted(step)
    return _TRACERS[type(step)](step, features)


def check_fitted(step: Any) -> None:
    try:
        check_is_fitted(step)
    except NotFittedError as error:
        raise InputError(f"the {type(step).__name__} is not fitted: call fit first") from error


def binarized(feature: Feature, threshold: float) -> Discrete:
    """1 above the threshold, and else 0."""
    return _binned(feature, [np.nextafter(threshold, np.inf)])


def _binned(feature: Feature, edges: ArrayLike) -> Discrete:
    """The number of edges at or below the feature."""
    edges = np.asarray(edges, dtype=np.float64)
    if isinstance(feature, Discrete):
        return feature.then(lambda values: np.searchsorted(edges, values, side="right").astype(np.float64))
    cuts = _lowest_reaching(feature, edges) if feature.steps else edges
    return Discrete(feature.column, np.arange(len(edges) + 1.0), tuple(cuts.tolist()))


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


def _pipeline(pipeline: Pipeline, features: Sequence[Feature]) -> list[Feature]:
    for _, step in pipeline.steps:
        features = trace(step, features)
    return list(features)


def _column_transformer(transformer: ColumnTransformer, features: Sequence[Feature]) -> list[Feature]:
    if transformer.transformer_weights:
        raise InputError("cannot import a ColumnTransformer with transformer_weights")
    places = pd.Series(range(len(features)), index=getattr(transformer, "feature_names_in_", None))
    traced = []
    for _, step, key in transformer.transformers_:
        by_name = any(
            isinstance(part, str)
            for part in ([key.start, key.stop] if isinstance(key, slice) else np.ravel(key))
        )
        chosen = np.ravel(places.loc[key] if by_name else places.iloc[key])
        if len(chosen):
            traced += trace(step, [features[place] for place in chosen])
    return traced


def _standardized(features: Sequence[Feature], centres: Reals | None, scales: Reals | None) -> list[Feature]:
    def scaled(feature: Feature, centre: float, scale: float) -> Feature:
        return feature.then(lambda values: (values - centre) / scale, centre, scale)

    centres = np.zeros(len(features)) if centres is None else centres
    scales = np.ones(len(features)) if scales is None else scales
    return [scaled(*each) for each in zip(features, centres.tolist(), scales.tolist(), strict=True)]


def _clipped(scaler: Any, features: list[Feature], low: float, high: float) -> list[Feature]:
    if not getattr(scaler, "clip", False):
        return features
    return [feature.then(lambda values: values.clip(low, high)) for feature in features]


def _min_max_scaler(scaler: MinMaxScaler, features: Sequence[Feature]) -> list[Feature]:
    def scaled(feature: Feature, gain: float, offset: float) -> Feature:
        return feature.then(lambda values: values * gain + offset, -offset / gain, 1 / gain)

    each = zip(features, scaler.scale_.tolist(), scaler.min_.tolist(), strict=True)
    return _clipped(scaler, [scaled(*parameters) for parameters in each], *scaler.feature_range)


def _discretizer(discretizer: KBinsDiscretizer, features: Sequence[Feature]) -> list[Feature]:
    if discretizer.dtype is not None:
        features = [feature.then(lambda values: values.astype(discretizer.dtype)) for feature in features]
    traced: list[Feature] = []
    for feature, edges in zip(features, discretizer.bin_edges_, strict=True):
        binned = _binned(feature, edges[1:-1])
        if discretizer.encode == "ordinal":
            traced.append(binned)
        else:
            traced += [replace(binned, values=1.0 * (binned.values == hot)) for hot in range(len(edges) - 1)]
    return traced


def _ordinal_encoder(encoder: OrdinalEncoder, features: Sequence[Feature]) -> list[Feature]:
    if not all(isinstance(feature, Continuous) and not feature.steps for feature in features):
        raise InputError("cannot import an OrdinalEncoder that follows another step: it must see raw columns")
    # The encoder itself says what each category becomes: it may pool rare ones, and encode missing values.
    longest = max(map(len, encoder.categories_))
    probe = np.column_stack([np.resize(known.astype(object), longest) for known in encoder.categories_])
    names = getattr(encoder, "feature_names_in_", None)
    encoded = encoder.transform(probe if names is None else pd.DataFrame(probe, columns=names, dtype=object))
    return [
        Discrete(
            feature.column,
            codes[: len(known)],
            categories=tuple(None if pd.isna(value) else value for value in known),
        )
        for feature, known, codes in zip(
            features, encoder.categories_, np.asarray(encoded, np.float64).T, strict=True
        )
    ]


_TRACERS: dict[type, Callable[[Any, Sequence[Feature]], list[Feature]]] = {
    Pipeline: _pipeline,
    ColumnTransformer: _column_transformer,
    StandardScaler: lambda step, features: _standardized(
        features, step.mean_ if step.with_mean else None, step.scale_
    ),
    RobustScaler: lambda step, features: _standardized(features, step.center_, step.scale_),
    MaxAbsScaler: lambda step, features: _clipped(step, _standardized(features, None, step.scale_), -1, 1),
    MinMaxScaler: _min_max_scaler,
    Binarizer: lambda step, features: [binarized(feature, step.threshold) for feature in features],
    KBinsDiscretizer: _discretizer,
    OrdinalEncoder: _ordinal_encoder,
}
