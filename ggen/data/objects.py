"""Python objects as input, which includes whatever a reader returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from itertools import groupby
from typing import Any, cast

import numpy as np

from ggen._support.text import listed
from ggen.data import frames, limits, pyg
from ggen.data.cells import as_column
from ggen.data.edge_lists import Direction, Draft
from ggen.data.locating import SPLIT_NAMES
from ggen.data.normalising import Piece
from ggen.data.roles import with_roles
from ggen.data.source import Source
from ggen.graphs import WEIGHT, Graphs, Numbers, Splits

_MANY_EDGES = 5_000_000


def parts_of(value: object, source: Source) -> dict[str, list[Piece]]:
    """The pieces of each split. Without a split of its own, all of `value` is `train`."""
    if isinstance(value, Splits):
        value = value._asdict()
    if isinstance(value, Mapping) and "train" in map(SPLIT_NAMES.get, value):
        if others := [str(key) for key in value if key not in SPLIT_NAMES]:
            source.lose(f"what is no part of the split: {listed(others)}")
        return {
            SPLIT_NAMES[key]: _gathered(part, source)
            for key, part in value.items()
            if key in SPLIT_NAMES and part is not None
        }
    return {"train": _gathered(value, source)}


def matrix_draft(matrix: Any, source: Source) -> Draft:
    """One adjacency matrix, dense or sparse, or a stack of dense ones.

    Under `data.two_mode`, the rows are one kind of node and the columns, after them, the other.
    """
    shape, two_mode = tuple(matrix.shape), source.options.two_mode
    if len(shape) not in (2, 3) or (shape[-1] != shape[-2] and not two_mode):
        raise source.error(
            f"an adjacency matrix is square, but this array has the shape {shape}. If its rows and "
            "columns are two kinds of node, give -o data.two_mode=true. If its rows are edges, "
            "give them as a list of tuples or in an edge list file; transpose an edge_index first"
        )
    count, height, width = (1, *shape)[-3:]
    size = height + width if two_mode else height
    source.check_size(nodes=count * max(size, 1))
    if hasattr(matrix, "tocoo"):
        entries = matrix.tocoo(copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        places, values = entries.coords, entries.data
    else:
        places, values = (), np.asarray(matrix)
    if values.dtype.kind not in "biuf":
        raise source.error(f"an adjacency matrix holds numbers, not {values.dtype}")
    if not places:
        # Several times quicker than `nonzero`.
        places = np.unravel_index(np.flatnonzero(values != 0), shape)
        values = values[places]
    is_weighted = (values != 1).any()
    if is_weighted and np.isnan(values).any():
        raise source.error("the matrix holds NaN. Write 0 where there is no edge")
    *stack, rows, columns = (place.astype(np.int64, copy=False) for place in places)
    first = stack[0] * size if stack else 0
    return Draft(
        np.full(count, size),
        rows + first,
        columns + (first + size - width),
        Direction.UNSTATED if two_mode else Direction.MATRIX,
        edge_data={WEIGHT: Numbers.of(values)} if is_weighted else {},
        sides=np.tile(np.arange(size) >= height, count) if two_mode else None,
    )


def _gathered(value: object, source: Source) -> list[Piece]:
    """Runs of matrices become one draft, as finishing a draft costs more than a small graph."""
    pieces: list[Piece] = []
    for are_matrices, run in groupby(_counted(_pieces(value, source), source), _is_bare_matrix):
        alike = list(run)
        pieces += [Draft.of_matrices(cast("list[Draft]", alike))] if are_matrices else alike
    return pieces


def _is_bare_matrix(piece: Piece) -> bool:
    if not isinstance(piece, Draft) or piece.direction is not Direction.MATRIX:
        return False
    labels = (piece.node_labels, piece.edge_labels, piece.classes)
    others = (*labels, piece.node_data, piece.graph_data, piece.edge_data.keys() - {WEIGHT})
    return not (any(others) or piece.two_mode) and piece.names is None and piece.sides is None


def _counted(pieces: Iterable[Piece], source: Source) -> Iterator[Piece]:
    for piece in pieces:
        if isinstance(piece, Draft):
            source.findings.nodes += int(piece.sizes.sum())
            source.findings.edges += len(piece.sources)
            source.check_size()
            if source.findings.edges - len(piece.sources) > _MANY_EDGES:
                # All drafts wait until the direction is known, so a large set halves their size.
                tails, heads = piece.sources.astype(np.int32), piece.targets.astype(np.int32)
                piece = replace(piece, sources=tails, targets=heads)
        yield piece


def _pieces(value: Any, source: Source, depth: int = 0) -> Iterator[Piece]:
    if isinstance(value, Draft | Graphs):
        yield with_roles(value, source)  # type: ignore[type-var]
    elif _is_edge_array(value, source):
        yield with_roles(frames.edges_draft(list(map(as_column, value.T)), {}, source), source)
    elif hasattr(value, "tocoo") or (isinstance(value, np.ndarray) and value.dtype != object):
        yield with_roles(matrix_draft(value, source), source)
    elif (convert := _converter(value)) and convert is not _from_edges:
        yield convert([value], source)
    elif frames.are_tables(value) or (frames.is_frame(value) and not _is_matrix(value, source)):
        yield from _pieces(frames.from_tables(value, source), source)
    elif frames.is_frame(value):
        names = [*map(str, value.index), *map(str, value.columns)]
        draft = matrix_draft(value.to_numpy(), source)
        yield with_roles(replace(draft, names=names[: draft.sizes[0]]), source)
    elif hasattr(value, "shape") and (array := pyg.as_array(value)).dtype != object:
        yield with_roles(matrix_draft(array, source), source)
    elif isinstance(value, str | bytes) or not _is_collection(value) or depth > limits.MAX_NESTING:
        raise source.error(
            f"a value of type {type(value).__name__} is no graph. Give networkx graphs, "
            "adjacency matrices, PyTorch Geometric data, tables of edges or lists of edges, "
            "alone or in a list"
        )
    else:
        has_edges, runs = False, 0
        for convert, group in groupby(_items(value, source), _converter):
            has_edges, runs = has_edges or convert is _from_edges, runs + 1
            if has_edges and runs > 1:
                raise source.error("a list of edges holds a value that is no edge, like (0, 1)")
            if convert:
                yield convert(list(group), source)
                continue
            for item in group:
                yield from _pieces(item, source, depth + 1)


def _items(collection: Any, source: Source) -> Iterable[Any]:
    if not isinstance(collection, Mapping):
        return cast("Iterable[Any]", collection)
    if isinstance(collection, Set):
        # The `edges` of a networkx graph. A multigraph's end in a key, which is no weight.
        return [edge[:2] for edge in collection]
    if any(map(frames.is_edge, collection.values())):
        raise source.error("for a dict of neighbours, give networkx.Graph(it) or DiGraph(it)")
    return collection.values()


def _is_edge_array(value: object, source: Source) -> bool:
    """Rows of two names or node numbers, which cannot be meant as a matrix."""
    if not isinstance(value, np.ndarray) or value.shape[1:] != (2,) or source.options.two_mode:
        return False
    return value.dtype.kind == "U" or (
        value.dtype.kind in "iu" and len(value) > 2 and value.max() > 1
    )


def _converter(value: Any) -> Callable[[list[Any], Source], Draft] | None:
    """For the kinds of value of which a whole run is converted at once."""
    if isinstance(value, np.ndarray | Draft):
        return None
    if isinstance(value, tuple | list):
        return _from_edges if frames.is_edge(value) else None
    if hasattr(type(value), "is_multigraph"):
        return _from_digraphs if value.is_directed() else _from_networkx
    return _from_pyg if not frames.is_frame(value) and pyg.is_data(value) else None


def _is_collection(value: object) -> bool:
    sequence = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    return (sequence or isinstance(value, Iterable)) and getattr(value, "ndim", 1) > 0


def _is_matrix(frame: Any, source: Source) -> bool:
    """A pandas table whose rows are named as its columns are, or a table of two kinds of node."""
    if not hasattr(frame, "iloc") or source.frame_options:
        return False
    are_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    has_named_rows = source.options.two_mode and frame.index.dtype.kind not in "iu"
    is_square = len(frame) == len(frame.columns)
    is_named_alike = is_square and list(map(str, frame.index)) == list(map(str, frame.columns))
    if list(frame.columns) == [0, 1] and not source.options.two_mode:
        # Two unnamed columns are the ends of edges, unless they can only be a matrix's.
        is_named_alike = is_named_alike and are_numbers and not frame.to_numpy().diagonal().any()
    return are_numbers and (has_named_rows or is_named_alike)


def _from_edges(edges: list[Any], source: Source) -> Draft:
    return with_roles(frames.edge_list_draft(edges, source), source)


def _from_pyg(items: list[Any], source: Source) -> Draft:
    return with_roles(pyg.data_draft(items, source), source)


def _from_networkx(graphs: list[Any], source: Source, directed: bool = False) -> Draft:
    from ggen.graphs.networkx import LABEL_ATTRIBUTES, listing

    found = listing(graphs, source.check_columns)
    return with_roles(Draft(direction=Direction.of(directed), **found), source, LABEL_ATTRIBUTES)


def _from_digraphs(graphs: list[Any], source: Source) -> Draft:
    return _from_networkx(graphs, source, directed=True)
