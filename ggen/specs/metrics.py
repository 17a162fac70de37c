"""Specs of what `ggen_metrics` yields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ggen.options import OptionsT
from ggen.specs.base import Spec

if TYPE_CHECKING:
    from ggen.arrays import Bools, Floats
    from ggen.graphs import Graphs


@dataclass(frozen=True, kw_only=True)
class MetricSpec(Spec[OptionsT]):
    kind = "metric"
    build: Callable[[OptionsT], Callable[[Graphs], Floats]]


@dataclass(frozen=True, kw_only=True)
class CheckSpec(Spec[OptionsT]):
    """A property that each graph has or lacks. It serves validity scores and `--require`."""

    kind = "metric"
    build: Callable[[OptionsT], Callable[[Graphs], Bools]]
