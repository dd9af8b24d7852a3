"""The checks of columns, labels and scale must not trip on ordinary data.

    python -m benchmarks.safe_defaults DATA_FOLDER [NAME...]

Reads each NAME-train file below the folder as training does, and its NAME-test file as `evaluate` does, and
scikit-learn's bundled sets. Exits with 1 if a set is refused, or loses a column that is a real input.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from bnc_hw import InputError
from bnc_hw.data import Dataset, learn_encoding, learn_layout, read_rows
from bnc_hw.data.reading.framings import framing_of
from bnc_hw.data.reading.labelled import training_rows
from bnc_hw.data.reading.recordings import read_segments
from bnc_hw.data.screening.checks import screened
from bnc_hw.model import Network, Table
from bnc_hw.model.scale import input_floors

NO_INPUTS = {"class", "subject", "recording"}
STREAMS = {
    "har": {"window": 128, "hop": 64},
    "myo": {"window": 52, "hop": 26},
    "cwru": {"window": 1024, "hop": 512},
    "fsdd": {"window": 6144, "clips": True},
}


def lost_inputs(path: Path, kept: list[str]) -> list[str]:
    return [name for name in pd.read_csv(path, nrows=0) if name not in {*kept, *NO_INPUTS}]


def check_scale(rows: Dataset, test: Path | None = None) -> None:
    """Gives the test rows, and each class of them alone, to an untrained model that reads every column."""
    assert rows.y is not None
    layout = learn_layout(rows.X, rows.y, label=rows.label)
    codes, targets = layout.codes(rows.X), layout.class_indices(rows.y)
    encoding = learn_encoding(layout, codes, targets, bins=8, binning="quantile")
    tables = [Table((at,), (0,), np.zeros((each.size, 1))) for at, each in enumerate(encoding.variables)]
    floors = {"input_floors": input_floors(codes, targets)}
    model = Network(encoding, np.zeros(len(layout.classes)), tuple(tables), provenance=floors)
    rows = rows if test is None else read_rows(test, layout)
    for X in [rows.X, *(part for _, part in rows.X.groupby(np.asarray(rows.y)))]:
        model.check_rows(X)


def table(train: Path, test: Path) -> list[str]:
    rows = training_rows(train, columns={})
    assert rows.y is not None
    if len(pd.unique(rows.y)) == 1:  # a set for novelty detection: only its test rows have two classes
        return lost_inputs(train, list(rows.X)) + table(test, train)
    check_scale(rows, test)
    return lost_inputs(train, list(rows.X))


def images(train: Path) -> list[str]:
    """Images are no table to the reader, so they go in as rows of pixels in memory."""
    with np.load(train) as arrays:
        y = arrays["y"]
        X = pd.DataFrame(arrays["X"].reshape(len(y), -1), copy=False).add_prefix("x")
    return in_memory(Dataset(X, y, "y"))


def in_memory(rows: Dataset) -> list[str]:
    checked = screened(rows)
    check_scale(checked.take(slice(5000)))
    return [name for name in rows.X if name not in checked.X]


def stream(train: Path, test: Path, options: dict[str, int]) -> list[str]:
    framing = framing_of(recording="recording", **options)
    assert framing is not None
    layout = read_segments(train, framing, reading={"group": "subject"}, columns={}).layout
    read_rows(test, layout)
    return lost_inputs(train, layout.names)


def checks(folder: Path) -> Iterator[tuple[str, Callable[[], list[str]]]]:
    for name in ("iris", "wine", "breast_cancer", "digits"):
        bundled = getattr(datasets, f"load_{name}")(as_frame=True)
        yield (
            f"sklearn/{name}",
            partial(in_memory, Dataset(bundled.data, bundled.target.to_numpy(), "target")),
        )
    for train in sorted(folder.rglob("*-train.*")):
        name = train.name.partition("-train")[0]
        title = str(train.parent.relative_to(folder) / name)
        test = train.with_name(train.name.replace("-train", "-test"))
        if train.parent.name == "images":
            yield title, partial(images, train)
        elif train.parent.name != "streams":
            yield title, partial(table, train, test)
        elif name in STREAMS:
            yield title, partial(stream, train, test, STREAMS[name])


def main(folder: str, *wanted: str) -> int:
    failed = False
    for name, check in checks(Path(folder)):
        if wanted and not name.startswith(wanted):
            continue
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                fault = ", ".join(f"lost {column}" for column in check())
            except InputError as error:
                fault = f"refused: {error}"
        failed |= bool(fault)
        print(f"{name:24}{fault or 'ok'}", *(f"    {each.message}" for each in warned), sep="\n", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
