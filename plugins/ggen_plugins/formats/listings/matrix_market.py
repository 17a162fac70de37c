"""Matrix Market. In the coordinate layout every listed entry is an edge, even one of weight 0."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ggen.data import Direction, Draft, Source, Target, matrix_draft
from ggen.graphs import WEIGHT, Column, Graphs, Numbers
from ggen_plugins.formats.tables.cells import Rows, read_rows
from ggen_plugins.formats.tables.writers import text_rows

_BANNER = re.compile(
    r"\s*%%?MatrixMarket\s+matrix\s+(?P<layout>coordinate|array)\s+(?P<field>[\w-]+)\s+"
    r"(?P<symmetry>general|symmetric|skew-symmetric|hermitian)\b(?P<comments>(?>.*\n%)*+.*)",
    re.IGNORECASE,
)
# As the SuiteSparse collection says it.
_DIRECTED_KIND = re.compile(r"kind:\s*directed", re.IGNORECASE)
_COMMENTED_SIZE = re.compile(r"%\s*([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})\s*\Z")


def read(source: Source) -> Draft:
    if not (banner := _BANNER.match(source.text)):
        cause = "expected a first line like '%%MatrixMarket matrix coordinate pattern general'"
        raise source.error(f"{cause}. For a list of edges, give --format edges", 1)
    rows = read_rows(source)
    if not len(rows):
        raise source.error("the line with the size of the matrix is missing")
    is_dense, symmetry = banner["layout"].lower() == "array", banner["symmetry"].lower()
    # Some files of the Network Repository have their size line in a comment.
    commented = _COMMENTED_SIZE.match(banner["comments"].rpartition("\n")[2])
    if commented and int(commented[3]) == len(rows) and not is_dense:
        (height, width, *stated), entries = map(int, commented.groups()), rows
    else:
        height, width, *stated = rows[:1].integers(*range(2 if is_dense else 3))[0].tolist()
        entries = rows[1:]
    is_two_mode = source.options.two_mode and symmetry == "general"
    if height != width and not is_two_mode:
        raise rows.error(
            f"an adjacency matrix is square, but this is {height:,} by {width:,}. If its rows and "
            "columns are different kinds of node, give -o data.two_mode=true"
        )
    source.check_size(height + width * is_two_mode, line=int(rows.lines[0]))
    on_diagonal = 0 if symmetry == "skew-symmetric" else height
    in_full = height * width if symmetry == "general" else height * (height - 1) // 2 + on_diagonal
    if (expected := in_full if is_dense else stated[0]) != len(entries):
        cause = f"there are {len(entries):,} entries, but the size line promises {expected:,}"
        raise rows.error(cause, len(rows) - 1)
    if is_dense:
        draft = _dense(entries, height, width, symmetry)
    else:
        draft = _coordinates(entries, height, width, is_two_mode, banner)
    if symmetry != "general":
        return replace(draft, direction=Direction.UNDIRECTED)
    is_stated = _DIRECTED_KIND.search(banner["comments"])
    return replace(draft, direction=Direction.DIRECTED) if is_stated else draft


def _coordinates(
    rows: Rows, height: int, width: int, is_two_mode: bool, banner: re.Match[str]
) -> Draft:
    sources, targets = rows.nodes(height, 0)[:, 0], rows.nodes(width, 1)[:, 0]
    rows.refuse(rows.widths > 4, "{row} has more cells than an entry")
    data = {}
    if len(places := range(2, rows.widths.max(initial=0))):
        if banner["field"].lower() != "pattern":
            rows.refuse(rows.widths < places.stop, "the entry {row} lacks its value")
        weights = rows.numbers(*places)
        # A matrix of ones is a plain graph, as SciPy writes it.
        if (weights.values != 1).any() or re.search(r"\bweighted", banner["comments"]):
            is_real = banner["field"].lower() == "real"
            data[WEIGHT] = Numbers.of(weights.reals()) if is_real else weights
    if not is_two_mode:
        return Draft(np.array([height]), sources, targets, Direction.MATRIX, edge_data=data)
    sizes, sides = np.array([height + width]), np.arange(height + width) >= height
    return Draft(sizes, sources, targets + height, Direction.DEFAULT, edge_data=data, sides=sides)


def _dense(rows: Rows, height: int, width: int, symmetry: str) -> Draft:
    """Column after column; of a symmetric matrix, only the lower triangle."""
    rows.refuse(rows.widths > 1, "expected one real number, not {row}")
    numbers = rows.numbers(0)
    rows.refuse(numbers.gaps, "expected a number, not {row}")
    if symmetry == "general":
        return matrix_draft(numbers.values.reshape(width, height).T, rows.source)
    matrix = np.zeros((height, width), numbers.values.dtype)
    matrix[np.triu_indices(height, int(symmetry == "skew-symmetric"))] = numbers.values
    return matrix_draft(matrix, rows.source)


def write(batches: Iterable[Graphs], target: Target) -> None:
    def lines() -> Iterator[str]:
        for graph in batches:
            weights = graph.columns("edge").get(WEIGHT)
            field = "pattern" if not weights else "integer" if weights.kind == "whole" else "real"
            symmetry = "general" if graph.directed else "symmetric"
            yield f"%%MatrixMarket matrix coordinate {field} {symmetry}\n"
            if graph.directed or weights:
                kind = f"{'' if graph.directed else 'un'}directed {'weighted ' * bool(weights)}"
                yield f"% kind: {kind}graph\n"
            yield f"{graph.node_count} {graph.node_count} {graph.edge_count}\n"
            ends = graph.edges()[:2][:: 1 if graph.directed else -1]
            columns: list[Column] = [Numbers(end + 1) for end in ends]
            yield text_rows(columns + ([weights] if weights else []), " ")

    target.write_text(lines())
