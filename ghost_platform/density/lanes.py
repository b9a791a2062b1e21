"""Sixteen float32 values that a numba kernel adds and multiplies as one, on whatever SIMD the CPU has.

The forest's inner loops run over a few dozen numbers, which is too short for automatic vectorisation.
Nothing here checks bounds: arrays are C-contiguous float32, and an index counts groups of `WIDTH` values.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)

# Untyped, because callers do not pass the first argument of an intrinsic's definition.
intrinsic: Any = extending.intrinsic


def padded(n_values: int) -> int:
    """The smallest multiple of `WIDTH` that holds `n_values`."""
    return -(-n_values // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line, so that no group of lanes straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[start : start + size].reshape(shape)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INDICES(None))

    return _LANES(types.float32), generate


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        for distance in (8, 4, 2, 1):
            partners = _INDICES([lane ^ distance for lane in range(WIDTH)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), generate


@intrinsic
def at_most(typing: Any, lanes: Any, limits: Any) -> Any:
    """A mask whose bit i says whether lane i is at most its limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(_LANES, _LANES), generate


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, others: Any) -> Any:
    """Lane i of `chosen` if bit i of `mask` is set, and otherwise of `others`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.trunc(arguments[0], ir.IntType(WIDTH)), _BITS)
        return builder.select(bits, arguments[1], arguments[2])

    return _LANES(types.uint64, _LANES, _LANES), generate


def _define(operation: Callable, instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Callable:
        return lambda first, second: _LANES if first == second == _LANES else None

    @lower_builtin(operation, _Lanes, _Lanes)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
