"""Pajek, METIS, DIMACS and the other formats that list nodes and edges line by line."""

import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import ggen
from ggen import GgenError

PATH = [(0, 1), (1, 2)]
SAMPLES = Path(__file__).parent / "listings"


def values(graphs, level):
    return {name: column.tolist() for name, column in graphs.columns(level).items()}


def attributed(directed):
    graph = nx.gnp_random_graph(12, 0.3, 3, directed)
    for number, (_, _, data) in enumerate(graph.edges(data=True)):
        data.update(weight=number / 4, kind=f"kind {number % 3}")
    nx.set_node_attributes(graph, {node: {"x": node / 8, "y": -1.0, "team": "é"} for node in graph})
    return nx.relabel_nodes(graph, "node {}".format)


@pytest.mark.parametrize("directed", [False, True])
def test_pajek_agrees_with_networkx(directed, tmp_path):
    graph = attributed(directed)
    nx.write_pajek(graph, tmp_path / "theirs.net")
    assert nx.utils.graphs_equal(ggen.read(tmp_path / "theirs.net")[0], graph)
    ggen.write(graph, tmp_path / "ours.net")
    found = type(graph)(nx.read_pajek(tmp_path / "ours.net"))
    assert nx.to_dict_of_dicts(found) == nx.to_dict_of_dicts(graph)
    assert all(data.items() <= found.nodes[node].items() for node, data in graph.nodes.items())


def test_the_fillers_of_networkx_in_pajek_are_no_columns(tmp_path):
    nx.write_pajek(nx.path_graph(3), tmp_path / "g.net")
    assert ggen.read(tmp_path / "g.net").schema == ()


def test_pajek_sections(named_edges):
    graphs = ggen.read(SAMPLES / "lists.net")
    assert named_edges(graphs) == ["3>c", "4>c", "a b>c", "c>3", "c>4"]
    assert graphs[0].nodes["a b"] == {"x": 0.1, "y": 0.2, "shape": "box", "ic": "Red", "k": 1}
    edge = {"weight": 0.5, "c": "Blue", "time": "[1-5]", "relation": "likes"}
    assert graphs[0].edges["a b", "c"] == edge
    assert graphs[0].edges["c", "3"] == {"weight": 1}


@pytest.mark.parametrize(
    ("name", "text", "directed"),
    [
        ("g.net", "A title\n*vertices 4\n*arcs\n*edges\n1 2\n2 3\n", False),
        ("g.txt", "*Vertices 4\n*Arcslist\n1 2\n2 3\n4\n*Edges\n", True),
        ("g.net", "*Vertices 4\n*Matrix\n0 1 0 0\n1 0 1 0\n0 1 0 0\n0 0 0 0\n", False),
        ("g.graph", "4 2\n2\n1 3\n2\n\n", False),
        ("g.graph", "4 2\n2\n% c\n1 3\n2", False),
        ("g.txt", "4 2\n2\n1 3\n2\n\n", False),
        ("g.txt", "c c\np edge 4 4\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n", False),
        ("g.gr", "p tw 4 2\n1 2\n2 3\n", False),
        ("g.gr", "p sp 4 2\na 1 2 1\na 2 3 1\n", True),
        ("g.data", "t 4 2\nv 0 1 1\nv 1 1 2\nv 2 1 1\nv 3 1 0\ne 0 1\ne 1 2\n", False),
        ("g.txt", "4 2\n1 2 1\n2 3 1\n", False),
        ("g.txt", "4\n2\n0 1\n1 2\n", False),
        ("g.txt", "4 4 2\n1 2\n2 3\n", False),
        ("g.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 2\n2 1\n3 2\n", False),
        ("g.tsv", "% asym unweighted\n% 2 4 4\n1\t2\n2\t3\n", True),
    ],
)
def test_a_path_and_a_lone_node(name, text, directed, read_text):
    graphs = read_text(name, text)
    assert (graphs.sizes.tolist(), graphs.directed) == ([4], directed)
    assert list(zip(*graphs.edges()[:2], strict=True)) == PATH


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "weights.metis",
            ({"size": [1, 2, 3], "weight": [[4, 5], [0, 0], [1, 1]]}, {"weight": [7, 8]}, {}),
        ),
        ("flow.max", ({"terminal": ["s", None, "t"]}, {"capacity": [4, 5]}, {})),
        (
            "two.gspan",
            (
                {"node_label": ["C", "O", "N"]},
                {"edge_label": ["1"]},
                {"graph_id": [5, 6], "support": [2, 3]},
            ),
        ),
        ("tabs.sif", ({}, {"edge_label": ["pp", "pp"]}, {})),
        (
            "sets.txt",
            (
                {"node_label": ["5", "6", "5"], "attributes": [0.5, 1.5, 2]},
                {},
                {"graph_class": ["0", "1"]},
            ),
        ),
        ("g.rudy", ({}, {"weight": [-1, 1]}, {})),
        ("g.gdf", ({"size": [1, 2]}, {}, {})),
        ("g.tgf", ({"label": ["first node", None]}, {"label": ["an edge"]}, {})),
        ("g.lgl", ({}, {"weight": [1.5, None]}, {})),
    ],
)
def test_columns(name, expected):
    graphs = ggen.read(SAMPLES / name)
    assert tuple(values(graphs, level) for level in ("node", "edge", "graph")) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "line 3.*outside 1 to 2"),
        ("g.net", "*Vertices 2\n1 New York\n", "line 2.*quotes"),
        ("g.net", "*Vertices 2\n1 a\n1 b\n", "line 3.*twice"),
        ("g.net", "*Vertices 2\n*Edgse\n1 2\n", "line 2.*no section"),
        ("g.net", "*Vertices 99999999999\n", "limit"),
        ("g.net", "a b\n", 'format="edges"'),
        ("g.graph", "3 2\n2\n1 3\n1\n", "line [34].*in turn"),
        ("g.graph", "3 2\n2\n1 3\n", "2 edges are promised"),
        ("g.graph", "2 1 1\n2 5\n1 6\n", "line 3.*another weight"),
        ("g.graph", "2 1 1\n2 5\n1\n", "line 3.*weight is missing"),
        ("g.graph", "0 1\n1 2\n", 'format="edges"'),
        ("g.col", "p edge 4 3\ne 1 2\ne 2 3\n", "promises 3"),
        ("g.col", "p edge 4 1\nq 1 2\n", "line 2.*starts with"),
        ("g.txt", "p cnf 3 1\n1 -2 0\n", "formula"),
        ("g.gspan", "t # 0\nv 0 a\nt # 1\nv 1 a\ne 0 1 x\n", "line 5.*lacks"),
        ("g.sif", "a pp b\nb c\n", "line 2.*relation"),
        ("g.tgf", "1 a\n#\n1 2\n", "line 3.*does not list"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 3 1\n", "data.two_mode"),
    ],
)
def test_faults_are_named(name, text, message, read_text):
    with pytest.raises(GgenError, match=message):
        read_text(name, text)


@pytest.mark.parametrize("seed", range(5))
def test_metis_lists_the_neighbours_of_each_node(seed, tmp_path):
    graph = nx.gnp_random_graph(15, 0.1, seed)
    ggen.write(graph, tmp_path / "g.metis")
    first, *lines = (tmp_path / "g.metis").read_text().splitlines()
    assert first == f"15 {graph.size()}"
    assert [{int(word) - 1 for word in line.split()} for line in lines] == [
        set(graph[n]) for n in graph
    ]
    assert nx.utils.graphs_equal(ggen.read(tmp_path / "g.metis")[0], graph)


def test_metis_keeps_whole_weights_and_no_others(tmp_path):
    ggen.write(SAMPLES / "weights.metis", tmp_path / "g.metis")
    assert (tmp_path / "g.metis").read_text() in (SAMPLES / "weights.metis").read_text()
    graph = nx.Graph([(0, 1, {"weight": 0.5})])
    with pytest.raises(GgenError, match=r"'weight'.*lossy=True"):
        ggen.write(graph, tmp_path / "real.metis")
    ggen.write(graph, tmp_path / "real.metis", lossy=True)
    assert (tmp_path / "real.metis").read_text() == "2 1\n2\n1\n"


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("symmetric", [False, True])
def test_matrix_market_weights_agree_with_scipy(dense, symmetric, tmp_path):
    matrix = np.triu(np.random.default_rng(0).integers(-2, 3, (6, 6)) / 3, 1)
    matrix += matrix.T * symmetric
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix if dense else sp.coo_array(matrix))
    graphs = ggen.read(tmp_path / "a.mtx")
    assert graphs.directed != symmetric
    np.testing.assert_allclose(nx.to_numpy_array(graphs[0]), matrix)
    ggen.write(graphs, tmp_path / "b.mtx")
    np.testing.assert_allclose(scipy.io.mmread(tmp_path / "b.mtx").toarray(), matrix)


def test_konect_brings_weights_times_and_entities(tmp_path):
    (tmp_path / "out.club").write_text("% sym positive\n% 2 4 4\n1 2 3 100\n2 3 4 200\n")
    (tmp_path / "ent.club.person.name").write_text("Ann Lee\nBob\nCy\nDi\n")
    graphs = ggen.read(tmp_path / "out.club")
    assert values(graphs, "edge") == {"weight": [3, 4], "time": [100, 200]}
    assert values(graphs, "node") == {"name": ["Ann Lee", "Bob", "Cy", "Di"]}


def tu(folder, **files):
    for part, text in files.items():
        (folder / f"X_{part}.txt").write_text(text)
    return ggen.read(folder)


def test_tu_nodes_need_not_be_in_order(tmp_path):
    files = {"graph_indicator": "2\n1\n2\n", "node_labels": "a\nb\nc\n", "graph_labels": "1\n-1\n"}
    first, second = tu(tmp_path, A="1, 3\n3, 1\n", **files)
    assert dict(first.nodes(data="label")) == {0: "b"}
    assert dict(second.nodes(data="label")) == {0: "a", 1: "c"}
    assert (list(second.edges), second.graph["class"]) == ([(0, 1)], "-1")


def test_tu_attributes_follow_their_nodes_past_a_gap(tmp_path, notes):
    graphs = tu(
        tmp_path,
        A="1, 3\n3, 1\n",
        graph_indicator="3\n1\n3\n",
        node_attributes="  0.5,  1\n2, 3\n4, nan\n",
        edge_attributes="7.5\n7.5\n",
        graph_attributes="10\n20\n30\n",
    )
    assert values(graphs, "node") == {"attributes": [[2, 3], [0.5, 1], [4, None]]}
    assert values(graphs, "edge") == {"attributes": [7.5]}
    assert values(graphs, "graph") == {"attributes": [10, 30]}
    assert "1 graph number without nodes" in notes.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"A": "0, 1\n"}, "X_A.txt, line 1.*outside 1 to 2"),
        ({"A": "1, 2\n2, x\n"}, "line 2.*whole numbers"),
        ({"A": "1, 2\n", "node_labels": "a\n"}, "X_node_labels.txt.*1 labels where 2"),
        ({"A": "1, 2\n", "node_attributes": "1, 2\n3\n"}, "line 2.*fewer"),
        ({}, "_A.txt, is missing"),
    ],
)
def test_malformed_tu(files, message, tmp_path):
    with pytest.raises(GgenError, match=message):
        tu(tmp_path, graph_indicator="1\n1\n", **files)


def test_ogb_brings_features_labels_and_its_split(tmp_path):
    files = {
        "raw/edge": "0,1\n1,2\n0,1\n",
        "raw/num-node-list": "3\n1\n2\n",
        "raw/num-edge-list": "2\n0\n1\n",
        "raw/node-feat": "".join(f"{node},0\n" for node in range(6)),
        "raw/edge-feat": "0.5\n1.5\n2.5\n",
        "raw/graph-label": "1,\n,\n,0\n",
        "split/scaffold/train": "2\n",
        "split/scaffold/valid": "1\n",
        "split/scaffold/test": "0\n",
    }
    for name, text in files.items():
        (path := tmp_path / f"{name}.csv.gz").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()))
    (tmp_path / "RELEASE_v1.txt").write_text("The first release.\n")
    train = ggen.read(tmp_path, options={"split": "train"})
    assert values(train, "node") == {"feat": [[4, 0], [5, 0]]}
    assert (values(train, "edge"), values(train, "graph")) == (
        {"feat": [2.5]},
        {"label": [[None, 0]]},
    )
    assert ggen.read(tmp_path / "raw").sizes.tolist() == [2, 1, 3]
