"""Reading large files: ggen against networkx, and ggen on a tenth of the input.

    python benchmarks/reading.py [CASE ...] [--scale 0.1]

Each figure comes from a process of its own and includes importing the library.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

EDGES, GRAPHS = 5_000_000, 100_000
CASES = {"numbers": "numbers.edges", "names": "names.edges", "jsonl": "graphs.jsonl"}


def make_file(path: Path, scale: float) -> None:
    """Random edges among a tenth as many nodes; or graphs of 10-30 nodes with twice the edges."""
    import numpy as np

    rng = np.random.default_rng(0)
    with path.open("w") as file:
        if path.suffix == ".edges":
            count, prefix = int(EDGES * scale), "user" if path.stem == "names" else ""
            ends = rng.integers(count // 10, size=(2, count)).tolist()
            file.writelines(f"{prefix}{u} {prefix}{v}\n" for u, v in zip(*ends, strict=True))
            return
        for size in rng.integers(10, 31, int(GRAPHS * scale)).tolist():
            edges = rng.integers(size, size=(2 * size, 2)).tolist()
            file.write(json.dumps({"n": size, "edges": edges}) + "\n")


def read_with_ggen(path: Path) -> int:
    import ggen

    return ggen.read(path).node_count


def read_with_networkx(path: Path) -> int:
    import networkx as nx

    if path.suffix == ".edges":
        return len(nx.read_edgelist(path))
    graphs = []
    with path.open() as file:
        for record in map(json.loads, file):
            graphs.append(nx.empty_graph(record["n"]))
            graphs[-1].add_edges_from(record["edges"])
    return sum(map(len, graphs))


def measure(reader: str, path: Path) -> dict[str, float]:
    command = [sys.executable, __file__, "--child", reader, str(path)]
    return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def child(task: str, name: str, scale: float) -> None:
    if task == "make":
        make_file(Path(name), scale)
        return
    start = time.perf_counter()
    nodes = {"ggen": read_with_ggen, "networkx": read_with_networkx}[task](Path(name))
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({"seconds": seconds, "megabytes": megabytes, "nodes": nodes}))


def compare(case: str, scale: float) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, CASES[case])
        # In a child, since a process would pass its own peak memory on to those it starts.
        make = [sys.executable, __file__, "--child", "make", str(path), "--scale"]
        subprocess.run([*make, str(scale / 10)], check=True)
        tenth = measure("ggen", path)
        subprocess.run([*make, str(scale)], check=True)
        ours, theirs = measure("ggen", path), measure("networkx", path)
    assert ours["nodes"] == theirs["nodes"]
    for name, result in (("networkx", theirs), ("ggen", ours), ("ggen, a tenth", tenth)):
        print(f"{case:<8} {name:<14} {result['seconds']:6.2f} s {result['megabytes']:6.0f} MB")
    print(
        f"{case:<8} {theirs['seconds'] / ours['seconds']:.1f}x networkx; ten times the input takes "
        f"{ours['seconds'] / tenth['seconds']:.1f}x the time and "
        f"{ours['megabytes'] / tenth['megabytes']:.1f}x the memory"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        child(*arguments.child, arguments.scale)
    else:
        for each in arguments.cases or CASES:
            compare(each, arguments.scale)
