"""`bnc-hw train`, and the training options that `compile` shares."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from bnc_hw.cli.common import INPUT_FILE, OUTPUT_FILE, json_option, option_group, take
from bnc_hw.cli.data_options import READER_OPTIONS, layout_options, reader_options
from bnc_hw.reports import Report

if TYPE_CHECKING:
    from bnc_hw.learn import BayesNetClassifier


def _parse_class_weights(_ctx: click.Context, _param: click.Parameter, texts: tuple[str, ...]) -> Any:
    if texts == ("balanced",):
        return "balanced"
    weights = {}
    for text in texts:
        try:
            label, weight = text.rsplit("=", 1)
            weights[label] = float(weight)
        except ValueError:
            raise click.BadParameter(f"write balanced alone, or LABEL=WEIGHT, not {text!r}") from None
    return weights or None


training_options = option_group(
    click.option(
        "--structure",
        type=click.Choice(["naive", "chow-liu", "tan", "ferns"]),
        default="chow-liu",
        help="Which columns share a table. tan learns that for accuracy; ferns suit the fewest LUTs.",
    ),
    click.option(
        "--objective",
        type=click.Choice(["likelihood", "margin", "conditional", "hybrid"]),
        default="hybrid",
        help="What the entries are trained for. likelihood only counts, and is the quickest.",
    ),
    click.option("--bins", type=int, default=8, help="The most bins for a numeric column."),
    click.option(
        "--binning",
        type=click.Choice(["quantile", "uniform", "mdl"]),
        default="quantile",
        help="How the bins' edges are placed.",
    ),
    click.option("--bits", type=int, help="Train for entries of this many bits, and give a quantized model."),
    click.option(
        "--free-entries", is_flag=True, help="With --bits 1 or 2: entries need not be probabilities."
    ),
    click.option(
        "--size-penalty",
        type=float,
        default=0.0,
        help="Trade accuracy for fewer parameters: 0.03 is gentle, and 10 leaves naive Bayes.",
    ),
    click.option("--tables", type=int, help="Ferns: the tables that score each class."),
    click.option(
        "--table-inputs", type=int, default=6, help="Ferns: the tests of a table; 4 suits LUT4 chips."
    ),
    click.option("--shared-tables", is_flag=True, help="Ferns: every table scores all classes."),
    click.option(
        "--class-weight",
        metavar="balanced|LABEL=WEIGHT",
        multiple=True,
        callback=_parse_class_weights,
        help="Count the rows of a class more, or all classes alike.",
    ),
    click.option("--smoothing", type=float, default=1.0, help="What is added to every count."),
    click.option("--margin", type=float, help="The lead to train for, in nats.  [default: searched]"),
    click.option("--learning-rate", type=float, help="Adam's first rate.  [default: searched]"),
    click.option("--epochs", type=int, help="Passes over the rows.  [default: set by their number]"),
    click.option("--search/--no-search", default=True, help="Tune the training on validation rows."),
    click.option("--seed", type=int, default=0, help="The same data and seed give the same model."),
)
TRAINING_OPTIONS = (
    "structure", "objective", "bins", "binning", "bits", "free_entries", "size_penalty", "tables",
    "table_inputs", "shared_tables", "class_weight", "smoothing", "margin", "learning_rate", "epochs",
    "search", "seed",
)  # fmt: skip


def make_classifier(options: Mapping[str, Any]) -> "BayesNetClassifier":
    """The estimator for these training and layout options."""
    from bnc_hw.learn import BayesNetClassifier
    from bnc_hw.learn.options import warn_of_idle

    parameters = dict(options)
    classifier = BayesNetClassifier(random_state=parameters.pop("seed", 0), **parameters)
    # The estimator warns of idle options too, but cannot tell a default that was typed from one that was not.
    if context := click.get_current_context(silent=True):
        typed_defaults = [
            name
            for name, default in BayesNetClassifier().get_params().items()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
            and parameters.get(name) == default
        ]
        warn_of_idle(typed_defaults, structure=classifier.structure, objective=classifier.objective)
    return classifier


@click.command()
@click.argument("data", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option("--test", type=INPUT_FILE, help="Labelled rows to report the accuracy on. They choose nothing.")
@training_options
@layout_options
@reader_options
@json_option
def train(data: Path, output: Path, test: Path | None, as_json: bool, **options: Any) -> None:
    """Learn a model from all the labelled rows in DATA."""
    import pandas as pd

    from bnc_hw.data import read_dataset
    from bnc_hw.data.labelled import labelled_rows
    from bnc_hw.model import QuantizedNetwork
    from bnc_hw.reports.model import report_model

    reading = take(options, READER_OPTIONS)
    dataset = read_dataset(data, layout=options["layout"], **reading)
    model = make_classifier(options).fit(dataset.X, pd.Series(dataset.y, name=dataset.label)).network_

    report = Report()
    report_model(report, model)
    if isinstance(model, QuantizedNetwork):
        text = f"{model.bits} bits each, {model.table_bits:,} in all"
        report.add("entries", text, bits=model.bits, table_bits=model.table_bits)
    report.add_accuracy("training accuracy", "training_accuracy", model.accuracy(dataset.X, dataset.y))
    if test is not None:
        rows = labelled_rows(test, model.layout, **reading)
        assert rows.y is not None
        report.add_accuracy("test accuracy", "accuracy", model.accuracy(rows.X, rows.y))
        report["samples"] = len(rows.y)
    model.save(output)  # last, so that a command that fails leaves the earlier model
    report.add("written", str(output))
    report.print(as_json)
