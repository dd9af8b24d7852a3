"""How large a front end a reloadable core can hold."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.capacity import MOST
from bnc_hw.rtl.reloadable.sizes import SPARE_CYCLES, given_sizes, round_up, within_limits
from bnc_hw.stages.front_end.circuit.program import Program
from bnc_hw.stages.front_end.model import FrontEnd

_BLOCK_DEPTH = 256  # no block RAM has fewer words
_LEAST_STATISTICS = 8


@dataclass(frozen=True)
class FrontEndCapacity:
    """What a core has, or what a model needs. `rtl.capacity.DESCRIPTIONS` says what each one counts."""

    instructions: int
    history: int
    reductions: int
    statistics: int
    features: int
    terms: int
    signal_bits: int

    @classmethod
    def needed_by(cls, front_end: FrontEnd) -> Self:
        program = Program(front_end)
        # The shifter reaches across a total, which is a signal's width and the window's.
        shifted_bits = (
            max(each.shift for each in front_end.reductions) + 1 - front_end.framing.window.bit_length()
        )
        return cls(
            instructions=program.first_reduction,
            history=program.places[-1] + 1,
            reductions=len(front_end.reductions),
            statistics=front_end.parts * len(front_end.reductions),
            features=len(front_end.features),
            terms=front_end.terms,
            signal_bits=max(front_end.signal_bits, shifted_bits),
        )

    @property
    def term_rows(self) -> int:
        """A feature that a model lacks takes one too."""
        return self.terms + self.features - 1


def capacity_for(needs: FrontEndCapacity, asked: Any) -> FrontEndCapacity:
    """What was `asked`, or else the needs with some room. Most sizes cost cycles, so the room is small."""
    given, factor = given_sizes(asdict(needs), asked)
    least = FrontEndCapacity(*(math.ceil(factor * count) for count in asdict(needs).values()))

    def with_spare(count: int, beside: int = 0) -> int:
        return min(math.ceil((1 + SPARE_CYCLES) * count), round_up(count + beside, _BLOCK_DEPTH) - beside)

    statistics = max(_LEAST_STATISTICS, 1 << bits_for(least.statistics))
    reductions = given.get("reductions", min(statistics, with_spare(least.reductions)))
    features = given.get("features", least.features)
    signal_bits = round_up(needs.signal_bits + math.ceil(math.log2(factor)) + 1, 2)
    roomy = {
        "instructions": with_spare(least.instructions, reductions),
        "history": max(_BLOCK_DEPTH, 1 << bits_for(least.history)),
        "reductions": reductions,
        "statistics": max(statistics, 1 << bits_for(reductions)),
        "features": features,
        "terms": with_spare(least.terms, features - 1),
        "signal_bits": max(needs.signal_bits, min(MOST["signal_bits"], signal_bits)),
    }
    return FrontEndCapacity(**within_limits(roomy | given))
