"""Tables in memory as input: pandas, Polars and Arrow, and plain lists of edges."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ggen._support.text import listed, quoted
from ggen.arrays import Array, Ints
from ggen.data.cells import as_column
from ggen.data.domains import structure_by_content, structure_by_name
from ggen.data.edge_lists import Direction, Draft, graph_identifiers, transposed
from ggen.data.source import NONE, Source
from ggen.graphs import GRAPH_ID, MISSING, WEIGHT, Column, Graphs, Labels, Numbers
from ggen.graphs.columns import joined, picked

_Table: TypeAlias = dict[str, Column]
_ENDS = (("source", "target"), ("src", "dst"), ("from", "to"), ("u", "v"), ("parent", "child"))
_GRAPH = ("graph", GRAPH_ID)
_OTHER_GRAPH = ("workflow", "workflow_id", "dag", "dag_id")
_SAMPLE_ROWS = 50
_NODE = ("node", "id", "node_id", "name")


class Tables(NamedTuple):
    """A set of graphs as three tables of one library, joined by their column `graph`."""

    nodes: Any
    """`graph`, `node`, and the nodes' labels and columns."""
    edges: Any
    """`graph`, `source`, `target`, and the edges' labels and columns."""
    graphs: Any
    """`graph`, `directed`, and the graphs' classes and columns."""


def is_frame(value: object) -> bool:
    """Whether this is a table of pandas, Polars or Arrow."""
    return hasattr(type(value), "__arrow_c_stream__") and hasattr(type(value), "columns")


def are_tables(value: object) -> bool:
    """Whether this is `Tables`, or a dict like it."""
    named = value._asdict() if isinstance(value, Tables) else value
    return isinstance(named, dict) and is_frame(named.get("edges"))


def from_tables(value: Any, source: Source) -> Draft | Graphs:
    """From a table of edges or of whole graphs, from `Tables`, or from a dict like it."""
    named = value._asdict() if isinstance(value, Tables) else value
    named = named if isinstance(named, dict) else {"edges": value}
    if others := [key for key in named if key not in Tables._fields]:
        raise source.error(f"tables are called nodes, edges and graphs, not {listed(others)}")
    tables = {key: _table(frame, source) for key, frame in named.items() if frame is not None}
    edges = tables["edges"]
    if is_frame(value) and (graphs := _graph_of_each_row(edges, source)) is not None:
        return graphs
    owners = {key: _pop_graph(table, source, key == "edges") for key, table in tables.items()}
    ends = _pop_ends(edges, source)
    nodes = None
    if "nodes" in tables:
        if key := _find(tables["nodes"], *_NODE):
            nodes = tables["nodes"].pop(key)
        elif hasattr(named["nodes"], "iloc") and named["nodes"].index.nlevels == 1:
            index = named["nodes"].index
            nodes = tables["nodes"].pop(str(index.name), None) or _from_series(index.to_series())
        else:
            raise source.error(f"the table of nodes needs one of the columns {listed(_NODE)}")
    return _draft(ends, nodes, owners, tables, source)


def _graph_of_each_row(table: _Table, source: Source) -> Graphs | None:
    """If a column spells a graph in each row, as SMILES does."""
    if source.frame_options or not table:
        return None
    names, columns = list(table), list(table.values())
    ends = _known_ends(table)
    found = structure_by_name(names, source, list(map(names.index, ends or ())))
    if not found and not ends:
        sample = slice(None, None, _length(columns[0]) // _SAMPLE_ROWS + 1)
        rows = zip(*(column[sample].texts() for column in columns), strict=True)
        found = structure_by_content(list(rows), source)
    return found and found.graphs(names, columns, source)


def is_edge(value: object) -> bool:
    """Two nodes, and perhaps a weight or a dict of attributes."""
    if not isinstance(value, tuple | list) or len(value) not in (2, 3):
        return False
    kinds = (str, Real, tuple) if isinstance(value, tuple) else (str, Real)
    are_nodes = isinstance(value[0], kinds) and isinstance(value[1], kinds)
    return are_nodes and (len(value) == 2 or isinstance(value[2], Real | Mapping))


def edge_list_draft(edges: Sequence[Any], source: Source) -> Draft:
    """One graph from values that each pass `is_edge`."""
    if all(isinstance(edge, list) for edge in edges) and len(edges) <= 3:
        is_square = all(len(row) == len(edges) and row[i] == 0 for i, row in enumerate(edges))
        if is_square or (len(edges) == 2 and all(type(v) is int for v in edges[0][2:] or [None])):
            raise source.error(
                "these lists may be edges, or the rows of a matrix or of an edge_index. Give edges "
                "as tuples, and a matrix as a NumPy array"
            )
    ends = []
    for end in (0, 1):
        names = [edge[end] for edge in edges]
        ends.append(as_column([str(n) if isinstance(n, tuple) else n for n in names]))
    data: _Table = {}
    if max(map(len, edges)) > 2:
        extras: list[Any] = [edge[2] if len(edge) > 2 else {} for edge in edges]
        records = [each if isinstance(each, Mapping) else {WEIGHT: each} for each in extras]
        data = {name: as_column(values) for name, values in transposed(records, source).items()}
    return edges_draft(ends, data, source)


def edges_draft(ends: list[Column], data: _Table, source: Source) -> Draft:
    """One graph from the two ends of its edges, and their other columns."""
    return _draft(ends, None, {"edges": None}, {"edges": data}, source)


def _table(frame: Any, source: Source) -> _Table:
    if hasattr(frame, "iloc"):
        frame = frame.reset_index() if any(frame.index.names) else frame
        columns = [(str(name), _from_series(series)) for name, series in frame.items()]
    else:
        import pyarrow as pa

        table = pa.table(frame)
        columns = list(zip(table.column_names, map(as_column, table.columns), strict=True))
    if len(dict(columns)) < len(columns):
        raise source.error("two columns of a table have the same name")
    return dict(columns)


def _from_series(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return as_column(series.to_numpy(copy=True))
    values = series.astype(object).where(series.notna(), None).tolist()
    return Labels.of(values) if series.dtype.name == "category" else as_column(values)


def _find(table: _Table, *names: str) -> str | None:
    folded = {name.casefold(): name for name in reversed(table)}
    found = (name if name in table else folded.get(name.casefold()) for name in names)
    return next(filter(None, found), None)


def _named(table: _Table, option: str, source: Source) -> str | None:
    if (name := source.frame_options.get(option)) is None:
        return None
    if not (found := _find(table, str(name))):
        cause = f"there is no column {quoted(name)} for data.{option}. Found: {listed(list(table))}"
        raise source.error(cause)
    return found


def _pop_graph(table: _Table, source: Source, announce: bool) -> Column | None:
    if source.frame_options.get("graph") == NONE:
        return None
    key = _named(table, "graph", source) if announce else None
    key = key or _find(table, str(source.frame_options.get("graph", "graph")), *_GRAPH)
    if not key and (key := _find(table, *_OTHER_GRAPH)):
        source.note(f"The column {quoted(key)} tells the graphs apart.")
    return table.pop(key) if key else None


def _known_ends(table: _Table) -> list[str] | None:
    for pair in _ENDS:
        if len(found := [key for name in pair if (key := _find(table, name))]) == 2:
            return found
    return None


def _pop_ends(edges: _Table, source: Source) -> list[Column]:
    keys = [_named(edges, option, source) for option in ("source", "target")]
    guess = _known_ends(edges)
    free = [name for name in edges if name not in keys and name.casefold() != WEIGHT]
    if guess is None and len(free) == keys.count(None) > 0 and not set(free) & set(_NODE):
        guess = [key or free.pop(0) for key in keys]
        source.note(f"Sources are in column {quoted(guess[0])}, targets in {quoted(guess[1])}.")
    tail, head = (key or other for key, other in zip(keys, guess or keys, strict=True))
    if not tail or not head or tail == head:
        raise source.error(
            f"it is unclear which of the columns {listed(list(edges))} are the two ends of an "
            "edge. Name them with options={'source': COLUMN, 'target': COLUMN}. A table of nodes "
            "goes in a dict, as in {'nodes': ..., 'edges': ...}"
        )
    for name in (tail, head):
        if _holds_lists(edges[name]):
            raise source.error(
                f"the column {quoted(name)} holds lists, not names. Give each edge a row of its "
                "own, as a data frame's explode does"
            )
    return [edges.pop(tail), edges.pop(head)]


def _holds_lists(column: Column) -> bool:
    """Of several lengths. Pairs such as a grid's do name nodes."""
    texts = column.vocabulary if isinstance(column, Labels) else ()
    return len({text.count(",") for text in texts if text[:1] + text[-1:] == "[]"}) > 1


def _length(column: Column) -> int:
    return len(column.codes if isinstance(column, Labels) else column.values)


def _coded(columns: Sequence[Column], noun: str, source: Source) -> tuple[Ints, Array]:
    """One code for equal identifiers: numbers ascending, and texts in order of appearance."""
    column = joined([{noun: each} for each in columns], list(map(_length, columns)))[noun]
    if not column.present.all():
        raise source.error(f"a row of a table has no {noun}")
    if isinstance(column, Numbers) and not column.width:
        distinct, codes = np.unique(column.values, return_inverse=True)
        # A column with gaps comes out of pandas as 1.0, beside one that says 1.
        names = [int(n) if n % 1 == 0 else n for n in distinct.tolist()]
        return codes, np.array(list(map(str, names)), object)
    labels = column.labels()
    used, first, codes = np.unique(labels.codes, return_index=True, return_inverse=True)
    order = first.argsort()
    return order.argsort()[codes], np.array(labels.vocabulary, object)[used[order]]


def _draft(
    ends: list[Column],
    nodes: Column | None,
    owners: Mapping[str, Column | None],
    tables: Mapping[str, _Table],
    source: Source,
) -> Draft:
    """`owners` holds, for each table, the column that tells the graphs apart."""
    rows = {"graphs": 0, "nodes": _length(nodes) if nodes else 0, "edges": _length(ends[0])}
    graph_of, identifiers = _graph_numbers(owners, rows, source)
    count = 1 if identifiers is None else len(identifiers)
    codes, names = _coded([nodes, *ends] if nodes else ends, "node", source)
    span = max(1, len(names))
    if count > 1:
        mentions = np.concatenate([graph_of["nodes"], graph_of["edges"], graph_of["edges"]])
        keys, numbers = np.unique(mentions * span + codes, return_inverse=True)
    else:
        keys, numbers = np.arange(len(names)), codes
    listed_nodes, tails, heads = np.split(numbers, [rows["nodes"], rows["nodes"] + rows["edges"]])
    node_data: Mapping[str, Column] = {}
    if nodes:
        mentioned = np.bincount(listed_nodes, minlength=len(keys))
        if (mentioned != 1).any():
            place = int((mentioned != 1).argmax())
            fault = "lists twice" if mentioned[place] else "lacks"
            raise source.error(f"the table of nodes {fault} {quoted(names[keys[place] % span])}")
        order = graph_of["nodes"].argsort(kind="stable")
        position = listed_nodes[order].argsort()
        keys, tails, heads = keys[listed_nodes[order]], position[tails], position[heads]
        node_data = picked(tables["nodes"], order)
    graph_data = _in_graph_order(tables.get("graphs", {}), graph_of["graphs"], count, source)
    edge_data, node_data = dict(tables["edges"]), dict(node_data)
    wanted = source.options.graph_class or "graph_class"
    for table, graph_of_row in ((edge_data, graph_of["edges"]), (node_data, keys // span)):
        if (key := _find(table, wanted)) and not _find(graph_data, wanted):
            graph_data[key] = _for_each_graph(table.pop(key), graph_of_row, count, source)
    if identifiers is not None and GRAPH_ID not in graph_data:
        graph_data |= graph_identifiers(identifiers.tolist(), Labels.of)
    return Draft(
        np.bincount(keys // span, minlength=count),
        tails,
        heads,
        _pop_direction(graph_data, source),
        names=names[keys % span],
        node_data=node_data,
        edge_data=edge_data,
        graph_data=graph_data,
    )


def _in_graph_order(table: _Table, graph_of_row: Ints, count: int, source: Source) -> _Table:
    order = graph_of_row if len(graph_of_row) else np.arange(count)
    if table and (len(set(order)) < count or any(_length(c) != count for c in table.values())):
        raise source.error("the table of graphs must have one row for each graph")
    return dict(picked(table, order.argsort()))


def _for_each_graph(column: Column, graph_of_row: Ints, count: int, source: Source) -> Labels:
    """The class that all rows of each graph give it."""
    labels = column.labels()
    vocabulary = tuple(sorted({MISSING, *labels.vocabulary}))
    codes, classes = labels.codes_in(vocabulary), np.zeros(count, np.int32)
    classes[graph_of_row] = codes
    if (classes[graph_of_row] != codes).any():
        raise source.error("the rows of one graph give it different classes")
    return Labels(classes, vocabulary)


def _graph_numbers(
    owners: Mapping[str, Column | None], rows: Mapping[str, int], source: Source
) -> tuple[dict[str, Ints], Array | None]:
    """For each table the graph of each row, and the graphs' identifiers if there are any."""
    numbers: dict[str, Ints] = {key: np.zeros(count, np.int64) for key, count in rows.items()}
    given = {key: column for key in rows if (column := owners.get(key))}
    if not given:
        return numbers, None
    if len(given) < len(owners):
        raise source.error("either every table has a column that names the graph, or none has")
    codes, identifiers = _coded(list(given.values()), "graph", source)
    bounds = np.cumsum(list(map(_length, given.values())))[:-1]
    return numbers | dict(zip(given, np.split(codes, bounds), strict=True)), identifiers


def _pop_direction(graph_data: _Table, source: Source) -> Direction:
    if "directed" not in graph_data or graph_data["directed"].kind != "boolean":
        return Direction.UNSTATED
    stated = set(graph_data.pop("directed").tolist())
    if len(stated) > 1:
        raise source.error("there are both directed and undirected graphs. Read one kind")
    return Direction.of(True in stated)
