"""`bnc-hw simulate --netlist`: real synthesis, then the cells against the golden model."""

import json
from dataclasses import replace

import pytest

from bnc_hw import CheckError, Core
from bnc_hw.tools.simulation.netlist import check_netlist
from bnc_hw.tools.synthesis.devices import ICE40
from bnc_hw.tools.synthesis.synthesize import map_to_cells
from tests.tools.planted import edited


@pytest.fixture(scope="module")
def in_block_ram(model):
    """A serial core whose table is put in block RAM, small as it is, and its iCE40 netlist."""
    core = Core(model, arch="serial", scores=True, lut_inputs=4)
    core = edited(
        core, r"(\(\* r[ao]m_style.*\s+)?(reg .*lane0_tables_rom \[)", r'(* rom_style = "block" *) \2'
    )
    netlist = map_to_cells("bnc", core.verilog, ICE40)
    assert ICE40.count("brams", netlist.cells) == 1
    return core, netlist


def with_rom_bits(netlist, change):
    """`change` maps the first block RAM's lowest 256 bits, as text, to others."""
    design = json.loads(netlist.json)
    cells = design["modules"]["bnc"]["cells"].values()
    parameters = next(cell["parameters"] for cell in cells if cell["type"] == "SB_RAM40_4K")
    parameters["INIT_0"] = change(parameters["INIT_0"])
    return replace(netlist, json=json.dumps(design))


@pytest.mark.parametrize(("simulator", "used"), [("auto", "gates"), ("icarus", "icarus")])
def test_an_ice40_netlist_passes_in_our_simulator_and_on_yosyss_models(
    command, in_block_ram, rows, tmp_path, simulator, used
):
    core, _ = in_block_ram
    options = (
        "--netlist",
        "--device",
        "ice40up5k",
        "--simulator",
        simulator,
        "--waves",
        tmp_path / "cells.vcd",
    )
    result = command("simulate", core, *options, "--json")
    assert result.exit_code == 0, result.output
    expected = {
        "netlist": "ice40",
        "simulator": used,
        "samples": len(rows),
        "accuracy": 0.75,
        "x_checked": True,
    }
    assert result.report.items() >= expected.items()
    assert result.report["latency_cycles"] == core.spec.latency_cycles
    assert "m_axis_tdata" in (tmp_path / "cells.vcd").read_text()


@pytest.mark.parametrize("simulator", ["auto", "icarus"])
@pytest.mark.parametrize(
    ("change", "kind"),
    [
        pytest.param(lambda bits: bits[:-1] + "x", "unknown", id="one bit lost"),
        pytest.param(lambda bits: bits[:-1] + "10"[int(bits[-1])], "mismatch", id="one bit flipped"),
    ],
)
def test_a_rom_that_synthesis_corrupted(in_block_ram, simulator, change, kind):
    core, netlist = in_block_ram
    with pytest.raises(
        CheckError, match=r"(?s)ice40 netlist failed.*first bad sample: a made-up row"
    ) as caught:
        check_netlist(core.spec, with_rom_bits(netlist, change), simulator=simulator)
    assert caught.value.report.fault == kind


def test_xc7_is_the_default_and_sees_what_only_synthesis_gets_wrong(command, cores):
    """Yosys defines SYNTHESIS, and so this core has a wrong tie rule in its netlist alone."""
    sound = cores["parallel"]
    for simulator in "auto", "icarus":
        result = command("simulate", sound, "--netlist", "--simulator", simulator)
        assert result.exit_code == 0, result.output
        assert "the xc7 netlist" in result.stdout

    faulty = edited(
        sound,
        r"(.*(?:right_wins <|is_lowest )= .*) < (.*;)",
        r"\n`ifdef SYNTHESIS\n\1 <= \2\n`else\n\1 < \2\n`endif",
    )
    assert command("simulate", faulty, "--simulator", "icarus").exit_code == 0
    result = command("simulate", faulty, "--netlist", "--json")
    assert (result.exit_code, result.report["fault"], result.report["netlist"]) == (1, "mismatch", "xc7")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--device", "xc7"], "add --netlist"),
        (["--netlist", "--device", "ecp5-25k"], "is not one of"),
        (["--netlist", "--simulator", "cxxrtl"], "a netlist's simulator must be one of"),
    ],
)
def test_choices_that_cannot_work(command, cores, options, message):
    result = command("simulate", cores["parallel"], *options)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("clock", ["posedge aresetn", "negedge aclk"])
def test_our_simulator_sees_a_wrong_clock(cores, clock):
    dead = edited(cores["parallel"], "posedge aclk", clock, count=1)
    with pytest.raises(CheckError, match="not on the rising edge of aclk"):
        check_netlist(dead.spec, map_to_cells("bnc", dead.verilog, ICE40))
