"""Reads and writes a run directory. A kill at any moment leaves the old run or the new one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ggen._support.files import refuse_as_folder, remove_drafts, remove_outdated, write_file
from ggen.arrays import NamedArrays
from ggen.errors import GgenError
from ggen.store.migrations import decode_record, with_current_stages
from ggen.store.record import RunRecord


class RunDirectory:
    """The paths of a run's files, and the steps that change them."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.record = self.path / "run.json"
        self.weights = self.path / "model.safetensors"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.samples = self.path / "samples.jsonl"
        self.metrics = self.path / "metrics.json"
        self.report = self.path / "report.html"
        self._results = self.samples, self.metrics, self.report
        self.model_files = self.record, self.weights, self.checkpoint
        self.files = *self.model_files, *self._results
        self._incoming = self.path / ".incoming.safetensors"
        self._lock = self.path / ".lock"

    @contextmanager
    def claimed(self, overwrite: bool, resume: bool = False) -> Iterator["RunDirectory"]:
        """Hold the folder against other runs. One that is in use needs `overwrite` or `resume`."""
        self._refuse_used(overwrite, resume)
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._lock, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise GgenError(
                f"Another run is writing to {self.path}. Choose another --out."
            ) from None
        try:
            self._refuse_used(overwrite, resume)
            self._tidy()
            yield self
        finally:
            if is_new and list(self.path.iterdir()) == [self._lock]:
                # A run that failed before it stored anything leaves nothing behind.
                with suppress(OSError):
                    self._lock.unlink()
                    self.path.rmdir()
            lock.release()

    def save(self, record: RunRecord, weights: NamedArrays) -> RunRecord:
        """Replacing run.json is the one moment of change: it names its weights by their hash."""
        content = _serialised(weights)
        record = msgspec.structs.replace(record, weights_sha256=sha256(content).hexdigest())
        write_file(self._incoming, content, like=self.weights)
        outdated = self._results if self.record.exists() else ()
        write_json(self.record, record.to_dict())
        self._incoming.replace(self.weights)
        for path in outdated:
            remove_outdated(path)
        if record.progress.finished:
            self.checkpoint.unlink(missing_ok=True)
        return record

    def load(self) -> tuple[RunRecord, NamedArrays]:
        record = self.read_record()
        for path in (self._incoming, self.weights):
            content = path.read_bytes() if path.is_file() else b""
            if sha256(content).hexdigest() == record.weights_sha256:
                return with_current_stages(record, safetensors.numpy.load(content))
        cause = "is damaged, or is from another run" if self.weights.exists() else "is missing"
        raise GgenError(f"{self.weights} {cause}. Restore it, or train again with --force.")

    def holds_finished_run(self) -> bool:
        """One that this version cannot read counts too, since another version may."""
        try:
            return self.record.exists() and self.read_record().progress.finished
        except GgenError:
            return True

    def read_record(self) -> RunRecord:
        if self.record.is_file():
            return decode_record(self.record.read_bytes(), self.record)
        if self.checkpoint.exists():
            raise GgenError(f"Training in {self.path} did not finish. Repeat it with --resume.")
        cause = "it has no run.json" if self.path.is_dir() else "there is no such folder"
        raise GgenError(f"{self.path} is not a run directory: {cause}. Make one with `ggen fit`.")

    def save_checkpoint(self, record: RunRecord, arrays: NamedArrays) -> None:
        text = np.frombuffer(msgspec.json.encode(record, order="deterministic"), np.uint8)
        write_file(self.checkpoint, _serialised({**arrays, "record": text}))

    def load_checkpoint(self) -> tuple[RunRecord, NamedArrays]:
        try:
            arrays = safetensors.numpy.load(self.checkpoint.read_bytes())
            return decode_record(arrays.pop("record").tobytes(), self.checkpoint), arrays
        except (SafetensorError, KeyError):
            raise GgenError(f"{self.checkpoint} is damaged. Delete it to start again.") from None

    def _refuse_used(self, overwrite: bool, resume: bool) -> None:
        is_run = self.record.exists() or self.checkpoint.exists()
        refuse_as_folder(self.path, "run", may_hold_files=overwrite or is_run)
        if is_run and not (overwrite or resume):
            raise GgenError(
                f"{self.path} already holds a run. Choose another --out, or give --force to "
                "replace it or --resume to go on with it."
            )

    def _tidy(self) -> None:
        """Finish or undo what a killed writer left."""
        for own in (self.record, self.checkpoint, self._incoming, *self._results):
            remove_drafts(own)
        if self._incoming.exists():
            digest = sha256(self._incoming.read_bytes()).hexdigest().encode()
            if self.record.exists() and digest in self.record.read_bytes():
                self._incoming.replace(self.weights)
            else:
                self._incoming.unlink()


def write_json(path: Path, value: object) -> None:
    """Indented, with the keys in a fixed order."""
    write_file(path, msgspec.json.format(msgspec.json.encode(value, order="deterministic")) + b"\n")


def _serialised(arrays: NamedArrays) -> bytes:
    # safetensors copies an array's memory as it lies, whatever its strides.
    return safetensors.numpy.save({name: np.array(a, order="C") for name, a in arrays.items()})
