"""The immutable batch of graphs that every stage works on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar, overload
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ggen._support.notes import warn
from ggen._support.text import counted
from ggen.arrays import Array, Floats, Ints, offsets, owners, ranges
from ggen.errors import GgenError
from ggen.graphs.columns import Columns, Labels, joined, picked
from ggen.graphs.rows import check_ends, node_numbers, sorted_rows
from ggen.lazy import imported
from ggen.schema import LEVELS, Field, Level, Schema

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_matrix

Result = TypeVar("Result")
_PORTION_GRAPHS = 100_000
_NODE_BITS = 31
_NODE_MASK = (1 << _NODE_BITS) - 1


@dataclass(frozen=True, eq=False, repr=False)
class Graphs:
    """A set of graphs that acts as a list of networkx graphs, and cannot be changed.

    An index gives a networkx graph, and so does iterating. A slice, a list of indices or a mask
    gives `Graphs`. A notebook shows a picture of a few.

    Inside, they are one block-diagonal matrix in compressed sparse rows. Nodes are numbered
    through the whole batch: graph `g` owns `node_ptr[g]:node_ptr[g + 1]`. The successors of node
    `v` are `indices[indptr[v]:indptr[v + 1]]`, ascending. An undirected edge is stored in both
    directions. There are no loops or repeated edges.

    Example:
        >>> graphs = ggen.read([nx.path_graph(3), nx.cycle_graph(5)])
        >>> graphs[graphs.sizes > 4]
        <Graphs: 1 undirected graph, 5 nodes, 5 edges>
        >>> nx.is_tree(graphs[0])
        True
    """

    node_ptr: Ints
    """Where each graph's nodes begin, and the last one's end; int64."""
    indptr: Ints
    """Where each node's entries of `indices` begin, and the last one's end; int64."""
    indices: Ints
    """The successors of all nodes; int32."""
    directed: bool = False
    node_labels: Labels | None = None
    edge_labels: Labels | None = None
    """The labels of edges, aligned with `indices`."""
    classes: Labels | None = None
    names: Array | None = None
    """An object array with each node's name in its source, unique within a graph."""
    node_data: Columns = field(default_factory=dict)
    edge_data: Columns = field(default_factory=dict)
    """The columns of edges by name, aligned with `indices`."""
    graph_data: Columns = field(default_factory=dict)

    @classmethod
    def from_edges(
        cls,
        sizes: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        directed: bool = False,
        node_labels: Labels | None = None,
        edge_labels: Labels | None = None,
        classes: Labels | None = None,
        names: Sequence[str] | Array | None = None,
        node_data: Columns | None = None,
        edge_data: Columns | None = None,
        graph_data: Columns | None = None,
        origin: str | None = None,
    ) -> Graphs:
        """Build from each graph's node count and from edges between batch-wide node numbers.

        Loops are removed, and of repeated edges the first is kept. Given an `origin`, such as a
        file name, the user is told how many were removed.
        """
        node_ptr = offsets(sizes)
        if node_ptr[-1] > _NODE_MASK:
            raise GgenError(f"A batch holds at most {_NODE_MASK:,} nodes, not {node_ptr[-1]:,}.")
        tails, heads = node_numbers(sources), node_numbers(targets)
        check_ends(node_ptr, tails, heads)
        tracked = edge_labels is not None or bool(edge_data)
        indptr, indices, given = sorted_rows(tails, heads, int(node_ptr[-1]), tracked, not directed)
        if origin is not None:
            loops = int(np.count_nonzero(tails == heads))
            _report_removed(origin, loops, len(tails) - loops - len(indices) // (2 - directed))
        return cls(
            node_ptr,
            indptr,
            indices,
            directed,
            node_labels,
            edge_labels,
            classes,
            None if names is None else np.asarray(names, dtype=object),
            node_data or {},
            edge_data or {},
            graph_data or {},
        ).carrying(entries=given)

    @classmethod
    def concatenate(cls, parts: Sequence[Graphs]) -> Graphs:
        """Several sets as one. A column that a part lacks has missing values there."""
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls.from_edges([], [], [])
        if len({part.directed for part in parts if len(part)}) > 1:
            raise GgenError(
                "Directed and undirected graphs cannot be in one set. "
                "Give --undirected to ignore directions."
            )
        nodes = [part.node_count for part in parts]
        entries, counts = [len(part.indices) for part in parts], [len(part) for part in parts]
        indices, indptr = np.empty(sum(entries), np.int32), np.zeros(sum(nodes) + 1, np.int64)
        starts = zip(parts, offsets(nodes).tolist(), offsets(entries).tolist(), strict=False)
        for part, node, entry in starts:
            np.add(part.indices, node, out=indices[entry : entry + len(part.indices)])
            np.add(part.indptr, entry, out=indptr[node : node + len(part.indptr)])
        named = any(part.names is not None for part in parts)
        return cls(
            offsets(np.concatenate([part.sizes for part in parts])),
            indptr,
            indices,
            max(parts, key=len).directed,
            Labels.concatenate([part.node_labels for part in parts], nodes),
            Labels.concatenate([p.edge_labels for p in parts], entries),
            Labels.concatenate([part.classes for part in parts], counts),
            np.concatenate([part.node_names() for part in parts]) if named else None,
            joined([part.node_data for part in parts], nodes),
            joined([part.edge_data for part in parts], entries),
            joined([part.graph_data for part in parts], counts),
        )

    def __len__(self) -> int:
        return len(self.node_ptr) - 1

    def __iter__(self) -> Iterator[nx.Graph[Any]]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, selection: int | np.integer[Any]) -> nx.Graph[Any]: ...
    @overload
    def __getitem__(self, selection: slice | Array | list[int]) -> Graphs: ...
    def __getitem__(self, selection: Any) -> nx.Graph[Any] | Graphs:
        if isinstance(selection, slice):
            return self.take(np.arange(*selection.indices(len(self))))
        if not isinstance(selection, int | np.integer):
            return self.take(np.arange(len(self))[selection])
        from ggen.graphs.networkx import to_networkx

        return to_networkx(self, range(len(self))[selection])

    def __repr__(self) -> str:
        kind = "directed graph" if self.directed else "undirected graph"
        totals = f"{counted(self.node_count, 'node')}, {counted(self.edge_count, 'edge')}"
        return f"<Graphs: {counted(len(self), kind)}, {totals}>"

    def _repr_html_(self) -> str:
        # Pictures lie in a higher layer, which only a notebook calls for.
        page: str = imported("ggen.report", "notebook.graphs_html")(self)
        return page

    @property
    def node_count(self) -> int:
        """Nodes in all graphs together."""
        return int(self.node_ptr[-1])

    @property
    def edge_count(self) -> int:
        """Edges in all graphs together."""
        return len(self.indices) // (1 if self.directed else 2)

    @cached_property
    def sizes(self) -> Ints:
        """Nodes in each graph."""
        return self.node_ptr[1:] - self.node_ptr[:-1]

    @property
    def entry_counts(self) -> Ints:
        """Entries of `indices` in each graph."""
        return np.diff(self.indptr[self.node_ptr])

    @cached_property
    def edge_counts(self) -> Ints:
        """Edges in each graph."""
        return self.entry_counts // (1 if self.directed else 2)

    @cached_property
    def degrees(self) -> Ints:
        """Each node's degree; in a digraph, its out-degree."""
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def in_degrees(self) -> Ints:
        """Each node's in-degree, as a new array each time."""
        return np.bincount(self.indices, minlength=self.node_count)

    @cached_property
    def graph_of_node(self) -> Ints:
        return owners(self.sizes)

    @property
    def sources(self) -> Ints:
        """The node that each entry of `indices` leaves."""
        return owners(self.degrees)

    @property
    def local_numbers(self) -> Ints:
        """Each node's number within its own graph."""
        return ranges(0, self.sizes)

    def graph_of(self, level: Level) -> Ints:
        """The graph of each node, of each edge as in `edges`, or of each graph."""
        if level == "node":
            return self.graph_of_node
        return owners(self.edge_counts) if level == "edge" else np.arange(len(self))

    def totals(self, of_nodes: Array) -> Floats:
        """For each graph, the sum of its nodes' values."""
        return np.bincount(self.graph_of_node, of_nodes, len(self)).astype(np.float64)

    def node_names(self) -> Array:
        """`names`, or else each node's number in its graph as text."""
        if self.names is not None:
            return self.names
        return self.local_numbers.astype(str).astype(object)

    @property
    def edge_entries(self) -> Array | slice:
        """Picks one entry of `indices`, or of an edge column, for each edge."""
        return slice(None) if self.directed else self.sources < self.indices

    def edges(self) -> tuple[Ints, Ints, Labels | None]:
        """Each edge once, graph by graph: sources, targets and labels."""
        sources = self.sources
        once = slice(None) if self.directed else sources < self.indices
        return sources[once], self.indices[once], self.edge_labels and self.edge_labels[once]

    def columns(self, level: Level, labels: bool = True) -> Columns:
        """The columns of a level, first its labels under their usual name. Edges as in `edges`."""
        spelling = LEVELS[level]
        own = getattr(self, spelling.labels) if labels else None
        found = ({spelling.label_column: own} if own else {}) | getattr(self, spelling.data)
        return picked(found, self.edge_entries) if found and level == "edge" else found

    @property
    def schema(self) -> Schema:
        """The named columns. Labels are not among them."""
        return tuple(
            Field(level, name, column.kind, column.width)
            for level, spelling in LEVELS.items()
            for name, column in getattr(self, spelling.data).items()
        )

    def has_the_edges_of(self, other: Graphs) -> bool:
        """Between the same node numbers, whatever the labels."""
        return np.array_equal(self.indptr, other.indptr) and np.array_equal(
            self.indices, other.indices
        )

    def adjacency(self) -> csr_matrix[np.float64]:
        """The block-diagonal matrix of the whole batch."""
        from scipy.sparse import csr_matrix

        entries = (np.ones(len(self.indices)), self.indices, self.indptr)
        return csr_matrix(entries, shape=(self.node_count, self.node_count))

    def take(self, chosen: ArrayLike) -> Graphs:
        """The graphs with these indices, which may repeat."""
        graphs = np.asarray(chosen, np.int64)
        if len(graphs) > _PORTION_GRAPHS:
            # The places of all entries would take several times the memory of the result.
            portions = np.array_split(graphs, 1 + len(graphs) // _PORTION_GRAPHS)
            return Graphs.concatenate(list(map(self.take, portions)))
        sizes, starts = self.sizes[graphs], self.node_ptr[graphs]
        node_ptr, nodes = offsets(sizes), ranges(starts, sizes)
        first_entries = self.indptr[starts]
        entry_counts = self.indptr[starts + sizes] - first_entries
        entries = ranges(first_entries, entry_counts)
        shift = (node_ptr[:-1] - starts).astype(np.int32).repeat(entry_counts)
        structure = (node_ptr, offsets(self.degrees[nodes]), self.indices[entries] + shift)
        return self.carrying(nodes, entries, graphs, structure)

    def subsample(self, items: int, largest: int, rng: np.random.Generator) -> Graphs:
        """Random graphs with up to `items` nodes and edge ends in all, or else just one.

        Those with more than `largest` are passed over.
        """
        costs = 1 + self.sizes + self.entry_counts
        order = rng.permutation(np.flatnonzero(costs <= largest))
        return self.take(order[: max(1, np.count_nonzero(costs[order].cumsum() <= items))])

    def carrying(
        self,
        nodes: Array | None = None,
        entries: Array | None = None,
        graphs: Array | None = None,
        structure: tuple[Ints, Ints, Ints] | None = None,
    ) -> Graphs:
        """A new `structure` (node_ptr, indptr, indices) that takes along labels, names and columns.

        Each of its nodes, entries and graphs gets the values of the one here that is named for
        it. None leaves a level, or the structure, as it is.
        """
        return Graphs(
            *(structure or (self.node_ptr, self.indptr, self.indices)),
            self.directed,
            # No calls for what is absent: training comes here several times in each step.
            self.node_labels and _pick(self.node_labels, nodes),
            self.edge_labels and _pick(self.edge_labels, entries),
            self.classes and _pick(self.classes, graphs),
            None if self.names is None else _pick(self.names, nodes),
            self.node_data and picked(self.node_data, nodes),
            self.edge_data and picked(self.edge_data, entries),
            self.graph_data and picked(self.graph_data, graphs),
        )

    def is_order(self, order: Array) -> bool:
        """Whether it lists every node once, graph after graph."""
        return (
            order.shape == (self.node_count,)
            and order.dtype.kind == "i"
            and np.array_equal(np.sort(order), np.arange(self.node_count))
            and np.array_equal(self.graph_of_node[order], self.graph_of_node)
        )

    def reordered(self, order: Ints) -> Graphs:
        """Renumber so that node `order[i]` becomes node `i`. No node may leave its graph."""
        position = np.empty(self.node_count, np.int64)
        position[order] = np.arange(self.node_count)
        return self._rewired(position.repeat(self.degrees), position[self.indices], order)

    def shuffled(self, rng: np.random.Generator) -> Graphs:
        """Each graph with its nodes renumbered at random."""
        return self.reordered(np.lexsort((rng.random(self.node_count), self.graph_of_node)))

    @cached_property
    def reversed(self) -> Graphs:
        """Every edge turned round, so that `indices` lists predecessors."""
        return self._rewired(self.indices, self.sources) if self.directed else replace(self)

    @property
    def undirected(self) -> Graphs:
        """The underlying undirected graphs.

        A mutual pair keeps the lesser of its two labels, and the values of the edge that has it.
        """
        return self._without_directions if self.directed else self

    @cached_property
    def _without_directions(self) -> Graphs:
        order: Ints | slice = slice(None)
        if labels := self.edge_labels:
            order = np.argsort(labels.codes_in(tuple(sorted(labels.vocabulary))), kind="stable")
        plain = Graphs.from_edges(
            self.sizes,
            self.sources[order],
            self.indices[order],
            edge_labels=labels and labels[order],
            edge_data=picked(self.edge_data, order),
        )
        changed = ("indptr", "indices", "directed", "edge_labels", "edge_data")
        return replace(self, **{name: getattr(plain, name) for name in changed})

    def without(self, *fields: str) -> Graphs:
        """With these fields, such as `classes`, `names` or `node_data`, left empty."""
        held = {name: getattr(self, name) for name in fields}
        dropped: dict[str, Any] = {
            name: {} if isinstance(value, dict) else None
            for name, value in held.items()
            if (bool(value) if isinstance(value, dict) else value is not None)
        }
        return replace(self, **dropped) if dropped else self

    def with_columns(self, kept: Iterable[Field] = ()) -> Graphs:
        """With only these of the named columns; by default with none. Labels and names stay."""
        wanted = {(each.level, each.name) for each in kept}
        if all((each.level, each.name) in wanted for each in self.schema):
            return self
        changes: dict[str, Any] = {
            data: {name: c for name, c in getattr(self, data).items() if (level, name) in wanted}
            for level, (data, _, _) in LEVELS.items()
        }
        return replace(self, **changes)

    def with_values(self, level: Level, columns: Columns) -> Graphs:
        """With these columns added or replaced. Edges are in the order of `edges`."""
        if level == "edge" and not self.directed:
            sources, once = self.sources, self.edge_entries
            keys = np.minimum(sources, self.indices) << _NODE_BITS | np.maximum(
                sources, self.indices
            )
            columns = picked(columns, keys[once].searchsorted(keys))
        data = LEVELS[level].data
        changes: dict[str, Any] = {data: {**getattr(self, data), **columns}}
        return replace(self, **changes)

    def unlabelled(self) -> Graphs:
        """The structure alone, without labels, classes, names or columns."""
        return Graphs(self.node_ptr, self.indptr, self.indices, self.directed)

    def _rewired(self, sources: Ints, targets: Ints, nodes: Ints | None = None) -> Graphs:
        tracked = bool(self.edge_labels or self.edge_data)
        indptr, indices, entries = sorted_rows(sources, targets, self.node_count, tracked)
        return self.carrying(nodes, entries, None, (self.node_ptr, indptr, indices))


def once_for_each_batch(measure: Callable[[Graphs], Result]) -> Callable[[Graphs], Result]:
    """For work that several callers need. The result goes when the batch does."""
    results: WeakKeyDictionary[Graphs, Result] = WeakKeyDictionary()

    @wraps(measure)
    def remembered(graphs: Graphs) -> Result:
        if graphs not in results:
            results[graphs] = measure(graphs)
        return results[graphs]

    return remembered


def _pick(values: Any, selection: Array | None) -> Any:
    return values if selection is None else values[selection]


def _report_removed(origin: str, loops: int, repeats: int) -> None:
    removed = [counted(n, noun) for n, noun in ((loops, "loop"), (repeats, "repeated edge")) if n]
    if removed:
        warn(f"{origin}: removed {' and '.join(removed)}.")
