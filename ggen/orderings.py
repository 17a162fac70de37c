"""Graphs under an orderer: a fresh, checked order each time a graph is used."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ggen.arrays import Ints, NamedArrays, ranges
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.graphs import Graphs
from ggen.protocols import Codec, Orderer

_SURVEY_ENTRIES = 4_000_000
_SURVEY_ORDERS = 8192
_PART_ENTRIES = 500_000
_REDRAWS = 16
_SEARCHES = 500


@dataclass(frozen=True)
class Orderings:
    graphs: Graphs
    profile: Profile
    orderer: Orderer
    orderer_name: str

    def order(self, graphs: Graphs, rng: Generator) -> Ints:
        """Checked, because compiled codecs trust it and the orderer may be anyone's."""
        order = np.asarray(self.orderer(graphs, rng))
        count = graphs.node_count
        if (
            order.shape != (count,)
            or order.dtype.kind != "i"
            or (np.sort(order) != np.arange(count)).any()
            or (graphs.graph_of_node[order] != graphs.graph_of_node).any()
        ):
            raise GgenError(
                f"The orderer '{self.orderer_name}' must list every node of each graph once."
            )
        return order

    def apply(self, graphs: Graphs, order: Ints) -> Graphs:
        ordered = graphs.reordered(order)
        if self.profile.topological and (ordered.sources > ordered.indices).any():
            raise GgenError(
                f"The orderer '{self.orderer_name}' gave an order that is not topological."
            )
        return ordered

    def survey(self, rng: Generator) -> Iterator[Graphs]:
        """Ordered batches that hold every graph at least once, and small sets many times."""
        entries = self.graphs.node_count + len(self.graphs.indices)
        repeats = max(1, min(_SURVEY_ENTRIES // entries, _SURVEY_ORDERS // len(self.graphs)))
        chosen = np.tile(np.arange(len(self.graphs)), repeats)
        parts = min(len(chosen), 1 + entries * repeats // _PART_ENTRIES)
        for part in np.array_split(chosen, parts):
            graphs = self.graphs.take(part)
            yield self.apply(graphs, self.order(graphs, rng))


class Examples:
    """A source of encoded batches. An order that does not fit the codec is drawn again."""

    def __init__(self, orderings: Orderings, codec: Codec, rng: Generator) -> None:
        self.graphs = orderings.graphs
        self._orderings = orderings
        self._codec = codec
        order, ordered, excess = self._search(self.graphs, _SEARCHES, rng)
        # One order that fits is kept for each graph, so that redrawing in training is bounded.
        self._reserve = order - self.graphs.node_ptr[self.graphs.graph_of_node]
        self.fits = excess == 0
        self._worst = ordered.take([excess.argmax()])

    def __len__(self) -> int:
        return len(self.graphs)

    def require_fit(self) -> None:
        """Let the codec explain, unless every graph has an order that fits."""
        if not self.fits.all():
            self._codec.encode(self._worst)

    def batch(self, chosen: Ints, rng: Generator) -> NamedArrays:
        graphs = self.graphs.take(chosen)
        order, ordered, excess = self._search(graphs, _REDRAWS, rng)
        if excess.any():
            reserve = self._reserve[ranges(self.graphs.node_ptr[chosen], graphs.sizes)]
            reserve += graphs.node_ptr[graphs.graph_of_node]
            ordered = graphs.reordered(np.where(excess[graphs.graph_of_node], reserve, order))
        return self._codec.encode(ordered)

    def _search(self, graphs: Graphs, tries: int, rng: Generator) -> tuple[Ints, Graphs, Ints]:
        """For each graph the first order that fits, or else the closest, with its excess."""
        order = self._orderings.order(graphs, rng)
        ordered = self._orderings.apply(graphs, order)
        excess = self._codec.excess(ordered)
        if not excess.any():
            return order, ordered, excess
        for _ in range(tries):
            misfits = np.flatnonzero(excess)
            if not len(misfits):
                break
            again = graphs.take(misfits)
            new_order = self._orderings.order(again, rng)
            new_excess = self._codec.excess(self._orderings.apply(again, new_order))
            closer = (new_excess < excess[misfits])[again.graph_of_node]
            nodes = ranges(graphs.node_ptr[misfits], again.sizes)
            order[nodes[closer]] = nodes[new_order[closer]]
            excess[misfits] = np.minimum(excess[misfits], new_excess)
        return order, graphs.reordered(order), excess
