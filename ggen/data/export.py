"""Graphs as the objects of other libraries. For networkx, iterate over what `read` returns."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import pairwise, repeat, starmap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ggen.arrays import Array, offsets
from ggen.data.frames import Tables
from ggen.data.pyg import to_data
from ggen.data.reading import read
from ggen.errors import GgenError
from ggen.graphs import LEVELS, MISSING, Column, Graphs, Labels, Level

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def to_scipy(graphs: object, *, weight: str | None = None) -> "list[csr_array[Any]]":
    """Give each graph as a sparse adjacency matrix.

    Args:
        graphs: Anything that `read` takes.
        weight: An edge column of numbers for the entries. Without it they are 1.

    Returns:
        A `scipy.sparse.csr_array` for each graph.

    Example:
        >>> ggen.to_scipy(nx.path_graph(3))[0].nnz
        4
    """
    from scipy.sparse import csr_array

    return [
        csr_array((_entries(one, weight), one.indices, one.indptr), (n, n))
        for one in one_by_one(read(graphs))
        for n in [one.node_count]
    ]


def to_numpy(graphs: object, *, weight: str | None = None) -> list[Array]:
    """Give each graph as a dense adjacency matrix.

    Args:
        graphs: Anything that `read` takes.
        weight: An edge column of numbers for the entries. Without it they are 1.

    Returns:
        An array for each graph, with NaN for a missing weight.

    Example:
        >>> ggen.to_numpy(nx.path_graph(3))[0].tolist()
        [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    """
    batch = read(graphs)
    entries = _entries(batch, weight)
    return list(dense_matrices(batch, entries.dtype.type, entries))


def _entries(graphs: Graphs, weight: str | None) -> Array:
    if weight is None:
        return np.ones(len(graphs.indices), np.int64)
    column = graphs.edge_data.get(weight)
    if column is None or isinstance(column, Labels) or column.width:
        raise GgenError(f"The edges have no column of single numbers called '{weight}'.")
    return column.values if column.missing is None else column.reals()


def to_pyg(graphs: object) -> list[Any]:
    """Give each graph as PyTorch Geometric's `Data`, which `read` takes back.

    Labels become the tensors `x`, `edge_attr` and `y` of their positions in the vocabulary, and
    columns become tensors of their own names.

    Args:
        graphs: Anything that `read` takes.

    Returns:
        A `torch_geometric.data.Data` for each graph.

    Example:
        >>> ggen.to_pyg(nx.path_graph(3))[0].edge_index.shape  # doctest: +SKIP
        torch.Size([2, 4])
    """
    return to_data(read(graphs))


def to_arrow(graphs: object) -> Tables:
    """Give the nodes, edges and graphs as three `pyarrow.Table`s.

    Args:
        graphs: Anything that `read` takes.

    Returns:
        `Tables` with the fields `nodes`, `edges` and `graphs`, which `read` takes back.

    Example:
        >>> ggen.to_arrow(nx.path_graph(3)).edges.to_pydict()
        {'graph': [0, 0], 'source': [0, 1], 'target': [1, 2]}
    """
    import pyarrow as pa

    batch = read(graphs)
    sources, targets, _ = batch.edges()
    names = pa.array(batch.local_numbers if batch.names is None else batch.names)
    keys: dict[Level, dict[str, Any]] = {
        "node": {"graph": batch.graph_of_node, "node": names},
        "edge": {
            "graph": batch.graph_of_node[sources],
            "source": names.take(sources),
            "target": names.take(targets),
        },
        "graph": {"graph": np.arange(len(batch)), "directed": np.full(len(batch), batch.directed)},
    }
    tables = []
    for level, own in keys.items():
        columns = {name: arrow_array(column) for name, column in batch.columns(level).items()}
        if clash := own.keys() & columns.keys():
            raise GgenError(
                f"The {level} column '{min(clash)}' has the name of one of the table's own. "
                "Leave it out with the option columns."
            )
        tables.append(pa.table(own | columns))
    return Tables(*tables)


def arrow_array(column: Column) -> Any:
    """The column as Arrow holds it, with nulls for what is missing."""
    import pyarrow as pa

    if isinstance(column, Labels):
        return pa.array([text or None for text in column.vocabulary], "string").take(column.codes)
    flat = pa.array(column.values.ravel(), mask=column.gaps.ravel())
    if not column.width:
        return flat
    # Parquet wants a missing list to be empty.
    starts, parts = offsets(column.present * column.width), column.present.repeat(column.width)
    return pa.LargeListArray.from_arrays(starts, flat.filter(parts), mask=pa.array(~column.present))


def to_pandas(graphs: object) -> Tables:
    """Give the nodes, edges and graphs as three pandas data frames.

    Whole numbers stay whole where some are missing.

    Args:
        graphs: Anything that `read` takes.

    Returns:
        `Tables` with the fields `nodes`, `edges` and `graphs`, which `read` takes back.

    Example:
        >>> ggen.to_pandas(nx.path_graph(3)).edges.shape  # doctest: +SKIP
        (2, 3)
    """
    pandas = _library("pandas")

    def frame(table: Any) -> Any:
        result = table.to_pandas()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.null_count and (
                dtype := {"int64": "Int64", "bool": "boolean"}.get(str(column.type))
            ):
                result[name] = pandas.array(column.to_pylist(), dtype)
            elif "list" in str(column.type):
                result[name] = pandas.Series(column.to_pylist(), dtype=object)
        return result

    return Tables(*map(frame, to_arrow(graphs)))


def to_polars(graphs: object) -> Tables:
    """Give the nodes, edges and graphs as three Polars data frames.

    Args:
        graphs: Anything that `read` takes.

    Returns:
        `Tables` with the fields `nodes`, `edges` and `graphs`, which `read` takes back.

    Example:
        >>> ggen.to_polars(nx.path_graph(3)).edges.shape  # doctest: +SKIP
        (2, 3)
    """
    return Tables(*map(_library("polars").from_arrow, to_arrow(graphs)))


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise GgenError(f"This needs {name}: pip install {name}") from None


def one_by_one(graphs: Graphs) -> Iterator[Graphs]:
    """Each graph as a batch of its own."""
    return (graphs.take([index]) for index in range(len(graphs)))


def dense_matrices(
    graphs: Graphs, dtype: type[np.generic], entries: Array | None = None
) -> Iterator[Array]:
    """The adjacency matrices, made as they are asked for. `entries` align with `indices`."""
    own, sources = graphs.local_numbers, graphs.sources
    places = own[sources] * graphs.sizes[graphs.graph_of_node[sources]] + own[graphs.indices]
    bounds = pairwise(graphs.indptr[graphs.node_ptr].tolist())
    for size, (first, last) in zip(graphs.sizes.tolist(), bounds, strict=True):
        matrix = np.zeros(size * size, dtype)
        matrix[places[first:last]] = 1 if entries is None else entries[first:last]
        yield matrix.reshape(size, size)


class PlainGraph(NamedTuple):
    """One graph as plain Python values, which is what most writers want."""

    size: int
    directed: bool
    edges: list[tuple[int, int]]
    """Each edge once, between the nodes 0 to size - 1."""
    node_labels: list[str] | None
    edge_labels: list[str] | None
    graph_class: str | None
    names: list[str] | None
    node_data: dict[str, list[Any]]
    """The named columns, with None for a missing value."""
    edge_data: dict[str, list[Any]]
    graph_data: dict[str, Any]

    def attributes(self, level: Level) -> Iterator[dict[str, Any]]:
        """For each item of the level, the values that it has, its label among them."""
        count, columns = self._columns(level)
        if not columns:
            return starmap(dict, repeat((), count))
        rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
        return ({name: value for name, value in row if value is not None} for row in rows)

    def spelt(self, level: Level, spell: Callable[[dict[str, Any]], str]) -> Iterator[str]:
        """`spell` of each item's attributes. Where there are none, it is called only once."""
        count, columns = self._columns(level)
        return map(spell, self.attributes(level)) if columns else repeat(spell({}), count)

    def _columns(self, level: Level) -> tuple[int, dict[str, list[Any]]]:
        labels: list[str] | None
        if level == "node":
            count, labels, data = self.size, self.node_labels, self.node_data
        elif level == "edge":
            count, labels, data = len(self.edges), self.edge_labels, self.edge_data
        else:
            count, labels = 1, None if self.graph_class is None else [self.graph_class]
            data = {name: [value] for name, value in self.graph_data.items()}
        return count, {LEVELS[level].label_column: labels} | data if labels else data

    def node_names(self) -> list[str]:
        return list(map(str, range(self.size))) if self.names is None else self.names


def plain_graphs(batches: Iterable[Graphs]) -> Iterator[PlainGraph]:
    """Each graph of the batches as plain Python values."""
    for batch in batches:
        sources, targets, labels = batch.edges()
        first_nodes = batch.node_ptr[:-1].repeat(batch.edge_counts)
        tails, heads = (sources - first_nodes).tolist(), (targets - first_nodes).tolist()
        node_labels, edge_labels, classes = map(_texts, (batch.node_labels, labels, batch.classes))
        names = None if batch.names is None else batch.names.tolist()
        node_ptr, edge_ptr = batch.node_ptr.tolist(), offsets(batch.edge_counts).tolist()
        node_data, edge_data, graph_data = (
            {name: column.tolist() for name, column in batch.columns(level, labels=False).items()}
            for level in LEVELS
        )
        for index in range(len(batch)):
            nodes = slice(node_ptr[index], node_ptr[index + 1])
            edges = slice(edge_ptr[index], edge_ptr[index + 1])
            yield PlainGraph(
                nodes.stop - nodes.start,
                batch.directed,
                list(zip(tails[edges], heads[edges], strict=True)),
                node_labels and node_labels[nodes],
                edge_labels and edge_labels[edges],
                classes[index] if classes and classes[index] != MISSING else None,
                names and names[nodes],
                node_data and {name: values[nodes] for name, values in node_data.items()},
                edge_data and {name: values[edges] for name, values in edge_data.items()},
                graph_data and {name: values[index] for name, values in graph_data.items()},
            )


def _texts(labels: Labels | None) -> list[str] | None:
    return None if labels is None else labels.texts()
