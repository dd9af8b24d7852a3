"""Recordings whose labels, groups or split stand beside them: in an export, a label track or the path."""

import json

import cbor2
import numpy as np
import pytest
from scipy.io import wavfile

from bnc_hw import BncWarning, InputError
from bnc_hw.data import read_rows
from bnc_hw.data.reading.labelled import labelled_rows
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from tests.data.instruments import BY_FILE, CUBE, LABELS, STEPS, check, lines
from tests.recordings import segments_of

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")


def edge_impulse(steps):
    sensors = [{"name": name, "units": "mg"} for name in ("accX", "accY")]
    return json.dumps({"payload": {"interval_ms": 16, "sensors": sensors, "values": steps.tolist()}})


def test_edge_impulse_json(files):
    layout = check(files("json", lambda _, steps: edge_impulse(steps)))
    assert (layout.names, layout.framing.rate) == (["accX", "accY"], 62.5)


def test_edge_impulse_cbor(files, tmp_path):
    def write(path, steps):
        # A device streams its values into an array that has no stated length.
        head = cbor2.dumps(json.loads(edge_impulse(steps[:0])))[:-1]
        path.write_bytes(head + b"\x9f" + b"".join(map(cbor2.dumps, steps.tolist())) + b"\xff")

    layout = check(files("cbor", write))
    assert len(segments_of(tmp_path, reading=BY_FILE).recordings) == 6
    assert (layout.names, layout.framing.rate) == (["accX", "accY"], 62.5)


def test_an_export_has_its_own_labels_and_split(save, tmp_path):
    entries = []
    for number, (clip, label) in enumerate(zip(CUBE, LABELS, strict=True)):
        name = f"{'training' if number < 3 else 'testing'}/sample.{number}.json"
        save(edge_impulse(clip.T), name)
        entries.append({"path": name, "label": {"type": "label", "label": label}})
    save(json.dumps({"files": entries}), "info.labels")
    segments = segments_of(tmp_path / "training", reading=BY_FILE)
    assert segments.layout.labels(segments.targets).tolist() == LABELS[:3].tolist()
    assert labelled_rows(tmp_path / "testing", segments.layout, **BY_FILE).y[::2].tolist() == list(LABELS[3:])


def test_a_file_with_several_exported_labels_is_not_labelled_by_its_name(files, save):
    paths = files("json", lambda _, steps: edge_impulse(steps))
    save(json.dumps({"files": [{"path": paths[0].name, "label": {"type": "multi-label"}}]}), "info.labels")
    with pytest.raises(InputError, match=r"several labels.*low_0.labels.csv"):
        check(paths)


def test_a_folder_for_testing_is_kept_from_training(save, tmp_path):
    save("a,class\n" + lines([value % 7, "xy"[value % 2]] for value in range(30)), "training/rows.csv")
    save("a,class\n11,x\n12,y\n13,x\n", "testing/rows.csv")
    rows = load_rows([tmp_path], RowOptions())
    assert (len(rows), rows.test.is_given, rows.test.rows.X["a"].tolist()) == (30, True, [11, 12, 13])


def test_groups_from_the_path(save, tmp_path):
    for number, (clip, label) in enumerate(zip(CUBE, LABELS, strict=True)):
        save(lines([["ax", "ay"], *clip.T]), f"{label}/{'anna' if number < 3 else 'ben'}_{number}.csv")
    segments = segments_of(tmp_path, reading={**BY_FILE, "label": "folder", "group": "part1"})
    assert segments.group_values.iloc[segments.groups].tolist() == ["anna", "ben"] * 3
    assert segments.extent() == "480 steps of 2 channels, in 6 recordings of 2 groups"
    assert set(read_rows(tmp_path / "low/ben_3.csv", segments.layout, group="part1").groups) == {"ben"}
    for dropped in (), "ay":
        with pytest.raises(InputError, match="add --label-from-file"):
            segments_of(tmp_path, reading={"label": "folder", "drop": dropped})
    with pytest.raises(InputError, match=r"'part3', which is not.*part1, part2"):
        segments_of(tmp_path, reading={**BY_FILE, "label": "folder", "group": "part3"})


@pytest.mark.parametrize(
    ("name", "above", "between"), [("take.txt", "", "\t"), ("take.labels.csv", "start,end,label\n", ",")]
)
@pytest.mark.parametrize("suffix", ["wav", "csv"])
def test_labelled_ranges(save, tmp_path, name, above, between, suffix):
    if suffix == "wav":
        wavfile.write(tmp_path / "take.wav", 100, STEPS.astype(np.int16))
    else:
        save(
            lines([["time_ms", "a", "b"], *([500 + 10 * at, *step] for at, step in enumerate(STEPS))]),
            "take.csv",
        )
    ranges = [[f"{0.8 * index:.6f}", f"{0.8 * index + 0.8:.6f}", label] for index, label in enumerate(LABELS)]
    save(above + lines(ranges, between), name)
    segments = segments_of(tmp_path)
    assert segments.recordings.lengths.tolist() == [80] * 6
    assert segments.layout.labels(segments.targets).tolist() == LABELS.tolist()
    with pytest.raises(InputError, match="leave out --label-from-file"):
        labelled_rows(tmp_path, segments.layout, **BY_FILE)

    save(above + lines([ranges[0], ranges[2]], between), name)
    with pytest.warns(BncWarning, match="left out 320 of 480 steps"):
        rows = labelled_rows(tmp_path, segments.layout)
    assert (rows.X.lengths.tolist(), rows.y.tolist()) == ([80, 80], ["low", "low", "high", "high"])
    assert read_rows(tmp_path, segments.layout).X.lengths.tolist() == [480]  # predict answers for them all

    for row, message in ([0.5, 1, "high"], "both 'low' and 'high'"), ([800, 1600, "high"], "ends at 4.79 s"):
        save(above + lines([ranges[0], row], between), name)
        with pytest.raises(InputError, match=message):
            segments_of(tmp_path)
