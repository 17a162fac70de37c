"""The state of a graph under construction. Nodes are numbered from 1, and node 0 means none.

A *stub* is a link that a node still expects from a later one, and a node with stubs is *open*. A
*face* is a triangle that was closed over an edge with less than two faces, as in a mesh.
"""

from typing import NamedTuple

import numpy as np

from ggen.arrays import Array, Ints
from ggen.kernels import inlined

CLASS, END, LINK, DIRECTION, EDGE_LABEL, BACK_LABEL, NODE_LABEL, DEGREE, DONE = range(9)
"""The decision that is due."""

SCAN = 32
"""Only a node's newest edges are looked at, so that a hub costs no more than another node."""
SEARCH = 192
"""Edges that are followed from each link to measure distances."""
MAX_TOUCHED = 48
OLDEST, NEWEST = 48, 16
"""Of more open nodes, those in between are offered in groups."""
GROUP_BOUNDS = (0, 1, 2, 4, 8, 16, 24, 28, 32)
"""In 32nds of their stubs. The first groups are small, because links are made oldest first."""
GROUPS = len(GROUP_BOUNDS) - 1
MAX_OPTIONS = MAX_TOUCHED + OLDEST + NEWEST + GROUPS
PAGE = 7
"""In dense graphs the next link is near, so open nodes are offered this many at a time."""
FARTHEST = 7
"""The distance of every node that the search does not reach."""


def _record(names: list[str]) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names], align=True)


NODE = _record(
    [
        "stubs",
        "links",  # made to earlier nodes on arrival
        "planned",  # expected from later nodes on arrival
        "degree",  # so far
        "first_slot",
        "older",  # neighbours in the list of open nodes
        "newer",
        "rank",  # among the open nodes, as counted at the arrival of `ranked_at`
        "urgency",  # its rank by fewest stubs, then by age
        "rim",  # edges to open nodes that have less than two faces
        "rim_urgency",  # the best among the nodes at their other ends
        "rim_stubs",  # and the fewest stubs there
        "dependant",  # the oldest node that has no other open neighbour
        "ranked_at",
        "linked_at",  # the latest node that linked to it, or itself
        "link_edge",  # and the edge of that link
        "hidden_at",  # the node for which it is out of the list
        "touches",  # links of `touched_at` that it is adjacent to
        "closed_touches",  # of those, the ones that the link has closed
        "touched_at",
        "contact",  # the one of those with the fewest faces on the edge between
        "contact_faces",
        "distance",  # from the links of `reached_at`
        "paths",  # of two edges from those links
        "reached_at",
        "way_back",  # the first edge of a shortest path to those links
        "earlier_distance",  # from the links of the node before that
        "open_neighbours",
        "triangles",
        "depth",
        "parent",  # in the union-find forest of components
        "component_stubs",
        "component_size",
        "out_degree",
        "label",
        "parent_label",  # of its first link
        "wanted_at",  # in a replay: the node whose script links to it, and where
        "wanted_link",
        "state",  # where its learnt state is kept
        "state_window",  # and the window in which that was written
    ]
)
EDGE = _record(["earlier", "later", "direction", "label", "back_label", "faces", "distance"])
NOW = _record(
    [
        "phase",
        "node",  # the one that is arriving
        "edges",
        "first_edge",  # of the arriving node
        "slots",
        "open",
        "stubs",
        "root",  # the latest link that touched no earlier one; older nodes are ruled out
        "next_open",  # the oldest listed node after it
        "hidden",
        "touched",
        "options",
        "closed_links",
        "link_stubs",  # left on the nodes that the arriving one has linked to
        "new_faces",  # at the arriving node
        "outer_edge",  # under the one of those with the most open corners
        "outer_corners",
        "stranded",  # open nodes whose last open neighbour those links have closed
        "stranded_links",  # and such nodes among the links themselves
        "rim_ends",  # open nodes with less than two rim edges
        "open_components",
        "finished_components",
        "triangles",
        "bare_sides",  # edges at closed nodes that have one face
        "leaves",
        "max_degree",
        "graph_class",
        "size",  # that the graph is meant to reach, or 0
        "random",
        "surveyed",  # the node for whose arrival the ranks hold
        "hops",  # in `path`
        "window",
        "running",  # where the graph's running state is kept
    ]
)


class Vocabulary(NamedTuple):
    """How many outcomes each kind of decision has; with 1 it is never asked."""

    classes: int
    """Each class counts once for each cluster."""
    directions: int
    edge_labels: int
    node_labels: int
    degree_codes: int
    topological: int
    largest: int
    """Nodes in the largest training graph."""
    window: int
    """Learnt states are forgotten after this many nodes, or never if it is 0."""
    repeats: int
    """Whether a planned degree may repeat a count that is at hand."""
    density: float
    """Of the training graphs if they are dense, and else 0."""
    clusters: int = 1


class Machine(NamedTuple):
    vocabulary: Vocabulary
    now: Array
    """One record, and a blank one."""
    nodes: Array
    """Node 0 heads the list of open nodes, and the last stays blank."""
    edges: Array
    slots: Ints
    """[2 edges, 2]: each node's neighbours, and the edges to them."""
    stub_sums: Ints
    """A Fenwick tree over the stubs of the listed nodes."""
    hidden: Ints
    touched: Ints
    """Open neighbours of the arriving node's links. They are offered first."""
    options: Ints
    """Nodes, and groups as -1, -2, ..."""
    group_starts: Ints
    """As sums of stubs."""
    queue: Ints
    path: Ints
    """[hops, 2]: the nodes from a candidate to a link, and the edge on which each is left."""


def new_machines(vocabulary: Vocabulary, count: int, nodes: int, edges: int) -> Machine:
    """Several machines in one, each array with a first axis from which `one_of` picks."""
    now = np.zeros((count, 2), NOW)
    now["phase"][:, 0] = DONE
    return Machine(
        vocabulary,
        now=now,
        nodes=np.zeros((count, nodes + 2), NODE),
        edges=np.zeros((count, edges + 1), EDGE),
        slots=np.zeros((count, 2 * edges + 1, 2), np.int64),
        stub_sums=np.zeros((count, nodes + 2), np.int64),
        hidden=np.zeros((count, nodes + 2), np.int64),
        touched=np.zeros((count, MAX_TOUCHED), np.int64),
        options=np.zeros((count, MAX_OPTIONS), np.int64),
        group_starts=np.zeros((count, GROUPS + 1), np.int64),
        queue=np.zeros((count, SEARCH + SCAN + 1), np.int64),
        path=np.zeros((count, FARTHEST, 2), np.int64),
    )


@inlined
def one_of(machines: Machine, lane: int) -> Machine:
    return Machine(
        machines.vocabulary,
        machines.now[lane],
        machines.nodes[lane],
        machines.edges[lane],
        machines.slots[lane],
        machines.stub_sums[lane],
        machines.hidden[lane],
        machines.touched[lane],
        machines.options[lane],
        machines.group_starts[lane],
        machines.queue[lane],
        machines.path[lane],
    )
