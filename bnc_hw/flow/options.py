"""The options of `compile`: sorted by the step that takes them, and checked before any long work."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from bnc_hw.boards import DEFAULT_BAUD, Board, find_board
from bnc_hw.bounds.quantize import quantize_network
from bnc_hw.bounds.widths import takes_narrower
from bnc_hw.core import Core
from bnc_hw.data import learn_layout, read_dataset
from bnc_hw.data.files.sheets import Dialect
from bnc_hw.data.streams import framing_of
from bnc_hw.errors import InputError, flag
from bnc_hw.explore import fit_budget
from bnc_hw.explore.timing import TIMING_LIMITS, Timing
from bnc_hw.export.earlier_core import EarlierCore
from bnc_hw.export.folder import check_folder, may_write
from bnc_hw.flow.stream_options import searches, with_stream_defaults
from bnc_hw.learn.estimator import BayesNetClassifier
from bnc_hw.learn.registry import gives_quantized
from bnc_hw.model import Layout
from bnc_hw.model.recordings import Framing
from bnc_hw.operating_point import POINT_OPTIONS, OperatingPoint
from bnc_hw.rtl.spec import CoreSpec, check_options, default_arch
from bnc_hw.rtl.uart.line import baud_divisor
from bnc_hw.stages.front_end.learn import STREAM_OPTIONS
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits
from bnc_hw.tools import SIMULATORS
from bnc_hw.tools.board.flows import FLOWS
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.simulation.verdicts import check_waves_file
from bnc_hw.tools.synthesis.devices import Device, find_device

Options = dict[str, Any]


@dataclass(frozen=True)
class CompileOptions:
    """Each dictionary has only what the user gave, as every step has its own defaults."""

    reading: Options
    columns: Options
    training: Options
    widths: Options
    limits: Options
    timing: Options
    core: Options
    simulation: Options
    synthesis: Options
    build: Options
    earlier: EarlierCore
    board: Board | None = None
    synth: bool = True
    prove: bool | None = None  # by default, where that is quick
    seed: int = 0
    groups: Any = None
    ordered: bool | None = None  # by default, if the rows resemble their neighbours
    point: OperatingPoint | None = None
    framing: Framing | None = None  # of a stream

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """A step takes the keywords that its function declares, so a new one needs no line here."""
        columns = _keywords(learn_layout, but=("label", "weights"))
        synthesis = _keywords(Core.synthesize, but=("seed",))
        of_flow = {"board", "synth", "prove", "seed", "groups", "ordered"}
        names = {
            "reading": _keywords(read_dataset, Dialect, but=("layout", "aside")),
            "columns": columns,
            "training": _keywords(
                BayesNetClassifier, but=(*columns, *STREAM_OPTIONS, "keep", "random_state")
            ),
            "widths": _keywords(quantize_network, but=("bits", "fall_back")),
            "limits": _keywords(
                fit_budget, but=(*synthesis, *of_flow, *TIMING_LIMITS, "training", "core_options")
            ),
            "timing": set(TIMING_LIMITS),
            "core": _keywords(Core, but=TIMING_LIMITS),
            "simulation": _keywords(Core.simulate, but=("netlist", "seed")),
            "synthesis": synthesis,
            "build": _keywords(Core.build, but=("board", "seed")),
            "flow": of_flow,
            "stream": _keywords(framing_of),
        }
        known = set().union(*names.values())
        if unknown := sorted(set(options) - known):
            hint = "".join(f". Did you mean {close}?" for close in get_close_matches(unknown[0], known, n=1))
            raise InputError(f"compile has no option {unknown[0]}{hint}")
        given = {name: value for name, value in options.items() if value is not None}
        if point := OperatingPoint.of(given):
            given = {
                name: value for name, value in given.items() if name not in (*POINT_OPTIONS, "confidence")
            }
        steps: Options = {step: {key: given[key] for key in given if key in names[step]} for step in names}

        flow, earlier = steps.pop("flow"), EarlierCore(given.get("layout"))
        # --confidence is that of an operating point or of --min-accuracy, and else that of the bounds.
        steps["widths" if "min_accuracy" in given else "limits"].pop("confidence", None)
        steps["training"].pop("confidence", None)
        steps["core"] = earlier.core_options(steps["core"])
        if "board" in flow:
            flow["board"] = find_board(flow["board"])
        stream = steps.pop("stream")
        if framing := framing_of(given.get("layout"), **stream):
            flow["framing"] = with_stream_defaults(steps, framing, flow.get("board"), stream.get("clock_mhz"))
        return cls(**steps, **flow, earlier=earlier, point=point)

    def __post_init__(self) -> None:
        if self.groups is not None and "group" in self.reading:
            raise InputError("group names the groups' column, and groups lists them: give one")
        if (self.searching or self.board) and not self.synth:
            raise InputError("--no-synth would skip the synthesis that confirms a budget: leave it out")
        if self.searching:
            reason = "is for rounding a float model, and a budget search trains quantized ones: use --bits"
            _refuse(self.widths, reason, but=("exact_sums",))
        elif gives_quantized(self.training):
            reason = "applies to a float model, and --bits and ferns train a quantized one: give one"
            _refuse(self.widths, reason, but=("sum_bits", "exact_sums"))
        check_options(self.core if self.searching else {"arch": default_arch(self.core), **self.core})
        self._check_timing()
        if (simulator := self.simulation.get("simulator", "auto")) not in SIMULATORS:
            raise InputError(f"the simulator must be one of {', '.join(SIMULATORS)}, not {simulator!r}")
        if self.board is None:
            _refuse(self.build, "is the rate of a board's UART: give --board too", but=())
        else:
            self._check_board(self.board)

    def _check_timing(self) -> None:
        Timing(self.device, **self.timing)
        if not self.synth:
            _refuse(self.timing, "is confirmed by synthesis, which --no-synth skips", but=("max_latency",))
        if "min_fmax" in self.timing and not self.synthesis.get("place_and_route", True):
            raise InputError("--min-fmax is confirmed by placing, which --no-place-and-route skips")

    def _check_board(self, board: Board) -> None:
        if not self.synthesis.get("place_and_route", True):
            raise InputError("--board builds a bitstream, which --no-place-and-route rules out: give one")
        baud_divisor(board.clock_hz, self.build.get("baud", DEFAULT_BAUD))
        if flow := FLOWS.get(find_device(board.device).family.name):
            yowasp_version(flow.placer)

    def check_outputs(self, folder: Path) -> None:
        name = self.core.get("name", CoreSpec.name)
        check_folder(folder, name)
        if waves := self.simulation.get("waves"):
            if may_write(folder, name, Path(waves)):
                raise InputError(f"--waves names {waves}, one of the core's files: name another file")
            check_waves_file(Path(waves))

    @property
    def searching(self) -> bool:
        return searches(self.limits, self.board, stream=self.framing is not None)

    def allowance(self, layout: Layout) -> FrontEndLimits:
        """How large a stream's front end may be."""
        max_brams = self.limits.get("max_brams", self.device.brams)
        return FrontEndLimits.within(layout, max_brams, reloadable=bool(self.core.get("reloadable")))

    @property
    def bounded(self) -> bool:
        """Whether a bound chooses the widths of a float model."""
        is_float = not self.searching and not gives_quantized(self.training)
        return is_float and not {"int_bits", "frac_bits"} & set(self.widths)

    @property
    def narrows(self) -> bool:
        """Whether it chooses among fine-tuned models. Counts stay counts; a reloadable core needs room."""
        only_rounds = self.training.get("objective") == "likelihood" or self.core.get("reloadable")
        return self.bounded and not only_rounds and takes_narrower(**self.widths)

    @property
    def forecasts(self) -> bool:
        """Whether the user left the model to us, and `--max-luts` would search for the same kind of core."""
        is_plain = self.framing is None and self.point is None and set(self.training) <= {"class_weight"}
        return self.narrows and is_plain and self.core.get("arch", default_arch(self.core)) == "parallel"

    @property
    def validates(self) -> bool:
        """Whether some step chooses on validation rows."""
        return self.searching or self.bounded or self.training.get("holdout", "auto") != "auto"

    @property
    def places_core(self) -> bool:
        """Whether synthesis goes on to place and route. With a board, the build does that."""
        return self.board is None and bool(self.synthesis.get("place_and_route", True))

    @property
    def device(self) -> Device:
        return find_device(self.synthesis.get("device", "xc7"))


def _keywords(*functions: Callable[..., Any], but: Iterable[str] = ()) -> set[str]:
    parameters = (p for function in functions for p in inspect.signature(function).parameters.values())
    return {p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - set(but)


def _refuse(options: Options, reason: str, *, but: Iterable[str]) -> None:
    for name, value in options.items():
        if name not in but:
            raise InputError(f"{flag(name, value)} {reason}")
