"""`bnc-hw generate`, and the core options that `compile` shares."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import INPUT_FILE, OUTPUT_FOLDER, json_option, option_group, typed
from bnc_hw.reports import Report
from bnc_hw.rtl import ARCHITECTURES, BUSES


def _capacity(ctx: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        if "=" not in text:
            return float(text)
        return {name.strip(): int(count) for name, count in (size.split("=") for size in text.split(","))}
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is neither a factor, as 2, nor sizes, as tests=1000,cycles=9000"
        ) from None


core_options = option_group(
    click.option(
        "--arch",
        type=click.Choice(list(ARCHITECTURES)),
        help="; ".join(f"{name} {each.summary}" for name, each in ARCHITECTURES.items())
        + ".  [default: parallel; serial for a stream or with --reloadable]",
    ),
    click.option("--name", default="bnc", help="The name of the Verilog module and its files."),
    click.option("--lanes", type=int, default=1, help="Serial: the tables read in each cycle."),
    click.option(
        "--beat-bytes",
        type=click.IntRange(min=1),
        help="The input's width.  [default: a whole sample if parallel, 1 if serial]",
    ),
    click.option("--scores", is_flag=True, help="Give every class's sum after the class index."),
    click.option(
        "--logic-depth",
        type=int,
        default=1,
        help="Parallel: logic steps between registers. More saves flip-flops and latency, and costs Fmax.",
    ),
    click.option(
        "--bus", type=click.Choice(list(BUSES)), help="Add registers and a C driver, for a processor."
    ),
    click.option(
        "--reloadable", is_flag=True, help="A serial core that takes later models from `bnc-hw update`."
    ),
    click.option(
        "--capacity",
        metavar="FACTOR|NAME=N,...",
        callback=_capacity,
        help="Reloadable: room for larger models. A factor on the first one, or the data sheet's sizes.",
    ),
)
latency_option = click.option(
    "--max-latency",
    type=click.IntRange(min=1),
    metavar="CYCLES",
    help="Answer within this many cycles, with the registers placed for the fastest clock.",
)
folder_option = click.option(
    "-o", "--output", type=OUTPUT_FOLDER, required=True, help="The folder to write the core to."
)


@click.command()
@click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
@folder_option
@core_options
@latency_option
@click.option(
    "--lut-inputs", type=int, default=6, help="The LUT size to suit: 6 for xc7, 4 for iCE40 and ECP5."
)
@click.option(
    "--layout", type=INPUT_FILE, help="An earlier core.json, whose sample and result bytes must stay."
)
@json_option
def generate(model_file: Path, output: Path, layout: Path | None, as_json: bool, **options: Any) -> None:
    """Write the Verilog core for a quantized model."""
    from bnc_hw import Core, load
    from bnc_hw.export.earlier_core import EarlierCore
    from bnc_hw.reports.hardware import report_core

    earlier = EarlierCore(layout)
    model: Any = load(model_file)  # Core refuses a float model
    core = Core(model, **earlier.core_options(typed(options)))
    earlier.check(core.spec)
    core.write(output)

    report = Report()
    spec = core.spec
    size = f"{model.parameters:,} parameters in {model.table_bits:,} bits"
    report.add("size", size, parameters=model.parameters, table_bits=model.table_bits)
    report_core(report, core)
    report.add("latency", f"{spec.latency_cycles:,} cycles", latency_cycles=spec.latency_cycles)
    report.add(
        "interval",
        f"{spec.interval_cycles:,} cycle{'s' * (spec.interval_cycles != 1)}",
        interval_cycles=spec.interval_cycles,
    )
    report.add("written", str(output))
    report.print(as_json)
