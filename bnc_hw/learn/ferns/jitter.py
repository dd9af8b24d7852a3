"""More training rows from few: copies moved a little, by as much as near rows of their class differ."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from bnc_hw.learn.ferns.kernels import Floats, Integers
from bnc_hw.model import CategoryColumn, Layout

NEIGHBOURS = 8
SWAP_SHARE = 0.15  # how often a category or a missing value takes the neighbour's value
_MAX_COMPARED = 2000  # rows of one class; more are compared in groups of this size


def jittered_copies(
    layout: Layout, codes: Integers, targets: Integers, copies: int, spread: float, rng: np.random.Generator
) -> Integers:
    """The rows as they are, then `copies - 1` times with noise. Every value stays in its column's range.

    The noise's standard deviation is `spread` times the difference from a neighbour.
    """
    if copies == 1:
        return codes
    is_value = np.column_stack(
        [
            (values <= column.max_value_code) & (not isinstance(column, CategoryColumn))
            for column, values in zip(layout.columns, codes.T, strict=True)
        ]
    )
    neighbours = _neighbours(_positions(codes, is_value), targets, rng)
    rows = np.arange(len(codes))
    partners = neighbours[rows, rng.integers(NEIGHBOURS, size=(copies - 1, len(codes)))]
    result = np.empty((copies * len(codes), codes.shape[1]), dtype=codes.dtype, order="F")
    for index, (own, movable) in enumerate(zip(codes.T, is_value.T, strict=True)):
        copied = np.where(rng.random(partners.shape) < SWAP_SHARE, own[partners], own)
        if movable.any():
            moved = own + np.rint(spread * rng.standard_normal(partners.shape) * (own[partners] - own))
            moved = moved.clip(own[movable].min(), own[movable].max())
            copied = np.where(movable & movable[partners], moved, copied)
        result[:, index] = np.concatenate([own, copied.ravel()])
    return result


def _positions(codes: Integers, is_value: NDArray[np.bool_]) -> Floats:
    """Coordinates in which no column outweighs the others. Categories stand in order of frequency."""
    positions = np.empty(codes.shape)
    for index, (values, movable) in enumerate(zip(codes.T, is_value.T, strict=True)):
        if movable.any():
            values = np.where(movable, values, values[movable].mean())
        else:
            _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
            values = np.argsort(np.argsort(counts, kind="stable"))[places]
        # Between the deviation and the range: by the first alone, a nearly constant column would dominate.
        positions[:, index] = values / (np.sqrt(values.std() * np.ptp(values)) or 1)
    return positions


def _neighbours(positions: Floats, targets: Integers, rng: np.random.Generator) -> Integers:
    """For each row, near rows of its class. A class with too few rows repeats them."""
    neighbours = np.empty((len(targets), NEIGHBOURS), dtype=np.intp)
    for target in np.unique(targets):
        members = rng.permutation(np.flatnonzero(targets == target))
        for group in np.array_split(members, -(-len(members) // _MAX_COMPARED)):
            distances = cdist(positions[group], positions[group], "sqeuclidean")  # no BLAS, so no threads
            np.fill_diagonal(distances, np.inf)
            count = max(1, min(NEIGHBOURS, len(group) - 1))
            nearest = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
            neighbours[group] = group[nearest[:, np.arange(NEIGHBOURS) % count]]
    return neighbours
