"""Simulated runs of a build pipeline, with task types and run times: the tutorial's example."""

import networkx as nx
from numpy.random import Generator

import ggen
from ggen.graphs import Graphs

_USUAL_SECONDS = {
    "checkout": 8,
    "configure": 15,
    "compile": 120,
    "link": 30,
    "test": 60,
    "package": 20,
    "release": 10,
}


def pipelines(rng: Generator, graphs: int) -> Graphs:
    return ggen.read([_pipeline(rng) for _ in range(graphs)])


def _pipeline(rng: Generator) -> "nx.DiGraph[int]":
    """Each of 2-4 platforms compiles 2-5 modules and runs 2-5 shards of tests."""
    run: nx.DiGraph[int] = nx.DiGraph()
    slowness = rng.lognormal(sigma=0.3)  # of the machine, so it bears on every task of the run

    def task(kind: str, after: list[int]) -> int:
        node, seconds = len(run), _USUAL_SECONDS[kind] * slowness * rng.lognormal(sigma=0.2)
        run.add_node(node, label=kind, runtime=round(seconds, 1))
        run.add_edges_from((parent, node) for parent in after)
        return node

    checkout = task("checkout", [])
    packages = []
    for modules, shards in rng.integers(2, 6, size=(rng.integers(2, 5), 2)):
        configured = task("configure", [checkout])
        linked = task("link", [task("compile", [configured]) for _ in range(modules)])
        packages.append(task("package", [task("test", [linked]) for _ in range(shards)]))
    task("release", packages)
    return run
