"""Descriptors of size, degree and local structure."""

import numpy as np

from ggen.arrays import Floats, Ints
from ggen.evaluation import Description
from ggen.graphs import Graphs
from ggen.graphs.structure import component_counts
from ggen_plugins.metrics.options import ClusteringOptions, OrbitOptions
from ggen_plugins.metrics.subgraphs import cliques, cycles_and_walks
from ggen_plugins.metrics.summaries import bins_of, count_histograms, ratio, totals, underlying


def nodes(graphs: Graphs) -> Ints:
    return graphs.sizes


def edges(graphs: Graphs) -> Ints:
    return graphs.edge_counts


def components(graphs: Graphs) -> Ints:
    return component_counts(graphs)


def density(graphs: Graphs) -> Floats:
    return ratio(np.diff(graphs.indptr[graphs.node_ptr]), graphs.sizes * (graphs.sizes - 1))


def degree(graphs: Graphs) -> Description:
    return count_histograms(graphs, underlying(graphs).degrees)


def clustering(graphs: Graphs, options: ClusteringOptions) -> Description:
    plain = underlying(graphs)
    bins = bins_of(ratio(cliques(plain).at_nodes, _wedges(plain)), 1, options.bins)
    columns = np.arange(options.bins) / options.bins
    return Description.histograms(len(graphs), graphs.graph_of_node, bins, columns)


def transitivity(graphs: Graphs) -> Floats:
    plain = underlying(graphs)
    return ratio(totals(plain, cliques(plain).at_nodes), totals(plain, _wedges(plain)))


def orbit(graphs: Graphs, options: OrbitOptions) -> Floats:
    means = ratio(orbit_totals(underlying(graphs)), graphs.sizes[:, None])
    return np.log1p(means) if options.log else means


def orbit_totals(graphs: Graphs) -> Floats:
    """[graphs, 15]: the counts of the orbits of graphlets with 2 to 4 nodes, summed over nodes.

    Orbits are numbered as by Pržulj (2007). Each graphlet's count is that of its subgraphs, less
    those that lie within a denser graphlet.
    """
    found, (cycles, walks) = cliques(graphs), cycles_and_walks(graphs)
    wedges, spare = _wedges(graphs), graphs.degrees - 2.0
    triangle, clique = totals(graphs, found.at_nodes) / 3, found.of_four
    bend = totals(graphs, wedges) - 3 * triangle
    diamond = found.diamonds - 6 * clique
    square = cycles - diamond - 3 * clique
    paw = totals(graphs, found.at_nodes * spare) - 4 * diamond - 12 * clique
    star = totals(graphs, wedges * spare / 3) - paw - 2 * diamond - 4 * clique
    path = walks - 3 * triangle - 4 * square - 2 * paw - 6 * diamond - 12 * clique
    nodes_in_orbits = [
        (graphs.edge_counts, [2]),
        (bend, [2, 1]),
        (triangle, [3]),
        (path, [2, 2]),
        (star, [3, 1]),
        (square, [4]),
        (paw, [1, 2, 1]),
        (diamond, [2, 2]),
        (clique, [4]),
    ]
    return np.hstack([np.outer(count, nodes) for count, nodes in nodes_in_orbits]).clip(min=0)


def _wedges(graphs: Graphs) -> Ints:
    return graphs.degrees * (graphs.degrees - 1) // 2
