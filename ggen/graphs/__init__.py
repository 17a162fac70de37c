"""Batches of graphs as flat arrays."""

from ggen.graphs.batch import Graphs
from ggen.graphs.labels import Labels
from ggen.graphs.splits import Splits

__all__ = ["Graphs", "Labels", "Splits"]
