"""Reading recordings, and splitting them so that no step is on both sides."""

import warnings
import wave
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bnc_hw.data import read_rows
from bnc_hw.data.reading.framings import framing_of
from bnc_hw.data.reading.labelled import labelled_rows
from bnc_hw.errors import BncWarning, InputError
from tests.recordings import long_table, segments_of, tones

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.errors.BncWarning")


def saved(table, folder):
    table.to_csv(folder / "steps.csv", index=False)
    return folder / "steps.csv"


def test_a_long_table_a_folder_and_arrays_give_the_same_segments(tmp_path):
    cube, labels = tones(each=2)
    table = long_table(cube, labels)
    (tmp_path / "takes").mkdir()
    for take, steps in table.groupby("take"):
        steps.drop(columns="take").to_csv(tmp_path / "takes" / f"{take}.csv", index=False)
    found = [
        segments_of((cube, labels)),
        segments_of((list(cube), labels.repeat(160))),
        segments_of((table.drop(columns="class"), table["class"]), recording="take"),
        segments_of(saved(table, tmp_path), recording="TAKE"),
        segments_of(tmp_path / "takes"),
    ]
    for segments in found:
        assert segments.layout.names == ["x0", "x1"]
        assert np.array_equal(segments.recordings.codes, table[["x0", "x1"]])
        assert segments.recordings.lengths.tolist() == [160] * 6
        assert segments.layout.labels(segments.targets).tolist() == labels.tolist()


def test_wav_files_are_clips_with_their_own_rate(tmp_path):
    for number, (recording, label) in enumerate(zip(*tones(each=2, channels=1), strict=True)):
        with wave.open(str(tmp_path / f"{label}_{number}.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(recording[0, : 100 + 10 * number].astype("<i2").tobytes())
    segments = segments_of(tmp_path, reading={"label_from_file": True}, window=128, clips=True)
    assert segments.framing.rate == 8000
    assert sorted(segments.whole().recordings.lengths) == [100, 110, 120, 128, 128, 128]


def test_training_leaves_out_windows_of_two_labels_and_testing_takes_the_last_label(tmp_path):
    table = pd.DataFrame({"x": np.arange(100) % 7, "class": ["a"] * 45 + ["b"] * 55})
    segments = segments_of(saved(table, tmp_path), window=20, hop=10)
    assert segments.recordings.lengths.tolist() == [45, 55]
    assert "".join(read_rows(tmp_path / "steps.csv", segments.layout).y) == "aaabbbbbb"
    assert "".join(segments.windows().y) == "aaabbbbbb"


def numbered(labels, **options):
    """Segments whose only channel differs at every step, and rises with it by and large."""
    steps = pd.DataFrame({"x": 2 * (np.arange(len(labels)) ^ 1), "take": options.pop("takes", 0)})
    return segments_of((steps, np.array(labels)), recording="take", hop=4, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"takes": np.arange(4000) // 200}, {"groups": np.arange(4000) // 800}, {"ordered": True}],
    ids=["one long recording", "many recordings", "groups", "ordered"],
)
def test_no_step_is_on_both_sides_of_a_split(options):
    segments = numbered(np.arange(4000) // 100 % 2, **options)
    kept, held_out = segments.split(0.2, seed=0)
    assert not np.intersect1d(kept.recordings.codes, held_out.recordings.codes).size
    assert len(held_out.recordings.codes) == 800 and set(held_out.targets) == set(kept.targets) == {0, 1}
    if {"takes", "groups"} & set(options):
        assert not np.intersect1d(kept.groups, held_out.groups).size
    else:
        assert kept.recordings.codes.max() < held_out.recordings.codes.min()


def test_held_out_recordings_are_judged_on_every_window_and_count_once_each():
    labels = np.tile(np.repeat([0, 1, 0], [50, 10, 40]), 125) ^ (np.arange(12_500) // 100 % 2)
    held_out = numbered(labels, takes=np.arange(12_500) // 100).split(0.2, seed=0)[1].windows()
    assert held_out.X.lengths.tolist() == [100] * 25
    assert len(held_out.y) == 25 * 18 and held_out.groups.nunique() == 25


def test_recordings_whose_labels_never_last_a_window_are_held_out_like_the_others():
    takes = np.arange(2000) // 100
    labels = np.where(takes < 10, takes, np.arange(2000) // 20) % 2
    held_out = numbered(labels, takes=takes).split(0.2, seed=0)[1]
    assert (np.unique(held_out.groups) < 10).tolist() == [True, True, False, False]


def test_rows_in_memory_keep_their_groups_and_no_window_crosses_one():
    table = long_table(*tones(each=1)).assign(person=np.arange(480) // 40)
    layout = segments_of(tones(each=1)).layout
    rows = labelled_rows((table, table["class"]), layout, group="person")
    assert rows.X.lengths.tolist() == [40] * 12 and rows.groups.tolist() == list(range(12))


def test_a_class_keeps_a_window_even_if_its_first_segments_are_short():
    segments = numbered(([0] * 40 + [1] * 20) * 20 + [1] * 20)
    assert set(segments.split(0.2, seed=0)[0].whole().targets) == {0, 1}


def test_one_long_recording_gets_groups_for_folds():
    segments = numbered([0] * 3000 + [1] * 3000).with_groups_for_folds()
    assert len(np.unique(segments.groups)) == 22 and len(segments.recordings.codes) == 6000


def test_a_window_never_crosses_groups_in_rows_read_without_the_flag(tmp_path):
    table = long_table(*tones(each=1)).assign(take=0, person=np.arange(480) // 48)
    layout = segments_of(saved(table, tmp_path), recording="take", reading={"group": "person"}).layout
    assert read_rows(tmp_path / "steps.csv", layout).X.lengths.tolist() == [48] * 10
    assert layout.recordings(table).lengths.tolist() == [48] * 10


def test_a_column_named_like_a_group_is_no_channel(tmp_path):
    table = long_table(*tones(each=1))
    table.insert(0, "subject", table["take"] // 2)
    with warnings.catch_warnings(action="ignore"):
        assert segments_of(saved(table, tmp_path), recording="take").layout.names == ["x0", "x1"]


def test_a_sample_keeps_a_rare_class_whole():
    segments = numbered([0] * 9000 + [1] * 100)
    sample = segments.sample(200, np.random.default_rng(0))
    assert 180 <= sample.window_count <= 200
    assert np.sum(sample.window_targets == 1) >= np.sum(segments.window_targets == 1)


STAMPS = {
    "time_ms": lambda steps: 20 * steps,
    "Time (s)": lambda steps: steps / 50,
    "timestamp": lambda steps: pd.Timestamp("2024-05-01 10:00:00.010") + pd.to_timedelta(20 * steps, "ms"),
}


@pytest.mark.parametrize("name", STAMPS)
def test_a_time_stamp_is_no_channel_and_shows_dropped_steps(name, tmp_path):
    table = long_table(*tones(each=1))
    table.insert(0, name, STAMPS[name](np.arange(len(table)) % 160))
    layout = segments_of(saved(table, tmp_path), recording="take").layout
    assert layout.names == ["x0", "x1"]
    path = saved(table.drop(index=[50, 51, 52]), tmp_path)
    for read in (lambda: segments_of(path, recording="take"), lambda: read_rows(path, layout)):
        with pytest.warns(BncWarning, match="3 dropped steps in 1 place.* step 51"):
            read()


@pytest.mark.parametrize("still", [False, True], ids=["busy", "mostly still"])
def test_a_channel_named_t_stays_a_channel(still, tmp_path):
    table = long_table(*tones(each=1)).rename(columns={"x1": "t"})
    if still:
        table["t"] = (table.index % 50 == 7).astype(int)
    assert segments_of(saved(table, tmp_path), recording="take").layout.names == ["x0", "t"]


def test_rows_without_the_recording_column_are_warned_of(tmp_path):
    table = long_table(*tones(each=1))
    layout = segments_of(saved(table, tmp_path), recording="take").layout
    with pytest.warns(BncWarning, match="no column 'take'"):
        assert len(read_rows(saved(table.drop(columns="take"), tmp_path), layout).X) == 1


@pytest.mark.filterwarnings("ignore::bnc_hw.errors.BncWarning")
@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table, {"window": 200}, "longest recording only 160"),
        (lambda table: table, {"recording": "tke"}, "--recording names 'tke'"),
        (lambda table: table.assign(x1=table.x1.mask(table.index == 5)), {}, "'x1' has a gap in .*row"),
        (lambda table: table.assign(x1="left"), {}, "'x1' holds text, such as 'left'"),
        (lambda table: table.assign(x1=table.x1 * 2**20), {}, "limit is 3"),
        (lambda table: table.assign(**{"class": table.index // 8 % 2}), {}, "no label lasts"),
        (
            lambda table: table.assign(**{"class": table["class"].mask(table.index < 9, "tap")}),
            {},
            "'tap' never",
        ),
    ],
)
def test_what_is_no_stream_is_refused(change, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        segments_of(saved(change(long_table(*tones(each=1))), tmp_path), **{"recording": "take", **options})


def test_too_many_channels_are_refused():
    with pytest.raises(InputError, match="65 channels, and the limit is 64"):
        segments_of(tones(each=1, channels=65))


def test_the_options_of_a_stream_need_a_window_or_a_layout_that_has_one():
    with pytest.raises(InputError, match="--hop is for a stream"):
        framing_of(hop=4)
    layout = segments_of(tones(each=1), hop=8).layout
    assert framing_of(layout, rate=50) == replace(layout.framing, rate=50)
    with pytest.raises(InputError, match="--hop differs"):
        framing_of(layout, hop=4)
