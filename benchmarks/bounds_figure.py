"""The four panels of Figure 3.1 in Cancino Chacón (2013), and how often each probabilistic bound held."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.bounds_data import SETS, read_set
from benchmarks.tables import DOCS, Figures, Table, mean, text
from bnc_hw import BayesNetClassifier, Network
from bnc_hw.bounds import Analysis, BoundsTable, bounds_table
from bnc_hw.bounds.plot import save_panels
from bnc_hw.bounds.table import PAPER_WIDTHS
from bnc_hw.data import Dataset

PANELS = {"mnist14": "MNIST, 14x14", "phoneme": "phoneme"}
OBJECTIVES = {"likelihood": "maximum likelihood", "margin": "maximum margin"}
LEVEL = 0.9


def naive_bayes(rows: Dataset, objective: str) -> Network:
    classifier = BayesNetClassifier(
        structure="naive", objective=objective, bins=8, binning="uniform", search=False
    )
    network = classifier.fit(rows.X, rows.y).network_
    assert isinstance(network, Network)
    return network


def record_excesses(analysis: Analysis, excesses: dict[str, list[float]]) -> None:
    """At each width, how far the error lies above each bound. Zero or less means that the bound held."""
    for int_bits, frac_bits in PAPER_WIDTHS:
        for sum_bits in (None, int_bits + frac_bits):
            bounds = analysis.at(int_bits=int_bits, frac_bits=frac_bits, sum_bits=sum_bits)
            limits = {
                "Worst case": bounds.worst,
                f"Probabilistic, at {LEVEL:.0%}": bounds.probabilistic(LEVEL),
                f"(2.61) as printed, at {LEVEL:.0%}": bounds.printed_probabilistic(LEVEL),
            }
            excesses["Best case"].append(bounds.best - bounds.measured)
            for name, limit in limits.items():
                excesses[name].append(bounds.measured - limit)


def measure(data: Path, _case: str, _seed: int) -> Figures:
    """It draws the picture too."""
    panels: dict[str, BoundsTable] = {}
    excesses: dict[str, list[float]] = defaultdict(list)
    for name in [*PANELS, *(name for name in SETS if name not in PANELS)]:
        train, test = (read_set(data, name, part) for part in ("train", "test"))
        for objective, parameters in OBJECTIVES.items():
            network = naive_bayes(train, objective)
            for row_shift in (False, True):
                record_excesses(Analysis(network, test.X, test.y, row_shift=row_shift), excesses)
            if name in PANELS:
                panels[f"({'abcd'[len(panels)]}) {PANELS[name]}, {parameters}"] = bounds_table(
                    network, test.X, test.y, sum_bits="entries", row_shift=False, distribution="gaussian"
                )
    save_panels(panels, DOCS / "images" / "bounds.png")
    lines = [
        {"bound": name, "cases": len(own), "held": np.mean(np.array(own) <= 0), "miss": 100 * max(0, *own)}
        for name, own in excesses.items()
    ]
    return {"lines": lines}


TABLE = Table(
    "training.md",
    ["all"],
    measure,
    {
        "Bound": text("bound"),
        "Cases": mean("cases"),
        "Held": mean("held", ".1%"),
        "Largest miss, points": mean("miss", ".2f"),
    },
    seeds=[0],
    lines=lambda results: ([line] for runs in results.values() for line in runs[0]["lines"]),
)
