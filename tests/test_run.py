"""`fit` and `run` as wholes: fair comparisons, no leak from the test graphs, and no lost file."""

from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen import GgenError
from ggen.generation.arguments import Recipe
from ggen.generation.setup import Setup
from ggen.graphs import Numbers

QUICK = ("--model", "er", "--metric", "degree", "--count", 12)


def classed(graph, name):
    graph.graph["class"] = name
    return graph


@pytest.mark.parametrize("request_", [{}, {"require": "none"}, {"nodes": (14, 16)}])
def test_a_baseline_scores_the_same_beside_a_model_as_in_its_place(request_):
    graphs = [nx.connected_watts_strogatz_graph(12 + n % 8, 4, 0.3, seed=n) for n in range(50)]

    def run(model):
        metrics = ["degree", "connected"]
        return ggen.run(graphs, model=model, metrics=metrics, count=64, **request_)

    own, beside = run("er").evaluation, run("ba").baselines["er"]
    assert [score.value for score in own.metrics.values()] == [
        score.value for score in beside.metrics.values()
    ]
    assert (own["connected"].value == 1) == ("require" not in request_)


def test_a_class_is_compared_with_that_class():
    graphs = [classed(nx.cycle_graph(5 + n % 6), "cycle") for n in range(60)]
    graphs += [classed(nx.complete_graph(12 + n % 6), "clique") for n in range(60)]
    result = ggen.run(graphs, model="copy", graph_class="clique", metrics=["degree"], count=40)
    for part in (result.samples, result.test, result.train):
        assert set(part.classes.texts()) == {"clique"}
    # Fitted to cliques alone, er makes cliques.
    assert max(each["degree"].value for each in (result.evaluation, result.baselines["er"])) < 0.05


def test_a_held_out_graph_has_no_say_in_the_plan():
    def setup(graphs):
        return Setup(Recipe(graphs), hold_out_test=True)

    graphs = [nx.path_graph(60, nx.DiGraph) for _ in range(20)]
    before = setup(graphs)
    graphs[before.split.test[0]] = nx.cycle_graph(900, nx.DiGraph)
    after = setup(graphs)
    assert after.test.sizes.max() == 900
    for part in ("plans", "training", "profile", "required", "stage_options"):
        assert getattr(after, part) == getattr(before, part)


def test_a_run_says_once_which_columns_it_learns(caplog):
    caplog.set_level("INFO", "ggen")
    graphs = ggen.read([nx.cycle_graph(4 + n % 5) for n in range(20)])
    graphs = replace(graphs, edge_data={"length": Numbers.of(np.full(len(graphs.indices), 2.5))})
    result = ggen.run(graphs, model="copy", metrics=["degree"], count=8)
    assert caplog.text.count("'length' of edges") == 1 and result.samples.schema == graphs.schema
    assert [field.name for field in result.model.record.profile.columns] == ["length"]


def test_too_few_graphs_for_a_test_set_are_all_learnt_and_compared_with(caplog, tmp_path):
    caplog.set_level("INFO", "ggen")
    graphs, quick = [nx.cycle_graph(size) for size in range(5, 11)], {"metrics": ["degree"]}
    result = ggen.run(graphs, model="er", count=12, out=tmp_path, **quick)
    assert result.test is result.train and len(result.train) == 6
    assert not result.model.record.split.test and "too few for a test set" in caplog.text
    assert "training graphs" in result.verdict.basis
    assert "Nothing is held out" in (tmp_path / "report.html").read_text("utf-8")
    assert (
        len(ggen.run(graphs, model="er", count=4, options={"split.test": 0.3}, **quick).test) == 2
    )


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "run --data graphs --model er --out graphs --force",
        "fit --data graphs --model er --out graphs --force",
        "fit --data m --model er --out m --force",
        "fit --data m/samples.jsonl --model er --out m --force",
        "run --data m --model er --out ./graphs/../m --resume --force",
        "sample m --out m/run.json --format jsonl --force",
        "sample m --out m/model.safetensors --format jsonl --force",
    ],
)
def test_no_output_replaces_or_shadows_an_input(cli, command):
    ggen.write([nx.cycle_graph(size) for size in range(4, 24)], "graphs/all.g6")
    cli("run", "--data", "graphs", *QUICK, "--out", "m")
    before = contents()
    assert "the input" in cli(*command.split(), fails=True).stderr
    assert contents() == before


def test_resuming_replaces_no_samples_without_force(cli):
    command = ("run", "--data", "grid-small", *QUICK, "--out", "m", "--resume")
    cli(*command)
    samples = Path("m/samples.jsonl").read_bytes()
    cli(*command)
    assert "--force" in cli(*command, "--count", 5, fails=True).stderr
    assert Path("m/samples.jsonl").read_bytes() == samples
    cli(*command, "--count", 5, "--force")
    assert len(ggen.read("m")) == 5


def test_resuming_needs_a_folder():
    with pytest.raises(GgenError, match="give out="):
        ggen.run("grid-small", model="er", resume=True)


def test_a_run_may_have_the_name_of_its_built_in_data(cli):
    for flag in ("--resume", "--resume", "--force"):
        cli("run", "--data", "grid-small", *QUICK, "--out", "grid-small", flag)
    assert ggen.load("grid-small").record.data.graphs == len(ggen.read("grid-small")) != 12
