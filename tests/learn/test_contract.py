"""The estimator as its users meet it: scikit-learn's contract, odd tables, weights and bad options."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from bnc_hw import BayesNetClassifier, BncWarning, InputError, QuantizedNetwork, load
from bnc_hw.data import BINNINGS
from bnc_hw.learn.registry import PARAMETERS
from bnc_hw.model import limits
from bnc_hw.model.number_format import MAX_BITS
from tests.learn.samples import correlated_blobs, made_again, mixed_frame

RECIPES = [
    {"objective": "likelihood"},
    {"objective": "likelihood", "structure": "tan", "bits": 3},
    {"structure": "naive", "objective": "conditional"},
    {"structure": "tan", "objective": "margin", "size_penalty": 0.1},
    {"structure": "tan", "bits": 2, "free_entries": True},
    {},
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # from scikit-learn's own cast of an infinite label
@pytest.mark.filterwarnings("ignore:left out column|each class has one value|the rows are sorted")
@pytest.mark.parametrize("options", [{"objective": "likelihood"}, {}], ids=["counts", "descent"])
def test_scikit_learns_checks(options):
    expected = {"check_sample_weight_equivalence_on_dense_data": "batches are drawn from the rows"}
    check_estimator(
        BayesNetClassifier(**options),
        expected_failed_checks=None if "objective" in options else expected,
        on_skip=None,
    )


def test_a_frame_with_categories_and_missing_keeps_its_names(tmp_path):
    X, y = mixed_frame(150)
    classifier = BayesNetClassifier(random_state=3).fit(X, y)
    classifier.network_.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.layout.label == "state"
    assert model.layout.names == list(X.columns)
    assert list(classifier.classes_) == ["fault", "idle", "run"]
    assert classifier.score(X, y) == model.accuracy(X, y) > 0.7
    assert [model.provenance[key] for key in ("structure", "objective", "seed")] == ["chow-liu", "hybrid", 3]
    assert "steps" in model.provenance["hyperparameters"]


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_degenerate_tables(options):
    def fit(X, y):
        return BayesNetClassifier(**options).fit(X, y)

    ramp = np.arange(40)[:, np.newaxis] // 10
    halves = np.arange(40) // 20
    with pytest.raises(ValueError, match="only one class"):
        fit(ramp, ["only"] * 40)
    assert fit(ramp, halves).score(ramp, halves) == 1

    lonely = fit(ramp, [*halves[:-1], 2])
    assert lonely.predict_proba(ramp).shape == (40, 3)
    assert lonely.score(ramp[:30], halves[:30]) == 1

    padded = np.column_stack([np.full(40, 7), ramp, np.zeros(40)])
    assert [table.variables for table in fit(padded, halves).network_.tables] == [(1,)]
    assert list(fit(np.ones((40, 2)), [0] * 4 + [1] * 36).predict([[1, 1]])) == [1]


def test_the_search_copes_with_a_class_of_one_row():
    X, y = correlated_blobs(120)
    y[0] = 9
    assert list(BayesNetClassifier(structure="naive").fit(X, y).classes_) == [0, 1, 2, 3, 9]


@pytest.mark.parametrize(
    "options", [{"structure": "tan", "bits": 2, "search": False}, {"structure": "naive", "epochs": 20}]
)
def test_the_seed_decides_the_bytes(options):
    X, y = correlated_blobs(150)
    first, again, other = (BayesNetClassifier(**options, random_state=seed).fit(X, y) for seed in (1, 1, 2))
    assert first.network_.to_json() == again.network_.to_json()
    assert first.network_.hash != other.network_.hash


@pytest.mark.parametrize("objective", ["likelihood", "hybrid"])
def test_weights_move_decisions_towards_their_class(objective):
    X, y = correlated_blobs(600)

    def share_of_class_2(sample_weight=None, **options):
        classifier = BayesNetClassifier(structure="naive", objective=objective, search=False, **options)
        return np.mean(classifier.fit(X, y, sample_weight).predict(X) == 2)

    by_class = share_of_class_2(class_weight={2: 20})
    assert by_class == share_of_class_2(np.where(y == 2, 20, 1))
    assert by_class > share_of_class_2() + 0.05


def test_balanced_classes_get_equal_priors():
    X, _ = correlated_blobs(100)
    classifier = BayesNetClassifier(objective="likelihood", class_weight="balanced").fit(
        X, np.arange(100) < 10
    )
    np.testing.assert_allclose(np.exp(classifier.network_.prior), [0.5, 0.5])


def test_a_pinned_layout_keeps_a_class_that_the_rows_lack():
    X, y = mixed_frame(90)
    layout = BayesNetClassifier(objective="likelihood").fit(X, y).network_.layout
    retrained = BayesNetClassifier(layout=layout).fit(X[y != "idle"], y[y != "idle"])
    assert retrained.network_.layout.hash == layout.hash
    assert retrained.score(X[y != "idle"], y[y != "idle"]) > 0.7


@pytest.mark.parametrize("options", [*RECIPES, {"structure": "ferns", "tables": 2}], ids=str)
def test_the_provenance_makes_the_model_again(options):
    X, y = correlated_blobs(80)
    classifier = BayesNetClassifier(**options, class_weight={np.int64(2): 3}, random_state=None)
    model = classifier.fit(X, y).network_
    assert made_again(model, X, y).to_json() == model.to_json()


def test_the_ranges_are_those_of_the_model_and_the_binning():
    """The records cannot import them, as --help must not load NumPy."""
    assert (PARAMETERS["bits"].most, PARAMETERS["binning"].choices) == (MAX_BITS, BINNINGS)


def test_ferns_take_their_options():
    X, y = correlated_blobs(300)
    options = {"tables": 5, "table_inputs": 3, "shared_tables": True, "bits": 2}
    model = BayesNetClassifier(structure="ferns", **options).fit(X, y).network_
    assert isinstance(model, QuantizedNetwork)
    assert (len(model.tables), model.bits, model.provenance["trained_for_width"]) == (5, 2, True)
    assert all(len(table.variables) <= 3 and len(table.classes) == 4 for table in model.tables)


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"tables": 4}, "--tables"),
        ({"objective": "likelihood", "size_penalty": 0.1}, "--size-penalty"),
        ({"objective": "likelihood", "epochs": 3}, "--epochs"),
        ({"objective": "conditional", "margin": 2}, "--margin"),
        ({"structure": "ferns", "tables": 2, "bins": 4}, "--bins"),
    ],
)
def test_an_option_that_does_not_apply_is_named(options, flag):
    with pytest.warns(BncWarning, match=f"{flag} is ignored"):
        BayesNetClassifier(**options).fit(*correlated_blobs(40))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": "tree"}, "'tree'"),
        ({"objective": "best"}, "'best'"),
        ({"bits": 0}, "bits must be"),
        ({"free_entries": True}, "--bits"),
        ({"size_penalty": -1}, "size_penalty must be"),
        ({"smoothing": 0}, "smoothing must be"),
        ({"margin": float("nan")}, "margin must be"),
        ({"learning_rate": 30}, "learning_rate must be"),
        ({"epochs": 2.5}, "epochs must be"),
        ({"random_state": -1}, "seed must be"),
        ({"class_weight": {7: 2}}, "class 7"),
        ({"class_weight": {1: 0}}, "above zero"),
        ({"class_weight": "even"}, "'even'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        BayesNetClassifier(**options).fit(*correlated_blobs(40))


@pytest.mark.parametrize("limit", ["TABLE_ENTRIES", "MODEL_ENTRIES", "PAIR_COUNTS"])
def test_a_model_past_a_limit_is_refused_with_a_remedy(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, limits.Limit(200, "things"))
    with pytest.raises(InputError, match=r"limit is 200\. Use fewer --bins"):
        BayesNetClassifier().fit(*correlated_blobs(200))
