"""Formats in which a letter tells what each line is: DIMACS and gSpan."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ggen.arrays import Bools, Ints
from ggen.data import Cells, Direction, Draft, Source, as_labels, graph_identifiers
from ggen.graphs import WEIGHT, Labels
from ggen.support import quoted
from ggen_plugins.formats.tables.arrow import (
    matches,
    taken,
    to_arrow,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import Rows, read_rows

# What follows the nodes on a line 'n', and on a line 'a', by the kind of problem.
_DIMACS_COLUMNS = {
    "max": ("terminal", ["capacity"]),
    "min": ("supply", ["lower_bound", "capacity", "cost"]),
    "asn": ("side", ["cost"]),
}


def read_dimacs(source: Source) -> Draft:
    rows = read_rows(source, comment=r"c\b|[#%]", has_quotes=False)
    if not len(rows) or rows.row(0)[0].lower() != "p" or rows.widths[0] != 4:
        line = int(rows.lines[0]) if len(rows) else None
        raise source.error("expected a line like 'p edge NODES EDGES' after the comments", line)
    problem, (size, promised) = rows.row(0)[1].lower(), rows[:1].integers(2, 3)[0].tolist()
    if problem in ("cnf", "wcnf", "sat"):
        raise rows.error(f"the problem {quoted(problem)} is a formula, not a graph")
    source.check_size(size, line=int(rows.lines[0]))
    node_column, edge_columns = _DIMACS_COLUMNS.get(problem, (WEIGHT, [WEIGHT]))
    body = rows[1:]
    # PACE leaves out the letter.
    has_tags = not len(body) or not body.row(0)[0].isdecimal()
    is_edge, is_arc, is_node = (
        _tags(body, "ean") if has_tags else np.eye(3, 1, dtype=bool).repeat(len(body), 1)
    )
    edges, first = body[~is_node] if is_node.any() else body, int(has_tags)
    ends = edges.nodes(size, first, first + 1)
    # Some sets list each edge in both directions, and count either.
    if len(edges) not in (promised, 2 * promised, promised / 2):
        cause = f"there are {len(edges):,} edges, but the line 'p' promises {promised:,}"
        raise rows.error(cause, len(rows) - 1)
    edges.refuse(edges.widths > first + 2 + len(edge_columns), "{row} has too many cells")
    places = range(first + 2, edges.widths.max(initial=0))
    is_directed = bool(is_arc.any()) or problem in ("sp", *_DIMACS_COLUMNS)
    return Draft(
        np.array([size]),
        ends[:, 0],
        ends[:, 1],
        Direction.DIRECTED if is_directed else Direction.DEFAULT,
        two_way=is_edge[~is_node] if is_directed and is_edge.any() else None,
        node_data=_node_values(body[is_node], size, node_column),
        edge_data={name: edges.numbers(i) for name, i in zip(edge_columns, places, strict=False)},
    )


def _node_values(rows: Rows, size: int, name: str) -> dict[str, Any]:
    if not len(rows):
        return {}
    rows.refuse(rows.widths > 3, "{row} has too many cells")
    places = np.full(size, -1)
    places[rows.nodes(size, 1)[:, 0]] = np.arange(len(rows))
    if name == "side":
        return {name: (places < 0).astype(np.int64)}
    return {name: Cells(taken(rows.columns(2), places))}


def read_gspan(source: Source) -> Draft:
    # Miners list where each pattern occurs on a line of its own.
    rows = read_rows(source, comment=r"[#%]|x\b|(?i:support|where)\b")
    is_start, is_node, is_edge = _tags(rows, "tve")
    rows[:1].refuse(~is_start[:1], "expected a line like 't # 0' before {row}")
    starts, nodes, edges = rows[is_start], rows[is_node], rows[is_edge]
    nodes.refuse(nodes.widths > 4, "{row} has more cells than 'v NODE LABEL'")
    edges.refuse(edges.widths > 4, "{row} has more cells than 'e NODE NODE LABEL'")
    graphs = is_start.cumsum() - 1
    sizes = np.bincount(graphs[is_node], minlength=len(starts))
    ends = _positions(nodes, graphs[is_node], edges, graphs[is_edge])
    is_closing = matches(starts.columns(2), "-1") & (sizes == 0)
    draft = Draft(
        sizes[~is_closing],
        ends[:, 0],
        ends[:, 1],
        Direction.DEFAULT,
        _labels(nodes, 2),
        _labels(edges, 3),
    )
    starts = starts[~is_closing]
    if not matches(starts.columns(1), "#").all():
        return draft  # 't NODES EDGES', as in studies of subgraph matching.
    data = graph_identifiers(starts.columns(2).to_pylist())
    if matches(starts.columns(3), r"\*").any():
        return replace(draft, graph_data=data | {"support": starts.numbers(4)})
    return replace(draft, graph_data=data, classes=_labels(starts, 3))


def _tags(rows: Rows, letters: str) -> list[Bools]:
    """For each letter, the rows that it begins."""
    encoded = rows.columns(0).dictionary_encode()
    kind_of = {letter: kind for kind, letter in enumerate(letters)}
    known = [kind_of.get(tag.lower(), -1) for tag in encoded.dictionary.to_pylist()]
    kinds = np.array(known, np.int8)[to_numpy(encoded.indices)]
    rows.refuse(kinds < 0, f"a line starts with {' or '.join(letters)}, unlike {{row}}")
    return [kinds == kind for kind in range(len(letters))]


def _positions(nodes: Rows, graph_of_node: Ints, edges: Rows, graph_of_edge: Ints) -> Ints:
    """The ends of the edges as places among all nodes, however each graph numbers its own."""
    own, ends = nodes.integers(1)[:, 0], edges.integers(1, 2)
    for rows, numbers in ((nodes, own), (edges, ends)):
        rows.refuse(numbers >= 2**32, "a node's number in {row} is too large")
    keys = to_arrow(np.append(graph_of_node << 32 | own, graph_of_edge[:, None] << 32 | ends))
    places = pc.index_in(keys, keys[: len(own)])
    found = to_numpy(places.fill_null(to_arrow(np.array([-1], np.int32))[0]))
    nodes.refuse(found[: len(own)] != np.arange(len(own)), "the node of {row} is listed twice")
    edges.refuse(found[len(own) :] < 0, "{row} names a node that its graph lacks")
    return found[len(own) :].reshape(-1, 2)


def _labels(rows: Rows, place: int) -> Labels | None:
    return as_labels(rows.columns(place)) if (rows.widths > place).any() else None
