"""Formats that list nodes and edges line by line, each under rules of its own."""

from collections.abc import Callable, Iterator
from typing import Any

from ggen import FormatSpec, Holds
from ggen_plugins.formats.tables import TableOptions

_ONE_GRAPH = Holds.UNDIRECTED | Holds.ISOLATED_NODES | Holds.WEIGHTS
_ANY_DIRECTION = Holds.DIRECTION | Holds.MUTUAL_DIRECTION
_COMMENTS = r"(?>\s|[%#][^\r\n]*+)*+"
_ONLY_READ = {
    "adjlist": ("An adjacency list: a node and then its neighbours.", ".adjlist", None),
    "sif": ("Cytoscape's simple interaction format.", ".sif", None),
    "gdf": ("The node and edge tables of GUESS and Gephi.", ".gdf", r"(?i)\s*nodedef\s*>"),
    "tgf": ("The Trivial Graph Format.", ".tgf", None),
    "lgl": ("The Large Graph Layout format.", ".lgl", None),
    "dimacs": (
        "The graphs of the DIMACS and PACE challenges.",
        ".dimacs .col .clq .gr .max .min",
        r"(?>\s|(?:[%#]|c\b)[^\r\n]*+)*+(?:p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+\s)",
    ),
    "gspan": (
        "gSpan's labelled graphs, in lines of t, v and e.",
        ".gspan .lg",
        rf"{_COMMENTS}t[ \t]+(#[ \t]*\S+[^\r\n]*+|\d+[ \t]+\d+)\s+v[ \t]+\d",
    ),
    "rudy": ("Numbered edges below a line that counts the nodes and edges.", ".rudy", None),
    "dgcnn": ("The text sets of DGCNN and GIN.", "", None),
}
_READERS = {"dimacs": "tagged", "gspan": "tagged", "rudy": "counted", "dgcnn": "counted"}


def listing_formats(lazily: Callable[[str, str | None], Any]) -> Iterator[FormatSpec[Any]]:
    """`lazily` makes a `build` from the names of a reader and a writer."""
    yield FormatSpec(
        name="pajek",
        summary="Pajek's networks and project files.",
        suffixes=(".net", ".paj", ".pajek"),
        signature=rf"(?i){_COMMENTS}\*(vertices[ \t]+\d|network\b)",
        holds=Holds.EVERYTHING & ~(Holds.SEVERAL_GRAPHS | Holds.GRAPH_DATA | Holds.CLASSES),
        build=lazily("listings.pajek.read", "listings.pajek.write"),
    )
    yield FormatSpec(
        name="metis",
        summary="The graph files of METIS: the neighbours of each node on a line.",
        suffixes=(".metis", ".graph", ".mgraph"),
        holds=Holds.UNDIRECTED | Holds.ISOLATED_NODES | Holds.SOME_NUMBERS,
        build=lazily("listings.counted.read_metis", "listings.counted.write_metis"),
    )
    yield FormatSpec(
        name="mtx",
        summary="One adjacency matrix in the Matrix Market format.",
        suffixes=(".mtx", ".mm"),
        signature=r"(?i)\s*%%?MatrixMarket",
        holds=_ONE_GRAPH | _ANY_DIRECTION | Holds.EMPTY_GRAPHS,
        build=lazily("listings.matrix_market.read", "listings.matrix_market.write"),
    )
    yield FormatSpec(
        name="tu",
        summary="A folder in the layout of the TUDataset collection.",
        members=(
            "*_graph_indicator.txt",
            "*_A.txt",
            *(f"*_{level}_labels.txt" for level in ("node", "edge", "graph")),
            *(f"*_{level}_attributes.txt" for level in ("node", "edge", "graph")),
            "*_attribute_names.json",
        ),
        holds=Holds.EVERYTHING
        & ~(Holds.MUTUAL_DIRECTION | Holds.NAMES | Holds.EMPTY_GRAPHS | Holds.CATEGORIES),
        build=lazily("listings.folders.read_tu", "listings.folders.write_tu"),
    )
    yield FormatSpec(
        name="konect",
        summary="The edge lists of the KONECT collection, named out.*. Not written.",
        signature=r"\s*%[ \t]*(sym|asym|bip)\b",
        options=TableOptions,
        holds=Holds.NOTHING,
        build=lazily("tables.readers.read", None),
    )
    yield FormatSpec(
        name="ogb",
        summary="A folder of the Open Graph Benchmark. Not written.",
        members=("num-edge-list.csv",),
        holds=Holds.NOTHING,
        build=lazily("listings.folders.read_ogb", None),
    )
    for name, (summary, suffixes, signature) in _ONLY_READ.items():
        yield FormatSpec(
            name=name,
            summary=f"{summary} Not written.",
            suffixes=tuple(suffixes.split()),
            signature=signature,
            holds=Holds.NOTHING,
            build=lazily(f"listings.{_READERS.get(name, 'named')}.read_{name}", None),
        )
