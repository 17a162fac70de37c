"""What a reader is given: the content of one file, and ways to speak to the user about it."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Annotated, Any, Literal

from msgspec import Meta

from ggen._support.text import printable, quoted
from ggen.data import archives, limits
from ggen.errors import GgenError
from ggen.options import Options

NONE = "none"
"""As the name of an attribute: read nothing of this kind."""
# In order of preference: text that is valid UTF-8 was hardly ever meant as Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MESSAGE_LENGTH = 800
_BLOCK_BYTES = 2**24
_EXPORT = "Export its edges as CSV"
_NO_TEXT = {
    rb"PK\x03\x04": "a zip archive or a workbook. Give it its own suffix, such as .zip or .xlsx",
    rb"PAR1\x15": "a Parquet file. Give it the suffix .parquet",
    rb"\xd0\xcf\x11\xe0": f"a file of Microsoft Office's old formats. {_EXPORT}",
    rb"ARROW1\0": "an Arrow or Feather file. Read it with pyarrow, and give the table to ggen.read",
    rb"\x89HDF|MATLAB 7\.3": f"an HDF5 file. {_EXPORT}",
    rb"SQLite format 3": f"an SQLite database. {_EXPORT}",
    rb"RD[AX][23]\n|X\n\0\0\0": f"a data file of R. {_EXPORT}",
    rb"%PDF-": "a PDF document, not a file of graphs",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture, not a file of graphs",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7-Zip, RAR or Zstandard file. Unpack it",
    rb"version https://git-lfs": "a pointer of Git LFS. Fetch the file itself with git lfs pull",
}


class DataOptions(Options, frozen=True):
    """The options of the `data` stage that apply to every source."""

    node_label: Annotated[
        str | None, Meta(description="The attribute or column with node labels, or 'none'.")
    ] = None
    edge_label: Annotated[
        str | None, Meta(description="The attribute or column with edge labels, or 'none'.")
    ] = None
    graph_class: Annotated[
        str | None, Meta(description="The attribute or column with each graph's class, or 'none'.")
    ] = None
    node_name: Annotated[
        str | None, Meta(description="The attribute with node names, in place of identifiers.")
    ] = None
    columns: Annotated[
        str | None, Meta(description="The columns to keep, as 'a,b', or 'none'. Default: all.")
    ] = None
    isolated: Annotated[
        Literal["keep", "drop"],
        Meta(description="'drop' leaves out nodes without edges, such as a matrix's padding."),
    ] = "keep"
    two_mode: Annotated[
        bool, Meta(description="The two ends of an edge are different kinds of node.")
    ] = False
    structure: Annotated[
        str | None,
        Meta(description="The column that spells a whole graph, as SMILES does, or 'none'."),
    ] = None
    invalid: Annotated[
        Literal["refuse", "skip", "keep"],
        Meta(description="For what spells no valid molecule: refuse, skip, or keep it as invalid."),
    ] = "refuse"
    split: Annotated[
        Literal["train", "val", "test"] | None,
        Meta(description="Read only this part of a source that brings its own split."),
    ] = None
    cut: Annotated[
        Literal["ego", "walk", "whole"] | None,
        Meta(description="Cut ego networks or random-walk subgraphs, or keep one graph whole."),
    ] = None
    cut_count: Annotated[int, Meta(ge=1, le=10**7, description="Subgraphs to cut.")] = 500
    cut_radius: Annotated[int, Meta(ge=1, description="The radius of an ego network.")] = 2
    cut_min_nodes: Annotated[int, Meta(ge=1, description="Fewest nodes of a subgraph.")] = 5
    cut_max_nodes: Annotated[int, Meta(ge=1, description="Most nodes of a subgraph.")] = 50


@dataclass
class Findings:
    """What one reading has come upon, over all of its files."""

    notes: dict[str, bool] = field(default_factory=dict)
    """Each with whether it tells of an assumption."""
    attributes: dict[str, dict[str, None]] = field(default_factory=dict)
    """For each option that names an attribute, those that it could name."""
    used: dict[str, str] = field(default_factory=dict)
    """The attribute that each such option has found."""
    losses: dict[str, None] = field(default_factory=dict)
    """What the input has and the graphs lack."""
    removed: str = ""
    """Words for the loops and repeated edges that were removed."""
    unkept: list[str] = field(default_factory=list)
    """Those of the removed edges that a converted file would miss."""
    counts_opposites: bool = False
    """Whether merged opposite edges are to be among those. Counting them costs a sort."""
    passed_over: dict[str, None] = field(default_factory=dict)
    """What only a file that is rewritten in place would miss."""
    unpacked: dict[Path, Path] = field(default_factory=dict)
    """The archive that each temporary folder stands for."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    room: int = 0
    """The bytes that compressed files within those archives may still expand to."""
    nodes: int = 0
    edges: int = 0


@dataclass
class Source:
    """One file or folder that is being read. A reader takes its `text` or its `data`."""

    path: Path
    """For Python objects, a word that stands for them in messages."""
    options: DataOptions = field(default_factory=DataOptions)
    encoding: str | None = None
    findings: Findings = field(default_factory=Findings)
    frame_options: Mapping[str, Any] = field(default_factory=dict)
    """The options `source`, `target` and `graph`, for tables in memory."""

    def beside(self, path: Path) -> "Source":
        """Another file of the same reading."""
        return replace(self, path=path)

    @property
    def shown(self) -> Path:
        """The path as the user knows it: for a file of an archive, within that archive."""
        for folder, archive in self.findings.unpacked.items():
            if self.path.is_relative_to(folder):
                return archive / self.path.relative_to(folder)
        return self.path

    @cached_property
    def data(self) -> bytes:
        """The bytes, decompressed if they are gzip, bzip2 or xz."""
        size = self.path.stat().st_size
        with self.path.open("rb") as stream:
            if not (compression := archives.compression_of(stream.peek(10))):
                if size > limits.MAX_BYTES:
                    raise self._too_large(limits.MAX_BYTES)
                return stream.read(size) if size else self._bounded(stream, limits.MAX_BYTES)
            is_member = self.shown != self.path
            most = self.findings.room if is_member else limits.most_expanded(size)
            try:
                with compression.opened(stream, "rb") as expanded:
                    content = self._bounded(expanded, most)
            except archives.DAMAGE as error:
                cause = f"the {compression.name} data is damaged or cut short ({error})"
                raise self.error(cause) from None
        self.findings.room -= len(content) * is_member
        return content

    def unpacked(self) -> "Source":
        """The folder that this archive holds. It lasts until the reading ends."""
        if self.shown != self.path:
            raise self.error("this is an archive within an archive. Unpack the outer one first")
        temporary = self.findings.cleanup.enter_context(TemporaryDirectory(prefix="ggen-"))
        folder, most = Path(temporary), limits.most_expanded(self.path.stat().st_size)
        try:
            self.findings.room += most - archives.unpack(self.data, folder, most)
        except archives.PastTheLimit:
            raise self._too_large(most) from None
        except archives.DAMAGE as error:
            raise self.error(f"this archive cannot be unpacked ({error})") from None
        self.release()
        self.pass_over("the archive")
        self.findings.unpacked[folder] = self.path
        return self.beside(folder)

    @cached_property
    def text(self) -> str:
        """The decoded content, with no byte-order mark and with `\\n` for every line end."""
        for signature, kind in _NO_TEXT.items():
            if re.match(signature, self.data):
                raise self.error(f"this is {kind}")
        text = self._decoded().removeprefix("\ufeff")
        del self.data  # It is as large as the text, and no reader needs both.
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if (nul := text.find("\0")) >= 0:
            raise self.error(
                "this is not text, as it holds a NUL character. Name the right --format, or for "
                "UTF-16 without a byte-order mark give --encoding utf-16-le",
                text.count("\n", 0, nul) + 1,
            )
        return text

    def release(self) -> None:
        """Forget the content, once it has been read."""
        for cached in ("data", "text"):
            vars(self).pop(cached, None)

    def place(self, line: int) -> str:
        return f"{self.path.name}, line {line}"

    def error(self, cause: str, line: int | None = None) -> GgenError:
        """The error to raise, which names the file and the line."""
        place = f"{self.shown}, line {line}" if line else self.shown
        return GgenError(f"{place}: {printable(cause)[:_MESSAGE_LENGTH].rstrip('.')}.")

    def note(self, message: str, *, assumed: bool = True) -> None:
        """Tell the user what was assumed. The same words are shown only once."""
        self.findings.notes[printable(message)] = assumed

    def lose(self, what: str) -> None:
        """Record content that the graphs will lack, as in '2 hyperedges'. See `--lossy`."""
        self.findings.losses[printable(what)] = None

    def pass_over(self, what: str) -> None:
        """As `lose`, for what describes no graph, such as a title, or what the user leaves out.

        Another file may do without it, but this one is not rewritten in place.
        """
        self.findings.passed_over[printable(what)] = None

    def check_size(self, nodes: int = 0, edges: int = 0, line: int | None = None) -> None:
        """Refuse numbers that pass a limit, together with what has been read so far."""
        for noun, number, limit in (
            ("nodes", self.findings.nodes + nodes, limits.MAX_NODES),
            ("edges", self.findings.edges + edges, limits.MAX_EDGES),
        ):
            if number > limit:
                raise self.error(f"this is past the limit of {limit:,} {noun} in all", line)

    def check_columns(self, columns: int, items: int) -> None:
        """Refuse a table of attributes past the limit, before it is made."""
        if columns * items > limits.MAX_VALUES:
            raise self.error(
                f"{columns:,} attributes of {items:,} items are past the limit of "
                f"{limits.MAX_VALUES:,} values"
            )

    def check_nesting(self, depth: int, line: int | None = None) -> None:
        if depth > limits.MAX_NESTING:
            raise self.error(f"this is nested past the limit of {limits.MAX_NESTING} levels", line)

    def _bounded(self, stream: IO[bytes], most: int) -> bytes:
        blocks, total = [], 0
        while block := stream.read(_BLOCK_BYTES):
            blocks.append(block)
            total += len(block)
            if total > most:
                raise self._too_large(most)
        return b"".join(blocks)

    def _too_large(self, most: int) -> GgenError:
        remedy = "Split it into a folder of files" if most == limits.MAX_BYTES else "Decompress it"
        return self.error(f"the content is past the limit of {most >> 20:,} MiB. {remedy} first")

    def _decoded(self) -> str:
        if self.encoding is not None:
            try:
                return self.data.decode(self.encoding)
            except LookupError:
                cause = f"the encoding {quoted(self.encoding)} is unknown"
                raise self.error(f"{cause}. Examples: utf-8, cp1251, shift_jis") from None
            except UnicodeError as error:
                line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
                raise self.error(f"this is not {self.encoding} text", line) from None
        from charset_normalizer import from_bytes

        # Graph files are no prose, so no amount of "mess" rules an encoding out.
        matches = from_bytes(
            self.data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
        )
        if not matches:
            raise self.error(
                "this is not UTF-8, UTF-16 or Windows-1252 text. Name its --encoding or --format"
            )
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding))
        if match.encoding == "cp1252":
            self.note("Read as Windows-1252; --encoding names another encoding.")
        return str(match)
