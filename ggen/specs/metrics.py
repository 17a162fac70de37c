"""Specs of what `ggen_metrics` yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, TypeAlias, cast

from msgspec import Meta

from ggen.options import Options, OptionsT
from ggen.specs.base import Spec

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ggen.arrays import Bools
    from ggen.evaluation import Description, Quantity, Score, Trial
    from ggen.graphs import Graphs

Distance: TypeAlias = Literal["emd", "tv", "l1", "euclidean"]
Kernel: TypeAlias = Literal["rational", "laplace", "gaussian"]
Estimator: TypeAlias = Literal["unbiased", "biased"]

TRAINING_GRAPHS = "training-graphs"
"""For `ProtocolRow.when`: the graphs that the generator learned from are known."""
CHECKS, COPIES, REPEATS = "(checks)", "(copies)", "(repeats)"
"""For `ScoreSpec.follows`: samples fail a check, repeat training graphs, or repeat each other."""


class MetricOptions(Options, frozen=True):
    """How descriptors are compared. A metric with options of its own extends these."""

    distance: Annotated[
        Distance | None, Meta(description="emd, tv, l1 or euclidean. Default: the protocol's.")
    ] = None
    kernel: Annotated[
        Kernel, Meta(description="rational, laplace or gaussian, unless the protocol sets it.")
    ] = "rational"
    sigma: Annotated[
        Annotated[float, Meta(ge=1e-100, le=1e100)] | None,
        Meta(description="Bandwidth. Default: the protocol's, or one taken from the reference."),
    ] = None
    estimator: Annotated[
        Estimator, Meta(description="unbiased or biased, unless the protocol sets it.")
    ] = "unbiased"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MetricSpec(Spec[OptionsT]):
    """A descriptor: a number or a row of numbers for each graph. Sets are compared by MMD²."""

    kind = "metric"
    build: Callable[[OptionsT], Callable[..., Description | ArrayLike]]
    options: type[OptionsT] = cast("type[OptionsT]", MetricOptions)  # noqa: RUF009
    distance: Distance = "l1"
    charted: bool = True
    """Whether reports draw it. Hashed values say nothing to a reader, nor do `relative` ones."""
    unit: float = 1.0
    """A telling distance. It is the bandwidth where all reference graphs are described alike."""
    relative: bool = False
    """Its function also gets the reference graphs, to take its scale from."""
    quantities: Callable[[Description, Iterable[Graphs]], Iterable[Quantity]] | None = None
    """What the verdict tests and names, given the rows of all sets and the sets themselves. By
    default, the columns under the metric's name."""


class LearntCheck(Protocol):
    """A check that was fitted to training graphs, and can say why others fail it."""

    def __call__(self, graphs: Graphs, /) -> Bools: ...

    def breaches(self, graphs: Graphs, /) -> Mapping[str, Bools]:
        """For each rule, as a sentence, the graphs that break it."""

    def fault(self, graphs: Graphs, /) -> str:
        """A sentence on what is most often wrong with these graphs, of which some fail."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CheckSpec(Spec[OptionsT]):
    """A property that each graph has or lacks. It serves validity scores and `--require`."""

    kind = "metric"
    build: Callable[[OptionsT], Callable[[Graphs], Bools]]
    predicate: str = ""
    """What a passing graph is, for sentences: 'bipartite', 'a tree'."""
    hereditary: bool = False
    """Every connected part of a passing graph passes too, so a sampler can enforce it link by
    link. A check that only connected graphs pass says so in `gives`."""
    automatic: bool = False
    """`--require auto` asks for it whenever all training graphs pass it."""
    may_be_chance: bool = False
    """Real graphs may pass only because they are small or sparse. It then joins `validity` only
    where random graphs with as many nodes and edges do not pass as well."""
    learn: Callable[[Graphs], Any] | None = None
    """For a check that is fitted: gives what it finds in the training graphs as plain data, which
    a run stores, or None. Where it finds something, it joins `validity` and `--require auto`."""
    build_learnt: Callable[[Any], LearntCheck] | None = None
    """The check for what `learn` found. Where that was nothing, `build` gives it."""

    def check(self, options: OptionsT, learnt: Any = None) -> Callable[[Graphs], Bools]:
        if self.build_learnt and learnt is not None:
            return self.build_learnt(learnt)
        return self.build(options)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoreSpec(Spec[OptionsT]):
    """A figure that takes whole sets of graphs to compute, such as novelty."""

    kind = "metric"
    build: Callable[[OptionsT], Callable[[Trial], Score]]
    follows: tuple[str, ...] = ()
    """Metrics, or `CHECKS`, `COPIES` or `REPEATS`. Where the verdict has a reason about one of
    them, this row is marked too if it is off its floor."""


AnyMetric: TypeAlias = MetricSpec[Any] | CheckSpec[Any] | ScoreSpec[Any]
METRIC_KINDS: tuple[type[AnyMetric], ...] = (MetricSpec, CheckSpec, ScoreSpec)
"""What `--metric` can name."""


@dataclass(frozen=True)
class ProtocolRow:
    """One metric of a protocol, by its name, with the options that it has there."""

    metric: str
    options: Mapping[str, Any] = field(default_factory=dict)
    when: tuple[str, ...] = ()
    """Facts of the reference graphs, beyond the metric's needs, without which it is not shown."""
    opt_in: bool = False
    """The row only gives the options for a user who names the metric."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProtocolSpec(Spec[Options]):
    """A named table of metrics with their options. The default is the highest that fits."""

    kind = "protocol"
    rows: Sequence[ProtocolRow]
    comparison: Mapping[str, Any] = field(default_factory=dict)
    """Values of `MetricOptions` for every descriptor, in the table or not."""
    side_by_side: bool = False
    """Its descriptors are set beside the real graphs' as they are, and not compared by MMD². Each
    is one number, or a histogram on a line."""
