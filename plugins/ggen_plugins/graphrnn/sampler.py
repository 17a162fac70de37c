"""Samples many sequences at once, node by node."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ggen.arrays import Array, Bools, Ints, NamedArrays, offsets
from ggen.protocols import Request


class RowSampler(Protocol):
    """The network's state for some growing graphs."""

    def next_rows(self, rows: Array, entries: int) -> Array:
        """Read their last rows. Gives [graphs, 1 + entries]: whether each goes on, and how."""

    def keep(self, kept: Bools) -> None:
        """Forget the other graphs."""


def sample(
    start: Callable[[int], RowSampler], width: int, request: Request, limit: int
) -> NamedArrays:
    """With `nodes`, no graph may end before the least, and all end at the most."""
    count, (least, most) = request.count, request.nodes or (1, limit)
    sampler, row = start(count), np.zeros((count, width), np.uint8)
    sizes, growing = np.zeros(count, np.int64), np.arange(count)
    written: list[tuple[Ints, Array]] = []
    for size in range(1, most + 1):
        sizes[growing] = size
        written.append((growing, row))
        entries = min(size, width)
        drawn = sampler.next_rows(row, entries)
        if size >= least and not (stays := drawn[:, 0] > 0).all():
            growing, drawn = growing[stays], drawn[stays]
            sampler.keep(stays)
        if not len(growing):
            break
        row = np.zeros((len(growing), width), np.uint8)
        row[:, :entries] = drawn[:, 1:]
    rows, starts = np.empty((sizes.sum(), width), np.uint8), offsets(sizes)
    for position, (graphs, their_rows) in enumerate(written):
        rows[starts[graphs] + position] = their_rows
    return {"sizes": sizes, "rows": rows}
