"""What the descriptors mean in plain quantities, which the verdict tests and names."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from ggen.arrays import Array, Bools
from ggen.evaluation import Description, Quantity
from ggen.graphs import LEVELS, Graphs, Labels, Level
from ggen.support import quoted

Sets = Iterable[Graphs]
Quantities = Callable[[Description, Sets], Iterable[Quantity]]

_MOST_COLUMNS, _MOST_LABELS = 32, 8
_CUTS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_GRAPHLETS = {
    "open paths of 3 nodes": (2, 1),
    "triangles": (3, 3),
    "open paths of 4 nodes": (4, 2),
    "stars of 4 nodes": (7, 1),
    "squares without a diagonal": (8, 4),
    "triangles with a tail": (9, 1),
    "squares with one diagonal": (12, 2),
    "cliques of 4 nodes": (14, 4),
}
"""An orbit of each, and how many of its nodes lie in that orbit."""
_TRIADS = {
    "021D": "forks (a <- b -> c)",
    "021U": "joins (a -> b <- c)",
    "021C": "chains (a -> b -> c)",
    "030T": "shortcuts (a -> b -> c with a -> c)",
    "030C": "cycles of 3 nodes",
}


def _figure(name: str, **kind: bool) -> Quantities:
    return lambda described, _: [Quantity(name, described.values[:, 0], is_main=True, **kind)]


def _histogram(mean: str, items: str, is_steady: bool = False) -> Quantities:
    """Its mean, and the shares beyond some places that divide all the graphs' items evenly."""

    def quantities(described: Description, _: Sets) -> Iterator[Quantity]:
        values, places = described.values, described.columns
        if mean:
            yield Quantity(mean, values @ places, is_main=True, is_steady=is_steady)
        below = values.cumsum(axis=1)
        for cut in np.unique(below.mean(axis=0).searchsorted(_CUTS) + 1):
            if cut < len(places):
                name = items.format(f"{round(float(places[cut]), 3):,g} or more")
                yield Quantity(name, 1 - below[:, cut - 1], is_share=True, is_steady=is_steady)

    return quantities


def _frequencies(name: Callable[[str], str], is_steady: bool = True) -> Quantities:
    return lambda described, _: [
        Quantity(name(str(column)), values, is_share=True, is_steady=is_steady)
        for column, values in described.most_varied(_MOST_COLUMNS)
    ]


def _labelled(items: str, label: str) -> str:
    return f"{items} labelled {quoted(label)}" if label else f"{items} without a label"


def _pair(column: str) -> str:
    if not column:
        return "graphs without edges"
    tail, *label, head = (quoted(text) if text else "unlabelled" for text in json.loads(column))
    return " ".join(["edges", *label, "from", tail, "to", head])


def _slices(name: str) -> Quantities:
    """For the means of equal slices of each graph's sorted values."""
    return lambda described, _: [
        Quantity(f"mean {name}", described.values.sum(axis=1), is_main=True),
        Quantity(f"{name} of the top nodes", described.values[:, -1] * len(described.columns)),
    ]


def _orbits(described: Description, _: Sets) -> Iterator[Quantity]:
    means = np.expm1(described.values) if described.settings["log"] else described.values
    for name, (orbit, nodes) in _GRAPHLETS.items():
        yield Quantity(f"{name}, per node", means[:, orbit] / nodes)


def _triads(described: Description, _: Sets) -> Iterator[Quantity]:
    for code, values in zip(described.columns, np.expm1(described.values).T, strict=True):
        yield Quantity(f"{_TRIADS.get(code, f'triads of type {code}')}, per node", values)


def _columns(described: Description, sets: Sets) -> Iterator[Quantity]:
    """The values in their own units, and for what those miss, the descriptor's ranks."""
    graphs = Graphs.concatenate(list(sets))
    named = {name.partition(": ")[0].partition("=")[0] for name in described.columns.tolist()}
    for field in graphs.schema:
        if f"{field.level} {field.name}" in named:
            yield from _values(graphs, field.level, field.name)
    for name, values in described.most_varied(_MOST_COLUMNS):
        if name.endswith(": missing"):
            yield Quantity(f"missing values of {name.removesuffix(': missing')}", values, True)
        elif name.endswith((": spread", ": extreme")):
            series, _, kind = name.rpartition(": ")
            centre = "their graph's mean" if kind == "spread" else "the real median"
            yield Quantity(f"{series}, percentiles away from {centre}", 50 * values)
        elif "[" in name:
            yield Quantity(f"{name}, as a percentile of the real values", 50 + 50 * values)


def _values(graphs: Graphs, level: Level, name: str) -> Iterator[Quantity]:
    column, owners = graphs.columns(level, labels=False)[name], graphs.graph_of(level)

    def means(values: Array, chosen: Bools) -> Array:
        counts = np.bincount(owners[chosen], minlength=len(graphs))
        sums = np.bincount(owners[chosen], values[chosen], len(graphs))
        return sums / np.where(counts, counts, np.nan)

    if isinstance(column, Labels):
        for code in _commonest(column):
            has = means(np.equal(column.codes, code) * 1.0, column.present)
            yield Quantity(f"{level}s with {name} {quoted(column.vocabulary[code])}", has, True)
        return
    if column.width:
        return
    title = name if level == "graph" else f"mean {name} of {level}s"
    yield Quantity(title, means(column.values, column.present), is_main=True)
    labels = graphs.edges()[2] if level == "edge" else getattr(graphs, LEVELS[level].labels)
    if labels is None or len(labels.vocabulary) < 2:
        return
    for code in _commonest(labels):
        title = f"mean {name} of {_labelled(f'{level}s', labels.vocabulary[code])}"
        yield Quantity(title, means(column.values, column.present & (labels.codes == code)))


def _commonest(labels: Labels) -> list[int]:
    counts = np.bincount(labels.codes[labels.present])
    return [code for code in np.argsort(-counts, kind="stable")[:_MOST_LABELS] if counts[code]]


def _relations(described: Description, _: Sets) -> Iterator[Quantity]:
    for name, values in described.most_varied(_MOST_COLUMNS):
        pair, _, side = name.rpartition(": ")
        if side in ("above", "below"):
            yield Quantity(f"pairs ({pair}) with the first {side} the second", values, True)
        else:
            yield Quantity(f"percentiles between paired values ({name})", 50 * values)


def _weighted_degree(described: Description, _: Sets) -> Iterator[Quantity]:
    column, values = described.settings["column"], 100 * described.values
    for name, at in (("least", 0), ("median", values.shape[1] // 2), ("greatest", -1)):
        title = f"{name} sum of {column} at a node, as a percentile of the real sums"
        yield Quantity(title, values[:, at])


def _critical_path(described: Description, _: Sets) -> Iterator[Quantity]:
    name = f"greatest sum of {described.settings['column']} along a path, in median values"
    yield Quantity(name, np.sinh(described.values[:, 0]), is_main=True)


def _signs(described: Description, _: Sets) -> Iterator[Quantity]:
    for name, values in described.most_varied(_MOST_COLUMNS):
        label, _, shape = name.rpartition(": ")
        even = f"an even number of edges {quoted(label)}"
        if shape == "balanced":
            yield Quantity(f"nodes in components where every cycle has {even}", values, True)
        else:
            yield Quantity(f"{shape} with {even}", (1 + values) / 2, True)


def quantities_of(metric: str, described: Description, sets: Sets) -> Iterable[Quantity]:
    return (_QUANTITIES.get(metric) or _figure(metric))(described, sets)


_QUANTITIES: dict[str, Quantities] = {
    "density": _figure("density", is_share=True),
    "degree": _histogram("mean degree", "nodes with {} neighbours", is_steady=True),
    "clustering": _histogram("mean clustering", "nodes with a clustering of {}", is_steady=True),
    "transitivity": _figure("paths of two edges that close a triangle", is_share=True),
    "orbit": _orbits,
    "spectral": _histogram("", "eigenvalues of the Laplacian that are {}"),
    "wavelet": _frequencies(lambda _: "wavelet energies in one range", is_steady=False),
    "degree-centrality": _slices("degree centrality"),
    "betweenness": _slices("betweenness"),
    "closeness": _slices("closeness"),
    "core-number": _histogram("mean core number", "nodes with a core number of {}"),
    "largest-component": _figure("nodes in the largest component", is_share=True, is_steady=True),
    "greatest-degree": _figure("greatest degree"),
    "greatest-core": _figure("greatest core number"),
    "mean-clustering": _figure("mean clustering", is_steady=True),
    "assortativity": _figure("assortativity", is_steady=True),
    "path-length": _figure("mean path length"),
    "in-degree": _histogram("", "nodes with {} incoming edges", is_steady=True),
    "out-degree": _histogram("", "nodes with {} outgoing edges", is_steady=True),
    "reciprocity": _figure("edges whose reverse exists", is_share=True, is_steady=True),
    "triads": _triads,
    "layer-widths": _histogram("mean width of a layer", "layers of {} nodes"),
    "node-labels": _frequencies(partial(_labelled, "nodes")),
    "edge-labels": _frequencies(partial(_labelled, "edges")),
    "label-pairs": _frequencies(_pair),
    "homophily": _figure("edges between equal labels", is_share=True, is_steady=True),
    "weisfeiler-lehman": _frequencies(lambda _: "neighbourhoods of one kind", is_steady=False),
    "edge-label-relations": _signs,
    "classes": _frequencies(lambda text: f"graphs of the class {quoted(text)}"),
    "columns": _columns,
    "column-relations": _relations,
    "weighted-degree": _weighted_degree,
    "critical-path": _critical_path,
}
"""By metric. One that is absent gives a single number, which goes by the metric's name."""
