"""What a user can ask of frontier's samples."""

import json

import networkx as nx
import numpy as np
import pytest
from scipy.stats import ks_2samp

import ggen
from ggen import GgenError
from ggen.generation.arguments import Sampling
from ggen.protocols import Request, Requirement
from ggen.registry import plugins
from strategies import content


def classed(graph, name):
    graph.graph["class"] = name
    return graph


def coloured_tree(size, seed):
    """A hard local rule: neighbours differ in colour, and an edge is named for its two ends."""
    rng, tree = np.random.default_rng(seed), nx.random_labeled_tree(size, seed=seed)
    tree.nodes[0]["label"] = rng.choice(list("rgb"))
    for parent, child in nx.bfs_edges(tree, 0):
        tree.nodes[child]["label"] = rng.choice(sorted(set("rgb") - {tree.nodes[parent]["label"]}))
        tree.edges[parent, child]["label"] = edge_name(tree, parent, child)
    return tree


def edge_name(graph, *ends):
    return "".join(sorted(graph.nodes[end]["label"] for end in ends))


@pytest.fixture(scope="module")
def shapes():
    cycles = [classed(nx.cycle_graph(size), "cycle") for size in range(5, 21)]
    stars = [classed(nx.star_graph(size - 1), "star") for size in range(5, 21)]
    return ggen.fit(cycles + stars, model="frontier", orderer="bfs", steps=700)


@pytest.fixture(scope="module")
def trees():
    graphs = [coloured_tree(8 + seed % 12, seed) for seed in range(80)]
    return ggen.fit(graphs, model="frontier", orderer="bfs", steps=600)


@pytest.fixture(scope="module", params=["undirected", "directed"])
def tangles(request):
    """A model whose raw samples are seldom planar, acyclic or connected."""
    directed = request.param == "directed"
    graphs = [nx.gnp_random_graph(14, 0.4 - 0.2 * directed, seed, directed) for seed in range(20)]
    graphs = [nx.disjoint_union(graph, nx.path_graph(2, type(graph))) for graph in graphs]
    return ggen.fit(graphs, model="frontier", orderer="random", steps=200)


def is_cycle(graph):
    return nx.is_isomorphic(graph, nx.cycle_graph(len(graph)))


def test_a_class_can_be_asked_for(shapes):
    samples = shapes.sample(100, graph_class="cycle", require="none")
    assert {graph.graph["class"] for graph in samples} == {"cycle"}
    assert sum(map(is_cycle, samples)) >= 90
    assert set(shapes.sample(100).classes.texts()) == {"cycle", "star"}
    with pytest.raises(GgenError, match="Did you mean 'star'"):
        shapes.sample(graph_class="stars")


@pytest.mark.parametrize("nodes", [1, 2, 13, 300, (9, 11), "40:50"])
def test_the_size_is_exact(shapes, nodes):
    least, most = {(9, 11): (9, 11), "40:50": (40, 50)}.get(nodes, (nodes, nodes))
    samples = shapes.sample(50, nodes=nodes)
    assert (samples.sizes.min(), samples.sizes.max()) == (least, most) or nodes == "40:50"
    assert all(least <= len(graph) <= most and nx.is_connected(graph) for graph in samples)


def test_a_barely_trained_model_does_not_shrink_its_samples():
    assert (
        ggen.fit("planar", steps=3, options={"model.keep_size": False}).sample(20).sizes.min() >= 32
    )


def test_a_barely_trained_model_is_about_as_sparse_as_its_graphs():
    stars = [nx.disjoint_union(nx.star_graph(40), nx.path_graph(200))] * 4
    samples = ggen.fit(stars, model="frontier", steps=2).sample(10, require="none")
    assert samples.edge_count < 2 * samples.node_count


@pytest.mark.parametrize("nodes", [7, 13, 19])
def test_an_exact_size_keeps_the_shape(shapes, nodes):
    assert sum(map(is_cycle, shapes.sample(100, nodes=nodes, graph_class="cycle"))) >= 95


def test_labels_obey_a_local_rule(trees):
    def obeys(graph):
        return all(label == edge_name(graph, u, v) for u, v, label in graph.edges(data="label"))

    assert sum(map(obeys, trees.sample(200, require="none"))) >= 190


def test_a_partial_graph_is_kept_whole(trees):
    partial = nx.relabel_nodes(coloured_tree(5, 1), dict(enumerate(["e", "new-1", "c", "b", "a"])))
    samples = trees.sample(40, extend=partial, nodes=(12, 15))
    for graph in samples:
        assert list(graph)[:5] == list(partial) and 12 <= len(graph) <= 15
        assert content(graph.subgraph(partial)) == content(partial)
    assert sum(map(nx.is_tree, samples)) >= 36


def test_a_completion_that_ends_by_itself_is_not_called_repaired(trees):
    sampling = Sampling(40, extend=coloured_tree(5, 1), require="none")
    samples, tally = trees.sampler(sampling, 0).gathered()
    assert tally.repaired <= (samples.sizes > trees.record.profile.max_nodes).sum() < 20


def test_partial_graphs_take_turns_and_get_the_labels_they_lack(trees):
    parts = [nx.path_graph(4), nx.empty_graph(3)]
    for number, graph in enumerate(trees.sample(10, extend=parts)):
        part = parts[number % 2]
        assert set(graph.subgraph(part).edges) == set(part.edges) and nx.is_connected(graph)
        assert set(dict(graph.nodes(data="label")).values()) <= set("rgb")


def test_a_partial_digraph_keeps_its_directions(tangles):
    kind = nx.DiGraph if tangles.record.profile.directed else nx.Graph
    partial = kind([(0, 1), (1, 0), (2, 1), (2, 3)])
    for graph in tangles.sample(20, extend=partial):
        assert content(graph.subgraph(partial)) == content(partial)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"extend": nx.path_graph(9), "nodes": 5}, "more than the 5"),
        ({"extend": nx.complete_graph(5), "require": "planar"}, "rules out 'planar'"),
        ({"extend": nx.DiGraph([(0, 1)])}, "makes undirected graphs"),
        ({"require": "grid", "nodes": 7}, "too few to make"),
        ({"graph_class": "x"}, "no classes"),
    ],
)
def test_an_impossible_request_says_why(trees, request_, cause):
    with pytest.raises(GgenError, match=cause):
        trees.sample(5, **request_)


def test_an_unknown_label_in_a_partial_graph_is_refused(trees):
    partial = nx.Graph()
    partial.add_node(0, label="purple")
    with pytest.raises(GgenError, match="Unknown node label 'purple'"):
        trees.sample(extend=partial)


def is_acyclic(graph):
    return nx.is_directed_acyclic_graph(graph) if graph.is_directed() else nx.is_forest(graph)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("planar", nx.is_planar),
        ("acyclic", is_acyclic),
        ("connected", lambda graph: nx.is_connected(graph.to_undirected())),
    ],
)
def test_checks_are_enforced_while_sampling(tangles, name, oracle):
    assert sum(map(oracle, tangles.sample(60, require="none"))) < 40
    spec = plugins().find(ggen.CheckSpec, name)
    check = Requirement(
        name, spec.build(spec.options()), "connected" in spec.gives, spec.hereditary
    )
    request = Request(60, require=(check,))
    samples = tangles.generator.sample(tangles.weights, request, np.random.default_rng(0))
    assert sum(map(oracle, samples)) > 54
    # They do not run on to the greatest size that is allowed.
    assert not spec.hereditary or samples.sizes.max() == tangles.record.profile.max_nodes


def test_enforcing_is_bounded_and_counted(tangles, monkeypatch, caplog):
    monkeypatch.setattr("ggen_plugins.frontier.conditioning._MOST_BANS", 1)
    samples, tally = tangles.sampler(Sampling(20, nodes=30, require="acyclic"), 0).gathered()
    assert all(len(g) == 30 and is_acyclic(g) for g in samples)
    assert tally.steered == 20 and 0 < tally.repaired <= tally.attempts - tally.drawn
    assert "kept breaking the requirement" in caplog.text


@pytest.fixture(scope="module")
def small_cycles_and_large_trees():
    cycles = [classed(nx.cycle_graph(5 + n % 6), "cycle") for n in range(30)]
    trees = [classed(nx.random_labeled_tree(30 + n % 11, seed=n), "tree") for n in range(30)]
    return ggen.fit(cycles + trees, model="frontier", orderer="bfs", steps=400)


def test_a_range_of_sizes_follows_the_class(small_cycles_and_large_trees):
    model = small_cycles_and_large_trees
    samples = model.sample(200, graph_class="cycle", nodes=(5, 40))
    assert sum(map(is_cycle, samples)) >= 180
    request = Request(200, nodes=(5, 40), graph_class="cycle")
    steered = model.generator.sample(model.weights, request, np.random.default_rng(0))
    assert set(steered.sizes) == set(range(5, 11))


def test_a_requirement_gives_what_plain_filtering_gives(small_cycles_and_large_trees):
    model = small_cycles_and_large_trees
    filtered = [len(g) for g in model.sample(600, require="none", seed=1) if nx.is_tree(g)]
    samples = model.sample(300, require="tree", seed=2)
    assert ks_2samp(samples.sizes, filtered).pvalue > 0.01
    assert samples.classes.texts().count("tree") >= 285


def test_a_low_temperature_gives_likelier_graphs(trees):
    def loss(temperature):
        samples = trees.sample(100, temperature=temperature, nodes=14)
        return trees.score(samples, orders=2).mean()

    assert loss(0.5) < loss(1.0) < loss(2.0)


def test_samples_do_not_depend_on_the_threads(trees, monkeypatch):
    usual = list(map(content, trees.sample(50, seed=3)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert list(map(content, trees.sample(50, seed=3))) == usual


def test_odd_graphs_score_high(shapes, cli):
    shapes.save("run")
    ggen.write(
        [nx.cycle_graph(9), nx.star_graph(8), nx.wheel_graph(9), nx.path_graph(9)], "some.g6"
    )
    cycle, star, wheel, path = json.loads(cli("score", "run", "some.g6", "--json").stdout)["nll"]
    assert max(cycle, star) < min(wheel, path)
    assert "NLL upper bound" in cli("score", "run", "some.g6").stdout


def test_a_graph_with_an_unseen_label_scores_infinity(trees):
    odd = coloured_tree(9, 0)
    odd.nodes[3]["label"] = "purple"
    assert np.isinf(trees.score([coloured_tree(9, 0), odd])).tolist() == [False, True]
