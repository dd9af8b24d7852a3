"""`bnc-hw simulate`: sound cores pass in every simulator, and each planted bug is caught and shown."""

import re
import shutil
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import BncWarning, CheckError, Core, InputError, ToolError
from tests.tools.planted import edited, rewired

ARCHITECTURES = ("parallel", "serial")


def fault_of(result):
    """The kind of a failed run's fault, which must name a sample."""
    assert (result.exit_code, result.report["passed"]) == (1, False), result.output
    assert re.search(r"first bad sample: .*\n  its wire codes: x0=-?\d+ x1=-?\d+ x2=-?\d+", result.stderr)
    return result.report["fault"]


def simulate(command, core, simulator="icarus"):
    return command("simulate", core, "--simulator", simulator, "--json")


@pytest.fixture
def only_on_path(tmp_path, monkeypatch):
    """Hides every program but the named ones."""

    def hide(*kept):
        folder = tmp_path / "bin"
        folder.mkdir()
        for name in kept:
            (folder / name).symlink_to(shutil.which(name))
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.delenv("CXX", raising=False)
        return folder

    return hide


@pytest.mark.parametrize(
    ("arch", "simulator"),
    [
        *((arch, simulator) for arch in ARCHITECTURES for simulator in ("icarus", "icarus-2005")),
        ("serial", "cxxrtl"),
        ("parallel", "amaranth"),
    ],
)
def test_a_sound_core_passes_and_leaves_its_waves(command, cores, rows, tmp_path, arch, simulator):
    core, waves = cores[arch], tmp_path / "new" / "core.vcd"
    result = command("simulate", core, "--simulator", simulator, "--waves", waves, "--json")
    assert result.exit_code == 0, result.output
    assert result.report["stress_samples"] > 10
    expected = {
        "passed": True,
        "fault": None,
        "samples": len(rows),
        "mismatches": 0,
        "accuracy": 0.75,
        "simulator": simulator,
        "netlist": None,
        "text_checked": simulator != "amaranth",
        "x_checked": simulator.startswith("icarus"),
        **{key: core.manifest[key] for key in ("latency_cycles", "interval_cycles")},
    }
    assert {key: result.report[key] for key in expected} == expected
    assert waves.read_text().count("\n#") > 2 * len(rows) * core.spec.interval_cycles


def test_icarus_reads_the_text_by_the_standard_that_was_asked_for(command, cores):
    not_system_verilog = edited(cores["parallel"], "endmodule", "wire final;\nendmodule")
    assert simulate(command, not_system_verilog, "icarus-2005").exit_code == 0
    result = simulate(command, not_system_verilog, "icarus")
    assert result.exit_code == 3
    assert "syntax error" in result.stderr


@pytest.mark.parametrize(("arch", "simulator"), [("parallel", "llvm"), ("serial", "icarus")])
def test_one_flipped_rom_bit(command, model, rows, arch, simulator):
    """The first word of the first ROM is for the first bin of x0."""
    core = Core(model, arch=arch, scores=True)
    flipped = edited(core, r"((?:table0\w*|lane0_tables)_rom\[0\] = \d+'h\w+);", r"\1 ^ 1'b1;")
    reading_it = np.flatnonzero(model.encoding.bins_of_codes(model.layout.codes(rows))[:, 0] == 0)
    result = simulate(command, flipped, simulator)
    assert fault_of(result) == "mismatch"
    assert 0 < result.report["mismatches"] == len(reading_it) < len(rows)
    assert f"data row {reading_it[0] + 1}, at full rate" in result.stderr
    assert re.search(r"gave class .* with sums \[.*\] where the golden model gives class", result.stderr)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_wrong_tie_rule(command, cores, model, rows, arch):
    highest_class_wins = edited(cores[arch], r"((?:right_wins <|is_lowest )= .*) < ", r"\1 <= ")
    sums = np.sort(model.sums_of_bins(model.encoding.bins_of_codes(model.layout.codes(rows))))
    ties = np.flatnonzero(sums[:, 0] == sums[:, 1])
    result = simulate(command, highest_class_wins)
    assert fault_of(result) == "mismatch"
    assert 0 < result.report["mismatches"] == len(ties)
    assert f"data row {ties[0] + 1}," in result.stderr


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize(("kind", "error"), [("latency", -1), ("latency", 1), ("interval", 1)])
def test_a_manifest_whose_cycles_are_off_by_one(command, cores, arch, kind, error):
    core = copy(cores[arch])
    timing = {"latency": core.spec.latency_cycles, "interval": core.spec.interval_cycles}
    promised = timing | {kind: timing[kind] + error}
    core.verilog, core.spec = core.verilog, replace(core.spec, stored_timing=tuple(promised.values()))
    result = simulate(command, core, "amaranth")
    assert fault_of(result) == kind
    assert (result.report["mismatches"], result.report[f"{kind}_cycles"]) == (0, timing[kind])
    assert f"the {kind} is {promised[kind]}" in result.stderr


BUGS = {
    "a result one cycle late": (
        {"valid": "valid && was_valid", "taken": "m_axis_tready && was_valid"},
        ("latency", "at full rate"),
    ),
    "an X in a result": ({"data": "results == 3 ? 8'hxx : data"}, ("unknown", "data row 4,")),
    "an undriven TREADY": ({"ready": "1'bz"}, ("unknown", "s_axis_tready or m_axis_tvalid is X or Z")),
    "results that stop": (
        {"valid": "valid && results != 2", "taken": "m_axis_tready && results != 2"},
        ("hang", "data row 3,"),
    ),
    "no TREADY": ({"ready": "1'b0", "offered": "1'b0"}, ("hang", "s_axis_tready stays low")),
    "no TLAST": ({"last": "1'b0"}, ("mismatch", "m_axis_tlast is 0")),
    "a made-up result": ({"valid": "valid || cycle == 2"}, ("extra", "no sample asked for")),
    "TREADY in reset": ({"ready": "ready || was_reset"}, ("reset", "in spite of reset")),
    # These show only under the stress pass's stalls, gaps and early TLAST.
    "TVALID that falls in a stall": ({"valid": "valid && !was_stalled"}, ("hold", "m_axis_tvalid fell")),
    "data that moves in a stall": ({"data": "data ^ was_stalled"}, ("hold", "changed while it waited")),
    "a class for a sample cut short": ({"data": "&data ? 8'd0 : data"}, ("mismatch", "cut short by TLAST")),
}


@pytest.mark.parametrize("bug", BUGS)
@pytest.mark.filterwarnings("ignore:class 0 has .* rows measured")  # the faulty core gives few results
def test_cocotb_catches_a_bug_on_the_ports(command, cores, bug):
    wiring, (kind, words) = BUGS[bug]
    result = simulate(command, rewired(cores["serial"], **wiring))
    assert fault_of(result) == kind
    assert words in result.stderr


def test_a_reset_in_mid_sample_that_the_core_ignores(command, cores):
    keeps_its_count = edited(
        cores["parallel"], r"if \(!aresetn\)( begin\s+(count|complete) <=)", r"if (1'b0)\1"
    )
    result = simulate(command, keeps_its_count)
    assert fault_of(result) in ("mismatch", "extra", "latency")
    assert result.report["mismatches"] == 0
    assert "after a reset" in result.stderr


def test_a_hang_ends_the_compiled_simulation_too(cores, rows, tmp_path):
    core = rewired(cores["parallel"], **BUGS["results that stop"][0])
    with pytest.raises(CheckError, match="the core hangs: a result never came") as caught:
        core.simulate(rows, simulator="cxxrtl", waves=tmp_path / "hang.vcd")
    assert caught.value.report.mismatches == len(rows) - 2
    assert "m_axis_tvalid" in (tmp_path / "hang.vcd").read_text()


def test_auto_adds_icarus_for_an_x_that_compiled_code_cannot_see(command, cores):
    zero_or_x = rewired(cores["parallel"], data="data ^ (never_set ^ never_set)")
    result = simulate(command, edited(zero_or_x, "reg was_reset,", "reg never_set, was_reset,"), "auto")
    assert fault_of(result) == "unknown"
    assert (result.report["simulator"], result.report["mismatches"]) == ("llvm", 0)
    assert "simulation with icarus failed" in result.stderr


def test_the_text_is_checked_with_no_program_on_path(command, cores, only_on_path):
    only_on_path()
    result = simulate(command, rewired(cores["parallel"], last="1'b0"), "auto")
    assert (fault_of(result), result.report["simulator"]) == ("mismatch", "llvm")


def test_a_bus_wrapper_that_no_program_can_check_is_not_called_checked(model, rows, only_on_path):
    only_on_path()
    with pytest.warns(BncWarning, match="the bus wrapper goes unchecked"):
        report = Core(model, bus="wishbone").simulate(rows)
    assert report.text_checked and not report.bus_checked


def test_waves_come_from_icarus_without_a_compiler(cores, rows, only_on_path, tmp_path):
    core, waves, folder = cores["parallel"], tmp_path / "core.vcd", only_on_path("iverilog", "vvp")
    assert core.simulate(rows[:2], waves=waves).simulator == "icarus"
    (folder / "iverilog").unlink()
    with pytest.raises(ToolError, match="--simulator amaranth for the waves"):
        core.simulate(rows, waves=waves)
    with pytest.raises(InputError, match="llvm simulator writes no waves"):
        core.simulate(rows, simulator="llvm", waves=waves)


@pytest.mark.parametrize(
    ("simulator", "remedy"),
    [
        ("cxxrtl", "apt install g++"),
        ("icarus", "apt install iverilog"),
        ("verilator", "conda-forge verilator"),
    ],
)
def test_a_missing_simulator_is_named_with_its_remedy(command, cores, only_on_path, simulator, remedy):
    only_on_path()
    result = simulate(command, cores["parallel"], simulator)
    assert (result.exit_code, result.stdout) == (3, "")
    assert remedy in result.stderr


def test_a_verilator_that_is_too_old_for_cocotb(command, cores, only_on_path):
    program = only_on_path() / "verilator"
    program.write_text("#!/bin/sh\necho Verilator 5.006 2023-01-22\n")
    program.chmod(0o755)
    result = simulate(command, cores["parallel"], "verilator")
    assert result.exit_code == 3
    assert "Verilator 5.006 is too old for cocotb, which needs 5.036" in result.stderr


def test_one_row_is_enough_and_none_is_refused(cores, rows):
    core = cores["serial"]
    report = core.simulate(rows[:1], simulator="amaranth")
    assert (report.samples, report.interval_cycles) == (1, core.spec.interval_cycles)
    assert report.class_indices.tolist() == core.model.predict(rows[:1]).tolist()
    with pytest.raises(InputError, match="no rows"):
        core.simulate(rows[:0], simulator="amaranth")
    with pytest.raises(InputError, match="not 'modelsim'"):
        core.simulate(rows, simulator="modelsim")
