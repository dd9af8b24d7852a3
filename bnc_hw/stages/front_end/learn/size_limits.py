"""How large a front end may be: in words of block RAM, and in the clock cycles of one step."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from bnc_hw.errors import InputError
from bnc_hw.model import Layout, limits
from bnc_hw.stages.front_end.model import FrontEnd

FULL_BRAMS = 28  # of an iCE40, for a whole core with the largest front end
PIPELINE_CYCLES = 24  # the circuit's registers between a step and its features
FILTER_CYCLES = 2  # at most: one to load, and one to add
FEATURE_CYCLES = 3  # beside its terms: one for its bias, and two in case the tables' binner is still busy
MIN_REDUCTIONS = 8  # however many windows are open
FEATURES_A_CLASS = 8
MIN_FEATURE_TERMS, MAX_FEATURE_TERMS = 8, 32  # on average


@dataclass(frozen=True, kw_only=True)
class FrontEndLimits:
    """A reduction takes a cycle for each open window, and a feature one for each term."""

    open_windows: int
    cycles: int | None  # that the sensor leaves for instructions in each step
    filters: int = 192
    history: int = 1024  # words, for all signals together
    reductions: int = 128
    totals: int = 256  # one for each reduction, part and open window
    features: int = 64
    terms: int = 1536
    instructions: int = limits.INSTRUCTIONS.most  # of channels, filters and their loads
    signal_bits: int = limits.SIGNAL_BITS.most

    @classmethod
    def of_capacity(cls, layout: Layout, capacity: Mapping[str, int]) -> Self:
        """For a reloadable core that exists. It keeps up with its sensor whatever it holds."""
        open_windows = layout.framing.open_windows
        alike = ("history", "reductions", "features", "terms", "instructions", "signal_bits")
        return cls(
            open_windows=open_windows,
            cycles=None,
            filters=capacity["instructions"],
            totals=capacity["statistics"] * _slots(open_windows),
            **{name: capacity[name] for name in alike},
        )

    @classmethod
    def within(
        cls, layout: Layout, max_brams: int | None = None, *, cycle_share: float = 1, ram_factor: float = 1
    ) -> Self:
        """For this sensor's rate, and for a whole core of so many block RAMs."""
        framing, cycles = layout.framing, None
        if framing.cycles_a_step is not None:
            cycles = int(framing.cycles_a_step * cycle_share)
            cycles -= 4 * len(layout.columns) + PIPELINE_CYCLES
            if cycles < 2 * max(framing.open_windows, MIN_FEATURE_TERMS):
                raise InputError(
                    f"at {framing.rate:,.10g} Hz and {framing.clock_mhz:g} MHz a step has "
                    f"{framing.cycles_a_step:,} clock cycles, too few for any feature. Raise --clock-mhz. "
                    "With two classes or more, --structure sliding takes a step in every cycle"
                )
        full = cls(open_windows=framing.open_windows, cycles=cycles)
        full_brams = round(FULL_BRAMS * ram_factor)
        if max_brams is None or max_brams >= full_brams:
            return full
        divisor = 2 if max_brams >= full_brams * 2 // 3 else 4
        sizes = ("filters", "history", "reductions", "features", "terms")
        return replace(full, **{name: getattr(full, name) // divisor for name in sizes})

    @property
    def _feature_cycles(self) -> int:
        return self.terms + FEATURE_CYCLES * self.features

    def max_reductions(self, parts: int) -> int:
        return min(self.reductions, max(self.totals // _slots(self.open_windows), MIN_REDUCTIONS) // parts)

    def max_filters(self, reductions: int) -> int:
        """Beside so many reductions. Half of the cycles are kept for the features, if they can use them."""
        if self.cycles is None:
            return self.filters
        spare = self.cycles - min(self._feature_cycles, self.cycles // 2) - reductions * self.open_windows
        return min(self.filters, spare // FILTER_CYCLES)

    def features_and_terms(self, front_end: FrontEnd, classes: int) -> tuple[int, int]:
        """How many of each there is room and time for, after these filters and reductions."""
        spare = self._feature_cycles
        if self.cycles is not None:
            busy = FILTER_CYCLES * len(front_end.filters) + len(front_end.reductions) * self.open_windows
            spare = min(spare, self.cycles - busy)
        features = max(
            1, min(self.features, FEATURES_A_CLASS * classes, spare // (MIN_FEATURE_TERMS + FEATURE_CYCLES))
        )
        return features, min(self.terms, spare - FEATURE_CYCLES * features, MAX_FEATURE_TERMS * features)


def _slots(open_windows: int) -> int:
    return 1 << (open_windows - 1).bit_length()
