"""Mistakes in the metrics of other GraphRNN implementations."""

import networkx as nx
import numpy as np
import pytest

import ggen

ODD_GRAPHS = {
    "empty": nx.empty_graph(0),
    "one node": nx.empty_graph(1),
    "edgeless": nx.empty_graph(5),
    "disconnected": nx.Graph([(0, 1), (2, 3), (3, 4)]),
}


def renumbered(graphs, seed):
    batch = ggen.read(graphs)
    ranks = np.random.default_rng(seed).random(batch.node_count)
    return batch.reordered(np.lexsort((ranks, batch.graph_of_node)))


def values(result):
    return {name: score.value for name, score in result.metrics.items()}


@pytest.mark.parametrize("protocol", ["full", "graphrnn", "gran"])
@pytest.mark.parametrize("directed", [False, True])
def test_every_metric_ignores_node_numbering(random_graphs, protocol, directed):
    bipartite = [nx.grid_2d_graph(3, 4), nx.star_graph(6), nx.random_labeled_tree(15, seed=0)]
    sets = [
        random_graphs(20, seed, density=density, directed=directed, labelled=True)
        + [graph.to_directed() if directed else graph for graph in bipartite]
        for seed, density in enumerate((0.2, 0.25, 0.2))
    ]
    before = ggen.evaluate(*sets[:2], train=sets[2], protocol=protocol)
    shuffled = [renumbered(graphs, seed) for seed, graphs in enumerate(sets)]
    after = ggen.evaluate(*shuffled[:2], train=shuffled[2], protocol=protocol)
    assert values(after) == pytest.approx(values(before), rel=0, abs=1e-9)


def test_approximations_ignore_node_numbering(random_graphs):
    options = {"spectral.exact_up_to": 10, "betweenness.work": 1, "closeness.work": 1}
    metrics = ["spectral", "betweenness", "closeness"]
    graphs = random_graphs(3, size=100, density=0.05)
    result = ggen.evaluate(graphs, renumbered(graphs, 0), metrics=metrics, options=options)
    for described in result.descriptions.values():
        np.testing.assert_allclose(described["generated"].values, described["reference"].values)
    assert sum("is approximate" in warning for warning in result.warnings) == 3


def test_modularity_of_regular_graphs_varies_within_the_stated_tolerance(describe):
    graphs = [nx.random_regular_graph(3, 60, seed) for seed in range(20)]
    before, after = (describe("modularity", g).values for g in (graphs, renumbered(graphs, 0)))
    assert np.abs(before - after).max() < 0.06


@pytest.mark.parametrize("protocol", ["full", "graphrnn", "gran"])
@pytest.mark.parametrize("kind", ODD_GRAPHS)
def test_odd_graphs_are_scored_and_never_skipped(random_graphs, protocol, kind):
    real, odd = random_graphs(12), [ODD_GRAPHS[kind]] * 12
    faithful = ggen.evaluate(real, real, protocol=protocol)
    diluted = ggen.evaluate(real, real + odd, protocol=protocol)
    assert diluted.graphs["generated"] == 24
    assert diluted["degree"].value > faithful["degree"].value + 0.005
    for reference, generated in ((real, odd), (odd, real), (odd, odd)):
        result = ggen.evaluate(reference, generated, train=odd, protocol=protocol)
        assert not result.left_out
        assert np.isfinite(list(values(result).values())).all()


@pytest.mark.parametrize("kind", ODD_GRAPHS)
def test_odd_digraphs_are_scored_against_labelled_ones(random_graphs, kind):
    real = random_graphs(8, directed=True, labelled=True)
    result = ggen.evaluate(real, [ODD_GRAPHS[kind].to_directed()] * 8, train=real, protocol="full")
    assert not result.left_out
    assert min(result[name].value for name in ("label-pairs", "in-degree", "triads")) > 0.1


def test_a_failure_has_no_score(random_graphs):
    real = random_graphs(5)
    with pytest.raises(ggen.GgenError, match=r"no .*graphs"):
        ggen.evaluate(real, [])
    result = ggen.evaluate(real, real, metrics="wavelet", options={"wavelet.exact_up_to": 5})
    assert not result.metrics
    assert "Left out wavelet" in str(result)
