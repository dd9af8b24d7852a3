"""The paired test of two models on the same rows."""

import numpy as np
import pytest
from scipy.stats import binomtest

from bnc_hw.metrics.paired import is_worse


@pytest.mark.parametrize(("lost", "won"), [(5, 0), (6, 0), (9, 2), (10, 2), (60, 40), (61, 39), (2, 10)])
def test_over_rows_it_is_the_exact_sign_test(lost, won):
    right = np.repeat([False, True, True, False], [lost, won, 50, 7])
    earlier = np.repeat([True, False, True, False], [lost, won, 50, 7])
    expected = binomtest(lost, lost + won, alternative="greater").pvalue < 0.025
    assert is_worse(right, earlier, risk=0.025) == expected


def test_models_that_agree_are_not_told_apart():
    right = np.arange(20) % 3 > 0
    assert not is_worse(right, right, risk=0.025)


def test_equal_models_that_suit_different_groups_are_seldom_told_apart():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(12), 200)

    def draw(accuracy):
        return rng.random(len(groups)) < rng.uniform(accuracy - 0.15, accuracy + 0.15, 12)[groups]

    def share_worse(accuracy, groups):
        return np.mean([is_worse(draw(accuracy), draw(0.8), groups, risk=0.025) for _ in range(400)])

    assert share_worse(0.8, groups) < 0.045 < 0.15 < share_worse(0.8, None)
    assert share_worse(0.65, groups) > 0.9
