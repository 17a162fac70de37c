"""What the `build` function of each generating stage returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.arrays import Bools, Floats, Ints, NamedArrays
    from ggen.graphs import Graphs
    from ggen.training import TrainingJob


@dataclass(frozen=True)
class Requirement:
    """A check that samples must pass, and what its `CheckSpec` says of it."""

    name: str
    check: Callable[[Graphs], Bools]
    connected: bool
    hereditary: bool


class Effort(Protocol):
    """How a generator tells what a request has cost it."""

    def __call__(self, attempts: int, repaired: Bools | None = None) -> None:
        """The graphs that were begun for a request, and which of its samples had to be mended."""


@dataclass(frozen=True)
class Request:
    """What to sample. A generator is only given the controls that its spec lists.

    It is given `nodes`, `graph_class` and `require` only where too few free draws meet them.
    """

    count: int
    nodes: tuple[int, int] | None = None
    """The least and the most nodes, both inclusive."""
    temperature: float = 1.0
    graph_class: str | None = None
    extend: Graphs | None = None
    """A partial graph for each sample, to be kept as its first nodes. A model gets it ordered."""
    require: tuple[Requirement, ...] = ()
    """Connected or hereditary checks to steer towards. Samples are checked afterwards."""
    device: str = "cpu"
    report: Effort = lambda attempts, repaired=None: None
    """To be called by a generator that discards or mends graphs of its own."""


class GraphGenerator(Protocol):
    """All that the core asks of whatever makes graphs.

    One that has a likelihood adds `nll(weights, graphs, draws, rng)`: each graph's negative
    log-likelihood in nats, or a bound on it, as the mean of `draws` estimates if it is random.
    """

    def fit(self, job: TrainingJob) -> NamedArrays:
        """Learn from `job.graphs`, and return the weights."""

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs: ...


class ColumnModel(Protocol):
    """Draws the named columns of graphs whose structure and labels are finished.

    For `--where` it may add `expected(weights, graphs)`: for the graph columns that the structure
    mostly decides, by name, the values that it leads one to expect and their typical errors. The
    chance of a category stands under `NAME=CATEGORY`.
    """

    def fit(self, graphs: Graphs, rng: Generator) -> NamedArrays: ...

    def sample(self, weights: NamedArrays, graphs: Graphs, rng: Generator) -> Graphs:
        """The same graphs with all learnt columns. Values that they already have are kept."""


class Orderer(Protocol):
    """Puts the nodes of each graph in a row."""

    def __call__(self, graphs: Graphs, rng: Generator, /) -> Ints:
        """The batch's nodes in their new order, graph after graph."""


class Codec(Protocol):
    """Sequences are named arrays of the codec's own design, for a whole batch.

    One that cannot hold every order adds `excess(ordered)`: how far each graph's order is from
    fitting. Orders with an excess above 0 are drawn again.
    """

    @property
    def dimensions(self) -> Mapping[str, int]:
        """The sizes that a model needs to build its network."""

    def encode(self, ordered: Graphs) -> NamedArrays:
        """Lose nothing: raise a GgenError if an order does not fit."""

    def decode(self, sequences: NamedArrays) -> Graphs: ...


class Model(Protocol):
    """Learns a codec's sequences, and draws new ones."""

    def fit(self, job: TrainingJob) -> NamedArrays:
        """Learn, usually through `ggen.training.loop.train`, and return the weights."""

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> NamedArrays:
        """`request.count` sequences for the codec to decode."""

    def nll(self, weights: NamedArrays, sequences: NamedArrays) -> Floats:
        """Each sequence's negative log-likelihood in nats."""


class Baseline(Protocol):
    """A generator that is fitted in one go, without a budget."""

    def fit(self, graphs: Graphs, rng: Generator) -> NamedArrays: ...

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs: ...
