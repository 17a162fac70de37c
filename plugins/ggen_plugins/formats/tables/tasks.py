"""A table with a row for each task, and a column that lists the tasks which it waits for."""

import re
from dataclasses import replace

import numpy as np

from ggen.arrays import owners
from ggen.data import NONE, Direction, Draft
from ggen.support import quoted
from ggen_plugins.formats.tables import TableOptions, headers
from ggen_plugins.formats.tables.arrow import as_texts, text_array
from ggen_plugins.formats.tables.cells import Table
from ggen_plugins.formats.tables.edges import edge_draft

_NOTHING = {"", "-", "none", "null", "na", "n/a", "nan"}
_MARKS = re.compile(r"[,;|\n]")


def task_draft(table: Table, options: TableOptions) -> Draft | None:
    """Edges run from each dependency to its task. None if the table has no such column."""
    waits = headers.find_dependencies(table.names)
    are_edges = options.source or options.target or options.layout or options.lone_nodes
    if waits is None or are_edges or options.header:
        return None
    graph = headers.graph_column(table, options)
    keys = [] if graph is None else [graph]
    others = [index for index in range(len(table.names)) if index not in (waits, graph)]
    cells = table.columns[waits].to_pylist()
    if (task := _task_column(table, others, cells)) is None:
        raise table.source.error(
            f"no column names the tasks that {quoted(table.names[waits])} lists. If each row is an "
            "edge, name its ends with -o data.source=COLUMN -o data.target=COLUMN"
        )
    names = as_texts(table.identifiers(task)).to_pylist()
    known, has_spaces = set(names), any(" " in name for name in names)
    lists = [_dependencies(cell, known, has_spaces) for cell in cells]
    table.source.note(
        f"Each row is a task, named in {quoted(table.names[task])}, with edges to it from those "
        f"in {quoted(table.names[waits])}."
    )
    graphs = table.identifiers(*keys).to_pylist() if keys else [0] * len(names)
    rest = [index for index in others if index != task]
    # Where a task has a row for each of its dependencies, the other columns describe those.
    are_nodes = len(set(zip(graphs, names, strict=True))) == len(names) and bool(rest)
    lists = lists if are_nodes else [each or [""] for each in lists]
    rows = table[owners(np.array(list(map(len, lists)), np.int64))]
    edges = _part(rows, task, "target", keys + ([] if are_nodes else rest))
    sources = text_array([name for each in lists for name in each])
    edges = replace(edges, names=["source", *edges.names], columns=[sources, *edges.columns])
    named = NONE if graph is None else options.graph and table.names[graph]
    by_place = TableOptions(source="1", target="2", graph=named, direction=NONE, lone_nodes=True)
    nodes = _part(table, task, "id", keys + rest) if are_nodes else None
    return edge_draft(edges, by_place, nodes, Direction.DIRECTED)


def _task_column(table: Table, candidates: list[int], cells: list[object]) -> int | None:
    """The first of those that hold the most of the dependencies."""
    wanted = {name for cell in cells[:1000] for name in _dependencies(cell, set(), True)}
    wanted |= {word for name in wanted for word in name.split()}
    plain = [i for i in candidates if not headers.is_index(table.names[i]) and table.is_flat(i)]
    found = {i: len(wanted.intersection(as_texts(table.columns[i]).to_pylist())) for i in plain}
    best = max(found, key=found.__getitem__, default=None)
    return None if best is None or (wanted and not found[best] and len(found) > 1) else best


def _dependencies(cell: object, known: set[str], has_spaces: bool) -> list[str]:
    """From `a;b`, `a b` or Python's `['a', 'b']`, or from the list that a Parquet file holds."""
    if isinstance(cell, list):
        return [str(each) for each in cell if each is not None]
    if (text := "" if cell is None else str(cell)) in known:
        return [text]
    text = text[1:-1] if text[:1] + text[-1:] in ("[]", "{}", "()") else text
    parts = _MARKS.split(text if has_spaces else ",".join(text.split()))
    names = (part.strip().strip("'\"") for part in parts)
    return [name for name in names if name in known or name.lower() not in _NOTHING]


def _part(table: Table, first: int, name: str, others: list[int]) -> Table:
    names = [name, *(table.names[index] for index in others)]
    return replace(table, names=names, columns=[table.columns[i] for i in (first, *others)])
