"""Specs of the stages that learn and generate graphs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from ggen.facts import Profile
from ggen.options import Options, OptionsT
from ggen.specs.base import Spec

if TYPE_CHECKING:
    from ggen.orderings import Orderings
    from ggen.protocols import Baseline, Codec, Model, Orderer


class TrainingOptions(Options, frozen=True):
    steps: Annotated[int, Meta(ge=1)] | None = None


@dataclass(frozen=True, kw_only=True)
class OrdererSpec(Spec[OptionsT]):
    kind = "orderer"
    build: Callable[[OptionsT], Orderer]


@dataclass(frozen=True, kw_only=True)
class CodecSpec(Spec[OptionsT]):
    kind = "codec"
    build: Callable[[OptionsT, Profile], Codec]
    settle: Callable[[OptionsT, Orderings], OptionsT] | None = None
    """Fills in the options that follow from the data. Its result is what the run stores."""


@dataclass(frozen=True, kw_only=True)
class ModelSpec(Spec[OptionsT]):
    kind = "model"
    build: Callable[[OptionsT, Profile, Codec], Model]
    training: TrainingOptions = field(default_factory=TrainingOptions)


@dataclass(frozen=True, kw_only=True)
class BaselineSpec(Spec[OptionsT]):
    kind = "baseline"
    build: Callable[[OptionsT, Profile], Baseline]
