"""Cutting many small graphs out of a large one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ggen._support.text import counted
from ggen.arrays import Bools, Ints, offsets, owners, ranges
from ggen.data.source import Source
from ggen.graphs import Graphs

_TRIES_PER_SUBGRAPH = 100
_STEPS_PER_NODE = 50
_RESTART_CHANCE = 0.15


def cut(graphs: Graphs, source: Source, rng: np.random.Generator) -> Graphs:
    """The subgraphs that the options of `source` ask for, around distinct random nodes."""
    return _cut(graphs, np.arange(graphs.node_count), source.options.cut_count, "", source, rng)


def cut_apart(
    graphs: Graphs, share: float, source: Source, rng: np.random.Generator
) -> dict[str, Graphs]:
    """Training and test subgraphs that have no node in common. The test gets about `share`."""
    held = _test_region(graphs, share, rng)
    entries = np.flatnonzero(held[graphs.sources] == held[graphs.indices])
    indptr = offsets(np.bincount(graphs.sources[entries], minlength=graphs.node_count))
    apart = graphs.carrying(None, entries, None, (graphs.node_ptr, indptr, graphs.indices[entries]))
    total = source.options.cut_count
    tests = max(1, round(share * total))
    regions = {
        "train": (np.flatnonzero(~held), max(1, total - tests), " in the region for training"),
        "test": (np.flatnonzero(held), tests, " in the region that is held out for testing"),
    }
    return {name: _cut(apart, *region, source, rng) for name, region in regions.items()}


def _test_region(graphs: Graphs, share: float, rng: np.random.Generator) -> Bools:
    """Random communities, since few edges run between those and so few are lost to either side."""
    from ggen.graphs.algorithms import communities

    community = communities(graphs)
    if len(np.unique(community)) == 1:
        community = np.arange(graphs.node_count)
    sizes = np.bincount(community)
    chosen, room = np.zeros(len(sizes), np.bool_), share * graphs.node_count
    for each in rng.permutation(np.flatnonzero(sizes)).tolist():
        if sizes[each] < 2 * room:
            chosen[each], room = True, room - sizes[each]
    if sizes[chosen].sum() < share * graphs.node_count / 2:
        chosen[np.where(chosen | (sizes == 0), np.inf, sizes).argmin()] = True
    if chosen[community].all():
        chosen[sizes.argmax()] = False
    return chosen[community]


def _cut(
    graphs: Graphs, region: Ints, count: int, where: str, source: Source, rng: np.random.Generator
) -> Graphs:
    options = source.options
    least, most = options.cut_min_nodes, options.cut_max_nodes
    if least > most:
        raise source.error(f"data.cut_min_nodes={least} is more than data.cut_max_nodes={most}")
    starts = rng.permutation(region)[: _TRIES_PER_SUBGRAPH * count].tolist()
    if options.cut == "ego":
        what = f"ego network of radius {options.cut_radius}"
        node_sets = ego_nodes(graphs, starts, options.cut_radius, least, most)
    else:
        what = "random walk"
        node_sets = _walk_nodes(graphs, starts, least, most, rng)
    found = list(islice(node_sets, count))
    if len(graphs) and not found:
        remedy = "data.cut_radius, or cut with -o data.cut=walk" if options.cut == "ego" else ""
        raise source.error(
            f"no {what}{where} has {least} to {most} nodes. "
            f"Change data.cut_min_nodes, data.cut_max_nodes{' or ' * bool(remedy)}{remedy}"
        )
    source.note(
        f"Cut {counted(len(found), 'subgraph')}{where}, "
        f"each one {what} with {least} to {most} nodes.",
        assumed=False,
    )
    pieces = induced(graphs, found)
    if graphs.names is not None:
        return pieces
    return replace(pieces, names=graphs.local_numbers[_joined(found)].astype(str).astype(object))


def ego_nodes(
    graphs: Graphs, centres: Iterable[int], radius: int, least: int, most: int
) -> Iterator[Ints]:
    """The nodes within `radius` of each centre, ignoring direction, if their number fits."""
    plain = graphs.undirected
    for centre in centres:
        ball = rim = np.array([centre])
        for _ in range(radius):
            degrees = plain.degrees[rim]
            if degrees.max() >= most:
                ball = ball[:0]
                break
            rim = np.setdiff1d(plain.indices[ranges(plain.indptr[rim], degrees)], ball)
            ball = np.append(ball, rim)
            if not len(rim) or len(ball) > most:
                break
        if least <= len(ball) <= most:
            yield np.sort(ball)


def induced(graphs: Graphs, node_sets: Sequence[Ints]) -> Graphs:
    """The subgraph on each set of ascending batch-wide node numbers, with its labels and names."""
    entries, targets, degrees = [], [], []
    node_ptr = offsets([len(nodes) for nodes in node_sets])
    for nodes, first in zip(node_sets, node_ptr, strict=False):
        leaving = ranges(graphs.indptr[nodes], graphs.degrees[nodes])
        ends = graphs.indices[leaving]
        places = nodes.searchsorted(ends)
        inside = nodes.take(places, mode="clip") == ends
        entries.append(leaving[inside])
        targets.append(places[inside] + first)
        degrees.append(np.bincount(owners(graphs.degrees[nodes])[inside], minlength=len(nodes)))
    nodes = _joined(node_sets)
    structure = (node_ptr, offsets(_joined(degrees)), _joined(targets).astype(np.int32))
    origins = graphs.graph_of_node[nodes[node_ptr[:-1]]]
    return graphs.carrying(nodes, _joined(entries), origins, structure)


def _walk_nodes(
    graphs: Graphs, starts: Iterable[int], least: int, most: int, rng: np.random.Generator
) -> Iterator[Ints]:
    """Walks that ignore direction and now and then go back to a node that they have seen."""
    from ggen.graphs.algorithms import component_sizes

    plain = graphs.undirected
    within_reach = component_sizes(plain)
    for start in starts:
        if within_reach[start] < least:
            continue
        size = int(rng.integers(least, min(most, within_reach[start]) + 1))
        node, seen, visited = start, {start}, [start]
        for _ in range(_STEPS_PER_NODE * size):
            if len(seen) == size:
                break
            if rng.random() < _RESTART_CHANCE:
                node = visited[int(rng.random() * len(visited))]
            node = int(plain.indices[plain.indptr[node] + int(rng.random() * plain.degrees[node])])
            if node not in seen:
                seen.add(node)
                visited.append(node)
        if len(seen) >= least:
            yield np.sort(visited)


def _joined(parts: Sequence[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *parts])
