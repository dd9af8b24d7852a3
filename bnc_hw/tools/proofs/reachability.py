"""Visits every state that a circuit can reach. SAT provers drown in the serial core's long counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Exploration:
    """`outputs` has each pattern of "0", "1" and "-" that the outputs showed, with its first cycle.

    `depth` is None if every state was visited, and else the cycles for which all of them were.
    """

    outputs: dict[str, int]
    states: int
    depth: int | None


class Circuit:
    """An and-inverter graph in ASCII AIGER, cut down to what its outputs depend on.

    Literal n ^ 1 is the opposite of literal n. A value is unknown where neither of the two is true, as in
    an input that is not among `controls`, or a latch with no initial value.
    """

    def __init__(self, aiger: str, controls: Sequence[str]) -> None:
        header, *lines = aiger.splitlines()
        variables, *counts = map(int, header.split()[1:6])
        rows = iter(lines)
        inputs, latches, outputs, gates = (
            [list(map(int, next(rows).split())) for _ in range(n)] for n in counts
        )
        names = {name: place for place, _, name in (row.partition(" ") for row in rows)}
        self._literals = 2 * variables + 2
        self._controls = [inputs[int(names[name][1:])][0] for name in controls]
        self._outputs = [literal for (literal,) in outputs]

        sources = {gate: operands for gate, *operands in gates} | {row[0]: row[1:2] for row in latches}
        needed, waiting = set(), list(self._outputs)
        while waiting:
            if (literal := waiting.pop() & ~1) not in needed:
                needed.add(literal)
                waiting += sources.get(literal, [])
        self._gates = [gate for gate in gates if gate[0] in needed]
        latches = [[*row, 0][:3] for row in latches if row[0] in needed]
        self._state = [latch ^ side for latch, _, _ in latches for side in (0, 1)]
        self._following = [following ^ side for _, following, _ in latches for side in (0, 1)]
        self._start = np.packbits([init == 1 - side for _, _, init in latches for side in (0, 1)]).tobytes()

    def explore(self, most_states: int, *, alarms: int) -> Exploration:
        """Breadth first, with every setting of the controls in every state.

        It ends early once one of the first `alarms` outputs can be high: a broken core has far more states.
        """
        seen, frontier = {self._start}, {self._start}
        patterns: dict[str, int] = {}
        known: set[bytes] = set()
        cycle, alarmed = 0, False
        while frontier and len(seen) <= most_states and not alarmed:
            following, outputs = self._step(frontier)
            new = [self._pattern(packed) for packed in outputs - known]
            known |= outputs
            patterns |= dict.fromkeys(new, cycle)
            alarmed = any(pattern[:alarms].strip("0") for pattern in new)
            frontier = following - seen
            seen |= frontier
            cycle += 1
        return Exploration(patterns, len(seen), cycle - 1 if frontier else None)

    def _step(self, states: set[bytes]) -> tuple[set[bytes], set[bytes]]:
        """Each literal is a Python integer, with a bit for each state under each setting of the controls."""
        settings = 1 << len(self._controls)
        runs = len(states) * settings
        packed = np.frombuffer(b"".join(states), dtype=np.uint8).reshape(len(states), -1)
        controls = np.arange(runs) // len(states) >> np.arange(len(self._controls))[:, np.newaxis] & 1
        true = [0] * self._literals
        true[1] = (1 << runs) - 1
        for literal, bits in zip(self._state, np.unpackbits(packed.T, axis=0), strict=False):
            true[literal] = _integer(np.tile(bits, settings))
        for literal, bits in zip(self._controls, controls, strict=True):
            true[literal], true[literal ^ 1] = _integer(bits), _integer(1 - bits)
        for gate, a, b in self._gates:
            true[gate], true[gate ^ 1] = true[a] & true[b], true[a ^ 1] | true[b ^ 1]
        outputs = [true[literal ^ side] for literal in self._outputs for side in (0, 1)]
        return _by_run([true[literal] for literal in self._following], runs), _by_run(outputs, runs)

    def _pattern(self, packed: bytes) -> str:
        sides = np.unpackbits(np.frombuffer(packed, dtype=np.uint8), count=2 * len(self._outputs))
        return "".join("1" if high else "0" if low else "-" for high, low in sides.reshape(-1, 2))


def _integer(bits: NDArray[np.integer]) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def _by_run(literals: list[int], runs: int) -> set[bytes]:
    """Turn one integer for each literal into one string of bits for each run."""
    rows = [literal.to_bytes(-(-runs // 8), "little") for literal in literals + [0] * (-len(literals) % 8)]
    bits = np.frombuffer(b"".join(rows), dtype=np.uint8).reshape(len(rows), -1)
    bits = np.unpackbits(bits, axis=1, count=runs, bitorder="little")
    # NumPy's packbits is slow along this axis.
    packed = np.bitwise_or.reduce([bits[place::8] * np.uint8(128 >> place) for place in range(8)])
    return set(np.ascontiguousarray(packed.T).view(f"V{len(packed)}").ravel().tolist())
