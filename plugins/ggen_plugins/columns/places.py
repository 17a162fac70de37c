"""Where each node, edge and graph stands: its features, its circles, and its turn to be drawn.

Nothing here depends on how nodes are numbered, since a generator numbers them in its own way.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from ggen.arrays import Array, Floats, Ints, ratio
from ggen.graphs import Graphs, Labels, Level
from ggen.graphs.algorithms import layers
from ggen_plugins.columns.kernels import Circles

_COUNTED_LABELS = 6
_SEEN_FROM_ABOVE = 8
"""The components of a level that edges and graphs see one by one."""


class Role(Enum):
    PLAIN = auto()
    VALUE = auto()
    """A value may equal it, lie near it, or be bounded by it."""
    SIZE = auto()
    """A value may be in proportion to it."""
    TOTAL = auto()
    """Both."""


class Drawn(NamedTuple):
    """One component of a level that is finished."""

    values: Floats
    scores: Floats
    is_category: bool


@dataclass
class Places:
    """The items of one level."""

    graph: Ints
    kinds: list[Ints]
    """Keys of ever coarser kinds of item, the last for its label alone. Each kind has a tree."""
    circles: Circles
    near: int = 0
    """This many kinds of circle are an item's neighbours. The rest span its graph."""
    features: list[tuple[Array, Role]] = field(default_factory=list)
    of_structure: int = 0
    """This many of a graph's features come before those that sum up its items' values."""

    def add(self, role: Role, *features: Array) -> None:
        self.features += [(feature, role) for feature in features]


def hashed(*parts: Array | int) -> Ints:
    """One key for each combination, the same in every process."""
    key = np.zeros(1, np.uint64)
    for part in parts:
        key = (key + np.asarray(part).astype(np.uint64) + np.uint64(1)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        key ^= key >> np.uint64(29)
    return key.view(np.int64)


def label_keys(labels: Labels | None, count: int) -> Ints:
    """A key for each label that does not depend on the vocabulary; `count` zeros without labels."""
    if labels is None:
        return np.zeros(count, np.int64)
    texts = (text.encode(errors="surrogatepass") for text in labels.vocabulary)
    return np.array([zlib.crc32(text) for text in texts], np.int64)[labels.codes]


def commonest_labels(graphs: Graphs) -> Ints:
    """The keys of the node labels that are worth counting."""
    keys, counts = np.unique(label_keys(graphs.node_labels, 0), return_counts=True)
    return keys[np.argsort(-counts, stable=True)[:_COUNTED_LABELS]]


class Structure:
    """`counted` are the keys of the node labels that are counted among each node's neighbours."""

    def __init__(self, graphs: Graphs, counted: Ints, rng: Generator) -> None:
        self.graphs, self._counted, self._rng = graphs, counted, rng
        self.sources, self.targets, edge_labels = graphs.edges()
        self.labels = label_keys(graphs.node_labels, graphs.node_count)
        self.edge_labels = label_keys(edge_labels, len(self.sources))
        self.classes = label_keys(graphs.classes, len(graphs))
        self.outs, self.ins = graphs.degrees, graphs.in_degrees

    def bare(self, level: Level) -> Places:
        """Items that know only their label."""
        labels = {"node": self.labels, "edge": self.edge_labels, "graph": self.classes}[level]
        graph = self.graphs.graph_of(level)
        return Places(graph, [labels], _circles(np.arange(len(graph)), [], []))

    def places(self, level: Level, nodes: Sequence[Drawn], edges: Sequence[Drawn]) -> Places:
        if level == "node":
            return self._nodes()
        return self._edges(nodes) if level == "edge" else self._graphs(nodes, edges)

    @cached_property
    def layers(self) -> Ints:
        """Edges on the longest path to each node of a DAG; -1 in any other graph."""
        graphs = self.graphs
        if not graphs.directed:
            return np.full(graphs.node_count, -1)
        depths = layers(graphs)
        return np.where(graphs.totals(depths < 0)[graphs.graph_of_node] > 0, -1, depths)

    @cached_property
    def _walk(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The nodes in turn; and each one's turn, its depth and the size of its component.

        Larger components come first. A DAG is walked layer by layer, and any other graph breadth
        first from a node of the highest degree.
        """
        graphs, degrees, count = self.graphs, self.outs + self.ins, self.graphs.node_count
        parts, part = connected_components(self._adjacency, directed=False)
        # Sorts are stable, so this order breaks every later tie.
        order = self._rng.permutation(count)
        around = self._adjacency @ degrees + self._adjacency.T @ degrees
        order = order[np.argsort(-around[order], stable=True)]
        order = order[np.argsort(-degrees[order] << 32 | self.labels[order], stable=True)]
        firsts = np.full(parts, count)
        np.minimum.at(firsts, part[order], np.arange(count))
        depths, sizes = self.layers, np.bincount(part)
        if (cyclic := depths < 0).any():
            roots = order[firsts]
            steps = dijkstra(self._adjacency, False, roots, unweighted=True, min_only=True)
            depths = np.where(cyclic, steps, depths).astype(np.int64)
        ranks = np.lexsort((firsts, -sizes, graphs.graph_of_node[order[firsts]])).argsort()
        order = order[np.argsort((ranks[part] << 32 | depths)[order], stable=True)]
        turns = np.empty(count, np.int64)
        turns[order] = np.arange(count)
        return order, turns, depths, sizes[part]

    @cached_property
    def _adjacency(self) -> "csr_matrix[np.float64]":
        return self.graphs.adjacency()

    def _nodes(self) -> Places:
        graphs, (order, turns, depths, part_sizes) = self.graphs, self._walk
        count, graph, own = graphs.node_count, graphs.graph_of_node, np.arange(graphs.node_count)
        tails, heads = graphs.sources, graphs.indices
        forward = turns[tails] < turns[heads]
        # A node's parent is the last drawn of its neighbours. Roots are each other's siblings.
        latest = np.full(count, -1)
        np.maximum.at(
            latest, np.where(forward, heads, tails), np.minimum(turns[tails], turns[heads])
        )
        parents = order[latest]
        siblings = np.where(latest < 0, count + graph, parents)
        near = [(own, tails[forward], heads[forward])]
        if graphs.directed:
            near.append((own, heads[~forward], tails[~forward]))
        alike = _numbered(graph, self.labels)
        circles = _circles(order, near, [siblings, alike, graph])
        kinds = [hashed(self.labels, self.classes[graph]), self.labels]
        places = Places(graph, kinds, circles, len(near) + 1)
        # Proportions tell kinds of graph apart at sizes that training never saw.
        counts = graphs.edge_counts[graph], np.bincount(alike)[alike]
        places.add(Role.PLAIN, *(each / graphs.sizes[graph] for each in counts))
        places.add(Role.SIZE, self.outs, graphs.sizes[graph])
        around = [self._adjacency]
        if graphs.directed:
            places.add(Role.SIZE, self.ins)
            around.append(self._adjacency.T)  # type: ignore[arg-type]
        of_parent = (np.where(latest < 0, -1, each[parents]) for each in (self.outs, self.labels))
        places.add(Role.PLAIN, depths, part_sizes, graphs.edge_counts[graph], *of_parent)
        places.add(Role.PLAIN, turns - graphs.node_ptr[graph], self.classes[graph])
        shapes = graphs.totals(latest < 0), graphs.totals((self.outs + self.ins) ** 2)
        places.add(Role.PLAIN, *(each[graph] for each in shapes))
        for matrix in around:
            places.add(Role.PLAIN, matrix @ (self.outs + self.ins))
            places.add(Role.PLAIN, *(matrix @ (self.labels == key) for key in self._counted))
        if graphs.edge_labels:
            # One number for each set of labels on a node's edges.
            shades = self.edge_labels % 1021
            ends = (np.bincount(end, shades, count) for end in (self.sources, self.targets))
            places.add(Role.PLAIN, ratio(np.add(*ends), self.outs + self.ins))
        else:
            places.add(Role.PLAIN, np.zeros(count))
        return places

    def _edges(self, nodes: Sequence[Drawn]) -> Places:
        graphs, (_, turns, depths, _) = self.graphs, self._walk
        tails, heads, own = self.sources, self.targets, np.arange(len(self.sources))
        if not graphs.directed:
            swap = turns[tails] > turns[heads]
            tails, heads = np.where(swap, heads, tails), np.where(swap, tails, heads)
        graph, first = graphs.graph_of_node[tails], np.minimum(turns[tails], turns[heads])
        pairs = np.maximum(turns[tails], turns[heads]) << 32 | first
        if graphs.directed:
            near = [(tails, own, tails), (heads, own, heads), (tails, own, heads)]
            shared = [np.unique(pairs, return_inverse=True)[1]]
            labels = self.labels[tails], self.labels[heads]
        else:
            both = np.append(own, own), np.append(tails, heads)
            near, shared = [(tails, *both), (heads, *both)], []
            ends = self.labels[tails], self.labels[heads]
            labels = np.minimum(*ends), np.maximum(*ends)
        kind = hashed(self.edge_labels, *labels)
        circles = _circles(
            pairs.argsort(stable=True), near, [*shared, _numbered(graph, kind), graph]
        )
        kinds = [hashed(kind, self.classes[graph]), kind, self.edge_labels]
        places = Places(graph, kinds, circles, len(near) + len(shared))
        places.add(Role.SIZE, self.outs[tails], self.ins[heads], graphs.sizes[graph])
        places.add(Role.PLAIN, self.ins[tails], self.outs[heads], depths[tails], depths[heads])
        places.add(Role.PLAIN, self.labels[tails], self.labels[heads], self.classes[graph])
        for values, scores, is_category in nodes[:_SEEN_FROM_ABOVE]:
            if is_category:
                places.add(Role.PLAIN, values[tails], values[heads], values[tails] == values[heads])
                continue
            apart, share = np.abs(values[tails] - values[heads]), values[tails] / self.outs[tails]
            places.add(Role.VALUE, values[tails], values[heads], apart, share)
            places.add(Role.PLAIN, scores[tails], scores[heads])
        if numbers := [each.values for each in nodes if not each.is_category]:
            squares = sum((values[tails] - values[heads]) ** 2 for values in numbers)
            places.add(Role.VALUE, np.sqrt(squares))
        return places

    def _graphs(self, nodes: Sequence[Drawn], edges: Sequence[Drawn]) -> Places:
        graphs, places = self.graphs, self.bare("graph")
        places.add(Role.TOTAL, graphs.sizes, graphs.edge_counts)
        starts = graphs.node_ptr[:-1]
        places.add(Role.PLAIN, np.maximum.reduceat(self.layers, starts), self.classes)
        places.add(Role.PLAIN, *(graphs.totals(self.labels == key) for key in self._counted))
        places.of_structure = len(places.features)
        for drawn, graph in ((nodes, graphs.graph_of_node), (edges, graphs.graph_of("edge"))):
            for values, scores, _ in drawn[:_SEEN_FROM_ABOVE]:
                counts, total, score = (
                    np.bincount(graph, np.nan_to_num(each), len(graphs))
                    for each in (~np.isnan(values), values, scores)
                )
                least, most = np.full((2, len(graphs)), np.nan)
                np.fmin.at(least, graph, values)
                np.fmax.at(most, graph, values)
                places.add(Role.TOTAL, total)
                places.add(Role.VALUE, ratio(total, counts), least, most)
                places.add(Role.PLAIN, ratio(score, counts))
        return places


def _numbered(graph: Ints, keys: Ints) -> Ints:
    return np.unique(hashed(graph, keys), return_inverse=True)[1]


def _circles(order: Ints, near: list[tuple[Ints, Ints, Ints]], shared: list[Ints]) -> Circles:
    """`near` gives the circle that each item reads, and pairs of an item and a circle that it is
    in. `shared` gives the one circle that each item both reads and is in.
    """
    count, size = len(order), 1
    kinds = [*near, *((circle, np.arange(count), circle) for circle in shared)]
    reads, items, joined = np.zeros((count, len(kinds)), np.int64), [order[:0]], [order[:0]]
    for kind, (read, members, circles) in enumerate(kinds):
        # Where no item is in any, all read the first circle, which stays empty.
        if len(members):
            reads[:, kind] = size + read
            items.append(members)
            joined.append(size + circles)
            size += int(max(read.max(), circles.max())) + 1
    pairs = np.concatenate(items), np.concatenate(joined)
    joins = csr_matrix((np.ones(len(pairs[0]), np.bool_), pairs), (count, size))
    return Circles(
        order, reads, joins.indptr.astype(np.int64), joins.indices.astype(np.int64), size
    )
