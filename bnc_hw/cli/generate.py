"""`bnc-hw generate`: a core's folder from a quantized model."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import INPUT_FILE, folder_option, json_option, model_argument
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.reports import Report
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.wording import counted


@command(
    jobs={"A core": "generate model.json -o out", "In block RAM": "generate model.json --arch serial -o out"},
    usual=("output", "name", "arch", "bus"),
)
@model_argument
@section(
    folder_option,
    click.option(
        "--layout", type=INPUT_FILE, help="An earlier core.json, whose sample and result bytes must stay."
    ),
)
@section(CoreOptions)
@json_option
def generate(model_file: Path, output: Path, layout: Path | None, as_json: bool, **options: Any) -> None:
    """Write the Verilog core for a quantized model."""
    from bnc_hw import Core, load
    from bnc_hw.export.earlier_core import EarlierCore
    from bnc_hw.reports.hardware import report_core

    earlier = EarlierCore(layout)
    model: Any = load(model_file)  # Core refuses a float model
    core = Core(model, **earlier.core_options(CoreOptions.of(options).given))
    earlier.check(core.spec)
    core.write(output)

    report = Report()
    spec = core.spec
    size = f"{model.parameters:,} parameters in {model.table_bits:,} bits"
    report.add("size", size, parameters=model.parameters, table_bits=model.table_bits)
    report_core(report, core)
    report.add("latency", f"{spec.latency_cycles:,} cycles", latency_cycles=spec.latency_cycles)
    report.add("interval", counted(spec.interval_cycles, "cycle"), interval_cycles=spec.interval_cycles)
    report.add("written", str(output))
    report.print(as_json)
