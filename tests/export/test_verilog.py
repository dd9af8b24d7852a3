"""The Verilog as a reviewer reads it, and beside other people's files."""

import re
from pathlib import Path

import pytest

from bnc_hw import Core
from bnc_hw.rtl.axi import AxiCore
from bnc_hw.rtl.block import Hierarchy
from tests.export.cases import run
from tests.networks import random_quantized

BLOCKS = {
    "fast": ["input", "binning", "tables", "sums", "argmin", "output"],
    "lean": ["input", "binning", "store", "tables", "sums", "argmin", "output"],
}
USER = """{directives}
module top(input wire clock, output wire valid);
  fast core(.aclk(clock), .aresetn(1'b1), .s_axis_tdata(), .s_axis_tvalid(1'b1), .s_axis_tlast(1'b0),
    .s_axis_tready(), .m_axis_tdata(), .m_axis_tvalid(valid), .m_axis_tlast(), .m_axis_tready(1'b1));
endmodule
"""


def test_the_top_only_joins_blocks_that_each_open_with_a_comment(parallel_core, serial_core):
    for core in parallel_core, serial_core:
        name, text = core.spec.name, core.verilog
        assert re.findall(r"^module (\w+)", text, re.MULTILINE)[0] == name
        assert re.findall(rf"// Latency: \d+ cycles?\.\nmodule {name}__(\w+)", text) == BLOCKS[name]
        top = text[text.index(f"module {name} (") : text.index("endmodule")]
        assert re.findall(r" u_(\w+) \(", top) == BLOCKS[name]
        assert not re.search(r"\b(assign|always|reg)\b", top)
        assert not re.search(r"\\|\$|\b_\w", re.sub("//.*", "", text))  # no escaped or numbered name
        assert re.search(r"reg [^;]*class1", text)
    assert re.search(r"reg [^;]*\bcol0_x0_", parallel_core.verilog)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"logic_depth": 3, "beat_bytes": 2},
        {"arch": "serial"},
        {"arch": "serial", "lanes": 2, "beat_bytes": 9},
    ],
    ids=str,
)
@pytest.mark.parametrize("shape", [{"structure": "tan", "sum_bits": 3}, {"structure": "ferns"}], ids=str)
def test_the_blocks_latencies_add_up_to_the_cores(shape, options):
    spec = Core(random_quantized(2, **shape), **options).spec
    blocks = Hierarchy(AxiCore(spec), "core").blocks.values()
    assert sum(block.latency for block in blocks) == spec.latency_cycles


@pytest.mark.parametrize("directives", ["", "`timescale 1ns/1ps\n`default_nettype none"])
@pytest.mark.parametrize("files", [("top.v", "fast.v"), ("fast.v", "top.v")])
def test_it_suits_files_with_any_directives_in_either_order(parallel_core, tmp_path, directives, files):
    parallel_core.write(tmp_path)
    (tmp_path / "top.v").write_text(USER.format(directives=directives))
    run("verilator", "--lint-only", "--top-module", "top", *files, cwd=tmp_path)
    run("iverilog", "-g2005", "-o", "top.vvp", *files, cwd=tmp_path)
    assert re.findall(r"^ *`(\w+)", parallel_core.verilog, re.MULTILINE) == ["ifdef", "endif"]


def test_a_core_named_like_anothers_stage_does_not_clash(parallel_core, tmp_path):
    parallel_core.write(tmp_path / "a")
    Core(parallel_core.model, name="fast_sums").write(tmp_path / "b")
    run("iverilog", "-o", "both.vvp", "a/fast.v", "b/fast_sums.v", cwd=tmp_path)


def test_a_rom_in_luts_says_so_to_each_vendor(parallel_core):
    styles = 'rom_block = "logic", rom_style = "distributed", romstyle = "logic", syn_romstyle = "logic"'
    assert f"(* {styles} *)" in parallel_core.verilog
    assert set(re.findall(r"\(\* keep.*?\*\)", parallel_core.verilog)) == {'(* keep = "true", preserve *)'}
    assert parallel_core.synthesize(device="ice40hx8k", place_and_route=False).brams == 0


def test_the_flat_module_of_the_first_release_is_still_proved():
    report = Core.open(Path(__file__).parents[1] / "fixtures/format_1/core").prove()
    assert len(report.proofs) >= 7
    assert report.complete
