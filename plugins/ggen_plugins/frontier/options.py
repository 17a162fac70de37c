"""The options of `frontier` and of `actions`, and how they follow the data and the budget."""

import math
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ggen import Options, TrainingOptions
from ggen.facts import Profile

_Count = Annotated[int, Meta(ge=1)]
_Width = Annotated[int, Meta(ge=16, le=1024, multiple_of=16)]


class ActionsOptions(Options, frozen=True):
    max_degree: Annotated[
        _Count | None,
        Meta(
            description="Greater degrees share one open-ended code. Default: the data's greatest."
        ),
    ] = None
    density: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="Share of linked pairs to expect, or 0. Default: that of dense data."),
    ] = None
    max_roles: Annotated[
        Annotated[int, Meta(ge=0, le=1024)] | None,
        Meta(description="The most roles of nodes, or 0. Default: by the data, at most 128."),
    ] = None
    roles: Annotated[
        tuple[tuple[int, ...], ...], Meta(description="The roles that fit found, as codes.")
    ] = ()


class FrontierOptions(Options, frozen=True):
    hidden: Annotated[
        _Width | None,
        Meta(description="Width, a multiple of 16. Default: 64, or more with much data and time."),
    ] = None
    memory: Annotated[
        _Width | None, Meta(description="Width of the graph's running state. It grows likewise.")
    ] = None
    layers: Annotated[int, Meta(ge=1, le=8, description="Layers after the embeddings.")] = 2
    decisions: Annotated[
        _Count | None,
        Meta(description="A step learns from about this many. Default: 1,024, growing likewise."),
    ] = None
    window: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        Meta(description="Nodes after which the memory starts afresh, or 0. Default: by size."),
    ] = None
    clusters: Annotated[
        Annotated[int, Meta(ge=1, le=256)] | None,
        Meta(
            description="The most groups of like graphs. A sample keeps to one. Default: by size."
        ),
    ] = None
    repeats: Annotated[
        bool, Meta(description="Let a large planned degree repeat a count that is at hand.")
    ] = True
    keep_size: Annotated[
        bool, Meta(description="If all training graphs have one size, sample as with that --nodes.")
    ] = True
    keep_roles: Annotated[
        bool, Meta(description="Draw a sample again, up to 3 times, if a node breaks its role.")
    ] = True
    max_nodes: Annotated[
        _Count | None,
        Meta(description="The largest sample, without --nodes. Default: the largest graph + 10%."),
    ] = None


class FrontierTraining(TrainingOptions, frozen=True):
    patience: Annotated[
        _Count | None,
        Meta(description="Given no budget, finish after this many steps without progress."),
    ] = 300
    batch_nodes: Annotated[
        _Count | None,
        Meta(
            description="Given no batch size, about this many nodes a step. Default: by the data."
        ),
    ] = None
    cooldown: Annotated[
        float,
        Meta(gt=0, le=1, description="The closing share of the budget, in which the rate falls."),
    ] = 0.3
    reuse_validation: Annotated[
        bool, Meta(description="Let the last part of training use the validation graphs too.")
    ] = True


_ITEMS_A_MINUTE, _ITEMS_A_STEP, _EPOCHS = 4e6, 1280, 8
"""Items are nodes and edges. A fixed pace keeps the network independent of the machine."""
_SMALL_WORK = 2e6
_LONG_COOLDOWN = 0.8
_WINDOW_ITEMS = 1024
_DRIFTING_NODES, _GRAPHS_A_CLUSTER, _MOST_CLUSTERS = 100, 4, 16
"""In smaller graphs, the memory alone keeps a sample true to its beginning."""


def scaled(
    options: FrontierOptions, training: FrontierTraining, profile: Profile
) -> tuple[FrontierOptions, FrontierTraining]:
    """A network and a batch as large as both the data and the budget can feed."""
    items, (steps, minutes) = profile.nodes + profile.edges, training.budget
    budgets = steps and steps * _ITEMS_A_STEP, minutes and minutes * _ITEMS_A_MINUTE
    budget = min(filter(None, budgets), default=math.inf)
    growth = max(1.0, min(budget, _EPOCHS * items) / _SMALL_WORK)
    if growth > 1 and budget <= 2 * _EPOCHS * items:
        # So much data is neither memorised nor used up, and a rate that falls early learns more.
        training = replace(training, cooldown=_LONG_COOLDOWN, reuse_validation=False)
    for_a_node = items / profile.nodes
    is_large = profile.max_nodes * for_a_node > 2 * _WINDOW_ITEMS
    # In such graphs nearly every decision has as many candidates as there can be.
    is_huge = items / profile.graphs > 16 * _WINDOW_ITEMS
    nodes = training.batch_nodes or _ITEMS_A_STEP * growth**0.25 / for_a_node
    # An even number shares better between two cores.
    graphs = 2 * max(1, round(nodes * profile.graphs / profile.nodes / 2))
    may_drift = profile.nodes >= _DRIFTING_NODES * profile.graphs
    clusters = min(
        profile.graphs // _GRAPHS_A_CLUSTER // (len(profile.classes) or 1), _MOST_CLUSTERS
    )
    return replace(
        options,
        clusters=max(1, clusters * may_drift),
        hidden=min(16 * round(4 * growth**0.18), 256),
        memory=min(16 * round(4 * growth**0.42), 512),
        decisions=512 if is_huge else round(1024 * growth),
        window=max(16, round(_WINDOW_ITEMS / for_a_node)) if is_large else 0,
    ), replace(
        training,
        batch_size=min(graphs, round(32 * growth**0.5)),
        learning_rate=round(training.learning_rate / growth**0.15, 5),
    )
