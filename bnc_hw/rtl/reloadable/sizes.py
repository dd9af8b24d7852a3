"""How large a model a reloadable core can hold. Every width in its circuit comes from here."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model.number_format import MAX_SUM_BITS
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.capacity import DESCRIPTIONS, MOST
from bnc_hw.rtl.reloadable.program import FIRST_TEST, Program
from bnc_hw.rtl.target import Target

PIPELINE_CYCLES = 16  # the latencies of binner, tables and argmin
SPARE_CYCLES = 1 / 8  # of those that the first model takes


@dataclass(frozen=True)
class Capacity:
    """What a core has, or what a model needs. `DESCRIPTIONS` says what each one counts."""

    comparisons: int
    tests: int
    wiring: int
    table_bits: int
    sum_bits: int
    cycles: int

    @classmethod
    def needed_by(cls, program: Program) -> Self:
        return cls(
            comparisons=len(program.comparisons),
            tests=max(1, len(program.tests)),
            wiring=len(program.wiring),
            table_bits=program.table_bits,
            sum_bits=max(1, program.model.max_sum.bit_length()),
            cycles=len(program.comparisons) + program.steps + PIPELINE_CYCLES,
        )

    @property
    def wiring_bits(self) -> int:
        return bits_for(FIRST_TEST + self.tests)


def capacity_for(needs: Capacity, asked: Any, comparison_bits: int, target: Target) -> Capacity:
    """What was `asked`, and otherwise the needs with the room that costs next to nothing."""
    given, factor = given_sizes(asdict(needs), asked)
    least = Capacity(*(math.ceil(factor * count) for count in asdict(needs).values()))

    # A block RAM is an even number of bits wide.
    tests = given.get("tests", (1 << max(8, round_up(least.wiring_bits, 2))) - FIRST_TEST)
    sum_bits = needs.sum_bits + math.ceil(math.log2(factor)) + 1
    roomy = {
        "comparisons": _filling_blocks(least.comparisons, comparison_bits, target),
        "tests": tests,
        "wiring": _filling_blocks(least.wiring, bits_for(FIRST_TEST + tests), target),
        "table_bits": 8 * _filling_blocks(math.ceil(least.table_bits / 8), 8, target),
        "sum_bits": min(MAX_SUM_BITS, max(8, round_up(sum_bits, 4))),
        "cycles": round_up(math.ceil((1 + SPARE_CYCLES) * least.cycles), 16),
    }
    sizes = within_limits(roomy | given)
    return Capacity(**sizes | {"table_bits": round_up(sizes["table_bits"], 8)})


def given_sizes(needs: Mapping[str, int], asked: Any) -> tuple[dict[str, int], float]:
    """The sizes among these that were asked for and hold the model, and the factor for the others."""
    given = {name: int(asked[name]) for name in needs if isinstance(asked, Mapping) and name in asked}
    for name in [name for name, count in given.items() if count < needs[name]]:
        message = f"the model needs {name}={needs[name]}, so the capacity is above {given.pop(name)}"
        warnings.warn(message, BncWarning, stacklevel=1)
    return given, float(asked) if isinstance(asked, Real) else 1.0


def within_limits(sizes: dict[str, int]) -> dict[str, int]:
    for name, count in sizes.items():
        if count > MOST[name]:
            raise InputError(
                f"a reloadable core of {count:,} {DESCRIPTIONS[name]} is over the limit of {MOST[name]:,}: "
                "use a smaller model or a lower --capacity"
            )
    return sizes


def round_up(count: int, step: int) -> int:
    return -(-count // step) * step


def block_rams(depth: int, width: int, target: Target) -> tuple[int, int, int]:
    """The fewest blocks for a writable memory, the banks that a read chooses from, and their depth."""
    choices = []
    for block_depth, block_width in target.bram_shapes:
        banks = math.ceil(depth / block_depth)
        choices.append((banks * math.ceil(width / block_width), banks, banks * block_depth))
    return min(choices)


def _filling_blocks(depth: int, width: int, target: Target) -> int:
    return block_rams(depth, width, target)[2]
