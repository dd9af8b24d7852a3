"""Formats, bins and splits."""

import json

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BncWarning, InputError
from bnc_hw.data import BINNINGS, learn_encoding, learn_layout, split_rows
from bnc_hw.data.formats import format_text

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning", "ignore:.*is used as an input")


def encode(values, y=None, *, bins=8, binning="quantile", weights=None, **options):
    X, y = [[value] for value in values], np.arange(len(values)) % 2 if y is None else y
    layout = learn_layout(X, y, weights=weights, **options)
    codes, targets = layout.codes(X), layout.class_indices(y)
    return learn_encoding(layout, codes, targets, bins=bins, binning=binning, weights=weights)


def bins_of(encoding, values):
    return encoding.bins_of_codes(encoding.layout.codes([[value] for value in values]))[:, 0].tolist()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 255], "u8"),
        ([0, 255, None], "u16"),
        ([-128, 127], "s8"),
        ([-1, 32767], "s16"),
        ([0.25, 3.1], "u16.14"),
        ([0.1 + 0.2, 0.3, -0.9], "s16.15"),
    ],
)
def test_the_narrowest_format_is_chosen(values, expected):
    assert format_text(encode(values).layout.columns[0]) == expected


@pytest.mark.parametrize("rows", [40, 4000])
@pytest.mark.parametrize("kind", ["tiny", "huge", "outlier", "offset"])
def test_reals_keep_their_distinctions(kind, rows):
    noise = np.random.default_rng(0).normal(size=rows)
    values = {
        "tiny": noise * 1e-6,
        "huge": noise * 1e30,
        "outlier": [*noise[1:], 1e30],
        "offset": noise + 1e9,
    }[kind]
    counts = np.bincount(bins_of(encode(values), values))
    assert counts == pytest.approx([rows / 8] * 8, rel=0.1)


@pytest.mark.parametrize("outliers", [[], [0]])
def test_fine_steps_on_a_large_offset_are_no_rounding_errors(outliers):
    values = [*(1e9 + np.roll(np.arange(200), 1) * 1e-5), *outliers]
    assert len(np.unique(encode(values).layout.codes([[value] for value in values]))) == len(values)
    with pytest.warns(BncWarning, match="others merge. Subtract an offset"):
        encode(1e9 + np.roll(np.arange(1000), 1) * 3e-7)


def test_stated_formats():
    assert encode([1.5, -2], formats={"x*": "s16.8"}).layout.codes([[1.5], [999]]).tolist() == [
        [384],
        [32767],
    ]
    with pytest.warns(BncWarning, match="300 outside.*saturate"):
        encode([1, 300], formats={"x0": "u8"})
    with pytest.warns(BncWarning, match="round to only 1"):
        encode([0.1, 0.2], formats={"x0": "u8"})
    with pytest.raises(InputError, match="'s12' is no format"):
        encode([1, 2], formats={"x0": "s12"})
    with pytest.raises(InputError, match="--format names 'speed'"):
        encode([1], formats={"speed": "u8"})


@pytest.mark.parametrize("binning", BINNINGS)
def test_few_values_get_a_bin_each(binning):
    assert bins_of(encode([0] * 8 + [1, 200], bins=3, binning=binning), [-5, 0, 1, 200, 999]) == [
        0,
        0,
        1,
        2,
        2,
    ]


def test_quantile_bins_survive_ties():
    values = [0] * 500 + list(range(1, 31)) + [0] * 500
    assert np.bincount(bins_of(encode(values, bins=4), values)).tolist() == [1000, 10, 10, 10]


def test_uniform_bins():
    assert encode([0, 1, 2, 3, 255], bins=4, binning="uniform").variables[0].thresholds == (64, 128, 192)


def test_rounded_thresholds_keep_the_top_five_bits_and_more_only_where_bins_would_be_lost():
    rng = np.random.default_rng(0)
    spread, crowded = rng.integers(10, 250, 4000), rng.integers(40_000, 40_400, 4000)
    assert all(code % 8 == 0 for code in encode(spread, binning="rounded").variables[0].thresholds)
    for values in spread, crowded:
        rows_in_bins = np.bincount(bins_of(encode(values, binning="rounded"), values))
        assert len(rows_in_bins) == 8 and rows_in_bins.min() > 100


def test_mdl_cuts_where_the_class_changes_and_nowhere_else():
    values = np.tile(np.arange(100), 5)
    classes = np.digitize(values, [10, 55])
    assert encode(values, classes, binning="mdl").variables[0].thresholds == (10, 55)
    assert encode(values, classes, binning="mdl", bins=2).variables[0].thresholds == (55,)
    assert encode(values, np.random.default_rng(0).permutation(classes), binning="mdl").variables[0].size == 1


@pytest.mark.parametrize("binning", BINNINGS)
def test_weights_act_as_repeated_rows(binning):
    rng = np.random.default_rng(1)
    values, weights = rng.normal(size=200), rng.integers(0, 4, 200)
    values[weights == 0] *= 1000
    y = np.digitize(values + rng.normal(0, 0.3, 200), [-0.5, 0.5])
    repeated = encode(values.repeat(weights), y.repeat(weights), binning=binning)
    assert repeated.variables[0].size > 2
    assert encode(values, y, weights=weights, binning=binning) == repeated


def test_only_what_training_never_saw_is_neutral():
    def neutral(encoding, values):
        return [index == encoding.variables[0].neutral_bin for index in bins_of(encoding, values)]

    assert neutral(encode([1, 2], nullable="x0"), [1, 999, None]) == [False, False, True]
    with pytest.warns(BncWarning, match="unknown to the model: 'new'"):
        assert neutral(encode(["a", "b"]), ["a", "new", None]) == [False, True, True]
        assert neutral(encode(["a", None]), ["a", "new", None]) == [False, True, False]
    assert bins_of(encode([1, 2, None]), [1, 999, None]) == [0, 1, 2]
    assert encode([1, 2, None]).variables[0].neutral_bin is None


def test_a_pinned_layout_is_kept_and_checked(tmp_path):
    X = pd.DataFrame({"level": [1, 200], "mode": ["a", "b"]})
    layout, path = learn_layout(X, ["x", "y"]), tmp_path / "core.json"
    path.write_text(json.dumps({"format_version": 1, **layout.to_json()}))
    assert learn_layout(X[["mode", "level"]][1:], ["y"], layout=path) == layout
    with pytest.warns(BncWarning, match="-4 outside its pinned format"):
        learn_layout(X.assign(level=[-4, 1]), ["x", "y"], layout=path)
    with pytest.warns(BncWarning, match="unknown to the model: 'c'"):
        learn_layout(X.assign(mode=["a", "c"]), ["x", "y"], layout=path)
    with pytest.raises(InputError, match="no class 'z'"):
        learn_layout(X, ["x", "z"], layout=path)


def test_a_split_is_stratified_and_keeps_every_class():
    targets = np.repeat([0, 1, 2], [100, 50, 1])
    kept, held_out = split_rows(targets, 0.2, 0)
    assert np.bincount(targets[kept]).tolist() == [80, 40, 1]
    assert sorted([*kept, *held_out]) == list(range(151))
    assert (
        held_out.tolist()
        == split_rows(targets, 0.2, 0)[1].tolist()
        != split_rows(targets, 0.2, 1)[1].tolist()
    )
