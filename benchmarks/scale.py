"""How `frontier` copes with large graphs, hubs, large samples and very many samples.

    python benchmarks/scale.py

Each case runs in a process of its own, so that its peak memory is its own.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import networkx as nx
import numpy as np

import ggen


def trained_and_sampled(graphs):
    model = ggen.fit(graphs, steps=600)
    began = perf_counter()
    samples = model.sample(4, require="none")
    return (
        f"600 steps in {model.record.progress.seconds:.0f} s; "
        f"{(perf_counter() - began) / 4:.2f} s for a sample of {samples.sizes.mean():,.0f} nodes, "
        f"greatest degree {samples.undirected.degrees.max():,}"
    )


def large_graphs():
    return trained_and_sampled(
        [nx.powerlaw_cluster_graph(5000, 3, 0.3, seed) for seed in range(20)]
    )


def hub_dags():
    """A source that feeds 2,000 tasks, which one sink gathers."""
    workers = range(2, 2002)
    edges = [*((0, worker) for worker in workers), *((worker, 1) for worker in workers)]
    return trained_and_sampled([nx.DiGraph(edges)] * 12)


def growth():
    model = ggen.fit(
        [nx.barabasi_albert_graph(40 + seed, 2, seed) for seed in range(60)], steps=600
    )
    model.sample(1)
    times = []
    for nodes in (64, 640, 6400, 64_000):
        count, began = max(2, 64_000 // nodes), perf_counter()
        model.sample(count, nodes=nodes, require="none")
        times.append(1000 * (perf_counter() - began) / count)
    ratios = ", ".join(f"{ratio:.1f}" for ratio in np.divide(times[1:], times[:-1]))
    return f"ms for 64, 640, 6,400, 64,000 nodes: {np.round(times, 2).tolist()}; ratios {ratios}"


def many_samples():
    model = ggen.fit(
        [nx.gnp_random_graph(4 + seed % 5, 0.5, seed) for seed in range(99)], steps=300
    )
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            began = perf_counter()
            model.sample_to(Path(folder, f"{count}.jsonl"), count)
            figures.append(f"{count:,} in {perf_counter() - began:.0f} s, peak {peak():,.0f} MB")
    return "; ".join(figures)


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


CASES = {case.__name__: case for case in (large_graphs, hub_dags, growth, many_samples)}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(f"{sys.argv[1]}: {CASES[sys.argv[1]]()}; peak {peak():,.0f} MB")
    else:
        for name in CASES:
            subprocess.run([sys.executable, __file__, name], check=True)
