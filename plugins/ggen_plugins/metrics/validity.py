"""Checks of single graphs, and the shares of a set that are valid, unique and novel.

All checks but `is_acyclic` and `is_tree` look at the underlying undirected graph. The floor of a
share is the reference's own.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ggen import CheckSpec
from ggen.arrays import Bools, offsets, ranges
from ggen.evaluation import LeftOut, Score, Trial, Twins, find_check, wilson_interval
from ggen.graphs import Graphs
from ggen.graphs.algorithms import is_acyclic, is_bipartite, is_connected, isomorphism_classes
from ggen.support import warn
from ggen_plugins.metrics.options import TwinOptions, ValidityOptions

__all__ = ["is_acyclic", "is_bipartite", "is_connected"]
"""The checks that come straight from the core."""


def is_tree(graphs: Graphs) -> Bools:
    """Edges may point either way, but a mutual pair is a cycle."""
    return is_connected(graphs) & np.equal(graphs.edge_counts, graphs.sizes - 1)


def is_lobster(graphs: Graphs) -> Bools:
    """A tree of which at most a path remains after its leaves are removed twice."""
    plain = graphs.undirected
    sources, degrees = plain.sources, plain.degrees
    for _ in range(2):
        inner = degrees > 1
        kept = inner[sources] & inner[plain.indices]
        degrees = np.bincount(sources[kept], minlength=plain.node_count)
    forks = np.bincount(plain.graph_of_node[degrees > 2], minlength=len(plain))
    return is_tree(graphs) & np.equal(forks, 0)


def is_planar(graphs: Graphs) -> Bools:
    import rustworkx

    plain = graphs.undirected
    sources, targets, _ = plain.edges()
    local, bounds = plain.local_numbers, offsets(plain.edge_counts)
    sources, targets = local[sources], local[targets]
    # The smallest obstacle, K3,3, has nine edges; Euler's formula bounds them from above.
    planar = plain.edge_counts < 9
    for index in np.flatnonzero(~planar & (plain.edge_counts <= 3 * plain.sizes - 6)):
        own = slice(bounds[index], bounds[index + 1])
        graph = rustworkx.PyGraph()
        graph.extend_from_edge_list(
            list(zip(sources[own].tolist(), targets[own].tolist(), strict=True))
        )
        planar[index] = rustworkx.is_planar(graph)
    return planar


def is_grid(graphs: Graphs) -> Bools:
    """A whole rectangular lattice with both sides at least 2."""
    plain = graphs.undirected.unlabelled()
    # An a × b grid has ab nodes and 2ab - a - b edges, which gives its sides.
    both = 2 * plain.sizes - plain.edge_counts
    gap = np.sqrt(np.maximum(both**2 - 4 * plain.sizes, 0)).round().astype(np.int64)
    short = (both - gap) // 2
    grid: Bools = (short >= 2) & np.equal(short * (both - short), plain.sizes)
    candidates = plain[grid]
    shapes, shape_of = np.unique([candidates.sizes, short[grid]], axis=1, return_inverse=True)
    sizes, widths = shapes
    nodes, local, width = np.arange(sizes.sum()), ranges(0, sizes), widths.repeat(sizes)
    across, down = local % width > 0, local >= width
    ideals = Graphs.from_edges(
        sizes,
        np.append(nodes[across], nodes[down]),
        np.append(nodes[across] - 1, (nodes - width)[down]),
    )
    classes = isomorphism_classes(Graphs.concatenate([ideals, candidates]))
    grid[grid.copy()] = classes[len(ideals) :] == classes[shape_of.ravel()]
    return grid


def validity(trial: Trial, options: ValidityOptions) -> Score:
    checks, sides = _checks(trial, options), (trial.generated, trial.subsample(trial.reference))
    valid, real = (trial.passes_all(checks, side) for side in sides)
    return Score.share(valid, real, **_about_checks(checks), **trial.faults(checks))


def uniqueness(trial: Trial, options: TwinOptions) -> Score:
    twins, settings = _among(trial, trial.repeats, options)
    return _share_without_twins(trial, twins, **settings)


def novelty(trial: Trial, options: TwinOptions) -> Score:
    twins, settings = _among(trial, trial.copies, options)
    return _novel_share(trial, twins, **settings)


def _among(
    trial: Trial, twins: Callable[[Graphs], Twins], options: TwinOptions
) -> tuple[Callable[[Graphs], Twins], dict[str, Any]]:
    def of_valid(graphs: Graphs) -> Twins:
        if not (valid := trial.passes_all(_checks(trial, ValidityOptions()), graphs)).any():
            raise LeftOut("there are no valid graphs")
        return Twins(*(each[valid] for each in twins(graphs)))

    if options.among == "all":
        return twins, {}
    return of_valid, {"meaning": "Uniqueness and novelty are shares of the valid graphs."}


def valid_unique_novel(trial: Trial, options: ValidityOptions) -> Score:
    checks = _checks(trial, options)

    def failures(graphs: Graphs) -> Twins:
        invalid = ~trial.passes_all(checks, graphs)
        pairs = zip(trial.repeats(graphs), trial.copies(graphs), strict=True)
        return Twins(*(invalid | repeats | copies for repeats, copies in pairs))

    return _novel_share(trial, failures, **_about_checks(checks))


def _checks(trial: Trial, options: ValidityOptions) -> list[str]:
    """Those that the user lists for either metric. Or else those that define the real graphs."""
    given = [options, *(metric.options for metric in trial.selection.metrics)]
    for each in given:
        if isinstance(each, ValidityOptions) and each.checks is not None:
            return each.names
    return list(filter(trial.defines, trial.selection.checks))


def _about_checks(checks: list[str]) -> dict[str, Any]:
    def wording(spec: CheckSpec[Any]) -> str:
        if spec.needs:  # Such a check, as of molecules, is not understood from its name.
            return f"that {spec.summary.removeprefix('Check: ').rstrip('.')}"
        return f"true to the learnt {spec.name}" if spec.learn else spec.predicate or spec.name

    meaning = f"Valid means {', '.join(wording(find_check(name)) for name in checks)}."
    if not checks:
        meaning = "No check applies: all are valid, so validity says nothing here."
    return {"checks": checks, "meaning": meaning}


def _novel_share(trial: Trial, twins: Callable[[Graphs], Twins], **settings: Any) -> Score:
    if trial.train is not None:
        return _share_without_twins(trial, twins, **settings, against="train")
    warn("No training graphs were given, so new means absent from the reference.")
    return _share_without_twins(trial, twins, has_floor=False, **settings, against="reference")


def _share_without_twins(
    trial: Trial, twins: Callable[[Graphs], Twins], *, has_floor: bool = True, **settings: Any
) -> Score:
    """A graph that the search left undecided must not flatter the share, so it counts as a twin.

    The interval reaches up to what the share would be if none of those were.
    """
    proven, possible = twins(trial.generated)
    reference = ~twins(trial.subsample(trial.reference)).possible if has_floor else None
    settings |= {"isomorphism": "exact", "labels": list(trial.common_labels)}
    if undecided := int((possible & ~proven).sum()):
        settings |= {"isomorphism": "bounded", "undecided": undecided}
    score = Score.share(~possible, reference, **settings)
    low, high = (wilson_interval(float((~t).mean()), len(t)) for t in (possible, proven))
    return replace(score, interval=(low[0], high[1]))
