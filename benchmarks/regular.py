"""Validity, variety and speed of `parts`, beside WfCommons' recipes.

    python benchmarks/regular.py [FAMILY ...] [--peer PYTHON]

PYTHON is that of an environment with `wfcommons`. The workflows and their judge are read from
../shared. Times are CPU seconds in a warm process, for structure and labels alone.
"""

import json
import subprocess
import sys
import warnings

import networkx as nx
import numpy as np
from harness import CHECKS, DATA, parser_for, timed
from results import record
from scipy.stats import ks_2samp

import ggen
from ggen.graphs.algorithms import has_twin, isomorphism_classes, layers

RECIPES = {
    "1000genome": "Genome",
    "blast": "Blast",
    "epigenomics": "Epigenomics",
    "montage": "Montage",
    "soykb": "Soykb",
    "srasearch": "Srasearch",
}
LARGE_SAMPLES, PEER_SAMPLES = 20, 3
PEER = """
import json, sys, time, wfcommons
recipe, tasks, count = getattr(wfcommons, sys.argv[1] + "Recipe"), *map(int, sys.argv[2:])
for _ in range(count):
    began = time.process_time()
    graph = recipe.from_num_tasks(tasks).generate_nx_graph()
    seconds = time.process_time() - began
    graph.remove_nodes_from(["SRC", "DST"])
    number = {node: i for i, node in enumerate(graph)}
    labels = [graph.nodes[node]["type"] for node in graph]
    edges = [(number[a], number[b]) for a, b in graph.edges]
    print(json.dumps({"labels": labels, "edges": edges, "seconds": seconds}))
"""


def records(graphs):
    for index in range(len(graphs)):
        graph = graphs.take([index])
        sources, targets, _ = graph.edges()
        edges = list(zip(sources.tolist(), targets.tolist(), strict=True))
        yield {"labels": graph.node_labels and graph.node_labels.texts(), "edges": edges}


def new_shapes(samples, real):
    return len(set(isomorphism_classes(samples)[~has_twin(samples, real)]))


def distances(samples, real):
    """Kolmogorov-Smirnov, of sizes, of depths, and of the widths of fans."""

    def measures(graphs):
        degrees = np.append(graphs.degrees, graphs.in_degrees)
        depths = np.maximum.reduceat(layers(graphs), graphs.node_ptr[:-1])
        return [graphs.sizes, depths, degrees[degrees > 2]]

    pairs = zip(("sizes", "depths", "fans"), measures(samples), measures(real), strict=True)
    return {name: ks_2samp(a, b, method="asymp").statistic for name, a, b in pairs}


def left_out_passes(real):
    parts = ((real.take([i]), real.take(np.delete(range(len(real)), i))) for i in range(len(real)))
    scores = (ggen.evaluate(one, one, train=rest, metrics=["rules"]) for one, rest in parts)
    return round(sum(score["rules"].value for score in scores))


def fit_and_sample(real, count_valid):
    """The model, its free samples, and the figures that every family has."""
    model, _, fit_seconds = timed(ggen.fit, real)
    free, largest = model.sample(100, seed=0), int(real.sizes.max())
    sizes = 5 * largest, 6 * largest
    large, _, seconds = timed(model.sample, LARGE_SAMPLES, seed=0, nodes=sizes)
    row = {
        "model": model.spec.name,
        "examples": len(real),
        "fit_seconds": fit_seconds,
        "valid": count_valid(free) / len(free),
        "new_shapes": new_shapes(free, real),
        "large_valid": count_valid(large) / len(large),
        "large_ms": 1000 * seconds / len(large),
    }
    return model, free, row


def workflow(family, peer):
    from workflows import is_valid

    def count_valid(graphs):
        return sum(is_valid(family, each) for each in records(graphs))

    real = ggen.read(DATA / "workflows" / f"{family}.jsonl.gz").with_columns()
    model, free, row = fit_and_sample(real, count_valid)
    huge, _, seconds = timed(model.sample, 1, seed=0, nodes=(100_000, 101_000))
    row |= {"ks": distances(free, real), "left_out": left_out_passes(real)}
    row |= {"huge_valid": count_valid(huge), "huge_seconds": seconds}
    if peer:
        tasks = 11 * real.sizes.max() // 2
        command = [peer, "-c", PEER, RECIPES[family], str(tasks), str(PEER_SAMPLES)]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
        made = [json.loads(line) for line in lines]
        row["peer_valid"] = sum(is_valid(family, each) for each in made)
        row["peer_ms"] = 1000 * min(each["seconds"] for each in made)
    return row


def add(graph, labels, *parents):
    """A row of nodes below the parents. Returns the last."""
    for label in labels.split():
        graph.add_node(node := len(graph), label=label)
        graph.add_edges_from((parent, node) for parent in parents)
        parents = (node,)
    return parents[0]


def translator(encoders, decoders):
    """A neural network: two stacks of blocks, and each decoder block reads the encoder's output."""
    graph = nx.DiGraph()
    last = add(graph, "source embed")
    for _ in range(encoders):
        last = add(graph, "add norm", add(graph, "attend dropout", last), last)
        last = add(graph, "add norm", add(graph, "linear relu linear", last), last)
    memory, last = add(graph, "memory", last), add(graph, "target embed")
    for _ in range(decoders):
        last = add(graph, "add norm", add(graph, "attend dropout", last), last)
        last = add(graph, "add norm", add(graph, "cross dropout", last, memory), last)
        last = add(graph, "add norm", add(graph, "linear relu linear", last), last)
    add(graph, "linear softmax", last)
    return graph


def release(systems, versions, shards):
    """A build matrix, with sharded tests, a package a system and a report a version."""
    graph = nx.DiGraph()
    checkout = add(graph, "checkout")
    images = [add(graph, "image", checkout) for _ in range(systems)]
    tools = [add(graph, "toolchain", checkout) for _ in range(versions)]
    builds = [[add(graph, "build", image, tool) for tool in tools] for image in images]
    tests = [[[add(graph, "test", b) for _ in range(shards)] for b in row] for row in builds]
    packages = [add(graph, "package sign", *row) for row in builds]
    reports = [add(graph, "report", *(t for row in tests for t in row[v])) for v in range(versions)]
    add(graph, "publish", *packages, *reports)
    return graph


def campus(sites, racks, servers):
    """An undirected ring of sites. Each has two routers, and racks with a pair of switches."""
    graph = nx.Graph()
    gateways = [add(graph, "gateway") for _ in range(sites)]
    nx.add_cycle(graph, gateways)
    for gateway in gateways:
        routers = [add(graph, "router", gateway) for _ in range(2)]
        for _ in range(racks):
            first = add(graph, "switch", *routers)
            second = add(graph, "switch", first, *routers)
            for _ in range(servers):
                add(graph, "server", first, second)
    return graph


# How each is built, the ranges of its counts, and those counts from how often each label occurs.
INVENTED = {
    "translator": (
        translator,
        [(2, 10), (2, 10)],
        lambda n: (n("attend") - n("cross"), n("cross")),
    ),
    "release": (
        release,
        [(2, 5), (2, 6), (1, 8)],
        lambda n: (n("image"), n("toolchain"), n("test") // n("build")),
    ),
    "campus": (
        campus,
        [(3, 9), (2, 5), (2, 8)],
        lambda n: (n("gateway"), n("switch") // n("router"), 2 * n("server") // n("switch")),
    ),
}


def invented(build, ranges, counts):
    """A sample is valid if it is isomorphic to the graph that is built from its own counts."""

    def count_valid(samples):
        ideal = [build(*counts(each["labels"].count)) for each in records(samples)]
        return has_twin(samples, ggen.read(ideal)).sum()

    rng = np.random.default_rng(0)
    real = ggen.read([build(*(rng.integers(a, b + 1) for a, b in ranges)) for _ in range(15)])
    return fit_and_sample(real, count_valid)[2]


if __name__ == "__main__":
    parser = parser_for(__doc__, [*RECIPES, *INVENTED])
    parser.add_argument("--peer", metavar="PYTHON")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ggen.GgenWarning)
    sys.path.insert(0, str(CHECKS))
    for name in arguments.cases:
        row = workflow(name, arguments.peer) if name in RECIPES else invented(*INVENTED[name])
        record("regular", {"family": name, "invented": name in INVENTED}, row)
