"""The command, the Python API, the table and plugins."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen import registry
from ggen.evaluation import Scorer, metric_names, print_table, score_table
from ggen.graphs import Labels
from ggen.graphs.networkx import from_networkx
from ggen.registry import plugins
from ggen.specs.metrics import METRIC_KINDS
from ggen.testing.specimens import with_numbers

PLUGIN = """
import numpy as np
from ggen import CheckSpec, MetricSpec, Options, ProtocolRow, ProtocolSpec, hookimpl

class Scale(Options, frozen=True):
    by: float = 1.0

@hookimpl
def ggen_metrics():
    size = lambda options: lambda graphs: graphs.sizes * options.by
    yield MetricSpec(name="size", summary="", options=Scale, build=size)
    yield MetricSpec(name="broken", summary="", build=lambda o: lambda g: np.full(len(g), np.nan))
    yield CheckSpec(name="small", summary="", build=lambda o: lambda g: g.sizes < 15)
    rows = [ProtocolRow("size", {"by": 2}), ProtocolRow("broken"), ProtocolRow("validity")]
    yield ProtocolSpec(name="mine", summary="", rows=rows, comparison={"kernel": "laplace"})
"""


@pytest.fixture
def files(tmp_path, random_graphs):
    for seed, name in enumerate(("real", "fake", "train")):
        ggen.write(random_graphs(10, seed, size=12 + (name == "fake")), tmp_path / f"{name}.jsonl")
    ggen.write(random_graphs(5, directed=True), tmp_path / "directed.jsonl")
    return "real.jsonl", "fake.jsonl"


def test_json_is_strict_and_equals_the_python_result(cli, files):
    flags = ("--train", "train.jsonl", "--permutations", 19, "--json")
    printed = json.loads(cli("evaluate", *files, *flags).stdout)
    result = ggen.evaluate(*files, train="train.jsonl", permutations=19)
    assert printed == json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert printed["protocol"] == "standard"
    for name in ("degree", "clustering", "orbit", "spectral"):
        entry = printed["metrics"][name]
        assert entry["interval"][0] <= entry["value"] <= entry["interval"][1]
        assert isinstance(entry["floor"], float)
        assert 0 < entry["p_value"] <= 1
        assert entry["settings"]["estimator"] == "unbiased"
    assert pickle.loads(pickle.dumps(result)) == result


def test_every_listed_metric_works_alone(cli, random_graphs):
    listed = json.loads(cli("list-plugins", "--kind", "metric", "--json").stdout)
    assert sorted(row["name"] for row in listed if row["status"] == "ok") == sorted(metric_names())
    graphs = ggen.read(random_graphs(6, directed=True, labelled=True))
    graphs = with_numbers(replace(graphs, classes=Labels.of("aabbcc")))
    for name in (n for n in metric_names() if not plugins().find(METRIC_KINDS, n).extra):
        assert list(ggen.evaluate(graphs, graphs, metrics=[name]).metrics) == [name]


def test_metrics_replace_or_extend_the_protocol(cli, files):
    def scores(*flags):
        output = cli("evaluate", *files, "--protocol", "gran", "--json", *flags).stdout
        return json.loads(output)["metrics"]

    assert list(scores("--metric", "orbit,tree", "--metric", "nodes")) == ["orbit", "tree", "nodes"]
    assert list(scores("--metric", "+wavelet")) == [*scores(), "wavelet"]
    settings = scores("-o", "clustering.sigma=0.5", "-o", "clustering.bins=10")["clustering"][
        "settings"
    ]
    assert (settings["sigma"], settings["bins"], settings["distance"]) == (0.5, 10, "tv")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--metric degre", "Did you mean 'degree'"),
        ("--protocol grann", "Did you mean 'gran'"),
        ("--metric in-degree", "needs directed graphs"),
        ("--metric node-labels", "needs node labels"),
        ("-o degree.sigm=1", "Did you mean 'degree.sigma'"),
        ("-o degree.sigma=0", "Bad value '0'"),
        ("-o degree.sigma=nan", "Bad value"),
        ("-o orbit.distance=emd", "not a histogram"),
        ("-o wavelet.sigma=1", "--metric +wavelet"),
        ("-o validity.checks=planer", "Did you mean 'planar'"),
        ("--train directed.jsonl", "--undirected"),
    ],
)
def test_mistakes_get_one_message(cli, files, flags, words):
    assert words in cli("evaluate", *files, *flags.split(), fails=True).stderr


def test_directed_against_undirected_is_refused_and_the_remedy_works(cli, files):
    assert "--undirected" in cli("evaluate", "directed.jsonl", files[1], fails=True).stderr
    assert "degree" in cli("evaluate", "directed.jsonl", files[1], "--undirected").stdout


def test_one_graph_on_a_side_is_scored_with_the_biased_estimator(random_graphs):
    result = ggen.evaluate(random_graphs(5), random_graphs(1, seed=1))
    assert result["degree"].settings["estimator"] == "biased"
    assert result["degree"].interval is None
    assert "detection" in result.left_out
    assert "Too few graphs" in str(result)
    assert not ggen.evaluate(random_graphs(100), random_graphs(100), metrics="nodes").warnings


@pytest.mark.parametrize("columns", [1, 3, 7])
def test_the_table_fits_80_columns_with_every_digit(random_graphs, capsys, columns):
    scorer = Scorer(random_graphs(10), train=random_graphs(10, 1), permutations=9)
    titles = ["[red]\x1b[2J", *(f"model-{n}" for n in range(1, columns))]
    results = {title: scorer.score(random_graphs(10, 2 + n)) for n, title in enumerate(titles)}
    print_table(results, width=80)
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 80
    assert "[red]\\x1b[2J" in text
    for result in results.values():
        assert f"{result['orbit'].value:.5f}" in text
        assert f"{result['orbit'].floor:.5f}" in text


def test_an_option_of_a_data_set_goes_to_it_alone(files, tmp_path):
    samples = tmp_path / files[1]
    result = ggen.evaluate("tree", samples, options={"data.graphs": 12}, metrics="nodes")
    assert result.graphs == {"reference": 12, "generated": 10}
    with pytest.raises(ggen.GgenError, match="Unknown option"):
        ggen.evaluate(samples, samples, options={"data.graphs": 12})


def test_a_remark_on_one_column_names_it(random_graphs):
    scorer, samples = Scorer(random_graphs(5, labelled=True)), random_graphs(5, 1, labelled=True)
    results = {"mine": scorer.score(samples), "bare": scorer.score(ggen.read(samples).unlabelled())}
    notes = score_table(results).notes
    assert any(note.startswith("bare: Generated graphs without") for note in notes)
    assert any(note.startswith("Too few graphs") for note in notes)


def test_a_plugin_adds_a_descriptor_a_check_and_a_protocol(cli, files, tmp_path, request):
    registry.plugins.cache_clear()
    request.addfinalizer(registry.plugins.cache_clear)
    (tmp_path / "mine.py").write_text(PLUGIN)
    flags = ("--plugin", "mine.py", "--protocol", "mine", "-o", "size.estimator=biased", "--json")
    result = json.loads(cli("evaluate", *files, *flags).stdout)
    settings = result["metrics"]["size"]["settings"]
    assert [settings[key] for key in ("by", "sigma", "kernel")] == [2, 20, "laplace"]
    assert settings["estimator"] == "biased"
    assert "small" in result["metrics"]["validity"]["settings"]["checks"]
    assert "not finite" in result["left_out"]["broken"]


def test_the_command_imports_neither_torch_nor_networkx(files, tmp_path):
    code = (
        f"import sys; from ggen.cli import main; main(['evaluate', *{files}], "
        "standalone_mode=False); assert not {'torch', 'networkx', 'sknetwork'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)


def test_a_multigraph_keeps_the_first_of_parallel_edges_and_reports_the_rest(caplog):
    graph = nx.MultiGraph([(0, 1, {"label": "a"}), (1, 0, {"label": "b", "cost": 1}), (1, 1)])
    batch = from_networkx([graph, nx.path_graph(2)])
    assert [list(each.edges(data="label")) for each in batch] == [[(0, 1, "a")], [(0, 1, "")]]
    assert "removed 1 loop and 1 repeated edge" in caplog.text
    assert list(from_networkx([graph]).edge_data) == ["cost"]


def test_padded_matrices_are_noticed_and_the_remedy_works(cli, tmp_path):
    graphs = ggen.read("community-small", options={"graphs": 40})
    matrices = np.zeros((40, 24, 24), np.int8)
    for matrix, graph in zip(matrices, graphs, strict=True):
        matrix[: len(graph), : len(graph)] = nx.to_numpy_array(graph)
    np.save(tmp_path / "padded.npy", matrices)
    ggen.write(graphs, tmp_path / "real.g6")
    assert "data.isolated=drop" in cli("evaluate", "real.g6", "padded.npy").stdout
    assert "data.isolated" not in cli("evaluate", "padded.npy", "padded.npy").stdout
    mended = cli("evaluate", "real.g6", "padded.npy", "-o", "data.isolated=drop", "--json").stdout
    assert json.loads(mended) == json.loads(cli("evaluate", "real.g6", "real.g6", "--json").stdout)
    padded = ggen.read(tmp_path / "padded.npy")
    result = ggen.evaluate(graphs, padded, options={"data.isolated": "drop"})
    assert result.to_dict() == json.loads(mended)


def test_the_command_states_its_subsample(cli, files):
    assert "use 4 of the reference" in cli("evaluate", *files, "--most-graphs", 4).stdout


def test_nodes_that_are_isolated_by_chance_are_no_padding(random_graphs):
    result = ggen.evaluate([nx.path_graph(12)], random_graphs(100, density=0.1), metrics="degree")
    assert "isolated" not in str(result)
