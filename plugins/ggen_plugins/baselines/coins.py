"""Counts to fit by, and coin flips to draw by, in time that grows with the edges."""

import numpy as np
from numpy.random import Generator

from ggen.arrays import Floats, Ints
from ggen.compiled import compiled
from ggen.graphs import Graphs


def totals(graphs: Graphs, of_nodes: Ints | Floats) -> Floats:
    """For each graph, the sum of its nodes' values."""
    return np.bincount(graphs.graph_of_node, of_nodes, len(graphs)).astype(np.float64)


def wedges(graphs: Graphs) -> Floats:
    """Paths of two edges in each undirected graph."""
    return totals(graphs, graphs.degrees * (graphs.degrees - 1) / 2)


def triangles(graphs: Graphs) -> Floats:
    """Triangles in each undirected graph."""
    sources, targets, _ = graphs.edges()
    # Edges that point towards the higher degree keep a hub from squaring the work.
    turned = graphs.degrees[sources] > graphs.degrees[targets]
    ends = np.where(turned, targets, sources), np.where(turned, sources, targets)
    upward = Graphs.from_edges(graphs.sizes, *ends, directed=True).adjacency()
    return totals(graphs, np.asarray((upward @ upward).multiply(upward).sum(axis=1)).ravel())


def successes(trials: Ints, chances: Floats, rng: Generator) -> tuple[Ints, Ints]:
    """Flip `trials[g]` coins for each group g. Gives the group and the number of each head."""
    heads = _skip(trials.astype(np.int64), np.minimum(chances, 1.0).astype(np.float64), rng)
    return heads[0::2], heads[1::2]


@compiled
def _skip(trials: Ints, chances: Floats, rng: Generator) -> Ints:
    """The gaps between heads are geometric, so tails cost nothing."""
    heads = []
    for group in range(len(trials)):
        rate, flip = -np.log1p(-chances[group]), -1
        while rate > 0:
            tails = -np.log1p(-rng.random()) / rate
            if tails >= trials[group] - flip - 1:
                break
            flip += 1 + int(tails)
            heads.append(group)
            heads.append(flip)
    return np.array(heads, np.int64)
