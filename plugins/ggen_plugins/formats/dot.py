"""DOT, by the grammar of Graphviz. Subgraphs only group their nodes and edges."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

from ggen import GgenError
from ggen.data import Builder, Direction, Draft, PlainGraph, Source, Target, limits, plain_graphs
from ggen.graphs import GRAPH_ID, Graphs
from ggen.support import quoted
from ggen_plugins.formats.texts import (
    as_text,
    identified,
    line_at,
    spellable,
    without_echoes,
    without_reserved,
)

_Attributes: TypeAlias = dict[str, str]

_TOKEN = re.compile(
    r"""(?>\s|(?://|\#|```).*|/\*(?s:.*?)\*/)*+(?:
        (?P<mark>->|--|[{}\[\];,:=+<]|\Z)
        | "(?P<text>(?>[^"\\]|\\(?s:.))*+)"
        | (?P<word>-?(?:\.\d++|\d++\.?\d*+)(?!\w)|(?>\w|[^\0-\x7f\s])++)
        | (?P<stray>.)
    )""",
    re.VERBOSE,
)
# Only a quote and a line end are escaped. Two backslashes stay two, but escape nothing.
_ESCAPE = re.compile(r'(\\\\)|\\(")|\\\n')
_UNQUOTABLE = re.compile(r'(?<!\\)(?>\\\\)*+\\(?:["\n]|\Z)')
_LABEL_ESCAPE = re.compile(r"\\(.)")
_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|-?[0-9]+(?:\.[0-9]+)?")
_ANGLE = re.compile("[<>]")
_KEYWORDS = {"strict", "graph", "digraph", "subgraph", "node", "edge"}
_NAME, _END = "name", ""


class _Token(NamedTuple):
    kind: str
    """`_NAME`, `_END`, a keyword or a mark."""
    text: str
    position: int


class _Html(str):
    """Text in angle brackets, where a backslash means nothing."""


@dataclass
class _Scope:
    """A graph or a subgraph. One with a name may be opened again, and goes on as it was."""

    defaults: dict[str, ChainMap[str, str]]
    nodes: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Scope"] = field(default_factory=dict)
    parent: "_Scope | None" = None

    def subgraph(self, name: str | None) -> "_Scope":
        new = _Scope({owner: own.new_child() for owner, own in self.defaults.items()}, parent=self)
        return new if name is None else self.named.setdefault(name, new)


def read(source: Source) -> Iterator[Draft]:
    parser = _Parser(source)
    drafts = parser.graphs().drafts()
    return without_echoes(drafts, source, "label") if parser.has_default_labels else drafts


def _tokens(source: Source) -> Iterator[_Token]:
    text, position = source.text, 0
    while match := _TOKEN.match(text, position):
        group, position = match.lastgroup or "", match.end()
        word, start = match[group], match.start(group)
        if group == "stray":
            cause = (
                "a quotation is never closed" if word == '"' else f"{quoted(word)} is unexpected"
            )
            raise source.error(
                f"{cause}. Put names with such marks in quotes", line_at(text, start)
            )
        if group == "text":
            yield _Token(_NAME, _ESCAPE.sub(r"\1\2", word) if "\\" in word else word, start)
        elif group == "word":
            yield _Token(word.lower() if word.lower() in _KEYWORDS else _NAME, word, start)
        elif word == "<":
            position = _end_of_html(source, start)
            yield _Token(_NAME, _Html(text[start + 1 : position - 1]), start)
        else:
            yield _Token(word, word, start)


def _end_of_html(source: Source, start: int) -> int:
    depth = 0
    for angle in _ANGLE.finditer(source.text, start):
        depth += 1 if angle[0] == "<" else -1
        if depth == 0:
            return angle.end()
    raise source.error("a '<' is never closed", line_at(source.text, start))


class _Parser:
    """Recursive descent, with one method for each rule of the grammar."""

    def __init__(self, source: Source) -> None:
        self._source, self._tokens = source, _tokens(source)
        self._builder = Builder(source, partial(line_at, source.text), texts=True)
        self._next = next(self._tokens)
        self._nodes: dict[str, _Attributes] = {}
        self._edges: list[tuple[str, str, _Attributes]] = []
        self._keyed: dict[tuple[str | None, ...], _Attributes] = {}
        """The edges that a later statement can name again."""
        self._arrow, self._is_strict = "--", False
        self._edge_count = 0
        self.has_default_labels = False

    def graphs(self) -> Builder:
        while self._next.kind != _END:
            position = self._next.position
            self._is_strict = self._accept("strict")
            directed = self._accept("digraph")
            if not directed:
                self._expect("graph", "'graph' or 'digraph'")
            name = self._name() if self._next.kind == _NAME else ""
            self._nodes, self._edges, self._keyed = {}, [], {}
            self._arrow, own = "->" if directed else "--", identified(name)
            self._builder.graph(Direction.of(directed), own, position)
            self._block(_Scope({"graph": ChainMap(own), "node": ChainMap(), "edge": ChainMap()}), 0)
            self._expand_labels(name, own)
            self._accept(";")
        return self._builder

    def _block(self, scope: _Scope, depth: int) -> None:
        if depth > limits.MAX_NESTING:
            self._source.check_nesting(depth, self._line())
        self._expect("{", "'{'")
        while not self._accept("}"):
            if self._next.kind in scope.defaults:
                scope.defaults[self._advance().kind].update(self._attributes())
            elif not self._accept(";"):
                self._statement(scope, depth)

    def _statement(self, scope: _Scope, depth: int) -> None:
        position = self._next.position
        first = self._name() if self._next.kind == _NAME else None
        if first is not None and self._accept("="):
            scope.defaults["graph"][first] = self._name()
            return
        groups = [self._group(first, scope, depth)]
        while self._next.kind in ("->", "--"):
            if self._next.kind != self._arrow:
                raise self._error(f"'{self._arrow}', as the first word of this graph demands")
            self._advance()
            groups.append(self._group(None, scope, depth))
        attributes = self._attributes()
        if len(groups) == 1 and first is not None:
            for name in groups[0]:
                self._nodes[name].update(attributes)
        for tails, heads in pairwise(groups):
            self._edge_count += len(tails) * len(heads)
            if self._edge_count > limits.MAX_IMPLIED_EDGES + self._next.position:
                cause = f"edges between groups pass the limit of {limits.MAX_IMPLIED_EDGES:,}"
                raise self._source.error(cause, self._line())
            initial = self._with_defaults(scope, "edge", attributes)
            for tail, head in product(tails, heads):
                self._connect(tail, head, initial, attributes, position)

    def _connect(
        self, tail: str, head: str, initial: _Attributes, stated: _Attributes, position: int
    ) -> None:
        """A strict graph has one edge for each pair of nodes, and any other one for each key."""
        data = initial
        if self._is_strict or "key" in stated:
            ends = sorted((tail, head)) if self._arrow == "--" else [tail, head]
            key = (*ends, None if self._is_strict else stated["key"])
            if key in self._keyed:
                self._keyed[key].update(stated)
                return
            data = self._keyed[key] = dict(initial)
        elif "label" in initial:
            data = dict(initial)
        if data is not initial:
            self._edges.append((tail, head, data))
        self._builder.edge(tail, head, data, position)

    def _group(self, first: str | None, scope: _Scope, depth: int) -> Collection[str]:
        """A subgraph, or nodes with commas between them, of which `first` may be read already."""
        if first is None and self._next.kind in ("subgraph", "{"):
            is_named = self._accept("subgraph") and self._next.kind == _NAME
            inner = scope.subgraph(self._name() if is_named else None)
            self._block(inner, depth + 1)
            if is_named or inner.defaults["graph"].maps[0]:
                self._source.pass_over("its subgraphs")
            return inner.nodes
        names = [self._node(self._name() if first is None else first, scope)]
        while self._accept(","):
            names.append(self._node(self._name(), scope))
        return names

    def _node(self, name: str, scope: _Scope) -> str:
        while self._accept(":"):  # A port says only where an edge is drawn.
            self._source.pass_over("the ports of edges")
            self._name()
        if name not in self._nodes:
            self._nodes[name] = self._with_defaults(scope, "node", {})
            self._builder.node(str(name), self._nodes[name], self._next.position)
        while scope.parent and name not in scope.nodes:
            scope.nodes[name], scope = None, scope.parent
        return name

    def _with_defaults(self, scope: _Scope, owner: str, stated: _Attributes) -> _Attributes:
        data: _Attributes = {}
        for defaults in reversed(scope.defaults[owner].maps):
            data.update(defaults)
        if data:
            # Every item gets a copy, so a short file could stand for a vast table.
            self._source.check_columns(len(data), len(self._nodes) + self._edge_count)
        return data | stated

    def _expand_labels(self, name: str, own: _Attributes) -> None:
        """Only now, since a label may be changed until the end of its graph."""
        _expand_label(own, G=name)
        for node, data in self._nodes.items():
            self.has_default_labels |= data.get("label") == r"\N"
            _expand_label(data, G=name, N=node)
        for tail, head, data in self._edges:
            _expand_label(data, G=name, T=tail, H=head, E=tail + self._arrow + head)

    def _attributes(self) -> _Attributes:
        attributes = {}
        while self._accept("["):
            while not self._accept("]"):
                key = self._name()
                attributes[key] = self._name() if self._accept("=") else "true"
                if self._next.kind in (",", ";"):
                    self._advance()
        return attributes

    def _name(self) -> str:
        parts = [self._expect(_NAME, "a name")]
        while self._accept("+"):
            parts.append(self._expect(_NAME, "a name"))
        return "".join(parts) if parts[1:] else parts[0]

    def _advance(self) -> _Token:
        token, self._next = self._next, next(self._tokens)
        return token

    def _accept(self, kind: str) -> bool:
        return self._next.kind == kind and bool(self._advance())

    def _expect(self, kind: str, words: str) -> str:
        if self._next.kind != kind:
            raise self._error(words)
        return self._advance().text

    def _error(self, expected: str) -> GgenError:
        found = "the end of the file" if self._next.kind == _END else quoted(self._next.text)
        return self._source.error(f"found {found}, but expected {expected}", self._line())

    def _line(self) -> int:
        return line_at(self._source.text, self._next.position)


def _expand_label(data: _Attributes, **names: str) -> None:
    """Make a label the text that Graphviz shows for it."""
    label = data.get("label", "")
    if "\\" in label and not isinstance(label, _Html):
        meanings = {"\\": "\\", **dict.fromkeys("nlr", "\n"), **names}
        data["label"] = _LABEL_ESCAPE.sub(lambda match: meanings.get(match[1], match[0]), label)


def write(batches: Iterable[Graphs], target: Target) -> None:
    kept = without_reserved(batches, target, {})
    fit = spellable(kept, target, _is_unfit, "which DOT cannot spell")
    target.write_text(line for graph in plain_graphs(fit) for line in _lines(graph))


def _is_unfit(text: str) -> bool:
    needs_angles = "\\" in text and _UNQUOTABLE.search(text)
    return bool(needs_angles and _ANGLE.search(text)) or "\0" in text or "\r" in text


def _lines(graph: PlainGraph) -> Iterator[str]:
    names = list(map(_in_quotes, graph.names or ())) or [f'"{node}"' for node in range(graph.size)]
    keyword, arrow = ("digraph", "->") if graph.directed else ("graph", "--")
    (own,) = graph.attributes("graph")
    if identified(as_text(own.get(GRAPH_ID, ""))):
        keyword += f" {_in_quotes(as_text(own.pop(GRAPH_ID)))}"
    yield f"{keyword} {{\n"
    if own:
        yield f"  graph{_in_brackets(own)};\n"
    for name, data in zip(names, graph.spelt("node", _in_brackets), strict=True):
        yield f"  {name}{data};\n"
    for (tail, head), data in zip(graph.edges, graph.spelt("edge", _in_brackets), strict=True):
        yield f"  {names[tail]} {arrow} {names[head]}{data};\n"
    yield "}\n"


def _in_brackets(data: Mapping[str, object]) -> str:
    if not data:
        return ""
    texts = {key: as_text(value) for key, value in data.items()}
    if "label" in texts:
        texts["label"] = texts["label"].replace("\\", "\\\\")
    return f" [{', '.join(f'{_word(key)}={_word(text)}' for key, text in texts.items())}]"


def _word(text: str) -> str:
    return text if _BARE.fullmatch(text) and text.lower() not in _KEYWORDS else _in_quotes(text)


def _in_quotes(text: str) -> str:
    """Quotes cannot hold a backslash that would escape what follows it; angle brackets can."""
    if "\\" in text and _UNQUOTABLE.search(text):
        return f"<{text}>"
    return '"' + text.replace('"', '\\"') + '"'
