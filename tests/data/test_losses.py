"""Nothing is lost without --lossy, and no output takes the place of an input."""

import shutil
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen import GgenError, GgenWarning
from ggen.data import protect_inputs

GRAPHML = '<graphml><graph edgedefault="directed"><node id="a">{}</node></graph></graphml>'
GEXF = '<gexf><graph><nodes><node id="a">{}</node></nodes></graph></gexf>'
WORKFLOW = """{"workflow": {"specification": {"tasks": [{"id": "a"}]},
    "execution": {"tasks": [{"id": "a", RUN}]}}}"""
LOSSES = {
    "column 'weight'": ("g.csv", "source,target,weight\na,b,2\n", "out.g6"),
    "1 loop": ("g.edges", "a a\na b\n", "out.jsonl"),
    "other values of 1 repeated": ("g.csv", "source,target,w\na,b,1\na,b,2\n", "out.jsonl"),
    "1 pair of opposite edges": ("g.edges", "a b\nb a\nb c\n", "out.jsonl"),
    "infinite values of 'cap'": ("g.csv", "source,target,cap\na,b,inf\nb,c,1\n", "out.jsonl"),
    "ports": ("g.graphml", GRAPHML.format('<port name="p"/>'), "out.jsonl"),
    "nesting": ("g.graphml", GRAPHML.format('<graph><node id="b"/></graph>'), "out.jsonl"),
    "spells": ("g.gexf", GEXF.format('<spells><spell start="1"/></spells>'), "out.jsonl"),
    "hierarchy": ("g.gexf", GEXF.format('<nodes><node id="b"/></nodes>'), "out.jsonl"),
    "key 'groups'": ("g.json", '{"nodes": [1], "edges": [], "groups": [[1]]}', "out.jsonl"),
    "commands": ("g.json", WORKFLOW.replace("RUN", '"command": {"program": "x"}'), "out.jsonl"),
}
REMARKS = [
    ("g.edges", "# From the survey of 1977\na b\n"),
    ("g.edges", "a b # doubtful\nb c\n"),
    ("g.csv", "Our friendships\nsource,target\na,b\n"),
    ("g.csv", "source,target,w\na,b,1\nTotal,,1\n"),
    ("g.csv", "source,target,to check\na,b,\n"),
    ("g.dot", "graph { a -- b /* doubtful */ }"),
    ("g.dot", "graph { subgraph cluster_x { a } }"),
    ("g.gml", 'Creator "Ann" graph [ node [ id 1 ] ]'),
    ("g.graphml", GRAPHML.format("<!-- doubtful -->")),
    ("g.graphml", GRAPHML.format("<desc>doubtful</desc>")),
    ("g.graphml", GRAPHML.format('<data key="d"><Fill color="red"/></data>')),
    ("g.json", '{"about": "a survey", "graph": {"nodes": [1], "edges": []}}'),
    ("g.json", WORKFLOW.replace("RUN", '"executedAt": "2020-01-01"')),
    ("g.net", "Our friendships\n*Vertices 2\n*Edges\n1 2\n"),
]


@pytest.mark.parametrize("lost", LOSSES)
def test_every_loss_needs_lossy(lost, cli):
    name, text, out = LOSSES[lost]
    Path(name).write_text(text)
    message = cli("convert", name, out, fails=True).stderr
    assert lost in message and "--lossy" in message
    with pytest.raises(GgenError, match=lost):
        ggen.write(name, out)
    assert not Path(out).exists()
    assert cli("convert", name, out, "--lossy", "--quiet").stderr


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("source,target,w\na,b,1\na,b,1\n", ()),
        ("source,target\na,b\nb,a\n", ("--undirected",)),
        ("source,target,w\na,b,1\nb,a,2\n", ("--directed",)),
        ("source,target,w\na,b,1\na,b,2\n", ("-o", "data.columns=none")),
    ],
)
def test_what_is_no_loss(text, flags, cli):
    Path("g.csv").write_text(text)
    cli("convert", "g.csv", "out.jsonl", *flags)
    assert ggen.read("out.jsonl").node_count == 2


def test_losses_of_python_objects(tmp_path):
    parallel = nx.MultiGraph([(0, 1, {"label": "a"}), (0, 1, {"label": "b"})])
    split = {"train": nx.path_graph(2), "test": nx.path_graph(3)}
    for value, lost in ((nx.Graph([(0, 0)]), "loop"), (parallel, "other values"), (split, "split")):
        with pytest.raises(GgenError, match=f"{lost}.*lossy=True"):
            ggen.write(value, tmp_path / "out.jsonl")
        with pytest.warns(GgenWarning, match=lost):
            ggen.write(value, tmp_path / "out.jsonl", lossy=True)
        (tmp_path / "out.jsonl").unlink()
    ggen.write(nx.petersen_graph(), tmp_path / "named.g6")


def test_python_is_warned_once_and_the_command_line_is_not_warned(cli):
    Path("g.edges").write_text("a a\na b\n")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert cli("convert", "g.edges", "g.gml", "--lossy").stderr.count("removed 1 loop") == 1
        assert not caught
        ggen.read("g.edges")
    assumed, lost = caught
    assert "read as undirected" in str(assumed.message) and "1 loop" in str(lost.message)
    assert (lost.category, lost.filename) == (GgenWarning, __file__)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("source,target\na,a\na,b\n", ("--lossy",)),
        ("source,target,w\na,b,2\n", ("-o", "data.columns=none")),
        ("source,target\na,b\n", ("--to", "graph6", "--lossy")),
    ],
)
def test_a_file_is_never_rewritten_with_a_loss(text, flags, cli):
    Path("g.csv").write_text(text)
    Path("link.csv").symlink_to("g.csv")
    for out in ("g.csv", "link.csv"):
        assert "in place" in cli("convert", "g.csv", out, "--force", *flags, fails=True).stderr
    assert Path("g.csv").read_text() == text


@pytest.mark.parametrize(("name", "text"), REMARKS)
def test_a_remark_needs_no_lossy_but_is_never_overwritten(name, text, cli):
    Path(name).write_text(text)
    cli("convert", name, "out.jsonl")
    assert "in place" in cli("convert", name, name, "--force", "--lossy", fails=True).stderr
    assert Path(name).read_text() == text


def test_other_saved_variables_are_a_loss(cli):
    np.savez("g.npz", adj=1 - np.eye(3), eigenvalues=np.ones(7))
    assert "eigenvalues" in cli("convert", "g.npz", "out.jsonl", fails=True).stderr
    cli("convert", "g.npz", "out.jsonl", "-o", "data.variable=adj")
    cli("convert", "g.npz", "g.npz", "--force", "-o", "data.variable=adj", fails=True)


@pytest.mark.parametrize(
    "suffix",
    ["edges", "csv", "dot", "gml", "gexf", "graphml", "json", "mtx", "net", "npz", "parquet"],
)
def test_what_ggen_wrote_may_be_rewritten(suffix, cli):
    ggen.write(nx.DiGraph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]), f"g.{suffix}")
    cli("convert", f"g.{suffix}", f"g.{suffix}", "--force")
    assert ggen.read(f"g.{suffix}")[0].size("weight") == 5


def test_a_file_may_be_rewritten_whole(cli):
    Path("g.csv").write_text("from;to;km\na;b;1,5\n")
    cli("convert", "g.csv", "g.csv", "--force")
    assert ggen.read("g.csv")[0].edges["a", "b"] == {"km": 1.5}


def test_no_output_replaces_or_shadows_an_input(cli):
    ggen.write([nx.path_graph(3)] * 2, "plain/", format="gml")
    ggen.write(nx.path_graph(3), "split/train.g6")
    ggen.write(nx.path_graph(3), "split/test.g6")
    ggen.write(nx.path_graph(3), "g.svg", format="gml")
    before = sorted(Path().rglob("*"))
    for command in (
        ("convert", "plain", "plain/", "--to", "gml"),
        ("convert", "plain/graph-000001.gml", "plain/", "--to", "gml"),
        ("convert", "plain", "plain/all.jsonl"),
        ("convert", "split", "split/test.g6", "-o", "data.split=train"),
        ("convert", "split", "split/val.jsonl", "--lossy"),
        ("convert", "grid-small", "grid-small/", "--to", "gml"),
        ("draw", "g.svg", "--format", "gml", "--out", "g.svg"),
    ):
        assert "the input" in cli(*command, "--force", fails=True).stderr
    assert sorted(Path().rglob("*")) == before
    ggen.write(nx.path_graph(3), "outer/inner/g.g6")
    for out in ("plain/run.json", "split/val/run.json", "outer/run/run.json"):
        with pytest.raises(GgenError, match="the input"):
            protect_inputs([out.partition("/")[0]], out)
    protect_inputs(["plain", "split", None], "plain/a.png", "plain/run/run.json", "split/all.g6")


@pytest.mark.parametrize(
    ("format", "other"),
    [("tables", "pledges.csv"), ("tables", "old_nodes.csv"), ("gml", "graph-1st.gml")],
)
def test_force_deletes_only_what_ggen_writes(format, other, tmp_path):
    ggen.write(nx.path_graph(3), f"{tmp_path}/out/", format=format)
    (tmp_path / "out" / other).write_text("kept")
    with pytest.raises(GgenError, match=other):
        ggen.write(nx.path_graph(4), tmp_path / "out", format=format, force=True)
    assert (tmp_path / "out" / other).read_text() == "kept"


def test_force_leaves_another_tu_set_and_replaces_its_own(tmp_path):
    ggen.write(nx.Graph([(0, 1, {"label": "x"})]), tmp_path / "A", format="tu")
    shutil.copytree(tmp_path / "A", tmp_path / "B")
    with pytest.raises(GgenError, match="holds A_"):
        ggen.write(nx.path_graph(4), tmp_path / "B", format="tu", force=True)
    assert ggen.read(tmp_path / "B").node_count == 2
    ggen.write(nx.path_graph(4), tmp_path / "A", format="tu", force=True)
    assert ggen.read(tmp_path / "A").edge_labels is None
