"""The budget search for sliding tables, and the choice between them and the other structures.

They take long to train, so few are trained. Their area follows from their shape: the plan of a model with
random tests and entries gives it. A rule of thumb picks among the shapes that fit, and drafts choose
the patch and the taps' bits on validation rows, each in the best shape for which it leaves room.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.explore import costing
from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Candidate, Trial, Trials
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.sizing import Sizer, largest
from bnc_hw.learn.learner import Grid, Learner, beside
from bnc_hw.learn.registry import learners_for, make_learner
from bnc_hw.learn.sliding import Sliding, patch_sizes
from bnc_hw.learn.sliding.outline import outline_model
from bnc_hw.model import Layout
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.rtl.area import Area
from bnc_hw.rtl.spec import CoreSpec

logger = logging.getLogger(__name__)

# A shape's worth is its tables, times that of their entries' width, times a factor for each test.
WORTH_OF_BITS = {1: 0.3, 2: 0.65, 3: 1.0, 4: 1.08}
WORTH_OF_A_TEST = 1.25
TESTS_IN_RAM = (6, 7, 8, 9, 10)
TAP_BITS = {"image": (3, 4, 6), "line": (6, 9, 12)}  # the search starts in the middle
LUT_MARGIN = 1.01  # two trainings of one shape differ a little
NEARLY_ALWAYS = 0.998
CLEAR_LEAD = 1.15  # of the loss. Tuning would not make up for more than this


def sliding_starts(
    layout: Layout, training: Mapping[str, Any], architectures: Sequence[str], in_ram: bool, lut_inputs: int
) -> list[Candidate]:
    """One for each architecture, or none if the rows or the user's options rule sliding tables out."""
    is_asked = training.get("structure") in Sliding.STRUCTURES
    if not is_asked and ("structure" in training or Sliding not in learners_for(training)):
        return []
    if (frame := layout.framing.frame) is None:
        if is_asked or learners_for(training) == [Sliding]:
            raise InputError(Sliding.NO_FRAME)
        return []
    in_luts = [arch for arch in architectures if not ARCHITECTURES[arch].tables_in_ram]
    if not in_luts and not is_asked:
        return []
    # A core that reads its tables one after the other suits only a stream that is known to be slow.
    may_be_slow = in_ram and layout.framing.cycles_a_step is not None
    patches = patch_sizes(frame)
    start = {"bits": 3, "patch": patches[len(patches) // 2], "tap_bits": _tap_bits(frame)[1]}
    learner = make_learner({**start, **training, "structure": "sliding"})
    return [
        Candidate(learner, arch, lut_inputs if arch in in_luts and not in_ram else None)
        for arch in (architectures if may_be_slow or not in_luts else in_luts)
    ]


def better_search(sliding: "SlidingSearch", others: Search) -> Search:
    """The one whose drafts do better on the validation rows. The others are tuned only if they come close."""
    lead = sliding.best_draft()
    try:
        rival = others.draft_at_ceiling(others.starts[0])
    except InputError as error:
        logger.info("Leaving out %s: %s", others.starts[0], error)
        return sliding
    if sliding.load(lead) <= 1 and rival.trained.loss > CLEAR_LEAD * lead.trained.loss:
        return sliding
    return others if others.rank(others.best_draft()) < sliding.rank(lead) else sliding


@dataclass
class SlidingSizer(Sizer):
    """`lut_ratio` is a trained model's estimate over its outline's."""

    lut_ratio: float = 1.0
    _areas: dict[tuple[Learner, int | None], tuple[Area, CoreSpec]] = field(default_factory=dict)

    def can_size(self, candidate: Candidate) -> bool:
        return True

    def fit(self, candidate: Candidate) -> Candidate:
        """The shape of most worth within its `fill` of the budget, or else the smallest."""
        inputs = candidate.lut_inputs
        choices = {
            "table_inputs": TESTS_IN_RAM if inputs is None else (inputs - 2, inputs, inputs + 1),
            "bits": tuple(WORTH_OF_BITS),
            "tables": Sliding.SIZES,
        } | {
            name: [candidate.option(name)]
            for name in ("table_inputs", "bits", "tables")
            if name in self.fixed
        }
        sizes = range(choices["tables"][0], choices["tables"][-1] + 1)
        shapes = [
            candidate.changed("table_inputs", tests).changed("bits", bits).resized(sizes[0])
            for tests, bits in product(choices["table_inputs"], choices["bits"])
        ]
        best = None
        for shape in reversed(shapes):
            # Only a size that would beat the best so far is worth an outline.
            larger = [size for size in sizes if best is None or _worth(shape.resized(size)) > _worth(best)]
            if larger and self._fits_with(shape, larger[0]):
                best = shape.resized(largest(range(larger[0], sizes.stop), partial(self._fits_with, shape)))
        return best or shapes[0]

    def scaled(self, candidate: Candidate, factor: float) -> Candidate:
        """From the share of the budget that it takes, as the most tables may leave much of it unused."""
        return super().scaled(replace(candidate, fill=min(candidate.fill, self._load(candidate))), factor)

    def learn_from(self, trial: Trial) -> None:
        self.lut_ratio = LUT_MARGIN * trial.estimate.luts / max(1, self._outline(trial.candidate)[0].luts)

    def _fits_with(self, shape: Candidate, tables: int) -> bool:
        try:
            return self._load(shape.resized(tables)) <= shape.fill
        except InputError:  # over a limit on a model's size, or too slow for the sensor
            return False

    def _load(self, candidate: Candidate) -> float:
        area, spec = self._outline(candidate)
        spec.check_rate()
        return self.budget.load_of(replace(area, luts=round(area.luts * self.lut_ratio)), spec)

    def _outline(self, candidate: Candidate) -> tuple[Area, CoreSpec]:
        if (key := (candidate.learner, candidate.lut_inputs)) not in self._areas:
            trainer = self.trials.trainer
            assert isinstance(candidate.learner, Sliding)
            model = outline_model(trainer.held_out, candidate.learner)
            core = self.trials.core_of(
                trainer.guarantee.outline(model) if trainer.guarantee else model, candidate
            )
            self._areas[key] = costing.estimate_on(core, self.trials.device), core.spec
        return self._areas[key]


class SlidingSearch(Search):
    sizer: SlidingSizer

    def __init__(
        self, trials: Trials, budget: Budget, starts: Sequence[Candidate], fixed: Collection[str]
    ) -> None:
        super().__init__(trials, budget, starts, fixed)
        self.sizer = SlidingSizer(trials, budget, fixed)
        self._best_drafts: dict[float, Trial] = {}

    def best_draft(self) -> Trial:
        if self.ceiling not in self._best_drafts:
            sized = [self.sizer.fit(replace(start, fill=self.ceiling)) for start in self.starts]
            self._best_drafts[self.ceiling] = self._tuned(self.draft_at_ceiling(max(sized, key=_worth)))
            self.sizer.learn_from(self._best_drafts[self.ceiling])
        return self._best_drafts[self.ceiling]

    def with_best_options(self, best: Trial) -> Trial:
        frame = self.trials.layout.framing.frame
        assert frame is not None
        for name, values in ("patch", patch_sizes(frame)), ("tap_bits", _tap_bits(frame)):
            self.sizer.learn_from(best)
            best = self._varied(best, partial(_neighbours, name, values))
        return best

    def _smaller(self, best: Trial) -> Trial:
        """A draft hardly shows what more tables gain, so area is given back only if it is nearly perfect."""
        return super()._smaller(best) if best.trained.accuracy >= NEARLY_ALWAYS else best


def _neighbours(name: str, values: tuple[int, ...], candidate: Candidate) -> Grid:
    return {name: beside(candidate.option(name), values)}


def _tap_bits(frame: tuple[int, int]) -> tuple[int, ...]:
    return TAP_BITS["line" if 1 in frame else "image"]


def _worth(shape: Candidate) -> float:
    width = WORTH_OF_BITS.get(shape.option("bits"), 1)
    return float(shape.size * width * WORTH_OF_A_TEST ** shape.option("table_inputs"))
