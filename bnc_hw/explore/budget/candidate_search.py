"""How the most accurate core within a budget is found.

1. Each structure climbs in size, as quickly trained drafts, until the estimate meets the budget or a larger
   model gains nothing.
2. The best one varies its other choices, one at a time, and is sized again after each.
3. The winner is trained in full, then on all rows, and synthesized. If it is over budget after all, the
   estimate is corrected by that result, and the search goes round again with the drafts that it has.
"""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from bnc_hw.errors import CheckError, InputError
from bnc_hw.explore.budget.candidates import Candidate, Trial, Trials
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.rtl import ARCHITECTURES

logger = logging.getLogger(__name__)

GROWTH = 4  # the most by which one step multiplies the size
MAX_RESIZE = 1.5  # the same, for a candidate whose size is about right already
FULL_ENOUGH = 0.97  # of the budget; filling the rest is not worth training again
ROOM_TO_USE = 0.85  # a core below this share of its estimate is worth a second synthesis
AREA_EXPONENT = 0.02  # a core of twice the area must have a loss 1.4% lower
SMALL_SIZE = 3  # up to this, cruder tables may be a better use of the budget
MAX_MISSES = 5


@dataclass
class Search:
    """`starts` are the first candidates of each kind, and `fixed` names the options that must not vary."""

    trials: Trials
    budget: Budget
    starts: list[Candidate]
    fixed: set[str]

    def run(self, *, place_and_route: bool) -> Trial:
        """The pick, with its synthesis. Raises `CheckError` if nothing fits."""
        misses: list[Trial] = []
        draft = self._best_draft()
        while len(misses) < MAX_MISSES:
            trial = self._finished(draft)
            if self._load(trial) > 1:  # no size of this kind fits, but another kind may
                trial = self._finished(draft := self._best_draft())
            if trial.synthesis is not None:  # it has missed before, and nothing smaller was found
                break
            # Even a core that the estimate rules out is synthesized: only that can say it does not fit.
            trial = self._synthesized(trial, place_and_route)
            if self._fits(trial):
                return trial if misses else self._enlarged(trial, place_and_route)
            misses.append(trial)
            assert trial.synthesis is not None
            self.budget.learn_from_miss(trial.estimate, trial.synthesis, trial.core.spec)
            draft = trial
        raise self._failure(misses)

    def _load(self, trial: Trial) -> float:
        return self.budget.load_of(trial.estimate, trial.core.spec)

    def _fits(self, trial: Trial) -> bool:
        return trial.synthesis is not None and self.budget.admits(trial.synthesis, trial.core.spec)

    def _synthesized(self, trial: Trial, place_and_route: bool) -> Trial:
        trial = self.trials.synthesize(trial, place_and_route=False)
        if place_and_route and self.budget.device.family.nextpnr and self._fits(trial):
            trial = self.trials.synthesize(trial, place_and_route=True)
        return trial

    def _enlarged(self, pick: Trial, place_and_route: bool) -> Trial:
        """A better core than the pick, if it was the estimate's error that kept the pick small."""
        expected = self._load(pick)
        assert pick.synthesis is not None
        self.budget.learn_from(pick.estimate, pick.synthesis, pick.core.spec)
        if self._load(pick) > ROOM_TO_USE * expected or expected < ROOM_TO_USE:
            return pick
        trial = self._finished(pick)
        if self._rank(trial) >= self._rank(pick):
            return pick
        trial = self._synthesized(trial, place_and_route)
        return trial if self._fits(trial) else pick

    def _rank(self, trial: Trial) -> tuple[float, float]:
        """Lower is better: first by how far it is over budget, then by loss, with a slight price on area."""
        area = self.budget.device.area(trial.estimate.luts, trial.estimate.brams)
        return max(1.0, self._load(trial)), (trial.trained.loss + 0.001) * area**AREA_EXPONENT

    def _best_draft(self) -> Trial:
        best = self._climb(self.starts[0], self._draft)
        for start in self.starts[1:]:
            best = self._challenge(best, start)
        best = self._vary(best, best.candidate.learner.search_choices(best.candidate.lut_inputs))
        if best.candidate.size <= SMALL_SIZE or self._load(best) > 1:
            best = self._vary(best, best.candidate.learner.tight_budget_choices())
        return best

    def _challenge(self, best: Trial, other: Candidate, most: float = math.inf) -> Trial:
        """The better of the best so far, and the best size of another candidate."""
        try:
            return min(best, self._climb(other, self._draft, rival=best, most=most), key=self._rank)
        except InputError as error:  # over a limit on size, as a TAN of columns with many categories is
            logger.info("Leaving out %s: %s", other, error)
            return best

    def _draft(self, candidate: Candidate) -> Trial:
        return self.trials.train(candidate, "draft")

    def _vary(self, best: Trial, choices: Mapping[str, tuple[Any, ...]]) -> Trial:
        for name, values in choices.items():
            for value in values if name not in self.fixed else ():
                if value != getattr(best.candidate.learner, name):
                    varied = best.candidate.changed(name, value)
                    best = self._challenge(best, varied, most=math.ceil(MAX_RESIZE * varied.size))
        return best

    def _finished(self, draft: Trial) -> Trial:
        """The draft trained in full at the size that then suits the budget, and again on all rows."""
        most = math.ceil(MAX_RESIZE * draft.candidate.size)
        full = self._climb(draft.candidate, lambda candidate: self.trials.train(candidate, "full"), most=most)
        while True:
            final = self.trials.train(full.candidate, "final")
            load, size = self._load(final), full.candidate.size
            if load <= 1 or size <= self._sizes(full.candidate)[0]:
                return final
            smaller = max(self._sizes(full.candidate)[0], int(size / load))
            full = self.trials.train(full.candidate.resized(smaller), "full")

    def _sizes(self, candidate: Candidate) -> range:
        size, learner = candidate.size, candidate.learner
        return range(size, size + 1) if learner.SIZE in self.fixed else learner.SIZES

    def _climb(
        self,
        start: Candidate,
        train: Callable[[Candidate], Trial],
        *,
        rival: Trial | None = None,
        most: float = math.inf,
    ) -> Trial:
        """The best size of this candidate, up to `most`. It gives up once it cannot beat the `rival`."""
        sizes = self._sizes(start)
        low, high = sizes[0], int(min(sizes[-1], most))  # the sizes that are still open
        trials, size = [], start.size
        while True:
            trial = train(start.resized(size))
            trials.append(trial)
            load = self._load(trial)
            if load > 1:
                high = size - 1
                if rival and self._load(rival) <= 1 and trial.trained.loss >= rival.trained.loss:
                    break
            else:
                low = size + 1
                if load >= FULL_ENOUGH or self._best_size(trials) is not trial:
                    break
            size = max(low, min(high, GROWTH * size, self._size_at_budget(trials)))
            if low > high or (load <= 1 and FULL_ENOUGH * size <= trial.candidate.size):
                break
        return self._best_size(trials)

    def _best_size(self, trials: list[Trial]) -> Trial:
        """The largest that fits, or one as good of at most half its size. Nearer ones differ by noise."""
        largest = max((trial.candidate.size for trial in trials if self._load(trial) <= 1), default=0)
        return min(
            (trial for trial in trials if not largest / 2 < trial.candidate.size < largest), key=self._rank
        )

    def _size_at_budget(self, trials: list[Trial]) -> int:
        """Where the line through the last two trials, or through the only one and zero, meets the budget."""
        points = [(0, 0.0), *((trial.candidate.size, self._load(trial)) for trial in trials)]
        (size_before, load_before), (size, load) = points[-2:]
        slope = (load - load_before) / (size - size_before)
        if slope <= 0:  # block RAMs come in steps
            return GROWTH * size if load <= 1 else int(size / load / 1.25)
        return math.floor(size + (0.99 - load) / slope)

    def _failure(self, misses: list[Trial]) -> CheckError:
        reports = [(trial.synthesis, trial.candidate) for trial in misses if trial.synthesis]
        report, candidate = min(reports, key=lambda pair: (pair[0].luts, pair[0].brams))
        remedies = ["raise the budget"]
        if not ARCHITECTURES[candidate.arch].tables_in_ram:
            remedies.append("try --arch serial")
        if self.fixed & set(candidate.learner.settings):
            remedies.append("leave more options to the search")
        return CheckError(
            f"no core fits {self.budget}. The smallest reached takes {report.luts:,} LUTs, {report.ffs:,} "
            f"flip-flops and {report.brams:,} block RAMs ({candidate}): {', or '.join(remedies)}"
        )
