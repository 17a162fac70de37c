"""Plugins from plain functions of networkx graphs. They run the same path as compiled ones."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from ggen.errors import GgenError
from ggen.options import Options
from ggen.specs import BaselineSpec, CheckSpec, DatasetSpec, MetricSpec, OrdererSpec

if TYPE_CHECKING:
    import networkx as nx
    from numpy.random import Generator

    from ggen.arrays import Array, Ints, NamedArrays
    from ggen.graphs import Graphs
    from ggen.protocols import Request

    Graph: TypeAlias = nx.Graph[Any]


def networkx_orderer(
    name: str, order: Callable[[Graph, Generator], Iterable[Hashable]], **fields: Any
) -> OrdererSpec[Options]:
    """Make an orderer from a function of one networkx graph.

    Args:
        name: What users call the plugin.
        order: `order(graph, rng)` lists the graph's nodes.
        **fields: Further fields of the spec, such as `needs`. The `summary` is by default the first
            line of the function's docstring.

    Returns:
        A spec for the hook `ggen_orderers` to yield.

    Example:
        >>> ggen.networkx_orderer("hubs", lambda g, rng: sorted(g, key=g.degree, reverse=True))
        <OrdererSpec 'hubs'>
    """

    def order_batch(graphs: Graphs, rng: Generator) -> Ints:
        import numpy as np

        nodes: list[int] = []
        for first, graph in zip(graphs.node_ptr.tolist(), graphs, strict=False):
            number_of = {node: first + number for number, node in enumerate(graph)}
            nodes += [number_of.get(node, -1) for node in order(graph, rng)]
        return np.array(nodes, np.int64)

    return OrdererSpec(name=name, build=lambda _: order_batch, **_summarised(order, fields))


def networkx_metric(
    name: str, describe: Callable[[Graph], float | Sequence[float]], **fields: Any
) -> MetricSpec[Any]:
    """Make a metric from a function of one networkx graph.

    Args:
        name: What users call the plugin.
        describe: `describe(graph)` gives a number or a row of numbers. Short rows are padded with
            zeros.
        **fields: Further fields of the spec, such as `needs`. The `summary` is by default the first
            line of the function's docstring.

    Returns:
        A spec for the hook `ggen_metrics` to yield.

    Example:
        >>> ggen.networkx_metric("transitivity", nx.transitivity)
        <MetricSpec 'transitivity'>
    """

    def describe_batch(graphs: Graphs) -> Array:
        import numpy as np

        rows = [np.ravel(np.asarray(describe(graph), np.float64)) for graph in graphs]
        width = max(map(len, rows))
        return np.array([np.pad(row, (0, width - len(row))) for row in rows])

    return MetricSpec(name=name, build=lambda _: describe_batch, **_summarised(describe, fields))


def networkx_check(name: str, check: Callable[[Graph], bool], **fields: Any) -> CheckSpec[Options]:
    """Make a check, for `--metric` and `--require`, from a function of one networkx graph.

    Args:
        name: What users call the plugin.
        check: `check(graph)` says whether a graph is valid.
        **fields: Further fields of the spec, such as `needs`. The `summary` is by default the first
            line of the function's docstring.

    Returns:
        A spec for the hook `ggen_metrics` to yield.

    Example:
        >>> ggen.networkx_check("chordal", nx.is_chordal)
        <CheckSpec 'chordal'>
    """

    def check_batch(graphs: Graphs) -> Array:
        import numpy as np

        return np.array([bool(check(graph)) for graph in graphs], np.bool_)

    return CheckSpec(name=name, build=lambda _: check_batch, **_summarised(check, fields))


def networkx_dataset(
    name: str, make: Callable[[Generator], Iterable[Graph]], **fields: Any
) -> DatasetSpec[Options]:
    """Make a data set from a function that gives networkx graphs.

    Args:
        name: What users call the plugin.
        make: `make(rng)` gives the graphs.
        **fields: Further fields of the spec, such as `needs`. The `summary` is by default the first
            line of the function's docstring.

    Returns:
        A spec for the hook `ggen_datasets` to yield.

    Example:
        >>> ggen.networkx_dataset("wheels", lambda rng: map(nx.wheel_graph, range(5, 20)))
        <DatasetSpec 'wheels'>
    """

    def build(_: Options, rng: Generator) -> Graphs:
        from ggen.graphs.networkx import from_networkx

        return from_networkx(make(rng))

    return DatasetSpec(name=name, build=build, **_summarised(make, fields))


def networkx_baseline(
    name: str,
    measure: Callable[[Graph], Any],
    generate: Callable[[Any, Generator], Graph],
    **fields: Any,
) -> BaselineSpec[Options]:
    """Make a baseline whose every sample imitates one random training graph.

    Args:
        name: What users call the plugin.
        measure: `measure(graph)` gives what is stored of each, as plain data that JSON holds.
        generate: `generate(measured, rng)` gives a sample.
        **fields: Further fields of the spec, such as `needs`. The `summary` is by default the first
            line of the function's docstring.

    Returns:
        A spec for the hook `ggen_baselines` to yield.

    Example:
        >>> ggen.networkx_baseline("ring", len, lambda size, rng: nx.cycle_graph(size))
        <BaselineSpec 'ring'>
    """
    baseline = _PerGraphBaseline(name, measure, generate)
    return BaselineSpec(name=name, build=lambda *_: baseline, **_summarised(generate, fields))


@dataclass(frozen=True)
class _PerGraphBaseline:
    name: str
    measure: Callable[[Graph], Any]
    generate: Callable[[Any, Generator], Graph]

    def fit(self, graphs: Graphs, rng: Generator) -> NamedArrays:
        import msgspec
        import numpy as np

        measures = [self.measure(graph) for graph in graphs]
        try:
            text = msgspec.json.encode(measures, enc_hook=lambda array: array.tolist())
        except (AttributeError, TypeError):
            raise GgenError(
                f"The baseline '{self.name}' must measure numbers, text, lists or dictionaries."
            ) from None
        return {"measures": np.frombuffer(text, np.uint8)}

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs:
        import msgspec

        from ggen.graphs.networkx import from_networkx

        measures = msgspec.json.decode(weights["measures"].tobytes())
        chosen = rng.integers(len(measures), size=request.count)
        return from_networkx(self.generate(measures[i], rng) for i in chosen).with_columns()


def _summarised(function: Callable[..., Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    lines = (function.__doc__ or "").strip().splitlines() or ["A function of networkx graphs."]
    return {"summary": lines[0], **fields}
