"""Array types, and arithmetic on ragged arrays and their indices."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
NamedArrays: TypeAlias = Mapping[str, Array]


def offsets(lengths: ArrayLike) -> Ints:
    """Where each of the consecutive runs starts, and last their total: [2, 3] gives [0, 2, 5]."""
    runs = np.asarray(lengths, dtype=np.int64)
    result = np.zeros(len(runs) + 1, np.int64)
    runs.cumsum(out=result[1:])
    return result


def ranges(starts: Ints | int, lengths: Ints) -> Ints:
    """The concatenation of `arange(start, start + length)` for every pair."""
    bounds = offsets(lengths)
    return np.arange(int(bounds[-1])) + (starts - bounds[:-1]).repeat(lengths)


def owners(lengths: Ints) -> Ints:
    """The run that each element belongs to: [2, 1] gives [0, 0, 1]."""
    return np.arange(len(lengths)).repeat(lengths)


def pair_at(index: Ints) -> tuple[Ints, Ints]:
    """The pairs (0, 1), (0, 2), (1, 2), (0, 3), ... by their place in that list."""
    later = ((1 + np.sqrt(1 + 8.0 * index)) // 2).astype(np.int64)
    return index - later * (later - 1) // 2, later


def ratio(above: Array, below: Array) -> Floats:
    """Zero where there is nothing to divide by."""
    shape = np.broadcast_shapes(above.shape, below.shape)
    return np.divide(above, below, out=np.zeros(shape), where=below > 0)
