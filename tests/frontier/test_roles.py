"""A node's role tells of its edges and cycles, and never shows in a sample."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ggen
from ggen.generation.settings import stage_text
from ggen.generation.setup import profile_of
from ggen.graphs.networkx import from_networkx
from ggen_plugins.frontier.codec import LABEL, Actions
from ggen_plugins.frontier.options import ActionsOptions
from stages import assemble
from strategies import KINDS, content, graph_lists


def shortest_cycle(graph, u, v):
    plain = nx.Graph(graph)
    plain.remove_edge(u, v)
    steps = nx.single_source_shortest_path_length(plain, u, cutoff=7)
    return steps.get(v, -1) + 1


def role(graph, node):
    ports = Counter(
        (label, graph.is_directed() and v == node, shortest_cycle(graph, u, v))
        for u, v, label in graph.edges(data="label")
        if node in (u, v)
    )
    return graph.nodes[node].get("label"), frozenset(ports.items())


@given(data=st.data(), kind=st.sampled_from(KINDS))
def test_two_nodes_share_a_code_just_if_networkx_finds_the_same_role(data, kind):
    graphs = data.draw(graph_lists(kind, labelled=True))
    batch = from_networkx(8 * graphs)
    _, codec = assemble(batch, "random", "actions", max_roles=1024)
    sequences = codec.encode(from_networkx(graphs))
    codes = sequences["nodes"][:, LABEL].tolist()
    roles = [role(graph, node) for graph in graphs for node in graph]
    assert len(set(codes)) == len(set(roles)) == len(set(zip(codes, roles, strict=True)))
    assert list(map(content, codec.decode(sequences))) == list(map(content, graphs))


def necklace(seed):
    """Triangles of red edges and pentagons of blue ones, joined by grey bridges."""
    rng, graph = np.random.default_rng(seed), nx.Graph()
    for _ in range(rng.integers(2, 5)):
        size, colour = [(3, "red"), (5, "blue")][rng.integers(2)]
        first = len(graph)
        nx.add_cycle(graph, range(first, first + size), label=colour)
        if first:
            graph.add_edge(int(rng.integers(first)), first, label="grey")
    return graph


def is_necklace(graph):
    lengths = {"red": 3, "blue": 5, "grey": 0}
    edges = graph.edges(data="label")
    return all(shortest_cycle(graph, u, v) == lengths[label] for u, v, label in edges)


NECKLACES = [necklace(seed) for seed in range(500)]


@pytest.fixture(scope="module")
def necklaces(tmp_path_factory):
    path = tmp_path_factory.mktemp("roles") / "run"
    ggen.fit(NECKLACES, model="frontier", orderer="cuthill-mckee", steps=400, out=path)
    return ggen.load(path)


def test_a_stored_model_keeps_its_roles_and_its_samples_have_none(necklaces):
    assert necklaces.record.codec.options["roles"]
    samples = necklaces.sample(200, require="none")
    assert samples.node_labels is None
    assert sum(map(is_necklace, samples)) >= 190


def test_a_partial_graph_may_grow_out_of_the_roles_that_it_has(necklaces):
    partial = nx.Graph()
    nx.add_path(partial, range(3), label="blue")
    samples = necklaces.sample(100, extend=partial, require="none")
    assert all(content(graph.subgraph(list(graph)[:3])) == content(partial) for graph in samples)
    assert sum(map(is_necklace, samples)) >= 80


def test_a_partial_node_may_take_only_roles_that_hold_its_edges(necklaces):
    codec, triangle = necklaces.generator.codec, nx.Graph()
    nx.add_cycle(triangle, range(3), label="red")
    sequences, choices = codec.encode_partial(from_networkx([triangle]))
    codes = codec.encode(from_networkx(NECKLACES))["nodes"][:, LABEL]
    in_triangle = np.array([nx.triangles(g, node) > 0 for g in NECKLACES for node in g])
    has_role, allowed = codes > 0, choices[sequences["nodes"][0, LABEL], codes]
    assert (allowed == in_triangle)[has_role].all()


def test_a_rare_role_falls_back_on_its_edge_labels_and_then_on_nothing():
    rings = [nx.cycle_graph(4)] * 100 + [nx.cycle_graph(5), nx.cycle_graph(6), nx.star_graph(3)]
    batch = from_networkx(rings)
    _, codec = assemble(batch, "random", "actions", max_roles=8)
    codes = codec.encode(batch)["nodes"][:, LABEL]
    assert codes.tolist() == [1] * 400 + [2] * 11 + [0] * 4


@pytest.mark.parametrize("labelled", [False, True])
def test_there_are_none_without_edge_labels_or_where_few_nodes_are_alike(labelled):
    rng = np.random.default_rng(0)
    graphs = [nx.gnp_random_graph(30, 0.4, seed) for seed in range(200)] if labelled else NECKLACES
    graphs = [nx.Graph(graph.edges) for graph in graphs]
    for graph in graphs if labelled else ():
        nx.set_edge_attributes(graph, {e: str(rng.integers(6)) for e in graph.edges}, "label")
    assert not assemble(from_networkx(graphs), "random", "actions")[1].options.roles


def test_the_settings_count_the_roles_and_do_not_list_them(necklaces):
    roles = necklaces.record.codec.options["roles"]
    assert stage_text("codec", necklaces.record.codec).endswith(f", roles {len(roles)})")


def test_a_small_set_gets_none():
    assert not assemble(from_networkx(NECKLACES[:100]), "random", "actions")[1].options.roles


def test_samples_that_break_their_roles_are_drawn_again():
    def valid(keep):
        options = {"model.keep_roles": keep}
        trained = ggen.fit(NECKLACES, orderer="cuthill-mckee", steps=100, options=options)
        return np.mean([is_necklace(graph) for graph in trained.sample(300, require="none")])

    assert 1 - valid(True) < (1 - valid(False)) / 2


def test_stored_roles_mean_what_they_meant():
    """Edge labels are coded in sorted order: grey is 0, and red 1."""
    graph = nx.DiGraph([(0, 1), (1, 2), (0, 2)])
    nx.set_edge_attributes(graph, "red", "label")
    graph.add_edge(2, 3, label="grey")
    batch = from_networkx([graph])
    stored = ActionsOptions(3, 0, 8, ((0, 10), (0, 23, 23), (0, 9, 39, 39)))
    assert Actions(stored, profile_of(batch)).encode(batch)["nodes"][:, LABEL].tolist() == [
        2,
        0,
        3,
        1,
    ]
