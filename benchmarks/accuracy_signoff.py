"""Whether the reported accuracy can be signed: its interval on new people, the default splits, and coverage.

python -m benchmarks.accuracy_signoff DATA_FOLDER [--rows splits coverage folds] [--seeds 0 1 2]
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

import bnc_hw
from benchmarks.tables import Figures, Table, mean, text
from bnc_hw.data import read_rows
from bnc_hw.data.splitting.seen import SeenRows
from bnc_hw.data.splitting.splitter import Splitter
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.rows import TEST_FOLDS
from bnc_hw.metrics import Evaluation, evaluate

DRAWS = 200


def new_people(folder: Path, name: str, seed: int) -> Figures:
    """No flag says what the groups are. The figures are those that the data sheet has."""
    with tempfile.TemporaryDirectory() as output:
        bnc_hw.compile(folder / f"{name}-train.csv.gz", output, seed=seed, synth=False, prove=False)
        sheet = json.loads((Path(output) / "facts.json").read_text(encoding="utf-8"))
        model = bnc_hw.Core.open(output).model
    others, (low, high) = read_rows(folder / f"{name}-test.csv.gz", model.layout), sheet["accuracy_interval"]
    truth = evaluate(model, others.X, others.y).accuracy
    return {"accuracy": sheet["accuracy"], "interval": f"{low:.1%} to {high:.1%}", "truth": truth}


def splits(folder: Path, _seeds: list[int]) -> None:
    """Only the first step of `compile` is run, which reads the rows of both files and chooses the split."""
    print(
        "| Data | Held out by default | Training rows left out | Test rows taken as seen |\n|---|---|---|---|"
    )
    for path in sorted(folder.glob("*-train.csv.gz")):
        name = path.name.removesuffix("-train.csv.gz")
        rows = load_rows(path, test=folder / f"{name}-test.csv.gz", set_aside="test or folds")
        splitter = rows.splitter
        how = "the last rows" if splitter.ordered else "at random"
        how = how if splitter.groups is None else f"groups by {splitter.group_name}"
        left_out = len(pd.read_csv(path, usecols=[0])) - len(splitter)
        seen = SeenRows(**splitter.seen).overlap(rows.layout, rows.test.rows).count
        print(f"| {name} | {how} | {left_out} | {seen} |", flush=True)


def interval_of(right: NDArray[np.bool_], groups: NDArray[np.integer] | None) -> tuple[float, float]:
    return Evaluation((0, 1), np.ones(len(right), dtype=int), right.astype(int), groups).accuracy_interval


def draw_groups(rng: np.random.Generator, count: int) -> NDArray[np.integer]:
    return np.repeat(np.arange(count), rng.integers(20, 200, count))


def print_coverage(title: str, draw: Callable[[np.random.Generator], tuple], seeds: list[int]) -> None:
    """`draw` gives which rows are right, their groups, and the true accuracy."""
    held, widths = [], []
    for seed in seeds:
        for index in range(DRAWS):
            right, groups, truth = draw(np.random.default_rng([seed, index]))
            intervals = [interval_of(right, each) for each in (groups, None)]
            held.append([low <= truth <= high for low, high in intervals])
            widths.append(np.ptp(intervals[0]))
    ours, over_rows = np.mean(held, axis=0)
    print(f"| {title} | {ours:.1%} | {100 * np.mean(widths):.0f} | {over_rows:.1%} |", flush=True)


HEADER = (
    "| Draws | The interval holds the truth | Its width, points | One over rows would |\n|---|---|---|---|"
)


def coverage(_folder: Path, seeds: list[int]) -> None:
    """A fixed model, whose accuracy on each group is drawn from a Beta distribution."""
    print(HEADER)
    print_coverage("500 independent rows", lambda rng: (rng.random(500) < 0.9, None, 0.9), seeds)
    for kind, (a, b) in {"that vary around 70%": (7, 3), "of which a few fail": (0.9, 0.1)}.items():
        for count in (5, 20, 100):

            def draw(rng: np.random.Generator, a: float = a, b: float = b, count: int = count) -> tuple:
                groups = draw_groups(rng, count)
                return rng.random(len(groups)) < rng.beta(a, b, count)[groups], groups, a / (a + b)

            print_coverage(f"{count} groups {kind}", draw, seeds)


def folds(_folder: Path, seeds: list[int]) -> None:
    """Cross-validation with `compile`'s folds, of a classifier whose accuracy on new groups has a formula.

    Each group shifts each class's centre by a normal vector, and a row goes to the nearest learned centre.
    """
    print(HEADER)
    centres = np.array([[0.0], [0.9]]) * np.ones(8)

    def fit(X: NDArray[np.float64], y: NDArray[np.integer]) -> tuple[NDArray[np.float64], float]:
        low, high = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
        return high - low, (high - low) @ (high + low) / 2

    for count in (5, 20, 100):

        def draw(rng: np.random.Generator, count: int = count) -> tuple:
            groups = draw_groups(rng, count)
            y = rng.integers(0, 2, len(groups))
            X = centres[y] + rng.normal(size=(count, 2, 8))[groups, y] + rng.normal(size=(len(y), 8))
            right = np.zeros(len(y), dtype=bool)
            for kept, held_out in Splitter(y, 0, groups).folds(TEST_FOLDS):
                direction, threshold = fit(X[kept], y[kept])
                right[held_out] = (X[held_out] @ direction > threshold) == y[held_out]
            direction, threshold = fit(X, y)
            leads = (centres @ direction - threshold) * [-1, 1]
            return right, groups, ndtr(leads / np.sqrt(2 * direction @ direction)).mean()

        print_coverage(f"Trained, {TEST_FOLDS} folds over {count} groups", draw, seeds)


ROWS = {"splits": splits, "coverage": coverage, "folds": folds}


TABLE = Table(
    "checks.md",
    ["emg"],
    new_people,
    {
        "Seed": text("seed"),
        "Reported": mean("accuracy", ".1%"),
        "95% interval": text("interval"),
        "On 17 other people": mean("truth", ".1%"),
    },
    lines=lambda results: ([run] for runs in results.values() for run in runs),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    for name in arguments.rows:
        ROWS[name](arguments.data, arguments.seeds)
        print()


if __name__ == "__main__":
    main()
