"""`bnc-hw sweep`, and `bnc-hw pick`, which turns one of its points into a core."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnc_hw.cli.common import (
    CORE_FOLDER,
    INPUT_FILE,
    OUTPUT_FOLDER,
    Decorator,
    folder_option,
    json_option,
)
from bnc_hw.cli.data_options import (
    data_argument,
    data_name,
    held_out_option,
    reading_section,
)
from bnc_hw.cli.flags import option, section
from bnc_hw.cli.help import command
from bnc_hw.errors import BncWarning, CheckError
from bnc_hw.learn.registry import PARAMETERS
from bnc_hw.options.data import ColumnOptions, ImageOptions, SamplingOptions, SplitOptions, StreamOptions
from bnc_hw.options.limits import Limits
from bnc_hw.options.parameter import Parameter
from bnc_hw.options.quantizing import PointOptions
from bnc_hw.options.sweep import SHARED_CORE_OPTIONS, SweepOptions
from bnc_hw.reports import Report
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.shell import command_line
from bnc_hw.tools.options import SimulationOptions, SynthesisOptions

if TYPE_CHECKING:
    from bnc_hw.explore import SweepResult

MAX_LINES = 30  # of a longer table, only what matters to the front is printed


def _axis_option(name: str, parameter: Parameter) -> Decorator:
    kind = click.types.convert_type(parameter.kind)

    def parse(texts: Sequence[str]) -> list[Any]:
        return [kind(value.strip()) for text in texts for value in text.split(",")]

    choices = ("no", "yes") if parameter.kind is bool else parameter.choices
    text = f"{parameter.help} Of {', '.join(choices)}." if choices else parameter.help
    return option(name, Parameter(list, None, text, metavar="A,B,...", repeats=True, parse=parse))


_CORE_OPTIONS = CoreOptions.only(*SHARED_CORE_OPTIONS)
_AXES = {name: each for name, each in (PARAMETERS | CoreOptions.parameters()).items() if each.axis}


@command(
    jobs={
        "The front": "sweep train.csv --test test.csv -o sweep",
        "Some ferns": "sweep train.csv --structure ferns --tables 7,15 -o sweep",
    },
    usual=("output", "test", "max_luts", "axes", "jobs"),
)
@data_argument()
@section(
    click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="The folder for the results."),
    held_out_option,
)
@section(SplitOptions)
@section(ImageOptions)
@section(StreamOptions)
@section(Limits, note="A core that breaks a limit stays off the front.")
@section(SynthesisOptions)
@section(PointOptions)
@section(
    click.option("--axes", type=INPUT_FILE, help="A TOML file of axes. The flags below override it."),
    *(_axis_option(name, parameter) for name, parameter in _AXES.items()),
    heading="Axes",
    note="With none set, each area gets a budget search. Otherwise the rest have default values.",
)
@section(_CORE_OPTIONS, heading="Every core")
@section(SweepOptions, SimulationOptions.only("simulator"))
@section(SamplingOptions)
@reading_section
@section(ColumnOptions)
@json_option
def sweep(data: list[Path], output: Path, axes: Path | None, as_json: bool, **options: Any) -> None:
    """Find what accuracy each area can have.

    Run it again with the same folder to resume, or to add points: no finished job is repeated.
    """
    from bnc_hw import explore
    from bnc_hw.explore.sweeps.axes import overridden, read_axes
    from bnc_hw.explore.sweeps.results import TABLE_FILE

    flags = {axis: values for axis in _AXES if (values := options.pop(axis))}
    grid = overridden(read_axes(axes) if axes else {}, flags)
    core = {name: options.pop(name) for name in SHARED_CORE_OPTIONS}
    result = explore.sweep(
        data, None, output, axes=grid, core_options=core, data_name=data_name(data), **options
    )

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
    from bnc_hw.explore.sweeps.results import REPORT_FILE, TABLE_FILE
    from bnc_hw.operating_point.point import score_meaning
    from bnc_hw.reports.accuracy import report_figures, report_split
    from bnc_hw.stored.sweeps import RESULTS_FILE

    report, document = Report(), result.document
    report.add("area", f"LUTs on {document['device']}, with a block RAM counted as {document['bram_luts']}")
    if "operating_point" in document:
        report.add(
            "validation",
            score_meaning(document["operating_point"] | {"structure": result.point()["structure"]}),
        )
    report.add("pick", f"{document['pick']}, the smallest with about the best validation accuracy")
    report_split(report, model := result.core().model)
    report_figures(
        report, "test accuracy", result.evaluation(document["pick"]), model.layout.framing.result_name
    )
    report.add("written", f"{result.folder / REPORT_FILE}, with {TABLE_FILE} and {RESULTS_FILE} beside it")
    report.add("next", command_line("bnc-hw", "pick", result.folder, document["pick"], "-o", "core"))
    report.print(as_json=False)


@command(jobs={"The sweep's own pick": "pick sweep -o out"}, usual=("output", "name"))
@click.argument("folder", metavar="SWEEP", type=CORE_FOLDER)
@click.argument("point_id", metavar="[POINT]", required=False)
@section(folder_option, option("name", CoreOptions.parameters()["name"], default_text="the sweep's"))
@json_option
def pick(folder: Path, point_id: str | None, output: Path, name: str | None, as_json: bool) -> None:
    """Write the core of a sweep's point.

    POINT is by default the sweep's own pick. Nothing is trained again.
    """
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
        report_figures(report, "test accuracy", figures, core.model.layout.framing.result_name)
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
