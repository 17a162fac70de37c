"""GraphRNN's options, as the user gives them and as the network takes them."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from ggen import Options

_Size = Annotated[int, Meta(ge=1, le=4096)]


class GraphRNNOptions(Options, frozen=True):
    hidden: Annotated[
        _Size | None, Meta(description="Graph GRU's size. Default: 128; 64 up to 40 nodes.")
    ] = None
    embedding: Annotated[
        _Size | None, Meta(description="Graph GRU's input size. Default: half of hidden.")
    ] = None
    layers: Annotated[int, Meta(ge=1, le=64, description="Layers of each GRU.")] = 4
    edge_hidden: Annotated[_Size, Meta(description="Edge GRU's size.")] = 16
    edge_embedding: Annotated[_Size, Meta(description="Edge GRU's input size.")] = 8
    max_nodes: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="Samples end here at the latest. Default: twice the largest graph."),
    ] = None
    kernel: Annotated[
        Literal["auto", "fused", "torch"],
        Meta(description="auto, fused or torch. auto is fused on the CPU and nn.GRU elsewhere."),
    ] = "auto"


class Architecture(NamedTuple):
    """The settled options that shape the network, with the codec's dimensions."""

    width: int
    classes: int
    edge_gru: bool
    hidden: int
    embedding: int
    layers: int
    edge_hidden: int
    edge_embedding: int
    max_nodes: int
