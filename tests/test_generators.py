"""Generators that a plugin brings: direct ones, torch networks with state, and revisions."""

import json
import signal
from dataclasses import replace

import msgspec
import networkx as nx
import numpy as np
import pytest
import torch

import ggen
from ggen import GgenError, Graphs
from ggen.generation.arguments import Recipe
from ggen.generation.setup import Setup
from ggen.training.loop import train

PATHS = [nx.path_graph(size) for size in range(3, 23)]


def paths(sizes):
    later = np.setdiff1d(np.arange(sum(sizes)), np.cumsum([0, *sizes]))
    return Graphs.from_edges(sizes, later - 1, later)


class MeanOptions(ggen.Options, frozen=True):
    offset: int = 0


class MeanSize:
    """Paths of about the mean size, which it estimates step by step and without torch."""

    stop_at = None

    def __init__(self, options, profile):
        self.offset = options.offset

    def fit(self, job):
        total = np.array(job.checkpoint["total"] if job.checkpoint else 0.0)

        def step(rng):
            total[...] += job.graphs.sizes[rng.choice(job.train)]
            if job.progress.step == self.stop_at:
                signal.raise_signal(signal.SIGINT)

        job.iterate(step, lambda: {"total": total})
        return {"mean": np.array(total / job.progress.step)}

    def sample(self, weights, request, rng):
        return paths(1 + self.offset + rng.poisson(weights["mean"], request.count))


class ScoredMeanSize(MeanSize):
    def nll(self, weights, graphs, draws, rng):
        return abs(graphs.sizes - weights["mean"])


MEAN = ggen.GeneratorSpec(
    name="mean",
    summary="Paths.",
    options=MeanOptions,
    needs=("undirected",),
    build=MeanSize,
    training=ggen.TrainingOptions(default_steps=40),
)


def test_a_direct_generator_is_trained_stored_and_sampled(install, tmp_path):
    install(MEAN)
    record = ggen.fit(PATHS, model="mean", out=tmp_path).record
    assert (record.steps, record.orderer, len(record.split.val)) == (40, None, 2)
    assert set(ggen.load(tmp_path).sample(30, nodes=(11, 12)).sizes) == {11, 12}
    with pytest.raises(GgenError, match="no likelihood"):
        ggen.load(tmp_path).score(PATHS)


def test_a_direct_generator_may_have_a_likelihood(install):
    install(replace(MEAN, build=ScoredMeanSize))
    trained = ggen.fit(PATHS, model="mean")
    assert trained.score(PATHS[:2]) == pytest.approx(trained.weights["mean"] - [3, 4])


def test_the_data_chooses_among_generators_by_their_needs(install):
    install(replace(MEAN, priority=9))
    assert ggen.fit(PATHS).record.model.name == "mean"
    assert Setup(Recipe(PATHS, orderer="bfs"), hold_out_test=False).generator.sequential


@pytest.mark.usefixtures("interruptible")
def test_a_direct_generator_resumes_exactly(install, tmp_path, monkeypatch):
    install(MEAN)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MeanSize, "stop_at", 7)
        ggen.fit(PATHS, model="mean", out=tmp_path)
    assert ggen.load(tmp_path).record.steps == 8
    resumed = ggen.fit(PATHS, model="mean", out=tmp_path, resume=True)
    assert resumed.weights["mean"] == ggen.fit(PATHS, model="mean").weights["mean"]


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("first_steps", [5, 30])
def test_ctrl_c_under_force_keeps_the_finished_model(install, cli, monkeypatch, first_steps):
    install(MEAN)
    ggen.write(PATHS, "paths.g6")
    command = ("fit", "--data", "paths.g6", "--model", "mean", "--out", "m", "--steps")
    cli(*command, first_steps)
    before = ggen.load("m").record
    with monkeypatch.context() as patch:
        patch.setattr(MeanSize, "stop_at", 7)
        assert "finished model in m is kept" in cli(*command, 30, "--force", fails=True).stderr
    assert ggen.load("m").record == before
    assert "Resuming at step 8" in cli(*command, 30, "--resume").stderr
    assert ggen.load("m").record.steps == 30


def test_a_spec_scales_with_data_and_budget_but_the_users_settings_stay(install):
    def scale(options, training, profile):
        changed = msgspec.structs.replace(training, batch_size=profile.graphs)
        return MeanOptions(offset=training.steps), changed

    install(replace(MEAN, scale=scale))
    record = ggen.fit(PATHS, model="mean", steps=3).record
    assert (record.model.options["offset"], record.training["batch_size"]) == (3, 20)
    record = ggen.fit(
        PATHS, model="mean", steps=3, batch_size=5, options={"model.offset": 0}
    ).record
    assert (record.model.options["offset"], record.training["batch_size"]) == (0, 5)


def test_an_older_revision_is_migrated_in_memory(install, tmp_path):
    def migrate(stored):
        assert (stored.revision, stored.profile.max_nodes) == (1, 22)
        return {"offset": stored.options["offset"] + 1}, {"mean": stored.weights["mean"] - 1}

    install(MEAN)
    old = ggen.fit(PATHS, model="mean", out=tmp_path / "old")
    install(replace(MEAN, revision=2))
    with pytest.raises(GgenError, match="revision 1 of the model 'mean'"):
        ggen.load(tmp_path / "old")
    install(replace(MEAN, revision=2, migrate=migrate))
    new = ggen.load(tmp_path / "old")
    assert (new.generator.offset, new.weights["mean"]) == (1, old.weights["mean"] - 1)
    assert json.loads((tmp_path / "old" / "run.json").read_text())["model"]["revision"] == 1
    new.save(tmp_path / "new")
    assert ggen.load(tmp_path / "new").weights["mean"] == new.weights["mean"]
    install(replace(MEAN, migrate=migrate))
    with pytest.raises(GgenError, match="revision 2 of the model 'mean'"):
        ggen.load(tmp_path / "new")


@pytest.mark.usefixtures("interruptible")
def test_a_checkpoint_of_another_revision_is_not_resumed(install, tmp_path, monkeypatch):
    install(MEAN)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MeanSize, "stop_at", 7)
        ggen.fit(PATHS, model="mean", out=tmp_path)
    install(replace(MEAN, revision=2, migrate=lambda stored: (stored.options, stored.weights)))
    with pytest.raises(GgenError, match=r"another revision.*force=True"):
        ggen.fit(PATHS, model="mean", out=tmp_path, resume=True)
    assert ggen.fit(PATHS, model="mean", out=tmp_path, resume=True, force=True).record.steps == 40


class Noisy(torch.nn.Sequential):
    def __init__(self, job):
        nn, self.job = torch.nn, job
        super().__init__(nn.Linear(1, 8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Linear(8, 1))
        self[0].bias.requires_grad_(False)

    def forward(self, graphs, rng):
        if self.training and self.job.progress.step == MeanSize.stop_at:
            signal.raise_signal(signal.SIGINT)
        sizes = torch.tensor(graphs.sizes, dtype=torch.float32)[:, None]
        return (super().forward(sizes) - sizes).square().ravel()


class NoisyGenerator(MeanSize):
    def fit(self, job):
        return train(job, lambda: Noisy(job))


@pytest.mark.usefixtures("interruptible")
def test_dropout_and_buffers_repeat_and_resume(install, tmp_path, monkeypatch):
    install(replace(MEAN, build=NoisyGenerator))
    whole = ggen.fit(PATHS, model="mean", steps=70).weights
    torch.rand(3)
    for step in (20, 60):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(MeanSize, "stop_at", step)
            ggen.fit(PATHS, model="mean", steps=70, out=tmp_path, resume=True)
    resumed = ggen.fit(PATHS, model="mean", steps=70, out=tmp_path, resume=True).weights
    assert whole["1.running_mean"].any()
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
