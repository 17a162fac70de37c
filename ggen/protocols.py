"""What the `build` function of each generating stage returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.arrays import Bools, Floats, Ints, NamedArrays
    from ggen.graphs import Graphs
    from ggen.training.job import TrainingJob


@dataclass(frozen=True)
class Requirement:
    """A check that samples must pass, and what its `CheckSpec` says of it."""

    name: str
    check: Callable[[Graphs], Bools]
    connected: bool
    hereditary: bool


@dataclass(frozen=True)
class Request:
    """What to sample. A generator is only given the controls that its spec lists."""

    count: int
    nodes: tuple[int, int] | None = None
    """The least and the most nodes, both inclusive."""
    temperature: float = 1.0
    graph_class: str | None = None
    extend: Graphs | None = None
    """One ordered partial graph for each sample, to be kept as its first nodes."""
    require: tuple[Requirement, ...] = ()
    """Checks that samples must pass afterwards. A generator may use them to waste fewer draws."""
    device: str = "cpu"


class Orderer(Protocol):
    def __call__(self, graphs: Graphs, rng: Generator, /) -> Ints:
        """The batch's nodes in their new order, graph after graph."""


class Codec(Protocol):
    """Sequences are named arrays of the codec's own design, for a whole batch."""

    @property
    def dimensions(self) -> Mapping[str, int]:
        """The sizes that a model needs to build its network."""

    def excess(self, ordered: Graphs) -> Ints:
        """How far each graph's order is from fitting. Those above 0 are drawn again."""

    def encode(self, ordered: Graphs) -> NamedArrays:
        """Lose nothing: raise a GgenError if an order does not fit."""

    def decode(self, sequences: NamedArrays) -> Graphs: ...


class Model(Protocol):
    def fit(self, job: TrainingJob) -> NamedArrays:
        """Learn, usually through `ggen.training.loop.train`, and return the weights."""

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> NamedArrays:
        """`request.count` sequences for the codec to decode."""

    def nll(self, weights: NamedArrays, sequences: NamedArrays) -> Floats:
        """Each sequence's negative log-likelihood in nats."""


class Baseline(Protocol):
    def fit(self, graphs: Graphs, rng: Generator) -> NamedArrays: ...

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs: ...
