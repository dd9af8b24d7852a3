"""`bnc-hw build` with the real tools: bitstreams, a Vivado project, and designs that must fail."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from sklearn.datasets import load_digits

from bnc_hw import BayesNetClassifier, CheckError, Core
from bnc_hw.boards import find_board
from bnc_hw.cli import cli
from bnc_hw.rtl.uart.protocol import RESULT, SAMPLE, Frame
from bnc_hw.tools.board import bitstream
from bnc_hw.tools.board.flows import FLOWS, Placement, delay_gowin_addresses
from bnc_hw.tools.programs import run_yosys, yosys_share
from bnc_hw.tools.synthesis.devices import find_device
from tests.networks import random_quantized
from tests.surface.describe import missing_attributes, missing_keys
from tests.tools.board.simulated_board import SimulatedBoard, compile_bench

USERS_BOARD = """
from amaranth.build import Clock, Pins, Resource
from amaranth.vendor import LatticeICE40Platform
from amaranth_boards.resources import UARTResource

from bnc_hw.boards import Board


class Platform(LatticeICE40Platform):
    device, package, default_clk = "{chip}", "{package}", "clk"
    resources = [Resource("clk", 0, Pins("{pins[0]}", dir="i"), Clock({clock})), UARTResource(0, {pins[1]})]
    connectors = []


board = Board(platform=Platform, device="{device}")
"""
ICEBREAKER_PINS = """
module top(input clk, rst, rx, output tx);
  digits_board board(.clk12_0__io(clk), .uart_0__rx__io(rx), .uart_0__tx__io(tx));
endmodule
"""


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    X, y = load_digits(return_X_y=True)
    network = BayesNetClassifier(structure="naive", objective="likelihood", bins=4).fit(X, y).network_
    folder = tmp_path_factory.mktemp("digits")
    Core(network.quantize(bits=3), name="digits", arch="serial", lut_inputs=4).write(folder)
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    Core(random_quantized(0, structure="naive", columns=2, classes=2), name="top", lut_inputs=4).write(folder)
    return folder


def build(folder, board, *options):
    return CliRunner().invoke(cli, ["build", str(folder), "--board", str(board), "--json", *options])


def build_bitstream(folder, board, signature, *options):
    result = build(folder, board, *options)
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert not missing_keys(report, "synthesis", "build")
    assert signature in Path(report["bitstream"]).read_bytes()[:1000]
    assert report["fmax_mhz"] >= report["clock_mhz"]
    assert "Hold/min" not in (folder / board / "nextpnr.log").read_text()
    assert report["program_command"].endswith(report["bitstream"])

    overhead = find_board(board).overhead(Core.open(folder).spec)
    assert report["board_brams"] == report["brams"] + overhead.brams
    unpaired = report["luts"] + report["ffs"] + overhead.luts + overhead.ffs
    assert report["luts"] + overhead.luts / 2 < report["board_logic_cells"] < unpaired
    return report


def test_icebreaker_and_the_very_netlist_that_it_places(digits, tmp_path, monkeypatch):
    def keep_netlist(flow, folder, top):
        shutil.copy(folder / f"{top}.json", tmp_path / "board.json")
        return pack(flow, folder, top)

    pack = bitstream.pack
    monkeypatch.setattr(bitstream, "pack", keep_netlist)
    report = build_bitstream(digits, "icebreaker", b"\x7e\xaa\x99\x7e", "--baud", "3000000")
    assert report["netlist_samples"] > 100

    run_yosys("read_json board.json; opt_clean -purge; splitnets; write_verilog -noattr board.v", tmp_path)
    (tmp_path / "top.v").write_text(ICEBREAKER_PINS)
    sources = ["-DNO_ICE40_DEFAULT_ASSIGNMENTS", "top.v", "board.v", yosys_share() / "ice40/cells_sim.v"]
    core, rows = Core.open(digits), load_digits().data[3:5]
    with SimulatedBoard(compile_bench(core, tmp_path, sources, divisor=4)) as board:
        assert board.exchange(b"") == b""  # the power-on reset passes
        heard = board.exchange(b"".join(Frame(SAMPLE, 7, sample).encode() for sample in core.pack(rows)))
    assert heard == b"".join(Frame(RESULT, 7, bytes([digit])).encode() for digit in core.model.predict(rows))


def test_a_rom_that_synthesis_corrupts_stops_an_ice40_build(digits, tmp_path, monkeypatch):
    def corrupting(*arguments):
        netlist = map_to_cells(*arguments)
        damaged = re.sub(r'("INIT_3": ")[01x]{32}', r"\g<1>" + "x" * 32, netlist.json)
        assert damaged != netlist.json
        return replace(netlist, json=damaged)

    map_to_cells = bitstream.map_to_cells
    monkeypatch.setattr(bitstream, "map_to_cells", corrupting)
    with pytest.raises(CheckError, match="ice40 netlist"):
        Core.open(digits).build(tmp_path, board="icebreaker")
    assert not list(tmp_path.iterdir())


def test_ulx3s(digits):
    build_bitstream(digits, "ulx3s", b"LFE5U-12F")
    log = (digits / "ulx3s/nextpnr.log").read_text()
    assert len(re.findall(r"held_high_\d__io feeds TRELLIS_IO", log)) == 2


def test_tang_nano_9k(digits):
    build_bitstream(digits, "tang-nano-9k", b"1010010111000011")


def test_the_delays_on_gowin_addresses_change_no_value(tmp_path):
    text = """module top(input [11:0] a, output [35:0] q, r);
      SPX9 one(.AD({a, 2'b01}), .DO(q)), other(.AD({a[5:0], a[11:6], 2'b10}), .DO(r));
    endmodule"""
    (tmp_path / "top.v").write_text(text)
    # In place of the RAM, a cell that shows its address.
    (tmp_path / "ram.v").write_text(
        "module SPX9(input [13:0] AD, output [35:0] DO); assign DO = AD; endmodule"
    )
    run_yosys("read_verilog top.v; write_json top.json", tmp_path)
    delay_gowin_addresses(tmp_path, "top")
    script = """
        read_json top.json; select -assert-count 12 t:LUT1; rename top delayed
        read_verilog +/gowin/cells_sim.v; read_verilog -overwrite ram.v top.v
        miter -equiv -make_assert top delayed both; prep -flatten -top both; sat -verify -prove-asserts
    """
    assert "SUCCESS" in run_yosys(script, tmp_path)


def test_arty_gets_a_project_around_the_verilog_as_it_stands(tiny, tmp_path, monkeypatch):
    monkeypatch.delattr("amaranth.back.verilog._convert_rtlil_text")  # which fails on FrontEnd
    folder = shutil.copytree(tiny, tmp_path / "core")
    edited = (folder / "top.v").read_text() + "// edited\n"
    (folder / "top.v").write_text(edited)
    result = build(folder, "arty-a7")
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert report["bitstream"] is None
    assert "fmax_mhz" not in report
    assert not missing_attributes(Core.open(folder).build(tmp_path / "again", board="arty-a7"), "build")

    project = Path(report["project"]).parent
    script = Path(report["project"]).read_text()
    assert (project / "top.v").read_text() == edited
    assert "-part xc7a35ticsg324-1L" in script
    named = set(re.findall(r'(?:add_files|read_xdc) "?([\w.]+)', script))
    assert named == {path.name for path in project.iterdir()} - {"top_board.tcl"}
    assert "-period 10.0" in (project / "top_board.xdc").read_text()
    read = "read_verilog -lib +/xilinx/cells_sim.v +/xilinx/cells_xtra.v; read_verilog top.v top_board.v"
    read += "; setparam -unset SIM_DEVICE t:BUFGCTRL"  # Vivado's cell has it, and Yosys's model does not
    run_yosys(f"{read}; hierarchy -check -top top_board", shutil.copytree(project, tmp_path / "copy"))


def test_a_users_board_whose_clock_is_too_fast(tiny, tmp_path):
    chip = {"chip": "iCE40UP5K", "package": "SG48", "device": "ice40up5k", "pins": (35, 'rx="6", tx="9"')}
    (tmp_path / "fast.py").write_text(USERS_BOARD.format(**chip, clock=200e6))
    result = build(tiny, tmp_path / "fast.py")
    assert result.exit_code == 1
    assert re.search(
        r"misses timing on the fast: it reaches [\d.]+ MHz, and the clock is 200 MHz", result.stderr
    )
    assert not (tiny / "fast").exists()


def test_a_users_board_with_room_for_the_core_but_not_the_uart(tiny, tmp_path):
    chip = {"chip": "iCE40LP384", "package": "QN32", "device": "ice40hx1k", "pins": (8, 'rx="1", tx="2"')}
    (tmp_path / "small.py").write_text(USERS_BOARD.format(**chip, clock=12e6))
    result = build(tiny, tmp_path / "small.py")
    assert result.exit_code == 1, result.output
    assert re.search(r"does not fit the small: it needs \d+ logic cells of 384.*--arch serial", result.stderr)


def test_hold_violations_and_near_misses_get_further_seeds(tiny, monkeypatch):
    def meet_timing(*outcomes):
        def place(*_, seed, **__):
            return Placement(seed, *outcomes[min(seed, len(outcomes)) - 1], {}, "")

        monkeypatch.setattr(bitstream, "place", place)
        report = bitstream.BuildReport("board", 9600, 27.0, None, "")
        spec, chip = Core.open(tiny).spec, find_device("gw1nr-9")
        return bitstream._meet_timing(spec, report, chip, FLOWS["gowin"], tiny, "top", 1)

    assert meet_timing((90, 4), (26, 0), (28, 0)).seed == 3
    with pytest.raises(CheckError, match=r"hold time on 4 paths.*--seed 9"):
        meet_timing((90, 4))
    with pytest.raises(CheckError, match=r"20\.0 MHz"):
        meet_timing((20, 0), (90, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "does not exist"),
        ("board = 3", "must set `board"),
        ("def broken(:", "SyntaxError"),
        ("board = Board(platform=ICEBreakerPlatform, device='z80')", "the device must be one of"),
        ("board = Board(platform=int, device='ice40up5k')", "an Amaranth platform class"),
        ("board = Board(platform=TinyFPGABXPlatform, device='ice40hx8k')", "a UART"),
        ("board = Board(platform=ICEBreakerPlatform, device='ecp5-25k')", "its platform uses IceStorm"),
    ],
)
def test_a_faulty_board_file(tiny, tmp_path, text, message):
    imports = """
from amaranth_boards.icebreaker import ICEBreakerPlatform
from amaranth_boards.tinyfpga_bx import TinyFPGABXPlatform
from bnc_hw.boards import Board
"""
    if text:
        (tmp_path / "mine.py").write_text(imports + text)
    result = build(tiny, tmp_path / "mine.py")
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_unknown_board_is_answered_with_those_that_load(tiny):
    result = build(tiny, "icebraker")
    assert result.exit_code == 2
    names = re.search("one of (.*) or", result.stderr)[1].split(", ")
    assert {find_board(name).clock_hz for name in names} == {12e6, 25e6, 27e6, 100e6}
