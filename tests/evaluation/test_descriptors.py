"""Every per-graph statistic against networkx and orbit-count."""

import json
from collections import Counter

import networkx as nx
import numpy as np
import orbit_count
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ggen.evaluation import LeftOut
from ggen.graphs.networkx import from_networkx
from ggen_plugins.metrics.centrality import centralities
from strategies import graph_lists

ATLAS = nx.graph_atlas_g()[1:]


def shares(items):
    counts = Counter(items)
    return {key: count / counts.total() for key, count in counts.items()}


def binned(values, low, high, bins):
    return np.histogram(np.clip(list(values), 0, high), bins, (low, high))[0] / len(values)


def quantile_means(values):
    return np.sort(list(values.values())).repeat(32).reshape(32, -1).mean(axis=1) / 32


def orbits(graph):
    if not graph.number_of_edges():
        return np.zeros(15)
    counts = orbit_count.node_orbit_counts(graph, graphlet_size=4)
    return np.log1p(counts.sum(axis=0) / len(graph))


def eigenvalues(graph):
    return np.linalg.eigvalsh(nx.normalized_laplacian_matrix(graph).toarray())


def layer_widths(graph):
    parts = nx.condensation(graph)
    layers = nx.topological_generations(parts)
    return [sum(len(parts.nodes[part]["members"]) for part in layer) for layer in layers]


def triads(graph):
    census = sorted(nx.triadic_census(graph).items())
    return np.log1p([n / len(graph) for name, n in census if name not in ("003", "012", "102")])


def assortativity(graph):
    if len({degree for _, degree in graph.degree if degree}) < 2:
        return 0
    return nx.degree_assortativity_coefficient(graph)


def path_length(graph):
    parts = list(nx.connected_components(graph))
    largest = [graph.subgraph(part).copy() for part in parts if len(part) == max(map(len, parts))]
    return np.mean(list(map(nx.average_shortest_path_length, largest)))


WITHOUT_DIRECTION = {
    "assortativity": assortativity,
    "path-length": path_length,
    "largest-component": lambda g: max(map(len, nx.connected_components(g))) / len(g),
    "greatest-degree": lambda g: max(degree for _, degree in g.degree),
    "greatest-core": lambda g: max(nx.core_number(g).values()),
    "triangles": lambda g: sum(nx.triangles(g).values()) / 3,
    "mean-clustering": nx.average_clustering,
    "components": nx.number_connected_components,
    "degree": lambda g: shares(degree for _, degree in g.degree),
    "clustering": lambda g: binned(nx.clustering(g).values(), 0, 1, 100),
    "transitivity": nx.transitivity,
    "orbit": orbits,
    "spectral": lambda g: binned(eigenvalues(g), -1e-5, 2, 200),
    "core-number": lambda g: shares(nx.core_number(g).values()),
}
EITHER_WAY = {
    "nodes": len,
    "edges": nx.number_of_edges,
    "density": nx.density,
    "degree-centrality": lambda g: quantile_means(nx.degree_centrality(g)),
    "betweenness": lambda g: quantile_means(nx.betweenness_centrality(g)),
    "closeness": lambda g: quantile_means(nx.closeness_centrality(g)),
}
DIRECTED = {
    "in-degree": lambda g: shares(degree for _, degree in g.in_degree),
    "out-degree": lambda g: shares(degree for _, degree in g.out_degree),
    "reciprocity": lambda g: nx.overall_reciprocity(g) if g.edges else 0,
    "triads": triads,
    "depth": lambda g: nx.dag_longest_path_length(nx.condensation(g)),
    "layer-widths": lambda g: shares(layer_widths(g)),
    "sources": lambda g: sum(degree == 0 for _, degree in g.in_degree),
    "sinks": lambda g: sum(degree == 0 for _, degree in g.out_degree),
}


def assert_described(description, expected):
    assert len(description.values) == len(expected)
    for row, wanted in zip(description.values, expected, strict=True):
        if isinstance(wanted, dict):
            found = zip(description.columns.tolist(), row, strict=True)
            assert {key: share for key, share in found if share} == pytest.approx(wanted)
        else:
            np.testing.assert_allclose(row, wanted, rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", WITHOUT_DIRECTION | EITHER_WAY)
def test_on_the_atlas_and_larger_graphs(describe, name):
    larger = [
        nx.gnp_random_graph(90, 0.9, seed=1),
        nx.barabasi_albert_graph(150, 3, seed=1),
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(19, 19)),
        nx.disjoint_union(nx.star_graph(200), nx.random_labeled_tree(220, seed=1)),
    ]
    oracle = (WITHOUT_DIRECTION | EITHER_WAY)[name]
    assert_described(describe(name, ATLAS + larger), list(map(oracle, ATLAS + larger)))


@given(st.data(), st.sampled_from(["undirected", "directed", "dag"]))
def test_on_arbitrary_graphs(describe, data, kind):
    graphs = data.draw(graph_lists(kind, max_nodes=12))
    for name, oracle in WITHOUT_DIRECTION.items():
        assert_described(describe(name, graphs), [oracle(g.to_undirected()) for g in graphs])
    for name, oracle in (EITHER_WAY | (DIRECTED if kind != "undirected" else {})).items():
        assert_described(describe(name, graphs), list(map(oracle, graphs)))


@pytest.mark.parametrize("name", DIRECTED)
def test_on_the_atlas_with_random_directions(describe, random_graphs, name):
    rng, graphs = np.random.default_rng(0), random_graphs(3, size=30, directed=True)
    for plain in ATLAS:
        graphs.append(graph := plain.to_directed())
        ways = ([(u, v), (v, u), (u, u)][rng.integers(3)] for u, v in plain.edges)
        graph.remove_edges_from(ways)
    assert_described(describe(name, graphs), list(map(DIRECTED[name], graphs)))


@given(st.data(), st.sampled_from(["undirected", "directed"]))
def test_label_statistics(describe, data, kind):
    graphs = data.draw(graph_lists(kind, labelled=True))

    def pair(graph, u, v, label):
        ends = [graph.nodes[u]["label"], graph.nodes[v]["label"]]
        tail, head = ends if graph.is_directed() else sorted(ends)
        return json.dumps([tail, label, head])

    oracles = {
        "node-labels": lambda g: [label for _, label in g.nodes(data="label")],
        "edge-labels": lambda g: [label for *_, label in g.edges(data="label")],
        "label-pairs": lambda g: [pair(g, *edge) for edge in g.edges(data="label")],
    }
    for name, oracle in oracles.items():
        assert_described(describe(name, graphs), [shares(oracle(g) or [""]) for g in graphs])


def test_weisfeiler_lehman_colours_are_those_of_networkx(describe, random_graphs):
    graphs = random_graphs(3, size=8, density=0.15, labelled=True)
    rows = describe("weisfeiler-lehman", graphs, bins=10_000).values
    for graph, row in zip(graphs, rows, strict=True):
        hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, "label", "label", iterations=2)
        expected = shares(item for both in hashes.values() for item in enumerate(both))
        assert sorted(row[row > 0]) == pytest.approx(sorted(expected.values()))


def test_weisfeiler_lehman_colours_do_not_depend_on_the_batch(describe, random_graphs):
    graph, other = random_graphs(2, labelled=True)
    other.nodes[0]["label"] = "0 sorts first"
    alone, beside = (describe("weisfeiler-lehman", g).values[0] for g in ([graph], [graph, other]))
    assert alone.tolist() == beside.tolist()


def test_modularity_is_near_that_of_networkx(describe):
    graphs = [nx.planted_partition_graph(k, 20, 0.4, 0.02, seed=k) for k in (2, 3, 4, 5)]
    found = nx.community.louvain_communities
    expected = [nx.community.modularity(graph, found(graph, seed=0)) for graph in graphs]
    values = describe("modularity", [*graphs, nx.empty_graph(3)]).values[:, 0]
    assert values == pytest.approx([*expected, 0], abs=0.01)


def test_a_graph_without_nodes_is_described_by_the_stated_rule(describe):
    graphs = [nx.DiGraph(), nx.empty_graph(1, nx.DiGraph)]
    for name in (*WITHOUT_DIRECTION, *EITHER_WAY, *DIRECTED, "wavelet", "weisfeiler-lehman"):
        nothing, _ = describe(name, graphs).values
        is_histogram = name in {
            *("degree", "clustering", "spectral", "core-number", "in-degree", "out-degree"),
            *("layer-widths", "wavelet", "weisfeiler-lehman"),
        }
        assert nothing.tolist() == [is_histogram] + [0] * (len(nothing) - 1), name


@pytest.mark.parametrize(
    ("graph", "is_eliminated"),
    [
        (nx.random_geometric_graph(500, 0.055, seed=0), True),
        (nx.grid_2d_graph(15, 30), True),
        (nx.complete_bipartite_graph(3, 420), True),
        (nx.gnm_random_graph(450, 2000, seed=0), False),
    ],
)
def test_spectra_by_elimination_equal_the_dense_ones(describe, monkeypatch, graph, is_eliminated):
    expected, dense, calls = binned(eigenvalues(graph), -1e-5, 2, 200), np.linalg.eigvalsh, []
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda matrix: calls.append(1) or dense(matrix))
    found = describe("spectral", [graph]).values[0]
    assert found == pytest.approx(expected)
    assert bool(calls) != is_eliminated


@pytest.mark.parametrize(
    "graph",
    [
        nx.grid_2d_graph(25, 30),
        nx.random_labeled_tree(800, seed=0),
        nx.gnm_random_graph(800, 900, seed=0),
    ],
)
def test_estimated_spectra_are_close_and_say_so(describe, graph):
    exact, estimate = describe("spectral", [graph]), describe("spectral", [graph], exact_up_to=99)
    assert "approximation" in estimate.settings
    assert not exact.settings
    assert estimate.values.min() > -1e-9
    assert np.abs((exact.values - estimate.values).cumsum()).sum() * 0.01 < 0.01


def test_sampled_paths_are_close_and_say_so():
    batch = from_networkx([nx.barabasi_albert_graph(1000, 2, seed=0)])
    exact, sampled = centralities(batch, 1e9), centralities(batch, 1e6)
    assert "approximation" in sampled.settings
    assert not exact.settings
    assert np.sort(sampled.closeness) == pytest.approx(np.sort(exact.closeness), rel=0.06)
    assert sampled.betweenness.mean() == pytest.approx(exact.betweenness.mean(), rel=0.03)


def test_wavelets_of_too_large_a_graph_are_left_out(describe):
    with pytest.raises(LeftOut, match="3,001 nodes"):
        describe("wavelet", [nx.path_graph(3001)])
