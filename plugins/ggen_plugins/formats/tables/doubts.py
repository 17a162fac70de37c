"""Files that may only look like edge lists. A refusal or a note says what else each may be."""

import re
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from ggen.arrays import Floats
from ggen.data import Source
from ggen.support import quoted
from ggen_plugins.formats.tables import TableOptions, headers
from ggen_plugins.formats.tables.arrow import (
    Arrow,
    as_texts,
    matches,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import NUMBER, Rows, Table

_SAMPLE_ROWS = 5_000
_SEARCHED_COLUMNS = 5
_TELLING_ROWS, _ROWS_TO_TELL_RANGES = 8, 20
_LIST_START = re.compile(r"\s*[^\s,;]+:(\s|$)")
_BRACKET = r"[(\[{][^)\]}]+|\{\}"
_FOREIGN = {
    r"(?i)\*(node|tie) (data|properties)": "NetDraw's VNA format. Export it as Pajek or GraphML",
    r"(.*\n){0,3}.*V[23]000\s": "a file of molecules, not a list of edges",
    r"(?i)<(\?xml|!doctype|html)": "a web page or XML of an unknown kind, not a list of edges",
}
# Words for the other end that say how it is related, and so name the same kind of node.
_RELATION = re.compile(
    r"friend|follow|neighbo|manager|boss|supervis|parent|child|partner|contact|peer|alter|other"
    r"|next|prev|depend|need|cit|ref|link|target|source|dest|src|dst|^to|^from|^co|^.?$"
)


def check_start(source: Source, lines: list[str], options: TableOptions) -> None:
    start = source.text[:2000].lstrip()
    for signature, kind in _FOREIGN.items():
        if re.match(signature, start):
            raise source.error(f"this is {kind}")
    if len(lines) > 1 and not options.separator and all(map(_LIST_START.match, lines)):
        raise source.error(
            f"{quoted(lines[0])} may be a node and its neighbours. If so, give --format adjlist"
        )


def check_rows(rows: Rows, options: TableOptions) -> None:
    """Before a header is looked for."""
    if not len(rows) or options.lone_nodes:
        return
    if rows.widths.max() == 1:
        raise rows.error(
            "this is no edge list, since no row has two cells; the first is {row}. If a character "
            "stands between the two ends of each edge, give -o data.separator=CHARACTER"
        )
    if rows.widths[0] == 1 and rows.row(0)[0].isdecimal():
        raise rows.error(
            "the number {row} stands alone. If it counts the edges or nodes below, give "
            f"-o data.skip_lines={rows.lines[0]}; if it is a node, -o data.lone_nodes=true"
        )
    is_wide = len(rows) == 2 and rows.widths[0] == rows.widths[1] > 4
    if is_wide and options.layout is None and all(map(str.isdecimal, rows.row(0) + rows.row(1))):
        raise rows.error(
            "two long rows of numbers may be an edge index, with the sources above the targets. If "
            "so, give -o data.layout=edge_index; if they are two edges, -o data.layout=edges"
        )


def check_ends(table: Table) -> None:
    """Without a header, the first two columns are the ends only if no others fit better."""
    sample = table[:: len(table) // _SAMPLE_ROWS + 1] if len(table) > _SAMPLE_ROWS else table
    columns = [as_texts(column) for column in sample.columns[:_SEARCHED_COLUMNS]]
    if not len(table):
        return
    sample.refuse(
        matches(columns[0], _BRACKET) | matches(columns[1], _BRACKET),
        "{row} may be no edge, as a bracket stands in it. Write two names on each line; if these "
        "are the names, give -o data.layout=edges",
    )
    kinds = list(map(_kind, columns))
    overlap = _overlap(*columns[:2])
    if kinds[:2] == ["whole"] * 2 and overlap and not table.source.options.two_mode:
        _note_modes(table.source, *map(_values, columns[:2]))
    if len(kinds) == 2 and "real" not in kinds:
        return
    if not overlap and "real" in kinds[:2] and kinds[2:3] != ["whole"]:
        raise table.error(
            "{row} may be no edge, since a column holds fractions and the two share no node. If "
            "these are the names of nodes, give -o data.layout=edges"
        )
    is_timed = kinds[:3] == ["whole"] * 3 and _may_be_timed(*columns[:3])
    if (rival := _rival_ends(columns, kinds, overlap)) or is_timed:
        is_numbered = columns[0].to_pylist() == list(map(str, range(len(sample))))
        rival = (1, 2) if not rival or is_timed or (is_numbered and kinds[1] == kinds[2]) else rival
        graph = ", with -o data.graph=1 if the first tells graphs apart" * (rival == (1, 2))
        raise table.error(
            f"the ends of {{row}} may be in columns {rival[0] + 1} and {rival[1] + 1}. If so, give "
            f"-o data.source={rival[0] + 1} -o data.target={rival[1] + 1}{graph}. If they are in "
            "the first two, give -o data.layout=edges"
        )
    if kinds[:3] == ["whole"] * 3:
        time, one, other = map(_values, columns[:3])
        may_fit = not _are_simple(time, one) or _overlap(*columns[1:3]) > 1 / 3
        if may_fit and (np.diff(time) >= 0).all() and (one != other).all() and np.ptp(other):
            table.source.note(
                "The first two columns are read as the ends of edges. If each row is a time and "
                "then two nodes, give -o data.source=2 -o data.target=3."
            )


def _values(cells: Arrow) -> Floats:
    """Of whole numbers, with NaN for an empty cell."""
    return np.array([text if text.strip("-.") else "nan" for text in cells.to_pylist()], np.float64)


def _note_modes(source: Source, one: Floats, other: Floats) -> None:
    """Users and films are each numbered from 1, but seldom up to the same number."""
    low, high = sorted((one.max(), other.max()))
    # In a tree or a citation network, either end is always the older.
    is_ordered = (one < other).all() or (one > other).all()
    if len(one) >= _ROWS_TO_TELL_RANGES and 3 * high > 4 * low and not is_ordered:
        source.note(
            "The two ends of edges have different ranges of numbers, but are read as one kind of "
            "node. If they are two, such as users and films, give -o data.two_mode=true."
        )


def _rival_ends(columns: list[Arrow], kinds: list[str], overlap: float) -> tuple[int, int] | None:
    """Rows like 'time ann bob' and 'ann likes bob' have an end of their edge further on."""
    has_loops = pc.any(pc.equal(*columns[:2])).as_py()
    rivals = {}
    for one, other in list(combinations(range(len(columns)), 2))[1:]:
        first, second = columns[one], columns[other]
        if kinds[one] != kinds[other] or kinds[one] == "real" or matches(second, "").any():
            continue
        own, are_words = _overlap(first, second), kinds[one] == "word"
        distinct = len(first.unique()), len(second.unique())
        if are_words or kinds[0] != kinds[1]:
            # Numbers meet by chance, but words do not.
            is_rival = other == 2 and (not overlap or (are_words and own > 0))
        elif pc.any(pc.equal(first, second)).as_py() or min(distinct) == 1:
            is_rival = False
        else:
            # Small weights meet small nodes by chance. A kind of edge has few values.
            is_far_better = own > max(2 * overlap, 0.4 if overlap else 0.1)
            if one == 0:
                is_far_better &= len(columns[1].unique()) < min(distinct)
            is_rival = is_far_better or (has_loops and own >= overlap)
        if is_rival:
            # Of equals, the ends are those with more nodes; then the later, as in 'time i j'.
            rivals[one, other] = (own, min(distinct), one)
    return max(rivals, key=rivals.__getitem__, default=None)


def _may_be_timed(*columns: Arrow) -> bool:
    """Whether the first column rises, and the next two are more like the ends of edges."""
    if not all(matches(column, r"\d+").all() for column in columns):
        return False
    first, second, third = map(_values, columns)
    if (np.diff(first) < 0).any() or (second == third).any():
        return False
    if first[0] > max(second.max(), third.max()):
        return len(set(second)) > 1 and len(set(third)) > 1
    if len(first) < _TELLING_ROWS or not 2 / 3 < (second.max() + 1) / (third.max() + 1) < 3 / 2:
        return False
    are_alike = 1 / 4 < (first.max() + 1) / (second.max() + 1) < 4
    return not (are_alike and _are_simple(first, second))


def _are_simple(sources: Floats, targets: Floats) -> bool:
    """Whether these edges have no loop and no repeat."""
    pairs = set(zip(sources.tolist(), targets.tolist(), strict=True))
    return bool((sources != targets).all()) and len(pairs) == len(sources)


def _kind(cells: Arrow) -> str:
    if matches(cells, r"-?\d*(\.0*)?").all():
        return "whole"
    return "real" if matches(cells, f"{NUMBER}|").all() else "word"


def _overlap(one: Arrow, other: Arrow) -> float:
    """The share of the column with more distinct values that the other has too."""
    one, other = one.unique(), other.unique()
    return int(to_numpy(pc.is_in(one, other)).sum()) / max(len(one), len(other))


def check_modes(table: Table, roles: headers.Roles, options: TableOptions) -> None:
    """User 1 and film 1 are two nodes, but person 1 and friend 1 are one."""
    names = [table.names[roles.source], table.names[roles.target]]
    one, other = map(headers.stem, names)
    is_pair = headers.find_ends(names) or headers.find_twins(names) or one in other or other in one
    are_chosen = options.source and not all(headers.squeezed(n).endswith("id") for n in names)
    is_related = _RELATION.search(one) or _RELATION.search(other)
    if is_pair or are_chosen or is_related or table.source.options.two_mode or options.layout:
        return
    if not len(table) or not all(map(table.is_flat, roles[:2])):
        return
    ends = [as_texts(table.columns[column]) for column in roles[:2]]
    if all(_kind(end[:_SAMPLE_ROWS]) == "whole" for end in ends) and _overlap(*ends):
        raise table.source.error(
            f"the columns {quoted(names[0])} and {quoted(names[1])} have numbers in common. If "
            "they number different kinds of node, give -o data.two_mode=true; if the same number "
            "is the same node, -o data.layout=edges"
        )
