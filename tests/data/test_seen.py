"""A model's record finds its training rows again, and takes no new rows for them."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import InputError
from bnc_hw.data import Dataset
from bnc_hw.data.splitting.copies import row_hashes
from bnc_hw.data.splitting.seen import SeenRows, SeenRuns, _found, apart_from
from bnc_hw.model import Layout, NumericColumn
from bnc_hw.model.recordings import ROWS, Framing, Recordings


def layout(columns, framing=ROWS):
    return Layout(tuple(NumericColumn(name=f"x{index}") for index in range(columns)), (0, 1), None, framing)


def draw(rng, count, values):
    """Of three columns, 3 values repeat nearly always, 20 often and 256 never."""
    return Dataset(pd.DataFrame(rng.integers(0, values, (count, 3))), rng.integers(0, 2, count), None)


def joined(*parts):
    return Dataset(pd.concat([part.X for part in parts]), np.concatenate([part.y for part in parts]), None)


def overlap(training, test):
    return SeenRows.of(training.X.to_numpy(), training.y).overlap(layout(3), test)


def test_the_hash_is_the_one_that_stored_models_hold():
    assert row_hashes(np.array([[0]]))[0] == 0xE220A8397B1DCDAF  # SplitMix64's first value
    record = SeenRows.of(np.array([[1, -2], [3, 4]]), np.array([0, 1]))
    assert (record.filter, np.flatnonzero(record.sketch).tolist()) == ("AAgAIgAACiA=", [18, 26])


@pytest.mark.parametrize("values", [3, 8, 20, 60, 256])
def test_new_rows_pass_however_often_they_repeat_by_nature(values):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        assert not overlap(draw(rng, 1000, values), draw(rng, 500, values)).count


@pytest.mark.parametrize("values", [3, 20, 256])
def test_the_training_rows_are_known_in_any_order(values):
    training = draw(rng := np.random.default_rng(0), 1000, values)
    assert overlap(training, training.take(rng.permutation(1000))).rows.all()


@pytest.mark.parametrize(("values", "separable"), [(20, False), (256, True)])
def test_training_rows_are_found_among_new_ones(values, separable):
    training = draw(rng := np.random.default_rng(0), 1000, values)
    found = overlap(training, joined(training.take(np.arange(200)), draw(rng, 300, values)))
    assert found.rows[:200].all() and found.rows[200:].mean() < (0.05 if separable else 0.35)
    assert found.separable == separable


@pytest.mark.parametrize("values", [20, 256])
def test_training_leaves_out_the_test_rows_but_not_their_natural_twins(values):
    rows = draw(np.random.default_rng(0), 1000, values)
    with pytest.warns(UserWarning, match="200 rows of the data are test rows too"):
        kept = apart_from(rows.take(np.arange(200)), rows, layout(3))
    assert sorted(rows.X.iloc[kept].to_numpy().tolist()) == sorted(rows.X[200:].to_numpy().tolist())
    with pytest.raises(InputError, match=r"1,000 of the 1,000 rows.*leave --test out"):
        apart_from(rows, rows, layout(3))


def test_the_record_gives_away_no_label_and_no_row_that_can_be_guessed():
    training = draw(np.random.default_rng(0), 300, 80)
    codes = training.X.to_numpy()
    record = SeenRows.of(codes, training.y)
    relabelled = SeenRows.of(codes, 1 - training.y)
    assert (record.filter, record.rough_filter) == (relabelled.filter, relabelled.rough_filter)
    every_input = np.indices((80, 80, 80)).reshape(3, -1).T
    assert _found(record.filter, row_hashes(every_input), record.bits).sum() > 100 * len(codes)


def test_a_file_of_repeating_rows_is_known_though_it_lacks_a_few():
    training = draw(np.random.default_rng(0), 1000, 5)
    assert overlap(training, training.take(np.arange(950))).rows.all()
    for seed in range(1, 30):
        assert not overlap(training, draw(np.random.default_rng(seed), 950, 5)).count


@pytest.mark.parametrize("columns", [6, 60])
def test_training_rows_are_known_after_saving_with_fewer_decimals(columns):
    old, new = np.random.default_rng(0).normal(size=(2, 200, columns))
    real = Layout(
        tuple(NumericColumn(name=f"x{at}", bytes=2, signed=True, fraction_bits=12) for at in range(columns)),
        (0, 1),
    )
    labels = np.arange(200) % 2
    record = SeenRows.of(real.codes(old), labels)
    assert record.overlap(real, Dataset(old[:80].round(2), labels[:80], None)).rows.all()
    assert not record.overlap(real, Dataset(new.round(2), labels, None)).count
    with pytest.raises(InputError, match="leave --test out"):
        apart_from(Dataset(old[:80].round(2), labels[:80], None), Dataset(old, labels, None), real)


def seen_windows(training, *recordings):
    test = Recordings(np.concatenate(recordings), list(map(len, recordings)))
    record = SeenRuns.of(Recordings(training, [len(training)]), 16)
    return record.overlap(layout(1, Framing(16, 16)), Dataset(test, None, None)).rows


@pytest.mark.parametrize("values", [2, 200])
def test_shifted_windows_of_a_training_recording_are_seen_and_new_ones_are_not(values):
    old, new = np.random.default_rng(0).integers(0, values, (2, 1600, 1))
    assert seen_windows(old, old[5:325], new).tolist() == [True] * 20 + [False] * 100


def test_silence_is_no_overlap():
    old, new = np.random.default_rng(0).integers(0, 200, (2, 1600, 1))
    old[400:900] = new[:800] = 0
    assert not seen_windows(old, new).any()
