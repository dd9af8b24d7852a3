"""scikit-learn's preprocessing, traced: each feature at the estimator, as a function of one raw column."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array, issparse
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils.validation import check_is_fitted

from bnc_hw.errors import InputError
from bnc_hw.importers.features import Continuous, Discrete, Feature, Reals, binarized, binned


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
        bins = binned(feature, edges[1:-1])
        if discretizer.encode == "ordinal":
            traced.append(bins)
        else:
            traced += [bins.then(partial(_is_hot, hot)) for hot in range(len(edges) - 1)]
    return traced


def _is_hot(hot: int, bins: Reals) -> Reals:
    return 1.0 * (bins == hot)


def _imputer(imputer: SimpleImputer, features: Sequence[Feature]) -> list[Feature]:
    if not pd.isna(imputer.missing_values):
        raise InputError(
            f"cannot import a SimpleImputer with missing_values={imputer.missing_values!r}: "
            "replace that value with NaN in the data, and fit again"
        )

    def filled(feature: Feature, fill: Any) -> Feature:
        if isinstance(feature, Discrete):
            return feature.then(lambda values: np.where(np.isnan(values), fill, values))
        return feature if feature.fallback is not None else replace(feature, fallback=fill)

    def indicator(feature: Feature) -> Discrete:
        if isinstance(feature, Discrete):
            return feature.then(lambda values: 1.0 * np.isnan(values))
        return Discrete(feature.column, np.zeros(1), fallback=1.0)

    pairs = zip(features, imputer.statistics_.tolist(), strict=True)
    traced = [filled(feature, fill) for feature, fill in pairs if not pd.isna(fill)]  # it drops empty columns
    indicated = imputer.indicator_.features_ if imputer.add_indicator else ()
    return [*traced, *(indicator(features[index]) for index in indicated)]


def _encoded_categories(encoder: Any, features: Sequence[Feature]) -> Any:
    """The encoder's output, in whose row `n` each column has its category `n`.

    The encoder itself says what each category becomes: it may pool rare ones, and encode missing values.
    """
    if not all(isinstance(feature, Continuous) and not feature.steps for feature in features):
        raise InputError(
            f"cannot import this {type(encoder).__name__}: it must see raw columns, or a SimpleImputer's"
        )
    longest = max(map(len, encoder.categories_))
    probe = np.column_stack([np.resize(known.astype(object), longest) for known in encoder.categories_])
    names = getattr(encoder, "feature_names_in_", None)
    encoded = encoder.transform(probe if names is None else pd.DataFrame(probe, columns=names, dtype=object))
    return encoded if issparse(encoded) else np.asarray(encoded, np.float64)


def _encoded(feature: Feature, known: NDArray[Any], values: Reals, unknown: float | None = None) -> Discrete:
    """A value for each `known` category. Behind an imputer, a missing value is the category that fills it."""
    categories = [None if pd.isna(category) else category for category in known]
    rows = list(range(len(categories)))
    if None not in categories and feature.fallback in categories:
        rows.append(categories.index(feature.fallback))
        categories.append(None)
    return Discrete(feature.column, values[rows], categories=tuple(categories), fallback=unknown)


def _ordinal_encoder(encoder: OrdinalEncoder, features: Sequence[Feature]) -> list[Feature]:
    codes = _encoded_categories(encoder, features).T
    return [_encoded(*each) for each in zip(features, encoder.categories_, codes, strict=True)]


def _one_hot_encoder(encoder: OneHotEncoder, features: Sequence[Feature]) -> list[Feature]:
    encoded = csc_array(_encoded_categories(encoder, features), dtype=np.float64)
    infrequent = getattr(encoder, "infrequent_categories_", [None] * len(features))
    dropped = [None] * len(features) if encoder.drop_idx_ is None else encoder.drop_idx_
    traced: list[Feature] = []
    for feature, known, rare, drop in zip(features, encoder.categories_, infrequent, dropped, strict=True):
        outputs = len(known) - (0 if rare is None else len(rare) - 1) - (drop is not None)
        pools_unknown = rare is not None and encoder.handle_unknown in ("infrequent_if_exist", "warn")
        for values in encoded[:, len(traced) : len(traced) + outputs].toarray().T:
            unknown = values[pd.Index(known).get_loc(rare[0])] if pools_unknown else 0.0
            traced.append(
                _encoded(feature, known, values, None if encoder.handle_unknown == "error" else unknown)
            )
    return traced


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
    SimpleImputer: _imputer,
    OrdinalEncoder: _ordinal_encoder,
    OneHotEncoder: _one_hot_encoder,
}
