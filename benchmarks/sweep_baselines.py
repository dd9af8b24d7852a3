"""The comparison of Roth et al. (2020): test error against neural networks of matched size."""

import tempfile
from operator import itemgetter
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.bounds_data import read_set
from benchmarks.tables import DOCS, Cell, Figures, Results, Runs, Table, text
from bnc_hw import sweep
from bnc_hw.explore.baselines import FAMILIES, family_of
from bnc_hw.explore.pareto import pareto_front
from bnc_hw.explore.report.wording import FAMILY_NAMES, RESOURCE_NAMES

# The file, the bins (16 keep those that the mdl files come with) and the baselines.
SETS = {
    "letter": ("mdl/letter", 16, ["mlp"]),
    "satimage": ("mdl/satimage", 16, ["mlp"]),
    "usps": ("mdl/usps", 16, ["mlp", "cnn"]),
    "mnist14": ("mnist14", 8, ["mlp", "cnn"]),
}
COLOURS = {"ferns": "#0072b2", "bayes": "#d55e00", "mlp": "#009e73", "cnn": "#cc79a7"}


def measure(data: Path, name: str, seed: int) -> Figures:
    source, bins, baselines = SETS[name]
    train, test = (read_set(data, source, part) for part in ("train", "test"))
    axes = {
        "arch": "parallel",
        "ferns": {"tables": [1, 3, 7, 15, 31], "bits": 2, "shared_tables": False},
        "naive": {"bins": [3, bins], "bits": [1, 3]},
        "chow-liu": {"bins": [3, bins], "bits": 2},
        "tan": {"bins": bins, "bits": 2, "size_penalty": 0.3},
    }
    options = {"test": (test.X, test.y), "axes": axes, "baselines": baselines, "seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        document = sweep(train.X, train.y, folder, synth=False, **options).document
    records = [each for each in (*document["points"], *document["baselines"]) if each["accuracy"]]
    return {"records": records, "comparison": document["comparison"]}


def nets_wins(resource: str) -> Cell:
    """At how many limits on this resource a net has a lower test error than any table model."""

    def is_won(best: Figures) -> bool:
        errors = sorted((-each["accuracy"], family in FAMILIES) for family, each in best.items() if each)
        return errors[0][1]

    def cell(runs: Runs) -> str:
        won = [
            is_won(row["best"]) for run in runs for row in run["comparison"] if row["resource"] == resource
        ]
        return f"{sum(won)} of {len(won)}"

    return cell


def draw(results: Results) -> None:
    """A column for each set. Each line is the front that validation rows chose."""
    figure = Figure(figsize=(3.3 * len(results), 6.2), layout="constrained")
    panels = figure.subplots(2, len(results), squeeze=False, sharey="col")
    for column, (name, runs) in zip(panels.T, results.items(), strict=True):
        for axes, (resource, title) in zip(column, RESOURCE_NAMES.items(), strict=True):
            for family, colour in COLOURS.items():
                members = [record for record in runs[0]["records"] if family_of(record) == family]
                front = pareto_front(members, itemgetter(resource), itemgetter("validation_accuracy"))
                line = [each[resource] for each in front], [100 * (1 - each["accuracy"]) for each in front]
                axes.step(*line, "o-", where="post", color=colour, ms=4, lw=1, label=FAMILY_NAMES[family])
            axes.set(xscale="log", yscale="log", xlabel=title)
            axes.yaxis.set(major_locator=LogLocator(subs=(1, 1.5, 2, 3, 5, 7)), major_formatter="{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.grid(color="0.92")
        column[0].set_title(name)
    for axes in panels[:, 0]:
        axes.set_ylabel("test error (%)")
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    figure.savefig(DOCS / "images" / "baselines.png", dpi=90)


TABLE = Table(
    "area.md",
    SETS,
    measure,
    {
        "Data": text("case"),
        "A net wins at equal bits": nets_wins("parameter_bits"),
        "At equal operations": nets_wins("operations"),
    },
    seeds=[0],
    lines=lambda results: [[run for runs in results.values() for run in runs]],
    draw=draw,
)
