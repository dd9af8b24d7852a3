"""`simulate` checks a bus wrapper's text, and finds what is planted in it."""

import pytest

from bnc_hw import CheckError, Core
from bnc_hw.tools.simulation import bus
from tests.front_ends import random_stream_model
from tests.networks import probing_codes, random_quantized, raw_rows

MODEL = random_quantized(1, structure="naive")


@pytest.fixture(scope="module")
def cores():
    return {
        "axi-lite": Core(MODEL, bus="axi-lite", reloadable=True, beat_bytes=2, scores=True, score_bytes=3),
        "wishbone": Core(MODEL, bus="wishbone", arch="serial"),
    }


@pytest.mark.parametrize(
    ("name", "has_icarus"), [("axi-lite", True), ("wishbone", True), ("axi-lite", False)]
)
def test_the_wrapper_passes_in_icarus_or_cxxrtl(cores, name, has_icarus, monkeypatch):
    monkeypatch.setattr(bus, "has_icarus", lambda: has_icarus)
    assert bus.first_fault(cores[name].spec, cores[name].verilog) is None


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (MODEL, {"bus": "wishbone", "beat_bytes": 3, "reloadable": True}),
        (random_quantized(0, columns=30), {"bus": "axi-lite"}),
        (
            random_quantized(0, structure="naive", columns=1, classes=70),
            {"bus": "wishbone", "arch": "serial", "scores": True, "score_bytes": 3},
        ),
        (random_stream_model(0), {"bus": "axi-lite", "arch": "serial"}),
    ],
    ids=["odd beats", "a wide beat", "a long result", "a stream"],
)
def test_other_shapes_pass(model, options):
    core = Core(model, **options)
    assert bus.first_fault(core.spec, core.verilog, seed=1) is None


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("axi-lite", "(s_axi_rvalid & !s_axi_rready)", "1'b0"),
        ("axi-lite", "s_axi_awvalid & s_axi_wvalid", "s_axi_awvalid"),
        ("axi-lite", "model_hash[63:32]", "model_hash[31:0]"),
        ("axi-lite", "last <= last | i_last", "last <= i_last"),
        ("axi-lite", "(write_at_queue & word_ready)", "write_at_queue"),
        ("axi-lite", "assign core_rst = rst | restart", "assign core_rst = rst"),
        ("wishbone", "wb_cyc_i & wb_stb_i", "wb_stb_i"),
        ("wishbone", "wb_cyc_i & wb_stb_i", "wb_cyc_i"),
        ("wishbone", "assign write_lanes = wb_sel_i", "assign write_lanes = 4'hf"),
        ("wishbone", "command_next_result & result_valid", "command_next_result"),
        ("wishbone", "& enabled)", ")"),
    ],
)
def test_a_planted_fault_is_found(cores, name, right, wrong):
    core = cores[name]
    assert core.verilog.count(right) == 1
    assert bus.first_fault(core.spec, core.verilog.replace(right, wrong))


@pytest.mark.filterwarnings("ignore:column .* has categories unknown")
def test_simulate_fails_on_the_wrapper_alone(cores, tmp_path):
    cores["wishbone"].write(tmp_path)
    core = Core.open(tmp_path)
    core.verilog = core.verilog.replace("31'h424e4331", "31'h424e4332")
    with pytest.raises(CheckError, match=r"bnc_bus is wrong: .* a read at offset 0x00 gave 'read 424e4332"):
        core.simulate(raw_rows(MODEL.layout, probing_codes(MODEL)[:2]), simulator="icarus")
