"""Modularity and core numbers of the underlying undirected graph, through scikit-network."""

import numpy as np
from sknetwork.clustering import Louvain, get_modularity
from sknetwork.topology import get_core_decomposition

from ggen.evaluation import Description
from ggen.graphs import Graphs
from ggen.graphs.isomorphism import renumbered_by_structure
from ggen_plugins.metrics.summaries import count_histograms, underlying


def modularity(graphs: Graphs) -> Description:
    plain = renumbered_by_structure(underlying(graphs).unlabelled())
    values = np.zeros(len(plain))
    louvain = Louvain(modularity="newman", return_probs=False, return_aggregate=False)
    for index in np.flatnonzero(plain.edge_counts):
        adjacency = plain.take([index]).adjacency()
        values[index] = get_modularity(adjacency, louvain.fit_predict(adjacency))
    return Description.of(values).noting(method="Louvain")


def core_number(graphs: Graphs) -> Description:
    plain = underlying(graphs)
    cores = get_core_decomposition(plain.adjacency()) if plain.edge_count else plain.degrees
    return count_histograms(plain, cores)
