"""Files with a whole recording in each row."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BncWarning, InputError
from bnc_hw.data import read_dataset, read_rows
from tests.data.instruments import CUBE, LABELS, STEPS, check, lines
from tests.recordings import segments_of

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")


@pytest.mark.parametrize("name", ["v{}", "v[{}]", "t{}_v"])
def test_numbered_columns_that_pandas_has_sorted_as_text(tmp_path, name):
    table = pd.DataFrame(CUBE[:, 0]).rename(columns=name.format).sort_index(axis="columns")
    table.assign(label=LABELS).to_csv(tmp_path / "clips.csv")
    with pytest.warns(BncWarning, match="took column 'Unnamed: 0' as --recording"):
        check(tmp_path / "clips.csv", STEPS[:, :1], reading={}, window=80, clips=True)


@pytest.mark.parametrize("kind", ["classLabel true low middle high", "targetLabel true"])
def test_a_ts_file(save, kind):
    rows = [[*(",".join(map(str, each)) for each in clip), y] for clip, y in zip(CUBE, LABELS, strict=True)]
    path = save(f"#tones\n@{kind}\n@data\n" + lines(rows, ":"), "tones.ts")
    check(path, reading={}, window=80, clips=True)
    with pytest.raises(InputError, match=r"holds recordings.*--window"):
        read_dataset(path)


@pytest.mark.parametrize("steps", [80, 2])
def test_a_recording_in_each_row(save, steps):
    path = save(lines([[y, *clip[0, :steps]] for clip, y in zip(CUBE, LABELS, strict=True)], "\t"))
    expected = CUBE[:, 0, :steps].reshape(-1, 1)
    layout = check(path, expected, reading={"header_row": 0, "label": "x0"}, window=steps, clips=True)
    rows = read_rows(save(lines(CUBE[:, 0, :steps], " "), "new.txt"), layout, header_row=0, delimiter="space")
    assert (rows.X.codes.tolist(), rows.y) == (expected.tolist(), None)


def test_channels_that_take_turns_in_a_row(save):
    rows = [[*clip.T.ravel(), y] for clip, y in zip(CUBE, LABELS, strict=True)]
    with pytest.raises(InputError, match="--channels 2"):
        check(save(lines(rows)), reading={"header_row": 0}, window=80, clips=True)
    check(save(lines(rows)), reading={"header_row": 0, "channels": 2}, window=80, clips=True)
    header = [f"{axis}_{step}" for step in range(80) for axis in ("ax", "ay")]
    named = save(lines([[*header, "class"], *rows]))
    assert check(named, reading={}, window=80, clips=True).names == ["ax", "ay"]


def test_whole_numbers_whose_label_could_be_at_either_end(save):
    rows = [[index % 2, *clip[0]] for index, clip in enumerate(CUBE)]
    clips = {"window": 80, "clips": True}
    with pytest.raises(InputError, match=r"UCR archive.*--label x0 or --label x80"):
        segments_of(save(lines(rows)), reading={"header_row": 0}, **clips)
    first = segments_of(save(lines(rows)), reading={"header_row": 0, "label": "x0"}, **clips)
    last = segments_of(save(lines(row[::-1] for row in rows)), reading={"header_row": 0}, **clips)
    assert first.layout.classes == last.layout.classes == (0, 1)


@pytest.mark.parametrize("short", [0, 3, 5])
def test_a_short_recording_in_a_row_is_no_cut_step(save, short):
    rows = [[LABELS[index], *clip[0, : 70 if index == short else 80]] for index, clip in enumerate(CUBE)]
    with pytest.raises(InputError, match=f"differ in length: row {short + 1} has 71 cells.*NaN"):
        check(save(lines(rows)), reading={"header_row": 0, "label": "x0"}, window=80, clips=True)


def test_steps_named_by_their_times_keep_their_order(tmp_path):
    table = pd.DataFrame(CUBE[:, 0]).rename(columns=lambda index: f"t{index / 200}")
    table.assign(label=LABELS).to_csv(tmp_path / "clips.csv", index=False)
    check(tmp_path / "clips.csv", STEPS[:, :1], reading={}, window=80, clips=True)


def test_a_lone_name_with_a_number_inside_is_no_step(tmp_path):
    table = pd.DataFrame(CUBE[:, 0]).add_prefix("v").assign(temp1_c=20, label=LABELS)
    table.to_csv(tmp_path / "clips.csv", index=False)
    check(tmp_path / "clips.csv", np.c_[STEPS[:, 0], [20] * 480], reading={}, window=80, clips=True)
