"""A core's Verilog as Yosys reads it, with nothing optimized: word-wide cells, joined by numbered nets."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from bnc_hw.tools.programs import run_yosys, work_folder
from bnc_hw.tools.proofs.results import ProofFailed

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
_BIT_BY_BIT = ("$mux", "$and", "$or", "$xor", "$not")


def read_design(name: str, verilog: str, probes: Mapping[str, str] | None = None) -> "Design":
    with work_folder() as folder:
        (folder / "core.v").write_text(verilog, encoding="utf-8", newline="\n")
        run_yosys(_READ.format(name=name), folder)
        return Design(json.loads((folder / "core.json").read_bytes())["modules"][name], probes or {})


def contents(memory: str) -> Net:
    """A RAM's contents count as one register, with this name for a net."""
    return memory, "contents"


class Design:
    """Registers have no initial values here, so a proof holds whatever the state before the first reset."""

    def __init__(self, module: Mapping[str, Any], probes: Mapping[str, str]) -> None:
        self.module, self.probes = module, probes
        self.ports: dict[str, Any] = module["ports"]
        self.cells: dict[str, Cell] = module["cells"]
        self.wires: dict[str, list[Net]] = {
            name: wire["bits"] for name, wire in module["netnames"].items() if not wire["hide_name"]
        }
        self.drivers = {net: name for name, cell in self.cells.items() for net in pins(cell, "output")}
        # What each register takes at the next edge, and what every other net reads within a cycle. A cell's
        # name stands for all its inputs.
        self.registers: dict[Net, Sequence[Net]] = {}
        self._reads: dict[Net, Sequence[Net]] = {}
        for name, cell in self.cells.items():
            self._connect(name, cell)

    def _connect(self, name: str, cell: Cell) -> None:
        kind, nets = cell["type"], cell["connections"]
        if kind == "$dff":
            self.registers |= {q: [d] for q, d in zip(nets["Q"], nets["D"], strict=True)}
        elif kind in _BIT_BY_BIT and all(len(nets.get(pin, nets["Y"])) == len(nets["Y"]) for pin in "AB"):
            for net, *operands in zip(nets["Y"], nets["A"], nets.get("B", nets["A"]), strict=True):
                self._reads[net] = operands + nets.get("S", [])
        else:
            self._reads |= dict.fromkeys(pins(cell, "output"), (name,))
            self._reads[name] = nets["RD_ADDR"] if kind == "$mem_v2" else pins(cell, "input")
            if nets.get("WR_EN"):
                for pin in "WR_ADDR", "WR_DATA":
                    nets[pin] = [self._while_written(net, nets["WR_EN"]) for net in nets[pin]]
                self._reads[name] = [*nets["RD_ADDR"], contents(name)]
                self.registers[contents(name)] = nets["WR_EN"] + nets["WR_ADDR"] + nets["WR_DATA"]

    def _while_written(self, net: Net, enables: Sequence[Net]) -> Net:
        """Yosys makes a write's address and data x while it is disabled. Skip that multiplexer."""
        condition, low, high = self._multiplexer(net)
        if low == "x" and all(self._multiplexer(enable)[:2] == (condition, "0") for enable in enables):
            return high
        return net

    def _multiplexer(self, net: Net) -> tuple[Net, Net, Net]:
        """The select and the two choices before a net, or else three times None."""
        if net not in self.drivers or self.cells[self.drivers[net]]["type"] != "$mux":
            return None, None, None
        nets = self.cells[self.drivers[net]]["connections"]
        place = nets["Y"].index(net)
        return nets["S"][0], nets["A"][place], nets["B"][place]

    def port_nets(self, *names: str) -> list[Net]:
        return [net for name in names for net in self.ports[name]["bits"]]

    def _named(self, role: str, names: Collection[str]) -> Iterator[tuple[str, int, slice]]:
        """Each name that has this role, with its number and its bits. A module may wrap the core's."""
        for probe in self.probes.get(role, "").split():
            path, _, bit = probe.removesuffix("]").partition("[")
            pattern = re.escape(path).replace(r"\*", r"\w*").replace(r"\#", r"(\d+)")
            bits = slice(int(bit), int(bit) + 1 or None) if bit else slice(None)
            for match in filter(None, map(re.compile(rf"(?:^|\.){pattern}$").search, names)):
                yield match.string, int(match[1]) if match.lastindex else 0, bits

    def probed_wires(self, role: str) -> list[list[Net]]:
        """Every wire that has this role. A probe only says where to look: see `rtl.probes`."""
        return [self.wires[name][bits] for name, _, bits in self._named(role, self.wires)]

    def probed_by_number(self, role: str) -> dict[int, list[Net]]:
        found = reversed([*self._named(role, self.wires)])
        return {number: self.wires[name][bits] for name, number, bits in found}

    def probe(self, role: str, *, optional: bool = False) -> list[Net]:
        nets = next(iter(self.probed_wires(role)), [])
        if not (nets or optional):
            raise self.not_found("wire", role)
        return nets

    def probed_bit(self, role: str) -> list[Net]:
        if len(nets := self.probe(role)) != 1:
            raise self.not_found("wire of one bit", role)
        return nets

    def probed_memory(self, role: str) -> Cell:
        memories = [name for name, cell in self.cells.items() if cell["type"] == "$mem_v2"]
        for name, _, _ in self._named(role, memories):
            return self.cells[name]
        raise self.not_found("memory", role)

    def not_found(self, kind: str, role: str) -> ProofFailed:
        if role not in self.probes:
            return ProofFailed(
                f"core.json has no probe {role!r}: write the core again with `bnc-hw generate`"
            )
        return ProofFailed(
            f"the Verilog has no {kind} named {self.probes[role]}: keep that name, or give the new one for "
            f"{role!r} under `probes` in core.json"
        )

    def name_of(self, net: Net) -> str:
        if isinstance(net, tuple):
            return f"the memory {net[0]}"
        names = (name for name, nets in self.wires.items() if net in nets)
        return min(names, key=lambda name: ("." not in name, len(name)), default="(unnamed)")

    def next_values(self, registers: Iterable[Net]) -> list[Net]:
        return [net for register in registers for net in self.registers[register]]

    def cone(self, nets: Iterable[Net], *, one_cycle: bool = False, stop: Collection[Net] = ()) -> set[Net]:
        """These nets and all that they depend on. It ends at the nets in `stop`, and includes those."""
        return _closure(nets, [self._reads] if one_cycle else [self._reads, self.registers], stop)

    def fan_out(self, nets: Iterable[Net], *, stop: Collection[Net] = ()) -> set[Net]:
        """These nets and all that depend on them, in any later cycle too."""
        return _closure(nets, [self.readers], stop)

    def registers_reading(self, nets: Iterable[Net]) -> set[Net]:
        """The registers whose very next value depends on these nets."""
        first = [reader for net in nets for reader in self.readers.get(net, ())]
        return _closure(first, [self.readers], self.registers) & self.registers.keys()

    @cached_property
    def readers(self) -> dict[Net, list[Net]]:
        readers = defaultdict(list)
        for reader, nets in (self._reads | self.registers).items():
            for net in nets:
                readers[net].append(reader)
        return dict(readers)

    def cells_driving(self, nets: Iterable[Net]) -> set[str]:
        return {self.drivers[net] for net in nets if net in self.drivers}

    @cached_property
    def logic(self) -> list[str]:
        """The cells that are no registers, each after those that it reads within a cycle."""
        logic = {name: cell for name, cell in self.cells.items() if cell["type"] != "$dff"}
        graph = {}
        for name, cell in logic.items():
            read = cell["connections"]["RD_ADDR"] if cell["type"] == "$mem_v2" else pins(cell, "input")
            graph[name] = [source for source in dict.fromkeys(map(self.drivers.get, read)) if source in logic]
        try:
            return list(map(str, TopologicalSorter(graph).static_order()))
        except CycleError as error:
            wires = sorted(self.name_of(pins(logic[name], "output")[0]) for name in error.args[1])
            raise ProofFailed(f"a combinational loop runs through {wires[-1]}") from error

    def between(self, source: str | None, sink: str) -> "Design":
        """The core that a stage wraps. Its streams are the probes SOURCE_data, SINK_ready and so on.

        Without a `source`, its input is this design's own.
        """
        ports = {name: self.ports[name] for name in ("aclk", "aresetn")}
        for bus, stream in ("s_axis", source), ("m_axis", sink):
            for wire in "data", "valid", "last", "ready":
                name = f"{bus}_t{wire}"
                ports[name] = {
                    "direction": self.ports[name]["direction"],
                    "bits": self.probe(f"{stream}_{wire}") if stream else self.port_nets(name),
                }
        inputs, outputs = (
            {net for port in ports.values() if port["direction"] == direction for net in port["bits"]}
            for direction in ("input", "output")
        )
        nets = self.cone(outputs, stop=inputs) - {"0", "1"}
        cells = self.cells_driving(nets - inputs)
        if not inputs.isdisjoint(net for name in cells for net in pins(self.cells[name], "output")):
            raise ProofFailed("the inner core drives its own input")
        wires = self.module["netnames"].items()
        return Design(
            {
                "ports": ports,
                "cells": {name: cell for name, cell in self.cells.items() if name in cells},
                "netnames": {name: wire for name, wire in wires if not nets.isdisjoint(wire["bits"])},
            },
            self.probes,
        )

    def excerpt(
        self, registers: Collection[Net], logic: set[Net], outputs: Mapping[str, Sequence[Net]]
    ) -> str:
        """Yosys's JSON for a module `core` that drives these nets alone, with these further outputs."""
        ports = self.ports | {name: {"direction": "output", "bits": nets} for name, nets in outputs.items()}
        names = self.cells_driving({*registers, *logic - self.registers.keys()})
        cells = {name: _with_bits(self.cells[name], registers) for name in sorted(names)}
        return json.dumps({"modules": {"core": {"ports": ports, "cells": cells}}})


def _with_bits(cell: Cell, registers: Collection[Net]) -> Cell:
    """A timer's sign must not bring the whole timer: the model checker would count through its states."""
    if cell["type"] != "$dff":
        return cell
    nets = cell["connections"]
    d, q = zip(*((d, q) for d, q in zip(nets["D"], nets["Q"], strict=True) if q in registers), strict=True)
    width = {"WIDTH": len(q)}
    return cell | {"parameters": cell["parameters"] | width, "connections": nets | {"D": d, "Q": q}}


def pins(cell: Cell, direction: str) -> list[Net]:
    """The nets on a cell's inputs or outputs, without its clocks."""
    directions = cell.get("port_directions", {}).items()
    names = (pin for pin, its in directions if its == direction and not pin.endswith("CLK"))
    return [net for pin in names for net in cell["connections"][pin]]


def _closure(
    nets: Iterable[Net], graphs: list[Mapping[Net, Sequence[Net]]], stop: Collection[Net]
) -> set[Net]:
    found: set[Net] = set()
    waiting = list(nets)
    while waiting:
        if (net := waiting.pop()) not in found:
            found.add(net)
            for graph in graphs if net not in stop else ():
                waiting += graph.get(net, ())
    return found
