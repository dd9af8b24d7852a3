"""Choosing a candidate's size without training it.

The area of ferns follows from their shape and their limit on comparators, so a model of that shape with
random entries stands in for the trained one. A learner that has no such `shape` is sized by trial.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np

from bnc_hw.errors import InputError
from bnc_hw.explore import costing
from bnc_hw.explore.budget.candidates import Candidate, Trial, Trials
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.learn.learner import Shape
from bnc_hw.model import Encoding, Layout, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.area import Area
from bnc_hw.rtl.spec import CoreSpec, architecture_of

MAX_COMPARATOR_RATIO = 8  # comparators never get more than this many times the other LUTs
LUT_VARIABLES = 32  # in LUTs, their number changes nothing but the comparators, which are counted apart
_MAX_NUDGES = 40
SHARE_STEP = 1.2  # of the tables, when they trade area with the comparators


@dataclass
class Sizer:
    """`fixed` names the options that must not vary."""

    trials: Trials
    budget: Budget
    fixed: Collection[str]
    _outlines: dict[tuple[Shape, str], tuple[Area, CoreSpec]] = field(default_factory=dict)

    def can_size(self, candidate: Candidate) -> bool:
        return self._shape(candidate) is not None

    def fit(self, candidate: Candidate) -> Candidate:
        """The largest within its `fill` of the budget, or else the smallest. Comparators get the rest."""
        if not self.can_size(candidate):
            return candidate
        learner = candidate.learner
        is_free = self._sizes_comparators(candidate)
        least = 1 if is_free else candidate.option(learner.COMPARATOR_LUTS) if candidate.lut_inputs else 0
        if learner.SIZE not in self.fixed:
            ratio = candidate.comparator_ratio if is_free else 0.0
            size = largest(learner.SIZES, lambda size: self._fits(candidate.resized(size), least, ratio))
            # The next size down may be far smaller, so the comparators give way first.
            if size >= candidate.size or not self._fits(candidate, least, ratio / 2):
                candidate = candidate.resized(learner.suited_size(size, candidate.lut_inputs))
        return self._with_spare_luts(candidate) if is_free else candidate

    def other_shares(self, trial: Trial) -> list[Candidate]:
        """The same area with fewer tables, and with more. Those get what the comparators left unspent."""
        candidate, learner = trial.candidate, trial.candidate.learner
        if not self._sizes_comparators(candidate) or learner.SIZE in self.fixed:
            return []
        most = largest(learner.SIZES, lambda size: self._fits(candidate.resized(size), 1, 0))
        spent = max(1, trial.estimate.luts - self._outline(candidate)[0].luts)
        enough = largest(learner.SIZES, lambda size: self._fits(candidate.resized(size), spent, 0))
        sizes = sorted({learner.suited_size(size, candidate.lut_inputs) for size in range(1, most + 1)})
        fewer = [size for size in sizes if size * SHARE_STEP <= candidate.size][-1:]
        more = [size for size in sizes if size > candidate.size]
        aim = max(candidate.size * SHARE_STEP, enough)
        more = sorted(more, key=lambda size: abs(math.log(size / aim)))[:1]
        return [self._sharing_with(candidate.resized(size)) for size in (*fewer, *more)]

    def _sizes_comparators(self, candidate: Candidate) -> bool:
        name = candidate.learner.COMPARATOR_LUTS
        return bool(name) and name not in self.fixed and candidate.lut_inputs is not None

    def _with_spare_luts(self, candidate: Candidate) -> Candidate:
        spare = largest(range(1, 10**6), lambda luts: self._fits(candidate, luts, 0))
        return candidate.changed(candidate.learner.COMPARATOR_LUTS, spare)

    def _sharing_with(self, candidate: Candidate) -> Candidate:
        """At this size, and with the `comparator_ratio` that leads to it."""
        candidate = self._with_spare_luts(candidate)
        spare = candidate.option(candidate.learner.COMPARATOR_LUTS)
        return replace(candidate, comparator_ratio=spare / self._outline(candidate)[0].luts)

    def scaled(self, candidate: Candidate, factor: float) -> Candidate:
        """About `factor` times as large, and by at least one step, if there is one."""
        learner = candidate.learner
        if self.can_size(candidate):
            other = candidate
            for _ in range(_MAX_NUDGES):
                other = self.fit(replace(other, fill=other.fill * factor))
                if other != candidate:
                    return other
                factor = 1.02 if factor > 1 else 0.98
        elif learner.SIZE not in self.fixed:
            size = (math.ceil if factor > 1 else math.floor)(learner.size * factor)
            return candidate.resized(min(max(size, learner.SIZES[0]), learner.SIZES[-1]))
        return candidate

    def _shape(self, candidate: Candidate) -> Shape | None:
        return candidate.learner.shape(len(self.trials.layout.columns), len(self.trials.layout.classes))

    def _fits(self, candidate: Candidate, comparator_luts: int, comparator_ratio: float) -> bool:
        """With that many LUTs of comparators, or that many for each other LUT, whichever is more."""
        try:
            area, spec = self._outline(candidate)
        except InputError:  # over a limit on a model's size
            return False
        luts = max(comparator_luts, round(comparator_ratio * area.luts))
        area_with_them = replace(area, luts=area.luts + luts, ffs=area.ffs + luts // spec.logic_depth)
        is_useful = (
            luts <= MAX_COMPARATOR_RATIO * area.luts or candidate.learner.COMPARATOR_LUTS in self.fixed
        )
        return is_useful and self.budget.load_of(area_with_them, spec) <= candidate.fill

    def _outline(self, candidate: Candidate) -> tuple[Area, CoreSpec]:
        shape = self._shape(candidate)
        assert shape is not None
        if candidate.lut_inputs is not None:
            shape = shape._replace(variables=LUT_VARIABLES)
        if (shape, candidate.arch) not in self._outlines:
            model, guarantee = random_model(self.trials.layout, shape), self.trials.trainer.guarantee
            if architecture_of({**self.trials.core_options, "arch": candidate.arch}).holds_stages:
                model = model.with_stages(*model.layout.made_by)  # they share its capacity
            core = self.trials.core_of(guarantee.outline(model) if guarantee else model, candidate)
            self._outlines[shape, candidate.arch] = costing.estimate_on(core, self.trials.device), core.spec
        return self._outlines[shape, candidate.arch]


def largest(values: range, fits: Callable[[int], bool]) -> int:
    """The last value that fits, or else the first. It starts low, as large values take long to judge."""
    high = 1
    while high < len(values) and fits(values[high]):
        high = 2 * high + 1
    end = bisect_right(
        values, False, high // 2 + 1, min(high, len(values)), key=lambda value: not fits(value)
    )
    return values[end - 1]


def random_model(layout: Layout, shape: Shape) -> QuantizedNetwork:
    """Its tests read the top bit of a column, which takes no LUT."""
    rng, classes = np.random.default_rng(0), tuple(range(len(layout.classes)))
    columns = np.sort(np.arange(max(shape.variables, shape.inputs)) % len(layout.columns))
    top_bits = [Variable.of_bit(at, each, 8 * each.bytes - 1) for at, each in enumerate(layout.columns)]
    variables = tuple(top_bits[column] for column in columns)
    tables = []
    for group in ([classes] if shape.shared else [(target,) for target in classes]) * shape.tables:
        entries = rng.integers(1 << shape.bits, size=(1 << shape.inputs, len(group)))
        entries[0], entries[-1] = 0, (1 << shape.bits) - 1
        tables.append(Table(tuple(rng.choice(len(variables), shape.inputs, replace=False)), group, entries))
    prior = np.zeros(len(classes), dtype=np.int64)
    return QuantizedNetwork(Encoding(layout, variables), prior, tuple(tables), bits=shape.bits, unit=1)
