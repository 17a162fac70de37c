"""Sample quality with default settings, on the public splits, against the test graphs.

    python benchmarks/quality.py DATA_DIR results.jsonl --model frontier --seeds 0 1 2
    python benchmarks/quality.py DATA_DIR results.jsonl --tables

DATA_DIR is laid out like GGEN_DATA_DIR, with dags/citeseer-ego and dags/tpu-tile. Each result is
appended as a line, and those already there are not run again. Samples are raw.
"""

import argparse
import json
from pathlib import Path
from time import perf_counter

import networkx as nx
import numpy as np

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
    "valence": (None, "graphrnn", None),
}
STRUCTURE = ["degree", "clustering", "orbit", "spectral"]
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


def source_and_splits(name, data_dir):
    """A set without a split of its own gets one: a random fifth is for testing."""
    folder, rng = SETS[name][0], np.random.default_rng(0)
    source = data_dir / folder / name if folder else [molecule(rng) for _ in range(500)]
    splits = read_splits(source)
    if splits.test is not None:
        return source, splits
    test, train = np.split(rng.permutation(len(splits.train)), [len(splits.train) // 5])
    return splits.train[train], Splits(splits.train[train], None, splits.train[test])


def measure(name, model, seed, arguments):
    _, protocol, check = SETS[name]
    source, splits = source_and_splits(name, arguments.data_dir)
    trained = ggen.fit(source, model=model, seed=seed, minutes=arguments.minutes)
    trained.sample(1, require="none")
    began = perf_counter()
    samples = trained.sample(arguments.count, require="none", seed=seed)
    milliseconds = 1000 * (perf_counter() - began) / len(samples)
    seen = Splits(splits.train, splits.val).merged()
    scores = ggen.evaluate(splits.test, samples, train=splits.train, protocol=protocol).metrics
    row = {
        "set": name,
        "model": model,
        "seed": seed,
        "orderer": trained.record.orderer and trained.record.orderer.name,
        "seconds": trained.record.progress.seconds,
        "ms_per_sample": milliseconds,
        "mmd2": {key: [s.value, s.floor] for key, s in scores.items() if s.measure == "mmd2"},
        "connected": scores["connected"].value,
        "novelty": score(seen, samples, "novelty"),
    }
    if samples.node_labels is not None:
        labels = [key for key in LABELS if key in scores]
        standard = ggen.evaluate(splits.test, samples, train=splits.train, metrics=labels).metrics
        row["standard"] = {key: [s.value, s.floor] for key, s in standard.items()}
    if check:
        starts = range(0, len(samples) - PUBLISHED_SET_SIZE + 1, PUBLISHED_SET_SIZE)
        sets = (samples[start : start + PUBLISHED_SET_SIZE] for start in starts)
        options = {"valid-unique-novel.checks": f"connected,{check}"}
        row["valid"] = score(seen, samples, "validity", {"validity.checks": f"connected,{check}"})
        row["vun"] = np.mean([score(seen, each, "valid-unique-novel", options) for each in sets])
    if name == "valence" and samples.node_labels is not None:
        row["valid"] = np.mean([obeys_valence(graph) for graph in samples])
    return row


def score(seen, samples, metric, options=None):
    result = ggen.evaluate(seen, samples, train=seen, metrics=[metric], options=options)
    return float(result.metrics[metric].value)


def print_tables(rows):
    """The mean over seeds, and how many seeds are within 1.5 x floor + .004 on every MMD²."""
    print("| Set | Model | MMD² | Labels | Within | Connected | Novel | Valid | VUN | Time | ms |")
    for name in SETS:
        for model in dict.fromkeys(row["model"] for row in rows if row["set"] == name):
            runs = [row for row in rows if (row["set"], row["model"]) == (name, model)]
            within = sum(all(v <= 1.5 * f + 0.004 for v, f in r["mmd2"].values()) for r in runs)
            shares = (mean(runs, key, "{:.1%}") for key in ("connected", "novelty", "valid", "vun"))
            cells = [name, model, *(distances(runs, keys, 0) for keys in (STRUCTURE, LABELS))]
            cells += [f"{within} of {len(runs)}", *shares]
            cells += [mean(runs, "seconds", "{:.0f} s"), mean(runs, "ms_per_sample", "{:.2f}")]
            print("|", " | ".join(cells), "|")
        if runs := [row for row in rows if row["set"] == name][:1]:
            floors = (distances(runs, keys, 1) for keys in (STRUCTURE, LABELS))
            print("|", " | ".join([name, "floor", *floors]), "|")


def distances(runs, keys, column):
    means = (
        np.mean([run["mmd2"][key][column] for run in runs])
        for key in keys
        if key in runs[0]["mmd2"]
    )
    return " / ".join(f"{max(value, 0):.4f}".removeprefix("0") for value in means)


def mean(runs, key, pattern):
    return pattern.format(np.mean([run[key] for run in runs])) if key in runs[0] else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--model", default="frontier")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--count", type=int, default=2048)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--tables", action="store_true", help="only print what has been measured")
    arguments = parser.parse_args()
    arguments.results.touch()
    rows = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    if arguments.tables:
        print_tables(rows)
        return
    done = {(row["set"], row["model"], row["seed"]) for row in rows}
    for seed in arguments.seeds:
        for name in arguments.sets:
            if (name, arguments.model, seed) not in done:
                line = json.dumps(measure(name, arguments.model, seed, arguments))
                with arguments.results.open("a") as results:
                    print(line, file=results)


if __name__ == "__main__":
    main()
