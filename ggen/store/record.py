"""The contents of run.json."""

import zlib
from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import Any

import msgspec
import numpy as np

from ggen._support.text import shortened
from ggen.arrays import Array, Ints, NamedArrays
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.options import Options
from ggen.registry import Entry, SpecT, is_built_in, plugins
from ggen.schema import Schema
from ggen.specs.generation import StageSpec
from ggen.training import Progress

FORMAT_VERSION = 2
TRAIN, VALIDATION, TEST = range(3)
_OF_COLUMNS = "columns/"
_LISTED_GRAPHS = 10_000
_LIBRARIES = ("ggen-toolkit", "torch", "numpy", "numba", "scipy", "networkx", "scikit-network")


class Stage(msgspec.Struct, frozen=True):
    """A plugin as a run used it."""

    name: str
    provider: str
    revision: int
    options: dict[str, Any]

    @classmethod
    def of(cls, spec: StageSpec[Any], options: Options) -> "Stage":
        provider = plugins().entry(spec).provider
        return cls(spec.name, provider, spec.revision, msgspec.to_builtins(options))

    def spec(self, kind: type[SpecT]) -> SpecT:
        if not self.is_installed(kind):
            raise GgenError(
                f"This run needs the {kind.kind} '{self.name}' from {self.provider}, which is not "
                "installed. Install it, or load its file with --plugin."
            )
        if is_built_in(self.provider):
            # The run stays with the plugin that made it, should another have taken its name.
            for entry in self._namesakes(kind):
                if entry.is_built_in and isinstance(entry.spec, kind):
                    return entry.spec
        return plugins().find(kind, self.name)

    def is_installed(self, kind: type[SpecT]) -> bool:
        return any(is_built_in(self.provider) or not e.is_built_in for e in self._namesakes(kind))

    def _namesakes(self, kind: type[SpecT]) -> list[Entry]:
        named = (entry for entry in plugins().entries if entry.spec.name == self.name)
        return [entry for entry in named if isinstance(entry.spec, kind) and not entry.spec.lacking]


class LearntColumns(msgspec.Struct, frozen=True):
    """The model of columns, and what it learnt to draw."""

    model: Stage
    schema: Schema
    spreads: dict[str, float]
    """The standard deviation of each graph column of single numbers, to two digits."""


def joined_weights(of_generator: NamedArrays, of_columns: NamedArrays) -> NamedArrays:
    """As they are stored in one file."""
    return {**of_generator, **{_OF_COLUMNS + name: array for name, array in of_columns.items()}}


def parted_weights(weights: NamedArrays) -> tuple[NamedArrays, NamedArrays]:
    """Those of the generator, and those of the model of columns."""
    own = {name: array for name, array in weights.items() if not name.startswith(_OF_COLUMNS)}
    return own, {n.removeprefix(_OF_COLUMNS): a for n, a in weights.items() if n not in own}


class Data(msgspec.Struct, frozen=True):
    """What was read, and how."""

    source: str
    sha256: str
    graphs: int
    options: dict[str, Any]


class Split(msgspec.Struct, frozen=True):
    """The use of each graph that `ggen.read` gives with the run's seed and data options."""

    parts: bytes
    """An array of `TRAIN`, `VALIDATION` or `TEST`, a byte for each graph, compressed by zlib."""
    options: dict[str, Any]
    test_twins: int = 0
    """Test graphs that are isomorphic to a training or validation graph."""

    @classmethod
    def of(cls, parts: Array, options: dict[str, Any], test_twins: int) -> "Split":
        return cls(zlib.compress(parts.astype(np.uint8).tobytes()), options, test_twins)

    def __repr__(self) -> str:
        train, validation, test = np.bincount(self.array(), minlength=3)
        return f"<Split: {train:,} train, {validation:,} val, {test:,} test>"

    def array(self) -> Ints:
        return np.frombuffer(zlib.decompress(self.parts), np.int8)

    @property
    def train(self) -> list[int]:
        return self._indices(TRAIN)

    @property
    def val(self) -> list[int]:
        return self._indices(VALIDATION)

    @property
    def test(self) -> list[int]:
        return self._indices(TEST)

    def _indices(self, part: int) -> list[int]:
        return list(np.flatnonzero(self.array() == part).tolist())


class OrdererTrial(msgspec.Struct, frozen=True):
    """A short training, by which an orderer was chosen or passed over."""

    orderer: str
    steps: int
    seconds: float
    loss: float
    """On the validation graphs, if there are any."""
    sample_distance: float | None
    """The log ratio of its samples' loss to real graphs', under all trials' models. Version 0.1.0
    stored the median MMD² here."""


class Copies(msgspec.Struct, frozen=True):
    """How often a model repeats its training graphs."""

    samples: float
    """The share of raw samples that are isomorphic to a graph that was learnt from."""
    real: float
    """The share of those graphs that are isomorphic to another, as an unseen one would be."""


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """All that a run stores but its weights."""

    format_version: int = FORMAT_VERSION
    identity: str
    """A hash of the data and of all that was asked, by which `--resume` knows its own run."""
    seed: int
    data: Data
    profile: Profile
    required: list[str]
    """The checks that `--require auto` stands for."""
    learnt: dict[str, Any] = {}
    """What the checks that learn have found in the training graphs. They join `--require auto`."""
    orderer: Stage | None = None
    codec: Stage | None = None
    model: Stage
    columns: LearntColumns | None = None
    training: dict[str, Any]
    trials: list[OrdererTrial] = []
    mean_sizes: tuple[float, float] | None = None
    """Nodes plus edges of a training and of a validation graph, by which their losses compare."""
    copies: Copies | None = None
    versions: dict[str, str]
    weights_sha256: str = ""
    progress: Progress
    split: Split

    def __repr__(self) -> str:
        return f"<RunRecord of {self.model.name} on {shortened(self.data.source, 60)}>"

    def to_dict(self) -> dict[str, Any]:
        """A small set's split is also spelt out, for people and for other programs."""
        content: dict[str, Any] = msgspec.to_builtins(self, order="deterministic")
        if self.data.graphs <= _LISTED_GRAPHS:
            content["split"] |= {
                part: getattr(self.split, part) for part in ("train", "val", "test")
            }
        return content

    @property
    def stages(self) -> dict[str, Stage]:
        """By kind. Only a sequence model has the first two."""
        every = {"orderer": self.orderer, "codec": self.codec, "model": self.model}
        return {kind: stage for kind, stage in every.items() if stage}

    @property
    def steps(self) -> int:
        """With those of the trials."""
        return self.progress.step + sum(trial.steps for trial in self.trials)


def versions() -> dict[str, str]:
    """Of Python and the libraries that results depend on."""
    found = {"python": python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = version(library)
        except PackageNotFoundError:
            found[library] = "not installed"
    return found
