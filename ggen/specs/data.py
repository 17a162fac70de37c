"""Specs of the sources of graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from ggen.options import OptionsT
from ggen.specs.base import Spec

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.arrays import Bools, Ints
    from ggen.data import Source, Target
    from ggen.graphs import Graphs, Splits


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DatasetSpec(Spec[OptionsT]):
    """`gives` holds the facts of its graphs. With a `priority` above 0 it can be the default."""

    kind = "dataset"
    build: Callable[[OptionsT, Generator], Graphs | Splits]
    parameter: str | None = None
    """For a family of sets: the option that is set to MEMBER when the user writes NAME/MEMBER."""
    downloads: bool = False
    """Whether building it may need the network."""


class Holds(Flag):
    """What a format can store beside the edges of one undirected graph."""

    NOTHING = 0
    UNDIRECTED = auto()
    """Undirected graphs, which some formats for digraphs could store only as mutual pairs."""
    DIRECTION = auto()
    MUTUAL_DIRECTION = auto()
    """The direction of digraphs whose every edge is mutual, which a bare matrix cannot show."""
    NODE_LABELS = auto()
    EDGE_LABELS = auto()
    CLASSES = auto()
    NAMES = auto()
    ISOLATED_NODES = auto()
    EMPTY_GRAPHS = auto()
    SEVERAL_GRAPHS = auto()
    WEIGHTS = auto()
    """One number on every edge, as the column `weight`."""
    NODE_DATA = auto()
    """Named columns on nodes: single numbers, and what the last three flags add."""
    EDGE_DATA = auto()
    GRAPH_DATA = auto()
    CATEGORIES = auto()
    """Columns of texts or of truth values."""
    VECTORS = auto()
    MISSING_VALUES = auto()
    COLUMNS = WEIGHTS | NODE_DATA | EDGE_DATA | GRAPH_DATA | CATEGORIES | VECTORS | MISSING_VALUES
    EVERYTHING = 2**17 - 1
    SOME_NUMBERS = 2**17
    """Numbers under a rule of its own. The writer gets them, and must `lose` what does not fit."""


class Format(NamedTuple):
    """What a `FormatSpec` builds: a reader, and a writer unless the format is only read."""

    read: Callable[[Source], object]
    """Returns or yields `Draft`s, or anything that `ggen.read` takes, such as networkx graphs."""
    write: Callable[[Iterable[Graphs], Target], None] | None = None
    """Gets batches that have lost whatever the format does not hold."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FormatSpec(Spec[OptionsT]):
    """The format with the highest `priority` also reads the files that no other claims."""

    kind = "format"
    build: Callable[[OptionsT], Format]
    suffixes: tuple[str, ...] = ()
    """In lower case and with the dot. The first is given to the files of a written folder."""
    signature: str | None = None
    """A regular expression for the start of a file whose suffix does not tell its format."""
    members: tuple[str, ...] = ()
    """For a format that is a folder: patterns of its file names. The first identifies it."""
    holds: Holds = Holds.EVERYTHING & ~Holds.COLUMNS
    stands_in_for: tuple[str, ...] = ()
    """Formats in whose place it writes the graphs of the domain that it `needs`."""


class Domain(NamedTuple):
    """What a `DomainSpec` builds: how its graphs are read, told apart and drawn."""

    read: Callable[[Sequence[str], Mapping[str, Any], Source, Sequence[int] | None], Graphs]
    """From a text for each graph, the graphs' other columns, and their lines in the file."""
    twin_classes: Callable[[Graphs], Ints]
    """Numbers from 0, in order of first appearance, that are equal for the same thing."""
    has_twin: Callable[[Graphs, Graphs], Bools]
    """Which of the first graphs are the same thing as one of the second."""
    depict: Callable[[Graphs, int], tuple[bytes, str] | None]
    """One graph as a PNG so many pixels square, and a caption. None draws it as any graph."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DomainSpec(Spec[OptionsT]):
    """A kind of graph with a notation, a sameness and a picture of its own, such as molecules.

    Its name is a fact of the graphs that it recognises, which other specs can list in `needs`.
    """

    kind = "domain"
    build: Callable[[OptionsT], Domain]
    recognises: Callable[[Graphs], bool]
    """It is asked about all sets of graphs, so it must be quick."""
    examples: tuple[str, ...]
    """A few graphs in its notation, on which the contract kit checks the specs that need it."""
    column: str | None = None
    """A regular expression for the name of a table's column in its notation."""
    text: str | None = None
    """One for a text that is plainly in its notation, by which a column of any name is found."""
    own_columns: tuple[str, ...] = ()
    """Graph columns that are part of what a graph is, so that scores always get them."""
