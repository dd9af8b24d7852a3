"""`bnc-hw bounds`: what each width may cost."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnc_hw.cli.common import OUTPUT_FILE, json_option, model_argument
from bnc_hw.cli.data_options import data_argument, data_name, grouped_reading_section, reading_of
from bnc_hw.cli.flags import option, section
from bnc_hw.cli.help import command
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.options.bounds import DISTRIBUTION
from bnc_hw.options.quantizing import WidthOptions
from bnc_hw.reports import Report

if TYPE_CHECKING:
    from bnc_hw.data import Dataset
    from bnc_hw.model import Network, QuantizedNetwork

_HEADINGS = {
    "int_bits": "int",
    "frac_bits": "frac",
    "best": "best",
    "measured": "measured",
    "probabilistic": "estimate",
    "printed_probabilistic": "printed",
    "worst": "worst",
    "loss_limit": "loss limit",
    "certified": "provable",
}


@command(jobs={"Every width": "bounds model.json test.csv --plot bounds.png"}, usual=("plot", "bits"))
@model_argument
@data_argument()
@section(
    click.option("--plot", type=OUTPUT_FILE, help="Draw error against bits in this .png, .svg or .pdf file.")
)
@section(
    WidthOptions.only("bits", "int_bits", "frac_bits", "sum_bits", "row_shift"),
    click.option("--saturate", is_flag=True, help="Saturate the sums at the entries' own width."),
)
@section(
    WidthOptions.only("confidence"),
    option("distribution", DISTRIBUTION),
    click.option("--printed", is_flag=True, help="Also show the 2013 paper's (2.61), which is no bound."),
    heading="The bounds",
)
@grouped_reading_section
@json_option
def bounds(model_file: Path, data: list[Path], as_json: bool, **options: Any) -> None:
    """Bound the error on labelled rows at each width.

    The table runs through 0 to 10 integer bits, then 1 to 10 fraction bits. --int-bits or --frac-bits
    alone holds that part and runs through the other. Both, or --bits, give one width.
    """
    from bnc_hw.data.reading.labelled import labelled_rows
    from bnc_hw.model import Network
    from bnc_hw.reports.accuracy import with_trained_group
    from bnc_hw.stored.models import load

    if options["plot"]:
        from bnc_hw.pictures import picture_format

        picture_format(options["plot"])  # refuse a bad name before the work, not after
    options |= asdict(WidthOptions.of(options))
    model = load(model_file)
    reading = with_trained_group(model, reading_of(options))
    dataset = labelled_rows(data, model.layout, **reading)
    report = Report()
    assert dataset.y is not None
    report.add("samples", f"{len(dataset.y):,}", samples=len(dataset.y))
    if isinstance(model, Network):
        _report_bounds(report, model, dataset, options, title=f"{model_file.name} on {data_name(data)}")
    else:
        _report_not_applicable(report, model, dataset, options["plot"])
    report.print(as_json)


def _report_bounds(
    report: Report, network: "Network", dataset: "Dataset", options: Mapping[str, Any], *, title: str
) -> None:
    from bnc_hw.bounds import bounds_table
    from bnc_hw.reports.accuracy import trained_split

    if options["saturate"] and options["sum_bits"] is not None:
        raise InputError("--saturate and --sum-bits both set the width of the sums: give one")
    sum_bits: Any = "entries" if options["saturate"] else options["sum_bits"]
    table = bounds_table(
        network,
        dataset.X,
        dataset.y,
        widths=_widths(network, dataset, options),
        sum_bits=sum_bits,
        groups=dataset.groups,
        row_shift=options["row_shift"],
        confidence=options["confidence"],
        distribution=options["distribution"] or DISTRIBUTION.default,
    )
    sums = {None: "exact sums", "entries": "sums saturate at the entries' width"}
    arithmetic = sums.get(sum_bits, f"sums saturate at {sum_bits} bits")
    arithmetic += ", row shift" if options["row_shift"] else ", no row shift"
    report.add("arithmetic", arithmetic, row_shift=options["row_shift"], applicable=True)
    report.add("float error", f"{table.float_error:.2%}", float_accuracy=1 - table.float_error)
    keys = [key for key in _HEADINGS if options["printed"] or key != "printed_probabilistic"]
    report.add("error", _columns(table.rows, keys), rows=table.rows)

    level = f"{100 * options['confidence']:g}%"
    report.add("best, worst", "the least and the most error that any rounding can give on these rows")
    report.add("estimate", f"the probabilistic bound at {level}, which real data can break")
    if options["printed"]:
        report.add("printed", "the paper's (2.61), for comparison only")
    ordered = trained_split(network).get("ordered") is True
    new = "groups" if dataset.groups is not None else "blocks of rows" if ordered else "independent rows"
    text = f"the most that the error rises on new {new}, at {level} confidence for each width alone"
    report.add("loss limit", text, confidence=options["confidence"])
    report.add("provable", "the rows that are so far from a tie that no rounding can change their class")
    if options["plot"]:
        table.plot(options["plot"], title=f"{title}\n{arithmetic}")
        report.add("written", str(options["plot"]))


def _report_not_applicable(
    report: Report, model: "QuantizedNetwork", dataset: "Dataset", plot: Path | None
) -> None:
    accuracy = model.accuracy(dataset.X, dataset.y)
    split = {key: model.provenance.get(key) for key in ("int_bits", "frac_bits")}
    row = {"bits": model.bits, **split, "measured": 1 - accuracy, "best": None, "worst": None}
    report.add("error", f"{1 - accuracy:.2%}, measured", accuracy=accuracy, rows=[row])
    reason = (
        "not applicable: they compare a float model with its rounded form, and this model is quantized.\n"
        "Give the float model that it came from. A model trained for its width has none."
    )
    report.add("bounds", reason, applicable=False)
    if plot:
        warnings.warn(f"{plot} was not written, as there are no bounds to draw", BncWarning, stacklevel=1)


def _widths(network: "Network", dataset: "Dataset", options: Mapping[str, Any]) -> Sequence[tuple[int, int]]:
    from bnc_hw.bounds import best_split
    from bnc_hw.bounds.table import PAPER_WIDTHS

    bits, int_bits, frac_bits = options["bits"], options["int_bits"], options["frac_bits"]
    if bits is not None:
        if (int_bits, frac_bits) != (None, None):
            raise InputError("give either --bits, or --int-bits and --frac-bits")
        sum_bits = bits if options["saturate"] else options["sum_bits"]
        split = best_split(
            network, dataset.X, dataset.y, bits=bits, sum_bits=sum_bits, row_shift=options["row_shift"]
        ).provenance
        return [(split["int_bits"], split["frac_bits"])]
    if int_bits is None:
        return PAPER_WIDTHS if frac_bits is None else [(bits - frac_bits, frac_bits) for bits in range(1, 17)]
    return (
        [(int_bits, bits - int_bits) for bits in range(1, 17)]
        if frac_bits is None
        else [(int_bits, frac_bits)]
    )


def _columns(rows: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> str:
    lines = [[_HEADINGS[key] for key in keys]]
    lines += [[str(row[key]) if key.endswith("bits") else f"{row[key]:.2%}" for key in keys] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)
