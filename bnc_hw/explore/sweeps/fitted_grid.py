"""Sizes and options that suit the data, found by the budget search and added to a sweep's grid."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bnc_hw.explore.budget.candidate_search import SMALL_SIZE, Search
from bnc_hw.explore.budget.candidates import Trials, first_candidates
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.trainer import Trainer
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.operating_point import Guarantee

MAX_LUTS = 2500  # unless the user gives a limit; that keeps the largest synthesis near a minute
MAX_SIZES = 10
STEP = 1.3  # of the area, so that any area in the range is within about 15% of a point's
SIZES_A_TUNING = 3  # near sizes want the same options


def fit_grid(
    rows: TrainingRows,
    structure: str,
    arch: str,
    budget: Budget,
    core_options: Mapping[str, Any],
    guarantee: Guarantee | None = None,
) -> list[Learner]:
    """From the size beyond which more area gains nothing, down in even steps."""
    fixed = {"structure": structure}
    trials = Trials(Trainer(rows, fixed, guarantee=guarantee), budget.device, core_options)
    search = Search(trials, budget, first_candidates(fixed, [arch], budget.device.lut_inputs), fixed)
    found = [search.best_in_full(search.best_draft().candidate)]
    while len(found) < MAX_SIZES and (smaller := search.sizer.scaled(found[-1], 1 / STEP)) != found[-1]:
        if len(found) % SIZES_A_TUNING == 0:
            # A larger size's learner is a poor start, unless only its cruder tables fit this area.
            fresh = search.sizer.fit(replace(smaller, learner=search.starts[0].learner))
            start = fresh if fresh.size > SMALL_SIZE else smaller
            smaller = search.best_in_full(search.with_best_options(trials.train(start, "draft")).candidate)
        found.append(smaller)
    return [candidate.learner for candidate in reversed(found)]
