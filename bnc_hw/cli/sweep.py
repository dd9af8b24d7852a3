"""`bnc-hw sweep`, and `bnc-hw pick`, which turns one of its points into a core."""

import json
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnc_hw.cli.common import (
    CORE_FOLDER,
    DATA_PATH,
    INPUT_FILE,
    OUTPUT_FOLDER,
    Decorator,
    json_option,
    option_group,
    take,
)
from bnc_hw.cli.data_options import (
    LAYOUT_OPTIONS,
    READER_OPTIONS,
    data_argument,
    data_name,
    layout_options,
    reader_options,
    split_options,
    stream_options,
)
from bnc_hw.cli.generate import folder_option
from bnc_hw.cli.operating_point import confidence_option, operating_point_options
from bnc_hw.cli.train import class_weight_option
from bnc_hw.errors import BncWarning, CheckError, flag
from bnc_hw.learn.registry import PARAMETERS
from bnc_hw.options.parameter import Parameter
from bnc_hw.reports import Report
from bnc_hw.shell import command_line
from bnc_hw.tools import SIMULATORS
from bnc_hw.tools.synthesis.devices import DEVICES

if TYPE_CHECKING:
    from bnc_hw.explore import SweepResult

MAX_LINES = 30  # of a longer table, only what matters to the front is printed


def _axis(spelling: str, kind: Callable[[str], Any], text: str) -> Decorator:
    def parse(_ctx: click.Context, _param: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
        return [kind(value.strip()) for text in texts for value in text.split(",")]

    return click.option(spelling, metavar="A,B,...", multiple=True, callback=parse, help=text)


def _training_axis(name: str, parameter: Parameter) -> Decorator:
    choices = ("no", "yes") if parameter.kind is bool else parameter.choices
    text = parameter.help + f" Of {', '.join(choices)}." * bool(choices)
    return _axis(flag(name, True), click.types.convert_type(parameter.kind), text)


_TRAINING_AXES = {name: parameter for name, parameter in PARAMETERS.items() if parameter.axis}
_AXES = (*_TRAINING_AXES, "arch", "lanes")
_axis_options = option_group(
    click.option("--axes", type=INPUT_FILE, help="A TOML file of axes. The flags below override it."),
    *(_training_axis(name, parameter) for name, parameter in _TRAINING_AXES.items()),
    _axis("--arch", str, "Of parallel and serial."),
    _axis("--lanes", click.INT, "Serial: the tables read in each cycle."),
)
_limit_options = option_group(
    click.option("--device", type=click.Choice(list(DEVICES)), default="xc7", help="The chip or family."),
    click.option("--max-luts", type=click.IntRange(min=1), help="Keep larger cores off the front."),
    click.option("--max-brams", type=click.IntRange(min=0), help="The same for block RAMs."),
    click.option(
        "--max-interval", type=click.IntRange(min=1), help="The most cycles that a sample may take."
    ),
    click.option("--min-fmax", type=float, metavar="MHZ", help="iCE40 and ECP5: the clock rate to reach."),
)
_CORE_OPTIONS = ("name", "beat_bytes", "scores", "logic_depth")
_core_options = option_group(
    click.option("--name", default="bnc", help="The name of every core."),
    click.option("--beat-bytes", type=click.IntRange(min=1), help="The input's width, as in generate."),
    click.option("--scores", is_flag=True, help="Every core gives each class's sum too."),
    click.option("--logic-depth", type=int, default=1, help="Parallel: logic steps between registers."),
)
_work_options = option_group(
    click.option(
        "--synth/--no-synth", default=True, help="Synthesize and simulate the front, or estimate all."
    ),
    click.option("--place-and-route/--no-place-and-route", default=True, help="iCE40 and ECP5: run nextpnr."),
    click.option("--simulator", type=click.Choice(SIMULATORS), default="auto", help="As in simulate."),
    click.option(
        "--baseline",
        "baselines",
        type=click.Choice(["mlp", "cnn"]),
        multiple=True,
        help="Compare with quantized neural networks of matched size.",
    ),
    click.option("-j", "--jobs", type=click.IntRange(min=1), help="Local processes.  [default: one a core]"),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://host:8786."
    ),
    click.option("--timeout", type=float, default=1800, metavar="SECONDS", help="For each step of a point."),
    click.option("--retry", is_flag=True, help="Run the steps again that failed in earlier runs."),
    click.option("--seed", type=int, default=0, help="The same data and seed give the same points."),
)


@click.command()
@data_argument()
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="The folder for the results.")
@click.option("--test", type=DATA_PATH, help="Labelled rows to report on.  [default: a fifth of DATA]")
@split_options
@stream_options
@operating_point_options
@confidence_option
@class_weight_option
@_axis_options
@_limit_options
@_core_options
@_work_options
@layout_options
@reader_options
@json_option
def sweep(data: list[Path], output: Path, test: Path | None, as_json: bool, **options: Any) -> None:
    """Find what accuracy each area can have, from the labelled rows in DATA.

    Run it again with the same folder to resume, or to add points: no finished step is repeated.
    """
    import pandas as pd

    from bnc_hw import explore
    from bnc_hw.data import learn_layout
    from bnc_hw.data.labelled import labelled_rows, reading_like, training_rows
    from bnc_hw.data.streams import framing_of, read_segments
    from bnc_hw.explore.sweeps.axes import overridden, read_axes
    from bnc_hw.explore.sweeps.results import TABLE_FILE
    from bnc_hw.stages.front_end.learn import STREAM_OPTIONS

    flags = {axis: values for axis, values in take(options, _AXES).items() if values}
    options["axes"] = overridden(read_axes(options["axes"]) if options["axes"] else {}, flags)
    options["core_options"] = take(options, _CORE_OPTIONS)
    reading = take(options, (*READER_OPTIONS, "group"))
    columns = take(options, LAYOUT_OPTIONS)
    X: Any
    if framing := framing_of(columns["layout"], **take(options, STREAM_OPTIONS)):
        X = read_segments(data, framing, reading=reading, columns=columns, ordered=bool(options["ordered"]))
        labels, layout, groups = None, X.layout, X.group_values
    else:
        rows = training_rows(data, columns, **reading)
        X, labels, groups = rows.X, pd.Series(rows.y, name=rows.label), rows.groups
        layout = learn_layout(X, labels, **columns)
        # The user's own file may tell more than its layout: whether the core gives scores.
        options |= {"layout": columns["layout"] or layout, "groups": groups}
    if test:
        rows = labelled_rows(test, layout, **reading_like(reading, groups))
        options["test"] = rows.X, rows.y, rows.groups
    result = explore.sweep(X, labels, output, data_name=data_name(data), **options)

    click.echo(json.dumps(result.document) if as_json else _tables(result))
    failed = [point for point in result.points if point["status"] in ("failed", "timed out")]
    if result.pick is None:
        reason = (failed or sorted(result.points, key=lambda point: point["area"]))[0]["reason"]
        remedy = "mend that, and run again with --retry" if failed else "loosen the limits, or widen the axes"
        raise CheckError(f"no point is on the front ({reason.splitlines()[0]}): {remedy}")
    if failed:
        text = f"{len(failed)} of {len(result.points)} points failed: {output / TABLE_FILE} gives the reasons"
        warnings.warn(f"{text}, and --retry runs them again", BncWarning, stacklevel=1)
    if not as_json:
        _print_summary(result)


def _tables(result: "SweepResult") -> str:
    from bnc_hw.explore.report import wording

    points = wording.by_area(result.points)
    shown = [point for point in points if point["pareto"] or point["source"] != "estimated"]
    if len(points) <= MAX_LINES or not shown:
        shown = points
    text = _aligned(wording.points_table(shown, result.document["pick"]))
    if len(shown) < len(points):
        text += f"\nand {len(points) - len(shown)} estimated points off the front"
    if result.document["comparison"]:
        text += "\n\n" + _aligned(wording.comparison_table(result.document["comparison"]))
    return text + "\n"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    """Words at both ends, and figures between."""
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, figures, widths), last] for name, *figures, last in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def _print_summary(result: "SweepResult") -> None:
    from bnc_hw.explore.sweeps.results import REPORT_FILE, RESULTS_FILE, TABLE_FILE
    from bnc_hw.operating_point.point import score_meaning
    from bnc_hw.reports.accuracy import report_figures, report_split

    report, document = Report(), result.document
    report.add("area", f"LUTs on {document['device']}, with a block RAM counted as {document['bram_luts']}")
    if "operating_point" in document:
        report.add("validation", score_meaning(document["operating_point"]))
    report.add("pick", f"{document['pick']}, the smallest within one standard error of the best")
    report_split(report, result.core().model)
    report_figures(report, "its accuracy", result.evaluation(document["pick"]))
    report.add("written", f"{result.folder / REPORT_FILE}, with {TABLE_FILE} and {RESULTS_FILE} beside it")
    report.add("next", command_line("bnc-hw", "pick", result.folder, document["pick"], "-o", "core"))
    report.print(as_json=False)


@click.command()
@click.argument("folder", metavar="SWEEP", type=CORE_FOLDER)
@click.argument("point_id", metavar="[POINT]", required=False)
@folder_option
@click.option("--name", help="The name of the Verilog module and its files.  [default: the sweep's]")
@json_option
def pick(folder: Path, point_id: str | None, output: Path, name: str | None, as_json: bool) -> None:
    """Write the core of a sweep's POINT, by default the sweep's own pick. Nothing is trained again."""
    from bnc_hw.explore import SweepResult
    from bnc_hw.explore.report.wording import figure
    from bnc_hw.reports.accuracy import report_figures
    from bnc_hw.reports.hardware import report_core

    result = SweepResult.open(folder)
    point, core = result.point(point_id), result.write_core(output, point_id, name=name)

    report = Report()
    report.add("point", point["id"], **point)
    report_core(report, core)
    if figures := result.evaluation(point["id"]):
        report_figures(report, "test accuracy", figures)
        report.update(point)  # its `samples` are those that were simulated
    else:
        report.add("test accuracy", figure(point, "accuracy"))
    if point["source"]:
        luts, ffs, brams = (figure(point, key) for key in ("luts", "ffs", "brams"))
        area = f"{luts} LUTs, {ffs} flip-flops, {brams} block RAMs"
        report.add("area", f"{area}, {point['source']} for {result.document['device']}")
    if not point["samples"]:
        report.add("not simulated", "the sweep did not verify this core: run `bnc-hw simulate` on it")
    report.add("written", str(output))
    report.print(as_json)
