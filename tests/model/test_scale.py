"""Rows in another unit are refused, and saturation that changes no bin is not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import BernoulliNB

from bnc_hw import BayesNetClassifier, InputError, from_sklearn
from bnc_hw.data import read_dataset, read_rows
from bnc_hw.data.layouts import category_column
from bnc_hw.metrics import evaluate

RNG = np.random.default_rng(0)
Y = RNG.permutation(np.repeat([0, 1, 2], [190, 190, 20]))
X = pd.DataFrame(
    {
        "mg": RNG.normal(np.array([-600, 600, 0])[Y], 200).round(),
        "volts": RNG.normal(np.array([2, 3, 0.002])[Y], np.array([0.3, 0.3, 0.0003])[Y]),
        "ohms": RNG.normal(40 + 10 * Y, 5),
        "level": RNG.integers(0, 80, 400) + 80 * Y,
        "idle": 0,
    }
)


@pytest.fixture(scope="module")
def model():
    return BayesNetClassifier(objective="likelihood", structure="naive").fit(X, Y).network_


@pytest.mark.parametrize(
    ("name", "factor", "fault"),
    [
        ("mg", 1000, "saturate"),
        ("volts", 10, "saturate"),
        ("mg", 1e-3, "round away"),
        ("ohms", 0.1, "far smaller"),
    ],
)
def test_another_unit_is_refused(model, name, factor, fault):
    rows = X.assign(**{name: X[name] * factor})
    for use in (model.predict, model.quantize(bits=4).predict_proba, lambda rows: evaluate(model, rows, Y)):
        with pytest.raises(InputError, match=f"'{name}'.*{fault}.*Convert"):
            use(rows)


def test_keep_confirms_the_unit(model, tmp_path):
    X.assign(level=10**6).to_csv(tmp_path / "far.csv", index=False)
    with pytest.raises(InputError, match="--keep level"):
        model.predict(read_rows(tmp_path / "far.csv", model.layout).X)
    rows = read_rows(tmp_path / "far.csv", model.layout, keep=["level", "class"])
    assert (model.predict(rows.X) == model.predict(X.assign(level=255))).all()


def test_harmless_saturation_gives_the_outermost_bin(model):
    for beyond in (np.where(np.arange(400) % 3, X.level, 10**6), np.full(400, 280)):
        assert (
            model.scores(X.assign(level=beyond)) == model.scores(X.assign(level=beyond.clip(0, 255)))
        ).all()
    assert (model.scores(X.assign(idle=10**6)) == model.scores(X)).all()


def test_the_rows_of_a_rare_quiet_class_are_in_the_models_unit(model):
    assert (model.predict(X[Y == 2]) == 2).mean() > 0.8


def test_a_pinned_layout_refuses_another_unit(model, tmp_path):
    X.assign(mg=X.mg / 1000, y=Y).to_csv(tmp_path / "g.csv", index=False)
    with pytest.raises(InputError, match="round away"):
        read_dataset(tmp_path / "g.csv", label="y", layout=model.layout)


def test_an_imported_cut_beyond_the_rows_is_not_lost_to_saturation():
    estimator = BernoulliNB(binarize=300).fit([[10], [20], [400], [500]], [0, 0, 1, 1])
    assert from_sklearn(estimator, [[10], [20]]).predict([[20], [400]]).tolist() == [0, 1]


def test_numbers_for_named_categories_are_refused():
    for categories, values in [(("(0,5]", "(5,9]"), [3.2]), (("low", "high"), [0, 1])]:
        with pytest.raises(InputError, match="takes the names of its categories"):
            category_column("a", categories).codes(values)
