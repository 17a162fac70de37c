"""Clusters of like graphs. A large graph's cluster is decided first, together with its class.

A network that has to tell from the nodes so far what sort of graph it is building drifts, over
hundreds of nodes, to one middling sort. The cluster holds it to its choice.
"""

import numpy as np
from numpy.random import Generator

from ggen.arrays import Floats, Ints
from ggen.graphs import Graphs
from ggen.graphs.algorithms import transitivity

_UNITS = (0.5, 0.06, 0.04)
"""Differences that matter, in log size, log degree and transitivity."""
_ROUNDS = 20
_NEAR_SHARE = 1 / 16


def _traits(graphs: Graphs) -> Floats:
    sizes = graphs.sizes
    traits = np.log(sizes), np.log1p(2 * graphs.edge_counts / sizes), transitivity(graphs)
    return np.divide(np.column_stack(traits), _UNITS)


def find_centres(graphs: Graphs, most: int, rng: Generator) -> Floats:
    """By k-means, with no more than the graphs' variety calls for: finer ones invite memorising."""
    traits = _traits(graphs)
    variety = len(np.unique((traits - np.median(traits, axis=0)).round(), axis=0))
    centres: Floats = traits[rng.choice(len(traits), min(most, variety), replace=False)]
    # scipy's kmeans2 fails or warns on graphs that are all alike.
    for _ in range(_ROUNDS):
        nearest = _nearest(traits, centres)
        for cluster in np.unique(nearest):
            centres[cluster] = traits[nearest == cluster].mean(axis=0)
    return centres


def clusters_of(graphs: Graphs, centres: Floats) -> Ints:
    return _nearest(_traits(graphs), centres)


def _nearest(traits: Floats, centres: Floats) -> Ints:
    nearest: Ints = np.square(traits[:, None] - centres).sum(axis=2).argmin(axis=1)
    return nearest


def of_like_size(wanted: Ints, sizes: Ints, rng: Generator) -> Ints:
    """For each wanted size, the place of a random one of `sizes` that is equal, or else near.

    For a wanted size of 0, any will do.
    """
    order = sizes.argsort(kind="stable")
    first, last = (sizes[order].searchsorted(wanted, side) for side in ("left", "right"))
    reach = np.where(wanted, (first == last) * int(1 + _NEAR_SHARE * len(sizes)), len(sizes))
    return order[rng.integers((first - reach).clip(min=0), (last + reach).clip(max=len(sizes)))]
