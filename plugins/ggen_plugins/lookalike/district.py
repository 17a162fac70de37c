"""A district: one network of about the real size. Its stubs are matched, rewired and connected."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ggen.arrays import Array, Floats, Ints, offsets, owners, ranges, ratio
from ggen_plugins.lookalike.blocks import centres, merged, numbered
from ggen_plugins.lookalike.blueprint import (
    Blueprint,
    classes_of,
    end_degrees,
    mixing_cells,
    per_triangle,
)
from ggen_plugins.lookalike.layout import Seating
from ggen_plugins.lookalike.rewiring import LENGTH, TIES, Errors, Nodes, survey, sweep
from ggen_plugins.lookalike.stubs import (
    PORTS,
    Stubs,
    connect,
    edge_triangles,
    random_state,
    simplified,
)

_WORK = 200
"""The stubs that a sweep looks at, for each edge."""
_INSISTENCE = 0.25
_WIDENINGS = (1, 1, 2, 4, 16)
# Weights of the errors, beside 1 for a node's triangles and for a cell of a mixing table.
_TRIANGLES, _CLUSTERING, _ASSORTATIVITY, _HOMOPHILY, _LENGTH = 15, 40, 30, 100, 10
_TIES, _BACKWARD = np.array([1, 1, 3]), 4


def wire(blueprint: Blueprint, layout: Seating, sweeps: int, rng: Generator) -> tuple[Stubs, Ints]:
    """The graph, and the stubs of the edges that its connectedness can spare, weakest first."""
    block, profiles = layout.block, layout.profiles
    stubs = simplified(_matched(layout, blueprint.shortcuts, rng), block, rng)
    degree = np.diff(stubs.indptr)
    nodes = Nodes(
        block,
        profiles.core.astype(np.int64),
        profiles.hops,
        profiles.depth,
        layout.label,
        classes_of(degree, layout.label),
        per_triangle(degree),
        _places(layout, rng),
    )
    length = (1 - blueprint.tension) * survey(stubs, nodes, np.zeros((len(block), TIES)))
    bounds = stubs.indptr[offsets(np.bincount(block))]
    # Half of the work goes evenly to the nodes, as each counts the same for the mean clustering.
    allowance = (_WORK / 4 * (degree + degree.mean() * (degree > 0))).astype(np.int64)
    work, near, state = np.zeros_like(block), np.zeros(len(block), np.int8), random_state(rng)
    # The second round mends what connecting the pieces of the first has spoilt.
    for insistence in (0, _INSISTENCE):
        errors, overstated = _errors(blueprint, layout, stubs, nodes, length), np.zeros(LENGTH)
        for _ in range(sweeps // 2):
            work += allowance
            sweep(stubs, nodes, errors, bounds, work, near, state)
            # An error that stays is overstated more and more, as in the method of multipliers.
            # Greater weights would do the same, but forbid the swaps that other errors need.
            step = insistence * (errors.totals[:LENGTH, 0] - overstated)
            errors.totals[:LENGTH, 0] += step
            overstated += step
        spare = connect(stubs, layout.component[-1] + 1, _groupings(layout, nodes, rng), rng)
    return stubs, spare


def _groupings(layout: Seating, nodes: Nodes, rng: Generator) -> Iterator[Ints]:
    """Ever wider groups in which to connect pieces. A swap in a wide one makes a shortcut."""
    yield numbered(layout.block, *nodes.classes.T)
    sizes, links = np.bincount(layout.block), layout.links
    for factor in _WIDENINGS:
        yield merged(links[:2], links[4], sizes, factor * sizes, rng)[layout.block]
    yield layout.component


def _matched(layout: Seating, shortcuts: float, rng: Generator) -> Stubs:
    """The edges that the links ask for, with each end at a random stub of its block."""
    profiles, links = layout.profiles, layout.links
    blocks, ports = np.split(links[:4].repeat(links[4], axis=1), 2)
    in_largest = layout.component[offsets(np.bincount(layout.block))[blocks[0]]] == 0
    for way in np.unique(links[3]):
        between = np.flatnonzero((blocks[0] != blocks[1]) & (ports[1] == way) & in_largest)
        moved = rng.permutation(between)[: round(shortcuts * len(between))]
        blocks[1, moved] = blocks[1, np.roll(moved, 1)]
    wanted = (blocks * PORTS + ports).ravel()
    counts = profiles.degrees.ravel()
    node, port = np.divmod(owners(counts), PORTS)
    group = layout.block[node] * PORTS + port
    demand = np.bincount(wanted, minlength=(layout.block[-1] + 1) * PORTS)
    supply = np.bincount(group, minlength=len(demand))

    # Profiles were dealt at random, so a block has a few stubs too many or too few. The last in
    # this order are dropped or doubled, and those of leaves come first.
    order = _within(
        group, rng.random(len(node)) ** (1 / np.clip(profiles.degree - 1, 0.1, 4))[node]
    )
    turn, available = ranges(0, demand), supply.repeat(demand)
    turn = np.where(turn < available, turn, (-1 - turn) % available)
    taken = order[offsets(supply)[:-1].repeat(demand) + turn]

    # The edges inside a block go to each node's own share of inner stubs.
    along = (ranges(0, counts) + rng.random(len(node))) / counts.repeat(counts)
    outwardness = (1 + along - profiles.inner[node]) / 2
    leaves = np.tile(blocks[0] != blocks[1], 2)
    ends = np.empty(len(wanted), np.int64)
    places = _within(wanted, (leaves + rng.random(len(wanted))) / 2)
    ends[places] = node[taken[_within(group[taken], outwardness[taken])]]
    return Stubs.of(len(layout.block), ends.reshape(2, -1), ports)


def _within(groups: Ints, shares: Floats) -> Ints:
    """The order by group, and within each by a share from 0 to 1."""
    return np.argsort(2 * groups + shares)


def _places(layout: Seating, rng: Generator) -> Floats:
    """A block is a disc with one node for each unit of area."""
    block, sizes = layout.block, np.bincount(layout.block)
    radius = np.sqrt(sizes / np.pi)[block]
    spot = radius * np.sqrt(rng.random(len(block))) * np.exp(2j * np.pi * rng.random(len(block)))
    middle = centres(layout.links[:2], len(sizes), rng)[block]
    return np.column_stack([spot.real, spot.imag, middle, radius])


def _errors(
    blueprint: Blueprint, layout: Seating, stubs: Stubs, nodes: Nodes, length: float
) -> Errors:
    """Counts are weighed as in a chi-squared test, by the inverse of their targets."""
    profiles, degree, pairs = layout.profiles, np.diff(stubs.indptr), stubs.pairs()
    ends, edges = stubs.owner[pairs], max(pairs.shape[1], 1)
    triangles = np.bincount(stubs.owner, edge_triangles(stubs), len(degree)) / 2
    clustering = profiles.triangles * per_triangle(profiles.degree)
    wanted, total = ratio(clustering, nodes.per_triangle), profiles.triangles.sum() / 3
    # Where a swap moves many triangles, the errors that count edges would otherwise be drowned.
    unit = 1 + 0.75 * total / edges

    ties = -np.stack([nodes.core, (profiles.inner * degree).round(), nodes.hops > 0], axis=1)
    excess_length = survey(stubs, nodes, ties) - length

    size = max(blueprint.mixing[2:4].max(initial=0), nodes.classes.max()) + 1
    mixing = np.zeros((2, 2, size, size))
    mixing[tuple(blueprint.mixing[:4])] = blueprint.mixing[4] * edges / max(blueprint.edges, 1)
    cells = mixing_cells(nodes.classes, ends, stubs.port[pairs[0]])
    found = np.bincount(np.ravel_multi_index(tuple(cells), mixing.shape), minlength=mixing.size)

    mean, variance = end_degrees(degree)
    products = degree[ends].prod(axis=0).sum()
    products -= edges * (mean**2 + blueprint.assortativity * variance)
    totals = [
        (triangles.sum() / 3 - total, _TRIANGLES / (total + 1)),
        (triangles @ nodes.per_triangle - clustering.sum(), _CLUSTERING / (clustering.sum() + 1)),
        (products, _ASSORTATIVITY * unit / edges / variance**2 if variance else 0),
        (
            np.equal(*nodes.label[ends]).sum() - blueprint.homophily * edges,
            _HOMOPHILY * unit / edges,
        ),
        (excess_length, _LENGTH * edges / length**2 if blueprint.tension and length else 0),
    ]
    return Errors(
        _weighed(triangles - wanted, 1 / (wanted + 2)),
        _weighed(ties, unit * _TIES),
        _weighed(found.reshape(mixing.shape) - mixing, unit / (mixing + 2)),
        np.array(totals),
        float(_BACKWARD * unit * (nodes.depth != 1).any()),
    )


def _weighed(errors: Array, weights: Array) -> Floats:
    return np.ascontiguousarray(np.stack(np.broadcast_arrays(errors, weights), axis=-1))
