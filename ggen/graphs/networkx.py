"""Conversion between a batch and networkx graphs."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np

from ggen.arrays import Ints, offsets, owners
from ggen.errors import GgenError
from ggen.graphs.batch import Graphs
from ggen.graphs.labels import MISSING, Labels


def to_networkx(graphs: Graphs, index: int) -> "nx.Graph[Any]":
    """One graph. Nodes are its names or 0..n-1; labels go in `label`, the class in `class`."""
    one = graphs.take([index])
    graph: nx.Graph[Any] = nx.DiGraph() if one.directed else nx.Graph()
    nodes = np.arange(one.node_count) if one.names is None else one.names
    sources, targets, edge_labels = one.edges()
    pairs = list(zip(nodes[sources].tolist(), nodes[targets].tolist(), strict=True))
    graph.add_nodes_from(nodes.tolist())
    graph.add_edges_from(pairs)
    if one.node_labels is not None:
        nx.set_node_attributes(
            graph, dict(zip(graph, one.node_labels.texts(), strict=True)), "label"
        )
    if edge_labels is not None:
        nx.set_edge_attributes(graph, dict(zip(pairs, edge_labels.texts(), strict=True)), "label")
    if one.classes is not None and (name := one.classes.texts()[0]) != MISSING:
        graph.graph["class"] = name
    return graph


def from_networkx(
    graphs: Iterable["nx.Graph[Any]"],
    node_label: str | None = "label",
    edge_label: str | None = "label",
    graph_class: str | None = "class",
) -> Graphs:
    """A batch from networkx graphs, with labels from the named attributes where they exist."""
    items = list(graphs)
    directed = bool(items) and items[0].is_directed()
    if any(graph.is_directed() != directed for graph in items):
        raise GgenError("Directed and undirected graphs cannot be in one set. Convert one kind.")
    simple = [_simple(graph) for graph in items]
    rows = [[row for _, row in graph.adjacency()] for graph in simple]
    numbered = [list(graph) == list(range(len(graph))) for graph in simple]
    sizes = np.array([len(graph) for graph in simple], np.int64)
    degrees = np.fromiter(map(len, chain.from_iterable(rows)), np.int64, sizes.sum())
    local = (_targets(*each) for each in zip(simple, rows, numbered, strict=True))
    targets = np.fromiter(chain.from_iterable(local), np.int64, degrees.sum())
    targets += offsets(sizes)[:-1].repeat(sizes).repeat(degrees)
    sources = owners(degrees)
    once: Ints | slice = slice(None) if directed else np.flatnonzero(sources <= targets)
    edge_data = chain.from_iterable(row.values() for row in chain.from_iterable(rows))
    edge_labels = _labels(edge_data, edge_label)
    return Graphs.from_edges(
        sizes,
        sources[once],
        targets[once],
        directed=directed,
        node_labels=_labels(chain.from_iterable(g.nodes.values() for g in simple), node_label),
        edge_labels=None if edge_labels is None else edge_labels[once],
        classes=_labels((graph.graph for graph in simple), graph_class),
        names=None if all(numbered) else [str(node) for graph in simple for node in graph],
        origin="networkx input",
    )


def _simple(graph: "nx.Graph[Any]") -> "nx.Graph[Any]":
    if not graph.is_multigraph():
        return graph
    return nx.DiGraph(graph) if graph.is_directed() else nx.Graph(graph)


def _targets(graph: "nx.Graph[Any]", rows: list[Any], numbered: bool) -> Iterable[int]:
    neighbours = chain.from_iterable(rows)
    if numbered:
        return neighbours
    return map({node: number for number, node in enumerate(graph)}.__getitem__, neighbours)


def _labels(attributes: Iterable[dict[str, Any]], key: str | None) -> Labels | None:
    if key is None:
        return None
    records = list(attributes)
    if not any(key in record for record in filter(None, records)):
        return None
    return Labels.of(record.get(key) for record in records)
