"""A codec. Its sequences are `sizes` and `bits`, one for each pair of nodes, graph after graph."""

import numpy as np

from ggen import Graphs


def pairs_of(sizes):
    """The graph, the earlier node and the later node of every pair."""
    later, earlier = np.concatenate([np.tril_indices(size, -1) for size in sizes], axis=1)
    return np.repeat(np.arange(len(sizes)), sizes * (sizes - 1) // 2), earlier, later


class Pairs:
    def __init__(self, directed):
        self.directed = directed
        self.dimensions = {}

    def excess(self, ordered):
        return np.zeros(len(ordered), np.int64)

    def encode(self, ordered):
        graph, earlier, later = pairs_of(ordered.sizes)
        first, count = ordered.node_ptr[graph], ordered.node_count
        edges = ordered.sources * count + ordered.indices
        bits = np.isin((first + earlier) * count + first + later, edges)
        return {"sizes": ordered.sizes, "bits": bits}

    def decode(self, sequences):
        sizes = sequences["sizes"]
        graph, earlier, later = (each[sequences["bits"]] for each in pairs_of(sizes))
        first = (np.cumsum(sizes) - sizes)[graph]
        return Graphs.from_edges(sizes, first + earlier, first + later, directed=self.directed)
