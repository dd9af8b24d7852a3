"""Maximum likelihood, against scikit-learn and against counting by hand."""

import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB

from bnc_hw import BayesNetClassifier
from bnc_hw.learn.bayes import chow_liu
from tests.learn.samples import (
    PLANTED_EDGES,
    binned,
    correlated_blobs,
    edges,
    mixed_frame,
    planted_tree,
    shaped,
)


@pytest.mark.parametrize("smoothing", [1.0, 0.25])
@pytest.mark.parametrize("categorical", [(), ["x0", "x2"]])
def test_naive_bayes_equals_categorical_nb(smoothing, categorical):
    X, y = planted_tree(200)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    ours = BayesNetClassifier(
        structure="naive", objective="likelihood", smoothing=smoothing, categorical=categorical
    )
    theirs = CategoricalNB(alpha=smoothing).fit(X, y, weights)
    np.testing.assert_allclose(ours.fit(X, y, weights).predict_proba(X), theirs.predict_proba(X), rtol=1e-10)


@pytest.mark.parametrize("block_counts", [1, 400, 10**6])
def test_conditional_information_equals_the_weighted_sum_over_classes(block_counts, monkeypatch):
    monkeypatch.setattr(chow_liu, "_BLOCK_COUNTS", block_counts)
    X, y = correlated_blobs(300)
    X[X < 0.5] = 0  # one bin is far more common than the rest
    repeats = np.random.default_rng(0).integers(1, 4, len(y))
    rows = binned(X, y, weights=repeats / 7)
    bins, y = np.repeat(rows.bins, repeats, axis=0), np.repeat(y, repeats)
    expected = [
        [
            sum(np.mean(y == c) * mutual_info_score(bins[y == c, i], bins[y == c, j]) for c in range(4))
            * (i != j)
            for j in range(8)
        ]
        for i in range(8)
    ]
    np.testing.assert_allclose(chow_liu.conditional_information(rows), expected, atol=1e-10)


def test_chow_liu_finds_a_planted_tree_and_counts_its_tables():
    X, y = planted_tree(1000)
    network = BayesNetClassifier(objective="likelihood").fit(X, y).network_
    assert edges(network) == PLANTED_EDGES
    assert [table.variables for table in network.tables[:2]] == [(0,), (3, 1)]
    given = (X[:, 3] == 2) & (y == 1)
    expected = (np.bincount(X[given, 1]) + 1) / (given.sum() + 4)
    np.testing.assert_allclose(np.exp(shaped(network, network.tables[1])[2, :, 1]), expected)


@pytest.mark.parametrize("objective", ["likelihood", "margin", "conditional", "hybrid"])
def test_neutral_bins_favour_no_class_and_a_neutral_parent_backs_off(objective):
    X, y = mixed_frame(400)
    network = BayesNetClassifier(objective=objective, nullable=["count"], search=False).fit(X, y).network_
    naive = (
        BayesNetClassifier(structure="naive", objective="likelihood", nullable=["count"]).fit(X, y).network_
    )
    variables = network.encoding.variables
    assert [variable.neutral_bin is not None for variable in variables] == [True, True, False, True]
    assert network.tables[1].variables == (0, 1)
    for table in network.tables:
        entries, child = shaped(network, table), variables[table.variables[-1]]
        known = np.arange(child.size) != child.neutral_bin
        assert not entries[..., ~known, :].any()
        np.testing.assert_allclose(np.exp(entries[..., known, :]).sum(axis=-2), 1)
        neutral_parent = variables[table.variables[0]].neutral_bin
        if len(table.variables) == 2 and neutral_parent is not None:
            np.testing.assert_allclose(
                entries[neutral_parent], naive.tables[table.variables[1]].entries, atol=1e-3
            )
    np.testing.assert_allclose(np.exp(network.prior).sum(), 1)


@pytest.mark.parametrize("free_entries", [False, True])
def test_an_unknown_category_costs_every_class_alike_at_one_bit(free_entries):
    X, y = mixed_frame(300)
    model = BayesNetClassifier(bits=1, free_entries=free_entries, search=False).fit(X, y).network_
    for table in model.tables[:2]:
        assert table.entries.any()
        assert not shaped(model, table)[
            ..., model.encoding.variables[table.variables[-1]].neutral_bin, :
        ].any()


def test_counting_compiles_nothing(tmp_path):
    script = """
import numpy as np
from bnc_hw import BayesNetClassifier
X = np.random.default_rng(0).integers(4, size=(200, 4))
BayesNetClassifier(objective="likelihood", bits=3).fit(X, X[:, 0] % 2)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=300)
    assert not list(tmp_path.rglob("*.nbi"))
