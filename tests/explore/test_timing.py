"""`--max-latency`, `--max-interval`, `--min-fmax` and `--max-ffs`."""

from dataclasses import replace

import pytest

import bnc_hw
from bnc_hw import CheckError, Core, InputError
from bnc_hw.explore import costing
from bnc_hw.explore.timing import Timing
from bnc_hw.options.limits import Limits
from bnc_hw.tools.synthesis.devices import DEVICES
from bnc_hw.tools.synthesis.synthesize import SynthesisReport
from tests.learn.samples import correlated_blobs
from tests.networks import random_quantized

ECP5 = DEVICES["ecp5-25k"]
CORE = Core(random_quantized(0, structure="ferns", columns=6, classes=5, bits=3), lut_inputs=4)
ROWS = {"data": correlated_blobs(400), "test": correlated_blobs(20, seed=1), "simulator": "amaranth"}
SMALL = {**ROWS, "structure": "ferns", "tables": 3, "table_inputs": 4}


def latency_for(**limits):
    return Timing(ECP5, Limits(**limits)).placed(CORE).spec.latency_cycles


def test_each_limit_moves_the_registers_its_own_way():
    assert latency_for(max_latency=3) == 3
    assert latency_for(min_fmax=20) == 1 < latency_for(min_fmax=100) < latency_for(min_fmax=200)
    assert latency_for(max_ffs=20) == 1 < latency_for(max_ffs=150) < CORE.spec.latency_cycles


def test_the_interval_is_a_limit_that_moves_no_register():
    assert Timing(ECP5, Limits(max_interval=1)).placed(CORE) is CORE
    serial = Core(CORE.model, arch="serial").spec
    enough, short = (Timing(ECP5, Limits(max_interval=serial.interval_cycles - less)) for less in (0, 1))
    enough.check(serial, None)
    assert enough.load_of(serial, 0) == 0 and short.load_of(serial, 0) > 1
    with pytest.raises(CheckError, match=f"an interval of {serial.interval_cycles} cycles"):
        short.check(serial, None)


def test_the_placer_has_the_last_word(monkeypatch):
    def slow_chip(core, device, *, place_and_route):
        assert place_and_route
        report = SynthesisReport(device.name, 100, 10, 0, 0, {}, "", fits=True)
        return replace(report, fmax_mhz=20 * core.spec.latency_cycles)

    monkeypatch.setattr(costing, "synthesize_on", slow_chip)
    assert latency_for(min_fmax=70) < 4
    core, report = Timing(ECP5, Limits(min_fmax=70)).synthesize(CORE, place_and_route=False)
    assert report.fmax_mhz == 20 * core.spec.latency_cycles >= 70

    impossible = Timing(ECP5, Limits(min_fmax=70, max_latency=3))
    core, report = impossible.synthesize(CORE, place_and_route=True)
    with pytest.raises(CheckError, match=r"3 cycles, 70 MHz on ecp5-25k: the nearest has 60\.0 MHz"):
        impossible.check(core.spec, report)


def test_compile_keeps_all_three_and_gives_the_time_to_an_answer(tmp_path):
    result = bnc_hw.compile(
        output=tmp_path, device="ecp5-25k", max_latency=3, min_fmax=120, max_ffs=80, **SMALL
    )
    assert result["latency_cycles"] <= 3 and result["fmax_mhz"] >= 120 and result["ffs"] <= 80
    assert result["latency_ns"] == pytest.approx(
        1000 * result["latency_cycles"] / result["fmax_mhz"], abs=0.06
    )


def test_a_search_keeps_them_too_and_xc7s_clock_is_called_an_estimate(tmp_path):
    result = bnc_hw.compile(output=tmp_path, max_luts=80, max_latency=2, **SMALL)
    assert result["latency_cycles"] <= 2 and result["luts"] <= 80
    assert "fmax_mhz" not in result and result["estimated_fmax_mhz"] > 50
    assert "an estimate" in dict(result.lines)["time to answer"]
    assert f"{result['latency_ns']:g} ns, an estimate" in (tmp_path / "datasheet.md").read_text()


def test_a_serial_core_cannot_move_its_registers_and_fails(tmp_path):
    with pytest.raises(CheckError, match="the nearest has a latency of"):
        bnc_hw.compile(output=tmp_path / "out", arch="serial", max_latency=3, synth=False, **SMALL)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_fmax": 100, "synth": False}, "--no-synth"),
        ({"min_fmax": 100, "device": "ecp5-25k", "place_and_route": False}, "--no-place-and-route"),
        ({"min_fmax": 100, "device": "gw1nr-9"}, "cannot be checked"),
        ({"min_fmax": float("nan")}, "min_fmax must be a number between 0"),
        ({"max_latency": 0}, "max_latency"),
    ],
)
def test_a_limit_that_cannot_be_checked_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        bnc_hw.compile(output=tmp_path, **ROWS, **options)
