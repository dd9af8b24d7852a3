"""One module of a Yosys netlist as Verilog-2005: ports, declarations, memories, logic, registers, instances.

There is no `always @*`, which SystemVerilog simulators leave at X until an input changes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bnc_hw.export.verilog_constants import Bits, Constants, is_constant, literal
from bnc_hw.export.verilog_expressions import Cell, Expressions, pin
from bnc_hw.rtl.keywords import VERILOG_KEYWORDS

MAX_COLUMNS = 110
MAX_REGISTERS_IN_A_BLOCK = 16  # Yosys takes quadratic time to read an always block
MAX_ROWS_IN_A_BLOCK = 512  # and likewise an initial block
KEEP = '(* keep = "true", preserve *) '  # for Vivado and Yosys, and for Quartus
_MEMORY_STYLE = re.compile(r"(syn_)?r[ao]m_?(style|block)")

Case = tuple[tuple[str, ...], Bits]  # the conditions on which a register takes these bits


class ModuleWriter:
    """`ports` has the order of the ports of this module and of those that it instantiates."""

    def __init__(self, name: str, netlist: Mapping[str, Any], ports: Mapping[str, list[str]]) -> None:
        self._name, self._netlist, self._port_order = name, netlist, ports
        self._ports = {port: tuple(netlist["ports"][port]["bits"]) for port in ports[name]}
        self._outputs = [port for port in self._ports if netlist["ports"][port]["direction"] == "output"]
        self._cells: list[Cell] = list(netlist["cells"].values())
        self._names: dict[Bits, str] = {}
        self._always_named: dict[str, Bits] = {}
        self._initial: dict[object, str] = {}
        self._kept: set[object] = set()
        self._constants = Constants()
        # Several instances can have a port of one name, so any other name for the same bits comes first.
        pins = {port for cell in self._cells for port in ports.get(cell["type"], ())}
        wires = [
            (_own_name(wire["attributes"].get("hdlname", path)), wire)
            for path, wire in netlist["netnames"].items()
        ]
        for wire_name, wire in sorted(wires, key=lambda each: each[0] in pins):
            self._note(wire_name, tuple(wire["bits"]), wire["attributes"])
        self._logic = Expressions(self._cells, self._ports, self._names, self._constants)
        self._registers: dict[str, Bits] = {}
        self._driven = set(self._ports) - set(self._outputs)

    def _note(self, name: str, bits: Bits, attributes: Mapping[str, str]) -> None:
        self._initial |= dict(zip(bits, reversed(attributes.get("init", "")), strict=False))
        self._constants.note_enum(bits, attributes)
        self._kept.update(bits if "keep" in attributes else ())
        if "always_named" in attributes and attributes["always_named"] not in self._ports:
            self._always_named[attributes["always_named"]] = bits
        # Amaranth's names for the members of interfaces and structs say less than the ports' own,
        # and it names each net that leaves a submodule "port".
        if (
            re.fullmatch(r"(?!.*__|port$)\w+", name)
            and not is_constant(bits)
            and self._ports.get(name) != bits
        ):
            self._names.setdefault(bits, name)

    def text(self) -> str:
        for port in self._driven:
            self._logic.place(port)
        instances = [cell for module in self._port_order for cell in self._of_type(module)]
        for cell in instances:
            self._name_outputs(cell)
        memories = sorted(self._of_type("$mem_v2"), key=lambda cell: _natural(_memory_name(cell)))
        words = [self._name_source(pin(cell, "RD_DATA"), f"{_memory_name(cell)}_word") for cell in memories]
        inputs = {
            self._name_source(pin(cell, "Q"), "unnamed"): pin(cell, "D") for cell in self._of_type("$dff")
        }
        self._registers = {name: self._logic.wires[name] for name in inputs}
        self._write_logic()
        roms = [[*self._memory(cell, word)] for cell, word in zip(memories, words, strict=True)]
        blocks = [*self._always_blocks(inputs), *([*self._instance(cell)] for cell in instances)]
        assignments = [
            line for text in sorted(self._logic.assignments, key=_natural) for line in _wrapped(text)
        ]
        sections = [[*self._localparams()], [*self._declarations()], *roms, assignments, *blocks]
        body = "\n\n".join("\n".join(lines) for lines in sections if lines)
        return (
            f"module {self._name} (\n" + ",\n".join(map(self._port, self._ports)) + f"\n);\n{body}\nendmodule"
        )

    def _of_type(self, kind: str) -> list[Cell]:
        return [cell for cell in self._cells if cell["type"] == kind]

    def _output_port(self, bits: Bits) -> str | None:
        return next(
            (port for port in self._outputs if self._ports[port] == bits and port not in self._driven), None
        )

    def _name_source(self, bits: Bits, otherwise: str, *, name: str | None = None) -> str:
        """The wire of a register, a memory or an instance's output."""
        name = name or self._names.get(bits)
        wire = self._logic.declare(name, bits) if name else self._output_port(bits)
        wire = wire or self._logic.declare(otherwise, bits)
        self._logic.place(wire)
        self._driven.add(wire)
        return wire

    def _name_outputs(self, instance: Cell) -> None:
        for port in self._port_order[instance["type"]]:
            if instance["port_directions"][port] == "output":
                self._names.pop(bits := pin(instance, port), None)
                is_generic = port.startswith("o_") or port in self._logic.wires
                self._name_source(
                    bits, f"{_block_name(instance)}_{port.removeprefix('o_')}" if is_generic else port
                )

    def _write_logic(self) -> None:
        """Each operator goes to the first named wire that holds its result."""
        logic, waiting = self._logic, []
        for name, bits in sorted(self._always_named.items(), key=lambda item: _natural(item[0])):
            logic.drive(wire := logic.declare(name, bits), logic.parts(bits, shared=True))
            logic.place(wire)
        wires = [(name, bits) for bits, name in self._names.items() if logic.is_driven(bits)]
        wires.sort(key=lambda wire: _natural(wire[0]))
        outputs = [(port, self._ports[port]) for port in self._outputs if port not in self._driven]
        for place, (name, bits) in enumerate(wires + outputs):
            parts = logic.parts(bits, shared=True)
            if place >= len(wires) or any(cell for _, cell in parts):
                wire = name if place >= len(wires) else logic.declare(name, bits)
                logic.place(wire, (net for run, cell in parts if cell for net in run))
                waiting.append((wire, parts))
        for wire, parts in waiting:
            logic.drive(wire, parts)

    def _declaration(self, name: str) -> tuple[str, str]:
        """A wire's or a register's type, and its name with its power-up value."""
        bits = self._logic.wires[name]
        kind = ("reg" if name in self._registers else "wire") + (f" [{len(bits) - 1}:0]" if bits[1:] else "")
        if self._registers.get(name):
            return kind, f"{name} = {literal(self._initial.get(net, '0').replace('x', '0') for net in bits)}"
        return kind, name

    def _keep(self, name: str) -> str:
        return "" if self._kept.isdisjoint(self._registers.get(name, ())) else KEEP

    def _port(self, name: str) -> str:
        attributes = self._netlist["netnames"][name]["attributes"].items()
        lines = [f'  (* {key} = "{value}" *)\n' for key, value in attributes if key.startswith("X_")]
        direction = "output" if name in self._outputs else "input "
        return f"{''.join(lines)}  {self._keep(name)}{direction} {' '.join(self._declaration(name))}"

    def _localparams(self) -> Iterator[str]:
        for name, bits in self._constants.localparams.items():
            yield f"  localparam [{len(bits) - 1}:0] {name} = {literal(bits)};"

    def _declarations(self) -> Iterator[str]:
        groups = defaultdict(list)
        for name in sorted(self._logic.wires.keys() - self._ports, key=_natural):
            kind, text = self._declaration(name)
            groups[self._keep(name) + kind].append(f"{text},")
        for kind, names in groups.items():
            yield from _packed([kind, *names[:-1], f"{names[-1][:-1]};"], "  ", "    ")

    def _memory(self, cell: Cell, word: str) -> Iterator[str]:
        """It has one read port, and at most one write port, of whole words."""
        name, parameters, read = _memory_name(cell), cell["parameters"], self._logic.read
        width, depth, bits = int(parameters["WIDTH"], 2), int(parameters["SIZE"], 2), parameters["INIT"][::-1]
        assert int(parameters["RD_PORTS"], 2) == 1 and len(set(pin(cell, "WR_EN"))) <= 1
        assert "1" not in parameters["RD_TRANSPARENCY_MASK"]
        attributes = cell["attributes"].items()
        styles = [f'{key} = "{value}"' for key, value in attributes if _MEMORY_STYLE.fullmatch(key)]
        if "no_rw_check" in cell["attributes"]:
            styles.append("no_rw_check")
        if styles:
            yield f"  (* {', '.join(styles)} *)"
        yield f"  reg [{width - 1}:0] {name} [0:{depth - 1}];"
        rows = [
            f"{name}[{row}] = {width}'h{int(bits[row * width : (row + 1) * width][::-1], 2):x};"
            for row in range(depth)
        ]
        for start in range(0, depth, MAX_ROWS_IN_A_BLOCK):
            yield "  initial begin"
            yield from _packed(rows[start : start + MAX_ROWS_IN_A_BLOCK], "    ", "    ")
            yield "  end"

        def clocked(enable: Bits, statement: str) -> list[str]:
            condition = "" if enable == ("1",) else f"if ({_unbracketed(self._logic.condition(enable))}) "
            return _wrapped(f"always @(posedge aclk) {condition}{statement}")

        if pin(cell, "WR_EN"):
            written = f"{name}[{read(pin(cell, 'WR_ADDR'))}] <= {read(pin(cell, 'WR_DATA'))};"
            yield from clocked(pin(cell, "WR_EN")[:1], written)
        row = f"{name}[{read(pin(cell, 'RD_ADDR'))}]"
        if "1" in parameters["RD_CLK_ENABLE"]:
            self._registers[word] = ()  # with no power-up value, as a block RAM's output has none
            yield from clocked(pin(cell, "RD_EN"), f"{word} <= {row};")
        else:
            yield from _wrapped(f"assign {word} = {row};")

    def _holds(self, register: Bits, value: Bits) -> bool:
        """Whether the value can be the register's own."""
        mux = self._mux(value)
        return value == register or bool(mux and any(self._holds(register, pin(mux, side)) for side in "AB"))

    def _mux(self, value: Bits) -> Cell | None:
        cell = self._logic.operator(value)
        return cell if cell and cell["type"] == "$mux" and pin(cell, "Y") == value else None

    def _cases(self, register: Bits, value: Bits, conditions: tuple[str, ...] = ()) -> list[Case]:
        """The multiplexers before a register as resets and enables. The first case that applies counts."""
        if value == register:
            return []
        mux = self._mux(value)
        if mux and (pin(mux, "S") == self._ports["aresetn"] or self._holds(register, value)):
            sides = [("", pin(mux, "B"), pin(mux, "A")), ("!", pin(mux, "A"), pin(mux, "B"))]
            for sign, first, second in reversed(sides) if pin(mux, "S") == self._ports["aresetn"] else sides:
                if second == register or not self._holds(register, first):
                    select = self._logic.condition(pin(mux, "S"))
                    condition = select[1:] if sign and select[0] == "!" else sign + select
                    cases = self._cases(register, first, (*conditions, condition))
                    return cases + self._cases(register, second, conditions)
        return [(conditions, value)]

    def _always_blocks(self, inputs: Mapping[str, Bits]) -> Iterator[list[str]]:
        """Registers with the same resets and enables share a block."""
        groups = defaultdict(list)
        for name in sorted(inputs, key=_natural):
            cases = self._cases(self._registers[name], inputs[name])
            updates = [self._logic.assign(name, self._logic.parts(value), "<=") for _, value in cases]
            groups[tuple(conditions for conditions, _ in cases)].append(updates)
        for branches, registers in groups.items():
            for start in range(0, len(registers) if branches else 0, MAX_REGISTERS_IN_A_BLOCK):
                lines = ["  always @(posedge aclk)"]
                for place, conditions in enumerate(branches):
                    test = _unbracketed(conditions[0]) if len(conditions) == 1 else " && ".join(conditions)
                    opening = ("end else " if place else "") + (f"if ({test}) begin" if test else "begin")
                    lines += _wrapped(opening, "    ")
                    for updates in registers[start : start + MAX_REGISTERS_IN_A_BLOCK]:
                        lines += _wrapped(updates[place], "      ")
                yield [*lines, "    end"]

    def _instance(self, cell: Cell) -> Iterator[str]:
        pins = [
            f".{port}({self._logic.read(pin(cell, port), 0)})," for port in self._port_order[cell["type"]]
        ]
        yield f"  {cell['type']} u_{_block_name(cell)} ("
        yield from _packed([*pins[:-1], pins[-1][:-1]], "    ", "    ")
        yield "  );"


def _unbracketed(operand: str) -> str:
    return operand[1:-1] if operand[0] == "(" else operand


def _block_name(instance: Cell) -> str:
    return str(instance["type"]).rpartition("__")[2]


def _own_name(path: str) -> str:
    """Without the submodules around it, or the number by which Amaranth tells equal names apart."""
    name = path.split(" ")[-1].partition("$")[0]
    return f"{name}_" if name in VERILOG_KEYWORDS else name


def _memory_name(cell: Cell) -> str:
    return _own_name(cell["parameters"]["MEMID"].lstrip("\\").split(".")[-1])


def _natural(name: str) -> list[str]:
    """A sort key by which 9 comes before 10."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _wrapped(statement: str, indent: str = "  ") -> list[str]:
    if len(indent + statement) <= MAX_COLUMNS:
        return [indent + statement]
    return list(_packed(statement.split(" "), indent, indent + "    "))


def _packed(items: Iterable[str], first_indent: str, indent: str) -> Iterator[str]:
    """As many on each line as fit."""
    line = first_indent
    for item in items:
        if line.strip() and len(line) + len(item) > MAX_COLUMNS:
            yield line.rstrip()
            line = indent
        line += f"{item} "
    yield line.rstrip()
