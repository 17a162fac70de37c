"""Counts the eigenvalues of a sparse graph's normalised Laplacian L without finding any.

By Sylvester's law of inertia, Gaussian elimination of L - xI meets one negative pivot for each
eigenvalue below x. The pattern of the elimination is the same for every x, so many go at once.
"""

import numpy as np

from ggen.arrays import Floats, Ints
from ggen.graphs import Graphs
from ggen.kernels import compiled

_AT_ONCE = 40
_DENSE_STEPS_FOR_AN_UPDATE = 1500
"""LAPACK's time is that of size³ steps, and an update for all x takes as long as so many."""
_MOST_GROWTH = 1e9
"""Pivots are not chosen by their size, so entries can grow until rounding matters."""


def count_below(graph: Graphs, entries: Floats, edges: Floats) -> Floats | None:
    """For each edge of a bin; None where a dense method is quicker or safer.

    `entries` are those of the normalised adjacency matrix.
    """
    size, rows, columns = graph.node_count, graph.sources, graph.indices
    slots = np.zeros((size, size), np.int32)
    once = rows < columns
    # The diagonal is stored first, so that no other entry has the slot 0.
    own = size + np.arange(once.sum())
    slots[rows[once], columns[once]] = slots[columns[once], rows[once]] = own
    budget = size**3 // _DENSE_STEPS_FOR_AN_UPDATE
    order, starts = np.zeros(size, np.int64), np.zeros(size + 1, np.int64)
    later = np.zeros(size + int(np.sqrt(2 * budget * size)), np.int64)
    if not _plan(slots, graph.degrees.copy(), budget, order, starts, later):
        return None
    counts, values = np.zeros(len(edges)), np.empty((size + starts[-1], _AT_ONCE))
    for first in range(0, len(edges), _AT_ONCE):
        shifts = np.resize(edges[first : first + _AT_ONCE], _AT_ONCE)
        values[size:] = 0
        values[:size], values[own] = (graph.degrees > 0)[:, None] - shifts, -entries[once, None]
        _eliminate(values, slots, order, starts, later, np.zeros(_AT_ONCE))
        # An entry keeps the value that it had when it was used.
        if not (values.min() > -_MOST_GROWTH and values.max() < _MOST_GROWTH):
            return None
        counts[first : first + _AT_ONCE] = (values[:size] < 0).sum(axis=0)[: len(edges) - first]
    return counts


@compiled
def _plan(slots: Ints, degrees: Ints, budget: int, order: Ints, starts: Ints, later: Ints) -> bool:
    """Takes a node of least degree each time, and gives each entry that fills in a slot.

    `later[starts[k]:starts[k + 1]]` become the neighbours that `order[k]` has at its turn. False
    once the elimination would take more than `budget` updates.
    """
    size = len(order)
    used = size + degrees.sum() // 2
    for step in range(size):
        node = order[step] = degrees.argmin()
        start, end = starts[step], starts[step] + degrees[node]
        budget -= degrees[node] * (degrees[node] + 1) // 2
        if budget < 0:
            return False
        degrees[node], starts[step + 1], at = size, end, start
        for other in range(size):
            if slots[node, other] and degrees[other] < size:
                later[at] = other
                degrees[other] -= 1
                at += 1
        for at in range(start, end):
            for before in range(start, at):
                one, other = later[at], later[before]
                if not slots[one, other]:
                    slots[one, other] = slots[other, one] = used
                    degrees[one] += 1
                    degrees[other] += 1
                    used += 1
    return True


@compiled
def _eliminate(
    values: Floats, slots: Ints, order: Ints, starts: Ints, later: Ints, factors: Floats
) -> None:
    """Leaves each node's pivot in its slot of `values` [slots, shifts]. `factors` is scratch."""
    for step, node in enumerate(order):
        for at in range(starts[step], starts[step + 1]):
            one = later[at]
            link = slots[node, one]
            for k in range(len(factors)):
                factors[k] = values[link, k] / values[node, k]
            for before in range(starts[step], at + 1):
                other = later[before]
                source, target = slots[node, other], slots[one, other] if before < at else one
                for k in range(len(factors)):
                    values[target, k] -= factors[k] * values[source, k]
