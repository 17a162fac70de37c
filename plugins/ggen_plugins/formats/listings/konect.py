"""KONECT: an edge list below '% sym', '% asym' or '% bip', and perhaps below its counts."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ggen.data import Direction, Draft, Source
from ggen.graphs import WEIGHT
from ggen.support import counted
from ggen_plugins.formats.tables import TableOptions, layout
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    matches,
    scalar,
    to_arrow,
)
from ggen_plugins.formats.tables.cells import SPACE, Rows, Table, read_rows
from ggen_plugins.formats.tables.edges import edge_draft

_KIND = re.compile(r"(sym|asym|bip)(\s+\w+)?")
_COUNTS = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})")
_COLUMNS = ["source", "target", WEIGHT, "time"]


def kind_of(head: layout.FirstLines) -> re.Match[str] | None:
    return _KIND.fullmatch(head.comments[0].strip(",;\t ")) if head.comments else None


def find(rows: Rows, head: layout.FirstLines) -> Draft | None:
    """The graph, if the rows are KONECT's."""
    if not (kind := kind_of(head)) or not len(rows) or not rows.row(0)[0].isdecimal():
        return None
    rows.refuse(rows.widths > 4, "{row} has more cells than two nodes, a weight and a time")
    source, ends = rows.source, rows.integers(0, 1)
    table = Table.of(rows, _COLUMNS[: max(2, rows.widths.max())])
    values = list(table.columns[2:])
    if "unweighted" in kind[0] and values and matches(values[0], "1|").all():
        values[0] = pa.repeat(scalar(""), len(table))  # It only holds the place before the time.
    counts = _COUNTS.fullmatch("".join(head.comments[1:2]))
    edges, *sizes = map(int, counts.groups()) if counts else (len(rows), 0, 0)
    if edges != len(rows):
        source.note(f"The second line counts {edges:,} edges, but {len(rows):,} are listed.")
    nodes = None
    if kind[1] != "bip" and ends.min() >= 1 and ends.max() <= (size := sizes[0] or ends.max()):
        source.check_size(sizes[0])
        columns = _entities(source, size)
        if sizes[0] or columns:
            numbers = np.arange(1, size + 1)
            nodes = Table(source, numbers, ["id", *columns], [to_arrow(numbers), *columns.values()])
    elif kind[1] == "bip":
        _entities(source, 0)
        if counts and (unseen := sum(sizes) - sum(len(np.unique(side)) for side in ends.T)) > 0:
            source.lose(f"{counted(unseen, 'node')} without edges")
    table = replace(table, columns=[*map(to_arrow, ends.T), *values])
    draft = edge_draft(table, TableOptions(), nodes, Direction.of(kind[1] == "asym"))
    return replace(draft, two_mode=kind[1] == "bip")


def _entities(source: Source, size: int) -> dict[str, Arrow]:
    """Beside out.NAME, each ent.NAME.KIND.COLUMN has a value for each node on a line."""
    columns = {}
    start = re.sub(r"^out\.", "ent.", source.path.name)
    for path in sorted(source.path.parent.glob("ent.*")) if start != source.path.name else ():
        if path.name != start and not path.name.startswith(f"{start}."):
            continue
        beside = source.beside(path)
        header = re.match(r"\s*%?\s*ent\s+(.+)", beside.text)
        rows = read_rows(beside, SPACE if header else "\n", header.end() if header else 0, "%")
        names = header[1].split() if header else [path.suffix[1:]]
        numbers = list(map(str, range(1, len(rows) + 1)))
        if len(rows) != size or (header and rows.columns(0).to_pylist() != numbers):
            source.lose(f"the values of {path.name}")
            continue
        for place, name in enumerate(names, bool(header)):
            columns[name.removeprefix("dat.")] = rows.columns(place)
    return columns
