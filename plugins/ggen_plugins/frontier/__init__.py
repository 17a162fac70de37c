"""The `frontier` model and its codec: a small network that is shown the graph's open nodes."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ggen import CodecSpec, GgenError, ModelSpec, facts, hookimpl
from ggen_plugins.frontier.options import ActionsOptions, FrontierOptions, FrontierTraining, scaled

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen import Stored
    from ggen.arrays import NamedArrays
    from ggen.facts import Profile
    from ggen.protocols import Codec, Model
    from ggen.training import Orderings

_MAX_LABELS = 4096
_USUAL_ROLES, _SURVEYED_ITEMS = 128, 2_000_000
_NODES_FOR_ROLES = 5000
"""With fewer, roles mostly help a network to copy its training graphs."""
_DENSE_SHARE, _DENSE_DEGREE = 1 / 32, 16
"""From here on, offering every open node once costs less than choosing among many for each link."""


def _build_codec(options: ActionsOptions, profile: Profile) -> Codec:
    from ggen_plugins.frontier.codec import Actions

    return Actions(options, profile)


def _settle_codec(options: ActionsOptions, orderings: Orderings, rng: Generator) -> ActionsOptions:
    from ggen_plugins.frontier.codec import Actions
    from ggen_plugins.frontier.roles import common_roles

    profile, most = orderings.profile, options.max_roles
    if most is None:
        most = _USUAL_ROLES * (len(profile.edge_labels) > 1 and profile.nodes >= _NODES_FOR_ROLES)
    roles: tuple[tuple[int, ...], ...] = ()
    if most:
        some = orderings.graphs.subsample(_SURVEYED_ITEMS, sys.maxsize, rng)
        roles = common_roles(Actions(options, profile).ports(some), most)
    graphs = orderings.graphs.undirected
    density = options.density
    if density is None:
        density = len(graphs.indices) / max(float(graphs.sizes @ (graphs.sizes - 1)), 1)
        density *= density >= _DENSE_SHARE and graphs.degrees.mean() >= _DENSE_DEGREE
    return ActionsOptions(
        options.max_degree or int(graphs.degrees.max()) or 1, round(float(density), 6), most, roles
    )


def _build_model(options: FrontierOptions, profile: Profile, codec: Codec) -> Model:
    from ggen_plugins.frontier.codec import Actions
    from ggen_plugins.frontier.model import Frontier

    assert isinstance(codec, Actions)
    return Frontier(options, profile, codec)


def _settle_model(options: FrontierOptions, profile: Profile) -> FrontierOptions:
    for name in facts.LABEL_FIELDS.values():
        if (count := len(getattr(profile, name))) > _MAX_LABELS:
            raise GgenError(
                f"The graphs have {count:,} different {name.replace('_', ' ')}, and frontier "
                f"learns at most {_MAX_LABELS:,}. Labels are categories: read the graphs without "
                "an attribute that holds names or measurements."
            )
    return replace(options, max_nodes=options.max_nodes or profile.max_nodes * 11 // 10)


def _migrate(stored: Stored) -> tuple[dict[str, Any], NamedArrays]:
    from ggen_plugins.frontier.model import from_revision_1

    return from_revision_1(stored)


@hookimpl
def ggen_codecs() -> Iterator[CodecSpec[ActionsOptions]]:
    yield CodecSpec(
        name="actions",
        summary="For each node: its links, its labels, and how many later nodes will link to it.",
        options=ActionsOptions,
        gives=("actions",),
        build=_build_codec,
        settle=_settle_codec,
    )


@hookimpl
def ggen_models() -> Iterator[ModelSpec[FrontierOptions]]:
    yield ModelSpec(
        name="frontier",
        summary="Points at open nodes, guided by the structure so far and a learnt memory.",
        options=FrontierOptions,
        needs=("actions",),
        priority=2,
        learns=tuple(facts.LABEL_FIELDS),
        controls=("nodes", "temperature", "graph_class", "extend", "require"),
        exact=("graph_class",),
        tunable=True,
        orderers=(
            "topo",
            "topo-depth",
            "topo-preorder",
            "max-cardinality",
            "cuthill-mckee",
            "shelling",
            "dfs",
        ),
        build=_build_model,
        settle=_settle_model,
        scale=scaled,
        revision=2,
        migrate=_migrate,
        training=FrontierTraining(
            default_steps=None, default_minutes=4.75, learning_rate=0.004, weight_decay=0.03
        ),
    )
