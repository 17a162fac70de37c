"""Graphs divided by their use."""

from typing import NamedTuple

from ggen.graphs.batch import Graphs


class Splits(NamedTuple):
    train: Graphs
    val: Graphs | None = None
    test: Graphs | None = None

    def merged(self) -> Graphs:
        return Graphs.concatenate([part for part in self if part is not None])
