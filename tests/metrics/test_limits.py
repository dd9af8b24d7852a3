"""Confidence limits on a share."""

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.confidence import ERROR_RATES, limits_over_groups
from bnc_hw.metrics.limits import estimated_limit, interval, upper_limit


@pytest.mark.parametrize("count", [0, 1, 37, 99, 100])
@pytest.mark.parametrize("groups", [None, np.arange(100)])
def test_single_rows_give_the_exact_binomial_interval(count, groups):
    exact = binomtest(count, 100).proportion_ci(0.95)
    assert interval(np.arange(100) < count, groups, confidence=0.95) == pytest.approx(tuple(exact))


def test_copies_of_a_row_add_no_certainty():
    hits = np.arange(20) < 15
    copied = interval(np.repeat(hits, 50), np.repeat(np.arange(20), 50), confidence=0.95)
    assert copied == pytest.approx(interval(hits, confidence=0.95))


@pytest.mark.parametrize(("a", "b"), [(7, 3), (0.9, 0.1)], ids=["spread", "a few bad groups"])
def test_the_interval_over_groups_holds_where_that_over_rows_fails(a, b):
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        groups = np.repeat(np.arange(12), rng.integers(20, 200, 12))
        hits = rng.random(len(groups)) < rng.beta(a, b, 12)[groups]
        limits = [interval(hits, each, confidence=0.95) for each in (groups, None)]
        held.append([low <= a / (a + b) <= high for low, high in limits])
    over_groups, over_rows = np.mean(held, axis=0)
    assert over_groups >= 0.95
    assert over_rows < 0.6


@pytest.mark.parametrize("errors", ERROR_RATES)
def test_the_limit_holds_where_long_groups_err_more(errors):
    truth, limits = limits_over_groups(errors, groups=1000, sigma=1.5, draws=100)
    assert np.mean(limits < truth) <= 0.05
    assert limits.mean() < truth + 0.25


def test_an_estimate_counts_rows_that_err_together_as_one():
    hits, groups = np.arange(1000) < 100, np.arange(1000) // 100
    as_rows = upper_limit(hits, risk=0.05)
    assert estimated_limit(hits, np.arange(1000) % 10, risk=0.05) == pytest.approx(as_rows)
    assert estimated_limit(hits, groups, risk=0.05) > 0.35
