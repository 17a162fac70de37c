"""Time and peak memory of every plugin and command, on awkward inputs at three scales.

    python benchmarks/sweep.py [WORD ...]

Only tasks whose name holds one of the words are run. Each runs in a forked process, after the
small input has loaded its code, so this needs Linux. Commands are called within that process,
and so cost what their Python calls do. Every figure is printed, and the
result file gets each task's slowest input at the largest scale.
"""

import contextlib
import os
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from harness import peak_megabytes
from results import record

import ggen
from ggen._support.notes import quietly
from ggen.cli import main as command_line
from ggen.graphs import Graphs
from ggen.graphs.algorithms.structure import measure_facts
from ggen.registry import plugins
from ggen.testing.specimens import with_labels

SECONDS_AT_MOST = 20
SCALES = {"small": 0.01, "usual": 1, "tenfold": 10}


def random_dags(graphs, nodes, edges, hubs=False):
    rng = np.random.default_rng(0)
    later = np.maximum(1, rng.integers(nodes, size=(graphs, edges)))
    earlier = (later * rng.random((graphs, edges)) ** (8 if hubs else 1)).astype(int)
    first = nodes * np.arange(graphs)[:, None]
    ends = (first + earlier).ravel(), (first + later).ravel()
    return Graphs.from_edges([nodes] * graphs, *ends, directed=True)


SHAPES = {
    "dense": lambda k: random_dags(20, int(80 * k**0.5), int(2500 * k)),
    "hubs": lambda k: random_dags(12, int(1000 * k), int(2500 * k), hubs=True),
    "tiny": lambda k: random_dags(int(5000 * k), 5, 6),
    "huge": lambda k: random_dags(2, int(5000 * k), int(12_000 * k)),
}


def suited(spec, dags):
    plain = dags.undirected
    return next(g for g in (plain, dags, with_labels(plain)) if measure_facts(g) >= set(spec.needs))


def order(spec, dags):
    return partial(spec.build(spec.options()), suited(spec, dags), np.random.default_rng(0))


def fit_and_sample(stages, dags):
    graphs = dags if stages.get("codec") == "directed-band" else dags.undirected
    return lambda: ggen.fit(graphs, steps=3, batch_size=2, **stages).sample(2, require="none")


def baseline(spec, dags):
    graphs = suited(spec, dags)
    return lambda: ggen.fit(graphs, model=spec.name).sample(len(graphs), require="none")


def metric(spec, dags):
    graphs = suited(spec, dags)
    half = len(graphs) // 2
    return partial(
        ggen.evaluate, graphs[:half], graphs[half:], train=graphs[:half], metrics=[spec.name]
    )


def write_and_read(spec, dags):
    graphs = dags.undirected if ggen.Holds.UNDIRECTED in spec.holds else dags
    graphs = graphs if ggen.Holds.SEVERAL_GRAPHS in spec.holds else graphs[:1]
    path = spec.name + "".join(spec.suffixes[:1])

    def task():
        ggen.write(graphs, path, format=spec.name, lossy=True, force=True)
        ggen.read(path, format=spec.name)

    return task


def command(text, dags):
    ggen.write(dags, "data.jsonl", force=True)
    if "fitted" in text:
        ggen.fit(dags, steps=3, out="fitted", force=True)
    Path("study.toml").write_text('data = "data.jsonl"\nmodel = "er"\ncount = 10\n')
    return partial(command_line, [*text.split(), "--quiet"], standalone_mode=False)


def through(convert, dags):
    """What only Python can do: out to another library's objects, and back."""
    return lambda: ggen.read(convert(dags))


def tasks():
    """Each takes the input, prepares, and returns what is to be timed."""
    registry = plugins()
    kinds = {"orderer": order, "baseline": baseline, "metric": metric, "format": write_and_read}
    for spec in (entry.spec for entry in registry.entries):
        if spec.kind in kinds and (spec.kind != "format" or spec.build(spec.options()).write):
            yield f"{spec.kind} {spec.name}", partial(kinds[spec.kind], spec)
    for spec in registry.all(ggen.CodecSpec):
        yield f"codec {spec.name} with its model", partial(fit_and_sample, {"codec": spec.name})
    yield "model graphrnn-mlp", partial(fit_and_sample, {"model": "graphrnn-mlp"})
    for library, convert in {"networkx": list, "scipy": ggen.to_scipy}.items():
        yield f"objects of {library}", partial(through, convert)
    for text in (
        "inspect data.jsonl",
        "convert data.jsonl copy.jsonl.gz --force",
        "draw data.jsonl --out picture.png --force",
        "evaluate data.jsonl data.jsonl",
        "fit --data data.jsonl --steps 20 --out run --force",
        "sample fitted --count 10 --out samples.jsonl --force",
        "score fitted data.jsonl --orders 1",
        "run --data data.jsonl --steps 20 --count 10 --out whole --force",
        "bench study.toml --out study --force",
    ):
        yield f"command {text.split()[0]}", partial(command, text)


def run_here(prepare, dags):
    """Seconds, the growth of peak memory in MB, and the outcome."""
    with quietly(), Path(os.devnull).open("w") as sink, contextlib.redirect_stdout(sink):
        began, before, outcome = perf_counter(), peak_megabytes(), "ok"
        try:
            task = prepare(dags)
            began = perf_counter()
            task()
        except Exception as error:
            refused = isinstance(error, ggen.GgenError) or "Click" in type(error).__name__
            outcome = "refused" if refused else type(error).__name__
        return perf_counter() - began, peak_megabytes() - before, outcome


def run_forked(prepare, dags):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(SECONDS_AT_MOST)
        os.write(writing, " ".join(map(str, run_here(prepare, dags))).encode())
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as answer:
        seconds, megabytes, outcome = answer.read().split() or (SECONDS_AT_MOST, 0, "stopped")
    return float(seconds), float(megabytes) or None, outcome


def main(words):
    inputs = {
        (shape, scale): make(k) for shape, make in SHAPES.items() for scale, k in SCALES.items()
    }
    for name, prepare in tasks():
        if words and not any(word in name for word in words):
            continue
        run_here(prepare, inputs["dense", "small"])
        costs = {}
        for key, dags in inputs.items():
            costs[key] = run_forked(prepare, dags)
            print(name, *key, *costs[key], sep="\t", flush=True)
        shape = max(SHAPES, key=lambda shape, costs=costs: costs[shape, "tenfold"][0])
        seconds, megabytes, outcome = costs[shape, "tenfold"]
        row = {"shape": shape, "seconds": seconds, "megabytes": megabytes, "outcome": outcome}
        record("sweep", {"task": name}, row | {"growth": seconds / costs[shape, "usual"][0]})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(sys.argv[1:])
