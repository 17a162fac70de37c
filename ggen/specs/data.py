"""Specs of the sources of graphs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ggen.options import OptionsT
from ggen.specs.base import Spec

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.graphs import Graphs, Splits


@dataclass(frozen=True, kw_only=True)
class DatasetSpec(Spec[OptionsT]):
    """`gives` holds the facts of its graphs. With a `priority` above 0 it can be the default."""

    kind = "dataset"
    build: Callable[[OptionsT, Generator], Graphs | Splits]


@dataclass(frozen=True, kw_only=True)
class FormatSpec(Spec[OptionsT]):
    kind = "format"
