"""Compressed files and archives, read within a limit on their size."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from ggen.data import limits

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")
DAMAGE = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
    # For a password, an unknown method, a bad name and a link to nothing.
    *(RuntimeError, ValueError, KeyError),
)
_UNSAFE = re.compile(r"[^\w .,+=@#()\[\]-]|[ .]$")
_MOST_FOLDERS = 20


def _xz(stream: IO[bytes], mode: str) -> lzma.LZMAFile:
    return lzma.LZMAFile(stream, mode, preset=1 if "w" in mode else None)


class Compression(NamedTuple):
    """How a kind of compressed file begins, and how a stream of it is opened."""

    name: str
    signature: bytes
    opened: Callable[[Any, str], Any]


# Low levels: graph files shrink nearly as well as at the defaults, in a tenth of the time. Without
# a name and a time in gzip's header, equal graphs give equal bytes.
COMPRESSIONS = {
    ".gz": Compression("gzip", rb"\x1f\x8b", lambda f, m: gzip.GzipFile("", m, 3, f, mtime=0)),
    ".bz2": Compression("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    ".xz": Compression("xz", rb"\xfd7zXZ\0", _xz),
}


class PastTheLimit(Exception):
    """The content is larger than was allowed."""


def compression_of(start: bytes) -> Compression | None:
    """That of a file which begins with these bytes, if it has any."""
    return next((each for each in COMPRESSIONS.values() if re.match(each.signature, start)), None)


def is_archive(content: bytes) -> bool:
    """Whether this is a zip or a tar archive."""
    return content.startswith((b"PK\3\4", b"PK\5\6")) or content[257:263] in (b"ustar\0", b"ustar ")


def unpack(content: bytes, folder: Path, most: int) -> int:
    """Copy the regular files into a private, empty folder, and return their size in all.

    Readers go by file names, so each gets a name made from its own. That name has no drive, root
    or `..`, and no link is ever made, so nothing can land outside the folder.
    """
    total = 0
    for number, (name, size, stream) in enumerate(_members(content)):
        total += size
        if total > most:
            raise PastTheLimit
        parts = [_UNSAFE.sub("_", part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        if number >= limits.MAX_MEMBERS or len(parts) > _MOST_FOLDERS:
            raise ValueError(
                f"it is past the limit of {limits.MAX_MEMBERS:,} files or {_MOST_FOLDERS} levels"
            )
        if parts:
            path = folder.joinpath(*parts)
            if path.exists():
                raise ValueError(f"it holds {name} twice")
            path.parent.mkdir(parents=True, exist_ok=True)
            with stream, path.open("xb") as copy:
                shutil.copyfileobj(stream, copy)
    return total


def _members(content: bytes) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Neither library gives more bytes than the size that it states."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            for entry in zipped.infolist():
                is_link = entry.external_attr >> 28 == 0xA
                if not entry.is_dir() and not is_link:
                    yield entry.filename, entry.file_size, zipped.open(entry)
        return
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        for member in tar:
            if (member.isfile() or member.islnk()) and (stream := tar.extractfile(member)):
                size = stream.seek(0, io.SEEK_END)
                stream.seek(0)
                yield member.name, size, stream
