"""Asks the plugins whether graphs are of a kind that they know, such as molecules."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from ggen import facts
from ggen._support.text import listed, quoted
from ggen.arrays import Bools, Ints
from ggen.data.cells import as_labels
from ggen.data.source import NONE, DataOptions, Source
from ggen.errors import GgenError
from ggen.graphs import Graphs
from ggen.registry import plugins
from ggen.specs import Domain, DomainSpec

_SEARCHED_COLUMNS = 100


def domain_of(graphs: Graphs) -> DomainSpec[Any] | None:
    """The domain, such as molecules, that recognises these graphs."""
    return next((spec for spec in plugins().all(DomainSpec) if spec.recognises(graphs)), None)


def built(spec: DomainSpec[Any]) -> Domain:
    """The domain's functions, under its default options."""
    return spec.build(spec.options())


def has_fact(graphs: Graphs, fact: str) -> bool:
    """One of the core's facts, or the name of a domain."""
    from ggen.graphs.algorithms import structure

    levels = {f.level for f in graphs.schema if f.kind != "category" and not f.width}
    of_columns = {
        facts.COLUMNS: not all(field.is_identifier for field in graphs.schema),
        facts.EDGE_NUMBERS: "edge" in levels,
        facts.PATH_NUMBERS: bool(levels - {"graph"}),
    }
    if fact in of_columns:
        return of_columns[fact]
    named = (spec for spec in plugins().all(DomainSpec) if spec.name == fact)
    return any(spec.recognises(graphs) for spec in named) or structure.has_fact(graphs, fact)


def facts_of(graphs: Graphs) -> frozenset[str]:
    """Those that hold for every graph, the name of their domain included."""
    from ggen.graphs.algorithms import measure_facts

    spec = domain_of(graphs)
    return measure_facts(graphs).union([spec.name] if spec else [])


def twin_classes(graphs: Graphs) -> Ints:
    """Equal numbers for graphs that are isomorphic or, to their domain, the same thing."""
    from ggen.graphs.algorithms import isomorphism_classes

    spec = domain_of(graphs)
    return built(spec).twin_classes(graphs) if spec else isomorphism_classes(graphs)


def has_twin(graphs: Graphs, among: Graphs) -> Bools:
    """Which graphs have a twin in `among`, in the sense of `twin_classes`."""
    from ggen.graphs import algorithms

    spec = domain_of(among)
    return (built(spec).has_twin if spec else algorithms.has_twin)(graphs, among)


def may_have_twin(graphs: Graphs, among: Graphs) -> Bools:
    """As `has_twin`, but a graph whose search reached its bound counts as having one."""
    from ggen.graphs.algorithms.isomorphism import find_twins

    return has_twin(graphs, among) if domain_of(among) else find_twins(graphs, among).possible


def with_own_columns(bare: Graphs, whole: Graphs) -> Graphs:
    """`bare`, given back those graph columns of `whole` that are part of what each graph is."""
    names = spec.own_columns if (spec := domain_of(bare)) else ()
    own = {name: column for name, column in whole.graph_data.items() if name in names}
    return replace(bare, graph_data={**bare.graph_data, **own}) if own else bare


class StructureColumn(NamedTuple):
    """The column of a table in which each row spells a whole graph, as SMILES does."""

    domain: DomainSpec[Any]
    place: int

    def may_spell(self, text: str) -> bool:
        """Whether this is meant as a graph, and so is no name of a column."""
        return bool(re.fullmatch(self.domain.text or "", text) or _valid(self.domain, text))

    def graphs(
        self,
        names: Sequence[str],
        columns: Sequence[Any],
        source: Source,
        lines: Sequence[int] | None = None,
    ) -> Graphs:
        """A graph for each row, with the other columns as its own. Those without a name go."""
        others: dict[str, Any] = {}
        for place, (name, values) in enumerate(zip(names, columns, strict=True)):
            if name and place != self.place:
                others[f"{name}{place + 1}" if name in others else name] = values
        texts = [text.strip() for text in as_labels(columns[self.place]).texts()]
        return built(self.domain).read(texts, others, source, lines)


def structure_by_name(
    names: Sequence[str], source: Source, ends: Sequence[int] | None = None
) -> StructureColumn | None:
    """A column behind the `ends` of edges, if the header names some, describes those edges."""
    if (asked := source.options.structure) == NONE:
        return None
    chosen = [name for name in names if asked and name.casefold() == asked.casefold()]
    for spec in filter(attrgetter("column"), plugins().declared(DomainSpec)):
        found = chosen[:1] or [name for name in names if re.fullmatch(spec.column or "", name)]
        if found and ends and not chosen and names.index(found[0]) >= min(ends):
            source.note(_as_edges(spec))
            return None
        plainest = min(found, key=len, default="")
        if not all(plainest.casefold() in name.casefold() for name in found):
            raise source.error(
                f"each of the columns {listed(found)} may hold the {spec.name}. "
                "Choose one with -o data.structure=COLUMN"
            )
        if len(found) > 1:
            source.note(f"The {spec.name} are those of {quoted(plainest)}; see data.structure.")
        if found:
            return _usable(spec, names.index(plainest), plainest, source)
    return None


def structure_by_content(rows: Sequence[Sequence[str]], source: Source) -> StructureColumn | None:
    """From some of a table's rows. Two such columns may be the ends of edges, as in reactions."""
    if source.options.structure == NONE:
        return None
    columns = list(islice(zip_longest(*rows, fillvalue=""), _SEARCHED_COLUMNS))
    for spec in filter(attrgetter("text"), plugins().declared(DomainSpec)):
        is_spelt = re.compile(spec.text or "").fullmatch
        counts = [sum(bool(is_spelt(text.strip())) for text in texts) for texts in columns]
        places = [place for place, count in enumerate(counts) if count > len(rows) / 5]
        if len(places) > 1:
            source.note(_as_edges(spec))
        elif places and counts[places[0]] >= max(2, len(rows) / 2):
            source.note(
                f"Column {places[0] + 1} is read as {spec.name}, going by its content. If the rows "
                "are edges, give -o data.structure=none."
            )
            return _usable(spec, places[0], str(places[0] + 1), source)
    return None


def _as_edges(spec: DomainSpec[Any]) -> str:
    return f"Rows are read as edges. If they are {spec.name}, give -o data.structure=COLUMN."


def _usable(spec: DomainSpec[Any], place: int, name: str, source: Source) -> StructureColumn:
    if spec.lacking:
        raise source.error(f"the column {quoted(name)} {spec.lacking}")
    return StructureColumn(spec, place)


def _valid(spec: DomainSpec[Any], text: str) -> Graphs:
    """The one graph that the text spells, or none."""
    source = Source(Path("text"), DataOptions(invalid="skip"))
    return built(spec).read([text.strip()], {}, source, None)


def spelt(text: str, facts: Collection[str]) -> Graphs | None:
    """The graph that a text stands for in the notation of the domain among `facts`, if any."""
    for spec in plugins().declared(DomainSpec):
        if spec.name in facts:
            if not (graphs := _valid(plugins().find(DomainSpec, spec.name), text)):
                raise GgenError(f"{quoted(text)} is no file, and spells no valid {spec.name}.")
            return graphs
    return None
