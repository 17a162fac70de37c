"""Look-alikes of single networks, beside those of networkit's `LFRGenerator.fit`.

    python benchmarks/networks.py [NETWORK ...]            quality
    python benchmarks/networks.py --scale [NETWORK ...]    time and memory, up to ten million edges

The networks are those in GGEN_DATA_DIR/networks, and some that are made here.
igraph measures every graph, so that ggen is not its own judge. networkit is optional.
"""

import importlib.util
import logging
import random

import igraph
import networkx as nx
import numpy as np
from harness import DATA, parser_for, peak_megabytes, timed
from results import record
from scipy.sparse.linalg import eigsh

import ggen
from ggen.graphs import Graphs
from ggen.graphs.algorithms import cliques, cycles_and_walks

PUBLIC = ("cora-ml", "facebook", "pgp", "polblogs", "power-grid", "ppi", "road-minnesota")
MADE = {
    "karate": nx.karate_club_graph,
    "grid": lambda: nx.grid_2d_graph(40, 40),
    "geometric": lambda: nx.random_geometric_graph(1000, 0.057, seed=0),
    "attachment": lambda: nx.barabasi_albert_graph(1000, 4, seed=0),
}
SAMPLES, SOURCES = 5, 200


def as_igraph(graph):
    return igraph.Graph(n=graph.node_count, edges=np.column_stack(graph.edges()[:2]))


def figures(network):
    plain = network.undirected
    graph = as_igraph(plain)
    giant = graph.connected_components().giant()
    starts = random.sample(range(giant.vcount()), min(SOURCES, giant.vcount()))
    found = {
        "edges": graph.ecount(),
        "largest component": giant.vcount() / graph.vcount(),
        "greatest degree": graph.maxdegree(),
        "triangles": len(graph.list_triangles()),
        "clustering": graph.transitivity_avglocal_undirected("zero"),
        "assortativity": graph.assortativity_degree(),
        "path length": np.sum(giant.distances(starts)) / len(starts) / (giant.vcount() - 1),
        "modularity": graph.community_multilevel().modularity,
        "greatest core": max(graph.coreness()),
        "4-cycles": cycles_and_walks(plain)[0, 0],
        "4-cliques": cliques(plain).of_four[0],
        "spectral radius": eigsh(plain.adjacency(), 1, which="LA", tol=1e-4)[0][0],
    }
    if (labels := plain.node_labels) is not None:
        found["homophily"] = np.mean(labels.codes[plain.sources] == labels.codes[plain.indices])
    return found


def mean_figures(samples):
    each = list(map(figures, samples))
    return {name: np.mean([found[name] for found in each]) for name in each[0]}


def peer_samples(network):
    """Its nodes are the real ones, so they keep their labels."""
    import networkit

    networkit.setSeed(0, False)
    graph = networkit.Graph(network.node_count)
    for source, target in np.column_stack(network.undirected.edges()[:2]).tolist():
        graph.addEdge(source, target)
    for _ in range(SAMPLES):
        ends = np.array(list(networkit.generators.LFRGenerator.fit(graph).generate().iterEdges()))
        yield Graphs.from_edges(network.sizes, *ends.T, node_labels=network.node_labels)


def shuffled_overlap(network):
    graph = as_igraph(network.undirected)
    real = set(graph.get_edgelist())
    graph.rewire(10 * len(real))
    return len(real & set(graph.get_edgelist())) / len(real)


def read(name):
    if name in MADE:
        return ggen.read(nx.Graph(list(MADE[name]().edges())))
    return ggen.read(DATA / "networks" / f"{name}.jsonl.gz")


def quality(name):
    network = read(name)
    model, _, fit_seconds = timed(ggen.fit, network)
    samples = model.sample(SAMPLES, seed=0)
    row = {
        "real": figures(network),
        "ggen": mean_figures(samples.take([index]) for index in range(SAMPLES)),
        "overlap": model.weights["overlap"][0],
        "shuffled_overlap": shuffled_overlap(network),
        "fit_cpu_seconds": fit_seconds,
    }
    if importlib.util.find_spec("networkit"):
        row["networkit"] = mean_figures(peer_samples(network))
    record("networks", {"network": name, "public": name in PUBLIC}, row)


def scale(name):
    network = read(name)
    model = ggen.fit(network)
    for edges in (network.edge_count, 10**6, 10**7):
        nodes = -(-network.node_count * edges // network.edge_count)
        cpu_seconds = timed(model.sample, 1, nodes=nodes, seed=0).cpu_seconds
        cost = {"cpu_seconds": cpu_seconds, "megabytes": peak_megabytes()}
        record("network-scale", {"network": name, "edges": edges}, cost)


if __name__ == "__main__":
    parser = parser_for(__doc__, [*PUBLIC, *MADE])
    parser.add_argument("--scale", action="store_true")
    arguments = parser.parse_args()
    logging.getLogger("ggen").setLevel(logging.ERROR)
    for each in arguments.cases:
        random.seed(0)
        (scale if arguments.scale else quality)(each)
