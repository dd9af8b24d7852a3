"""`bnc-hw compile`: train, quantize, generate, simulate and synthesize."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnc_hw.boards import Board, find_board
from bnc_hw.cli.budget import BUDGET_OPTIONS, budget_options, refuse_typed, report_search, typed
from bnc_hw.cli.build import baud_option, report_build
from bnc_hw.cli.common import INPUT_FILE, Report, json_option, take
from bnc_hw.cli.data_options import LAYOUT_OPTIONS, READER_OPTIONS, layout_options, reader_options
from bnc_hw.cli.generate import CORE_OPTIONS, core_options, folder_option, report_core
from bnc_hw.cli.quantize import (
    WIDTH_OPTIONS,
    quantize_network,
    read_labelled_rows,
    report_widths,
    width_options,
)
from bnc_hw.cli.simulate import SIMULATION_OPTIONS, report_simulation, simulation_options
from bnc_hw.cli.synth import SYNTHESIS_OPTIONS, report_synthesis, synthesis_options
from bnc_hw.cli.train import TRAINING_OPTIONS, make_classifier, report_model, training_options
from bnc_hw.errors import InputError
from bnc_hw.tools.synthesis.devices import find_device

if TYPE_CHECKING:
    from bnc_hw.data import Dataset
    from bnc_hw.explore import BudgetResult
    from bnc_hw.model import Layout, Network, QuantizedNetwork

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.2
MOST_VALIDATION_ROWS = 10_000  # more would hardly tighten the bound, and training has use for them


@click.command("compile")
@click.argument("data", type=INPUT_FILE, required=False)
@folder_option
@click.option("--test", type=INPUT_FILE, help="Labelled rows to report on.  [default: a fifth of DATA]")
@click.option(
    "--synth/--no-synth", default=True, help="End with synthesis, or with the simulation's verdict."
)
@budget_options
@baud_option
@training_options
@width_options
@core_options
@simulation_options
@synthesis_options
@layout_options
@reader_options
@json_option
def compile_(
    data: Path | None,
    output: Path,
    test: Path | None,
    synth: bool,
    board: str | None,
    baud: int,
    as_json: bool,
    **options: Any,
) -> None:
    """From labelled rows to a verified, synthesized core. Without DATA, use scikit-learn's digits."""
    from bnc_hw.core import Core
    from bnc_hw.rtl.spec import check_options

    training, widths = take(options, TRAINING_OPTIONS), take(options, WIDTH_OPTIONS)
    hardware, synthesis = take(options, CORE_OPTIONS), take(options, SYNTHESIS_OPTIONS)
    limits = typed(take(options, BUDGET_OPTIONS))
    searching = bool(limits) or board is not None
    if searching:
        _refuse_beside_a_search(widths, synth=synth)
    check_options(typed(hardware) if searching else {"arch": hardware["arch"], **typed(hardware)})
    if board is None:
        refuse_typed({"baud": baud}, "is the rate of a board's UART: give --board too")
    elif not synthesis["place_and_route"]:
        raise InputError("--board builds a bitstream, which --no-place-and-route rules out: give one")
    chosen_board = None if board is None else _find_board(board, baud)
    layout, rows, test_rows = _read(data, test, options, training["seed"])

    report, network, area = Report(), None, None
    if searching:
        target = {**limits, **typed(synthesis), "board": chosen_board}
        result = _search(layout, rows, training, hardware, target)
        core, area = result.core, result.synthesis
        report_search(report, result)
    else:
        network, model = _train(layout, rows, training, widths)
        core = Core(model, **hardware, lut_inputs=find_device(synthesis["device"]).lut_inputs)
    del rows  # a large core's simulation needs the memory

    report_model(report, core.model)
    report_widths(report, core.model)
    report_core(report, core)
    source = f"from {test.name}" if test else "set aside before training"
    report.add("test rows", f"{len(test_rows.X):,}, {source}")
    if network is not None:
        report.add_accuracy("float accuracy", "float_accuracy", network.accuracy(test_rows.X, test_rows.y))
    accuracy = core.model.accuracy(test_rows.X, test_rows.y)
    report.add_accuracy("quantized accuracy", "quantized_accuracy", accuracy)

    simulation = core.simulate(test_rows.X, **take(options, SIMULATION_OPTIONS))
    report_simulation(report, simulation, layout, test_rows.y)
    if synth:
        report_synthesis(report, area or core.synthesize(**synthesis))
    if chosen_board is not None:
        report_build(report, core.build(output, board=chosen_board, baud=baud))
    core.write(output, facts=report.values)  # last, so that a core that fails never replaces a good one
    report.add("written", str(output))
    report.print(as_json)


def _refuse_beside_a_search(widths: Mapping[str, Any], *, synth: bool) -> None:
    if not synth:
        raise InputError("--no-synth would skip the synthesis that confirms a budget: leave it out")
    reason = "is for rounding a float model, and a budget search trains quantized ones: use --bits"
    refuse_typed({name: value for name, value in widths.items() if name != "exact_sums"}, reason)


def _find_board(name: str, baud: int) -> Board:
    """The board, with the faults that would otherwise show only after the search."""
    from bnc_hw.rtl.uart.line import baud_divisor
    from bnc_hw.tools.board.flows import FLOWS
    from bnc_hw.tools.programs import yowasp_version

    board = find_board(name)
    baud_divisor(board.clock_hz, baud)
    if flow := FLOWS.get(find_device(board.device).family.name):
        yowasp_version(flow.placer)
    return board


def _search(
    layout: "Layout",
    rows: "Dataset",
    training: Mapping[str, Any],
    hardware: Mapping[str, Any],
    target: Mapping[str, Any],
) -> "BudgetResult":
    from bnc_hw.explore import fit_budget

    fixed = {name: value for name, value in typed(training).items() if name != "seed"}
    return fit_budget(
        rows.X,
        rows.y,
        **target,
        training={**fixed, "layout": layout},
        core_options=typed(hardware),
        seed=training["seed"],
    )


def _read(
    data: Path | None, test: Path | None, options: dict[str, Any], seed: int
) -> tuple["Layout", "Dataset", "Dataset"]:
    """The layout, the rows to learn from and the rows to report on."""
    from bnc_hw.data import learn_layout, read_dataset

    reading, columns = take(options, READER_OPTIONS), take(options, LAYOUT_OPTIONS)
    rows = read_dataset(data, layout=columns["layout"], **reading) if data else _digits()
    # Formats come from every row of DATA, so that the rows set aside have codes for their gaps and labels.
    layout = learn_layout(rows.X, rows.y, label=rows.label, **columns)
    if test:
        return layout, rows, read_labelled_rows(test, layout, reading)
    return layout, *_set_aside(layout, rows, TEST_SHARE, seed, "give test rows with --test")


def _digits() -> "Dataset":
    from sklearn.datasets import load_digits

    from bnc_hw.data import Dataset

    digits = load_digits(as_frame=True)
    return Dataset(digits.data, digits.target.to_numpy(), "digit")


def _set_aside(
    layout: "Layout", rows: "Dataset", share: float, seed: int, remedy: str
) -> tuple["Dataset", "Dataset"]:
    from bnc_hw.data import split_rows

    assert rows.y is not None
    kept, held_out = split_rows(layout.class_indices(rows.y), share, seed)
    if not len(held_out):
        raise InputError(f"{len(kept)} rows are too few to set any aside: {remedy}")
    return replace(rows, X=rows.X.iloc[kept], y=rows.y[kept]), replace(
        rows, X=rows.X.iloc[held_out], y=rows.y[held_out]
    )


def _train(
    layout: "Layout", rows: "Dataset", training: Mapping[str, Any], widths: Mapping[str, Any]
) -> tuple["Network | None", "QuantizedNetwork"]:
    """The float network, unless the model is trained for its width, and the quantized one."""
    from bnc_hw.model import Network

    classifier = make_classifier({**training, "layout": layout})
    validation = None
    if training["bits"] is not None or training["structure"] == "ferns":
        for_floats = {name: value for name, value in widths.items() if name not in ("sum_bits", "exact_sums")}
        refuse_typed(
            for_floats, "applies to a float model, and --bits and ferns train a quantized one: give one"
        )
    elif widths["int_bits"] is None and widths["frac_bits"] is None:
        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(rows.X))
        rows, validation = _set_aside(layout, rows, share, training["seed"], "set the width with --bits")
    model = classifier.fit(rows.X, rows.y).network_
    if isinstance(model, Network):
        return model, quantize_network(model, validation, widths, fall_back=True)
    return None, replace(model, sum_bits=widths["sum_bits"])
