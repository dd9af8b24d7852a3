"""A reloadable core on an iCE40 UP5K, and an update of such a core against compiling afresh.

The core that gets the update has the fresh one's capacity, and starts with naive Bayes of a quarter of the
rows. So the update owes nothing to the fresh search.
"""

import tempfile
from pathlib import Path

import bnc_hw
from benchmarks.commands import train_and_test
from benchmarks.tables import Figures, Table, mean, text
from bnc_hw.data import read_dataset


def write_earlier_core(fresh: bnc_hw.Core, train: Path, folder: Path) -> None:
    rows = read_dataset(train)
    rows = rows.take(range(len(rows.X) // 4))
    learner = bnc_hw.BayesNetClassifier(
        structure="naive", bins=4, bits=2, search=False, layout=fresh.model.layout
    )
    earlier = bnc_hw.Core(learner.fit(rows.X, rows.y).network_, **fresh.spec.options)
    assert earlier.spec.core_hash == fresh.spec.core_hash
    earlier.write(folder)


def measure(data: Path, name: str, seed: int) -> Figures:
    train, _, test = train_and_test(data, name)
    shared = {"test": test, "structure": "ferns", "seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        fresh, earlier, updated = (Path(folder, each) for each in ("fresh", "earlier", "updated"))
        figures = bnc_hw.compile(train, fresh, reloadable=True, device="ice40up5k", max_brams=30, **shared)
        write_earlier_core(bnc_hw.Core.open(fresh), train, earlier)
        return {**figures, "updated": bnc_hw.update(earlier, train, updated, **shared)["accuracy"]}


TABLE = Table(
    "area.md",
    ["letter"],
    measure,
    {
        "Data": text("case"),
        "Afresh": mean("accuracy", ".2%"),
        "Updated": mean("updated", ".2%"),
        "Cells": mean("core_logic_cells"),
        "Block RAMs": mean("brams"),
        "MHz": mean("fmax_mhz", ".1f"),
        "Latency": mean("latency_cycles"),
    },
    seeds=[0],
)
