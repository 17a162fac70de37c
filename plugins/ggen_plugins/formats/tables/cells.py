"""Text as rows of cells, in Arrow arrays, so that no cell becomes a Python object."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen import GgenError
from ggen.arrays import Array, Bools, Ints, owners, ranges
from ggen.data import Cells, Source, as_column
from ggen.graphs import Numbers
from ggen.support import in_parallel, quoted
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    as_texts,
    is_empty,
    matches,
    taken,
    text_array,
    to_arrow,
    to_numpy,
)
from ggen_plugins.formats.texts import blocks, line_at

SPACE = " "
"""As a separator: any run of spaces and tabs."""
COMMENT = r"#(?!N/A\b|(?:DIV/0|VALUE|REF|NUM)!|NAME\?)|%|```"
"""A row may begin with a spreadsheet's error, which is no comment."""
NUMBER = r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?"
_SPACES_AFTER_QUOTES = re.compile(r'("(?>[^"]|"")*+") *')
_SPARSEST = 20
_BLANKS = bytes(range(ord(SPACE) + 1))


@dataclass(frozen=True)
class _WithLines(ABC):
    """Rows that know where in their file they stand."""

    source: Source
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    @abstractmethod
    def row(self, index: int) -> list[str]: ...

    def error(self, cause: str, index: int = 0) -> GgenError:
        """`{row}` in the cause stands for the row's cells."""
        shown, line = quoted(" | ".join(self.row(index))), int(self.lines[index])
        return self.source.error(cause.replace("{row}", shown), line)

    def refuse(self, bad: Bools, cause: str) -> None:
        """Name the first row that has a `bad` mark, of which each row may have several."""
        if bad.any():
            raise self.error(cause, int(bad.argmax()) // (bad.size // len(self)))

    def row_of_node(self, nodes: Ints, size: int) -> Ints:
        """From the node that each row lists: the row of each of `size` nodes, or -1."""
        rows = np.full(size, -1)
        rows[nodes[::-1]] = np.arange(len(nodes))[::-1]
        self.refuse(rows[nodes] != np.arange(len(nodes)), "the node of {row} is listed twice")
        return rows


@dataclass(frozen=True)
class Rows(_WithLines):
    """The rows that hold anything. Cells are without their quotes and the spaces around them."""

    cells: Arrow
    starts: Ints
    widths: Ints
    decimal_mark: Literal[",", "either"] = "either"

    @classmethod
    def of(cls, source: Source, cells: Arrow, widths: Ints, lines: Ints) -> Self:
        """Spreadsheets pad rows with empty cells, and save empty rows as bare separators."""
        starts = widths.cumsum(dtype=np.int32) - widths
        if not (filled := ~is_empty(cells)).all():
            last = np.maximum.accumulate(np.arange(1, len(filled) + 1, dtype=np.int32) * filled)
            widths = last[starts + widths - 1] - starts
        rows = cls(source, lines, cells, starts, widths)
        return rows if (widths > 0).all() else rows[widths > 0]

    def __getitem__(self, chosen: slice | Array) -> Self:
        starts, widths = self.starts[chosen], self.widths[chosen]
        return replace(self, lines=self.lines[chosen], starts=starts, widths=widths)

    def row(self, index: int) -> list[str]:
        return list(self.cells.slice(self.starts[index], self.widths[index]).to_pylist())

    def columns(self, *indices: int) -> Arrow:
        """These cells of the first row, then of the second, and so on. A short row gives ''."""
        is_full = len(self) and self.widths.min() > max(indices)
        is_run = is_full and indices == tuple(range(len(indices)))
        if is_run and (np.diff(self.starts) == len(indices)).all():
            return self.cells.slice(self.starts[0], len(self) * len(indices))
        places = np.empty((len(self), len(indices)), self.starts.dtype)
        for column, index in zip(places.T, indices, strict=True):
            np.add(self.starts, index, out=column)
        if not is_full:
            places[self.widths[:, None] <= np.array(indices)] = -1
        return as_texts(taken(self.cells, places.ravel()))

    def one_by_one(self, first: int = 0, step: int = 1) -> tuple[Self, Ints]:
        """The cells from place `first` on as rows of `step` cells, and the row each came from."""
        counts = np.maximum(self.widths - first, 0) // step
        origins = owners(counts)
        starts = (self.starts + first)[origins] + ranges(0, counts) * step
        widths = np.full(len(starts), step)
        return replace(self, lines=self.lines[origins], starts=starts, widths=widths), origins

    def integers(self, *indices: int) -> Ints:
        """These columns as an array of shape (rows, columns)."""
        texts = self.columns(*indices)
        try:
            numbers = to_numpy(texts.cast(pa.int64()))
        except pa.ArrowInvalid:  # MATLAB writes 1.0000e+00, and R 1e+05.
            fit = pc.if_else(matches(texts, r"\+?\d+(\.\d*)?([eE]\+?\d+)?"), texts, "-1")
            reals = to_numpy(fit.cast(pa.float64()))
            numbers = np.where((reals < 2**53) & (reals == reals.round()), reals, -1).astype(int)
        self.refuse(numbers < 0, "expected whole numbers of 0 or more, not {row}")
        return numbers.reshape(-1, len(indices))

    def numbers(self, *indices: int) -> Numbers:
        """One column of numbers, or several as vectors. An empty cell is a missing value."""
        texts = self.columns(*indices)
        column = _plain_numbers(texts) or as_column(Cells(texts, "whole", ","))
        if not isinstance(column, Numbers) or column.width:
            self.refuse(~matches(texts, f"{NUMBER}|(?i:na|nan)|"), "expected numbers, not {row}")
            raise self.source.error("the numbers are too long, or have both points and commas")
        shape = (-1, len(indices)) if len(indices) > 1 else (-1,)
        return Numbers.of(column.values.reshape(shape), column.gaps.reshape(shape))

    def nodes(self, size: int | Ints, *indices: int, first: int = 1) -> Ints:
        """These columns as nodes from 0, which the file numbers from `first`."""
        nodes, sizes = self.integers(*indices) - first, np.reshape(size, (-1, 1))
        if (outside := (nodes < 0) | (nodes >= sizes)).any():
            index = int(outside.any(axis=1).argmax())
            last = int(sizes[index % len(sizes), 0]) + first - 1
            raise self.error(f"{{row}} names a node outside {first} to {last:,}", index)
        return nodes


class _ColumnsOf(Sequence[Arrow]):
    """Each is gathered when it is first asked for. The ends of edges are used as they lie."""

    def __init__(self, rows: Rows, count: int) -> None:
        self.rows, self._indices, self._column = rows, range(count), cache(rows.columns)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._indices[index]
        return list(map(self._column, chosen)) if isinstance(index, slice) else self._column(chosen)


@dataclass(frozen=True)
class Table(_WithLines):
    """Named columns of equal length. Without a header, the names are '1', '2', ..."""

    names: list[str]
    columns: Sequence[Arrow]
    has_header: bool = True
    decimal_mark: Literal[",", "either"] | None = "either"
    """None where the file has types of its own."""

    @classmethod
    def of(cls, rows: Rows, names: list[str], has_header: bool = True) -> Self:
        if len(rows) * len(names) > _SPARSEST * len(rows.cells) + 10**6:
            raise rows.error(f"nearly all rows are far shorter than the {len(names):,} columns")
        columns = _ColumnsOf(rows, len(names))
        return cls(rows.source, rows.lines, names, columns, has_header, rows.decimal_mark)

    def __getitem__(self, chosen: slice | Array) -> Self:
        if isinstance(self.columns, _ColumnsOf):
            columns: Sequence[Arrow] = _ColumnsOf(self.columns.rows[chosen], len(self.columns))
        else:
            places = np.arange(len(self))[chosen]
            columns = [taken(column, places) for column in self.columns]
        return replace(self, lines=self.lines[chosen], columns=columns)

    def row(self, index: int) -> list[str]:
        values = (column[0].as_py() for column in self[index : index + 1].columns)
        return [str(value) for value in values if value not in (None, "")]

    def is_flat(self, index: int) -> bool:
        """Whether the column holds single values, and no lists."""
        is_text = isinstance(self.columns, _ColumnsOf)
        return is_text or not pa.types.is_nested(self.columns[index].type)

    def identifiers(self, *indices: int) -> Arrow:
        """These cells of each row in turn: as whole numbers if all are stored so, else as text."""
        if isinstance(self.columns, _ColumnsOf):
            return self.columns.rows.columns(*indices)
        for index in indices:
            if not self.is_flat(index):
                name = quoted(self.names[index])
                raise self.source.error(f"the column {name} holds lists, not names")
        columns = [self.columns[index] for index in indices]
        if all(pa.types.is_signed_integer(each.type) and not each.null_count for each in columns):
            return to_arrow(np.stack(list(map(to_numpy, columns)), axis=1, dtype=np.int64).ravel())
        places = np.arange(len(indices) * len(self)).reshape(len(indices), -1).T.ravel()
        return taken(pa.concat_arrays(list(map(as_texts, columns))), places)


def _plain_numbers(texts: Arrow) -> Numbers | None:
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(kind)  # A cast that fails goes through all the cells, slowly.
            return Numbers.of(to_numpy(texts.cast(kind)))
    return None


class _Block(NamedTuple):
    cells: Arrow
    widths: Ints
    lines: Ints


def read_rows(
    source: Source,
    separator: str = SPACE,
    start: int = 0,
    comment: str = COMMENT,
    has_quotes: bool = True,
) -> Rows:
    """The rows from the position `start`, but for lines that begin with the pattern `comment`."""
    text, comments = source.text, re.compile(rf"\n[ \t]*+(?:{comment}).*")

    if separator == SPACE and not (text.isascii() or SPACE in text or "\t" in text):
        text = text.replace("\xa0", SPACE)  # As copied from a web page.

    def split(block: tuple[int, slice]) -> _Block:
        line, part = block[0], text[block[1]]
        bare = f"\n{part}\n"
        if comment != COMMENT or "#" in part or "%" in part or "`" in part:
            bare = comments.sub("\n", bare)
        plain = _split(bare, separator, line - 1, has_quotes and '"' in bare)
        return plain or _split_quoted(source, part, separator, line, comments)

    parts = []
    with suppress(GgenError):  # A quoted cell may go on in the next block.
        parts = in_parallel(split, list(blocks(text, start)))
    parts = parts or [
        _split_quoted(source, text[start:], separator, line_at(text, start), comments)
    ]
    cells, widths, lines = zip(*parts, strict=True)
    rows = Rows.of(source, pa.concat_arrays(cells), np.concatenate(widths), np.concatenate(lines))
    return replace(rows, decimal_mark=",") if separator == ";" else rows


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line, for telling a file's layout."""
    if '"' not in line:
        return line.split() if separator == SPACE else [c.strip() for c in line.split(separator)]
    line = line.replace("\t", SPACE) if separator == SPACE else line
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    )
    return [cell.strip() for cell in cells]


def _split(text: str, separator: str, first_line: int, has_quotes: bool) -> _Block | None:
    """None if quotes do more than wrap cells within a line.

    The bytes without their separators are already the buffer of an Arrow array of cells.
    """
    if not separator.isascii():
        return None
    content = text.encode()
    codes = np.frombuffer(content, np.uint8)
    marks = _BLANKS if separator == SPACE else f"\n{separator}".encode()
    is_end = codes <= marks[-1] if separator == SPACE else (codes == marks[0]) | (codes == marks[1])
    if has_quotes:
        is_quoted = np.logical_xor.accumulate(codes == ord('"'))
        if is_quoted[codes == ord("\n")].any():
            return None
        is_end &= ~is_quoted
    data = codes[~is_end].tobytes() if has_quotes else content.translate(None, marks)
    ends = np.flatnonzero(is_end)
    last_cells = np.flatnonzero(codes.take(ends) == ord("\n"))
    bounds = np.arange(1, -len(ends), -1, dtype=np.int32)
    bounds[0] = 0
    bounds[1:] += ends
    filled = bounds[1:] > bounds[:-1]
    if separator != SPACE:  # Only empty lines have no cell.
        is_first = np.append(True, np.diff(last_cells) == 1)
        filled, blank = np.ones_like(filled), last_cells[is_first & ~filled[last_cells]]
        filled[blank] = False
    widths = np.diff(filled.cumsum(dtype=np.int32).take(last_cells), prepend=np.int32(0))
    bounds = bounds[np.append(True, filled)]
    cells = pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data))
    if not text.isascii() or b" " in data or b"\t" in data:
        cells = pc.utf8_trim_whitespace(cells)
    if has_quotes:
        is_wrapped = to_numpy(pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"')))
        if content.count(b'"') != 2 * is_wrapped.sum():
            return None
        cells = pc.utf8_trim_whitespace(pc.utf8_trim(cells, '"'))
    lines = np.flatnonzero(widths)
    return _Block(cells, widths[lines], lines.astype(np.int32) + first_line)


def _split_quoted(
    source: Source, text: str, separator: str, first_line: int, comments: re.Pattern[str]
) -> _Block:
    text = (
        text.replace("\t", SPACE) if separator == SPACE else _SPACES_AFTER_QUOTES.sub(r"\1", text)
    )
    cells: list[str] = []
    widths: list[int] = []
    lines: list[int] = []

    def content() -> Iterator[str]:
        for number, line in enumerate(text.split("\n"), first_line):
            if len(lines) == len(widths):  # Not within a quoted cell.
                if not line.strip() or comments.match(f"\n{line}"):
                    continue
                lines.append(number)
            yield (line.strip() if separator == SPACE else line) + "\n"

    # Python 3.13 takes no line end as a delimiter.
    delimiter = "\0" if separator == "\n" else separator
    try:
        for row in csv.reader(content(), delimiter=delimiter, skipinitialspace=True, strict=True):
            cells += row
            widths.append(len(row))
    except csv.Error as error:
        cause = f"the quotation marks do not pair up ({error}). Within quotes, write a quote twice"
        raise source.error(cause, lines[-1]) from None
    trimmed = pc.utf8_trim_whitespace(text_array(cells))
    return _Block(trimmed, np.array(widths, np.int32), np.array(lines, np.int32))
