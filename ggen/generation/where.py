"""`--where`: conditions on the graph columns of samples."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ggen.arrays import Bools, Floats
from ggen.errors import GgenError, unknown
from ggen.generation.columns import Filler
from ggen.generation.rejection import Condition
from ggen.graphs import Field, Graphs, Numbers, once_for_each_batch
from ggen.store.record import LearntColumns

_FORM = re.compile(r"\s*(.+?)\s*(>=|<=|==|=|>|<)\s*(.+?)\s*")
_TRUTHS = {"true": "1", "false": "0"}
_DRAWN_MARGIN, _EXPECTED_MARGIN = 0.25, 0.1
"""How near a value must come to one that is asked for exactly, in standard deviations."""
_MOST_ROOM = 0.25
"""A forecast must clear a bound by its typical error, or by this much of a standard deviation or of
the range that is asked for."""
_MISSING_SHORTFALL, _DRAWS = 3.0, 2000

Forecasts = Mapping[str, tuple[Floats, Floats]]


@dataclass(frozen=True)
class Where:
    """One condition: a range of a column with this standard deviation, or one of its categories."""

    text: str
    field: Field
    spread: float = 0.0
    low: float = -math.inf
    high: float = math.inf
    category: str | None = None

    @property
    def is_exact(self) -> bool:
        return self.category is None and self.low == self.high

    def holds(self, graphs: Graphs) -> Bools:
        return np.equal(self.drawn_shortfall(graphs), 0)

    def drawn_shortfall(self, graphs: Graphs) -> Floats:
        """How far each graph's value is from meeting the condition, in standard deviations."""
        column = graphs.graph_data[self.field.name]
        if self.category is not None or not isinstance(column, Numbers):
            return np.where(column.labels().codes_in((self.category or "",)) == 0, 0.0, 1.0)
        return self._shortfall(column.reals(), _DRAWN_MARGIN * self.spread * self.is_exact)

    def expected_shortfall(self, forecasts: Forecasts) -> Floats | float:
        """The same for what the structure leads one to expect; 0 where it does not decide."""
        name = self.field.name + (f"={self.category}" if self.category is not None else "")
        if name not in forecasts:
            return 0.0
        values, errors = forecasts[name]
        rounding = 0.0 if self.field.kind == "real" else 0.5
        room = _MOST_ROOM * min(self.spread, self.high - self.low + 2 * rounding)
        slack = rounding - np.minimum(errors, room)
        if self.is_exact:
            near = max(rounding, _EXPECTED_MARGIN * self.spread)
            slack = np.where(errors < rounding, slack, near)
        return self._shortfall(values, slack)

    def _shortfall(self, values: Floats, slack: Floats | float) -> Floats:
        apart = np.maximum(self.low - slack - values, values - self.high - slack)
        # Beyond a strict bound of 0 it is too small to divide.
        shares = np.where(apart <= 0, 0, apart / (self.spread or 1) + 1e-9)
        return np.asarray(np.nan_to_num(shares, nan=_MISSING_SHORTFALL))


def parse_where(texts: str | Sequence[str] | None, learnt: LearntColumns | None) -> list[Where]:
    """The conditions, checked against the learnt columns and against each other."""
    wheres = [
        _parsed(text, learnt) for text in ([texts] if isinstance(texts, str) else texts or ())
    ]
    for first in wheres:
        for second in (each for each in wheres if each.field == first.field):
            if first.low > second.high or first.category != second.category:
                both = " and ".join(dict.fromkeys(f"'{each.text}'" for each in (first, second)))
                raise GgenError(f"No value meets --where {both}.")
    return wheres


def _parsed(text: str, learnt: LearntColumns | None) -> Where:
    forms = "Write NAME>=X, NAME<=X, NAME=X or NAME=LOW:HIGH, in quotes for the shell."
    if not (match := _FORM.fullmatch(text)):
        raise GgenError(f"--where cannot read '{text}'. {forms}")
    name, relation, value = match.groups()
    schema = learnt.schema if learnt else ()
    fields = {field.name: field for field in schema if field.level == "graph"}
    for other in (field for field in schema if field.name == name and name not in fields):
        raise GgenError(f"--where takes graph columns, and '{name}' is one of {other.level}s.")
    if not learnt or not fields:
        raise GgenError("--where needs a graph column, and this model has learnt none.")
    if name not in fields:
        raise unknown("graph column", name, fields)
    where = Where(text.strip(), fields[name], learnt.spreads.get(name, 0.0))
    if where.field.width:
        raise GgenError(f"--where takes single values, and '{name}' holds vectors.")
    if where.field.kind == "category":
        if relation not in ("=", "=="):
            raise GgenError(f"'{name}' holds categories, so --where takes only {name}=VALUE.")
        return replace(where, spread=1, low=1, high=1, category=value)
    try:
        ends = [float(_TRUTHS.get(end.lower(), end)) for end in value.split(":")]
    except ValueError:
        ends = []
    if not 1 <= len(ends) <= (2 if relation[0] == "=" else 1) or not np.isfinite(ends).all():
        raise GgenError(f"--where needs a number after '{name}{relation}', not '{value}'. {forms}")
    low = -math.inf if relation[0] == "<" else ends[0]
    high = math.inf if relation[0] == ">" else ends[-1]
    low = math.nextafter(low, math.inf) if relation == ">" else low
    high = math.nextafter(high, -math.inf) if relation == "<" else high
    if where.field.kind != "real":
        low, high = float(np.ceil(low)), float(np.floor(high))
    return replace(where, low=low, high=high)


def conditions_of(
    wheres: Sequence[Where], filler: Filler, tune: Callable[..., bool] | None
) -> Iterator[Condition]:
    """Where the structure mostly decides a column, a lucky draw of its value is not enough.

    `tune` steers the generator, given the shortfall of draws and a source of them.
    """
    forecasts = once_for_each_batch(filler.expected)

    def is_expected(where: Where, graphs: Graphs) -> Bools:
        return np.equal(where.expected_shortfall(forecasts(graphs)), np.zeros(len(graphs)))

    def shortfall(graphs: Graphs) -> Floats:
        each = (w.drawn_shortfall(graphs) + w.expected_shortfall(forecasts(graphs)) for w in wheres)
        return sum(each, np.zeros(len(graphs)))

    rare = partial(Condition, draws=_DRAWS, tune=partial(tune, shortfall) if tune else None)
    advice = "Ask for values that the training graphs have more often."
    for where in wheres:
        yield rare(f"with {where.text}", where.holds, advice=advice)
    for where in wheres:
        name = f"of a structure that suits {where.text}"
        yield rare(name, partial(is_expected, where), optional=True)


def with_exact_values(wheres: Sequence[Where], graphs: Graphs) -> Graphs:
    """A value that came near enough to the one that was asked for becomes that one."""
    for where in (each for each in wheres if each.is_exact):
        column = graphs.graph_data[where.field.name]
        assert isinstance(column, Numbers)
        exact = Numbers(np.full_like(column.values, where.low))
        graphs = graphs.with_values("graph", {where.field.name: exact})
    return graphs
