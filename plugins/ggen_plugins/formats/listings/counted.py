"""Formats of bare numbers that begin with counts: METIS, Rudy and the text sets of DGCNN.

They have no signature and may pass for edge lists, so `find` tells them by whether the counts hold.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ggen import GgenError
from ggen.arrays import Ints, offsets
from ggen.data import Direction, Draft, Source, Target, as_labels
from ggen.graphs import WEIGHT, Column, Graphs, Numbers
from ggen_plugins.formats.tables.cells import Rows, read_rows

_SIZE = "size"
_BY_FIRST_CELL = {"t": ("gSpan's format", "gspan"), **dict.fromkeys("cp", ("DIMACS", "dimacs"))}
_COMMENT_LINE = re.compile(r"\n(?=[ \t]*[%#])")


def find(rows: Rows) -> Draft | None:
    """The graphs, if rows that were meant for an edge list are in one of these formats."""
    first = rows.row(0) if len(rows) > 2 and rows.widths[0] <= 4 else []
    if not first or not all(cell.isdecimal() and len(cell) < 19 for cell in first):
        return None
    is_even = not np.ptp(rows.widths)
    if is_even and str(len(rows) - 1) not in first:
        return None
    for name, kind, parse in (
        ("metis", "a METIS file", _metis),
        ("rudy", "numbered edges below their counts", _rudy),
        ("dgcnn", "a set in DGCNN's format", _dgcnn),
    ):
        draft = None
        with suppress(GgenError):
            draft = parse(rows)
        if draft and not is_even:
            rows.source.note(f"Read as {kind}.")
            return draft
        # A first edge such as '3 4' above four others fits by chance, but then its nodes recur.
        if draft and len(rows) > 3 and (name == "metis" or _may_be_counts(first)):
            raise rows.error(
                f"{{row}} may be an edge or the numbers of nodes and edges. If this is {kind}, "
                f"give --format {name}; if the line is an edge, -o data.header=false"
            )
    return None


def _may_be_counts(first: list[str]) -> bool:
    """With three cells, a last one that counts the rows is a weight unless the first two agree."""
    return len(first) == 2 or first[0] == first[1]


def read_metis(source: Source) -> Draft:
    return _metis(read_rows(source, has_quotes=False))


def read_rudy(source: Source) -> Draft:
    return _rudy(read_rows(source))


def read_dgcnn(source: Source) -> Draft:
    return _dgcnn(read_rows(source))


def _counts(rows: Rows, least: int, most: int, example: str) -> list[int]:
    if not len(rows):
        raise rows.source.error(f"expected a first line like '{example}'")
    if not least <= rows.widths[0] <= most or not all(map(str.isdecimal, rows.row(0))):
        kind, name = _BY_FIRST_CELL.get(rows.row(0)[0], ("a list of edges", "edges"))
        raise rows.error(
            f"expected a first line like '{example}', not {{row}}. For {kind}, give --format {name}"
        )
    counts: list[int] = rows[:1].integers(*range(rows.widths[0]))[0].tolist()
    rows.source.check_size(counts[0], line=int(rows.lines[0]))
    return counts


def _metis(rows: Rows) -> Draft:
    size, promised, *rest = _counts(rows, 2, 4, "NODES EDGES")
    flags, body = f"{rest[0] if rest else 0:03}", rows[1:]
    if not re.fullmatch("[01]{3}", flags):
        raise rows.error("the third number of {row} must be up to three digits 0 or 1, as in 011")
    has_size, has_weights, has_edge_weights = map(int, flags)
    first, step = has_size + has_weights * max([1, *rest[1:]]), 1 + has_edge_weights
    nodes = _metis_nodes(rows, size)
    body.refuse(
        (body.widths < first) | ((body.widths - first) % step > 0),
        f"a weight is missing in {{row}}, going by the code {flags} on the first line",
    )
    if first and (len(body) != size or not size):
        raise rows.error(f"only {len(body):,} of the {size:,} nodes have their weights")
    entries, origins = body.one_by_one(first, step)
    sources, targets = nodes[origins], entries.nodes(size, 0)[:, 0]
    loops = np.count_nonzero(sources == targets)
    if 2 * promised not in (len(entries), len(entries) + loops):
        raise rows.error(
            f"{promised:,} edges are promised, each in the lines of both its ends, but these name "
            f"{len(entries):,} neighbours. For a list of edges, give --format edges"
        )
    weights = entries.numbers(1) if has_edge_weights else None
    _check_mutual(entries, sources, targets, weights)
    node_data: dict[str, Any] = {_SIZE: body.numbers(0)} if has_size else {}
    if has_weights:
        node_data[WEIGHT] = body.numbers(*range(has_size, first))
    once = np.flatnonzero(sources <= targets)
    return Draft(
        np.array([size]),
        sources[once],
        targets[once],
        Direction.UNDIRECTED,
        node_data=node_data,
        edge_data={WEIGHT: weights[once]} if weights else {},
    )


def _metis_nodes(rows: Rows, size: int) -> Ints:
    """The node of each row. An empty line is a node without neighbours, but a comment is none."""
    if len(rows) - 1 == size:
        return np.arange(size)
    text = f"\n{rows.source.text}"
    places = [0, *(match.end() for match in _COMMENT_LINE.finditer(text))]
    comments = np.cumsum([text.count("\n", *span) for span in pairwise(places)])
    lines = rows.lines - comments.searchsorted(rows.lines)
    nodes: Ints = lines[1:] - lines[0] - 1
    rows[1:].refuse(
        nodes >= size,
        f"there are more lines than the {size:,} nodes. For a list of edges, give --format edges",
    )
    return nodes


def _check_mutual(entries: Rows, sources: Ints, targets: Ints, weights: Numbers | None) -> None:
    upward = sources < targets
    keys = np.minimum(sources, targets) << 32 | np.maximum(sources, targets)
    sides = [np.flatnonzero(upward), np.flatnonzero(sources > targets)]
    one, other = (np.sort(keys[side]) for side in sides)
    if not np.array_equal(one, other):
        lacking = np.where(
            upward, ~np.isin(keys, other), ~np.isin(keys, one) & (sources != targets)
        )
        cause = "the neighbour {row} does not name this line's node in turn, as METIS requires"
        raise entries.error(cause, int(lacking.argmax()))
    if weights is not None:
        there, back = (side[keys[side].argsort()] for side in sides)
        differs = ~weights[there].equals(weights[back])
        entries[back].refuse(differs, "the edge to {row} has another weight at its other end")


def write_metis(batches: Iterable[Graphs], target: Target) -> None:
    def lines() -> Iterator[str]:
        for graph in batches:
            size, weights = (_whole(graph.node_data.get(name), 0) for name in (_SIZE, WEIGHT))
            size = None if size is None or size.shape[1] > 1 else size
            edge_weights = _whole(graph.edge_data.get(WEIGHT), 1)
            held = {
                ("node", _SIZE): size,
                ("node", WEIGHT): weights,
                ("edge", WEIGHT): edge_weights,
            }
            for field in graph.schema:
                if held.get((field.level, field.name)) is None:
                    target.lose(f"the {field}, as it has only whole, positive weights and sizes")
            flags = "".join(str(int(each is not None)) for each in held.values())
            count = f" {weights.shape[1]}" if weights is not None and weights.shape[1] > 1 else ""
            yield f"{graph.node_count} {graph.edge_count}{f' {flags}' * ('1' in flags)}{count}\n"
            entries = np.column_stack(
                [each for each in (graph.indices + 1, edge_weights) if each is not None]
            )
            own = np.column_stack(
                [
                    np.zeros((graph.node_count, 0), int),
                    *(each for each in (size, weights) if each is not None),
                ]
            )
            texts = list(map(str, entries.ravel().tolist()))
            bounds = pairwise((graph.indptr * entries.shape[1]).tolist())
            for values, (start, stop) in zip(own.tolist(), bounds, strict=True):
                yield " ".join([*map(str, values), *texts[start:stop]]) + "\n"

    target.write_text(lines())


def _whole(column: Column | None, least: int) -> Ints | None:
    """With one row for each item, if METIS can hold the values."""
    if not isinstance(column, Numbers):
        return None
    values = column.values if column.width else column.values[:, None]
    fits = (values >= least) & (values < 2**63) & (values == values.round())
    return values.astype(np.int64) if fits.all() else None


def _rudy(rows: Rows) -> Draft:
    """The counts are 'NODES EDGES', on one line or two, or 'NODES NODES EDGES'."""
    counts, edges = _counts(rows, 1, 3, "NODES EDGES"), rows[1:]
    if len(counts) == 1 and len(edges) and edges.widths[0] == 1:
        counts, edges = counts + edges[:1].integers(0)[0].tolist(), edges[1:]
    if len(counts) == 1 or len(set(counts[:-1])) > 1 or counts[-1] != len(edges):
        raise rows.error(f"{{row}} must count the nodes, and the {len(edges):,} edges below")
    edges.refuse(edges.widths > 3, "{row} has more cells than two nodes and a weight")
    first = int(edges.integers(0, 1).min(initial=1))
    ends = edges.nodes(counts[0], 0, 1, first=first)
    weights = {WEIGHT: edges.numbers(2)} if (edges.widths > 2).any() else {}
    return Draft(
        np.array(counts[:1]), ends[:, 0], ends[:, 1], Direction.UNSTATED, edge_data=weights
    )


def _dgcnn(rows: Rows) -> Draft:
    """'GRAPHS'; for each, 'NODES CLASS'; for each node, 'LABEL DEGREE NEIGHBOURS... VALUES...'."""
    (count,), is_node, place = _counts(rows, 1, 1, "GRAPHS"), np.ones(len(rows), np.bool_), 1
    while place < len(rows):
        size = rows.row(place)[0]
        if rows.widths[place] != 2 or not re.fullmatch("[0-9]{1,9}", size):
            raise rows.error("expected a graph's 'NODES CLASS', not {row}", place)
        is_node[place] = False
        place += int(size) + 1
    starts, nodes = rows[~is_node], rows[1:][is_node[1:]]
    if len(starts) != count or place != len(rows):
        raise rows.error(
            f"{count:,} whole graphs are promised, but the file ends here", len(rows) - 1
        )
    sizes, degrees = starts.integers(0)[:, 0], nodes.integers(1)[:, 0]
    spare = nodes.widths - 2 - degrees
    nodes.refuse((spare < 0) | (spare != spare[:1]), "{row} does not fit the degree that it states")
    entries, sources = replace(nodes, widths=degrees + 2).one_by_one(2)
    graphs = np.arange(count).repeat(sizes)[sources]
    targets = entries.nodes(sizes[graphs], 0, first=0)[:, 0] + offsets(sizes)[graphs]
    values = replace(nodes, starts=nodes.starts + 2 + degrees, widths=spare)
    return Draft(
        sizes,
        sources,
        targets,
        Direction.MATRIX,
        node_labels=as_labels(nodes.columns(0)),
        classes=as_labels(starts.columns(1)),
        node_data={"attributes": values.numbers(*range(spare[0]))} if spare.any() else {},
    )
