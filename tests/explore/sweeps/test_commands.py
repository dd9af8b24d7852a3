"""`bnc-hw sweep` with the real tools, and `bnc-hw pick`."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from bnc_hw import BncWarning, Core
from bnc_hw.cli import cli
from bnc_hw.explore import SweepResult
from tests.explore.sweeps.samples import save, table

FIRST_FORMAT = Path(__file__).parents[2] / "fixtures/format_1/sweep"
SWEEP = "sweep rows.csv -o out --structure ferns --table-inputs 2 --shared-tables no --bits 1 --lanes 1 "


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("rows.csv")
    save("test.csv", 50, seed=1)


def run(command, exit_code=0):
    result = CliRunner().invoke(cli, command, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def test_the_report_is_named_after_the_data_file(ran):
    run(SWEEP + "--tables 1 --no-synth")
    assert SweepResult.open("out").document["data_name"] == "rows.csv"
    assert "<title>rows.csv: accuracy against area on xc7<" in Path("out/report.html").read_text("utf-8")


def test_the_front_is_synthesized_and_its_pick_becomes_that_very_core(ran):
    command = SWEEP + "--tables 1,3 --test test.csv --device ice40hx8k --simulator icarus --json"
    points = json.loads(run(command).stdout)["points"]
    assert {point["source"] for point in points} == {"estimated", "synthesized"}
    front = [point for point in points if point["pareto"]]
    assert {(p["source"], p["samples"], p["mismatches"], p["fits"]) for p in front} == {
        ("synthesized", 50, 0, True)
    }

    picked = json.loads(run("pick out -o core --json").stdout)
    report = Core.open("core").synthesize(device="ice40hx8k", place_and_route=False)
    assert (picked["luts"], picked["ffs"], picked["pareto"]) == (report.luts, report.ffs, True)
    assert json.loads(Path("core/facts.json").read_text())["fmax_mhz"] == picked["fmax_mhz"] > 10

    ran.clear()
    limit = max(point["fmax_mhz"] for point in front) + 1
    refusal = run(f"{command} --max-interval 1 --min-fmax {limit}", exit_code=1)
    assert {point["status"] for point in json.loads(refusal.stdout)["points"]} == {"too slow"}
    assert "error: no point is on the front (it reaches" in refusal.stderr
    assert ran == []


def test_the_table_marks_estimates_and_says_what_to_do_next(ran):
    Path("axes.toml").write_text("[ferns]\ntables = [2]\nbits = [4]")
    lines = run(SWEEP + "--axes axes.toml --no-synth").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:3]] == ["ferns-2x2-1bit-parallel", "ferns-2x2-1bit-serial1"]
    assert lines[1].count("~") == 4
    assert lines[1].split()[-2:] == ["estimated", "pick"]
    assert lines[-1].endswith("bnc-hw pick out ferns-2x2-1bit-parallel -o core")

    assert "not simulated" in run("pick out ferns-2x2-1bit-serial1 -o core --name tiny").stdout
    assert (Core.open("core").spec.name, Core.open("core").spec.arch) == ("tiny", "serial")
    assert "luts" not in json.loads(Path("core/facts.json").read_text())
    assert "Is it ferns-2x2-1bit-serial1?" in run("pick out ferns-2x2-1bit-serial -o core", 2).stderr
    assert "holds no finished sweep" in run("pick core -o other", 2).stderr
    assert "'x' is not a valid integer" in run(SWEEP + "--tables 1,x", 2).stderr


@pytest.mark.filterwarnings("ignore:.*may have been edited")
def test_a_sweep_stored_in_the_first_format_still_opens(ran):
    """Never regenerate this folder: it stands for what users have on their disks."""
    shutil.copytree(FIRST_FORMAT, "out")
    with pytest.warns(BncWarning, match="made with another bnc_hw"):
        picked = json.loads(run("pick out -o core --json").stdout)
    assert Core.open("core").model.accuracy(*table(50, seed=1)) == picked["accuracy"] > 0.5
    run(SWEEP + "--tables 1 --test test.csv --no-synth")
    assert ran.count("train") == 1
    assert SweepResult.open("out").pick["id"] == picked["id"]
