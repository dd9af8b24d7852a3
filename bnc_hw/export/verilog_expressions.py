"""The wires of one module of a Yosys netlist, and the Verilog expressions that drive them.

Yosys's own writer gives every operator a numbered wire. Here an operator with one reader is folded into it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

Net = int | str  # a number, or a constant such as "0"
Bits = tuple[Net, ...]  # the lowest first
Cell = dict[str, Any]

MAX_NESTING = 6

_BITWISE = {"$and": "&", "$or": "|", "$xor": "^"}
_ARITHMETIC = {"$add": "+", "$sub": "-", "$mul": "*"}
_SHIFTS = {"$shift": ">>", "$shr": ">>", "$shl": "<<"}
_UNARY = {"$not": "~", "$neg": "-"}
_COMPARISONS = {"$eq": "==", "$ne": "!=", "$lt": "<", "$le": "<=", "$gt": ">", "$ge": ">="}
_REDUCTIONS = {
    "$logic_not": "!",
    "$reduce_bool": "|",
    "$reduce_or": "|",
    "$reduce_and": "&",
    "$reduce_xor": "^",
}
_BINARY = _BITWISE | _ARITHMETIC | _SHIFTS | _COMPARISONS


def pin(cell: Cell, name: str) -> Bits:
    return tuple(cell["connections"].get(name, ()))


def is_constant(bits: Bits) -> bool:
    return all(isinstance(net, str) for net in bits)


def literal(bits: Iterable[Net]) -> str:
    digits = "".join(map(str, bits))[::-1] or "0"
    return f"{len(digits)}'{'b' if len(digits) == 1 else 'h'}{int(digits, 2):x}"


class Expressions:
    """`wires` has the bits of each name so far, and `assignments` the `assign` statements."""

    def __init__(self, cells: list[Cell], ports: dict[str, Bits], aliases: dict[Bits, str]) -> None:
        self.wires = dict(ports)
        self.assignments: list[str] = []
        self._aliases = aliases  # names that are declared only if an operand is exactly their bits
        self._declared_aliases: dict[Bits, str] = {}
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
            unique = f"{name}_{copies}"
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

    def assign(self, wire: str, parts: list[tuple[Bits, Cell | None]], sign: str = "=") -> Iterator[str]:
        """Statements that give a wire these parts: one, unless a part relies on being cut to its width."""
        outer, self._target = self._target, wire
        if len(parts) > 1 and all(cell is None or _fits(cell, len(run)) for run, cell in parts):
            texts = [self._formula(cell, len(run), 1) if cell else self.read(run) for run, cell in parts]
            yield f"{wire} {sign} {_concatenation(texts)};"
        else:
            low = 0
            for run, cell in parts:
                text = (
                    self._formula(cell, len(run), 0, cut=True) if cell else self.read(run, alias=sign != "=")
                )
                yield f"{self._slice(wire, low, len(run))} {sign} {text};"
                low += len(run)
        self._target = outer

    def drive(self, wire: str, parts: list[tuple[Bits, Cell | None]]) -> None:
        statements = [f"assign {statement}" for statement in self.assign(wire, parts)]
        self.assignments += statements

    def read(self, bits: Bits, depth: int = 1, *, cut: bool = False, alias: bool = True) -> str:
        """An operand of exactly these bits. If `cut`, what Verilog computes above them does not matter."""
        if is_constant(bits):
            return literal(bits)
        runs = self.runs(bits)
        if len(runs) > 1:
            if alias and bits in self._aliases and bits not in self._declared_aliases:
                self._declared_aliases[bits] = wire = self.declare(self._aliases[bits], bits)
                self.drive(wire, self.parts(bits))
            return self._declared_aliases.get(bits) or _concatenation([self.read(run, depth) for run in runs])
        cell = self.operator(bits)
        if cell and depth < MAX_NESTING and (cut or _fits(cell, len(bits))):
            return self._formula(cell, len(bits), depth, cut=cut)
        if bits[0] not in self._places:
            cell = self._operators[self._drivers[bits[0]][0]]
            used = [place for place, net in enumerate(pin(cell, "Y")) if self._readers[net] or net in bits]
            result = pin(cell, "Y")[: used[-1] + 1]
            operation = cell["type"].split("_")[-1].strip("$")
            wire = self.declare(f"{self._target or 'enable'}_{operation}", result)
            self.place(wire)
            self.drive(wire, [(result, cell)])
        return self._slice(*self._places[bits[0]], len(bits))

    def _slice(self, wire: str, low: int, width: int) -> str:
        if width == len(self.wires[wire]):
            return wire
        return f"{wire}[{low}]" if width == 1 else f"{wire}[{low + width - 1}:{low}]"

    def _formula(self, cell: Cell, width: int, depth: int, *, cut: bool = False) -> str:
        kind = cell["type"]
        is_signed = "1" in cell["parameters"].get("A_SIGNED", "")

        def operand(name: str) -> str:
            bits = pin(cell, name)
            if kind in _BITWISE and not is_signed and pin(cell, "B" if name == "A" else "A")[-1] != "0":
                while bits[1:] and bits[-1] == "0":  # Verilog pads it again
                    bits = bits[:-1]
            if (
                is_signed and kind in _ARITHMETIC | _BITWISE | _UNARY
            ):  # one unsigned operand makes all of them unsigned
                if bits[-1] in self._drivers and len(bits) < width:
                    self._readers[bits[-1]] += 1
                bits += bits[-1:] * (width - len(bits))
            passes_cut = name != "S" and kind not in _COMPARISONS | _REDUCTIONS | _SHIFTS
            if cut and passes_cut and is_constant(bits):
                return literal(bits[:width])
            text = self.read(bits, depth + 1, cut=cut and passes_cut and len(bits) >= width)
            return f"$signed({text})" if is_signed and kind in _COMPARISONS else text

        if kind == "$mux":
            text = f"{operand('S')} ? {operand('B')} : {operand('A')}"
        elif kind in _BINARY and not (is_signed and kind in _SHIFTS):
            text = f"{operand('A')} {_BINARY[kind]} {operand('B')}"
        else:
            sign = "!" if kind == "$not" and _fits(cell, width) else (_UNARY | _REDUCTIONS)[kind]
            text = sign + re.sub(r"^[!~].*", r"(\g<0>)", operand("A"))
            if sign in "!~":
                return text
        return f"({text})" if depth else text


def _fits(cell: Cell, width: int) -> bool:
    """Whether the operator has this width by itself, and only zeros above it in a wider expression."""
    kind, widest = cell["type"], max(len(pin(cell, "A")), len(pin(cell, "B")))
    if kind in _COMPARISONS or kind in _REDUCTIONS:
        return width == 1
    return widest == width and (kind in _BITWISE or kind == "$mux" or (kind == "$not" and width == 1))


def _concatenation(lowest_first: list[str]) -> str:
    repeats = [(text, len(list(same))) for text, same in groupby(reversed(lowest_first))]
    return "{" + ", ".join(text if count == 1 else f"{{{count}{{{text}}}}}" for text, count in repeats) + "}"
