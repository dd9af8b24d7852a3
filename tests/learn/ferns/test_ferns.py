"""Ferns: the tests that they may read, what they learn, and their probabilities."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import bnc_hw
from bnc_hw import BayesNetClassifier, BncWarning, Core, InputError, load
from bnc_hw.data import learn_layout
from bnc_hw.learn.augmentation import Augmentation, find_lags
from bnc_hw.learn.calibration import calibrate
from bnc_hw.learn.ferns import Ferns, bit_rows, proposals
from bnc_hw.learn.ferns.candidates import candidate_tests
from bnc_hw.learn.loading import load_rows
from bnc_hw.model import Variable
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
    assert int(max(table.entries.max() for table in model.tables)).bit_length() == bits
    read = {variable for table in model.tables for variable in table.variables}
    assert [variable.size for variable in model.encoding.variables] == [2] * len(read)


@pytest.mark.parametrize("shared", [False, True])
def test_ferns_learn_what_only_pairs_of_columns_tell(shared):
    train, test = planted_tree(3000), planted_tree(2000, seed=1)
    naive = BayesNetClassifier(structure="naive", objective="likelihood").fit(*train)
    assert naive.score(*test) < 0.4
    assert fit(*train, tables=15, shared_tables=shared).score(*test) > 0.75


@pytest.mark.parametrize(("tables", "bits"), [(7, 1), (6, 2)])
def test_uneven_tables_go_to_the_common_classes_and_rare_ones_are_still_found(tables, bits):
    rng = np.random.default_rng(0)
    y = rng.choice(4, 3000, p=[0.02, 0.08, 0.3, 0.6])
    X = rng.normal(6 * np.eye(4)[y])
    classifier = fit(X[:2000], y[:2000], tables=tables, bits=bits, uneven_tables=True)
    counts = np.bincount([table.classes[0] for table in classifier.network_.tables])
    assert counts.sum() == 4 * tables
    assert counts[0] < counts[2] < counts[3]
    is_right = classifier.predict(X[2000:]) == y[2000:]
    assert min(is_right[y[2000:] == each].mean() for each in range(4)) > 0.9


@pytest.mark.parametrize("option", [{"reject_unknown": 0.05}, {"sum_bits": 3}])
def test_uneven_tables_refuse_what_needs_sums_of_one_range(option, tmp_path):
    X = np.random.default_rng(0).uniform(0, 600, (600, 2))
    options = {"structure": "ferns", "tables": 15, "uneven_tables": True, "synth": False, **option}
    with pytest.raises(InputError, match="--uneven-tables"):
        bnc_hw.compile((X, np.digitize(X[:, 0], [40, 150])), tmp_path / "core", **options)
    assert (
        bnc_hw.compile((X, X[:, 0] > 150), tmp_path / "two classes", prove=False, **options)["mismatches"]
        == 0
    )


def test_a_search_tries_uneven_tables_only_for_uneven_classes_and_no_unknown_rule():
    X, ferns = np.random.default_rng(0).uniform(0, 600, (600, 2)), Ferns(structure="ferns", tables=7)
    even, uneven = (load_rows((X, np.digitize(X[:, 0], ends))) for ends in ([200, 400], [10, 100]))
    tried = [ferns.class_choices(rows) for rows in (even, uneven, replace(uneven, with_strangers=True))]
    assert [True in choices["uneven_tables"] for choices in tried] == [False, True, False]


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


def test_bits_are_offered_only_where_a_value_outside_the_training_range_is_unlikely():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "pixel": rng.integers(17, size=2000),
            "count": rng.poisson(6, 2000),
            "real": rng.normal(size=2000),
            "gappy": np.where(rng.random(2000) < 0.1, np.nan, rng.integers(17, size=2000)),
        }
    )
    rows = load_rows((X, rng.integers(2, size=2000)))
    tests = candidate_tests(rows.layout, rows.codes, rows.targets, rows.weights, bit_tests=True)
    assert {X.columns[test.column] for test in tests if len(test.thresholds) > 2} == {"pixel", "real"}


def test_constant_columns_give_the_commonest_class():
    X, y = np.ones((60, 3)), np.arange(60) % 4 > 0
    assert fit(X, y, tables=3).predict(X).all()


@pytest.mark.parametrize("luts", [15, 40])
def test_the_comparators_keep_to_their_luts(luts):
    model = fit(*correlated_blobs(1000), tables=10, comparator_luts=luts).network_
    plan = Core(model).spec.plan.binning
    assert 0.7 * luts <= plan.cost(Core(model).spec.target).luts <= 1.1 * luts


def test_a_wide_table_finds_thresholds_that_its_first_pool_lacks():
    X = np.random.default_rng(0).integers(16, size=(1500, 300))
    y = (X[:, 7] >= 3) & (X[:, 150] >= 5) & (X[:, 299] < 13)
    assert fit(X[:1000], y[:1000], tables=1, comparator_luts=12).score(X[1000:], y[1000:]) > 0.99


def test_weights_move_the_decisions():
    X, y = correlated_blobs(1000)
    plain, weighted = fit(X, y, tables=6), fit(X, y, tables=6, class_weight={2: 20})
    X, _ = correlated_blobs(2000, seed=1)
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
    rows, model = load_rows((X, y)), fit(X, y, tables=4).network_
    sums = model.sums_of_bins(model.encoding.bins_of_codes(rows.codes))
    drawn = (np.random.default_rng(0).gumbel(size=sums.shape) - model.unit * sums).argmax(axis=1)
    calibrated = calibrate(
        replace(model, unit=factor * model.unit),
        replace(rows, splitter=replace(rows.splitter, targets=drawn)),
    )
    assert calibrated.unit == pytest.approx(model.unit, rel=0.08)


def test_jittered_rows_keep_to_each_columns_values():
    rows = load_rows(mixed_frame(200))
    noisy = Augmentation(rows, copies=5, jitter=1.0, shift=0, rng=np.random.default_rng(0))
    assert noisy.weights.sum() == pytest.approx(200)
    for index, (column, own) in enumerate(zip(rows.layout.columns, rows.codes.T, strict=True)):
        values = own[own <= column.max_value_code]
        edges = [int(values.min()), int(np.median(values)), int(values.max()) + 1, column.max_code]
        words = noisy.outcomes([Variable(index, (edge,), (0, 1)) for edge in edges])
        low, middle, high, missing = np.unpackbits(words.view(np.uint8), 1, 1000, bitorder="little")
        assert low.all()
        assert np.array_equal(high, missing)
        assert middle.all() or len({copy.tobytes() for copy in middle.reshape(5, -1)}) > 1


def test_shifts_are_found_in_images_and_not_in_unrelated_columns():
    noise = np.random.default_rng(0).normal(size=(200, 9, 12))
    assert find_lags(gaussian_filter(noise, (0, 1.2, 1.2)).reshape(200, -1)) == [1, 12]
    assert find_lags(noise.reshape(200, -1)) == []
    with pytest.warns(BncWarning, match="--shift is ignored"):
        fit(noise.reshape(200, -1), np.arange(200) % 2, tables=1, shift=0.3)


def as_words(by_test):
    padded = np.pad(by_test, ((0, 0), (0, -by_test.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


@pytest.mark.parametrize(("inputs", "bits"), [(1, 1), (2, 3), (3, 1), (4, 16), (6, 1), (8, 2)])
def test_tables_read_by_whole_words_equal_plain_lookups(inputs, bits):
    rng, rows = np.random.default_rng(inputs), 20_001  # over one chunk, and no whole number of words
    by_test = rng.random((12, rows)) < 0.5
    wiring = np.array([rng.choice(12, inputs, replace=False) for _ in range(5)])
    entries = rng.integers(1 << bits, size=(5, 1 << inputs))
    cells = (by_test[wiring] << np.arange(inputs)[::-1, np.newaxis]).sum(axis=1)
    found, step = np.ones(rows), 0.5**bits
    bit_rows.scale_by_tables(as_words(by_test), wiring, entries, -1.0, step, found)
    assert np.log(found) == pytest.approx(step * np.take_along_axis(entries, cells, 1).sum(axis=0) - 1)


def test_the_gain_of_every_swap_equals_plain_counting():
    rng = np.random.default_rng(0)
    by_test = rng.random((70, 1500)) < 0.7  # over one word of tests
    gains = rng.choice([-1, 1], 1500).astype(np.float32)  # as many as are drawn, so each is drawn once
    outcomes = bit_rows.transposed(as_words(by_test))[:1500].T.copy()
    found = np.zeros((2, 128), dtype=np.float32)
    proposals.add_swap_gains(outcomes, gains, (2 * by_test[3] + by_test[66]).astype(np.uint8), 0.5, found)
    for slot, kept in enumerate([66, 3]):
        plain = [np.abs(np.bincount(2 * by_test[kept] + new, gains)).sum() / 2 for new in by_test]
        assert found[slot, :70] == pytest.approx(plain)


@pytest.mark.parametrize(("name", "value"), [("tables", 0), ("table_inputs", 9), ("bits", 17)])
def test_an_option_out_of_range_is_named(name, value):
    with pytest.raises(InputError, match=f"{name}.*{value}"):
        fit(*correlated_blobs(40), **{name: value})
