"""`bnc-hw import` and `bnc-hw export-bif`: Bayesian network files in and out."""

from pathlib import Path

import click

from bnc_hw.cli.common import INPUT_FILE, OUTPUT_FILE, json_option, model_argument, model_option
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.files import write_files
from bnc_hw.reports import Report


@command(
    "import",
    jobs={"A network file": "import alarm.bif --label HYPOVOLEMIA -o model.json"},
    usual=("label", "output"),
)
@click.argument("file", type=INPUT_FILE)
@section(click.option("--label", metavar="NODE", required=True, help="The node to predict."), model_option)
@json_option
def import_model(file: Path, label: str, output: Path, as_json: bool) -> None:
    """Make a model from a BIF, XMLBIF, NET or XDSL file."""
    from bnc_hw.importers import from_pgmpy

    network = from_pgmpy(file, label)
    network.save(output)
    report = Report()
    report.add("classes", ", ".join(map(str, network.classes)), classes=list(network.classes))
    report.add("columns", ", ".join(network.layout.names), columns=network.layout.names)
    size = {"tables": len(network.tables), "parameters": network.parameters}
    report.add("size", f"{len(network.tables):,} tables, {network.parameters:,} parameters", **size)
    zeros = network.provenance["zero_probabilities"]
    report.add("zeros", f"{zeros:,} probabilities of 0", zero_probabilities=zeros)
    report.add("written", str(output))
    report.print(as_json)


@command("export-bif", jobs={"For other tools": "export-bif model.json -o model.bif"}, usual=("output",))
@model_argument
@section(click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The BIF file to write."))
def export_bif(model_file: Path, output: Path) -> None:
    """Write a naive Bayes or TAN model as a BIF file."""
    from bnc_hw.export.bif import to_bif
    from bnc_hw.stored.models import load

    write_files({output: to_bif(load(model_file))})
    click.echo(f"written  {output}")
