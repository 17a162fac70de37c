"""Graphs in and out: data sets, files, folders and Python objects.

`read` and `write` are for users. `Source`, `Draft`, `Builder`, `Target` and `plain_graphs` are
what a format plugin works with.
"""

from ggen.data.builder import Builder
from ggen.data.draft import Direction, Draft
from ggen.data.export import to_numpy, to_pyg, to_scipy
from ggen.data.options import DataOptions
from ggen.data.plain import PlainGraph, plain_graphs
from ggen.data.planning import resolved_options
from ggen.data.reading import read, read_splits
from ggen.data.source import Source
from ggen.data.target import Target
from ggen.data.writing import check_writable, write, write_batches

__all__ = [
    "Builder",
    "DataOptions",
    "Direction",
    "Draft",
    "PlainGraph",
    "Source",
    "Target",
    "check_writable",
    "plain_graphs",
    "read",
    "read_splits",
    "resolved_options",
    "to_numpy",
    "to_pyg",
    "to_scipy",
    "write",
    "write_batches",
]
