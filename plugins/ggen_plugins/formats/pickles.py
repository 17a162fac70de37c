"""Pickled networkx graphs and matrices, read without running anything that the file names.

Each allowed name stands for an inert `_Record`, which only notes the arguments and the state that
it is given. Graphs and arrays are then rebuilt from those notes by the code below, so no code of
networkx, NumPy or SciPy ever sees a state that the file made up.
"""

import io
import math
import pickle
import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, ClassVar

import numpy as np

from ggen.data import Source, limits
from ggen.data.source import quoted
from ggen_plugins.formats.sparse import sparse_matrix

_ALLOWED = re.compile(
    r"""networkx\.(classes\.\w+|utils\.misc)\ \w+
    | numpy\ (dtype|ndarray|matrix)
    | numpy\._?core\.multiarray\ (scalar|_reconstruct)
    | numpy\._?core\.numeric\ _frombuffer
    | scipy\.sparse\._?(csr|csc|coo)\ (csr|csc|coo)_(matrix|array)
    | (builtins|__builtin__)\ (dict|list|set|frozenset|object|int|float|bytes|range|complex)
    | collections\ (OrderedDict|defaultdict)
    | (copyreg|copy_reg)\ _reconstructor
    | _codecs\ encode""",
    re.VERBOSE,
)
_GRAPH = re.compile(r"(Ordered)?(Multi)?(Di)?Graph")
_PLAIN_DTYPE = re.compile(r"[biufUSO]\d{1,3}")
_MALFORMED = (
    *(pickle.UnpicklingError, struct.error, EOFError, ValueError, TypeError, LookupError),
    *(AttributeError, OverflowError, RecursionError),
)
_MOST_TUPLE_ITEMS = 10_000


class _Budget:
    """A pickle may name one object many times, and so stand for far more than it holds."""

    def __init__(self, size: int) -> None:
        self._left = limits.MAX_IMPLIED_EDGES + 4 * size

    def spend(self, items: int) -> None:
        self._left -= items
        if self._left < 0:
            raise ValueError("it repeats its own parts past the limit")


class _Name:
    """An allowed class or function. Calling it makes a record, or else a plain container."""

    def __init__(self, name: str, budget: _Budget) -> None:
        self.name, self._budget = name, budget

    def __call__(self, *arguments: Any) -> Any:
        self._budget.spend(sum(len(each) for each in arguments[:2] if isinstance(each, Sized)))
        if self.name == "_reconstructor":
            return arguments[0]()
        if self.name in ("dict", "OrderedDict", "defaultdict"):
            return dict(arguments[0]) if arguments and isinstance(arguments[0], list) else {}
        if self.name in ("set", "frozenset"):
            return frozenset(*arguments)
        if self.name == "encode":
            return str.encode(arguments[0], "latin-1")
        if self.name == "scalar":
            # At once, because a NumPy number may be a node and so the key of a dict.
            return _values(arguments[1], arguments[0]).item()
        return _Record(self.name, arguments)


class _Record:
    def __init__(self, name: str, arguments: tuple[Any, ...]) -> None:
        self.name, self.arguments = name, arguments
        self.state: Any = None


class _Unpickler(pickle._Unpickler):
    """The Python one, since its instructions can be replaced and it allocates nothing on trust."""

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = dict(pickle._Unpickler.dispatch)
    stack: list[Any]
    read: Callable[[int], bytes]

    def __init__(self, stream: io.BytesIO, budget: _Budget) -> None:
        super().__init__(stream, encoding="latin1")
        self.budget = budget

    def find_class(self, module: str, name: str) -> _Name:
        if not _ALLOWED.fullmatch(f"{module} {name}"):
            raise _ForbiddenError(f"{module}.{name}")
        return _Name(name, self.budget)

    def _build(self) -> None:
        state = self.stack.pop()
        if isinstance(self.stack[-1], _Record):
            self.stack[-1].state = state

    def _new(self) -> None:
        arguments = self.stack.pop()
        self.stack.append(self.stack.pop()(*arguments))

    def _bytearray(self) -> None:
        self.stack.append(self.read(*struct.unpack("<Q", self.read(8))))

    dispatch[pickle.BUILD[0]], dispatch[pickle.NEWOBJ[0]] = _build, _new
    dispatch[pickle.BYTEARRAY8[0]] = _bytearray


def _bounded_tuples(load: Callable[[Any], None]) -> Callable[[Any], None]:
    """Tuples that share their parts could take for ever to hash, or overflow the C stack."""

    def load_and_check(unpickler: _Unpickler) -> None:
        load(unpickler)
        level, items = [unpickler.stack[-1]], 0
        for _ in range(limits.MAX_NESTING):
            level = [item for each in level for item in each if isinstance(item, tuple)]
            items += sum(map(len, level))
            if not level:
                unpickler.budget.spend(items)
                return
            if items > _MOST_TUPLE_ITEMS:
                break
        raise ValueError("its tuples are nested past the limit")

    return load_and_check


for _code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
    _Unpickler.dispatch[_code] = _bounded_tuples(_Unpickler.dispatch[_code])


class _ForbiddenError(Exception):
    pass


def read(source: Source) -> object:
    return unpickle(source.data, source)


def unpickle(content: bytes, source: Source) -> object:
    """Graphs and matrices, in whatever lists and dicts the pickle has them."""
    stream, budget, values = io.BytesIO(content), _Budget(len(content)), []
    try:
        while stream.tell() < len(content):
            values.append(_Unpickler(stream, budget).load())
        return _Rebuilder(source, budget).rebuild(values[0] if len(values) == 1 else values, 0)
    except _ForbiddenError as error:
        raise source.error(
            f"this pickle asks for {quoted(error)}, but only networkx graphs, matrices and plain "
            "data are read, since anything else could run code. If you trust the file, load it "
            "in Python and pass the graphs to ggen.write"
        ) from None
    except _MALFORMED as error:
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise source.error(f"this cannot be read as a pickle of graphs ({cause})") from None


class _Rebuilder:
    def __init__(self, source: Source, budget: _Budget) -> None:
        self._source, self._spend = source, budget.spend

    def rebuild(self, value: Any, depth: int) -> Any:
        self._source.check_nesting(depth)
        self._spend(8)
        if isinstance(value, dict):
            return {key: self.rebuild(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.rebuild(item, depth + 1) for item in value]
        if not isinstance(value, _Record):
            return value
        if _GRAPH.fullmatch(value.name):
            return self._graph(value)
        if value.name.endswith(("_matrix", "_array")):
            keys = value.state.keys() & {"data", "indices", "indptr", "row", "col", "coords"}
            parts = {key: self.rebuild(value.state[key], depth + 1) for key in keys}
            return sparse_matrix(value.name[:3], value.state["_shape"], parts)
        array = _array(value)
        if isinstance(array, list):
            return self.rebuild(array, depth + 1)
        self._spend(array.size // 8)
        return array

    def _graph(self, record: _Record) -> Any:
        import networkx as nx

        state, directed, multi = record.state, "Di" in record.name, "Multi" in record.name
        graph = getattr(nx, record.name.removeprefix("Ordered"))()
        graph.graph.update(self._attributes(state.get("graph", {})))
        # Before networkx 2, the names had no underscore.
        nodes = self._mapping(state["_node"] if "_node" in state else state["node"])
        rows = self._mapping(
            next(state[k] for k in ("_succ", "_adj", "adj", "") if k in state or not k)
        )
        graph.add_nodes_from((_node(node), self._attributes(data)) for node, data in nodes.items())
        done = set()
        for node, row in rows.items():
            self._spend(len(row))
            graph.add_edges_from(
                (node, neighbour, self._attributes(data))
                for neighbour, entry in row.items()
                if neighbour in nodes and node in nodes and (directed or neighbour not in done)
                for data in (entry.values() if multi else [entry])
            )
            done.add(node)
        return graph

    def _mapping(self, value: Any, depth: int = 0) -> Mapping[Any, Any]:
        """A dict of a graph, or the part of another graph's that a `subgraph` view shows."""
        self._source.check_nesting(depth)
        if not isinstance(value, _Record):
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

    def _attributes(self, data: dict[Any, Any]) -> dict[str, Any]:
        """Those that can be a label: single values."""
        self._spend(1 + len(data))
        plain = str | int | float
        return {k: v for k, v in data.items() if isinstance(k, str) and isinstance(v, plain)}


def _in_order(nodes: Iterable[Any]) -> list[Any]:
    """A set has lost its order, so take one that is the same in every process."""
    return sorted(nodes, key=lambda n: (0, n) if isinstance(n, int | float) else (1, str(n)))


def _node(node: Any) -> Any:
    if isinstance(node, _Record | _Name):
        raise TypeError(f"a node is a {node.name}")
    str(node).encode()  # Refuses what could be no name: a lone surrogate, an endless number.
    return node


def _array(record: _Record) -> Any:
    """A NumPy array, or a list in place of an array of objects."""
    if record.name == "_frombuffer":
        content, dtype, shape, order = record.arguments[:4]
    elif record.name == "_reconstruct":
        shape, dtype, by_columns, content = record.state[-4:]
        order = "F" if by_columns else "C"
    else:
        raise TypeError(f"a {record.name} is no graph")
    if isinstance(content, list):
        return content if shape else content[:1]
    values = _values(content, dtype)
    if values.size != math.prod(map(int, shape)):
        raise ValueError("an array is cut short")
    return values.reshape(shape, order=order)


def _values(content: bytes | str, dtype: _Record) -> Any:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if not _PLAIN_DTYPE.fullmatch(code) or byte_order not in ("<", ">", "|", "="):
        raise TypeError("only arrays of numbers or text are read")
    raw = content.encode("latin-1") if isinstance(content, str) else content
    return np.frombuffer(raw, byte_order + code)
