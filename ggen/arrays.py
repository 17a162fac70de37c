"""Array types, and the index arithmetic of ragged arrays."""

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
