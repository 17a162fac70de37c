"""What a header says: which columns hold the ends of edges, their graph and their direction."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ggen.arrays import Bools
from ggen.data import NONE, Direction
from ggen.support import listed, quoted
from ggen_plugins.formats.tables import TableOptions
from ggen_plugins.formats.tables.arrow import (
    as_texts,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import Table

_PAIRS = """
    source/target src/dst src/dest src/tgt src/trg src/target source/destination source/dest
    source/sink from/to origin/destination origin/dest sender/receiver sender/recipient
    start/end parent/child predecessor/successor upstream/downstream caller/callee citing/cited
    follower/followee tail/head subject/object 1/2 0/1 a/b u/v i/j row/col row/column
"""
_END_PAIRS = [tuple(pair.split("/")) for pair in _PAIRS.split()]
CLEAR_ENDS = {"source", "target", "src", "dst", "from", "to", "destination"}
"""Words that make a row a header even where a node has the same name."""
NODE = {"", "key"}
"""What is left of 'id', 'node', 'name' or 'node_id'."""
KINDS = {"gene", "protein", "drug", "user", "person", "author", "actor", "item", "word"}
"""Words for what nodes are, which hardly name a node."""
_DEPENDENCIES = re.compile(
    r"depends(?:on)?|dependenc(?:y|ies)|deps|needs|requires|prerequisites|blockedby|parents"
    r"|predecessors"
)
_GROUP = re.compile(r"run|job|build|pipeline|trace|case|project|network|instance|sample|molecule")
"""Words for what may be a graph, but as well a remark on an edge."""
_GRAPH = {"graph", "gid", "dag", "workflow"}
_TYPE = {"type", "typ", "tipo", "тип", "类型"}
_DIRECTION = {"directed", "isdirected", "direction"}
_VALUES = "label edgelabel graphclass time timestamp date weight weights w value count cost"
NO_END = _GRAPH | _TYPE | _DIRECTION | {*_VALUES.split(), "distance", "rating", "score"}
_FILLERS = re.compile(r"^(?:node|vertex|id)+|(?:node|vertex|name|id|index|idx|number)+$")
_WIDEST = 200

# Gephi exports its column Type in the language of its menus.
_ONE_WAY = re.compile(
    r"directed|orienté|orientato|dirigid[oa]|direcionad[oa]|diretto|gerichte?t?|skierowan[ay]"
    r"|(?:ориентир|направл)\w+|有向的?"
)
_TWO_WAY = re.compile(rf"(?:un|non?|não|nie|on|не)(?:{_ONE_WAY.pattern})|mutual|[无無]向的?")
_ANSWERS = {"true": True, "yes": True, "1": True, "d": True}
_ANSWERS |= {"false": False, "no": False, "0": False, "u": False}


class Roles(NamedTuple):
    source: int
    target: int
    graph: int | None


def squeezed(name: str) -> str:
    """In lower case, and with only letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def stem(name: str) -> str:
    """'FromNodeId' gives 'from', and 'node_1' gives '1'."""
    word = squeezed(re.sub(r"\s*[(\[].*", "", name[:200]))
    return word if word in _GRAPH else _FILLERS.sub("", word)


def find(names: Sequence[str], stems: Collection[str]) -> int | None:
    return next((i for i, name in enumerate(names) if squeezed(name) and stem(name) in stems), None)


def are_clear(names: Sequence[str]) -> bool:
    return all(stem(name) in CLEAR_ENDS for name in names)


def find_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns of an edge's source and target, if their names are a known pair."""
    if "".join(names).isdecimal():
        return None
    stems = [stem(name) for name in names[:_WIDEST]]
    for pair in _END_PAIRS:
        if pair[0] in stems and pair[1] in stems:
            source, target = map(stems.index, pair)
            if pair == ("tail", "head") and "relation" in stems:
                return target, source  # A knowledge graph's triples start at their head.
            # Bare 'a, b' and '1, 2' are edges, unlike 'node_a, node_b'.
            if pair[0] not in ("0", "1", "a") or squeezed(names[source]) != pair[0]:
                return source, target
    return None


def find_twins(names: Sequence[str]) -> tuple[int, int] | None:
    """Ends that add a known pair to one word, as 'Gene1, Gene2' and 'from_city, to_city' do."""
    stems = [stem(name) for name in names[:_WIDEST]]
    free = [word for word in stems if word and word not in NO_END][:2]
    for first, second in _END_PAIRS:
        for word in free:
            for rest, twin in (
                (word.removeprefix(first), second + word.removeprefix(first)),
                (word.removesuffix(first), word.removesuffix(first) + second),
            ):
                if rest != word and rest.isalpha() and rest not in NO_END and twin in stems:
                    return stems.index(word), stems.index(twin)
    return None


def find_dependencies(names: Sequence[str]) -> int | None:
    """The column that lists what each row's task waits for, unless the rows are edges."""
    found = (i for i, name in enumerate(names[:_WIDEST]) if _DEPENDENCIES.fullmatch(stem(name)))
    place = next(found, None)
    return None if place is None or find_ends(names) else place


def find_roles(table: Table, options: TableOptions) -> Roles:
    names, origin = table.names, table.source
    graph = graph_column(table, options)
    source = None if options.source is None else _named_column(table, "source", options.source)
    target = None if options.target is None else _named_column(table, "target", options.target)
    if source is None and target is None and (known := find_ends(names) or find_twins(names)):
        source, target = known
    if source is None or target is None:
        free = [i for i in range(len(names)) if i not in (graph, source, target)]
        free = [i for i in free if not is_index(names[i]) and stem(names[i]) not in NO_END]
        missing = (source is None) + (target is None)
        if len(free) < missing or (table.has_header and len(free) > missing) or _lists_nodes(names):
            raise origin.error(
                f"it is unclear which of the columns {listed(names)} are the two ends of an edge. "
                "Name them with -o data.source=COLUMN -o data.target=COLUMN"
            )
        source = free.pop(0) if source is None else source
        target = free.pop(0) if target is None else target
    is_guess = options.source is None or options.target is None
    if table.has_header and is_guess and not are_clear([names[source], names[target]]):
        origin.note(
            f"Sources are in column {quoted(names[source])}, targets in {quoted(names[target])}."
        )
    if len({source, target, graph}) < 3:
        raise origin.error("data.source, data.target and data.graph must be different columns")
    if graph is not None and options.graph is None:
        origin.note(f"The column '{names[graph]}' tells the graphs apart.")
    if (
        graph is None
        and options.graph is None
        and min(source, target) > 0
        and _GROUP.fullmatch(stem(names[0]))
    ):
        origin.note(
            f"All rows are read as one graph. If the column {quoted(names[0])} tells graphs apart, "
            "give -o data.graph=1."
        )
    return Roles(source, target, graph)


def find_node_roles(nodes: Table, edges: Roles, options: TableOptions) -> tuple[int, int | None]:
    """The columns of the node's name and of its graph."""
    graph = graph_column(nodes, options)
    if (graph is None) != (edges.graph is None) or len(nodes.names) <= (graph is not None):
        raise nodes.source.error(
            "a node table has a column of nodes, and a graph column just if the edges have one. "
            f"Its columns are {listed(nodes.names)}"
        )
    names = {index: name for index, name in enumerate(nodes.names) if index != graph}
    known = [i for i, name in names.items() if find([name], NODE) is not None]
    identifiers = [i for i in known if squeezed(names[i]).endswith("id")]
    return [*identifiers, *known, *names][0], graph


def _lists_nodes(names: list[str]) -> bool:
    return [squeezed(name) for name in names] == ["id", "name"]


def describes_graphs(name: str) -> bool:
    return stem(name) in _GRAPH or name.casefold() == "graph_class"


def is_index(name: str) -> bool:
    """Whether this is what pandas or R call the column of row numbers."""
    return name in ("", "Unnamed: 0", "__index_level_0__", "...1")


def find_direction(
    table: Table, roles: Roles, options: TableOptions
) -> tuple[Direction, Bools | None, int] | None:
    """The direction, the undirected edges if only some are, and the column that says so."""
    if options.direction is None:
        columns = [i for i, name in enumerate(table.names) if stem(name) in _TYPE | _DIRECTION]
    elif options.direction == NONE:
        return None
    else:
        columns = [_named_column(table, "direction", options.direction)]
    for column in columns:
        name, cells = table.names[column], table.columns[column]
        if column in roles or not len(table) or not table.is_flat(column):
            continue
        encoded = as_texts(cells).dictionary_encode()
        words = [squeezed(text) for text in encoded.dictionary.to_pylist()]
        said = [
            True if _ONE_WAY.fullmatch(word) else False if _TWO_WAY.fullmatch(word) else None
            for word in words
        ]
        # 'Type' may as well hold kinds of edge, unless it stands before 'Id' as in Gephi's tables.
        is_gephi = table.names[2:4] == [name, "Id"]
        if stem(name) in _TYPE and set(said) == {None} and not (is_gephi or options.direction):
            continue
        said = [_ANSWERS.get(word, own) for word, own in zip(words, said, strict=True)]
        codes = to_numpy(encoded.indices)
        table.refuse(
            np.array([each is None for each in said])[codes],
            f"the column {quoted(name)} of {{row}} must say Directed or Undirected. If it does not "
            "tell the direction, give -o data.direction=none, and --directed for directed edges",
        )
        two_way = ~np.array(said, np.bool_)
        is_mixed = two_way.any() and not two_way.all()
        return Direction.of(not two_way.all()), two_way[codes] if is_mixed else None, column
    return None


def _named_column(table: Table, option: str, name: str) -> int:
    for same in (str, squeezed):
        if same(name) and same(name) in (names := list(map(same, table.names))):
            return names.index(same(name))
    if re.fullmatch(r"[1-9]\d{0,5}", name) and int(name) <= len(table.names):
        return int(name) - 1
    raise table.source.error(
        f"there is no column {quoted(name)} for data.{option}. Columns: {listed(table.names)}"
    )


def graph_column(table: Table, options: TableOptions) -> int | None:
    if options.graph is None:
        return find(table.names, _GRAPH)
    return None if options.graph == NONE else _named_column(table, "graph", options.graph)
