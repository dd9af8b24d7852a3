"""The wires of one module of a Yosys netlist, and the Verilog expressions that drive them.

Yosys's own writer gives every operator a numbered wire. Here an operator with one reader is folded into it.
Every operand is cut or padded to the width of its operator, so nothing rests on Verilog's rules for widths.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from bnc_hw.export.verilog_constants import Bits, Constants, Members, Net, is_constant

Cell = dict[str, Any]

MAX_NESTING = 6
MAX_TRUTH_TABLE_INPUTS = 16

_BITWISE = {"$and": "&", "$or": "|", "$xor": "^"}
_ARITHMETIC = {"$add": "+", "$sub": "-", "$mul": "*"}
_RIGHT_SHIFTS = ("$shift", "$shr")
_COMPARISONS = {"$eq": "==", "$ne": "!=", "$lt": "<", "$le": "<=", "$gt": ">", "$ge": ">="}
_REDUCTIONS = {"$reduce_bool": "|", "$reduce_or": "|", "$reduce_and": "&", "$reduce_xor": "^"}
_BINARY = _BITWISE | _ARITHMETIC


def pin(cell: Cell, name: str) -> Bits:
    return tuple(cell["connections"].get(name, ()))


class Expressions:
    """`wires` has the bits of each name so far, and `assignments` the `assign` statements."""

    def __init__(
        self, cells: list[Cell], ports: dict[str, Bits], aliases: dict[Bits, str], constants: Constants
    ) -> None:
        self._constants = constants
        self.wires = dict(ports)
        self.assignments: list[str] = []
        self._aliases = aliases  # names that are declared only if an operand is exactly their bits
        self._conditions: dict[Bits, str] = {}
        self._places: dict[Net, tuple[str, int]] = {}
        self._target = ""
        self._readers = Counter(net for bits in ports.values() for net in bits)
        for cell in cells:
            for name, direction in cell["port_directions"].items():
                self._readers.update(pin(cell, name) if direction == "input" else ())
        self._operators = [cell for cell in cells if "Y" in cell["connections"]]
        self._drivers = {
            net: (number, place)
            for number, cell in enumerate(self._operators)
            for place, net in enumerate(pin(cell, "Y"))
        }

    def is_driven(self, bits: Bits) -> bool:
        """False for a wire of which Yosys dropped an unused part."""
        return all(net in self._places or net in self._drivers or net in ("0", "1") for net in bits)

    def declare(self, name: str, bits: Bits) -> str:
        """A wire with this name, or with a number after it if that is taken."""
        unique, copies = name, 1
        while unique in self.wires:
            copies += 1
            unique = f"{name}_again{copies}"
        self.wires[unique] = bits
        return unique

    def place(self, wire: str, nets: Iterable[Net] | None = None) -> None:
        """From now on, read these of the wire's nets from it. By default, all."""
        chosen = set(self.wires[wire] if nets is None else nets)
        self._places |= {net: (wire, index) for index, net in enumerate(self.wires[wire]) if net in chosen}

    def operator(self, bits: Bits, *, shared: bool = False) -> Cell | None:
        """The unnamed operator whose result these bits are, less any top bits that nothing reads."""
        if not bits or bits[0] not in self._drivers or bits[0] in self._places:
            return None
        cell = self._operators[self._drivers[bits[0]][0]]
        result = pin(cell, "Y")
        is_whole = result[: len(bits)] == bits and not any(self._readers[net] for net in result[len(bits) :])
        return cell if is_whole and (shared or all(self._readers[net] == 1 for net in bits)) else None

    def runs(self, bits: Bits) -> list[Bits]:
        """Cut into constants, and neighbouring bits of one wire or one operator."""

        def source(at: tuple[int, Net]) -> object:
            origin = self._places.get(at[1]) or self._drivers.get(at[1])
            return origin and (origin[0], origin[1] - at[0])

        return [tuple(net for _, net in run) for _, run in groupby(enumerate(bits), source)]

    def parts(self, bits: Bits, *, shared: bool = False) -> list[tuple[Bits, Cell | None]]:
        """The runs, each with the operator to be written in its place, if it has one."""
        return [(run, self.operator(run, shared=shared)) for run in self.runs(bits)]

    def assign(self, wire: str, parts: list[tuple[Bits, Cell | None]], sign: str = "=") -> str:
        """The statement that gives a wire these parts."""
        outer, self._target = self._target, wire
        members = self._constants.enums.get(self.wires[wire])
        if sign != "=" and (members or not any(cell for _, cell in parts)):
            text = self.read(tuple(net for run, _ in parts for net in run), 0, members)
        else:
            depth = int(len(parts) > 1)
            text = _concatenation(
                [
                    self._formula(cell, len(run), depth, members) if cell else self.read(run, 1, members)
                    for run, cell in parts
                ]
            )
        self._target = outer
        return f"{wire} {sign} {text};"

    def drive(self, wire: str, parts: list[tuple[Bits, Cell | None]]) -> None:
        self.assignments.append(f"assign {self.assign(wire, parts)}")

    def read(self, bits: Bits, depth: int = 1, members: Members | None = None) -> str:
        """An operand of exactly these bits. `members` names the constants that it can be."""
        if is_constant(bits):
            return self._constants.text(bits, members)
        runs = self.runs(bits)
        if len(runs) > 1:
            mux = self.operator(runs[0]) if members and set(bits[len(runs[0]) :]) == {"0"} else None
            if mux and mux["type"] == "$mux" and pin(mux, "Y") == runs[0]:  # narrower than its enum
                return self._formula(mux, len(bits), depth, members)
            if bits not in self._aliases:
                return _concatenation([self.read(run, max(depth, 1)) for run in runs])
            wire = self._aliases[bits]
            if self.wires.get(wire) != bits:
                self._aliases[bits] = wire = self.declare(wire, bits)
                self.drive(wire, self.parts(bits))
            return wire
        cell = self.operator(bits)
        if cell and depth < MAX_NESTING:
            return self._formula(cell, len(bits), depth, members)
        if bits[0] not in self._places:
            cell = self._operators[self._drivers[bits[0]][0]]
            used = [place for place, net in enumerate(pin(cell, "Y")) if self._readers[net] or net in bits]
            result = pin(cell, "Y")[: used[-1] + 1]
            wire = self._declare_result(cell, result)
            self.place(wire)
            self.drive(wire, [(result, cell)])
        return self._slice(*self._places[bits[0]], len(bits))

    def condition(self, bit: Bits) -> str:
        """An operand for an `if`. It is written out even if several have it, as a wire would have no name."""
        if bit not in self._conditions:
            cell = self.operator(bit, shared=True)
            self._conditions[bit] = self._formula(cell, 1, 1) if cell else self.read(bit)
        return self._conditions[bit]

    def _declare_result(self, cell: Cell, bits: Bits) -> str:
        operation = cell["type"].split("_")[-1].strip("$")
        return self.declare(f"{self._target or 'condition'}_{operation}", bits)

    def _slice(self, wire: str, low: int, width: int) -> str:
        if width == len(self.wires[wire]):
            return wire
        return f"{wire}[{low}]" if width == 1 else f"{wire}[{low + width - 1}:{low}]"

    def _formula(self, cell: Cell, width: int, depth: int, members: Members | None = None) -> str:
        """The low `width` bits of an operator's result."""
        kind = cell["type"]

        def operand(name: str, members: Members | None = None) -> str:
            return self.read(self._resized(cell, name, width), depth + 1, members)

        if kind in _RIGHT_SHIFTS:
            return self._shifted_right(cell, width, depth)
        if kind == "$mux":
            select = self.read(pin(cell, "S"), depth + 1)
            text = f"{select} ? {operand('B', members)} : {operand('A', members)}"
        elif kind in _BINARY:
            bits = self._resized(cell, "A", width)
            inner = self.operator(bits)
            if inner and inner["type"] == kind:  # a + b + c needs no inner brackets
                left = self._formula(inner, width, depth)
                left = left[1:-1] if depth else left
            else:
                left = self.read(bits, depth + 1)
            text = f"{left} {_BINARY[kind]} {operand('B')}"
        elif kind == "$shl":
            text = f"{operand('A')} << {self.read(pin(cell, 'B'), depth + 1)}"
        elif kind in _COMPARISONS or (kind == "$logic_not" and pin(cell, "A")[1:]):
            text = self._comparison(cell, depth)
        elif kind in _REDUCTIONS:
            text = _prefixed(_REDUCTIONS[kind], self.read(pin(cell, "A"), depth + 1))
        elif kind == "$neg":
            text = _prefixed("-", operand("A"))
        else:
            assert kind in ("$not", "$logic_not"), kind
            return _prefixed("!" if width == 1 else "~", operand("A"))
        return f"({text})" if depth else text

    def _resized(self, cell: Cell, name: str, width: int) -> Bits:
        """An operand, cut or extended. The counts of readers follow, as they decide what is folded."""
        bits = pin(cell, name)
        padding = (bits[-1] if bits and _is_signed(cell) else "0",) * (width - len(bits))
        self._readers.subtract(bits[width:])
        self._readers.update(padding)
        return bits[:width] + padding

    def _comparison(self, cell: Cell, depth: int) -> str:
        """Yosys writes a comparison with zero as $logic_not, which has no second operand."""
        width = max(len(pin(cell, "A")), len(pin(cell, "B")))
        a, b = (self._resized(cell, name, width) for name in "AB")
        members = self._constants.enums.get(a) or self._constants.enums.get(b)
        texts = (self.read(bits, depth + 1, members) for bits in (a, b))
        sign = _COMPARISONS.get(cell["type"], "==")
        return f" {sign} ".join(f"$signed({text})" if _is_signed(cell) else text for text in texts)

    def _shifted_right(self, cell: Cell, width: int, depth: int) -> str:
        """One bit of a shifted constant is a truth table. Any other result needs a wire to be cut from."""
        assert not _is_signed(cell)
        amount = pin(cell, "B")
        if width == 1 and is_constant(pin(cell, "A")) and len(amount) <= MAX_TRUTH_TABLE_INPUTS:
            table = self._constants.truth_table(
                self._target or "condition", self._resized(cell, "A", 2 ** len(amount))
            )
            return f"{table}[{self.read(amount, depth + 1)}]"
        shifted = self._resized(cell, "A", max(width, len(pin(cell, "A"))))
        wire = self._declare_result(cell, shifted)
        self.assignments.append(f"assign {wire} = {self.read(shifted)} >> {self.read(amount)};")
        return self._slice(wire, 0, width)


def _is_signed(cell: Cell) -> bool:
    return "1" in cell["parameters"].get("A_SIGNED", "")


def _prefixed(sign: str, operand: str) -> str:
    return sign + (f"({operand})" if operand[0] in "!~" else operand)


def _concatenation(lowest_first: list[str]) -> str:
    repeats = [(text, len(list(same))) for text, same in groupby(reversed(lowest_first))]
    texts = [text if count == 1 else f"{{{count}{{{text}}}}}" for text, count in repeats]
    return texts[0] if len(texts) == 1 else "{" + ", ".join(texts) + "}"
