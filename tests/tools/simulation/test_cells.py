"""Our models of memory cells, in every shape that Yosys gives them, against plain Python arrays."""

import json

import numpy as np
import pytest

from bnc_hw.errors import ToolError
from bnc_hw.sim.cells import build_circuit
from bnc_hw.sim.gates import Circuit, Simulator, X
from bnc_hw.tools.synthesis.devices import ICE40, XC7
from bnc_hw.tools.synthesis.synthesize import map_to_cells

MEMORY = """
  (* no_rw_check, ram_style = "{style}" *) reg [{width}-1:0] memory{n} [0:2**{bits}-1];
  initial begin {contents} end
  output reg [{width}-1:0] read{n};
  always @(posedge clock) if (writes) memory{n}[write_address[{bits}-1:0]] <= data;
  always @(posedge clock) if (reads) read{n} <= memory{n}[read_address[{bits}-1:0]];
"""
# Address bits and width. Those of up to 7 address bits go into LUTs.
SHAPES = {
    ICE40: [(8, 16), (9, 8), (10, 4), (11, 2)],
    XC7: [(5, 6), (6, 3), (7, 1), (9, 36), (9, 72), (10, 18), (11, 9), (12, 9), (13, 2), (16, 1)],
}
EXPECTED_CELLS = {ICE40: {"SB_RAM40_4K"}, XC7: {"RAM32M", "RAM64M", "RAM128X1D", "RAMB18E1", "RAMB36E1"}}


def memories_in_verilog(shapes, arrays):
    ports = "".join(f", read{n}" for n in range(len(shapes)))
    text = f"module memories(clock, writes, reads, write_address, read_address, data{ports});\n"
    text += "input clock, writes, reads; input [15:0] write_address, read_address; input [71:0] data;\n"
    for n, ((bits, width), array) in enumerate(zip(shapes, arrays, strict=True)):
        contents = " ".join(f"memory{n}[{address}] = {width}'d{word};" for address, word in array.items())
        style = "block" if bits > 7 else "distributed"
        text += MEMORY.format(n=n, bits=bits, width=width, contents=contents, style=style)
    return text + "endmodule\n"


@pytest.mark.parametrize("family", SHAPES, ids=lambda family: family.name)
def test_memories_start_with_their_contents_and_keep_what_is_written(family):
    rng, shapes = np.random.default_rng(0), SHAPES[family]

    def random_word():
        return int.from_bytes(rng.bytes(9))

    # Neighbours in one address bit, so that a wrong or missing address line shows.
    addresses = [0x5A3C ^ (1 << bit) >> 1 for bit in range(17)]
    arrays = [{at % 2**bits: random_word() % 2**width for at in addresses} for bits, width in shapes]
    netlist = map_to_cells("memories", memories_in_verilog(shapes, arrays), family)
    assert EXPECTED_CELLS[family] <= set(netlist.cells)
    module = json.loads(netlist.json)["modules"]["memories"]
    simulator, nets = Simulator(build_circuit(module)), {n: p["bits"] for n, p in module["ports"].items()}

    for cycle in range(600):
        writes = cycle > 60 and rng.random() < 0.4
        write_at, read_at, word = *rng.choice(addresses, 2).tolist(), random_word()
        inputs = {"writes": writes, "reads": not writes, "write_address": write_at, "read_address": read_at}
        for name, value in {**inputs, "data": word}.items():
            simulator.values[nets[name]] = [value >> bit & 1 for bit in range(len(nets[name]))]
        simulator.settle()
        simulator.tick()
        simulator.settle()
        if not writes:
            last_read = [array[read_at % 2**bits] for (bits, _), array in zip(shapes, arrays, strict=True)]
        for n, (bits, width) in enumerate(shapes):
            if writes:
                arrays[n][write_at % 2**bits] = word % 2**width
            found = simulator.values[nets[f"read{n}"]].tolist()
            assert found == [last_read[n] >> bit & 1 for bit in range(width)], (bits, width, cycle)


@pytest.mark.parametrize(
    ("select", "low", "high", "output"), [(0, 1, X, 1), (1, 1, X, X), (X, 1, 1, 1), (X, 0, 1, X)]
)
def test_an_x_spreads_only_where_it_matters(select, low, high, output):
    circuit = Circuit(5)
    net = circuit.mux(2, 3, 4)
    simulator = Simulator(circuit)
    simulator.values[2:5] = select, low, high
    simulator.settle()
    assert simulator.values[net] == output


def test_a_cell_without_a_model_is_refused():
    with pytest.raises(ToolError, match="DSP48E1"):
        build_circuit({"ports": {}, "cells": {"m": {"type": "DSP48E1", "connections": {"P": [2]}}}})
