"""Numbers at half their resolution. As a parent, one tells nearly as much, for half of the entries."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnc_hw.learn.bayes.binned import Rows
from bnc_hw.model import Encoding, Model, NumericColumn, Variable

MIN_BINS = 4  # halving fewer would leave too little


def ordered_bins(encoding: Encoding, index: int) -> int:
    """How many of a variable's first bins are ranges of a number. The missing bin comes after them."""
    variable = encoding.variables[index]
    column = encoding.layout.columns[variable.column]
    return variable.size - column.nullable if isinstance(column, NumericColumn) else 0


def with_halved_variables(rows: Rows) -> tuple[Rows, dict[int, int]]:
    """The rows with a second variable for each finely binned number, and where each one's is."""
    variables, bins, halves = list(rows.encoding.variables), [rows.bins], {}
    for index in rows.features:
        variable, ordered = variables[index], ordered_bins(rows.encoding, index)
        if ordered >= MIN_BINS:
            merged = _merge_rare_bins(np.bincount(rows.bins[:, index], rows.weights, variable.size), ordered)
            halves[index] = len(variables)
            variables.append(_with_merged_bins(variable, merged))
            bins.append(merged.astype(rows.bins.dtype)[rows.bins[:, [index]]])
    encoding = Encoding(rows.encoding.layout, tuple(variables))
    return replace(rows, encoding=encoding, bins=np.asfortranarray(np.hstack(bins))), halves


def _merge_rare_bins(weights: NDArray[np.number], ordered: int) -> NDArray[np.intp]:
    """Each bin's new number when the lightest neighbours join until half of the `ordered` ones are left.

    Joining fixed pairs would spend as many entries on the thin tails as on the middle, where the rows are.
    """
    starts = np.arange(ordered)
    while len(starts) > (ordered + 1) // 2:
        held = np.add.reduceat(weights[:ordered], starts)
        starts = np.delete(starts, (held[:-1] + held[1:]).argmin() + 1)
    bins = np.arange(len(weights))
    return np.concatenate([starts, bins[ordered:]]).searchsorted(bins, side="right") - 1


def _with_merged_bins(variable: Variable, merged: NDArray[np.intp]) -> Variable:
    bins = merged[list(variable.bins)]
    changes = np.flatnonzero(np.diff(bins))
    return Variable(
        variable.column,
        tuple(variable.thresholds[change] for change in changes),
        (bins[0], *bins[changes + 1]),
        None if variable.neutral_bin is None else merged[variable.neutral_bin],
    )


def without_idle_halves(model: Model) -> Model:
    """The model with one variable for each column, and after those the halved ones that a table reads."""
    read = {index for table in model.tables for index in table.variables}
    kept = sorted(read.union(range(len(model.layout.columns))))
    place = {index: position for position, index in enumerate(kept)}
    return replace(
        model,
        encoding=Encoding(model.layout, tuple(model.encoding.variables[index] for index in kept)),
        tables=tuple(
            replace(table, variables=tuple(map(place.__getitem__, table.variables))) for table in model.tables
        ),
    )
