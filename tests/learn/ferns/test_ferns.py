"""Ferns: the tests that they may read, what they learn, and their probabilities."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BayesNetClassifier, InputError, load
from bnc_hw.data import learn_layout
from bnc_hw.learn.calibration import calibrate
from bnc_hw.learn.ferns import kernels
from bnc_hw.learn.ferns.candidates import candidate_tests
from bnc_hw.learn.ferns.jitter import jittered_copies
from bnc_hw.learn.rows import TrainingRows
from tests.learn.samples import correlated_blobs, mixed_frame, planted_tree


def wire_rows(X, y):
    layout = learn_layout(X, y)
    return layout, layout.codes(X), layout.class_indices(y)


def fit(X, y, **options):
    return BayesNetClassifier(structure="ferns", **options).fit(X, y)


@pytest.mark.parametrize(("shared", "inputs", "bits"), [(False, 6, 1), (True, 4, 2), (False, 8, 3)])
def test_tables_have_the_shape_that_was_asked_for(shared, inputs, bits):
    model = fit(
        *correlated_blobs(300), tables=5, table_inputs=inputs, shared_tables=shared, bits=bits
    ).network_
    assert len(model.tables) == (5 if shared else 5 * 4)
    assert {table.entries.shape for table in model.tables} == {(2**inputs, 4 if shared else 1)}
    assert max(table.entries.max() for table in model.tables) == 2**bits - 1
    read = {variable for table in model.tables for variable in table.variables}
    assert [variable.size for variable in model.encoding.variables] == [2] * len(read)


@pytest.mark.parametrize("shared", [False, True])
def test_ferns_learn_what_only_pairs_of_columns_tell(shared):
    train, test = planted_tree(3000), planted_tree(2000, seed=1)
    naive = BayesNetClassifier(structure="naive", objective="likelihood").fit(*train)
    assert naive.score(*test) < 0.4
    assert fit(*train, tables=15, shared_tables=shared).score(*test) > 0.75


def test_one_test_finds_a_set_of_categories_whose_codes_lie_apart():
    names = np.random.default_rng(0).choice(list("abcdefgh"), 400)
    X, y = pd.DataFrame({"name": names}), np.isin(names, list("adg"))
    assert fit(X, y, tables=1, table_inputs=1).score(X, y) == 1


def test_one_test_finds_that_a_value_is_missing():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.3
    X = np.where(y, np.nan, rng.integers(200, size=400))[:, np.newaxis]
    assert fit(X, y, tables=1, table_inputs=1).score(X, y) == 1


def test_a_threshold_is_the_roundest_that_splits_the_values():
    layout, codes, targets = wire_rows(np.array([[3], [50], [77], [201]]), [0, 1, 0, 1])
    tests = candidate_tests(layout, codes, targets, np.ones(4))
    assert [test.thresholds for test in tests] == [(32,), (64,), (128,)]


def test_constant_columns_give_the_commonest_class():
    X, y = np.ones((60, 3)), np.arange(60) % 4 > 0
    assert fit(X, y, tables=3).predict(X).all()


def test_a_higher_price_buys_fewer_comparators():
    rows = correlated_blobs(1000)
    free, dear = (fit(*rows, tables=10, test_price=price).network_ for price in (0, 1))
    assert len(dear.encoding.variables) < len(free.encoding.variables) / 2


def test_weights_move_the_decisions():
    X, y = correlated_blobs(1000)
    plain, weighted = fit(X, y, tables=6), fit(X, y, tables=6, class_weight={2: 20})
    assert (weighted.predict(X) == 2).mean() > (plain.predict(X) == 2).mean() + 0.05


def test_the_seed_decides_the_model_and_its_file_keeps_it(tmp_path):
    X, y = mixed_frame(300)
    first, again, other = (fit(X, y, tables=4, random_state=seed).network_ for seed in (1, 1, 2))
    assert first.hash == again.hash != other.hash
    first.save(tmp_path / "model.json")
    assert np.array_equal(load(tmp_path / "model.json").predict_proba(X), first.predict_proba(X))


def test_the_confidence_of_predict_proba_is_its_accuracy_on_new_rows():
    classifier = fit(*correlated_blobs(4000))
    X, y = correlated_blobs(4000, seed=1)
    probabilities = classifier.predict_proba(X)
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    for rows in np.array_split(np.argsort(confidence), 3):
        assert confidence[rows].mean() == pytest.approx(right[rows].mean(), abs=0.04)


@pytest.mark.parametrize("factor", [0.2, 5])
def test_calibration_finds_the_unit_that_the_labels_were_drawn_with(factor):
    X, y = correlated_blobs(3000)
    rows, model = TrainingRows.of(X, y, seed=0), fit(X, y, tables=4).network_
    sums = model.sums_of_bins(model.encoding.bins_of_codes(rows.codes))
    drawn = (np.random.default_rng(0).gumbel(size=sums.shape) - model.unit * sums).argmax(axis=1)
    calibrated = calibrate(replace(model, unit=factor * model.unit), replace(rows, targets=drawn))
    assert calibrated.unit == pytest.approx(model.unit, rel=0.08)


def test_jittered_rows_keep_to_each_columns_values():
    layout, codes, targets = wire_rows(*mixed_frame(200))
    copies = jittered_copies(layout, codes, targets, 5, 1.0, np.random.default_rng(0))
    assert np.array_equal(copies[:200], codes)
    assert (copies[200:] != np.tile(codes, (4, 1))).any(axis=0).all()
    for column, own, copied in zip(layout.columns, codes.T, copies.T, strict=True):
        values = own[own <= column.max_value_code]
        assert (np.isin(copied, own) | (values.min() <= copied) & (copied <= values.max())).all()


def test_packed_counting_equals_plain_counting():
    rng = np.random.default_rng(0)
    by_test = rng.random((70, 900)) < 0.9  # over one word of tests, and counts that overflow a byte
    outcomes, gradients = kernels.Outcomes(by_test), rng.normal(size=900).astype(np.float32)
    drawn, addresses = rng.integers(900, size=2000).astype(np.uint32), outcomes.addresses(np.array([3, 66]))
    passing, sizes = kernels.count_outcomes(outcomes.by_row, drawn, gradients, addresses, 4)
    for cell, up in np.ndindex(4, 2):
        rows = drawn[(2 * by_test[3, drawn] + by_test[66, drawn] == cell) & ((gradients[drawn] > 0) == up)]
        assert sizes[cell, up] == len(rows)
        assert np.array_equal(passing[cell, up, :70], by_test[:, rows].sum(axis=1))


@pytest.mark.parametrize(("name", "value"), [("tables", 0), ("table_inputs", 9), ("bits", 17)])
def test_an_option_out_of_range_is_named(name, value):
    with pytest.raises(InputError, match=f"{name}.*{value}"):
        fit(*correlated_blobs(40), **{name: value})
