"""Hypothesis strategies for lists of networkx graphs, and a comparable form of a graph."""

import networkx as nx
from hypothesis import strategies as st

KINDS = ("undirected", "directed", "dag")


@st.composite
def graphs(draw, kind="undirected", min_nodes=1, max_nodes=9, labelled=False):
    size = draw(st.integers(min_nodes, max_nodes))
    graph = nx.empty_graph(size, nx.Graph if kind == "undirected" else nx.DiGraph)
    rank = draw(st.permutations(range(size)))
    pairs = [(u, v) for u in graph for v in graph if u != v]
    if kind != "directed":
        pairs = [(u, v) for u, v in pairs if rank[u] < rank[v]]
    if pairs:
        graph.add_edges_from(draw(st.lists(st.sampled_from(pairs), max_size=3 * size)))
    if labelled:
        for attributes in (*graph.nodes.values(), *graph.edges.values()):
            attributes["label"] = draw(st.sampled_from("abc"))
    return graph


def graph_lists(kind="undirected", **shape):
    return st.lists(graphs(kind, **shape), min_size=1, max_size=5)


def content(graph):
    """Direction, nodes, edges and labels, in a form that compares with ==."""
    key = tuple if graph.is_directed() else frozenset
    edges = {key((u, v)): label for u, v, label in graph.edges(data="label")}
    return graph.is_directed(), dict(graph.nodes(data="label")), edges
