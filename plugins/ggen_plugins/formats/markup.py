"""What the XML formats share: reading a stream of elements, and writing text into it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple
from xml.parsers import expat

from ggen import Holds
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
from ggen.graphs import LEVELS, Field, Graphs, Kind, Level
from ggen.support import quoted
from ggen_plugins.formats.texts import NODE_NAME, as_text, spellable, without_reserved

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({character: f"&#{ord(character)};" for character in '&<>"\t\n\r'})
_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]{0,60}encoding\s*=\s*[\"']([\w-]+)")
# Editors save these without changing the declaration, so the bytes are the better witness.
_DETECTED = re.compile(rb"utf.*|(us-)?ascii|(windows-|cp)1252|iso-8859-1|latin-?1", re.IGNORECASE)
_IS_DIRECTED = {
    **dict.fromkeys(("directed", "true", "1"), True),
    **dict.fromkeys(("undirected", "mutual", "false", "0"), False),
}
_TYPES: dict[Kind, str] = {
    "whole": "long",
    "real": "double",
    "boolean": "boolean",
    "category": "string",
}
_KINDS: dict[str, Kind] = {
    **{word: kind for kind, word in _TYPES.items()},
    **dict.fromkeys(("int", "integer", "short", "byte", "biginteger"), "whole"),
    **dict.fromkeys(("float", "bigdecimal"), "real"),
}


class Elements:
    """A subclass gets `start` and `end` for each element, with plain names in lower case."""

    root: str

    def __init__(self, source: Source) -> None:
        self.source, self.builder = source, Builder(source, texts=True)
        self.kinds: dict[tuple[Level, str], Kind | None] = {}
        self.open_tags: list[str] = []
        self._text: list[str] = []
        self._tags: dict[str, str] = {}
        self._lower_keys: set[str] = set()
        self._parser = expat.ParserCreate()
        self._blank_lines = 0
        self._graphs = self._nodes = self._copies = 0
        self._name_attribute: str | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str, text: str) -> None:
        """`text` is what follows the element's last child, so all of it where there is none."""
        raise NotImplementedError

    @property
    def line(self) -> int:
        return self._parser.CurrentLineNumber + self._blank_lines

    def parse(self) -> Iterator[Draft]:
        source, parser = self.source, self._parser
        declared = _DECLARED_ENCODING.match(source.data)
        if source.encoding is None and declared and not _DETECTED.fullmatch(declared[1]):
            source.encoding = declared[1].decode()
        text = source.text.lstrip()
        self._blank_lines = source.text.count("\n", 0, len(source.text) - len(text))
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            cause = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
            raise source.error(cause, error.lineno + self._blank_lines) from None
        for (level, name), kind in self.kinds.items():
            if kind is not None:
                self.builder.declare(level, name, kind)
        return map(self._with_typed_labels, self.builder.drafts(self._name_attribute))

    def declare(self, level: Level, name: str, word: str | None) -> None:
        """networkx declares a name once for each type that its values have."""
        kind = _KINDS.get(str(word).strip().lower())
        kinds = {kind, self.kinds.get((level, name), kind)}
        mixed: Kind | None = "real" if kinds == {"whole", "real"} else None
        self.kinds[level, name] = kind if len(kinds) == 1 else mixed

    def defaults(self, values: dict[str, str]) -> dict[str, str]:
        """A copy for one more item. With many, a short file could stand for a vast table."""
        if not values:
            return {}
        self._copies += 1
        self.source.check_columns(len(values), self._copies)
        return dict(values)

    def add_graph(self, direction: Direction, data: dict[str, str]) -> None:
        self.builder.graph(direction, data, self.line)
        self._graphs, self._nodes = self._graphs + 1, 0

    def add_edge(
        self, attributes: dict[str, str], data: dict[str, str], directed: bool | None
    ) -> None:
        if "source" not in attributes or "target" not in attributes:
            self.required("edge", attributes, "target" if "source" in attributes else "source")
        if not attributes.get("id", "0").removeprefix("e").isdecimal():
            self.source.pass_over("the identifiers of edges")
        self.builder.edge(attributes["source"], attributes["target"], data, self.line, directed)

    def add_node(self, attributes: dict[str, str], data: dict[str, str]) -> None:
        identifier = self.required("node", attributes, "id")
        if "_n" in identifier and identifier == f"g{self._graphs - 1}_n{self._nodes}":
            self._name_attribute = NODE_NAME
            data[NODE_NAME] = str(self._nodes)
        self.builder.node(identifier, data, self.line)
        self._nodes += 1

    def required(self, tag: str, attributes: dict[str, str], key: str) -> str:
        if key not in attributes:
            raise self.source.error(f"this <{tag}> has no '{key}'", self.line)
        return attributes[key]

    def is_directed(self, word: str | None) -> bool | None:
        if word is None or word.strip().lower() == "mixed":
            return None
        if (directed := _IS_DIRECTED.get(word.strip().lower())) is None:
            cause = f"a direction is 'directed' or 'undirected', not {quoted(word)}"
            raise self.source.error(cause, self.line)
        return directed

    def direction(self, word: str | None, otherwise: Direction) -> Direction:
        directed = self.is_directed(word)
        return otherwise if directed is None else Direction.of(directed)

    def _with_typed_labels(self, draft: Draft) -> Draft:
        """Labels keep their spelling, so the equal values of a typed attribute must share one."""
        changes: dict[str, Any] = {}
        for data, _, option in LEVELS.values():
            label = (getattr(self.source.options, option) or option).casefold()
            changes[data] = {
                name: _spelt_alike(cells) if name.casefold() == label else cells
                for name, cells in getattr(draft, data).items()
            }
        return replace(draft, **changes)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, around = self._tags.get(name), self.open_tags
        if tag is None:
            tag = self._tags[name] = name.rpartition(":")[2].lower()
        if not around and tag != self.root:
            raise self.source.error(f"expected <{self.root}>, not <{name[:60]}>", self.line)
        if "graph" not in around and tag in ("node", "edge"):
            raise self.source.error(f"this <{tag}> is outside any <graph>", self.line)
        if len(around) > limits.MAX_NESTING:
            self.source.check_nesting(len(around), self.line)
        if not self._lower_keys.issuperset(attributes):
            self._lower_keys.update(map(str.lower, attributes))
            attributes = {key.lower(): value for key, value in attributes.items()}
        self._text.clear()
        self.start(tag, attributes)
        around.append(tag)

    def _end(self, _: str) -> None:
        self.end(self.open_tags.pop(), "".join(self._text))
        self._text.clear()

    def _refuse_entity(self, name: str, *_: object) -> None:
        cause = (
            f"the XML entity {quoted(name)} is not expanded, for safety. Write its text in place"
        )
        raise self.source.error(cause, self.line)


def _spelt_alike(cells: Cells) -> Cells:
    if cells.kind in (None, "category"):
        return cells
    first: dict[object, str] = {}
    if cells.kind == "boolean":
        first = {1: "true", 0: "false"}
    spelling = {}
    for text in filter(None, dict.fromkeys(cells.texts)):
        word = text.strip()
        value: object = word
        with suppress(ValueError):
            value = float(word) if cells.kind == "real" else int(word)
        spelling[text] = first.setdefault(value, word.lower() if cells.kind == "boolean" else word)
    return replace(cells, texts=list(map(spelling.get, cells.texts)))


class XmlGraph(NamedTuple):
    plain: PlainGraph
    identifiers: list[str]
    """Of the nodes, escaped, and unique in the file."""
    types: dict[tuple[Level, str], str]
    """Of every attribute that the graph may have."""


def xml_graphs(batches: Iterable[Graphs], target: Target) -> Iterator[XmlGraph]:
    """Several graphs may share names, so there the names are an attribute of the nodes."""
    several, numbers = Holds.SEVERAL_GRAPHS in target.uses, count()
    kept = without_reserved(batches, target, {"node": [NODE_NAME] * several})
    for batch in spellable(kept, target, _NOT_XML.search, "which XML cannot spell"):
        types = attribute_types(batch.schema)
        for level, (_, labels, name) in LEVELS.items():
            if getattr(batch, labels) is not None:
                types[level, name] = "string"
        if several and batch.names is not None:
            types["node", NODE_NAME] = "string"
        for graph in plain_graphs([batch]):
            if not several:
                yield XmlGraph(graph, list(map(escaped, graph.node_names())), types)
                continue
            if graph.names is not None:
                graph = graph._replace(node_data={NODE_NAME: graph.names, **graph.node_data})
            number = next(numbers)
            yield XmlGraph(graph, [f"g{number}_n{node}" for node in range(graph.size)], types)


def attribute_types(schema: Iterable[Field]) -> dict[tuple[Level, str], str]:
    """Vectors are text, as neither GraphML nor GEXF has a type for them that others read."""
    return {(f.level, f.name): "string" if f.width else _TYPES[f.kind] for f in schema}


def escaped(value: object) -> str:
    return as_text(value).translate(_ESCAPES)
