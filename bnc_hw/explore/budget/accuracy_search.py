"""How the smallest core of a given accuracy is found.

1. Drafts double in area until one is accurate enough, or gains nothing.
2. The budget search chooses the structure and its options for that area.
3. Its pick, trained in full, grows until it reaches the goal, or shrinks for as long as it does.
4. Rows that had no part in any of that judge the pick and two larger models, each as it would be delivered.
"""

import math
from dataclasses import dataclass

from bnc_hw.errors import CheckError
from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Trial
from bnc_hw.explore.budget.goal import Goal
from bnc_hw.metrics.limits import lower_limit
from bnc_hw.operating_point.evidence import Sample, units_of

MAX_GOAL_LUTS = 20_000  # the limit where the user gives none
STEP = 1.3  # of the area; the last step is then halved twice
PATIENCE = 3  # steps of growth with no gain in a row, after which the goal is given up
SPARE_SIZES = (STEP, STEP**3)  # of the pick's area, in case the validation rows flattered it


@dataclass(frozen=True)
class _Aim:
    """The goal as the search sees it. It knows how many `unseen_rows` will judge, and no more of them."""

    goal: Goal
    unseen_rows: int

    def is_met(self, search: Search, trial: Trial) -> bool:
        """Whether the unseen rows would show the goal, if they were like the validation rows."""
        is_right, units = trial.trained.is_right, units_of(search.trials.trainer.held_out.splitter)
        margin = is_right.mean() - lower_limit(is_right, units, risk=self.goal.risk)
        margin *= math.sqrt(max(1, len(is_right) / self.unseen_rows))
        return bool(is_right.mean() - margin >= self.goal.accuracy)


def smallest_core(
    search: Search, goal: Goal, unseen: Sample, *, place_and_route: bool
) -> tuple[Trial, float]:
    """The pick with its synthesis, and the lower limit on its accuracy that the `unseen` rows give.

    Raises `CheckError` if no core within the budget reaches the goal.
    """
    goal.check_enough(unseen)
    aim = _Aim(goal, len(unseen))
    draft = search.trials.train(search.first_size(search.starts[0]), "draft")
    draft = _walk(search, aim, draft, 2, patience=1)[0]
    search.ceiling = min(1.0, max(search.load(draft), 1e-4) * 1.05)
    candidate = search.best_draft().candidate
    search.ceiling = 1.0

    full, below = _walk(search, aim, search.trials.train(candidate, "full"), STEP, PATIENCE)
    for factor in (STEP**-0.5, STEP**-0.25) if below else ():
        trial = search.trials.train(search.sizer.scaled(full.candidate, factor), "full")
        if aim.is_met(search, trial) and search.load(trial) < search.load(full):
            full = trial
    pick, limit = _confirmed(search, goal, _with_spares(search, full), unseen)
    pick = search.synthesized(pick, place_and_route)
    if not search.fits(pick):
        raise search.failure([pick])
    return pick, limit


def _with_spares(search: Search, pick: Trial) -> list[Trial]:
    """The pick, after those larger models within the budget that do better. The best comes first."""
    room = 0.995 / max(search.load(pick), 1e-9)
    sizes = [min(size, room) for size in SPARE_SIZES if room > 1.02]
    larger = dict.fromkeys(search.sizer.scaled(pick.candidate, size) for size in sizes)
    trials = [search.trials.train(each, "full") for each in search.trials.side_by_side(list(larger), "full")]
    spares = [each for each in trials if search.load(each) <= 1 and each.trained.loss < pick.trained.loss]
    return sorted([*spares, pick], key=lambda each: each.trained.loss)


def _confirmed(search: Search, goal: Goal, sequence: list[Trial], unseen: Sample) -> tuple[Trial, float]:
    """Fixed-sequence testing: the smallest model before one fails, and its limit.

    To deliver a model that misses the goal, the first such model must pass. That is the risk of one test.
    """
    passed: list[tuple[Trial, float]] = []
    for full in sequence:
        trial = search.trials.train(full.candidate, "final")
        is_right = unseen.sums(trial.core.model).argmin(axis=1) == unseen.targets
        if (limit := 1 - unseen.limit(~is_right, goal.risk)) < goal.accuracy:
            break
        passed.append((trial, limit))
    if not passed:
        raise CheckError(
            f"no core within {search.budget} reaches {goal}. The best is right on {is_right.mean():.2%} of "
            f"{len(unseen):,} rows that were set aside, which shows {limit:.2%}, in about "
            f"{trial.estimate.luts:,} LUTs ({trial.candidate}): lower --min-accuracy, or give more "
            + ("rows" if unseen.groups is None else "groups")
        )
    return min(passed, key=lambda each: search.load(each[0]))


def _walk(search: Search, aim: _Aim, trial: Trial, factor: float, patience: int) -> tuple[Trial, bool]:
    """The smallest that meets the goal or else the best, and whether a smaller one falls short."""

    def scaled(trial: Trial, factor: float) -> Trial:
        return search.trials.train(search.sizer.scaled(trial.candidate, factor), trial.stage)

    if aim.is_met(search, trial):
        while (smaller := scaled(trial, 1 / factor)).candidate != trial.candidate and aim.is_met(
            search, smaller
        ):
            trial = smaller
        return trial, smaller.candidate != trial.candidate
    best, idle_steps = trial, 0
    while idle_steps < patience and (room := 1 / max(search.load(trial), 1e-9)) > 1.02:
        trial = scaled(trial, min(factor, 0.995 * room))
        if search.load(trial) > 1:
            break
        if aim.is_met(search, trial):
            return trial, True
        best, idle_steps = (trial, 0) if trial.trained.loss < best.trained.loss else (best, idle_steps + 1)
    return best, False
