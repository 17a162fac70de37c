"""Recipes for undirected graphs. Each draws a graph as its size and an array of (u, v) rows."""

from collections.abc import Callable, Iterable
from functools import wraps
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from ggen.arrays import Ints, offsets, owners
from ggen.graphs import Graphs

_Drawn: TypeAlias = tuple[int, Ints]


def _batch(drawn: Iterable[_Drawn]) -> Graphs:
    sizes, edges = zip(*drawn, strict=True)
    shifted = np.concatenate([e + first for e, first in zip(edges, offsets(sizes), strict=False)])
    return Graphs.from_edges(sizes, *shifted.T)


def _repeated(draw: Callable[..., _Drawn]) -> Callable[..., Graphs]:
    @wraps(draw)
    def draw_many(rng: Generator, *arguments: Any, graphs: int) -> Graphs:
        return _batch(draw(rng, *arguments) for _ in range(graphs))

    return draw_many


def grids(_: Generator, least: int, most: int) -> Graphs:
    return _batch(_grid(*sides) for sides in product(range(least, most + 1), repeat=2))


def _grid(rows: int, columns: int) -> _Drawn:
    nodes = np.arange(rows * columns).reshape(rows, columns)
    starts, ends = np.append(nodes[:-1], nodes[:, :-1]), np.append(nodes[1:], nodes[:, 1:])
    return nodes.size, np.column_stack([starts, ends])


@_repeated
def communities(rng: Generator, least: int, most: int, density: float) -> _Drawn:
    size = int(rng.integers(least, most + 1))
    half = size // 2
    inside = _blocks(rng, np.array([half, size - half]), density, 0)
    bridges = rng.choice(half * (size - half), max(1, round(0.05 * size)), replace=False)
    return size, np.vstack([inside, np.column_stack([bridges % half, half + bridges // half])])


@_repeated
def block_models(rng: Generator) -> _Drawn:
    sizes = rng.integers(20, 41, rng.integers(2, 6))
    return int(sizes.sum()), _blocks(rng, sizes, 0.3, 0.005)


def _blocks(rng: Generator, sizes: Ints, inside: float, between: float) -> Ints:
    block = owners(sizes)
    chance = np.where(block[:, None] == block, inside, between)
    return np.argwhere(np.triu(rng.random(chance.shape) < chance, 1))


@_repeated
def barabasi_albert(rng: Generator) -> _Drawn:
    size, links = int(rng.integers(100, 201)), 4
    # Every edge lists both its ends here, so a uniform pick is in proportion to degree.
    ends = [end for old in range(links) for end in (old, links)]
    for node in range(links + 1, size):
        chosen: dict[int, None] = {}
        while len(chosen) < links:
            chosen[ends[int(rng.random() * len(ends))]] = None
        ends += [end for old in chosen for end in (old, node)]
    return size, np.reshape(ends, (-1, 2))


@_repeated
def planar(rng: Generator) -> _Drawn:
    from scipy.spatial import Delaunay

    size = 64
    triangles = Delaunay(rng.random((size, 2))).simplices
    return size, triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


@_repeated
def trees(rng: Generator) -> _Drawn:
    """Aldous's construction of a uniform labelled tree, before its nodes are shuffled."""
    size = 64
    nodes = np.arange(1, size)
    parents = np.minimum(nodes - 1, rng.integers(size, size=size - 1))
    return size, rng.permutation(size)[np.column_stack([parents, nodes])]


@_repeated
def lobsters(rng: Generator) -> _Drawn:
    chance = 0.7
    while True:
        spine = int(rng.integers(1, 161))
        hips = np.flatnonzero(rng.random(spine) < chance)
        knees = spine + np.flatnonzero(rng.random(len(hips)) < chance)
        parents = np.concatenate([np.arange(spine - 1), hips, knees])
        if 10 <= (size := len(parents) + 1) <= 100:
            return size, np.column_stack([parents, np.arange(1, size)])
