"""How the most accurate core within a budget is found.

1. The first structure grows, as quickly trained drafts, until it meets the budget or gains nothing.
2. It tries its other choices, all at the same area, and then twice or half that area. If that wins, the
   choices are tried again there.
3. The other structures grow likewise. One that takes the lead is tuned in turn.
4. The winner is trained in full. If it leaves area unused, so is the best larger draft.
5. The better is trained on all rows, and synthesized. If it is over budget after all, the estimate is
   corrected by that result, and a smaller one is tried.
"""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from bnc_hw.errors import CheckError, InputError
from bnc_hw.explore.budget.candidates import Candidate, Trial, Trials
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.sizing import Sizer
from bnc_hw.learn.learner import Grid

logger = logging.getLogger(__name__)

GROWTH = 4  # of the area, from one first draft to the next
FIRST_SIZE = 7  # a smaller first draft would say little of a larger one
DRAFT_SLACK = 1.04  # a draft this far over budget still competes: trimming it would change little
ROOM_TO_USE = 0.93  # a core below this share of its estimate is worth a second synthesis
AREA_EXPONENT = 0.02  # a core of twice the area must have a loss 1.4% lower
STEADY_ROWS = 2000  # on fewer validation rows, a loss is so noisy that more area must gain more than that
NOISE_PRICE = 0.14  # for e times the area: about half the noise in the root of a loss, for one row
HOPELESS_LOAD = 2  # a learner whose simplest structure takes this many budgets is not tried further
MAX_ROUNDS = 5
MAX_MISSES = 5


class Search:
    """`starts` are the first candidates of each kind, and `fixed` names the options that must not vary.

    The search aims at the share `ceiling` of the budget.
    """

    def __init__(
        self, trials: Trials, budget: Budget, starts: Sequence[Candidate], fixed: Collection[str]
    ) -> None:
        self.trials, self.budget, self.starts, self.fixed = trials, budget, starts, fixed
        self.sizer = Sizer(trials, budget, fixed)
        self.ceiling = 1.0

    def run(self, *, place_and_route: bool) -> Trial:
        """The pick, with its synthesis. Raises `CheckError` if nothing fits."""
        misses: list[Trial] = []
        candidate = self.pick().candidate
        while len(misses) < MAX_MISSES:
            trial = self._finished(candidate)
            if misses and self.load(trial) > 1:  # no size of this kind fits, but another kind may
                trial = self._finished(self.best_draft().candidate)
            if trial.synthesis is not None:  # it has missed before, and nothing smaller was found
                break
            # Even a core that the estimate rules out is synthesized: only that can say it does not fit.
            trial = self.synthesized(trial, place_and_route)
            if self.fits(trial):
                return trial if misses else self._enlarged(trial, place_and_route)
            misses.append(trial)
            assert trial.synthesis is not None
            self.budget.learn_from_miss(trial.estimate, trial.synthesis, trial.core.spec)
            candidate = trial.candidate
        raise self.failure(misses)

    def pick(self) -> Trial:
        """The best model by the estimate of its area, trained on all the rows."""
        draft = self.best_draft()
        best = self._best_in_full(draft.candidate, self._full_choices(draft.candidate))
        return self._finished(self._best_in_full(best, self._next_larger(best, draft)))

    def best_draft(self) -> Trial:
        best = self._tuned(self._grown(self.starts[0]))
        hopeless: set[tuple[type, str]] = set()
        for start in self.starts[1:]:
            if (kind := (type(start.learner), start.arch)) in hopeless:
                continue
            try:
                trial = self._grown(start, rival=best)
            except InputError as error:  # over a limit on size, as a TAN of columns with many categories is
                logger.info("Leaving out %s: %s", start, error)
                continue
            if self.load(trial) > HOPELESS_LOAD * max(1, self.load(best)):
                hopeless.add(kind)
            # Another architecture is judged once it is tuned, like the leader.
            is_twin = start.learner.structure == best.candidate.learner.structure
            if is_twin or self.rank(trial) < self.rank(best):
                best = min(best, self._tuned(trial), key=self.rank)
        return best

    def with_best_options(self, best: Trial) -> Trial:
        """The best draft of the same structure and about the same area."""
        columns = len(self.trials.layout.columns)
        best = self._best_shared(self._with_free_tests(best))  # these would hide what the rest do
        best = self._varied(best, lambda each: each.learner.search_choices(each.lut_inputs, columns))
        best = self._varied(best, lambda each: each.learner.class_choices(self.trials.trainer.rows))
        if best.candidate.size == best.candidate.learner.SIZES[0] or self.load(best) > DRAFT_SLACK:
            best = self._varied(best, lambda candidate: candidate.learner.tight_budget_choices())
        return best

    def tuned_options(self, candidate: Candidate) -> dict[str, Any]:
        """What the search chose beside the size. A search for a near budget can take these as given."""
        learner, columns = candidate.learner, len(self.trials.layout.columns)
        free_tests = learner.free_tests_option(self.trials.layout)
        names = {"structure", free_tests, *learner.search_choices(candidate.lut_inputs, columns)}
        names |= set(learner.class_choices(self.trials.trainer.rows))
        return {name: value for name, value in learner.settings.items() if name in names}

    def draft_at_ceiling(self, start: Candidate) -> Trial:
        return self._within(self.sizer.fit(replace(start, fill=self.ceiling)), "draft")

    def first_size(self, start: Candidate) -> Candidate:
        """A small candidate, from which whole steps of `GROWTH` lead to the ceiling."""
        if not self.sizer.can_size(start):
            return start
        fills = [self.ceiling / GROWTH**steps for steps in reversed(range(8))]
        for fill in fills if start.learner.SIZE not in self.fixed else fills[-1:]:
            if (candidate := self.sizer.fit(replace(start, fill=fill))).size >= FIRST_SIZE:
                break
        return candidate

    def load(self, trial: Trial) -> float:
        """The share of the ceiling that a core is expected to take."""
        return self.budget.load_of(trial.estimate, trial.core.spec) / self.ceiling

    def fits(self, trial: Trial) -> bool:
        return trial.synthesis is not None and self.budget.admits(trial.synthesis, trial.core.spec)

    def synthesized(self, trial: Trial, place_and_route: bool) -> Trial:
        trial = self.trials.synthesize(trial, place_and_route=False)
        if place_and_route and self.budget.device.family.nextpnr and self.fits(trial):
            trial = self.trials.synthesize(trial, place_and_route=True)
        return trial

    def failure(self, misses: list[Trial]) -> CheckError:
        reports = [(trial.synthesis, trial.candidate) for trial in misses if trial.synthesis]
        report, candidate = min(reports, key=lambda pair: (pair[0].luts, pair[0].brams))
        remedies = ["raise the budget"]
        if candidate.learner.SLIDES:
            remedies += [] if candidate.lut_inputs is None else ["allow block RAM with --max-brams"]
        elif candidate.lut_inputs is not None:
            remedies.append("try --arch serial")
        if set(self.fixed) & set(candidate.learner.settings):
            remedies.append("leave more options to the search")
        return CheckError(
            f"no core fits {self.budget}. The smallest reached takes {report.luts:,} LUTs, {report.ffs:,} "
            f"flip-flops and {report.brams:,} block RAMs ({candidate}): {', or '.join(remedies)}"
        )

    def rank(self, trial: Trial) -> tuple[float, float]:
        """Lower is better: first by how far it is over budget, then by loss, with a slight price on area."""
        area = self.budget.device.area(trial.estimate.luts, trial.estimate.brams)
        excess = self.load(trial) / (DRAFT_SLACK if self._can_shrink(trial.candidate) else 1)
        noise = max(0, len(self.trials.trainer.held_out) ** -0.5 - STEADY_ROWS**-0.5)
        root = math.sqrt((trial.trained.loss + 0.001) * area**AREA_EXPONENT)
        return max(1.0, excess), root + NOISE_PRICE * noise * math.log1p(area)

    def _can_shrink(self, candidate: Candidate) -> bool:
        return candidate.size > candidate.learner.SIZES[0] and candidate.learner.SIZE not in self.fixed

    def _within(self, candidate: Candidate, stage: str) -> Trial:
        """The candidate, made smaller until its estimate fits, if it can be."""
        while True:
            trial = self.trials.train(candidate, stage)
            load = self.load(trial)
            if load <= (DRAFT_SLACK if stage == "draft" and self._can_shrink(candidate) else 1):
                return trial
            if (smaller := self.sizer.scaled(candidate, max(0.5, 0.998 / load))) == candidate:
                return trial
            candidate = smaller

    def _grown(self, start: Candidate, rival: Trial | None = None) -> Trial:
        first = self._within(self.first_size(start), "draft")
        return self._larger(first, GROWTH if self.sizer.can_size(start) else 2, rival)

    def _larger(self, best: Trial, factor: float, rival: Trial | None = None) -> Trial:
        """Grow for as long as that pays. One that has half the budget and trails its `rival` gives up."""
        while (load := self.load(best)) < ROOM_TO_USE:
            if rival and load > 0.5 and self.rank(best) > self.rank(rival):
                break
            room = (
                self.ceiling / best.candidate.fill if self.sizer.can_size(best.candidate) else 1 / (load or 1)
            )
            if room < 1.01:
                break
            trial = self._within(self.sizer.scaled(best.candidate, min(factor, room)), "draft")
            if self.rank(trial) >= self.rank(best):
                break
            best = trial
        return best

    def _tuned(self, best: Trial) -> Trial:
        best = self.with_best_options(best)
        if (larger := self._larger(best, 2)) is not best:
            return self.with_best_options(larger)
        return self._smaller(best)

    def _with_free_tests(self, best: Trial) -> Trial:
        """They are wires in a parallel core, so they are judged with fewer comparators too."""
        candidate, name = best.candidate, best.candidate.learner.free_tests_option(self.trials.layout)
        if name is None or name in self.fixed or candidate.lut_inputs is None or candidate.option(name):
            return best
        larger = [each for each in self.sizer.other_shares(best) if each.size > candidate.size]
        rival = self._best_of(best, [each.changed(name, True) for each in (candidate, *larger)])
        gains = rival.trained.is_right.astype(int) - best.trained.is_right
        is_clear = gains.sum() > math.sqrt(abs(gains).sum())
        return rival if is_clear or self.load(best) > DRAFT_SLACK else best

    def _best_shared(self, best: Trial) -> Trial:
        """Trade tables for comparators, or the reverse, for as long as that pays."""
        for _ in range(MAX_ROUNDS):
            if (better := self._best_of(best, self.sizer.other_shares(best))) is best:
                break
            best = better
        return best

    def _best_of(self, best: Trial, rivals: Sequence[Candidate]) -> Trial:
        trained = self.trials.side_by_side(rivals, "draft")
        return min([best, *(self._within(each, "draft") for each in trained)], key=self.rank)

    def _smaller(self, best: Trial) -> Trial:
        while True:  # LUTs that buy nothing are given back
            trial = self.trials.train(self.sizer.scaled(best.candidate, 0.5), "draft")
            if self.rank(trial) >= self.rank(best):
                return best
            best = trial

    def _varied(self, best: Trial, choices: Callable[[Candidate], Grid]) -> Trial:
        """Try every single change and take the best. Then try again the options whose change helped."""
        names = set(choices(best.candidate)) - set(self.fixed)
        for _ in range(MAX_ROUNDS):
            changes = [
                (name, self.sizer.fit(best.candidate.changed(name, value)))
                for name, values in choices(best.candidate).items()
                for value in values
                if name in names and value != best.candidate.option(name)
            ]
            trained = self.trials.side_by_side([candidate for _, candidate in changes], "draft")
            trials = [
                (name, self._within(candidate, "draft"))
                for name, candidate in changes
                if candidate in trained
            ]
            better = [(name, trial) for name, trial in trials if self.rank(trial) < self.rank(best)]
            if not better:
                break
            names, best = {name for name, _ in better}, min((trial for _, trial in better), key=self.rank)
        return best

    def _best_in_full(self, candidate: Candidate, rivals: Sequence[Candidate]) -> Candidate:
        if not rivals:
            return candidate
        trained = self.trials.side_by_side([candidate, *rivals], "full") or [candidate]
        return min((self._within(each, "full") for each in trained), key=self.rank).candidate

    def _full_choices(self, candidate: Candidate) -> list[Candidate]:
        """With each option that drafts underrate."""
        choices = candidate.learner.full_choices(len(self.trials.layout.columns))
        return [
            candidate.changed(name, value)
            for name, values in choices.items()
            for value in values
            if name not in self.fixed
        ]

    def _next_larger(self, candidate: Candidate, draft: Trial) -> list[Candidate]:
        """At the size of the best draft that was larger than `draft`, as that one may have lost by chance."""
        if candidate.learner.SLIDES or not self.sizer.can_size(candidate):  # those train for long
            return []
        kind = candidate.learner.structure, candidate.arch
        larger = [
            trial
            for (other, _), trial in self.trials.tried.items()
            if (other.learner.structure, other.arch) == kind
            and other.size > candidate.size
            and self.load(draft) / ROOM_TO_USE < self.load(trial) <= DRAFT_SLACK
        ]
        best = [trial.candidate for trial in sorted(larger, key=self.rank)[:1]]
        return [self.sizer.fit(replace(each, learner=candidate.resized(each.size).learner)) for each in best]

    def _finished(self, candidate: Candidate) -> Trial:
        """The candidate trained in full at the size that then suits the budget, and again on all rows."""
        return self._within(self.sizer.fit(candidate), "final")

    def _enlarged(self, pick: Trial, place_and_route: bool) -> Trial:
        """A better core than the pick, if it was the estimate's error that kept the pick small."""
        expected = self.load(pick)
        assert pick.synthesis is not None
        self.budget.learn_from(pick.estimate, pick.synthesis, pick.core.spec)
        if self.load(pick) > ROOM_TO_USE * expected or expected < ROOM_TO_USE**2:
            return pick
        if self.rank(larger := self._finished(pick.candidate)) >= self.rank(pick):
            return pick
        trial = self.synthesized(larger, place_and_route)
        return trial if self.fits(trial) else pick
