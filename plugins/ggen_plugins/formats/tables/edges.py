"""From a table of edges, and perhaps one of nodes, to graphs."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen.arrays import Bools, Ints, owners
from ggen.data import Direction, Draft
from ggen.data.draft import WEIGHTS_NOTE
from ggen.data.options import NONE
from ggen.data.source import listed, quoted
from ggen.graphs import Labels
from ggen.notes import counted
from ggen_plugins.formats.options import TableOptions
from ggen_plugins.formats.tables import headers
from ggen_plugins.formats.tables.cells import NUMBER, SPACE, Rows, Texts, matches, to_numpy
from ggen_plugins.formats.tables.coding import Coded, coded, ranked
from ggen_plugins.formats.tables.layout import Sheet, Table, find_edge_table

# As SNAP's and KONECT's files begin.
_STATED_DIRECTION = re.compile(r"(?:(directed graph|asym)|undirected graph|sym)\b", re.IGNORECASE)
_IS_DIRECTED = {
    **dict.fromkeys(("directed", "true", "yes", "1"), True),
    **dict.fromkeys(("undirected", "mutual", "false", "no", "0"), False),
}
_TOTALS = {"total", "totals", "sum", "grandtotal"}


class _Columns(NamedTuple):
    source: int
    target: int
    graph: int | None


class _Nodes(NamedTuple):
    """Every mention of a node: first the rows of the node table, then both ends of each edge."""

    numbers: Ints
    sizes: Ints
    names: Texts
    graph_of_row: Ints
    """For the rows of the node table, and then for those of the edges."""


def edge_draft(sheet: Sheet, options: TableOptions, nodes: Table | None = None) -> Draft:
    table = find_edge_table(sheet, options)
    columns = _find_columns(table, options)
    table = table._replace(rows=_edge_rows(table, columns, sheet.separator))
    ends, is_edge = _ends(table.rows, columns, options)
    node_columns = None if nodes is None else _find_node_columns(nodes, columns, options)
    found = _number_nodes(table.rows, ends, columns, nodes, node_columns)
    node_rows = 0 if nodes is None else len(nodes.rows)
    direction, two_way, direction_column = _direction(table, columns, sheet.comments)
    edge_names = _other_names(table, (*columns, direction_column))
    edge_labels = _labels(table, "edge_label", edge_names, is_edge)
    classes = _labels(table, "graph_class", edge_names)
    classes = classes and _per_graph(
        classes, found.graph_of_row[node_rows:], len(found.sizes), table.rows
    )
    node_labels = None
    if nodes is not None and node_columns is not None:
        _check_listed(found, nodes.rows, table.rows)
        node_names = _other_names(nodes, node_columns)
        if labels := _labels(nodes, "node_label", node_names):
            node_labels = labels[found.numbers[:node_rows].argsort()]
        if labels := _labels(nodes, "graph_class", node_names):
            classes = _per_graph(
                labels, found.graph_of_row[:node_rows], len(found.sizes), nodes.rows
            )
    tails, heads = found.numbers[node_rows:].reshape(-1, 2)[is_edge].T
    names = to_numpy(found.names)
    two_way = None if two_way is None else two_way[is_edge]
    return Draft(
        found.sizes, tails, heads, direction, node_labels, edge_labels, classes, names, two_way
    )


def _named_column(table: Table, option: str, name: str) -> int:
    for same in (str, headers.squeezed):
        if same(name) and same(name) in (names := list(map(same, table.names))):
            return names.index(same(name))
    if re.fullmatch(r"[1-9]\d{0,5}", name) and int(name) <= len(table.names):
        return int(name) - 1
    raise table.rows.source.error(
        f"there is no column {quoted(name)} for data.{option}. Columns: {listed(table.names)}"
    )


def _graph_column(table: Table, options: TableOptions) -> int | None:
    if options.graph is None:
        return headers.find(table.names, headers.GRAPH)
    return None if options.graph == NONE else _named_column(table, "graph", options.graph)


def _find_columns(table: Table, options: TableOptions) -> _Columns:
    names, origin = table.names, table.rows.source
    graph = _graph_column(table, options)
    source = None if options.source is None else _named_column(table, "source", options.source)
    target = None if options.target is None else _named_column(table, "target", options.target)
    if source is None and target is None and (known := headers.find_ends(names)):
        source, target = known
    if source is None or target is None:
        free = [i for i in range(len(names)) if i not in (graph, source, target)]
        if table.has_header:
            free = [i for i in free if names[i] and headers.stem(names[i]) not in headers.NO_END]
        missing = (source is None) + (target is None)
        if len(free) < missing or (table.has_header and len(free) > missing):
            raise origin.error(
                f"it is unclear which of the columns {listed(names)} are the two ends of an edge. "
                "Name them with -o data.source=COLUMN -o data.target=COLUMN"
            )
        source = free.pop(0) if source is None else source
        target = free.pop(0) if target is None else target
        if not table.has_header and missing == 2 and free:
            _check_third_column(table.rows, (source, target), free[0])
    is_guess = options.source is None or options.target is None
    if table.has_header and is_guess and not headers.are_clear([names[source], names[target]]):
        origin.note(f"Edges run from column {quoted(names[source])} to {quoted(names[target])}.")
    if len({source, target, graph}) < 3:
        raise origin.error("data.source, data.target and data.graph must be different columns")
    if graph is not None and options.graph is None:
        origin.note(f"The column '{names[graph]}' tells the graphs apart.")
    return _Columns(source, target, graph)


def _check_third_column(rows: Rows, ends: tuple[int, int], third: int) -> None:
    """Rows like 'ann likes bob' and 'g1 ann bob' have an end of their edge last."""
    sample = rows[:1000]
    last = sample.columns(third)
    names_a_node = to_numpy(pc.is_in(last, sample.columns(*ends))) & ~matches(last, f"{NUMBER}|")
    if (sample.widths > third).all():
        sample.refuse(
            names_a_node,
            "it is unclear which two cells of {row} are the ends of an edge. Number their columns "
            "with -o data.source=N -o data.target=N, and perhaps -o data.graph=N",
        )


def _find_node_columns(
    nodes: Table, edges: _Columns, options: TableOptions
) -> tuple[int, int | None]:
    """The columns of the node's name and of its graph."""
    graph = _graph_column(nodes, options)
    if (graph is None) != (edges.graph is None) or len(nodes.names) <= (graph is not None):
        raise nodes.rows.source.error(
            "a node table has a column of nodes, and a graph column just if the edges have one. "
            f"Its columns are {listed(nodes.names)}"
        )
    names = ["-" if index == graph else name for index, name in enumerate(nodes.names)]
    by_id = ["id" if headers.squeezed(name).endswith("id") else "-" for name in names]
    known = [i for i, name in enumerate(names) if headers.find([name], headers.NODE) is not None]
    return min(known, key=lambda i: by_id[i] != "id", default=int(graph == 0)), graph


def _edge_rows(table: Table, columns: _Columns, separator: str) -> Rows:
    """Without repeats of the header and a closing row of totals, and checked for their width."""
    rows, names = table.rows, table.names
    if table.has_header and len(rows):
        ends = rows.columns(columns.source, columns.target)
        is_name = to_numpy(pc.is_in(ends, pa.array([names[columns.source], names[columns.target]])))
        repeats = np.flatnonzero(is_name[0::2] | is_name[1::2]).tolist()
        # As in files that were joined; but nodes too may be called 'source' and 'target'.
        if repeats and all(rows.row(index) == names for index in repeats):
            rows.source.note(f"Passed over {counted(len(repeats), 'repeat')} of the header.")
            rows = rows[np.setdiff1d(np.arange(len(rows)), repeats)]
    if len(rows):
        last = [*rows.row(-1), *[""] * len(names)]
        is_half = not (last[columns.source] and last[columns.target])
        if is_half and headers.squeezed(next(filter(None, last), "")) in _TOTALS:
            rows.source.note("Passed over the row of totals.")
            rows = rows[:-1]
    if table.has_header and separator != SPACE:
        cause = (
            "{row} has more cells than the header. Put a name that holds the separator in quotes"
        )
        rows.refuse(rows.widths > len(names), cause)
    elif len(rows) and rows.widths.max() > 2:
        _check_extra_cells(table._replace(rows=rows))
    return rows


def _check_extra_cells(table: Table) -> None:
    """Rows of unequal width are likely names with spaces, or lists of neighbours."""
    rows = table.rows
    usual = len(table.names) if table.has_header else int(rows.widths[rows.widths > 1].min())
    longer = rows[rows.widths > usual]
    if not table.has_header and matches(rows[:100].columns(2), rf"{NUMBER}|\{{'weight.*").any():
        rows.source.note(WEIGHTS_NOTE)
    extra = longer.columns(usual)
    is_weight = matches(extra, NUMBER) & (longer.widths == 3) & (not table.has_header)
    # networkx writes attributes as a dict, and `{}` where there are none.
    is_remark = matches(extra, "[#%{].*") | matches(longer.columns(2), r"[#{].*")
    longer.refuse(
        ~(is_weight | is_remark),
        "{row} has more cells than other rows. Put a name that holds the separator in quotes, "
        "or for lists of neighbours give --format adjlist",
    )


def _ends(rows: Rows, columns: _Columns, options: TableOptions) -> tuple[Texts, Bools | slice]:
    """Both ends of each row, and the rows that are edges. A lone node stands in for both ends."""
    ends = rows.columns(columns.source, columns.target)
    empty = to_numpy(pc.binary_length(ends)) == 0
    if not empty.any():
        return ends, slice(None)
    lacking = empty.reshape(-1, 2).sum(axis=1)
    rows.refuse(lacking == 2, "{row} has neither a source nor a target")
    if not options.lone_nodes:
        rows.refuse(
            lacking == 1,
            "{row} has only one end of an edge. If such rows are nodes without an edge, give "
            "-o data.lone_nodes=true; if the separator was missed, -o data.separator=CHARACTER",
        )
    return ends.take(np.arange(len(ends)) ^ empty), lacking == 0


def _number_nodes(
    rows: Rows,
    ends: Texts,
    columns: _Columns,
    nodes: Table | None,
    node_columns: tuple[int, int | None] | None,
) -> _Nodes:
    node_rows = 0
    graph_columns = [(rows, columns.graph)]
    if nodes is not None and node_columns is not None:
        node_rows, own = len(nodes.rows), nodes.rows.columns(node_columns[0])
        nodes.rows.refuse(to_numpy(pc.binary_length(own)) == 0, "{row} names no node")
        ends = pa.concat_arrays([own, ends])
        graph_columns.insert(0, (nodes.rows, node_columns[1]))
    names = coded(ends)
    if columns.graph is None:
        sizes = np.array([len(names.distinct)] if len(ends) else [], np.int64)
        return _Nodes(names.codes, sizes, names.distinct, np.zeros(node_rows + len(rows), np.int32))
    graphs = coded(pa.concat_arrays([_graph_names(*each) for each in graph_columns]))
    return _within_graphs(names, graphs, node_rows)


def _graph_names(rows: Rows, column: int | None) -> Texts:
    names = rows.columns(column or 0)
    rows.refuse(to_numpy(pc.binary_length(names)) == 0, "{row} does not say which graph it is in")
    return names


def _within_graphs(names: Coded, graphs: Coded, node_rows: int) -> _Nodes:
    """The same name is a different node in each graph."""
    graph_of_mention = np.append(graphs.codes[:node_rows], graphs.codes[node_rows:].repeat(2))
    span = max(1, len(names.distinct))
    numbers, keys = ranked(graph_of_mention.astype(np.int64) * span + names.codes)
    sizes = np.bincount(keys // span, minlength=len(graphs.distinct))
    return _Nodes(numbers, sizes, names.distinct.take(keys % span), graphs.codes)


def _check_listed(found: _Nodes, nodes: Rows, edges: Rows) -> None:
    own, ends = found.numbers[: len(nodes)], found.numbers[len(nodes) :]
    first_row = np.full(len(found.names), -1)
    first_row[own[::-1]] = np.arange(len(own))[::-1]
    nodes.refuse(first_row[own] != np.arange(len(own)), "the node of {row} is listed twice")
    unlisted = first_row[ends] < 0
    edges.refuse(unlisted, f"{{row}} names a node that {nodes.source.path.name} does not list")


def _direction(
    table: Table, columns: _Columns, comments: list[str]
) -> tuple[Direction, Bools | None, int | None]:
    """The direction, the undirected edges if only some are, and the column that says so."""
    for column, name in enumerate(table.names):
        if column in columns or headers.stem(name) not in headers.DIRECTION:
            continue
        codes, distinct = coded(table.rows.columns(column))
        words = [headers.squeezed(text) for text in distinct.to_pylist()]
        if headers.stem(name) != "directed" and not {"directed", "undirected"} & set(words):
            continue  # 'Type' may as well hold kinds of edge.
        cause = f"the column '{name}' of {{row}} must say Directed or Undirected"
        table.rows.refuse(
            np.array([word not in _IS_DIRECTED for word in words], bool)[codes], cause
        )
        two_way = np.array([not _IS_DIRECTED[word] for word in words], bool)
        mixed = two_way.any() and not two_way.all()
        return Direction.of(not two_way.all()), two_way[codes] if mixed else None, column
    stated = next(filter(None, map(_STATED_DIRECTION.match, comments)), None)
    return Direction.of(bool(stated[1])) if stated else Direction.UNSTATED, None, None


def _other_names(table: Table, taken: tuple[int | None, ...]) -> list[str]:
    names = [name for index, name in enumerate(table.names) if name and index not in taken]
    if "weight" in map(headers.stem, names):
        table.rows.source.note(WEIGHTS_NOTE)
    return names


def _labels(
    table: Table, option: str, names: list[str], chosen: Bools | slice = slice(None)
) -> Labels | None:
    name = table.rows.source.attribute(option, names)
    return (
        None
        if name is None
        else coded(table.rows[chosen].columns(table.names.index(name))).labels()
    )


def _per_graph(labels: Labels, graph_of_row: Ints, graphs: int, rows: Rows) -> Labels:
    """The one class that the rows of each graph give it."""
    vocabulary = tuple(sorted({"", *labels.vocabulary}))
    codes, classes = labels.codes_in(vocabulary), np.zeros(graphs, np.int32)
    given = np.flatnonzero(codes)[::-1]
    classes[graph_of_row[given]] = codes[given]
    differs = (codes > 0) & (codes != classes[graph_of_row])
    rows.refuse(differs, "{row} gives its graph another class than an earlier row does")
    return Labels.of(Labels(classes, vocabulary).texts())


def adjacency_list_draft(rows: Rows) -> Draft:
    names = coded(rows.cells)
    is_neighbour = np.ones(len(names.codes), np.bool_)
    is_neighbour[rows.starts] = False
    sources = names.codes[rows.starts][owners(rows.widths - 1)]
    sizes = np.array([len(names.distinct)] if len(rows) else [], np.int64)
    targets = names.codes[is_neighbour]
    return Draft(sizes, sources, targets, Direction.UNSTATED, names=to_numpy(names.distinct))
