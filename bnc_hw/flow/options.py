"""The options of `compile`, checked against each other before any long work."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from bnc_hw.boards import Board, BoardOptions
from bnc_hw.bounds.widths import takes_narrower
from bnc_hw.errors import InputError, flag
from bnc_hw.explore.budget.options import SearchOptions
from bnc_hw.explore.timing import Timing
from bnc_hw.export.earlier_core import EarlierCore
from bnc_hw.export.folder import check_folder, may_write
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.registry import gives_quantized, learner_class
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.streams import StreamPath
from bnc_hw.model import Layout
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.options.data import ROW_GROUPS
from bnc_hw.options.group import OptionGroup
from bnc_hw.options.limits import GoalOptions, Limits
from bnc_hw.options.quantizing import PointOptions, WidthOptions
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.rtl.sensors.planning import check_framing
from bnc_hw.rtl.spec import architecture_of, check_options, default_arch
from bnc_hw.rtl.uart.line import baud_divisor
from bnc_hw.stages.front_end.learn.size_limits import FULL_BRAMS, FrontEndLimits
from bnc_hw.tools.board.flows import FLOWS
from bnc_hw.tools.board.sensing import check_sensor
from bnc_hw.tools.options import CheckOptions, SimulationOptions, SynthesisOptions
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.simulation.verdicts import check_waves_file

_CORE = CoreOptions.without("max_latency")  # which is one of the limits here
_WIDTHS = WidthOptions.without("bits", "confidence")  # of training, and of the operating point
_SUM_WIDTHS = ("sum_bits", "exact_sums")  # these apply to a model that is trained for its width too

COMPILE_GROUPS = (
    Limits, GoalOptions, SynthesisOptions, BoardOptions, PointOptions, _CORE, CheckOptions, SimulationOptions,
    *ROW_GROUPS, TrainingOptions, _WIDTHS,
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class CompileOptions(SearchOptions):
    """Those of a search, which also hold for one training, and those of the steps around it."""

    rows: RowOptions
    widths: WidthOptions
    checks: CheckOptions
    simulation: SimulationOptions
    build: BoardOptions
    earlier: EarlierCore
    asked_core: CoreOptions  # `core` without the defaults that suit the data
    most_brams: float  # that the default core takes

    @classmethod
    def of(cls, keywords: Mapping[str, Any], X: Any = None) -> Self:
        """`X` is the rows or their files, which may show that they are recordings or images."""
        rows, earlier = RowOptions.of(keywords, X), EarlierCore(keywords.get("layout"))
        asked = earlier.core_options(_CORE.of(keywords).given)
        widths = _WIDTHS.of(keywords).given
        if keywords.get("min_accuracy") is None and not OperatingPoint.of(keywords):
            widths["confidence"] = keywords.get("confidence")  # then it is that of a bound
        return cls.for_search(
            keywords,
            TrainingOptions.of(keywords).given,
            CoreOptions(**{**rows.source.core_options, **asked}),
            rows=rows,
            widths=WidthOptions(**widths),
            checks=CheckOptions.of(keywords),
            simulation=SimulationOptions.of(keywords),
            build=BoardOptions.of(keywords),
            earlier=earlier,
            asked_core=CoreOptions(**asked),
            most_brams=math.inf if rows.guarded else rows.source.most_brams,  # a guard's tables come on top
        )._completed(keywords.get("clock_mhz"))

    def _completed(self, clock_mhz: float | None) -> Self:
        """With the board's clock and, unless a search chooses them, the tables that suit the data."""
        rows, training = self.rows, self.training
        if self.board:
            board_mhz = self.board.clock_hz / 1e6
            if clock_mhz not in (None, board_mhz):
                raise InputError(f"the {self.board.name} runs at {board_mhz:g} MHz: leave --clock-mhz out")
            rows = replace(rows, framing=replace(rows.framing, clock_mhz=board_mhz))
        if not self.searching:
            training = rows.source.with_defaults(training, quantized=not self._rounds)
        return replace(self, rows=rows, training=training)

    def for_rows(self, rows: TrainingRows) -> Self:
        """With what loading settled. A fast stream has no default core that is known to fit a board."""
        if not rows.training:
            return self
        training, core, most_brams = (
            rows.options(self.rows.training, searching=True),
            self.core,
            self.most_brams,
        )
        if learner_class(training).SLIDES:
            core = core if rows.sizes else self.asked_core
            most_brams = FULL_BRAMS if rows.sizes and core.arch != "parallel" else math.inf
        if not self._searches_with(most_brams):
            training = rows.options(self.rows.training)
            if self._rounds and "bits" not in self.rows.training:
                training.pop("bits", None)
        return replace(self, training=training, core=core, most_brams=most_brams)

    @property
    def _rounds(self) -> bool:
        """Whether the user asked for a bound, or for the format of a float model's entries."""
        return any(name not in _SUM_WIDTHS for name in self.widths.given)

    def __post_init__(self) -> None:
        if (self.searching or self.board) and not self.checks.synth:
            raise InputError("--no-synth would skip the synthesis that confirms a budget: leave it out")
        if self.searching:
            reason = "is for rounding a float model, and a budget search trains quantized ones: use --bits"
            _refuse(self.widths, reason, but=("exact_sums",))
        elif learner_class(self.training).SLIDES and self.training.get("bits") is None:
            reason = "does not apply to sliding tables, whose width the measured bound or --bits sets"
            _refuse(self.widths, reason, but=(*_SUM_WIDTHS, "max_loss", "confidence"))
        elif gives_quantized(self.training):
            reason = "applies to a float model, and --bits and ferns train a quantized one: give one"
            _refuse(self.widths, reason, but=_SUM_WIDTHS)
        check_options(self.core.given if self.searching else {**self.core.given, "arch": self.arch})
        if self.core.sensor:
            check_framing(self.rows.framing, self.core.sensor)
        self._check_timing()
        if self.board is None:
            _refuse(self.build, "is the rate of a board's UART: give --board too", but=())
        else:
            self._check_board(self.board)

    def _check_timing(self) -> None:
        Timing(self.device, self.limits)
        if not self.checks.synth:
            reason = "is confirmed by synthesis, which --no-synth skips"
            _refuse(self.limits, reason, but=("max_latency", "max_interval"))
        if self.limits.min_fmax and not self.place_and_route:
            raise InputError("--min-fmax is confirmed by placing, which --no-place-and-route skips")

    def _check_board(self, board: Board) -> None:
        if not self.place_and_route:
            raise InputError("--board builds a bitstream, which --no-place-and-route rules out: give one")
        baud_divisor(board.clock_hz, self.build.baud)
        if flow := FLOWS.get(self.device.family.name):
            yowasp_version(flow.placer)

    def check_outputs(self, folder: Path) -> None:
        check_folder(folder, self.core.name)
        if waves := self.simulation.waves:
            if may_write(folder, self.core.name, Path(waves)):
                raise InputError(f"--waves names {waves}, one of the core's files: name another file")
            check_waves_file(Path(waves))

    def load_rows(self, data: Any, test: Any) -> TrainingRows:
        needs_features = self.core.reloadable or (self._rounds and StreamPath.FRONT_END in self.rows.paths)
        has_budget = self.limits.bounds_area or self.board
        return load_rows(
            data,
            replace(self.rows, paths=(StreamPath.FRONT_END,)) if needs_features else self.rows,
            test=test,
            set_aside="test or folds",
            validates=self.searching or self.bounded or self.training.get("holdout", "auto") != "auto",
            reserves=self.reserves,
            front_end_limits=self.front_end_limits,
            fits=partial(self.budget().may_hold, **self.asked_core.given) if has_budget else None,
            check_layout=self._sensed,
        )

    def _sensed(self, layout: Layout) -> Layout:
        return check_sensor(layout, self.core, self.board, self.build.baud)

    def front_end_limits(self, layout: Layout) -> FrontEndLimits:
        max_brams = self.limits.given.get("max_brams", self.device.brams)
        arch = architecture_of(self.core.given)
        return FrontEndLimits.within(
            self._sensed(layout), max_brams, cycle_share=arch.stage_cycle_share, ram_factor=arch.ram_factor
        )

    @property
    def arch(self) -> str:
        """The architecture, unless a search chooses it."""
        return self.core.arch or default_arch(self.core.given)

    @property
    def searching(self) -> bool:
        """A board is a budget too, unless the default core for such data is known to fit it."""
        return self._searches_with(self.most_brams)

    def _searches_with(self, most_brams: float) -> bool:
        if self.limits.bounds_area or self.goal:
            return True
        return self.board is not None and (self.device.brams or 0) < most_brams

    @property
    def bounded(self) -> bool:
        """Whether a bound chooses the widths of a float model."""
        is_float = not self.searching and not gives_quantized(self.training)
        return is_float and self.widths.int_bits is None and self.widths.frac_bits is None

    @property
    def narrows(self) -> bool:
        """Whether it chooses among fine-tuned models. Counts stay counts."""
        is_counted = self.training.get("objective") == "likelihood"
        only_rounds = is_counted or architecture_of(self.core.given).needs_headroom
        return self.bounded and not only_rounds and takes_narrower(**self.widths.given)

    @property
    def forecasts(self) -> bool:
        """Whether the user left the model to us, and `--max-luts` would search for the same kind of core."""
        return self.narrows and self.point is None and not self.training and self.arch == "parallel"


def _refuse(options: OptionGroup, reason: str, *, but: tuple[str, ...]) -> None:
    for name, value in options.given.items():
        if name not in but:
            raise InputError(f"{flag(name, value)} {reason}")
