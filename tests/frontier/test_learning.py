"""Rules that no count describes, the size of the network, the choice of orderer, and copies."""

import networkx as nx
import numpy as np
import pytest
import torch

import ggen
from ggen.facts import Profile
from ggen.training import Progress
from ggen.training.optimiser import Optimiser
from ggen.training.schedule import Measurement
from ggen_plugins.frontier.options import FrontierOptions, FrontierTraining, scaled
from ggen_plugins.frontier.schedule import Convergence


def two_camps(seed):
    rng = np.random.default_rng(seed)
    graph = nx.connected_watts_strogatz_graph(int(rng.integers(10, 15)), 4, 0.7, seed=seed)
    camp = rng.integers(2, size=len(graph))
    for u, v, edge in graph.edges(data=True):
        edge["label"] = "+" if camp[u] == camp[v] else "-"
    return graph


def is_balanced(graph):
    def hostile_edges(cycle):
        return sum(graph.edges[pair]["label"] == "-" for pair in nx.utils.pairwise(cycle, True))

    return all(hostile_edges(cycle) % 2 == 0 for cycle in nx.cycle_basis(graph))


def test_every_cycle_of_a_signed_graph_is_balanced():
    trained = ggen.fit(
        [two_camps(seed) for seed in range(150)], orderer="bfs", model="frontier", steps=350
    )
    assert sum(map(is_balanced, trained.sample(200, require="none"))) >= 190


def test_a_label_is_carried_along_a_path():
    """A path's last node repeats the label of its first, far beyond the reach of any count."""

    def path(seed):
        rng = np.random.default_rng(seed)
        labels = ["-"] * int(rng.integers(14, 20))
        labels[3] = labels[-1] = rng.choice(list("abc"))
        graph = nx.path_graph(len(labels), nx.DiGraph)
        nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
        return graph

    def obeys(graph):
        labels = [graph.nodes[node]["label"] for node in nx.topological_sort(graph)]
        return len(labels) > 4 and labels[3] == labels[-1] != "-"

    trained = ggen.fit(
        [path(seed) for seed in range(100)], orderer="topo", model="frontier", steps=300
    )
    assert sum(map(obeys, trained.sample(200, require="none"))) >= 180


def test_dense_graphs_have_their_density_from_the_start():
    graphs = [nx.gnp_random_graph(120, 0.5, seed) for seed in range(4)]
    samples = ggen.fit(graphs, model="frontier", steps=2).sample(8, require="none")
    assert samples.edge_counts.mean() == pytest.approx(0.5 * 120 * 119 / 2, rel=0.03)


def test_complete_graphs_beyond_the_exact_degrees_are_complete_and_told_to_be_copies(caplog):
    graphs = [nx.complete_graph(size) for size in range(5, 41)]
    trained = ggen.fit(graphs, model="frontier", orderer="bfs", steps=200)
    assert trained.record.copies.samples > 0.7 and trained.record.copies.real == 0
    assert "copies of training graphs" in caplog.text
    caplog.clear()
    assert sum(nx.density(graph) == 1 for graph in trained.sample(100, require="none")) >= 95
    assert "copies of training graphs" in caplog.text


def sized(graphs, **budget):
    profile = Profile(frozenset(), 10, 30, graphs=graphs, nodes=20 * graphs, edges=22 * graphs)
    options, training = scaled(FrontierOptions(), FrontierTraining(**budget), profile)
    return options.hidden, options.memory, training.batch_size


def test_the_network_grows_only_with_both_data_and_budget():
    small = sized(1000, minutes=5)
    assert sized(1000, minutes=30) == sized(10**6, steps=500) == small
    assert np.all(np.diff([small, sized(10**6, minutes=5), sized(10**6, minutes=30)], axis=0) > 0)


def test_trees_whose_children_have_slots_are_ordered_by_them():
    def tree(seed):
        graph = nx.bfs_tree(nx.random_labeled_tree(12 + seed % 9, seed=seed), 0)
        for parent in graph:
            for place, child in enumerate(graph[parent]):
                graph.edges[parent, child]["label"] = f"argument {place}"
        return graph

    record = ggen.fit([tree(seed) for seed in range(100)], model="frontier", steps=600).record
    assert record.orderer.name == "topo-preorder" and len(record.trials) == 3


def test_a_rising_validation_loss_brings_in_the_prior_and_the_cooldown_fades_it():
    schedule, progress = (
        Convergence(FrontierTraining(default_steps=None, default_minutes=5)),
        Progress(),
    )

    def measure(*losses):
        for loss in np.multiply(losses, 10):
            progress.step += 50
            progress.history.append(Measurement(progress.step, 0, 0, loss))
            if progress.best_loss is None or loss < progress.best_loss:
                progress.best_step, progress.best_loss = progress.step, loss
            schedule.observe(progress, loss)
        return schedule.prior(progress), schedule.goes_back(progress)

    assert measure(12, 10, 10.5) == (0, False)
    assert measure(11) == (0, True)
    assert measure(10.2, 9) == (1, False)
    assert measure(9.5, 9.6) == (0, True)
    assert measure(9.4) == (2, False)
    measure(*[9.4] * 6)
    assert schedule.wants_all_graphs(progress)
    progress.on_all_graphs, progress.step = True, progress.step + 50
    # The best weights had the mild prior. A third of the cooldown is over, and a sixth is free.
    assert schedule.prior(progress) == pytest.approx(1 / 2)


def test_the_prior_keeps_a_network_from_learning_noise():
    def fitted(strength):
        torch.manual_seed(0)
        inputs, network = torch.randn(40, 60), torch.nn.Linear(60, 1, bias=False)
        targets, network.spreads = 3 * inputs[:, :1] + torch.randn(40, 1), {"weight": 0.05}
        optimiser = Optimiser(network, 0, graphs=40, graphs_a_step=40)
        for step in range(300):
            optimiser.step(
                lambda: (network(inputs) - targets).square().mean(), 0.03, step, strength
            )
        return optimiser.state["average"]

    free, held = fitted(0), fitted(4)
    assert held[0] > 2 and held[1:].norm() < free[1:].norm() / 2


def test_large_graphs_keep_to_a_cluster_that_suits_their_class_and_size():
    paths = [nx.path_graph(size) for size in range(100, 108)]
    bands = [nx.power(nx.path_graph(size), 2) for size in range(140, 148)]
    for number, graph in enumerate(paths + bands):
        graph.graph["class"] = "ab"[number % 2]
    trained = ggen.fit(paths + bands, model="frontier", orderer="cuthill-mckee", steps=160)
    assert trained.record.model.options["clusters"] > 1
    for nodes, edges_a_node in (104, 1), (144, 2):
        samples = trained.sample(8, nodes=nodes, graph_class="b", require="none")
        assert {graph.graph["class"] for graph in samples} == {"b"}
        assert samples.edge_count / samples.node_count == pytest.approx(edges_a_node, abs=0.15)
    assert np.isfinite(trained.score([paths[0], nx.path_graph(101)], orders=1)).all()
