"""run, fit and sample as a user types them."""

import json
from pathlib import Path

import networkx as nx
import pytest

import ggen
from strategies import content

QUICK = ["--steps", "5", "-o", "model.hidden=16"]


def record(folder="run"):
    return json.loads(Path(folder, "run.json").read_text())


def test_run_writes_connected_dags_and_scores(cli):
    result = cli(
        "run", "--orderer", "topo", "--model", "graphrnn-rnn", "--steps", 60, "--count", 40
    )
    folder = Path("ggen-runs/run-1")
    samples = ggen.read(folder / "samples.jsonl")
    assert len(samples) == 40
    assert all(nx.is_directed_acyclic_graph(g) and nx.is_weakly_connected(g) for g in samples)
    assert {"degree", "clustering", "orbit", "floor", "er"} <= set(result.stdout.split())
    assert "citation-dag" in result.stderr and "Sampled " in result.stderr
    degree = json.loads((folder / "metrics.json").read_text())["metrics"]["degree"]
    assert {"value", "interval", "floor", "settings"} <= set(degree)
    stored = record(folder)
    assert stored["codec"]["options"]["width"] > 1 and stored["model"]["options"]["hidden"] == 64
    assert stored["progress"]["step"] == 60 and stored["versions"]["torch"]


@pytest.mark.parametrize(
    ("flags", "stages"),
    [
        ("", ("max-cardinality", "actions", "frontier", "community-small")),
        ("--orderer topo-kahn", ("topo-kahn", "actions", "frontier", "citation-dag")),
        ("--codec full", ("bfs", "full", "graphrnn-rnn", "community-small")),
        ("--model graphrnn-s", ("bfs", "band", "graphrnn-s", "community-small")),
        ("--model graphrnn-dir", ("bfs", "directed-band", "graphrnn-dir", "citation-dag")),
        ("--model graphrnn-dag", ("topo-kahn", "full", "graphrnn-dag", "citation-dag")),
        (
            "--model graphrnn-mlp --data citation-dag",
            ("topo", "band", "graphrnn-mlp", "citation-dag"),
        ),
    ],
)
def test_stages_left_out_are_chosen_and_printed(cli, flags, stages):
    notes = cli("fit", *flags.split(), *QUICK, "--out", "run").stderr
    stored = record()
    names = (stored[kind]["name"] for kind in ("orderer", "codec", "model"))
    assert (*names, stored["data"]["source"]) == stages
    assert f"orderer {stages[0]}, codec {stages[1]}" in notes
    assert not stored["split"]["test"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model graphrn-rnn", "Did you mean 'graphrnn-rnn'?"),
        ("--orderer tpoo", "Did you mean 'topo'?"),
        ("--data comunity-small", "community-small"),
        ("--model graphrnn-s -o model.hiden=3", "Did you mean 'model.hidden'?"),
        ("-o modle.hidden=3", "Did you mean 'model'?"),
        ("-o hidden=3", "has no stage"),
        ("-o model.hidden", "has no value"),
        ("--model graphrnn-s -o model.kernel=quick", "auto, fused or torch"),
        ("--steps 0", "training.steps"),
        ("--device gpu", "Choices: cpu, cuda"),
        ("--device cuda:99", "Use --device cpu"),
        ("--data cyclic.jsonl --orderer topo", "graph 2 has the cycle b -> c -> b"),
        ("--data cyclic.jsonl --codec band", "topological order, and does not get"),
        ("--data grid-small --orderer topo --model graphrnn-s", "This works: --orderer bfs"),
        ("--data grid-small --model graphrnn-dag", "needs directed acyclic graphs, but these are"),
        ("--data citation-dag --model ba", "needs undirected graphs"),
        ("--model frontier --codec band", "This works: --orderer"),
        ("--data empty.jsonl", "no graphs"),
        ("--metric degre", "Did you mean 'degree'?"),
        ("--require conected", "Did you mean 'connected'?"),
        ("--nodes 9:3", "N or MIN:MAX"),
        ("--temperature 0", "above 0"),
        ("--model graphrnn-s --class a", "has no --class. These do: frontier"),
        (
            "--model graphrnn-s -o training.learning_rate=1e9 -o training.weight_decay=9",
            "not finite",
        ),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_no_run(cli, flags, message):
    Path("empty.jsonl").touch()
    cycle = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "b")])
    ggen.write([nx.DiGraph([("a", "b")]), cycle], "cyclic.jsonl")
    result = cli("run", *flags.split(), "--out", "run", fails=True)
    assert message in result.stderr and result.stderr.count("Error:") == 1 and not result.stdout
    assert not Path("run").exists()


def test_a_config_file_gives_flags_and_options(cli):
    Path("run.toml").write_text(
        'data = "grid-small"\nsteps = 2\nbatch-size = 4\norderer = "dfs"\n'
        '[model]\nname = "graphrnn-mlp"\nhidden = 8\nlayers = 1\n'
    )
    cli("fit", "--config", "run.toml", "--steps", 3, "-o", "model.layers=2", "--out", "run")
    stored = record()
    assert (stored["orderer"]["name"], stored["model"]["name"]) == ("dfs", "graphrnn-mlp")
    assert (stored["training"]["steps"], stored["training"]["batch_size"]) == (3, 4)
    assert (stored["model"]["options"]["hidden"], stored["model"]["options"]["layers"]) == (8, 2)
    Path("run.toml").write_text("stpes = 2")
    assert "'steps'" in cli("fit", "--config", "run.toml", "--out", "other", fails=True).stderr


@pytest.mark.parametrize("model", ["graphrnn-rnn", "frontier"])
def test_a_seed_fixes_weights_and_samples(cli, model):
    for folder, seed in (("one", 1), ("two", 1), ("other", 2)):
        cli(
            "fit", "--data", "grid-small", "--model", model, *QUICK, "--seed", seed, "--out", folder
        )
        cli("sample", folder, "--count", 20, "--require", "none", "--out", f"{folder}.jsonl")
    for name in ("{}/model.safetensors", "{}.jsonl"):
        one, two, other = (Path(name.format(n)).read_bytes() for n in ("one", "two", "other"))
        assert one == two != other
    from_python = ggen.load("one").sample(20, require="none")
    assert list(map(content, from_python)) == list(map(content, ggen.read("one.jsonl")))


def test_nothing_is_overwritten_without_force(cli):
    cli("fit", "--model", "er", "--out", "run")
    cli("sample", "run", "--out", "samples.g6")
    assert "--force" in cli("fit", "--model", "ba", "--out", "run", fails=True).stderr
    assert "--force" in cli("sample", "run", "--out", "samples.g6", fails=True).stderr
    assert "not empty" in cli("fit", "--model", "ba", "--out", ".", fails=True).stderr
    assert record()["model"]["name"] == "er"
    cli("fit", "--model", "ba", "--out", "run", "--force")
    assert record()["model"]["name"] == "ba"


def test_quiet_and_json_print_the_result_alone(cli):
    result = cli(
        "run", "--model", "er", "--count", 30, "--json", "--quiet", "--protocol", "graphrnn"
    )
    assert json.loads(result.stdout)["protocol"] == "graphrnn" and "Data:" not in result.stderr


def test_a_model_that_ignores_labels_says_so(cli):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, "a", "label")
    ggen.write([graph] * 3, "labelled.jsonl")
    result = cli("fit", "--data", "labelled.jsonl", "--model", "graphrnn-s", *QUICK, "--out", "run")
    assert "ignores node labels" in result.stderr


@pytest.mark.parametrize("nodes", [(1, 1), (6, 7), (90, 90)])
def test_graphrnn_keeps_to_a_size(nodes):
    trained = ggen.fit("grid-small", model="graphrnn-rnn", steps=5, options={"model.hidden": 16})
    sizes = trained.sample(30, nodes=nodes, require="none").sizes
    assert len(sizes) == 30 and nodes[0] <= sizes.min() <= sizes.max() <= nodes[1]


def test_auto_fills_up_where_an_explicit_requirement_fails(caplog):
    trained = ggen.fit([nx.path_graph(200)] * 2, model="er")
    assert len(trained.sample(10)) == 10
    assert "10 of the 10 samples were kept without that check" in caplog.text
    with pytest.raises(ggen.GgenError, match=r"Only 0 of [\d,]+ draws were connected"):
        trained.sample(10, require="connected")


def test_auto_requires_nothing_of_disconnected_data():
    graphs = [nx.disjoint_union(nx.complete_graph(3), nx.empty_graph(4))] * 2
    assert not all(map(nx.is_connected, ggen.fit(graphs, model="er").sample(20)))


def test_twins_can_be_kept_together():
    graphs = [nx.cycle_graph(3 + index % 10) for index in range(100)]
    apart, together = (
        ggen.run(
            graphs, model="er", count=9, options={"split.twins_together": flag}
        ).model.record.split
        for flag in (False, True)
    )
    assert (apart.test_twins, together.test_twins, len(together.test)) == (20, 0, 20)


def test_options_in_a_configuration_file_must_be_a_table(cli):
    Path("run.toml").write_text('options = ["model.hidden=8"]')
    assert "[options]" in cli("fit", "--config", "run.toml", "--out", "run", fails=True).stderr
