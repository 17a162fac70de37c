"""Adjacency matrices as tables, and telling them from edge lists."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen.arrays import Array
from ggen.data import Draft
from ggen.data.objects import matrix_draft
from ggen_plugins.formats.tables import headers
from ggen_plugins.formats.tables.cells import NUMBER, Rows, matches, to_numpy
from ggen_plugins.formats.tables.coding import coded

_TITLE_ROWS = 10
_WIDEST_EDGE_LIST = 4
_WORDS = {"": "0", "-": "0", "false": "0", "true": "1"}


class _Square(NamedTuple):
    rows: Rows
    names: list[str] | None
    has_row_names: bool


def find_matrix(rows: Rows, is_certain: bool) -> Draft | None:
    """The matrix that the rows form, or None if they are not one."""
    widest = int(rows.widths.max(initial=0))
    for title in range(min(len(rows), _TITLE_ROWS)):
        # Above a matrix there are only titles, which are narrower than it is.
        if title and (rows.widths[title - 1] >= widest or _is_numeric(rows.row(title - 1))):
            break
        named = _with_row_names(rows[title:])
        if (
            not (named or is_certain)
            and widest < _TITLE_ROWS
            and headers.find_ends(rows.row(title))
        ):
            return None
        for square in filter(None, (named, _without(rows[title:]))):
            if draft := _draft(square, is_certain or square.has_row_names):
                return draft
    if is_certain or _is_broken_matrix(rows):
        rows.refuse(
            rows.widths != rows.widths[-1:], "this row of the matrix is not as long as the last"
        )
        raise rows.source.error(
            f"an adjacency matrix is square, but this has {len(rows):,} rows of {widest:,} cells, "
            "or its rows and columns have different names. If it is a list of edges, give "
            "-o data.layout=edges"
        )
    return None


def _with_row_names(rows: Rows) -> _Square | None:
    """Names above the columns and before the rows, in any order, with or without a corner cell."""
    size = len(rows) - 1
    if size < 1 or rows.widths[0] not in (size, size + 1):
        return None
    names, row_names = _names(rows.row(0)[-size:]), _names(rows[1:].columns(0).to_pylist())
    if len(set(names)) < size or set(names) != set(row_names):
        return None
    corner = rows.row(0)[0] if rows.widths[0] > size else ""
    is_short = rows.widths[0] == size and rows.widths[1:].max() <= size
    # 'a,b' above 'b,c' fits the pattern too, but is two edges.
    is_edges = corner and size < _WIDEST_EDGE_LIST and not _is_numeric(rows.row(1)[1:])
    if is_short or is_edges or (corner and (size == 1 or _is_numeric([corner]))):
        return None
    row_of = {name: index for index, name in enumerate(row_names, 1)}
    return _Square(rows[np.array([row_of[name] for name in names])], names, True)


def _without(rows: Rows) -> _Square | None:
    """Bare numbers, or numbers under a row of names."""
    if rows.widths.max() == len(rows) and _is_numeric(rows.row(0)):
        return _Square(rows, None, False)
    names = _names(rows.row(0))
    is_header = not _is_numeric(names) or names == list(map(str, range(len(names))))
    if len(rows) - 1 == len(names) == len(set(names)) and is_header:
        return _Square(rows[1:], names, False)
    return None


def _draft(square: _Square, is_certain: bool) -> Draft | None:
    rows, size, skip = square.rows, len(square.rows), int(square.has_row_names)
    if not square.has_row_names and (rows.widths < size).any() and not is_certain:
        return None
    texts = coded(rows.columns(*range(skip, size + skip)))
    numbers = pa.array([_WORDS.get(text.lower(), text) for text in texts.distinct.to_pylist()])
    unfit = ~matches(numbers, NUMBER)[texts.codes]
    if not is_certain and size <= _WIDEST_EDGE_LIST and unfit.any():
        return None
    rows.refuse(unfit, "a matrix holds numbers, unlike {row}. Write 0 where there is no edge")
    rows.refuse(rows.widths > size + skip, "this row is longer than the matrix is wide")
    values = to_numpy(pc.replace_substring(numbers, ",", ".").cast(pa.float64()))
    matrix = values[texts.codes].reshape(size, size)
    if not is_certain and size <= _WIDEST_EDGE_LIST and not _is_small_matrix(matrix, square):
        return None
    rows.source.note("Read as an adjacency matrix.")
    return replace(matrix_draft(matrix, rows.source), names=square.names)


def _is_small_matrix(matrix: Array, square: _Square) -> bool:
    """A few short rows of numbers are also an edge list, perhaps with weights and times."""
    has_no_loops, is_binary = not matrix.diagonal().any(), bool(np.isin(matrix, (0, 1)).all())
    if len(matrix) <= 2:
        return has_no_loops and is_binary
    if has_no_loops or is_binary:
        return True
    if square.names is None and (matrix == matrix.T).all():
        raise square.rows.source.error(
            "this may be an adjacency matrix or a list of edges. "
            "Give -o data.layout=matrix or -o data.layout=edges"
        )
    return False


def _is_broken_matrix(rows: Rows) -> bool:
    """Wide rows of nothing but 0 and 1, apart from names, are no edge list."""
    if len(rows) < 2 or rows.widths[1] < _WIDEST_EDGE_LIST:
        return False
    sample = [rows.row(index)[1:] for index in range(1, min(len(rows), 50))]
    is_binary = all(re.fullmatch(r"[01](\.0*)?", cell) for row in sample for cell in row)
    return is_binary and not headers.find_ends(rows.row(0))


def _is_numeric(cells: list[str]) -> bool:
    return all(re.fullmatch(NUMBER, _WORDS.get(cell.lower(), cell)) for cell in cells)


def _names(cells: list[str]) -> list[str]:
    codes, distinct = coded(pa.array(cells, pa.string()))
    return list(distinct.take(codes).to_pylist())
