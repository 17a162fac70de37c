"""Runs that earlier versions stored must open whole. Add to tests/stored; never rewrite it."""

import json
from pathlib import Path

import pytest

import ggen

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: path.name)
def test_a_stored_run_opens_samples_and_scores_as_it_did(folder):
    trained, graphs = ggen.load(folder), ggen.read(folder.parent / "graphs.jsonl")
    samples = trained.sample(20, require="none")
    assert len(samples) == 20 and samples.directed == graphs.directed
    assert trained.record.data.graphs == len(graphs)
    # The same scores show that the weights still mean what they meant.
    if expected := json.loads((folder.parent / "scores.json").read_text()).get(folder.name):
        losses = trained._model.nll(trained.weights, trained._codec.encode(graphs))
        assert losses == pytest.approx(expected, rel=1e-3)


def test_stored_json_lines_keep_everything():
    graph = ggen.read(STORED / "format-1" / "graphs.jsonl")[0]
    assert graph.is_directed() and graph.graph["class"] == "chain"
    assert list(graph.nodes(data="label")) == [("x0", "load"), ("x1", "add"), ("x2", "add")]
    assert list(graph.edges(data="label")) == [("x0", "x1", "data"), ("x1", "x2", "data")]
