"""The options of the formats that have any."""

from typing import Annotated, Literal

from msgspec import Meta

from ggen import Options


class TableOptions(Options, frozen=True):
    source: Annotated[
        str | None, Meta(description="The column where edges start: its name, or 1, 2, ...")
    ] = None
    target: Annotated[str | None, Meta(description="The column where edges end.")] = None
    graph: Annotated[
        str | None, Meta(description="The column that tells graphs apart, or 'none'.")
    ] = None
    node_table: Annotated[
        str | None, Meta(description="A second file that lists the nodes, with their attributes.")
    ] = None
    header: Annotated[bool | None, Meta(description="Whether the first row names the columns.")] = (
        None
    )
    skip_lines: Annotated[int, Meta(ge=0, description="Lines to pass over at the top.")] = 0
    separator: Annotated[str | None, Meta(description="One character, or 'tab' or 'space'.")] = None
    layout: Annotated[
        Literal["edges", "matrix"] | None,
        Meta(description="Whether rows are edges or those of an adjacency matrix."),
    ] = None
    lone_nodes: Annotated[
        bool, Meta(description="Read a row with only one end as a node without an edge.")
    ] = False
