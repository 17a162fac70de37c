"""Reading the formats that are no tables: ggen against what a user would otherwise run.

    python benchmarks/documents.py [CASE ...] [--edges 1000000]

Each figure is the CPU time of a process of its own, and includes importing the library. Where
neither networkx nor igraph has a reader, the peer loads the file and hands it to networkx.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import parser_for, python
from results import record

import ggen

GGEN = "import ggen; ggen.read(path)"
SPARSE = "import networkx as nx, scipy.sparse as sp; nx.from_scipy_sparse_array({})"
PEERS = {
    "g.graphml": {
        "networkx": "import networkx as nx; nx.read_graphml(path)",
        "igraph": "import igraph; igraph.Graph.Read_GraphML(path)",
    },
    "g.gexf": {"networkx": "import networkx as nx; nx.read_gexf(path)"},
    "g.gml": {
        "networkx": "import networkx as nx; nx.read_gml(path)",
        "igraph": "import igraph; igraph.Graph.Read_GML(path)",
    },
    "g.json": {
        "networkx": "import json, networkx as nx; "
        "nx.node_link_graph(json.load(open(path)), edges='edges')"
    },
    "g.wfformat.json": {
        "json, networkx": "import json, networkx as nx; "
        "tasks = json.load(open(path))['workflow']['specification']['tasks']; "
        "nx.DiGraph((parent, task['id']) for task in tasks for parent in task['parents'])"
    },
    "netgan.npz": {
        "numpy, networkx": "import numpy as np; z = np.load(path); "
        + SPARSE.format("sp.csr_array((z['adj_data'], z['adj_indices'], z['adj_indptr']))")
    },
    "g.mat": {
        "scipy, networkx": "import scipy.io; " + SPARSE.format("scipy.io.loadmat(path)['A']")
    },
    "g.pt": {
        "torch, networkx": "import torch, networkx as nx; "
        "[nx.from_numpy_array(a.numpy()) for a in torch.load(path, weights_only=True)]"
    },
    "digress.txt": {
        "numpy, networkx": "import numpy as np, networkx as nx; "
        "[nx.from_numpy_array(np.loadtxt(s.split('E:')[1].splitlines(), int)) "
        "for s in open(path).read().split('N=')[1:]]"
    },
}


def make_file(path, edges):
    """One weighted DAG with ten edges a node; for the dense formats, graphs of 64 nodes."""
    rng = np.random.default_rng(0)
    if path.suffix in (".pt", ".txt"):
        upper = np.triu(rng.random((edges // 200, 64, 64)) < 0.1, 1)
        matrices = (upper | upper.swapaxes(1, 2)).astype(np.int8)
        if path.suffix == ".pt":
            import torch

            torch.save([torch.tensor(matrix).float() for matrix in matrices], path)
            return
        with path.open("w") as file:
            for matrix in matrices:
                file.write(f"N=64\nX: \n{'0 ' * 64}\nE: \n")
                np.savetxt(file, matrix, "%d", newline=" \n")
        return
    ends = np.sort(rng.integers(edges // 10, size=(2, edges)), axis=0)
    weighted = sp.coo_array((rng.integers(1, 1000, edges) / 8, tuple(ends)), (edges // 10,) * 2)
    matrix = sp.csr_array(sp.triu(weighted, 1))
    if path.suffix == ".mat":
        scipy.io.savemat(path, {"A": matrix}, do_compression=True)
    elif path.suffix == ".npz":
        parts = ("data", "indices", "indptr", "shape")
        np.savez(path, **{f"adj_{part}": getattr(matrix, part) for part in parts})
    else:
        graphs = ggen.read(matrix, directed=True)
        ggen.write(graphs.with_columns() if "wfformat" in path.name else graphs, path)


def compare(case, edges):
    with TemporaryDirectory() as folder:
        make_file(path := Path(folder, case), edges)
        seconds = {
            name: python(f"path = {str(path)!r}; {code}")["cpu_seconds"]
            for name, code in {"ggen": GGEN, **PEERS[case]}.items()
        }
    ours, peer = seconds.pop("ggen"), min(seconds, key=seconds.get)
    against = {"peer": peer, "peer_seconds": seconds[peer], "ratio": seconds[peer] / ours}
    return {"edges": edges, "seconds": ours, **against}


if __name__ == "__main__":
    parser = parser_for(__doc__, PEERS)
    parser.add_argument("--edges", type=int, default=1_000_000)
    arguments = parser.parse_args()
    for name in arguments.cases:
        record("documents", {"format": name}, compare(name, arguments.edges))
