"""Metrics of the named columns. Every value is taken by its rank among the reference's values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ggen import GgenError
from ggen.arrays import Floats, Ints, ratio
from ggen.data import descriptive_columns
from ggen.evaluation import Description, LeftOut, Score, Trial
from ggen.graphs import LEVELS, WEIGHT, Field, Graphs, Labels, Level, Numbers, once_for_each_batch
from ggen.graphs.algorithms import is_acyclic, layers
from ggen.support import listed
from ggen_plugins.metrics.labels import commonest, named_rows
from ggen_plugins.metrics.options import SummedColumnOptions

_MOST_SERIES, _MOST_PAIRED, _MOST_CATEGORIES, _MOST_LABELS = 128, 8, 8, 8
_FEWEST_PAIRS = 8
_QUANTILES = np.linspace(0, 1, 9)


class Series(NamedTuple):
    """A column of numbers, an element of a vector, or whether a category has one value."""

    name: str
    field: Field
    part: int | str

    def read(self, graphs: Graphs) -> Floats:
        """NaN where the value is missing."""
        field = self.field
        column = getattr(graphs, LEVELS[field.level].data).get(field.name)
        column = column and column[graphs.edge_entries if field.level == "edge" else slice(None)]
        if column and isinstance(self.part, str):
            return np.where(column.present, column.labels().codes_in((self.part,)) == 0, np.nan)
        if isinstance(column, Numbers) and column.width == field.width:
            at = np.s_[:, int(self.part)] if field.width else np.s_[:]
            return np.where(column.gaps[at], np.nan, column.values[at])
        return np.full(len(graphs.graph_of(field.level)), np.nan)


@once_for_each_batch
def _series_of(reference: Graphs) -> list[Series]:
    found: list[Series] = []
    for field in sorted(descriptive_columns(reference), key=lambda field: field.width):
        name, column = f"{field.level} {field.name}", reference.columns(field.level)[field.name]
        if isinstance(column, Labels):
            texts = commonest(column[column.present], _MOST_CATEGORIES)
            found += [Series(f"{name}={text}", field, text) for text in texts]
        elif field.width:
            found += [Series(f"{name}[{at}]", field, at) for at in range(field.width)]
        else:
            found.append(Series(name, field, 0))
    return found[:_MOST_SERIES]


def _series(graphs: Graphs, reference: Graphs) -> list[Series]:
    if not (series := _series_of(reference)):
        raise LeftOut("the reference has no columns but identifiers and free text")
    held = {(field.level, field.name) for field in graphs.schema}
    if not any((each.field.level, each.field.name) in held for each in series):
        raise LeftOut("one of the sets has none of the reference's columns")
    return series


def _labels(graphs: Graphs, level: Level) -> Labels:
    labels = graphs.edges()[2] if level == "edge" else getattr(graphs, LEVELS[level].labels)
    return labels or Labels(np.zeros(len(graphs.graph_of(level)), np.int32), ("",))


def _ranks(values: Floats, real: Floats) -> Floats:
    """From -1 to 1 among the `real` values."""
    known = np.sort(real[~np.isnan(real)])
    both = known.searchsorted(values) + known.searchsorted(values, "right")
    return np.where(np.isnan(values), np.nan, both / max(len(known), 1) - 1)


def _means(graph: Ints, values: Floats, count: int) -> Floats:
    known = ~np.isnan(values)
    return ratio(
        np.bincount(graph[known], values[known], count), np.bincount(graph[known], None, count)
    )


def columns(graphs: Graphs, reference: Graphs) -> Description:
    """Each graph's level, spread and gaps in every column, and its level for common labels."""
    rows = {}
    for number, series in enumerate(_series(graphs, reference)):
        level, name = series.field.level, series.name
        graph, ranks = graphs.graph_of(level), _ranks(series.read(graphs), series.read(reference))
        rows[name] = mean = _means(graph, ranks, len(graphs))
        rows[f"{name}: missing"] = _means(graph, np.isnan(ranks) * 1.0, len(graphs))
        rows[f"{name}: extreme"] = _means(graph, np.abs(ranks), len(graphs))
        if level == "graph":
            continue
        rows[f"{name}: spread"] = _means(graph, np.abs(ranks - mean[graph]), len(graphs))
        common = commonest(_labels(reference, level), _MOST_LABELS * (number < _MOST_PAIRED))
        codes = _labels(graphs, level).codes_in(tuple(common))
        for code, text in enumerate(common if len(common) > 1 else ()):
            rows[f"{name}: {text}"] = _means(
                graph[codes == code], ranks[codes == code], len(graphs)
            )
    return named_rows(rows)


class Pair(NamedTuple):
    """Two rows of values that may depend on each other, and the graph of each entry."""

    name: str
    first: Floats
    second: Floats
    graph: Ints


Values = dict[Series, Floats]
Pairing = Callable[[Graphs, Values], Iterator[Pair]]


def _of_level(values: Values, level: Level, most: int = _MOST_PAIRED) -> list[tuple[str, Floats]]:
    return [(s.name, each) for s, each in values.items() if s.field.level == level][:most]


def _between_columns(graphs: Graphs, values: Values) -> Iterator[Pair]:
    for level in LEVELS:
        graph, own = graphs.graph_of(level), _of_level(values, level, 2 * _MOST_PAIRED)
        for at, (name, first) in enumerate(own):
            yield from (
                Pair(f"{name}, {other}", first, second, graph) for other, second in own[:at]
            )
            for other, second in _of_level(values, "graph") if level != "graph" else ():
                yield Pair(f"{name}, {other}", first, second[graph], graph)


def _along_edges(graphs: Graphs, values: Values) -> Iterator[Pair]:
    """An undirected edge counts in both directions."""
    (tails, heads, _), nodes = graphs.edges(), _of_level(values, "node")
    if not graphs.directed:
        tails, heads = np.append(tails, heads), np.append(heads, tails)
    graph = graphs.graph_of_node[tails]
    for name, first in nodes:
        yield from (Pair(f"{name} -> {to}", first[tails], each[heads], graph) for to, each in nodes)
    for name, first in _of_level(values, "edge"):
        first = np.resize(first, len(tails))
        for other, second in nodes:
            yield Pair(f"{name}, {other} of its source", first, second[tails], graph)
            yield Pair(f"{name}, {other} of its target", first, second[heads], graph)
        for end, at in (("source", tails), ("target", heads)):
            yield Pair(f"{name}, the others at its {end}", first, _others(at, first), graph)


def _within_graphs(graphs: Graphs, values: Values) -> Iterator[Pair]:
    for level in ("node", "edge"):
        graph = graphs.graph_of(level)
        for name, each in _of_level(values, level):
            yield Pair(f"{name}, the others in its graph", each, _others(graph, each), graph)


def _others(sets: Ints, values: Floats) -> Floats:
    """The mean of the other values in each one's set."""
    known, filled = ~np.isnan(values), np.nan_to_num(values)
    counts, sums = np.bincount(sets, known)[sets] - known, np.bincount(sets, filled)[sets] - filled
    # Rounding keeps ties from being broken by the order of a sum.
    return np.where(counts > 0, ratio(sums, counts).round(9), np.nan)


def _ranked(graphs: Graphs, reference: Graphs) -> Values:
    return {s: _ranks(s.read(graphs), s.read(reference)) for s in _series(graphs, reference)}


def column_relations(graphs: Graphs, reference: Graphs) -> Description:
    """In each graph, how far apart paired values lie, and how often the first is the greater."""
    values, rows = _ranked(graphs, reference), {}
    raw = {series: series.read(graphs) for series in values}
    for pairing in (_between_columns, _along_edges):
        for pair, plain in zip(pairing(graphs, values), pairing(graphs, raw), strict=True):
            signs = np.sign(plain.first - plain.second) * ("the others" not in pair.name)
            rows[pair.name] = _means(pair.graph, np.abs(pair.first - pair.second), len(graphs))
            rows[f"{pair.name}: above"] = _means(pair.graph, (signs > 0) * 1.0, len(graphs))
            rows[f"{pair.name}: below"] = _means(pair.graph, (signs < 0) * 1.0, len(graphs))
    if not rows:
        raise LeftOut("it needs two columns, or one of nodes or edges")
    return named_rows(rows)


def _scored(
    trial: Trial, errors: Callable[[Graphs, Graphs], dict[str, float]], meaning: str
) -> Score:
    """The worst of the errors, with all of them among the settings."""
    reference = trial.subsample(trial.reference)
    if not (found := errors(trial.subsample(trial.generated), reference)):
        raise LeftOut("there are too few values to compare")
    try:
        floors = errors(trial.subsample(trial.train), reference) if trial.train else {}
    except LeftOut:
        floors = {}
    worst = max(found, key=found.__getitem__)
    settings = {"worst": worst, "each": found, "floors": floors, "meaning": meaning}
    floor = max(floors.values(), default=None)
    return Score(found[worst], None, floor, settings, "distance")


def column_distributions(trial: Trial) -> Score:
    """The worst column's Kolmogorov-Smirnov distance, as a mean over labels."""

    def errors(graphs: Graphs, reference: Graphs) -> dict[str, float]:
        found = {}
        for series in _series(graphs, reference):
            sides = [_labels(each, series.field.level) for each in (reference, graphs)]
            common = tuple(commonest(sides[0], 64))
            real, other = (side.codes_in(common) for side in sides)
            shared = np.intersect1d(real, other)
            if not len(shared):
                real, other, shared = real * 0, other * 0, np.zeros(1, np.int64)
            first, second = series.read(reference), series.read(graphs)
            distances = [_distance(first[real == code], second[other == code]) for code in shared]
            weights = [np.count_nonzero(real == code) for code in shared]
            found[series.name] = float(np.average(distances, weights=weights))
        return found

    meaning = "column-distributions is the worst column's Kolmogorov-Smirnov distance, by label."
    return _scored(trial, errors, meaning)


def _distance(first: Floats, second: Floats) -> float:
    """Kolmogorov and Smirnov's, with missing values as the greatest."""
    if not len(second):
        return 1.0
    first, second = np.sort(first), np.sort(second)
    both = np.append(first, second)
    shares = (each.searchsorted(both, "right") / len(each) for each in (first, second))
    return float(np.abs(np.subtract(*shares)).max())


def _dependence(trial: Trial, pairing: Pairing, needs: str) -> Score:
    def correlations(graphs: Graphs, reference: Graphs) -> dict[str, float]:
        found = {}
        for name, first, second, _ in pairing(graphs, _ranked(graphs, reference)):
            known = ~np.isnan(first + second)
            if known.sum() >= _FEWEST_PAIRS:
                a, b = (rankdata(each[known]) - (known.sum() + 1) / 2 for each in (first, second))
                found[name] = float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))
        return found

    def errors(graphs: Graphs, reference: Graphs) -> dict[str, float]:
        other = correlations(graphs, reference)
        return {name: abs(rho - other.get(name, 0.0)) for name, rho in real.items()}

    reference = trial.subsample(trial.reference)
    real = correlations(reference, reference)
    if not real and not any(pairing(reference, _ranked(reference, reference))):
        raise LeftOut(f"it needs {needs}")
    return _scored(trial, errors, "A dependence is the worst error of a rank correlation.")


def column_dependence(trial: Trial) -> Score:
    """The worst error of a rank correlation between two columns."""
    return _dependence(trial, _between_columns, "two columns of the same items")


def edge_dependence(trial: Trial) -> Score:
    """The worst error of a rank correlation between the values at and on an edge."""
    return _dependence(trial, _along_edges, "a column of nodes or edges")


def graph_dependence(trial: Trial) -> Score:
    """The worst error of the rank correlation of a value with the others in its graph."""
    return _dependence(trial, _within_graphs, "a column of nodes or edges")


def _chosen(graphs: Graphs, reference: Graphs, name: str | None, *levels: Level) -> Series:
    """The column of this name or else `weight`, or the first of single numbers."""
    fields = reference.schema if name else descriptive_columns(reference)
    fit = [f for f in fields if f.level in levels and f.kind != "category" and not f.width]
    named = [field for field in fit if field.name == (name or WEIGHT)]
    if name and not named:
        others = f" These are: {listed([f.name for f in fit])}." if fit else ""
        raise GgenError(f"'{name}' is no {' or '.join(levels)} column of numbers.{others}")
    for field in (named or fit)[:1]:
        if field.name in getattr(graphs, LEVELS[field.level].data):
            return Series(field.name, field, 0)
    raise LeftOut(f"one of the sets lacks its {' or '.join(levels)} column of numbers")


def weighted_degree(graphs: Graphs, reference: Graphs, options: SummedColumnOptions) -> Description:
    """Each graph's quantiles of the sums over a node's edges, as ranks among the reference's."""
    series = _chosen(graphs, reference, options.column, "edge")

    def sums(each: Graphs) -> Floats:
        (tails, heads, _), weights = each.edges(), np.nan_to_num(series.read(each))
        ends, both = np.append(tails, heads), np.tile(weights, 2)
        order = both.argsort()  # So that the sums do not depend on the numbering.
        return np.bincount(ends[order], both[order], each.node_count).astype(np.float64)

    ranks = _ranks(sums(graphs), sums(reference))
    ranks = np.append(ranks[np.lexsort((ranks, graphs.graph_of_node))], 0)
    places = graphs.node_ptr[:-1, None] + ((graphs.sizes[:, None] - 1) * _QUANTILES).round()
    values = ranks[places.astype(np.int64)] * (graphs.sizes > 0)[:, None]
    return Description((values + 1) / 2, _QUANTILES, {"column": series.name})


def critical_path(graphs: Graphs, reference: Graphs, options: SummedColumnOptions) -> Description:
    """The greatest sum along a path, on a logarithmic scale. A graph with a cycle has 0."""
    series = _chosen(graphs, reference, options.column, "node", "edge")
    values, real = np.nan_to_num(series.read(graphs)), np.abs(series.read(reference))
    of_nodes = values if series.field.level == "node" else np.zeros(graphs.node_count)
    of_edges = values if series.field.level == "edge" else np.zeros(graphs.edge_count)
    longest = np.zeros(len(graphs))
    np.maximum.at(longest, graphs.graph_of_node, _heaviest_paths(graphs, of_nodes, of_edges))
    unit = np.median(real[real > 0]) if (real > 0).any() else 1.0
    return Description.of(np.arcsinh(longest * is_acyclic(graphs) / unit)).noting(
        column=series.name
    )


def _heaviest_paths(graphs: Graphs, of_nodes: Floats, of_edges: Floats) -> Floats:
    """For each node of a DAG, the greatest sum along a path that ends with it."""
    tails, heads = graphs.sources, graphs.indices
    depths = layers(graphs)[tails]
    order, before = depths.argsort(), np.zeros(graphs.node_count)
    for edges in np.split(order, np.flatnonzero(np.diff(depths[order])) + 1):
        reached = before[tails[edges]] + of_nodes[tails[edges]] + of_edges[edges]
        np.maximum.at(before, heads[edges], reached)
    return before + of_nodes
