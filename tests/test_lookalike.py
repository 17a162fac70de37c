"""One network in, a look-alike out. networkx measures both."""

import json
import logging
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ggen
from ggen.errors import GgenError
from ggen_plugins.lookalike import district, rewiring
from ggen_plugins.lookalike.blueprint import Survey
from ggen_plugins.lookalike.layout import lay_out
from ggen_plugins.lookalike.stubs import random_state
from strategies import graph_lists


@cache
def towns():
    """Six clustered communities with hubs, in a row, and labelled mostly by community."""
    rng = np.random.default_rng(0)
    graph = nx.disjoint_union_all(nx.powerlaw_cluster_graph(150, 3, 0.7, s) for s in range(6))
    for town in range(5):
        graph.add_edges_from((150 * town + rng.integers(150, size=(12, 2)) + [0, 150]).tolist())
    for node, attributes in graph.nodes.items():
        attributes["label"] = "abc"[node // 300 if rng.random() < 0.9 else rng.integers(3)]
    return nx.relabel_nodes(graph, lambda node: f"person{node}")


@cache
def fitted():
    return ggen.fit(towns())


def homophily(graph):
    labels = dict(graph.nodes(data="label"))
    return np.mean([labels[u] == labels[v] for u, v in graph.edges])


def mean_degree(graph):
    return 2 * graph.number_of_edges() / len(graph)


def mean_of(measure, samples):
    return np.mean([measure(sample) for sample in samples])


def path_length(graph):
    lengths = (nx.single_source_shortest_path_length(graph, node) for node in list(graph)[::12])
    return np.mean([np.mean(list(each.values())) for each in lengths])


@pytest.mark.parametrize(
    ("measure", "tolerance"),
    [
        (nx.number_of_edges, {"rel": 0.03}),
        (lambda g: sum(nx.triangles(g).values()), {"rel": 0.1}),
        (path_length, {"rel": 0.1}),
        (lambda g: max(dict(g.degree).values()), {"rel": 0.25}),
        (lambda g: max(nx.core_number(g).values()), {"abs": 1}),
        (nx.average_clustering, {"abs": 0.03}),
        (nx.degree_assortativity_coefficient, {"abs": 0.05}),
        (homophily, {"abs": 0.05}),
        (nx.number_connected_components, {"abs": 0}),
        (
            lambda g: nx.community.modularity(g, nx.community.louvain_communities(g, seed=0)),
            {"abs": 0.03},
        ),
    ],
)
def test_samples_have_the_figures_of_the_network(measure, tolerance):
    samples = fitted().sample(2, require="none")
    assert mean_of(measure, samples) == pytest.approx(measure(towns()), **tolerance)


@pytest.mark.parametrize("nodes", [90, 500, 1100, 4000])
def test_another_size_keeps_degrees_clustering_and_labels(nodes):
    samples = list(fitted().sample(3, nodes=nodes, require="none"))
    assert [len(sample) for sample in samples] == [nodes] * 3
    assert all(map(nx.is_connected, samples))
    assert mean_of(mean_degree, samples) == pytest.approx(mean_degree(towns()), rel=0.05)
    for measure in (nx.average_clustering, homophily):
        assert mean_of(measure, samples) == pytest.approx(measure(towns()), abs=0.05)


def test_distances_grow_slowly_with_the_size():
    (large,) = fitted().sample(1, nodes=4 * len(towns()))
    assert 1 < path_length(large) / path_length(towns()) < 2


def test_the_run_holds_no_name_and_not_the_edges(tmp_path):
    fitted().save(tmp_path)
    assert not any(b"person" in file.read_bytes() for file in tmp_path.iterdir())
    weights = ggen.load(tmp_path).weights
    assert np.bincount(weights["members"][0], weights["members"][3]).min() >= 4
    assert weights["links"].shape[1] < towns().number_of_edges() / 5


def test_fit_reports_the_edges_that_come_back(caplog):
    def reported(graph):
        with caplog.at_level(logging.INFO, "ggen"):
            ggen.fit(graph)
        return float(re.findall(r"brings back ([\d.]+)%", caplog.text)[-1])

    assert reported(nx.complete_graph(9)) == 100
    assert 0 < reported(nx.powerlaw_cluster_graph(400, 3, 0.5, 0)) < 20


def test_fit_warns_where_it_cannot_keep_the_distances(caplog):
    ggen.fit(nx.Graph(list(nx.grid_2d_graph(16, 16).edges)))
    assert re.search(r"Paths in samples will be about \d+% shorter", caplog.text)


def test_directions_are_kept():
    graph = nx.DiGraph(nx.scale_free_graph(500, seed=0))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    graph.add_edges_from([(v, u) for u, v in graph.edges][::5])
    samples = list(ggen.fit(graph).sample(3, require="none"))
    for measure in (
        nx.number_of_edges,
        nx.overall_reciprocity,
        lambda g: max(dict(g.in_degree).values()),
        lambda g: sum(degree == 0 for _, degree in g.out_degree),
        lambda g: max(map(len, nx.strongly_connected_components(g))),
    ):
        assert mean_of(measure, samples) == pytest.approx(measure(graph), rel=0.2)


@pytest.mark.parametrize(
    ("graph", "is_of_its_kind"),
    [
        (
            nx.DiGraph(map(sorted, nx.barabasi_albert_graph(200, 2, 0).edges)),
            nx.is_directed_acyclic_graph,
        ),
        (nx.Graph(nx.bipartite.random_graph(60, 140, 0.06, 0).edges), nx.is_bipartite),
        (nx.random_labeled_tree(200, seed=0), nx.is_tree),
    ],
    ids=["dag", "bipartite", "tree"],
)
def test_a_network_keeps_its_kind(graph, is_of_its_kind):
    model = ggen.fit(graph)
    for nodes in (None, 60, 500):
        samples = list(model.sample(3, nodes=nodes, require="none"))
        assert all(map(is_of_its_kind, samples))
        assert mean_of(mean_degree, samples) == pytest.approx(mean_degree(graph), rel=0.1)


def test_components_keep_their_shares():
    parts = [nx.barabasi_albert_graph(200, 2, 0), *[nx.path_graph(3)] * 20, nx.empty_graph(40)]
    model = ggen.fit(nx.disjoint_union_all(parts))
    for scale in (0.2, 1, 3):
        (sample,) = model.sample(1, nodes=round(300 * scale))
        sizes = Counter(map(len, nx.connected_components(sample)))
        expected = [200 * scale, 20 * scale, 40 * scale]
        assert [max(sizes), sizes[3], sizes[1]] == pytest.approx(expected, abs=3)


def test_edge_labels_follow_the_labels_of_their_ends():
    graph = nx.karate_club_graph()
    for u, v, attributes in graph.edges(data=True):
        attributes["label"] = "in" if graph.nodes[u]["club"] == graph.nodes[v]["club"] else "out"
    samples = ggen.fit(graph, options={"data.node_label": "club", "data.columns": "none"}).sample()
    sources, targets, labels = samples.edges()
    alike = samples.node_labels.codes[sources] == samples.node_labels.codes[targets]
    assert labels.texts() == np.where(alike, "in", "out").tolist()
    assert 0 < alike.mean() < 1


@settings(max_examples=25)
@given(st.data(), st.sampled_from(["undirected", "directed", "dag"]), st.integers(1, 40))
def test_any_small_graph_gives_samples_of_any_size(data, kind, nodes):
    graph = max(data.draw(graph_lists(kind, max_nodes=12)), key=len)
    samples = ggen.fit(graph).sample(2, nodes=nodes, require="none")
    assert samples.sizes.tolist() == [nodes] * 2
    assert samples.directed == graph.is_directed()
    if kind == "dag":
        assert all(map(nx.is_directed_acyclic_graph, samples))


@pytest.mark.parametrize("directed", [False, True])
def test_rewiring_keeps_count_of_its_errors(directed, monkeypatch):
    """What a sweep updates swap by swap equals what is counted afresh after it."""
    rng, counted, checked = np.random.default_rng(0), district._errors, []
    network = ggen.read(nx.gnp_random_graph(80, 0.12, 0, directed))
    block = np.arange(80) // 20
    blueprint, _ = Survey.of(network, np.arange(80) % 3).blueprint(block, block)

    def errors_after_a_sweep(blueprint, layout, stubs, nodes, length):
        errors = counted(blueprint, layout, stubs, nodes, length)
        bounds, work = stubs.indptr[::20].copy(), np.full(80, 5000)
        near = np.zeros(80, np.int8)
        before = stubs.neighbour.copy()
        rewiring.sweep(stubs, nodes, errors, bounds, work, near, random_state(rng))
        checked.append((stubs.neighbour != before).sum())
        for kept, fresh in zip(
            errors, counted(blueprint, layout, stubs, nodes, length), strict=True
        ):
            np.testing.assert_allclose(kept, fresh, atol=1e-6)
        return errors

    monkeypatch.setattr(district, "_errors", errors_after_a_sweep)
    district.wire(replace(blueprint, tension=0.3), lay_out(blueprint, 80, rng), 2, rng)
    assert checked[0] > 4 * 20  # A swap moves four stubs.


def test_commands_need_no_option_for_one_network(cli):
    graph = nx.powerlaw_cluster_graph(120, 2, 0.5, 0)
    nx.write_edgelist(graph, "one.edges", data=False)
    table = cli("run", "--data", "one.edges", "--out", "r").stdout
    assert re.search(rf"triangles .* {sum(nx.triangles(graph).values()) // 3}\n", table)
    assert re.search(r"lookalike +er +ba +real", table)
    assert "What the metrics compare" in Path("r/report.html").read_text("utf-8")

    cli("fit", "--data", "one.edges", "--out", "m")
    cli("sample", "m", "--out", "s.jsonl")
    samples = ggen.read("s.jsonl")
    assert samples.sizes.tolist() == [120] * 5
    result = cli("evaluate", "one.edges", "s.jsonl", "--json", "--report", "page.html")
    scores = json.loads(result.stdout)["metrics"]
    length = nx.average_shortest_path_length
    assert scores["path-length"]["floor"] == pytest.approx(length(graph))
    assert scores["path-length"]["value"] == pytest.approx(mean_of(length, samples))
    assert "What the metrics compare" in Path("page.html").read_text("utf-8")


def test_histograms_of_one_network_are_compared_by_their_greatest_gap():
    scores = ggen.evaluate(nx.cycle_graph(8), [nx.path_graph(8), nx.cycle_graph(8)])
    assert scores["degree"].value == pytest.approx((2 / 8 + 0) / 2)


def test_homophily_passes_over_missing_labels():
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, {0: "a", 1: "a", 2: "b"}, "label")
    assert ggen.evaluate(graph, [graph])["homophily"].floor == 0.5


def test_one_network_and_sets_each_have_their_models():
    with pytest.raises(GgenError, match="needs a single graph"):
        ggen.fit([nx.path_graph(3)] * 2, model="lookalike")
    with pytest.raises(GgenError, match="Name no model"):
        ggen.fit(nx.path_graph(9), model="frontier")


@pytest.mark.parametrize("way", ["ego", "walk"])
def test_cut_test_graphs_share_no_node_with_training(way):
    options = {"data.cut": way, "data.cut_count": 50}
    run = ggen.run(towns(), model="er", count=4, metrics="edges", options=options)
    assert (len(run.train), len(run.test)) == (40, 10)
    assert not set(run.train.names) & set(run.test.names)


@pytest.mark.parametrize("name", ["polblogs", "power-grid"])
def test_public_networks_are_matched(shared_data, name):
    path = shared_data / "networks" / f"{name}.jsonl.gz"
    scores = ggen.evaluate(path, ggen.fit(path).sample())
    for metric, share in {"edges": 0.03, "triangles": 0.1, "path-length": 0.1}.items():
        assert scores[metric].value == pytest.approx(scores[metric].floor, rel=share)
    for metric in ("mean-clustering", "modularity", "assortativity"):
        assert scores[metric].value == pytest.approx(scores[metric].floor, abs=0.03)
