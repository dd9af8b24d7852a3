import itertools

import numpy as np
import pytest

from bnc_hw import InputError
from bnc_hw.bounds import Analysis, Certificate
from tests.bounds.cases import network_of, sampled_case
from tests.networks import STRUCTURES, random_network, raw_rows


def every_input(network):
    """One raw row for each combination of the columns' intervals: all that the model can tell apart."""
    codes = [{column.min_code} for column in network.layout.columns]
    for variable in network.encoding.variables:
        codes[variable.column].update(variable.thresholds)
    return raw_rows(network.layout, np.array(list(itertools.product(*map(sorted, codes)))))


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("row_shift", [True, False])
@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_no_input_that_is_covered_changes_its_class(structure, row_shift):
    covered_inputs = changed_inputs = 0
    for seed in range(5):
        network = random_network(seed, structure=structure, columns=3, classes=2 + seed % 3)
        X = every_input(network)
        bins = network.bins(X)
        for (int_bits, frac_bits), headroom in itertools.product(
            [(1, 1), (2, 0), (2, 3), (4, -1), (4, 2)], [0, 1, None]
        ):
            sum_bits = None if headroom is None else int_bits + frac_bits + headroom
            model = network.quantize(
                int_bits=int_bits, frac_bits=frac_bits, sum_bits=sum_bits, row_shift=row_shift
            )
            covered, changed = (
                Certificate(network, model).covers(X),
                model.decide(bins) != network.decide(bins),
            )
            assert not np.any(covered & changed)
            covered_inputs += covered.sum()
            changed_inputs += changed.sum()
    assert covered_inputs > changed_inputs > 0


def test_for_naive_bayes_some_input_reaches_each_pair_s_limit():
    network, *_ = sampled_case(0, 1, features=4, values=3)
    model, X = network.quantize(int_bits=2, frac_bits=1), every_input(network)
    errors = model.sums(X) * model.unit + network.scores(X)
    reached = (errors[:, :, None] - errors[:, None, :]).max(axis=0)
    assert Certificate(network, model).leads == pytest.approx(reached)


def test_a_winner_that_may_saturate_is_not_covered_unless_it_wins_the_tie():
    network = network_of([0, 0], [[-4, -9], [-9, -4], [-9, -1]])
    model = network.quantize(int_bits=4, frac_bits=0, sum_bits=2, row_shift=False)
    assert Certificate(network, model).covers([[0], [1], [2]]).tolist() == [True, False, True]


def test_the_certified_share_is_that_of_the_rows_covered_and_grows_with_the_width():
    network, X, y = sampled_case(1, 500)
    coarse, fine = (Analysis(network, X, y).at(int_bits=4, frac_bits=frac_bits) for frac_bits in (0, 8))
    assert 0 < coarse.certified == Certificate(network, coarse.model).covers(X).mean() < 0.9
    assert fine.certified > 0.98


def test_models_of_another_structure_are_refused():
    network = random_network(0)
    with pytest.raises(InputError, match="differ"):
        Certificate(network, random_network(1).quantize(bits=3))
    with pytest.raises(InputError, match="a float model and a quantized one"):
        Certificate(network, network)
