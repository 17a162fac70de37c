"""Sources, direction, options, cutting and limits."""

import gzip
import pickle

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen import GgenError
from ggen.data import limits, read_splits, resolved_options
from strategies import content


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        # Whether the graphs are directed: by default, for a topological order, with each flag.
        ("g.edges", "a b\n", (False, True, True, False)),
        ("g.jsonl", '{"n": 2, "edges": [[0, 1]]}', (False, False, True, False)),
        ("g.csv", ",a,b\na,0,1\nb,1,0\n", (False, False, True, False)),
        ("g.dot", "graph { a -- b }", (False, False, False, False)),
        ("g.dot", "digraph { a -> b }", (True, True, True, False)),
    ],
)
def test_direction(name, text, expected, tmp_path):
    (tmp_path / name).write_text(text)
    ways = ({}, {"assume_directed": True}, {"directed": True}, {"directed": False})
    found = (read_splits(tmp_path / name, options={"cut": "whole"}, **way) for way in ways)
    assert tuple(splits.train.directed for splits in found) == expected


def test_mixed_directions_name_both_lines(read_text):
    text = '{"n": 2, "edges": [[0, 1]], "directed": true}\n{"n": 2, "edges": [[0, 1]]}\n'
    with pytest.raises(GgenError, match=r"directed graphs \(g.jsonl, line 1\).*line 2"):
        read_text("g.jsonl", text)
    assert read_text("g.jsonl", text, directed=False).edge_count == 2


def test_encodings(read_text):
    text = "Москва Омск\n"
    assert set(read_text("g.edges", text.encode("cp1251"), encoding="cp1251")[0]) == set(
        text.split()
    )
    with pytest.raises(GgenError, match='encoding="utf-16-le"'):
        read_text("g.edges", "a b\n".encode("utf-16-le"))
    with pytest.raises(GgenError, match=r"line 2.*not utf-8"):
        read_text("g.edges", b"a b\n\xe9 b\n", encoding="utf-8")
    with pytest.raises(GgenError, match="is unknown"):
        read_text("g.edges", text, encoding="klingon")


def test_a_folder_brings_its_split(tmp_path, notes):
    ggen.write([nx.path_graph(2)] * 3, tmp_path / "Train.g6")
    ggen.write([nx.path_graph(3)] * 2, f"{tmp_path}/val/", format="gml")
    ggen.write(nx.path_graph(4), tmp_path / "test.jsonl.gz")
    ggen.write(nx.path_graph(5), tmp_path / "samples.g6")
    assert [part.sizes.tolist() for part in read_splits(tmp_path)] == [[2, 2, 2], [3, 3], [4]]
    assert "samples.g6" in notes.text
    assert len(ggen.read(tmp_path)) == 6
    assert len(ggen.read(tmp_path, options={"split": "val"})) == 2
    ggen.write(nx.path_graph(4), tmp_path / "train.s6")
    with pytest.raises(GgenError, match="each claim to be the train split"):
        ggen.read(tmp_path)


def test_a_folder_of_files_in_natural_order(tmp_path):
    for size, suffix in ((10, "csv"), (9, "edges"), (2, "graphml.gz")):
        ggen.write(nx.path_graph(size), tmp_path / f"g{size}.{suffix}")
    for other in ("README.txt", ".DS_Store", "plot.png"):
        (tmp_path / other).write_text("no graph")
    assert ggen.read(tmp_path).sizes.tolist() == [2, 9, 10]


def test_names_and_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GgenError, match="Did you mean 'grid-small'"):
        ggen.read("grid-smal")
    with pytest.raises(GgenError, match=r"no file or folder 'g.csv'"):
        ggen.read("g.csv")
    ggen.write(nx.path_graph(2), "grid-small/samples.jsonl")
    assert len(ggen.read("grid-small")) == 1
    (tmp_path / "grid-small/run.json").write_text("{}")
    assert (len(ggen.read("grid-small")), len(ggen.read("./grid-small"))) == (25, 1)


def test_options():
    assert len(ggen.read("tree", options={"graphs": "3"})) == 3
    resolved = resolved_options("tree", options={"cut-count": "9"})
    assert (resolved["cut_count"], resolved["graphs"]) == (9, None)
    assert len(ggen.read("tree", options=resolved)) == 200
    with pytest.raises(GgenError, match=r"Did you mean 'data.node_label'"):
        ggen.read("tree", options={"node_lable": "x"})


def test_labels_can_be_left_out(read_text):
    text = '{"n": 1, "edges": [], "labels": [5], "op": ["x"]}'
    assert read_text("g.jsonl", text).node_labels.texts() == ["5"]
    assert read_text("g.jsonl", text, node_label="op").node_labels.texts() == ["x"]
    assert read_text("g.jsonl", text, node_label="none").node_labels is None


def test_training_needs_many_graphs(notes):
    with pytest.raises(GgenError, match=r"single graph of 9 nodes.*data.cut.: .ego"):
        read_splits(nx.path_graph(9))
    with pytest.raises(GgenError, match=r"cycle a -> b -> c -> a.*data.cut.: .ego"):
        read_splits(nx.cycle_graph("abc", nx.DiGraph), assume_directed=True)
    with pytest.raises(GgenError, match="no graphs"):
        read_splits([])
    assert len(read_splits({"train": nx.path_graph(3), "test": nx.path_graph(2)}).train) == 1
    assert "training split is one graph" in notes.text


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("way", ["ego", "walk"])
def test_cut_gives_connected_induced_subgraphs(way, directed):
    whole = nx.relabel_nodes(nx.gnm_random_graph(300, 500, 1, directed), lambda node: f"n{node}")
    for number, attributes in enumerate((*whole.nodes.values(), *whole.edges.values())):
        attributes["label"] = str(number % 5)
    options = {"cut": way, "cut_count": 40, "cut_min_nodes": 6, "cut_max_nodes": 15}
    pieces = read_splits(whole, options=options).train
    assert len(pieces) == 40
    plain = whole.to_undirected()
    for piece in pieces:
        assert 6 <= len(piece) <= 15
        assert content(piece) == content(whole.subgraph(piece))
        assert nx.is_connected(piece.to_undirected())
        if way == "ego":
            assert any(set(nx.ego_graph(plain, node, 2)) == set(piece) for node in piece)
    assert ggen.read(whole, options=options).names.tolist() == pieces.names.tolist()
    assert ggen.read(whole, options=options, seed=1).names.tolist() != pieces.names.tolist()


def test_a_cut_that_finds_nothing_says_what_to_change():
    with pytest.raises(GgenError, match=r"no ego network of radius 2.*data.cut.: .walk"):
        ggen.read(nx.star_graph(100), options={"cut": "ego"})


def _doubling_tuples():
    # (), and then fifty times (t, t), as the key of a dict.
    return b"\x80\x02})" + b"2\x86" * 50 + b"K\x01s."


def _repeating_lists():
    value = []
    for _ in range(60):
        value = [value, value]
    return pickle.dumps(value)


_GROUP = "{" + " ".join(map(str, range(3000))) + "}"
PAST_A_LIMIT = {
    "nodes.jsonl": '{"n": 3000000000, "edges": []}',
    "sum.jsonl": '{"n": 30000000, "edges": []}\n' * 2,
    "nodes.s6": ":~~~~~~~~",
    "nodes.mtx": "%%MatrixMarket matrix coordinate pattern general\n9999999999 9999999999 0\n",
    "deep.jsonl": '{"n": 1, "edges": ' + "[" * 100_000,
    "deep.json": "[" * 100_000,
    "deep.gml": "graph [ " * 1000,
    "deep.dot": "graph " + "{" * 1000,
    "deep.graphml": "<graphml>" + "<a>" * 1000,
    "product.dot": f"graph {{ {_GROUP} -- {_GROUP} }}",
    "tuples.pkl": _doubling_tuples(),
    "lists.pkl": _repeating_lists(),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_limits(name, read_text):
    with pytest.raises(GgenError, match="the limit"):
        read_text(name, PAST_A_LIMIT[name])


def test_limit_on_decompressed_size(read_text, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 2**20)
    with pytest.raises(GgenError, match="limit of 1 MiB"):
        read_text("g.edges.gz", gzip.compress(b"1 2\n" * 2**19))
    with pytest.raises(GgenError, match="cut short"):
        read_text("g.edges.gz", gzip.compress(b"1 2\n")[:-5])


def test_two_spellings_of_an_accent_are_one_label(read_text):
    text = '{"n": 2, "edges": [], "labels": ["\u00e9", "e\u0301"]}'
    assert read_text("g.jsonl", text).node_labels.vocabulary == ("\u00e9",)


def test_two_mode_data(read_text, tmp_path):
    graphs = read_text("g.csv", "user,film,rating\n1,1,5\n1,2,3\n2,1,4\n", two_mode=True)
    assert sorted(graphs[0].edges(data="rating")) == [
        ("left:1", "right:1", 5),
        ("left:1", "right:2", 3),
        ("left:2", "right:1", 4),
    ]
    assert graphs.node_labels.texts() == ["left", "left", "right", "right"]
    matrix = ggen.read(np.array([[1, 1, 0], [0, 0, 1]]), options={"two_mode": True})
    assert list(matrix[0].edges) == [(0, 2), (0, 3), (1, 4)]
    assert matrix.node_labels.texts() == ["left"] * 2 + ["right"] * 3


@pytest.mark.parametrize("suffix", ["jsonl", "graphml", "g6"])
def test_two_mode_leaves_samples_alone(suffix, tmp_path):
    # A command that scores samples reads them with the options of the reference.
    ggen.write(nx.path_graph(4), path := tmp_path / f"samples.{suffix}")
    assert ggen.read(path, options={"two_mode": True}).node_count == 4


@pytest.mark.parametrize("directed", [False, True])
def test_isolated_nodes_can_be_dropped(directed):
    graphs = [nx.gnp_random_graph(9, 0.12, seed, directed) for seed in range(5)]
    graphs = [nx.relabel_nodes(graph, lambda node: f"n{node}") for graph in graphs]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: node.upper() for node in graph}, "label")
    found = ggen.read(graphs, options={"isolated": "drop"})
    for graph in graphs:
        graph.remove_nodes_from(list(nx.isolates(graph)))
    assert list(map(content, found)) == list(map(content, graphs))


def test_padding_is_pointed_out():
    padded = np.stack([np.pad(1 - np.eye(size), (0, 5 - size)) for size in (2, 3, 5)])
    assert any('"data.isolated": "drop"' in note for note in ggen.inspect(padded)["notes"])
    assert ggen.read(padded, options={"isolated": "drop"}).sizes.tolist() == [2, 3, 5]
