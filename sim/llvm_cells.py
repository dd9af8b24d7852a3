"""Yosys's word-wide cells as operations of LLVM's IR."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bnc_hw.errors import ToolError

from .llvm_words import Bits, Function, resized

Cell = Mapping[str, Any]

_BITWISE = {"$and": "and", "$or": "or", "$xor": "xor"}
# Their operands are first brought to the width of the result.
_ARITHMETIC: dict[str, Callable[[Function, Bits, Bits], Bits]] = {
    "$pos": lambda _f, a, _b: a,
    "$not": lambda f, a, _b: f.invert(a),
    "$xnor": lambda f, a, b: f.invert(f.bitwise("xor", a, b)),
    "$neg": lambda f, a, b: f.add(b, a, subtract=True),
    "$add": lambda f, a, b: f.add(a, b),
    "$sub": lambda f, a, b: f.add(a, b, subtract=True),
}
# They give one bit. Their operands have the width of the wider one.
_TESTS: dict[str, Callable[[Function, Bits, Bits], Bits]] = {
    "$ne": lambda f, a, b: f.any(f.bitwise("xor", a, b)),
    "$lt": lambda f, a, b: f.less(a, b),
    "$gt": lambda f, a, b: f.less(b, a),
    "$reduce_or": lambda f, a, _b: f.any(a),
    "$reduce_bool": lambda f, a, _b: f.any(a),
    "$reduce_nand": lambda f, a, _b: f.any(f.invert(a)),
    "$reduce_xor": lambda f, a, _b: f.parity(a),
    "$logic_and": lambda f, a, b: f.bitwise("and", f.any(a), f.any(b)),
    "$logic_or": lambda f, a, b: f.any(a + b),
}
_OPPOSITES = {
    "$eq": "$ne",
    "$ge": "$lt",
    "$le": "$gt",
    "$logic_not": "$reduce_or",
    "$reduce_and": "$reduce_nand",
    "$reduce_xnor": "$reduce_xor",
}


class Unsupported(ToolError):
    """The Verilog has something that none of our cores has, such as a latch or a second clock."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"the llvm simulator cannot run Verilog with {what}: use --simulator cxxrtl or icarus"
        )


def number(cell: Cell, parameter: str) -> int:
    return int(cell["parameters"][parameter], 2)


def nets_of(cell: Cell, direction: str) -> Iterator[int]:
    for pin, its in cell.get("port_directions", {}).items():
        yield from cell["connections"][pin] if its == direction else ()


def operate(f: Function, cell: Cell, a: Bits, b: Bits, selects: Bits, width: int) -> Bits:
    """The lowest `width` bits of its result, or fewer if the others are 0."""
    kind, nets = cell["type"], cell["connections"]
    is_signed = all("1" in cell["parameters"].get(f"{pin}_SIGNED", "") for pin in "AB" if pin in nets)

    def widened(bits: Bits, size: int) -> Bits:
        return resized(bits, size, bits[-1] if bits and is_signed else 0)

    if kind in ("$mux", "$pmux"):
        result = a[:width]
        for at, select in enumerate(selects):
            result = f.choose(select, result, b[at * len(a) :][:width])
        return result
    if kind in _BITWISE:
        return f.bitwise(_BITWISE[kind], widened(a, width), widened(b, width))
    if kind in _ARITHMETIC:
        return _ARITHMETIC[kind](f, widened(a, width), widened(b, width))
    if kind in ("$shr", "$shiftx", "$shl") and not (number(cell, "A_SIGNED") or number(cell, "B_SIGNED")):
        return f.shift_left(resized(a, width), b) if kind == "$shl" else f.shift_right(a, b, width)
    if (test := _OPPOSITES.get(kind, kind)) not in _TESTS:
        raise Unsupported(f"what Yosys calls a {kind} cell")
    a, b = (widened(bits, max(len(a), len(b))) for bits in (a, b))
    if is_signed and test in ("$lt", "$gt"):
        a, b = (bits[:-1] + f.invert(bits[-1:]) for bits in (a, b))
    result = _TESTS[test](f, a, b)
    return result if test == kind else f.invert(result)
