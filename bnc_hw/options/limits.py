"""What a core must keep to, in `compile` and on the front of a `sweep`."""

from dataclasses import dataclass

from bnc_hw.options.group import OptionGroup
from bnc_hw.options.parameter import Parameter, share

MAX_LATENCY = Parameter(int, None, "The most cycles from a sample to its result.", 1, metavar="CYCLES")


@dataclass(frozen=True, kw_only=True)
class Limits(OptionGroup):
    HEADING = "Limits"

    max_luts: int | None = Parameter(int, None, "The most LUTs.", least=1).field()
    max_brams: int | None = Parameter(
        int, None, "The most block RAMs. A serial core needs one or more."
    ).field()
    max_ffs: int | None = Parameter(int, None, "The most flip-flops.", least=1).field()
    max_latency: int | None = MAX_LATENCY.field()
    max_interval: int | None = Parameter(
        int, None, "The most cycles from one sample to the next.", 1, 2**31, metavar="CYCLES"
    ).field()
    min_fmax: float | None = Parameter(
        float, None, "The clock rate to reach.", most=10**6, exclusive=True, metavar="MHZ"
    ).field()

    @property
    def bounds_area(self) -> bool:
        return self.max_luts is not None or self.max_brams is not None


@dataclass(frozen=True, kw_only=True)
class GoalOptions(OptionGroup):
    HEADING = "The smallest core"

    min_accuracy: float | None = share(
        None, "Search for the smallest core that reaches this on rows set aside, at --confidence."
    ).field()
