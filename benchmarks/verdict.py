"""How often the verdict is right where the truth is known.

python benchmarks/verdict.py [--trials N] [SET ...]

Each trial deals a set of real graphs out afresh, into reference graphs, training graphs and fresh
ones that stand in for samples. Faults are then put into the fresh ones.
"""

import argparse
import logging
from collections import Counter
from itertools import product
from typing import NamedTuple

import networkx as nx
import numpy as np
import results

import ggen
from ggen.evaluation import Scorer

DATA = results.ROOT.parent / "shared" / "data"
TRIALS_FOR_EACH_FAULT = 5
"""Fresh graphs are judged in every trial, and each fault in one of so many."""


class Case(NamedTuple):
    kind: str
    source: str | None
    """A file among the public data, a recipe, or None for `two_mode_graphs`."""
    counts: tuple[int, int, int] = (40, 120, 100)
    """Reference, training and fresh graphs."""
    faults: tuple[str, ...] = ()
    protocol: str | None = None
    share_of_trials: float = 1


SETS = {
    "planar": Case("undirected", "planar", protocol="gran"),
    "ego-small": Case("undirected, many repeats", "benchmarks/ego-small", (40, 100, 60)),
    "community-small": Case("undirected, without training graphs", "community-small", (40, 0, 40)),
    "two-mode": Case("bipartite", None, faults=("odd cycles",)),
    "mutag": Case("labelled, with classes", "tu/MUTAG", (20, 100, 60)),
    "python-functions": Case(
        "labelled DAGs", "dags/python-functions/test.jsonl.gz", (100, 200, 100), ("broken rule",)
    ),
    "enas": Case("DAGs with a number each", "attributed/enas/test.jsonl.gz"),
    "epigenomics": Case(
        "few workflows with run times",
        "workflows/epigenomics.jsonl.gz",
        (3, 11, 12),
        ("broken rule",),
    ),
    "srasearch": Case(
        "few workflows with run times",
        "workflows/srasearch.jsonl.gz",
        (3, 10, 12),
        ("broken rule",),
    ),
    "qm9": Case("molecules", "molecules/qm9/test.smi.gz", (60, 60, 60), share_of_trials=0.2),
}


def two_mode_graphs(count=2000):
    sides = np.random.default_rng(0).integers(6, 16, (count, 2)).tolist()
    draws = (nx.bipartite.random_graph(*each, 0.4, seed) for seed, each in enumerate(sides))
    return ggen.read([nx.Graph(graph.edges) for graph in draws])


def load(source):
    if source is None:
        return two_mode_graphs()
    if "/" in source:
        return ggen.read(DATA / source)[:4000]
    return ggen.read(source, options={"graphs": 1000})


def with_odd_cycles(fresh, _):
    """A third get an edge between two neighbours of a node."""
    graphs = list(fresh)
    for graph in graphs[::3]:
        graph.add_edge(*list(graph[max(graph, key=graph.degree)])[:2])
    return ggen.read(graphs)


def with_broken_rule(fresh, train):
    """A quarter get an edge into a node of the commonest label that has a parent, from a label that
    is never the parent of such a node."""
    sources, targets, _ = train.edges()
    labels = np.array(train.node_labels.texts())
    known = set(zip(labels[sources], labels[targets], strict=True))
    [(child, _)] = Counter(labels[targets]).most_common(1)
    graphs = list(fresh)
    wanted = len(graphs) // 4
    for graph in graphs:
        label = dict(graph.nodes(data="label"))
        children = [node for node in graph if label[node] == child]
        parents = [node for node in graph if (label[node], child) not in known]
        pairs = (pair for pair in product(parents, children) if not nx.has_path(graph, *pair[::-1]))
        if wanted and (edge := next(pairs, None)):
            graph.add_edge(*edge)
            wanted -= 1
    return ggen.read(graphs)


FAULTS = {
    "odd cycles": (with_odd_cycles, "are not bipartite"),
    "broken rule": (with_broken_rule, "break the learnt rule"),
}


def measure(name, trials):
    case, rng = SETS[name], np.random.default_rng(0)
    graphs, outcomes = load(case.source), {}

    def count(samples, verdict, level, reason=""):
        is_right = verdict.level == level and reason in " ".join(verdict.reasons)
        outcomes.setdefault(samples, []).append(is_right)
        if not is_right:
            print(f"  {name}, {samples}: {verdict.level}. {' '.join(verdict.reasons[:2])}")

    for trial in range(round(trials * case.share_of_trials)):
        dealt = np.split(rng.permutation(len(graphs)), np.cumsum(case.counts))
        reference, train, fresh = (graphs.take(part) for part in dealt[:3])
        scorer = Scorer(reference, train=train or None, protocol=case.protocol, seed=trial)
        count("fresh", scorer.score(fresh).verdict, "close")
        if trial % TRIALS_FOR_EACH_FAULT == 0 and train:
            copies = train.take(rng.integers(len(train), size=len(fresh)))
            count("copies", scorer.score(copies).verdict, "copies")
            for fault in case.faults:
                spoil, reason = FAULTS[fault]
                count(fault, scorer.score(spoil(fresh, train)).verdict, "differs", reason)
    about = dict(zip(("reference", "train", "samples"), case.counts, strict=True))
    for samples, right in outcomes.items():
        figures = {"kind": case.kind, "protocol": scorer.protocol, **about}
        figures |= {"trials": len(right), "right": sum(right)}
        results.record("verdict", {"set": name, "judged": samples}, figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    logging.getLogger("ggen").setLevel(logging.ERROR)
    for each in arguments.sets:
        measure(each, arguments.trials)
