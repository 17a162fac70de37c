"""Graphs divided into training, validation and test sets."""

from typing import NamedTuple

import numpy as np

from ggen.arrays import Bools, offsets
from ggen.graphs.batch import Graphs


class Splits(NamedTuple):
    """Graphs divided by their use."""

    train: Graphs
    val: Graphs | None = None
    test: Graphs | None = None

    def merged(self) -> Graphs:
        """All parts as one set, in their order."""
        return Graphs.concatenate([part for part in self if part is not None])


def part_of(graphs: Graphs, chosen: Bools) -> Graphs:
    """Like `graphs[chosen]`, by masks: indices would take more memory than the graphs do."""
    if chosen.all():
        return graphs
    sizes, entry_counts = graphs.sizes[chosen], graphs.entry_counts
    nodes, entries = chosen.repeat(graphs.sizes), chosen.repeat(entry_counts)
    node_ptr, indices = offsets(sizes), graphs.indices[entries]
    shift = (node_ptr[:-1] - graphs.node_ptr[:-1][chosen]).astype(np.int32)
    indices += shift.repeat(entry_counts[chosen])
    indptr = offsets(np.diff(graphs.indptr)[nodes])
    return graphs.carrying(nodes, entries, chosen, (node_ptr, indptr, indices))
