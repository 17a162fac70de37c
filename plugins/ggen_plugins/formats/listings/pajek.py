"""Pajek: sections such as *Vertices, *Edges and *Arcs; in a project file, several networks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen.arrays import Array, Bools, Ints
from ggen.data import Cells, Direction, Draft, Source, Target, graph_identifiers
from ggen.graphs import WEIGHT, Column, Columns, Graphs, Labels, Numbers
from ggen.support import quoted
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    as_texts,
    matches,
    scalar,
    taken,
    to_arrow,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import NUMBER, Rows, read_rows
from ggen_plugins.formats.tables.writers import check_text, text_rows

_SHAPES = "(?i)ellipse|box|diamond|triangle|cross|empty|house|man|woman|circle|square|rectangle"
_ESCAPES = {'"': "&#34;", "\n": "&#10;", "&#": "&#38;#"}
"""In the order of reading. igraph writes the first too."""
_LINKS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")
_UNREAD = ("permutation", "cluster", "hierarchy")


@dataclass
class _Section:
    """Its `header` is the one row with the star."""

    kind: str
    header: Rows
    rows: Rows

    @property
    def title(self) -> str:
        return " ".join(self.header.row(0)[1:])


@dataclass
class _Network:
    title: str
    vertices: _Section
    links: list[_Section] = field(default_factory=list)
    vectors: dict[str, Rows] = field(default_factory=dict)


class _Links(NamedTuple):
    ends: Ints
    weights: Array
    """One that is left out is 1, so weights that are all 1 say nothing."""
    columns: dict[str, Arrow]


def read(source: Source) -> Iterator[Draft]:
    networks: list[_Network] = []
    before = None
    for section in _sections(read_rows(source)):
        kind, within = section.kind, before.kind if before else ""
        if kind == "vertices" and before and within in ("partition", "vector") and networks:
            networks[-1].vectors[re.sub(r"\.(clu|vec)$", "", before.title) or within] = section.rows
        elif kind in _UNREAD or (kind == "vertices" and within in _UNREAD):
            source.lose(f"a Pajek {kind if kind in _UNREAD else within}")
        elif kind == "vertices" and within not in ("partition", "vector"):
            networks.append(
                _Network(before.title if before and within == "network" else "", section)
            )
        elif kind in _LINKS and networks:
            networks[-1].links.append(section)
        elif kind not in ("network", "partition", "vector") or len(section.rows):
            raise section.header.error(
                "{row} is no section of Pajek's, or stands before the network's *Vertices"
            )
        before = section
    if not networks:
        raise source.error("there is no network, which begins with a line like '*Vertices 3'")
    return map(_draft, networks)


def _sections(rows: Rows) -> Iterator[_Section]:
    is_header = to_numpy(pc.starts_with(rows.columns(0), "*"))
    # Pajek passes over a title.
    title = rows[: is_header.argmax() if is_header.any() else 1]
    title.refuse(
        matches(title.columns(0), r"\d+") | ~is_header.any(),
        "expected a line like '*Vertices 3', not {row}. For a list of edges, give --format edges",
    )
    if len(title):
        rows.source.pass_over("its title")
    for start, stop in pairwise([*np.flatnonzero(is_header).tolist(), len(rows)]):
        yield _Section(
            rows.row(start)[0][1:].lower(), rows[start : start + 1], rows[start + 1 : stop]
        )


def _draft(network: _Network) -> Draft:
    header = network.vertices.header
    size, *first_side = header.integers(*range(1, 2 + (header.widths[0] > 2)))[0].tolist()
    header.source.check_size(size, line=int(header.lines[0]))
    header.refuse(np.array([sum(first_side) > size]), "in {row}, the first side has too many nodes")
    names, node_data = _vertices(network.vertices.rows, size)
    for name, rows in network.vectors.items():
        if len(rows) == size:
            node_data[name] = rows.numbers(0)
        else:
            header.source.lose(f"the vector {quoted(name)}, which does not fit its network")
    # Pajek itself saves an empty *Arcs above *Edges.
    links = [each for each in network.links if len(each.rows)] or network.links[-1:]
    parts = [_links(section, size, sum(first_side)) for section in links]
    ends = np.concatenate([np.zeros((0, 2), np.int64), *(part.ends for part in parts)])
    are_edges = [
        each.kind.startswith("edges") or (each.kind == "matrix" and any(first_side))
        for each in links
    ]
    two_way = np.array(are_edges, np.bool_).repeat([len(part.ends) for part in parts])
    direction = Direction.of(not all(are_edges))
    if {each.kind for each in links} == {"matrix"} and not any(first_side):
        direction = Direction.MATRIX
    return Draft(
        np.array([size]),
        ends[:, 0],
        ends[:, 1],
        direction,
        names=names,
        two_way=two_way if len(set(are_edges)) > 1 else None,
        node_data=node_data,
        edge_data=_joined(parts),
        graph_data=graph_identifiers([network.title]),
        sides=np.arange(size) >= first_side[0] if any(first_side) else None,
    )


def _vertices(rows: Rows, size: int) -> tuple[Array | None, dict[str, Any]]:
    """A line is 'NUMBER LABEL X Y Z SHAPE KEY VALUE ...', and may stop anywhere or be left out."""
    if not len(rows):
        return None, {}
    row_of_node = rows.row_of_node(rows.nodes(size, 0)[:, 0], size)
    rest, is_number, columns = _after(rows, 2), np.ones(len(rows), np.bool_), {}
    for name in "xyz":
        is_number &= matches(rest.columns(0), NUMBER)
        columns[name], rest = _first_cells(rest, is_number), _after(rest, is_number)
    is_shape = matches(rest.columns(0), _SHAPES)
    columns["shape"] = _first_cells(rest, is_shape)
    # networkx fills these places even if it has nothing to say.
    is_placed = not all(matches(columns[name], r"(0(\.0*)?)?").all() for name in "xyz")
    columns = {
        name: cells
        for name, cells in columns.items()
        if not matches(cells, "(ellipse)?").all() and (is_placed or name == "shape")
    }
    columns |= _parameters(_after(rest, is_shape), rows)
    labels = as_texts(taken(_unescaped(rows.columns(1)), row_of_node))
    numbers = as_texts(to_arrow(np.arange(1, size + 1)))
    names = pc.if_else(pc.equal(labels, scalar("")), numbers, labels)
    data = {
        name: Cells(taken(cells, row_of_node), decimal_mark="either")
        for name, cells in columns.items()
    }
    if len(names.unique()) < size:
        rows.source.note("The labels of the vertices repeat, so they are the column 'label'.")
        return None, {"label": labels} | data
    return to_numpy(names) if (rows.widths > 1).any() else None, data


def _links(section: _Section, size: int, first_side: int) -> _Links:
    rows, columns, weights = section.rows, {}, None
    if section.kind == "matrix":
        height, width = (first_side, size - first_side) if first_side else (size, size)
        entries = rows.one_by_one()[0]
        if len(entries) != height * width:
            raise section.header.error(f"the matrix must have {height:,} rows of {width:,} numbers")
        values = entries.numbers(0).values
        present = np.flatnonzero(values)
        ends = np.column_stack(np.divmod(present, max(width, 1))) + np.array([0, first_side])
        weights = values[present]
    elif section.kind.endswith("list"):
        entries, origins = rows.one_by_one(1)
        ends = np.column_stack([rows.nodes(size, 0)[origins], entries.nodes(size, 0)])
    else:
        ends = rows.nodes(size, 0, 1)
        if (rows.widths > 3).any():
            is_weight = matches(rows.columns(2), NUMBER)
            columns = _parameters(_after(rows, 2 + is_weight), rows)
            rows = replace(rows, widths=2 + is_weight)
        if (rows.widths > 2).any():
            given = rows.numbers(2)
            weights = given.values + given.gaps
    if relation := re.fullmatch(r":\s*(\d+)\s*(.*)", section.title):
        columns["relation"] = pa.repeat(relation[2] or relation[1], len(ends))
    return _Links(ends, np.ones(len(ends), np.int8) if weights is None else weights, columns)


def _joined(parts: list[_Links]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if any((part.weights != 1).any() for part in parts):
        data[WEIGHT] = np.concatenate([part.weights for part in parts])
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        cells = [part.columns.get(name, pa.repeat("", len(part.ends))) for part in parts]
        data[name] = Cells(pa.concat_arrays(cells), decimal_mark="either")
    return data


def _after(rows: Rows, skipped: int | Array) -> Rows:
    return replace(rows, starts=rows.starts + skipped, widths=np.maximum(rows.widths - skipped, 0))


def _first_cells(rows: Rows, chosen: Bools) -> Arrow:
    return replace(rows, widths=rows.widths * chosen).columns(0)


def _parameters(rest: Rows, whole: Rows) -> dict[str, Arrow]:
    """Pairs like 'c Blue', and perhaps last the times at which the item exists, like '[1-5]'."""
    is_odd: Bools = rest.widths % 2 == 1
    times = _after(rest, rest.widths - is_odd).columns(0)
    whole.refuse(
        is_odd & ~matches(times, r"\[.*\]"),
        "the words that end {row} are no pairs of a name and a value. Put a text with spaces "
        "in quotes",
    )
    pairs, origins = rest.one_by_one(0, 2)
    keys, values = pairs.columns(0).dictionary_encode(), _unescaped(pairs.columns(1))
    rest.source.check_columns(len(keys.dictionary), len(rest))
    columns, codes = {"time": times} if is_odd.any() else {}, to_numpy(keys.indices)
    for code, key in enumerate(_unescaped(keys.dictionary).to_pylist()):
        places, chosen = np.full(len(rest), -1), np.flatnonzero(codes == code)
        places[origins[chosen]] = chosen
        columns[key] = taken(values, places)
    return columns


def _unescaped(texts: Arrow) -> Arrow:
    for character, escape in _ESCAPES.items():
        texts = pc.replace_substring(texts, escape, character)
    return texts


def write(batches: Iterable[Graphs], target: Target) -> None:
    """Columns but coordinates and weights are pairs of a name and a value, as in networkx."""

    def is_unfit(text: str) -> bool:
        return text != text.strip() or not text or bool(re.search("[\0\t\r]", text))

    def lines() -> Iterator[str]:
        for graph in batches:
            check_text(graph, target, is_unfit, "since each node and edge is one line of words")
            nodes, edges = dict(graph.columns("node")), dict(graph.columns("edge"))
            numbers = np.arange(graph.node_count)
            cells = [Numbers(numbers + 1), Labels(numbers, tuple(map(_word, graph.node_names())))]
            if all(_is_complete(nodes.get(name), 0) for name in "xy"):
                cells += [nodes.pop("x"), nodes.pop("y"), _constant("ellipse", len(numbers))]
            elif nodes:
                cells.append(_constant("0 0 ellipse", len(numbers)))
            yield f"*Vertices {graph.node_count}\n" + _lines(cells, nodes)
            cells = [Numbers(end + 1) for end in graph.edges()[:2]]
            if _is_complete(edges.get(WEIGHT), 1):
                cells.append(edges.pop(WEIGHT))
            elif edges:
                cells.append(_constant("1", graph.edge_count))
            yield ("*Arcs\n" if graph.directed else "*Edges\n") + _lines(cells, edges)

    target.write_text(lines())


def _is_complete(column: Column | None, default: int) -> bool:
    """Whether the numbers can stand in a place of their own, where `default` says nothing."""
    if not isinstance(column, Numbers) or column.width or column.kind == "boolean":
        return False
    return bool(column.present.all() and (column.values != default).any())


def _constant(text: str, count: int) -> Labels:
    return Labels(np.zeros(count, np.int32), (text,))


def _lines(cells: list[Any], pairs: Columns) -> str:
    for name, column in pairs.items():
        labels, is_text = (
            column.labels() if column.kind != "boolean" else Labels.of(column.texts()),
            isinstance(column, Labels),
        )
        key = name if name.isidentifier() else _word(name)
        words = (text and f"{key} {_word(text) if is_text else text}" for text in labels.vocabulary)
        cells.append(Labels(labels.codes, tuple(words)))
    return text_rows(cells, " ")


def _word(text: str) -> str:
    for character, escape in reversed(_ESCAPES.items()):
        text = text.replace(character, escape)
    return f'"{text}"'
