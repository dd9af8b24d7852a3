"""Timing as a budget: where a core's registers go, to keep limits on cycles, clock rate and flip-flops."""

import logging
import math
from dataclasses import dataclass, replace

from bnc_hw.core import Core
from bnc_hw.errors import CheckError, InputError
from bnc_hw.explore import costing
from bnc_hw.options.limits import Limits
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.parallel.timing import Placement
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.synthesis.devices import XC7, Device
from bnc_hw.tools.synthesis.path_delay import estimate_fmax_mhz
from bnc_hw.tools.synthesis.synthesize import SynthesisReport, map_to_cells

logger = logging.getLogger(__name__)

_UNITS = {
    "max_latency": "cycles",
    "max_interval": "cycles a sample",
    "min_fmax": "MHz",
    "max_ffs": "flip-flops",
}
MARGIN = 1.03  # on what a miss has taught, so that the next try differs
AREA_PER_PERIOD = 4  # a clock period that is 1% shorter takes a model that is about this many % smaller


@dataclass
class Timing:
    """The user's limits. The plan's estimates choose a placement, and synthesis corrects them."""

    device: Device
    limits: Limits
    spares_luts: bool = False  # under an area budget, where LUTs buy accuracy but a short latency costs some

    def __post_init__(self) -> None:
        if self.limits.min_fmax and not self.device.family.nextpnr and self.device.family is not XC7:
            raise InputError(f"--min-fmax cannot be checked on the {self.device.name}: `build` times it")
        self._level_ns, self._ff_ratio = self.device.level_ns, 1.0

    def __bool__(self) -> bool:
        return not _UNITS.keys().isdisjoint(self.limits.given)

    def __str__(self) -> str:
        given = self.limits.given
        return ", ".join(f"{given[name]:,g} {unit}" for name, unit in _UNITS.items() if name in given)

    def placed(self, core: Core) -> Core:
        """The core with its registers where they suit the limits best, if they are ours to place."""
        placement = self._best(core.spec)
        if placement is None or placement.max_latency == core.spec.max_latency:
            return core
        return Core(core.model, **{**core.spec.options, "max_latency": placement.max_latency})

    def load_of(self, spec: CoreSpec, ffs: int) -> float:
        """0 if a core with about `ffs` is expected to keep the limits, and else how many times too large."""
        if placement := self._best(spec):
            excess = self._excess(placement)
        else:
            excess = max(
                _share(spec.latency_cycles, self.limits.max_latency), _share(ffs, self.limits.max_ffs)
            )
        excess = max(excess, _share(spec.interval_cycles, self.limits.max_interval))
        return excess if excess > 1 else 0

    def miss(self, spec: CoreSpec, report: SynthesisReport | None) -> str | None:
        """What a core has in place of a limit that it breaks. Only its cycles are known without a report."""
        if _share(spec.latency_cycles, self.limits.max_latency) > 1:
            return f"a latency of {spec.latency_cycles:,} cycles"
        if _share(spec.interval_cycles, self.limits.max_interval) > 1:
            return f"an interval of {spec.interval_cycles:,} cycles"
        if report is None:
            return None
        fmax = report.fmax_mhz or report.estimated_fmax_mhz
        if _share(report.ffs, self.limits.max_ffs) > 1:
            return f"{report.ffs:,} flip-flops"
        if self.limits.min_fmax is not None and (fmax or 0) < self.limits.min_fmax:
            if not fmax:
                return "no clock rate"
            return f"{fmax:.1f} MHz" if report.fmax_mhz else f"{fmax:.1f} MHz (an estimate)"
        return None

    def synthesize(self, core: Core, *, place_and_route: bool) -> tuple[Core, SynthesisReport]:
        """The core and its report. After a miss the registers move, for as long as that may help."""
        tried = set()
        while True:
            core = self.placed(core)
            report = self._measure(core, place_and_route=place_and_route or self.limits.min_fmax is not None)
            tried.add(core.spec.max_latency)
            if not (miss := self.miss(core.spec, report)) or report.fits is False:
                return core, report
            logger.info("With a latency of %d cycles, the core has %s", core.spec.latency_cycles, miss)
            self._learn_from(core.spec, report)
            if self.placed(core).spec.max_latency in tried:
                return core, report

    def check(self, spec: CoreSpec, report: SynthesisReport | None) -> None:
        if miss := self.miss(spec, report):
            raise CheckError(
                f"the core cannot keep to {self} on {self.device.name}: the nearest has {miss}. Loosen a "
                "limit, or let --max-luts search for a smaller model that keeps them"
            )

    def _measure(self, core: Core, *, place_and_route: bool) -> SynthesisReport:
        report = costing.synthesize_on(core, self.device, place_and_route=place_and_route)
        if self and self.device.family is XC7:
            netlist = map_to_cells(core.spec.top_name, core.verilog, XC7)
            return replace(report, estimated_fmax_mhz=estimate_fmax_mhz(netlist))
        return report

    def _learn_from(self, spec: CoreSpec, report: SynthesisReport) -> None:
        if not isinstance(spec.plan, ParallelPlan):
            return
        placement = spec.plan.placement(spec.max_latency)
        self._ff_ratio = MARGIN * report.ffs / placement.cost.ffs
        if fmax := report.fmax_mhz or report.estimated_fmax_mhz:
            self._level_ns = MARGIN * 1000 / fmax / placement.period_levels

    def _best(self, spec: CoreSpec) -> Placement | None:
        """For a clock rate, the fewest cycles that reach it. Otherwise the fastest clock."""
        moves_registers = self.limits.max_latency or self.limits.min_fmax or self.limits.max_ffs
        if not moves_registers or not isinstance(spec.plan, ParallelPlan) or spec.logic_depth > 1:
            return None
        longest = min(self.limits.max_latency or math.inf, spec.plan.placement(None).latency_cycles)

        def rank(placement: Placement) -> tuple[float, ...]:
            aim = placement.cost.luts * self.spares_luts if self.limits.min_fmax else placement.period_levels
            return max(1, self._excess(placement)), aim, placement.latency_cycles

        return min(map(spec.plan.placement, range(1, int(longest) + 1)), key=rank)

    def _excess(self, placement: Placement) -> float:
        slowness = placement.period_levels * self._level_ns * (self.limits.min_fmax or 0) / 1000
        return max(
            slowness**AREA_PER_PERIOD, _share(placement.cost.ffs * self._ff_ratio, self.limits.max_ffs)
        )


def _share(used: float, limit: float | None) -> float:
    return 0 if limit is None else used / limit
