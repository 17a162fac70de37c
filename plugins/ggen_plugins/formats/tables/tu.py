"""The TUDataset layout: NAME_A.txt lists edges, NAME_graph_indicator.txt each node's graph."""

import re
from collections.abc import Iterable
from contextlib import ExitStack

import msgspec
import numpy as np

from ggen.arrays import Ints
from ggen.data import Direction, Draft, Source, Target
from ggen.data.locating import plain_name
from ggen.graphs import Graphs, Labels
from ggen.specs.data import Holds
from ggen_plugins.formats.tables.cells import SPACE, Rows, read_rows

_INDICATOR = "_graph_indicator.txt"
_LABEL_FILES = {
    "node_labels": (Holds.NODE_LABELS, "node_labels"),
    "edge_labels": (Holds.EDGE_LABELS, "edge_labels"),
    "graph_labels": (Holds.CLASSES, "classes"),
}


def read(source: Source) -> Draft:
    paths = {plain_name(path): path for path in source.path.iterdir() if path.name[0] != "."}
    sets = sorted(name.removesuffix(_INDICATOR) for name in paths if name.endswith(_INDICATOR))
    if len(sets) > 1:
        raise source.error(f"this folder holds several TU sets: {', '.join(sets)}. Keep one")
    files = {
        name.removeprefix(f"{sets[0]}_").removesuffix(".txt"): source.beside(path)
        for name, path in paths.items()
    }
    if "a" not in files:
        raise source.error("the file of edges, ending in _A.txt, is missing")
    if files.keys() & {"node_attributes", "edge_attributes", "graph_attributes"}:
        source.note("The files of continuous attributes are ignored.")
    graph_of_node = _graph_of_node(files["graph_indicator"])
    ends = _edges(files["a"], graph_of_node)
    sizes = np.bincount(graph_of_node)
    counts = {
        "node_labels": len(graph_of_node),
        "edge_labels": len(ends),
        "graph_labels": len(sizes),
    }
    node_labels, edge_labels, classes = (
        _labels(files[name], count) if name in files else None for name, count in counts.items()
    )
    # The nodes of a graph are nearly always, but need not be, next to each other.
    order = graph_of_node.argsort(kind="stable")
    sources, targets = order.argsort()[ends].T
    node_labels = node_labels and node_labels[order]
    return Draft(sizes, sources, targets, Direction.MATRIX, node_labels, edge_labels, classes)


def _rows(source: Source, width: int) -> Rows:
    rows = read_rows(source, "," if "," in source.text else SPACE)
    rows.refuse(
        rows.widths != width, f"expected {('one number', 'two numbers')[width - 1]}, not {{row}}"
    )
    return rows


def _graph_of_node(source: Source) -> Ints:
    rows = _rows(source, 1)
    numbers = rows.integers(0).ravel()
    cause = "graphs are numbered 1, 2, 3 without a gap, which rules out {row}"
    rows.refuse((numbers < 1) | (numbers > len(np.unique(numbers))), cause)
    return numbers - 1


def _edges(source: Source, graph_of_node: Ints) -> Ints:
    rows = _rows(source, 2)
    ends = rows.integers(0, 1) - 1
    outside = (ends < 0) | (ends >= len(graph_of_node))
    rows.refuse(outside, f"the edge {{row}} names a node outside 1 to {len(graph_of_node):,}")
    graphs = graph_of_node[ends]
    rows.refuse(graphs[:, 0] != graphs[:, 1], "the edge {row} joins two different graphs")
    return ends


def _labels(source: Source, count: int) -> Labels:
    """Each line is one label. One that is no plain word is written as a JSON string."""
    lines = Labels.of(filter(None, map(str.strip, source.text.split("\n"))))
    if len(lines.codes) != count:
        raise source.error(f"there are {len(lines.codes):,} labels where {count:,} are needed")
    try:
        texts = [msgspec.json.decode(t, type=str) if t[0] == '"' else t for t in lines.vocabulary]
    except msgspec.DecodeError as error:
        raise source.error(f"a label in quotes is malformed ({error})") from None
    return Labels.of(texts)[lines.codes]


def write(batches: Iterable[Graphs], target: Target) -> None:
    name = re.sub(r"^[._~]+", "", target.path.resolve().name)
    labelled = {file: field for file, (used, field) in _LABEL_FILES.items() if used in target.uses}
    with ExitStack() as stack:
        streams = {
            part: stack.enter_context(target.open(f"{name}_{part}.txt"))
            for part in ("A", "graph_indicator", *labelled)
        }
        nodes = graphs = 1
        for batch in target.with_same_labels(batches):
            tails, heads = (batch.sources + nodes).tolist(), (batch.indices + nodes).tolist()
            lines = {
                "A": [f"{tail}, {head}" for tail, head in zip(tails, heads, strict=True)],
                "graph_indicator": list(map(str, (batch.graph_of_node + graphs).tolist())),
            }
            for part, field in labelled.items():
                labels = getattr(batch, field)
                lines[part] = Labels(labels.codes, tuple(map(_line, labels.vocabulary))).texts()
            for part, texts in lines.items():
                streams[part].write("\n".join([*texts, ""]).encode())
            nodes, graphs = nodes + batch.node_count, graphs + len(batch)


def _line(label: str) -> str:
    return label if re.fullmatch(r"[\w.+-]+", label) else msgspec.json.encode(label).decode()
