"""Small tables: the default beside scikit-learn's naive Bayes, and a sweep's pick beside its best point.

Each seed draws a sample from the set's training rows, which is judged on all of its test rows.
"""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OrdinalEncoder

import bnc_hw
from benchmarks.tables import Figures, Table, mean, seeds, text

DEFAULT_SETS = ("letter", "satimage", "krvskp", "adult", "magic", "spambase")
SWEEP_SETS = ("pendigits", "krvskp", "magic")
Rows = tuple[pd.DataFrame, pd.Series]


def read(folder: Path, name: str, part: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}-{part}.csv.gz")


def labelled(table: pd.DataFrame) -> Rows:
    return table.drop(columns="class"), table["class"]


def categorical_nb(train: Rows, test: Rows) -> float:
    """On eight quantile bins of each number, as our default has. It is told of every category."""
    numbers = make_pipeline(SimpleImputer(), KBinsDiscretizer(8, encode="ordinal"))
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder="drop"
    ).fit(train[0])
    texts = pd.concat([train[0], test[0]]).select_dtypes(exclude="number").fillna("")
    categories = OrdinalEncoder().fit_transform(texts) if texts.shape[1] else texts.to_numpy()
    bins = pd.DataFrame(columns.transform(pd.concat([train[0], test[0]])))
    codes = pd.concat([bins, pd.DataFrame(categories)], axis=1).to_numpy(dtype=int)
    model = CategoricalNB(min_categories=codes.max(axis=0) + 1).fit(codes[: len(train[0])], train[1])
    return float(model.score(codes[len(train[0]) :], test[1]))


def default_core(train: Rows, test: Rows, seed: int) -> float:
    """Simulated, but neither proved nor synthesized."""
    with tempfile.TemporaryDirectory() as folder:
        return float(
            bnc_hw.compile(train, folder, test=test, seed=seed, synth=False, prove=False)["accuracy"]
        )


def pick_and_best(train: Rows, test: Rows, seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        result = bnc_hw.sweep(*train, folder, test=test, seed=seed, synth=False)
    return result.point()["accuracy"], max(point["accuracy"] or 0 for point in result.points)


def default_and_peer(train: Rows, test: Rows, seed: int) -> tuple[float, float]:
    return default_core(train, test, seed), categorical_nb(train, test)


def measure(
    judge: Callable[[Rows, Rows, int], tuple[float, float]], data: Path, case: str, seed: int
) -> Figures:
    name, rows = case.split("-")
    train = read(data, name, "train").sample(int(rows), random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # of too few rows for the measured bound, and merged bins
        ours, other = judge(labelled(train), labelled(read(data, name, "test")), seed)
    return {"dataset": name, "rows": rows, "ours": ours, "other": other}


def columns(ours: str, other: str) -> dict:
    shares = {ours: mean("ours", ".1%"), other: mean("other", ".1%")}
    return {"Data": text("dataset"), "Rows": text("rows"), "Samples": seeds, **shares}


DEFAULT = Table(
    "training.md",
    [f"{name}-{rows}" for name in DEFAULT_SETS for rows in (300, 700)],
    partial(measure, default_and_peer),
    columns("The default", "`CategoricalNB`"),
)
SWEEP = Table(
    "area.md",
    [f"{name}-300" for name in SWEEP_SETS],
    partial(measure, pick_and_best),
    columns("The pick", "The best point"),
    seeds=range(10),
)
