"""Choosing how fine the blocks must be, and how far the edges reach, by trying.

Rewiring sees only a node's surroundings. Distances and communities come from these choices.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from numpy.random import Generator

from ggen.arrays import Floats, Ints
from ggen.graphs import Graphs
from ggen.graphs.algorithms import (
    assortativity,
    mean_clustering,
    modularity,
    path_length,
    triangles,
)
from ggen.support import in_parallel
from ggen_plugins.lookalike.blocks import partitions
from ggen_plugins.lookalike.blueprint import Blueprint, Survey
from ggen_plugins.lookalike.sampling import Sample, draw

_PATH_MISS = 0.035
"""The relative miss in path length that is good enough."""
_MISSES: dict[Callable[[Graphs], Floats], float] = {
    modularity: 0.012,
    mean_clustering: 0.012,
    assortativity: 0.02,
    lambda graphs: np.log(triangles(graphs.undirected) + 100): 0.04,
}
_TENSIONS, _SHORTCUTS, _HALVINGS = (0.3, 0.9), (0.005, 0.8), 4
_TRIAL_EDGES, _MOST_DRAWS = 30_000, 5
"""Small networks vary more, so a trial draws several, and a sample is the best of several."""
_PLAIN_MISS = 6
"""A trial whose first draw misses by this much needs no other."""
_ALL_EDGES = 10_000_000
"""Trials end once this many edges have been drawn."""


@dataclass(frozen=True)
class Rehearsal:
    blueprint: Blueprint
    origin: Ints
    """The real node of each profile."""
    path_miss: float
    """Positive if paths are too long."""
    miss: float
    """The worst of all, as a multiple of what is good enough."""
    overlap: float


def calibrated(network: Graphs, label: Ints, rng: Generator) -> Rehearsal:
    """With the coarsest blocks that are good enough, which give least away, or else the best."""
    survey = Survey.of(network, label)
    real = [measure(network)[0] for measure in _MISSES]
    affordable = _ALL_EDGES // (1 + network.edge_count)
    trials: list[Rehearsal] = []
    community = None
    for block in partitions(network.undirected, rng):
        community = block if community is None else community
        trials.append(_trial(network, real, *survey.blueprint(block, community), rng))
        if trials[-1].miss < 1 or len(trials) > affordable / 2:
            break
    best = min(trials, key=attrgetter("miss"))
    too_long = best.path_miss > 0
    knob, low, high = ("shortcuts", *_SHORTCUTS) if too_long else ("tension", *_TENSIONS)
    trials = [best]
    while abs(trials[-1].path_miss) > _PATH_MISS and len(trials) <= min(_HALVINGS, affordable):
        middle = (low * high) ** 0.5 if too_long else (low + high) / 2
        turned: dict[str, Any] = {knob: middle}
        trials.append(_trial(network, real, replace(best.blueprint, **turned), best.origin, rng))
        low, high = (middle, high) if (trials[-1].path_miss > 0) == too_long else (low, middle)
    return min(trials, key=attrgetter("miss"))


def closest_draw(blueprint: Blueprint, nodes: int, directed: bool, rng: Generator) -> Sample:
    """Like `draw`. A small network of the real size is drawn again if its paths are off."""
    if nodes != blueprint.nodes or _draws(blueprint) == 1:
        return draw(blueprint, nodes, directed, rng)
    drawn = []
    for _ in range(_draws(blueprint)):
        sample = draw(blueprint, nodes, directed, rng)
        drawn.append((abs(_path_miss(sample.graph, blueprint)), sample))
        if drawn[-1][0] < 1.5 * _PATH_MISS:
            break
    return min(drawn, key=itemgetter(0))[1]


def overlap(network: Graphs, sample: Graphs, counterpart: Ints) -> float:
    """The share of the edges of `network` that `sample` has, given the real node of each node."""
    count, plain = network.node_count, sample.undirected
    real = network.undirected.sources * count + network.undirected.indices
    drawn = counterpart[plain.sources] * count + counterpart[plain.indices]
    return len(np.intersect1d(real, drawn, assume_unique=True)) / max(len(real), 1)


def _trial(
    network: Graphs, real: list[float], blueprint: Blueprint, origin: Ints, rng: Generator
) -> Rehearsal:
    def measured(stream: Generator) -> list[float]:
        sample, row, _ = draw(blueprint, blueprint.nodes, False, stream)
        found = [measure(sample)[0] for measure in _MISSES]
        return [_path_miss(sample, blueprint), overlap(network, sample, origin[row]), *found]

    def rehearsal(draws: list[list[float]]) -> Rehearsal:
        path_miss, shared, *found = np.mean(draws, axis=0)
        misses = np.abs(np.subtract(found, real)) / list(_MISSES.values())
        miss = max(abs(path_miss) / _PATH_MISS, *misses)
        return Rehearsal(blueprint, origin, path_miss, miss, shared)

    first, *others = rng.spawn(_draws(blueprint))
    draws = [measured(first)]
    if rehearsal(draws).miss < _PLAIN_MISS:
        draws += in_parallel(measured, others)
    return rehearsal(draws)


def _draws(blueprint: Blueprint) -> int:
    return min(1 + _TRIAL_EDGES // (1 + blueprint.edges), _MOST_DRAWS)


def _path_miss(sample: Graphs, blueprint: Blueprint) -> float:
    real = blueprint.path_length
    return float(path_length(sample)[0] / real - 1) if real else 0.0
