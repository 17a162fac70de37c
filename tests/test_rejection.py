"""Rejection, with generators whose chances are known."""

import re
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2_contingency

import ggen
from ggen import GgenError
from ggen.generation.arguments import Sampling
from ggen.generation.rejection import Condition, Rejection
from ggen.generation.trained import fresh_seed
from ggen.graphs import Graphs, Labels
from ggen.protocols import Request


def redrawer(count, chances, strict=True, nodes=10):
    """Partial graph k has k + 2 nodes, and its draws get an edge with `chances[k]`."""
    rng, chances = np.random.default_rng(0), np.array(chances)
    partial = ggen.read([nx.empty_graph(2 + kind) for kind in range(len(chances))])

    def draw(request):
        sizes = request.extend.sizes
        firsts = request.extend.node_ptr[:-1][rng.random(len(sizes)) < chances[sizes - 2]]
        return Graphs.from_edges(sizes, firsts, firsts + 1)

    linked = Condition("linked", lambda graphs: graphs.edge_counts > 0, optional=not strict)
    return Rejection(draw, Request(count, extend=partial), [linked], nodes)


@pytest.mark.parametrize("nodes", [10, 4000])
@pytest.mark.parametrize("chances", [[0.2], [1.0, 0.1, 0.5]])
def test_every_slot_gets_a_passing_draw_of_its_own_partial_graph(chances, nodes):
    samples, tally = redrawer(500, chances, nodes=nodes).gathered()
    assert samples.edge_counts.all() and not tally.unchecked
    assert np.array_equal(samples.sizes, 2 + np.arange(500) % len(chances))


def test_a_hopeless_partial_graph_does_not_starve_the_others():
    samples, tally = redrawer(1000, [0.0, 0.5], strict=False, nodes=4000).gathered()
    assert samples.edge_counts[1::2].all() and tally.unchecked == 500
    with pytest.raises(GgenError, match="too few"):
        redrawer(10, [0.0, 0.5]).gathered()


@pytest.mark.parametrize(("redraws", "optional"), [(5, True), (64, True), (64, False)])
def test_costly_steering_is_spent_only_on_what_the_user_asked_for(redraws, optional):
    def draw(request):
        request.report(request.count * (1 + redraws * bool(request.require)))
        firsts = 2 * np.arange(request.count * bool(request.require))
        return Graphs.from_edges([2] * request.count, firsts, firsts + 1)

    control = {"require": ("linked",)}
    linked = Condition("linked", lambda graphs: graphs.edge_counts > 0, control, optional=optional)
    samples, tally = Rejection(draw, Request(500), [linked], 2).gathered()
    if optional and redraws == 64:
        assert tally.unchecked == 500 and tally.attempts - tally.drawn < 500
    else:
        assert tally.steered == samples.edge_count == 500


class Shapes:
    """Cycles of 5-10 nodes, trees of 30-40, and seldom a lone edge beside either. Steered, it
    makes only cycles of the most nodes, so that any steering shows."""

    def __init__(self, *_):
        self.requests, self.attempts = [], 0

    def fit(self, job):
        return {}

    def sample(self, weights, request, rng):
        self.requests.append(request)
        self.attempts += 2 * request.count
        request.report(2 * request.count, np.full(request.count, bool(request.require)))
        is_tree, broken = rng.random((2, request.count)) < [[0.5], [0.2]]
        sizes = np.where(is_tree, *rng.integers([[30], [5]], [[41], [11]], (2, request.count)))
        if request.nodes:
            sizes[:], is_tree[:], broken[:] = request.nodes[1], False, False
        first = np.cumsum(sizes) - sizes
        later = np.setdiff1d(np.arange(sizes.sum()), [*first, *(first + sizes - 1)[broken]])
        closed = first[~is_tree]
        sources, targets = np.append(later - 1, closed), np.append(later, closed + 3)
        classes = Labels(is_tree.astype(np.int32), ("cycle", "tree"))
        return Graphs.from_edges(sizes, sources, targets, classes=classes)


@pytest.fixture
def shapes(install):
    controls = ("nodes", "graph_class", "require")
    install(
        ggen.GeneratorSpec(
            name="shapes", summary="", build=Shapes, learns=("classes",), controls=controls
        )
    )
    graphs = [nx.cycle_graph(5), nx.path_graph(40)]
    graphs[0].graph["class"], graphs[1].graph["class"] = "cycle", "tree"
    return ggen.fit(graphs, model="shapes")


def kinds(graphs):
    return Counter((graph.graph["class"], len(graph), graph.size()) for graph in graphs)


@pytest.mark.parametrize(
    ("request_", "passes"),
    [
        ({"graph_class": "cycle", "nodes": (5, 40)}, lambda g: g.graph["class"] == "cycle"),
        ({"nodes": (9, 31)}, lambda g: 9 <= len(g) <= 31),
        ({"require": "acyclic"}, nx.is_forest),
    ],
)
def test_a_request_gives_what_plain_filtering_gives(shapes, request_, passes):
    free = shapes.sample(3000, require="none", seed=1)
    filtered = kinds(graph for graph in free if passes(graph) and nx.is_connected(graph))
    samples, tally = shapes.sampler(Sampling(800, **request_), 2).gathered()
    asked = kinds(samples)
    assert asked.keys() == filtered.keys() and (tally.steered, tally.repaired) == (0, 0)
    assert chi2_contingency([[asked[kind], filtered[kind]] for kind in asked]).pvalue > 0.01


def test_none_lifts_the_automatic_checks_from_an_explicit_one(shapes):
    samples = shapes.sample(100, require="none,acyclic")
    assert all(map(nx.is_forest, samples)) and not all(map(nx.is_connected, samples))


def test_only_what_filtering_cannot_afford_is_steered_and_it_is_told(shapes, caplog):
    caplog.set_level("INFO", "ggen")
    samples = shapes.sample(50, nodes=20, graph_class="cycle")
    first, *_, last = shapes.generator.requests
    assert set(samples.sizes) == {20} and (first.nodes, last.graph_class) == (None, None)
    assert f"50 graphs in {shapes.generator.attempts:,} attempts" in caplog.text
    assert "100.0% of the samples were steered (of 20 nodes; connected)" in caplog.text
    assert "100.0% of the samples were repaired" in caplog.text


def test_a_size_far_from_the_data_costs_no_free_draws(shapes):
    shapes.sample(3, nodes=5000)
    assert [request.count for request in shapes.generator.requests] == [3]


def test_a_generator_without_controls_is_filtered():
    trained = ggen.fit([nx.cycle_graph(size) for size in (4, 6, 8)], model="copy")
    assert set(trained.sample(20, nodes=(5, 9)).sizes) == {6, 8}
    for nodes in (7, 500):
        with pytest.raises(GgenError, match="'copy' has no nodes="):
            trained.sample(20, nodes=nodes)


def test_auto_takes_every_automatic_check_that_the_training_graphs_pass(tmp_path):
    ggen.fit([nx.path_graph(7)] * 3, model="er", out=tmp_path)
    trained = ggen.load(tmp_path)
    assert set(trained.record.required) == {"connected", "bipartite"}
    assert all(nx.is_bipartite(g) and nx.is_connected(g) for g in trained.sample(50))
    assert not all(map(nx.is_bipartite, trained.sample(50, require="none")))
    assert ggen.fit([nx.cycle_graph(7)] * 2, model="er").record.required == ["connected"]


def test_sampling_without_a_seed_draws_a_fresh_one_and_reports_it(cli, monkeypatch):
    monkeypatch.setattr("ggen.generation.trained.fresh_seed", fresh_seed)
    trained = ggen.fit("community-small", model="er", out="m")
    assert not trained.sample(5).has_the_edges_of(trained.sample(5))
    seed = re.search(r"--seed (\d+)", cli("sample", "m", "--out", "a.g6").stderr)[1]
    cli("sample", "m", "--out", "b.g6")
    cli("sample", "m", "--out", "c.g6", "--seed", seed)
    first, other, again = (Path(f"{name}.g6").read_bytes() for name in "abc")
    assert first == again != other
