"""The last step of a search for an operating point: the pick's thresholds, from rows that it never saw."""

from dataclasses import replace

from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Trial
from bnc_hw.learn.training import at_operating_point
from bnc_hw.operating_point import Guarantee

# Other thresholds than the search foresaw change the area a little, and a smaller model may have to follow.
# Which one is delivered then depends on the held-out rows, so the attempts share the risk.
RISK_SHARES = (0.75, 0.2, 0.05)
SIZES = (1, 0.96, 0.88)


def with_thresholds(search: Search, pick: Trial, guarantee: Guarantee, *, place_and_route: bool) -> Trial:
    """`guarantee` has the first share of the risk. Missing the target or the budget raises `CheckError`."""
    trials, misses = search.trials, []
    for risk_share, size in zip(RISK_SHARES, SIZES, strict=True):
        trial = pick if size == 1 else trials.train(search.sizer.scaled(pick.candidate, size), "final")
        model = at_operating_point(trial.trained.model, guarantee, risk_share=risk_share / RISK_SHARES[0])
        is_as_foreseen = trial.synthesis is not None and model.hash == trial.core.model.hash
        trial = replace(trial, core=trials.core_of(model, trial.candidate))
        if not is_as_foreseen:
            trial = search.synthesized(trial, place_and_route)
        if search.fits(trial):
            return trial
        misses.append(trial)
    raise search.failure(misses)
