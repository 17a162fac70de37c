"""The built-in metrics and protocols."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TypeVar

from ggen import (
    CHECKS,
    COPIES,
    REPEATS,
    CheckSpec,
    MetricOptions,
    MetricSpec,
    Options,
    ScoreSpec,
    Spec,
    hookimpl,
)
from ggen.facts import (
    CLASSES,
    COLUMNS,
    CONNECTED,
    DIRECTED,
    EDGE_LABELS,
    EDGE_NUMBERS,
    NODE_LABELS,
    PATH_NUMBERS,
)
from ggen.lazy import imported
from ggen_plugins.metrics import options as own
from ggen_plugins.metrics.protocols import PROTOCOLS

SpecT = TypeVar("SpecT", MetricSpec[Any], CheckSpec[Any], ScoreSpec[Any])


@hookimpl
def ggen_metrics() -> Iterator[Spec[Any]]:
    yield from _undirected_descriptors()
    yield from _directed_descriptors()
    yield from _label_metrics()
    yield from _column_metrics()
    yield from _checks()
    yield from _scores()
    yield from PROTOCOLS


def _undirected_descriptors() -> Iterator[Spec[Any]]:
    local = partial(_spec, MetricSpec, "structure")
    yield local("nodes", "Number of nodes.")
    yield local("edges", "Number of edges.")
    yield local("components", "Number of (weakly) connected components.")
    yield local("density", "Share of possible edges that exist.", unit=0.1)
    yield local("degree", "Histogram of degrees.", distance="emd")
    yield local(
        "clustering",
        "Histogram of clustering coefficients.",
        distance="emd",
        unit=0.1,
        options=own.ClusteringOptions,
    )
    yield local("transitivity", "Share of two-edge paths that close a triangle.", unit=0.1)
    yield local("orbit", "Mean counts of 15 graphlet orbits.", options=own.OrbitOptions)
    yield _spec(
        MetricSpec,
        "spectra",
        "spectral",
        "Histogram of the normalised Laplacian's eigenvalues.",
        distance="emd",
        unit=0.1,
        options=own.SpectralOptions,
    )
    yield _spec(
        MetricSpec,
        "spectra",
        "wavelet",
        "Histograms of wavelet energies, as in SPECTRE.",
        distance="tv",
        options=own.WaveletOptions,
    )
    central = partial(_spec, MetricSpec, "centrality", unit=0.1)
    yield central("degree-centrality", "Distribution of degree centrality.")
    yield central("betweenness", "Distribution of betweenness centrality.", options=own.PathOptions)
    yield central("closeness", "Distribution of closeness centrality.", options=own.PathOptions)
    yield local("modularity", "Modularity of the Louvain communities.", unit=0.1)
    yield local("core-number", "Histogram of core numbers.", distance="emd")
    yield local("largest-component", "Share of the nodes in the largest component.", unit=0.1)
    yield local("greatest-degree", "Most neighbours of a node.")
    yield local("greatest-core", "Greatest core number.")
    yield local("triangles", "Number of triangles.")
    yield local("mean-clustering", "Mean clustering coefficient.", unit=0.1)
    yield local("assortativity", "Correlation of the degrees at the ends of edges.", unit=0.1)
    yield local("path-length", "Mean distance within the largest component.")


def _directed_descriptors() -> Iterator[Spec[Any]]:
    directed = partial(_spec, MetricSpec, "directions", needs=(DIRECTED,))
    yield directed("in-degree", "Histogram of in-degrees.", distance="emd")
    yield directed("out-degree", "Histogram of out-degrees.", distance="emd")
    yield directed("reciprocity", "Share of edges whose reverse exists.", unit=0.1)
    yield directed("triads", "Census of the 13 connected directed triads.")
    yield directed("depth", "Edges on the longest path.")
    yield directed("layer-widths", "Histogram of the widths of the layers.", distance="emd")
    yield directed("sources", "Number of nodes that no edge enters.")
    yield directed("sinks", "Number of nodes that no edge leaves.")


def _label_metrics() -> Iterator[Spec[Any]]:
    labelled = partial(_spec, MetricSpec, "labels", distance="tv")
    yield labelled("node-labels", "Frequencies of node labels.", needs=(NODE_LABELS,))
    yield labelled("edge-labels", "Frequencies of edge labels.", needs=(EDGE_LABELS,))
    yield labelled("label-pairs", "Frequencies of label pairs along edges.", needs=(NODE_LABELS,))
    yield labelled(
        "homophily",
        "Share of edges between equal labels.",
        needs=(NODE_LABELS,),
        distance="l1",
        unit=0.1,
    )
    yield labelled(
        "weisfeiler-lehman",
        "Frequencies of labelled neighbourhoods.",
        options=own.ColourOptions,
        charted=False,
    )
    summary = "How edge labels combine at nodes and around cycles."
    yield _spec(
        MetricSpec, "labels", "edge-label-relations", summary, needs=(EDGE_LABELS,), relative=True
    )
    yield labelled("classes", "Shares of the classes.", needs=(CLASSES,))
    summary = "MMD² of class and structure together."
    yield _spec(ScoreSpec, "labels", "class-structure", summary, needs=(CLASSES,))


def _column_metrics() -> Iterator[Spec[Any]]:
    ranked = partial(_spec, MetricSpec, "columns", relative=True, needs=(COLUMNS,))
    yield ranked("columns", "Level, spread and gaps of every column, also by label.")
    yield ranked("column-relations", "How values differ within items and along edges.")
    summed = partial(ranked, options=own.SummedColumnOptions)
    yield summed("weighted-degree", "Sums of an edge column at each node.", needs=(EDGE_NUMBERS,))
    yield summed(
        "critical-path", "Greatest sum of a column along a path.", needs=(DIRECTED, PATH_NUMBERS)
    )
    score = partial(_spec, ScoreSpec, "columns", needs=(COLUMNS,))
    yield score(
        "column-distributions",
        "Worst Kolmogorov-Smirnov distance of a column, by label.",
        follows=("columns",),
    )
    score = partial(score, follows=("columns", "column-relations"))
    yield score("column-dependence", "Worst error of a rank correlation between columns.")
    yield score("edge-dependence", "Worst error of a rank correlation along edges.")
    yield score("graph-dependence", "Worst error of a rank correlation within graphs.")


def _checks() -> Iterator[Spec[Any]]:
    check = partial(_spec, CheckSpec, "validity")
    yield check(
        "connected", "Check: (weakly) connected.", gives=(CONNECTED,), automatic=True, priority=1
    )
    yield check("acyclic", "Check: no directed cycle or, if undirected, a forest.", hereditary=True)
    yield check("tree", "Check: a tree.", predicate="a tree", gives=(CONNECTED,), hereditary=True)
    yield check(
        "lobster",
        "Check: a tree with every node within two steps of one path.",
        predicate="a lobster",
        gives=(CONNECTED,),
        hereditary=True,
    )
    yield check("bipartite", "Check: no cycle of odd length.", hereditary=True, automatic=True)
    yield check("planar", "Check: planar.", hereditary=True)
    yield check(
        "grid", "Check: a whole two-dimensional grid.", predicate="a grid", gives=(CONNECTED,)
    )


def _scores() -> Iterator[Spec[Any]]:
    share = partial(_spec, ScoreSpec, "validity")
    yield share(
        "validity",
        "Share that passes the real graphs' checks.",
        options=own.ValidityOptions,
        follows=(CHECKS,),
    )
    twins = partial(share, options=own.TwinOptions)
    yield twins(
        "uniqueness", "Share that is not isomorphic to an earlier sample.", follows=(REPEATS,)
    )
    yield twins("novelty", "Share that is not isomorphic to a training graph.", follows=(COPIES,))
    yield share(
        "valid-unique-novel",
        "Share that is all three.",
        options=own.ValidityOptions,
        follows=(CHECKS, COPIES, REPEATS),
    )
    yield _spec(
        ScoreSpec,
        "detection",
        "detection",
        "How well a classifier tells generated from real, from 0 to 1.",
        options=own.DetectionOptions,
    )


def _spec(kind: type[SpecT], module: str, name: str, summary: str, **fields: Any) -> SpecT:
    """The spec of the function that has this name in `module`, which is imported on first use."""
    attribute = ("is_" if kind is CheckSpec else "") + name.replace("-", "_")

    def build(options: Options) -> Any:
        function = imported(__name__, f"{module}.{attribute}")
        plain = type(options) in (Options, MetricOptions)
        return function if plain else partial(function, options=options)

    def quantities(*arguments: Any) -> Any:
        return imported(__name__, "quantities.quantities_of")(name, *arguments)

    if kind is MetricSpec:
        fields.setdefault("quantities", quantities)
    if kind is CheckSpec:
        fields = {"predicate": name, "may_be_chance": not fields.get("automatic"), **fields}
    return kind(name=name, summary=summary, build=build, **fields)
