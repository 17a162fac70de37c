"""Vectors of 16 floats and a small matrix product, for use inside compiled code.

BLAS spends longer dispatching a product of 8 x 16 x 48 than computing it, and the compiler
vectorises short loops poorly. LLVM maps these vectors onto whatever registers the machine has.
Nothing here checks bounds, and the last axis of every array must be contiguous.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ggen.arrays import Floats
from ggen.compiled import Function, compiled, inlined

WIDTH = 16
"""Floats in a vector. The columns of a product are a multiple of it."""
ROWS = 8
"""The rows of a product are a multiple of this."""

Vector: TypeAlias = Any

_IR_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FUSE = ("contract",)
_FEATURES = numba.config.CPU_FEATURES
_HAS_WIDE_REGISTERS = "+avx512f" in (
    binding.get_host_cpu_features().flatten() if _FEATURES is None else _FEATURES
)
# A block of the product is as many accumulators as fit in the registers.
_BLOCK_ROWS, _BLOCK_VECTORS = (8, (3, 2, 1)) if _HAS_WIDE_REGISTERS else (4, (1,))


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("float32x16")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _IR_VECTOR)


def kernel(function: Function) -> Function:
    """Like `compiled`, for code that allocates nothing, so that array views cost nothing."""
    return compiled(function, _nrt=False)


def padded(size: int, multiple: int = WIDTH) -> int:
    return -(-size // multiple) * multiple


def aligned(*shape: int) -> Floats:
    """An uninitialised array in which no vector straddles two cache lines."""
    size = math.prod(shape)
    memory = np.empty(size + WIDTH, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + size].reshape(shape)


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast("Callable[..., Any]", intrinsic(typer))


class _Matrix:
    """Emits loads and stores on a two-dimensional float32 array."""

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        if array_type.dtype != types.float32 or array_type.ndim != 2:
            raise TypeError(f"expected a float32 matrix, not {array_type}")
        array = context.make_array(array_type)(context, builder, value)
        self.builder = builder
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self._strides = cgutils.unpack_tuple(builder, array.strides)
        self._bytes = builder.bitcast(array.data, cgutils.voidptr_t)

    def _pointer(self, row: Any, column: Any, pointee: Any) -> Any:
        build = self.builder
        step = self._strides[1] if pointee != _IR_VECTOR else cgutils.intp_t(4)
        offset = build.add(build.mul(row, self._strides[0]), build.mul(column, step))
        return build.bitcast(build.gep(self._bytes, [offset]), pointee.as_pointer())

    def scalar(self, row: Any, column: Any) -> Any:
        return self.builder.load(self._pointer(row, column, ir.FloatType()))

    def vector(self, row: Any, column: Any) -> Any:
        return self.builder.load(self._pointer(row, column, _IR_VECTOR), align=4)

    def put(self, row: Any, column: Any, vector: Any) -> None:
        self.builder.store(vector, self._pointer(row, column, _IR_VECTOR), align=4)


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_IR_VECTOR(ir.Undefined), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        value
        if kind == _VECTOR
        else _broadcast(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(signature.args, values, strict=True)
    ]


@_intrinsic
def splat(_: Any, number: Any) -> Any:
    """A vector with `number` in every place."""
    return _VECTOR(number), lambda *arguments: _operands(*arguments)[0]


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + 16]`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _Matrix(context, builder, matrix, values[0]).vector(*values[1:])

    return _VECTOR(matrix, types.intp, types.intp), emit


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """`matrix[row, column : column + 16] = vector`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        _Matrix(context, builder, matrix, values[0]).put(*values[1:])

    return types.void(matrix, types.intp, types.intp, _VECTOR), emit


@_intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(left > right, then, otherwise)`, for vectors and numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, other, *choices = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", one, other), *choices)

    return _VECTOR(left, right, then, otherwise), emit


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's elements."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sums, half = values[0], WIDTH // 2
        while half:
            lanes = ir.VectorType(cgutils.int32_t, half)
            low, high = (lanes(list(range(first, first + half))) for first in (0, half))
            halves = (builder.shuffle_vector(sums, sums, chosen) for chosen in (low, high))
            sums, half = builder.fadd(*halves), half // 2
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(_VECTOR), emit


def _define_arithmetic(instruction: str, *operators: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = _operands(context, builder, signature, values)
            return getattr(builder, instruction)(*operands, flags=_FUSE)

        return _VECTOR(left, right), emit

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return (lambda left, right: apply(left, right)) if _VECTOR in (left, right) else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub)
_define_arithmetic("fmul", operator.mul)
_define_arithmetic("fdiv", operator.truediv)


@_intrinsic
def product(_: Any, out: Any, left: Any, right: Any, start: Any) -> Any:
    """`out[:] = start + left @ right`.

    `left` may be transposed. `start` is a matrix (`out` itself, say), one row, or a number.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def matrix(index: int) -> _Matrix:
            return _Matrix(context, builder, signature.args[index], values[index])

        def first_value(row: Any, column: Any) -> Any:
            if isinstance(start, types.Number):
                return _broadcast(builder, context.cast(builder, values[3], start, types.float32))
            one_row = builder.icmp_signed("==", matrix(3).shape[0], one)
            return matrix(3).vector(builder.select(one_row, zero, row), column)

        zero, one, block_rows = (cgutils.intp_t(value) for value in (0, 1, _BLOCK_ROWS))
        rows, columns = matrix(0).shape
        with cgutils.for_range_slice(builder, zero, rows, block_rows) as (row, _):
            done = zero
            for vectors in _BLOCK_VECTORS:
                span = cgutils.intp_t(vectors * WIDTH)
                end = builder.sub(columns, builder.urem(builder.sub(columns, done), span))
                with cgutils.for_range_slice(builder, done, end, span) as (column, _):
                    _emit_block(matrix(0), matrix(1), matrix(2), first_value, row, column, vectors)
                done = end

    return types.void(out, left, right, start), emit


def _emit_block(
    out: _Matrix,
    left: _Matrix,
    right: _Matrix,
    first_value: Callable[[Any, Any], Any],
    first_row: Any,
    first_column: Any,
    vectors: int,
) -> None:
    """One block of `out`, summed in registers over the whole inner dimension."""
    builder = out.builder
    rows = [builder.add(first_row, cgutils.intp_t(row)) for row in range(_BLOCK_ROWS)]
    columns = [builder.add(first_column, cgutils.intp_t(at * WIDTH)) for at in range(vectors)]
    sums = [[cgutils.alloca_once_value(builder, first_value(r, c)) for c in columns] for r in rows]
    with cgutils.for_range(builder, left.shape[1]) as inner:
        factors = [right.vector(inner.index, column) for column in columns]
        for row, row_sums in zip(rows, sums, strict=True):
            scale = _broadcast(builder, left.scalar(row, inner.index))
            for factor, cell in zip(factors, row_sums, strict=True):
                term = builder.fmul(scale, factor, flags=_FUSE)
                builder.store(builder.fadd(builder.load(cell), term, flags=_FUSE), cell)
    for row, row_sums in zip(rows, sums, strict=True):
        for column, cell in zip(columns, row_sums, strict=True):
            out.put(row, column, builder.load(cell))


@inlined
def fill(matrix: Floats, number: float) -> None:
    for row in range(len(matrix)):
        for at in range(0, matrix.shape[1], WIDTH):
            store(matrix, row, at, splat(number))


@inlined
def add_column_sums(sums: Floats, row: int, matrix: Floats) -> None:
    """`sums[row] += matrix.sum(axis=0)`."""
    for at in range(0, sums.shape[1], WIDTH):
        column_sums = load(sums, row, at)
        for each in range(len(matrix)):
            column_sums += load(matrix, each, at)
        store(sums, row, at, column_sums)


@inlined
def tanh(x: Vector) -> Vector:
    """A minimax rational function, within 2e-8 of tanh before rounding."""
    x = where_greater(x, 9.0, 9.0, where_greater(-9.0, x, -9.0, x))
    s = x * x
    odd = 1 + s * (0.133803144 + s * (3.49475454e-3 + s * (2.05960178e-5 + s * 1.33379602e-8)))
    even = 1 + s * (0.467136318 + s * (2.58737776e-2 + s * (3.28429817e-4 + s * 7.76941961e-7)))
    return x * odd / even


@inlined
def sigmoid(x: Vector) -> Vector:
    return 0.5 + 0.5 * tanh(0.5 * x)
