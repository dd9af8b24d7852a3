import math

import numpy as np
import pytest
from scipy import stats

from bnc_hw import InputError
from bnc_hw.bounds import Analysis, irwin_hall, truncated_gaussian
from bnc_hw.bounds.table import PAPER_WIDTHS
from tests.bounds.cases import float_margins, network_of, random_case, sampled_case
from tests.networks import STRUCTURES

WIDTHS = [*PAPER_WIDTHS, (1, 1), (1, 5), (2, 6), (3, 4), (3, -1), (4, -3), (-1, 4)]


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_the_golden_model_lies_between_the_best_and_the_worst_case(structure, seed):
    network, X, y = random_case(seed, structure)
    row_shift = bool(seed % 2)
    analysis, bins = Analysis(network, X, y, row_shift=row_shift), network.bins(X)
    for int_bits, frac_bits in WIDTHS:
        bits = int_bits + frac_bits
        for sum_bits in (None, bits, bits + 1, bits + 2, max(bits - 1, 0)):
            widths = {"int_bits": int_bits, "frac_bits": frac_bits, "sum_bits": sum_bits}
            wrong = network.quantize(**widths, row_shift=row_shift).decide(bins) != y
            bounds = analysis.at(**widths)
            assert bounds.measured == wrong.mean()
            assert bounds.lost_rows == np.sum(wrong & (network.decide(bins) == y))
            assert bounds.best <= bounds.measured <= bounds.worst
            assert bounds.probabilistic(0) <= bounds.probabilistic(0.9) <= bounds.worst


@pytest.mark.parametrize("row_shift", [True, False])
def test_bounds_hold_row_by_row_where_every_entry_lies_on_or_between_two_steps(row_shift):
    """Here rounding errors are as large as they can be, and both models tie often."""
    rng = np.random.default_rng(0)
    for _ in range(60):
        network = network_of(rng.integers(-3, 1, 3) / 2, *(rng.integers(-9, 1, (2, 2, 3)) / 2))
        analysis = Analysis(network, [rng.integers(0, 2, 2)], [rng.integers(3)], row_shift=row_shift)
        for int_bits, frac_bits in [(1, 0), (2, 0), (3, 0), (2, 1), (3, 1)]:
            for sum_bits in (None, 0, 1, 2, 3, 4):
                bounds = analysis.at(int_bits=int_bits, frac_bits=frac_bits, sum_bits=sum_bits)
                assert bounds.best <= bounds.measured <= bounds.worst


@pytest.mark.parametrize("row_shift", [True, False])
@pytest.mark.parametrize("sum_bits", [None, 24])
def test_without_clipping_or_saturation_the_bounds_are_the_margin_formulas(row_shift, sum_bits):
    network, X, y = sampled_case(1, 2000)
    analysis, margins = Analysis(network, X, y, row_shift=row_shift), float_margins(network, X, y)
    terms = 2 * (len(network.tables) + 1)
    for frac_bits in range(-2, 9):
        bounds, delta = (
            analysis.at(int_bits=8, frac_bits=frac_bits, sum_bits=sum_bits),
            2.0 ** (-frac_bits - 1),
        )
        assert bounds.worst == np.mean(margins <= terms * delta)
        assert bounds.best == np.mean(margins < -terms * delta)
        for name, errors in {"irwin-hall": irwin_hall, "gaussian": truncated_gaussian}.items():
            quantile = errors(terms, delta=delta).ppf(0.9)
            assert bounds.probabilistic(0.8, distribution=name) == np.mean(margins <= quantile)
        assert bounds.probabilistic(0) == analysis.float_error
        assert bounds.probabilistic(1) == bounds.worst


def test_a_margin_of_exactly_the_slack_is_at_risk_but_not_surely_lost():
    network = network_of([0, 0], [[0, -2]])  # two terms of 1/2 on either side
    assert Analysis(network, [[0]], [0]).at(int_bits=4, frac_bits=0).worst == 1
    assert Analysis(network, [[0]], [0]).at(int_bits=4, frac_bits=1).worst == 0
    assert Analysis(network, [[0]], [1]).at(int_bits=4, frac_bits=0).best == 0
    assert Analysis(network, [[0]], [1]).at(int_bits=4, frac_bits=1).best == 1


def test_clipping_and_saturation_are_seen_however_fine_the_fraction():
    analysis = Analysis(network_of([0, 0], [[-12, 0]], [[0, -3]], [[0, -3]]), [[0, 0, 0]], [1])
    assert analysis.at(int_bits=4, frac_bits=8).worst == 0
    assert analysis.at(int_bits=2, frac_bits=8).best == 1
    assert analysis.at(int_bits=4, frac_bits=8, sum_bits=10).best == 1


def test_the_printed_bound_follows_its_equation_and_is_no_bound():
    network, X, y = sampled_case(2, 400)
    bounds, terms = Analysis(network, X, y).at(int_bits=8, frac_bits=-1), len(network.tables) + 1
    z_p = stats.norm.ppf(0.5 + 0.45 * math.erf(terms / math.sqrt(2)))  # (2.60), with Δ = 1

    def allowance(margin):
        ratio = math.erf(math.sqrt(3) * margin / math.sqrt(8 * terms)) / math.erf(math.sqrt(3 * terms / 2))
        return z_p * math.sqrt(max(1 - ratio**2, 0) / len(y))

    assert bounds.printed_probabilistic(0.9) == np.mean(
        [m <= allowance(m) for m in float_margins(network, X, y)]
    )
    assert bounds.printed_probabilistic(0) < bounds.printed_probabilistic(0.9) < bounds.measured


def test_the_loss_limit_is_the_exact_binomial_one():
    bounds = Analysis(*sampled_case(3, 500)).at(int_bits=3, frac_bits=0)
    assert bounds.lost_rows > 0
    assert stats.binom.cdf(bounds.lost_rows, 500, bounds.loss_limit(0.9)) == pytest.approx(0.1)


def test_a_label_that_the_model_lacks_is_an_error_of_both_models():
    analysis = Analysis(network_of([0, 0], [[0, -9], [-9, 0]]), [[0], [1], [0], [1]], [0, 1, 7, 7])
    bounds = analysis.at(int_bits=4, frac_bits=4)
    assert analysis.float_error == bounds.best == bounds.measured == bounds.worst == 0.5
    assert bounds.probabilistic() == bounds.printed_probabilistic() == 0.5
    assert bounds.lost_rows == 0


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.zeros((0, 1)), [], "not 0 with 0"),
        ([[0], [1]], [0], "not 2 with 1"),
        ([[0]], None, "no labels"),
        ([[0]], ["cat"], "no row's label"),
    ],
)
def test_unusable_rows_are_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        Analysis(network_of([0, 0], [[0, -1], [-1, 0]]), X, y)


def test_a_quantized_model_has_no_bounds():
    with pytest.raises(InputError, match="float model"):
        Analysis(network_of([0, -1]).quantize(bits=2), [[0]], [0])
