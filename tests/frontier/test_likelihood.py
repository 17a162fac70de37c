"""The machine gives every graph one sequence, and the sampler and the loss agree on its chance."""

from collections import Counter
from itertools import combinations, product

import networkx as nx
import numba
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

import ggen
from ggen.graphs.networkx import from_networkx
from ggen.testing.specimens import with_labels
from ggen_plugins.frontier.batches import Batch, Windows, draw_round
from ggen_plugins.frontier.lanes import TASK, Limits
from ggen_plugins.frontier.network.definition import Network
from ggen_plugins.frontier.process import degrees, state
from ggen_plugins.frontier.process.candidates import group_stubs, list_options, option_of
from ggen_plugins.frontier.process.features import BUCKETS, COUNTS, MEMORY_COUNTS, table_sizes
from ggen_plugins.frontier.process.machine import begin, decide
from ggen_plugins.frontier.process.replay import Script
from ggen_plugins.frontier.sampler import Sampler
from stages import assemble
from strategies import KINDS, content, graph_lists

SMALL = {"model.hidden": 32, "model.memory": 48}
DENSE = {"codec.density": 0.5, "codec.max_degree": 17, "model.window": 2}


def every_graph(kind, most_nodes, labels):
    """All graphs on 0..n-1, which are the sequences of the codec."""
    ways = {"undirected": ["", ">"], "dag": ["", ">"], "directed": ["", ">", "<", "<>"]}[kind]
    for size in range(1, most_nodes + 1):
        pairs = list(combinations(range(size), 2))
        for arrows, marks in product(
            product(ways, repeat=len(pairs)), product(labels, repeat=size)
        ):
            graph = nx.Graph() if kind == "undirected" else nx.DiGraph()
            graph.add_nodes_from((n, {"label": m} if m else {}) for n, m in enumerate(marks))
            graph.add_edges_from(p for p, a in zip(pairs, arrows, strict=True) if ">" in a)
            graph.add_edges_from(p[::-1] for p, a in zip(pairs, arrows, strict=True) if "<" in a)
            yield graph


def key(graph):
    return repr(sorted(graph.nodes(data="label"))), repr(sorted(graph.edges))


@pytest.mark.parametrize(
    ("kind", "orderer", "most_nodes", "labels", "more"),
    [
        ("undirected", "random", 5, [None], {}),
        ("undirected", "random", 4, [None], DENSE),
        ("directed", "random", 3, "ab", {}),
        ("dag", "topo", 4, [None], {}),
    ],
)
def test_probabilities_sum_to_one_and_match_the_samples(kind, orderer, most_nodes, labels, more):
    graphs = list(every_graph(kind, most_nodes, labels))
    options = {**SMALL, "split.val": 0, "model.max_nodes": 40, **more}
    trained = ggen.fit(graphs, model="frontier", orderer=orderer, steps=400, options=options)
    sequences = trained.generator.codec.encode(from_networkx(graphs))
    chances = np.exp(-trained.generator.model.nll(trained.weights, sequences))
    samples = trained.sample(12_000, require="none")
    larger = (samples.sizes > most_nodes).mean()
    assert larger < 0.1
    assert chances.sum() + larger == pytest.approx(1, abs=0.008)
    seen = Counter(map(key, samples))
    observed, expected = np.array([seen[key(g)] for g in graphs]), 12_000 * chances
    assert ((observed - expected) ** 2 / expected).mean() < 1.5  # chi-squared, per cell


def untrained(graphs, **options):
    """A model, the graphs' sequences, and a network whose every weight matters."""
    options = {**SMALL, **options}
    trained = ggen.fit(graphs, model="frontier", orderer="random", steps=1, options=options)
    model = trained.generator.model
    torch.manual_seed(0)
    network = Network(model.options, model.vocabulary)
    for weight in network.parameters():
        weight.data += 0.03 * torch.randn_like(weight)
    network.outputs.data *= 3
    return model, trained.generator.codec.encode(from_networkx(graphs)), network


def transcript(model, sequences, told=False):
    windows = Windows(
        model.vocabulary, Script.of(sequences), np.ones(len(sequences["nodes"]), bool)
    )
    return windows.transcript(windows.spans(sequences["sizes"] * told))


def stored(network, sequences):
    weights = {name: weight.numpy() for name, weight in network.state_dict().items()}
    return {**weights, "training_sizes": sequences["sizes"]}


def check_against_torch(graphs, **options):
    model, sequences, network = untrained(graphs, **options)
    batch, results = Batch([lambda: transcript(model, sequences)], 1.0), []
    for fused in (True, False):
        loss = network.summed_loss(batch, fused) / len(sequences["nodes"])
        results.append(
            (loss, *torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True))
        )
    for ours, oracle in zip(*results, strict=True):
        torch.testing.assert_close(ours, oracle.float(), atol=1e-4, rtol=1e-3)
    # The sampler keeps its states in another way, and must come to the same.
    by_sampler = model.nll(stored(network, sequences), sequences).sum() / len(sequences["nodes"])
    assert by_sampler == pytest.approx(results[1][0].item(), rel=1e-4)


@settings(max_examples=12)
@given(data=st.data(), kind=st.sampled_from(KINDS), labelled=st.booleans())
def test_the_fused_loss_and_gradients_match_torch(data, kind, labelled):
    check_against_torch(2 * data.draw(graph_lists(kind, labelled=labelled)))


def test_they_match_where_candidates_are_grouped():
    check_against_torch(
        [nx.gnm_random_graph(400, 900, seed=1), nx.star_graph(300)], **{"model.window": 64}
    )


def test_they_match_on_dense_graphs():
    check_against_torch([nx.gnp_random_graph(40, 0.6, seed=1), nx.complete_graph(30)])


def test_they_match_on_many_labelled_graphs_side_by_side():
    graphs = [nx.gnm_random_graph(8 + seed, 20, seed, directed=True) for seed in range(13)]
    check_against_torch(list(with_labels(from_networkx(graphs))))


def test_torch_samples_the_graphs_that_the_kernels_do():
    graphs = list(with_labels(from_networkx([nx.wheel_graph(size) for size in range(5, 12)])))
    model, sequences, network = untrained(graphs)
    weights, tasks = stored(network, sequences), np.zeros(40, TASK)
    tasks["seed"], tasks["prefix"], tasks["graph_class"] = np.arange(40), -1, -1
    limits = Limits(Script.of(sequences), max_nodes=12)
    engine = model.torch_engine(weights, "cpu")
    by_torch = Sampler(model.vocabulary, engine, 32, limits, on_cpu=False).run(tasks)
    by_kernels = model._sampler(weights, limits, "cpu").run(tasks)
    assert len(by_torch.links) > 100
    np.testing.assert_equal(by_torch.sequences(), by_kernels.sequences())


def test_the_torch_network_needs_no_kernel_that_apples_gpus_lack():
    """torch 2.5 to 2.9 have no embedding_bag for MPS, and no version has float64."""
    model, sequences, network = untrained(list(with_labels(from_networkx([nx.wheel_graph(6)] * 2))))
    used = set()

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            used.add(f"{function} {getattr(result, 'dtype', '')}")
            return result

    with Watching():
        network.summed_loss(Batch([lambda: transcript(model, sequences)], 1.0), False).backward()
    assert any("index_add" in name for name in used)
    assert not [name for name in used if "embedding_bag" in name or "float64" in name]


@settings(max_examples=10)
@given(data=st.data(), kind=st.sampled_from(KINDS))
def test_features_stay_within_their_tables(data, kind):
    model, sequences, _ = untrained(2 * data.draw(graph_lists(kind, labelled=True)))
    sizes, text = table_sizes(model.vocabulary), transcript(model, sequences, told=True)
    tables = {
        COUNTS * BUCKETS + sizes.label_rows: [text.row_features, text.contexts],
        MEMORY_COUNTS * BUCKETS + sizes.memory_label_rows: [
            text.arrival_features,
            text.link_features,
        ],
    }
    for rows, features in tables.items():
        assert all(((each >= 0) & (each < rows)).all() for each in features)
    assert (
        max(text.hops[name].max(initial=0) for name in ("edge_angle", "node_angle"))
        < sizes.angle_rows
    )
    assert (text.questions["first_output"] + text.questions["outputs"]).max() <= sizes.outputs


def test_a_candidates_path_is_a_shortest_one():
    graph = nx.relabel_nodes(nx.grid_2d_graph(3, 4), lambda node: 4 * node[0] + node[1])
    graph.add_edges_from([(12, 0), (12, 11)])
    model, sequences, _ = untrained([graph] * 2)
    text = transcript(model, sequences)
    links = text.questions[text.questions["rows"] > text.questions["pooled"]]
    closing = text.rows[links[-1]["first_row"] + 1]
    assert closing["hops"] == 1 + nx.shortest_path_length(graph.subgraph(range(12)), 0, 11)


def test_every_open_node_is_offered_once_by_itself_or_in_a_group():
    stubs = np.random.default_rng(0).integers(1, 9, size=500)
    words = state.Vocabulary(1, 1, 1, 1, 12, 0, 600, 0, 0, 0.0)
    machine = state.one_of.py_func(state.new_machines(words, 1, 600, int(stubs.sum())), 0)
    begin(machine, 0)
    for planned in stubs:
        if machine.now[0]["phase"] == state.LINK and machine.now[0]["open"]:
            decide(machine, 0, 1)
        decide(machine, int(planned), 1)
    list_options(machine)
    members = {place: [] for place in range(machine.now[0]["options"])}
    for node in range(1, 501):
        members[option_of(machine, node)].append(node)
    assert (machine.options[: len(members)] < 0).sum() == state.GROUPS
    for place, nodes in members.items():
        option = machine.options[place]
        if option > 0:
            assert nodes == [option]
        else:
            assert sum(stubs[node - 1] for node in nodes) == group_stubs.py_func(machine, option)


@pytest.mark.parametrize("max_degree", [1, 23, 24, 500])
def test_the_degree_code_is_unbounded_and_normalised(max_degree):
    codes = degrees.codes_for(max_degree)
    mass = Counter()
    for degree in range(3000):
        mass[degrees.code_of.py_func(degree, codes)] += np.exp(-compiled_loss(degree, codes))
    assert [mass[code] for code in range(codes)] == pytest.approx([1] * codes, abs=1e-3)


@numba.njit
def compiled_loss(degree, codes):
    return degrees.loss_within_code(degree, codes)


@given(data=st.data(), kind=st.sampled_from(KINDS))
def test_the_codec_keeps_labels_and_classes(data, kind):
    graphs = data.draw(graph_lists(kind, labelled=True))
    for number, graph in enumerate(graphs):
        graph.graph["class"] = str(number % 2)
    batch = from_networkx(graphs)
    _, codec = assemble(batch, "random", "actions")
    decoded = codec.decode(codec.encode(batch))
    assert list(map(content, decoded)) == list(map(content, graphs))
    assert [graph.graph for graph in decoded] == [graph.graph for graph in graphs]


def test_a_graphs_loss_does_not_depend_on_its_batch():
    graphs = with_labels(
        from_networkx([nx.wheel_graph(90), nx.empty_graph(1), nx.cycle_graph(5)] * 2)
    )
    trained = ggen.fit(graphs, model="frontier", steps=60, options=SMALL)

    def losses(chosen):
        return trained.generator.model.nll(
            trained.weights, trained.generator.codec.encode(graphs.take(chosen))
        )

    alone = np.concatenate([losses([index]) for index in range(6)])
    assert losses(range(6)) == pytest.approx(alone, rel=1e-5)


@pytest.mark.parametrize(("window", "steps"), [(0, 1), (8, 1), (8, 3)])
def test_the_subsampled_loss_is_unbiased(window, steps):
    graphs = [nx.gnm_random_graph(60, 150, seed=seed) for seed in range(4)]
    model, sequences, network = untrained(graphs, **{"model.window": window})
    exact, rng = model.nll(stored(network, sequences), sequences).mean(), np.random.default_rng(0)
    with torch.no_grad():
        rounds = (
            draw_round(model.vocabulary, sequences, np.zeros(4, bool), 50, steps, rng)
            for _ in range(400)
        )
        estimate = np.mean([network(batch).item() for drawn in rounds for batch in drawn])
    assert estimate == pytest.approx(exact, rel=0.05)


def test_a_step_on_large_graphs_takes_in_a_bounded_part_of_them():
    graph = from_networkx([nx.ladder_graph(20_000)])
    trained = ggen.fit([graph[0]] * 2, model="frontier", orderer="bfs", steps=1, options=SMALL)
    model, rng = trained.generator.model, np.random.default_rng(0)
    for batch in draw_round(
        model.vocabulary, model.codec.encode(graph), np.zeros(1, bool), 1024, 16, rng
    ):
        texts = [part() for part in batch.parts]
        assert 0 < max(len(text.arrivals) for text in texts) <= model.vocabulary.window < 500
