"""What the structure and the labels of a graph lead one to expect of a graph column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ggen.arrays import Array, Floats, Ints, NamedArrays
from ggen.graphs import Graphs, algorithms
from ggen_plugins.columns.boosting import Booster, Trees
from ggen_plugins.columns.components import Component, Scale
from ggen_plugins.columns.places import Structure, hashed, label_keys
from ggen_plugins.columns.regression import Ridge

_MOST_PATTERNS, _FEWEST_GRAPHS, _MOST_CATEGORIES = 1200, 3, 16
_FOLDS, _FEWEST_ROUNDS, _MOST_ROUNDS = 3, 20, 250
_BOOSTED_ENTRIES = 1e9
"""Entries of the table times rounds, for all columns together."""
_CLEARLY_BETTER = 0.9
"""Trees alone must leave this share of the regression's error, since they cannot extrapolate."""
_ERROR_BANDS, _FEWEST_IN_A_BAND = 12, 30


class Patterns:
    """Counts in each graph of small patterns, such as labels, edges and neighbourhoods, and some
    measures of it as a whole. A stored key depends on its place in these lists, so they only grow.
    """

    def __init__(self, structure: Structure) -> None:
        graphs, labels, layers = structure.graphs, structure.labels, structure.layers
        tails, heads, graph = graphs.sources, graphs.indices, graphs.graph_of_node
        bonds = label_keys(graphs.edge_labels, len(heads))
        of_nodes = [labels, hashed(labels, structure.ins, structure.outs), hashed(labels, layers)]
        colours = labels
        for _ in range(2):
            sums = np.zeros(graphs.node_count, np.int64)
            np.add.at(sums, tails, hashed(colours[heads], bonds))
            if graphs.directed:
                np.add.at(sums, heads, hashed(colours[tails], bonds, 1))
            of_nodes.append(colours := hashed(colours, sums))
        of_edges = [hashed(labels[tails], labels[heads], bonds)]
        if graphs.directed:
            of_edges += [hashed(end[tails], layers[heads]) for end in (layers, labels)]
        else:
            del of_nodes[2]
            of_edges.append(hashed(of_nodes[1][tails], of_nodes[1][heads], bonds))
        whole = [structure.classes, graphs.sizes, graphs.edge_counts - graphs.sizes]
        measures = _measures(graphs, layers)
        kinds = of_nodes + of_edges + whole + [np.zeros(len(graphs), np.int64)] * len(measures)
        self._count = len(graphs)
        self._keys = np.concatenate([hashed(*each) for each in enumerate(kinds)])
        self._graphs = np.concatenate(
            [graph] * len(of_nodes)
            + [graph[tails]] * len(of_edges)
            + [np.arange(len(graphs))] * (len(whole) + len(measures))
        )
        ones = np.ones(len(self._keys) - len(measures) * len(graphs))
        self._amounts = np.concatenate([ones, *measures])

    def commonest(self) -> Ints:
        firsts = np.unique(hashed(self._keys, self._graphs), return_index=True)[1]
        keys, counts = np.unique(self._keys[firsts], return_counts=True)
        best = np.argsort(-counts, stable=True)[: min(_MOST_PATTERNS, 2 * self._count)]
        return np.sort(keys[best[counts[best] >= min(_FEWEST_GRAPHS, counts.max())]])

    def table(self, keys: Ints) -> Any:
        places = keys.searchsorted(self._keys).clip(max=len(keys) - 1)
        known = (keys[places] == self._keys) & (self._amounts > 0)
        entries = self._amounts[known], (self._graphs[known], places[known])
        return csr_matrix(entries, (self._count, len(keys)))


def _measures(graphs: Graphs, layers: Ints) -> list[Array]:
    """What counts of neighbourhoods cannot tell: cycles, distances, pieces and extremes."""
    plain, roots = graphs.undirected, algorithms.component_roots(graphs)
    # The search from the node that is farthest from any other comes close to the diameter.
    adjacency, starts = plain.adjacency(), np.unique(roots)
    for _ in range(2):
        steps = dijkstra(adjacency, True, starts, unweighted=True, min_only=True)
        order = np.lexsort((steps, roots))
        starts = order[np.diff(roots[order], append=-1) != 0]
    pieces = algorithms.component_counts(graphs)
    return [
        graphs.sizes,
        graphs.edge_counts,
        graphs.edge_counts / graphs.sizes,
        graphs.edge_counts / np.maximum(graphs.sizes * (graphs.sizes - 1), 1),
        pieces,
        plain.edge_counts - graphs.sizes + pieces,
        algorithms.triangles(plain),
        algorithms.cycles_and_walks(plain)[0],
        algorithms.mean_clustering(plain),
        *(algorithms.greatest(graphs, each) for each in (steps.astype(int), layers, plain.degrees)),
    ]


@dataclass(frozen=True, eq=False)
class Forecast:
    """A ridge regression on the patterns, plus boosted trees."""

    arrays: NamedArrays
    """`summary` holds the intercept, whether the sum is a score and not a value, and the share of
    the variance that it explains. `errors` holds some forecasts above their typical errors."""
    component: Component
    category: int | None = None
    """Of a column of categories, it is the chance of this one."""

    @property
    def name(self) -> str:
        name = self.component.field.name
        return (
            name if self.category is None else f"{name}={self.component.vocabulary[self.category]}"
        )

    @property
    def explained(self) -> float:
        return float(self.arrays["summary"][2])

    def values(self, table: Any) -> Floats:
        intercept, in_scores, _ = self.arrays["summary"]
        sums: Floats = intercept + table @ self.arrays["slopes"]
        if "leaves" in self.arrays:
            sums += Trees(*(self.arrays[name] for name in Trees._fields)).predict(table)
        return self.component.scale.values(sums) if in_scores else sums

    def errors(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, *self.arrays["errors"]))


def categories_of(component: Component) -> list[int | None]:
    """One for each forecast of the component."""
    if component.field.kind == "category":
        return list(range(min(len(component.vocabulary), _MOST_CATEGORIES)))
    return [] if component.field.width else [None]


def learn_forecasts(
    table: Any, values: dict[Component, Floats], fewest: int, rng: Generator
) -> Iterator[tuple[Forecast, Floats]]:
    """Each with what it gives the training graphs, as if they had been left out."""
    wanted = [(each, category) for each in values for category in categories_of(each)]
    rounds = int(
        np.clip(_BOOSTED_ENTRIES / (len(wanted) * table.nnz), _FEWEST_ROUNDS, _MOST_ROUNDS)
    )
    learner: _Learner | None = None
    for component, category in wanted:
        known = ~np.isnan(values[component])
        targets = values[component][known]
        if len(targets) < fewest:
            continue
        if not (learner and np.array_equal(learner.known, known)):
            learner = _Learner(table, known, rounds, rng)
        if category is not None:
            targets = 1.0 * (targets == category)
        arrays, left_out = learner.fit(targets, None if component.is_category else component.scale)
        forecast = Forecast(arrays, component, category)
        guesses = np.empty(len(known))
        guesses[known], guesses[~known] = left_out, forecast.values(table[~known])
        yield forecast, guesses


class _Learner:
    def __init__(self, table: Any, known: Array, rounds: int, rng: Generator) -> None:
        self.known, self._rounds, self._rng = known, rounds, rng
        self._ridge, self._booster = Ridge(table[known]), Booster(table[known])
        self._folds = rng.permutation(known.sum()) % _FOLDS

    def fit(self, values: Floats, scale: Scale | None) -> tuple[dict[str, Array], Floats]:
        """A sum over a graph's parts is linear in the value, and much else in its score. Where the
        parts act together, trees do better without the regression. Held-out graphs decide.
        """
        spaces = [values, scale.scores(values)] if scale else [values]

        def as_values(sums: Floats, in_scores: int) -> Floats:
            return scale.values(sums) if scale and in_scores else sums

        def error(sums: Floats, in_scores: int, rows: Any = np.s_[:]) -> float:
            guesses = as_values(sums, in_scores)
            apart = (scale.scores(guesses) if scale else guesses) - spaces[-1][rows]
            return float(np.mean(apart**2)) + 1e-9

        def boosted(start: Floats, in_scores: int, fold: int) -> tuple[Trees, Floats]:
            held = self._folds == fold
            trees, added = self._booster.fit(
                spaces[in_scores] - start, held, self._rounds, self._rng
            )
            return trees, start[held] + added

        linear = [self._ridge.left_out(each) for each in spaces]
        in_scores = int(np.argmin([error(sums, space) for space, sums in enumerate(linear)]))
        start, (slopes, intercept) = linear[in_scores], self._ridge.fit(spaces[in_scores])
        last, held = len(spaces) - 1, self._folds == 0
        flat = np.full(len(values), spaces[last].mean())
        first, alone = boosted(start, in_scores, 0), boosted(flat, last, 0)
        if error(alone[1], last, held) < _CLEARLY_BETTER * error(first[1], in_scores, held):
            first, in_scores, start, slopes, intercept = alone, last, flat, 0 * slopes, flat[0]
        folds = [first, *(boosted(start, in_scores, fold) for fold in range(1, _FOLDS))]
        sums = np.empty(len(values))
        sums[self._folds.argsort(stable=True)] = np.concatenate([own for _, own in folds])
        explained = 1 - error(sums, in_scores) / (spaces[-1].var() + 1e-9)
        guesses = as_values(sums, in_scores)
        return {
            "summary": np.array([intercept, in_scores, explained]),
            "slopes": slopes,
            "errors": _errors(guesses, values),
            **Trees.averaged([trees for trees, _ in folds])._asdict(),
        }, guesses


def _errors(guesses: Floats, values: Floats) -> Floats:
    count = np.clip(len(values) // _FEWEST_IN_A_BAND, 1, _ERROR_BANDS)
    bands = np.array_split(guesses.argsort(), count)
    squares = (guesses - values) ** 2
    return np.array(
        [(guesses[band].mean(), squares[band].mean() ** 0.5) for band in bands]
    ).T.copy()
