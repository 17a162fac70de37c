"""The memory that one thread works in."""

from typing import NamedTuple

import numpy as np

from ggen.arrays import Floats, Ints
from ggen.simd import aligned
from ggen_plugins.graphrnn.fused.dense import ENTRY_MLP, GRAPH_GRU, ROW_MLP, STOP
from ggen_plugins.graphrnn.fused.gru import Tape, new_tape


class Head(NamedTuple):
    """An MLP's hidden units and outputs, for each slot that it is applied to at once."""

    middle: Floats
    middle_grads: Floats
    out: Floats


class Workspace(NamedTuple):
    classes: int
    graph: Tape
    edge: Tape
    """Without layers in GraphRNN-S."""
    stop_logits: Floats
    row_head: Head
    """Gives the edge GRU's initial state or, in GraphRNN-S, the logits of a whole row."""
    entry_head: Head
    graph_state: Floats
    """[lanes, layers x P]"""
    row_inputs: Floats
    """[2, lanes, P]: the graph states from which rows are being written, and their gradients."""
    nodes: Ints
    """The node in each slot of the graph GRU, or -1."""
    row_slots: Ints


def new_workspace(
    table: Ints, depth: int, classes: int, lanes: int, nodes: int, entries: int
) -> Workspace:
    """Room for `nodes` steps of the graph GRU and `entries` of the edge GRU."""
    inputs, outputs = table[:, 0].tolist(), table[:, 1].tolist()
    size, edge_gru = inputs[STOP], GRAPH_GRU + 2 * depth
    has_edge_gru = len(table) > edge_gru

    def head(first: int, slots: int) -> Head:
        return Head(*(aligned(slots, outputs[layer]) for layer in (first, first, first + 1)))

    return Workspace(
        classes=classes,
        graph=new_tape(GRAPH_GRU, depth, size, lanes, nodes),
        edge=new_tape(
            edge_gru, depth * has_edge_gru, inputs[ENTRY_MLP] * has_edge_gru, lanes, entries
        ),
        stop_logits=aligned(lanes * nodes, outputs[STOP]),
        row_head=head(ROW_MLP, lanes),
        entry_head=head(ENTRY_MLP, lanes * entries * has_edge_gru),
        graph_state=aligned(lanes, depth * size),
        row_inputs=aligned(2, lanes, size),
        nodes=np.empty(lanes * (nodes + 1), np.int64),
        row_slots=np.empty(lanes * nodes, np.int64),
    )
