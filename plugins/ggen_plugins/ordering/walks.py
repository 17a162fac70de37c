"""Compiled walks over a whole batch. Each fills `order` with all nodes.

A walk prefers low node numbers and restarts at the lowest one left, so it finishes one graph of
the batch before it enters the next.
"""

from heapq import heappop, heappush

import numpy as np

from ggen.arrays import Ints
from ggen.graphs.algorithms import search_breadth_first
from ggen.kernels import compiled


@compiled
def breadth_first(indptr: Ints, indices: Ints, order: Ints) -> None:
    level = np.zeros(len(order), np.int64)
    placed = 0
    for root in range(len(order)):
        if not level[root]:
            placed += search_breadth_first(indptr, indices, root, level, order[placed:])


@compiled
def from_the_periphery(indptr: Ints, indices: Ints, order: Ints) -> None:
    """Breadth-first, from the lowest node among those that a first walk reaches last."""
    first_level, level = np.zeros(len(order), np.int64), np.zeros(len(order), np.int64)
    placed = 0
    for root in range(len(order)):
        if not level[root]:
            last = (
                placed
                + search_breadth_first(indptr, indices, root, first_level, order[placed:])
                - 1
            )
            start = order[last]
            for node in order[placed:last]:
                if first_level[node] == first_level[start]:
                    start = min(start, node)
            placed += search_breadth_first(indptr, indices, start, level, order[placed:])


def depth_first(indptr: Ints, indices: Ints, order: Ints) -> None:
    _search_deep(indptr, indices, order, np.empty_like(order))


def ancestors_first(indptr: Ints, predecessors: Ints, order: Ints) -> None:
    _search_deep(indptr, predecessors, np.empty_like(order), order)


@compiled
def _search_deep(indptr: Ints, indices: Ints, entered: Ints, left: Ints) -> None:
    """Depth-first search, listing the nodes both as they are entered and as they are left."""
    followed = np.zeros(len(entered), np.int64)  # 0 if unseen, else 1 + the edges already tried
    stack = np.zeros(len(entered), np.int64)
    entered_count = left_count = 0
    for root in range(len(entered)):
        depth = 0 if followed[root] else 1
        stack[0] = root
        while depth:
            node = stack[depth - 1]
            if not followed[node]:
                followed[node], entered[entered_count] = 1, node
                entered_count += 1
            entry = indptr[node] + followed[node] - 1
            if entry == indptr[node + 1]:
                left[left_count] = node
                left_count += 1
                depth -= 1
                continue
            followed[node] += 1
            if not followed[indices[entry]]:
                stack[depth] = indices[entry]
                depth += 1


@compiled
def kahn(indptr: Ints, indices: Ints, order: Ints) -> None:
    waiting = np.zeros(len(order), np.int64)
    for successor in indices:
        waiting[successor] += 1
    ready = [node for node in range(len(order)) if not waiting[node]]
    for position in range(len(order)):
        node = order[position] = heappop(ready)
        for entry in range(indptr[node], indptr[node + 1]):
            waiting[indices[entry]] -= 1
            if not waiting[indices[entry]]:
                heappush(ready, int(np.int64(indices[entry])))


@compiled
def max_cardinality(indptr: Ints, indices: Ints, order: Ints) -> None:
    """Most placed neighbours first, and among those the earliest found."""
    placed_neighbours = np.zeros(len(order), np.int64)  # -1 once the node itself is placed
    found_at = np.zeros(len(order), np.int64)
    queue = [(0, 0, 0)][:0]
    restart = 0
    for position in range(len(order)):
        while queue and placed_neighbours[queue[0][2]] < 0:
            heappop(queue)
        while placed_neighbours[restart] < 0:
            restart += 1
        node = order[position] = heappop(queue)[2] if queue else restart
        placed_neighbours[node] = -1
        for entry in range(indptr[node], indptr[node + 1]):
            other = int(np.int64(indices[entry]))
            if placed_neighbours[other] == 0:
                found_at[other] = position
            if placed_neighbours[other] >= 0:
                placed_neighbours[other] += 1
                heappush(queue, (-placed_neighbours[other], found_at[other], other))


@compiled
def preorder(indptr: Ints, indices: Ints, order: Ints) -> None:
    """Depth-first along the edges, entering a node from the last of its predecessors."""
    waiting, stack = np.zeros(len(order), np.int64), np.zeros(len(order), np.int64)
    for successor in indices:
        waiting[successor] += 1
    placed = 0
    for source in np.flatnonzero(waiting == 0):
        stack[0], depth = source, 1
        while depth:
            depth -= 1
            node = order[placed] = stack[depth]
            placed += 1
            for entry in range(indptr[node + 1] - 1, indptr[node] - 1, -1):
                waiting[indices[entry]] -= 1
                if not waiting[indices[entry]]:
                    stack[depth] = indices[entry]
                    depth += 1
