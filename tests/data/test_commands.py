import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial.distance import pdist

import ggen
from ggen import OrdererSpec, hookimpl
from ggen.data import summary
from ggen.registry import plugins
from ggen.report.layout import lay_out
from ggen_plugins.codecs import widths
from strategies import graphs


def test_inspect(cli):
    chain, cycle = nx.path_graph("abcd", nx.DiGraph), nx.cycle_graph("xyz", nx.DiGraph)
    ggen.write([chain, chain.reverse(), cycle], "g.jsonl")
    found = json.loads(cli("inspect", "g.jsonl", "--json").stdout)
    assert (found["duplicates"], found["acyclic_graphs"], found["connected_graphs"]) == (1, 2, 3)
    assert "graph 3 has the cycle x -> y -> z -> x" in cli("inspect", "g.jsonl").stdout
    assert "topo" not in found["band_width"]
    assert summary.inspect([chain])["band_width"]["topo"] == 1


@pytest.mark.parametrize("text", ["", '{"n": 0, "edges": []}', '{"n": 1, "edges": []}\n' * 2])
def test_inspect_next_to_nothing(text, cli):
    Path("g.jsonl").write_text(text)
    assert f"{text.count('{')} undirected" in cli("inspect", "g.jsonl").stdout


def test_inspect_samples_large_sets(monkeypatch):
    monkeypatch.setattr(widths, "_ITEMS", 100)
    found = summary.inspect([nx.path_graph(4)] * 50)
    assert (found["band_width_among"], found["duplicates"]) == (9, 49)


def test_a_broken_orderer_does_not_break_inspect(cli, monkeypatch):
    class Broken:
        @hookimpl
        def ggen_orderers(self):
            yield OrdererSpec(name="raises", summary="", build=lambda _: 1 / 0)
            yield OrdererSpec(name="short", summary="", build=lambda _: lambda *_: np.arange(2))

    monkeypatch.setattr(plugins(), "entries", list(plugins().entries))
    plugins().add(Broken(), "a test")
    output = cli("inspect", "grid-small").stdout
    assert "'raises' failed: ZeroDivisionError" in output
    assert "'short' failed" in output
    assert re.search(r"\bbfs \d", output)


def test_labels_cannot_drive_the_terminal(cli):
    Path("g.jsonl").write_text(json.dumps({"n": 1, "edges": [], "labels": ["\x1b]0;x\x07"]}))
    assert r"'\x1b]0;x\x07'" in cli("inspect", "g.jsonl").stdout


def test_data_commands_need_no_torch_or_pandas(tmp_path):
    script = (
        "import sys; from ggen.cli import main;"
        f"main(['convert', 'grid-small', {str(tmp_path / 'g.csv')!r}], standalone_mode=False);"
        f"main(['inspect', {str(tmp_path / 'g.csv')!r}], standalone_mode=False);"
        "assert not {'torch', 'matplotlib', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_convert(cli):
    cli("convert", "citation-dag", "g.gml", "-o", "data.graphs=3")
    assert "--force" in cli("convert", "grid", "g.gml", fails=True).stderr
    assert "--lossy" in cli("convert", "g.gml", "g.g6", fails=True).stderr
    cli("convert", "g.gml", "g.g6", "--undirected")
    cli("convert", "g.gml", "SET", "--format", "tu")
    cli("convert", "SET", "each/", "--to", "dot")
    assert np.array_equal(ggen.read("each").indices, ggen.read("g.gml").indices)


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_draw(kind, start, cli):
    arguments = ("draw", "grid-small", "citation-dag", "--count", 2, "--out", f"g.{kind}")
    cli(*arguments)
    assert Path(f"g.{kind}").read_bytes().startswith(start)
    assert "--force" in cli(*arguments, fails=True).stderr
    assert ".png" in cli("draw", "grid", "--out", "g.bmp", fails=True).stderr


def test_text_in_a_picture_stays_text(cli):
    graph = nx.DiGraph([("<script>", r"$\frac$", {"label": "--><script>"})], **{"class": "$^$"})
    nx.set_node_attributes(graph, {"<script>": "_x\x07", r"$\frac$": "東"}, "label")
    ggen.write([graph, nx.DiGraph()], "$^$.jsonl")
    cli("draw", "$^$.jsonl", "--out", "g.svg")
    tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse("g.svg").iter()}
    assert "path" in tags
    assert "script" not in tags


@settings(max_examples=40)
@given(graphs("dag") | graphs("directed") | graphs())
def test_layouts_keep_nodes_apart_and_dags_pointing_down(graph):
    nodes, edges = lay_out(ggen.read(graph))
    assert ((nodes >= -1e-9) & (nodes <= 1 + 1e-9)).all()
    assert (pdist(nodes) > 0.02).all()
    assert len(edges) == graph.size()
    if nx.is_directed_acyclic_graph(graph):
        assert all((np.diff(line[:, 1]) < 0).all() for line in edges)
