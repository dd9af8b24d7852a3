"""`bnc-hw predict`: a model's answers for the rows of a file."""

import csv
import functools
import io
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import (
    model_argument,
)
from bnc_hw.cli.data_options import (
    data_argument,
    reading_section,
)
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.options.data import ReadingOptions

_BLOCK_SCORES = 2**18  # computed and printed at a time, so that memory does not grow with rows times classes


@command(
    jobs={"New rows": "predict out/model.json new.csv", "Why": "predict out/model.json new.csv --explain"},
    usual=("probabilities", "explain", "locate"),
)
@model_argument
@data_argument()
@section(
    click.option("--probabilities", is_flag=True, help="Add a column with the posterior of each class."),
    click.option("--explain", is_flag=True, help="Add the tests that add most to the winner's lead."),
    click.option("--locate", is_flag=True, help="Add each answer's file and row, recording and step."),
)
@reading_section
def predict(
    model_file: Path, data: list[Path], probabilities: bool, explain: bool, locate: bool, **options: Any
) -> None:
    """Print a model's label for each row or window, as CSV.

    The cell of a rejected one is empty. A model of events prints each event's recording, step and class.
    """
    from bnc_hw.data import read_rows
    from bnc_hw.data.origins import Origins
    from bnc_hw.data.suspects import warn
    from bnc_hw.model.reasons import Parts
    from bnc_hw.stages.events.model import Events
    from bnc_hw.stored.models import load

    model = load(model_file)
    parts = Parts(model) if explain else None
    normal: dict[str, Any] = {"normal": ()} if model.is_monitor else {}  # to which any other label is a fault
    rows = read_rows(data, model.layout, **ReadingOptions.of(options).given, **normal)
    rule = Events.of(model)
    origins = Origins(rows, data, model.layout) if locate or rule else None
    if rule and (short := int((model.layout.framing.counts(rows.X.lengths) < rule.wins).sum())):
        warn(f"{short:,} of {len(rows.X):,} recordings are shorter than the {rule.wins} windows of an event")
    labels = [_cell(spreadsheet_text(label)) for label in model.classes]
    # Rejected. Alone it is in quotes, as readers skip a blank line.
    labels.append("" if probabilities or explain or locate else _cell(""))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*unknown to the model")  # `read_rows` has listed them all
        answers = model.run_in_blocks(rows.X, max(1, _BLOCK_SCORES // len(labels)))
        blocks = parts.blocks(rows.X) if parts else ((results, {}) for results in answers)
        for number, (results, reasons) in enumerate(blocks):
            places = origins.of(results) if origins else {}
            columns = _as_cells(
                {name: places[name] for name in places if locate or name in ("recording", "step")}
            )
            columns.append(("event" if rule else "predicted", [labels[index] for index in results.values]))
            if probabilities:
                posteriors = zip(model.classes, model.probabilities(results.sums).T.tolist(), strict=True)
                columns += [(f"p({label})", [f"{p:.6g}" for p in each]) for label, each in posteriors]
            names, cells = zip(*columns, *_as_cells(reasons), strict=True)
            if not number:  # the heading waits until the model has accepted the rows
                _print_rows([map(_cell, names)])
            _print_rows(zip(*cells, strict=True))


def _as_cells(columns: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """Arrays of numbers or of users' text, each under its name."""
    text_cell = functools.cache(lambda text: text and _cell(spreadsheet_text(text)))
    return [
        (name, [f"{value:.12g}" for value in values.tolist()])
        if values.dtype.kind == "f"
        else (name, [text_cell(str(value)) for value in values.tolist()])
        for name, values in columns.items()
    ]


def spreadsheet_text(label: object) -> str:
    """A label as a CSV cell. One that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = str(label)
    is_formula = re.match(r"\s*[-=+@]|[\t\r]", text) and not re.fullmatch(
        r"[-+]([\d.]+([eE][-+]?\d+)?)?", text
    )
    return f"'{text}" if is_formula else text


def _cell(text: str) -> str:
    """Quoted if need be. The writer keeps its own line end, as only then does it quote a lone CR too."""
    line = io.StringIO()
    csv.writer(line).writerow([text])
    return line.getvalue().removesuffix("\r\n")


def _print_rows(rows: Iterable[Iterable[str]]) -> None:
    text = "".join(f"{','.join(row)}\n" for row in rows)
    click.echo(text.encode(), nl=False)  # as bytes: UTF-8 in any locale
