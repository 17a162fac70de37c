"""Ego networks of citation graphs. An edge runs from the cited paper to the one that cites it."""

from itertools import islice

import numpy as np
from numpy.random import Generator

from ggen.data.cutting import ego_nodes, induced
from ggen.graphs import Graphs

_PAPERS = 2000
_RECENT_PAPERS = 300
_REFERENCE_CHANCES = (0.2, 0.35, 0.27, 0.12, 0.06)
"""Of citing none, one, ... four papers."""
_FOLLOW_CHANCE = 0.65


def simulated_ego_dags(rng: Generator, graphs: int) -> Graphs:
    parts: list[Graphs] = []
    while (missing := graphs - sum(map(len, parts))) > 0:
        network = _citation_network(rng)
        # Few centres for each network, so that the ego networks seldom overlap.
        egos = ego_nodes(network, rng.permutation(_PAPERS).tolist(), 2, 7, 30)
        parts.append(induced(network, list(islice(egos, min(missing, _PAPERS // 20)))))
    dags = Graphs.concatenate(parts)
    # Numbered by age, the graphs would give a topological order away.
    return dags.reordered(np.lexsort((rng.random(dags.node_count), dags.graph_of_node)))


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
