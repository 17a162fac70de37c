"""Pickles and torch files, with networkx graphs, matrices or PyTorch Geometric's data.

They are rebuilt here from the inert records of `unpickling`, so no code of those libraries
ever sees a state that the file made up.
"""

import io
import math
import pickle
import re
import struct
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ggen.data import Source
from ggen.support import quoted
from ggen_plugins.formats import VariableOptions, tensors
from ggen_plugins.formats.unpickling import (
    GEOMETRIC,
    Budget,
    ForbiddenError,
    Name,
    Record,
    array_values,
)
from ggen_plugins.formats.variables import graphs_among, sparse_matrix, zip_members

_GRAPH = re.compile(r"(Ordered)?(Multi)?(Di)?Graph")
_MALFORMED = (
    *(pickle.UnpicklingError, struct.error, EOFError, ValueError, TypeError, LookupError),
    *(AttributeError, OverflowError, RecursionError),
)


def read(source: Source, options: VariableOptions) -> object:
    is_archive = source.data.startswith(b"PK")
    content = zip_members(source, "torch file") if is_archive else source.data
    saved = unpickle(content, source)
    if isinstance(saved, str) and source.path.stem in ("pre_filter", "pre_transform"):
        return []  # PyTorch Geometric's remarks beside a processed data set.
    return graphs_among(saved, source, options)


def unpickle(content: bytes | dict[str, bytes], source: Source) -> object:
    """Graphs, arrays and plain values, in whatever lists and dicts the pickle has them."""
    try:
        if isinstance(content, dict):
            budget = Budget(sum(map(len, content.values())))
            values = [tensors.load_archive(content, budget)]
        else:
            stream, budget, values = io.BytesIO(content), Budget(len(content)), []
            while stream.tell() < len(content):
                values.append(tensors.load_stream(stream, budget))
        return _Rebuilder(source, budget).rebuild(values[0] if len(values) == 1 else values, 0)
    except tensors.UnreadError as error:
        raise source.error(str(error)) from None
    except ForbiddenError as error:
        if str(error).startswith(("torch.nn.", "__torch__")):
            raise source.error("this holds a model, not graphs") from None
        raise source.error(
            f"this pickle asks for {quoted(error)}, but only graphs, matrices, tensors and plain "
            "data are read, since anything else could run code. If you trust the file, load it "
            "in Python and pass the graphs to ggen.write"
        ) from None
    except _MALFORMED as error:
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise source.error(f"this cannot be read as a pickle of graphs ({cause})") from None


class _Rebuilder:
    def __init__(self, source: Source, budget: Budget) -> None:
        self._source, self._budget, self._spend = source, budget, budget.spend

    def rebuild(self, value: Any, depth: int) -> Any:
        self._source.check_nesting(depth)
        self._spend(8)
        if isinstance(value, dict):
            return {_key(key): self.rebuild(item, depth + 1) for key, item in value.items()}
        if isinstance(value, tuple) and _is_collated(value):
            fields = value[0] if isinstance(value[0], dict) else tensors.geometric_fields(value[0])
            fields, slices = self.rebuild([fields, value[1]], depth + 1)
            return tensors.geometric_graphs(fields, slices, self._source)
        if isinstance(value, list | tuple):
            return [self.rebuild(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return self.rebuild(_in_order(value), depth + 1)
        if isinstance(value, Name):
            return None
        if not isinstance(value, Record):
            return _key(value)
        if _GRAPH.fullmatch(value.name):
            return self._graph(value, depth)
        if value.name == GEOMETRIC:
            fields = self.rebuild(tensors.geometric_fields(value), depth + 1)
            return tensors.geometric_graphs(fields, None, self._source)
        if value.name.startswith("_rebuild"):
            return tensors.tensor(value, partial(self.rebuild, depth=depth + 1), self._budget)
        if value.name == "Size":
            return self.rebuild(value.arguments[0], depth + 1)
        if value.name in ("range", "complex", "device", "dtype"):
            return None
        if value.name.endswith(("_matrix", "_array")):
            keys = value.state.keys() & {"data", "indices", "indptr", "row", "col", "coords"}
            parts = {key: self.rebuild(value.state[key], depth + 1) for key in keys}
            return sparse_matrix(value.name[:3], value.state["_shape"], parts)
        array = _array(value)
        if not isinstance(array, np.ndarray):
            return self.rebuild(array, depth + 1)
        self._spend(array.size // 8)
        return array

    def _graph(self, record: Record, depth: int) -> Any:
        import networkx as nx

        state, directed, multi = record.state, "Di" in record.name, "Multi" in record.name
        graph = getattr(nx, record.name.removeprefix("Ordered"))()
        attributes = partial(self._attributes, depth=depth + 1)
        graph.graph.update(attributes(state.get("graph", {})))
        # Before networkx 2, the names had no underscore.
        nodes = self._mapping(state["_node"] if "_node" in state else state["node"])
        rows = self._mapping(state[next(filter(state.__contains__, ("_succ", "_adj")), "adj")])
        graph.add_nodes_from((_key(node), attributes(data)) for node, data in nodes.items())
        done = set()
        for node, row in rows.items():
            self._spend(len(row))
            graph.add_edges_from(
                (node, neighbour, attributes(data))
                for neighbour, entry in row.items()
                if neighbour in nodes and node in nodes and (directed or neighbour not in done)
                for data in (entry.values() if multi else [entry])
            )
            done.add(node)
        return graph

    def _mapping(self, value: Any, depth: int = 0) -> Mapping[Any, Any]:
        """A dict of a graph, or the part of another graph's that a `subgraph` view shows."""
        self._source.check_nesting(depth)
        if not isinstance(value, Record):
            self._spend(len(value))
            return dict.copy(value)
        state, inner = value.state, value.state["_atlas"]
        if getattr(state.get("EDGE_OK"), "name", "no_filter") != "no_filter":
            raise ValueError("a view that hides edges is not read; pickle its copy()")
        inner = inner if isinstance(inner, dict) else self._mapping(inner, depth + 1)
        if state["NODE_OK"].name == "no_filter":
            return self._mapping(inner)
        shown: Iterable[Any] = _in_order(state["NODE_OK"].state["nodes"])
        return self._mapping({node: inner[node] for node in shown if node in inner})

    def _attributes(self, data: dict[Any, Any], depth: int) -> dict[str, Any]:
        self._spend(1 + len(data))
        return {
            str(_key(name)): value if type(value) is float else self.rebuild(value, depth)
            for name, value in data.items()
        }


def _is_collated(value: tuple[Any, ...]) -> bool:
    """Whether these are the joined graphs and the slices of a processed data set."""
    is_geometric = [getattr(item, "name", None) == GEOMETRIC for item in value[:4]]
    has_layout = is_geometric in ([True, False], [False, False, True], [True, False, True])
    return has_layout and isinstance(value[1], dict | None) and isinstance(value[0], dict | Record)


def _in_order(nodes: Iterable[Any]) -> list[Any]:
    """A set has lost its order, so take one that is the same in every process."""
    return sorted(nodes, key=lambda n: (0, n) if isinstance(n, int | float) else (1, str(n)))


def _key(value: Any) -> Any:
    """A node, a key or a single value, which may have to be written as text."""
    if isinstance(value, Record | Name):
        raise TypeError(f"a node or a key is a {value.name}")
    if not isinstance(value, bytes):
        str(value).encode()  # Refuses a lone surrogate, and an endless number.
    return value


def _array(record: Record) -> Any:
    """A NumPy array, or plain values in place of an array of objects."""
    if record.name == "_frombuffer":
        content, dtype, shape, order = record.arguments[:4]
    elif record.name == "_reconstruct":
        shape, dtype, by_columns, content = record.state[-4:]
        order = "F" if by_columns else "C"
    else:
        raise TypeError(f"a {record.name} is no graph")
    if isinstance(content, list):
        return content if shape else content[0]
    values = array_values(content, dtype)
    if values.size != math.prod(map(int, shape)):
        raise ValueError("an array is cut short")
    return values.reshape(shape, order=order)
