"""Both model families on a GPU, held to what they do on the CPU. Skipped where there is none."""

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

import ggen
from ggen.graphs.networkx import from_networkx
from ggen.testing.specimens import with_labels
from ggen.training import loop
from strategies import content

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")
each_model = pytest.mark.parametrize("model", ["graphrnn-rnn", "graphrnn-mlp", "frontier"])


def fit(model, device="cuda", steps=60, **arguments):
    return ggen.fit(
        "community-small", model=model, orderer="bfs", device=device, steps=steps, **arguments
    )


def losses(trained):
    return [each.validation_loss or each.training_loss for each in trained.record.progress.history]


@each_model
def test_training_follows_the_cpu(model):
    np.testing.assert_allclose(losses(fit(model)), losses(fit(model, "cpu")), rtol=0.02)


@each_model
def test_samples_follow_one_distribution_on_both_devices(model, tmp_path):
    fit(model, steps=200, out=tmp_path)
    gpu, cpu = (
        ggen.load(tmp_path).sample(1000, require="none", device=device, seed=seed)
        for seed, device in enumerate(["cuda", "cpu"])
    )
    for measure in (len, nx.number_of_edges, nx.transitivity):
        assert ks_2samp([*map(measure, gpu)], [*map(measure, cpu)]).pvalue > 1e-3


@each_model
def test_a_seed_repeats_the_weights_and_the_samples(model):
    first, second = fit(model), fit(model)
    np.testing.assert_equal(first.weights, second.weights)
    samples = [[*map(content, each.sample(200, device="cuda", seed=1))] for each in (first, second)]
    assert samples[0] == samples[1]


@each_model
def test_resuming_is_exact(model, tmp_path, monkeypatch):
    step = loop._Trainer._step

    def failing(trainer, rng):
        if trainer.progress.step == 25:
            raise MemoryError
        step(trainer, rng)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("ggen.training.job._CHECKPOINT_SECONDS", 0)
        patch.setattr(loop._Trainer, "_step", failing)
        fit(model, out=tmp_path)
    assert (tmp_path / "checkpoint.safetensors").exists()
    np.testing.assert_equal(fit(model, out=tmp_path, resume=True).weights, fit(model).weights)


@each_model
def test_torchs_own_state_is_left_alone(model):
    before = torch.get_rng_state(), torch.cuda.get_rng_state()
    fit(model, steps=3).sample(2, require="none", device="cuda")
    assert all(map(torch.equal, before, (torch.get_rng_state(), torch.cuda.get_rng_state())))
    assert not torch.are_deterministic_algorithms_enabled()


def test_frontier_meets_requests_on_labelled_digraphs():
    graphs = [nx.gnm_random_graph(8 + seed % 6, 20, seed, directed=True) for seed in range(40)]
    graphs = with_labels(from_networkx(graphs))
    trained = ggen.fit(graphs, model="frontier", orderer="bfs", steps=100, device="cuda")
    partial = nx.DiGraph([(0, 1), (2, 1)])
    for graph in trained.sample(10, nodes=11, extend=partial, require="planar", device="cuda"):
        assert len(graph) == 11 and nx.is_planar(graph)
        assert set(graph.subgraph(partial).edges) == set(partial.edges)


def test_the_commands_take_the_device(cli):
    flags = ("--model", "frontier", "--steps", 100, "--count", 20, "--device", "cuda")
    assert "Verdict" in cli("run", "--data", "pipelines", *flags, "--out", "m").output
    cli("sample", "m", "--count", 7, "--device", "cuda:0", "--out", "new.jsonl")
    assert len(ggen.read("new.jsonl")) == 7
