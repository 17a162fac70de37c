import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen import DatasetSpec, GgenError
from ggen.data import read_splits
from ggen.graphs import Graphs
from ggen.graphs.algorithms.isomorphism import isomorphism_classes
from ggen.graphs.algorithms.structure import measure_facts
from ggen.registry import plugins
from ggen_plugins.datasets import downloads, published, tu
from ggen_plugins.datasets.downloads import Remote, fetch


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path):
    import pooch

    def retrieve(address, *arguments, real=pooch.retrieve):
        assert address.startswith(("http://127.0.0.1:", "https://127.0.0.1:")), (
            f"a test asked for {address}"
        )
        return real(address, *arguments)

    monkeypatch.setattr(pooch, "retrieve", retrieve)
    monkeypatch.setenv("GGEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GGEN_DATA_DIR", raising=False)


@pytest.fixture
def server(tmp_path):
    """Serves its `folder` at its `address`."""
    (folder := tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as running:
        running.folder, running.address = folder, f"http://127.0.0.1:{running.server_port}/"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def offline(shared_data, monkeypatch):
    monkeypatch.setenv("GGEN_DATA_DIR", str(shared_data))
    return shared_data


def _is_lobster(graph):
    for _ in range(2):
        graph = graph.subgraph([node for node, degree in graph.degree if degree > 1])
    return all(degree <= 2 for _, degree in graph.degree)


def _has_two_communities(graph):
    bridges = nx.cut_size(graph, range(len(graph) // 2))
    return bridges == max(1, round(0.05 * len(graph)))


RECIPES = {
    "community": (60, 160, _has_two_communities),
    "community-small": (12, 20, _has_two_communities),
    "barabasi-albert": (100, 200, lambda graph: graph.size() == 4 * (len(graph) - 4)),
    "planar": (64, 64, lambda graph: nx.is_planar(graph) and graph.size() > 165),
    "tree": (64, 64, nx.is_tree),
    "lobster": (10, 100, lambda graph: nx.is_tree(graph) and _is_lobster(graph)),
    "sbm": (40, 200, lambda graph: 2.5 < graph.size() / len(graph) < 7),
    "pipelines": (16, 54, lambda graph: nx.dag_longest_path_length(graph, weight=None) == 6),
    "citation-dag": (
        7,
        30,
        lambda g: nx.is_weakly_connected(g) and nx.is_directed_acyclic_graph(g),
    ),
}


@pytest.mark.parametrize("name", RECIPES)
def test_recipes(name):
    least, most, holds = RECIPES[name]
    graphs, again, other = (ggen.read(name, options={"graphs": 20}, seed=s) for s in (0, 0, 1))
    assert len(graphs) == 20
    assert all(least <= len(graph) <= most and holds(graph) for graph in graphs)
    assert measure_facts(graphs) >= set(plugins().find(DatasetSpec, name).gives)
    assert np.array_equal(graphs.indices, again.indices)
    assert not np.array_equal(graphs.indices, other.indices)


def test_grids():
    sides = [(rows, columns) for rows in range(2, 7) for columns in range(2, 7)]
    for graph, each in zip(ggen.read("grid-small"), sides, strict=True):
        assert nx.is_isomorphic(graph, nx.grid_2d_graph(*each))
    assert len(ggen.read("grid")) == 100


def test_trees_are_uniform():
    # A node of a uniform tree is a leaf with probability (1 - 1/n)^(n - 2).
    leaves = np.mean(ggen.read("tree", options={"graphs": 1000}).degrees == 1)
    assert leaves == pytest.approx((1 - 1 / 64) ** 62, abs=0.005)


def test_citation_dags_have_triangles_and_several_sources():
    graphs = list(ggen.read("citation-dag", options={"graphs": 100}))
    assert np.mean([nx.transitivity(graph.to_undirected()) > 0 for graph in graphs]) > 0.7
    assert np.mean([list(dict(graph.in_degree).values()).count(0) > 1 for graph in graphs]) > 0.7


def test_citeseer_sets(offline):
    ego, small, dags = map(ggen.read, ("ego", "ego-small", "ego-dag"))
    assert (len(ego), ego.sizes.min(), ego.sizes.max()) == (757, 50, 399)
    assert (len(small), small.sizes.min(), small.sizes.max() <= 18) == (200, 4, True)
    classes = isomorphism_classes(
        Graphs.concatenate([dags, ggen.read(offline / "dags/citeseer-ego")])
    )
    assert sorted(classes[:529]) == sorted(classes[529:]) == list(range(529))


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("enzymes", (600, 2, 126, 106)),
        ("tu/PROTEINS_full", (1113, 4, 620, 5)),
        ("mutag", (188, 10, 28, 0)),
    ],
)
def test_tu_sets(name, figures, offline):
    graphs = ggen.read(name)
    assert (
        len(graphs),
        graphs.sizes.min(),
        graphs.sizes.max(),
        sum(graphs.degrees == 0),
    ) == figures
    assert measure_facts(graphs) >= set(plugins().find(DatasetSpec, name.split("/")[0]).gives)


def test_published_sets_keep_their_split(offline):
    assert [len(part) for part in read_splits("published/lobster")] == [64, 16, 20]
    assert [part and len(part) for part in read_splits("published/tpu-tile")] == [630, None, 631]
    assert [len(part) for part in read_splits("published/proteins")] == [587, 147, 184]
    assert [len(part) for part in read_splits("published/point-clouds")] == [26, 7, 8]


def test_protein_is_downloaded_and_filtered(server, tmp_path, monkeypatch):
    graphs = [nx.path_graph(size) for size in (99, 100, 500, 501)]
    ggen.write(graphs, tmp_path / "pack" / "DD", format="tu")
    shutil.make_archive(server.folder / "DD", "zip", tmp_path / "pack")
    monkeypatch.setattr(tu, "_COLLECTION", server.address)
    assert ggen.read("protein").sizes.tolist() == [100, 500]
    with pytest.raises(GgenError, match=r"answered 404.*GGEN_DATA_DIR"):
        ggen.read("tu/NOSUCH")
    with pytest.raises(GgenError, match="as in tu/NCI1"):
        ggen.read("tu/../x")


def test_pinned_tu_files_match_their_checksums(shared_data, server, monkeypatch):
    shutil.copytree(shared_data / "tu", server.folder / "tu")
    for name in tu._PINNED:
        monkeypatch.setitem(tu._PINNED, name, f"{server.address}tu/")
        assert ggen.read(f"tu/{name}").edge_count == ggen.read(shared_data / "tu" / name).edge_count


def test_a_published_pickle_is_split_as_in_its_paper(server, monkeypatch):
    import pickle

    content = pickle.dumps([nx.path_graph(size) for size in range(1, 12)])
    (server.folder / "grid.pkl").write_bytes(content)
    entry = (f"{server.address}grid.pkl", hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(published._BENCHMARKS, "grid", (*entry, published._BENCHMARKS["grid"][2]))
    train, _, test = read_splits("published/grid")
    assert (test.sizes.tolist(), train.sizes.tolist()) == ([1, 2], list(range(3, 12)))


def _assert_split_as_by_spectre(splits, graphs):
    from torch import Generator
    from torch.utils.data import random_split

    parts = random_split(graphs, [6, 2, 2], Generator().manual_seed(1234))
    for found, expected in zip(splits, parts, strict=True):
        assert all(nx.utils.graphs_equal(*pair) for pair in zip(found, expected, strict=True))


def test_proteins_are_rebuilt_from_one_matrix(server, monkeypatch):
    from scipy.io import savemat

    kept = [nx.cycle_graph(size) for size in (100, 500, *range(101, 109))]
    graphs = [nx.path_graph(99), *(graph.copy() for graph in kept), nx.path_graph(501)]
    for graph in graphs:
        graph.add_node("isolated")
    matrix = nx.to_scipy_sparse_array(nx.disjoint_union_all(graphs), dtype=float)
    indicator = np.repeat(np.arange(1.0, 13), list(map(len, graphs)))
    savemat(path := server.folder / "DD.mat", {"A": matrix, "graph_ind": indicator[:, None]})
    entry = (server.address + path.name, hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setitem(published._BENCHMARKS, "proteins", (*entry, published._proteins))
    _assert_split_as_by_spectre(read_splits("published/proteins"), kept)


def test_point_clouds_keep_their_largest_component(server, monkeypatch):
    kept = [nx.wheel_graph(size) for size in range(5, 15)]
    clouds = [nx.disjoint_union_all([nx.path_graph(3), each, nx.empty_graph(1)]) for each in kept]
    ggen.write(clouds, folder := server.folder / "data/FIRSTMM_DB", format="tu")
    for name in published._POINT_CLOUDS:
        checksum = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        monkeypatch.setitem(published._POINT_CLOUDS, name, checksum)
    monkeypatch.setattr(published, "_GRAN", server.address)
    _assert_split_as_by_spectre(read_splits("published/point-clouds"), kept)


def test_a_download_is_checked_and_kept(server, tmp_path):
    served = server.folder / "g.txt"
    remote = Remote("set/g.txt", f"{server.address}g.txt", hashlib.sha256(b"right").hexdigest())
    served.write_text("wrong")
    with pytest.raises(GgenError, match="checksum"):
        fetch(remote)
    assert not list((tmp_path / "cache/set").iterdir())
    served.write_text("right")
    assert fetch(remote).read_text() == "right"
    served.unlink()
    assert fetch(remote).read_text() == "right"


def test_no_answer_says_how_to_work_offline(monkeypatch):
    monkeypatch.setattr(downloads, "_TIMEOUT_SECONDS", 0.1)
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as silent:
        remote = Remote("set/g.txt", f"http://127.0.0.1:{silent.server_port}/g.txt", None)
        with pytest.raises(GgenError, match=r"no connection.*set/g\.txt.*GGEN_DATA_DIR"):
            fetch(remote)


def test_a_changed_local_copy_is_refused(tmp_path, monkeypatch):
    (tmp_path / "citeseer").mkdir()
    (tmp_path / "citeseer/citeseer.cites").write_text("1 2\n")
    monkeypatch.setenv("GGEN_DATA_DIR", str(tmp_path))
    with pytest.raises(GgenError, match="not the published file"):
        ggen.read("ego-small")
