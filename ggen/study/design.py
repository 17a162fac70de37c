"""What a study asks for: tables of combinations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta

Count = Annotated[int, Meta(ge=1)]


class Settings(msgspec.Struct, frozen=True):
    """One combination, as `ggen run` would take it."""

    data: str
    model: str | None = None
    orderer: str | None = None
    codec: str | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    steps: Count | None = None
    minutes: Annotated[float, Meta(gt=0)] | None = None
    batch_size: Count | None = None
    device: str | None = None
    directed: bool | None = None
    format: str | None = None
    encoding: str | None = None
    count: Count = 256
    require: str = "none"
    temperature: float = 1.0
    protocol: str | None = None
    metrics: tuple[str, ...] = ()
    options: dict[str, Any] = {}


class Column(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    value: str
    name: str = ""
    below: str = ""
    """Show by which share `value` is less than this one."""


@dataclass(frozen=True)
class Combination:
    data: str
    """The name under which tables show the data set."""
    variant: str
    """The model's name in tables, with whatever else tells it from its neighbours."""
    settings: Settings


@dataclass(frozen=True)
class TableDesign:
    title: str
    caption: str
    columns: Sequence[Column]
    figures: bool
    combinations: Sequence[Combination]


@dataclass(frozen=True)
class Design:
    title: str
    caption: str
    threads: int
    tables: Sequence[TableDesign]


NEW_COUNTS = ("new", "distinct")
"""Columns `new.CHECK` and `distinct.CHECK` count samples that pass and have no training twin."""
