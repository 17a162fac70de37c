"""Specs of the stages that learn and generate graphs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ggen.facts import Profile
from ggen.options import OptionsT
from ggen.protocols import Baseline, Codec, Model, Orderer
from ggen.specs.base import Spec
from ggen.training.options import TrainingOptions as TrainingOptions

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.orderings import Orderings


@dataclass(frozen=True, kw_only=True)
class OrdererSpec(Spec[OptionsT]):
    kind = "orderer"
    build: Callable[[OptionsT], Orderer]


@dataclass(frozen=True, kw_only=True)
class CodecSpec(Spec[OptionsT]):
    kind = "codec"
    build: Callable[[OptionsT, Profile], Codec]
    settle: Callable[[OptionsT, Orderings, Generator], OptionsT] | None = None
    """Fills in the options that follow from the data. Its result is what the run stores."""


@dataclass(frozen=True, kw_only=True)
class GeneratorSpec(Spec[OptionsT]):
    """What `--model` names: a model or a baseline."""

    kind = "model"
    learns: tuple[str, ...] = ()
    """Which of node labels, edge labels and classes it generates (see `ggen.facts`)."""
    controls: tuple[str, ...] = ()
    """The fields of `Request` that it honours: nodes, temperature, graph_class, extend."""


@dataclass(frozen=True, kw_only=True)
class ModelSpec(GeneratorSpec[OptionsT]):
    build: Callable[[OptionsT, Profile, Codec], Model]
    settle: Callable[[OptionsT, Profile], OptionsT] | None = None
    """Fills in the options that follow from the data. Its result is what the run stores."""
    training: TrainingOptions = field(default_factory=TrainingOptions)
    orderers: tuple[str, ...] = ()
    """Preferred where the user names none. If several fit the data, short trials decide."""
    codecs: tuple[str, ...] = ()
    """Preferred where the user names none."""


@dataclass(frozen=True, kw_only=True)
class BaselineSpec(GeneratorSpec[OptionsT]):
    kind = "baseline"
    build: Callable[[OptionsT, Profile], Baseline]
    beside_runs: bool = False
    """Whether `ggen run` scores it beside every model."""
