"""Writing files so that a crash leaves either the old content or the new, never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ggen.errors import GgenError


def refuse_existing(path: Path, force: bool) -> None:
    if not force and (path.is_file() or (path.is_dir() and any(path.iterdir()))):
        raise GgenError(f"{path} already exists. Choose another path, or give --force.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error."""
    if path.is_fifo() or path.is_char_device():
        # Renaming over a pipe or /dev/null would replace the device itself.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
