"""A stream core's folder: its bench, data sheet and manifest."""

import json
import re
from dataclasses import replace

import pytest

from bnc_hw import Core, InputError
from bnc_hw.reports import Report
from bnc_hw.reports.hardware import report_core
from bnc_hw.stages.front_end.model import FrontEnd
from tests.export.cases import run, run_icarus
from tests.front_ends import random_stream_model
from tests.surface.describe import missing_keys


def at_rate(model, **framing):
    windows = FrontEnd.of(model)
    return model.from_tables.with_stages(replace(windows, framing=replace(windows.framing, **framing)))


@pytest.fixture(autouse=True)
def short_bench(monkeypatch):
    monkeypatch.setattr("bnc_hw.export.inputs.MAX_BENCH_STEPS", 80)


@pytest.mark.parametrize(
    ("shape", "arch"),
    [({"window": 7, "hop": 3, "parts": 2}, "serial"), ({"window": 6, "hop": 6, "clips": True}, "parallel")],
)
def test_the_bench_and_lint_pass_and_a_wrong_term_fails(tmp_path, shape, arch):
    core = Core(random_stream_model(1, **shape), arch=arch, scores=True)
    core.write(tmp_path)
    done = run_icarus(tmp_path, "bnc.v", "bnc_tb.v")
    assert (done.returncode, done.stdout[:11]) == (0, "PASS bnc_tb")
    every_warning = ["-Wall", "-Wfuture-PROCASSINIT", "-DBNC_HW_WAIVE_PROCASSINIT"]
    assert "%Warning" not in run("verilator", "--lint-only", *every_warning, "bnc.v", cwd=tmp_path).stdout

    (tmp_path / "bnc.v").write_text(re.sub(r"(terms_rom\[\d+\] = )", r"\g<1>1'b1 ^ ", core.verilog))
    assert "the result is wrong" in run_icarus(tmp_path, "bnc.v", "bnc_tb.v").stdout


def test_the_folder_states_the_timing_and_opens_again(tmp_path):
    core = Core(at_rate(random_stream_model(0), rate=50, clock_mhz=12), arch="serial")
    core.write(tmp_path)
    manifest, sheet = (
        json.loads((tmp_path / "core.json").read_text()),
        (tmp_path / "datasheet.md").read_text(),
    )
    assert manifest["format_version"] == 2 and manifest["stream"]["window"] == 8
    assert Core.open(tmp_path).spec.timing == {key: manifest[key] for key in core.spec.timing_keys}
    assert f"at 12 MHz | {12_000_000 // manifest['interval_cycles']:,} a second" in sheet
    report_core(report := Report(), core)
    assert not missing_keys(report, "stream core")
    assert report["max_step_rate"] == 12e6 / manifest["interval_cycles"]
    assert sheet.count("\n1. ") == len(FrontEnd.of(core.model).reductions)


def test_a_core_that_its_sensor_would_outrun_is_refused(tmp_path):
    model = random_stream_model(0)
    cycles = Core(model).spec.interval_cycles
    Core(at_rate(model, rate=1e6 // cycles, clock_mhz=1)).spec.check_rate()
    with pytest.raises(InputError, match=f"cannot keep up .* takes {cycles} cycles"):
        Core(at_rate(model, rate=1e6 // cycles + 1, clock_mhz=1)).write(tmp_path)
    assert not list(tmp_path.iterdir())
