"""The built-in file formats."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from ggen import FormatSpec, Options, hookimpl
from ggen.specs.data import Format, Holds

_STRUCTURE = Holds.UNDIRECTED | Holds.ISOLATED_NODES | Holds.EMPTY_GRAPHS | Holds.SEVERAL_GRAPHS
_ANY_DIRECTION = Holds.DIRECTION | Holds.MUTUAL_DIRECTION


def _from(module: str, read: str = "read", write: str | None = "write") -> Callable[[Any], Format]:
    """A `build` that imports the module only then. A reader with options gets them by keyword."""

    def build(options: Options) -> Format:
        functions = vars(import_module(f"{__name__}.{module}"))
        keywords = {"options": options} if options.__struct_fields__ else {}
        return Format(partial(functions[read], **keywords), functions[write] if write else None)

    return build


@hookimpl
def ggen_formats() -> Iterator[FormatSpec[Any]]:
    yield FormatSpec(
        name="jsonl",
        summary="JSON Lines, one graph a line: ggen's own format.",
        suffixes=(".jsonl", ".ndjson"),
        build=_from("jsonl"),
    )
    yield FormatSpec(
        name="graph6",
        summary="nauty's format for undirected graphs, one a line.",
        suffixes=(".g6", ".graph6"),
        signature=r"\s*(>>(graph6|sparse6|digraph6)<<|[:&]?[?-z|-~][?-~]*(\s*\Z|[\r\n]+[:&]?[?-~]+([\r\n]|\Z)))",
        holds=_STRUCTURE,
        build=_from("graph6", write="write_graph6"),
    )
    yield FormatSpec(
        name="sparse6",
        summary="nauty's format for sparse undirected graphs, one a line.",
        suffixes=(".s6", ".sparse6"),
        holds=_STRUCTURE,
        build=_from("graph6", write="write_sparse6"),
    )
    yield FormatSpec(
        name="digraph6",
        summary="nauty's format for directed graphs, one a line.",
        suffixes=(".d6", ".digraph6"),
        holds=_STRUCTURE & ~Holds.UNDIRECTED | _ANY_DIRECTION,
        build=_from("graph6", write="write_digraph6"),
    )
