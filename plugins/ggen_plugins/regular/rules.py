"""Rules of wiring that labelled graphs keep, each with its test and its sentence."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np

from ggen.arrays import Bools, Ints, offsets
from ggen.graphs import MISSING, Graphs, Labels
from ggen.support import counted, quoted

Way: TypeAlias = Literal["parent", "child", "neighbour"]
_PLURALS = {"parent": "parents", "child": "children", "neighbour": "neighbours"}
_EDGES = {"parent": "incoming edge", "child": "outgoing edge", "neighbour": "edge"}


class Side(NamedTuple):
    """The edges on one side of the nodes of one label."""

    nodes: Ints
    owner: Ints
    """For each edge, a place in `nodes`."""
    edge: Ints
    far: Ints
    """The codes of each edge's label, and of the label at its other end."""

    def tally(self, chosen: Bools | slice = slice(None)) -> Ints:
        return np.bincount(self.owner[chosen], minlength=len(self.nodes))


class Census:
    """A batch's nodes and edges, sorted by label. Where there are no labels, all are `MISSING`."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.labels = graphs.node_labels or _missing(graphs.node_count)
        self.edge_labels = graphs.edge_labels or _missing(len(graphs.indices))
        self.ways: tuple[Way, ...] = ("parent", "child") if graphs.directed else ("neighbour",)
        self._codes = {text: code for code, text in enumerate(self.labels.vocabulary)}
        self._nodes = _Sorted(self.labels.codes, len(self._codes))

    def code(self, label: str) -> int:
        return self._codes.get(label, -1)

    def edge_code(self, label: str) -> int:
        known = self.edge_labels.vocabulary
        return known.index(label) if label in known else -1

    def nodes(self, label: str) -> Ints:
        return self._nodes[self.code(label)]

    def ends(self, way: Way) -> tuple[Ints, Ints]:
        """For each entry of the batch, the node that has it on this side, and the other."""
        sources, targets = self._sources, self.graphs.indices
        return (targets, sources) if way == "parent" else (sources, targets)

    def arcs(self, label: str, way: Way) -> Side:
        (near, far), nodes = self.ends(way), self.nodes(label)
        own = self._entries[way][self.code(label)]
        owner = nodes.searchsorted(near[own])
        return Side(nodes, owner, self.edge_labels.codes[own], self.labels.codes[far[own]])

    def graphs_with(self, nodes: Ints) -> Bools:
        return np.bincount(self.graphs.graph_of_node[nodes], minlength=len(self.graphs)) > 0

    def occurrences(self, label: str) -> Ints:
        return np.bincount(self.graphs.graph_of_node[self.nodes(label)], minlength=len(self.graphs))

    def edge_counts(self, label: str, way: Way) -> Ints:
        """For each node, how many edges of this label it has."""
        near = self.ends(way)[0][self.edge_labels.codes == self.edge_code(label)]
        return np.bincount(near, minlength=self.graphs.node_count)

    def company(self, label: str, among: list[tuple[Way, str]]) -> Ints:
        """For each node of the label, a bit for each of these kinds of neighbour that it has."""
        arcs = {way: self.arcs(label, way) for way in self.ways}
        bits = np.zeros(len(self.nodes(label)), np.int64)
        for bit, (way, other) in enumerate(among):
            bits[arcs[way].owner[arcs[way].far == self.code(other)]] |= 1 << bit
        return bits

    @cached_property
    def _sources(self) -> Ints:
        return self.graphs.sources

    @cached_property
    def _entries(self) -> "dict[Way, _Sorted]":
        codes = self.labels.codes
        return {way: _Sorted(codes[self.ends(way)[0]], len(self._codes)) for way in self.ways}


class _Sorted:
    """The places that hold each code, ascending."""

    def __init__(self, codes: Ints, count: int) -> None:
        self._order = codes.astype(np.min_scalar_type(count)).argsort(kind="stable")
        self._bounds = offsets(np.bincount(codes, minlength=count))

    def __getitem__(self, code: int) -> Ints:
        start, end = self._bounds[code : code + 2] if code >= 0 else (0, 0)
        return self._order[start:end]


def _missing(count: int) -> Labels:
    return Labels(np.zeros(count, np.int32), (MISSING,))


class Bounds(NamedTuple):
    """A count that never varies, or a fan: one or more."""

    least: int
    fixed: bool

    def broken_by(self, counts: Ints) -> Bools:
        return np.not_equal(counts, self.least) if self.fixed else counts < self.least

    def __str__(self) -> str:
        return f"exactly {self.least:,}" if self.fixed else "one or more"


class Occurs(msgspec.Struct, tag="occurs"):
    label: str
    times: int

    def broken(self, census: Census) -> Bools:
        return np.not_equal(census.occurrences(self.label), self.times)

    def __str__(self) -> str:
        return f"Each graph has exactly {self.times:,} {_name(self.label)}."


class Neighbours(msgspec.Struct, tag="neighbours"):
    label: str
    way: Way
    counts: dict[str, Bounds]
    total: Bounds | None
    allowed: list[tuple[str, str]] | None
    """If not None, the only labels of edges and of their other ends."""

    def broken(self, census: Census) -> Bools:
        arcs = census.arcs(self.label, self.way)
        wrong = np.zeros(len(arcs.nodes), np.bool_)
        for other, bounds in self.counts.items():
            wrong |= bounds.broken_by(arcs.tally(arcs.far == census.code(other)))
        if self.total:
            wrong |= self.total.broken_by(arcs.tally())
        if self.allowed is not None:
            codes = [census.edge_code(e) << 32 | census.code(other) for e, other in self.allowed]
            wrong[arcs.owner[~np.isin(arcs.edge.astype(np.int64) << 32 | arcs.far, codes)]] = True
        return census.graphs_with(arcs.nodes[wrong])

    def __str__(self) -> str:
        subject, plural = f"Each {_name(self.label)}", _PLURALS[self.way]
        if self.allowed == []:
            return f"{subject} has no {plural}."
        counted_ones = [f"{bounds} {_name(other)}" for other, bounds in self.counts.items()]
        clauses = [f"has as {plural} {' and '.join(counted_ones)}"] if counted_ones else []
        if self.total:
            noun = self.way if self.total == (1, True) else plural
            clauses.append(f"has {self.total} {noun}" + " in all" * bool(clauses))
        if self.allowed is not None:
            further = [
                _name(other) + f" by {quoted(edge)}" * bool(edge)
                for edge, other in self.allowed
                if edge or other not in self.counts
            ]
            lead = "none" if clauses else f"has no {plural}"
            if self.counts and not any(edge for edge, _ in self.allowed):
                lead = "no others"
            clauses.append(f"{lead} but {', '.join(further)}" if further else lead)
        return f"{subject} {', and '.join(clauses)}."


class Alternatives(msgspec.Struct, tag="alternatives"):
    """A label that plays several roles keeps them apart."""

    label: str
    among: list[tuple[Way, str]]
    allowed: list[int]
    """As `Census.company` gives them."""

    def broken(self, census: Census) -> Bools:
        wrong = ~np.isin(census.company(self.label, self.among), self.allowed)
        return census.graphs_with(census.nodes(self.label)[wrong])

    def __str__(self) -> str:
        kinds = [f"{way} {_name(other)}" for way, other in self.among]
        choices = (
            " with ".join(kind for bit, kind in enumerate(kinds) if bits >> bit & 1) or "none"
            for bits in self.allowed
        )
        return f"Each {_name(self.label)} has one of: {'; '.join(choices)}."


class Once(msgspec.Struct, tag="once"):
    edge: str
    way: Way

    def broken(self, census: Census) -> Bools:
        return census.graphs_with(np.flatnonzero(census.edge_counts(self.edge, self.way) > 1))

    def __str__(self) -> str:
        return f"No node has more than one {_EDGES[self.way]} {quoted(self.edge)}."


Rule: TypeAlias = Occurs | Neighbours | Alternatives | Once


class Rules:
    """The check. `learnt` is what `evidence.learn` gave, or None before anything is learnt."""

    def __init__(self, learnt: Any = None) -> None:
        self.directed, self.labelled, self.rules = msgspec.convert(
            learnt or (False, (False, False), []), tuple[bool, tuple[bool, bool], list[Rule]]
        )

    def __call__(self, graphs: Graphs) -> Bools:
        passed = np.ones(len(graphs), np.bool_)
        for _, broken in self._breaches(graphs):
            passed &= ~broken
        return passed

    def breaches(self, graphs: Graphs) -> dict[str, Bools]:
        return {str(rule): broken for rule, broken in self._breaches(graphs) if broken.any()}

    def fault(self, graphs: Graphs) -> str:
        rule, broken = max(self._breaches(graphs), key=lambda breach: breach[1].sum())
        among = f"{broken.sum():,} of {counted(len(graphs), 'graph')}"
        return f"The learnt rule that is broken most often, by {among}: {rule}"

    def _breaches(self, graphs: Graphs) -> Iterator[tuple[object, Bools]]:
        if not self.rules:
            return
        has = (
            graphs.node_labels is not None,
            graphs.edge_labels is not None or not graphs.edge_count,
        )
        if graphs.directed != self.directed or any(np.greater(self.labelled, has)):
            kind = "directed" if self.directed else "undirected"
            lack = "has labels" if graphs.directed == self.directed else f"is {kind}"
            yield f"Each graph {lack}.", np.ones(len(graphs), np.bool_)
            return
        names = ("node_labels", "edge_labels")
        census = Census(
            graphs.without(*(n for n, on in zip(names, self.labelled, strict=True) if not on))
        )
        yield from ((rule, rule.broken(census)) for rule in self.rules)


def _name(label: str) -> str:
    return quoted(label) if label else "unlabelled node"
