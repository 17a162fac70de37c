"""The contents of run.json."""

from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import Any

import msgspec

from ggen.facts import Profile
from ggen.options import Options
from ggen.registry import plugins
from ggen.specs import Spec
from ggen.training.job import Progress

FORMAT_VERSION = 1
_LIBRARIES = ("ggen-toolkit", "torch", "numpy", "numba", "scipy", "networkx", "scikit-network")


class Stage(msgspec.Struct, frozen=True):
    name: str
    provider: str
    options: dict[str, Any]

    @classmethod
    def of(cls, spec: Spec[Any], options: Options) -> "Stage":
        return cls(spec.name, plugins().entry(spec).provider, msgspec.to_builtins(options))


class Data(msgspec.Struct, frozen=True):
    source: str
    sha256: str
    graphs: int
    options: dict[str, Any]


class Split(msgspec.Struct, frozen=True):
    """Indices into the data as `ggen.read` gives it, with the run's seed and data options."""

    train: list[int]
    val: list[int]
    test: list[int]
    options: dict[str, Any]
    test_twins: int = 0
    """Test graphs that are isomorphic to a training or validation graph."""


class Trial(msgspec.Struct, frozen=True):
    orderer: str
    steps: int
    seconds: float
    loss: float
    """On the validation graphs, if there are any."""
    sample_distance: float | None
    """The median MMD² between its samples and the graphs that it learns from."""


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    identity: str
    """A hash of the data and of all that was asked, by which `--resume` knows its own run."""
    seed: int
    data: Data
    profile: Profile
    orderer: Stage | None
    codec: Stage | None
    model: Stage
    training: dict[str, Any]
    trials: list[Trial] = []
    versions: dict[str, str]
    weights_sha256: str = ""
    progress: Progress
    split: Split

    @property
    def stages(self) -> dict[str, Stage]:
        """By kind. A baseline has only a model."""
        every = {"orderer": self.orderer, "codec": self.codec, "model": self.model}
        return {kind: stage for kind, stage in every.items() if stage}

    @property
    def steps(self) -> int:
        """With those of the trials."""
        return self.progress.step + sum(trial.steps for trial in self.trials)


def versions() -> dict[str, str]:
    found = {"python": python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = version(library)
        except PackageNotFoundError:
            found[library] = "not installed"
    return found
