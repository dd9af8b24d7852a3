"""The inner loops of training: add up the table rows that each sample reads, and the transpose of that.

A row holds one number a class, too few for the compiler to vectorize a loop over it. So rows are padded
to whole vectors, and the `*_vectors` functions spell out the instructions we need. They index arrays as if
flat. Every sum is taken in a fixed order on one thread.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from bnc_hw.jit import kernel

VECTOR_SIZE = 8

Floats = NDArray[np.float32]
Cells = NDArray[np.int32]


def pad(values: NDArray[np.floating]) -> Floats:
    """`(rows, classes)` as the loops here take it: contiguous, and filled up with zeros to whole vectors."""
    padded = np.zeros((len(values), -(-values.shape[1] // VECTOR_SIZE) * VECTOR_SIZE), dtype=np.float32)
    padded[:, : values.shape[1]] = values
    return padded


def _vector_code(combine: Callable[..., Any], *arrays: Any) -> Any:
    """Numba's signature and code for `first = combine(builder, first, *others)`, on a vector of each."""
    if not all(array.dtype == numba.float32 and array.layout == "C" for array in arrays):
        return None

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = ir.VectorType(ir.FloatType(), VECTOR_SIZE).as_pointer()
        addresses = [
            builder.bitcast(
                builder.gep(context.make_array(kind)(context, builder, array).data, [at]), pointer
            )
            for kind, array, at in zip(arrays, arguments[::2], arguments[1::2], strict=True)
        ]
        vectors = [builder.load(address, align=4) for address in addresses]
        builder.store(combine(builder, *vectors), addresses[0], align=4)

    return numba.void(*(kind for array in arrays for kind in (array, numba.intp))), generate


_intrinsic: Callable[..., Any] = intrinsic  # callers pass no context, which a type checker cannot know


@_intrinsic
def add_vectors(_context: Any, target: Any, at: Any, addend: Any, addend_at: Any) -> Any:
    return _vector_code(ir.IRBuilder.fadd, target, addend)


@_intrinsic
def multiply_vectors(_context: Any, target: Any, at: Any, factor: Any, factor_at: Any) -> Any:
    return _vector_code(ir.IRBuilder.fmul, target, factor)


@_intrinsic
def add_product_vectors(_context: Any, target: Any, at: Any, a: Any, a_at: Any, b: Any, b_at: Any) -> Any:
    return _vector_code(lambda builder, total, x, y: builder.fadd(total, builder.fmul(x, y)), target, a, b)


@kernel()
def gather(entries: Floats, cells: Cells, sums: Floats) -> None:
    """Add the rows `entries[cells[:, sample]]` to each sample's `sums`."""
    width = entries.shape[1]
    for table in range(cells.shape[0]):
        for column in range(0, width, VECTOR_SIZE):
            for sample in range(cells.shape[1]):
                add_vectors(sums, sample * width + column, entries, cells[table, sample] * width + column)


@kernel()
def scatter(values: Floats, cells: Cells, samples: NDArray[np.intp], sums: Floats) -> None:
    """Add the `values` of each of these samples to the rows `sums[cells[:, sample]]`."""
    width = values.shape[1]
    for table in range(cells.shape[0]):
        for column in range(0, width, VECTOR_SIZE):
            for sample in samples:
                add_vectors(sums, cells[table, sample] * width + column, values, sample * width + column)


@kernel()
def correlate(values: Floats, cells: Cells, entries: Floats, sums: Floats) -> None:
    """Add each sample's `values` times the row that it reads in a table to that table's `sums`."""
    width = values.shape[1]
    for table in range(cells.shape[0]):
        for sample in range(cells.shape[1]):
            read = cells[table, sample] * width
            for column in range(0, width, VECTOR_SIZE):
                add_product_vectors(
                    sums, table * width + column, values, sample * width + column, entries, read + column
                )
