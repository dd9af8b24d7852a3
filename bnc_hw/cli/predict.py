"""`bnc-hw predict`: a model's answers for the rows of a file."""

import csv
import io
import re
import warnings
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


@command(jobs={"New rows": "predict out/model.json new.csv"}, usual=("probabilities",))
@model_argument
@data_argument()
@section(click.option("--probabilities", is_flag=True, help="Add a column with the posterior of each class."))
@reading_section
def predict(model_file: Path, data: list[Path], probabilities: bool, **options: Any) -> None:
    """Print a model's label for each row or window, as CSV.

    The cell of a rejected one is empty.
    """
    from bnc_hw.data import read_rows
    from bnc_hw.stored.models import load

    model = load(model_file)
    X = read_rows(data, model.layout, **ReadingOptions.of(options).given).X
    cells = [_cell(spreadsheet_text(label)) for label in model.classes]
    cells.append("" if probabilities else _cell(""))  # rejected; in quotes, as readers skip a blank line
    rows = [["predicted", *(_cell(f"p({label})") for label in model.classes if probabilities)]]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*unknown to the model")  # `read_rows` has listed them all
        for block in model.run_in_blocks(X, max(1, _BLOCK_SCORES // len(cells))):
            answers = [[cells[index]] for index in block.values]
            if probabilities:
                for answer, posterior in zip(answers, model.probabilities(block.sums).tolist(), strict=True):
                    answer.extend(f"{probability:.6g}" for probability in posterior)
            _print_rows(rows + answers)  # the heading waits until the model has accepted the rows
            rows = []
    _print_rows(rows)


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


def _print_rows(rows: list[list[str]]) -> None:
    text = "".join(f"{','.join(row)}\n" for row in rows)
    click.echo(text.encode(), nl=False)  # as bytes: UTF-8 in any locale
