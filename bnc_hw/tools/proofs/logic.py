"""The sums' logic one bit at a time: each net as a polynomial in the nets before it."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from bnc_hw.tools.proofs.design import Cell, Design, Net
from bnc_hw.tools.proofs.results import Unproved

Terms = tuple[tuple[int, tuple[int, ...]], ...]  # each a coefficient, and the inputs that it multiplies
MOST_INPUTS = 12

_BITWISE: dict[str, Callable[[int, int], int]] = {
    "$and": lambda a, b: a & b,
    "$or": lambda a, b: a | b,
    "$xor": lambda a, b: a ^ b,
    "$not": lambda a, _: 1 - a,
    "$pos": lambda a, _: a,
}
_WORDWISE: dict[str, Callable[[int, int], int]] = {
    "$shr": lambda a, b: a >> b,
    "$eq": lambda a, b: a == b,
    "$ne": lambda a, b: a != b,
    "$logic_not": lambda a, _: a == 0,
    "$reduce_bool": lambda a, _: a != 0,
    "$reduce_or": lambda a, _: a != 0,
}
_COPY: Terms = ((1, (0,)),)
_MAJORITY: Terms = ((1, (0, 1)), (1, (0, 2)), (1, (1, 2)), (-2, (0, 1, 2)))
_SUM_BIT: Terms = ((1, (0,)), (1, (1,)), (1, (2,)), (-2, (3,)))  # two bits and a carry in, less the carry out


class Carry(NamedTuple):
    """The carry into one place of an adder. Unlike the adder's outputs it is no net."""

    adder: str
    place: int


class Logic:
    """Looks through registers, which must all move on the same enable."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._enable: Net | None = None
        self._largest_totals: dict[str, int] = {}

    def define(self, bit: Hashable) -> tuple[Sequence[Hashable], Terms]:
        """The inputs of a net or `Carry`, and its polynomial in them."""
        if isinstance(bit, Carry):
            if bit.place == 0 or self._largest_total(bit.adder) >> bit.place == 0:
                return (), ()
            return self._adder_inputs(bit.adder, bit.place - 1), _MAJORITY
        if self._design.is_register(bit):
            return [self.before_register(bit)], _COPY
        name, _, place = self._driver(bit)
        if self._design.cells[name]["type"] == "$add":
            return [*self._adder_inputs(name, place), Carry(name, place + 1)], _SUM_BIT
        inputs, table = self.truth_table(bit)
        return inputs, _polynomial(table)

    def before_register(self, net: Net) -> Net:
        enable, data = self._design.enable_and_data(net)
        if self._enable not in (None, enable):
            raise Unproved("the registers of the sums do not all stall together")
        self._enable = enable
        return data

    def truth_table(self, net: Net) -> tuple[list[Net], tuple[int, ...]]:
        """A net's inputs, lowest first, and its value for each of their patterns."""
        name, _, place = self._driver(net)
        cell = self._design.cells[name]
        kind, pins = cell["type"], cell["connections"]
        if kind == "$mux":
            return [pins["A"][place], pins["B"][place], *pins["S"]], (0, 1, 0, 1, 0, 0, 1, 1)
        if kind in _BITWISE:
            table = tuple(_BITWISE[kind](a, b) for b in (0, 1) for a in (0, 1))
            return [_operand_bit(cell, "A", place), _operand_bit(cell, "B", place)], table
        inputs = [
            net for net in dict.fromkeys(pins.get("A", []) + pins.get("B", [])) if net not in ("0", "1")
        ]
        if kind not in _WORDWISE or len(inputs) > MOST_INPUTS:
            raise Unproved(f"a sum passes through a {kind} cell, which is no addition")
        a, b = (_weights(pins.get(pin, []), inputs) for pin in "AB")
        return inputs, _word_table(kind, a, b, place)

    def _driver(self, net: Hashable) -> tuple[str, str, int]:
        if net not in self._design.drivers:
            raise Unproved("a sum takes a bit that comes from no table")
        name, _, _ = self._design.drivers[net]
        parameters = self._design.cells[name]["parameters"]
        if "1" in parameters.get("A_SIGNED", "") + parameters.get("B_SIGNED", ""):
            raise Unproved("a sum passes through signed arithmetic")
        return self._design.drivers[net]

    def _adder_inputs(self, adder: str, place: int) -> list[Hashable]:
        cell = self._design.cells[adder]
        return [_operand_bit(cell, "A", place), _operand_bit(cell, "B", place), Carry(adder, place)]

    def _largest_total(self, adder: str) -> int:
        """A carry that the operands' ranges rule out is zero, whether or not the adder has a bit for it."""
        if adder not in self._largest_totals:
            pins = self._design.cells[adder]["connections"]
            self._largest_totals[adder] = self._largest(pins["A"]) + self._largest(pins["B"])
        return self._largest_totals[adder]

    def _largest(self, word: Sequence[Net]) -> int:
        sources = []
        for place, net in enumerate(word):
            origin = net
            while self._design.is_register(origin):
                _, origin = self._design.enable_and_data(origin)
            kind = (self._design.driver(origin) or {}).get("type")
            if kind == "$add":
                adder, _, its_place = self._design.drivers[origin]
                sources.append(((adder, its_place - place), place))
            elif origin != "0" and (kind != "$shr" or any(self.truth_table(origin)[1])):
                sources.append((("", place), place))
        largest = 0
        for (adder, shift), run in groupby(sources, lambda source: source[0]):
            places = [place for _, place in run]
            mask = sum(1 << place for place in places)
            low = places[0]
            largest += min(mask, self._largest_total(adder) >> low + shift << low) if adder else mask
        return largest


def _operand_bit(cell: Cell, pin: str, place: int) -> Net:
    nets = cell["connections"].get(pin, [])
    return nets[place] if place < len(nets) else "0"


def _weights(word: Sequence[Net], inputs: Sequence[Net]) -> tuple[int, ...]:
    """A word as its constant part, then what each input adds to it."""
    return tuple(sum(1 << place for place, own in enumerate(word) if own == net) for net in ("1", *inputs))


@cache
def _word_table(kind: str, a: tuple[int, ...], b: tuple[int, ...], place: int) -> tuple[int, ...]:
    operands = [(a[0], b[0])]
    for more_a, more_b in zip(a[1:], b[1:], strict=True):
        operands += [(of_a + more_a, of_b + more_b) for of_a, of_b in operands]
    return tuple(_WORDWISE[kind](*pair) >> place & 1 for pair in operands)


@cache
def _polynomial(table: tuple[int, ...]) -> Terms:
    """The one polynomial, of degree one in each input, that has these values (a Möbius transform)."""
    inputs = range(len(table).bit_length() - 1)
    coefficients = list(table)
    for place in inputs:
        for pattern in range(len(table)):
            if pattern >> place & 1:
                coefficients[pattern] -= coefficients[pattern ^ 1 << place]
    return tuple(
        (coefficient, tuple(place for place in inputs if pattern >> place & 1))
        for pattern, coefficient in enumerate(coefficients)
        if coefficient
    )
