"""Batches of graphs as flat arrays, with their columns."""

from ggen.graphs.batch import Graphs, once_for_each_batch
from ggen.graphs.columns import (
    MISSING,
    Column,
    Columns,
    Labels,
    Numbers,
    column_of,
    holders_of,
    is_common,
)
from ggen.graphs.splits import Splits
from ggen.schema import GRAPH_ID, LEVELS, WEIGHT, Field, Kind, Level, Schema

__all__ = [
    "GRAPH_ID",
    "LEVELS",
    "MISSING",
    "WEIGHT",
    "Column",
    "Columns",
    "Field",
    "Graphs",
    "Kind",
    "Labels",
    "Level",
    "Numbers",
    "Schema",
    "Splits",
    "column_of",
    "holders_of",
    "is_common",
    "once_for_each_batch",
]
