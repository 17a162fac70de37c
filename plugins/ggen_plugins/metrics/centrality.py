"""Centralities as networkx defines them. In digraphs, paths follow the edges."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ggen.arrays import Floats, Ints
from ggen.compiled import compiled
from ggen.evaluation import Description
from ggen.graphs import Graphs
from ggen.graphs.isomorphism import renumbered_by_structure
from ggen_plugins.metrics.options import PathOptions
from ggen_plugins.metrics.summaries import in_spans, once_for_each_batch, quantile_means, ratio

_FEWEST_SOURCES = 64


class Centralities(NamedTuple):
    """Of each node, in no particular order within a graph."""

    betweenness: Floats
    closeness: Floats
    settings: dict[str, str]


def degree_centrality(graphs: Graphs) -> Description:
    degrees = graphs.degrees + graphs.reversed.degrees if graphs.directed else graphs.degrees
    others = (graphs.sizes - 1)[graphs.graph_of_node]
    return quantile_means(graphs, np.where(others, ratio(degrees, others), 1))


def betweenness(graphs: Graphs, options: PathOptions) -> Description:
    found = _within(options.work)(graphs)
    return quantile_means(graphs, found.betweenness).noting(**found.settings)


def closeness(graphs: Graphs, options: PathOptions) -> Description:
    found = _within(options.work)(graphs)
    return quantile_means(graphs, found.closeness).noting(**found.settings)


@cache
def _within(work: float) -> Callable[[Graphs], Centralities]:
    return once_for_each_batch(lambda graphs: centralities(graphs, work))


def centralities(graphs: Graphs, work: float) -> Centralities:
    """Exact, unless a search from every node of a graph would take more than `work` steps."""
    steps = graphs.sizes + np.diff(graphs.indptr[graphs.node_ptr])
    affordable = np.maximum(work / np.maximum(steps, 1), _FEWEST_SOURCES)
    searches = np.minimum(graphs.sizes, affordable).astype(np.int64)
    is_source, settings = np.ones(graphs.node_count, np.bool_), {}
    if len(sampled := np.flatnonzero(searches < graphs.sizes)):
        graphs = renumbered_by_structure(graphs.unlabelled())
        settings["approximation"] = "in large graphs, paths start at a sample of the nodes"
    for index in sampled:
        ranks = np.random.default_rng(0).permutation(graphs.sizes[index])
        is_source[graphs.node_ptr[index] : graphs.node_ptr[index + 1]] = ranks < searches[index]
    distance, queue = np.full((2, graphs.node_count), -1)
    paths, pull, passing, reached_by, lengths = np.zeros((5, graphs.node_count))

    def search(first: int, last: int) -> None:
        start, end = graphs.node_ptr[[first, last]]
        sources = start + np.flatnonzero(is_source[start:end])
        scratch = (queue[start:end], distance, paths, pull)
        _brandes(graphs.indptr, graphs.indices, sources, *scratch, passing, reached_by, lengths)

    in_spans(search, searches * steps)
    size, starts = graphs.sizes[graphs.graph_of_node], searches[graphs.graph_of_node] - is_source
    return Centralities(
        ratio(passing, starts * (size - 2)), ratio(reached_by**2, lengths * starts), settings
    )


@compiled
def _brandes(
    indptr: Ints,
    indices: Ints,
    sources: Ints,
    queue: Ints,
    distance: Ints,
    paths: Floats,
    pull: Floats,
    passing: Floats,
    reached_by: Floats,
    lengths: Floats,
) -> None:
    """Brandes (2001). Adds up, for each node, the shares of shortest paths that pass through it,
    the sources that reach it and their distances.
    """
    for source in sources:
        queue[0], distance[source], paths[source] = source, 0, 1.0
        head, tail = 0, 1
        while head < tail:
            node = queue[head]
            head += 1
            further, count = distance[node] + 1, paths[node]
            for entry in range(indptr[node], indptr[node + 1]):
                other = np.uint32(indices[entry])
                if distance[other] < 0:
                    queue[tail], distance[other], paths[other] = other, further, 0.0
                    tail += 1
                paths[other] += count if distance[other] == further else 0.0
        for index in range(tail - 1, 0, -1):
            node = queue[index]
            further, onward = distance[node] + 1, 0.0
            for entry in range(indptr[node], indptr[node + 1]):
                other = np.uint32(indices[entry])
                onward += pull[other] if distance[other] == further else 0.0
            pull[node] = 1 / paths[node] + onward
            passing[node] += paths[node] * onward
            reached_by[node] += 1
            lengths[node] += distance[node]
        for index in range(tail):
            distance[queue[index]] = -1
