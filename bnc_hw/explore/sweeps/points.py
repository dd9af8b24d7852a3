"""A sweep's points: their figures, which are on the Pareto front, and which must be synthesized to know."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.pareto import pareto_front
from bnc_hw.explore.sweeps.axes import AXES, Design
from bnc_hw.options.limits import Limits
from bnc_hw.rtl.area import Area
from bnc_hw.rtl.spec import idle_options
from bnc_hw.tools.synthesis.synthesize import SynthesisReport

NEAR = 0.05  # a point is near the front if this much less area than estimated would put it there
MAX_GIVEN_UP = 0.005  # of the validation accuracy, by the pick

# The keys of a point in sweep.json, and the columns of points.csv. Users depend on them: only ever add one.
_FIRST_KEYS = (
    "id", "pareto", "status", "source", "validation_accuracy", "accuracy", "area", "luts", "ffs", "brams",
    "fmax_mhz", "fits", "estimated_luts", "estimated_brams", "latency_cycles", "interval_cycles",
    "parameters", "table_bits", "parameter_bits", "operations", "samples", "mismatches", "simulator",
    "text_checked", "tool_version", "structure", "tables", "table_inputs", "shared_tables", "bins", "binning",
    "size_penalty", "bits", "arch", "lanes", "model", "reason",
)  # fmt: skip
EVENT_KEYS = ("events_found", "false_events_per_hour", "event_delay_s")  # in place of `accuracy`
KEYS = tuple(dict.fromkeys([*_FIRST_KEYS, *AXES, "ram_tables", "searched", *EVENT_KEYS, "validation_rows"]))


def core_options_of(shared: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The options for `Core` of a point with these settings. Those of other architectures are left out."""
    idle = idle_options(settings["arch"], shared)
    own = {name: settings[name] for name in ("arch", "lanes", "ram_tables") if settings.get(name) is not None}
    return {name: value for name, value in shared.items() if name not in idle} | own


@dataclass
class Point:
    """`outcomes` holds what each step gave so far, by the step's name."""

    design: Design
    outcomes: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def failed_step(self) -> str | None:
        return next((step for step, outcome in self.outcomes.items() if "failure" in outcome), None)

    @property
    def synthesized(self) -> bool:
        return "luts" in self.outcomes.get("synthesize", ())

    @property
    def figures(self) -> dict[str, Any]:
        """Synthesis comes after the estimate, and so replaces its figures."""
        return {key: value for outcome in self.outcomes.values() for key, value in outcome.items()}

    @property
    def validation_accuracy(self) -> float:
        return float(self.outcomes["train"]["validation_accuracy"])


@dataclass(frozen=True)
class Judge:
    """What a point must meet to be on the front, and what its area is."""

    budget: Budget
    limits: Limits

    def area(self, point: Point) -> int:
        figures = point.figures
        return int(self.budget.device.area(figures["luts"], figures["brams"]))

    def status(self, point: Point, shrink: float = 1.0) -> tuple[str, str | None]:
        """The status and its reason, if the core were `shrink` times its estimated size."""
        figures = point.figures
        if step := point.failed_step:
            outcome = point.outcomes[step]
            # The step's name comes first, so a user's text never starts a cell of the CSV file.
            return "timed out" if "timeout" in outcome else "failed", f"{step}: {outcome['failure']}"
        if point.synthesized:
            fits = self.budget.admits(SynthesisReport(**point.outcomes["synthesize"]), arch=point.design.arch)
        else:
            fits = shrink * self.budget.load_of(Area(figures["luts"], figures["ffs"], figures["brams"])) <= 1
        if not fits:
            size = "{luts:,} LUTs, {ffs:,} flip-flops and {brams:,} block RAMs".format(**figures)
            if cells := figures.get("core_logic_cells"):
                size += f", in {cells:,} logic cells,"
            return (
                "too large",
                f"{'' if point.synthesized else 'an estimated '}{size} do not fit {self.budget}",
            )
        limits, ffs = self.limits, figures["ffs"]
        if limits.max_ffs and (ffs if point.synthesized else shrink * ffs) > limits.max_ffs:
            return "too large", f"it has {ffs:,} flip-flops, not {limits.max_ffs:,}"
        if limits.max_latency and figures["latency_cycles"] > limits.max_latency:
            return (
                "too slow",
                f"a result takes {figures['latency_cycles']:,} cycles, not {limits.max_latency:,}",
            )
        if limits.max_interval and figures["interval_cycles"] > limits.max_interval:
            return (
                "too slow",
                f"a sample takes {figures['interval_cycles']:,} cycles, not {limits.max_interval:,}",
            )
        if limits.min_fmax and point.synthesized and figures["fmax_mhz"] < limits.min_fmax:
            return "too slow", f"it reaches {figures['fmax_mhz']:g} MHz, not {limits.min_fmax:g}"
        return "ok", None

    def front(self, points: Iterable[Point]) -> list[Point]:
        sound = [point for point in points if self.status(point)[0] == "ok"]
        sound.sort(key=lambda point: point.figures["interval_cycles"])  # of equals, the quickest
        return pareto_front(sound, self.area, lambda point: point.validation_accuracy)

    def worth_synthesis(self, points: Sequence[Point]) -> list[Point]:
        """The estimated points that are on or near the front, as far as it is known, the largest first."""
        front = self.front(points)
        worth = []
        for point in points:
            if point.failed_step or point.synthesized:
                continue
            shrink = self._least_ratio(points, point.design.arch)
            beaten = any(
                self.area(rival) < shrink * self.area(point)
                and rival.validation_accuracy >= point.validation_accuracy
                for rival in front
            )
            if not beaten and self.status(point, shrink)[0] == "ok":
                worth.append(point)
        return sorted(worth, key=self.area, reverse=True)

    def _least_ratio(self, points: Iterable[Point], arch: str) -> float:
        """How much smaller than its estimate a core may prove: as much as any of its kind has."""
        ratios = [
            self.area(point)
            / max(1, self.area(Point(point.design, {"estimate": point.outcomes["estimate"]})))
            for point in points
            if point.synthesized and point.design.arch == arch
        ]
        return min([1 - NEAR, *ratios])

    def describe(self, point: Point, *, pareto: bool) -> dict[str, Any]:
        """The point as it is published: every one of `KEYS`, with None where it does not apply."""
        known = {**point.figures, **point.design.settings, "id": point.design.id, "pareto": pareto}
        known["searched"] = "tuned" in known
        known["status"], known["reason"] = self.status(point)
        if "luts" in known:
            estimate = point.outcomes["estimate"]
            known |= {"estimated_luts": estimate["luts"], "estimated_brams": estimate["brams"]}
            known |= {"area": self.area(point), "source": "synthesized" if point.synthesized else "estimated"}
        return {key: known.get(key) for key in KEYS}


def choose_pick(front: Sequence[Point]) -> Point:
    """The smallest that is within one standard error of the most accurate: more area would buy only noise.

    On few rows that error is large, and the smaller cores within it are mostly worse. So it has a limit.
    """
    best, rows = front[-1].validation_accuracy, front[-1].figures["validation_rows"]
    error = min(MAX_GIVEN_UP, math.sqrt(best * (1 - best) / rows))
    return next(point for point in front if point.validation_accuracy >= best - error)
