"""Rows that equal other rows: by nature, as few discrete columns make them, or because they were copied."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MIN_ROWS = 40  # of a class; fewer can repeat by chance
MANY = 0.25  # of all rows. Real sets repeat up to a tenth of theirs by nature, and a third in some class
MOSTLY = 0.6  # of one class's rows
MEASUREMENT_VALUES = 16  # a column with so many values is a measurement, and no setting
MAX_COLUMNS, _LANES = 16_384, 512  # stored hashes depend on both, so they must never change

Hashes = NDArray[np.uint64]


def mixed(hashes: Hashes) -> Hashes:
    """A step of SplitMix64. Stored models hold these hashes, so it must never change."""
    hashes = hashes + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))


def row_hashes(codes: NDArray[np.integer], *more_columns: NDArray[np.integer]) -> Hashes:
    if codes.shape[1] > MAX_COLUMNS:
        codes = _folded(codes)
    hashes = np.zeros(len(codes), dtype=np.uint64)
    for column in (*codes.T, *more_columns):
        hashes = mixed(hashes ^ column.astype(np.uint64))
    return hashes


def _folded(codes: NDArray[np.integer]) -> Hashes:
    """A large image's columns, hashed in lanes side by side."""
    lanes = np.zeros((len(codes), _LANES), dtype=np.uint64)
    for start in range(0, codes.shape[1], _LANES):
        part = codes[:, start : start + _LANES].astype(np.uint64)
        lanes[:, : part.shape[1]] ^= part
        lanes = mixed(lanes)
    return lanes


def repeats(hashes: Hashes) -> NDArray[np.bool_]:
    """Whether each has an equal among the others."""
    return pd.Series(hashes).duplicated(keep=False).to_numpy()


def repeated_rows(training_codes: NDArray[np.integer], test_codes: NDArray[np.integer]) -> int:
    """How many test rows have the very inputs of a training row."""
    return int(np.isin(row_hashes(test_codes), row_hashes(training_codes)).sum())


def copied_rows(
    codes: NDArray[np.integer], targets: NDArray[np.integer], hashes: Hashes
) -> NDArray[np.bool_]:
    """The rows of each class that has many copies, as after oversampling or reading a file twice.

    Its measurements repeat, though they vary so much that rows made of shuffled columns hardly do.
    """
    rng, is_repeat = np.random.default_rng(0), repeats(hashes)
    classes = pd.Series(is_repeat).groupby(targets).agg(["mean", "size"])
    copied = np.zeros(len(targets), dtype=bool)
    least = MANY if is_repeat.mean() > MANY else MOSTLY
    for target in classes.index[(classes["mean"] > least) & (classes["size"] >= MIN_ROWS)]:
        own = codes[targets == target]
        is_measured = any(len(np.unique(column)) >= MEASUREMENT_VALUES for column in own.T)
        by_chance = repeats(row_hashes(rng.permuted(own, axis=0))).mean()
        copied[targets == target] = is_measured and by_chance < 0.1 * classes["mean"][target]
    return copied
