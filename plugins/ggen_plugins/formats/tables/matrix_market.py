"""Matrix Market. In the coordinate layout every listed entry is an edge, even one of weight 0."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ggen.data import Direction, Draft, Source, Target, plain_graphs
from ggen.data.draft import WEIGHTS_NOTE
from ggen.data.objects import matrix_draft
from ggen.graphs import Graphs
from ggen_plugins.formats.tables.cells import NUMBER, SPACE, Rows, matches, read_rows, to_numpy

_BANNER = re.compile(
    r"\s*%%?MatrixMarket\s+matrix\s+(?P<layout>coordinate|array)\s+\w+\s+"
    r"(?P<symmetry>general|symmetric|skew-symmetric|hermitian)\b(?P<comments>(?:.*\n%)*+.*)",
    re.IGNORECASE,
)
# As the SuiteSparse collection says it.
_DIRECTED_KIND = re.compile(r"kind:\s*directed", re.IGNORECASE)


def read(source: Source) -> Draft:
    if not (banner := _BANNER.match(source.text)):
        cause = "expected a first line like '%%MatrixMarket matrix coordinate pattern general'"
        raise source.error(cause, 1)
    rows = read_rows(source, SPACE)
    if not len(rows):
        raise source.error("the line with the size of the matrix is missing")
    is_dense, symmetry = banner["layout"].lower() == "array", banner["symmetry"].lower()
    size, width, *stated = rows[:1].integers(*range(2 if is_dense else 3))[0].tolist()
    if size != width:
        cause = f"an adjacency matrix is square, but this is {size:,} by {width:,}"
        raise source.error(cause, int(rows.lines[0]))
    source.check_size(size, line=int(rows.lines[0]))
    on_diagonal = 0 if symmetry == "skew-symmetric" else size
    in_full = size * size if symmetry == "general" else size * (size - 1) // 2 + on_diagonal
    if (expected := in_full if is_dense else stated[0]) != len(rows) - 1:
        cause = f"there are {len(rows) - 1:,} entries, but the size line promises {expected:,}"
        raise source.error(cause, int(rows.lines[-1]))
    draft = _dense(rows[1:], size, symmetry) if is_dense else _coordinates(rows[1:], size)
    if symmetry != "general":
        return replace(draft, direction=Direction.UNDIRECTED)
    is_stated = _DIRECTED_KIND.search(banner["comments"])
    return replace(draft, direction=Direction.DIRECTED) if is_stated else draft


def _coordinates(rows: Rows, size: int) -> Draft:
    ends = rows.integers(0, 1) - 1
    outside = (ends < 0) | (ends >= size)
    rows.refuse(outside, f"the entry {{row}} lies outside 1 to {size:,}")
    if (rows.widths > 2).any():
        rows.source.note(WEIGHTS_NOTE)
    return Draft(np.array([size]), ends[:, 0], ends[:, 1], Direction.MATRIX)


def _dense(rows: Rows, size: int, symmetry: str) -> Draft:
    """Column after column; of a symmetric matrix, only the lower triangle."""
    texts = rows.columns(0)
    rows.refuse(~matches(texts, NUMBER.replace("[.,]", r"\.")), "expected a number, not {row}")
    values = to_numpy(texts.cast(pa.float64()))
    if symmetry == "general":
        return matrix_draft(values.reshape(size, size).T, rows.source)
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size, int(symmetry == "skew-symmetric"))] = values
    return matrix_draft(matrix, rows.source)


def write(batches: Iterable[Graphs], target: Target) -> None:
    def lines() -> Iterator[str]:
        for graph in plain_graphs(batches):
            kind = "general\n% kind: directed graph" if graph.directed else "symmetric"
            yield f"%%MatrixMarket matrix coordinate pattern {kind}\n"
            yield f"{graph.size} {graph.size} {len(graph.edges)}\n"
            pairs = graph.edges if graph.directed else ((high, low) for low, high in graph.edges)
            yield "".join([f"{row + 1} {column + 1}\n" for row, column in pairs])

    target.write_text(lines())
