"""Small formats whose lines name their nodes: adjacency lists, SIF, LGL, GDF and TGF."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ggen.arrays import Bools, Ints
from ggen.data import Direction, Draft, Source, as_labels
from ggen.graphs import WEIGHT
from ggen_plugins.formats.tables import TableOptions
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    is_empty,
    matches,
    taken,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import SPACE, Rows, Table, read_rows
from ggen_plugins.formats.tables.edges import coded, edge_draft, node_names
from ggen_plugins.formats.texts import line_at, starts_a_line

_BY_PLACE = TableOptions(source="1", target="2", graph="none", layout="edges")
_BARE_MARK = re.compile(r"\n#[ \t]*\n")
_SINGLE_QUOTES = re.compile(r"(?m)(?:^|(?<=,)) *'((?>[^'\n]|'(?! *(?:,|$)))*+)' *(?=,|$)")


def read_adjlist(source: Source) -> Draft:
    """A colon may follow the node, and commas may stand between its neighbours."""
    rows = read_rows(source)
    cells, origins = rows.one_by_one()
    names, is_first = cells.columns(0), np.diff(origins, prepend=-1) > 0
    if len(rows) and matches(rows.columns(0), ".+:").all():
        names = pc.utf8_rtrim(names, ":,")
    return _fans(names, is_first)


def read_sif(source: Source) -> Draft:
    """If any row has a tab, only tabs separate, so that names may hold spaces."""
    has_tabs = "\t" in source.text and re.search(r"(?m)^[^#\t\n]\S*+.*\t *\S", source.text)
    rows = read_rows(source, "\t" if has_tabs else SPACE, comment="#")
    rows.refuse(rows.widths == 2, "{row} is not 'source relation target', nor a node alone")
    cells, origins = rows.one_by_one()
    cells.refuse(is_empty(cells.columns(0)), "a cell is empty")
    places = cells.starts - rows.starts[origins]
    draft = _fans(cells[places != 1].columns(0), places[places != 1] == 0)
    relations = as_labels(rows[rows.widths > 2].columns(1))
    edge_rows = np.arange(len(relations.codes)).repeat(rows.widths[rows.widths > 2] - 2)
    return replace(draft, edge_labels=relations[edge_rows] if len(edge_rows) else None)


def read_lgl(source: Source) -> Draft:
    """'# a' starts the neighbours of a, one a line and perhaps with a weight."""
    rows = read_rows(source, comment="%", has_quotes=False)
    is_first = matches(rows.columns(0), "#")
    is_misplaced = (rows.widths > 2) | (is_first & (rows.widths < 2)) | (is_first.cumsum() == 0)
    rows.refuse(is_misplaced, "expected '# NODE' or, below that, 'NEIGHBOUR WEIGHT', not {row}")
    draft, edges = _fans(taken(rows.cells, rows.starts + is_first), is_first), rows[~is_first]
    weights = {WEIGHT: edges.numbers(1)} if (edges.widths > 1).any() else {}
    return replace(draft, edge_data=weights)


def _fans(mentions: Arrow, is_first: Bools) -> Draft:
    """Edges from each node that `is_first` to those that follow it."""
    codes, names = coded(mentions)
    sources: Ints = codes[is_first][is_first.cumsum()[~is_first] - 1]
    sizes = np.array([len(names)] * bool(len(names)), np.int64)
    return Draft(
        sizes, sources, codes[~is_first], Direction.UNSTATED, names=node_names(names, sizes)
    )


def read_gdf(source: Source) -> Draft:
    """Two tables, whose headers are like 'nodedef>name VARCHAR,size DOUBLE'."""
    if "'" in source.text and '"' not in source.text:
        source.text = _SINGLE_QUOTES.sub(r'"\1"', source.text)
    rows = read_rows(source, ",")
    nodes, edges = _halves(rows, matches(rows.columns(0), r"(?i)edgedef\s*>.*"))
    if not len(nodes) or not re.match(r"(?i)nodedef\s*>", nodes.row(0)[0]):
        raise source.error("expected a first line like 'nodedef>name VARCHAR'", 1)
    tables = []
    for part, own in ((nodes, ["id"]), (edges, ["node1", "node2"])):
        header = part.row(0) if len(part) else []
        names = own + [
            re.split(r"(?i)\s+(?:var|int|tiny|dou|flo|bool)|$", h)[0] for h in header[len(own) :]
        ]
        part[1:].refuse(part.widths[1:] > len(names), "{row} has more cells than the header")
        tables.append(Table.of(part[1:], names))
    return edge_draft(tables[1], _BY_PLACE, tables[0], Direction.DEFAULT)


def read_tgf(source: Source) -> Draft:
    """Nodes with their labels, a line '#', and edges with theirs."""
    rows = read_rows(source, "\n", comment=r"#[ \t]*\S|%", has_quotes=False)
    nodes, edges = _halves(rows, matches(rows.columns(0), "#"))
    tables: list[Any] = []
    for part, own in ((nodes, ["id"]), (edges[1:], ["source", "target"])):
        pattern = "^" + "".join(rf"(?P<{name}>\S*)\s*" for name in own) + "(?P<label>.*)"
        columns = pc.extract_regex(part.columns(0), pattern).flatten()
        tables.append(Table(source, part.lines, [*own, "label"], columns))
    return edge_draft(tables[1], _BY_PLACE, tables[0])


def check_not_tgf(rows: Rows) -> None:
    """Under another suffix, TGF's nodes with their labels would pass for edges."""
    text = rows.source.text
    if not len(rows) or not starts_a_line(text, "#") or len(marks := _BARE_MARK.findall(text)) != 1:
        return
    line = line_at(text, text.index(marks[0])) + 1
    nodes, edges = rows[rows.lines < line], rows[rows.lines > line]
    known = nodes.columns(0).unique()
    if (
        len(edges)
        and len(known) == len(nodes)
        and to_numpy(pc.is_in(edges.columns(0, 1), known)).all()
    ):
        raise rows.source.error(
            "the rows above this # may be nodes, as in the Trivial Graph Format. If so, give "
            "--format tgf; if they are edges, -o data.layout=edges",
            line,
        )


def _halves(rows: Rows, is_border: Bools) -> tuple[Rows, Rows]:
    rows.refuse(is_border.cumsum() > 1, "a second list of edges begins at {row}")
    border = int(is_border.argmax()) if is_border.any() else len(rows)
    return rows[:border], rows[border:]
