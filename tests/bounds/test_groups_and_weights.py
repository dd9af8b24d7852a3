"""Widths chosen with class weights, and on rows that come in groups."""

from dataclasses import replace

import numpy as np
import pytest

from bnc_hw.bounds import Analysis, best_split, choose_widths
from bnc_hw.metrics import evaluate
from tests.bounds.cases import network_of, sampled_case


@pytest.fixture(scope="module")
def rare_class():
    """Class 1 has 0.2% of the rows, and wins them by a lead that coarse entries lose."""
    network = network_of([0, 0], [[0, -4], [-0.1, 0]])
    y = (np.arange(5000) < 10).astype(int)
    return network, y[:, np.newaxis], y


def test_unweighted_rounding_may_spend_its_budget_on_a_rare_class(rare_class):
    assert evaluate(choose_widths(*rare_class), *rare_class[1:]).recall == [1, 0]


@pytest.mark.parametrize("bound", ["measured", "probabilistic", "worst"])
def test_the_class_weights_of_training_keep_it(rare_class, bound):
    network, X, y = rare_class
    weighted = replace(network, provenance={"training": {"class_weight": "balanced"}})
    model = choose_widths(weighted, X, y, bound=bound)
    assert evaluate(model, X, y).recall == [1, 1]
    assert model.provenance["widths"]["weighted_loss"] == 0


def test_the_split_of_a_given_width_follows_the_weights():
    network = network_of([0, 0], [[0, -4], [-0.01, 0]])
    X, y = np.array([[1], [1], [1], [0]]), np.array([0, 0, 1, 0])
    recalls = [
        evaluate(best_split(network, X, y, bits=8, class_weight=w), X, y).recall[1] for w in (None, {1: 9})
    ]
    assert recalls == [0, 1]


def test_rows_that_training_took_as_ordered_are_not_taken_as_independent():
    network, X, y = sampled_case(0, 2000)
    network = replace(network, provenance={"split": {"group": None, "ordered": True}})
    reasons = choose_widths(network, X, y).provenance["widths"]
    assert (reasons["validation_groups"], reasons["holds_for_groups"]) == (44, False)


def test_the_measured_bound_says_whether_it_holds_for_groups():
    network, X, y = sampled_case(0, 2000)
    few, many = (choose_widths(network, X, y, groups=np.arange(2000) % count) for count in (4, 500))
    assert [each.provenance["widths"]["holds_for_groups"] for each in (few, many)] == [False, True]
    assert few.hash == choose_widths(network, X, y).hash
    widths = {key: many.provenance[key] for key in ("int_bits", "frac_bits")}
    over_groups = Analysis(network, X, y, groups=np.arange(2000) % 500).at(**widths, sum_bits=many.sum_bits)
    assert Analysis(network, X, y).at(**widths).loss_limit() < over_groups.loss_limit() <= 0.01
