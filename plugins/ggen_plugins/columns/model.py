"""Draws the columns of nodes, then of edges, then of graphs, each value given those before it.

A level's components are drawn in blocks. Within a block, items take turns, and each sees what its
circles hold so far. Later blocks and levels see the finished ones as features.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import Generator

from ggen import GgenError
from ggen.arrays import Array, Floats, Ints, NamedArrays, offsets
from ggen.graphs import LEVELS, Column, Graphs, Level, Schema, holders_of
from ggen.weights import OnceForTheSame
from ggen_plugins.columns import kernels
from ggen_plugins.columns.components import Component, column_from
from ggen_plugins.columns.forecasts import Forecast, Patterns, categories_of, learn_forecasts
from ggen_plugins.columns.kernels import OWN, STATISTICS, BlockPlan
from ggen_plugins.columns.places import Drawn, Places, Role, Structure, commonest_labels
from ggen_plugins.columns.trees import Lesson, learn, ranks_of, roots_of, squashed

_BLOCK = 4
_MOST_VALUES, _MOST_ROWS, _FEWEST_ROWS = 300_000, 50_000, 3000
"""The trees of a level learn from a random sample of its items, within these."""
_MOST_WALKS, _SMALL_GRAPH = 8, 50
_RECENT = 64
"""A block sees at most this many earlier components of its own item."""
_NOTICEABLE, _TELLING = 0.02, 0.5
"""The shares of a graph column's variance from which on the structure counts, and decides it."""
_NEAR = {
    kernels.COUNT: Role.PLAIN,
    kernels.TOTAL: Role.TOTAL,
    kernels.LEAST: Role.PLAIN,
    kernels.MOST: Role.PLAIN,
    kernels.LAST: Role.VALUE,
    kernels.MEAN: Role.VALUE,
}
_WIDE = {
    kernels.LEAST: Role.PLAIN,
    kernels.MOST: Role.PLAIN,
    kernels.LAST: Role.PLAIN,
    kernels.MEAN: Role.VALUE,
}

_Step = tuple[Component, NamedArrays]


class Context:
    """The default model of columns."""

    def __init__(self, schema: Schema, leaf: int) -> None:
        self._fields = {level: [f for f in schema if f.level == level] for level in LEVELS}
        self._leaf, self._steps = leaf, OnceForTheSame(self._restore)

    def fit(self, graphs: Graphs, rng: Generator) -> NamedArrays:
        weights: dict[str, Array] = {"counted": commonest_labels(graphs)}
        structure = Structure(graphs, weights["counted"], rng)
        drawn: dict[Level, list[Drawn]] = {level: [] for level in LEVELS}
        for level in filter(self._fields.get, LEVELS):
            holders, taught = holders_of(graphs.graph_of(level), len(graphs)), structure
            if (walks := self._walks(structure) if level == "node" else 1) > 1:
                taught = Structure(Graphs.concatenate([graphs] * walks), weights["counted"], rng)
            weights |= self._fit_level(taught, level, np.tile(holders, walks), walks, drawn, rng)
            once = slice(len(holders))
            drawn[level] = [
                Drawn(d.values[once], d.scores[once], d.is_category) for d in drawn[level]
            ]
        return weights

    def _walks(self, structure: Structure) -> int:
        """Small graphs are learnt in several random orders. A DAG's leaves little to chance."""
        graphs = structure.graphs
        if (structure.layers >= 0).all() or graphs.sizes.mean() > _SMALL_GRAPH:
            return 1
        width = sum(field.width or 1 for field in self._fields["node"])
        return int(np.clip(_MOST_VALUES // (2 * width * graphs.node_count), 1, _MOST_WALKS))

    def _fit_level(
        self,
        structure: Structure,
        level: Level,
        holders: Ints,
        walks: int,
        drawn: dict[Level, list[Drawn]],
        rng: Generator,
    ) -> dict[str, Array]:
        """The graphs stand in `structure` once for each of the `walks`. Adds to `drawn`."""
        places, weights = self._places(structure, level, drawn), dict[str, Array]()
        columns, many = structure.graphs.columns(level, False), len(structure.graphs) > walks
        components = [
            component
            for field in self._fields[level]
            for component in Component.learnt(field, columns[field.name], holders, rng)
        ]
        values = {each: each.read(columns, len(holders)) for each in components}
        components = _in_turn(values)
        learnt: list[dict[str, Array]] = [each.arrays() for each in components]
        if level == "graph":
            weights = self._fit_forecasts(
                structure, places, {c: values[c] for c in components}, rng
            )
        count = np.clip(_MOST_VALUES // len(components), _FEWEST_ROWS, _MOST_ROWS)
        items = np.sort(rng.permutation(len(holders))[:count])
        for first in range(0, len(components), _BLOCK):
            block = components[first : first + _BLOCK]
            static, roles = self._static(places, drawn[level])
            drawn[level] += [_drawn(each, values[each]) for each in block]
            table = _replayed(places, static, drawn[level][first:], items)
            for at, each in enumerate(block):
                rows = each.teaches(columns, values[each])[items]
                rows |= not rows.any()
                lesson = Lesson(
                    values[each][items[rows]],
                    table[rows],
                    *self._sight(places, block, at, roles, many),
                    table.shape[1] - len(roles),
                    [kind[items[rows]] for kind in places.kinds],
                    holders[items[rows]],
                )
                learnt[first + at] |= learn(each, lesson, self._leaf * (walks + 9) // 10, rng)
        for number, arrays in enumerate(learnt):
            weights |= {f"{level}.{number}.{name}": array for name, array in arrays.items()}
        return weights

    def sample(self, weights: NamedArrays, graphs: Graphs, rng: Generator) -> Graphs:
        structure = Structure(graphs, weights["counted"], rng)
        drawn: dict[Level, list[Drawn]] = {level: [] for level in LEVELS}
        for level, steps in self._steps(weights).items():
            places, given = self._places(structure, level, drawn), graphs.columns(level, False)
            if level == "graph":
                for forecast, guesses in self._forecasts(weights, structure, -np.inf):
                    _add_forecast(places, forecast, guesses)
            for first in range(0, len(steps), _BLOCK):
                block = steps[first : first + _BLOCK]
                values = np.column_stack([each.read(given, len(places.graph)) for each, _ in block])
                _draw(places, self._static(places, drawn[level])[0], block, values, rng)
                drawn[level] += [_drawn(s[0], v) for s, v in zip(block, values.T, strict=True)]
            columns: dict[str, Column] = {}
            for field in self._fields[level]:
                own = [at for at, (each, _) in enumerate(steps) if each.field == field]
                values = np.column_stack([drawn[level][at].values for at in own])
                columns[field.name] = column_from([steps[at][0] for at in own], values)
            graphs = graphs.with_values(level, columns)
        return graphs

    def expected(self, weights: NamedArrays, graphs: Graphs) -> dict[str, tuple[Floats, Floats]]:
        """Of the graph columns that the structure mostly decides."""
        structure = Structure(graphs, weights["counted"], np.random.default_rng(0))
        found = self._forecasts(weights, structure, _TELLING)
        return {forecast.name: (guesses, forecast.errors(guesses)) for forecast, guesses in found}

    def _places(
        self, structure: Structure, level: Level, drawn: dict[Level, list[Drawn]]
    ) -> Places:
        return structure.places(level, drawn["node"], drawn["edge"])

    def _static(self, places: Places, earlier: Sequence[Drawn]) -> tuple[Floats, list[Role]]:
        """The features that are known before a block's walk, and their roles."""
        features = list(places.features)
        for age, (values, scores, is_category) in enumerate(earlier[: -_RECENT - 1 : -1]):
            features.append((scores, Role.PLAIN))
            if age < 2 * _BLOCK and not is_category:
                features.append((values, Role.VALUE))
        table = np.empty((len(features), len(places.graph)))
        for row, (feature, _) in zip(table, features, strict=True):
            row[:] = feature
        return np.ascontiguousarray(table.T), [role for _, role in features]

    def _sight(
        self, places: Places, block: Sequence[Component], at: int, static: list[Role], many: bool
    ) -> tuple[list[Role | None], list[tuple[int, int, bool]], Ints, int | None]:
        """What the component `at` may use of its row: the fields of a `Lesson` about features.

        One graph says nothing about how graphs differ, so it takes `many` to use the wide circles.
        """
        width, kinds = len(block), places.circles.reads.shape[1]
        roles: list[Role | None] = [None] * _walked(places, width)
        roles[kernels.LOW : OWN] = [Role.PLAIN] * (OWN - kernels.LOW)
        alike = [each.is_category == block[at].is_category for each in block]
        roles[OWN : OWN + at] = [Role.VALUE if same else Role.PLAIN for same in alike[:at]]
        own = [OWN + other for other in range(at) if alike[other]]
        own += [len(roles) + f for f, role in enumerate(static) if role in (Role.VALUE, Role.TOTAL)]
        bounds = [(feature, side, True) for feature in own for side in (1, -1)]
        linear = [OWN + width + other for other in range(at)]
        for kind in range(kinds if many else places.near):
            for other in range(width):
                start = OWN + width * 2 + (kind * width + other) * STATISTICS
                for statistic, role in (_NEAR if kind < places.near else _WIDE).items():
                    is_anchor = other == at or (alike[other] and statistic == kernels.TOTAL)
                    roles[start + statistic] = role if is_anchor else Role.PLAIN
                linear.append(start + kernels.SCORE)
                if kind < places.near and alike[other]:
                    bounds += [(start + kernels.MOST, 1, False), (start + kernels.LEAST, -1, False)]
        opener = OWN + width * 2 + (places.near * width + at) * STATISTICS + kernels.MEAN
        has_wide = many and kinds > places.near
        return [*roles, *static], bounds, np.array(linear, np.int64), opener if has_wide else None

    def _fit_forecasts(
        self, structure: Structure, places: Places, values: dict[Component, Floats], rng: Generator
    ) -> dict[str, Array]:
        """Adds to `places`."""
        if len(places.graph) < 2 * self._leaf or not any(map(categories_of, values)):
            return {}
        patterns, numbers = Patterns(structure), list(values)
        weights: dict[str, Array] = {"patterns": patterns.commonest()}
        table, summed = patterns.table(weights["patterns"]), places.features[places.of_structure :]
        rivals = [ranks_of(each) for each, role in summed if role in (Role.TOTAL, Role.VALUE)]
        for forecast, guesses in learn_forecasts(table, values, 2 * self._leaf, rng):
            if forecast.explained < _NOTICEABLE:
                continue
            _add_forecast(places, forecast, guesses)
            # A total of the nodes' values is earned by those, even in a small graph.
            ranks = ranks_of(values[forecast.component])
            if any(
                _explained(ranks, each) > _explained(ranks, ranks_of(guesses)) for each in rivals
            ):
                forecast.arrays["summary"][2] = _NOTICEABLE
            name = f"forecast.{numbers.index(forecast.component)}.{forecast.category or 0}"
            weights |= {f"{name}.{key}": array for key, array in forecast.arrays.items()}
        return weights

    def _forecasts(
        self, weights: NamedArrays, structure: Structure, least_explained: float
    ) -> list[tuple[Forecast, Floats]]:
        found = [
            Forecast(arrays, component, category)
            for number, (component, _) in enumerate(self._steps(weights).get("graph", ()))
            for category in categories_of(component)
            if (arrays := _under(weights, f"forecast.{number}.{category or 0}."))
        ]
        found = [each for each in found if each.explained >= least_explained]
        table = Patterns(structure).table(weights["patterns"]) if found else None
        return [(each, each.values(table)) for each in found]

    def _restore(self, weights: NamedArrays) -> dict[Level, list[_Step]]:
        grouped: dict[tuple[str, int], dict[str, Array]] = {}
        for name, array in weights.items():
            if len(parts := name.split(".")) == 3:
                grouped.setdefault((parts[0], int(parts[1])), {})[parts[2]] = array
        return {
            level: [
                (Component.restored(fields, grouped[key]), grouped[key])
                for key in sorted(grouped)
                if key[0] == level
            ]
            for level, fields in self._fields.items()
            if fields
        }


class Independent(Context):
    """The same with nothing to see: each label's tree is one leaf."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema, 1)

    def _walks(self, structure: Structure) -> int:
        return 1

    def _places(self, structure: Structure, level: Level, drawn: Any) -> Places:
        return structure.bare(level)

    def _static(self, places: Places, earlier: Sequence[Drawn]) -> tuple[Floats, list[Role]]:
        return super()._static(places, ())

    def _sight(self, places: Places, block: Sequence[Component], *_: Any) -> Any:
        return [None] * _walked(places, len(block)), [], np.zeros(0, np.int64), None

    def _fit_forecasts(self, *_: Any) -> dict[str, Array]:
        return {}


def _in_turn(values: dict[Component, Floats]) -> list[Component]:
    """Numbers that keep an order among themselves come first, so that they share a block."""
    single = [each for each in values if not each.field.width and not each.is_category]
    ordered: set[Component] = set()
    for first, second in combinations(single[:_RECENT], 2):
        a, b = values[first][:_MOST_ROWS], values[second][:_MOST_ROWS]
        (low, high, _), (least, most, _) = first.scale.limits, second.scale.limits
        if low < most and least < high and (a < b).any() != (a > b).any():
            ordered |= {first, second}
    return sorted(values, key=lambda each: (each not in ordered, each.field.width > 0))


def _under(weights: NamedArrays, prefix: str) -> NamedArrays:
    return {name[len(prefix) :]: each for name, each in weights.items() if name.startswith(prefix)}


def _explained(ranks: Floats, by: Floats) -> float:
    return float((ranks @ by) ** 2 / ((ranks @ ranks) * (by @ by) or 1))


def _drawn(component: Component, values: Floats) -> Drawn:
    return Drawn(values, component.scale.scores(values), component.is_category)


def _add_forecast(places: Places, forecast: Forecast, guesses: Floats) -> None:
    if forecast.category is not None:
        places.add(Role.PLAIN, guesses)
        return
    places.add(Role.VALUE, guesses)
    places.add(Role.PLAIN, forecast.component.scale.scores(guesses))


def _walked(places: Places, width: int) -> int:
    """How many features depend on the walk, in a block of so many components."""
    kinds: int = places.circles.reads.shape[1]
    return OWN + width * (2 + kinds * STATISTICS)


def _replayed(places: Places, static: Floats, block: Sequence[Drawn], items: Ints) -> Floats:
    """The rows of features that these items would have seen, had the real values been drawn."""
    walked = _walked(places, len(block))
    table, rows = np.empty((len(items), walked + static.shape[1])), np.full(len(static), -1)
    rows[items] = np.arange(len(items))
    values, scores = (
        np.column_stack([d.values for d in block]),
        np.column_stack([d.scores for d in block]),
    )
    kernels.replay(places.circles, static, values, scores, rows, table)
    return table


def _draw(
    places: Places, static: Floats, block: Sequence[_Step], values: Floats, rng: Generator
) -> None:
    """Fills in the values that are NaN."""
    learnt = [arrays for _, arrays in block]
    walked = _walked(places, len(block))
    if any((len(a["slopes"]), len(a["static"])) != (walked, static.shape[1]) for a in learnt):
        raise GgenError("The stored model of columns does not fit these graphs. Train again.")
    nodes, donors, orders = (
        offsets([len(arrays[name]) for arrays in learnt])
        for name in ("branches", "donors", "orders")
    )
    joined = {
        name: np.concatenate([arrays[name] for arrays in learnt])
        for name in ("orders", "branches", "donor_counts", "thresholds", "donors")
    }
    branches, sizes = joined["branches"], np.diff(nodes)
    branches[:, 1] += np.where(
        branches[:, 0] < 0, donors[:-1].repeat(sizes), nodes[:-1].repeat(sizes)
    )
    stacked = {name: np.array([a[name] for a in learnt]) for name in ("knots", "limits", "slopes")}
    roots = np.column_stack([roots_of(places.kinds, a["keys"], a["tiers"]) for a in learnt])
    guesses = np.column_stack([a["intercepts"][r] for a, r in zip(learnt, roots.T, strict=True)])
    guesses += squashed(static) @ np.array([a["static"] for a in learnt], np.float32).T
    rules = BlockPlan(order_ptr=orders, **stacked, **joined)
    kernels.draw(
        places.circles, static, rules, roots + nodes[:-1], guesses, values, ~np.isnan(values), rng
    )
