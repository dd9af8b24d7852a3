"""What Yosys's cells make of symbolic bits. Whatever is undefined in Verilog gives X."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from bnc_hw.tools.proofs.design import Cell, Net, contents
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import AND, NOT, OR, XOR, Term, Terms, Word, X, number, resized

MAX_TABLE_INPUTS = 24

_VALUES = bytes.maketrans(b"01xz", bytes([0, 1, X, X]))
_BITWISE = {"$and": AND, "$or": OR, "$xor": XOR, "$xnor": bytes([1, 0, 0, 1])}

# Operators whose operands are first brought to the width of the result.
_ARITHMETIC: dict[str, Callable[[Terms, Word, Word], Word]] = {
    "$pos": lambda _, a, _b: a,
    "$not": lambda t, a, _: t.invert(a),
    "$neg": lambda t, a, _: t.subtract((), a, len(a)),
    "$add": lambda t, a, b: t.add(a, b, len(a)),
    "$sub": lambda t, a, b: t.subtract(a, b, len(a)),
}
# Operators that give one bit. Their operands have the width of the wider one.
_TESTS: dict[str, Callable[[Terms, Word, Word], Term]] = {
    "$ne": lambda t, a, b: t.differ(a, b),
    "$lt": lambda t, a, b: t.less(a, b),
    "$gt": lambda t, a, b: t.less(b, a),
    "$reduce_or": lambda t, a, _: t.any(a),
    "$reduce_bool": lambda t, a, _: t.any(a),
    "$reduce_and": lambda t, a, _: t.all(*a),
    "$reduce_xor": lambda t, a, _: reduce(lambda x, y: t.gate(XOR, x, y), a, 0),
    "$logic_and": lambda t, a, b: t.gate(AND, t.any(a), t.any(b)),
    "$logic_or": lambda t, a, b: t.gate(OR, t.any(a), t.any(b)),
}
_OPPOSITES = {
    "$eq": "$ne",
    "$ge": "$lt",
    "$le": "$gt",
    "$logic_not": "$reduce_or",
    "$reduce_xnor": "$reduce_xor",
}


class Operator(NamedTuple):
    """`function` maps the values of `inputs` to those of `outputs`."""

    inputs: Sequence[Net]
    outputs: Sequence[Net]
    function: Callable[[Word], Word]


def operator_of(terms: Terms, name: str, cell: Cell, is_read: Callable[[Net], bool]) -> Operator:
    """Top bits of the result that nothing reads are left out."""
    kind, nets = cell["type"], cell["connections"]
    if kind == "$mem_v2":
        return _read_port(terms, name, cell)
    outputs = nets.get("Y", [])
    width = max((place + 1 for place, net in enumerate(outputs) if is_read(net)), default=0)
    inputs = [net for pin in "ABS" for net in nets.get(pin, [])]
    ends = len(nets.get("A", [])), len(nets.get("A", [])) + len(nets.get("B", []))
    signs = ["1" in cell["parameters"].get(f"{pin}_SIGNED", "") for pin in "AB" if pin in nets]

    def widened(word: Word, size: int) -> Word:
        return resized(word, size, word[-1] if word and all(signs) else 0)

    def function(values: Word) -> Word:
        a, b, selects = values[: ends[0]], values[ends[0] : ends[1]], values[ends[1] :]
        if kind in ("$mux", "$pmux"):
            return _choose_one(terms, a, b, selects)[:width]
        if kind in _BITWISE:
            pairs = zip(widened(a, width), widened(b, width), strict=True)
            return tuple([terms.gate(_BITWISE[kind], *pair) for pair in pairs])
        if kind in _ARITHMETIC:
            return _ARITHMETIC[kind](terms, widened(a, width), widened(b, width))
        if kind in ("$shr", "$shl", "$shiftx") and not any(signs):
            return _shift(terms, kind, a, b, width)
        test = _OPPOSITES.get(kind, kind)
        if test not in _TESTS:
            raise ProofFailed(f"the Verilog holds a {kind} operator, which the proof does not know")
        a, b = (widened(word, max(len(a), len(b))) for word in (a, b))
        if all(signs) and test in ("$lt", "$gt"):
            a, b = (word[:-1] + terms.invert(word[-1:]) for word in (a, b))
        result = _TESTS[test](terms, a, b)
        return resized((result if test == kind else terms.gate(NOT, result),), width)

    return Operator(inputs, outputs[:width], function)


def _choose_one(terms: Terms, default: Word, choices: Word, selects: Word) -> Word:
    """A `case`. Yosys's `proc` makes sure that at most one of its selects is high."""
    result, width = default, len(default)
    for place, select in enumerate(selects):
        result = terms.choose(select, result, choices[place * width : (place + 1) * width])
    return result


def _shift(terms: Terms, kind: str, word: Word, amount: Word, width: int) -> Word:
    fill = X if kind == "$shiftx" else 0
    if kind != "$shl" and max(word) <= X and len(amount) <= MAX_TABLE_INPUTS:  # truth tables
        tables = (bytes(resized(word[place:], 1 << len(amount), fill)) for place in range(width))
        return tuple([terms.gate(table, *amount) for table in tables])
    word = resized(word, max(len(word), width), fill)
    for bit, select in enumerate(amount):
        distance = min(1 << bit, len(word))
        moved = (0,) * distance + word if kind == "$shl" else word[distance:]
        word = terms.choose(select, word, resized(moved, len(word), fill))
    return word[:width]


def memory_shape(cell: Cell) -> tuple[int, int]:
    """A memory's depth and width."""
    size, width, offset, reads, writes, clocked, address_bits = (
        int(cell["parameters"][name], 2)
        for name in ("SIZE", "WIDTH", "OFFSET", "RD_PORTS", "WR_PORTS", "RD_CLK_ENABLE", "ABITS")
    )
    if offset or clocked or reads != 1 or writes > 1 or (address_bits > MAX_TABLE_INPUTS and not writes):
        raise ProofFailed(f"the proof does not know the form of the memory {cell['parameters']['MEMID'][1:]}")
    return size, width


def _read_port(terms: Terms, name: str, cell: Cell) -> Operator:
    """A RAM starts unknown, whatever its initial contents, since a reset does not restore them."""
    (size, width), nets = memory_shape(cell), cell["connections"]
    if nets["WR_EN"]:

        def read(values: Word) -> Word:
            row, words = number(values[1:]), terms.contents.get(values[0], ())
            return words[row] if row is not None and row < len(words) else (X,) * width

        return Operator([contents(name), *nets["RD_ADDR"]], nets["RD_DATA"], read)

    bits = cell["parameters"]["INIT"][::-1].encode().translate(_VALUES)
    columns = [bits[bit::width][:size].ljust(1 << len(nets["RD_ADDR"]), bytes([X])) for bit in range(width)]

    def look_up(address: Word) -> Word:
        if (row := number(address)) is not None:
            return tuple([column[row] for column in columns])
        return tuple([terms.gate(column, *address) for column in columns])

    return Operator(nets["RD_ADDR"], nets["RD_DATA"], look_up)


def write_port(terms: Terms, name: str, cell: Cell) -> Operator:
    """It gives a RAM's next contents. An unknown address or enable spoils every word that it may reach."""
    (size, width), nets = memory_shape(cell), cell["connections"]

    def write(values: Word) -> Word:
        enables, data, address = (
            values[1 : 1 + width],
            values[1 + width : 1 + 2 * width],
            values[1 + 2 * width :],
        )
        if not any(enables):
            return values[:1]
        words = list(terms.contents.get(values[0], [(X,) * width] * size))
        known = sum(1 << place for place, bit in enumerate(address) if bit < X)
        row = sum(1 << place for place, bit in enumerate(address) if bit == 1)
        if number(address) is None:
            words = [(X,) * width if other & known == row else word for other, word in enumerate(words)]
        elif row < size:
            choices = zip(enables, words[row], data, strict=True)
            words[row] = tuple([terms.choose(enable, (old,), (new,))[0] for enable, old, new in choices])
        return (terms.memory(tuple(words)),)

    return Operator(
        [contents(name), *nets["WR_EN"], *nets["WR_DATA"], *nets["WR_ADDR"]], [(name, "next")], write
    )
