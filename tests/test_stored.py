"""Runs that earlier versions stored must open whole. Add to tests/stored; never rewrite it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ggen
from ggen.generation.columns import Filler
from ggen.store.record import parted_weights
from ggen.training.device import restored
from ggen_plugins.frontier.batches import Batch, Windows
from ggen_plugins.frontier.network.definition import Network
from ggen_plugins.frontier.process.replay import Script

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_stored_run_opens_samples_and_scores_as_it_did(folder):
    trained, graphs = ggen.load(folder), ggen.read(folder.parent / "graphs.jsonl")
    samples = trained.sample(20, require="none")
    assert len(samples) == 20 and samples.directed == graphs.directed
    assert trained.record.data.graphs == len(graphs)
    # The same scores show that the weights still mean what they meant.
    if expected := json.loads((folder.parent / "scores.json").read_text()).get(folder.name):
        losses = trained.generator.model.nll(
            trained.weights, trained.generator.codec.encode(graphs)
        )
        assert losses == pytest.approx(expected, rel=1e-3)


def test_frontiers_stored_weights_mean_the_same_when_it_is_told_the_size():
    trained = ggen.load(STORED / "format-1" / "frontier")
    sequences = trained.generator.codec.encode(ggen.read(STORED / "format-1" / "graphs.jsonl"))
    model, every_node = trained.generator.model, np.ones(len(sequences["nodes"]), np.bool_)
    windows = Windows(model.vocabulary, Script.of(sequences), every_node)
    network = restored(
        lambda: Network(model.options, model.vocabulary), model._learnt(trained.weights)
    )
    loss = network(Batch([lambda: windows.transcript(windows.spans(sequences["sizes"]))], 1.0))
    assert loss.item() == pytest.approx(46.634, rel=1e-4)


def test_a_run_of_format_1_keeps_its_split_and_is_saved_as_format_2(tmp_path):
    folder = STORED / "format-1" / "graphrnn-rnn"
    old, trained = json.loads((folder / "run.json").read_text()), ggen.load(folder)
    trained.save(tmp_path)
    new = json.loads((tmp_path / "run.json").read_text())
    assert new["format_version"] == 2 and old["split"].items() <= new["split"].items()
    assert (new["required"], new["model"]["revision"]) == (["connected"], 1)
    assert ggen.load(tmp_path).record == trained.record


def test_an_interrupted_run_of_format_1_resumes(tmp_path):
    def resume(steps=70, **changes):
        options = {"model.hidden": 4, "model.layers": 1, "model.kernel": "torch", **changes}
        data = STORED / "format-1" / "graphs.jsonl"
        return ggen.fit(
            data, model="graphrnn-mlp", steps=steps, options=options, out=tmp_path, resume=True
        )

    shutil.copytree(STORED / "interrupted-1" / "graphrnn-mlp", tmp_path, dirs_exist_ok=True)
    before = ggen.load(tmp_path).record.progress.history
    for changes in ({"steps": 80}, {"steps": None}, {"model.hidden": 8}):
        with pytest.raises(ggen.GgenError, match="other data or settings"):
            resume(**changes)
    *earlier, last = resume().record.progress.history
    # The loss is that with which version 0.1.0 ends this run when it is not interrupted.
    assert earlier == before and last.validation_loss == pytest.approx(12.99451, rel=1e-4)


def test_a_finished_run_of_format_1_is_found_finished(tmp_path):
    shutil.copytree(STORED / "format-1" / "er", tmp_path, dirs_exist_ok=True)
    ggen.fit(STORED / "format-1" / "graphs.jsonl", model="er", out=tmp_path, resume=True)
    assert json.loads((tmp_path / "run.json").read_text())["format_version"] == 1


def test_a_run_of_format_2_keeps_its_schema_checks_and_split():
    record = ggen.load(STORED / "format-2" / "er").record
    assert record.profile.columns == ggen.read(STORED / "format-2" / "graphs.jsonl").schema
    assert len(record.profile.columns) == 3 and record.required == ["connected"]
    assert sorted(record.split.train + record.split.test) == list(range(12)) != record.split.train


def test_a_large_split_is_not_spelt_out():
    graphs = ggen.Graphs.from_edges(np.full(30_000, 2), [], [])
    record = ggen.run(graphs, model="er", metrics="degree", count=2).model.record
    assert len(json.dumps(record.to_dict())) < 15_000 and len(record.split.test) == 6000


def test_stored_json_lines_keep_everything():
    graph = ggen.read(STORED / "format-1" / "graphs.jsonl")[0]
    assert graph.is_directed() and graph.graph["class"] == "chain"
    assert list(graph.nodes(data="label")) == [("x0", "load"), ("x1", "add"), ("x2", "add")]
    assert list(graph.edges(data="label")) == [("x0", "x1", "data"), ("x1", "x2", "data")]


def test_columns_of_revision_1_are_drawn_as_they_were():
    trained = ggen.load(STORED / "format-2" / "frontier")
    bare = ggen.read(STORED / "format-2" / "graphs.jsonl").with_columns()
    filler = Filler(trained.record.columns, parted_weights(trained.stored_weights)[1])
    drawn = filler.fill(bare, np.random.default_rng(0))
    sums = [np.nansum(drawn.columns(field.level)[field.name].reals()) for field in drawn.schema]
    assert sums == pytest.approx([180.6, 3340, 72.7832])
