"""A traced feature on the wire: its column's format, its variable and its table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bnc_hw.data import learn_encoding
from bnc_hw.data.binning import category_variable
from bnc_hw.data.formats import chosen_column, stated_column
from bnc_hw.data.layouts import category_column, stated_formats
from bnc_hw.data.names import ColumnNames, select
from bnc_hw.errors import InputError
from bnc_hw.importers.cuts import column_for_cuts, thresholds_for_cuts
from bnc_hw.importers.features import Continuous, Discrete, Feature, Reals
from bnc_hw.model import CategoryColumn, Column, Layout, NumericColumn, Variable

_PLACEHOLDER = ("unused",)  # a column needs a category

# From a feature's values to their log-likelihoods, (values, classes).
Likelihood = Callable[[Reals], Reals]


def wire_columns(
    names: list[str],
    features: Sequence[Feature],
    rows: pd.DataFrame | None,
    formats: Mapping[str, str] | None,
    nullable: ColumnNames,
) -> tuple[Column, ...]:
    """A column for each of the estimator's inputs."""
    stated, with_missing = stated_formats(names, formats), set(select(names, nullable, "nullable"))
    readers: list[list[Feature]] = [[] for _ in names]
    for feature in features:
        readers[feature.column].append(feature)
    return tuple(
        _column(name, fed, rows, stated.get(name), name in with_missing)
        for name, fed in zip(names, readers, strict=True)
    )


def _column(
    name: str, fed: list[Feature], rows: pd.DataFrame | None, stated: str | None, nullable: bool
) -> Column:
    if not fed:  # a dropped column keeps its place in an array, and any value at all will do
        return category_column(name, _PLACEHOLDER)
    lists = {feature.categories if isinstance(feature, Discrete) else None for feature in fed}
    if len(lists) > 1:
        raise InputError(
            f"cannot import a pipeline that reads column {name!r} both as categories and otherwise"
        )
    if (categories := lists.pop()) is not None:
        if stated:
            raise InputError(f"formats are for numbers, and column {name!r} holds categories")
        known = tuple(category for category in categories if category is not None)
        return category_column(name, known or _PLACEHOLDER, nullable=nullable or len(known) < len(categories))
    imputed = all(feature.fallback is not None for feature in fed)
    if rows is not None and not imputed and rows[name].isna().any():
        raise InputError(f"column {name!r} of X has a missing value, which the estimator cannot take")
    nullable = nullable or imputed
    if stated:
        return stated_column(name, stated, nullable=nullable)
    seen = _seen(rows, name)
    discrete = [feature for feature in fed if isinstance(feature, Discrete)]
    if seen is not None and not discrete:
        return chosen_column(name, seen, nullable=nullable)
    return column_for_cuts(
        name, [cut for feature in discrete for cut in feature.cuts], seen, nullable=nullable
    )


def _raw(rows: pd.DataFrame, name: str) -> Reals:
    """The column's numbers, without those that are missing. An empty column has a 0."""
    try:
        raw = rows[name].dropna().to_numpy(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} of X must hold numbers: {error}") from error
    if not np.isfinite(raw).all():
        raise InputError(f"column {name!r} of X has an infinity, which the estimator cannot take")
    return raw if len(raw) else np.zeros(1)


def _seen(rows: pd.DataFrame | None, name: str) -> Reals | None:
    return None if rows is None else np.unique(_raw(rows, name))


def feature_table(
    feature: Feature, likelihood: Likelihood, column: Column, rows: pd.DataFrame | None, bins: int
) -> tuple[Variable, Reals]:
    """The feature's variable, and its entries as (bins, classes).

    The last bin may be that of missing numbers or unknown categories. It has the entries of the feature's
    fallback, or else is neutral and holds 0.
    """
    if isinstance(feature, Continuous):
        assert isinstance(column, NumericColumn) and rows is not None
        variable, entries = _binned_table(feature, likelihood, column, _raw(rows, column.name), bins)
    elif isinstance(column, CategoryColumn):
        assert feature.categories is not None
        known = np.flatnonzero(~np.isnan(feature.values))  # an encoder passes a missing value on by default
        codes = column.codes(feature.categories)[known]
        variable = category_variable(feature.column, column, np.sort(codes))
        entries = likelihood(feature.values[known[np.argsort(codes)]])
    else:
        variable, entries = _interval_table(feature, likelihood, column, _seen(rows, column.name))
    if feature.fallback is not None and variable.neutral_bin is not None:
        last = likelihood(np.array([feature.fallback], dtype=np.float64))
        return replace(variable, neutral_bin=None), np.concatenate([entries, last])
    return variable, np.pad(entries, ((0, variable.size - len(entries)), (0, 0)))


def _interval_table(
    feature: Discrete, likelihood: Likelihood, column: NumericColumn, seen: Reals | None
) -> tuple[Variable, Reals]:
    limits = thresholds_for_cuts(column, feature.cuts, seen)
    # Intervals that hold no code, being too narrow or out of range, fall away.
    thresholds = np.unique(limits[(limits > column.min_code) & (limits <= column.max_value_code)]).tolist()
    intervals = np.searchsorted(limits, [column.min_code, *thresholds], side="right")
    neutral_bin = len(intervals) if column.nullable else None
    if column.nullable:
        thresholds.append(column.max_code)
    variable = Variable(feature.column, tuple(thresholds), tuple(range(len(thresholds) + 1)), neutral_bin)
    return variable, likelihood(feature.values[intervals])


def _binned_table(
    feature: Continuous, likelihood: Likelihood, column: NumericColumn, raw: Reals, bins: int
) -> tuple[Variable, Reals]:
    """Each bin's entry is the mean over its rows, which is exact where a bin holds one value."""
    codes = column.codes(raw)
    one_class = np.zeros(len(raw), dtype=np.int64)
    alone = learn_encoding(
        Layout((column,), (0,)), codes[:, np.newaxis], one_class, bins=bins, binning="quantile"
    )
    (variable,) = alone.variables
    means = pd.DataFrame(likelihood(feature(raw))).groupby(variable.bin(codes)).mean()
    return Variable(
        feature.column, variable.thresholds, variable.bins, variable.neutral_bin
    ), means.to_numpy()
