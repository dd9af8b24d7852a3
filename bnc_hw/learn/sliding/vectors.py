"""Sixteen floats as one value of a kernel, with arithmetic. Unlike an array, it stays in registers."""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 16
_CACHE_LINE = 64  # bytes
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

Floats = NDArray[np.float32]


def aligned_zeros(*shape: int) -> Floats:
    """Zeros in which no vector straddles two cache lines."""
    size = int(np.prod(shape))
    spare = np.zeros(size + LANES, np.float32)
    return spare[-spare.ctypes.data % _CACHE_LINE // spare.itemsize :][:size].reshape(shape)


class _Vector(numba.types.Type):
    pass


_vector = _Vector("float32x16")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_intrinsic: Callable[..., Any] = intrinsic  # callers pass no context, which a type checker cannot know


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@_intrinsic
def load(_context: Any, array: Any, at: Any) -> Any:
    """From a contiguous array of float32, indexed as if flat."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return _vector(numba.types.Array(numba.float32, array.ndim, "C"), numba.intp), generate


@_intrinsic
def store(_context: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)

    return numba.void(numba.types.Array(numba.float32, array.ndim, "C"), numba.intp, _vector), generate


@_intrinsic
def repeated(_context: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _vector(numba.float32), generate


@_intrinsic
def add_to(_context: Any, array: Any, at: Any, addend: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments)
        builder.store(builder.fadd(builder.load(pointer, align=4), arguments[2]), pointer, align=4)

    return numba.void(numba.types.Array(numba.float32, array.ndim, "C"), numba.intp, _vector), generate


@_intrinsic
def root(_context: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), arguments)

    return _vector(_vector), generate


@_intrinsic
def clip(_context: Any, value: Any, lowest: Any, highest: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value, lowest, highest = arguments
        value = builder.select(builder.fcmp_ordered(">", value, lowest), value, lowest)
        return builder.select(builder.fcmp_ordered("<", value, highest), value, highest)

    return _vector(_vector, _vector, _vector), generate


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(_context: Any, a: Any, b: Any) -> Any:
        return _vector(a, b), lambda _context, builder, _signature, pair: instruction(builder, *pair)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _vector else None)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.truediv, ir.IRBuilder.fdiv)
