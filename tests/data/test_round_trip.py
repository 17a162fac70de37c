"""Writing and then reading gives the same graphs, and other libraries read what is written."""

import csv
import json
import tracemalloc

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import ggen
from ggen import FormatSpec, GgenError
from ggen.data import write_batches
from ggen.registry import plugins
from ggen.specs.data import Holds
from strategies import KINDS, content, graph_lists

WRITTEN = {
    s.name: s for s in plugins().all(FormatSpec) if s.build(s.options()).write and not s.extra
}
AWKWARD = [
    *("a b", "x,y", 'say "hi"', "C#", "#tag", "%", "=1+1", "'=2", "-1", "007", "1.5", "0", "<&>"),
    *("Zoë", "東京", "back\\", "two\nlines", "a;b", "a|b", "node", "source", "target", "{", "--"),
    *("&amp;", "total", "''"),
]


@st.composite
def sets_for(draw, holds):
    """Graphs that use just what a format claims to hold."""
    kinds = KINDS[Holds.UNDIRECTED not in holds : 3 if Holds.DIRECTION in holds else 1]
    shape = {"min_nodes": 0 if Holds.EMPTY_GRAPHS in holds else 2}
    graphs = draw(graph_lists(draw(st.sampled_from(kinds)), **shape))
    graphs = graphs if Holds.SEVERAL_GRAPHS in holds else graphs[:1]
    texts = st.sampled_from(AWKWARD)
    uses = {feature for feature in holds if draw(st.booleans())}
    for index, graph in enumerate(graphs):
        if index == 0 and Holds.EVERYTHING not in holds and len(graph) < 2:
            graph.add_nodes_from([0, 1])
        if len(graph) > 1 and (index == 0 or Holds.ISOLATED_NODES not in holds):
            graph.remove_edges_from([(1, 0)])
            graph.add_edge(0, 1)
        if Holds.ISOLATED_NODES not in holds:
            graph.remove_nodes_from(list(nx.isolates(graph)))
        for feature, view in ((Holds.NODE_LABELS, graph.nodes), (Holds.EDGE_LABELS, graph.edges)):
            for attributes in view.values() if feature in uses else ():
                attributes["label"] = draw(texts)
        if Holds.CLASSES in uses:
            graph.graph["class"] = draw(texts)
        if Holds.NAMES in uses:
            names = draw(st.permutations(AWKWARD))
            graphs[index] = nx.relabel_nodes(graph, dict(zip(graph, names, strict=False)))
    return graphs


def comparable(graphs):
    return [(content(nx.relabel_nodes(graph, str)), graph.graph) for graph in graphs]


@pytest.mark.parametrize("name", WRITTEN)
@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_every_format_gives_back_what_it_holds(name, data, tmp_path):
    spec = WRITTEN[name]
    graphs = data.draw(sets_for(spec.holds))
    if name == "npy":
        graphs = [graph for graph in graphs if len(graph) == len(graphs[0])]
    if "acyclic" in spec.needs:
        for graph in graphs:
            while not nx.is_directed_acyclic_graph(graph):
                graph.remove_edge(*nx.find_cycle(graph)[0])
    packed = data.draw(st.sampled_from(["", ".gz"]))
    path = tmp_path / ("folder" if spec.members else f"out{spec.suffixes[0]}{packed}")
    ggen.write(graphs, path, format=name, force=True)
    assert comparable(ggen.read(path)) == comparable(graphs)


@pytest.mark.parametrize(
    "suffix", ["jsonl", "json", "gml", "graphml", "gexf", "dot", "csv", "edges"]
)
@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(names=st.lists(st.text(max_size=4), min_size=2, max_size=4, unique=True))
@example(names=["a", "é"])
@example(names=["0", "0\x1b", "\x01"])
@example(names=["a", "a\uffff"])
def test_any_name_comes_back_or_is_refused(suffix, names, tmp_path):
    graph, path = nx.path_graph(names), tmp_path / f"out.{suffix}"
    try:
        ggen.write(graph, path, force=True)
    except GgenError as error:
        assert "cannot hold" in str(error)
        assert "json" not in suffix and not all(name.isalpha() for name in names)
    else:
        assert comparable(ggen.read(path)) == comparable([graph])


def _from_table(path, directed):
    with path.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        return (nx.DiGraph if directed else nx.Graph)((r["source"], r["target"]) for r in rows)


def _kind(directed):
    return nx.DiGraph if directed else nx.Graph


OTHERS_READ = {
    "graphml": lambda path, _: nx.read_graphml(path),
    "graphml.gz": lambda path, _: nx.read_graphml(path),
    "gml": lambda path, _: nx.read_gml(path),
    "gexf": lambda path, _: nx.read_gexf(path),
    "json": lambda path, _: nx.node_link_graph(json.loads(path.read_bytes()), edges="edges"),
    "edges": lambda path, directed: nx.read_edgelist(path, create_using=_kind(directed)),
    "csv": _from_table,
    "tsv": _from_table,
    "npy": lambda path, directed: _kind(directed)(np.load(path)),
    "npz": lambda path, directed: _kind(directed)(np.load(path)["arr_0"]),
    "mtx": lambda path, directed: _kind(directed)(scipy.io.mmread(path).toarray()),
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("suffix", OTHERS_READ)
def test_other_libraries_read_what_is_written(suffix, directed, tmp_path):
    graph, path = nx.gnp_random_graph(12, 0.4, 1, directed), tmp_path / f"out.{suffix}"
    ggen.write(graph, path)
    assert comparable([OTHERS_READ[suffix](path, directed)])[0][0] == comparable([graph])[0][0]


@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf", "json"])
def test_networkx_finds_the_labels(suffix, tmp_path):
    graph, path = nx.Graph([("Zoë", "<b>", {"label": 'a "b" & c'})]), tmp_path / f"out.{suffix}"
    graph.nodes["Zoë"]["label"] = graph.nodes["<b>"]["label"] = "é"
    ggen.write(graph, path)
    found = OTHERS_READ[suffix](path, False)
    assert found.nodes["<b>"]["node_label"] == "é"
    assert found.edges["Zoë", "<b>"]["edge_label"] == 'a "b" & c'


@pytest.mark.parametrize("size", [0, 1, 2, 4, 8, 16, 17, 62, 63, 64, 100])
def test_six_bit_formats_agree_with_networkx(size, tmp_path, read_text):
    graphs = [
        nx.gnp_random_graph(size, chance, seed) for seed in range(4) for chance in (0.02, 0.3)
    ]
    graphs += [nx.compose(nx.empty_graph(size), nx.path_graph(max(0, size - 1)))]
    for suffix, encode, decode in (
        ("g6", nx.to_graph6_bytes, nx.read_graph6),
        ("s6", nx.to_sparse6_bytes, nx.read_sparse6),
    ):
        ggen.write(graphs, tmp_path / f"ours.{suffix}")
        assert list(map(content, decode(tmp_path / f"ours.{suffix}"))) == list(map(content, graphs))
        if size:
            theirs = read_text(f"theirs.{suffix}", b"".join(map(encode, graphs)))
            assert list(map(content, theirs)) == list(map(content, graphs))


def test_digraph6_example_of_the_specification(tmp_path):
    graph = nx.empty_graph(5, nx.DiGraph)
    graph.add_edges_from([(0, 2), (0, 4), (3, 1), (3, 4)])
    ggen.write(graph, tmp_path / "out.d6")
    assert (tmp_path / "out.d6").read_text() == "&DI?AO?\n"


def _labelled():
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, "a", "label")
    return graph


@pytest.mark.parametrize(
    ("graph", "suffix", "lost"),
    [
        (nx.DiGraph([(0, 1)]), "g6", "the direction"),
        (nx.DiGraph([(0, 1), (1, 0)]), "npy", "every edge is mutual"),
        (nx.path_graph(2), "d6", "undirected edges"),
        (_labelled(), "s6", "node labels"),
        (nx.Graph([(0, 1, {"label": "a"})]), "edges", "edge labels"),
        (nx.Graph([(0, 1)], **{"class": "a"}), "gexf", "graph classes"),
        (nx.Graph({0: [1], 2: []}), "csv", "isolated nodes"),
    ],
)
def test_a_loss_needs_lossy(graph, suffix, lost, tmp_path, notes):
    path = tmp_path / f"out.{suffix}"
    with pytest.raises(GgenError, match=f"{lost}.*lossy=True"):
        ggen.write(graph, path)
    assert not list(tmp_path.iterdir())
    ggen.write(graph, path, lossy=True)
    assert lost in notes.text
    assert ggen.read(path).undirected.edge_count == 1


def test_a_spreadsheet_gets_no_formula(tmp_path):
    ggen.write(nx.Graph([("=1+1", "@cmd"), ("-5", "+x")]), tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[:2] for row in rows[1:]] == [["'=1+1", "'@cmd"], ["-5", "'+x"]]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.jsnl", "Did you mean '.jsonl'"), ("old.jsonl", "force=True"), ("out.pkl", "only read")],
)
def test_a_bad_path_is_refused_before_the_first_batch(name, cause, tmp_path):
    (tmp_path / "old.jsonl").write_text("kept")
    with pytest.raises(GgenError, match=cause):
        write_batches((pytest.fail("a batch was drawn") for _ in "x"), tmp_path / name)


def test_a_failure_midway_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.g6"
    path.write_text("kept")
    batches = [ggen.read(nx.path_graph(3))] * 3 + [ggen.read(_labelled())]
    with pytest.raises(GgenError, match="node labels"):
        write_batches(batches, path, force=True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["kept"]


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "g6", "csv", "graphml"])
def test_memory_does_not_grow_with_the_number_of_batches(suffix, tmp_path):
    batch = ggen.read([nx.cycle_graph(10)] * 20)

    def peak(batches):
        tracemalloc.start()
        write_batches((batch[:] for _ in range(batches)), tmp_path / f"out.{suffix}", force=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak(1)
    assert peak(60) < peak(6) + 100_000


def test_a_folder_of_files_keeps_their_order(tmp_path):
    graphs = [nx.path_graph(size) for size in range(12, 1, -1)]
    with pytest.raises(GgenError, match="holds one graph"):
        ggen.write(graphs, tmp_path / "out.mtx")
    ggen.write(graphs[:1] * 20, f"{tmp_path}/out/", format="mtx")
    ggen.write(graphs, tmp_path / "out", format="mtx", force=True)
    assert comparable(ggen.read(tmp_path / "out")) == comparable(graphs)


def test_force_never_removes_other_files(tmp_path):
    (tmp_path / "thesis.tex").write_text("kept")
    with pytest.raises(GgenError, match=r"thesis\.tex"):
        ggen.write(nx.path_graph(2), tmp_path, format="tu", force=True)
