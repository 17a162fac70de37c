"""Writing graphs to a file or a folder, batch by batch."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np

from ggen._support.files import refuse_existing, replacing_folder
from ggen._support.notes import caution, quietly
from ggen._support.text import quoted
from ggen.data.domains import domain_of
from ggen.data.export import one_by_one
from ggen.data.locating import format_by_suffix, plain_name, refuse_lacking_format
from ggen.data.paths import member_name, protect_inputs, refuse_other_files
from ggen.data.reading import load
from ggen.data.source import Source
from ggen.data.target import Losses, Target, in_place_error, uses
from ggen.errors import GgenError, unknown
from ggen.graphs import Graphs
from ggen.registry import plugins
from ggen.specs import DomainSpec, FormatSpec
from ggen.specs.data import Holds

PathName: TypeAlias = str | os.PathLike[str]
# Writers work on Python values, so a large set goes to them in portions of about this size.
_PORTION_ITEMS = 200_000
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//|%(?!%?MatrixMarket)).*|<!--[^>]*|(?<![\w/])/\*[^*]*")
_WORD = re.compile(r"\w+")


def write(
    graphs: object,
    path: PathName,
    *,
    format: str | None = None,
    lossy: bool = False,
    force: bool = False,
) -> None:
    """Write graphs to a file, or to a folder with a file for each.

    Args:
        graphs: Anything that `read` takes.
        path: Its suffix tells the format, and `.gz`, `.bz2` or `.xz` compresses. One that ends in
            a slash becomes a folder.
        format: The name of a format, where the suffix does not tell it.
        lossy: Allow the file to lack something. Without it, whatever the format cannot hold or
            reading leaves out is an error.
        force: Replace what is there.

    Example:
        >>> ggen.write([nx.path_graph(3), nx.cycle_graph(4)], "two.graphml")
        >>> len(ggen.read("two.graphml"))
        2
    """
    convert(graphs, path, format, lossy, force, {})


def convert(
    source: object,
    path: PathName,
    format: str | None,
    lossy: bool,
    force: bool,
    reading: Mapping[str, Any],
) -> int:
    """`write`, with the keywords of `read`. Returns the number of graphs."""
    place = Path(path).expanduser()
    given = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    in_place = bool(given and given.is_file() and place.is_file() and place.samefile(given))
    if not in_place:
        protect_inputs([source], path)
    spec = check_writable(path, format=format, force=force)
    found = load(source, **reading, for_losses=True)
    lost = "; ".join(found.losses)
    if in_place and (lost or found.passed_over):
        raise in_place_error(place, lost or "; ".join(found.passed_over))
    if lost and not lossy:
        raise GgenError(f"{place} would lack {lost}. Give --lossy to do without.")
    graphs = found.tell().merged()
    if given and not len(graphs):
        raise GgenError(f"{source} holds no graphs to convert.")
    spec = _suited(spec, graphs, place, format)
    if in_place:
        _check_comments(graphs, spec, found.source)
    _write([graphs], path, spec, Losses(spec, place, lossy, in_place), force)
    if len(graphs) > len(found.splits.train):
        caution(f"{place}: the parts of the split are written as one set.", loss=True)
    return len(graphs)


def _check_comments(graphs: Graphs, spec: FormatSpec[Any], source: Source) -> None:
    """Every reader passes over comments. Only those that the writer repeats may be rewritten."""
    try:
        comments = _COMMENT.findall(source.text)
    except GgenError:
        return  # The file is no text.
    with TemporaryDirectory(prefix="ggen-") as folder, quietly():
        trial = Path(folder, source.path.name)
        _write([graphs], trial, spec, Losses(spec, source.path, False, True), False)
        kept = set(_WORD.findall(Source(trial).data.decode(errors="replace").lower()))
    for comment in comments:
        if not kept.issuperset(_WORD.findall(comment.lower())):
            raise in_place_error(source.path, f"the comment {quoted(comment.strip())}")


def write_batches(
    batches: Iterable[Graphs],
    path: PathName,
    *,
    format: str | None = None,
    lossy: bool = False,
    force: bool = False,
) -> None:
    """Like `write`, in constant memory. The path is checked before the first batch is asked for."""
    spec = check_writable(path, format=format, force=force)
    place, remaining = Path(path).expanduser(), iter(batches)
    if (first := next(remaining, None)) is not None:
        spec, remaining = _suited(spec, first, place, format), chain([first], remaining)
    _write(remaining, path, spec, Losses(spec, place, lossy, False), force, is_stream=True)


def _suited(
    spec: FormatSpec[Any], graphs: Graphs, path: Path, format: str | None
) -> FormatSpec[Any]:
    """A domain's format takes only that domain's graphs, and may stand in for a suffix's own."""
    domain = domain_of(graphs)
    for needed in plugins().all(DomainSpec):
        if needed.name in spec.needs and needed is not domain and len(graphs):
            raise GgenError(
                f"{path}: the format '{spec.name}' holds only {needed.name}, and these graphs do "
                f"not have their labels (see `ggen describe {needed.name}`). Write .jsonl."
            )
    own = (each for each in plugins().all(FormatSpec) if domain and domain.name in each.needs)
    return next((each for each in own if spec.name in each.stands_in_for and not format), spec)


def _write(
    batches: Iterable[Graphs],
    path: PathName,
    spec: FormatSpec[Any],
    losses: Losses,
    force: bool,
    is_stream: bool = False,
) -> None:
    place = Path(path).expanduser()
    portions = losses.reduce(chain.from_iterable(map(_portions, batches)))
    if spec.members or _is_folder(path):
        with replacing_folder(place, force) as staged:
            if spec.members:
                _write_one(portions, spec, place, staged, losses)
            else:
                for number, graph in enumerate(chain.from_iterable(map(one_by_one, portions)), 1):
                    _write_one([graph], spec, place, staged / member_name(number, spec), losses)
            refuse_other_files(place, spec, {each.name for each in staged.iterdir()})
    else:
        _write_one(portions, spec, place, place, losses, force, is_stream)
    losses.tell()


def check_writable(
    path: PathName, *, format: str | None = None, force: bool = False
) -> FormatSpec[Any]:
    """The format that `write` would use. Raises what `write` would raise about the path."""
    place = Path(path).expanduser()
    specs = plugins().all(FormatSpec)
    spec = format_by_suffix(place) if format is None else plugins().find(FormatSpec, format)
    if spec is None and _is_folder(path):
        raise GgenError(f"{place} is a folder. Name a file, or the format to fill the folder with.")
    if spec is None:
        refuse_lacking_format(place)
        suffixes = (suffix for each in specs for suffix in each.suffixes)
        error = unknown("suffix", Path(plain_name(place)).suffix, suffixes)
        raise GgenError(f"The name {place} does not tell the format. {error}")
    if spec.build(spec.options()).write is None:
        raise GgenError(f"The format '{spec.name}' is only read, not written. Choose another.")
    refuse_existing(place, force)
    if spec.members or _is_folder(path):
        refuse_other_files(place, spec, None)
    return spec


def _is_folder(path: PathName) -> bool:
    return bool(re.search(r"[/\\]$", os.fspath(path))) or Path(path).expanduser().is_dir()


def _portions(graphs: Graphs) -> Iterator[Graphs]:
    items = graphs.node_ptr + graphs.indptr[graphs.node_ptr] + np.arange(len(graphs) + 1)
    starts = np.flatnonzero(np.diff(items[:-1] // _PORTION_ITEMS, prepend=-1)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(graphs)], strict=False):
        yield graphs if len(starts) == 1 else graphs[start:stop]


def _write_one(
    batches: Iterable[Graphs],
    spec: FormatSpec[Any],
    path: Path,
    staged: Path,
    losses: Losses,
    force: bool = True,
    is_stream: bool = False,
) -> None:
    remaining = filter(len, batches)
    first = list(islice(remaining, 2))
    used = uses(first[0]) if first else Holds.UNDIRECTED
    if sum(map(len, first)) > 1:
        used |= Holds.SEVERAL_GRAPHS
        if Holds.SEVERAL_GRAPHS not in spec.holds:
            raise GgenError(
                f"{path}: the format '{spec.name}' holds one graph, and there are several. Write a "
                f"folder of files instead: end the path with a slash and name the format."
            )
    writer = spec.build(spec.options()).write
    assert writer is not None
    schema = first[0].schema if first else ()
    writer(
        chain(first, remaining), Target(path, used, staged, schema, losses.lose, force, is_stream)
    )
