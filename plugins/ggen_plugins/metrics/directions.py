"""Descriptors that see which way edges point."""

from itertools import combinations_with_replacement, product

import numpy as np

from ggen.arrays import Array, Bools, Floats, Ints, ratio
from ggen.evaluation import Description
from ggen.graphs import Graphs, once_for_each_batch
from ggen.graphs.algorithms import EDGE_KINDS, count_cliques, greatest, layers
from ggen_plugins.metrics.histograms import count_histograms, node_histograms

_OUT, _IN, _MUTUAL = range(EDGE_KINDS)
_FROM_OTHER_END = (_IN, _OUT, _MUTUAL)
# An open triad is named by the two links at its middle node, and a closed one by its corners.
_CORNERS = dict(
    zip(
        combinations_with_replacement((_OUT, _IN, _MUTUAL), 2),
        ("021D", "021C", "111U", "021U", "111D", "201"),
        strict=True,
    )
)
_CLOSED = {
    ("021C", "021D", "021U"): "030T",
    ("021C", "021C", "021C"): "030C",
    ("021D", "111D", "111D"): "120D",
    ("021U", "111U", "111U"): "120U",
    ("021C", "111D", "111U"): "120C",
    ("111D", "111U", "201"): "210",
    ("201", "201", "201"): "300",
}


def in_degree(graphs: Graphs) -> Description:
    return node_histograms(graphs, graphs.in_degrees)


def out_degree(graphs: Graphs) -> Description:
    return node_histograms(graphs, graphs.degrees)


def sources(graphs: Graphs) -> Floats:
    return graphs.totals(graphs.in_degrees == 0)


def sinks(graphs: Graphs) -> Floats:
    return graphs.totals(graphs.degrees == 0)


def reciprocity(graphs: Graphs) -> Floats:
    return ratio(2 * (graphs.edge_counts - graphs.undirected.edge_counts), graphs.edge_counts)


def triads(graphs: Graphs) -> Description:
    """The logarithm keeps the commonest triad from drowning the others."""
    census = triad_census(graphs)
    means = ratio(np.column_stack(list(census.values())), graphs.sizes[:, None])
    return Description(np.log1p(means), np.array(list(census)))


def triad_census(graphs: Graphs) -> dict[str, Array]:
    """For each of the 13 connected triads (Holland and Leinhardt), its count in every graph."""
    plain = graphs.undirected
    starts = plain.sources
    forward, backward = _has_edges(graphs, plain), _has_edges(graphs.reversed, plain)
    kinds = np.select([forward & backward, backward], [_MUTUAL, _IN], _OUT).astype(np.int8)
    links = [np.bincount(starts[kinds == k], minlength=plain.node_count) for k in range(EDGE_KINDS)]
    census: dict[str, Array] = {name: np.zeros(len(graphs)) for name in _CLOSED.values()}
    for (one, other), name in _CORNERS.items():
        pairs = links[one] * (links[one] - 1) // 2 if one == other else links[one] * links[other]
        census[name] = graphs.totals(pairs)
    triangles = count_cliques(plain, kinds).by_kind
    for ab, bc, ac in product(range(EDGE_KINDS), repeat=3):
        ba, cb, ca = (_FROM_OTHER_END[kind] for kind in (ab, bc, ac))
        low, middle, high = sorted(_CORNERS[min(c), max(c)] for c in ((ab, ac), (ba, bc), (ca, cb)))
        census[_CLOSED[low, middle, high]] += triangles[:, ab, bc, ac]
        for name in (low, middle, high):
            census[name] -= triangles[:, ab, bc, ac]
    return dict(sorted(census.items()))


def depth(graphs: Graphs) -> Ints:
    return greatest(graphs, _layers(graphs))


def layer_widths(graphs: Graphs) -> Description:
    # A graph has no more layers than nodes, so each layer can be counted at one of its nodes.
    places = graphs.node_ptr[graphs.graph_of_node] + _layers(graphs)
    widths = np.bincount(places, minlength=graphs.node_count)
    return count_histograms(len(graphs), graphs.graph_of_node[widths > 0], widths[widths > 0])


@once_for_each_batch
def _layers(graphs: Graphs) -> Ints:
    """The longest path to each node, with each strongly connected component as one node."""
    found = layers(graphs)
    if (found >= 0).all():
        return found
    from scipy.sparse.csgraph import connected_components

    count, part = connected_components(graphs.adjacency(), connection="strong")
    condensed = Graphs.from_edges(
        [count], part[graphs.sources], part[graphs.indices], directed=True
    )
    return layers(condensed)[part]


def _has_edges(graphs: Graphs, plain: Graphs) -> Bools:
    """Which entries of the underlying graph are edges of `graphs`."""
    present = np.zeros(len(plain.indices), np.bool_)
    keys = [each.sources * each.node_count + each.indices for each in (plain, graphs)]
    present[keys[0].searchsorted(keys[1])] = True
    return present
