"""Sensors in separate files, joined by their time stamps."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BncWarning, InputError
from bnc_hw.data import read_dataset, read_rows
from tests.recordings import segments_of

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")

BY_FILE = {"label_from_file": True}
FAST = np.arange(0, 2000, 10)  # in milliseconds
SLOW = np.arange(30, 2000, 80)


def value(times):
    """Tells which sample was held, and looks like no counter."""
    return np.asarray(times) * 37 % 1009 - 500


def held(times, ticks):
    return [value(max(time for time in times if time <= tick)) for tick in ticks]


@pytest.fixture
def takes(tmp_path):
    def write(pattern="{label}/{sensor}.csv", sensors=None, name="time_ms", stamp=lambda times: times):
        for label in "run", "walk":
            for sensor, times in (sensors or {"acc": FAST, "gyro": SLOW}).items():
                path = tmp_path / pattern.format(label=label, sensor=sensor)
                path.parent.mkdir(parents=True, exist_ok=True)
                pd.DataFrame({name: stamp(times), "x": value(times)}).to_csv(path, index=False)
        return tmp_path

    return write


def check(folder, names=("acc.x", "gyro.x"), reading=BY_FILE, rate=50):
    """The steps start when both sensors have a value. The model's reader needs no option to get the same."""
    segments = segments_of(folder, reading=reading, rate=rate)
    ticks = range(30, 1991, 1000 // (rate or 100))
    expected = np.column_stack([held(FAST, ticks), held(SLOW, ticks)]).tolist() * 2
    layout = segments.layout
    assert (layout.names, layout.classes, layout.framing.rate) == (list(names), ("run", "walk"), rate or 100)
    assert segments.recordings.codes.tolist() == expected
    rows = read_rows(folder, layout, **BY_FILE)
    assert (rows.X.codes.tolist(), rows.y.tolist()) == (expected, segments.windows().y.tolist())
    return layout


@pytest.mark.parametrize(
    "pattern", ["{label}/{sensor}.csv", "{label}_{sensor}_1.csv", "{sensor}/{label}.csv"]
)
@pytest.mark.parametrize("rate", [50, None])
def test_each_sensor_holds_its_last_value(takes, pattern, rate):
    check(takes(pattern), rate=rate)


@pytest.mark.parametrize(
    ("name", "stamp"),
    [
        ("time", lambda times: times / 1000),
        ("time", lambda times: 1_700_000_000 * 10**9 + times * 10**6),
        ("timestamp", lambda times: pd.Timestamp("2024-05-06 10:15") + pd.to_timedelta(times, "ms")),
    ],
)
def test_stamps_of_any_kind(takes, name, stamp):
    check(takes(name=name, stamp=stamp))


@pytest.mark.parametrize(
    ("pattern", "part"), [("{label}/{sensor}.csv", "filename"), ("{label}-{sensor}.csv", "part2")]
)
def test_join_names_other_sensors(takes, pattern, part):
    folder = takes(pattern, {"ankle": FAST, "wrist": SLOW})
    check(folder, ("ankle.x", "wrist.x"), {**BY_FILE, "join": part})
    with pytest.raises(InputError, match=f"--join names .* it can be: .*{part}"):
        segments_of(folder, reading={**BY_FILE, "join": "part7"})
    with pytest.raises(InputError, match="--join is for a stream"):
        read_dataset(folder, join=part, **BY_FILE)


def test_classes_that_are_named_like_sensors_can_stay_apart(takes):
    reading = {**BY_FILE, "label": "filename", "join": "none"}
    layout = segments_of(takes(sensors={"acc": FAST, "gyro": FAST + 1}), reading=reading).layout
    assert (layout.names, layout.classes) == (["x"], ("acc", "gyro"))


def test_each_file_may_be_saved_in_its_own_way(takes):
    folder = takes(name="time", stamp=lambda times: times / 1000)
    table = pd.read_csv(folder / "walk/gyro.csv").rename(columns=str.upper)
    (folder / "walk/gyro.csv").unlink()
    table.to_csv(folder / "walk/Gyro.csv", sep=";", decimal=",", lineterminator="\r\n", index=False)
    check(folder)


def test_a_phones_other_files_are_left_out(takes, save):
    for label in "run", "walk":
        save("version,device\n3,phone\n", f"{label}/Metadata.csv")
        save("", f"{label}/Annotation.csv")
    with pytest.warns(BncWarning, match="left out .*(Metadata|Annotation).csv"):
        check(takes())


def test_a_label_in_each_file_is_one_column(takes):
    for path in (folder := takes()).glob("*/*.csv"):
        pd.read_csv(path).assign(activity=path.parent.name).to_csv(path, index=False)
    assert check(folder, reading={}).label == "activity"


def test_files_without_stamps_are_joined_only_if_equally_long(takes):
    unstamped = {"name": "y", "stamp": lambda times: value(times * 3)}
    segments = segments_of(takes(sensors={"acc": FAST, "gyro": FAST + 1}, **unstamped), reading=BY_FILE)
    assert segments.recordings.codes[:200, 3].tolist() == value(FAST + 1).tolist()
    with pytest.raises(InputError, match="no column such as time_ms"):
        segments_of(takes(**unstamped), reading=BY_FILE)


def test_a_pause_is_not_filled(takes):
    folder = takes(sensors={"acc": np.r_[FAST, FAST + 10**6], "gyro": np.r_[SLOW, SLOW + 10**6]})
    with pytest.warns(BncWarning, match="dropped steps"):
        assert segments_of(folder, reading=BY_FILE, rate=50).recordings.lengths.tolist() == [199, 199]


def test_a_sensor_that_ends_early_ends_the_recording(takes):
    with pytest.warns(BncWarning, match=r"joined only 0.96 s of 1.99 s.*end of .*gyro.csv"):
        segments_of(takes(sensors={"acc": FAST, "gyro": SLOW[:12]}), reading=BY_FILE)


@pytest.mark.parametrize(
    ("sensors", "message"),
    [
        ({"acc": FAST, "gyro": SLOW + 60_000}, r"gyro.csv starts 58.04 s after .*acc.csv ends"),
        ({"acc": np.r_[FAST, FAST], "gyro": SLOW}, "goes back"),
        ({"acc": FAST * 4, "gyro": SLOW * 4}, "has 25 steps a second, and the join needs 50"),
    ],
)
def test_what_cannot_be_joined(takes, sensors, message):
    layout = check(takes())
    with pytest.raises(InputError, match=message):
        read_rows(takes(sensors=sensors), layout)


def test_a_model_needs_all_its_sensors(takes):
    layout = check(folder := takes())
    with pytest.raises(InputError, match="lacks the model's columns"):
        read_rows(folder / "run/acc.csv", layout)
    assert segments_of(sorted(folder.glob("*/acc.csv")), reading=BY_FILE).layout.names == ["x"]


def test_every_step_of_a_burst_is_held(takes):
    folder = takes(sensors={"acc": FAST, "gyro": FAST}, stamp=lambda times: times // 50 * 50)
    assert segments_of(folder, reading=BY_FILE).recordings.codes.T.tolist() == [value(FAST).tolist() * 2] * 2


def test_a_sensor_that_both_the_folder_and_the_file_name(takes):
    check(takes("{sensor}/{label}_{sensor}.csv"))


def test_names_that_hold_each_sensors_rate(takes):
    check(takes("{label}/board_{sensor}.csv", {"acc_100.0Hz": FAST, "gyro_12.5Hz": SLOW}))


def test_one_sensor_at_several_shaft_speeds_is_not_joined(takes):
    folder = takes("{label}/{sensor}.csv", {"acc_30Hz": FAST, "acc_40Hz": FAST})
    assert len(segments_of(folder, reading={**BY_FILE, "label": "folder"}).recordings) == 4


def test_a_phones_description_of_itself_is_no_recording(takes, save):
    save("property,value\nbuild,10\n", "run/meta/device.csv")
    save("event,experiment time\nSTART,0\nPAUSE,2\n", "run/meta/time.csv")
    check(takes())


def test_files_at_different_rates_may_be_sensors(takes):
    with pytest.raises(InputError, match="pass --join filename"):
        segments_of(
            takes(sensors={"wrist": FAST, "ankle": FAST[::2]}), reading={**BY_FILE, "label": "folder"}
        )
