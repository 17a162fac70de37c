"""`parts` against graphs that are built from their counts, and so are right by definition."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import ggen
import sketches
from ggen.graphs.algorithms import has_twin


def fitted(graphs):
    return ggen.fit(sketches.read(graphs).shuffled(np.random.default_rng(0)), model="parts")


def count(graph, label):
    return len(having(graph, label))


def having(graph, label):
    return [node for node, own in graph.nodes(data="label") if own == label]


def widths(graph, label):
    """The fans below the nodes of a label, from the first to the last."""
    order = (node for node in nx.topological_sort(graph) if graph.nodes[node]["label"] == label)
    return [graph.out_degree(node) for node in order]


def lengths(graph):
    inner = graph.subgraph(having(graph, "step") + having(graph, "test"))
    return [len(piece) // 2 for piece in nx.weakly_connected_components(inner)]


def sides(graph):
    both = 2 * len(graph) - graph.number_of_edges()
    return [round(side) for side in np.roots([1, -both, len(graph)]).real]


def counts(*ranges):
    return lambda rng: [int(rng.integers(low, high + 1)) for low, high in ranges]


def several(low, high):
    return lambda rng: rng.integers(low, high + 1, rng.integers(2, 7)).tolist()


# How to build one, how to draw its counts, and how to read them back from a graph.
FAMILIES = {
    "lanes": (sketches.lanes, several(1, 4), lambda g: widths(g, "split")),
    "sweep": (
        sketches.sweep,
        counts((1, 6), (1, 6)),
        lambda g: (count(g, "load"), count(g, "mean")),
    ),
    "shuffle": (
        sketches.shuffle,
        counts((2, 20), (1, 6)),
        lambda g: (count(g, "map"), count(g, "reduce")),
    ),
    "rounds": (sketches.rounds, several(1, 5), lambda g: widths(g, "fork")),
    "pipelines": (sketches.pipelines, several(1, 6), lengths),
    "residual": (sketches.residual, counts((2, 12)), lambda g: [count(g, "add")]),
    "attention": (
        sketches.attention,
        counts((1, 7), (1, 5)),
        lambda g: (count(g, "gelu"), count(g, "product") // count(g, "gelu") // 2),
    ),
    "layered": (
        sketches.layered,
        several(2, 6),
        lambda g: [*map(len, nx.topological_generations(g))][1:-1],
    ),
    "hourglass": (sketches.hourglass, counts((2, 9)), lambda g: [count(g, "pool")]),
    "cliques": (
        sketches.cliques,
        counts((5, 10), (2, 6)),
        lambda g: (count(g, "gate"), count(g, "member") // count(g, "gate")),
    ),
    "polymer": (sketches.polymer, counts((4, 15)), lambda g: [count(g, "Cl")]),
    "grid": (sketches.grid, counts((3, 9), (3, 9)), sides),
    "wheel": (nx.wheel_graph, counts((6, 30)), lambda g: [len(g)]),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_samples_belong_to_the_family_at_any_size(name):
    build, draw, read_back = FAMILIES[name]
    rng = np.random.default_rng(1)
    real = [build(*draw(rng)) for _ in range(14)]
    model, largest = fitted(real), max(map(len, real))
    free = model.sample(40, require="none")
    large = model.sample(4, nodes=(5 * largest, 6 * largest), require="none")
    assert not has_twin(free, sketches.read(real)).all()
    assert 5 * largest <= large.sizes.min() <= large.sizes.max() <= 6 * largest
    for samples in (free, large):
        assert has_twin(samples, sketches.read(build(*read_back(g)) for g in samples)).all()


def test_tied_counts_stay_tied_and_an_impossible_size_names_its_neighbours():
    model = fitted(sketches.fat_tree(half) for half in (2, 3, 4, 5))
    seven, eight = sketches.fat_tree(7), sketches.fat_tree(8)
    assert has_twin(model.sample(1, nodes=len(eight)), sketches.read([eight])).all()
    with pytest.raises(ggen.GgenError, match=f"nearest sizes are {len(seven)} and {len(eight):,}"):
        model.sample(1, nodes=1000)
    with pytest.raises(ggen.GgenError, match="nearest size is 36"):
        model.sample(1, nodes=(2, 30))


def test_every_possible_size_of_a_product_is_found():
    model = fitted(sketches.sweep(rows, columns) for rows in (2, 4, 7) for columns in (2, 3, 6))
    possible = {2 * r + 2 * r * c + c + 1 for r in range(2, 60) for c in range(2, 60)}
    for size in range(140, 150):
        if size in possible:
            assert set(model.sample(3, nodes=size).sizes) == {size}
        else:
            below, above = (
                max(s for s in possible if s < size),
                min(s for s in possible if s > size),
            )
            with pytest.raises(ggen.GgenError, match=f"are {below} and {above}"):
                model.sample(3, nodes=size)


def test_a_count_that_never_varies_is_kept():
    samples = fitted(sketches.shuffle(maps, 7) for maps in (9, 12, 20, 31)).sample(5, nodes=200)
    assert {(count(graph, "map"), count(graph, "reduce")) for graph in samples} == {(191, 7)}


def test_full_batches_stay_full():
    model = fitted(sketches.lanes(8, rest) for rest in (2, 3, 5, 8))
    for graph in model.sample(5, nodes=(200, 240)):
        assert set(sorted(widths(graph, "split"))[1:]) == {8}


def test_irregular_wiring_is_drawn_anew_within_its_limits():
    real = [sketches.overlaps(size, reach) for size in (8, 13, 21) for reach in (3, 5)]
    for graph in fitted(real).sample(5, nodes=(400, 500), require="none"):
        pairs = [tuple(sorted(graph.predecessors(node))) for node in having(graph, "compare")]
        overlaps = nx.Graph(pairs)
        assert len(pairs) == len(set(pairs)) and nx.is_connected(overlaps)
        assert set(overlaps) == set(having(graph, "image"))
        assert 1.4 < len(pairs) / len(overlaps) < 3.5


def test_sizes_are_distributed_like_the_real_ones():
    rng = np.random.default_rng(0)
    real = [sketches.sweep(*rng.integers(2, 12, 2)) for _ in range(25)]
    sizes = fitted(real).sample(500).sizes
    assert ks_2samp(sizes, list(map(len, real))).statistic < 0.12


@pytest.mark.parametrize(
    ("build", "draw"),
    [(sketches.rounds, several(1, 5)), (sketches.shuffle, counts((2, 9), (2, 9)))],
)
def test_independent_counts_give_as_many_new_graphs_as_the_family_does(build, draw):
    rng = np.random.default_rng(0)
    real, fresh = ([build(*draw(rng)) for _ in range(size)] for size in (40, 300))
    samples, seen = fitted(real).sample(300), sketches.read(real)
    assert has_twin(samples, seen).mean() < has_twin(sketches.read(fresh), seen).mean() + 0.12


def test_counts_that_go_together_stay_together():
    rng = np.random.default_rng(0)
    real = [sketches.shuffle(3 * size + rng.integers(4), size) for size in rng.integers(2, 14, 20)]
    drawn = [(count(each, "map"), count(each, "reduce")) for each in fitted(real).sample(100)]
    assert np.corrcoef(np.transpose(drawn))[0, 1] > 0.85


def test_a_chain_that_widens_still_does():
    rng = np.random.default_rng(0)
    steps = (rng.integers(1, 4, rng.integers(4, 7)) for _ in range(14))
    samples = fitted(sketches.rounds(*(1 + each.cumsum())) for each in steps).sample(30)
    assert all(widths(graph, "fork")[0] < widths(graph, "fork")[-1] for graph in samples)


def test_edge_labels_and_classes_are_kept_and_the_run_opens(tmp_path):
    real = []
    for width in (3, 5, 8):
        for name, graph in (
            ("wide", sketches.shuffle(width, 2)),
            ("deep", sketches.hourglass(width)),
        ):
            labels = {(a, b): graph.nodes[b]["label"].upper() for a, b in graph.edges}
            nx.set_edge_attributes(graph, labels, "label")
            graph.graph["class"] = name
            real.append(graph)
    ggen.fit(real, model="parts", out=tmp_path / "m")
    for graph in ggen.load(tmp_path / "m").sample(4, graph_class="deep", nodes=(60, 70)):
        assert graph.graph["class"] == "deep" and count(graph, "middle") == 1
        for _, target, label in graph.edges(data="label"):
            assert label == graph.nodes[target]["label"].upper()


@st.composite
def products(draw):
    """Small graphs multiplied together, which repeat in every way that there is."""
    directed = draw(st.booleans())
    graph = nx.gnp_random_graph(draw(st.integers(1, 4)), 0.5, draw(st.integers(0, 99)), directed)
    shapes = [nx.path_graph, nx.cycle_graph, nx.star_graph, nx.complete_graph]
    ways = [nx.cartesian_product, nx.lexicographic_product, nx.tensor_product, nx.disjoint_union]
    for _ in range(draw(st.integers(1, 2))):
        other = draw(st.sampled_from(shapes))(draw(st.integers(2, 5)))
        graph = draw(st.sampled_from(ways))(graph, type(graph)(other.edges))
    return nx.convert_node_labels_to_integers(graph)


@given(products())
def test_folding_loses_nothing(graph):
    sample = fitted([graph, graph]).sample(1, require="none")
    assert Counter(sample.degrees.tolist()) == Counter(len(graph[node]) for node in graph)
    assert has_twin(sample, sketches.read([graph])).all()


def test_says_when_it_would_copy(caplog):
    fitted(nx.gnp_random_graph(12, 0.4, seed) for seed in range(6))
    assert "will be copies" in caplog.text
