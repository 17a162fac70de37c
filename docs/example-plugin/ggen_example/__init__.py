"""One plugin of each kind. Anything heavy is imported when a plugin is built, not here."""

from typing import Annotated

from msgspec import Meta

import ggen
from ggen import Format, Holds, facts, hookimpl


class CoinOptions(ggen.Options, frozen=True):
    reach: Annotated[int, Meta(ge=1, description="Distances with a coin of their own.")] = 16


def hubs_first(graph, rng):
    """The highest degree first."""
    return sorted(graph, key=graph.degree, reverse=True)


def leaf_share(graph):
    """The share of nodes with one edge."""
    return sum(degree == 1 for _, degree in graph.degree) / max(len(graph), 1)


def random_tree(nodes, rng):
    """A uniform tree with as many nodes as a training graph."""
    import networkx as nx

    return nx.random_labeled_tree(nodes, seed=rng)


def ladders(rng):
    """Ladders with 3 to 9 rungs."""
    import networkx as nx

    return [nx.ladder_graph(int(rungs)) for rungs in rng.integers(3, 10, size=60)]


def build_codec(options, profile):
    from ggen_example.pairs import Pairs

    return Pairs(profile.directed)


def build_model(options, profile, codec):
    from ggen_example.coins import CoinModel

    return CoinModel(options.reach, profile.max_nodes)


def build_format(options):
    from ggen_example import arrows

    return Format(arrows.read, arrows.write)


@hookimpl
def ggen_orderers():
    yield ggen.networkx_orderer("hubs-first", hubs_first)


@hookimpl
def ggen_codecs():
    yield ggen.CodecSpec(
        name="pairs",
        summary="One bit for each pair of nodes.",
        needs=(facts.TRIANGULAR,),
        gives=("pair-bits",),
        build=build_codec,
    )


@hookimpl
def ggen_models():
    yield ggen.ModelSpec(
        name="coins",
        summary="Tosses a coin for each pair, weighted by their distance in the order.",
        options=CoinOptions,
        needs=("pair-bits",),
        build=build_model,
        training=ggen.TrainingOptions(default_steps=300, learning_rate=0.1),
    )


@hookimpl
def ggen_baselines():
    yield ggen.networkx_baseline("random-tree", len, random_tree, needs=(facts.UNDIRECTED,))


@hookimpl
def ggen_metrics():
    yield ggen.networkx_metric("leaf-share", leaf_share)


@hookimpl
def ggen_datasets():
    yield ggen.networkx_dataset("ladders", ladders, gives=(facts.UNDIRECTED, facts.CONNECTED))


@hookimpl
def ggen_formats():
    yield ggen.FormatSpec(
        name="arrows",
        summary="A digraph on each line, as in '3: 0>1 0>2'.",
        suffixes=(".arrows",),
        holds=Holds.DIRECTION
        | Holds.MUTUAL_DIRECTION
        | Holds.ISOLATED_NODES
        | Holds.SEVERAL_GRAPHS,
        build=build_format,
    )
