"""GraphML. Graphs nested in a node are read as part of the graph around them."""

from collections.abc import Iterable, Iterator

from ggen.data import Direction, Draft, PlainGraph, Source, Target
from ggen.graphs import Graphs
from ggen_plugins.formats.markup import DECLARATION, Elements, escaped, xml_graphs

_OWNERS = ("graph", "node", "edge")


def read(source: Source) -> Iterator[Draft]:
    return _GraphML(source).parse().drafts()


class _GraphML(Elements):
    root = "graphml"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._key_names: dict[str, str | None] = {}
        self._defaults: dict[str, dict[str, str]] = {owner: {} for owner in _OWNERS}
        self._key: dict[str, str] = {}
        """The attributes of the <key> or <data> that is open."""
        self._owners: list[dict[str, str]] = []
        self._edge_defaults: list[bool | None] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "hyperedge":
            raise self.source.error("a hyperedge cannot be read as an edge", self.line)
        if tag in ("key", "data"):
            self._key = attributes
        if tag == "key":
            # A key of yEd's has no name and holds only drawing instructions.
            plain = None if "yfiles.type" in attributes else attributes.get("id")
            self._key_names[self.required(tag, attributes, "id")] = attributes.get(
                "attr.name", plain
            )
        if tag in _OWNERS:
            self._owners.append(dict(self._defaults[tag]))
            self._add(tag, attributes, self._owners[-1])

    def _add(self, tag: str, attributes: dict[str, str], data: dict[str, str]) -> None:
        if tag == "node":
            self.builder.node(self.required(tag, attributes, "id"), data, self.line)
        elif tag == "edge":
            source, target = (self.required(tag, attributes, end) for end in ("source", "target"))
            own = self.is_directed(attributes.get("directed"))
            directed = self._edge_defaults[-1] if own is None else own
            self.builder.edge(source, target, data, self.line, directed)
        else:
            word = attributes.get("edgedefault")
            if self._edge_defaults:
                self.source.note("Nested graphs are read as part of the graph around them.")
            else:
                self.builder.graph(self.direction(word, Direction.UNSTATED), data, self.line)
            self._edge_defaults.append(self.is_directed(word))

    def end(self, tag: str, text: str) -> None:
        if tag in _OWNERS:
            self._owners.pop()
        if tag == "graph":
            self._edge_defaults.pop()
        elif tag == "default" and (name := self._key_names.get(self._key.get("id", ""))):
            for owner, defaults in self._defaults.items():
                if self._key.get("for", "all").lower() in (owner, "all"):
                    defaults[name] = text
        elif tag == "data" and self._owners:
            key = self._key.get("key", "")
            if name := self._key_names.get(key, key):
                self._owners[-1][name] = text
        elif tag in ("nodelabel", "edgelabel") and self._owners and text.strip():
            self._owners[-1].setdefault("label", text.strip())


def write(batches: Iterable[Graphs], target: Target) -> None:
    target.write_text(_document(xml_graphs(batches, target)))


def _document(graphs: Iterable[PlainGraph]) -> Iterator[str]:
    yield DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, key in zip(_OWNERS, ("graph_class", "node_label", "edge_label"), strict=True):
        yield f'  <key id="{key}" for="{owner}" attr.name="{key}" attr.type="string"/>\n'
    for graph in graphs:
        names = list(map(escaped, graph.node_names()))
        yield f'  <graph edgedefault="{"directed" if graph.directed else "undirected"}">\n'
        if graph.graph_class is not None:
            yield f'    <data key="graph_class">{escaped(graph.graph_class)}</data>\n'
        for node, label in graph.labelled_nodes():
            yield f'    <node id="{names[node]}"{_rest("node", label)}\n'
        for (tail, head), label in graph.labelled_edges():
            yield f'    <edge source="{names[tail]}" target="{names[head]}"{_rest("edge", label)}\n'
        yield "  </graph>\n"
    yield "</graphml>\n"


def _rest(tag: str, label: str | None) -> str:
    return "/>" if label is None else f'><data key="{tag}_label">{escaped(label)}</data></{tag}>'
