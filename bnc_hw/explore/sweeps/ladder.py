"""The budgets that a sweep asks the budget search for, and how the searches share their work.

Every third budget gets the whole search, as `compile` runs it. Near sizes want the same options, so the
budgets on either side take those that it chose, and search only for their size.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from bnc_hw.core import Core
from bnc_hw.errors import InputError
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.sizing import LUT_VARIABLES, random_model
from bnc_hw.explore.costing import estimate_on
from bnc_hw.learn.learner import Shape
from bnc_hw.model import Layout
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.tools.synthesis.devices import Device

MAX_LUTS = 2500  # unless the user gives a limit; that keeps the largest synthesis near a minute
MAX_BRAMS = 32  # of a family with no size of its own
MIN_BRAMS = 4
LUTS_A_CLASS, BASE_LUTS = 5, 16  # about the smallest core of any use
STEP = 4 / 3  # behind a front end. A table's budgets follow its ferns, in steps of about this size
SLOW_STEP = 2  # for block RAM, which comes in few sizes, and for images, which take long to train
MIN_STEP = 1.15  # nearer budgets would give the same core
WITH_COMPARATORS = 1.33  # their usual share, and the room that a search leaves for its estimate
FERN_TABLES = (1, 2, 3, 5, 7, 11, 15, 23, 31, 47, 63, 95, 127, 191, 255, 383)  # 2^n - 1, and halfway between
RUNGS_A_SEARCH = 3


@dataclass(frozen=True)
class Rung:
    """One budget. `training` holds the options that stay fixed, and `leader` the rung that tunes the rest."""

    arch: str
    max_luts: int | None
    max_brams: int | None
    training: Mapping[str, Any]
    leader: "Rung | None" = None

    def __str__(self) -> str:
        return f"{self.size:,} {'LUTs' if self.counts_luts else 'block RAMs'}"

    @property
    def counts_luts(self) -> bool:
        return not ARCHITECTURES[self.arch].tables_in_ram

    @property
    def size(self) -> int:
        """The limit that changes along the ladder."""
        return int((self.max_luts if self.counts_luts else self.max_brams) or 0)

    def is_needless(self, leaders_load: float) -> bool:
        """Whether the leader's pick had no use for more area, and is within this budget too."""
        assert self.leader is not None
        return leaders_load * self.leader.size <= min(self.size, self.leader.size / STEP)


def ladders(
    budget: Budget, architectures: Sequence[str], training: Mapping[str, Any], layout: Layout
) -> Iterator[Rung]:
    """The rungs of each architecture, the largest first."""
    in_luts = [arch for arch in architectures if not ARCHITECTURES[arch].tables_in_ram]
    limits: list[tuple[int | None, int]]
    for arch in architectures:
        if arch in in_luts:
            # Of parallel cores, only those of sliding tables have use for block RAM.
            brams = 0 if layout.framing.frame is None else budget.max_brams or 0
            limits = [(luts, brams) for luts in _lut_limits(budget, layout)]
        elif in_luts and budget.device.brams is None:
            continue  # with no chip to fill, a block counts as so many LUTs that it never pays
        else:
            most = (budget.device.brams or MAX_BRAMS) if budget.max_brams is None else budget.max_brams
            limits = [(budget.max_luts, each) for each in _falling(most, MIN_BRAMS, SLOW_STEP**0.5) if each]
        leaders = [Rung(arch, *each, training) for each in limits[::RUNGS_A_SEARCH]]
        for place, each in enumerate(limits):
            leader = leaders[min(round(place / RUNGS_A_SEARCH), len(leaders) - 1)]
            yield Rung(arch, *each, training, leader) if place % RUNGS_A_SEARCH else leader


def _lut_limits(budget: Budget, layout: Layout) -> list[int]:
    most, least = budget.max_luts or MAX_LUTS, BASE_LUTS + LUTS_A_CLASS * len(layout.classes)
    if layout.framing.frame is not None or layout.made_by:  # the tables are only a part of such a core
        return _falling(most, least, STEP if layout.framing.frame is None else SLOW_STEP)
    sizes = [most]
    for size in reversed(list(takewhile(lambda luts: luts < most, _fern_areas(layout, budget.device)))):
        if least <= size <= sizes[-1] / MIN_STEP:
            sizes.append(size)
    return sizes


def _fern_areas(layout: Layout, device: Device) -> Iterator[int]:
    """With room for comparators. Even steps would miss the counts that just fill their sums, and do best."""
    for tables in FERN_TABLES:
        shape = Shape(tables, device.lut_inputs, shared=False, bits=1, variables=LUT_VARIABLES)
        try:
            core = Core(random_model(layout, shape), arch="parallel", lut_inputs=device.lut_inputs)
        except InputError:  # over a limit on a model's size
            return
        yield round(WITH_COMPARATORS * estimate_on(core, device).luts)


def _falling(most: int, least: int, step: float) -> list[int]:
    sizes = [most]
    while (size := round(most / step ** len(sizes))) >= least:
        sizes.append(size)
    return sizes
