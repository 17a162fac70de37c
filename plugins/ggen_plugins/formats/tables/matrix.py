"""Adjacency matrices as tables, and telling them from edge lists."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ggen.arrays import Array
from ggen.data import Cells, Draft, as_column, matrix_draft
from ggen.graphs import Numbers
from ggen_plugins.formats.tables import headers
from ggen_plugins.formats.tables.arrow import (
    matches,
    taken,
    text_array,
)
from ggen_plugins.formats.tables.cells import NUMBER, Rows
from ggen_plugins.formats.tables.edges import coded

_TITLE_ROWS = 10
_WIDEST_EDGE_LIST = 4
_SPARE_COLUMNS = 4
_WORDS = {"": "0", "-": "0", "false": "0", "true": "1"}


class _Square(NamedTuple):
    rows: Rows
    names: list[str] | None
    columns: list[int] | None = None
    """Where the numbers are, if the rows have names too."""


def find_matrix(rows: Rows, is_certain: bool) -> Draft | None:
    """The matrix that the rows form, or None if they are not one."""
    widest = int(rows.widths.max(initial=0))
    for title in range(min(len(rows), _TITLE_ROWS) if widest <= len(rows) + _SPARE_COLUMNS else 0):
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
            if draft := _draft(square, is_certain or square is named):
                if title or widest > len(square.rows) + 1:
                    rows.source.pass_over("the cells around the matrix")
                return draft
    if is_certain or _is_broken_matrix(rows):
        if rows.source.options.two_mode and len(rows):
            return _two_mode(rows)
        rows.refuse(
            rows.widths != rows.widths[-1:], "this row of the matrix is not as long as the last"
        )
        raise rows.source.error(
            f"an adjacency matrix is square, but this has {len(rows):,} rows of {widest:,} cells, "
            "or its rows and columns have different names. If they are two kinds of node, give "
            "-o data.two_mode=true; if it is a list of edges, -o data.layout=edges"
        )
    return None


def _two_mode(rows: Rows) -> Draft:
    """Rows and columns are different nodes, with names on both sides or on neither."""
    is_named = int(not rows.row(0)[0] or not _is_numeric(rows.row(0)))
    body, width = rows[is_named:], int(rows.widths.max())
    if not len(body) or width == is_named or (is_named and rows.widths[0] != width):
        raise rows.error("expected a name above each column and one before each row, unlike {row}")
    rows.source.check_columns(width, len(body))
    entries = body.numbers(*range(is_named, width)).values.reshape(len(body), -1)
    draft = matrix_draft(entries, rows.source)
    if not is_named:
        return draft
    sides = [body.columns(0).to_pylist(), rows.row(0)[1:]]
    if any(len(set(names)) < len(names) for names in sides):
        raise rows.source.error("two rows or two columns of the matrix have the same name")
    return replace(draft, names=sides[0] + sides[1])


def _with_row_names(rows: Rows) -> _Square | None:
    """Names above the columns and at one end of the rows, in any order and letter case."""
    size = len(rows) - 1
    if size < 1 or not size <= rows.widths[0] <= size + _SPARE_COLUMNS:
        return None
    # R leaves the corner cell out.
    for name_column, corner in ((0, []), (0, [""]), (size, [])):
        # Together, so that a number is one name however the header and its row spell it.
        both = _names(corner + rows.row(0) + rows[1:].columns(name_column).to_pylist())
        names, row_names = both[:-size], both[-size:]
        fold = str if set(row_names) <= set(names) else str.casefold
        place = {fold(name): i for i, name in enumerate(names) if i != name_column}
        columns = np.array([place.get(fold(name), -1) for name in row_names])
        if columns.min() < 0 or len(set(columns.tolist())) < size:
            continue
        if not _fits_a_matrix(rows, names, name_column, columns.tolist()):
            continue
        order = columns.argsort()
        square = rows[1:][order]
        square.refuse(
            square.widths > max(len(names), size + 1), "this row is longer than the header"
        )
        return _Square(square, [names[i] for i in columns[order]], columns[order].tolist())
    return None


def _fits_a_matrix(rows: Rows, names: list[str], name_column: int, columns: list[int]) -> bool:
    """Edges such as 'a,b' above 'b,c' have matching names too, but no numbers between them."""
    first = rows.row(1) + [""] * len(names)
    spare = (first[i] for i in set(range(len(names))) - {name_column, *columns})
    if any(cell and _is_numeric([cell]) for cell in spare):
        return False  # A column of numbers without its row.
    corner = rows.row(0)[name_column] if len(names) == rows.widths[0] > name_column else None
    if corner == "":
        return True
    if len(columns) < 2 or not _is_numeric([first[i] for i in columns[:_WIDEST_EDGE_LIST]]):
        return False
    if corner is not None:
        return not _is_numeric([corner])
    is_long = len(columns) > _WIDEST_EDGE_LIST
    return bool((rows.widths[1:] > len(columns)).all()) and (is_long or not _is_numeric(names))


def _without(rows: Rows) -> _Square | None:
    """Bare numbers, or numbers under a row of names."""
    if rows.widths.max() == len(rows) and _is_numeric(rows.row(0)):
        return None if _begins_with_names(rows) else _Square(rows, None)
    names = _names(rows.row(0))
    is_header = not _is_numeric(names) or names == list(map(str, range(len(names))))
    if len(rows) - 1 == len(names) == len(set(names)) and is_header:
        return _Square(rows[1:], names)
    return None


def _begins_with_names(rows: Rows) -> bool:
    """A blank corner above distinct values, unless the whole diagonal is left blank."""
    column = rows.columns(0)
    if len(rows) < _WIDEST_EDGE_LIST or rows.row(0)[0] or len(column.unique()) < len(rows):
        return False
    return any(rows.row(index)[index : index + 1] not in ([], [""]) for index in range(len(rows)))


def _draft(square: _Square, is_certain: bool) -> Draft | None:
    rows, size = square.rows, len(square.rows)
    if square.columns is None and (rows.widths != size).any():
        if not is_certain:
            return None
        rows.refuse(rows.widths > size, "this row is longer than the matrix is wide")
    texts = coded(rows.columns(*(square.columns or range(size))))
    numbers = text_array([_WORDS.get(text.lower(), text) for text in texts.distinct.to_pylist()])
    values = as_column(Cells(numbers, "whole", rows.decimal_mark))
    if not isinstance(values, Numbers) or values.width or not values.present.all():
        unfit = ~matches(numbers, r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")[texts.codes]
        if not is_certain and unfit.sum() >= (1 if size <= _WIDEST_EDGE_LIST else size - 1):
            return None
        cause = "a matrix holds numbers, unlike {row}. Write 0 where there is no edge"
        rows.refuse(unfit, cause)
        raise rows.source.error("the commas in this matrix may mark decimals or thousands")
    matrix = values.values[texts.codes].reshape(size, size)
    if not is_certain and size <= _WIDEST_EDGE_LIST and not _is_small_matrix(matrix, square):
        return None
    rows.source.note("Read as an adjacency matrix.")
    names = square.names and square.names * (1 + rows.source.options.two_mode)
    return replace(matrix_draft(matrix, rows.source), names=names)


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
    """Rows of nothing but 0 and 1 apart from names, or very wide rows of numbers, list no edges."""
    names = set(rows.row(0)[1:]) if len(rows) > 2 and not rows.row(0)[0] else set()
    if len(names) > 2 and names <= set(rows[: 2 * len(names)].columns(0).to_pylist()):
        return True  # With a row too many, such as totals.
    if len(rows) < 2 or not _WIDEST_EDGE_LIST <= rows.widths[1] == rows.widths.max():
        return False
    width = min(int(rows.widths[1]), 100)
    cells = rows[1:50].columns(*range(1, width))
    pattern = NUMBER if width > _TITLE_ROWS else r"[01](\.0*)?"
    return bool(matches(cells, pattern).all()) and not headers.find_ends(rows.row(0)[:width])


def _is_numeric(cells: list[str]) -> bool:
    return all(re.fullmatch(NUMBER, _WORDS.get(cell.lower(), cell)) for cell in cells)


def _names(cells: list[str]) -> list[str]:
    codes, distinct = coded(text_array(cells))
    return list(taken(distinct, codes).to_pylist())
