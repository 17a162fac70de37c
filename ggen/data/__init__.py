"""Graphs in and out: data sets, files, folders and Python objects.

Reading goes locate (`locating`), parse (a format plugin, or `objects`), normalise (`roles`,
`normalising`). `read`, `write` and the `to_` functions are for users, the rest for plugins.
"""

from ggen.data import limits
from ggen.data.cells import Cells, as_column, as_labels, guarded, unguarded
from ggen.data.cutting import ego_nodes, induced
from ggen.data.domains import StructureColumn, domain_of, structure_by_content, structure_by_name
from ggen.data.edge_lists import Builder, Direction, Draft, graph_identifiers, transposed
from ggen.data.export import (
    PlainGraph,
    arrow_array,
    dense_matrices,
    one_by_one,
    plain_graphs,
    to_arrow,
    to_numpy,
    to_pandas,
    to_polars,
    to_pyg,
    to_scipy,
)
from ggen.data.frames import Tables
from ggen.data.identifiers import descriptive_columns
from ggen.data.locating import is_member, plain_name, resolved_options
from ggen.data.objects import matrix_draft
from ggen.data.paths import protect_inputs
from ggen.data.reading import load, read, read_splits
from ggen.data.source import NONE, DataOptions, Source
from ggen.data.target import Target
from ggen.data.writing import write, write_batches

__all__ = [
    "NONE",
    "Builder",
    "Cells",
    "DataOptions",
    "Direction",
    "Draft",
    "PlainGraph",
    "Source",
    "StructureColumn",
    "Tables",
    "Target",
    "arrow_array",
    "as_column",
    "as_labels",
    "dense_matrices",
    "descriptive_columns",
    "domain_of",
    "ego_nodes",
    "graph_identifiers",
    "guarded",
    "induced",
    "is_member",
    "limits",
    "load",
    "matrix_draft",
    "one_by_one",
    "plain_graphs",
    "plain_name",
    "protect_inputs",
    "read",
    "read_splits",
    "resolved_options",
    "structure_by_content",
    "structure_by_name",
    "to_arrow",
    "to_numpy",
    "to_pandas",
    "to_polars",
    "to_pyg",
    "to_scipy",
    "transposed",
    "unguarded",
    "write",
    "write_batches",
]
