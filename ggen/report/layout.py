"""Where to draw the nodes and edges of one graph."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, depth_first_order, shortest_path
from scipy.spatial.distance import cdist

from ggen.arrays import Array, Floats, Ints, offsets, ranges
from ggen.data import induced
from ggen.graphs import Graphs
from ggen.graphs.algorithms import layers

_STRESS_NODES = 600
_STRESS_ROUNDS = 150
_PIVOTS = 50
_SWEEPS = 12
_MOST_BENDS = 20_000


class Placement(NamedTuple):
    """The coordinates of one graph."""

    nodes: Floats
    """(nodes, 2), within the unit square."""
    edges: list[Floats]
    """For each edge of `Graphs.edges`, the points of its line."""

    @classmethod
    def straight(cls, graph: Graphs, nodes: Floats) -> "Placement":
        sources, targets, _ = graph.edges()
        return cls(nodes, list(np.stack([nodes[sources], nodes[targets]], axis=1)))


def lay_out(graph: Graphs) -> Placement:
    """A DAG in layers from top to bottom; any other graph so as to keep its distances."""
    if graph.directed and len(graph.indices) and (depths := layers(graph)).min() >= 0:
        return _in_layers(graph, depths)
    points = _packed(graph.undirected.unlabelled()) if graph.node_count else np.zeros((0, 2))
    if len(points):
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
        points = points / max(np.ptp(points, axis=0).max(), 1.5) + 0.5
    return Placement.straight(graph, points)


def _packed(graph: Graphs) -> Floats:
    """Each component by itself, and then all on shelves, the largest first."""
    _, component = connected_components(graph.adjacency(), directed=False)
    members = np.split(component.argsort(kind="stable"), offsets(np.bincount(component))[1:-1])
    members.sort(key=len, reverse=True)
    shapes = [
        _connected(induced(graph, [nodes])) if len(nodes) > 2 else np.eye(2, k=-1)[: len(nodes)]
        for nodes in members
    ]
    boxes = np.array([np.ptp(shape, axis=0) + 1 for shape in shapes])
    shelf_length = max(boxes[:, 0].max(), np.sqrt(boxes.prod(axis=1).sum()))
    points, corner, shelf_height = np.zeros((graph.node_count, 2)), np.zeros(2), 0.0
    for nodes, shape, box in zip(members, shapes, boxes, strict=True):
        if corner[0] + box[0] > shelf_length:
            corner, shelf_height = np.array([0, corner[1] + shelf_height]), 0.0
        points[nodes] = shape - shape.min(axis=0) + corner
        corner[0], shelf_height = corner[0] + box[0], max(shelf_height, box[1])
    return points * (1, -1)


def _connected(graph: Graphs) -> Floats:
    """Pivot MDS (Brandes and Pich, 2006), refined by stress majorisation where that is quick."""
    size, rng = graph.node_count, np.random.default_rng(0)
    pivots = np.arange(size) if size <= _STRESS_NODES else rng.choice(size, _PIVOTS, replace=False)
    distances = shortest_path(graph.adjacency(), unweighted=True, indices=pivots)
    squares = distances.T**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    edge_length = np.linalg.norm(points[graph.sources] - points[graph.indices], axis=1).mean()
    # Nodes with the same neighbours would else stay on top of each other.
    points = points / max(edge_length, 1e-9) + rng.normal(0, 0.1, points.shape)
    return _majorised(points, distances) if size <= _STRESS_NODES else points


def _majorised(points: Floats, distances: Floats) -> Floats:
    """Gansner, Koren and North (2004), with weights 1 / distance²."""
    inverse = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)
    laplacian = np.diag((inverse**2).sum(axis=1)) - inverse**2
    solver = np.linalg.inv(laplacian + 1 / len(points))
    for _ in range(_STRESS_ROUNDS):
        pull = inverse / np.maximum(cdist(points, points), 1e-6)
        points = solver @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    return points


def _in_layers(graph: Graphs, depths: Ints) -> Placement:
    """After Sugiyama: an edge bends in every layer that it crosses, so that it hides no node."""
    sources, targets, _ = graph.edges()
    # A source sits just above its first successor, rather than at the very top.
    lowest = np.full(len(depths), depths.max() + 1)
    np.minimum.at(lowest, sources, depths[targets])
    depths = np.where((depths == 0) & (graph.degrees > 0), lowest - 1, depths)
    bends = depths[targets] - depths[sources] - 1
    if bends.sum() > _MOST_BENDS:
        bends[:] = 0
    first_bends = len(depths) + offsets(bends)
    layer = np.append(depths, ranges(depths[sources] + 1, bends))
    routes = [
        [source, *range(start, stop), target]
        for source, target, (start, stop) in zip(
            sources, targets, pairwise(first_bends), strict=True
        )
    ]
    uppers, lowers = np.array([step for route in routes for step in pairwise(route)]).T
    x = _across(layer, uppers, lowers, widths=np.where(np.arange(len(layer)) < len(depths), 1, 0.5))
    x = (x - (x.min() + x.max()) / 2) / max(np.ptp(x), 3)
    y = (layer.max() / 2 - layer) / max(layer.max(), 2)
    points = np.column_stack([x, y]) + 0.5
    return Placement(points[: len(depths)], [points[route] for route in routes])


def _across(layer: Ints, uppers: Ints, lowers: Ints, widths: Floats) -> Floats:
    """Layer by layer, each point moves to the mean of its neighbours, as far as there is room."""
    count = len(layer)
    links = csr_array((np.ones(len(uppers)), (uppers, lowers)), shape=(count, count))
    # A depth-first order starts the branches of a tree side by side.
    x = np.zeros(count)
    x[_depth_first(links)] = np.arange(count)
    rows = np.split(layer.argsort(kind="stable"), offsets(np.bincount(layer))[1:-1])
    for row in rows:
        x[row] = _spaced(x[row] * 1e-6, widths[row])

    def sweep_over(neighbours: Any) -> list[tuple[Array, Any]]:
        by_rows = neighbours.tocsr()
        return [(row, by_rows[row]) for row in rows]

    sweeps = [sweep_over(links.T)]
    if len(rows) < _STRESS_NODES:
        sweeps = [*sweeps, sweep_over(links)[::-1]] * (_SWEEPS // 2)
        sweeps += [sweep_over(links + links.T)] * (_SWEEPS // 2)
    for sweep in sweeps:
        for row, near in sweep:
            counts = np.diff(near.indptr)
            wanted = np.where(counts > 0, near @ x / np.maximum(counts, 1), x[row])
            x[row] = _spaced(wanted + 1e-6 * x[row], widths[row])
    return x


def _depth_first(links: "csr_array[np.float64]") -> Array:
    """Every point, one component after another."""
    _, component = connected_components(links, directed=False)
    roots = np.unique(component, return_index=True)[1]
    chain = csr_array((np.ones(len(roots) - 1), (roots[:-1], roots[1:])), shape=links.shape)
    order = depth_first_order(links + chain, 0, directed=False, return_predecessors=False)
    return order[component[order].argsort(kind="stable")]


def _spaced(wanted: Floats, widths: Floats) -> Floats:
    """The places nearest to those wanted, in their order, at which no two points overlap."""
    order = wanted.argsort(kind="stable")
    least = widths[order].cumsum() - widths[order] / 2
    places = np.empty(len(wanted))
    places[order] = isotonic_regression(wanted[order] - least).x + least
    return places
