"""Tables of pandas, Polars and Arrow, and plain lists of edges."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings

import ggen
from ggen import GgenError
from strategies import attributed, attributed_lists


@pytest.mark.parametrize("library", ["arrow", "pandas", "polars"])
@settings(max_examples=20)
@given(attributed_lists())
def test_tables_both_ways(library, graphs):
    pytest.importorskip(library.replace("arrow", "pyarrow"))
    found = ggen.read(getattr(ggen, f"to_{library}")(graphs))
    assert attributed(found) == attributed(graphs)
    assert set(found.schema) == set(ggen.read(graphs).schema)


def test_the_frames_of_networkx():
    pytest.importorskip("pandas")
    graph = nx.les_miserables_graph()
    for frame in (nx.to_pandas_edgelist(graph), nx.to_pandas_adjacency(graph)):
        assert attributed(ggen.read(frame)) == attributed([graph])
    edges = ggen.to_pandas(graph).edges.drop(columns="graph")
    assert attributed([nx.from_pandas_edgelist(edges, edge_attr=True)]) == attributed([graph])


def test_columns_of_a_table_can_be_named():
    table = pa.table({"flow": list("ppq"), "a": [1, 2, 1], "b": [2.0, 3.0, 2.0], "op": list("xyx")})
    with pytest.raises(GgenError, match=r"unclear.*'source'"):
        ggen.read(table)
    options = {"source": "b", "target": "a", "graph": "flow", "edge_label": "op"}
    first, second = ggen.read(table, directed=True, options=options)
    assert list(first.edges(data="label")) == [("2", "1", "x"), ("3", "2", "y")]
    assert second.graph == {"graph_id": "q"}


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"edges": {"source": ["a", None], "target": ["b", "c"]}}, "has no node"),
        ({"edges": {"source": ["a"], "target": ["b"]}, "nodes": {"id": ["a"]}}, "lacks 'b'"),
        ({"edges": {"u": ["a"], "v": ["b"]}, "nodes": {"id": list("abb")}}, "lists twice 'b'"),
        ({"edges": {"u": [0], "v": [1], "graph": [0]}, "nodes": {"id": [0, 1]}}, "every table"),
    ],
)
def test_tables_that_do_not_fit(tables, cause):
    with pytest.raises(GgenError, match=cause):
        ggen.read({key: pa.table(columns) for key, columns in tables.items()})


def test_lists_of_edges():
    graph = nx.les_miserables_graph()
    for edges in (graph.edges(data=True), graph.edges(data="weight")):
        assert attributed(ggen.read(edges)) == attributed([graph])
    grid = nx.grid_2d_graph(2, 3)
    assert attributed(ggen.read(grid.edges)) == attributed([grid])
    assert ggen.read([[(0, 1)], [[0, 1], [1, 2]]]).sizes.tolist() == [2, 3]
    assert list(ggen.read([(1, 0)], directed=True)[0].edges) == [(1, 0)]
    for unclear in ([[0, 1], [1, 0]], [[0, 1, 2], [1, 2, 0]], [[0, 1, 1], [1, 0, 0], [1, 0, 0]]):
        with pytest.raises(GgenError, match="as tuples"):
            ggen.read(unclear)
    with pytest.raises(GgenError, match="no edge"):
        ggen.read([(0, 1), (1, None), (2, 3)])


def test_other_shapes_of_edges():
    assert list(ggen.read(np.array([[0, 1], [1, 2], [2, 3]]))[0].edges) == [(0, 1), (1, 2), (2, 3)]
    assert not ggen.read(nx.MultiGraph([(0, 1), (0, 1)]).edges).schema
    with pytest.raises(GgenError, match="dict of neighbours"):
        ggen.read({0: [1, 2], 3: [4, 5]})


def test_frames_as_pandas_users_have_them():
    pd = pytest.importorskip("pandas")
    edges = pd.DataFrame({"source": ["a"], "target": ["b"], "team": ["red"]})
    nodes = pd.DataFrame({"size": [3, 1, 2]}, index=list("cab"))
    (graph,) = ggen.read({"nodes": nodes, "edges": edges}, options={"graph_class": "team"})
    assert list(graph.nodes(data="size")) == [("c", 3), ("a", 1), ("b", 2)]
    assert (list(graph.edges(data=True)), graph.graph) == ([("a", "b", {})], {"class": "red"})
    assert ggen.read(pd.DataFrame([(0, 1), (1, 2)])).node_count == 3
    with pytest.raises(GgenError, match="goes in a dict"):
        ggen.read((nodes.reset_index(names="node"), edges))


def test_tables_need_no_pandas(tmp_path):
    (tmp_path / "pandas.py").write_text("raise ImportError")
    script = "import ggen; assert ggen.read(ggen.to_arrow([('a', 'b', 2)])).edge_count == 1"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)


def test_lists_of_dependencies_are_no_names():
    with pytest.raises(GgenError, match="holds lists"):
        ggen.read(pa.table({"task": ["b", "c"], "after": [["a"], ["a", "b"]]}))


def test_a_frame_of_workflows_reads_as_its_file_does(read_text, named_edges):
    frame = pa.table({"workflow": ["x", "y"], "parent": ["a", "a"], "child": ["b", "c"]})
    saved = read_text("a.csv", "workflow,parent,child\nx,a,b\ny,a,c\n", directed=True)
    graphs = ggen.read(frame, directed=True)
    assert (len(graphs), named_edges(graphs)) == (2, named_edges(saved))


def test_an_infinite_number_names_a_node():
    graph = ggen.read([(0.5, float("inf")), (1, 2)], directed=False)[0]
    assert set(graph) == {"0.5", "1", "2", "inf"}
