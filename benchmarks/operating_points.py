"""Operating points on data sets, within a budget."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import compiled, train_and_test
from benchmarks.tables import Figures, Runs, Table, seeds, span, text

SETS = {
    "letter": (1300, "--reject-for-accuracy 0.98"),
    "nslkdd": (450, "--normal normal --max-false-alarms 0.003"),
    "letter-unknown": (2000, "--reject-unknown 0.05"),
}
LEFT_OUT = 6  # classes of a set named "-unknown", which each seed draws anew
WORDS = {
    "letter": "{answered:.1%} answered, {answered_accuracy:.2%} of those right",
    "nslkdd": "{false_alarms:.2%} false alarms. Found: {r2l:.1%} of `r2l`, {probe:.1%} of `probe`",
    "letter-unknown": "Rejected: {unknown:.1%} of the six, {known_rejected:.1%} of the others",
}


def measure(data: Path, name: str, seed: int) -> Figures:
    (luts, rule), (train, *test) = SETS[name], train_and_test(data, name.removesuffix("-unknown"))
    with tempfile.TemporaryDirectory() as folder:
        if name.endswith("-unknown"):
            train = _without_some_classes(train, Path(folder), seed)
        figures = compiled(train, *test, "--max-luts", luts, *rule.split(), "--seed", seed, "--no-prove")
    shares = {key: value for key, value in figures.items() if isinstance(value, float)}
    shares |= dict(zip(map(str, figures["classes"]), figures["recall"], strict=True))
    if "unknown_rejected" in figures:
        shares["unknown"] = np.average(figures["unknown_rejected"], weights=figures["unknown_rows"])
    return figures | {"rule": f"`{rule}`", "shares": shares}


def _without_some_classes(train: Path, folder: Path, seed: int) -> Path:
    """The label is the last column."""
    rows = pd.read_csv(train)
    labels = rows.iloc[:, -1]
    left_out = np.random.default_rng(seed).choice(sorted(set(labels)), LEFT_OUT, replace=False)
    rows[~labels.isin(left_out)].to_csv(folder / "train.csv", index=False)
    return folder / "train.csv"


def in_words(runs: Runs) -> str:
    return WORDS[runs[0]["case"]].format_map(pd.DataFrame(run["shares"] for run in runs).mean().to_dict())


TABLE = Table(
    "monitors.md",
    SETS,
    measure,
    {"Data": text("case"), "Rule": text("rule"), "Seeds": seeds, "Result": in_words, "LUTs": span("luts")},
)
