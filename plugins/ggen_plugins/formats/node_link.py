"""Graphs as JSON lists of nodes and links, in the dialects of networkx, D3, Cytoscape and JGF."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any, TypeAlias

import msgspec
import numpy as np

from ggen import GgenError, Holds
from ggen.data import (
    Builder,
    Direction,
    Draft,
    PlainGraph,
    Source,
    Target,
    plain_graphs,
    transposed,
)
from ggen.graphs import GRAPH_ID, Graphs
from ggen.support import quoted
from ggen_plugins.formats import jsonl
from ggen_plugins.formats.texts import without_echoes, without_reserved

_Object: TypeAlias = dict[str, Any]

_GAP = re.compile(r"(?>\s|(?://|#|```).*)*+")
_STRING_OR_BRACE = re.compile(r'"(?>[^"\\]|\\.)*+"|(?://|#|```).*|([{}])')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_KEYWORDS = {
    *("nodes", "vertices", "links", "edges", "adjacency", "elements", "graph", "graphs", "n"),
    *("id", "key", "name", "source", "target", "from", "to", "directed"),
}
# Marks of files that a program wrote, in which a key such as "Source" is an attribute.
_EXACT_KEYS = re.compile(r'"(?:multigraph|(?:node|edge|graph)_data)"\s*:')
_OTHER_LISTS = {"elements", "adjacency"}
_OTHER_DIALECTS = {"n", "links", *_OTHER_LISTS}
_STRUCTURE = {
    *("nodes", "vertices", "edges", "links", *_OTHER_LISTS),
    *("graph", "data", "metadata", "attributes", "options"),
}
_LINK_KEYS = ("source", "target", "from", "to", "id", "key", "directed")
_PAPERWORK = {"format_version", "generated_by", "target_cytoscapejs_version", "schema"}
_FLAGS = {"true": True, "1": True, "false": False, "0": False, "none": None}
_EXAMPLE = '{"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": "b"}]}'


class _NodeLink(msgspec.Struct, forbid_unknown_fields=True):
    """Exactly what networkx and ggen write."""

    directed: bool
    multigraph: bool
    graph: _Object
    nodes: list[_Object]
    edges: list[_Object] = []
    links: list[_Object] = []


def read(source: Source) -> Iterator[Draft]:
    if draft := _quickly(source):
        return iter([draft])
    if _is_workflow(source.text):
        from ggen_plugins.formats import wfformat

        return wfformat.read(source)
    reader = _Reader(source)
    graphs = [graph for value in reader.values() for graph in reader.graphs_in(value, 0)]
    if graphs and all("n" in graph and "nodes" not in graph for graph in graphs):
        raws = [{k: msgspec.Raw(msgspec.json.encode(v)) for k, v in g.items()} for g in graphs]
        return jsonl.drafts(raws, reader.lines_of(graphs), source, {})
    for graph in graphs:
        reader.add(graph)
    is_cytoscape = any("elements" in graph for graph in graphs)
    copies = ("name", "value", "shared_name", "SUID") * is_cytoscape
    return without_echoes(reader.builder.drafts(), source, *copies)


def _quickly(source: Source) -> Draft | None:
    """Sound node-link data, a column at a time. All else is for `_Reader`, which names faults."""
    try:
        found = msgspec.json.decode(source.text, type=_NodeLink | list[_NodeLink])
        graphs = found if isinstance(found, list) else [found]
        (directed,) = {graph.directed for graph in graphs}
        names: list[str] = []
        ends: list[int] = []
        for graph in graphs:
            ids = [node.pop("id") for node in graph.nodes]
            number = dict(zip(ids, count(len(names))))
            own = dict.fromkeys(map(_text, number))
            if len(own) < len(ids) or None in number or (graph.edges and graph.links):
                return None
            names += own
            graph.edges += graph.links
            for link in graph.edges:
                ends += number[link.pop("source")], number[link.pop("target")]
                if graph.multigraph:
                    link.pop("key", None)
    except (msgspec.DecodeError, RecursionError, KeyError, TypeError, ValueError):
        return None
    tails, heads = np.array(ends, np.int64).reshape(-1, 2).T
    return Draft(
        np.array([len(graph.nodes) for graph in graphs]),
        tails,
        heads,
        Direction.of(directed),
        names=names,
        place=partial(source.place, 1),
        node_data=transposed([node for graph in graphs for node in graph.nodes], source),
        edge_data=transposed([link for graph in graphs for link in graph.edges], source),
        graph_data=transposed([graph.graph for graph in graphs], source),
    )


def json_values(source: Source) -> list[Any]:
    """As people and Python write them: with comments, NaN, or one value after another."""
    return list(_Reader(source).values())


def _is_workflow(text: str) -> bool:
    marks = (r'"workflow"\s*:\s*\{', r'"(tasks|jobs)"\s*:\s*\[')
    is_node_link = re.compile(r'"(edges|links)"\s*:\s*\[').search
    return all(re.search(mark, text) for mark in marks) and not is_node_link(text)


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._objects: list[_Object] = []
        """In the order of their closing braces, which lets a message find an object's line."""
        self._has_exact_keys = bool(_EXACT_KEYS.search(source.text))
        self.builder = Builder(source, lambda place: self.lines_of([place])[0])

    def values(self) -> Iterator[Any]:
        """The JSON values of the file: usually one, but several may follow each other."""
        text, position = self._source.text, 0
        decoder = json.JSONDecoder(object_hook=self._remember, strict=False)
        while (gap := _GAP.match(text, position)) and gap.end() < len(text):
            try:
                value, position = decoder.raw_decode(text, gap.end())
                if _SURROGATE.search(text, gap.end(), position):
                    msgspec.json.encode(value)  # Half of a pair could be read, but never written.
            except json.JSONDecodeError as error:
                after_comma = text[: error.pos].rstrip().endswith(",")
                hint = ". JSON allows no comma after the last item" * after_comma
                raise self._source.error(
                    f"this is not JSON: {error.msg}{hint}", error.lineno
                ) from None
            except (RecursionError, ValueError) as error:
                cause = "nested past the limit" if isinstance(error, RecursionError) else error
                raise self._source.error(f"this JSON cannot be read: {cause}") from None
            yield value

    def _remember(self, found: _Object) -> _Object:
        if not self._has_exact_keys:
            for key in [k for k in found if k not in _KEYWORDS and k.strip().lower() in _KEYWORDS]:
                keyword = key.strip().lower()
                is_attribute = keyword in ("name", "key", "n") and "id" in map(str.lower, found)
                if not (keyword in found or is_attribute or isinstance(found[key], dict)):
                    found[keyword] = found.pop(key)
        self._objects.append(found)
        return found

    def lines_of(self, wanted: list[_Object]) -> list[int]:
        text, line, previous = self._source.text, 1, 0
        opened, closed = [], []
        for match in _STRING_OR_BRACE.finditer(text):
            if match[1] == "{":
                line, previous = line + text.count("\n", previous, match.start()), match.start()
                opened.append(line)
            elif match[1] and opened:
                closed.append(opened.pop())
        lines = dict(zip(map(id, self._objects), closed, strict=False))
        return [lines.get(id(each), 1) for each in wanted]

    def _error(self, cause: str, place: _Object) -> GgenError:
        return self._source.error(cause, self.lines_of([place])[0])

    def graphs_in(self, value: Any, depth: int) -> Iterator[_Object]:
        """The graph objects in a value, which may hold them in lists or under any keys."""
        self._source.check_nesting(depth)
        if isinstance(value, dict) and {"nodes", "edges", "links", "elements"} & value.keys():
            yield value
        elif isinstance(value, list) and value and _is_element(value[0]):
            yield {"elements": value}
        elif (isinstance(value, list) and value and _has_ends(value[0])) or (
            isinstance(value, list) and len(value) > 2 and all(map(_is_pair, value))
        ):
            yield {"edges": value}
        elif isinstance(value, dict) and _lists_neighbours(value):
            edges = [[node, other] for node, others in value.items() for other in others]
            nodes = dict.fromkeys([*value, *(_text(other) for _, other in edges)])
            yield {"nodes": list(nodes), "edges": [[u, _text(v)] for u, v in edges]}
        elif isinstance(value, list):
            for item in value:
                yield from self.graphs_in(item, depth + 1)
        elif isinstance(value, dict) and value:
            inner = value.get("graphs", value.get("graph", list(value.values())))
            is_wrapper = "graph" in value or "graphs" in value
            if not is_wrapper or len(value) > 1:
                self._source.pass_over("the keys around its graphs")
            for graph in self.graphs_in(inner, depth + 1):
                if is_wrapper and not _OTHER_DIALECTS & graph.keys():
                    # The JSON Graph Format, in which a graph is directed unless it says otherwise.
                    graph.setdefault("directed", value.get("directed", True))
                    graph.setdefault("edges", [])
                yield graph
        else:
            raise self._source.error(
                f"found {quoted(json.dumps(value))}, not a graph like {_EXAMPLE}"
            )

    def add(self, graph: _Object) -> None:
        if graph.get("hyperedges"):
            raise self._error("a hyperedge cannot be read as an edge", graph)
        nodes, links = self._lists(graph)
        for key in sorted(filter(graph.get, graph.keys() - _STRUCTURE)):
            if isinstance(graph[key], list | dict):
                # Beside its elements, Cytoscape saves only the state of the viewer.
                leave = self._source.pass_over if "elements" in graph else self._source.lose
                leave(f"the key {quoted(key)}")
        if graph.get("edges") and graph.get("links"):
            self._source.lose('the "links" beside the "edges"')
        settings = graph.get("options")
        kind = settings.get("type") if isinstance(settings, dict) else None
        directed = self._flag(graph)
        if kind in ("directed", "undirected"):
            directed = kind == "directed"
        direction = Direction.UNSTATED if directed is None else Direction.of(directed)
        self.builder.graph(direction, _graph_attributes(graph), graph)
        # networkx gives the links of a simple graph no keys of its own but their ends.
        is_simple = graph.get("multigraph") is False and not _OTHER_LISTS & graph.keys()
        structural = _LINK_KEYS[:2] if is_simple else _LINK_KEYS
        ends = [self._ends(link, graph) for link in links]
        if nodes is None:
            nodes = list(dict.fromkeys(_text(end) for pair in ends for end in pair))
        names = self._add_nodes(nodes, graph)
        by_position = _are_positions(ends, nodes, names)
        for link, pair in zip(links, ends, strict=True):
            source, target = (names[int(end)] if by_position else _text(end) for end in pair)
            if isinstance(link, dict):
                flag = None if is_simple else self._flag(link)
                if not is_simple and "id" in _flattened(link) and "adjacency" not in graph:
                    self._source.pass_over("the identifiers of edges")
                self.builder.edge(source, target, _attributes(link, *structural), link, flag)
            else:
                extra = link[2] if link[2:] else {}
                data = extra if isinstance(extra, dict) else {"weight": extra}
                self.builder.edge(source, target, data, graph)

    def _lists(self, graph: _Object) -> tuple[list[Any] | None, list[Any]]:
        holder = graph.get("elements", graph)
        if isinstance(holder, list):
            edges = [element for element in holder if _has_ends(element)]
            holder = {"nodes": [e for e in holder if not _has_ends(e)] or None, "edges": edges}
        if not isinstance(holder, dict):
            raise self._error(f"a graph is like {_EXAMPLE}", graph)
        nodes = holder.get("nodes", holder.get("vertices"))
        if isinstance(nodes, dict):
            nodes = [{**(v if isinstance(v, dict) else {}), "id": k} for k, v in nodes.items()]
        links = holder.get("edges") or holder.get("links", holder.get("edges"))
        if links is None and "adjacency" in holder:
            links = self._adjacent_pairs(nodes, holder["adjacency"], graph)
        if not isinstance(links, list) or not isinstance(nodes, list | None):
            raise self._error(f'"nodes" and "edges" (or "links") must be lists: {_EXAMPLE}', graph)
        return nodes, links

    def _adjacent_pairs(self, nodes: Any, rows: Any, graph: _Object) -> list[_Object]:
        """The links of networkx's adjacency data, which lists an undirected edge at both ends."""
        try:
            rank = {_text(node["id"]): number for number, node in enumerate(nodes)}
            once = self._flag(graph) is False
            return [
                {**link, "source": name, "target": link["id"]}
                for name, row in zip(rank, rows, strict=True)
                for link in row
                if not once or rank[name] <= rank[_text(link["id"])]
            ]
        except (KeyError, TypeError, ValueError):
            raise self._error(
                '"adjacency" must list each node\'s neighbours by "id"', graph
            ) from None

    def _add_nodes(self, nodes: list[Any], graph: _Object) -> list[str]:
        records = [_flattened(node) if isinstance(node, dict) else {"id": node} for node in nodes]
        key = next((key for key in ("id", "key") if any(key in node for node in records)), None)
        if key is None:
            names = [_text(node.get("name", number)) for number, node in enumerate(records)]
            if len(set(names)) < len(names):
                names = list(map(str, range(len(names))))
        for node, record in zip(nodes, records, strict=True):
            if key is not None and record.get(key) is None:
                place = node if isinstance(node, dict) else graph
                raise self._error(f'a node has no "{key}", although others do', place)
        if key is not None:
            names = [_text(record[key]) for record in records]
        for name, node, record in zip(names, nodes, records, strict=True):
            data = _attributes(record, key or "name")
            self.builder.node(name, data, node if isinstance(node, dict) else graph)
        return names

    def _ends(self, link: Any, graph: _Object) -> tuple[Any, Any]:
        if isinstance(link, list) and len(link) in (2, 3):
            ends = link[:2]
        elif isinstance(link, dict):
            flat = _flattened(link)
            ends = [flat.get("source", flat.get("from")), flat.get("target", flat.get("to"))]
        else:
            ends = [None, None]
        # After a D3 simulation, a link holds its two nodes whole.
        source, target = (e.get("id", e.get("name")) if isinstance(e, dict) else e for e in ends)
        if source is None or target is None:
            place = link if isinstance(link, dict) else graph
            raise self._error('an edge needs a "source" and a "target"', place)
        return source, target

    def _flag(self, holder: _Object) -> bool | None:
        word = str(holder.get("directed")).strip().lower()
        if word not in _FLAGS:
            raise self._error(f'"directed" is true or false, not {quoted(word)}', holder)
        return _FLAGS[word]


def _has_ends(value: Any) -> bool:
    return isinstance(value, dict) and bool({"source", "from"} & _flattened(value).keys())


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {str, int}


def _is_pair(value: Any) -> bool:
    return _are_names(value) and len(value) == 2


def _lists_neighbours(value: _Object) -> bool:
    """Whether this is like {"a": ["b", "c"], "b": ["c"]}."""
    if not all(map(_are_names, value.values())):
        return False
    return any(str(name) in value for names in value.values() for name in names)


def _is_element(value: Any) -> bool:
    """Whether this is a node or an edge as Cytoscape lists them."""
    has_data = isinstance(value, dict) and isinstance(value.get("data"), dict)
    return has_data and "elements" not in value and bool({"id", "source"} & value["data"].keys())


def _are_positions(ends: list[tuple[Any, Any]], nodes: list[Any], names: list[str]) -> bool:
    """Whether links count places in the list of nodes, as D3's do unless nodes have numeric ids."""
    places = set(map(str, range(len(names))))
    if not places.issuperset(_text(end) for pair in ends for end in pair):
        return False
    keyless = all(isinstance(n, dict) and not {"id", "key"} & _flattened(n).keys() for n in nodes)
    are_numbers = not any(isinstance(end, str) for pair in ends for end in pair)
    return (keyless and are_numbers) or not any(name.isdecimal() for name in names)


def _nested(holder: _Object, *keys: str) -> _Object:
    inner = (holder[key] for key in keys if isinstance(holder.get(key), dict))
    return {name: value for attributes in inner for name, value in attributes.items()}


def _flattened(item: _Object) -> _Object:
    """With the attributes that some dialects keep one level down."""
    if "data" in item and isinstance(item["data"], dict):
        # Beside its data, an element of Cytoscape's has a position and the state of the viewer.
        state = ("group", "selected", "selectable", "locked", "grabbable", "pannable", "removed")
        kept = {key: value for key, value in item.items() if key not in state}
        return _raised(kept, "position", "data")
    if "attributes" in item or "metadata" in item:
        return _raised(item, "attributes", "metadata")
    return item


def _raised(item: _Object, *keys: str) -> _Object:
    rest = {k: v for k, v in item.items() if k not in keys or not isinstance(v, dict)}
    return _nested(item, *keys) | rest


def _attributes(item: _Object, *structural: str) -> _Object:
    return {key: value for key, value in _flattened(item).items() if key not in structural}


def _graph_attributes(graph: _Object) -> _Object:
    own = {
        GRAPH_ID if key == "id" else key: value
        for key, value in graph.items()
        if not isinstance(value, list | dict) and key not in ("directed", "multigraph", *_PAPERWORK)
    }
    for key in ("graph", "data"):
        # networkx's adjacency and Cytoscape data list the pairs.
        if isinstance(pairs := graph.get(key), list):
            own |= {str(p[0]): p[1] for p in pairs if isinstance(p, list) and len(p) == 2}
    return own | _nested(graph, "graph", "data", "metadata", "attributes")


def _text(identifier: Any) -> str:
    if isinstance(identifier, float) and identifier.is_integer():
        return str(int(identifier))
    return str(tuple(identifier) if isinstance(identifier, list) else identifier)


def write(batches: Iterable[Graphs], target: Target) -> None:
    """One graph as networkx's `node_link_graph` takes it; several as a list of such."""
    several = Holds.SEVERAL_GRAPHS in target.uses
    kept = without_reserved(batches, target, {"node": ["id"], "edge": ["source", "target"]})
    with target.open() as stream:
        stream.write(b"[\n" * several)
        for number, graph in enumerate(plain_graphs(kept)):
            stream.write(b",\n" * bool(number) + msgspec.json.encode(_node_link(graph)))
        stream.write(b"\n]\n" if several else b"\n")


def _node_link(graph: PlainGraph) -> _Object:
    names = graph.names or range(graph.size)
    nodes = zip(names, graph.attributes("node"), strict=True)
    if graph.edge_labels or graph.edge_data:
        edges = zip(graph.edges, graph.attributes("edge"), strict=True)
        links = [{"source": names[u], "target": names[v], **data} for (u, v), data in edges]
    else:
        links = [{"source": names[u], "target": names[v]} for u, v in graph.edges]
    return {
        "directed": graph.directed,
        "multigraph": False,
        "graph": next(graph.attributes("graph")),
        "nodes": [{"id": name, **data} for name, data in nodes],
        "edges": links,
    }
