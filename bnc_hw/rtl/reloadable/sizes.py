"""How large a model a reloadable core can hold. Every width in its circuit comes from here."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model.number_format import MAX_SUM_BITS
from bnc_hw.model.windows import Windows
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.capacity import MOST, THINGS
from bnc_hw.rtl.reloadable.program import FIRST_TEST, Program
from bnc_hw.rtl.target import Target
from bnc_hw.stages.front_end.circuit import program as front_end

PIPELINE_CYCLES = 16  # the latencies of binner, tables and argmin
SPARE_CYCLES = 1 / 8  # of those that the first model takes
_BLOCK_DEPTH = 256  # no block RAM has fewer words
_LEAST_STATISTICS = 8


@dataclass(frozen=True)
class Capacity:
    """What a core has, or what a model needs. `THINGS` says what each one counts."""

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


@dataclass(frozen=True)
class FrontEndCapacity:
    """The same for a stream's front end."""

    instructions: int
    history: int
    reductions: int
    statistics: int
    features: int
    terms: int
    signal_bits: int

    @classmethod
    def needed_by(cls, windows: Windows) -> Self:
        program = front_end.Program(windows)
        # The shifter reaches across a total, which is a signal's width and the window's.
        shifted_bits = (
            max(each.shift for each in windows.reductions) + 1 - windows.framing.window.bit_length()
        )
        return cls(
            instructions=program.first_reduction,
            history=program.places[-1] + 1,
            reductions=len(windows.reductions),
            statistics=windows.parts * len(windows.reductions),
            features=len(windows.features),
            terms=windows.terms,
            signal_bits=max(windows.signal_bits, shifted_bits),
        )

    @property
    def term_rows(self) -> int:
        """A feature that a model lacks takes one too."""
        return self.terms + self.features - 1


def capacity_for(needs: Capacity, asked: Any, comparison_bits: int, target: Target) -> Capacity:
    """What was `asked`, and otherwise the needs with the room that costs next to nothing."""
    given, factor = _given(asdict(needs), asked)
    least = Capacity(*(math.ceil(factor * count) for count in asdict(needs).values()))

    # A block RAM is an even number of bits wide.
    tests = given.get("tests", (1 << max(8, _round_up(least.wiring_bits, 2))) - FIRST_TEST)
    sum_bits = needs.sum_bits + math.ceil(math.log2(factor)) + 1
    roomy = {
        "comparisons": _filling_blocks(least.comparisons, comparison_bits, target),
        "tests": tests,
        "wiring": _filling_blocks(least.wiring, bits_for(FIRST_TEST + tests), target),
        "table_bits": 8 * _filling_blocks(math.ceil(least.table_bits / 8), 8, target),
        "sum_bits": min(MAX_SUM_BITS, max(8, _round_up(sum_bits, 4))),
        "cycles": _round_up(math.ceil((1 + SPARE_CYCLES) * least.cycles), 16),
    }
    sizes = _within_limits(roomy | given)
    return Capacity(**sizes | {"table_bits": _round_up(sizes["table_bits"], 8)})


def front_end_capacity_for(needs: FrontEndCapacity, asked: Any) -> FrontEndCapacity:
    """Likewise. Most of these cost cycles, so they get the same share more, within the same depth of RAM."""
    given, factor = _given(asdict(needs), asked)
    least = FrontEndCapacity(*(math.ceil(factor * count) for count in asdict(needs).values()))

    def with_spare(count: int, beside: int = 0) -> int:
        return min(math.ceil((1 + SPARE_CYCLES) * count), _round_up(count + beside, _BLOCK_DEPTH) - beside)

    statistics = max(_LEAST_STATISTICS, 1 << bits_for(least.statistics))
    reductions = given.get("reductions", min(statistics, with_spare(least.reductions)))
    features = given.get("features", least.features)
    signal_bits = _round_up(needs.signal_bits + math.ceil(math.log2(factor)) + 1, 2)
    roomy = {
        "instructions": with_spare(least.instructions, reductions),
        "history": max(_BLOCK_DEPTH, 1 << bits_for(least.history)),
        "reductions": reductions,
        "statistics": max(statistics, 1 << bits_for(reductions)),
        "features": features,
        "terms": with_spare(least.terms, features - 1),
        "signal_bits": max(needs.signal_bits, min(MOST["signal_bits"], signal_bits)),
    }
    return FrontEndCapacity(**_within_limits(roomy | given))


def _given(needs: Mapping[str, int], asked: Any) -> tuple[dict[str, int], float]:
    """The sizes among these that were asked for and hold the model, and the factor for the others."""
    given = {name: int(asked[name]) for name in needs if isinstance(asked, Mapping) and name in asked}
    for name in [name for name, count in given.items() if count < needs[name]]:
        message = f"the model needs {name}={needs[name]}, so the capacity is above {given.pop(name)}"
        warnings.warn(message, BncWarning, stacklevel=1)
    return given, float(asked) if isinstance(asked, Real) else 1.0


def _within_limits(sizes: dict[str, int]) -> dict[str, int]:
    for name, count in sizes.items():
        if count > MOST[name]:
            raise InputError(
                f"a reloadable core of {count:,} {THINGS[name]} is over the limit of {MOST[name]:,}: "
                "use a smaller model or a lower --capacity"
            )
    return sizes


def _round_up(count: int, step: int) -> int:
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
