"""What the training benchmarks share: the pre-binned sets, and one fit with its test error."""

from functools import cache
from pathlib import Path
from typing import Any

from bnc_hw import BayesNetClassifier
from bnc_hw.data import Dataset, read_dataset, read_rows
from bnc_hw.model import Model

SETS = ("letter", "satimage", "usps")


@cache
def training_rows(folder: Path, name: str) -> Dataset:
    return read_dataset(folder / "mdl" / f"{name}-train.csv.gz")


def fit(rows: Dataset, **options: Any) -> Model:
    """Up to 16 bins keep the bins that these files come with."""
    return BayesNetClassifier(bins=16, **options).fit(rows.X, rows.y).network_


def error_percent(model: Model, folder: Path, name: str) -> float:
    """On the test rows."""
    rows = read_rows(folder / "mdl" / f"{name}-test.csv.gz", model.layout)
    return 100 * (1 - model.accuracy(rows.X, rows.y))
