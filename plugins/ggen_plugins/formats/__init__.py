"""The built-in file formats."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

from msgspec import Meta

from ggen import Format, FormatSpec, Holds, Options, facts, hookimpl
from ggen.lazy import imported
from ggen_plugins.formats.listings import listing_formats
from ggen_plugins.formats.tables import table_formats

_STRUCTURE = Holds.UNDIRECTED | Holds.ISOLATED_NODES | Holds.EMPTY_GRAPHS | Holds.SEVERAL_GRAPHS
_ANY_DIRECTION = Holds.DIRECTION | Holds.MUTUAL_DIRECTION
_MATRIX = _STRUCTURE | Holds.DIRECTION | Holds.WEIGHTS
_COMMENTS = r"(?>\s|(?:#|//).*|/\*(?s:.*?)\*/)*+"


class VariableOptions(Options, frozen=True):
    variable: Annotated[
        str | None, Meta(description="The name under which the graphs are saved in the file.")
    ] = None


def _from(read: str, write: str | None) -> Callable[[Any], Format]:
    """A `build` from two names like 'module.function', each imported when it is first called."""

    def call(name: str, *arguments: object, **keywords: object) -> Any:
        return imported(__name__, name)(*arguments, **keywords)

    def build(options: Options) -> Format:
        keywords = {"options": options} if options.__struct_fields__ else {}
        return Format(partial(call, read, **keywords), partial(call, write) if write else None)

    return build


@hookimpl
def ggen_formats() -> Iterator[FormatSpec[Any]]:
    yield FormatSpec(
        name="jsonl",
        summary="JSON Lines, one graph a line: ggen's own format.",
        suffixes=(".jsonl", ".ndjson"),
        signature=r'\s*\{\s*"(n|edges|directed)"\s*:(?!.*"nodes").*\}\s*[\r\n]',
        holds=Holds.EVERYTHING,
        build=_from("jsonl.read", "jsonl.write"),
    )
    yield from _attributed()
    yield from table_formats(_from)
    yield from listing_formats(_from)
    yield from _saved()
    yield from _six_bit()
    yield FormatSpec(
        name="digress",
        summary="The samples that DiGress writes to generated_samples.txt. Not written.",
        signature=rf"{_COMMENTS}[Nn] *= *\d+\s+(?>\w+ *=.*\s+)*+[Xx] *:",
        holds=Holds.NOTHING,
        build=_from("digress.read", None),
    )


def _attributed() -> Iterator[FormatSpec[Any]]:
    yield FormatSpec(
        name="graphml",
        summary="GraphML, as networkx, igraph, Gephi and yEd write it.",
        suffixes=(".graphml", ".graphml.xml", ".graphmlz"),
        signature=r"(?is)\s*(?=<).*<(\w+:)?graphml",
        holds=Holds.EVERYTHING,
        build=_from("graphml.read", "graphml.write"),
    )
    yield FormatSpec(
        name="gml",
        summary="The Graph Modelling Language.",
        suffixes=(".gml",),
        signature=rf"(?i){_COMMENTS}((creator|version)\b[^\r\n]*+\s++)*graph\s*\[",
        holds=Holds.EVERYTHING,
        build=_from("gml.read", "gml.write"),
    )
    yield FormatSpec(
        name="gexf",
        summary="Gephi's exchange format.",
        suffixes=(".gexf",),
        signature=r"(?is)\s*(?=<).*<(\w+:)?gexf",
        holds=Holds.EVERYTHING & ~(Holds.GRAPH_DATA | Holds.CLASSES),
        build=_from("gexf.read", "gexf.write"),
    )
    yield FormatSpec(
        name="dot",
        summary="The language of Graphviz.",
        suffixes=(".dot", ".gv"),
        signature=rf'(?i){_COMMENTS}(strict\s+)?(di)?graph\s*("[^"]*"|\w*)\s*\{{',
        holds=Holds.EVERYTHING,
        build=_from("dot.read", "dot.write"),
    )
    yield FormatSpec(
        name="json",
        summary="Node-link JSON, as networkx, D3 and Cytoscape write it.",
        suffixes=(".json", ".cyjs"),
        signature=r'\s*(\[\s*)?\{\s*"',
        holds=Holds.EVERYTHING,
        build=_from("node_link.read", "node_link.write"),
    )
    yield FormatSpec(
        name="wfformat",
        summary="One workflow in the JSON format of WfCommons.",
        suffixes=(".wfformat.json",),
        needs=(facts.ACYCLIC,),
        holds=Holds.EVERYTHING & ~(Holds.UNDIRECTED | Holds.SEVERAL_GRAPHS | Holds.EMPTY_GRAPHS),
        build=_from("wfformat.read", "wfformat.write"),
    )
    yield FormatSpec(
        name="dax",
        summary="One workflow in the XML of Pegasus. Not written.",
        suffixes=(".dax",),
        signature=r"(?is)\s*(?=<).*<(\w+:)?adag\b",
        holds=Holds.NOTHING,
        build=_from("dax.read", None),
    )


def _saved() -> Iterator[FormatSpec[Any]]:
    """The formats in which programs save their variables."""
    spec = partial(FormatSpec[Any], options=VariableOptions, holds=Holds.NOTHING)
    yield spec(
        name="npy",
        summary="NumPy's file of one adjacency matrix, or of a stack of equal size.",
        suffixes=(".npy",),
        signature=r"\x93NUMPY",
        holds=_MATRIX & ~Holds.EMPTY_GRAPHS,
        build=_from("arrays.read_npy", "arrays.write_npy"),
    )
    yield spec(
        name="npz",
        summary="NumPy's archive of adjacency matrices, SciPy's sparse matrix, or NetGAN's graph.",
        suffixes=(".npz",),
        signature=r"(?s)PK\x03\x04.{1,60}\.npy[\x01\x93]",
        holds=_MATRIX,
        build=_from("arrays.read_npz", "arrays.write_npz"),
    )
    yield spec(
        name="pickle",
        summary="Pickled networkx graphs or matrices, read without running any code. Not written.",
        suffixes=(".pkl", ".pickle", ".gpickle", ".p"),
        signature=r"\x80[\x02-\x05]|\(lp\d+\n",
        build=_from("pickles.read", None),
    )
    yield spec(
        name="torch",
        summary="What torch.save wrote, read without running any code. Not written.",
        suffixes=(".pt", ".pth"),
        signature=r"(?s)PK\x03\x04.{1,300}/data\.pklFB",
        build=_from("pickles.read", None),
    )
    yield spec(
        name="mat",
        summary="Adjacency matrices saved by MATLAB or Octave. Not written.",
        suffixes=(".mat",),
        signature=r"MATLAB \d\.\d MAT-file",
        build=_from("matlab.read", None),
    )


def _six_bit() -> Iterator[FormatSpec[Any]]:
    yield FormatSpec(
        name="graph6",
        summary="nauty's format for undirected graphs, one a line.",
        suffixes=(".g6", ".graph6"),
        signature=r"\s*(>>\w+6<<|(?!\w+\|\w+\s)(?>[:&+]?[?-~]++\s*?([\r\n]++|\Z))++\Z)",
        holds=_STRUCTURE,
        build=_from("graph6.read", "graph6.write_dense"),
    )
    yield FormatSpec(
        name="sparse6",
        summary="nauty's format for sparse undirected graphs, one a line.",
        suffixes=(".s6", ".sparse6"),
        holds=_STRUCTURE,
        build=_from("graph6.read", "graph6.write_sparse"),
    )
    yield FormatSpec(
        name="digraph6",
        summary="nauty's format for directed graphs, one a line.",
        suffixes=(".d6", ".digraph6"),
        holds=_STRUCTURE & ~Holds.UNDIRECTED | _ANY_DIRECTION,
        build=_from("graph6.read", "graph6.write_dense"),
    )
