"""GraphRNN (You et al., 2018) and the variants of "GraphRNN Revisited" (Das et al., 2023)."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import asdict, replace

from ggen import ModelSpec, TrainingOptions, facts, hookimpl
from ggen.facts import Profile
from ggen.protocols import Codec, Model
from ggen_plugins.graphrnn.options import Architecture, GraphRNNOptions

_SMALL_GRAPH_NODES = 40


def _build(options: GraphRNNOptions, profile: Profile, codec: Codec, *, edge_gru: bool) -> Model:
    from ggen_plugins.graphrnn.model import GraphRNN

    sizes = asdict(_settle(options, profile))
    kernel = sizes.pop("kernel")
    return GraphRNN(Architecture(edge_gru=edge_gru, **codec.dimensions, **sizes), kernel)


def _settle(options: GraphRNNOptions, profile: Profile) -> GraphRNNOptions:
    """The published sizes, which are halved for small graphs."""
    hidden = options.hidden or (64 if profile.max_nodes <= _SMALL_GRAPH_NODES else 128)
    return replace(
        options,
        hidden=hidden,
        embedding=options.embedding or max(1, hidden // 2),
        max_nodes=options.max_nodes or 2 * profile.max_nodes,
    )


@hookimpl
def ggen_models() -> Iterator[ModelSpec[GraphRNNOptions]]:
    spec = partial(
        ModelSpec,
        options=GraphRNNOptions,
        needs=("rows",),
        controls=("nodes", "temperature"),
        build=partial(_build, edge_gru=True),
        settle=_settle,
        training=TrainingOptions(default_steps=8000),
    )
    with_mlp = partial(spec, build=partial(_build, edge_gru=False))
    yield spec(name="graphrnn-rnn", summary="GraphRNN: a second GRU writes each row.", priority=1)
    yield with_mlp(name="graphrnn-mlp", summary="GraphRNN whose rows have independent entries.")
    yield with_mlp(name="graphrnn-s", summary="The paper's name for graphrnn-mlp.")
    yield spec(
        name="graphrnn-dir",
        summary="graphrnn-rnn with bfs and directed-band: four classes of edge.",
        needs=("rows", facts.DIRECTED),
        orderers=("bfs",),
        codecs=("directed-band",),
    )
    yield spec(
        name="graphrnn-dag",
        summary="graphrnn-rnn with topo-kahn and full: every sample is a DAG.",
        needs=("rows", facts.ACYCLIC, facts.TRIANGULAR),
        orderers=("topo-kahn",),
        codecs=("full",),
    )
