"""Connectivity, cycles, communities and band width, for every graph of a batch at once."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ggen import facts
from ggen._native.compiling import compiled, variable
from ggen.arrays import Bools, Ints, offsets
from ggen.graphs.batch import Graphs


def component_roots(graphs: Graphs) -> Ints:
    """For each node, the least node of its (weakly) connected component."""
    parent = np.arange(graphs.node_count)
    _unite(graphs.indptr, graphs.indices, parent)
    return parent


def component_counts(graphs: Graphs) -> Ints:
    is_root = component_roots(graphs) == np.arange(graphs.node_count)
    return np.bincount(graphs.graph_of_node[is_root], minlength=len(graphs))


def components(graphs: Graphs) -> tuple[Graphs, Ints]:
    """Each (weak) component as a graph of its own, and the graph that it came from."""
    roots = component_roots(graphs)
    firsts, sizes = np.unique(roots, return_counts=True)
    origins = graphs.graph_of_node[firsts]
    classes = None if graphs.classes is None else graphs.classes[origins]
    grouped = graphs.without("graph_data").reordered(np.argsort(roots, kind="stable"))
    return replace(grouped, node_ptr=offsets(sizes), classes=classes), origins


def parts_pass(graphs: Graphs, check: Callable[[Graphs], Bools]) -> Bools:
    """Whether every component that has an edge passes the check."""
    parts, origins = components(graphs)
    linked = parts.sizes > 1
    passed = np.ones(len(graphs), np.bool_)
    if linked.any():
        passed[origins[linked][~check(parts[linked])]] = False
    return passed


def is_connected(graphs: Graphs) -> Bools:
    """Weakly, for digraphs. A graph without nodes is not connected."""
    return np.equal(component_counts(graphs), 1)


def is_bipartite(graphs: Graphs) -> Bools:
    """No cycle of odd length, directions ignored."""
    plain = graphs.undirected
    odd = _depth_first(plain)[0] % 2 == 1
    clashing = plain.sources[odd.repeat(plain.degrees) == odd[plain.indices]]
    return np.equal(np.bincount(plain.graph_of_node[clashing], minlength=len(plain)), 0)


def cut_nodes(graphs: Graphs) -> Bools:
    """The nodes whose removal would split their component, directions ignored."""
    depth, branches = _depth_first(graphs.undirected)
    return np.greater(branches, np.where(depth, 0, 1))


def _depth_first(plain: Graphs) -> tuple[Ints, Ints]:
    depth, branches = np.full(plain.node_count, -1), np.zeros(plain.node_count, np.int64)
    scratch = np.empty((3, plain.sizes.max(initial=0)), np.int64)
    _search_depth_first(plain.indptr, plain.indices, depth, branches, *scratch)
    return depth, branches


def layers(graphs: Graphs) -> Ints:
    """Edges on the longest directed path to each node; -1 on or after a cycle."""
    waiting = graphs.in_degrees
    depth = np.zeros(graphs.node_count, np.int64)
    _peel(graphs.indptr, graphs.indices, waiting, depth, np.empty_like(depth))
    depth[waiting > 0] = -1
    return depth


def is_acyclic(graphs: Graphs) -> Bools:
    """No directed cycle in a digraph; a forest otherwise."""
    if not graphs.directed:
        return np.equal(graphs.sizes - graphs.edge_counts - component_counts(graphs), 0)
    stuck = np.bincount(graphs.graph_of_node[layers(graphs) < 0], minlength=len(graphs))
    return np.equal(stuck, 0)


def describe_cycle(graphs: Graphs) -> str:
    """Name the first digraph that has a cycle, and the cycle. There must be one."""
    stuck = layers(graphs) < 0
    backwards = graphs.reversed
    node = int(stuck.argmax())
    step_of: dict[int, int] = {}
    while node not in step_of:
        step_of[node] = len(step_of)
        predecessors = backwards.indices[backwards.indptr[node] : backwards.indptr[node + 1]]
        node = int(predecessors[stuck[predecessors]][0])
    cycle = [node, *reversed(list(step_of)[step_of[node] :])]
    names = graphs.node_names()[cycle].tolist()
    shown = names if len(names) <= 12 else [*names[:8], "...", *names[-2:]]
    return f"graph {graphs.graph_of_node[node] + 1} has the cycle {' -> '.join(shown)}"


def communities(graphs: Graphs) -> Ints:
    """Each node's Louvain community, directions ignored. No two graphs share a number.

    Nodes are visited by their numbers, which so decide ties.
    """
    from sknetwork.clustering import Louvain

    plain = graphs.undirected
    adjacency = plain.adjacency()
    member_of = np.arange(plain.node_count)
    louvain = Louvain(modularity="newman", return_probs=False, return_aggregate=False)
    # Modularity depends on the size of the whole graph, so each is clustered alone.
    known: dict[tuple[bytes, bytes], Ints] = {}  # A call is slow, and small graphs often repeat.
    for index in np.flatnonzero(plain.edge_counts):
        first, last = plain.node_ptr[index : index + 2]
        neighbours = plain.indices[plain.indptr[first] : plain.indptr[last]] - first
        key = plain.degrees[first:last].tobytes(), neighbours.tobytes()
        if key not in known:
            known[key] = louvain.fit_predict(adjacency[first:last, first:last])
        member_of[first:last] = first + known[key]
    return member_of


def core_numbers(graphs: Graphs) -> Ints:
    """Of each node, directions ignored."""
    from sknetwork.topology import get_core_decomposition

    plain = graphs.undirected
    return get_core_decomposition(plain.adjacency()) if plain.edge_count else plain.degrees


def band_widths(graphs: Graphs) -> Ints:
    """For each graph, the greatest difference between the numbers of two linked nodes."""
    widths = np.zeros(len(graphs), np.int64)
    _widen(graphs.indptr, graphs.indices, graphs.graph_of_node, widths)
    return widths


def has_fact(graphs: Graphs, fact: str) -> bool:
    """Whether it holds for every graph of the batch. Only two facts take any time to measure."""
    match fact:
        case facts.DIRECTED:
            return graphs.directed
        case facts.UNDIRECTED | facts.TRIANGULAR:
            return not graphs.directed
        case facts.ACYCLIC:
            return graphs.directed and bool(is_acyclic(graphs).all())
        case facts.CONNECTED:
            return bool(is_connected(graphs).all())
        case facts.SINGLE:
            return len(graphs) == 1
    return fact in facts.LABEL_FIELDS and getattr(graphs, facts.LABEL_FIELDS[fact]) is not None


def measure_facts(graphs: Graphs) -> frozenset[str]:
    """The facts that hold for every graph of the batch."""
    return frozenset(f for f in (*facts.OF_DATA, facts.TRIANGULAR) if has_fact(graphs, f))


@compiled
def _unite(indptr: Ints, indices: Ints, parent: Ints) -> None:
    """Union-find with path halving, in which a parent is never greater than its child."""
    for node in range(len(parent)):
        for entry in range(indptr[node], indptr[node + 1]):
            one, other = node, variable(indices[entry])
            while parent[one] != one:
                parent[one] = parent[parent[one]]
                one = parent[one]
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            parent[max(one, other)] = min(one, other)
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]


@compiled
def _search_depth_first(
    indptr: Ints, indices: Ints, depth: Ints, branches: Ints, path: Ints, entry: Ints, low: Ints
) -> None:
    """Hopcroft and Tarjan (1973). Fills each node's depth, which starts as -1, and counts the
    branches below it that reach no higher than it. The last three arrays are by depth: the node,
    its next entry, and the least depth that an edge from it or from below it reaches.
    """
    for root in range(len(depth)):
        if depth[root] >= 0:
            continue
        top = depth[root] = 0
        path[0], entry[0], low[0] = root, indptr[root], 0
        while top >= 0:
            if entry[top] == indptr[path[top] + 1]:
                top -= 1
                if top >= 0:
                    branches[path[top]] += low[top + 1] >= top
                    low[top] = min(low[top], low[top + 1])
                continue
            other = indices[entry[top]]
            entry[top] += 1
            if depth[other] >= 0:
                low[top] = min(low[top], depth[other])
            else:
                top += 1
                depth[other], path[top], entry[top], low[top] = top, other, indptr[other], top


@compiled
def _peel(indptr: Ints, indices: Ints, waiting: Ints, depth: Ints, queue: Ints) -> None:
    """Kahn's algorithm. `waiting` starts as the in-degrees and stays positive where it is stuck."""
    tail = 0
    for node in range(len(waiting)):
        if waiting[node] == 0:
            queue[tail] = node
            tail += 1
    head = 0
    while head < tail:
        node = queue[head]
        head += 1
        for entry in range(indptr[node], indptr[node + 1]):
            successor = indices[entry]
            depth[successor] = max(depth[successor], depth[node] + 1)
            waiting[successor] -= 1
            if waiting[successor] == 0:
                queue[tail] = successor
                tail += 1


@compiled
def _widen(indptr: Ints, indices: Ints, graph_of_node: Ints, widths: Ints) -> None:
    for node in range(len(graph_of_node)):
        graph = graph_of_node[node]
        if indptr[node] < indptr[node + 1]:
            least, greatest = indices[indptr[node]], indices[indptr[node + 1] - 1]
            widths[graph] = max(int(widths[graph]), int(node - least), int(greatest - node))


@compiled
def search_breadth_first(indptr: Ints, indices: Ints, root: int, level: Ints, queue: Ints) -> int:
    """Queue the nodes of `level` 0 that `root` reaches, and count them. The root's level is 1."""
    level[root], queue[0], head, tail = 1, root, 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for neighbour in indices[indptr[node] : indptr[node + 1]]:
            if not level[neighbour]:
                level[neighbour], queue[tail] = level[node] + 1, neighbour
                tail += 1
    return tail
