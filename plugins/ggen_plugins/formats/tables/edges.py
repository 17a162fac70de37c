"""From a table of edges, and perhaps one of nodes, to graphs with their columns."""

import unicodedata
from collections.abc import Collection
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen.arrays import Array, Bools, Ints, ranges
from ggen.data import Cells, Direction, Draft, as_column, graph_identifiers, unguarded
from ggen.graphs import GRAPH_ID, LEVELS, WEIGHT
from ggen.support import counted, in_parallel, quoted
from ggen_plugins.formats.tables import TableOptions, doubts, headers
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    as_texts,
    is_empty,
    matches,
    scalar,
    taken,
    text_array,
    to_arrow,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import NUMBER, Table
from ggen_plugins.formats.tables.headers import Roles

GRAPH_PREFIX, OWN_PREFIX = "graph.", "column."
"""For a column of the graphs in a table of their edges or nodes; and for a reserved name."""
_WHOLE = r"\p{Nd}{0,30}|\d{1,30}\.0+|\d(\.\d{1,30})?[eE]\+\d\d|\d{1,3}([, \xa0]\d{3})+"
"""Ways in which spreadsheets and numerical libraries write a whole number."""
_LEAST_OF_LENGTH = np.append([0, 0], 10 ** np.arange(1, 18))
_CELLS_AT_ONCE = 2**17
_MISSING = r"(?i)nan|n/?a|null|none|-?inf|-|\?|#[a-z/0]+[!?]?"
_MOST_MISSING_MARKS = 5
_TOTALS = {"total", "totals", "sum", "grandtotal"}


class Coded(NamedTuple):
    codes: Ints
    distinct: Arrow


def edge_draft(
    table: Table,
    options: TableOptions,
    nodes: Table | None = None,
    direction: Direction = Direction.UNSTATED,
) -> Draft:
    """`direction` holds unless a column tells it."""
    roles = headers.find_roles(table, options)
    if table.has_header:
        table = _without_summaries(table, roles)
        doubts.check_modes(table, roles, options)
    elif not (options.source or options.target or options.graph or options.layout):
        doubts.check_ends(table)
    ends, is_edge = _ends(table, roles, options)
    # Every mention of a node: first the rows of the node table, then both ends of each edge.
    name, graph = (0, None) if nodes is None else headers.find_node_roles(nodes, roles, options)
    listed = [] if nodes is None else [_identifiers(nodes, name, "{row} names no node")]
    first_end = sum(map(len, listed))
    numbers, names = coded(*listed, ends, is_exact=table.decimal_mark is None)
    _check_not_missing(Coded(numbers[first_end:], names), table)
    sizes, graph_data = np.array([len(names)] * bool(len(names)), np.int64), {}
    graph_of_row: Ints = np.broadcast_to(np.int32(0), first_end + len(table))
    if roles.graph is not None:
        cause = "{row} does not say which graph it is in"
        own = [] if nodes is None or graph is None else [_identifiers(nodes, graph, cause)]
        graph_of_row, identifiers = coded(*own, _identifiers(table, roles.graph, cause))
        owners = np.append(graph_of_row[:first_end], graph_of_row[first_end:].repeat(2))
        # The same name is a different node in each graph.
        span = max(1, len(names))
        numbers, keys = _ranked(owners.astype(np.int64) * span + numbers)
        sizes = np.bincount(keys // span, minlength=len(identifiers))
        names = taken(names, keys % span)
        graph_data = graph_identifiers(identifiers.to_pylist())
    stated = headers.find_direction(table, roles, options)
    direction, two_way, said = stated or (direction, None, None)
    edge_data, of_graphs = _data(
        table, (*roles, said), is_edge, graph_of_row[first_end:], len(sizes)
    )
    graph_data |= of_graphs
    node_data: dict[str, Any] = {}
    if nodes is not None:
        rows = _row_of_node(Coded(numbers, names), nodes, table)
        node_data, of_graphs = _data(
            nodes, (name, graph), rows, graph_of_row[:first_end], len(sizes)
        )
        graph_data |= of_graphs
    sources, targets = numbers[first_end:].reshape(-1, 2)[is_edge].T
    return Draft(
        sizes,
        sources,
        targets,
        direction,
        names=node_names(names, sizes),
        two_way=None if two_way is None else two_way[is_edge],
        node_data=node_data,
        edge_data=edge_data,
        graph_data=graph_data,
    )


def node_names(names: Arrow, sizes: Ints) -> Array | None:
    """None if they only count the nodes of each graph."""
    is_counting = names[:1].to_pylist() == ["0"] and names == as_texts(to_arrow(ranges(0, sizes)))
    return None if is_counting else to_numpy(names)


def coded(*columns: Arrow, is_exact: bool = False) -> Coded:
    """The columns one after the other.

    Whole numbers are coded in ascending order, and other texts in order of appearance. Spellings
    of one name are merged, unless the file has types of its own, and so `is_exact`.
    """
    parts = [
        column.slice(start, _CELLS_AT_ONCE)
        for column in columns
        for start in range(0, len(column) or 1, _CELLS_AT_ONCE)
    ]
    numbers = in_parallel(_node_numbers, parts)
    if len(whole := [each for each in numbers if each is not None]) == len(parts):
        codes, distinct = _ranked(np.concatenate(whole))
        return Coded(codes, as_texts(to_arrow(distinct)))
    cells = list(map(as_texts, columns))
    encoded = (pa.concat_arrays(cells) if len(cells) > 1 else cells[0]).dictionary_encode()
    codes, texts = to_numpy(encoded.indices), encoded.dictionary
    if is_exact or (respelt := _respelt(texts)) is None:
        return Coded(codes, texts)
    merged = respelt.dictionary_encode()
    return Coded(to_numpy(merged.indices)[codes], merged.dictionary)


def _ranked(numbers: Ints) -> tuple[Ints, Ints]:
    """As `numpy.unique` with its inverse, for numbers of 0 or more, without sorting them all."""
    if (largest := numbers.max(initial=0)) <= 2 * len(numbers):
        present = np.zeros(largest + 1, np.bool_)
        present[numbers] = True
        ranks = numbers if present.all() else (present.cumsum(dtype=np.int32) - 1)[numbers]
        return ranks, np.flatnonzero(present)
    encoded = to_arrow(numbers).dictionary_encode()
    distinct, ranks = np.unique(to_numpy(encoded.dictionary), return_inverse=True)
    return ranks.astype(np.int32)[to_numpy(encoded.indices)], distinct


def _node_numbers(cells: Arrow) -> Ints | None:
    """The numbers, if each cell is what its number prints as; '007' is a name of its own."""
    if cells.type == pa.int64() or not len(cells):
        numbers = to_numpy(cells.cast(pa.int64()))
        return numbers if numbers.min(initial=0) >= 0 else None
    if not cells[0].as_py().isdecimal() or not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return None
    lengths = to_numpy(pc.binary_length(cells))
    if lengths.max() > 18:
        return None
    numbers = to_numpy(cells.cast(pa.int64()))
    if (numbers < _LEAST_OF_LENGTH.take(lengths)).any():
        return None
    return numbers.astype(np.int32) if lengths.max() < 10 else numbers


def _respelt(distinct: Arrow) -> Arrow | None:
    """Each text in the one spelling that its writer meant, or None if nothing changes."""
    is_ascii = pc.all(pc.string_is_ascii(distinct)).as_py() is not False
    are_numbers = bool(matches(distinct[:100], _WHOLE).all() and matches(distinct, _WHOLE).all())
    if is_ascii and not are_numbers and not pc.any(pc.starts_with(distinct, "'")).as_py():
        return None
    texts = [unguarded(unicodedata.normalize("NFC", text)) for text in distinct.to_pylist()]
    # A column with gaps comes out of pandas as 1.0, beside one that says 1.
    keys = map(_plain_number, texts) if are_numbers else (t.replace("\xa0", " ") for t in texts)
    plain = list(keys)
    return text_array(plain if len(set(plain)) < len(set(texts)) else texts)


def _plain_number(text: str) -> str:
    digits = unicodedata.normalize("NFKC", text)
    if not set(digits) & set(".eE"):
        return digits.replace(",", "").replace(" ", "")
    number = Decimal(digits)
    return str(int(number)) if number == int(number) else text


def _without_summaries(table: Table, roles: Roles) -> Table:
    """Without repeats of the header, as in files that were joined, and a closing row of totals."""
    if not len(table) or (ends := table.identifiers(*roles[:2])).type != pa.string():
        return table
    names = list(filter(None, table.names))
    source, target = (to_numpy(pc.equal(ends, scalar(table.names[end]))) for end in roles[:2])
    # Nodes too may be called 'source' and 'target'.
    repeats = source[::2] | target[1::2]
    if repeats.any() and all(
        table.row(index) == names for index in np.flatnonzero(repeats).tolist()
    ):
        table.source.note(f"Passed over {counted(int(repeats.sum()), 'repeat')} of the header.")
        table = table[~repeats]
    is_half = len(table) and is_empty(table[-1:].identifiers(*roles[:2])).any()
    if is_half and headers.squeezed("".join(table.row(len(table) - 1)[:1])) in _TOTALS:
        table.source.note("Passed over the row of totals.")
        table.source.pass_over("the row of totals")
        return table[:-1]
    return table


def _identifiers(table: Table, column: int, cause: str) -> Arrow:
    """`cause` refuses an empty cell."""
    table.refuse(is_empty(cells := table.identifiers(column)), cause)
    return cells


def _ends(table: Table, roles: Roles, options: TableOptions) -> tuple[Arrow, Bools | slice]:
    """Both ends of each row, and the rows that are edges. A lone node stands in for both ends."""
    ends = table.identifiers(*roles[:2])
    if not (is_absent := is_empty(ends)).any():
        return ends, slice(None)
    first, second = is_absent.reshape(-1, 2).T
    table.refuse(first & second, "{row} has neither a source nor a target")
    if not options.lone_nodes:
        table.refuse(
            first | second,
            "{row} has only one end of an edge. If such rows are nodes without an edge, give "
            "-o data.lone_nodes=true; if the separator was missed, -o data.separator=CHARACTER",
        )
    return taken(ends, np.arange(len(ends)) ^ is_absent), ~(first | second)


def _check_not_missing(ends: Coded, table: Table) -> None:
    """Among numbered nodes, NaN and its like stand for a value that is missing."""
    is_word = ~to_numpy(pc.ascii_is_decimal(ends.distinct))
    if 0 < is_word.sum() <= _MOST_MISSING_MARKS and not is_word.all():
        is_missing = matches(ends.distinct, _MISSING)
        if np.array_equal(is_missing, is_word):
            cause = "{row} has no number for one of its nodes. Mend or remove the row"
            table.refuse(is_missing[ends.codes], cause)


def _row_of_node(mentions: Coded, nodes: Table, edges: Table) -> Ints:
    own, ends = np.split(mentions.codes, [len(nodes)])
    rows = nodes.row_of_node(own, len(mentions.distinct))
    if (is_unlisted := rows[ends] < 0).any():
        place = "the list of nodes" if nodes.source is edges.source else nodes.source.path.name
        name = quoted(mentions.distinct[int(ends[is_unlisted.argmax()])])
        edges.refuse(is_unlisted, f"{{row}} names a node that {place} does not list: {name}")
    return rows


def _data(
    table: Table, used: Collection[int | None], rows: Any, graph_of_row: Ints, graphs: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The other columns: those of the chosen `rows`, and those that describe the rows' graphs."""
    own: dict[str, Any] = {}
    of_graphs: dict[str, Any] = {}
    asked = {getattr(table.source.options, level.label_column) for level in LEVELS.values()}
    graph_class = (table.source.options.graph_class or LEVELS["graph"].label_column).casefold()
    for index, name in enumerate(table.names):
        if index in used:
            continue
        cells = table.columns[index]
        if is_empty(cells).all() or (index == 0 and headers.is_index(name) and _are_whole(cells)):
            if table.has_header:
                table.source.pass_over(f"the column {quoted(name or str(index + 1))}")
            continue
        name = unguarded(name)
        if not (table.has_header and name) and (name := str(index + 1)) not in asked:
            is_weight = (
                used == (0, 1, None, None)
                and index == 2
                and matches(cells[:100].cast(pa.string()), f"{NUMBER}|").all()
            )
            name = WEIGHT if is_weight else f"column{name}"
        if name.startswith(GRAPH_PREFIX) or name == GRAPH_ID or name.casefold() == graph_class:
            data, name = of_graphs, name.removeprefix(GRAPH_PREFIX)
            cells = taken(cells, _row_of_graph(table, cells, name, graph_of_row, graphs))
        else:
            data, name = own, name.removeprefix(OWN_PREFIX)
            cells = cells if isinstance(rows, slice) else taken(cells, np.arange(len(table))[rows])
        data[f"{name}{index + 1}" if name in data else name] = column_values(table, cells)
    return own, of_graphs


def column_values(table: Table, cells: Arrow) -> Any:
    if table.decimal_mark is None:
        return cells
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = text_array([unguarded(text or "") for text in cells.to_pylist()])
    return Cells(cells, decimal_mark=table.decimal_mark)


def _are_whole(cells: Arrow) -> bool:
    is_nested = pa.types.is_nested(cells.type)
    return not is_nested and bool(matches(as_texts(cells), r"\d*").all())


def _row_of_graph(table: Table, cells: Arrow, name: str, graph_of_row: Ints, graphs: int) -> Ints:
    """A row that has each graph's value, which its other rows repeat or leave empty."""
    labels = as_column(cells).labels()
    given, rows = np.flatnonzero(labels.present)[::-1], np.full(graphs, -1)
    rows[graph_of_row[given]] = given
    table.refuse(
        labels.present & (labels.codes != labels.codes[rows[graph_of_row]]),
        f"{{row}} gives its graph another {quoted(name)} than an earlier row does",
    )
    return rows
