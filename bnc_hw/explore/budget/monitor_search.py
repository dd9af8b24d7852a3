"""The budget search for a monitor. More tables only come closer to their teacher, so it takes what fits."""

import logging
import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from bnc_hw.core import Core
from bnc_hw.errors import BncWarning, CheckError, InputError
from bnc_hw.explore import costing
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.options import SearchOptions
from bnc_hw.explore.budget.result import BudgetResult
from bnc_hw.learn.density import DensityTables
from bnc_hw.learn.density.fit import check_fences
from bnc_hw.learn.density.made_up import made_up_anomalies
from bnc_hw.learn.registry import make_learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.training import at_operating_point, train
from bnc_hw.model import QuantizedNetwork
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.rtl.area import Area
from bnc_hw.rtl.spec import CoreSpec

logger = logging.getLogger(__name__)

MOST_TABLES = 256  # more add little
TRAININGS = 5  # for each synthesis
FULL_ENOUGH = 0.94
# Which model fits may depend on its ceiling, and so on the held-out rows: the attempts share the risk.
RISK_SHARES = (0.85, 0.1, 0.05)


def search_monitor(rows: TrainingRows, options: SearchOptions, arch: str) -> BudgetResult:
    """The result's score is the share of made-up anomalies that alarm."""
    if options.goal or options.point is None:
        raise InputError("normal rows alone show no accuracy: give --max-luts in place of --min-accuracy")
    budget, training = options.budget(), {"structure": "density", **options.training}
    assert budget.timing is not None
    in_luts = not ARCHITECTURES[arch].tables_in_ram
    learner = make_learner({"table_inputs": budget.device.lut_inputs if in_luts else 6, **training})
    learner.check_classes(rows)
    assert isinstance(learner, DensityTables)
    most = rows.sizes.get("tables", MOST_TABLES)
    if "tables" not in training:
        tables = learner.tables_within(budget.max_luts) if in_luts and budget.max_luts else most
        learner = replace(learner, tables=min(most, tables))
    rows, guarantee = rows.reserve(options.point, risk_share=RISK_SHARES[0])
    core_options = {"lut_inputs": budget.device.lut_inputs, **options.core.given, "arch": arch}
    sizer = _Sizer(rows, budget, core_options, learner, most, is_fixed="tables" in training)

    reports = {}
    for risk_share in RISK_SHARES:
        if (tables := sizer.largest()) in reports:
            break
        model = at_operating_point(sizer.models[tables], guarantee, risk_share=risk_share / RISK_SHARES[0])
        core, report = budget.timing.synthesize(sizer.core_of(model), place_and_route=options.places_core)
        logger.info("Synthesis gives %s LUTs and %d block RAMs", f"{report.luts:,}", report.brams)
        estimate, reports[tables] = sizer.areas[tables], report
        if budget.admits(report, core.spec):
            check_fences(model, rows.codes)
            caught = float(model.decide_codes(made_up_anomalies(rows)).mean())
            text = f"{arch} {replace(learner, tables=tables)}"
            return BudgetResult(core, report, caught, estimate.luts, text, sizer.tried(arch))
        budget.learn_from_miss(estimate, report, core.spec)
    budget.timing.check(core.spec, report)
    raise CheckError(
        f"no monitor fits {budget}. The smallest reached takes {budget.measured(report, arch).luts:,} LUTs, "
        f"{report.ffs:,} flip-flops and {report.brams:,} block RAMs: raise the budget"
        + (", or leave out --tables" if sizer.is_fixed else "")
    )


@dataclass
class _Sizer:
    """`models` and their estimated `areas` are by their number of tables."""

    rows: TrainingRows
    budget: Budget
    core_options: dict[str, Any]
    start: DensityTables
    most: int
    is_fixed: bool
    models: dict[int, QuantizedNetwork] = field(default_factory=dict)
    areas: dict[int, Area] = field(default_factory=dict)
    _specs: dict[int, CoreSpec] = field(default_factory=dict)

    def largest(self) -> int:
        """The most tables that are expected to fit, or else the fewest that were tried."""
        tables = min(self.models, default=self.start.tables)
        for attempt in range(TRAININGS):
            load = self._load(tables)
            if self.is_fixed or FULL_ENOUGH <= load <= 1:
                break
            # A front end or a RAM's last block takes what it takes, so the later steps down are longer.
            factor = (1 + FULL_ENOUGH) / 2 / load if load < 1 else 0.98 / load / 1.5**attempt
            over = [count for count in self.models if self._load(count) > 1]
            under = max((count for count in self.models if count not in over), default=0)
            tables = min(max(1, round(tables * factor)), self.most)
            if over and not under < tables < min(over):
                tables = max(1, (under + min(over)) // 2)
        fitting = [count for count in self.models if self._load(count) <= 1]
        return max(fitting) if fitting else min(self.models)

    def core_of(self, model: QuantizedNetwork) -> Core:
        assert self.budget.timing is not None
        return self.budget.timing.placed(Core(model, **self.core_options))

    def tried(self, arch: str) -> tuple[dict[str, Any], ...]:
        return tuple(
            replace(self.start, tables=tables).settings
            | {"arch": arch, "stage": "final", "estimated_luts": area.luts, "estimated_brams": area.brams}
            for tables, area in self.areas.items()
        )

    def _load(self, tables: int) -> float:
        if tables not in self.models:
            learner = replace(self.start, tables=tables)
            if self.budget.max_luts is not None:  # a stated limit holds for the fences too
                learner = replace(learner, comparator_luts=round(learner.comparator_limit))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", BncWarning)  # only those of the pick are given
                model = train(learner, self.rows, "auto")
            assert isinstance(model, QuantizedNetwork)
            self.models[tables], core = model, self.core_of(model)
            self._specs[tables] = core.spec
            self.areas[tables] = area = costing.estimate_on(core, self.budget.device)
            logger.info("%d tables: about %s LUTs and %d block RAMs", tables, f"{area.luts:,}", area.brams)
        return self.budget.load_of(self.areas[tables], self._specs[tables])
