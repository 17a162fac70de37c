import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ggen import OrdererSpec, facts
from ggen.graphs.networkx import from_networkx
from ggen.registry import plugins
from strategies import KINDS, graph_lists

ORDERERS = {spec.name: spec for spec in plugins().all(OrdererSpec)}
TOPOLOGICAL = [name for name, spec in ORDERERS.items() if facts.ACYCLIC in spec.needs]


def orders(name, graphs, seed=0, **options):
    """Each graph's order, in its own node numbers."""
    batch, spec = from_networkx(graphs), ORDERERS[name]
    order = spec.build(spec.options(**options))(batch, np.random.default_rng(seed))
    local = order - batch.node_ptr[batch.graph_of_node]
    return [part.tolist() for part in np.split(local, batch.node_ptr[1:-1])]


@pytest.mark.parametrize("name", ORDERERS)
@given(data=st.data())
def test_every_node_appears_once(name, data):
    kind = "dag" if name in TOPOLOGICAL else data.draw(st.sampled_from(KINDS))
    graphs = data.draw(graph_lists(kind))
    assert [sorted(order) for order in orders(name, graphs)] == [sorted(g) for g in graphs]


@pytest.mark.parametrize("name", ORDERERS)
def test_the_seed_alone_decides_and_ties_are_random(name):
    graphs = [nx.balanced_tree(3, 3, nx.DiGraph)]
    assert orders(name, graphs, 1) == orders(name, graphs, 1) != orders(name, graphs, 2)


@pytest.mark.parametrize("name", TOPOLOGICAL)
@given(graphs=graph_lists("dag"))
def test_edges_point_forward(name, graphs):
    for graph, order in zip(graphs, orders(name, graphs), strict=True):
        assert all(order.index(u) < order.index(v) for u, v in graph.edges)


@pytest.mark.parametrize("kind", ["undirected", "directed"])
@pytest.mark.parametrize(("name", "search"), [("bfs", nx.bfs_edges), ("dfs", nx.dfs_edges)])
@given(data=st.data())
def test_walks_are_those_of_networkx(name, search, kind, data):
    graphs = data.draw(graph_lists(kind))
    for graph, order in zip(graphs, orders(name, graphs), strict=True):
        left = list(order)
        while left:
            by_order = lambda nodes, order=order: sorted(nodes, key=order.index)  # noqa: E731
            edges = search(graph.subgraph(left), left[0], sort_neighbors=by_order)
            reached = [left[0], *(node for _, node in edges)]
            assert left[: len(reached)] == reached
            left = left[len(reached) :]


def test_bfs_can_ignore_directions():
    graphs = [nx.path_graph(30, nx.DiGraph)] * 20
    for order in orders("bfs", graphs, directions="ignore"):
        distances = [abs(node - order[0]) for node in order]
        assert distances == sorted(distances)


@given(graphs=graph_lists())
def test_max_cardinality_takes_the_best_connected_node(graphs):
    for graph, order in zip(graphs, orders("max-cardinality", graphs), strict=True):
        for position in range(len(order)):
            placed = [len(set(graph[node]) & set(order[:position])) for node in order[position:]]
            assert placed[0] == max(placed)


@pytest.mark.parametrize(("name", "key"), [("degree", nx.degree), ("k-core", nx.core_number)])
@given(graphs=graph_lists())
def test_sorting_orderers_descend(name, key, graphs):
    for graph, order in zip(graphs, orders(name, graphs), strict=True):
        values = [key(graph)[node] for node in order]
        assert values == sorted(values, reverse=True)


@given(graphs=graph_lists("dag"))
def test_topo_layers_follows_the_generations(graphs):
    for graph, order in zip(graphs, orders("topo-layers", graphs), strict=True):
        layer = {n: i for i, nodes in enumerate(nx.topological_generations(graph)) for n in nodes}
        assert [layer[node] for node in order] == sorted(layer.values())


def test_cuthill_mckee_starts_a_grid_at_a_corner():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 7))
    assert {grid.degree[order[0]] for order in orders("cuthill-mckee", [grid] * 10)} == {2}


def test_community_keeps_cliques_together():
    for order in orders("community", [nx.ring_of_cliques(4, 6)] * 5):
        assert all(len({node // 6 for node in order[i : i + 6]}) == 1 for i in range(0, 24, 6))
