"""A core's Verilog as Yosys reads it, with nothing optimized: word-wide cells, joined by numbered nets."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.tools.programs import run_yosys, work_folder
from bnc_hw.tools.proofs.results import Unproved

Net = Hashable  # a number, or one of the constants "0", "1", "x" and "z"
Cell = dict[str, Any]

# Every register becomes a $dff whose enable and reset are multiplexers before it.
_READ = """
read_verilog -nomem2reg core.v
hierarchy -check -top {name}
proc -norom
flatten -noscopeinfo
memory_collect
setattr -unset src -unset init
write_json core.json
"""


class Design:
    """Registers have no initial values here, so a proof holds whatever the state before the first reset."""

    def __init__(self, name: str, verilog: str) -> None:
        with work_folder() as folder:
            (folder / "core.v").write_text(verilog, encoding="utf-8", newline="\n")
            run_yosys(_READ.format(name=name), folder)
            module = json.loads((folder / "core.json").read_bytes())["modules"][name]
        self.ports: dict[str, Any] = module["ports"]
        self.cells: dict[str, Cell] = module["cells"]
        self.wires: dict[str, list[Net]] = {
            name: wire["bits"] for name, wire in module["netnames"].items() if not wire["hide_name"]
        }
        # For each net: its cell's name, the pin, and its place in that pin.
        self.drivers: dict[Net, tuple[str, str, int]] = {
            net: (name, pin, place)
            for name, cell in self.cells.items()
            for pin in _pins(cell, "output")
            for place, net in enumerate(cell["connections"][pin])
        }

    def port_nets(self, *names: str) -> list[Net]:
        return [net for name in names for net in self.ports[name]["bits"]]

    def find_wires(self, pattern: str) -> dict[str, list[Net]]:
        """The wires whose own name, the part after the last dot, matches. The pattern's group is the key."""
        found = ((re.fullmatch(pattern, name.split(".")[-1]), nets) for name, nets in self.wires.items())
        return {match[match.lastindex or 0]: nets for match, nets in found if match}

    def driver(self, net: Net) -> Cell | None:
        return self.cells[self.drivers[net][0]] if net in self.drivers else None

    def is_register(self, net: Net) -> bool:
        return (self.driver(net) or {}).get("type") == "$dff"

    def enable_and_data(self, register: Net) -> tuple[Net, Net]:
        """When a register's bit takes a new value, and which. A reset ahead of the enable is passed over."""
        name, _, place = self.drivers[register]
        data = net = self.cells[name]["connections"]["D"][place]
        while (mux := self.driver(net)) and mux["type"] == "$mux":
            pins, place = mux["connections"], self.drivers[net][2]
            if pins["A"][place] == register:
                return pins["S"][0], pins["B"][place]
            # Yosys folds the inverter of an active-low reset away, so its constant may be on either side.
            moving = [pins[side][place] for side in "AB" if pins[side][place] not in ("0", "1")]
            if len(moving) != 1:
                break
            [net] = moving
        return "1", data

    def rom_words(self, memory: Cell) -> NDArray[np.uint8]:
        """`(words, bits)` of a memory that is never written, and has a defined word at every address."""
        parameters = memory["parameters"]
        size, writers = int(parameters["SIZE"], 2), int(parameters["WR_PORTS"], 2)
        last = sum(1 << place for place, net in enumerate(memory["connections"]["RD_ADDR"]) if net != "0")
        if writers or "x" in parameters["INIT"] or last >= size:
            raise Unproved(f"the table {parameters['MEMID'][1:]} has an undefined entry")
        digits = np.frombuffer(parameters["INIT"][::-1].encode(), dtype=np.uint8)
        return (digits == ord("1")).astype(np.uint8).reshape(size, -1)

    def inputs(self, names: Iterable[str]) -> list[Net]:
        """What these cells read, other than their clocks."""
        return [net for name in names for net in pins(self.cells[name], "input")]

    def name_of(self, net: Net) -> str:
        names = (name for name, nets in self.wires.items() if net in nets)
        return min(names, key=lambda name: ("." not in name, len(name)), default="(unnamed)")

    def in_order(self, names: Iterable[str]) -> list[str]:
        """The cells among these that are no registers, each after those that it reads within a cycle."""
        logic = {name: self.cells[name] for name in names if self.cells[name]["type"] != "$dff"}
        graph = {}
        for name, cell in logic.items():
            read = cell["connections"]["RD_ADDR"] if cell["type"] == "$mem_v2" else pins(cell, "input")
            sources = dict.fromkeys(self.drivers[net][0] for net in read if net in self.drivers)
            graph[name] = [source for source in sources if source in logic]
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            wires = sorted(self.name_of(pins(logic[name], "output")[0]) for name in error.args[1])
            raise Unproved(f"a combinational loop runs through {wires[-1]}") from error

    def cone(self, nets: Iterable[Net], *, through_registers: bool = True) -> set[str]:
        """The cells that these nets depend on. Without `through_registers`, the first ones are the last."""
        found: set[str] = set()
        waiting = list(nets)
        while waiting:
            name, _, _ = self.drivers.get(waiting.pop(), (None, "", 0))
            if name is not None and name not in found:
                found.add(name)
                if through_registers or self.cells[name]["type"] != "$dff":
                    waiting += self.inputs([name])
        return found

    def logic_before(self, names: Iterable[str]) -> set[str]:
        """The cells between these and the registers or memories that feed them."""
        cone = self.cone(self.inputs(names), through_registers=False)
        return {name for name in cone if self.cells[name]["type"] not in ("$dff", "$mem_v2")}

    def excerpt(self, names: Iterable[str], probes: Mapping[str, list[Net]]) -> str:
        """Yosys's JSON for a module `core` of these cells alone, with the probes as further outputs."""
        ports = self.ports | {name: {"direction": "output", "bits": nets} for name, nets in probes.items()}
        cells = {name: self.cells[name] for name in sorted(names)}
        return json.dumps({"modules": {"core": {"ports": ports, "cells": cells}}})


def pins(cell: Cell, direction: str) -> list[Net]:
    """The nets on a cell's inputs or outputs, without its clocks."""
    names = (pin for pin in _pins(cell, direction) if not pin.endswith("CLK"))
    return [net for pin in names for net in cell["connections"][pin]]


def _pins(cell: Cell, direction: str) -> list[str]:
    return [pin for pin, its in cell.get("port_directions", {}).items() if its == direction]
