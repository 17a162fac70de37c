"""Which columns are learnt, and by which model. That model comes after every generator."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.random import Generator

from ggen._support.notes import note
from ggen._support.seeds import stream
from ggen._support.text import listed
from ggen.arrays import Floats, Ints, NamedArrays, ranges
from ggen.data import NONE
from ggen.data.identifiers import descriptive_columns, own_columns
from ggen.errors import GgenError, unknown
from ggen.graphs import GRAPH_ID, LEVELS, Column, Field, Graphs, Labels, Numbers
from ggen.graphs.columns import joined, picked
from ggen.options import Options, parse_options
from ggen.protocols import ColumnModel
from ggen.registry import plugins
from ggen.specs import ColumnModelSpec
from ggen.store.record import LearntColumns, Stage

MOST_ITEMS = 1_500_000
"""Columns are learnt from random graphs with at most this many nodes and edge ends in all."""


class ColumnOptions(Options, frozen=True):
    """`columns.KEY`. Any other key is an option of the model of columns."""

    model: Annotated[
        str | None, msgspec.Meta(description="The model of columns. Default: the highest priority.")
    ] = None
    learn: Annotated[
        str | None,
        msgspec.Meta(description="NAME,... or none. Default: all but identifiers and free text."),
    ] = None


class ColumnPlan:
    """`learnt` is what the run stores, or None if no column is learnt."""

    def __init__(self, seen: Graphs, given: Mapping[str, Any], seed: int) -> None:
        shared = {key: given[key] for key in given if key in ColumnOptions.__struct_fields__}
        self.options, self._seed = parse_options(ColumnOptions(), shared, "columns"), seed
        self.graphs = seen
        if seen.schema and len(seen) + seen.node_count + len(seen.indices) > MOST_ITEMS:
            self.graphs = seen.subsample(MOST_ITEMS, 2**62, stream(seed, "columns"))
        self._share = len(self.graphs), len(seen)
        self._left_out = dict(self._unlearnt())
        self.schema = tuple(field for field in seen.schema if field not in self._left_out)
        self.graphs, self.learnt = self.graphs.with_columns(self.schema), None
        if self.schema or given:
            spec, own = self._spec(), {key: given[key] for key in given.keys() - shared.keys()}
            stage = Stage.of(spec, parse_options(spec.options(), own, "columns"))
            if self.schema:
                self.learnt = LearntColumns(stage, self.schema, dict(self._spreads()))

    def announce(self) -> None:
        if self.learnt:
            used, count = self._share
            part = f", from {used:,} of the {count:,} graphs at random" if used < count else ""
            note(f"Columns learnt by '{self.learnt.model.name}'{part}: {_named(self.schema)}.")
        if fields := tuple(field for field, tell in self._left_out.items() if tell):
            note(
                f"Not learnt, as identifiers, free text or empty: {_named(fields)}. "
                "-o columns.learn=NAME,... chooses otherwise."
            )

    def digest(self) -> str:
        """Of all that the model will learn from."""
        digest = sha256(msgspec.json.encode(self.learnt))
        for field in self.schema:
            column = getattr(self.graphs, LEVELS[field.level].data)[field.name]
            if isinstance(column, Labels):
                digest.update(msgspec.json.encode(column.vocabulary))
            digest.update(
                (column.codes if isinstance(column, Labels) else column.reals()).tobytes()
            )
        return digest.hexdigest()

    def fit(self, ignored: list[str]) -> NamedArrays:
        """`ignored` are the kinds of label that samples will not have."""
        if not self.learnt:
            return {}
        graphs = self.graphs.without("names", *ignored)
        return column_model_of(self.learnt).fit(graphs, stream(self._seed, "fit columns"))

    def _spec(self) -> ColumnModelSpec[Any]:
        if self.options.model:
            return plugins().find(ColumnModelSpec, self.options.model)
        for spec in plugins().all(ColumnModelSpec):
            return spec
        raise GgenError("No model of columns is installed. Give -o columns.learn=none.")

    def _unlearnt(self) -> Iterator[tuple[Field, bool]]:
        """The columns that are not learnt, and whether the user needs to be told."""
        graphs, asked = self.graphs, self.options.learn
        names = [] if asked in (None, NONE) else [name.strip() for name in asked.split(",")]
        known = [field.name for field in graphs.schema]
        for name in set(names) - {"", *known}:
            raise unknown("column", name, known)
        own = own_columns(graphs)
        if asked is not None:
            yield from ((f, False) for f in graphs.schema if f in own or f.name not in names)
            return
        for field in sorted(set(graphs.schema) - set(descriptive_columns(graphs)), key=str):
            yield field, field not in own and field.name != GRAPH_ID

    def _spreads(self) -> Iterator[tuple[str, float]]:
        for name, column in self.graphs.graph_data.items():
            if isinstance(column, Numbers) and not column.width:
                yield name, float(f"{np.nanstd(column.reals()):.2g}")


def column_model_of(learnt: LearntColumns) -> ColumnModel:
    """The model of columns that a run names, built with its stored options."""
    spec = learnt.model.spec(ColumnModelSpec)
    return spec.build(parse_options(spec.options(), learnt.model.options, "columns"), learnt.schema)


def _named(fields: tuple[Field, ...]) -> str:
    levels = ((level, [f.name for f in fields if f.level == level]) for level in LEVELS)
    return "; ".join(f"{listed(names)} of {level}s" for level, names in levels if names)


def with_given_values(samples: Graphs, partial: Graphs) -> Graphs:
    """Each sample begins with its partial graph, and gets its values. The others are missing."""
    nodes = ranges(samples.node_ptr[:-1], partial.sizes)
    (tails, heads, _), (sources, targets, _) = partial.edges(), samples.edges()
    edges = (sources << 32 | targets).searchsorted(nodes[tails] << 32 | nodes[heads])

    def spread(columns: Mapping[str, Column], places: Ints, count: int) -> Mapping[str, Column]:
        origins = np.full(count + 1, len(places))
        origins[places] = np.arange(len(places))
        return picked(joined([columns, {}], [len(places), 1]), origins[:count])

    samples = replace(samples, node_data=spread(partial.node_data, nodes, samples.node_count))
    return samples.with_values("edge", spread(partial.columns("edge", False), edges, len(sources)))


class Filler:
    """Draws the columns of samples."""

    def __init__(self, learnt: LearntColumns, weights: NamedArrays) -> None:
        self.learnt, self._model, self._weights = learnt, column_model_of(learnt), weights

    def fill(self, graphs: Graphs, rng: Generator) -> Graphs:
        return self._model.sample(self._weights, graphs, rng)

    def expected(self, graphs: Graphs) -> Mapping[str, tuple[Floats, Floats]]:
        expected = getattr(self._model, "expected", None)
        return expected(self._weights, graphs) if expected else {}
