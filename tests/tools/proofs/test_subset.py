"""Verilog that tools read differently is never proved, and nothing that we write is refused."""

import re
from pathlib import Path

import pytest

from bnc_hw import Core
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.subset import check_subset
from tests.tools.planted import edited

MODULE = """// {name}: a serial classifier core
module {name}(input aclk, input [1:0] a, output y);
  reg r = 1'b0; wire w; reg [1:0] rom [0:1];
  initial begin rom[0] = 2'h1; end
  {item}
endmodule
"""
# Each with a part of its message.
REFUSED = {
    "`ifdef YOSYS assign y = 0; `endif": "`ifdef",
    "`ifdef BNC_HW_WAIVE_PROCASSINIT assign y = 0; `endif": "`ifdef",
    '`include "other.v"': "`include",
    "`define ONE 1": "`define",
    "// synthesis translate_off": "pragma",
    "/*synopsys translate_off*/": "pragma",
    "// PRAGMA translate_off": "pragma",
    "// anyone synthesis_off": "pragma",
    "/* verilator public_flat_rw */": "pragma",
    "// a line that only some tools end here\rassign y = 0;": r"'\r'",
    "// altera message_off 10230": "pragma",
    "// exemplar attribute r preserve_signal true": "pragma",
    "assign r = w;": "`assign` to the reg 'r'",
    "assign w = r, {y, r} = a;": "`assign` to the reg 'r'",
    "core inner(.a(a), .y(r));": "the reg 'r' on an instance's output",
    "always @(posedge aclk) w <= r;": "`<=` to the wire 'w'",
    "localparam [1:0] A = a;": "'a'",
    "assign #1 y = 0;": "delay",
    "always @(posedge aclk) r <= #1 w;": "delay",
    "always @(posedge aclk) r = w;": "blocking",
    "always @(posedge aclk) begin r <= w; r = a[0] <= w; end": "blocking",
    "always @(posedge aclk) if (w) r <= w; else r = w;": "blocking",
    "always @(a) r <= a[0] & w;": "without a clock edge",
    "always @(*) r <= w;": "without a clock edge",
    "always @(posedge aclk or w) r <= w;": "'w'",
    "assign w = aclk; always @(posedge w) r <= a[0];": "a clock other than",
    "assign w = aclk; stage s(.aclk(w));": "a clock other than",
    "always @(posedge aclk) force r = 1;": "'force'",
    "always @(posedge aclk) release r;": "'release'",
    "always @(posedge aclk) casex (a) 2'b10: r <= 1; endcase": "'casex'",
    "always @(posedge aclk) (* full_case *) case (a) 0: r <= 1; endcase": "'(*'",
    "always @(posedge aclk) $finish;": "system task",
    "assign y = $random;": "system task",
    "assign y = 1'bx;": "1'bx",
    "assign y = w ? r : 1'hx;": "1'hx",
    "assign y = a == 2'b1?;": "2'b1?",
    "assign y = 'hz;": '"\'"',
    "assign y = a === 0;": "'==='",
    "assign y = a / a;": "'/'",
    "assign y = 4294967296 > a;": "4294967296",
    "assign y = other.r;": "undeclared",
    "assign y = implicit;": "undeclared",
    "assign (weak0, weak1) y = 0;": "'weak0'",
    "initial r = 1;": "fills no memory",
    "initial begin r = 1; end": "fills no memory",
    "initial begin rom[0] = 2'h2; end": "second initial value",
    "initial begin rom[1] = a; end": "'a'",
    'initial begin $readmemh("rom.hex", rom); end': "system task",
    "reg s = w;": "'w'",
    "(* anyconst *) reg s;": "attribute 'anyconst'",
    "wand both;": "'wand'",
    "defparam s.P = 1;": "'defparam'",
    "stage #(1) s(.a(a));": "parameter",
}


@pytest.mark.parametrize("item", REFUSED)
def test_what_tools_read_differently_is_refused_with_its_line(item):
    with pytest.raises(ProofFailed, match=rf"^core\.v, line 5: .*{re.escape(REFUSED[item])}.* is outside"):
        check_subset(MODULE.format(name="core", item=item), "core.v")


@pytest.mark.parametrize("name", ["synthesis", "verilator_core", "translate_off", "full_case"])
def test_a_name_in_a_comment_is_no_pragma(name):
    item = "assign y = w; // for #1, `ifdef and $finish in synthesis translate_off"
    check_subset(MODULE.format(name=name, item=item), "core.v")


@pytest.mark.parametrize(
    "item",
    [
        "// cadence comes from the pedal sensor",
        "// Xilinx Artix-7 board, rev B",
        "// pragmatic, but slow",
        "localparam [1:0] A = 2'h0, B = 2'h1; assign y = a == B;",
        "wire [1:0] v; assign v[r] = r; core inner(.a({r, r}), .y(w));",
    ],
)
def test_what_only_looks_like_a_fault_is_accepted(item):
    check_subset(MODULE.format(name="core", item=item), "core.v")


def test_the_remedy_for_a_comment_is_to_reword_it():
    with pytest.raises(ProofFailed, match=r"Reword or delete it$"):
        check_subset(MODULE.format(name="core", item="// synthesis takes long"), "core.v")


def test_what_yosys_wrote_for_the_first_release_is_accepted():
    module = r"""module old(a, y); input a; output y;
      (* init = 2'b0x *) wire [1:0] \core.cost ; reg signed [5:0] \core.sums$58.timer  = 6'h3f;
      assign y = \core.sums$58.timer [5] ? (* full_case = 32'd1 *) a : 1'hx;
    endmodule"""
    check_subset(module, "old.v")
    with pytest.raises(ProofFailed, match="1'hx"):
        check_subset(module.replace("a : 1'hx", "a : a == 1'hx"), "old.v")


def test_a_branch_that_yosys_does_not_read_fails_every_property(command, cores):
    branches = r"`ifdef YOSYS\n\g<0>\n`else\n  assign \1 = 1'b0;\n`endif"
    faulty = edited(cores["parallel"], r"assign (\w+) = [^;]*;", branches, count=1)
    result = command("prove", faulty, "--json", "--allow-unproved")
    assert (result.exit_code, set(result.report["proofs"].values())) == (1, {"failed"})
    assert re.search(r"bnc\.v, line \d+: the directive '`ifdef'", result.stderr)


def test_every_stored_core_is_within_the_subset():
    folders = [path.parent for path in (Path(__file__).parents[2] / "fixtures").rglob("core.json")]
    assert folders
    for folder in folders:
        check_subset(Core.open(folder).verilog, folder.name)
