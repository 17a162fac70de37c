"""Sample quality with default settings, on the public splits, against the test graphs.

    python benchmarks/quality.py [SET ...] --seeds 0 1 2 --graph-tool PYTHON

GGEN_DATA_DIR must also have dags/citeseer-ego and dags/tpu-tile. Samples are raw. The validity of
sbm is measured only with a PYTHON that has graph-tool, such as conda-forge's `graph-tool-base`.
"""

import json
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import trials
from harness import DATA
from trials import score

import ggen
from ggen.data import read_splits
from ggen.graphs import Splits

# Folder, protocol and validity check.
SETS = {
    "community-small": ("benchmarks", "graphrnn", None),
    "ego-small": ("benchmarks", "graphrnn", None),
    "enzymes": ("benchmarks", "graphrnn", None),
    "grid": ("benchmarks", "graphrnn", "grid"),
    "citeseer-ego": ("dags", "graphrnn", None),
    "tpu-tile": ("dags", "graphrnn", None),
    "MUTAG": ("tu", "graphrnn", None),
    "tree": ("benchmarks", "gran", "tree"),
    "lobster": ("benchmarks", "gran", "lobster"),
    "sbm": ("benchmarks", "gran", None),
    "planar": ("benchmarks", "gran", "planar"),
    "proteins": ("benchmarks", "gran", None),
    "point-clouds": ("benchmarks", "gran", None),
    "valence": (None, "graphrnn", None),
}
MOST_SAMPLES = {"proteins": 512, "point-clouds": 32}
MOST_FOR_DETECTION = 256
LABELS = ["node-labels", "edge-labels", "label-pairs"]
VALENCE = {"H": 1, "O": 2, "N": 3, "C": 4}
PUBLISHED_SET_SIZE = 40


def molecule(rng):
    """A tree with a few rings and double bonds, whose atoms are named for their valence."""
    while True:
        graph = nx.random_labeled_tree(int(rng.integers(10, 25)), seed=rng)
        for node in rng.choice(len(graph), 2):
            far = sorted(nx.descendants_at_distance(graph, int(node), 4))
            graph.add_edges_from([(int(node), int(rng.choice(far)))] if far else [])
        for bond in graph.edges.values():
            bond["label"] = "2" if rng.random() < 0.2 else "1"
        for node in graph:
            graph.nodes[node]["label"] = "HONC"[min(bonds_at(graph, node), 4) - 1]
        if obeys_valence(graph):
            return graph


def bonds_at(graph, node):
    return sum(int(order) for *_, order in graph.edges(node, data="label"))


def obeys_valence(graph):
    """Every atom's bond orders add up to its valence, and no two O are bonded."""
    atom = dict(graph.nodes(data="label"))
    full = all(bonds_at(graph, node) == VALENCE[atom[node]] for node in graph)
    return full and not any(atom[u] == atom[v] == "O" for u, v in graph.edges)


def source_and_splits(name):
    """A set without a split of its own gets one: a random fifth is for testing."""
    folder, rng = SETS[name][0], np.random.default_rng(0)
    source = DATA / folder / name if folder else [molecule(rng) for _ in range(500)]
    splits = read_splits(source)
    if splits.test is not None:
        return source, splits
    test, train = np.split(rng.permutation(len(splits.train)), [len(splits.train) // 5])
    return splits.train[train], Splits(splits.train[train], None, splits.train[test])


def distances(scores):
    chosen = {key: score for key, score in scores.items() if score.measure == "mmd2"}
    return {key: {"value": score.value, "floor": score.floor} for key, score in chosen.items()}


def measure(name, seed, arguments):
    _, protocol, check = SETS[name]
    source, splits = source_and_splits(name)
    most = MOST_SAMPLES.get(name, arguments.count)
    samples, row = trials.fit_and_sample(source, splits, seed, most, arguments)
    scores = ggen.evaluate(splits.test, samples, train=splits.train, protocol=protocol).metrics
    row["mmd2"] = distances(scores)
    row["connected"] = scores["connected"].value
    # Detection uses the descriptors of its evaluation, so it needs the whole default protocol.
    row["detection"] = ggen.evaluate(splits.test, samples[:MOST_FOR_DETECTION])["detection"].value
    if samples.node_labels is not None:
        labels = [key for key in LABELS if key in scores]
        standard = ggen.evaluate(splits.test, samples, train=splits.train, metrics=labels).metrics
        row["standard"] = distances(standard)
    if check:
        starts = range(0, max(len(samples) - PUBLISHED_SET_SIZE, 0) + 1, PUBLISHED_SET_SIZE)
        sets = (samples[start : start + PUBLISHED_SET_SIZE] for start in starts)
        options = {"valid-unique-novel.checks": f"connected,{check}"}
        row["valid"] = score(splits, samples, "validity", {"validity.checks": f"connected,{check}"})
        row["vun"] = np.mean([score(splits, each, "valid-unique-novel", options) for each in sets])
    if name == "valence" and samples.node_labels is not None:
        row["valid"] = np.mean([obeys_valence(graph) for graph in samples])
    if name == "sbm" and arguments.graph_tool:
        row["valid"] = share_of_block_models(samples[:PUBLISHED_SET_SIZE], arguments.graph_tool)
        if seed == arguments.seeds[0]:  # slow, and the same for every seed
            row["real_valid"] = share_of_block_models(splits.test, arguments.graph_tool)
    return row


def share_of_block_models(graphs, python):
    # graph-tool warns on import that it cannot draw.
    command = [python, "-Wignore::RuntimeWarning", Path(__file__).with_name("block_test.py")]
    given = json.dumps([[len(graph), list(graph.edges)] for graph in graphs])
    return float(subprocess.check_output(command, input=given, text=True))


def main():
    parser = trials.parser_for(__doc__, SETS, count=2048)
    parser.add_argument("--graph-tool", type=Path, metavar="PYTHON")
    arguments = parser.parse_args()
    if arguments.graph_tool and not arguments.graph_tool.is_file():
        parser.error(f"--graph-tool takes a Python, and {arguments.graph_tool} is not a file")
    trials.run("quality", measure, arguments)


if __name__ == "__main__":
    main()
