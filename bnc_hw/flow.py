"""`compile`: from labelled rows to a checked core's folder."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from sklearn.datasets import load_digits

from bnc_hw.boards import DEFAULT_BAUD, Board, find_board
from bnc_hw.bounds.quantize import quantize_network
from bnc_hw.core import Core
from bnc_hw.data import Dataset, learn_layout, read_dataset
from bnc_hw.data.files.sheets import Dialect
from bnc_hw.data.labelled import labelled_rows, training_rows, warn_of_unread
from bnc_hw.data.splits import Splitter
from bnc_hw.errors import InputError, flag
from bnc_hw.explore import BudgetResult, fit_budget
from bnc_hw.export.earlier_core import EarlierCore
from bnc_hw.learn.estimator import BayesNetClassifier, classifier_for
from bnc_hw.learn.registry import gives_quantized
from bnc_hw.model import Layout, Network, QuantizedNetwork
from bnc_hw.reports import Report
from bnc_hw.reports.hardware import report_build, report_core, report_simulation, report_synthesis
from bnc_hw.reports.model import report_model, report_search, report_widths
from bnc_hw.rtl.spec import CoreSpec, check_options
from bnc_hw.rtl.uart.line import baud_divisor
from bnc_hw.tools import SIMULATORS
from bnc_hw.tools.board.flows import FLOWS
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.synthesis.devices import find_device

Options = dict[str, Any]


def compile(
    data: Any = None,
    output: str | Path | None = None,
    *,
    test: Any = None,
    synth: bool = True,
    board: str | Path | Board | None = None,
    baud: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Report:
    """Train, quantize, generate, simulate and synthesize, as `bnc-hw compile` does.

    `data` and `test` are each a file's path, a `Dataset` or a pair `(X, y)`. The other keywords are named
    as the command's flags. The result has the keys of `--json`, and prints as the command's report.
    """
    if output is None:
        raise InputError("give output=, the folder to write the core to")
    steps = _Steps.of(options)
    searching = bool(steps.limits) or board is not None
    earlier = EarlierCore(steps.columns.get("layout"))
    steps = replace(steps, core=earlier.core_options(steps.core))
    steps.check(searching=searching, synth=synth)
    chosen_board = _checked_board(board, baud, steps)
    layout, rows, test_rows = _read(data, test, steps, seed)

    report, network, area = Report(), None, None
    if searching:
        found = _search(layout, rows, steps, chosen_board, seed)
        core, area = found.core, found.synthesis
        report_search(report, found)
    else:
        network, model = _train(layout, rows, steps, seed)
        lut_inputs = find_device(steps.synthesis.get("device", "xc7")).lut_inputs
        core = Core(model, **{"lut_inputs": lut_inputs, **steps.core})
    earlier.check(core.spec)
    del rows  # a large core's simulation needs the memory

    report_model(report, core.model)
    report_widths(report, core.model)
    report_core(report, core)
    report.add("test rows", f"{len(test_rows.X):,}, {_origin(test)}")
    if network is not None:
        report.add_accuracy("float accuracy", "float_accuracy", network.accuracy(test_rows.X, test_rows.y))
    accuracy = core.model.accuracy(test_rows.X, test_rows.y)
    report.add_accuracy("quantized accuracy", "quantized_accuracy", accuracy)

    report_simulation(report, core.simulate(test_rows.X, **steps.simulation), layout, test_rows.y)
    if synth:
        report_synthesis(report, area or core.synthesize(**steps.synthesis))
    if chosen_board is not None:
        report_build(report, core.build(output, board=chosen_board, baud=baud or DEFAULT_BAUD))
    core.write(output, facts=report)  # last, so that a core that fails never replaces a good one
    report.add("written", str(output))
    return report


@dataclass(frozen=True)
class _Steps:
    """The options that the user gave, by the step that takes them. Each step has its own defaults."""

    reading: Options
    columns: Options
    training: Options
    widths: Options
    limits: Options
    core: Options
    simulation: Options
    synthesis: Options

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """A step takes the keywords that its function declares, so a new one needs no line here."""
        columns = _keywords(learn_layout, but=("label", "weights"))
        synthesis = _keywords(Core.synthesize, but=("seed",))
        names = {
            "reading": _keywords(read_dataset, Dialect, but=("layout",)),
            "columns": columns,
            "training": _keywords(BayesNetClassifier, but=(*columns, "random_state")),
            "widths": _keywords(quantize_network, but=("bits", "fall_back")),
            "limits": _keywords(fit_budget, but=(*synthesis, "board", "training", "core_options", "seed")),
            "core": _keywords(Core),
            "simulation": {"simulator", "waves"},
            "synthesis": synthesis,
        }
        known = set().union(*names.values())
        for name in sorted(set(options) - known):
            hint = "".join(f". Did you mean {close}?" for close in get_close_matches(name, known, n=1))
            raise InputError(f"compile has no option {name}{hint}")
        given = {name: value for name, value in options.items() if value is not None}
        return cls(**{step: {name: given[name] for name in given if name in names[step]} for step in names})

    def check(self, *, searching: bool, synth: bool) -> None:
        """Find the faults that would otherwise show only after a long training."""
        if searching and not synth:
            raise InputError("--no-synth would skip the synthesis that confirms a budget: leave it out")
        if searching:
            reason = "is for rounding a float model, and a budget search trains quantized ones: use --bits"
            _refuse(self.widths, reason, but=("exact_sums",))
        elif gives_quantized(self.training):
            reason = "applies to a float model, and --bits and ferns train a quantized one: give one"
            _refuse(self.widths, reason, but=("sum_bits", "exact_sums"))
        check_options(self.core if searching else {"arch": CoreSpec.arch, **self.core})
        find_device(self.synthesis.get("device", "xc7"))
        if (simulator := self.simulation.get("simulator", "auto")) not in SIMULATORS:
            raise InputError(f"the simulator must be one of {', '.join(SIMULATORS)}, not {simulator!r}")


def _keywords(*functions: Callable[..., Any], but: Iterable[str] = ()) -> set[str]:
    parameters = (p for function in functions for p in inspect.signature(function).parameters.values())
    return {p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - set(but)


def _refuse(options: Options, reason: str, *, but: Iterable[str]) -> None:
    for name, value in options.items():
        if name not in but:
            raise InputError(f"{flag(name, value)} {reason}")


def _checked_board(name: str | Path | Board | None, baud: int | None, steps: _Steps) -> Board | None:
    """The board, if any, with the faults that would otherwise show only after the search."""
    if name is None:
        if baud is not None:
            raise InputError("--baud is the rate of a board's UART: give --board too")
        return None
    if not steps.synthesis.get("place_and_route", True):
        raise InputError("--board builds a bitstream, which --no-place-and-route rules out: give one")
    board = find_board(name)
    baud_divisor(board.clock_hz, baud or DEFAULT_BAUD)
    if flow := FLOWS.get(find_device(board.device).family.name):
        yowasp_version(flow.placer)
    return board


def _read(data: Any, test: Any, steps: _Steps, seed: int) -> tuple[Layout, Dataset, Dataset]:
    """The layout, the rows to learn from and the rows to report on."""
    warn_of_unread(steps.reading, data, test)
    source = _digits() if data is None else data
    rows = training_rows(source, layout=steps.columns.get("layout"), **steps.reading)
    # Formats come from every row, so that the rows set aside have codes for their labels and missing values.
    layout = learn_layout(rows.X, rows.y, label=rows.label, **steps.columns)
    if test is not None:
        return layout, rows, labelled_rows(test, layout, **steps.reading)
    kept, held_out = Splitter(layout.class_indices(rows.y), seed).test()
    return layout, _take(rows, kept), _take(rows, held_out)


def _take(rows: Dataset, indices: Any) -> Dataset:
    assert rows.y is not None
    return replace(rows, X=rows.X.iloc[indices], y=rows.y[indices])


def _digits() -> Dataset:
    digits = load_digits(as_frame=True)
    return Dataset(digits.data, digits.target.to_numpy(), "digit")


def _origin(test: Any) -> str:
    if test is None:
        return "set aside before training"
    return f"from {Path(test).name}" if isinstance(test, str | Path) else "as given"


def _search(layout: Layout, rows: Dataset, steps: _Steps, board: Board | None, seed: int) -> BudgetResult:
    return fit_budget(
        rows.X,
        rows.y,
        **steps.limits,
        **steps.synthesis,
        board=board,
        training={**steps.training, "layout": layout},
        core_options=steps.core,
        seed=seed,
    )


def _train(
    layout: Layout, rows: Dataset, steps: _Steps, seed: int
) -> tuple[Network | None, QuantizedNetwork]:
    """The float network, unless the model is trained for its width, and the quantized one."""
    classifier = classifier_for(**steps.training, layout=layout, seed=seed)
    validation = None
    if not gives_quantized(steps.training) and not {"int_bits", "frac_bits"} & set(steps.widths):
        split = Splitter(layout.class_indices(rows.y), seed).validation("set the width with --bits")
        rows, validation = (_take(rows, indices) for indices in split)
    model = classifier.fit(rows.X, rows.y).network_
    if isinstance(model, Network):
        return model, quantize_network(model, validation, fall_back=True, **steps.widths)
    return None, replace(model, sum_bits=steps.widths.get("sum_bits"))
