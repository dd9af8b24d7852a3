"""Differentiable structure learning with a size penalty (Roth and Pernkopf 2020; Roth et al. 2020).

Every feature has a few candidate tables. Each step draws one for each feature and trains those, and the
straight-through Gumbel-softmax estimator moves the odds of the draw towards the candidates that would
have lowered the loss.
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from bnc_hw.adam import Adam
from bnc_hw.learn.bayes.binned import Rows
from bnc_hw.learn.bayes.chow_liu import spanning_tree
from bnc_hw.learn.bayes.counts import Family, family_entries
from bnc_hw.learn.bayes.descent import Batch, Descent, Gradients, start_descent
from bnc_hw.learn.bayes.kernels import Floats, correlate
from bnc_hw.learn.bayes.settings import Settings
from bnc_hw.model import Encoding, limits

NO_TABLE: Family = ()  # the feature drops out
Choices = list[list[Family]]  # for each feature, its candidates

# The most closely related features tell much the same, so a parent from further down often adds more.
PARENT_RANKS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20)
FIRST_TEMPERATURE, LAST_TEMPERATURE = 10.0, 0.1
WARM_UP = 0.1  # the share of the steps in which the tables learn alone
LEARNING_RATE = 0.03
MAX_PENALTY_ON_FEATURES = 1.0

Matrix = NDArray[np.float64]


def parent_choices(features: list[int], information: Matrix) -> Choices:
    """No parent, or one of those that join the Chow-Liu tree earlier. Any choice then gives a forest."""
    order, _ = spanning_tree(information)
    choices: Choices = [[(child,)] for child in features]
    for place, own in enumerate(order):
        closest = np.argsort(-information[own, order[:place]], kind="stable")
        choices[own] += [
            (features[order[closest[rank]]], features[own]) for rank in PARENT_RANKS if rank < place
        ]
    return choices


def with_cheaper_choices(choices: Choices, halves: Mapping[int, int]) -> Choices:
    """Also offer no table at all, and beside each parent its variable of half the resolution."""
    offers: Choices = [[NO_TABLE] for _ in choices]
    for offer, row in zip(offers, choices, strict=True):
        for family in row:
            offer.append(family)
            if len(family) == 2 and family[0] in halves:
                offer.append((halves[family[0]], family[1]))
    return offers


def within_limits(encoding: Encoding, choices: Choices) -> Choices:
    """As many candidates as fit the limits of a model all at once, every feature's first ones first."""
    kept: Choices = [[] for _ in choices]
    room = limits.MODEL_ENTRIES.most
    for families in zip_longest(*choices):
        for row, family in zip(kept, families, strict=True):
            entries = family_entries(encoding, family) if family else 0
            if family is not None and entries <= min(room, limits.TABLE_ENTRIES.most):
                row.append(family)
                room -= entries
    return kept


def table_price(encoding: Encoding, family: Family, size_penalty: float, full_size: int) -> float:
    """What a table adds to the loss, when a model of `full_size` entries adds `size_penalty`.

    The entries that a feature has without a parent are charged no more than a penalty of 1, so that a
    very large penalty leaves naive Bayes over the useful features, and not an empty model.
    """
    if family == NO_TABLE:
        return 0.0
    alone = family_entries(encoding, family[-1:])
    for_parent = family_entries(encoding, family) - alone
    return (min(size_penalty, MAX_PENALTY_ON_FEATURES) * alone + size_penalty * for_parent) / full_size


def choose_families(
    rows: Rows, choices: Choices, prices: Sequence[Sequence[float]], settings: Settings, seed: int
) -> list[Family]:
    """Train all the candidates, and give each feature's likeliest one. `prices` is shaped as `choices`."""
    descent = start_descent(rows, [family for row in choices for family in row if family], settings, seed)
    offered = np.arange(max(map(len, choices))) < np.array([[len(row)] for row in choices])
    has_table, price = np.zeros_like(offered), np.zeros(offered.shape)
    has_table[offered] = [family != NO_TABLE for row in choices for family in row]
    price[offered] = np.concatenate(prices)
    table_of = np.cumsum(has_table).reshape(offered.shape) - 1

    logits = np.where(offered, 0, -np.inf).astype(np.float32)
    optimizer, slopes = Adam(logits), np.zeros(offered.shape)
    for step, batch in enumerate(descent.batches("structure")):
        noise = descent.rng.gumbel(size=logits.shape)
        drawn = np.arange(len(choices)), (logits + noise).argmax(axis=1)
        gradients = descent.step(batch, table_of[drawn][has_table[drawn]])
        done = step / settings.steps
        if done >= WARM_UP:
            slopes[has_table] = table_slopes(descent, batch, gradients)
            temperature = FIRST_TEMPERATURE * (LAST_TEMPERATURE / FIRST_TEMPERATURE) ** done
            optimizer.step(logit_gradient(logits, noise, temperature, slopes, price), LEARNING_RATE)
    chosen = [row[index] for row, index in zip(choices, logits.argmax(axis=1), strict=True)]
    return [family for family in chosen if family != NO_TABLE]


def table_slopes(descent: Descent, batch: Batch, gradients: Gradients) -> Floats:
    """For every table, drawn or not, the gradient of the loss by a factor on its entries."""
    cells = descent.stack.cells(
        batch.bins.take(gradients.active, axis=1), np.arange(len(descent.stack.families))
    )
    by_class = np.zeros((len(cells), descent.entries.shape[1]), np.float32)
    correlate(gradients.by_scores[gradients.active], cells, descent.entries, by_class)
    return np.einsum("ij->i", by_class)


def logit_gradient(
    logits: NDArray[np.floating], noise: Matrix, temperature: float, slopes: Matrix, prices: Matrix
) -> Matrix:
    """The gradient of the `slopes` under the relaxed draw, plus that of the expected price."""

    def of_expectation(odds: Matrix, values: Matrix) -> Matrix:
        return odds * (values - (odds * values).sum(axis=1, keepdims=True))

    relaxed = softmax((logits + noise) / temperature, axis=1)
    return of_expectation(relaxed, slopes) / temperature + of_expectation(softmax(logits, axis=1), prices)
