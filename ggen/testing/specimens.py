"""Small, awkward graphs to try plugins on: disconnected, edgeless, one node, a hub, a clique."""

from collections.abc import Iterator
from dataclasses import replace
from operator import eq
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from ggen import facts
from ggen.data import Source
from ggen.data.domains import built
from ggen.graphs import Graphs, column_of
from ggen.graphs.algorithms.structure import measure_facts
from ggen.graphs.networkx import from_networkx
from ggen.registry import plugins
from ggen.schema import LEVELS, Level
from ggen.specs import DomainSpec, Spec
from ggen.testing.contract import demand


def specimens(
    *, labelled: bool = False, connected: bool = False, single: bool = False
) -> Iterator[Graphs]:
    """Undirected graphs, DAGs, and digraphs with cycles. A `single` one joins those of a batch."""
    shapes: list[nx.Graph[Any]] = [nx.barbell_graph(4, 0), nx.star_graph(6), nx.complete_graph(5)]
    shapes += [nx.path_graph(2), nx.empty_graph(1)]
    if not connected:
        shapes += [nx.empty_graph(3), nx.disjoint_union(nx.cycle_graph(3), nx.path_graph(2))]
    dags: list[nx.Graph[Any]] = [nx.empty_graph(len(shape), nx.DiGraph) for shape in shapes]
    for dag, shape in zip(dags, shapes, strict=True):
        dag.add_edges_from((min(edge), max(edge)) for edge in shape.edges)
    cyclic: nx.Graph[Any] = nx.DiGraph([(0, 1), (1, 2), (2, 0), (1, 0)])
    for graphs in (shapes, dags, [*dags, cyclic]):
        if single:
            graphs = graphs[:1] if connected else [nx.disjoint_union_all(graphs)]
        batch = from_networkx(graphs).shuffled(np.random.default_rng(0))
        yield with_labels(batch) if labelled else batch


def candidates_for(spec: Spec[Any], *, labelled: bool = False) -> Iterator[Graphs]:
    """Specimens that are labelled, connected or single where the spec needs that."""
    labelled |= bool(facts.LABEL_FIELDS.keys() & set(spec.needs))
    connected, single = facts.CONNECTED in spec.needs, facts.SINGLE in spec.needs
    return specimens(labelled=labelled, connected=connected, single=single)


def suited_to(spec: Spec[Any]) -> list[Graphs]:
    """The specimens for which the spec's needs hold."""
    if examples := examples_for(spec):
        return examples
    candidates = candidates_for(spec)
    of_columns = {facts.COLUMNS, facts.EDGE_NUMBERS, facts.PATH_NUMBERS}
    suited = [each for each in candidates if measure_facts(each) >= set(spec.needs) - of_columns]
    if of_columns & set(spec.needs):
        suited = list(map(with_numbers, suited))
    demand(suited, f"no graphs can meet its needs: {', '.join(spec.needs)}")
    return suited


def examples_for(spec: Spec[Any]) -> list[Graphs]:
    """Those of the domains that the spec needs."""
    needed = (each for each in plugins().all(DomainSpec) if each.name in spec.needs)
    source = Source(Path("examples"))
    return [built(each).read(each.examples, {}, source, None) for each in needed]


def with_numbers(graphs: Graphs) -> Graphs:
    rng = np.random.default_rng(0)
    for level in LEVELS:
        values = rng.random((2, len(graphs.graph_of(level))))
        graphs = graphs.with_values(level, {"a": column_of(values[0]), "b": column_of(values[1])})
    return graphs


def with_labels(graphs: Graphs) -> Graphs:
    for level in LEVELS:
        graphs = with_column(graphs, level, None, ["a", "b", "a"])
    return graphs


def with_column(graphs: Graphs, level: Level, name: str | None, values: list[Any]) -> Graphs:
    """With these values, over and over, in a named column or else as the level's labels."""
    column = column_of(values)[np.arange(len(graphs.graph_of(level))) % len(values)]
    if name:
        return graphs.with_values(level, {name: column})
    data, labels, _ = LEVELS[level]
    changes: dict[str, Any] = {labels: getattr(graphs.with_values(level, {"": column}), data)[""]}
    return replace(graphs, **changes)


def alike(one: Graphs, other: Graphs, *, column_names: bool = True) -> bool:
    """Whether the graphs are isomorphic one by one, with direction, labels, names and columns.

    What `one` lacks altogether does not count: a reader may number nodes or identify graphs.
    """
    if len(one) != len(other) or one.directed != other.directed:
        return False
    other = other.with_columns(f for f in other.schema if f in one.schema or not f.is_identifier)
    named = one.names is not None
    ours, theirs = (_valued(each, named, column_names) for each in (one, other))
    return all(
        nx.is_isomorphic(first, second, eq, eq) and first.graph == second.graph
        for first, second in zip(ours, theirs, strict=True)
    )


def _valued(graphs: Graphs, named: bool, column_names: bool) -> Iterator["nx.Graph[Any]"]:
    """Each graph, with all that is known of a node, an edge or itself as the attribute `values`."""
    for index in range(len(graphs)):
        one = graphs.take([index])
        graph: nx.Graph[Any] = nx.DiGraph() if one.directed else nx.Graph()
        graph.graph["values"] = _values(one, "graph", 0, column_names)
        for node, name in enumerate(one.node_names()):
            graph.add_node(
                node, values=_values(one, "node", node, column_names), name=named and name
            )
        for edge, ends in enumerate(np.column_stack(one.edges()[:2]).tolist()):
            graph.add_edge(*ends, values=_values(one, "edge", edge, column_names))
        yield graph


def _values(graphs: Graphs, level: Level, item: int, column_names: bool) -> object:
    values = {
        # True is equal to 1 in Python.
        name: (value, column.kind == "boolean")
        for name, column in graphs.columns(level).items()
        if (value := column[item : item + 1].tolist()[0]) is not None
    }
    return values if column_names else list(values.values())
