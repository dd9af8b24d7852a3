"""Test rows, validation rows, samples and folds."""

import numpy as np
import pytest

from bnc_hw.data.splits import MAX_VALIDATION_ROWS, Splitter
from bnc_hw.errors import InputError

TARGETS = np.repeat([0, 1, 2], [500, 300, 200])


def test_a_fifth_of_each_class_is_held_out_and_no_row_is_on_both_sides():
    kept, held_out = Splitter(TARGETS, 0).test()
    assert np.bincount(TARGETS[held_out]).tolist() == [100, 60, 40]
    assert sorted([*kept, *held_out]) == list(range(1000))


def test_validation_rows_are_capped():
    _, held_out = Splitter(np.tile(TARGETS, 100), 0).validation("")
    assert len(held_out) == MAX_VALIDATION_ROWS


def test_a_sample_keeps_the_mix_of_classes():
    assert np.bincount(TARGETS[Splitter(TARGETS, 0).sample(100)]).tolist() == [50, 30, 20]
    assert len(Splitter(TARGETS, 0).sample(5000)) == 1000


def test_folds_hold_out_every_row_once():
    folds = list(Splitter(TARGETS, 0).folds(5))
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(1000))
    assert all(np.bincount(TARGETS[kept]).tolist() == [400, 240, 160] for kept, _ in folds)


def test_too_few_rows_name_the_remedy():
    with pytest.raises(InputError, match="2 rows are too few to set any aside: add rows"):
        Splitter(np.array([0, 1]), 0).validation("add rows")
