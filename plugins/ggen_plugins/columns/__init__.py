"""Models of columns: they draw the values of finished graphs, whichever generator made those."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta

from ggen import ColumnModelSpec, Options, hookimpl
from ggen.lazy import imported


class ContextOptions(Options, frozen=True):
    leaf: Annotated[
        int, Meta(ge=3, description="About the fewest training values in a tree's leaf.")
    ] = 8


@hookimpl
def ggen_column_models() -> Iterator[ColumnModelSpec[Any]]:
    yield ColumnModelSpec(
        name="context",
        summary="Each value given its item's place and the values at it, near it and in its graph.",
        options=ContextOptions,
        build=lambda options, schema: imported(__name__, "model.Context")(schema, options.leaf),
        priority=1,
        revision=2,
        migrate=lambda stored: imported(__name__, "migration.from_revision_1")(stored),
    )
    yield ColumnModelSpec(
        name="independent",
        summary="A baseline: each value by itself, given only its item's label.",
        build=lambda _, schema: imported(__name__, "model.Independent")(schema),
    )
