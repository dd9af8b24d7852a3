"""Cores with a bug planted in their Verilog."""

import re
from copy import copy

import pytest

from bnc_hw import CheckError

# The real core inside a module that passes every port on, but for those that a bug rewires.
_WRAPPER = """
module {name}(input aclk, aresetn,
    input [{beat_bits}-1:0] s_axis_tdata, input s_axis_tvalid, s_axis_tlast, m_axis_tready,
    output s_axis_tready, m_axis_tvalid, m_axis_tlast, output [{result_bits}-1:0] m_axis_tdata);
  wire ready, valid, last;
  wire [{result_bits}-1:0] data;
  reg [1:0] cycle, results;
  reg was_reset, was_valid, was_stalled;
  always @(posedge aclk) was_reset <= !aresetn;
  always @(posedge aclk) was_valid <= aresetn && valid;
  always @(posedge aclk) was_stalled <= aresetn && valid && !m_axis_tready;
  always @(posedge aclk) cycle <= aresetn ? cycle + 1'b1 : 2'd0;
  always @(posedge aclk) results <= aresetn ? results + (valid && ({taken})) : 2'd0;
  real_core core(
    .aclk(aclk), .aresetn({resetn}), .s_axis_tdata(s_axis_tdata), .s_axis_tvalid({offered}),
    .s_axis_tlast(s_axis_tlast), .s_axis_tready(ready), .m_axis_tdata(data), .m_axis_tvalid(valid),
    .m_axis_tlast(last), .m_axis_tready({taken}));
  assign s_axis_tready = {ready}, m_axis_tvalid = {valid}, m_axis_tlast = {last}, m_axis_tdata = {data};
endmodule
"""
_WIRING = {
    "resetn": "aresetn",
    "offered": "s_axis_tvalid",
    "taken": "m_axis_tready",
    **{port: port for port in ("ready", "valid", "last", "data")},
}


def edited(core, pattern, replacement, count=0):
    """A copy of the core, with a regular expression replaced in its Verilog."""
    faulty = copy(core)
    faulty.verilog = re.sub(pattern, replacement, core.verilog, count=count)
    assert faulty.verilog != core.verilog, f"the Verilog has nothing like {pattern}"
    return faulty


def rewired(core, **wiring):
    """A copy of the core, with Verilog expressions on some of its ports."""
    spec = core.spec
    faulty = edited(core, rf"module {spec.name} ?\(", "module real_core(")
    sizes = {"beat_bits": 8 * spec.beat_bytes, "result_bits": 8 * spec.result_bytes}
    faulty.verilog += _WRAPPER.format(name=spec.name, **sizes, **_WIRING | wiring)
    return faulty


def failures(core):
    """The problem of each property that is shown to fail. Proofs that only ended there are left out."""
    with pytest.raises(CheckError) as caught:
        core.prove()
    proofs = caught.value.report.proofs.items()
    return {name: proof.problem for name, proof in proofs if f"{name}: {proof.problem}" in str(caught.value)}
