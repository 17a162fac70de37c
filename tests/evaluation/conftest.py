import networkx as nx
import numpy as np
import pytest

from ggen.evaluation import Description
from ggen.graphs.networkx import from_networkx
from ggen.registry import plugins
from ggen.specs import MetricSpec


@pytest.fixture(scope="session")
def describe():
    """The `Description` that the named metric gives for networkx graphs."""

    def run(name, graphs, **options):
        spec = plugins().find(MetricSpec, name)
        return Description.of(spec.build(spec.options(**options))(from_networkx(graphs)))

    return run


@pytest.fixture(scope="session")
def random_graphs():
    def draw(count, seed=0, size=12, density=0.3, directed=False, labelled=False):
        rng = np.random.default_rng(seed)
        graphs = [
            nx.gnp_random_graph(size + index % 3, density, int(rng.integers(1 << 30)), directed)
            for index in range(count)
        ]
        for graph in graphs if labelled else ():
            for attributes in (*graph.nodes.values(), *graph.edges.values()):
                attributes["label"] = "abc"[rng.integers(3)]
        return graphs

    return draw
