"""GML: nested lists of keys and values. A node's `label` is its name if no other node shares it."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ggen.data import (
    Builder,
    Cells,
    Direction,
    Draft,
    PlainGraph,
    Source,
    Target,
    limits,
    plain_graphs,
)
from ggen.graphs import LEVELS, Graphs, Level
from ggen.support import quoted
from ggen_plugins.formats.texts import NODE_NAME, as_text, line_at, without_reserved

_GAP = r"(?>\s|\#.*)*+"
_ITEM = re.compile(
    rf"""{_GAP}(?:
        (?P<close>\])
        # How nearly every edge starts, in one step.
        | (?P<edge>edge)\s++\[\s++source\s++(?P<tail>\d++)\s++target\s++(?P<head>\d++)(?=\s)
        | (?P<key>[^\W\d][\w.:-]*+){_GAP}(?:(?P<open>\[)|"(?P<text>[^"]*)"|(?P<word>[^\s\[\]"]+))
        | (?P<stray>\S+)
        | \Z
    )""",
    re.VERBOSE,
)
_ENTITY = re.compile(r"&(?:#(\d{1,7})|#?\w+);")
_NEEDS_ENTITY = re.compile(r'[^ -~]|[&"]')
_DIRECTIONS: dict[str | None, Direction] = {
    None: Direction.DEFAULT,
    **dict.fromkeys(("1", "true"), Direction.DIRECTED),
    **dict.fromkeys(("0", "false"), Direction.UNDIRECTED),
}
_KEY = re.compile("[A-Za-z][A-Za-z0-9_]*")
_RESERVED: dict[Level, tuple[str, ...]] = {
    "graph": ("directed", "multigraph", "node", "edge"),
    "node": ("id", NODE_NAME),
    "edge": ("source", "target"),
}
# GML has no truth values. Other programs read these as 0 and 1, and write no such numbers.
_TRUTHS = {"00": "false", "01": "true"}
_LIST_START = "_networkx_list_start"
"""How networkx tells a list of one value from that value."""


@dataclass(slots=True)
class _List:
    """A graph, a node or an edge. Any other list adds its values to the one around it."""

    key: str
    position: int
    values: dict[str, Any]
    lists: list["_List"] = field(default_factory=list)
    level: str = ""
    prefix: str = ""

    def inner(self, key: str, position: int) -> "_List":
        level = key.lower()
        is_item = level in ("node", "edge") if self.level else level == "graph"
        if self.prefix or self.level in ("node", "edge") or not is_item:
            return _List(key, position, self.values, [], self.level, f"{self.prefix}{key}_")
        self.lists.append(_List(key, position, {}, [], level))
        return self.lists[-1]


def read(source: Source) -> Iterator[Draft]:
    line_of = partial(line_at, source.text)
    builder = Builder(source, line_of, texts=True)

    def take(item: _List, key: str) -> Any:
        if (spelt := key if key in item.values else _spelling(key, item.values)) is None:
            raise source.error(f"this {item.level} has no '{key}'", line_of(item.position))
        return item.values.pop(spelt)

    graphs, unquoted = _parse(source)
    if not graphs and source.text.strip():
        raise source.error("there is no 'graph [ ... ]' in this file")
    node_keys: dict[str, str] = {}
    for graph in graphs:
        word = take(graph, "directed") if _spelling("directed", graph.values) else None
        if (direction := _DIRECTIONS.get(word and word.lower())) is None:
            raise source.error(f"'directed' is 0 or 1, not {quoted(word)}", line_of(graph.position))
        graph.values.pop("multigraph", None)
        builder.graph(direction, graph.values, graph.position)
        for item in graph.lists:
            if item.level == "node":
                builder.node(take(item, "id"), item.values, item.position)
                node_keys.update(item.values)
            else:
                builder.edge(take(item, "source"), take(item, "target"), item.values, item.position)
    named_by = NODE_NAME if NODE_NAME in node_keys else _spelling("label", node_keys)
    for draft in builder.drafts(named_by):
        typed: dict[str, Any] = {
            data: {k: _typed(v, (level, k) in unquoted) for k, v in getattr(draft, data).items()}
            for level, (data, _, _) in LEVELS.items()
        }
        if named_by and str(source.options.node_label).lower() == named_by.lower():
            typed["node_data"].setdefault(named_by, draft.names)
        yield replace(draft, **typed)


def _spelling(key: str, values: Mapping[str, Any]) -> str | None:
    return key if key in values else next((each for each in values if each.lower() == key), None)


def _typed(cells: Cells, is_unquoted: bool) -> Cells:
    """Quotes alone do not make a column text: networkx puts large numbers in them."""
    if not is_unquoted:
        return Cells(cells.texts, "category")
    if set(cells.texts) <= {*_TRUTHS, None}:
        return Cells(list(map(_TRUTHS.get, cells.texts)))
    return Cells([text and text.removeprefix("+") for text in cells.texts])


def _parse(source: Source) -> tuple[list[_List], set[tuple[str, str]]]:
    """The graphs, and the levels and keys that have a value without quotes."""
    text, unquoted = source.text, set()
    nest, repeated = [_List("", 0, {})], []
    for match in _ITEM.finditer(text):
        kind, item = match.lastgroup, nest[-1]
        if kind in ("word", "text"):
            key, value = item.prefix + match["key"], match[kind]
            if kind == "word":
                unquoted.add((item.level, key))
            elif "&" in value:
                value = _ENTITY.sub(_character, value)
            if key not in item.values:
                item.values[key] = value
            elif isinstance(item.values[key], list):
                item.values[key].append(value)
            else:
                item.values[key] = [item.values[key], value]
                repeated.append((item, key))
        elif kind == "head" and item.level == "graph" and not item.prefix:
            ends = {"source": match["tail"], "target": match["head"]}
            nest.append(_List("edge", match.start("edge"), ends, [], "edge"))
            item.lists.append(nest[-1])
        elif kind in ("open", "head"):
            key = "key" if kind == "open" else "edge"
            nest.append(item.inner(match[key], match.start(key)))
            if len(nest) > limits.MAX_NESTING:
                source.check_nesting(len(nest), line_at(text, match.end()))
        elif kind == "close" and len(nest) > 1:
            nest.pop()
        elif kind is not None:
            cause = f"expected a key and its value, not {quoted(match[kind])}"
            raise source.error(cause, line_at(text, match.end()))
    if len(nest) > 1:
        cause = f"'{nest[-1].key} [' is never closed; the file may be cut short"
        raise source.error(cause, line_at(text, nest[-1].position))
    for item, key in repeated:
        if key.lower() in {"node": ["id"], "edge": ["source", "target"]}.get(item.level, []):
            raise source.error(f"this {item.level} has '{key}' twice", line_at(text, item.position))
        words = [word for word in item.values[key] if word != _LIST_START]
        is_numeric = (item.level, key) in unquoted
        item.values[key] = as_text(list(map(_element, words)) if is_numeric else words)
    if nest[0].values:
        source.pass_over(f"the key {quoted(next(iter(nest[0].values)))}")
    return nest[0].lists, unquoted


def _element(word: str) -> object:
    if word in _TRUTHS:
        return word == "01"
    for kind in (int, float):
        with suppress(ValueError):
            return kind(word)
    return word


def _character(entity: re.Match[str]) -> str:
    # HTML reads the numbers of control characters and noncharacters as something else.
    code = int(entity[1] or -1)
    is_character = 0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF
    return chr(code) if is_character else html.unescape(entity[0])


def write(batches: Iterable[Graphs], target: Target) -> None:
    target.note_if_several()
    kept = without_reserved(batches, target, _RESERVED, _KEY.fullmatch)
    target.write_text(_lines(plain_graphs(kept)))


def _lines(graphs: Iterable[PlainGraph]) -> Iterator[str]:
    first = 0  # The ids run on, so that a program that reads all graphs keeps them apart.
    for graph in graphs:
        (own,) = graph.spelt("graph", _pairs)
        yield f"graph [\n  directed {int(graph.directed)}{own}\n"
        name_key = NODE_NAME if "label" in graph.node_data else "label"
        ids = list(map(str, range(first, first + graph.size)))
        names = range(graph.size) if graph.names is None else map(_escaped, graph.names)
        for node, name, pairs in zip(ids, names, graph.spelt("node", _pairs), strict=True):
            yield f'  node [ id {node} {name_key} "{name}"{pairs} ]\n'
        for (tail, head), pairs in zip(graph.edges, graph.spelt("edge", _pairs), strict=True):
            yield f"  edge [ source {ids[tail]} target {ids[head]}{pairs} ]\n"
        yield "]\n"
        first += graph.size


def _pairs(data: Mapping[str, object]) -> str:
    """A vector repeats its key, as networkx writes a list."""
    text = ""
    for key, value in data.items():
        values = value if isinstance(value, list) else [value]
        if values is value and len(values) == 1:
            values = [_LIST_START, *values]
        text += "".join([f" {key} {_spelt(each)}" for each in values])
    return text


def _escaped(text: str) -> str:
    return _NEEDS_ENTITY.sub(lambda match: f"&#{ord(match[0])};", text)


def _spelt(value: object) -> str:
    if isinstance(value, str):
        return f'"{_escaped(value)}"'
    if isinstance(value, bool):
        return f"{value:02}"
    word = "NAN" if value is None else repr(value)
    return word if "." in word else word.replace("e", ".0e")
