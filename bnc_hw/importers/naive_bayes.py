"""scikit-learn's naive Bayes classifiers, alone or at the end of a Pipeline."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.model_selection._search import BaseSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline

from bnc_hw.data.dataset import as_frame
from bnc_hw.data.names import ColumnNames, listed, positional_names
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.importers.feature_tables import feature_table, wire_columns
from bnc_hw.importers.features import Continuous, Discrete, Feature, Reals, binarized
from bnc_hw.importers.pipelines import check_fitted, trace
from bnc_hw.importers.zeros import finite_network
from bnc_hw.model import Encoding, Layout, Network, Variable, limits

_DRAWN_ROWS = 20_000  # from a GaussianNB that comes without rows
_DRAWN_CELLS = 2**23
_GOOD_AGREEMENT = 0.99  # for binned features; anything else should agree on every row

_log = logging.getLogger(__name__)


def from_sklearn(
    estimator: Any,
    X: Any = None,
    *,
    label: str | None = None,
    bins: int = 64,
    formats: Mapping[str, str] | None = None,
    nullable: ColumnNames = (),
) -> Network:
    """A fitted naive Bayes classifier, or the best of a parameter search, as a network that takes raw rows.

    A Pipeline's scalers, imputers, discretizers and encoders are folded into the tables. `X`, such as the
    training rows, gives integer columns narrow formats, and places the `bins` of real values and counts. The
    share of those rows on which the network decides as the estimator does is `provenance["agreement"]`.
    """
    steps = _steps(estimator)
    classifier = _checked_classifier(steps[-1])
    feature_names = getattr(steps[0], "feature_names_in_", None)
    width = getattr(steps[0], "n_features_in_", None)
    if width is None:
        raise InputError(f"cannot import the step {type(steps[0]).__name__}: it was never fitted to columns")
    names = positional_names(width) if feature_names is None else list(feature_names)
    limits.COLUMNS.check(len(names), "the estimator")
    features: list[Feature] = [Continuous(column) for column in range(len(names))]
    for step in steps[:-1]:
        features = trace(step, features)
    features = [_as_classifier_sees(classifier, index, feature) for index, feature in enumerate(features)]
    binned = any(isinstance(feature, Continuous) for feature in features)
    rows = (
        _given_rows(X, names)
        if X is not None
        else _drawn_rows(classifier, names, features)
        if binned
        else None
    )

    layout = Layout(wire_columns(names, features, rows, formats, nullable), tuple(classifier.classes_), label)
    tables = _tables(classifier, features, layout, rows, bins)
    network = finite_network(
        Encoding(layout, tuple(tables)),
        _log_prior(classifier),
        [((index,), entries) for index, entries in enumerate(tables.values())],
        {"imported_from": type(classifier).__name__},
    )
    if rows is None:
        return network
    theirs = estimator.predict(rows.to_numpy() if feature_names is None else rows)
    agreement, source = network.accuracy(rows, theirs), "drawn" if X is None else "given"
    _tell_agreement(type(classifier).__name__, agreement, source, binned, _remedy(rows, binned))
    return replace(
        network, provenance={**network.provenance, "agreement": agreement, "agreement_rows": source}
    )


def _steps(estimator: Any) -> list[Any]:
    """The steps in order, without those that do nothing."""
    if isinstance(estimator, BaseSearchCV):
        if not hasattr(estimator, "best_estimator_"):
            raise InputError(f"the {type(estimator).__name__} has no best estimator: fit it with refit=True")
        return _steps(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = [step for _, step in estimator.steps if step is not None and step != "passthrough"]
    return [inner for step in steps for inner in _steps(step)] or [None]


def _checked_classifier(classifier: Any) -> Any:
    kind = type(classifier).__name__
    if type(classifier) not in _LIKELIHOODS:  # a subclass may compute anything
        raise InputError(f"cannot import a {kind}, only {', '.join(each.__name__ for each in _LIKELIHOODS)}")
    check_fitted(classifier)
    return classifier


def _log_prior(classifier: Any) -> Reals:
    if type(classifier) is ComplementNB:  # it keeps a prior, and predicts without it
        return np.zeros(len(classifier.classes_))
    if type(classifier) is GaussianNB:
        with np.errstate(divide="ignore"):
            return np.log(classifier.class_prior_)
    return classifier.class_log_prior_


def _as_classifier_sees(classifier: Any, index: int, feature: Feature) -> Feature:
    """The classifier's own treatment of its inputs, as one more step."""
    if type(classifier) is BernoulliNB:
        if classifier.binarize is not None:
            return binarized(feature, classifier.binarize)
        return binarized(feature, 0.5) if isinstance(feature, Continuous) else feature
    if type(classifier) is CategoricalNB and isinstance(feature, Continuous):
        if feature.steps:
            raise InputError("cannot import a CategoricalNB after a scaler alone: add a KBinsDiscretizer")
        count = classifier.feature_log_prob_[index].shape[1]
        imputed = [] if feature.fallback is None else [feature.fallback]
        values = np.array([*range(count), *imputed], dtype=np.float64)
        return Discrete(feature.column, values, categories=(*range(count), *[None] * len(imputed)))
    return feature


def _given_rows(X: Any, names: list[str]) -> pd.DataFrame:
    rows = as_frame(X.toarray() if issparse(X) else X)
    if not len(rows):
        raise InputError("X has no rows")
    if set(names) <= set(rows.columns):
        return rows[names]
    unnamed = positional_names(len(names))
    if rows.shape[1] != len(names) or unnamed not in (names, list(rows.columns)):
        raise InputError(f"the estimator takes the columns {listed(names)}, and X has {listed(rows.columns)}")
    return rows.set_axis(names, axis="columns")


def _drawn_rows(classifier: Any, names: list[str], features: Sequence[Feature]) -> pd.DataFrame:
    """Raw rows from the model's own Gaussians, in place of the data that it has seen."""
    continuous = [feature for feature in features if isinstance(feature, Continuous)]
    one_for_each_column = sorted(feature.column for feature in continuous) == list(range(len(names)))
    if type(classifier) is not GaussianNB or len(continuous) < len(features) or not one_for_each_column:
        raise InputError(
            f"to place the bins of this {type(classifier).__name__}, pass its training rows as X"
        )
    rng = np.random.default_rng(0)
    classes = np.arange(min(_DRAWN_ROWS, _DRAWN_CELLS // len(names))) % len(classifier.classes_)
    drawn = rng.normal(classifier.theta_[classes], np.sqrt(classifier.var_[classes]))
    raw = {
        names[each.column]: each.origin + each.stretch * drawn[:, index]
        for index, each in enumerate(continuous)
    }
    return pd.DataFrame(raw)[names]


def _tables(
    classifier: Any, features: Sequence[Feature], layout: Layout, rows: pd.DataFrame | None, bins: int
) -> dict[Variable, Reals]:
    """The entries for each variable. A column's one-hot features have one variable, and so share a table."""
    tables: dict[Variable, Reals] = {}
    size = 0
    for index, feature in enumerate(features):
        likelihood = partial(_LIKELIHOODS[type(classifier)], classifier, index)
        variable, entries = feature_table(feature, likelihood, layout.columns[feature.column], rows, bins)
        size += 0 if variable in tables else entries.size
        limits.MODEL_ENTRIES.check(size, "the model", "Use fewer bins")
        tables[variable] = tables.get(variable, 0) + entries
    return tables


def _categorical(classifier: CategoricalNB, index: int, values: Reals) -> Reals:
    """A value that the classifier has no entry for, such as an empty top bin, favours no class."""
    table = classifier.feature_log_prob_[index].T
    known = (values > -1) & (values < len(table))
    return np.where(known[:, np.newaxis], table[np.where(known, values, 0).astype(np.intp)], 0.0)


def _bernoulli(classifier: BernoulliNB, index: int, values: Reals) -> Reals:
    if not np.isin(values, (0, 1)).all():
        raise InputError("cannot import a BernoulliNB with binarize=None whose inputs are not all 0 or 1")
    log_one = classifier.feature_log_prob_[:, index]
    with np.errstate(divide="ignore"):
        return np.where(values[:, np.newaxis] == 1, log_one, np.log1p(-np.exp(log_one)))


def _gaussian(classifier: GaussianNB, index: int, values: Reals) -> Reals:
    mean, variance = (each[:, index].astype(np.float64) for each in (classifier.theta_, classifier.var_))
    if not variance.all():
        raise InputError(
            f"feature {index} has a variance of 0: fit the GaussianNB with var_smoothing above 0"
        )
    return -0.5 * (np.log(2 * np.pi * variance) + (values[:, np.newaxis] - mean) ** 2 / variance)


def _multinomial(classifier: MultinomialNB | ComplementNB, index: int, counts: Reals) -> Reals:
    with np.errstate(invalid="ignore"):  # a count of 0 times log 0
        entries = counts[:, np.newaxis] * classifier.feature_log_prob_[:, index]
    return np.where(counts[:, np.newaxis] == 0, 0.0, entries)


_LIKELIHOODS = {
    CategoricalNB: _categorical,
    BernoulliNB: _bernoulli,
    GaussianNB: _gaussian,
    MultinomialNB: _multinomial,
    ComplementNB: _multinomial,
}


def _remedy(rows: pd.DataFrame, binned: bool) -> str:
    if binned:
        return "More bins"
    # Scalers round float32 rows at each step, which carries values on a bin's edge across it.
    return "Fitting and importing with float64 rows" if (rows.dtypes == np.float32).any() else "Finer formats"


def _tell_agreement(kind: str, agreement: float, source: str, binned: bool, remedy: str) -> None:
    rows = "the rows given" if source == "given" else "rows drawn from its Gaussians"
    message = f"the network decides as the {kind} on {agreement:.2%} of {rows}"
    if agreement < (_GOOD_AGREEMENT if binned else 1):
        warnings.warn(f"{message}. {remedy} may raise that", BncWarning, stacklevel=3)
    else:
        _log.info(message)
