"""How a picture shows columns: as positions, as the sizes of nodes and as the widths of edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ggen._support.text import compact, shortened
from ggen.arrays import Floats
from ggen.data import descriptive_columns
from ggen.graphs import Field, Graphs, Level, Numbers
from ggen.report.layout import Placement

_AXES = (("x", "y"), ("lon", "lat"), ("lng", "lat"), ("longitude", "latitude"))
_POSITIONS = ("pos", "position", "coordinates", "coords", "xy", "xyz")
_CAPTIONED = 2


@dataclass(frozen=True)
class Legend:
    """One scale for all graphs of a picture."""

    fields: dict[Level, Field]
    values: dict[Level, Floats]
    """Ascending."""
    extent: float
    """Of the widest graph with coordinates."""

    @classmethod
    def of(cls, sets: Iterable[Graphs]) -> "Legend":
        fields, values, extent = dict[Level, Field](), dict[Level, Floats](), 0.0
        for graphs in sets:
            axes = _axes(graphs)
            for field in single_numbers(graphs):
                if field.level != "graph" and field.name not in axes:
                    fields.setdefault(field.level, field)
            for level, field in fields.items():
                if (found := reals(graphs, field)) is not None:
                    values[level] = np.sort(
                        np.append(values.get(level, []), found[~np.isnan(found)])
                    )
            if (points := _coordinates(graphs)) is not None:
                for part in np.split(points, graphs.node_ptr[1:-1]):
                    extent = max(extent, np.ptp(part, axis=0).max() if len(part) else 0)
        return cls(fields, values, extent)

    def titles(self) -> list[str]:
        looks = {"node": "node size", "edge": "edge width"}
        return [
            f"{looks[level]}: {shortened(field.name, 20)}, "
            f"{compact(values[0])} to {compact(values[-1])}"
            for level, field in self.fields.items()
            if len(values := self.values[level])
        ]

    def sizes(self, graph: Graphs, level: Level) -> Floats:
        """A factor for each item, in eight steps by its value's rank. It is 1 without a value."""
        found = reals(graph, self.fields[level]) if level in self.fields else None
        if found is None or not len(known := self.values[level]):
            return np.ones(len(graph.graph_of(level)))
        ranks = (known.searchsorted(found) + known.searchsorted(found, "right")) / (2 * len(known))
        return np.where(np.isnan(found), 1, 0.6 + 1.1 * np.round(7 * ranks) / 7)

    def placement(self, graph: Graphs) -> Placement | None:
        """At the graph's own coordinates, if every node has them."""
        if (points := _coordinates(graph)) is None or not len(points) or not self.extent:
            return None
        points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) / self.extent + 0.5
        return Placement.straight(graph, points)


def single_numbers(graphs: Graphs) -> list[Field]:
    """The columns that hold one number for each item, and are no identifiers."""
    return [f for f in descriptive_columns(graphs) if f.kind in ("whole", "real") and not f.width]


def reals(graphs: Graphs, field: Field) -> Floats | None:
    """The values of such a column, with NaN for missing ones, if the graphs have it."""
    column = graphs.columns(field.level, labels=False).get(field.name)
    return column.reals() if isinstance(column, Numbers) and not column.width else None


def remarks_on(graph: Graphs) -> list[str]:
    """Short lines for a caption: its class, and the first of its real numbers."""
    values = [
        f"{shortened(name, 20)} {compact(column.values[0], 4)}"
        for name, column in graph.graph_data.items()
        if isinstance(column, Numbers)
        and column.kind == "real"
        and not column.width
        and column.present[0]
    ]
    names = filter(None, graph.classes.texts() if graph.classes else ())
    return [*(f"class {shortened(name, 24)}" for name in names), *values[:_CAPTIONED]]


def _axes(graphs: Graphs) -> tuple[str, ...]:
    """The names of two columns of coordinates, or of one with vectors of them."""
    numbers = {name: c.width for name, c in graphs.node_data.items() if isinstance(c, Numbers)}
    single = {name.casefold(): name for name, width in numbers.items() if not width}
    for first, second in _AXES:
        if first in single and second in single:
            return single[first], single[second]
    return tuple(
        n for n, width in numbers.items() if width in (2, 3) and n.casefold() in _POSITIONS
    )[:1]


def _coordinates(graphs: Graphs) -> Floats | None:
    columns = [c for name in _axes(graphs) if isinstance(c := graphs.node_data[name], Numbers)]
    if not columns:
        return None
    points = np.column_stack([column.reals() for column in columns])[:, :2]
    return None if np.isnan(points).any() else points
