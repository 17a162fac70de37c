"""GEXF. Of a graph that changes over time, everything that ever exists is read."""

from collections.abc import Iterable, Iterator

from ggen.data import Direction, Draft, PlainGraph, Source, Target
from ggen.graphs import Graphs
from ggen_plugins.formats.markup import DECLARATION, Elements, escaped, xml_graphs


def read(source: Source) -> Iterator[Draft]:
    return _Gexf(source).parse().drafts()


class _Gexf(Elements):
    root = "gexf"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._titles: dict[tuple[str, str], str] = {}
        self._defaults: dict[str, dict[str, str]] = {}
        self._declaring_for, self._declared_title = "node", ""
        self._owners: list[tuple[str, dict[str, str]]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "graph":
            self._defaults = {}
            direction = self.direction(attributes.get("defaultedgetype"), Direction.DEFAULT)
            self.builder.graph(direction, _given(attributes, "name"), self.line)
            if attributes.get("mode") == "dynamic":
                self.source.note("Time is ignored: every node and edge that ever exists is read.")
        elif tag == "attributes":
            self._declaring_for = attributes.get("class", "node").lower()
        elif tag == "attribute":
            key = self.required(tag, attributes, "id")
            self._titles[self._declaring_for, key] = attributes.get("title", key)
            self._declared_title = attributes.get("title", key)
        elif tag == "attvalue" and self._owners:
            owner, data = self._owners[-1]
            key = attributes.get("for", attributes.get("id", ""))
            data[self._titles.get((owner, key), key)] = self.required(tag, attributes, "value")
        elif tag in ("node", "edge"):
            data = self._defaults.get(tag, {}) | _given(attributes, "label", "weight", "kind")
            self._owners.append((tag, data))
            if tag == "node":
                self.builder.node(self.required(tag, attributes, "id"), data, self.line)
                return
            source, target = (self.required(tag, attributes, end) for end in ("source", "target"))
            directed = self.is_directed(attributes.get("type"))
            self.builder.edge(source, target, data, self.line, directed)

    def end(self, tag: str, text: str) -> None:
        if tag in ("node", "edge"):
            self._owners.pop()
        elif tag == "default":
            self._defaults.setdefault(self._declaring_for, {})[self._declared_title] = text


def _given(attributes: dict[str, str], *keys: str) -> dict[str, str]:
    return {key: attributes[key] for key in keys if attributes.get(key)}


def write(batches: Iterable[Graphs], target: Target) -> None:
    target.note_if_several()
    target.write_text(_document(xml_graphs(batches, target)))


def _document(graphs: Iterable[PlainGraph]) -> Iterator[str]:
    yield DECLARATION + '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    for graph in graphs:
        names = list(map(escaped, graph.node_names()))
        kind = "directed" if graph.directed else "undirected"
        yield f'  <graph defaultedgetype="{kind}" mode="static">\n'
        for owner, labels in (("node", graph.node_labels), ("edge", graph.edge_labels)):
            if labels is not None:
                attribute = f'<attribute id="{owner}_label" title="{owner}_label" type="string"/>'
                yield f'    <attributes class="{owner}">{attribute}</attributes>\n'
        yield "    <nodes>\n"
        for node, label in graph.labelled_nodes():
            yield f'      <node id="{names[node]}"{_rest("node", label)}\n'
        yield "    </nodes>\n    <edges>\n"
        for number, ((source, target), label) in enumerate(graph.labelled_edges()):
            ends = f'source="{names[source]}" target="{names[target]}"'
            yield f'      <edge id="{number}" {ends}{_rest("edge", label)}\n'
        yield "    </edges>\n  </graph>\n"
    yield "</gexf>\n"


def _rest(tag: str, label: str | None) -> str:
    if label is None:
        return "/>"
    value = f'<attvalue for="{tag}_label" value="{escaped(label)}"/>'
    return f"><attvalues>{value}</attvalues></{tag}>"
