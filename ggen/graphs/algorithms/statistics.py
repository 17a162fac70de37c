"""The plain figures by which networks are described: one for each graph, directions ignored."""

import numpy as np

from ggen._native.compiling import compiled
from ggen._support.threads import in_spans
from ggen.arrays import Floats, Ints, offsets, owners, ranges, ratio
from ggen.graphs.algorithms.structure import communities, component_roots, search_breadth_first
from ggen.graphs.algorithms.subgraphs import cliques, wedges
from ggen.graphs.batch import Graphs

_SEARCH_STEPS, _FEWEST_SOURCES = 20_000_000, 64


def mean_clustering(graphs: Graphs) -> Floats:
    """A node with fewer than two neighbours counts as 0."""
    plain = graphs.undirected
    return ratio(plain.totals(ratio(cliques(plain).at_nodes, wedges(plain))), plain.sizes)


def assortativity(graphs: Graphs) -> Floats:
    """The correlation of the degrees at the two ends of an edge; 0 if they are all equal."""
    plain = graphs.undirected
    degrees = plain.degrees.astype(np.float64)
    centred = degrees - ratio(plain.totals(degrees**2), plain.entry_counts)[plain.graph_of_node]
    beside = np.bincount(plain.sources, centred[plain.indices], plain.node_count)
    covariance = plain.totals(centred * beside)
    return ratio(covariance, plain.totals(degrees * centred**2))


def modularity(graphs: Graphs) -> Floats:
    """Of the Louvain communities."""
    plain = graphs.undirected
    member_of, ends = communities(plain), 2 * np.maximum(plain.edge_counts, 1)
    inside = member_of[plain.sources] == member_of[plain.indices]
    edge_share = np.bincount(plain.graph_of_node[plain.sources], inside, len(plain)) / ends
    # A community's number is that of a node in its own graph.
    volumes = np.bincount(member_of, plain.degrees, plain.node_count)
    by_chance: Floats = plain.totals(volumes**2) / ends**2
    values: Floats = np.subtract(edge_share, by_chance)
    return values


def greatest(graphs: Graphs, of_nodes: Ints) -> Ints:
    """For each graph, the greatest of its nodes' counts."""
    found = np.zeros(len(graphs), np.int64)
    np.maximum.at(found, graphs.graph_of_node, of_nodes.astype(np.int64))
    return found


def component_sizes(graphs: Graphs) -> Ints:
    """For each node, the nodes in its component."""
    roots = component_roots(graphs)
    return np.bincount(roots)[roots]


def path_length(graphs: Graphs) -> Floats:
    """The mean distance between two nodes of the largest component, or of those that tie.

    Exact up to about 2,000 nodes and 4,000 edges. Beyond, paths start at a sample of the nodes,
    spread evenly over the degrees.
    """
    plain = graphs.undirected
    within = component_sizes(plain)
    largest = greatest(plain, within)
    starts = np.flatnonzero(within == largest[plain.graph_of_node])
    chance = np.random.default_rng(0).random(len(starts))
    starts = starts[np.lexsort((chance, plain.degrees[starts], plain.graph_of_node[starts]))]
    counts = np.bincount(plain.graph_of_node[starts], minlength=len(plain))
    searches = np.minimum(counts, _most_searches(plain))
    graph = owners(searches)
    along = (2 * ranges(0, searches) + 1) * counts[graph] // (2 * searches[graph])
    sources, sums = starts[offsets(counts)[graph] + along], np.zeros(len(graph))

    def search(first: int, last: int) -> None:
        level, queue = np.zeros(plain.node_count, np.int32), np.empty(largest.max(), np.int32)
        part = slice(first, last)
        _sum_distances(plain.indptr, plain.indices, sources[part], level, queue, sums[part])

    in_spans(search, (plain.sizes + plain.entry_counts)[graph])
    return ratio(np.bincount(graph, sums, len(plain)), searches * (largest - 1))


def has_exact_path_length(graphs: Graphs) -> bool:
    return bool((graphs.sizes <= _most_searches(graphs.undirected)).all())


def _most_searches(plain: Graphs) -> Ints:
    return np.maximum(_SEARCH_STEPS // (1 + plain.sizes + plain.entry_counts), _FEWEST_SOURCES)


@compiled
def _sum_distances(
    indptr: Ints, indices: Ints, sources: Ints, level: Ints, queue: Ints, sums: Floats
) -> None:
    for search in range(len(sources)):
        reached = search_breadth_first(indptr, indices, sources[search], level, queue)
        for node in queue[:reached]:
            sums[search] += level[node] - 1
            level[node] = 0
