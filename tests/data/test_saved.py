"""What programs save: NetGAN's .npz, DiGress's samples, .mat and torch files, and their pickles."""

import pickle
import zipfile
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import torch

import ggen
from ggen import GgenError
from ggen.data import limits

GRAPHS = [nx.cycle_graph(4), nx.path_graph(5), nx.star_graph(3)]
MATRICES = [nx.to_numpy_array(graph) for graph in GRAPHS]
WEIGHTED = np.array([[0, 2.5, 0], [0, 0, -1], [4, 0, 0]])
# GRAPHS as PyTorch Geometric 2.8 saves them.
GEOMETRIC = Path(__file__).parent / "geometric"


def values(graphs, level):
    return {name: column.tolist() for name, column in graphs.columns(level).items()}


def edges(graphs):
    return [sorted(map(sorted, graph.edges)) for graph in graphs], list(map(len, graphs))


def assert_weighted(graphs):
    assert list(graphs[0].edges(data="weight")) == [(0, 1, 2.5), (1, 2, -1), (2, 0, 4)]


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_weights_are_the_entries_of_a_matrix(suffix, tmp_path):
    ggen.write(WEIGHTED, path := tmp_path / f"g.{suffix}")
    assert_weighted(ggen.read(path))
    assert np.array_equal(np.load(path) if suffix == "npy" else np.load(path)["arr_0"], WEIGHTED)
    with pytest.raises(GgenError, match=r"weight 0.*lossy=True"):
        ggen.write(nx.Graph([(0, 1, {"weight": 0})]), path, force=True)


@pytest.mark.parametrize("pickled", [False, True])
@pytest.mark.parametrize("joint", ["_", "_matrix."])
def test_netgan(joint, pickled, tmp_path, notes):
    arrays = {"labels": np.array([1, 0, 1]), "idx_to_node": dict(enumerate("abc")), "other": [1, 2]}
    for name, matrix in (("adj", WEIGHTED), ("attr", np.eye(3))):
        parts = ("data", "indices", "indptr", "shape")
        arrays |= {name + joint + part: getattr(sp.csr_array(matrix), part) for part in parts}
    arrays["adj" + joint + "shape"] = np.array([3, 3])
    path = tmp_path / "g.npz"
    np.savez(path, arrays) if pickled else np.savez(path, **arrays)
    graphs = ggen.read(path)
    assert list(graphs[0].edges(data="weight")) == [("a", "b", 2.5), ("b", "c", -1), ("c", "a", 4)]
    assert list(values(graphs, "node").values()) == [["1", "0", "1"], np.eye(3).tolist()]
    assert "'other'" in notes.text


def test_variables_beside_a_stack_are_its_columns(tmp_path):
    stack, x = np.stack([MATRICES[0], MATRICES[2]]), np.arange(32.0).reshape(2, 4, 4)
    np.savez(path := tmp_path / "g.npz", x=x, A=stack, labels=[7, 8], score=[0.5, 1.5])
    graphs = ggen.read(path)
    assert edges(graphs) == edges(GRAPHS[::2])
    assert values(graphs, "node") == {"x": x.reshape(8, 4).tolist()}
    assert values(graphs, "graph") == {"graph_class": ["7", "8"], "score": [0.5, 1.5]}


def test_a_variable_can_be_chosen(tmp_path, notes):
    np.savez(path := tmp_path / "g.npz", A=MATRICES[1], B=WEIGHTED)
    assert ggen.read(path).sizes.tolist() == [5, 3]
    assert "data.variable" in notes.text
    assert_weighted(ggen.read(path, options={"variable": "B"}))
    with pytest.raises(GgenError, match="no variable 'C', only 'A', 'B'"):
        ggen.read(path, options={"variable": "C"})


def test_a_faulty_matrix_among_others_is_refused(tmp_path):
    np.savez(tmp_path / "g.npz", *MATRICES, np.ones((2, 3)))
    with pytest.raises(GgenError, match=r"square.*\(2, 3\)"):
        ggen.read(tmp_path / "g.npz")


def test_pickled_attributes_and_neighbours(read_text, named_edges):
    graph = nx.Graph([(0, 1, {"weight": np.float32(0.5)})], blocks=[{1}, {0}])
    nx.set_node_attributes(graph, {0: np.array([1.0, 2.0]), 1: (3.0, 4.0)}, "pos")
    graphs = read_text("g.pkl", pickle.dumps([graph]))
    assert values(graphs, "node") | values(graphs, "edge") | values(graphs, "graph") == {
        "pos": [[1, 2], [3, 4]],
        "weight": [0.5],
        "blocks": ["[[1],[0]]"],
    }
    neighbours = defaultdict(list, {5: [7, 9], 7: [5], 9: [5], 2: []})
    graphs = read_text("neighbours.pkl", pickle.dumps(neighbours, 2))
    assert (named_edges(graphs), graphs.node_count) == (["5-7", "5-9"], 4)


def test_a_pickle_under_the_suffix_of_a_text_format_is_named(read_text):
    with pytest.raises(GgenError, match='format="pickle"'):
        read_text("ind.cora.graph", pickle.dumps({0: [1, 1000], 1: [0], 1000: [0]}, 2))


def _cells(matrices):
    cells = np.empty(len(matrices), object)
    cells[:] = matrices
    return cells


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
@pytest.mark.parametrize("kind", [np.asarray, sp.csc_array])
def test_matlab_matrix_with_its_labels(kind, options, tmp_path):
    variables = {
        "network": kind(WEIGHTED),
        "labels": [2.0, 1.0, 2.0],
        "xy": np.ones((3, 2)),
        "k": 5,
    }
    scipy.io.savemat(tmp_path / "g.mat", variables, **options)
    assert_weighted(graphs := ggen.read(tmp_path / "g.mat"))
    assert values(graphs, "node") == {"node_label": ["2", "1", "2"], "xy": [[1, 1]] * 3}
    assert values(graphs, "graph") == {"k": [5]}


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        (_cells([*MATRICES, np.zeros((1, 1))]), [*GRAPHS, nx.empty_graph(1)]),
        (np.stack(MATRICES[::2], axis=2), GRAPHS[::2]),
        (np.stack(MATRICES[::2] * 2, axis=2), GRAPHS[::2] * 2),
        (np.stack(MATRICES[::2] * 2), GRAPHS[::2] * 2),
        (np.array([(m, "text") for m in MATRICES], [("am", object), ("note", object)]), GRAPHS),
        ({"title": "t", "A": sp.csc_array(MATRICES[1]), "aux": {"M": np.eye(5)}}, GRAPHS[1:2]),
    ],
)
def test_matlab_cells_stacks_and_structs(variable, expected, tmp_path):
    scipy.io.savemat(tmp_path / "g.mat", {"saved": variable})
    assert edges(ggen.read(tmp_path / "g.mat")) == edges(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"MATLAB 7.3 MAT-file".ljust(512) + b"\x89HDF", "HDF5.*-v7"),
        (b"# Created by Octave 8\n# name: A", "Octave.*-v7"),
        (b"0 1\n1 0\n", 'format="matrix"'),
    ],
)
def test_other_files_named_mat(content, message, read_text):
    with pytest.raises(GgenError, match=message):
        read_text("g.mat", content)


def test_compressed_variables_have_the_limit_on_size(tmp_path, monkeypatch):
    zeros = np.zeros((600, 600))
    scipy.io.savemat(tmp_path / "g.mat", {"A": zeros}, do_compression=True)
    np.savez_compressed(tmp_path / "g.npz", zeros)
    with zipfile.ZipFile(tmp_path / "g.pt", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("g/data/0", zeros.tobytes())
    monkeypatch.setattr(limits, "FREE_EXPANSION", 1000)
    for path in tmp_path.iterdir():
        with pytest.raises(GgenError, match="past the limit"):
            ggen.read(path)


def _tensors():
    return [torch.tensor(matrix) for matrix in MATRICES]


def _spectre():
    values, vectors = zip(*map(torch.linalg.eigh, _tensors()), strict=True)
    return [_tensors(), list(values), list(vectors), [4, 5, 4], torch.tensor(2.0), 0, False, 5]


def _layouts():
    a, b, c = _tensors()
    return a.bool().to_sparse(), torch.nn.Parameter(b.bfloat16()), c.repeat(2, 2).T[4:, :4].int()


SAVED = {
    "SPECTRE": _spectre,
    "DiGress": lambda: [[torch.zeros(len(m), dtype=torch.long), m.long()] for m in _tensors()],
    "layouts": _layouts,
    "networkx": lambda: GRAPHS,
    "dicts": lambda: [{"edge_index": m.nonzero().T} for m in _tensors()],
    "named": lambda: {"adjs": _tensors(), "epoch": 3},
}
SAVERS = {
    "g.pt": torch.save,
    "former.pt": lambda value, path: torch.save(value, path, _use_new_zipfile_serialization=False),
    "g.pkl": lambda value, path: path.write_bytes(pickle.dumps(value)),
    "download": torch.save,
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("saved", SAVED)
def test_what_torch_saves(saved, name, tmp_path):
    SAVERS[name](SAVED[saved](), tmp_path / name)
    graphs = ggen.read(tmp_path / name)
    assert (edges(graphs), graphs.schema, graphs.node_labels) == (edges(GRAPHS), (), None)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("layout", ["to_dense", "to_sparse", "to_sparse_csr", "to_sparse_csc"])
def test_tensors_keep_direction_and_weights(layout, tmp_path):
    torch.save(getattr(torch.tensor(WEIGHTED.T.copy()).T, layout)(), tmp_path / "g.pt")
    assert_weighted(ggen.read(tmp_path / "g.pt"))


@pytest.mark.parametrize("name", ["list", "collated", "saved", "batch", "bare", "adjt", "dense"])
def test_what_pytorch_geometric_saves(name):
    graphs = ggen.read(GEOMETRIC / f"{name}.pt")
    assert edges(graphs) == edges(GRAPHS)
    if name not in ("bare", "adjt", "dense"):
        one_hot = [np.eye(3)[node % 3].tolist() for graph in GRAPHS for node in graph]
        assert values(graphs, "node")["x"] == one_hot
        assert values(graphs, "edge") == {"edge_attr": [[1, 1]] * 11}
        assert values(graphs, "graph")["y"] == [0, 1, 0]


def test_a_processed_folder_of_pytorch_geometric(tmp_path):
    (tmp_path / "data.pt").write_bytes((GEOMETRIC / "saved.pt").read_bytes())
    for name in ("pre_filter.pt", "pre_transform.pt"):
        torch.save("None", tmp_path / name)
    assert edges(ggen.read(tmp_path)) == edges(GRAPHS)


def test_torch_files_that_are_refused(tmp_path):
    class Call:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    model = torch.nn.Linear(3, 3)
    for value, message in [
        (model, "a model"),
        (model.state_dict(), "weights of a model"),
        ([Call()], "could run code"),
        (torch.zeros(1).expand(10**6, 10**6), "past the limit"),
    ]:
        torch.save(value, tmp_path / "g.pt")
        with pytest.raises(GgenError, match=message):
            ggen.read(tmp_path / "g.pt")
    assert not (tmp_path / "ran").exists()
    for name, advice in (("hetero", "ggen.write"), ("dataset", r"list\(dataset\)")):
        with pytest.raises(GgenError, match=advice):
            ggen.read(GEOMETRIC / f"{name}.pt")


DIGRESS = """N=3
X:
0 2 1
charges:
0 -1 0
E:
0 2 0
2 0 1
0 1 0

N=1
score=0.5
X:
1
charges:
1
E:
0
""".replace("\n", " \n")


def test_digress_types_are_labels(read_text):
    graphs = read_text("generated_samples1.txt", DIGRESS)
    assert edges(graphs) == ([[[0, 1], [1, 2]], []], [3, 1])
    assert values(graphs, "node") == {"node_label": list("0211"), "charges": [0, -1, 0, 1]}
    assert values(graphs, "edge") == {"edge_label": ["2", "1"]}
    assert values(graphs, "graph") == {"score": [None, 0.5]}
    mixed = read_text("g.txt", "N=2\nX:\n0 0\nE:\n0 1\n1 0\nN=2\nX:\n0 0\nE:\n0 3\n3 0\n")
    assert values(mixed, "node") | values(mixed, "edge") == {"edge_label": ["1", "3"]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0 2 1", "0 2", "line 2: X: must be followed by 3 node types"),
        ("0 1 0 \n", "", "line 6: E: must be followed by 3 rows"),
        ("2 0 1", "2 0 0.5", "line 6: E:"),
        ("N=1 \n", "", "X twice"),
        ("E: \n0 \n", "", "line 11.*no 'E:'"),
    ],
)
def test_malformed_digress_samples(old, new, message, read_text):
    with pytest.raises(GgenError, match=message):
        read_text("g.txt", DIGRESS.replace(old, new))


def test_a_variable_of_edges_comes_before_features_that_happen_to_be_square(tmp_path):
    np.savez(tmp_path / "g.npz", edges=[[0, 1], [1, 2], [2, 3]], node_features=np.ones((4, 4)))
    assert nx.is_isomorphic(ggen.read(tmp_path / "g.npz")[0], nx.path_graph(4))


def test_digress_samples_start_with_their_size(tmp_path):
    (path := tmp_path / "g.txt").write_text("Nn=1\nX:\n0\nE:\n0\n")
    with pytest.raises(GgenError, match="starts with its number of nodes"):
        ggen.read(path, format="digress")
