"""The training loop, the run directory, and what survives a crash."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

import ggen
from ggen import GgenError
from ggen.registry import Entry, plugins
from ggen.store.directory import RunDirectory
from ggen.training import Progress, loop
from ggen.training.optimiser import Optimiser
from ggen_plugins.frontier.options import FrontierTraining
from ggen_plugins.frontier.schedule import Convergence

TINY = {"model.hidden": 16, "model.layers": 1}
FAMILIES = ["graphrnn-rnn", "frontier"]


def fit(model="graphrnn-rnn", **arguments):
    return ggen.fit("community-small", model=model, orderer="bfs", options=TINY, **arguments)


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def test_a_time_budget_ends_training():
    progress = fit(minutes=0.005).record.progress
    assert (
        progress.finished and progress.seconds >= 0.3 and progress.history[-1].step == progress.step
    )


def test_the_best_weights_are_kept(tmp_path):
    """Trained on stars and validated on cliques, the network only gets worse."""
    ggen.write([nx.star_graph(7)] * 4, tmp_path / "train.g6")
    ggen.write([nx.complete_graph(8)] * 2, tmp_path / "val.g6")
    trained = ggen.fit(tmp_path, model="graphrnn-mlp", steps=200, options=TINY)
    losses = [each.validation_loss for each in trained.record.progress.history]
    assert trained.score([nx.complete_graph(8)])[0] == pytest.approx(min(losses), rel=1e-4)
    assert min(losses) < losses[-1]


def test_frontier_stops_by_itself():
    options = {**TINY, "training.patience": 100}
    progress = ggen.fit([nx.cycle_graph(5)] * 12, orderer="bfs", options=options).record.progress
    assert progress.step == progress.schedule["cooldown_last"] and progress.on_all_graphs


def test_a_generous_budget_does_not_lengthen_the_unwatched_cooldown():
    schedule = Convergence(FrontierTraining(steps=100_000))

    def first_cooling_step(best_step):
        progress = Progress(best_step=best_step)
        while progress.cooling_since is None:
            progress.step += 100
            schedule.before_step(progress)
        return progress.step

    assert first_cooling_step(400) == pytest.approx(99_800, abs=100)
    assert first_cooling_step(70_000) == pytest.approx(70_000, abs=100)


def test_trials_choose_the_orderer_inside_the_budget(caplog, monkeypatch):
    """The model prefers an order that is useless on grids, so only a trial finds the other."""
    misled = replace(
        plugins().find(ggen.ModelSpec, "frontier"), name="misled", orderers=("random", "bfs")
    )
    monkeypatch.setattr(plugins(), "entries", [*plugins().entries, Entry(misled, "test", "test")])
    caplog.set_level("INFO", "ggen")
    grids = [nx.grid_2d_graph(a, b) for a in range(5, 9) for b in range(5, 9)]
    record = ggen.fit(
        grids, model="misled", steps=800, batch_size=8, options={"model.hidden": 32}
    ).record
    assert [trial.orderer for trial in record.trials] == [
        "random",
        "bfs",
    ] and "Trials" in caplog.text
    assert record.progress.step + sum(trial.steps for trial in record.trials) == 800
    assert record.orderer.name == "bfs"


def test_global_state_is_left_alone():
    def state():
        return (
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            signal.getsignal(signal.SIGINT),
        )

    before = state()
    fit(steps=2).sample(2, require="none")
    assert state() == before


def stop_at(monkeypatch, step, how):
    original = loop._Trainer._step

    def stepping(trainer, rng):
        if trainer.progress.step == step:
            how()
        original(trainer, rng)

    monkeypatch.setattr(loop._Trainer, "_step", stepping)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("model", FAMILIES)
def test_ctrl_c_leaves_a_usable_model_and_resuming_is_exact(model, tmp_path, monkeypatch):
    fit(model, steps=120, out=tmp_path / "whole")
    for step in (10, 70, 100):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            stop_at(patch, step, lambda: signal.raise_signal(signal.SIGINT))
            fit(model, steps=120, out=tmp_path / "parts", resume=True)
        assert len(ggen.load(tmp_path / "parts").sample(3, require="none")) == 3
    for _ in range(2):
        fit(model, steps=120, out=tmp_path / "parts", resume=True)
        assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    assert not (tmp_path / "parts" / "checkpoint.safetensors").exists()


def test_killed_runs_resume_exactly(tmp_path):
    """Checkpoints are written at every step here, so that kills also land inside a write."""
    script = (
        "import ggen, ggen.training.job as job; job._CHECKPOINT_SECONDS = 0;"
        f"ggen.fit('community-small', model='frontier', orderer='bfs', options={TINY}, steps=300,"
        f" out={str(tmp_path / 'parts')!r}, resume=True)"
    )
    fit("frontier", steps=300, out=tmp_path / "whole")
    checkpoint, rng = tmp_path / "parts" / "checkpoint.safetensors", random.Random(0)
    for _ in range(3):
        checkpoint.exists() and os.utime(checkpoint, (0, 0))
        with subprocess.Popen([sys.executable, "-c", script]) as process:
            while process.poll() is None and not (
                checkpoint.exists() and checkpoint.stat().st_mtime
            ):
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
    fit("frontier", steps=300, out=tmp_path / "parts", resume=True)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    assert not list((tmp_path / "parts").glob("*.partial"))


def test_resume_refuses_another_run(tmp_path):
    fit(steps=2, out=tmp_path)
    with pytest.raises(GgenError, match="other data or settings"):
        fit(steps=3, out=tmp_path, resume=True)


@pytest.mark.parametrize("renames", range(3))
def test_a_failure_while_replacing_leaves_one_whole_run(renames, tmp_path, monkeypatch):
    old, new = fit(steps=1, out=tmp_path), fit(steps=2)
    allowed, rename = iter(range(renames)), Path.replace

    def failing(path, target):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "replace", failing)
        new.save(tmp_path, force=True)
    loaded = ggen.load(tmp_path)
    expected = {1: old, 2: new}[loaded.record.progress.step]
    assert all(np.array_equal(loaded.weights[k], w) for k, w in expected.weights.items())


def test_two_runs_cannot_share_a_folder(tmp_path):
    with (
        RunDirectory(tmp_path).claimed(overwrite=False),
        pytest.raises(GgenError, match="Another run"),
    ):
        fit(steps=1, out=tmp_path, force=True)


def edit(**changes):
    def apply(folder):
        stored = json.loads((folder / "run.json").read_text())
        for key, value in changes.items():
            stored[key] = stored[key] | value if isinstance(value, dict) else value
        (folder / "run.json").write_text(json.dumps(stored))

    return apply


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "run.json").unlink(), "no run.json"),
        (lambda folder: (folder / "run.json").write_text("{"), "run.json is damaged"),
        (lambda folder: (folder / "model.safetensors").unlink(), "is missing"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"x"), "is damaged"),
        (edit(format_version=99), "newer format 99"),
        (edit(model={"name": "os.system", "provider": "other 2.0"}), "'os.system' from other 2.0"),
        (edit(codec={"options": {"width": 3}}), "do not fit"),
    ],
)
def test_a_damaged_run_names_the_cause(cli, damage, cause):
    fit(steps=1, out="run")
    damage(Path("run"))
    assert cause in cli("sample", "run", "--out", "out.jsonl", fails=True).stderr


def test_a_job_too_large_for_memory_is_refused_beforehand():
    with pytest.raises(GgenError, match=r"GB of memory.*batch_size="):
        ggen.fit([nx.path_graph(50_000)] * 2, model="graphrnn-rnn", codec="full")


@pytest.mark.parametrize("model", FAMILIES)
def test_sampling_and_scoring_on_the_cpu_need_no_torch(model, tmp_path):
    fit(model, steps=2, out=tmp_path)
    script = (
        f"import ggen, sys; model = ggen.load({str(tmp_path)!r}); model.score(model.sample(3));"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_checkpoint_of_another_network_is_refused():
    small, large = (Optimiser(torch.nn.Linear(size, 1), weight_decay=0) for size in (2, 3))
    with pytest.raises(GgenError, match="checkpoint does not fit"):
        large.restore(small.arrays())
