"""A part is set to give what the model learned from, or refuses it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bnc_hw
from bnc_hw import Core, InputError
from bnc_hw.learn import stream_loading
from bnc_hw.model.recordings import ROWS
from bnc_hw.rtl.sensors.planning import plan_reading
from tests.rtl.sensors.cases import layout_of, microphone_layout, model_for

STILL = layout_of("xyz", rate=100, gravity=256)


@pytest.mark.parametrize(
    ("sensor", "layout", "message"),
    [
        ("i2s", replace(STILL, framing=ROWS), "with --window"),
        ("i2s", replace(STILL, framing=replace(STILL.framing, hop=8, clips=True)), "without --clips"),
        ("i2s", microphone_layout(rate=None), "train with --rate"),
        ("i2s", microphone_layout(3), "one or two channels"),
        ("i2s", microphone_layout(sample_bits=None), "give --sensor-scale"),
        ("i2s", microphone_layout(rate=4000), "7,812.5 to 50,000 steps a second"),
        ("i2s", microphone_layout(rate=48000, clock_mhz=12), "--clock-mhz 12.288"),
        ("adxl345", layout_of("xyz", rate=60, gravity=256), "no rate within 5%"),
        ("adxl345", layout_of("xyz", rate=3200, gravity=256, clock_mhz=1), "--clock-mhz 2.82 or more"),
        ("adxl345", layout_of(["ax", "ay", "az", "gx"], rate=100), "not one axis each"),
        ("adxl345", layout_of(["mag_x", "mag_y", "mag_z"], rate=100, gravity=55), "'mag_x' is named like"),
        ("lis3dh", layout_of(["acc_x", "acc_y", "gyro_z"], rate=100, gravity=1), "'gyro_z' is named like"),
        ("adxl345", layout_of("xyz", rate=100, gravity=0.02), "gravity is 0.02"),
        ("adxl345", layout_of("xy", rate=100), "no record of gravity"),
        ("lis3dh", layout_of("xyz", rate=100, gravity=1, peak=40), "reaches 40 g"),
        (
            "lis3dh",
            replace(STILL, columns=[*STILL.columns[:2], replace(STILL.columns[2], bytes=3)]),
            "--format",
        ),
    ],
)
def test_refusals(sensor, layout, message):
    with pytest.raises(InputError, match=message):
        plan_reading(layout, sensor, None)


@pytest.mark.parametrize("clock_mhz", [4, 12, 25, 27, 100])
def test_each_boards_clock_makes_8_khz(clock_mhz):
    assert plan_reading(microphone_layout(clock_mhz=clock_mhz), "i2s", None).rate == 8000


@pytest.mark.parametrize(
    ("names", "sources"),
    [
        (["az", "ax", "ay"], (2, 0, 1)),
        (["accY", "accZ", "accX"], (1, 2, 0)),
        (["Z (g)", "Y-axis", "total_acc_x"], (2, 1, 0)),
        (["AcZ", "AcX", "AcY"], (2, 0, 1)),
        (["x0", "x1", "x2"], (0, 1, 2)),
        (["accel_z"], (2,)),
    ],
)
def test_axes_go_by_name(names, sources):
    assert plan_reading(layout_of(names, rate=100), "adxl345", 256).sources == sources


@pytest.mark.parametrize(
    ("gravity", "peak", "g", "count_value"),
    [(1020, 1900, 2, 1), (1020, 3000, 4, 2), (490, 600, 4, 1), (16300, 32767, 2, 16), (9.6, 50, 8, 0.03923)],
)
def test_gravity_tells_the_unit_and_the_peak_the_range(gravity, peak, g, count_value):
    reading = plan_reading(layout_of("xyz", rate=100, gravity=gravity, peak=peak), "lis3dh", None)
    assert f"±{g} g" in reading.settings
    assert reading.count_value == pytest.approx(count_value, rel=1e-3)


def test_options_that_do_not_go_together():
    with pytest.raises(InputError, match="leave out --reloadable"):
        Core(model_for(STILL), sensor="adxl345", reloadable=True)
    with pytest.raises(InputError, match="give --sensor too"):
        Core(model_for(STILL), sensor_scale=256)


def test_compile_refuses_before_it_learns(tmp_path, monkeypatch):
    monkeypatch.delattr(stream_loading, "choose_path")
    steps = np.random.default_rng(0).normal([0, 0, 40], 3, (2000, 3)).round()
    data = pd.DataFrame(steps, columns=list("xyz")), np.arange(2000) // 100 % 2
    with pytest.raises(InputError, match=r"gravity is (39|40)\b.*--sensor-scale"):
        bnc_hw.compile(data, tmp_path, window=20, rate=100, sensor="lis3dh")
    with pytest.raises(InputError, match="with --window"):
        bnc_hw.compile(data, tmp_path, sensor="lis3dh")
