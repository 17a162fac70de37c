"""What a writer is given: the place to write to."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from ggen.data.source import printable
from ggen.errors import GgenError
from ggen.files import replacing
from ggen.specs.data import Holds

# Graph files shrink nearly as well as at gzip's default of 9, in a tenth of the time.
_GZIP_LEVEL = 3


@dataclass(frozen=True)
class Target:
    path: Path
    """As the user gave it."""
    uses: Holds
    """What the first batch has, which settles a header; and whether there are several graphs."""
    staged: Path
    """Where the file or the folder is made."""

    @contextmanager
    def open(self, member: str = "") -> Iterator[BinaryIO]:
        """The file, or one member of a format that is a folder. `.gz` files are compressed."""
        path = self.staged / member
        with replacing(path) as stream:
            if path.suffix.lower() != ".gz":
                yield stream
                return
            # Without a name and a time in the header, equal graphs give equal bytes.
            with gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0) as compressed:
                yield cast("BinaryIO", compressed)

    def write_text(self, parts: Iterable[str]) -> None:
        """Write UTF-8. Parts should be whole graphs or batches, since each is one write."""
        with self.open() as stream:
            for part in parts:
                stream.write(part.encode())

    def error(self, cause: str) -> GgenError:
        return GgenError(f"{self.path}: {printable(cause)}.")
