"""What a budget search would be likely to reach, judged from the draft that it would start with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bnc_hw.explore.budget.candidates import Trials, first_candidates
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.sizing import Sizer
from bnc_hw.explore.trainer import Trainer
from bnc_hw.learn.rows import NO_VALIDATION_ROWS, TrainingRows
from bnc_hw.tools.synthesis.devices import Device

BUDGET_SHARE = 0.5  # of the LUTs of the core that the forecast stands beside
MAX_LUTS = 2000  # a larger draft would take long


@dataclass(frozen=True)
class SearchForecast:
    max_luts: int
    validation_accuracy: float


def forecast_search(
    rows: TrainingRows, device: Device, core_options: Mapping[str, Any], luts: int
) -> SearchForecast | None:
    """For a parallel core well under `luts`, on the rows that chose the widths. None if no draft fits."""
    max_luts = max(1, int(float(f"{min(BUDGET_SHARE * luts, MAX_LUTS):.2g}")))
    split = rows.splitter.spread_validation(NO_VALIDATION_ROWS)
    trials = Trials(Trainer(rows, fixed=(), splits=[split]), device, core_options)
    start = first_candidates({"structure": "ferns"}, ["parallel"], device.lut_inputs)[0]
    for candidate in trials.side_by_side(
        [Sizer(trials, Budget(device, max_luts, None), ()).fit(start)], "draft"
    ):
        if (trial := trials.train(candidate, "draft")).estimate.luts <= max_luts:
            return SearchForecast(max_luts, float(trial.trained.is_right.mean()))
    return None
