"""Reading graphs from any source."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from ggen._support import seeds
from ggen._support.notes import caution, note, warn
from ggen._support.text import counted
from ggen.data.cutting import cut, cut_apart
from ggen.data.locating import InputFile, Inputs, by_signature, located
from ggen.data.normalising import Piece, normalise
from ggen.data.objects import parts_of
from ggen.data.roles import check_roles
from ggen.data.source import NONE, Source
from ggen.errors import GgenError
from ggen.graphs import Graphs, Splits


class Reading(NamedTuple):
    """The graphs of one source, and what was assumed or lost on the way."""

    splits: Splits
    source: Source
    kinds: list[str]
    """The names of the formats that were read, or of the data set."""

    @property
    def removals(self) -> list[str]:
        """Clauses for what the input has and the graphs lack."""
        findings = self.source.findings
        removed = [f"removed {findings.removed}"] if findings.removed else []
        return removed + [f"left out {what}" for what in findings.losses]

    @property
    def losses(self) -> list[str]:
        """What a file with these graphs would lack, although the user did not ask for that."""
        findings = self.source.findings
        parts = [name for name, part in self.splits._asdict().items() if part]
        split = f"the split into {' and '.join(parts)} (-o data.split=NAME picks one part)"
        return [*findings.unkept, *findings.losses, *[split] * (len(parts) > 1)]

    @property
    def passed_over(self) -> list[str]:
        """What the source holds beside its `losses`: remarks, and what the user leaves out."""
        options = self.source.options
        labels = (options.node_label, options.edge_label, options.graph_class, options.node_name)
        is_part = options.columns is not None or options.split or options.cut not in (None, "whole")
        leaves_out = NONE in labels or options.node_name or options.isolated == "drop"
        asked = ["what the options leave out"] if is_part or leaves_out else []
        return [*asked, *self.source.findings.passed_over]

    def tell(self) -> Splits:
        for message, assumed in self.source.findings.notes.items():
            (caution if assumed else note)(f"{self.source.path}: {message}")
        for clause in self.removals:
            caution(f"{self.source.path}: {clause}.", loss=True)
        return self.splits


def read(
    source: object,
    *,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Graphs:
    """Read graphs from a data set's name, a file, a folder or Python objects.

    What was assumed or left out is told as a `GgenWarning`.

    Args:
        source: A name or a path; or networkx graphs, adjacency matrices, PyTorch Geometric data,
            data frames or lists of edges, alone or in a list.
        format: The name of a format, where the suffix or the content does not tell it.
        directed: True reads edges as directed where the source states no direction. False
            ignores all directions.
        encoding: That of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
        options: Those of `-o data.KEY=VALUE`, with or without the prefix.
        seed: For a data set that is drawn at random, and for cutting subgraphs.

    Returns:
        All graphs as one `Graphs`, with the parts of any split one after the other.

    Example:
        >>> ggen.read([nx.path_graph(3), nx.cycle_graph(4)])
        <Graphs: 2 undirected graphs, 7 nodes, 6 edges>
        >>> ggen.read([("load", "fit"), ("fit", "plot")], directed=True)[0].edges
        OutEdgeView([('load', 'fit'), ('fit', 'plot')])
    """
    if isinstance(source, Graphs) and directed in (None, source.directed) and not options:
        return source
    return load(source, format, directed, encoding, options, seed).tell().merged()


def read_splits(
    source: object,
    *,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    assume_directed: bool = False,
    held_out: float = 0.0,
    takes_one: bool = False,
) -> Splits:
    """Graphs to train on, as `read` finds them. Without a split of their own, all are `train`.

    But where subgraphs are cut, the share `held_out` of them is `test`, from a region of its own.
    A single graph is refused unless the caller `takes_one`.
    """
    reading = load(
        source, format, directed, encoding, options, seed, assume_directed, held_out=held_out
    )
    splits, origin = reading.tell(), reading.source
    train = splits.train
    if not train.node_count:
        raise origin.error("there are no graphs to train on" + (" but empty ones" * bool(train)))
    if len(train) == 1 and origin.options.cut is None and not takes_one:
        if splits.val is None and splits.test is None:
            raise origin.error(_single_graph_advice(train, assume_directed))
        warn(f"{origin.path}: the training split is one graph; -o data.cut=ego cuts it into many.")
    return splits


def _single_graph_advice(graph: Graphs, is_for_dags: bool) -> str:
    advice = (
        f"this is a single graph of {counted(graph.node_count, 'node')}, and the model needs many. "
        "Name no model, orderer or codec to get networks like it as a whole, or cut subgraphs "
        "from it with -o data.cut=ego or -o data.cut=walk. If a column tells several graphs "
        "apart, name it with -o data.graph=COLUMN. To train the model on the one graph as it "
        "is, give -o data.cut=whole"
    )
    if is_for_dags and graph.directed:
        from ggen.graphs.algorithms.structure import describe_cycle, is_acyclic

        if not is_acyclic(graph).all():
            cycle = describe_cycle(graph)
            return (
                f"{cycle}, so it has no topological order; choose another orderer. Also, {advice}"
            )
    return advice


def load(
    value: object,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    assume_directed: bool = False,
    *,
    for_losses: bool = False,
    held_out: float = 0.0,
) -> Reading:
    """Read, and return what there is to tell instead of telling it.

    The result's `losses` are complete only `for_losses`.
    """
    with located(value, format, encoding, options or {}) as inputs:
        source = inputs.source
        source.findings.counts_opposites = for_losses
        if inputs.dataset is not None:
            value = inputs.dataset.build(
                inputs.options[inputs.dataset.name], seeds.stream(seed, "data")
            )
        with _no_cycle_collection():
            pieces = _read_files(inputs) if inputs.files else parts_of(value, source)
    parts = _split_as_asked(normalise(pieces, source, directed, assume_directed), source)
    check_roles(parts.values(), source)
    if source.options.cut not in (None, "whole"):
        parts = _cut_parts(parts, source, held_out, seed)
    if not any(parts.values()):
        source.note("There are no graphs in this.")
    kept = {name: graphs for name, graphs in parts.items() if len(graphs) or name == "train"}
    return Reading(Splits(**kept), source, list(inputs.options))


def _cut_parts(
    parts: dict[str, Graphs], source: Source, held_out: float, seed: int
) -> dict[str, Graphs]:
    result: dict[str, Graphs] = {}
    for name, graphs in parts.items():
        rng = seeds.stream(seed, f"cut {name}")
        if name == "train" and held_out and graphs.node_count and not parts.get("test"):
            result |= cut_apart(graphs, held_out, source, rng)
        elif name not in result:
            result[name] = cut(graphs, source, rng)
    return result


def _split_as_asked(parts: dict[str, Graphs], source: Source) -> dict[str, Graphs]:
    if (split := source.options.split) is None:
        return parts
    if len(parts) == 1:
        source.note("The option data.split does not apply, since this has no split of its own.")
        return parts
    if split not in parts:
        raise source.error(f"there is no {split} split, only {' and '.join(parts)}")
    return {"train": parts[split]}


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """Parsers make millions of small containers and no cycles; searching them doubles the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _read_files(inputs: Inputs) -> dict[str, list[Piece]]:
    pieces: dict[str, list[Piece]] = {"train": []}
    for file in inputs.files:
        source, spec, split = file
        read, write = spec.build(inputs.options[spec.name])
        if write is None:
            source.pass_over(f"its format, '{spec.name}', which ggen does not write")
        try:
            parts = parts_of(read(source), source)
        except GgenError as error:
            raise GgenError(f"{error.with_flags}{_other_format(file)}") from None
        if len(parts) > 1 and len(inputs.files) > 1:
            raise source.error("this file has a split of its own. Read it by itself")
        for name, part in parts.items():
            pieces.setdefault(split if name == "train" else name, []).extend(part)
        source.release()
    return pieces


def _other_format(file: InputFile) -> str:
    """A hint for a file whose suffix has led to the wrong reader."""
    if not file.source.path.is_file():
        return ""
    try:
        # Without a signature of its own, any text may be the format's. A pickle is not.
        if not file.spec.signature and not file.source.data.startswith(b"\x80"):
            return ""
        names = [spec.name for spec in by_signature(file.source)]
    except GgenError:
        return ""
    if not names or file.spec.name in names:
        return ""
    return f" Its content looks like {names[0]}: give --format {names[0]}."
