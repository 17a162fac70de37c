"""Writes edge lists, CSV and Parquet tables, and matrices as text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ggen import Holds
from ggen.arrays import Ints, owners
from ggen.data import Cells, Target, arrow_array, as_column, dense_matrices, guarded
from ggen.graphs import GRAPH_ID, WEIGHT, Column, Columns, Graphs, Labels, Level, Numbers
from ggen_plugins.formats.tables import headers
from ggen_plugins.formats.tables.edges import GRAPH_PREFIX, OWN_PREFIX
from ggen_plugins.formats.texts import check_spelling

_ROWS_AT_ONCE = 20_000
"""A cell takes some 60 bytes while it is a Python string."""
_CONTROL = re.compile("[\0\t\r]|^\ufeff")
_NEEDS_QUOTES = re.compile(r'[\s\x01-\x1f,;|"]|^[#%`{(]|\}$')
"""Between the spaces of an edge list, reading takes any control character for a blank."""


def write_edges(batches: Iterable[Graphs], target: Target) -> None:
    """With the header in a comment if there is one graph, so that networkx reads the file."""

    def lines() -> Iterator[str]:
        yield f"# {'Directed' if Holds.DIRECTION in target.uses else 'Undirected'} graph\n"
        for number, batch in _numbered(batches, target):
            columns = _edge_columns(batch, number, target, with_direction=False)
            if number == 1:
                yield "# " * (Holds.SEVERAL_GRAPHS not in target.uses) + _header(columns, " ")
            yield text_rows(columns.values(), " ", _cell)

    target.write_text(lines())


def write_csv(batches: Iterable[Graphs], target: Target, separator: str = ",") -> None:
    def lines() -> Iterator[str]:
        for number, batch in _numbered(batches, target):
            columns = _edge_columns(batch, number, target)
            yield _header(columns, separator) * (number == 1)
            yield text_rows(columns.values(), separator, _cell)

    target.write_text(lines())


def write_tsv(batches: Iterable[Graphs], target: Target) -> None:
    write_csv(batches, target, "\t")


def write_folder(batches: Iterable[Graphs], target: Target) -> None:
    with target.open("nodes.csv") as nodes, target.open("edges.csv") as edges:
        for number, batch in _numbered(batches, target):
            own = {"id": _names(batch, np.arange(batch.node_count))}
            node_columns = _columns(batch, "node", own, batch.graph_of_node, number, target)
            edge_columns = _edge_columns(batch, number, target, with_graph_data=False)
            if number == 1 and batch.directed and not batch.edge_count:
                edges.write(b"# Directed graph\n")  # There may never be an edge to tell it.
            for stream, columns in ((nodes, node_columns), (edges, edge_columns)):
                stream.write(_header(columns, ",").encode() * (number == 1))
                stream.write(text_rows(columns.values(), ",", _cell).encode())


def write_parquet(batches: Iterable[Graphs], target: Target) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with target.open() as stream:
        writer = None
        try:
            for number, batch in _numbered(batches, target, is_text=False):
                columns = _edge_columns(batch, number, target)
                table = pa.table({name: arrow_array(column) for name, column in columns.items()})
                writer = writer or pq.ParquetWriter(stream, table.schema)
                if table.schema != writer.schema:
                    raise target.error("some batches have node names and others none. Write .csv")
                writer.write_table(table)
        finally:
            if writer is not None:
                writer.close()


def write_matrix(batches: Iterable[Graphs], target: Target) -> None:
    def lines() -> Iterator[str]:
        for _, graph in _numbered(batches, target):
            target.check_dense(2 * graph.node_count**2)
            names = list(map(_cell, graph.node_names().tolist()))
            yield ",".join(["", *names]) + "\n"
            if (weights := graph.edge_data.get(WEIGHT)) is None:
                cells = np.full((len(names), 2), ord(","), np.uint8)
                for name, row in zip(names, next(dense_matrices(graph, np.uint8)), strict=True):
                    cells[:, 1] = row + ord("0")
                    yield f"{name}{cells.tobytes().decode()}\n"
                continue
            if isinstance(weights, Numbers) and not weights.values.all():
                target.lose("edges of weight 0")
            texts = np.array(weights.texts(), object)
            for node, name in enumerate(names):
                entries = slice(*graph.indptr[node : node + 2])
                row = np.full(len(names), "0", object)
                row[graph.indices[entries]] = texts[entries]
                yield f"{name},{','.join(row)}\n"

    target.write_text(lines())


def text_rows(columns: Iterable[Column], separator: str, spelt: Callable[[str], str] = str) -> str:
    """A line for each item. `spelt` puts a category or a vector in quotes, if need be."""
    ready: list[Column] = []
    for column in columns:
        if isinstance(column, Labels) or column.width:
            labels = column.labels()
            column = Labels(labels.codes, tuple(map(spelt, labels.vocabulary)))
        ready.append(column)
    blocks = []
    for start in range(0, len(ready[0].present), _ROWS_AT_ONCE):
        cells = (column[start : start + _ROWS_AT_ONCE].texts() for column in ready)
        blocks.append("\n".join([*map(separator.join, zip(*cells, strict=True)), ""]))
    return "".join(blocks)


def check_text(batch: Graphs, target: Target, is_unfit: Callable[[str], object], why: str) -> None:
    """Refuse what reading untyped text would not give back."""
    for field in batch.schema:
        if field.kind == "category" and not field.is_identifier:
            words = batch.columns(field.level)[field.name].labels().vocabulary
            if isinstance(as_column(Cells(list(words), decimal_mark="either")), Numbers):
                target.lose(f"the difference between numbers and the texts of the {field}")
    check_spelling(batch, target, is_unfit, why)


def _numbered(
    batches: Iterable[Graphs], target: Target, is_text: bool = True
) -> Iterator[tuple[int, Graphs]]:
    """Each batch with the number of its first graph. There is always one, for the header."""

    def is_unfit(text: str) -> bool:
        is_tidy = text == text.strip() != "" and unicodedata.is_normalized("NFC", text)
        return not is_tidy or bool(_CONTROL.search(text))

    number = 1
    for batch in target.with_same_labels(batches):
        names_only = batch.without("node_labels", "edge_labels", "classes").with_columns()
        why = "since reading a table tidies its cells"
        check_text(batch if is_text else names_only, target, is_unfit, why)
        yield number, batch
        number += len(batch)
    if number == 1:
        yield number, Graphs.from_edges([], [], [])


def _edge_columns(
    batch: Graphs,
    number: int,
    target: Target,
    with_direction: bool = True,
    with_graph_data: bool = True,
) -> Columns:
    sources, targets, _ = batch.edges()
    own: dict[str, Column] = {"source": _names(batch, sources), "target": _names(batch, targets)}
    if with_direction:
        name = "directed" if "type" in map(str.lower, batch.edge_data) else "type"
        own[name] = Labels(
            np.zeros(len(sources), np.int32), ("Directed" if batch.directed else "Undirected",)
        )
    return _columns(batch, "edge", own, owners(batch.edge_counts), number, target, with_graph_data)


def _columns(
    batch: Graphs,
    level: Level,
    own: Columns,
    graph_of_row: Ints,
    number: int,
    target: Target,
    with_graph_data: bool = True,
) -> Columns:
    """The `own` columns, then those of the level and of the graphs, named as reading expects."""
    columns = dict(own)
    if Holds.SEVERAL_GRAPHS in target.uses or batch.graph_data:
        columns = {"graph": Numbers(graph_of_row + number)} | columns
    for name, column in batch.columns(level).items():
        is_reserved = name in columns or name.startswith((GRAPH_PREFIX, OWN_PREFIX))
        columns[OWN_PREFIX * (is_reserved or headers.describes_graphs(name)) + name] = column
    for name, column in batch.columns("graph").items() if with_graph_data else ():
        prefix = GRAPH_PREFIX * (name not in (GRAPH_ID, "graph_class"))
        columns[prefix + name] = column[graph_of_row]
    return columns


def _names(batch: Graphs, nodes: Ints) -> Column:
    if batch.names is None:
        return Numbers(batch.local_numbers[nodes].astype(np.int64))
    return Labels(nodes, tuple(batch.names.tolist()))


def _header(names: Iterable[str], separator: str) -> str:
    return separator.join(map(_cell, names)) + "\n"


def _cell(text: str) -> str:
    if text.isalnum():
        return text
    text = guarded(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
