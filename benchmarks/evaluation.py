"""Evaluation against its peers, timed side by side in one run.

    python benchmarks/evaluation.py [CASE ...]

The peers are not dependencies of ggen:

    pip install pyemd orbit-count scikit-learn joblib loguru
    pip install --no-deps polygraph-benchmark
"""

import sys
import tempfile
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from unittest.mock import MagicMock

import networkx as nx
import numpy as np
from harness import GGEN, best_of, parser_for, process, timed
from results import record

import ggen
from ggen.arrays import offsets, owners, ranges
from ggen.graphs.algorithms import has_twin, isomorphism_classes

GRAPHS = 1024
# polygraph-benchmark imports these for its molecules and classifiers, and its MMD uses none.
UNUSED_BY_POLYGRAPH = {
    "fcd": ["fcd"],
    "rdkit": ["Chem", "Chem.rdchem"],
    "tabpfn": ["classifier"],
    "torch_geometric": ["data", "nn", "nn.conv", "utils"],
}


def draws(recipe, count=GRAPHS):
    return [ggen.read(recipe, options={"graphs": count}, seed=seed) for seed in (1, 2)]


def compare(key, ours, theirs, **more):
    figures = {"seconds": ours, "peer_seconds": theirs, "ratio": theirs / ours}
    record("evaluation", key, figures | more)


def polygraph():
    """The `gran` protocol, from lists of networkx graphs, with both sides already compiled."""
    for package, modules in UNUSED_BY_POLYGRAPH.items():
        if package not in sys.modules and find_spec(package) is None:
            names = [package, *(f"{package}.{module}" for module in modules)]
            sys.modules.update({name: MagicMock() for name in names})
    from polygraph.metrics import GaussianTVMMD2Benchmark

    def peer(reference, generated):
        return GaussianTVMMD2Benchmark(reference).compute(generated)

    for recipe in ("planar", "sbm"):
        reference, generated = map(list, draws(recipe))
        peer(reference[:8], generated[:8])
        result, ours, _ = best_of(3, ggen.evaluate, reference, generated, protocol="gran")
        expected, theirs, _ = best_of(2, peer, reference, generated)
        gap = max(abs(result[name].value - value) for name, value in expected.items())
        key = {"case": "polygraph", "protocol": "gran", "set": recipe}
        compare(key, ours, theirs, difference=gap)


def pyemd():
    """The `graphrnn` protocol against one solver call for each pair, as GraphRNN makes them.

    The loop would take hours, so a sample of its pairs is timed, and its descriptors are free.
    """
    from pyemd import emd

    reference, generated = map(list, draws("planar"))
    result, ours, _ = best_of(3, ggen.evaluate, reference, generated, protocol="graphrnn")
    sample, theirs = 40, 0.0

    def loop(rows, ground):
        for one, other in product(rows, rows):
            np.exp(-(emd(one, other, ground) ** 2) / 2)

    for name in ("degree", "clustering"):
        described = result.descriptions[name]["reference"]
        ground = np.abs(described.columns[:, None] - described.columns).astype(np.float64)
        seconds = timed(loop, described.values[:sample].copy(), ground).seconds
        theirs += seconds * 3 * GRAPHS**2 / sample**2
    compare({"case": "pyemd", "protocol": "graphrnn", "set": "planar"}, ours, theirs)


def command():
    """The whole command against a loaded loop that computes only the four usual descriptors."""
    import orbit_count

    def loop(graphs):
        for graph in graphs:
            nx.degree_histogram(graph)
            np.histogram(list(nx.clustering(graph).values()), 100, (0, 1))
            orbit_count.node_orbit_counts(graph, graphlet_size=4).sum(axis=0)
            laplacian = nx.normalized_laplacian_matrix(graph).toarray()
            np.histogram(np.linalg.eigvalsh(laplacian), 200, (-1e-5, 2))

    with tempfile.TemporaryDirectory() as folder:
        for recipe in ("planar", "sbm"):
            sets = draws(recipe)
            paths = files(folder, sets)
            theirs = timed(loop, [graph for each in sets for graph in each]).seconds
            for protocol in ("standard", "gran"):
                line = GGEN, "evaluate", *paths, "--protocol", protocol
                ours = min(process(*line)["seconds"] for _ in range(2))
                compare({"case": "command", "protocol": protocol, "set": recipe}, ours, theirs)


def memory():
    """The peak of the whole command for 20,000 against 20,000 graphs of 64 nodes."""
    with tempfile.TemporaryDirectory() as folder:
        paths = files(folder, draws("planar", 20_000))
        for protocol in ("standard", "gran"):
            cost = process(GGEN, "evaluate", *paths, "--protocol", protocol, "--most-graphs", 20000)
            record_task(f"`evaluate` of 20,000 planar graphs a side, `{protocol}`", **cost)


def record_task(task, **figures):
    record("evaluation", {"case": "large", "task": task}, figures)


def millions():
    """What `ggen run` asks of evaluation when it is given two million trees of 6 to 19 nodes."""

    def trees(count, seed):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(6, 20, count)
        firsts, own = offsets(sizes)[owners(sizes)], ranges(0, sizes)
        return ggen.Graphs.from_edges(sizes, firsts + own, firsts + rng.integers(own.clip(min=1)))

    parts = [trees(400_000, seed) for seed in range(5)]
    test, train = parts.pop(), ggen.Graphs.concatenate(parts)
    ggen.evaluate(test[:500], test[:500], train=train[:500])
    seconds = timed(has_twin, test, train).seconds
    record_task("Twins of 400,000 small trees among 1,600,000", seconds=seconds)
    scorer = ggen.evaluation.Scorer(test, train=train)
    for turn in ("first", "next"):
        seconds = timed(scorer.score, trees(256, 5)).seconds
        record_task(f"The {turn} score of 256 samples against those trees", seconds=seconds)


def hubs():
    """Two numberings of a hub that is joined to as many triangles as squares."""
    for count in (20, 2000):
        pieces = nx.disjoint_union_all(map(nx.cycle_graph, [3, 4] * count))
        graphs = ggen.read([nx.full_join(pieces, nx.empty_graph(["hub"]))] * 2)
        timing = best_of(2, isomorphism_classes, graphs.shuffled(np.random.default_rng(0)))
        task = f"Isomorphism of a hub with {count:,} triangles and {count:,} squares"
        record_task(task, seconds=timing.seconds)


def files(folder, sets):
    paths = [Path(folder, f"{index}.jsonl") for index in range(len(sets))]
    for graphs, path in zip(sets, paths, strict=True):
        ggen.write(graphs, path, force=True)
    return paths


CASES = {case.__name__: case for case in (polygraph, pyemd, command, memory, millions, hubs)}

if __name__ == "__main__":
    for name in parser_for(__doc__, CASES).parse_args().cases:
        CASES[name]()
