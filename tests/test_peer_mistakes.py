"""Mistakes of other GraphRNN implementations. Those of their metrics are under evaluation/."""

import json
import subprocess
import sys
from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ggen
from ggen import CodecSpec, OrdererSpec
from ggen.graphs.networkx import from_networkx
from ggen.registry import plugins
from ggen.training.examples import sequences_of
from stages import assemble
from strategies import content, graph_lists

FACTS = {
    "undirected": {"undirected", "triangular"},
    "directed": {"directed"},
    "dag": {"directed", "acyclic"},
}
COMBINATIONS = [
    (kind, orderer.name, codec.name)
    for kind, orderer, codec in product(FACTS, plugins().all(OrdererSpec), plugins().all(CodecSpec))
    if set(orderer.needs) <= FACTS[kind] and set(codec.needs) <= FACTS[kind] | set(orderer.gives)
]
TINY = {"model.hidden": 16, "model.layers": 1, "training.learning_rate": 0.02}
HEADS = ["graphrnn-rnn", "graphrnn-mlp"]


@pytest.fixture(autouse=True)
def short_survey(monkeypatch):
    monkeypatch.setattr("ggen.training.examples._SURVEY_ORDERS", 16)


@pytest.mark.parametrize(("kind", "orderer", "codec"), COMBINATIONS)
@settings(max_examples=6)
@given(data=st.data())
def test_decoding_an_encoding_gives_the_graph_back(kind, orderer, codec, data):
    scattered = nx.empty_graph(6, nx.Graph if kind == "undirected" else nx.DiGraph)
    scattered.add_edges_from([(0, 5), (3, 1)])
    originals = [scattered, *data.draw(graph_lists(kind))]
    orderings, codec = assemble(from_networkx(originals), orderer, codec)
    rng = np.random.default_rng(1)
    decoded = codec.decode(
        sequences_of(orderings, codec, rng).batch(np.arange(len(originals)), rng)
    )
    assert all(nx.is_isomorphic(*pair) for pair in zip(originals, decoded, strict=True))


@pytest.mark.parametrize("model", ["graphrnn-dag", "graphrnn-dir", "graphrnn-rnn"])
def test_an_out_tree_stays_an_out_tree(model):
    stars = [nx.DiGraph((0, leaf) for leaf in range(1, size)) for size in (4, 5, 6)]
    samples = ggen.fit(stars, model=model, steps=200, options=TINY).sample(100, require="none")
    assert sum(nx.is_arborescence(graph) and len(graph) > 3 for graph in samples) >= 80


@pytest.mark.parametrize("model", HEADS)
def test_a_second_source_does_not_stop_the_graph(model):
    join = nx.DiGraph([("a", "c"), ("b", "c")])
    trained = ggen.fit([join] * 2, model=model, orderer="topo", steps=150, options=TINY)
    assert sum(nx.is_isomorphic(g, join) for g in trained.sample(100, require="none")) >= 90


@pytest.mark.parametrize("kernel", ["fused", "torch"])
@pytest.mark.parametrize("model", HEADS)
def test_sample_frequencies_match_probabilities_that_sum_to_one(model, kernel):
    graphs = [nx.DiGraph(edges) for edges in ([(0, 1), (1, 0)], [(0, 1), (2, 1)], [(0, 1), (1, 2)])]
    graphs.append(nx.empty_graph(1, nx.DiGraph))
    options = {**TINY, "model.kernel": kernel, "codec.width": 2}
    trained = ggen.fit(graphs, model=model, codec="directed-band", steps=150, options=options)
    sequences = [
        [[0, 0], [first, 0], [second, third]][:size]
        for size, first, second, third in product((1, 2, 3), *[range(4)] * 3)
        if not (size < 3 and (second or third)) and not (size < 2 and first)
    ]
    every = {
        "sizes": np.array([len(rows) for rows in sequences]),
        "rows": np.concatenate(sequences).astype(np.uint8),
    }
    probabilities = np.exp(-trained.generator.model.nll(trained.weights, every))
    samples = trained.sample(20_000, require="none")
    larger = (samples.sizes > 3).mean()
    assert larger < 0.02
    assert probabilities.sum() + larger == pytest.approx(1, abs=0.003)
    seen = Counter((len(graph), frozenset(graph.edges)) for graph in samples)
    frequencies = [
        seen[len(g), frozenset(g.edges)] / 20_000 for g in trained.generator.codec.decode(every)
    ]
    assert frequencies == pytest.approx(probabilities, abs=0.012)


@pytest.mark.parametrize("kernel", ["fused", "torch"])
@pytest.mark.parametrize("model", HEADS)
def test_a_graphs_loss_does_not_depend_on_its_batch(model, kernel):
    graphs = from_networkx([nx.empty_graph(1), nx.cycle_graph(5), nx.wheel_graph(30)])
    trained = ggen.fit(graphs, model=model, codec="full", steps=2, options={"model.kernel": kernel})

    def losses(chosen):
        return trained.generator.model.nll(
            trained.weights, trained.generator.codec.encode(graphs.take(chosen))
        )

    alone = np.concatenate([losses([index]) for index in range(3)])
    assert losses([0, 1, 2]) == pytest.approx(alone, rel=1e-5)


def test_sampling_never_sees_the_test_set(tmp_path):
    train = [nx.cycle_graph(size) for size in range(4, 16)]
    runs = []
    for name, test in (("small", nx.path_graph(3)), ("large", nx.complete_graph(40))):
        (tmp_path / name).mkdir()
        ggen.write(train, tmp_path / name / "train.jsonl")
        ggen.write([test] * 3, tmp_path / name / "test.jsonl")
        runs.append(ggen.run(tmp_path / name, model="graphrnn-rnn", steps=5, count=20))
    assert list(map(content, runs[0].samples)) == list(map(content, runs[1].samples))


def test_the_split_is_disjoint_stored_and_stable_and_twins_are_counted(cli, tmp_path):
    arguments = [
        "run",
        "--data",
        "ego.jsonl",
        "--model",
        "graphrnn-s",
        "--steps",
        "1",
        "--count",
        "9",
    ]
    graphs = [nx.gnp_random_graph(5, 0.5, seed=seed) for seed in range(60)]
    ggen.write(graphs, "ego.jsonl")
    result = cli(*arguments, "--out", "here")
    subprocess.run([sys.executable, "-m", "ggen", *arguments, "--out", "there"], check=True)
    split, other = (
        json.loads((tmp_path / n / "run.json").read_text())["split"] for n in ("here", "there")
    )
    assert split == other
    assert sorted(split["train"] + split["val"] + split["test"]) == list(range(60))
    assert len(split["test"]) == 12 and split["val"]
    learnt = [graphs[index] for index in split["train"] + split["val"]]
    twins = sum(any(nx.is_isomorphic(graphs[i], g) for g in learnt) for i in split["test"])
    assert split["test_twins"] == twins > 0
    assert f"equal a training graph: {twins} of 12" in result.stderr
