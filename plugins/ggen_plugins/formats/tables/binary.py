"""Parquet files and workbooks. Both are compressed, so their size is checked before their cells."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen import GgenError
from ggen.data import Source, is_member, limits
from ggen.support import quoted
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    as_texts,
    text_array,
)
from ggen_plugins.formats.tables.cells import Rows, Table

_VALUE_BYTES = 8
_ROW_NUMBER = re.compile(rb'row r="(\d{1,9})"')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,9})\d')


def parquet_table(source: Source) -> Table:
    """A row's number stands for its line."""
    import pyarrow.parquet as pq

    with _library_errors(source, "Parquet file"):
        about = pq.read_metadata(pa.BufferReader(source.data))
        source.check_size(edges=about.num_rows)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(about.num_columns)]
        sizes = (max(c.total_uncompressed_size, _VALUE_BYTES * c.num_values) for c in chunks)
        _check_expansion(source, sum(sizes))
        # A long text may be stored once for millions of rows, so each is read once too.
        texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
        table = pq.ParquetFile(pa.BufferReader(source.data), read_dictionary=list(texts)).read()
        table.validate(full=True)
        columns = [column.combine_chunks() for column in table.columns]
        _check_expansion(source, sum(map(_text_bytes, columns)))
        lines = np.arange(1, len(table) + 1)
        kept = [i for i, name in enumerate(table.column_names) if name != "__index_level_0__"]
        if len(kept) < len(columns):
            source.pass_over("the index of its rows")
        names = [table.column_names[i] for i in kept]
        return Table(source, lines, names, [_plain(columns[i]) for i in kept], decimal_mark=None)


def parquet_parts(source: Source) -> Table:
    paths = sorted(path for path in source.path.iterdir() if is_member(path, ["part*.parquet"]))
    parts = [parquet_table(source.beside(path)) for path in paths]
    if len({(*part.names, *(column.type for column in part.columns)) for part in parts}) > 1:
        raise source.error("the parts of this table have different columns")
    columns = map(pa.concat_arrays, zip(*(part.columns for part in parts), strict=True))
    lines = np.arange(sum(map(len, parts))) + 1
    return Table(source, lines, parts[0].names, list(columns), decimal_mark=None)


def worksheets(source: Source) -> dict[str, Rows]:
    """The visible sheets that hold anything, as the text that a CSV file of each would have."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    sheets, cells = {}, 0
    with _library_errors(source, "workbook"):
        if zipfile.is_zipfile(io.BytesIO(source.data)):
            _check_archive(source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                source.note(f"The hidden sheet {quoted(about.name)} is not read.", assumed=False)
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            cells += sheet.height * sheet.width
            _check_expansion(source, _VALUE_BYTES * cells)
            values = [cell for row in sheet.to_python(preserve_errors=True) for cell in row]
            texts = [value.strip() if type(value) is str else _text(value) for value in values]
            _check_expansion(source, sum(map(len, texts)))
            if any(texts):
                lines = np.arange(sheet.height) + (sheet.start or (0, 0))[0] + 1
                widths = np.full(sheet.height, sheet.width, np.int32)
                sheets[about.name] = Rows.of(source, text_array(texts), widths, lines)
    return sheets


@contextmanager
def _library_errors(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except (GgenError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        raise source.error(f"this is no {kind}, or it is damaged or locked ({error})") from None


def _check_expansion(source: Source, size: int) -> None:
    if size > (most := limits.most_expanded(len(source.data))):
        raise source.error(
            f"the content is past the limit of {most >> 20:,} MiB. Save it as CSV, in several "
            "files if need be"
        )


def _check_archive(source: Source) -> None:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        _check_expansion(source, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # This fails if a member is longer than it claims.
            content = archive.read(member)
            # The library fills the whole rectangle up to a stray cell in a far corner.
            height = max(map(int, _ROW_NUMBER.findall(content)), default=0)
            letters = max(set(_FAR_COLUMN.findall(content)), key=_column_number, default=b"Z")
            _check_expansion(source, height * _column_number(letters) * _VALUE_BYTES)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _text(value: Any) -> str:
    if type(value) is float:
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    if type(value).__name__ == "CellError":
        return str(value.value)  # Such as #N/A.
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def _text_bytes(column: Arrow) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)


def _plain(column: Arrow) -> Arrow:
    """Numbers, truth values and lists as they are, and anything else as text."""
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_nested)
    if pa.types.is_dictionary(column.type):
        return _plain(column.dictionary_decode())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        reals = column.cast(pa.float64())
        return pc.if_else(pc.is_nan(reals), pa.nulls(1, reals.type)[0], reals)
    if any(is_kind(column.type) for is_kind in kinds):
        return column
    try:
        return as_texts(column)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return text_array(["" if value is None else str(value) for value in column.to_pylist()])
