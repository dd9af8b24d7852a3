"""How the smallest core of a given accuracy is found.

1. Drafts double in area until one is accurate enough, or gains nothing.
2. The budget search chooses the structure and its options for that area.
3. Its pick, trained in full, grows until it reaches the goal, or shrinks for as long as it does.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import CheckError, InputError
from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Trial
from bnc_hw.metrics.limits import lower_limit

DEFAULT_CONFIDENCE = 0.95
MAX_GOAL_LUTS = 20_000  # the limit where the user gives none
STEP = 1.3  # of the area; the last step is then halved twice
PATIENCE = 3  # steps of growth with no gain in a row, after which the goal is given up


@dataclass(frozen=True)
class Goal:
    accuracy: float
    confidence: float

    def __post_init__(self) -> None:
        for name, value in ("min_accuracy", self.accuracy), ("confidence", self.confidence):
            if not isinstance(value, Real) or not 0 < value < 1:
                raise InputError(f"{name} must be a share between 0 and 1, such as 0.95, not {value!r}")

    @classmethod
    def of(cls, min_accuracy: float | None, confidence: float | None) -> "Goal | None":
        if min_accuracy is not None:
            return cls(min_accuracy, DEFAULT_CONFIDENCE if confidence is None else confidence)
        if confidence is not None:
            raise InputError("in a budget search, --confidence is that of --min-accuracy: give that too")
        return None

    def __str__(self) -> str:
        return f"{100 * self.accuracy:g}% at {100 * self.confidence:g}% confidence"

    def bound(self, is_right: NDArray[np.bool_], search: Search) -> float:
        """The accuracy that these results on the validation rows show, at the confidence."""
        return lower_limit(is_right, search.trials.trainer.held_out.splitter.groups, risk=1 - self.confidence)


def smallest_core(search: Search, goal: Goal, *, place_and_route: bool) -> Trial:
    """The pick, with its synthesis. Raises `CheckError` if no core within the budget reaches the goal."""
    rows = len(search.trials.trainer.held_out)
    if (limit := goal.bound(np.ones(rows, dtype=bool), search)) < goal.accuracy:
        raise InputError(
            f"{rows:,} validation rows cannot show {goal}: with no error at all, they show {limit:.2%}. "
            "Give more rows, or lower --min-accuracy or --confidence"
        )
    draft = search.trials.train(search.first_size(search.starts[0]), "draft")
    draft = _walk(search, goal, draft, 2, patience=1)[0]
    search.ceiling = min(1.0, max(search.load(draft), 1e-4) * 1.05)
    candidate = search.best_draft().candidate
    search.ceiling = 1.0

    full, below = _walk(search, goal, search.trials.train(candidate, "full"), STEP, PATIENCE)
    if (shown := goal.bound(full.trained.is_right, search)) < goal.accuracy:
        raise CheckError(
            f"no core within {search.budget} reaches {goal}. The best has a validation accuracy of "
            f"{full.trained.is_right.mean():.2%}, which shows {shown:.2%}, in about "
            f"{full.estimate.luts:,} LUTs ({full.candidate}): lower --min-accuracy, or give more rows"
        )
    for factor in (STEP**-0.5, STEP**-0.25) if below else ():
        trial = search.trials.train(search.sizer.scaled(full.candidate, factor), "full")
        if _meets(search, goal, trial) and search.load(trial) < search.load(full):
            full = trial
    pick = search.synthesized(search.trials.train(full.candidate, "final"), place_and_route)
    if not search.fits(pick):
        raise search.failure([pick])
    return pick


def _meets(search: Search, goal: Goal, trial: Trial) -> bool:
    return goal.bound(trial.trained.is_right, search) >= goal.accuracy


def _walk(search: Search, goal: Goal, trial: Trial, factor: float, patience: int) -> tuple[Trial, bool]:
    """The smallest that meets the goal or else the best, and whether a smaller one falls short."""

    def scaled(trial: Trial, factor: float) -> Trial:
        return search.trials.train(search.sizer.scaled(trial.candidate, factor), trial.stage)

    if _meets(search, goal, trial):
        while (smaller := scaled(trial, 1 / factor)).candidate != trial.candidate and _meets(
            search, goal, smaller
        ):
            trial = smaller
        return trial, smaller.candidate != trial.candidate
    best, idle_steps = trial, 0
    while idle_steps < patience and (room := 1 / max(search.load(trial), 1e-9)) > 1.02:
        trial = scaled(trial, min(factor, 0.995 * room))
        if search.load(trial) > 1:
            break
        if _meets(search, goal, trial):
            return trial, True
        best, idle_steps = (trial, 0) if trial.trained.loss < best.trained.loss else (best, idle_steps + 1)
    return best, False
