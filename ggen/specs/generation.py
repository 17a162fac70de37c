"""Specs of the stages that learn and generate graphs, and the options of training."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

from msgspec import Meta

from ggen.facts import Profile
from ggen.options import Options, OptionsT
from ggen.protocols import Baseline, Codec, ColumnModel, GraphGenerator, Model, Orderer, Request
from ggen.schema import Schema
from ggen.specs.base import Spec

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.arrays import NamedArrays
    from ggen.graphs import Graphs
    from ggen.training import Orderings, TrainingJob

_Count = Annotated[int, Meta(ge=1)]
_Positive = Annotated[float, Meta(gt=0, le=1e9)]


class TrainingOptions(Options, frozen=True):
    """A generator's spec brings its own defaults, and may bring a subclass with more options."""

    steps: Annotated[_Count | None, Meta(description="Train exactly this many steps.")] = None
    minutes: Annotated[_Positive | None, Meta(description="Train for this long.")] = None
    default_steps: Annotated[
        _Count | None, Meta(description="The most steps, given neither steps nor minutes.")
    ] = 5000
    default_minutes: Annotated[
        _Positive | None, Meta(description="The longest time, given neither steps nor minutes.")
    ] = None
    batch_size: Annotated[_Count, Meta(description="Graphs in each step.")] = 32
    learning_rate: Annotated[_Positive, Meta(description="Adam's highest rate.")] = 0.003
    weight_decay: Annotated[float, Meta(ge=0, description="As in AdamW.")] = 0.0
    device: Annotated[str, Meta(description="cpu, cuda, cuda:N or mps.")] = "cpu"

    @property
    def budget(self) -> tuple[int | None, float | None]:
        """The steps and the minutes, of which the first to run out ends training."""
        if self.steps or self.minutes:
            return self.steps, self.minutes
        return self.default_steps, self.default_minutes


class Stored(NamedTuple):
    """What a run holds of one stage."""

    revision: int
    options: dict[str, Any]
    weights: NamedArrays
    profile: Profile


class Suitability(NamedTuple):
    """Why a generator should be the default for some graphs."""

    reason: str
    """It completes "Model: NAME, since ..."."""
    decisive: bool = True
    """If not, a generator without `training` gives way where the user has asked for steps."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StageSpec(Spec[OptionsT]):
    """A stage that runs store."""

    revision: int = 1
    """To be raised whenever stored options or weights would no longer mean the same."""
    migrate: Callable[[Stored], tuple[dict[str, Any], NamedArrays]] | None = None
    """From any older revision to this one's options and weights."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OrdererSpec(StageSpec[OptionsT]):
    """A way to put the nodes of each graph in a row. `build(options)` gives an `Orderer`."""

    kind = "orderer"
    build: Callable[[OptionsT], Orderer]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CodecSpec(StageSpec[OptionsT]):
    """A way to turn ordered graphs into sequences. `build(options, profile)` gives a `Codec`."""

    kind = "codec"
    build: Callable[[OptionsT, Profile], Codec]
    settle: Callable[[OptionsT, Orderings, Generator], OptionsT] | None = None
    """Fills in the options that follow from the data. Its result is what the run stores."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ColumnModelSpec(StageSpec[OptionsT]):
    """What `-o columns.model` names. `build` gets the columns that are to be learnt."""

    kind = "columns"
    build: Callable[[OptionsT, Schema], ColumnModel]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GeneratorSpec(StageSpec[OptionsT]):
    """What `--model` names. `ModelSpec` and `BaselineSpec` are two shorter ways to make one."""

    kind = "model"
    sequential: ClassVar[bool] = False
    """Whether an orderer and a codec come before it."""

    build: Callable[[OptionsT, Profile], GraphGenerator]
    learns: tuple[str, ...] = ()
    """Which of node labels, edge labels and classes it generates (see `ggen.facts`)."""
    controls: tuple[str, ...] = ()
    """The fields of `Request` that it honours: nodes, temperature, graph_class, extend, require."""
    exact: tuple[str, ...] = ()
    """The controls under which it gives just what filtering its free draws would."""
    training: TrainingOptions | None = None
    """The defaults of one that trains in steps. It gets a budget and validation graphs."""
    tunable: bool = False
    """Its `fit` can go on from `job.start`, by which `--where` steers it to rare values."""
    scale: Callable[[OptionsT, Any, Profile], tuple[OptionsT, TrainingOptions]] | None = None
    """Suits its options and those of training to the amount of data and the budget. Whatever the
    user has set stays."""
    settle: Callable[[OptionsT, Profile], OptionsT] | None = None
    """Fills in the options that follow from the data. Its result is what the run stores."""
    suits: Callable[[Graphs, Generator], Suitability | None] | None = None
    """Where the user names no model, the first that suits the training graphs is taken. It must
    cost almost nothing where the answer is no."""
    orderers: tuple[str, ...] = ()
    """Preferred where the user names none. If several fit the data, short trials decide."""
    codecs: tuple[str, ...] = ()
    """Preferred where the user names none."""

    def generator(self, options: OptionsT, profile: Profile) -> GraphGenerator:
        """Of one that is not `sequential`."""
        return self.build(options, profile)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelSpec(GeneratorSpec[OptionsT]):
    """A model of a codec's sequences."""

    sequential = True
    build: Callable[[OptionsT, Profile, Codec], Model]  # type: ignore[assignment]
    training: TrainingOptions = field(default_factory=TrainingOptions)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BaselineSpec(GeneratorSpec[OptionsT]):
    """A generator that is fitted in one go, and is never chosen unless it is named."""

    kind = "baseline"
    build: Callable[[OptionsT, Profile], Baseline]  # type: ignore[assignment]
    beside_runs: bool = False
    """Whether `ggen run` scores it beside every model."""

    def generator(self, options: OptionsT, profile: Profile) -> GraphGenerator:
        return _BaselineGenerator(self.build(options, profile))


@dataclass(frozen=True)
class _BaselineGenerator:
    baseline: Baseline

    def fit(self, job: TrainingJob) -> NamedArrays:
        return self.baseline.fit(job.graphs, job.stream("fit"))

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs:
        return self.baseline.sample(weights, request, rng)
