"""PyTorch Geometric's `Data`, in and out. Reading it imports neither that package nor torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import msgspec
import numpy as np

from ggen._support.text import quoted
from ggen.arrays import Array, Ints, offsets
from ggen.data.edge_lists import Direction, Draft
from ggen.data.source import Source
from ggen.errors import GgenError
from ggen.graphs import LEVELS, WEIGHT, Column, Graphs, Kind, Labels, Level, Numbers, column_of

_LEGEND = "ggen_legend"
_STRUCTURE = {"edge_index", "num_nodes", "adj", "adj_t", "mask", "batch", "ptr", _LEGEND}
_LABEL_TENSORS = {"node_label": "x", "edge_label": "edge_attr", "graph_class": "y"}


class _Meaning(msgspec.Struct, array_like=True):
    """What a tensor of `to_data` stands for. Its transforms can handle texts only as codes."""

    level: Level
    name: str
    kind: Kind
    vocabulary: tuple[str, ...] = ()


@dataclass
class _Data:
    size: int
    ends: Ints
    """Of shape (2, edges)."""
    attributes: dict[str, Any]
    legend: str | None

    def count(self, level: Level) -> int:
        return {"node": self.size, "edge": len(self.ends[0]), "graph": 1}[level]


def is_data(value: object) -> bool:
    """Whether this is `Data`, a batch of it, or `HeteroData`."""
    # A data set shows the `edge_index` of all its graphs too, but it has `indices`.
    is_plain = hasattr(value, "edge_index") and not hasattr(value, "indices")
    return is_plain or hasattr(type(value), "to_homogeneous")


def as_array(value: Any) -> Array:
    """A tensor of any device and layout, or whatever NumPy takes."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense()
        return np.asarray(value.float() if "bfloat" in str(value.dtype) else value)
    return np.asarray(value)


def data_draft(items: Sequence[Any], source: Source) -> Draft:
    """The graphs of these `Data`, with each attribute on the level that it fits."""
    graphs = [graph for item in items for graph in _graphs(item, source)]
    sizes = np.array([graph.size for graph in graphs], np.int64)
    ends = np.concatenate([graph.ends for graph in graphs], axis=1, dtype=np.int64)
    ends += offsets(sizes)[:-1].repeat([graph.ends.shape[1] for graph in graphs])
    decode = msgspec.json.Decoder(dict[str, _Meaning]).decode
    legends = {text: decode(text) for text in {graph.legend for graph in graphs} if text}
    columns: dict[str, dict[str, Any]] = {data: {} for data, _, _ in LEVELS.values()}
    for key in dict.fromkeys(chain.from_iterable(graph.attributes for graph in graphs)):
        meanings = [legends.get(graph.legend or "", {}).get(key) for graph in graphs]
        known = next(filter(None, meanings), None)
        if not (level := _level(key, graphs, known)):
            source.lose(f"the attribute {quoted(key)}, which fits no nodes, edges or graphs")
            continue
        rows = [_rows(graph, key, level, m) for graph, m in zip(graphs, meanings, strict=True)]
        name = known.name if known else WEIGHT if key == "edge_weight" else key
        if known and name in _LABEL_TENSORS and getattr(source.options, name) == key:
            name = key
        columns[LEVELS[level].data][name] = _joined(rows)
    return Draft(sizes, ends[0], ends[1], Direction.MATRIX, **columns)  # type: ignore[arg-type]


def _graphs(data: Any, source: Source) -> Iterator[_Data]:
    if hasattr(data, "to_data_list") and getattr(getattr(data, "mask", None), "ndim", 1) == 1:
        for each in data.to_data_list():
            yield from _graphs(each, source)
        return
    if hasattr(type(data), "to_homogeneous"):
        yield _typed_graph(data, source)
        return
    fields = data.to_dict() if hasattr(data, "to_dict") else vars(data)
    fields = {key: value for key, value in fields.items() if value is not None and key[0] != "_"}
    if "edge_index" not in fields and "adj" in fields and "mask" in fields:
        yield from _dense_graphs(fields, source)
        return
    attributes = {key: value for key, value in fields.items() if key not in _STRUCTURE - {"mask"}}
    size = None
    if getattr(data, "edge_index", None) is not None:
        ends = as_array(data.edge_index)
    elif key := next((key for key in ("adj_t", "adj") if key in fields), None):
        size, ends, values = _entries(fields[key])
        ends = ends[::-1] if key == "adj_t" else ends
        if values is not None and (values != 1).any():
            attributes["edge_weight"] = values
    elif "face" in fields:
        raise source.error("this is a mesh without edges. Apply the transform FaceToEdge first")
    else:
        ends = np.zeros((2, 0), np.int64)
    if ends.ndim != 2 or len(ends) != 2 or (ends.size and ends.dtype.kind not in "iu"):
        raise source.error(f"edge_index must be integers of shape (2, edges), not {ends.shape}")
    size = getattr(data, "num_nodes", None) if size is None else size
    size = int(ends.max(initial=-1) + 1 if size is None else size)
    if ends.size and not 0 <= ends.min() <= ends.max() < size:
        raise source.error(f"edge_index names a node outside 0 to {size - 1}")
    yield _Data(size, ends.astype(np.int64), attributes, fields.get(_LEGEND))


def _entries(matrix: Any) -> tuple[int, Ints, Array | None]:
    """The size, places and values of a torch matrix in any layout, or of torch_sparse's."""
    if hasattr(matrix, "coo"):
        *places, values = matrix.coo()
        ends = np.stack(list(map(as_array, places)))
        return matrix.size(0), ends, None if values is None else as_array(values)
    is_dense = "strided" in str(matrix.layout)
    listed = (matrix.to_sparse(2) if is_dense else matrix.to_sparse_coo()).coalesce()
    return matrix.shape[0], as_array(listed.indices()), as_array(listed.values())


def _dense_graphs(fields: dict[str, Any], source: Source) -> Iterator[_Data]:
    """After `ToDense`, `mask` tells the nodes from the padding. A dense batch stacks all this."""
    mask = as_array(fields["mask"]).astype(np.bool_)
    if mask.ndim > 1:
        for index in range(len(mask)):
            one = {k: v[index] for k, v in fields.items() if hasattr(v, "__getitem__")}
            yield from _dense_graphs(one, source)
        return
    _, ends, values = _entries(fields["adj"][mask][:, mask])
    attributes = {key: value for key, value in fields.items() if key not in _STRUCTURE}
    for key, value in attributes.items():
        if getattr(value, "shape", ())[:1] == mask.shape:
            attributes[key] = as_array(value)[mask]
    if values is not None and (values != 1).any():
        attributes["edge_attr"] = values
    yield _Data(int(mask.sum()), ends, attributes, fields.get(_LEGEND))


def _typed_graph(data: Any, source: Source) -> _Data:
    """`HeteroData`, with the types of its nodes and the relations of its edges as labels."""
    if any("edge_index" not in store for store in data.edge_stores):
        raise source.error("each edge type of a HeteroData needs its edge_index")
    if any(store.num_nodes is None for store in data.node_stores):
        raise source.error("each node type of a HeteroData needs its num_nodes")
    (graph,) = _graphs(data.to_homogeneous(), source)
    relations = [relation for _, relation, _ in data.edge_types]
    for level, names in (("node", data.node_types), ("edge", relations)):
        codes = graph.attributes.pop(f"{level}_type", [])
        graph.attributes[f"{level}_label"] = [names[code] for code in as_array(codes).tolist()]
    stores = (*data.node_stores, *data.edge_stores)
    for key in {key for store in stores for key in store} - _STRUCTURE - graph.attributes.keys():
        source.lose(f"the attribute {quoted(key)}, whose shape differs between types")
    source.note("The types of a HeteroData are read as labels.")
    return graph


def _level(key: str, graphs: Sequence[_Data], known: _Meaning | None) -> Level | None:
    """The first level whose items the attribute fits in every graph. Its name breaks a tie."""
    if key.endswith("_index") or key == "face":
        return None
    levels: list[Level] = ["node", "edge", "graph"]
    likely = "edge" if "edge" in key else "graph" if key == "y" or "graph" in key else "node"
    levels.sort(key=lambda level: level != (known.level if known else likely))
    held = [(graph, _length(graph.attributes[key])) for graph in graphs if key in graph.attributes]
    for level in levels:
        if all(length == graph.count(level) for graph, length in held if length is not None) and (
            level == "graph" or all(length is not None for _, length in held)
        ):
            return level
    is_vector = len({length for _, length in held}) == 1 and "edge" not in key
    return "graph" if is_vector else None


def _length(value: Any) -> int | None:
    has_rows = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return len(value) if has_rows else None


def _rows(graph: _Data, key: str, level: Level, meaning: _Meaning | None) -> Any:
    """One value or vector for each item."""
    if (value := graph.attributes.get(key)) is None:
        return [None] * graph.count(level)
    if not hasattr(value, "ndim"):
        return [value] if level == "graph" and _length(value) != 1 else list(value)
    array = as_array(value)
    if level == "graph" and array.shape[:1] != (1,):
        array = array[None]
    if array.ndim > 2:
        array = array.reshape(len(array), int(np.prod(array.shape[1:])))
    if meaning and meaning.vocabulary and array.ndim == 1 and array.dtype.kind == "i":
        if ((array >= 0) & (array < len(meaning.vocabulary))).all():
            return [meaning.vocabulary[code] for code in array.tolist()]
    elif meaning and meaning.kind in ("whole", "boolean") and array.dtype.kind == "f":
        numbers = Numbers.of(array)
        exact = numbers.values.astype(np.int64 if meaning.kind == "whole" else np.bool_)
        if (exact == numbers.values).all():
            return Numbers(exact, numbers.missing).tolist()
    return array


def _joined(rows: Sequence[Any]) -> Column:
    if all(isinstance(each, np.ndarray) for each in rows):
        filled = [each for each in rows if len(each)] or rows[:1]
        if len({each.shape[1:] for each in filled}) == 1:
            return column_of(np.concatenate(filled))
    return column_of([row for each in rows for row in each])


def to_data(graphs: Graphs) -> list[Any]:
    """One `Data` for each graph, with a legend by which reading restores labels and types."""
    try:
        from torch_geometric.data import Data
    except ImportError:
        raise GgenError("This needs PyTorch Geometric: pip install torch-geometric") from None
    import torch

    meanings: dict[str, _Meaning] = {}
    arrays: dict[str, Array] = {}
    taken = {*_STRUCTURE, *_LABEL_TENSORS, "edge_label_index", "face"}
    for key, meaning, column in _attributes(graphs):
        while key in meanings or key in taken or (hasattr(Data, key) and key not in _OWN_NAMES):
            key = f"{meaning.level}_{key}"
        meanings[key], arrays[key] = meaning, _tensor_values(column)
    legend = {_LEGEND: msgspec.json.encode(meanings).decode()} if meanings else {}
    local = graphs.local_numbers
    ends = np.stack([local[graphs.sources], local[graphs.indices]])
    bounds = (graphs.node_ptr.tolist(), graphs.indptr[graphs.node_ptr].tolist())
    converted = []
    for index, (nodes, edges) in enumerate(zip(*map(pairwise, bounds), strict=True)):
        spans = {"node": slice(*nodes), "edge": slice(*edges), "graph": slice(index, index + 1)}
        fields = {key: torch.tensor(arrays[key][spans[m.level]]) for key, m in meanings.items()}
        edge_index = torch.tensor(ends[:, spans["edge"]])
        converted.append(
            Data(num_nodes=nodes[1] - nodes[0], edge_index=edge_index, **fields, **legend)
        )
    return converted


_OWN_NAMES = ("x", "y", "pos", "time", "edge_attr", "edge_weight")


def _attributes(graphs: Graphs) -> Iterator[tuple[str, _Meaning, Column]]:
    """The labels and then the columns, each with the name that PyTorch Geometric would give it."""
    found: list[tuple[str, Level, str, Column]] = [
        (_LABEL_TENSORS[name], level, name, column)
        for level, (_, field, name) in LEVELS.items()
        if (column := getattr(graphs, field))
    ]
    for level, (data, _, _) in LEVELS.items():
        for name, column in getattr(graphs, data).items():
            is_weight = (level, name) == ("edge", WEIGHT)
            found.append(("edge_weight" if is_weight else name, level, name, column))
    for key, level, name, column in found:
        vocabulary = column.vocabulary if isinstance(column, Labels) else ()
        yield key, _Meaning(level, name, column.kind, vocabulary), column


def _tensor_values(column: Column) -> Array:
    """Reals are float32, as models expect, unless that would round them."""
    if isinstance(column, Labels):
        return column.codes.astype(np.int64)
    if column.kind != "real" and column.missing is None:
        return column.values
    with np.errstate(over="ignore"):
        narrow = column.reals().astype(np.float32)
    return narrow if np.array_equal(narrow, column.reals(), equal_nan=True) else column.reals()
