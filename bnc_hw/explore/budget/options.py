"""What a budget search is asked for, by `compile` or by `fit_budget`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from bnc_hw.boards import Board, find_board
from bnc_hw.errors import InputError
from bnc_hw.explore.budget.accuracy_search import MAX_GOAL_LUTS
from bnc_hw.explore.budget.goal import Goal
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.timing import Timing
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.options.limits import Limits
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.rtl.spec import check_options
from bnc_hw.tools.options import SynthesisOptions
from bnc_hw.tools.synthesis.devices import Device, find_device


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The options of `training` and `core` that were given stay fixed."""

    limits: Limits
    goal: Goal | None
    point: OperatingPoint | None
    device: Device
    board: Board | None
    place_and_route: bool
    training: Mapping[str, Any]
    core: CoreOptions

    @classmethod
    def for_search(
        cls, keywords: Mapping[str, Any], training: Mapping[str, Any], core: CoreOptions, **more: Any
    ) -> Self:
        """`more` has the fields of a subclass."""
        synthesis = SynthesisOptions.of(keywords)
        board = None if keywords.get("board") is None else find_board(keywords["board"])
        if board and (device := synthesis.given.get("device", board.device)) != board.device:
            raise InputError(
                f"the {board.name} carries the {board.device}, not the {device}: leave --device out"
            )
        return cls(
            limits=Limits.of(keywords),
            goal=Goal.of(keywords),
            point=OperatingPoint.of(keywords),
            device=find_device(board.device if board else synthesis.device),
            board=board,
            place_and_route=synthesis.place_and_route,
            training=training,
            core=core,
            **more,
        )

    @property
    def reserves(self) -> bool:
        """Whether rows are set aside first, for an operating point or to show an accuracy."""
        return bool(self.point or self.goal)

    @property
    def places_core(self) -> bool:
        """Whether synthesis goes on to place and route. With a board, the build does that."""
        return self.place_and_route and self.board is None

    def __post_init__(self) -> None:
        check_options(self.core.given)

    def budget(self) -> Budget:
        """A new one each time, as a search corrects it by what synthesis finds."""
        max_luts = self.limits.max_luts
        if not self.limits.bounds_area:
            if self.goal and self.board is None:
                max_luts = MAX_GOAL_LUTS
            elif self.device.luts is None:
                raise InputError(
                    f"{self.device.name} is a family with no size of its own: give max_luts or max_brams"
                )
        timing = Timing(self.device, self.limits, spares_luts=True)
        return Budget(self.device, max_luts, self.limits.max_brams, self.board, timing)
