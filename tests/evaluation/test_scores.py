"""What the scores say about generators whose faults are known."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen.evaluation import Scorer
from ggen.graphs import Labels


def draw(recipe, count, seed):
    return ggen.read(recipe, options={"graphs": count}, seed=seed)


def rewired(graphs, share):
    rng = np.random.default_rng(0)
    sources, targets, _ = graphs.edges()
    owners = graphs.graph_of_node[sources]
    anywhere = graphs.node_ptr[owners] + rng.integers(graphs.sizes[owners], size=(2, len(owners)))
    ends = np.where(rng.random(len(owners)) < share, anywhere, [sources, targets])
    return ggen.Graphs.from_edges(graphs.sizes, *ends)


def test_standard_rises_steadily_as_edges_are_rewired():
    names = ["degree", "clustering", "orbit", "spectral"]
    scorer, fresh = Scorer(draw("planar", 150, 1), metrics=names), draw("planar", 150, 2)
    results = [scorer.score(rewired(fresh, share)) for share in (0, 0.02, 0.05, 0.1, 0.2, 0.4)]
    for name in names:
        assert (np.diff([result[name].value for result in results]) > 0).all(), name


def test_the_permutation_test_rejects_at_about_its_nominal_rate():
    graphs, p_values = draw("community-small", 200 * 40, 0), []
    for start in range(0, len(graphs), 40):
        one, other = graphs[start : start + 20], graphs[start + 20 : start + 40]
        result = ggen.evaluate(one, other, metrics="degree", permutations=99, seed=start)
        p_values.append(result["degree"].p_value)
    assert 0.02 <= np.mean(np.array(p_values) <= 0.05) <= 0.09
    assert 0.4 <= np.mean(p_values) <= 0.6


def test_the_bandwidth_comes_from_the_reference_alone(random_graphs):
    def sigma(reference, generated):
        return ggen.evaluate(reference, generated, metrics="degree")["degree"].settings["sigma"]

    sparse, dense = random_graphs(20), random_graphs(20, size=30, density=0.7)
    assert sigma(sparse, sparse) == sigma(sparse, dense) != sigma(dense, sparse)


def test_the_floor_is_the_score_of_the_training_graphs(random_graphs):
    reference, train = random_graphs(20), random_graphs(30, seed=1)
    result = ggen.evaluate(reference, random_graphs(9, seed=2), train=train)
    expected = ggen.evaluate(reference, train)
    for name in ("degree", "orbit", "detection"):
        assert result[name].floor == expected[name].value
        assert expected[name].floor is None


def test_reversing_out_trees_shows():
    trees = [nx.gn_graph(20, seed=seed).reverse() for seed in range(80)]
    result = ggen.evaluate(trees[:40], [tree.reverse() for tree in trees[40:]])
    assert result["degree"].interval[0] < 0
    for name in ("in-degree", "out-degree", "triads", "sources", "sinks"):
        assert result[name].interval[0] > 0.1
    assert result["detection"].value == 1
    assert "ignore the direction" not in str(result)
    assert "ignore the direction" in str(ggen.evaluate(trees, trees, protocol="graphrnn"))


def test_labels_in_the_wrong_places_show_in_pairs_but_not_in_frequencies():
    def ring(labels):
        graph = nx.cycle_graph(len(labels))
        nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
        return graph

    real, wrong = ([ring(unit * n) for n in range(1, 21)] for unit in ("abab", "aabb"))
    for protocol in ("standard", "graphrnn", "gran"):
        result = ggen.evaluate(real, wrong, protocol=protocol)
        assert result["node-labels"].value == pytest.approx(0)
        assert result["label-pairs"].value > 0.1
        assert result["detection"].descriptor in ("label-pairs", "weisfeiler-lehman")


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_detection_measures_the_share_of_graphs_that_are_wrong(share):
    fresh, wrong = draw("planar", 400, 2), round(400 * share)
    mixed = ggen.Graphs.concatenate([rewired(fresh[:wrong], 0.3), fresh[wrong:]])
    score = ggen.evaluate(draw("planar", 200, 1), mixed, metrics="detection")["detection"]
    assert score.value == pytest.approx(share, abs=0.12)
    assert score.interval[0] <= score.value <= score.interval[1]
    assert (score.descriptor is not None) == (share > 0)


def test_a_copy_of_the_training_set_is_not_novel(random_graphs):
    train, reference = random_graphs(30, labelled=True), random_graphs(9, 1, labelled=True)
    copies = [nx.relabel_nodes(graph, {n: -n for n in graph}) for graph in train]
    for generated in (copies, ggen.read(train).unlabelled()):
        result = ggen.evaluate(reference, generated, train=train)
        assert (result["novelty"].value, result["novelty"].floor) == (0, 1)
        assert result["valid-unique-novel"].value == 0
    assert any("without node labels" in warning for warning in result.warnings)


def test_shares_and_their_conjunction():
    train, reference = [nx.path_graph(4), nx.star_graph(4)], [nx.full_rary_tree(3, 40)]
    generated = [nx.path_graph(4), nx.path_graph(5), nx.path_graph(5), nx.cycle_graph(5)]
    result = ggen.evaluate(reference, generated, train=train)
    assert result["validity"].settings["checks"] == [
        "connected",
        "acyclic",
        "tree",
        "bipartite",
    ], "so few edges are planar by chance"
    assert [result[name].value for name in ("validity", "uniqueness", "novelty")] == [0.75] * 3
    assert result["valid-unique-novel"].value == 0.25
    assert result["novelty"].interval == pytest.approx((0.3006, 0.9544), abs=1e-4)
    lenient = ggen.evaluate(
        reference, generated, train=train, options={"validity.checks": "planar"}
    )
    assert (lenient["validity"].value, lenient["valid-unique-novel"].value) == (1, 0.5)


def in_classes(counts, seed, names=("sparse", "dense")):
    """Two classes of graphs, of the same sizes, that differ in their density."""
    parts = [
        nx.gnp_random_graph(15, density, 10_000 * seed + index)
        for density, count in zip((0.25, 0.5), counts, strict=True)
        for index in range(count)
    ]
    return replace(ggen.read(parts), classes=Labels.of(np.repeat(names, counts)))


@pytest.fixture(scope="module")
def class_scorer():
    return Scorer(in_classes((60, 60), 1), train=in_classes((60, 60), 2), permutations=99)


def test_swapped_classes_show_with_structure_but_not_in_their_shares(class_scorer):
    result = class_scorer.score(in_classes((60, 60), 3, ("dense", "sparse")))
    assert result["detection"].value > 0.9
    assert result["detection"].descriptor.endswith(" by class")
    assert result["classes"].value <= 0
    joint = result["class-structure"]
    assert joint.interval[0] > 0.1 > 0.01 > joint.floor
    assert joint.p_value == 0.01


def test_right_classes_score_at_the_floor(class_scorer):
    result = class_scorer.score(in_classes((60, 60), 3))
    for name in ("detection", "classes", "class-structure"):
        assert result[name].interval[0] <= 0, name


def test_wrong_shares_of_classes_show_even_where_structure_does_not():
    graphs = draw("community-small", 400, 0)
    real = replace(graphs[:200], classes=Labels.of("ab" * 100))
    result = ggen.evaluate(real, replace(graphs[200:], classes=Labels.of("a" * 190 + "b" * 10)))
    assert result["classes"].interval[0] > 0 > result["degree"].interval[0]
    assert result["detection"].value == pytest.approx(0.45, abs=0.1)


def test_samples_without_classes_are_scored_on_their_structure(class_scorer):
    result = class_scorer.score(in_classes((60, 60), 3).without("classes"))
    assert set(result.left_out) == {"classes", "class-structure"}
    assert result["detection"].interval[0] == 0


def test_class_structure_is_the_mmd_of_a_product_kernel():
    real, other = in_classes((5, 7), 1), in_classes((6, 3), 2, ("dense", "rare"))
    result = ggen.evaluate(real, other, metrics="edges,class-structure")
    edges = np.append(real.edge_counts, other.edge_counts) / result["edges"].settings["sigma"]
    classes = np.array(real.classes.texts() + other.classes.texts())
    kernel = (classes[:, None] == classes) / (1 + abs(edges[:, None] - edges)) - np.eye(21)
    within = kernel[:12, :12].sum() / (12 * 11) + kernel[12:, 12:].sum() / (9 * 8)
    assert result["class-structure"].value == pytest.approx(within - 2 * kernel[:12, 12:].mean())


@pytest.mark.parametrize("as_train", [False, True])
def test_copies_of_validation_graphs_are_not_novel(random_graphs, tmp_path, as_train):
    for seed, name in enumerate(("train", "val", "test")):
        ggen.write(random_graphs(8, seed), tmp_path / f"{name}.g6")
    reference, train = (tmp_path / "test.g6", tmp_path) if as_train else (tmp_path, None)
    copies = random_graphs(8, 1)[:6] + random_graphs(8, 2)[:2]
    result = ggen.evaluate(reference, copies, train=train)
    assert (result["novelty"].value, result.graphs["train"]) == (0.25, 16)


def test_large_sets_are_subsampled_but_novelty_sees_every_training_graph(random_graphs):
    train, reference = ggen.read(random_graphs(300)), random_graphs(50, 1)
    generated = ggen.Graphs.concatenate([train[:60], ggen.read(random_graphs(20, 2))])

    def scored(seed):
        return ggen.evaluate(reference, generated, train=train, most_graphs=20, seed=seed)

    result = scored(0)
    assert [len(each.values) for each in result.descriptions["degree"].values()] == [20] * 3
    assert result.graphs == {"reference": 50, "generated": 80, "train": 300}
    assert result["novelty"].value == 0.25
    assert "use 20 of the reference and generated and training graphs" in result.warnings[-1]
    assert result == scored(0)
    assert result["degree"].floor != scored(1)["degree"].floor


def test_a_scorer_measures_nothing_before_its_first_score(random_graphs, monkeypatch):
    reference, train = ggen.read(random_graphs(5)), ggen.read(random_graphs(5, 1))
    for graphs in (reference, train):
        monkeypatch.setitem(vars(graphs), "indices", None)
    assert Scorer(reference, train=train).protocol == "standard"


def test_undecided_twins_do_not_count_as_new(monkeypatch):
    monkeypatch.setattr("ggen.graphs.algorithms.isomorphism.search.MOST_STEPS", 1)
    regular = [nx.random_regular_graph(3, 20, seed) for seed in range(3)]
    generated = [*regular[1:], nx.path_graph(3), nx.path_graph(4)]
    result = ggen.evaluate([nx.path_graph(5)], generated, train=[regular[0], nx.path_graph(3)])
    novelty = result["novelty"]
    assert (novelty.value, novelty.settings["undecided"]) == (0.25, 2)
    assert novelty.interval == pytest.approx((0.0456, 0.9544), abs=1e-4)
    assert result["uniqueness"].value == 0.75
    assert any("reached its bound" in warning for warning in result.warnings)


def test_columns_that_the_reference_lacks_change_no_score(random_graphs):
    reference, train = random_graphs(8), random_graphs(8, 1)
    weighted = [graph.copy() for graph in train]
    for graph in weighted:
        nx.set_edge_attributes(graph, 2.5, "weight")
        graph.graph["accuracy"] = 0.5
    assert ggen.evaluate(reference, weighted, train=train) == ggen.evaluate(
        reference, train, train=train
    )
