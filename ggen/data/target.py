"""What a writer is given: the place to write to, and graphs without what it cannot store."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ggen._support.files import replacing
from ggen._support.notes import caution, note
from ggen._support.text import printable
from ggen.data import limits
from ggen.data.archives import COMPRESSIONS
from ggen.data.normalising import has_an_edge
from ggen.errors import GgenError
from ggen.graphs import LEVELS, WEIGHT, Field, Graphs, Schema
from ggen.options import Options
from ggen.registry import plugins
from ggen.specs import FormatSpec, Holds

_WORDS = {
    Holds.UNDIRECTED: "undirected edges other than as mutual pairs",
    Holds.DIRECTION: "the direction of edges",
    Holds.MUTUAL_DIRECTION: "the direction of graphs whose every edge is mutual",
    Holds.NODE_LABELS: "node labels",
    Holds.EDGE_LABELS: "edge labels",
    Holds.CLASSES: "graph classes",
    Holds.ISOLATED_NODES: "isolated nodes",
    Holds.EMPTY_GRAPHS: "graphs without nodes",
}
_FIELDS = {
    Holds.NODE_LABELS: "node_labels",
    Holds.EDGE_LABELS: "edge_labels",
    Holds.CLASSES: "classes",
    Holds.NAMES: "names",
}
_DATA = {"node": Holds.NODE_DATA, "edge": Holds.EDGE_DATA, "graph": Holds.GRAPH_DATA}


@dataclass(frozen=True)
class Target:
    """One file or folder that is being written. It appears only once it is whole."""

    path: Path
    """As the user gave it."""
    uses: Holds
    """What the first batch has, which settles a header; and whether there are several graphs."""
    staged: Path
    """Where the file or the folder is made."""
    schema: Schema
    """The named columns of the first batch."""
    lose: Callable[[str], None]
    """For what the format cannot hold though `Holds` has no flag for it, as in 'weights of 0'.

    It raises unless the user has allowed losses. If it returns, write the rest.
    """
    force: bool = True
    """Whether to replace a file that another writer has made meanwhile."""
    is_stream: bool = False
    """The batches are made as they are asked for, as samples are, so the writer holds that up."""

    @contextmanager
    def open(self, member: str = "") -> Iterator[BinaryIO]:
        """The file, or one member of a format that is a folder. Its suffix may compress it."""
        path = self.staged / member
        with replacing(path, self.force) as stream:
            if not (compression := COMPRESSIONS.get(path.suffix.lower())):
                yield stream
                return
            with compression.opened(stream, "wb") as compressed:
                yield compressed

    def write_text(self, parts: Iterable[str]) -> None:
        """Write the whole file as UTF-8."""
        with self.open() as stream:
            text = io.TextIOWrapper(stream, "utf-8", newline="")
            try:
                text.writelines(parts)
            finally:
                text.detach()

    def with_same_labels(self, batches: Iterable[Graphs]) -> Iterator[Graphs]:
        """For a format with a header: the batches, which must have the columns that it names."""
        kinds = Holds.NODE_LABELS | Holds.EDGE_LABELS | Holds.CLASSES
        for batch in batches:
            if uses(batch) & kinds != self.uses & kinds or batch.schema != self.schema:
                raise self.error("the batches differ in their labels or columns. Write .jsonl")
            yield batch

    def check_dense(self, size: int) -> None:
        """Refuse to write so many bytes of matrices that they could not be read again."""
        if size > limits.MAX_BYTES:
            raise self.error(
                "these graphs are too large for a format that stores every pair of nodes. "
                "Write .jsonl, .s6 or .mtx"
            )

    def note_if_several(self) -> None:
        if Holds.SEVERAL_GRAPHS in self.uses:
            note(
                f"{self.path}: other programs expect one graph in such a file. For them, write a "
                "folder of files: end the path with a slash and name the format."
            )

    def error(self, cause: str) -> GgenError:
        """The error to raise, which names the file."""
        return GgenError(f"{self.path}: {printable(cause)}.")


def _can_hold(holds: Holds, field: Field, graphs: Graphs) -> bool:
    column = getattr(graphs, LEVELS[field.level].data)[field.name]
    needs = _DATA[field.level]
    if field.kind in ("category", "boolean"):
        needs |= Holds.CATEGORIES
    if field.width:
        needs |= Holds.VECTORS
    if not column.present.all() or (field.width and column.gaps.any()):
        needs |= Holds.MISSING_VALUES
    if Holds.SOME_NUMBERS in holds and not needs & (Holds.CATEGORIES | Holds.MISSING_VALUES):
        return not field.is_identifier
    is_weight = needs == Holds.EDGE_DATA and field.name == WEIGHT
    return needs in holds or (is_weight and Holds.WEIGHTS in holds)


def uses(graphs: Graphs) -> Holds:
    """What a format must hold to store this batch, apart from its number of graphs."""
    result = Holds.DIRECTION if graphs.directed else Holds.UNDIRECTED
    for feature, field in _FIELDS.items():
        if getattr(graphs, field) is not None:
            result |= feature
    if not has_an_edge(graphs).all():
        result |= Holds.ISOLATED_NODES
    if not graphs.sizes.all():
        result |= Holds.EMPTY_GRAPHS
    return result


class Losses:
    """Watches the batches on their way into one file or folder."""

    def __init__(self, spec: FormatSpec[Any], path: Path, lossy: bool, in_place: bool) -> None:
        self._spec, self._path, self._lossy, self._in_place = spec, path, lossy, in_place
        self._lost: dict[str, None] = {}
        self._unnamed: dict[str, None] = {}

    def reduce(self, batches: Iterable[Graphs]) -> Iterator[Graphs]:
        holds = self._spec.holds
        all_mutual = Holds.MUTUAL_DIRECTION not in holds and Holds.DIRECTION in holds
        directions = set()
        for batch in batches:
            directions.add(batch.directed)
            if len(directions) > 1:
                raise GgenError("Directed and undirected graphs cannot be in one set.")
            all_mutual = all_mutual and batch.directed and batch.has_the_edges_of(batch.reversed)
            lost = uses(batch) & ~holds
            self._record(lost)
            kept = [field for field in batch.schema if _can_hold(holds, field, batch)]
            dropped = [field for field in batch.schema if field not in kept]
            if any(field.is_identifier for field in dropped):
                self._unname("graph identifiers")
            if words := [str(field) for field in dropped if not field.is_identifier]:
                self.lose("the " + ", ".join(words))
            yield _without(batch.with_columns(kept), lost)
        if all_mutual and directions:
            self._record(Holds.MUTUAL_DIRECTION)

    def tell(self) -> None:
        start = f"{self._path}: the format '{self._spec.name}'"
        if self._lost:
            caution(f"{start} did not keep {' or '.join(self._lost)}.", loss=True)
        if self._unnamed:
            caution(f"{start} has numbers for {' and '.join(self._unnamed)}.")

    def lose(self, words: str) -> None:
        self._lost[printable(words)] = None
        if self._in_place:
            raise in_place_error(self._path, words)
        if not self._lossy:
            raise GgenError(
                f"{self._path}: the format '{self._spec.name}' cannot hold {printable(words)}. "
                f"Write one that can ({_richer(self._spec)}), or give --lossy to do without."
            )

    def _unname(self, words: str) -> None:
        if self._in_place:
            raise in_place_error(self._path, words)
        self._unnamed[words] = None

    def _record(self, lost: Holds) -> None:
        if Holds.NAMES in lost:
            self._unname("node names")
        if words := _in_words(lost):
            self.lose(words)


def _richer(spec: FormatSpec[Any]) -> str:
    """Formats that hold everything, and a folder of the same family, as there is for tables."""
    specs = plugins().all(FormatSpec)
    ways = [s.suffixes[0] for s in specs if s.holds == Holds.EVERYTHING and s.suffixes][:3]
    family = (s for s in specs if s.options is spec.options is not Options and s is not spec)
    ways += [f"a folder in the format '{s.name}'" for s in family if s.members and s.holds][:1]
    return ", ".join(ways)


def in_place_error(path: Path, lost: str) -> GgenError:
    """For a file that is its own input, and would lose something by being rewritten."""
    return GgenError(
        f"{path}: rewriting this file would lose {lost}. Even --lossy does not allow that in "
        "place; write another file."
    )


def _in_words(features: Holds) -> str:
    return " or ".join(words for feature, words in _WORDS.items() if feature in features)


def _without(graphs: Graphs, lost: Holds) -> Graphs:
    """Isolated nodes stay, since a format that cannot hold them has nowhere to write them."""
    if not lost:
        return graphs
    graphs = graphs.without(*(field for feature, field in _FIELDS.items() if feature in lost))
    if Holds.EMPTY_GRAPHS in lost:
        graphs = graphs.take(np.flatnonzero(graphs.sizes))
    if Holds.UNDIRECTED in lost:
        return replace(graphs, directed=True)
    return graphs.undirected if Holds.DIRECTION in lost else graphs
