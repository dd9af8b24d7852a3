"""The estimator reads its rows and chooses its defaults as the commands do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from bnc_hw import BayesNetClassifier, BncWarning, InputError

COUNTS = {"structure": "naive", "objective": "likelihood"}


def motor(rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"current": rng.uniform(10, 30, rows), "heat": rng.normal(size=rows)}).round(2)
    return X, np.where(X.current + 8 * X.heat > 20, "worn", "sound")


@pytest.mark.parametrize("has_names", [True, False])
def test_an_array_is_read_by_the_places_of_fit_although_a_column_was_left_out(has_names):
    X, y = motor()
    X.insert(0, "id", np.arange(len(X)))
    with pytest.warns(BncWarning, match="left out column"):
        classifier = BayesNetClassifier(**COUNTS).fit(X if has_names else X.to_numpy(), y)
    assert len(classifier.network_.layout.names) == 2
    if has_names:
        with pytest.warns(UserWarning, match="feature names"):
            answers = classifier.predict(X.to_numpy())
    else:
        answers = classifier.predict(X.to_numpy())
    assert (answers == classifier.network_.predict(X.drop(columns="id").to_numpy())).all()


def test_keep_spares_a_column_the_check_of_its_scale():
    X, y = motor()
    at_rest = X.assign(current=X.current / 100)
    with pytest.raises(InputError, match="current"):
        BayesNetClassifier(**COUNTS).fit(X, y).predict(at_rest)
    assert len(BayesNetClassifier(**COUNTS, keep=["current"]).fit(X, y).predict(at_rest)) == len(X)
    assert not at_rest.attrs


@pytest.mark.parametrize(("given", "structure"), [({}, "naive"), ({"structure": "chow-liu"}, "chow-liu")])
def test_a_stream_gets_its_own_default_structure_unless_one_is_given(given, structure):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).integers(-20, 20, (40, 1, 16)) * (1 + 3 * y)[:, None, None]
    classifier = clone(BayesNetClassifier(objective="likelihood", **given)).fit(X, y)
    assert classifier.network_.provenance["structure"] == structure
