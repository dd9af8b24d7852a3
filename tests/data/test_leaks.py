"""Warnings of splits that probably leak."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BncWarning
from bnc_hw.data import Dataset
from bnc_hw.data.leaks import repeated_rows, warn_of_leaks, warn_of_seen_groups

pytestmark = pytest.mark.filterwarnings("error")
CLASSES = np.arange(600) % 3


def independent():
    return pd.DataFrame(np.random.default_rng(0).normal(CLASSES[:, None], size=(600, 3)), columns=[*"abc"])


def in_blocks():
    return independent() + np.random.default_rng(1).normal(0, 3, (20, 3)).repeat(30, axis=0)


def check(X, y=CLASSES, *, has_test=False, ordered=False, **reading):
    warn_of_leaks(Dataset(X, y, "class"), ordered=ordered, has_test=has_test, reading=reading)


def test_independent_rows_give_no_warning_however_they_are_sorted():
    X = independent().assign(gear=np.random.default_rng(2).choice(["low", "high", None], 600))
    for order in np.arange(600), np.argsort(CLASSES), np.argsort(X["a"]):
        check(X.iloc[order], CLASSES[order])


def test_rows_in_blocks_are_warned_of_unless_the_user_has_seen_to_it():
    with pytest.warns(BncWarning, match="resemble their neighbours.*--group"):
        check(in_blocks())
    check(in_blocks(), ordered=True)
    check(in_blocks(), has_test=True)


@pytest.mark.parametrize("name", ["subject", "Session No", "recording", "DeviceName"])
def test_a_column_named_like_a_group_is_warned_of_even_if_dropped(name):
    X = independent().assign(**{name: np.arange(600) % 7})
    with pytest.warns(BncWarning, match=f"--group '?{name}"):
        check(X)
    with pytest.warns(BncWarning, match="--group"):
        check(independent(), drop=[name])
    check(X, keep=[name])


def test_a_measurement_of_a_device_is_no_group():
    check(independent().rename(columns={"a": "device_temperature", "b": "session length"}))


def test_test_groups_that_training_saw_are_counted_unless_they_are_files():
    assert warn_of_seen_groups(["ann", "bob"], ["cy", "cy"]) == 0
    assert warn_of_seen_groups([0, 1], pd.Series([0, 1], name="file")) == 0
    with pytest.warns(BncWarning, match="1 of the 2 groups .*'bob'"):
        assert warn_of_seen_groups(["ann", "bob"], pd.Series(["bob", "cy", "bob"], dtype="category")) == 1


def test_repeats_are_whole_rows():
    assert repeated_rows(np.array([[1, 2], [3, 4]]), np.array([[1, 2], [1, 2], [2, 1], [1, 4]])) == 2
