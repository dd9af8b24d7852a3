"""Which columns of a stream are channels, and their default formats."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BncWarning
from bnc_hw.data.formats import format_text
from tests.recordings import long_table, segments_of, tones

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")


def with_columns(each, **columns):
    """Recordings of the three classes in turn. A list gives a level for each recording, under some noise."""
    table, rng = long_table(*tones(each=each)), np.random.default_rng(0)
    for name, values in columns.items():
        is_level = isinstance(values, list)
        table[name] = np.repeat(values, 160) + rng.normal(0, 0.02, len(table)) if is_level else values
    return table.drop(columns="class"), table["class"]


@pytest.mark.parametrize(
    ("each", "name", "values"),
    [
        (1, "T [degC]", [24, 24.6, 25.2]),
        (3, "supply", [1, 4, 7, 2, 5, 8, 3, 6, 9]),
        (4, "offset", [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]),
        (1, "c", np.arange(480) % 64),
        (1, "Packet No", np.arange(480) // 4 % 16),
        (2, "lap", np.arange(960) // 160 + 1),
    ],
    ids=["temperature", "drift", "level by chance", "wrapping counter", "packet counter", "second numbering"],
)
def test_a_false_channel_is_left_out_unless_it_is_kept(each, name, values):
    source = with_columns(each, **{name: values})
    with pytest.warns(BncWarning, match="left out column .* pass --keep") as caught:
        assert segments_of(source, recording="take").layout.names == ["x0", "x1"]
    assert name in str(caught[0].message)
    assert name in segments_of(source, recording="take", reading={"keep": [name]}).layout.names


@pytest.mark.parametrize(
    ("each", "levels"),
    [
        (1, {"acc_z": [0, 9.8, 9.8]}),
        (1, {"one": [0, 9.8, 6.9], "other": [9.8, 0, 6.9]}),
        (2, {"load": [1, 5, 9, 1.3, 5.2, 8.6]}),
        (4, {"temperature": [20, 20, 80, 24, 21, 75, 19, 25, 82, 22, 22, 77]}),
    ],
    ids=["an axis", "gravity", "repeated", "overheating"],
)
def test_a_level_that_carries_the_class_stays(each, levels):
    assert segments_of(with_columns(each, **levels), recording="take").layout.names == ["x0", "x1", *levels]


@pytest.mark.parametrize("name", ["take", "lap"])
def test_a_column_that_numbers_the_recordings_is_the_recording(name):
    X, y = with_columns(2)
    with pytest.warns(BncWarning, match=f"took column '{name}' as --recording"):
        segments = segments_of((X.rename(columns={"take": name}), y))
    assert (segments.layout.names, segments.framing.recording) == (["x0", "x1"], name)
    assert len(np.unique(segments.groups)) == 6


def test_an_array_keeps_its_shape_after_a_channel_is_left_out():
    cube, labels = tones(each=1, channels=3)
    cube[:, 0] = np.arange(160) % 50
    with pytest.warns(BncWarning, match="'x0', which counts"):
        segments = segments_of((cube, labels))
    assert np.array_equal(segments.layout.recordings(cube).codes, segments.recordings.codes)


def test_a_quiet_axis_has_room_for_the_gravity_of_another():
    noise = np.random.default_rng(0).normal(0, 0.02, (2, 400))
    flat = pd.DataFrame({"acc_x": noise[0], "acc_z": 1 + noise[1]})
    layout = segments_of((flat, np.arange(400) // 200)).layout
    assert list(map(format_text, layout.columns)) == ["s16.12", "s16.12"]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (950, 1050, "s16"),
        (0, 40, "s16"),
        (-128, 127, "s8"),
        (0, 60_000, "s24"),
        (0.95, 1.05, "s16.12"),
        (1013.2, 1013.3, "s24.11"),
    ],
)
def test_a_default_format_is_signed_and_leaves_room(low, high, expected):
    values = np.random.default_rng(0).permutation(np.linspace(low, high, 400).astype(type(low)))
    layout = segments_of((pd.DataFrame({"az": values}), np.arange(400) // 200)).layout
    assert format_text(layout.columns[0]) == expected
    turned_over = layout.codes(pd.DataFrame({"az": -values})).ravel()
    assert np.allclose(turned_over / 2.0 ** layout.columns[0].fraction_bits, -values, atol=1)


def test_a_false_channel_is_left_out_of_one_file_with_a_stretch_of_each_class():
    X, y = with_columns(1, temperature=[20, 23, 26])
    with pytest.warns(BncWarning, match="left out column 'temperature'"):
        assert segments_of((X.drop(columns="take"), y)).layout.names == ["x0", "x1"]
