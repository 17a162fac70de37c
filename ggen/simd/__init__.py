"""Vectors of 16 floats and a small matrix product, for use inside compiled code.

BLAS spends longer dispatching a product of 8 x 16 x 48 than computing it, and the compiler
vectorises short loops poorly. LLVM maps these vectors onto whatever registers the machine has.
Nothing here checks bounds, and the last axis of every array must be contiguous.
"""

from ggen.simd.functions import (
    add_column_sums,
    add_row,
    cross_entropy,
    exponentiate,
    fill,
    keep_where_positive,
    sigmoid,
    tanh,
)
from ggen.simd.products import ROWS, product
from ggen.simd.vectors import (
    WIDTH,
    Vector,
    aligned,
    as_matrix,
    load,
    padded,
    splat,
    store,
    total,
    where_greater,
)

__all__ = [
    "ROWS",
    "WIDTH",
    "Vector",
    "add_column_sums",
    "add_row",
    "aligned",
    "as_matrix",
    "cross_entropy",
    "exponentiate",
    "fill",
    "keep_where_positive",
    "load",
    "padded",
    "product",
    "sigmoid",
    "splat",
    "store",
    "tanh",
    "total",
    "where_greater",
]
