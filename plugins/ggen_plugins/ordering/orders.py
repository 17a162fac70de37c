"""The orderers. Each renumbers the nodes at random and then runs a deterministic walk."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from ggen.arrays import Array, Ints
from ggen.graphs import Graphs, Labels
from ggen.graphs.algorithms import communities, core_numbers, layers
from ggen_plugins.ordering import walks
from ggen_plugins.ordering.shelling import shell


def random(graphs: Graphs, rng: Generator) -> Ints:
    # The graph's number fills the high bits and a random priority the low ones.
    return np.argsort(graphs.graph_of_node << 32 | rng.integers(1 << 32, size=graphs.node_count))


def bfs(graphs: Graphs, rng: Generator, directions: str = "follow") -> Ints:
    view = graphs if directions == "follow" else graphs.undirected
    return _walk(walks.breadth_first, view, random(graphs, rng))


def dfs(graphs: Graphs, rng: Generator, directions: str = "follow") -> Ints:
    view = graphs if directions == "follow" else graphs.undirected
    return _walk(walks.depth_first, view, random(graphs, rng))


def cuthill_mckee(graphs: Graphs, rng: Generator) -> Ints:
    plain = graphs.undirected
    return _walk(walks.from_the_periphery, plain, _sorted_by(graphs, rng, plain.degrees))


def max_cardinality(graphs: Graphs, rng: Generator) -> Ints:
    plain = graphs.undirected
    return _walk(walks.max_cardinality, plain, _sorted_by(graphs, rng, plain.degrees))


def shelling(graphs: Graphs, rng: Generator) -> Ints:
    return _walk(shell, graphs.undirected, random(graphs, rng))


def degree(graphs: Graphs, rng: Generator) -> Ints:
    return _sorted_by(graphs, rng, -graphs.undirected.degrees)


def k_core(graphs: Graphs, rng: Generator) -> Ints:
    return _sorted_by(graphs, rng, -core_numbers(graphs), -graphs.undirected.degrees)


def community(graphs: Graphs, rng: Generator) -> Ints:
    visit = bfs(graphs, rng, "ignore")
    member_of = communities(graphs.reordered(visit))
    _, first_member, group = np.unique(member_of, return_index=True, return_inverse=True)
    return visit[np.argsort(first_member[group], kind="stable")]


def topo(graphs: Graphs, rng: Generator) -> Ints:
    """Walk breadth-first, ignoring directions, and put each node's missing ancestors before it."""
    return _walk(walks.ancestors_first, graphs.reversed, bfs(graphs, rng, "ignore"))


def topo_kahn(graphs: Graphs, rng: Generator) -> Ints:
    return _walk(walks.kahn, graphs, random(graphs, rng))


def topo_layers(graphs: Graphs, rng: Generator) -> Ints:
    visit = bfs(graphs, rng, "ignore")
    return visit[np.lexsort((layers(graphs)[visit], graphs.graph_of_node))]


def topo_depth(graphs: Graphs, rng: Generator) -> Ints:
    deepest_first = _sorted_by(graphs, rng, -layers(graphs), -graphs.undirected.degrees)
    return _walk(walks.ancestors_first, graphs.reversed, deepest_first)


def topo_preorder(graphs: Graphs, rng: Generator) -> Ints:
    preference = _sorted_by(graphs, rng, _ranks(graphs.node_labels, graphs.node_count))
    return _walk(walks.preorder, graphs, preference, by_edge_label=True)


def _ranks(labels: Labels | None, count: int) -> Ints:
    """Each label's place in natural order, where 'arg2' comes before 'arg10'."""
    if labels is None:
        return np.zeros(count, np.int64)
    return _natural_ranks(labels.vocabulary)[labels.codes]


@lru_cache(maxsize=4)
def _natural_ranks(vocabulary: tuple[str, ...]) -> Ints:
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in vocabulary]
    return np.argsort(np.argsort(padded))


def _sorted_by(graphs: Graphs, rng: Generator, *keys: Array) -> Ints:
    shuffled = random(graphs, rng)
    return shuffled[np.lexsort((*(key[shuffled] for key in reversed(keys)), graphs.graph_of_node))]


def _walk(
    walk: Callable[[Ints, Ints, Ints], None],
    graphs: Graphs,
    preference: Ints,
    by_edge_label: bool = False,
) -> Ints:
    """Run a walk that, wherever it has a choice, takes the node earliest in `preference`.

    With `by_edge_label`, a node's edges are followed in the order of their labels first.
    """
    renumbered = (graphs if by_edge_label else graphs.unlabelled()).reordered(preference)
    order, indices = np.empty(graphs.node_count, np.int64), renumbered.indices
    if by_edge_label:
        indices = indices[
            np.lexsort((_ranks(renumbered.edge_labels, len(indices)), renumbered.sources))
        ]
    walk(renumbered.indptr, indices, order)
    return preference[order]
