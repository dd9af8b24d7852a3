"""Many tables as one array of rows, so that a training step is a few passes over it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from bnc_hw.jit import kernel
from bnc_hw.learn.bayes.coarse import ordered_bins
from bnc_hw.learn.bayes.counts import Family
from bnc_hw.learn.bayes.kernels import Cells, Floats, pad
from bnc_hw.model import Encoding

NOTHING = 0  # the row that a sample reads when a table has nothing to say about it; it holds zeros


class Stack:
    """Where each family's table lies. The rows of a neutral child are left out, since they never change."""

    def __init__(self, encoding: Encoding, families: Sequence[Family]) -> None:
        self.encoding, self.families = encoding, list(families)
        self._known = [
            np.arange(variable.size) != variable.neutral_bin
            for variable in (encoding.variables[family[-1]] for family in families)
        ]
        child_bins = np.array([known.sum() for known in self._known])
        has_parent = np.array([len(family) == 2 for family in families])
        lengths = child_bins * [encoding.shape(f)[0] if len(f) == 2 else 1 for f in families]
        stops = NOTHING + 1 + np.cumsum(lengths)
        self.n_rows = int(stops[-1])
        self.spans = np.column_stack([stops - lengths, stops, child_bins])
        self._wiring = np.column_stack(
            [
                stops - lengths,
                [family[0] for family in families],
                child_bins * has_parent,
                [family[-1] for family in families],
                [len(known) if known.all() else known.argmin() for known in self._known],
            ]
        )

    def pack(self, tables: Sequence[NDArray[np.floating]]) -> Floats:
        """One array from tables that have an axis for each variable and a last one for the class."""
        n_classes = len(self.encoding.layout.classes)
        rows = [t[..., known, :].reshape(-1, n_classes) for t, known in zip(tables, self._known, strict=True)]
        return pad(np.concatenate([np.zeros((1, n_classes)), *rows], dtype=np.float32))

    def unpack(self, values: Floats, *, normalize: bool) -> Iterator[NDArray[np.float64]]:
        """The tables as `pack` took them. `normalize` takes out the error that single precision left."""
        n_classes = len(self.encoding.layout.classes)
        for family, known, (start, stop, child_bins) in zip(
            self.families, self._known, self.spans, strict=True
        ):
            shape = self.encoding.shape(family)
            logs = (
                values[start:stop, :n_classes].astype(np.float64).reshape(*shape[:-1], child_bins, n_classes)
            )
            table = np.zeros((*shape, n_classes))
            table[..., known, :] = (
                logs - np.logaddexp.reduce(logs, axis=-2, keepdims=True) if normalize else logs
            )
            yield table

    def rows(self, tables: NDArray[np.intp]) -> NDArray[np.intp] | slice:
        """The rows of these tables."""
        if len(tables) == len(self.families):
            return slice(None)
        starts, stops = self.spans[tables, :2].T
        lengths = stops - starts
        return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)

    def cells(self, bins: NDArray[np.unsignedinteger], tables: NDArray[np.intp]) -> Cells:
        """The row that each sample reads in each of these tables, given `bins[variable, sample]`."""
        return _cells(np.ascontiguousarray(bins), self._wiring[tables])

    def neighbours(self) -> Cells:
        """For each row, the four that lie one bin of a number away. A row stands in for those it lacks."""
        found = np.tile(np.arange(self.n_rows, dtype=np.int32), (4, 1))
        for family, known, (start, stop, child_bins) in zip(
            self.families, self._known, self.spans, strict=True
        ):
            grid = found[:, start:stop].reshape(4, -1, child_bins)
            children = int(known[: ordered_bins(self.encoding, family[-1])].sum())
            grid[0, :, 1:children] -= 1
            grid[1, :, : max(children - 1, 0)] += 1
            parents = ordered_bins(self.encoding, family[0]) if len(family) == 2 else 0
            grid[2, 1:parents] -= child_bins
            grid[3, : max(parents - 1, 0)] += child_bins
            neutral_parent = self.encoding.variables[family[0]].neutral_bin
            if len(family) == 2 and neutral_parent is not None:
                # No training row reads these, so smoothing would only wear their counts away.
                grid[:, neutral_parent] = start + neutral_parent * child_bins + np.arange(child_bins)
        return found


@kernel()
def _cells(bins: NDArray[np.unsignedinteger], wiring: NDArray[np.int64]) -> Cells:
    cells = np.empty((len(wiring), bins.shape[1]), np.int32)
    for table in range(len(wiring)):
        start, stride, neutral = (
            np.int32(wiring[table, 0]),
            np.int32(wiring[table, 2]),
            np.int32(wiring[table, 4]),
        )
        parent, child = np.uint64(wiring[table, 1]), np.uint64(wiring[table, 3])
        for sample in range(bins.shape[1]):
            own = np.int32(bins[child, sample])
            cell = np.int32(start + np.int32(bins[parent, sample]) * stride + own - (own > neutral))
            cells[table, sample] = NOTHING if own == neutral else cell
    return cells


@kernel()
def drop_out(cells: Cells, random_bytes: NDArray[np.uint8], below: int) -> None:
    """Read nothing wherever the random byte is below this."""
    flat = cells.ravel()
    for i in range(np.uint64(flat.size)):
        flat[i] = NOTHING if random_bytes[i] < below else flat[i]


@kernel()
def shifted_costs(logs: Floats, n_classes: int) -> Floats:
    """The row shift: how far each log lies below the best of its row. NumPy is slow on such short rows."""
    costs = np.empty(logs.shape, np.float32)
    for row in range(len(logs)):
        best = logs[row, 0]
        for column in range(1, n_classes):
            best = max(best, logs[row, column])
        for column in range(logs.shape[1]):
            costs[row, column] = best - logs[row, column] if column < n_classes else np.float32(0)
    return costs
