"""The LUTs that a sweep's front needs for the test accuracy that `compile --max-luts` reaches.

Both are means over the seeds. Each front is interpolated between its synthesized points, in log LUTs.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.commands import bnc_hw, compiled, train_and_test
from benchmarks.tables import Figures, Results, Runs, Table, mean, seeds, text

BUDGETS = {"letter": (500, 1150), "pendigits": (210,), "krvskp": (100,)}
AREAS = np.geomspace(20, 2500, 2000)


def measure(data: Path, name: str, seed: int) -> Figures:
    flags = *train_and_test(data, name), "--seed", seed
    with tempfile.TemporaryDirectory() as folder:
        points = bnc_hw("sweep", *flags, "--json", "-o", folder).report["points"]
    cores = [compiled(*flags, "--max-luts", budget, "--no-prove") for budget in BUDGETS[name]]
    return {
        "front": sorted((point["luts"], point["accuracy"]) for point in points if point["pareto"]),
        "cores": [(core["luts"], core["accuracy"]) for core in cores],
    }


def of_each_budget(results: Results) -> Iterator[Runs]:
    for name, runs in results.items():
        fronts = (np.transpose(run["front"]) for run in runs)
        front = np.mean([np.interp(np.log(AREAS), np.log(luts), got, left=0) for luts, got in fronts], axis=0)
        for luts, accuracy in np.mean([run["cores"] for run in runs], axis=0):
            needed = min(AREAS[front >= accuracy], default=np.inf)
            figures = {"luts": luts, "accuracy": accuracy, "there": np.interp(luts, AREAS, front)}
            yield [run | figures | {"more": needed / luts - 1, "case": name} for run in runs]


TABLE = Table(
    "area.md",
    BUDGETS,
    measure,
    {
        "Data": text("case"),
        "Seeds": seeds,
        "`--max-luts` gets": mean("accuracy", ".2%"),
        "In LUTs": mean("luts"),
        "The front, there": mean("there", ".2%"),
        "LUTs that the front needs": mean("more", "+.0%"),
    },
    lines=of_each_budget,
)
