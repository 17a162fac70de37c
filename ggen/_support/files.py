"""Writing files and folders so that a crash leaves the old content or the new, never a part.

New content goes into a hidden draft beside its place, and is renamed when it is whole. A writer
keeps its draft locked, so a draft that is not locked was left by a writer that was killed.
"""

import os
import re
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from ggen.errors import GgenError

if sys.platform != "win32":
    import fcntl

_DRAFT = re.compile(r"\.(?P<of>.+)\.(?P<mark>ggen-)?[0-9a-f]{8}\.partial")
_ACCESS_LIST = "system.posix_acl_access"
_STALE_SECONDS = 3600
"""How long the drafts of other files are spared: some clusters do not share locks among nodes."""
_NAMES_FOR_A_WRITE = 256
"""A larger folder is searched for drafts less often, or filling it would take quadratic time."""
_writes_until_search: dict[Path, int] = {}


class _Permissions(NamedTuple):
    owner: int
    group: int
    mode: int
    access_list: bytes | None

    @classmethod
    def of(cls, path: Path) -> Self | None:
        try:
            found = path.stat()
        except FileNotFoundError:
            return None
        access_list = None
        if sys.platform == "linux":
            with suppress(OSError):
                access_list = os.getxattr(path, _ACCESS_LIST)
        return cls(found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode), access_list)

    def give_to(self, path: Path) -> None:
        """As far as the user's rights and the file system allow, and never more than these."""
        if sys.platform != "win32":
            for owner, group in ((-1, self.group), (self.owner, -1)):
                with suppress(OSError):
                    os.chown(path, owner, group)
        if sys.platform == "linux":
            with suppress(OSError):
                if self.access_list:
                    os.setxattr(path, _ACCESS_LIST, self.access_list)
                else:
                    os.removexattr(path, _ACCESS_LIST)  # One that the folder handed down.
        mode = self.mode
        if path.stat().st_gid != self.group:
            # Another group gets no more than everyone had.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
        with suppress(OSError):
            path.chmod(mode)


_of_removed_files: dict[Path, _Permissions] = {}


def refuse_existing(path: Path, force: bool) -> None:
    """An empty folder does not count."""
    if not force and (path.is_file() or (path.is_dir() and any(path.iterdir()))):
        raise GgenError(f"{path} already exists. Choose another path, or give --force.")


def refuse_as_folder(path: Path, of: str, may_hold_files: bool) -> None:
    """Hidden files, which file managers and locks leave, do not count."""
    if path.exists() and not path.is_dir():
        raise GgenError(f"{path} is a file. A {of} needs a folder: choose another --out.")
    if not may_hold_files and any(path.glob("[!.]*")):
        raise GgenError(f"{path} is not empty. Choose another --out, or give --force.")


def write_file(path: Path, content: bytes, force: bool = True, like: Path | None = None) -> None:
    """All of it or nothing, as in `replacing`."""
    with replacing(path, force, like) as stream:
        stream.write(content)


@contextmanager
def replacing(path: Path, force: bool = True, like: Path | None = None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error.

    It has the permissions of the file that it replaces, or of `like`. Without `force`, it is
    refused if a file has appeared there meanwhile.
    """
    if path.is_fifo() or path.is_char_device():
        # Renaming over a pipe or /dev/null would replace the device itself.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    permissions = _Permissions.of(like or target) or _of_removed_files.pop(target, None)
    with _locked_draft(target, private=bool(permissions)) as (draft, stream):
        yield stream
        stream.flush()
        if permissions:
            permissions.give_to(draft)
        os.fsync(stream.fileno())
        if sys.platform == "win32":
            stream.close()  # An open file cannot be renamed there.
        with _refusing_if_taken(path, force):
            if force:
                draft.replace(target)
            else:
                _create_from(draft, target)


@contextmanager
def replacing_folder(path: Path, force: bool = True) -> Iterator[Path]:
    """Like `replacing`, for a folder. Its files get the permissions of their namesakes."""
    target = path.resolve()
    with _locked_draft(target, private=False) as (draft, _):
        new = draft.with_suffix(".new")
        new.mkdir(0o700 if target.exists() else 0o777)
        yield new
        if target.exists():
            for each in (*new.iterdir(), new):
                if permissions := _Permissions.of(target / each.relative_to(new)):
                    permissions.give_to(each)
        with _refusing_if_taken(path, force):
            with suppress(FileNotFoundError):
                if force:
                    target.rename(draft.with_suffix(".old"))
                else:
                    target.rmdir()
            new.rename(target)


def remove_outdated(path: Path) -> None:
    """Delete a file. If this process writes it anew, it gets its permissions back."""
    if permissions := _Permissions.of(path):
        _of_removed_files[path.resolve()] = permissions
    path.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that killed writers left of this file, and stale ones of any file beside it."""
    names = []
    with suppress(OSError):
        names = os.listdir(path.parent)  # noqa: PTH208 (several times as fast)
    if skipped := len(names) // _NAMES_FOR_A_WRITE:
        _writes_until_search[path.parent] = skipped
    for found in filter(None, map(_DRAFT.fullmatch, names)):
        draft = path.with_name(found[0])
        with suppress(OSError):
            is_stale = found["mark"] and time.time() - draft.stat().st_mtime > _STALE_SECONDS
            if found["of"] == path.name or is_stale:
                with draft.open("rb") as stream:
                    if sys.platform == "win32":
                        stream.close()
                        draft.unlink()  # This fails while its writer has it open.
                    else:
                        fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    _discard(draft, path.with_name(found["of"]))


@contextmanager
def _locked_draft(target: Path, private: bool) -> Iterator[tuple[Path, BinaryIO]]:
    """A new file beside `target`. For a folder, it stands for the `.new` and `.old` beside it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if _writes_until_search.get(target.parent):
        _writes_until_search[target.parent] -= 1
    else:
        remove_drafts(target)
    mode = 0o600 if private else 0o666
    while True:
        draft = target.with_name(f".{target.name}.ggen-{secrets.token_hex(4)}.partial")
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                if sys.platform != "win32":
                    # Without locks on this file system, no one can take the draft for dead either.
                    with suppress(OSError):
                        fcntl.flock(stream, fcntl.LOCK_EX)
                if draft.exists():  # Another writer may have removed it before it was locked.
                    yield draft, stream
                    return
        finally:
            _discard(draft, target)


def _discard(draft: Path, target: Path) -> None:
    new, old = draft.with_suffix(".new"), draft.with_suffix(".old")
    if new.exists() and old.exists() and not target.exists():
        old.rename(target)  # Its writer was stopped between the two renamings.
    for folder in filter(Path.exists, (old, new)):
        shutil.rmtree(folder, ignore_errors=True)
    draft.unlink(missing_ok=True)


def _create_from(draft: Path, target: Path) -> None:
    """Unlike a renaming, this fails if `target` exists."""
    try:
        target.hardlink_to(draft)
    except OSError:
        # On a file system without links, an empty file holds the name.
        target.touch(exist_ok=False)
        draft.replace(target)


@contextmanager
def _refusing_if_taken(path: Path, force: bool) -> Iterator[None]:
    try:
        yield
    except OSError:
        refuse_existing(path, force)
        raise
