"""Writes edge lists, tables and matrices as text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from ggen.data import PlainGraph, Target, plain_graphs
from ggen.data.export import dense_matrices
from ggen.graphs import Graphs
from ggen.specs.data import Holds
from ggen_plugins.formats.tables.coding import FORMULA
from ggen_plugins.formats.texts import spellable

_CONTROL = re.compile("[\0\t\r]|^\ufeff")
_NEEDS_QUOTES = re.compile(r'[\s,;|"]|^[#%`{]')


def write_edges(batches: Iterable[Graphs], target: Target) -> None:
    """Without a header if there is one graph, so that `networkx.read_edgelist` reads it."""

    def lines() -> Iterator[str]:
        yield f"# {'Directed' if Holds.DIRECTION in target.uses else 'Undirected'} graph\n"
        several = Holds.SEVERAL_GRAPHS in target.uses
        yield "graph source target\n" if several else "# source target\n"
        for number, graph in _graphs(batches, target):
            names, start = list(map(_cell, graph.node_names())), f"{number} " * several
            yield "".join([f"{start}{names[tail]} {names[head]}\n" for tail, head in graph.edges])

    target.write_text(lines())


def write_csv(batches: Iterable[Graphs], target: Target, separator: str = ",") -> None:
    with target.open() as stream:
        stream.write(_edge_header(target.uses, separator))
        for number, graph in _graphs(batches, target):
            stream.write(_edge_rows(number, graph, target.uses, separator))


def write_tsv(batches: Iterable[Graphs], target: Target) -> None:
    write_csv(batches, target, "\t")


def write_folder(batches: Iterable[Graphs], target: Target) -> None:
    uses, edge_uses = target.uses, target.uses & ~Holds.CLASSES
    with target.open("nodes.csv") as nodes, target.open("edges.csv") as edges:
        nodes.write(
            ",".join(_node_cells(uses, "graph", "id", "node_label", "graph_class")).encode() + b"\n"
        )
        for number, graph in _graphs(batches, target):
            if number == 1:
                # There may never be an edge to tell the direction.
                edges.write(b"# Directed graph\n" * (graph.directed and not graph.edges))
                edges.write(_edge_header(edge_uses, ","))
            names, graph_class = graph.node_names(), _cell(graph.graph_class)
            rows = (
                _node_cells(uses, str(number), _cell(names[node]), _cell(label), graph_class)
                for node, label in graph.labelled_nodes()
            )
            nodes.write("".join([",".join(row) + "\n" for row in rows]).encode())
            edges.write(_edge_rows(number, graph, edge_uses, ","))


def write_matrix(batches: Iterable[Graphs], target: Target) -> None:
    def lines() -> Iterator[str]:
        for graph in _spellable(batches, target):
            target.check_dense(2 * graph.node_count**2)
            names = list(map(_cell, graph.node_names().tolist()))
            yield ",".join(["", *names]) + "\n"
            cells = np.full((len(names), 2), ord(","), np.uint8)
            for name, row in zip(names, next(dense_matrices(graph, np.uint8)), strict=True):
                cells[:, 1] = row + ord("0")
                yield f"{name}{cells.tobytes().decode()}\n"

    target.write_text(lines())


def _node_cells(uses: Holds, graph: str, name: str, label: str, graph_class: str) -> list[str]:
    cells = [graph] * (Holds.SEVERAL_GRAPHS in uses) + [name]
    return cells + [label] * (Holds.NODE_LABELS in uses) + [graph_class] * (Holds.CLASSES in uses)


def _edge_header(uses: Holds, separator: str) -> bytes:
    names = ["graph"] * (Holds.SEVERAL_GRAPHS in uses) + ["source", "target", "type"]
    names += ["edge_label"] * (Holds.EDGE_LABELS in uses) + ["graph_class"] * (
        Holds.CLASSES in uses
    )
    return f"{separator.join(names)}\n".encode()


def _edge_rows(number: int, graph: PlainGraph, uses: Holds, separator: str) -> bytes:
    names = [_cell(name) + separator for name in graph.node_names()]
    start = f"{number}{separator}" * (Holds.SEVERAL_GRAPHS in uses)
    kind = "Directed" if graph.directed else "Undirected"
    end = (separator + _cell(graph.graph_class)) * (Holds.CLASSES in uses) + "\n"
    rests = {
        label: kind + (separator + _cell(label)) * (Holds.EDGE_LABELS in uses) + end
        for label in {None, *(graph.edge_labels or ())}
    }
    rows = [
        f"{start}{names[u]}{names[v]}{rests[label]}" for (u, v), label in graph.labelled_edges()
    ]
    return "".join(rows).encode()


@lru_cache(maxsize=4096)
def _cell(text: str | None) -> str:
    if text is None or text.isalnum():
        return text or ""
    text = "'" * bool(FORMULA.match(text)) + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _graphs(batches: Iterable[Graphs], target: Target) -> Iterator[tuple[int, PlainGraph]]:
    return enumerate(plain_graphs(target.with_same_labels(_spellable(batches, target))), 1)


def _spellable(batches: Iterable[Graphs], target: Target) -> Iterator[Graphs]:
    def is_unfit(text: str) -> bool:
        is_tidy = text == text.strip() != "" and unicodedata.is_normalized("NFC", text)
        return not is_tidy or bool(_CONTROL.search(text))

    why = "since reading a table tidies its cells"
    return spellable(batches, target, is_unfit, why)
