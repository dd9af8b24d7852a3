"""The inner loops that rank every swap of one test in a table, on rows drawn by the size of their gains."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from bnc_hw import jit

kernel = jit.kernel(nogil=True, fastmath=True, error_model="numpy")

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

WORD = 64  # tests whose outcomes share a machine word
PROPOSAL_ROWS = 1500
_DRAW_UNIT = 8  # what one draw counts for. All of them together must fit 15 bits
_ONE = 1 << 16  # in the fixed point of `draw_rows`
TINY = np.float32(1e-18)


class Votes(NamedTuple):
    """For each test: whether tables may read it, and what they have found of it."""

    allowed: NDArray[np.bool_]
    worth: Floats  # what its readers would lose without it
    promise: Floats  # what other tables would gain with it


@kernel
def propose(swap_gains: Floats, tests: Integers, votes: Votes) -> tuple[Integers, Floats]:
    """For each slot of a table, the best other test and what it gains. This also casts the table's votes."""
    proposed, merits = tests.copy(), np.empty(len(tests), dtype=np.float32)
    is_open, promise = votes.allowed.copy(), np.zeros(len(votes.allowed), dtype=np.float32)
    for test in tests:
        is_open[test] = False
    for slot in range(len(tests)):
        gains, top = swap_gains[slot], np.float32(-1)
        for test in range(len(is_open)):
            if gains[test] > top and is_open[test]:
                top, proposed[slot] = gains[test], test
        present = gains[tests[slot]]
        merits[slot] = top - present
        votes.worth[tests[slot]] += max(0, present - top)
        for test in range(len(promise)):
            promise[test] = max(promise[test], gains[test] - max(top, present))
    for test in range(len(promise)):
        votes.promise[test] += promise[test]
    return proposed, merits


@kernel
def add_swap_gains(
    outcomes: NDArray[np.uint64], gains: Floats, cells: Integers, start: float, swap_gains: Floats
) -> None:
    """Add to `swap_gains[slot, test]` about what a one-bit table gains with that test in that slot."""
    rows, step = draw_rows(gains, PROPOSAL_ROWS, start)
    inputs = len(swap_gains)
    amounts, drawn_cells = np.empty(len(rows), dtype=np.int16), np.empty(len(rows), dtype=np.uint8)
    totals = np.zeros(1 << inputs, dtype=np.int16)
    for index in range(len(rows)):
        gain = gains[rows[index]]
        amount = int(_DRAW_UNIT * max(1.0, abs(gain) / step) + 0.5)
        amounts[index], drawn_cells[index] = amount if gain > 0 else -amount, cells[rows[index]]
        totals[drawn_cells[index]] += amounts[index]

    passing, found = np.empty((1 << inputs, WORD), dtype=np.int16), np.empty(WORD, dtype=np.int16)
    for word in range(len(outcomes)):
        passing.fill(0)
        bits = outcomes[word]
        for index in range(len(rows)):
            _add_where(passing, drawn_cells[index], bits[rows[index]], amounts[index])  # type: ignore[call-arg]
        for slot in range(inputs):
            found.fill(0)
            for cell in range(1 << inputs):
                twin = cell | 1 << (inputs - 1 - slot)  # without the slot's test, these two are one
                if twin != cell:
                    total = np.int16(totals[cell] + totals[twin])
                    for lane in range(len(found)):
                        passed = np.int16(passing[cell, lane] + passing[twin, lane])
                        failed = np.int16(total - passed)
                        found[lane] += max(passed, np.int16(-passed)) + max(failed, np.int16(-failed))
            for lane in range(WORD):
                swap_gains[slot, WORD * word + lane] += found[lane] * np.float32(step / _DRAW_UNIT / 2)


@intrinsic
def _add_where(_context: Any, sums: Any, _cell: Any, _bits: Any, _amount: Any) -> Any:
    """`sums[cell, i] += amount` for each set bit `i`, in vector instructions that Numba would not find."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, cell, bits, amount = arguments
        lanes = ir.VectorType(ir.IntType(16), WORD)
        data = context.make_array(signature.args[0])(context, builder, array).data
        place = builder.gep(builder.bitcast(data, lanes.as_pointer()), [cell])
        first = builder.insert_element(lanes(None), amount, ir.IntType(32)(0))
        amounts = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WORD)(None))
        mask = builder.sext(builder.bitcast(bits, ir.VectorType(ir.IntType(1), WORD)), lanes)
        builder.store(builder.add(builder.load(place, align=2), builder.and_(mask, amounts)), place, align=2)

    return types.void(sums, types.intp, types.uint64, types.int16), generate


@kernel
def draw_rows(sizes: Floats, count: int, start: float) -> tuple[Integers, float]:
    """At most about `count` distinct rows, and a step: each is drawn with the probability |size| / step."""
    mass = np.float32(0)
    for row in range(len(sizes)):
        mass += abs(sizes[row])
    step = max(mass, TINY) / count
    scale = np.float32(_ONE / step)
    rows, drawn, position = np.empty(len(sizes), dtype=np.uint32), 0, int(start * _ONE)
    for row in range(len(sizes)):  # with no branch, which would be mispredicted
        position += int(abs(sizes[row]) * scale)
        rows[drawn] = row
        drawn += position >= _ONE
        position &= _ONE - 1
    return rows[:drawn], float(step)
