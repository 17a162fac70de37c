"""Reads a table from text, a Parquet file, a workbook or a folder, and finds what its rows are."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen.data import (
    Direction,
    Draft,
    Source,
    StructureColumn,
    is_member,
    structure_by_content,
    structure_by_name,
    transposed,
    unguarded,
)
from ggen.graphs import Graphs
from ggen.support import listed, quoted
from ggen_plugins.formats.listings import counted, konect, named
from ggen_plugins.formats.tables import TableOptions, WorkbookOptions, doubts, headers, layout
from ggen_plugins.formats.tables.arrow import (
    is_empty,
    to_numpy,
)
from ggen_plugins.formats.tables.binary import parquet_parts, parquet_table, worksheets
from ggen_plugins.formats.tables.cells import SPACE, Rows, Table, read_rows
from ggen_plugins.formats.tables.edges import column_values, edge_draft
from ggen_plugins.formats.tables.matrix import find_matrix
from ggen_plugins.formats.tables.tasks import task_draft

# As SNAP's files and ggen's own begin.
_STATED_DIRECTION = re.compile(r"(?:(directed graph|asym)|undirected graph|sym)\b", re.IGNORECASE)
_TUPLE = r"\((?:[^()]|\([^()]*\))*\)"
_NETWORKX_LINE = re.compile(rf"\s*{_TUPLE}.{_TUPLE}(\W.*)?|[^\"{{]+\{{('.*|\d.*)?\}}\s*")
_NUMPY_NUMBER = re.compile(r"np\.\w+\(([^()]*)\)")
_INTERACTION = r"^(?P<source>.+?) \((?P<relation>[^()]+)\) (?P<target>.+)$"
_HEADER_ROWS = 30


def read(source: Source, options: TableOptions) -> Draft | Graphs:
    head, nodes = layout.read_head(source, options), _node_table(source, options)
    doubts.check_start(source, head.lines, options)
    stated = next(filter(None, map(_STATED_DIRECTION.match, head.comments)), None)
    direction = Direction.of(bool(stated[1])) if stated else Direction.UNSTATED
    if head.lines and _NETWORKX_LINE.fullmatch(head.lines[0]) and not options.header:
        return _networkx_draft(source, head, options, nodes, direction)
    rows = read_rows(source, head.separator, head.start)
    if structures := layout.structure_table(rows, head, options):
        return _graph_of_each_row(*structures)
    if options == TableOptions() and (draft := konect.find(rows, head) or counted.find(rows)):
        return draft
    if not options.layout:
        named.check_not_tgf(rows)
    draft = _draft(rows, head, options, nodes, direction)
    is_two_mode = (kind := konect.kind_of(head)) and kind[1] == "bip"
    return replace(draft, two_mode=True) if is_two_mode else draft


def read_matrix(source: Source, options: TableOptions) -> Draft | Graphs:
    return read(source, msgspec.structs.replace(options, layout=options.layout or "matrix"))


def read_parquet(source: Source, options: TableOptions) -> Draft | Graphs:
    table = parquet_parts(source) if source.path.is_dir() else parquet_table(source)
    if layout.may_hold_structures(options):
        found = structure_by_name(table.names, source, ends := headers.find_ends(table.names))
        if not found and not ends:
            sample = table[:: len(table) // _HEADER_ROWS + 1].columns
            rows = zip(*(map(str, column.to_pylist()) for column in sample), strict=True)
            found = structure_by_content(list(rows), source)
        if found:
            return _graph_of_each_row(table, found)
    return _exported_draft(table, options, _node_table(source, options))


def read_workbook(source: Source, options: WorkbookOptions) -> Draft | Graphs:
    sheets = worksheets(source)
    if not sheets:
        raise source.error("this workbook has no cells")
    nodes, chosen = _node_table(source, options), _edge_sheet(sheets, source, options)
    others = [name for name in sheets if name != chosen]
    lists = [name for name in others if re.search("node|vertice|vertex", name.lower())]
    if nodes is None and len(lists) == 1:
        source.note(f"The sheet {quoted(lists[0])} lists the nodes.")
        nodes = layout.node_table(sheets[lists[0]], None)
        others.remove(lists[0])
    if others and options.sheet is None:
        source.lose(f"the sheets {listed(others)} (data.sheet names the one to read)")
    rows = sheets[chosen]
    rows = rows[rows.lines > options.skip_lines]
    if structures := layout.structure_table(rows, None, options):
        return _graph_of_each_row(*structures)
    return _draft(rows, None, options, nodes)


def read_folder(source: Source, options: TableOptions) -> Iterator[Draft | Graphs]:
    """Each NAMEnodes.csv with its NAMEedges.csv."""
    files = {path.name.lower(): path for path in sorted(source.path.iterdir())}
    for name, path in files.items():
        edges = "edges".join(name.rsplit("nodes", 1))
        if is_member(path, ["*edges.[ct]sv"]):
            if (nodes := files.get("nodes".join(name.rsplit("edges", 1)))) is None:
                raise source.error(f"{path.name} has no node table beside it, as others have")
            table = msgspec.structs.replace(options, node_table=str(nodes))
            yield read(source.beside(path), table)
        elif is_member(path, ["*nodes.[ct]sv"]) and edges not in files:
            raise source.error(
                f"{path.name} has no edge table beside it. If it holds edges, give --format csv"
            )


def _graph_of_each_row(table: Table, column: StructureColumn) -> Graphs:
    values = [column_values(table, cells) for cells in table.columns]
    return column.graphs([*map(unguarded, table.names)], values, table.source, table.lines.tolist())


def _draft(
    rows: Rows,
    head: layout.FirstLines | None,
    options: TableOptions,
    nodes: Table | None,
    direction: Direction = Direction.UNSTATED,
) -> Draft:
    if options.layout == "edge_index":
        cause = "an edge index has two rows of equal length: the sources, then the targets"
        rows.refuse((rows.widths != rows.widths[:1]) | (len(rows) != 2), cause)
        ends = [rows[i : i + 1].one_by_one()[0].columns(0) for i in (0, 1)]
        lines = rows.lines[:1].repeat(len(ends[0]))
        return edge_draft(Table(rows.source, lines, ["1", "2"], ends, False), options, nodes)
    names_columns = options.source or options.target or options.graph or options.header is not None
    is_list = names_columns or nodes is not None or (head and layout.commented_header(rows, head))
    may_be_matrix = options.layout == "matrix" or (options.layout is None and not is_list)
    if may_be_matrix and (matrix := find_matrix(rows, options.layout == "matrix")):
        return matrix
    doubts.check_rows(rows, options)
    return _exported_draft(layout.edge_table(rows, head, options), options, nodes, direction)


def _exported_draft(
    table: Table,
    options: TableOptions,
    nodes: Table | None,
    direction: Direction = Direction.UNSTATED,
) -> Draft:
    """Lists of tasks, and what Neo4j and Cytoscape export, must be taken apart first."""
    if nodes is None and table.has_header and (draft := task_draft(table, options)):
        return draft
    names = table.names
    folded = [name.lower() for name in names]
    if nodes is None and {"_id", "_start", "_end"} <= set(folded):
        is_node = is_empty(table.columns[folded.index("_start")])
        table, nodes, direction = table[~is_node], table[is_node], Direction.DIRECTED
    elif {"SUID", "name"} <= set(names) and not (options.source or headers.find_ends(names)):
        cells = table.columns[names.index("name")].cast(pa.string())
        ends = pc.extract_regex(cells, _INTERACTION)
        table.refuse(to_numpy(ends.is_null()), "the name in {row} is not like 'A (relation) B'")
        columns = [ends.field("source"), ends.field("target"), *table.columns]
        table = replace(table, names=["source", "target", *names], columns=columns)
    return edge_draft(table, options, nodes, direction)


def _networkx_draft(
    source: Source,
    head: layout.FirstLines,
    options: TableOptions,
    nodes: Table | None,
    direction: Direction,
) -> Draft:
    """networkx writes a node as Python does, `(0, 1)`, and ends a line with a dict."""
    masked = [re.sub(rf"{_TUPLE}|\{{.*", "0", line) for line in head.lines]
    separator = head.separator if options.separator else layout.guess_separator(masked)
    mark = r" \t" if separator == SPACE else re.escape(separator)
    name = rf"{_TUPLE}|[^{mark}]+"
    rows = read_rows(source, "\n", head.start, has_quotes=False)
    pattern = rf"^(?P<u>{name})[{mark}]+(?P<v>{name})(?:[{mark}]+(?P<rest>\{{.*\}}|[^{mark}]+))?$"
    parts = pc.extract_regex(rows.columns(0), pattern)
    cause = "{row} has more cells than two names and a dict. Write it with a tab as the delimiter"
    rows.refuse(to_numpy(parts.is_null()), cause)
    table = Table(source, rows.lines, ["1", "2", "3"], parts.flatten(), False)
    if not head.lines[0].rstrip().endswith("}"):
        return edge_draft(table, options, nodes, direction)
    draft = edge_draft(
        replace(table, names=["1", "2"], columns=table.columns[:2]), options, nodes, direction
    )
    encoded = table.columns[2].dictionary_encode()
    records, codes = list(map(_record, encoded.dictionary.to_pylist())), to_numpy(encoded.indices)
    is_malformed = np.array([not isinstance(record, dict) for record in records])
    rows.refuse(is_malformed[codes], "the attributes of {row} are no dict of plain values")
    each = [records[code] for code in codes.tolist()] if any(records) else []
    return replace(draft, edge_data=transposed(each, source))


def _record(text: str) -> Any:
    text = _NUMPY_NUMBER.sub(r"\1", text) if "np." in text else text or "{}"
    if '"' not in text and "\\" not in text:
        with suppress(msgspec.DecodeError, RecursionError):  # Many times quicker, where it does.
            return msgspec.json.decode(text.replace("'", '"'))
    try:
        record = ast.literal_eval(re.sub(r": (?:nan|-?inf)\b", ": None", text))
        return {str(key): value for key, value in record.items()}
    except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
        return None


def _edge_sheet(sheets: dict[str, Rows], source: Source, options: WorkbookOptions) -> str:
    if options.sheet is not None:
        found = [name for name in sheets if name.casefold() == options.sheet.casefold()]
    elif len(found := list(sheets)) > 1:
        found = [
            name
            for name, rows in sheets.items()
            if any(
                headers.find_ends(row) or structure_by_name(row, source)
                for row in map(rows.row, range(min(len(rows), _HEADER_ROWS)))
            )
        ] or [name for name in sheets if re.search("edge|link", name.lower())]
    if len(found) != 1:
        raise source.error(
            f"it is unclear which of the sheets {listed(list(sheets))} holds the edges. "
            "Name it with -o data.sheet=NAME"
        )
    return found[0]


def _node_table(source: Source, options: TableOptions) -> Table | None:
    if (name := options.node_table) is None:
        return None
    places = (Path(name).expanduser(), source.path.parent / name)
    if (path := next(filter(Path.is_file, places), None)) is None:
        raise source.error(f"there is no node table '{name}'")
    nodes = source.beside(path)
    if nodes.data.startswith(b"PAR1"):
        return parquet_table(nodes)
    if nodes.data.startswith((b"PK\x03\x04", b"\xd0\xcf")):
        return next((layout.node_table(rows, None) for rows in worksheets(nodes).values()), None)
    head = layout.read_head(nodes, TableOptions())
    return layout.node_table(read_rows(nodes, head.separator, head.start), head)
