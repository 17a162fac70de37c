"""The batch and its structure, against networkx."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ggen import GgenError, Graphs
from ggen.graphs import Numbers
from ggen.graphs.algorithms import structure
from ggen.graphs.networkx import from_networkx
from strategies import KINDS, content, graph_lists

any_graphs = st.sampled_from(KINDS).flatmap(lambda kind: graph_lists(kind, labelled=True))


@given(graphs=any_graphs, data=st.data())
def test_taking_and_joining_keep_every_graph(graphs, data):
    batch = Graphs.concatenate([from_networkx([graph]) for graph in graphs])
    chosen = data.draw(st.lists(st.integers(0, len(graphs) - 1)))
    assert list(map(content, batch[chosen])) == [content(graphs[index]) for index in chosen]
    assert batch.edge_counts.tolist() == [graph.number_of_edges() for graph in graphs]


@given(graphs=any_graphs, data=st.data())
def test_reordering_is_relabelling(graphs, data):
    batch = from_networkx(graphs)
    orders = [data.draw(st.permutations(range(len(graph)))) for graph in graphs]
    order = np.concatenate(orders) + batch.node_ptr[batch.graph_of_node]
    for graph, local, result in zip(graphs, orders, batch.reordered(order), strict=True):
        assert content(result) == content(nx.relabel_nodes(graph, local.index))


@given(graphs=graph_lists("directed"))
def test_reversed_and_undirected(graphs):
    batch = from_networkx(graphs)
    assert list(map(content, batch.reversed)) == [content(g.reverse()) for g in graphs]
    assert list(map(content, batch.undirected)) == [content(g.to_undirected()) for g in graphs]


@given(graphs=any_graphs)
def test_components_and_cycles(graphs):
    batch = from_networkx(graphs)
    expected = [sorted(map(len, nx.connected_components(g.to_undirected()))) for g in graphs]
    parts, origins = structure.components(batch)
    assert [sorted(parts.sizes[origins == index]) for index in range(len(graphs))] == expected
    assert parts.edge_count == batch.edge_count
    oracle = nx.is_directed_acyclic_graph if batch.directed else nx.is_forest
    assert structure.is_acyclic(batch).tolist() == list(map(oracle, graphs))


@given(graphs=graph_lists("directed"))
def test_a_named_cycle_is_real(graphs):
    cyclic = [not nx.is_directed_acyclic_graph(graph) for graph in graphs]
    if any(cyclic):
        heading, cycle = structure.describe_cycle(from_networkx(graphs)).split(" has the cycle ")
        nodes = list(map(int, cycle.split(" -> ")))
        assert heading == f"graph {cyclic.index(True) + 1}"
        assert nodes[0] == nodes[-1] and nx.is_path(graphs[cyclic.index(True)], nodes)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=30), st.booleans())
def test_an_edge_keeps_the_value_that_is_listed_first(edges, directed):
    expected = nx.DiGraph() if directed else nx.Graph()
    for place, (u, v) in reversed(list(enumerate(edges))):
        expected.add_edges_from([(u, v)] * (u != v), place=place)
    ends, data = np.array(edges, int).reshape(-1, 2).T, {"place": Numbers(np.arange(len(edges)))}
    graphs = Graphs.from_edges([6], *ends, directed=directed, edge_data=data)
    assert nx.utils.edges_equal(graphs[0].edges(data=True), expected.edges(data=True))
    assert graphs.has_the_edges_of(Graphs.from_edges([6], *ends, directed=directed))


def test_edges_among_too_many_nodes_to_pack_keep_their_values():
    last, count = 2**22, 2**17
    data = {"place": Numbers(np.arange(count))}
    graphs = Graphs.from_edges([last + 1], np.arange(count) // 2, [last] * count, edge_data=data)
    assert np.array_equal(graphs.columns("edge")["place"].values, np.arange(0, count, 2))


def test_loops_and_repeats_are_removed_with_a_count(caplog):
    graphs = Graphs.from_edges([3], [0, 1, 1, 2], [1, 0, 1, 1], origin="edges.csv")
    assert sorted(graphs[0].edges) == [(0, 1), (1, 2)]
    assert "edges.csv: removed 1 loop and 1 repeated edge" in caplog.text


@pytest.mark.parametrize("target", [-1, 2, 4])
def test_an_edge_cannot_leave_its_graph(target):
    with pytest.raises(ValueError, match="an edge"):
        Graphs.from_edges([2, 2], [0], [target])


def test_directions_cannot_be_mixed():
    with pytest.raises(GgenError, match="cannot be in one set"):
        Graphs.concatenate(
            [from_networkx([nx.path_graph(2, kind)]) for kind in (nx.Graph, nx.DiGraph)]
        )
