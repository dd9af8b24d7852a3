"""Imported scikit-learn models answer as their source does."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from bnc_hw import BayesNetClassifier, Core, InputError, from_sklearn, to_bif

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning:sklearn", "ignore::FutureWarning", "ignore:All-NaN"
)


def binner(strategy, encode="ordinal"):
    return steps.KBinsDiscretizer(6, strategy=strategy, encode=encode)


DISCRETE = {
    "quantile": lambda: [binner("quantile"), CategoricalNB()],
    "uniform": lambda: [binner("uniform"), CategoricalNB()],
    "scaled": lambda: [steps.StandardScaler(), binner("quantile"), CategoricalNB()],
    "one-hot": lambda: [steps.MinMaxScaler(clip=True), binner("uniform", "onehot"), BernoulliNB()],
    "centred": lambda: [steps.RobustScaler(), BernoulliNB()],
    "binarized": lambda: [BernoulliNB(binarize=3.0)],
    "encoded": lambda: [steps.OrdinalEncoder(), CategoricalNB()],
    "gaussian on bins": lambda: [steps.MaxAbsScaler(), binner("quantile"), GaussianNB()],
}


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits])
@pytest.mark.parametrize("kind", DISCRETE)
def test_discrete_models_are_exact(kind, load):
    X, y = load(return_X_y=True)
    pipeline = make_pipeline(*DISCRETE[kind]()).fit(X, y)
    for rows in (None, X):
        assert np.abs(from_sklearn(pipeline, rows).predict_proba(X) - pipeline.predict_proba(X)).max() < 1e-6


def test_rows_give_integer_columns_one_byte():
    X, y = load_digits(return_X_y=True)
    assert from_sklearn(BernoulliNB().fit(X, y), X).layout.sample_bytes == 64


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_zero_probabilities_and_unknown_codes():
    X, y = [[0, 0], [0, 1], [1, 1], [2, 1]], [-1, -1, 10, 10]
    source = CategoricalNB(alpha=0).fit(X, y)
    network = from_sklearn(source)
    assert network.predict_proba(X) == pytest.approx(source.predict_proba(X), abs=1e-12)
    assert network.quantize(bits=3).predict(X).tolist() == y
    assert network.predict_proba([[9, 1]])[0] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_mixed_columns_through_to_the_core():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X["size"] = pd.Series(np.array(["small", "large", np.nan], object)[(y + (X.index % 7 == 0)) % 3])
    columns = make_column_transformer(
        (steps.OrdinalEncoder(encoded_missing_value=2), ["size"]), (binner("quantile"), [0, 2, 3])
    )
    pipeline = make_pipeline(columns, CategoricalNB()).fit(X, y)
    network = from_sklearn(pipeline)
    assert network.predict_proba(X) == pytest.approx(pipeline.predict_proba(X))
    verdict = Core(network.quantize(bits=4)).simulate(X, simulator="icarus")
    assert (verdict.samples, verdict.mismatches) == (150, 0)


@pytest.mark.parametrize("scalers", [[], [steps.StandardScaler(), steps.MinMaxScaler()]])
def test_gaussians_are_binned_and_report_their_agreement(scalers):
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(*scalers, GaussianNB()).fit(X, y)
    assert from_sklearn(pipeline).accuracy(X, pipeline.predict(X)) > 0.98
    with pytest.warns(UserWarning, match="More bins"):
        coarse = from_sklearn(pipeline, X, bins=2)
    assert coarse.provenance["agreement"] == np.mean(coarse.predict(X) == pipeline.predict(X)) < 0.99


def assert_same_posteriors(network, estimator, X):
    assert network.predict_proba(X) == pytest.approx(estimator.predict_proba(X), abs=1e-9)


def small_counts():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 90, p=[0.6, 0.3, 0.1])
    return rng.poisson(1 + np.eye(3, 4)[y] * 2).astype(float), y


@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB])
def test_counts_are_exact_from_sparse_rows(kind):
    X, y = small_counts()
    source = kind().fit(csr_array(X), y)
    assert_same_posteriors(from_sklearn(source, csr_array(X)), source, X)
    with pytest.raises(InputError, match=f"{kind.__name__}, pass its training rows"):
        from_sklearn(source)


def test_a_search_gives_its_best_estimator():
    X, y = small_counts()
    search = GridSearchCV(make_pipeline(BernoulliNB()), {"bernoullinb__binarize": [99, 1]}, cv=2)
    with pytest.raises(InputError, match="no best estimator"):
        from_sklearn(search)
    assert_same_posteriors(from_sklearn(search.fit(X, y), X), search, X)


IMPUTED = {
    "gaussian": lambda: [SimpleImputer(), steps.StandardScaler(), GaussianNB()],
    "empty kept": lambda: [SimpleImputer(keep_empty_features=True), MultinomialNB()],
    "scaled first": lambda: [steps.MinMaxScaler(), SimpleImputer(strategy="median"), MultinomialNB()],
    "indicators": lambda: [SimpleImputer(add_indicator=True), BernoulliNB(binarize=0.5)],
    "one-hot bins": lambda: [SimpleImputer(), binner("uniform", "onehot"), BernoulliNB()],
    "categorical": lambda: [SimpleImputer(strategy="most_frequent"), CategoricalNB()],
    "encoded": lambda: [SimpleImputer(strategy="most_frequent"), steps.OrdinalEncoder(), CategoricalNB()],
    "encoded first": lambda: [steps.OrdinalEncoder(), SimpleImputer(add_indicator=True), GaussianNB()],
}


@pytest.mark.parametrize("kind", IMPUTED)
def test_a_missing_value_is_what_the_imputer_makes_it(kind):
    X, y = small_counts()
    X[::7, 0] = X[1::5, 2] = X[:, 3] = np.nan  # the imputer drops the empty column
    pipeline = make_pipeline(*IMPUTED[kind]()).fit(X, y)
    if "first" not in kind:
        X[0, 1] = np.nan  # where training had none
    assert_same_posteriors(from_sklearn(pipeline, X), pipeline, X)


@pytest.mark.parametrize("imputers", [[], [SimpleImputer(strategy="most_frequent")]], ids=["raw", "imputed"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop": "if_binary", "sparse_output": False},
        {"handle_unknown": "ignore"},
        {"handle_unknown": "infrequent_if_exist", "max_categories": 3, "drop": "first"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_one_hot_categories(options, imputers):
    counts, y = small_counts()
    X = pd.DataFrame(
        {
            "part": np.array(["nut", "bolt", np.nan, "pin", "clip"], object)[counts[:, 0].astype(int) % 5],
            "worn": np.where(counts[:, 1] > 1, "yes", "no"),
            "count": counts[:, 2],
        }
    )
    pipeline = make_pipeline(*imputers, steps.OneHotEncoder(**options), BernoulliNB()).fit(X, y)
    if "handle_unknown" in options:
        X.loc[0, "part"], X.loc[1, "count"], X.loc[2, "worn"] = "washer", 99, np.nan
    network = from_sklearn(pipeline)
    assert len(network.tables) == 3
    assert_same_posteriors(network, pipeline, X)


@pytest.mark.parametrize("edges", [[-1, 1, 3, 20], 3], ids=["whole edges", "real edges"])
def test_columns_from_pandas_cut_train_and_import(edges):
    counts, y = small_counts()
    X = pd.DataFrame({"level": pd.cut(counts[:, 0], edges)})
    pipeline = make_pipeline(steps.OrdinalEncoder(), CategoricalNB()).fit(X, y)
    assert_same_posteriors(from_sklearn(pipeline, X), pipeline, X)
    names = [str(interval) for interval in X["level"]]
    X.loc[0, "level"] = np.nan  # pandas may then turn whole edges into floats
    layout = BayesNetClassifier(structure="naive", objective="likelihood").fit(X, y).network_.layout
    assert [layout.columns[0].categories[code] for code in layout.codes(X)[1:, 0]] == names[1:]


def test_other_estimators_are_refused_by_name():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(InputError, match="RidgeClassifier"):
        from_sklearn(RidgeClassifier().fit(X, y))
    with pytest.raises(InputError, match="missing_values=-1"):
        from_sklearn(make_pipeline(SimpleImputer(missing_values=-1), GaussianNB()).fit(X, y))
    with pytest.raises(InputError, match="PCA"):
        from_sklearn(make_pipeline(PCA(), GaussianNB()).fit(X, y))
    with pytest.raises(InputError, match="not fitted"):
        from_sklearn(GaussianNB())
    with pytest.raises(InputError, match=r"StandardScaler.*fitted"):
        from_sklearn(make_pipeline(steps.StandardScaler(), GaussianNB().fit(X, y)))
    with pytest.raises(InputError, match="not a GaussianNB"):
        to_bif(GaussianNB().fit(X, y))


def test_a_cut_at_zero_tells_tiny_and_huge_values_apart():
    X, y = np.array([[0.0], [1e-6], [-1e9], [1e9]]), [0, 1, 0, 1]
    assert from_sklearn(BernoulliNB().fit(X, y)).predict(X).tolist() == y
