"""Eight doubles at a time, inside compiled functions.

LLVM does not vectorise a search for a maximum by itself, and on rows as short as a wide table's Gram matrix
its scalar remainder loops would dominate. These operations map to the processor's widest vectors and round
exactly as scalar code does. ``+``, ``-``, ``*`` and ``/`` work lane by lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(length: int) -> int:
    """The least multiple of the lane count that holds ``length`` values."""
    return -(-length // WIDTH) * WIDTH


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, sources: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), sources))


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """Lanes from a contiguous array of either float type, beginning at a flat index."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, array, *args), align=4)
        return builder.fpext(values, _VECTOR) if array.dtype == types.float32 else values

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """Write lanes into a contiguous array of doubles, beginning at a flat index."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=8)

    return types.none(array, types.intp, _LANES), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = builder.insert_element(cgutils.get_null_value(_VECTOR), args[0], _INDEX(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return _LANES(types.float64), emit


@intrinsic
def if_above(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """``then if left > right else otherwise``, lane by lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), emit


@intrinsic
def largest(_: Any, values: Any) -> Any:
    """The greatest lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        best = args[0]
        for distance in (4, 2, 1):
            other = _shuffle(builder, best, [lane ^ distance for lane in range(WIDTH)])
            best = builder.select(builder.fcmp_ordered(">", best, other), best, other)
        return builder.extract_element(best, _INDEX(0))

    return types.float64(_LANES), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _context, builder, _, args: getattr(builder, instruction)(*args)

    @overload(operation)
    def on_lanes(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
