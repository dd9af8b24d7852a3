"""Small seeded data sets for the tests of training."""

import json

import numpy as np
import pandas as pd

from bnc_hw import BayesNetClassifier
from bnc_hw.data import learn_encoding, learn_layout
from bnc_hw.data.splitting.splitter import Splitter
from bnc_hw.learn.bayes.binned import Rows

PLANTED_EDGES = {frozenset(edge) for edge in [(0, 3), (3, 1), (3, 5), (1, 4), (5, 2)]}


def planted_tree(n_rows, seed=0, noise_columns=0):
    """Six features of four values. Each follows its parent, shifted by the class, so only pairs tell it."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    X = rng.integers(4, size=(n_rows, 6 + noise_columns))
    for parent, child in [(0, 3), (3, 1), (3, 5), (1, 4), (5, 2)]:
        follows = rng.random(n_rows) < 0.5
        X[follows, child] = (X[follows, parent] + y[follows] * (1 + child % 2 * 2)) % 4
    return X, y


def correlated_blobs(n_rows, seed=0):
    """Eight noisy columns that share a common factor, which misleads the counts of naive Bayes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=n_rows)
    centres = np.random.default_rng(100).normal(size=(4, 8))
    X = centres[y] + rng.normal(size=(n_rows, 8)) + 1.5 * rng.normal(size=(n_rows, 1))
    return X, y


def additive_rule(n_rows, seed=0):
    """Twelve features of six values, labelled by random tables: naive Bayes can be exact, given the bits."""
    X = np.random.default_rng(seed).integers(6, size=(n_rows, 12))
    tables = np.random.default_rng(100).normal(size=(12, 6, 8))
    return X, tables[np.arange(12), X].sum(axis=1).argmax(axis=1)


def mixed_frame(n_rows, seed=0):
    """Two related category columns, a number with missing values, a number without, and named labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    colour = np.where(rng.random(n_rows) < 0.6, y, rng.integers(3, size=n_rows))
    shape = np.where(rng.random(n_rows) < 0.8, colour, rng.integers(3, size=n_rows))
    X = pd.DataFrame(
        {
            "colour": np.array(["red", "green", "blue"])[colour],
            "shape": pd.Categorical(np.array(["disc", "bar", "ring"])[shape]),
            "level": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(y)),
            "count": rng.poisson(2 + y),
        }
    )
    return X, pd.Series(np.array(["idle", "run", "fault"])[y], name="state")


def binned(X, y, *, bins=4, weights=None, nullable=()):
    layout = learn_layout(X, y, nullable=nullable)
    codes, targets = layout.codes(X), layout.class_indices(y)
    encoding = learn_encoding(layout, codes, targets, bins=bins, binning="quantile")
    weights = np.ones(len(targets)) if weights is None else weights
    return Rows(encoding, encoding.bins_of_codes(codes), targets, weights, Splitter(targets, 0))


def made_again(model, X, y):
    """From no more than the model's file holds."""
    options = json.loads(model.to_json())["provenance"]["training"]
    return BayesNetClassifier(**options, layout=model.layout).fit(X, y).network_


def edges(network):
    return {frozenset(table.variables) for table in network.tables if len(table.variables) == 2}


def shaped(network, table):
    """A table's entries with an axis for each variable."""
    return table.entries.reshape(*network.encoding.shape(table.variables), -1)
