"""How ggen copes with large graphs, hubs, large samples, very many samples and very many graphs.

    python benchmarks/scale.py [CASE ...]

Each case runs in a process of its own, so that its peak memory is its own.
"""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import networkx as nx
import numpy as np
from harness import parser_for, peak_megabytes, timed
from results import record

import ggen
from ggen.graphs import Graphs, Labels


def trained(graphs, steps, **settings):
    model = ggen.fit(graphs, model="frontier", steps=steps, **settings)
    return model, {"ms_per_step": 1000 * model.record.progress.seconds / steps}


def trained_and_sampled(graphs):
    model, row = trained(graphs, 600)
    samples, seconds, _ = timed(model.sample, 4, require="none", seed=0)
    return row | {
        "sample_seconds": seconds / len(samples),
        "sample_nodes": samples.sizes.mean(),
        "greatest_degree": samples.undirected.degrees.max(),
    }


def large_graphs():
    graphs = [nx.powerlaw_cluster_graph(5000, 3, 0.3, seed) for seed in range(20)]
    yield {}, trained_and_sampled(graphs)


def huge_graphs():
    graphs = [nx.barabasi_albert_graph(100_000, 2, seed) for seed in range(2)]
    yield {}, trained(graphs, 320, orderer="cuthill-mckee")[1]


def hub_dags():
    """A source that feeds 2,000 tasks, which one sink gathers."""
    workers = range(2, 2002)
    edges = [*((0, worker) for worker in workers), *((worker, 1) for worker in workers)]
    yield {}, trained_and_sampled([nx.DiGraph(edges)] * 12)


def growth():
    model, _ = trained([nx.barabasi_albert_graph(40 + seed, 2, seed) for seed in range(60)], 600)
    model.sample(1, seed=0)
    for nodes in (64, 640, 6400, 64_000):
        count = max(2, 64_000 // nodes)
        seconds = timed(model.sample, count, nodes=nodes, require="none", seed=0).seconds
        yield {"nodes": nodes}, {"ms_per_sample": 1000 * seconds / count}


def many_samples():
    model = ggen.fit(
        [nx.gnp_random_graph(4 + seed % 5, 0.5, seed) for seed in range(99)], steps=300
    )
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            writing = timed(model.sample_to, Path(folder, f"{count}.jsonl"), count, seed=0)
            yield {"samples": count}, {"seconds": writing.seconds}


def small_labelled_graphs(count, rng):
    """About the size of drug-like molecules: trees of 14 to 28 nodes with two more edges."""
    sizes = rng.integers(14, 29, count)
    first = (sizes.cumsum() - sizes).repeat(sizes)
    later = np.flatnonzero(np.arange(sizes.sum()) > first)
    earlier = np.maximum(later - rng.geometric(0.6, len(later)), first[later])
    closing = (sizes.cumsum() - rng.integers(1, sizes - 5, (2, count))).ravel()
    sources, targets = np.append(earlier, closing - 5), np.append(later, closing)
    return Graphs.from_edges(
        sizes,
        sources,
        targets,
        node_labels=Labels(rng.integers(4, size=sizes.sum(), dtype=np.int32), tuple("abcd")),
        edge_labels=Labels(rng.integers(3, size=len(sources), dtype=np.int32), tuple("123")),
    )


def many_graphs():
    """A whole `run`. The graphs are in memory, so the times count from the end of reading."""
    rng, started = np.random.default_rng(0), {}

    class Clock(logging.Handler):
        def emit(self, record):
            started[record.getMessage().split(":")[0]] = perf_counter(), process_time()

    logging.getLogger("ggen").addHandler(Clock())
    logging.getLogger("ggen").setLevel("INFO")
    ggen.run(small_labelled_graphs(200, rng), steps=10)  # compiles
    graphs = Graphs.concatenate([small_labelled_graphs(50_000, rng) for _ in range(40)])
    began = np.array([perf_counter(), process_time()])
    with tempfile.TemporaryDirectory() as folder:
        ggen.run(graphs, steps=3000, out=folder)
    wall, cpu = started["Stages"] - began
    whole = perf_counter() - began[0]
    yield {}, {"start_seconds": wall, "start_cpu_seconds": cpu, "seconds": whole}


CASES = {
    case.__name__: case
    for case in (large_graphs, huge_graphs, hub_dags, growth, many_samples, many_graphs)
}
"""Each yields the key and the figures of its rows."""

if __name__ == "__main__":
    names = parser_for(__doc__, CASES).parse_args().cases
    if len(names) == 1:
        for key, figures in CASES[names[0]]():
            record("scale", {"case": names[0], **key}, figures | {"megabytes": peak_megabytes()})
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True)
