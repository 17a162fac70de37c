"""Swapping edges until a graph has the local structure that is asked of it.

A swap is kept if it lowers a sum of squared errors: in each node's triangles and ties, in each
cell of the two mixing tables, and in five totals over the whole network.
"""

from typing import NamedTuple

import numpy as np

from ggen.arrays import Array, Floats, Ints
from ggen.kernels import inlined, kernel, variable
from ggen_plugins.lookalike.stubs import IN, MUTUAL, OUT, Stubs, any_stub, below, swap

TRIANGLES, CLUSTERING, DEGREE_PRODUCTS, SAME_LABEL, LENGTH = range(5)
TIES = 3
_NEAR_A, _NEAR_C = 1, 2
_PICKS = 4
_OVERHEAD = 24
"""The fixed cost of a proposal, in stubs looked at."""
_COSTLY = 2000
"""A proposal that would look at more stubs than this is made only now and then."""


class Nodes(NamedTuple):
    """What is fixed about each node, mostly from its profile."""

    block: Ints
    core: Ints
    hops: Ints
    depth: Ints
    label: Ints
    classes: Ints
    """[nodes, 2]: its row in the mixing table of degrees, and in that of labels."""
    per_triangle: Floats
    """What a triangle adds to its clustering coefficient."""
    place: Floats
    """[nodes, 5]: x and y within its block, x and y of the block, and the block's radius."""


class Errors(NamedTuple):
    """Each count less its target, beside the weight of that error's square: all [..., 2]."""

    triangles: Floats
    """Of each node."""
    ties: Floats
    """[nodes, TIES, 2]. Only a lack counts."""
    mixing: Floats
    """[2 tables, 2 for mutual and one-way edges, classes, classes, 2]."""
    totals: Floats
    backward: float
    """The price of an edge that runs against the depths."""


@kernel
def sweep(
    stubs: Stubs, nodes: Nodes, errors: Errors, bounds: Ints, work: Ints, near: Ints, state: Array
) -> None:
    """Propose swaps at each node `a` until its `work` is spent.

    `bounds` gives the stubs of each block. `near` is zeros, and marks the neighbours of a and c.
    """
    indptr, owner, _, _, neighbour = stubs
    for a in range(len(work)):
        _mark(stubs, a, near, variable(_NEAR_A))
        while work[a] > 0:
            work[a] -= _OVERHEAD
            at_a, at_c = _propose(stubs, nodes.block, bounds, a, state)
            if at_c < 0:
                continue
            b, c, d = variable(neighbour[at_a]), variable(owner[at_c]), variable(neighbour[at_c])
            if near[d] or d == a or c in (a, b):
                continue
            cost = _degree(indptr, b) + _degree(indptr, c) + _degree(indptr, d)
            if cost > _COSTLY and below(state, cost) > _COSTLY:
                continue
            work[a] -= cost
            _mark(stubs, c, near, variable(_NEAR_C))
            better = not near[b] & _NEAR_C and _improves(
                stubs, nodes, errors, near, stubs.port[at_a] % 3, a, b, c, d
            )
            _mark(stubs, c, near, variable(_NEAR_C))
            if better:
                swap(stubs, at_a, at_c)
                near[b] ^= _NEAR_A
                near[d] ^= _NEAR_A
        _mark(stubs, a, near, variable(_NEAR_A))


@kernel
def survey(stubs: Stubs, nodes: Nodes, ties: Floats) -> float:
    """Add each node's ties to `ties`, and return the total length of the edges."""
    length = 0.0
    for stub in range(len(stubs.owner)):
        node, other = variable(stubs.owner[stub]), variable(stubs.neighbour[stub])
        length += _length(nodes, node, other) / 2
        found = _ties(nodes, node, other)
        for tie in range(TIES):
            ties[node, tie] += found[tie]
    return length


@inlined
def _degree(indptr: Ints, node: int) -> int:
    return variable(indptr[node + 1] - indptr[node])


@inlined
def _mark(stubs: Stubs, node: int, near: Ints, bit: int) -> None:
    """Set the bit of each neighbour, or clear it again."""
    for other in stubs.neighbour[stubs.indptr[node] : stubs.indptr[node + 1]]:
        near[np.uint32(other)] ^= bit


@inlined
def _propose(stubs: Stubs, block: Ints, bounds: Ints, a: int, state: Array) -> tuple[int, int]:
    """Stubs of `a` and of some `c` whose swap keeps ports and blocks; or -1 for the second."""
    indptr, owner, port, mate, neighbour = stubs
    at_a = any_stub(indptr, a, state)
    if below(state, 2):
        home = block[neighbour[at_a]]
        at_c = variable(mate[bounds[home] + below(state, bounds[home + 1] - bounds[home])])
        return at_a, at_c if port[at_c] == port[at_a] else -1
    # A node two steps away, so that the new edge closes a triangle.
    d = variable(neighbour[any_stub(indptr, variable(neighbour[at_a]), state)])
    for _ in range(_PICKS):
        at_a, at_c = any_stub(indptr, a, state), variable(mate[any_stub(indptr, d, state)])
        if port[at_a] == port[at_c] and (
            block[neighbour[at_a]] == block[d] or block[owner[at_c]] == block[a]
        ):
            return at_a, at_c
    return at_a, -1


@inlined
def _rise(errors: Floats, index: int, change: float) -> float:
    """By how much a weighted square grows."""
    return errors[index, 1] * change * (2 * errors[index, 0] + change)  # type: ignore[no-any-return]


@inlined
def _improves(
    stubs: Stubs, nodes: Nodes, errors: Errors, near: Ints, way: int, a: int, b: int, c: int, d: int
) -> bool:
    """Whether a-d and c-b are better than a-b and c-d. If so, the errors become theirs."""
    # The four ends are not third corners of the triangles that come or go.
    marks = near[a], near[b], near[c], near[d]
    near[a] = near[b] = near[c] = near[d] = 0
    ab, cb, rise_b, clustering_b = _corners(stubs, nodes, errors, near, b, variable(-1))
    ad, cd, rise_d, clustering_d = _corners(stubs, nodes, errors, near, d, variable(1))
    rise, clustering = rise_b + rise_d, clustering_b + clustering_d
    ends, gains = (a, b, c, d), (ad - ab, cb - ab, cb - cd, ad - cd)
    label, indptr = nodes.label, stubs.indptr
    olds, news = (b, a, d, c), (d, c, b, a)
    for end in range(4):
        node = ends[end]
        rise += _rise(errors.triangles, node, gains[end])
        clustering += gains[end] * nodes.per_triangle[node]
        lost, won = _ties(nodes, node, olds[end]), _ties(nodes, node, news[end])
        for tie in range(TIES):
            error = errors.ties[node, tie, 0]
            after = error + won[tie] - lost[tie]
            rise += errors.ties[node, tie, 1] * (min(error, 0.0) - min(after, 0.0))
    same = stretch = 0.0
    for edge in range(4):
        tail, head, sign = (a, c, a, c)[edge], (b, d, d, b)[edge], (-1, -1, 1, 1)[edge]
        same += sign * (label[tail] == label[head])
        rise += _mix(nodes, errors.mixing, way, tail, head, sign)
        if errors.totals[LENGTH, 1]:
            stretch += sign * _length(nodes, tail, head)
        if errors.backward:
            rise += sign * errors.backward * _is_backward(nodes.depth, way, tail, head)
    products = (_degree(indptr, a) - _degree(indptr, c)) * (_degree(indptr, d) - _degree(indptr, b))
    changes = (float(ad + cb - ab - cd), clustering, float(products), same, stretch)
    for total in range(5):
        rise += _rise(errors.totals, total, changes[total])

    better = rise < -1e-9
    if better:
        for total in range(5):
            errors.totals[total, 0] += changes[total]
        for end in range(4):
            node = ends[end]
            errors.triangles[node, 0] += gains[end]
            lost, won = _ties(nodes, node, olds[end]), _ties(nodes, node, news[end])
            for tie in range(TIES):
                errors.ties[node, tie, 0] += won[tie] - lost[tie]
        for node, sign in ((b, -1), (d, 1)):
            for third in stubs.neighbour[indptr[node] : indptr[node + 1]]:
                errors.triangles[third, 0] += sign * ((near[third] & 1) - (near[third] >> 1))
    else:
        for edge in range(4):
            tail, head, sign = (a, c, a, c)[edge], (b, d, d, b)[edge], (1, 1, -1, -1)[edge]
            _mix(nodes, errors.mixing, way, tail, head, sign)
    near[a], near[b], near[c], near[d] = marks
    return better


@inlined
def _ties(nodes: Nodes, node: int, other: int) -> tuple[int, int, int]:
    """Whether a neighbour holds a node in its core, in its block, and on its way to a hub."""
    return (
        int(nodes.core[other] >= nodes.core[node]),
        int(nodes.block[other] == nodes.block[node]),
        int(nodes.hops[other] < nodes.hops[node]),
    )


@inlined
def _is_backward(depth: Ints, way: int, tail: int, head: int) -> bool:
    """An edge must lead deeper, or stay at the odd depth of a cycle."""
    if depth[tail] == depth[head]:
        return bool(depth[tail] % 2 == 0)
    return bool(way != (OUT if depth[tail] < depth[head] else IN))


@inlined
def _corners(
    stubs: Stubs, nodes: Nodes, errors: Errors, near: Ints, node: int, sign: int
) -> tuple[int, int, float, float]:
    """The neighbours that `node` shares with a and with c, and what it does to them to go from c
    to a (`sign` 1) or back: the rise of their errors, and of their clustering.
    """
    with_a = with_c = 0
    rise = clustering = 0.0
    for other in stubs.neighbour[stubs.indptr[node] : stubs.indptr[node + 1]]:
        third = np.uint32(other)
        mark = near[third]
        if mark:
            with_a += mark & 1
            with_c += mark >> 1
            change = sign * ((mark & 1) - (mark >> 1))
            rise += _rise(errors.triangles, third, change)  # type: ignore[arg-type]
            clustering += change * nodes.per_triangle[third]
    return with_a, with_c, rise, clustering


@inlined
def _mix(nodes: Nodes, mixing: Floats, way: int, tail: int, head: int, change: int) -> float:
    """Count an edge in or out of both tables, and return the rise of their errors."""
    rise = 0.0
    for table in range(2):
        row, column = nodes.classes[tail, table], nodes.classes[head, table]
        if way == IN or (way == MUTUAL and row > column):
            row, column = column, row
        cells = mixing[table, int(way != MUTUAL), row]
        rise += _rise(cells, column, change)
        cells[column, 0] += change
    return rise


@inlined
def _length(nodes: Nodes, one: int, other: int) -> float:
    """As if the blocks of the two nodes touched, each on the side that faces the other."""
    place = nodes.place
    x, y = place[other, 0] - place[one, 0], place[other, 1] - place[one, 1]
    if nodes.block[one] != nodes.block[other]:
        east, north = place[other, 2] - place[one, 2], place[other, 3] - place[one, 3]
        apart = (place[one, 4] + place[other, 4]) / np.sqrt(east * east + north * north)
        x, y = x + east * apart, y + north * apart
    return np.sqrt(x * x + y * y)  # type: ignore[no-any-return]
