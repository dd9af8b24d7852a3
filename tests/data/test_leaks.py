"""The default split keeps near copies on one side, and leaves independent rows alone."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw.data.splitting.copies import repeated_rows
from bnc_hw.data.splitting.leaks import safe_splitter, seen_groups

CLASSES = np.arange(600) % 3


def independent():
    return np.random.default_rng(0).normal(100 * CLASSES[:, None], 100, (600, 3)).astype(int)


def in_blocks():
    return independent() + np.random.default_rng(1).integers(-500, 500, (20, 3)).repeat(30, axis=0)


def test_independent_rows_are_drawn_at_random_however_they_are_sorted():
    codes = independent()
    for order in np.arange(600), np.argsort(CLASSES), np.argsort(codes[:, 0]):
        splitter = safe_splitter(codes[order], CLASSES[order], 0, None, None)
        assert not splitter.ordered and splitter.groups is None


def test_rows_that_resemble_their_neighbours_are_held_out_in_a_block_unless_overruled():
    assert safe_splitter(in_blocks(), CLASSES, 0, None, None).test()[1].tolist() == [*range(480, 600)]
    assert not safe_splitter(in_blocks(), CLASSES, 0, None, False).ordered
    assert not safe_splitter(in_blocks(), CLASSES, 0, np.arange(600) // 30, None).ordered


def test_discrete_rows_are_ordered_if_they_hardly_change_but_not_if_they_are_only_sorted():
    cases = np.random.default_rng(0).integers(0, 2, (600, 12))
    assert not safe_splitter(cases[np.lexsort(cases.T)], CLASSES, 0, None, None).ordered
    assert safe_splitter(cases[:20].repeat(30, axis=0), CLASSES, 0, None, None).ordered


def test_the_copies_of_an_oversampled_class_stay_on_one_side():
    rare = np.random.default_rng(2).choice(np.flatnonzero(CLASSES == 0)[:40], 200)
    rows = np.concatenate([np.flatnonzero(CLASSES), rare])
    kept, held_out = safe_splitter(independent()[rows], CLASSES[rows], 0, None, None).test()
    assert not set(rows[kept]) & set(rows[held_out])
    assert 0.1 < np.mean(CLASSES[rows][held_out] == 0) < 0.5


@pytest.mark.parametrize("columns", [2, 12])
def test_discrete_rows_that_repeat_by_nature_are_no_copies(columns):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, (30, columns))[rng.integers(0, 30, 600)]
    assert safe_splitter(codes, CLASSES, 0, None, None).groups is None


def test_test_groups_that_training_saw_are_counted_unless_they_are_files():
    assert seen_groups(["ann", "bob"], ["cy", "cy"]) == 0
    assert seen_groups([0, 1], pd.Series([0, 1], name="file")) == 0
    assert seen_groups(["ann", "bob"], pd.Series(["bob", "cy", "bob"], dtype="category")) == 1


def test_repeats_are_whole_rows():
    assert repeated_rows(np.array([[1, 2], [3, 4]]), np.array([[1, 2], [1, 2], [2, 1], [1, 4]])) == 2


def test_a_table_that_is_sorted_by_a_column_is_no_time_series():
    rng = np.random.default_rng(0)
    sizes = (rng.normal(500, 100, (600, 1)) + rng.normal(0, 20, (600, 4))).astype(int)
    assert not safe_splitter(sizes[sizes[:, 0].argsort()], CLASSES, 0, None, None).ordered
    with_a_clock = np.column_stack([np.arange(600), in_blocks()])
    assert safe_splitter(with_a_clock, CLASSES, 0, None, None).ordered


def test_a_few_rows_that_are_copied_often_stay_on_one_side():
    rows = np.random.default_rng(0).permutation([*range(600), *12 * [*range(30)]])
    kept, held_out = safe_splitter(independent()[rows], CLASSES[rows], 0, None, None).test()
    assert not set(rows[kept]) & set(rows[held_out])
