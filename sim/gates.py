"""A gate-level simulator with three values, 0, 1 and X, for circuits with one clock.

It needs no compiler and no build for each netlist, so a machine with pip alone can check a bitstream's logic.
Everything without a clock is a lookup in one array of bits: a LUT, a carry, one bit of a RAM's read port.
"""

from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import product

import numpy as np
from numpy.typing import NDArray

from bnc_hw.jit import kernel

X = 2  # a net's value is 0, 1 or this. Nets 0 and 1 are the constants
Address = Sequence[tuple[int, int]]  # nets, each with what it adds to the index when it is high


def binary(nets: Iterable[int], weight: int = 1) -> list[tuple[int, int]]:
    """An address from its nets, lowest first."""
    return [(net, weight << place) for place, net in enumerate(nets)]


class Circuit:
    """Nets are numbers. One that nothing drives is X."""

    def __init__(self, nets: int) -> None:
        self.values = bytearray([0, 1] + [X] * (nets - 2))
        self.bits = bytearray()
        self.lookups: dict[int, tuple[int, Address]] = {}
        self.writes: list[tuple[int, int, int, Address]] = []
        self.registers: list[tuple[int, int]] = []
        self._tables: dict[object, int] = {}

    def net(self) -> int:
        self.values.append(X)
        return len(self.values) - 1

    def store(self, bits: bytes) -> int:
        """The index of the first of these bits."""
        self.bits += bits
        return len(self.bits) - len(bits)

    def look_up(self, start: int, address: Address, output: int | None = None) -> int:
        output = self.net() if output is None else output
        self.lookups[output] = start, address
        return output

    def gate(self, function: Callable[..., int], *inputs: int, output: int | None = None) -> int:
        key = function.__code__
        if key not in self._tables:
            patterns = product((0, 1), repeat=len(inputs))
            self._tables[key] = self.store(bytes(function(*reversed(pattern)) for pattern in patterns))
        return self.look_up(self._tables[key], binary(inputs), output)

    def mux(self, select: int, low: int, high: int, output: int | None = None) -> int:
        return self.gate(lambda select, low, high: high if select else low, select, low, high, output=output)

    def write(self, start: int, address: Address, *, enable: int, data: int) -> None:
        """On each edge, after all reads."""
        self.writes.append((enable, data, start, address))

    def register(self, output: int, data: int, *, enable: int = 1, init: int = X) -> int:
        self.values[output] = init
        self.registers.append((output, data if enable == 1 else self.mux(enable, output, data)))
        return output


class Simulator:
    """Set inputs in `values`, `settle`, read outputs from `values`, then `tick`."""

    def __init__(self, circuit: Circuit) -> None:
        self.values = np.array(circuit.values, dtype=np.uint8)
        self._bits = np.array(circuit.bits, dtype=np.uint8)
        inputs = {output: [net for net, _ in address] for output, (_, address) in circuit.lookups.items()}
        order = [net for net in TopologicalSorter(inputs).static_order() if net in inputs]
        self._lookups = _program(((net, 0), *circuit.lookups[net]) for net in order)
        self._writes = _program(((enable, data), *place) for enable, data, *place in circuit.writes)
        self._outputs, self._inputs = np.array(circuit.registers, dtype=np.uint32).reshape(-1, 2).T.copy()

    def settle(self) -> None:
        _settle(self._lookups, self.values, self._bits)

    def tick(self) -> None:
        _tick(self._writes, self._inputs, self._outputs, self.values, self._bits)


def _program(steps: Iterable[tuple]) -> NDArray[np.uint32]:
    """For each step: two nets, the index of its first bit, the size of its address, and the address."""
    words = []
    for nets, start, address in steps:
        moving = [(net, weight) for net, weight in address if net > 1]
        start += sum(weight for net, weight in address if net == 1)
        words += [*nets, start, len(moving), *(word for pair in moving for word in pair)]
    return np.array(words, dtype=np.uint32)


@kernel()
def _candidates(program: NDArray, step: int, values: NDArray) -> list[int]:
    """Every index that an address with X in it may stand for."""
    indices = [np.int64(program[step + 2])]
    for at in range(step + 4, step + 4 + 2 * program[step + 3], 2):
        value, weight = values[program[at]], program[at + 1]
        for place in range(len(indices)):
            if value == X:
                indices.append(indices[place] + weight)
            else:
                indices[place] += value * weight
    return indices  # type: ignore[return-value]


@kernel()
def _settle(program: NDArray, values: NDArray, bits: NDArray) -> None:
    step = 0
    while step < len(program):
        end = step + 4 + 2 * np.int64(program[step + 3])
        index, seen, at = np.uint64(program[step + 2]), np.uint8(0), step + 4
        while at < end:
            # Unsigned indices spare the test for a negative one, which would double the time.
            value = values[program[np.uint64(at)]]
            index += value * program[np.uint64(at + 1)]
            seen |= value
            at += 2
        if seen < X:
            values[program[step]] = bits[index]
        else:
            indices = _candidates(program, step, values)
            value = bits[indices[0]]
            for other in indices:
                value = value if bits[other] == value else np.uint8(X)
            values[program[step]] = value
        step = end  # type: ignore[assignment]


@kernel()
def _tick(writes: NDArray, inputs: NDArray, outputs: NDArray, values: NDArray, bits: NDArray) -> None:
    step = 0
    while step < len(writes):
        enable, data = values[writes[step]], values[writes[step + 1]]
        if enable:
            indices = _candidates(writes, step, values)
            for index in indices:
                is_certain = enable == 1 and len(indices) == 1
                bits[index] = data if is_certain or bits[index] == data else X
        step += 4 + 2 * writes[step + 3]
    sampled = np.empty(len(inputs), dtype=np.uint8)
    for register in range(len(inputs)):
        sampled[register] = values[inputs[register]]
    for register in range(len(inputs)):
        values[outputs[register]] = sampled[register]
