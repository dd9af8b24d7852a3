"""`bnc-hw quantize`, and the width options that `compile` and `bounds` share."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import DATA_PATH, INPUT_FILE, OUTPUT_FILE, json_option, option_group, take, typed
from bnc_hw.cli.data_options import READER_OPTIONS, group_option, reader_options
from bnc_hw.cli.operating_point import operating_point_options
from bnc_hw.cli.train import class_weight_option
from bnc_hw.errors import InputError
from bnc_hw.reports import Report

bits_option = click.option("--bits", type=int, help="The width of an entry. The split is chosen for you.")
format_options = option_group(
    click.option("--int-bits", type=int, help="An entry's integer bits. Goes with --frac-bits."),
    click.option("--frac-bits", type=int, help="An entry's fraction bits, which may be negative."),
    click.option("--sum-bits", type=int, help="Saturate the sums at this width."),
    click.option(
        "--row-shift/--no-row-shift",
        default=True,
        help="Take each table row's best entry off the row, which saves bits.",
    ),
)
# `--bits` is not among these, as `compile` has it from training.
width_options = option_group(
    format_options,
    click.option("--exact-sums", is_flag=True, help="Choose the tables' width only, and never saturate."),
    click.option(
        "--max-loss", type=float, help="The rise in error that the widths may cost.  [default: 0.01]"
    ),
    click.option("--confidence", type=float, help="Of a bound, and of the operating point.  [default: 0.95]"),
    click.option(
        "--bound",
        type=click.Choice(["measured", "probabilistic", "worst"]),
        help="The bound that must keep --max-loss.  [default: measured]",
    ),
)


@click.command()
@click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The quantized model to write.")
@click.option(
    "--data",
    type=DATA_PATH,
    help="Labelled rows that training never saw, to choose widths and thresholds on.",
)
@bits_option
@width_options
@operating_point_options
@class_weight_option
@group_option
@reader_options
@json_option
def quantize(model_file: Path, output: Path, data: Path | None, as_json: bool, **options: Any) -> None:
    """Round a float model to fixed point, at given widths or the narrowest that keep --max-loss.

    It also sets an operating point, on a quantized model too.
    """
    from bnc_hw.bounds.quantize import quantize_network
    from bnc_hw.data.labelled import labelled_rows
    from bnc_hw.flow.quantize import chosen_on, quantize_for
    from bnc_hw.model import Network, load
    from bnc_hw.operating_point import POINT_OPTIONS, OperatingPoint
    from bnc_hw.reports.accuracy import report_on_rows, with_trained_group
    from bnc_hw.reports.model import report_widths
    from bnc_hw.reports.operating_point import report_operating_point

    network = load(model_file)
    point = OperatingPoint.of({**take(options, POINT_OPTIONS), "confidence": options["confidence"]})
    if point and not data:
        raise InputError("an operating point is set on labelled rows that training never saw: give --data")
    if not point and not isinstance(network, Network):
        raise InputError(
            f"{model_file} is already quantized, to {network.bits} bit{'s' * (network.bits != 1)}. "
            "For another width, start from the float model, or train again"
        )
    if options["group"] and not data:
        raise InputError("--group names a column of --data: give that too")
    reading = with_trained_group(network, take(options, (*READER_OPTIONS, "group")))
    dataset = labelled_rows(data, network.layout, **reading) if data else None
    if point and dataset is not None:
        del options["confidence"]
        model = quantize_for(point, network, dataset, typed(options))
    else:
        assert isinstance(network, Network)
        model = quantize_network(network, dataset, **options)

    report = Report()
    report.add("parameters", f"{model.parameters:,}", parameters=model.parameters)
    report_widths(report, model)
    report_operating_point(report, model)
    if dataset is not None:
        if isinstance(network, Network):
            report.add_accuracy("float accuracy", "float_accuracy", network.accuracy(dataset.X, dataset.y))
        origin = "as given" if options["int_bits"] is not None else "on which the widths were chosen"
        origin = "on which the thresholds were set" if point else origin
        report_on_rows(report, "accuracy", model, dataset, origin)
        if point or options["int_bits"] is None:
            report["unseen"] = False
            model = chosen_on(model, dataset)
    model.save(output)
    report.add("written", str(output))
    report.print(as_json)
