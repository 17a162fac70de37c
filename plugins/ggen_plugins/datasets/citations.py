"""Ego networks of citation graphs. An edge runs from the cited paper to the one that cites it."""

from itertools import islice

import numpy as np
from numpy.random import Generator

from ggen.data import ego_nodes, induced, load
from ggen.graphs import Graphs
from ggen_plugins.datasets.downloads import Remote, fetch, on_github

_CITESEER = Remote(
    "citeseer/citeseer.cites",
    on_github("mark-koch/graph-rnn", "3ef0b8710244ea463258fc1dc6f123922dc4df9d")
    + "dataset/EGO/citeseer.cites",
    "cd9730630eaaa745058c2cd2cce6b9afb79ca71278a479aebec55f4cf5eb7f30",
)
_PAPERS = 2000
_RECENT_PAPERS = 300
_REFERENCE_CHANCES = (0.2, 0.35, 0.27, 0.12, 0.06)
"""Of citing none, one, ... four papers."""
_FOLLOW_CHANCE = 0.65


def citeseer_egos(
    rng: Generator, radius: int, least: int, most: int, graphs: int | None = None
) -> Graphs:
    return _some(_egos(_citeseer().undirected, radius, least, most), graphs, rng)


def citeseer_ego_dags(rng: Generator, graphs: int | None = None) -> Graphs:
    from ggen.graphs.algorithms import is_acyclic, isomorphism_classes

    egos = _egos(_citeseer(), 3, 7, 30)
    dags = egos[is_acyclic(egos)]
    return _some(dags[np.unique(isomorphism_classes(dags), return_index=True)[1]], graphs, rng)


def _citeseer() -> Graphs:
    """The largest weakly connected component, without loops."""
    from ggen.graphs.algorithms import component_roots

    network = load(
        fetch(_CITESEER), format="edges", directed=True, options={"columns": "none"}
    ).splits.train
    roots = component_roots(network)
    return induced(network, [np.flatnonzero(roots == np.bincount(roots).argmax())])


def _egos(network: Graphs, radius: int, least: int, most: int) -> Graphs:
    centres = range(network.node_count)
    return induced(network, list(ego_nodes(network, centres, radius, least, most)))


def _some(egos: Graphs, count: int | None, rng: Generator) -> Graphs:
    return egos.take(np.sort(rng.permutation(len(egos))[:count]))


def simulated_ego_dags(rng: Generator, graphs: int) -> Graphs:
    parts: list[Graphs] = []
    while (missing := graphs - sum(map(len, parts))) > 0:
        network = _citation_network(rng)
        # Few centres for each network, so that the ego networks seldom overlap.
        egos = ego_nodes(network, rng.permutation(_PAPERS).tolist(), 2, 7, 30)
        parts.append(induced(network, list(islice(egos, min(missing, _PAPERS // 20)))))
    # Numbered by age, the graphs would give a topological order away.
    return Graphs.concatenate(parts).shuffled(rng)


def _citation_network(rng: Generator) -> Graphs:
    """Each paper cites a recent one, and then often its neighbours too, which makes triangles."""
    neighbours: list[list[int]] = [[] for _ in range(_PAPERS)]
    edges = []
    counts = rng.choice(len(_REFERENCE_CHANCES), _PAPERS, p=_REFERENCE_CHANCES).tolist()
    for paper in range(1, _PAPERS):
        cited: list[int] = []
        for _ in range(counts[paper]):
            pool: range | list[int] = range(max(0, paper - _RECENT_PAPERS), paper)
            if cited and neighbours[cited[0]] and rng.random() < _FOLLOW_CHANCE:
                pool = neighbours[cited[0]]
            cited.append(pool[int(rng.random() * len(pool))])
        for old in dict.fromkeys(cited):
            neighbours[old].append(paper)
            neighbours[paper].append(old)
            edges.append((old, paper))
    return Graphs.from_edges([_PAPERS], *np.transpose(edges), directed=True)
