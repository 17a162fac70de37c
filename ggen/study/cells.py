"""Turns combinations into cells. Equal data and settings give one cell, wherever they appear."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec

from ggen._support.notes import quietly
from ggen.data import read_splits, resolved_options
from ggen.errors import GgenError
from ggen.generation.arguments import Recipe, Sampling
from ggen.generation.setup import Setup
from ggen.generation.splits import SplitOptions
from ggen.graphs import Splits
from ggen.options import parse_options
from ggen.registry import plugins
from ggen.specs import Spec
from ggen.store.record import Data
from ggen.study.design import Combination, Design, RunSettings
from ggen.study.run import check_sampling, divide_options, scorer_for

_SECONDS_A_NODE = 1e-5
"""A rough cost of one node in one step. It only decides which cells start first."""
_SCORING = ("metric", "protocol")


@dataclass(frozen=True)
class Scoring:
    sampling: Sampling
    protocol: str | None
    metrics: tuple[str, ...]
    options: Mapping[str, Any]

    @property
    def samples_key(self) -> str:
        asked = self.sampling
        return _hashed([asked.count, asked.require, asked.temperature, asked.where])


@dataclass(eq=False)
class Cell:
    """One training, with every scoring that some table wants of it."""

    key: str
    name: str
    recipe: Recipe
    """Its data are the graphs themselves, so a worker needs no file."""
    data: Data
    threads: int
    expected_seconds: float
    scorings: dict[str, Scoring] = field(default_factory=dict)


@dataclass
class Slot:
    """A combination in its table, and what became of it."""

    combination: Combination
    status: Literal["waiting", "ran", "reused", "skipped", "failed"] = "waiting"
    reason: str = ""
    cell: Cell | None = None
    scoring: str = ""
    """The key into the cell's scorings."""


class Planner:
    def __init__(self, design: Design) -> None:
        self._threads = design.threads
        self._cells: dict[str, Cell] = {}
        self._graphs: dict[str, tuple[Splits, dict[str, Any]]] = {}
        self._unreadable: dict[str, str] = {}
        self._metrics = _providers(e.spec for e in plugins().entries if e.spec.kind in _SCORING)

    def slot(self, combination: Combination) -> Slot:
        settings = combination.settings
        stage_options, metric_options = divide_options(settings.options)
        try:
            share = parse_options(SplitOptions(), stage_options["split"], "split").test
            splits, reading = self._read(settings, stage_options.pop("data"), share)
        except GgenError as error:
            return Slot(combination, "failed", str(error))
        shared = ("model", "orderer", "codec", "steps", "minutes", "batch_size", "device", "seed")
        recipe = Recipe(splits, options=stage_options, **{n: getattr(settings, n) for n in shared})
        sampling = Sampling(
            settings.count, None, settings.require, settings.temperature, where=settings.where
        )
        scoring = Scoring(sampling, settings.protocol, settings.metrics, metric_options)
        try:
            with quietly():
                setup = Setup(recipe, hold_out_test=True)
                check_sampling(setup, sampling)
                protocol = scorer_for(
                    setup, scoring.protocol, scoring.metrics, metric_options, where=sampling.where
                ).protocol
        except GgenError as error:
            return Slot(combination, "skipped", str(error))
        key = _hashed([setup.identity, self._threads, *_make_up(setup)])
        if key not in self._cells:
            name = f"{combination.variant} on {combination.data}, seed {settings.seed}"
            data = Data(settings.data, setup.data.sha256, setup.data.graphs, reading)
            self._cells[key] = Cell(key, name, recipe, data, self._threads, _seconds(setup))
        scoring_key = _hashed(
            [scoring.samples_key, protocol, scoring.metrics, metric_options, self._metrics]
        )
        self._cells[key].scorings[scoring_key] = replace(
            scoring, sampling=replace(sampling, device=setup.training.device)
        )
        return Slot(combination, cell=self._cells[key], scoring=scoring_key)

    def _read(
        self, settings: RunSettings, options: dict[str, Any], held_out: float
    ) -> tuple[Splits, dict[str, Any]]:
        """Each source once for each seed. A failure, such as a download's, is not repeated."""
        reading: dict[str, Any] = {"format": settings.format, "options": options}
        source = _hashed([settings.data, reading, settings.directed, settings.encoding])
        if source in self._unreadable:
            raise GgenError(self._unreadable[source])
        if (key := f"{source} {settings.seed} {held_out}") not in self._graphs:
            try:
                splits = read_splits(
                    settings.data,
                    **reading,
                    directed=settings.directed,
                    encoding=settings.encoding,
                    seed=settings.seed,
                    held_out=held_out,
                    takes_one=True,
                )
            except Exception as error:
                self._unreadable[source] = describe_failure(error)
                raise GgenError(self._unreadable[source]) from None
            resolved = resolved_options(settings.data, **reading)
            self._graphs[key] = splits, {**resolved, "directed": splits.train.directed}
        return self._graphs[key]


def describe_failure(error: BaseException) -> str:
    if isinstance(error, GgenError):
        return error.with_flags  # A worker does not know how the study was called.
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _make_up(setup: Setup) -> Iterator[Any]:
    """What a run's identity leaves out: the code and the defaults of its stages."""
    yield _providers(spec for plan in setup.plans for spec in plan.stages())
    yield setup.stage_options["model"]


def _providers(specs: Iterable[Spec[Any]]) -> list[str]:
    """A distribution counts by its version, and a plugin file by its content."""
    providers = {plugins().entry(spec).provider for spec in specs}
    return sorted(
        sha256(Path(each).read_bytes()).hexdigest() if Path(each) in plugins().files else each
        for each in providers
    )


def _seconds(setup: Setup) -> float:
    if setup.generator.training is None:
        return 0.0
    training = setup.training
    steps, minutes = training.budget
    a_step = _SECONDS_A_NODE * training.batch_size * float(setup.seen.sizes.mean())
    return min(filter(None, (steps and steps * a_step, minutes and 60 * minutes)), default=0.0)


def _hashed(value: object) -> str:
    return sha256(msgspec.json.encode(value, enc_hook=str, order="deterministic")).hexdigest()[:16]
