"""What a step learns from: graphs as they are, or in a fresh order and encoded."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from ggen.arrays import Bools, Ints, NamedArrays, ranges
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.graphs import Graphs
from ggen.protocols import Codec, Orderer

if TYPE_CHECKING:
    from ggen.training.job import TrainingJob

_SURVEY_ENTRIES = 4_000_000
_SURVEY_ORDERS = 8192
_PART_ENTRIES = 500_000
_CHECKED_GRAPHS = 10_000
_VALIDATION_BATCHES = 8
_REDRAWS, _SEARCHES, _SEARCHED_NODES = 16, 500, 500_000


@dataclass(frozen=True)
class Orderings:
    graphs: Graphs
    profile: Profile
    orderer: Orderer
    orderer_name: str

    def order(self, graphs: Graphs, rng: Generator) -> Ints:
        """Checked, because compiled codecs trust it and the orderer may be anyone's."""
        order = np.asarray(self.orderer(graphs, rng))
        if not graphs.is_order(order):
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

    def ordered(self, graphs: Graphs, rng: Generator) -> Graphs:
        return self.apply(graphs, self.order(graphs, rng))

    def survey(self, rng: Generator) -> Iterator[Graphs]:
        """Ordered batches that hold every graph at least once, and small sets many times."""
        entries = self.graphs.node_count + len(self.graphs.indices)
        repeats = max(1, min(_SURVEY_ENTRIES // entries, _SURVEY_ORDERS // len(self.graphs)))
        chosen = np.tile(np.arange(len(self.graphs)), repeats)
        parts = min(len(chosen), 1 + entries * repeats // _PART_ENTRIES)
        for part in np.array_split(chosen, parts):
            yield self.ordered(self.graphs.take(part), rng)


class Examples:
    """A source of batches. A generator that wants them in another form makes a subclass."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs

    def __len__(self) -> int:
        return len(self.graphs)

    def batch(self, chosen: Ints, rng: Generator) -> Any:
        return self.graphs.take(chosen)

    def for_step(self, job: TrainingJob, pool: Ints, rng: Generator) -> Any:
        """The batch of the step that is due, from the graphs in `pool`."""
        size = job.options.batch_size
        return self.batch(rng.choice(pool, size, replace=len(pool) < size), rng)

    def graphs_a_step(self, job: TrainingJob) -> float:
        """How many graphs' worth a step learns from."""
        return job.options.batch_size

    def for_validation(self, job: TrainingJob, rng: Generator) -> list[tuple[float, Any]]:
        """Batches, each with its share of the validation loss. They serve every measurement."""
        graphs, room = rng.permutation(job.validation), _VALIDATION_BATCHES * job.options.batch_size
        chosen = np.tile(graphs, room // len(graphs)) if len(graphs) < room else graphs[:room]
        parts = np.array_split(chosen, min(_VALIDATION_BATCHES, len(chosen)))
        return [(len(part) / len(chosen), self.batch(part, rng)) for part in parts]


class Sequences(Examples):
    """Batches in which each graph has a fresh order, and is encoded."""

    def __init__(self, orderings: Orderings, codec: Codec, rng: Generator) -> None:
        super().__init__(orderings.graphs)
        self.orderings, self.codec = orderings, codec
        self.fits = self.prepare(rng)

    def prepare(self, rng: Generator) -> Bools:
        """Which graphs the codec can hold. A faulty orderer is found here, before long work."""
        self.orderings.ordered(self.graphs[:_CHECKED_GRAPHS], rng)
        return np.ones(len(self), np.bool_)

    def batch(self, chosen: Ints, rng: Generator) -> NamedArrays:
        return self.codec.encode(self.orderings.ordered(self.graphs.take(chosen), rng))


class _FittingSequences(Sequences):
    """An order that does not fit the codec is drawn again."""

    def prepare(self, rng: Generator) -> Bools:
        """One order that fits is kept for each graph, so that redrawing in training is bounded."""
        self._excess: Callable[[Graphs], Ints] = self.codec.excess  # type: ignore[attr-defined]
        reserves, fits = [], []
        pieces = min(len(self), 1 + self.graphs.node_count // _SEARCHED_NODES)
        for piece in np.array_split(np.arange(len(self)), pieces):
            graphs = self.graphs.take(piece)
            order, _, excess = self._search(graphs, _SEARCHES, rng)
            reserves.append((order - graphs.node_ptr[graphs.graph_of_node]).astype(np.int32))
            fits.append(excess == 0)
        self._reserve = np.concatenate(reserves)
        return np.concatenate(fits)

    def batch(self, chosen: Ints, rng: Generator) -> NamedArrays:
        graphs = self.graphs.take(chosen)
        order, ordered, excess = self._search(graphs, _REDRAWS, rng)
        if excess.any():
            reserve = self._reserve[ranges(self.graphs.node_ptr[chosen], graphs.sizes)]
            reserve = reserve + graphs.node_ptr[graphs.graph_of_node]
            ordered = graphs.reordered(np.where(excess[graphs.graph_of_node], reserve, order))
        return self.codec.encode(ordered)

    def _search(self, graphs: Graphs, tries: int, rng: Generator) -> tuple[Ints, Graphs, Ints]:
        """For each graph the first order that fits, or else the closest, with its excess."""
        order = self.orderings.order(graphs, rng)
        ordered = self.orderings.apply(graphs, order)
        excess = self._excess(ordered)
        if not excess.any():
            return order, ordered, excess
        for _ in range(tries):
            misfits = np.flatnonzero(excess)
            if not len(misfits):
                break
            again = graphs.take(misfits)
            new_order = self.orderings.order(again, rng)
            new_excess = self._excess(self.orderings.apply(again, new_order))
            closer = (new_excess < excess[misfits])[again.graph_of_node]
            nodes = ranges(graphs.node_ptr[misfits], again.sizes)
            order[nodes[closer]] = nodes[new_order[closer]]
            excess[misfits] = np.minimum(excess[misfits], new_excess)
        return order, graphs.reordered(order), excess


def sequences_of(orderings: Orderings, codec: Codec, rng: Generator) -> Sequences:
    return (_FittingSequences if hasattr(codec, "excess") else Sequences)(orderings, codec, rng)
