"""Recordings as instruments, loggers and other tools write them. Each gives the steps that went in."""

import json
import warnings
from datetime import datetime, timedelta

import cbor2
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat, wavfile

from bnc_hw import BncWarning, InputError
from bnc_hw.data import read_dataset, read_rows
from bnc_hw.data.reading.labelled import labelled_rows
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from tests.recordings import segments_of, tones

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")

CUBE, LABELS = tones(each=2, steps=80)  # (6, 2, 80)
STEPS = np.concatenate(CUBE, axis=1).T
BY_FILE = {"label_from_file": True}


def lines(rows, between=",", before="", after=""):
    return "".join(f"{before}{between.join(map(str, row))}{after}\n" for row in rows)


def check(source, steps=STEPS, *, reading=BY_FILE, **options):
    """Training and the model's own reader both get these steps, in six recordings."""
    segments = segments_of(source, reading=reading, **options)
    rows = labelled_rows(source, segments.layout, **reading)
    for recordings in segments.recordings, rows.X:
        assert recordings.codes.tolist() == steps.tolist()
        assert len(recordings) == 6
    assert segments.layout.labels(segments.targets).tolist() == LABELS.tolist()
    assert rows.y.tolist() == segments.windows().y.tolist()
    return segments.layout


@pytest.fixture
def files(tmp_path):
    """A file for each recording. `write` takes its path and its steps, and may return its text."""

    def write_all(suffix, write):
        paths = [tmp_path / f"{label}_{number}.{suffix}" for number, label in enumerate(LABELS)]
        for path, recording in zip(paths, CUBE, strict=True):
            if (text := write(path, recording.T)) is not None:
                path.write_bytes(text.encode("cp1252"))
        return paths

    return write_all


@pytest.mark.parametrize(
    ("suffix", "write", "names"),
    [
        ("mat", lambda path, steps: savemat(path, {"val": steps.T}), ["x0", "x1"]),
        ("mat", lambda path, steps: savemat(path, {"val": steps * 1.0}, format="4"), ["x0", "x1"]),
        ("mat", lambda path, steps: savemat(path, {path.stem: {"g": steps, "load": 3}}), ["x0", "x1"]),
        ("npz", lambda path, steps: np.savez(path, left=steps[:, 0], right=steps[:, 1]), ["left", "right"]),
        (
            "mat",
            lambda path, steps: savemat(
                path,
                {f"X{path.stem[-1]}_{end}_time": steps[:, [index]] for index, end in enumerate(["DE", "FE"])}
                | {f"X{path.stem[-1]}RPM": 1797},
            ),
            ["DE", "FE"],
        ),
    ],
)
def test_signals_in_arrays(files, suffix, write, names):
    assert check(files(suffix, write)).names == names


def test_a_flat_array_is_one_channel_and_may_have_its_rate(files):
    check(files("npy", lambda path, steps: np.save(path, steps[:, 0])), STEPS[:, :1])
    assert check(files("npz", lambda path, steps: np.savez(path, signal=steps, fs=250))).framing.rate == 250


def test_a_dropped_signal_need_not_be_in_every_file(files):
    def write(path, steps):
        extra = {"base": steps[:, 0] // 2} if "middle" in path.name else {}
        savemat(path, {"drive": steps[:, 0], "fan": steps[:, 1], **extra})

    with pytest.raises(InputError, match=r"adds 'base'.*--drop"):
        check(files("mat", write))
    check(files("mat", write), reading={**BY_FILE, "drop": "base"})


def test_an_array_of_clips_or_of_channels(files):
    paths = files("npy", lambda path, steps: np.save(path, steps.T))
    with pytest.raises(InputError, match="--channels 2 or --channels 1"):
        check(paths, window=80, clips=True)
    check(paths, reading={**BY_FILE, "channels": 2}, window=80, clips=True)
    clips = segments_of(paths, reading={**BY_FILE, "channels": 1}, window=80, clips=True).recordings
    assert (len(clips), clips.codes.ravel().tolist()) == (12, CUBE.ravel().tolist())


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)])
def test_an_array_of_recordings(tmp_path, axes):
    np.savez(tmp_path / "clips.npz", data=CUBE.transpose(axes), labels=LABELS)
    check(tmp_path / "clips.npz", reading={}, window=80, clips=True)


def test_recordings_on_the_last_axis_with_their_groups(tmp_path):
    savemat(tmp_path / "clips.mat", {"X_train": CUBE.T, "y_train": LABELS, "subject": [4, 4, 4, 9, 9, 9]})
    check(tmp_path / "clips.mat", reading={}, window=80, clips=True)
    segments = segments_of(tmp_path / "clips.mat", window=80, clips=True)
    assert segments.group_values.iloc[segments.groups].tolist() == [4, 4, 4, 9, 9, 9]


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_padded_recordings_under_any_name(tmp_path, channels):
    padded = np.pad(CUBE * 1.0, [(0, 0), (0, 0), (0, 10 * bool(channels))], constant_values=np.nan)
    np.savez(tmp_path / "clips.npz", data=padded[:, channels], labels=LABELS)
    check(tmp_path / "clips.npz", STEPS[:, channels].reshape(480, -1), reading={}, window=90, clips=True)


def test_matlabs_vectors_and_a_shafts_rate(files):
    paths = files(
        "mat", lambda path, steps: savemat(path, {"rate": 25, "x": steps.T[0], "y": steps.T[1], "sr": 500})
    )
    assert check(paths).framing.rate == 500


@pytest.mark.parametrize(
    ("signal", "message"),
    [(CUBE[0, 0] * 1j, "complex"), (np.array([[1, 2], [3, 4, 5]], object), "cell array")],
)
def test_arrays_that_hold_no_plain_signal(files, signal, message):
    with pytest.raises(InputError, match=message):
        check(files("mat", lambda path, _: savemat(path, {"signal": signal})))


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


@pytest.mark.parametrize(("between", "mark"), [("\t", "."), ("\t", ","), (",", ".")])
def test_labview(files, between, mark):
    def write(_, steps):
        head = [["LabVIEW Measurement", ""], ["Decimal_Separator", mark], ["Operator", "J\xfcrg"]]
        head += [["Delta_X", f"0{mark}004", f"0{mark}004"], ["X_Value", "force", "gap", "Comment"]]
        rows = [["", f"{force}{mark}0", f"{gap}{mark}0"] for force, gap in steps]
        return lines([*head, [*rows[0], "start"], *rows[1:]], between)

    layout = check(files("lvm", write))
    assert (layout.names, layout.framing.rate) == (["force", "gap"], 250)


@pytest.mark.parametrize("after", ["", ",", ",,"])
def test_names_that_no_row_fills(files, after):
    paths = files("csv", lambda _, steps: "CH1,CH2,Start,Increment\n" + lines(steps, after=after))
    with pytest.warns(BncWarning, match="left out the columns 'Start', 'Increment', which are empty"):
        assert check(paths).names == ["CH1", "CH2"]


def test_a_row_that_is_cut_short_is_still_refused(files):
    with pytest.raises(InputError, match="row 82 has 1 cells"):
        check(files("csv", lambda _, steps: "CH1,CH2,Start\n" + lines(steps) + "7\n8,9\n"))


def test_a_capture_may_start_and_stop_within_a_line(files):
    paths = files("txt", lambda _, steps: "48\n" + lines(steps) + "20")
    with pytest.warns(BncWarning, match="skipped row (1|82) of .*no whole step"):
        check(paths, reading={**BY_FILE, "header_row": 0})


def timed(steps, interval=0.004):
    return [[f"{interval * index - 0.1:.6e}", *step] for index, step in enumerate(steps)]


def beside_settings(rows):
    settings = [["Record Length", 80], ["Sample Interval", 0.004], ["Source", "CH1"], *[["", ""]] * len(rows)]
    return lines([*setting, "", *row] for setting, row in zip(settings, rows, strict=False))


@pytest.mark.parametrize(
    ("write", "names"),
    [
        (lambda steps: "x-axis,1,2\nsecond,Volt,Volt\n" + lines(timed(steps)), ["1", "2"]),
        (lambda steps: "Time,A,B\r\r\n(ms),(V),(V)\r\r\n" + lines(timed(steps, 4)), ["A", "B"]),
        (lambda steps: "Model,X1\nProbe,10,10\nUnits,V,V\nTime (s),A,B\n" + lines(timed(steps)), ["A", "B"]),
        (lambda steps: "; log\n; Channels: A, B, C\nTime (s),A,B\n" + lines(timed(steps)), ["A", "B"]),
        (lambda steps: beside_settings(timed(steps)), ["ch0", "ch1"]),
        (lambda steps: beside_settings([["Source", *"AB"], ["Second", *"VV"], *timed(steps)]), ["A", "B"]),
        (
            lambda steps: (
                "X,A,B,Start,Increment,\nSequence,Volt,Volt,-1e-1,4e-3\n"
                + lines(([index, *step] for index, step in enumerate(steps)), after=",")
            ),
            ["A", "B"],
        ),
    ],
)
def test_oscilloscopes(files, write, names):
    warnings.filterwarnings("ignore", "(skipped|took) row")
    layout = check(files("csv", lambda _, steps: write(steps)))
    assert (layout.names, layout.framing.rate) == (names, 250)


@pytest.mark.parametrize(("interval", "rate"), [(0.004, 250), (1, None)])
def test_labview_with_a_header_for_each_segment(files, interval, rate):
    def write(_, steps):
        head = [[], ["Channels", 2], ["Delta_X", interval], ["***End_of_Header***"], ["X_Value", "a", "b"]]
        rows = [[interval * index, *step] for index, step in enumerate(steps)]
        return lines([["LabVIEW Measurement", ""], *head, *rows[:40], *head, *rows[40:]], "\t")

    assert check(files("lvm", write)).framing.rate == rate


@pytest.mark.parametrize("above", ["a b\n", "# a b\n", "# take 1, raw\n# a b\n"])
def test_steps_with_spaces_between_their_cells(files, above):
    assert check(files("txt", lambda _, steps: above + lines(steps, " "))).names == ["a", "b"]


@pytest.mark.parametrize(
    "stamp", ["[Mon May 06 10:15:00.020 2024] ", "[12.020000 0.020000] ", "10:15:00.020 "]
)
def test_other_terminals_stamps(files, stamp):
    check(files("txt", lambda _, steps: lines(steps, before=stamp)), reading={**BY_FILE, "header_row": 0})


@pytest.mark.parametrize(
    "spell",
    [
        datetime.isoformat,
        lambda time: f"{time:%H:%M:%S:%f}"[:-3],
        lambda time: f"[{time:%X.%f}]",
        lambda time: f"{time:%X.%f} +0200",
    ],
)
def test_spellings_of_a_column_of_times(files, spell):
    times = [spell(datetime(2024, 5, 6, 10) + timedelta(milliseconds=20 * index)) for index in range(80)]
    paths = files("csv", lambda _, steps: "time,a,b\n" + lines(zip(times, *steps.T, strict=True)))
    assert check(paths).framing.rate == 50


def test_unnamed_stamps_in_bursts_are_no_channel(files):
    paths = files(
        "txt", lambda _, steps: lines([7 * at, *step, at // 4 * 80] for at, step in enumerate(steps))
    )
    with pytest.warns(BncWarning, match="'x[03]', which rises like a time stamp"):
        assert check(paths, reading={**BY_FILE, "header_row": 0}).names == ["x1", "x2"]


def test_a_folder_of_unread_files_names_their_conversion(files, tmp_path):
    files("tdms", lambda _, steps: "\xa3")
    with pytest.raises(InputError, match="Convert it to CSV"):
        check(tmp_path)


@pytest.mark.parametrize("above", ["%Board 2\n%Rate = 250 Hz, 2 channels, raw\n", "# log\n\n", "// 1, 2\n"])
def test_comments_above_rows_without_a_header(files, above):
    check(files("txt", lambda _, steps: above + lines(steps, ", ")), reading={**BY_FILE, "header_row": 0})


def test_a_header_with_spaces_above_rows_with_tabs(files):
    paths = files("txt", lambda _, steps: "A_X [mg] A_Y [mg] \n" + lines(steps, "\t"))
    assert check(paths).names == ["A_X [mg]", "A_Y [mg]"]
    with pytest.warns(BncWarning, match="skipped the text above row 2"):
        check(paths, reading={**BY_FILE, "header_row": 0})


@pytest.mark.parametrize("stamp", ["10:15:00.020 -> ", "9:15:00.020 > ", "[2024-05-06 10:15:00.020] "])
def test_a_serial_monitors_stamps(files, stamp):
    check(files("txt", lambda _, steps: lines(steps, before=stamp)), reading={**BY_FILE, "header_row": 0})
    assert check(files("txt", lambda _, steps: lines([["a", "b"], *steps], before=stamp))).names == ["a", "b"]


def test_a_header_that_comes_again_starts_a_recording(save):
    logs = [
        "millis,ax,ay,class\n" + lines([20 * index, *step, label] for index, step in enumerate(clip.T))
        for clip, label in zip(CUBE, LABELS, strict=True)
    ]
    with pytest.warns(BncWarning, match=r"skipped row 82, which repeats the header \(5 in all"):
        assert check(save("".join(logs)), reading={}).framing.rate == 50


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


@pytest.mark.parametrize("line", ["ax:{},ay:{}\n", "ax:{} ay:{} \r\n", "10:15:00.020 -> ax: {}\tay: {}\n"])
@pytest.mark.parametrize("reading", [BY_FILE, {**BY_FILE, "header_row": 0}])
def test_lines_for_the_serial_plotter(files, line, reading):
    paths = files("txt", lambda _, steps: "".join(line.format(*step) for step in steps))
    assert check(paths, reading=reading).names == ["ax", "ay"]


def test_plotted_lines_with_other_names(files):
    def plotted(steps):
        return "".join(f"ax:{x},ay:{y}\n" for x, y in steps)

    with pytest.warns(BncWarning, match=r"skipped row 1 of .*\(3 in all"):
        check(files("txt", lambda _, steps: "ready\nx:1,ay:2\n" + plotted(steps) + "ax:1"))
    with pytest.raises(InputError, match="row 81 does not name just 'ax', 'ay'"):
        check(files("txt", lambda _, steps: plotted(steps) + "gx:1,gy:2\n" + plotted(steps)))


@pytest.mark.parametrize("header", ["ecg", "# ecg"])
def test_a_comment_that_starts_with_the_only_name(files, header):
    check(files("csv", lambda _, steps: f"# ecg, raw\n{header}\n" + lines(steps[:, :1])), STEPS[:, :1])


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


def test_an_array_of_recordings_with_a_label_for_each_step(tmp_path):
    np.savez(tmp_path / "clips.npz", X=CUBE, y=LABELS.repeat(80).reshape(6, 80))
    with pytest.raises(InputError, match="y has a label for each step"):
        check(tmp_path / "clips.npz", reading={})


def test_steps_named_by_their_times_keep_their_order(tmp_path):
    table = pd.DataFrame(CUBE[:, 0]).rename(columns=lambda index: f"t{index / 200}")
    table.assign(label=LABELS).to_csv(tmp_path / "clips.csv", index=False)
    check(tmp_path / "clips.csv", STEPS[:, :1], reading={}, window=80, clips=True)


def test_a_lone_name_with_a_number_inside_is_no_step(tmp_path):
    table = pd.DataFrame(CUBE[:, 0]).add_prefix("v").assign(temp1_c=20, label=LABELS)
    table.to_csv(tmp_path / "clips.csv", index=False)
    check(tmp_path / "clips.csv", np.c_[STEPS[:, 0], [20] * 480], reading={}, window=80, clips=True)


@pytest.mark.parametrize(
    ("cell", "message"),
    [("", r"has a gap in row 5 of .*low_0\.csv"), ("ovf", r"row 5 of .*low_0\.csv has 'ovf'. A channel")],
)
@pytest.mark.parametrize("count", [1, 6])
def test_a_step_without_a_number_is_named_by_file_and_row(files, cell, message, count):
    def write(_, steps):
        rows = [[*step, "ab"[index // 40]] for index, step in enumerate(steps)]
        rows[3][1] = cell
        return "x,y,label\n" + lines(rows)

    with pytest.raises(InputError, match=message) as error:
        segments_of(files("csv", write)[:count], reading={"categorical": ()})
    assert "--categorical" not in str(error.value)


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
    assert set(read_rows(tmp_path / "low/ben_3.csv", segments.layout, group="part1").groups) == {"ben"}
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
