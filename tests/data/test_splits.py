"""Test rows, validation rows, samples and folds."""

import numpy as np
import pytest

from bnc_hw.data.splitting.splitter import MAX_VALIDATION_ROWS, Splitter
from bnc_hw.errors import BncWarning, InputError

TARGETS = np.repeat([0, 1, 2], [500, 300, 200])
PEOPLE = np.arange(1000) % 10  # each shows every class
RECORDINGS = np.arange(1000) // 20  # each is of one class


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


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("groups", [PEOPLE, RECORDINGS, PEOPLE % 2])
def test_no_split_has_a_group_on_both_sides(groups, ordered):
    splitter = Splitter(TARGETS, 0, groups, ordered)
    folds = list(splitter.folds(5))
    for kept, held_out in [splitter.test(), splitter.validation(""), *folds]:
        assert set(TARGETS[kept]) == {0, 1, 2}
        assert len(held_out)
        assert not set(groups[kept]) & set(groups[held_out])
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(1000))


def test_groups_of_one_class_are_stratified_and_the_seed_draws_them():
    tests = [Splitter(TARGETS, seed, RECORDINGS).test()[1] for seed in range(2)]
    assert [np.bincount(TARGETS[rows]).tolist() for rows in tests] == [[100, 60, 40]] * 2
    assert tests[0].tolist() != tests[1].tolist()


def test_the_only_group_of_a_class_is_never_held_out():
    groups = np.where(TARGETS == 2, 99, RECORDINGS)
    assert all(2 in TARGETS[Splitter(TARGETS, seed, groups).hold_out(0.9)[0]] for seed in range(5))
    with pytest.raises(InputError, match="each of the 3 is the only one of some class"):
        Splitter(TARGETS, 0, TARGETS).test()


def test_a_lone_group_gives_no_test_rows_but_validates_on_its_last_rows():
    lone = Splitter(np.arange(1000) % 3, 0, np.zeros(1000, dtype=int))
    with pytest.raises(InputError, match="only one"):
        lone.test()
    with pytest.warns(BncWarning, match="last rows"):
        assert lone.validation("")[1].tolist() == list(range(800, 1000))


def test_ordered_holds_out_the_last_rows_or_groups():
    mixed = np.arange(1000) % 3
    assert Splitter(mixed, 0, ordered=True).test()[1].tolist() == list(range(800, 1000))
    assert Splitter(mixed, 0, RECORDINGS, ordered=True).test()[1].tolist() == list(range(800, 1000))
    of_each_class = [*range(400, 500), *range(740, 800), *range(960, 1000)]
    assert Splitter(TARGETS, 0, ordered=True).test()[1].tolist() == of_each_class
    assert next(Splitter(TARGETS, 0, ordered=True).folds(5))[1].tolist() == of_each_class


def test_a_callers_groups_are_checked_and_a_splitter_is_used_as_it_is():
    ready = Splitter(TARGETS, 7)
    assert Splitter.of(TARGETS, 0, ready) is ready
    with pytest.raises(InputError, match="one group each"):
        Splitter.of(TARGETS, 0, [1, 2])
    with pytest.raises(InputError, match="row 2 has no group"):
        Splitter.of(TARGETS[:3], 0, ["a", None, "b"])


def test_of_ordered_groups_with_several_classes_the_last_are_held_out():
    groups = np.arange(100) // 10
    targets = np.where(groups < 3, np.arange(100) % 3, np.arange(100) % 2)
    assert set(groups[Splitter(targets, 0, groups, ordered=True).hold_out(0.3)[1]]) == {7, 8, 9}


def test_a_bound_leaves_the_latest_of_ordered_rows_to_training():
    kept, held_out = Splitter(np.arange(1000) % 3, 0, ordered=True).spread_validation("")
    assert (len(held_out), np.count_nonzero(np.diff(held_out) > 1) + 1, kept[-1]) == (200, 10, 999)


@pytest.mark.parametrize("counts", [[400] * 26, [9700, 300]])
def test_a_bound_sees_every_class_of_rows_that_are_sorted_by_class(counts):
    targets = np.repeat(np.arange(len(counts)), counts)
    _, held_out = Splitter(targets, 0, ordered=True).spread_validation("")
    assert np.bincount(targets[held_out]).tolist() == [count // 5 for count in counts]


def test_stretches_never_take_all_rows_of_a_class():
    targets = np.arange(1000) % 2
    targets[45:55] = 2
    kept, _ = Splitter(targets, 0, ordered=True).spread_validation("")
    assert 2 in targets[kept]
