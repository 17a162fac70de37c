"""Louvain communities, through scikit-network."""

import numpy as np
from numpy.random import Generator
from sknetwork.clustering import Louvain

from ggen.arrays import Ints
from ggen.graphs.batch import Graphs


def communities(graphs: Graphs, rng: Generator) -> Ints:
    """Each node's community, directions ignored. No two graphs share a community number."""
    plain = graphs.undirected
    adjacency = plain.adjacency()
    member_of = np.arange(plain.node_count)
    louvain = Louvain(random_state=int(rng.integers(1 << 31)), return_probs=False)
    louvain.return_aggregate = False
    # Modularity depends on the size of the whole graph, so each is clustered alone.
    for index in np.flatnonzero(plain.edge_counts):
        nodes = slice(*plain.node_ptr[index : index + 2])
        member_of[nodes] = nodes.start + louvain.fit_predict(adjacency[nodes, nodes])
    return member_of
