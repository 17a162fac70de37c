"""From lists of edges to the compressed sparse rows of a batch."""

import numpy as np
from numpy.typing import ArrayLike

from ggen.arrays import Ints, offsets


def node_numbers(nodes: ArrayLike) -> Ints:
    """As int32 if they are, which spares a copy, and else as int64."""
    array = np.asarray(nodes)
    return array if array.dtype == np.int32 else array.astype(np.int64, copy=False)


def sorted_rows(
    sources: Ints, targets: Ints, node_count: int, tracked: bool, both_ways: bool = False
) -> tuple[Ints, Ints, Ints | None]:
    """`indptr` and `indices` without loops and repeats. If `tracked`, each entry's first edge.

    Each entry is one integer, its row above its column, and is worked on in place: on millions of
    edges, fresh memory costs more than the arithmetic.
    """
    bits = node_count.bit_length()
    pairs = np.empty((len(sources), 1 + both_ways), np.int64)
    for keys, row, column in zip(pairs.T, (sources, targets), (targets, sources), strict=False):
        np.left_shift(row, bits, out=keys, dtype=np.int64)
        keys |= column
    pairs[np.flatnonzero(sources == targets)] = -1
    keys, places = pairs.ravel(), None
    if not tracked:
        keys.sort()
    elif 2 * bits + (place_bits := len(keys).bit_length()) < 64:
        # Sorting with the place in the low bits is several times quicker than a stable argsort.
        keys <<= place_bits
        keys |= (places := np.arange(len(keys)))
        keys.sort()
        np.bitwise_and(keys, (1 << place_bits) - 1, out=places)
        keys >>= place_bits
    else:
        keys = keys[places := keys.argsort(kind="stable")]
    is_kept = keys >= 0
    is_kept[1:] &= keys[1:] != keys[:-1]
    indices = np.empty(len(keys), np.int32)
    np.bitwise_and(keys, (1 << bits) - 1, out=indices, casting="unsafe")
    keys >>= bits
    degrees = np.bincount(keys[keys.searchsorted(0) :], minlength=node_count)
    if not is_kept.all():
        repeats = keys[~is_kept]
        degrees -= np.bincount(repeats[repeats >= 0], minlength=node_count)
        indices, places = indices[is_kept], None if places is None else places[is_kept]
    return offsets(degrees), indices, None if places is None else places >> both_ways


def check_ends(node_ptr: Ints, sources: Ints, targets: Ints) -> None:
    """Compiled loops do not check bounds, so a bad edge must never get into a batch."""
    if not len(sources):
        return
    if min(sources.min(), targets.min()) < 0 or max(sources.max(), targets.max()) >= node_ptr[-1]:
        raise ValueError("an edge names a node that does not exist")
    if len(node_ptr) > 2:
        graph_of_node = np.arange(len(node_ptr) - 1, dtype=np.int32).repeat(np.diff(node_ptr))
        if (graph_of_node.take(sources) != graph_of_node.take(targets)).any():
            raise ValueError("an edge joins two different graphs")
