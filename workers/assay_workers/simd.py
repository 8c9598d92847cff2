"""A vector of 64 floats for numba kernels, with the usual arithmetic.

numba's loops go through memory and stop at 256-bit instructions. A `Vector` stays in registers,
and LLVM splits it into whatever the CPU has: AVX-512, AVX2 or NEON. A scalar beside a vector is
repeated in every lane. Tables are float32 arrays whose rows are LANES adjacent values.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from assay_shared.arrays import Floats

LANES = 64
_CACHE_LINE = 64
_FLOAT_BYTES = 4
_IR_VECTOR = ir.VectorType(ir.FloatType(), LANES)

type Vector = Any  # It exists only in compiled code.


def table(rows: int) -> Floats:
    """Zeros whose rows start on a cache line, so that no load straddles two."""
    size = rows * LANES
    spare = np.zeros(size + _CACHE_LINE // _FLOAT_BYTES, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // _FLOAT_BYTES
    return spare[skip : skip + size].reshape(rows, LANES)


class _VectorType(types.Type):
    """A cached kernel finds it again by this name."""


_VECTOR = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(
    lambda manager, vector: models.PrimitiveModel(manager, vector, _IR_VECTOR)
)


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    rows = context.make_array(kind)(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    if kind.layout == "C":
        stride = row.type(LANES * _FLOAT_BYTES)
    else:
        stride = builder.extract_value(rows.strides, 0)
    start = builder.gep(builder.bitcast(rows.data, cgutils.voidptr_t), [builder.mul(row, stride)])
    return builder.bitcast(start, _IR_VECTOR.as_pointer())


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _VECTOR:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_IR_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _lane_wise(emit: Callable[..., Any], *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(signature.args, args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return _VECTOR(*kinds), generate


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_IR_VECTOR, [_IR_VECTOR] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, vectors)

    return emit


def _load(_: Any, rows: Any, row: Any) -> Any:
    return _VECTOR(rows, row), lambda context, builder, *call: builder.load(
        _row_pointer(context, builder, *call), typ=_IR_VECTOR, align=_FLOAT_BYTES
    )


def _store(_: Any, rows: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _as_vector(context, builder, value, args[2])
        builder.store(vector, _row_pointer(context, builder, signature, args), align=_FLOAT_BYTES)

    return types.void(rows, row, value), generate


def _prefetch(_: Any, rows: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> None:
        start = builder.bitcast(_row_pointer(context, builder, *call), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, LANES * _FLOAT_BYTES, _CACHE_LINE):
            # For reading, into every level of the data cache.
            builder.call(function, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])

    return types.void(rows, row), generate


def _sum_lanes(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [partial], word = args, ir.IntType(32)
        while half := partial.type.count // 2:  # In one order, whatever the CPU.
            masks = (ir.VectorType(word, half)([*range(at, at + half)]) for at in (0, half))
            partial = builder.fadd(*(builder.shuffle_vector(partial, partial, m) for m in masks))
        return builder.extract_element(partial, word(0))

    return types.float32(vector), generate


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


load = intrinsic(_load)
store = intrinsic(_store)
prefetch = intrinsic(_prefetch)
sum_lanes = intrinsic(_sum_lanes)
splat = intrinsic(lambda _, a: _lane_wise(lambda _, vector: vector, a))
sqrt = intrinsic(lambda _, a: _lane_wise(_llvm("sqrt"), a))
maximum = intrinsic(lambda _, a, b: _lane_wise(_larger, a, b))
multiply_add = intrinsic(lambda _, a, b, c: _lane_wise(_llvm("fmuladd"), a, b, c))


def _define(symbol: Callable[[Any, Any], Any], emit: Callable[..., Any]) -> None:
    apply = intrinsic(lambda _, a, b: _lane_wise(emit, a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _VECTOR in (a, b) else None)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
