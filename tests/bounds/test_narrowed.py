"""The measured bound over a sequence of models that are not just rounded."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bnc_hw import InputError
from bnc_hw.bounds import Certificate, choose_widths
from bnc_hw.bounds.paired import shows_loss_within
from tests.bounds.cases import network_of, sampled_case

ROWS = 4000
# Row i reads value i % 200. The float model answers 1 from value 100 on, and is always right.
X = np.arange(ROWS)[:, None] % 200
Y = (X[:, 0] >= 100).astype(int)


def answering_1_from(value):
    return network_of([0, 0], [[0, -4] if each < value else [-4, 0] for each in range(200)])


def narrow(*values):
    return [answering_1_from(value).quantize(int_bits=3, frac_bits=-2) for value in values]


def test_the_paired_test_keeps_its_risk_however_many_rows_are_won_and_spends_most_of_it():
    rows, loss, risk, passes, most_lost = 120, 0.05, 0.05, [], -1
    for won in range(25):
        while shows_loss_within(most_lost + 1, won, rows, max_loss=loss, risk=risk):
            most_lost += 1
        passes += [(lost, won, rows - lost - won) for lost in range(most_lost + 1)]
    chances = [
        stats.multinomial.pmf(passes, rows, [share + loss, share, 1 - 2 * share - loss]).sum()
        for share in np.linspace(0, 0.08, 17)
    ]
    assert 0.8 * risk < max(chances) <= risk


def test_rows_that_are_won_make_up_for_rows_that_are_lost():
    assert [shows_loss_within(8, won, 900, max_loss=0.01, risk=0.05) for won in (0, 8)] == [False, True]


def test_the_sequence_ends_before_its_first_failure_and_asks_for_no_more():
    models = narrow(100, 101, 110, 100)
    waiting = iter(models)
    chosen = choose_widths(answering_1_from(100), X, Y, max_loss=0.02, narrower=waiting)
    assert chosen.hash == models[1].hash and next(waiting) is models[3]
    reasons = chosen.provenance["widths"]
    assert (reasons["lost_rows"], reasons["won_rows"], reasons["loss_bound"]) == (20, 0, 0.02)


def test_a_loss_that_the_rows_cannot_vouch_for_leaves_a_rounded_model():
    network, models = answering_1_from(100), narrow(101)
    many, few = (choose_widths(network, X[:n], Y[:n], max_loss=0.012, narrower=models) for n in (ROWS, 400))
    assert (many.bits, few.bits) == (1, 6)


def test_a_rare_class_is_not_given_up_though_the_error_would_allow_it():
    y = (X[:, 0] >= 199).astype(int)
    assert choose_widths(answering_1_from(199), X, y, max_loss=0.02, narrower=narrow(200)).bits == 8


def test_the_weighted_loss_counts_too():
    options = {"max_loss": 0.014, "narrower": narrow(101), "class_weight": {1: 20}}
    assert choose_widths(answering_1_from(100), X, Y, **options).bits == 8


def test_with_enough_groups_a_lost_group_counts_once():
    def chosen(groups):
        model = choose_widths(answering_1_from(100), X, Y, max_loss=0.02, narrower=narrow(101), groups=groups)
        return model.bits, model.provenance["widths"]["holds_for_groups"]

    assert chosen(X[:, 0]) == (6, True)
    assert chosen(np.arange(ROWS) // 2) == (1, True)
    assert chosen(np.arange(ROWS) % 5) == (1, False)


def test_other_bounds_cannot_judge_such_models():
    with pytest.raises(InputError, match="for the measured bound"):
        choose_widths(answering_1_from(100), X, Y, bound="worst", narrower=narrow(100))


def test_the_certificate_holds_with_a_table_dropped():
    network, rows, _ = sampled_case(0, 3000)
    whole = network.quantize(bits=8)
    model = replace(whole, tables=whole.tables[:3] + whole.tables[4:])
    covered, agree = Certificate(network, model).covers(rows), model.predict(rows) == network.predict(rows)
    assert covered.any() and agree[covered].all() and not agree.all()
