"""Reading large files: ggen against networkx, and ggen on a tenth of the input.

    python benchmarks/reading.py [CASE ...] [--scale 0.1]

Each figure comes from a process of its own and includes importing the library.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import parser_for, python
from results import record

EDGES, GRAPHS = 5_000_000, 100_000
CASES = {"numbers": "numbers.edges", "names": "names.edges", "jsonl": "graphs.jsonl"}
GGEN = "import ggen; nodes = ggen.read(path).node_count"
NETWORKX = {
    ".edges": "import networkx as nx; nodes = len(graph := nx.read_edgelist(path))",
    ".jsonl": """import json, networkx as nx
graphs = []
for record in map(json.loads, open(path)):
    graphs.append(nx.empty_graph(record["n"]))
    graphs[-1].add_edges_from(record["edges"])
nodes = sum(map(len, graphs))""",
}


def make_file(path, scale):
    """Random edges among a tenth as many nodes; or graphs of 10-30 nodes with twice the edges.

    Returns the number of nodes.
    """
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        if path.suffix == ".edges":
            count, prefix = int(EDGES * scale), "user" if path.stem == "names" else ""
            ends = rng.integers(count // 10, size=(2, count)).tolist()
            file.writelines(f"{prefix}{u} {prefix}{v}\n" for u, v in zip(*ends, strict=True))
            return len(np.unique(ends))
        for size in (sizes := rng.integers(10, 31, int(GRAPHS * scale)).tolist()):
            edges = rng.integers(size, size=(2 * size, 2)).tolist()
            file.write(json.dumps({"n": size, "edges": edges}) + "\n")
        return sum(sizes)


def compare(case, scale):
    with TemporaryDirectory() as folder:
        path = Path(folder, CASES[case])

        def cost(reader, nodes):
            return python(f"path = {str(path)!r}; {reader}; assert nodes == {nodes}")

        tenth = cost(GGEN, make_file(path, scale / 10))
        nodes = make_file(path, scale)
        ours, theirs = cost(GGEN, nodes), cost(NETWORKX[path.suffix], nodes)
    ratio = theirs["seconds"] / ours["seconds"]
    return {"ggen": ours, "networkx": theirs, "tenth": tenth, "ratio": ratio}


if __name__ == "__main__":
    parser = parser_for(__doc__, CASES)
    parser.add_argument("--scale", type=float, default=1.0, help="the manual shows only scale 1")
    arguments = parser.parse_args()
    for name in arguments.cases:
        record("reading", {"case": name, "scale": arguments.scale}, compare(name, arguments.scale))
