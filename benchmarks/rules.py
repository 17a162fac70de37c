"""How often raw samples obey a rule that the model was never told, with default settings.

    python benchmarks/rules.py [SET ...] --seeds 0 1 2
    python benchmarks/rules.py --controls

families.py has the examples and the rules. The exception is dags/python-functions, which
../shared/checks/python_functions.py judges: given a JSON Lines file, it prints a list of (verdict,
count), in which "compiles" is right. The error of the mean edge count shows whether a model obeys a
rule only by making sparser or smaller graphs.
"""

import ast
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import trials
from families import FAMILIES
from harness import CHECKS, DATA
from results import record

import ggen
from ggen.data import read_splits
from ggen.graphs import Splits

FUNCTIONS = "python-functions"
FUNCTIONS_CHECK = CHECKS / "python_functions.py"
SETS = [FUNCTIONS, *FAMILIES]
EXAMPLES = 300
FEWER = {"dense": 32}
"""Examples and samples of large graphs."""


def examples(name, seed=0):
    draw, rng = FAMILIES[name][0], np.random.default_rng(seed)
    graphs = ggen.read([draw(rng) for _ in range(FEWER.get(name, EXAMPLES))])
    # The order in which a graph was built would give its rule away.
    return graphs.without("names").shuffled(rng)


def share_right(name, graphs):
    obeys = FAMILIES[name][1]
    return np.mean([len(graph) > 0 and obeys(graph) for graph in graphs])


def share_that_compile(graphs):
    with TemporaryDirectory() as folder:
        ggen.write(graphs, path := Path(folder, "samples.jsonl"))
        verdicts = subprocess.check_output([sys.executable, FUNCTIONS_CHECK, path])
    return dict(ast.literal_eval(verdicts.decode())).get("compiles", 0) / len(graphs)


def measure(name, seed, arguments):
    if name == FUNCTIONS:
        splits = read_splits(source := DATA / "dags" / name)
    else:
        splits = Splits(source := examples(name), test=examples(name, seed=1))
    most = FEWER.get(name, arguments.count)
    samples, row = trials.fit_and_sample(source, splits, seed, most, arguments)
    row["edge_error"] = abs(samples.edge_counts.mean() / splits.train.edge_counts.mean() - 1)
    if name == FUNCTIONS:
        return row | {"right": share_that_compile(samples)}
    return row | {"right": share_right(name, samples)}


def with_shuffled_labels(graph, rng):
    for items in (graph.nodes, graph.edges):
        labelled = [item for item in items.values() if "label" in item]
        labels = rng.permutation([item["label"] for item in labelled]).tolist()
        for item, label in zip(labelled, labels, strict=True):
            item["label"] = label
    return graph


def with_swapped_ends(graph, rng):
    """Pairs of edges trade their ends. Degrees stay, and a DAG stays one."""
    layers = nx.topological_sort(graph) if nx.is_directed_acyclic_graph(graph) else ()
    rank = {node: place for place, node in enumerate(layers)}
    edges = list(graph.edges)
    for first, second in rng.integers(len(edges), size=(2 * len(edges), 2)):
        (a, b), (c, d) = edges[first], edges[second]
        simple = len({a, b, c, d}) == 4 and not (graph.has_edge(a, d) or graph.has_edge(c, b))
        if simple and (not rank or (rank[a] < rank[d] and rank[c] < rank[b])):
            graph.add_edges_from([(a, d, graph.edges[a, b]), (c, b, graph.edges[c, d])])
            graph.remove_edges_from([(a, b), (c, d)])
            edges[first], edges[second] = (a, d), (c, b)
    return graph


def controls(name):
    """All examples should be right, and few of their spoilt copies."""
    graphs, rng = examples(name), np.random.default_rng(0)
    row = {"least_nodes": graphs.sizes.min(), "most_nodes": graphs.sizes.max()}
    row["examples"] = share_right(name, graphs)
    if graphs.node_labels is not None or graphs.edge_labels is not None:
        row["shuffled"] = share_right(name, (with_shuffled_labels(each, rng) for each in graphs))
    # Swaps cannot spoil a rule that is about the number of edges.
    if name not in ("complete", "dense"):
        row["swapped"] = share_right(name, (with_swapped_ends(each, rng) for each in graphs))
    return row


def main():
    parser = trials.parser_for(__doc__, SETS, count=1024)
    parser.add_argument("--controls", action="store_true", help="only try the rules themselves")
    arguments = parser.parse_args()
    if arguments.controls:
        for name in (name for name in arguments.cases if name in FAMILIES):
            record("rule-controls", {"set": name}, controls(name))
    elif FUNCTIONS in arguments.cases and not FUNCTIONS_CHECK.is_file():
        parser.error(f"{FUNCTIONS} needs {FUNCTIONS_CHECK}, so name other sets")
    else:
        trials.run("rules", measure, arguments)


if __name__ == "__main__":
    main()
