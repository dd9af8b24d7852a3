"""Text as oscilloscopes, loggers and serial monitors write it."""

import warnings
from datetime import datetime, timedelta

import pytest

from bnc_hw import BncWarning, InputError
from tests.data.instruments import BY_FILE, CUBE, LABELS, STEPS, check, lines
from tests.recordings import segments_of

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")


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


def test_a_title_above_the_only_name(files):
    paths = files("csv", lambda _, steps: "Monday's log\necg\n" + lines(steps[:, :1]))
    with pytest.raises(InputError, match=r"row 2 of .* has 'ecg'.*--header-row"):
        check(paths, STEPS[:, :1])
    assert check(paths, STEPS[:, :1], reading={**BY_FILE, "header_row": 2}).names == ["ecg"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_step_that_is_out_of_an_oscilloscopes_range_saturates(files):
    paths = files("csv", lambda _, steps: "a,b\n" + lines([["inf", "-Infinity"], *steps[1:]]))
    saturated = STEPS.copy()
    saturated[::80] = 2**15 - 1, -(2**15)
    with pytest.warns(BncWarning, match="saturates in 6 of 480 steps"):
        check(paths, saturated)
