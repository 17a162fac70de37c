"""Matrices, pickles and other libraries' objects."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given

import ggen
from ggen import GgenError
from ggen.data import read_splits, to_numpy, to_scipy
from strategies import content, graph_lists


def contents(graphs):
    return [content(nx.relabel_nodes(graph, str)) for graph in graphs]


@given(graph_lists() | graph_lists("directed"))
def test_matrices_both_ways(graphs):
    dense = [nx.to_numpy_array(graph) for graph in graphs]
    for ours, sparse, theirs in zip(to_numpy(graphs), to_scipy(graphs), dense, strict=True):
        assert np.array_equal(ours, theirs)
        assert np.array_equal(sparse.toarray(), theirs)
    for kind in (np.asarray, sp.csr_matrix, sp.coo_array, sp.lil_array):
        found = ggen.read(map(kind, dense), directed=graphs[0].is_directed())
        assert contents(found) == contents(graphs)


def test_one_asymmetric_matrix_makes_the_set_directed():
    graphs = ggen.read([np.array([[0, 1], [1, 0]]), np.array([[0, 1], [0, 0]]), np.zeros((1, 1))])
    assert (graphs.directed, graphs.edge_counts.tolist()) == (True, [2, 1, 0])
    assert not ggen.read(np.ones((4, 3, 3))).directed


def test_pyg_data_by_duck_typing():
    data = SimpleNamespace(
        edge_index=np.array([[0, 1], [1, 0]]),
        num_nodes=3,
        x=np.eye(2)[[1, 0, 1]],
        edge_attr=np.array([[4], [4]]),
        y=np.array([7]),
    )
    graph = ggen.read(
        data, options={"node_label": "x", "edge_label": "edge_attr", "graph_class": "y"}
    )[0]
    assert content(graph) == (False, {0: "1", 1: "0", 2: "1"}, {frozenset((0, 1)): "4"})
    assert graph.graph["class"] == "7"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.zeros((5, 2)), "square"),
        (np.full((2, 2), np.nan), "NaN"),
        ([0, 1], "type int is no graph"),
        (None, "no graph"),
        ([nx.Graph([(0, 1)]), nx.DiGraph([(0, 1)])], "both directed.*directed=False"),
        (SimpleNamespace(edge_index=np.array([[0], [5]]), num_nodes=2), "outside 0 to 1"),
    ],
)
def test_what_is_no_graph(value, message):
    with pytest.raises(GgenError, match=message):
        ggen.read(value)


@pytest.mark.parametrize("directed", [False, True])
def test_matrix_files_of_numpy_and_scipy(directed, tmp_path):
    graph = nx.gnp_random_graph(9, 0.3, 3, directed)
    matrix = 0.5 * nx.to_numpy_array(graph)
    ragged = np.empty(1, object)
    ragged[0] = matrix
    np.save(tmp_path / "by-columns.npy", np.asfortranarray(matrix))
    np.save(tmp_path / "objects.npy", ragged)
    np.savez_compressed(tmp_path / "dense.npz", matrix)
    np.savetxt(tmp_path / "matrix.txt", matrix)
    np.savetxt(tmp_path / "matrix.csv", matrix, "%g", ",")
    scipy.io.mmwrite(tmp_path / "dense.mtx", matrix)
    scipy.io.mmwrite(tmp_path / "general.mtx", sp.coo_array(matrix), symmetry="general")
    scipy.io.mmwrite(tmp_path / "sparse.mtx", sp.coo_array(matrix))
    for kind in (sp.csr_array, sp.csc_matrix, sp.coo_array):
        sp.save_npz(tmp_path / f"{kind.__name__}.npz", kind(matrix))
        (tmp_path / f"{kind.__name__}.pkl").write_bytes(pickle.dumps([kind(matrix)]))
    for path in tmp_path.iterdir():
        assert contents(ggen.read(path)) == contents([graph]), path.name


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_pickled_graphs(kind, protocol, read_text):
    whole = kind(nx.grid_2d_graph(3, 3))
    whole.add_node(np.int64(7), label=np.str_("x"), place=np.zeros(2))
    part = whole.subgraph([(0, 0), (0, 1), (2, 2)])
    _ = whole.nodes, whole.adj, whole.degree  # Views that networkx keeps in the graph.
    # networkx cannot pickle a subgraph view of a digraph.
    graphs = [whole] if whole.is_directed() else [whole, part, part.subgraph([(0, 0), (0, 1)])]
    found = read_text("g.pkl", pickle.dumps(graphs, protocol))
    assert contents(found) == contents(ggen.read(graphs))


def test_a_pickle_may_bring_its_split(tmp_path):
    stored = {
        "train": [nx.path_graph(3)] * 3,
        "valid": [np.ones((2, 2))],
        "test": [nx.path_graph(4)],
    }
    (tmp_path / "g.pkl").write_bytes(pickle.dumps(stored))
    assert [part.sizes.tolist() for part in read_splits(tmp_path / "g.pkl")] == [[3] * 3, [2], [4]]


def test_a_pickle_runs_nothing(tmp_path, read_text):
    mark = tmp_path / "ran"

    class Call:
        def __init__(self, *reduced):
            self.reduced = reduced

        def __reduce__(self):
            return self.reduced

    for call in (
        Call(Path.touch, (mark,)),
        Call(open, (str(mark), "w")),
        Call(np.save, (str(mark), 1)),
        Call(nx.write_gml, (nx.Graph(), str(mark))),
    ):
        with pytest.raises(GgenError, match=r"could run code|no graph"):
            read_text("g.pkl", pickle.dumps([call]))
        assert [path.name for path in tmp_path.iterdir()] == ["g.pkl"]


@pytest.mark.parametrize("directed", [False, True])
def test_a_list_of_matrices_of_any_sizes_keeps_each_graph(directed):
    graphs = [nx.gnp_random_graph(size, 0.5, size, directed) for size in (4, 1, 0, 7, 2, 7)]
    matrices = [nx.to_numpy_array(graph) for graph in graphs]
    batch = ggen.read(matrices)
    assert batch.directed == directed
    assert all(map(np.array_equal, ggen.to_numpy(batch), matrices)) and len(batch) == 6
