"""An order that grows one patch, like the shelling of a mesh.

A node is taken early if its placed neighbours hang together, and its other neighbours do too. On
a triangulated surface, the placed nodes then stay a disc and the open ones a single arc of its rim.
"""

from heapq import heappop, heappush

import numpy as np

from ggen.arrays import Ints
from ggen.compiled import compiled

_HUB_DEGREE = 24
"""The neighbourhood of a node with more edges is not searched, which keeps the cost linear."""


@compiled
def shell(indptr: Ints, indices: Ints, order: Ints) -> None:
    """Fewest tears first, then the most placed neighbours, then the earliest found."""
    placed = np.zeros(len(order), np.int64)
    placed_neighbours = np.zeros(len(order), np.int64)
    found_at = np.zeros(len(order), np.int64)
    marks = np.zeros(len(order), np.int64)
    stack = np.zeros(_HUB_DEGREE, np.int64)
    queue = [(0, 0, 0, 0)][:0]
    restart = 0
    for position in range(len(order)):
        while queue and (placed[queue[0][3]] or placed_neighbours[queue[0][3]] != -queue[0][1]):
            heappop(queue)
        while placed[restart]:
            restart += 1
        node = order[position] = heappop(queue)[3] if queue else restart
        placed[node] = 1
        for entry in range(indptr[node], indptr[node + 1]):
            other = int(np.int64(indices[entry]))
            if not placed[other]:
                if not placed_neighbours[other]:
                    found_at[other] = position
                placed_neighbours[other] += 1
                tears = _tears(indptr, indices, other, placed, marks, stack)
                heappush(queue, (tears, -placed_neighbours[other], found_at[other], other))


@compiled
def _tears(indptr: Ints, indices: Ints, node: int, placed: Ints, marks: Ints, stack: Ints) -> int:
    """The pieces beyond the first, among the node's placed neighbours and among its others."""
    neighbours = indices[indptr[node] : indptr[node + 1]]
    if len(neighbours) > _HUB_DEGREE:
        return 0
    for neighbour in neighbours:
        marks[neighbour] = 1 + placed[neighbour]
    joined = split = 0
    for start in neighbours:
        side = marks[start]
        if not side:
            continue
        joined, split = joined + (side == 2), split + (side == 1)
        marks[start], stack[0], depth = 0, start, 1
        while depth:
            depth -= 1
            first, last = indptr[stack[depth]], indptr[stack[depth] + 1]
            for other in indices[first : min(last, first + _HUB_DEGREE)]:
                if marks[other] == side:
                    marks[other], stack[depth] = 0, other
                    depth += 1
    return joined - 1 + max(split - 1, 0)
