"""What training is for: fewer errors than the counts, at few bits, with a learned or smaller structure."""

import io
import logging
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits

from bnc_hw import BayesNetClassifier, QuantizedNetwork
from bnc_hw.learn.bayes import tuning
from bnc_hw.learn.bayes.coarse import with_halved_variables
from tests.learn.samples import PLANTED_EDGES, additive_rule, binned, correlated_blobs, edges, planted_tree

TRAIN, TEST = correlated_blobs(2000), correlated_blobs(4000, seed=1)


def error(**options):
    return 1 - BayesNetClassifier(**{"structure": "naive", "search": False} | options).fit(*TRAIN).score(
        *TEST
    )


@pytest.mark.parametrize("objective", ["margin", "conditional", "hybrid"])
def test_descent_beats_the_counts(objective):
    assert error(objective=objective) < 0.8 * error(objective="likelihood")


@pytest.mark.parametrize("bits", [1, 2])
def test_training_for_a_width_beats_every_split_afterwards(bits):
    train, test = additive_rule(5000), additive_rule(4000, seed=1)
    network = BayesNetClassifier(structure="naive", search=False).fit(*train).network_
    afterwards = max(network.quantize(int_bits=i, frac_bits=bits - i).accuracy(*test) for i in range(-1, 5))
    model = BayesNetClassifier(structure="naive", bits=bits).fit(*train).network_
    assert isinstance(model, QuantizedNetwork)
    assert (model.bits, model.provenance["trained_for_width"]) == (bits, True)
    assert model.accuracy(*test) > afterwards


@pytest.mark.parametrize("search", [False, True])
def test_counts_that_differ_little_survive_one_bit(search):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1000)
    X = rng.random((1000, 30)) < 0.4 + 0.2 * y[:, np.newaxis]
    exact, rounded = (
        BayesNetClassifier(structure="naive", objective="likelihood", bits=bits, search=search).fit(X, y)
        for bits in (None, 1)
    )
    assert rounded.score(X, y) > exact.score(X, y) - 0.03


@pytest.mark.parametrize("bits", [None, 2])
def test_a_planted_tree_is_recovered(bits):
    classifier = BayesNetClassifier(structure="tan", bits=bits, search=False).fit(*planted_tree(3000))
    assert edges(classifier.network_) == PLANTED_EDGES


def test_the_learned_tree_prefers_a_telling_parent_to_a_close_one():
    """Both other columns share much with the middle one, but the class lies in how their low bits differ."""
    y, low, left, right = np.random.default_rng(0).integers([[2], [2], [4], [4]], size=(4, 3000))
    X = np.column_stack([2 * left + low, 4 * left + right, 2 * right + (low ^ y)])
    learned, chow_liu = (
        BayesNetClassifier(structure=s, bins=16, search=False).fit(X, y) for s in ("tan", "chow-liu")
    )
    assert learned.score(X, y) > chow_liu.score(X, y) + 0.2


def test_the_size_penalty_drops_noise_and_then_parents():
    X, y = planted_tree(3000, noise_columns=2)
    X[:, 7] = np.where(np.arange(3000) % 2, y, X[:, 7])  # tells the class by itself
    free, gentle, harsh = (
        BayesNetClassifier(structure="tan", size_penalty=penalty, search=False).fit(X, y).network_
        for penalty in (0, 0.1, 100)
    )
    assert free.parameters > gentle.parameters > harsh.parameters
    assert edges(gentle) == PLANTED_EDGES
    assert all(6 not in table.variables for table in gentle.tables)
    assert not edges(harsh)
    assert (7,) in [table.variables for table in harsh.tables]


@pytest.mark.parametrize("missing", [0, 5])
def test_a_halved_parent_merges_rare_bins_and_keeps_missing_apart(missing):
    values = np.repeat([0, 1, 2, 3, 4, 5, np.nan], [2, 3, 4, 50, 60, 5, missing])
    X, y = values[:, np.newaxis], np.arange(len(values)) % 2
    rows, halves = with_halved_variables(binned(X, y, bins=8, nullable=["x0"]))
    assert halves == {0: 1}
    np.testing.assert_array_equal(rows.bins, rows.encoding.bins_of_codes(rows.encoding.layout.codes(X)))
    probes = np.array([[0, 1, 2, 3, 4, 5, np.nan]]).T
    assert list(rows.encoding.bins_of_codes(rows.encoding.layout.codes(probes))[:, 1]) == [
        0,
        0,
        0,
        0,
        1,
        2,
        3,
    ]
    assert rows.encoding.variables[1].neutral_bin == (None if missing else 3)


def test_a_parent_is_halved_when_that_loses_nothing():
    rng = np.random.default_rng(0)
    y, level = rng.integers(2, size=2000), rng.choice(4, size=2000, p=[0.1, 0.3, 0.4, 0.2])
    X = np.column_stack([level, y ^ (level >= 2)])
    network = BayesNetClassifier(structure="tan", size_penalty=0.5, search=False).fit(X, y).network_
    assert [network.encoding.shape(table.variables) for table in network.tables] == [(2, 2)]
    assert network.accuracy(X, y) == 1


@pytest.mark.parametrize("structure", ["naive", "chow-liu"])
def test_small_data_gains_on_the_counts(structure):
    X, y = load_digits(return_X_y=True)
    X = X[:, 16:40]
    order = np.random.default_rng(0).permutation(len(y))
    small, rest = order[:300], order[300:]
    trained, counted = (
        BayesNetClassifier(structure=structure, objective=objective)
        .fit(X[small], y[small])
        .score(X[rest], y[rest])
        for objective in ("hybrid", "likelihood")
    )
    assert trained > counted


@pytest.mark.parametrize("structure", ["naive", "chow-liu", "tan"])
def test_small_data_keeps_the_counts_when_they_are_the_true_model(structure):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = rng.random((300, 4)) < 0.3 + 0.4 * y[:, np.newaxis]
    trained = BayesNetClassifier(structure=structure).fit(X, y).network_
    true_structure = "naive" if structure == "chow-liu" else structure  # a tree's edges must earn their place
    counted = BayesNetClassifier(structure=true_structure, objective="likelihood").fit(X, y).network_
    assert trained.provenance["hyperparameters"]["steps"] == 0
    assert trained.hash == counted.hash


def test_small_data_keeps_a_tree_whose_edges_pay():
    model = BayesNetClassifier().fit(*planted_tree(400)).network_
    assert max(len(table.variables) for table in model.tables) == 2
    naive = BayesNetClassifier(structure="naive").fit(*planted_tree(400)).network_
    test = planted_tree(2000, seed=1)
    assert model.accuracy(*test) > naive.accuracy(*test) + 0.05


def test_a_structure_learned_from_noise_does_not_vouch_for_itself(monkeypatch):
    """Parents picked on all the rows predict even random labels on the folds that are held out of them."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(120, 40)), rng.integers(2, size=120)

    def steps():
        return BayesNetClassifier(structure="tan").fit(X, y).network_.provenance["hyperparameters"]["steps"]

    assert steps() == 0
    monkeypatch.setattr(tuning, "FEW_ROWS", 0)
    assert steps() > 0


def test_the_search_follows_validation_and_leaves_given_values_alone(monkeypatch):
    def distance(_self, settings, _fold):
        return [
            1 + abs(np.log(settings.smoothness / 0.002)) + 1 / settings.margin + 1 / settings.learning_rate
        ]

    monkeypatch.setattr(tuning._Validation, "_fold_errors", distance)
    classifier = BayesNetClassifier(margin=3.5, learning_rate=0.02, epochs=4).fit(*correlated_blobs(512))
    chosen = classifier.network_.provenance["hyperparameters"]
    assert (chosen["margin"], chosen["learning_rate"], chosen["steps"]) == (3.5, 0.02, 8)
    assert chosen["stiffness"] == pytest.approx(0.002, rel=0.2)


@pytest.mark.parametrize(
    ("level", "terminal", "drawn"),
    [(logging.INFO, True, True), (logging.INFO, False, False), (logging.WARNING, True, False)],
)
def test_the_progress_bar_needs_a_terminal_and_the_logger(level, terminal, drawn, monkeypatch, caplog):
    class Screen(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stderr", Screen())
    monkeypatch.setattr("bnc_hw.progress.SECONDS_TO_A_BAR", 0)
    caplog.set_level(level, "bnc_hw")
    BayesNetClassifier(epochs=2).fit(*correlated_blobs(40))
    assert ("training:" in sys.stderr.getvalue()) == drawn
