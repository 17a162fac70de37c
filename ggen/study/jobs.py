"""What a worker does with a cell. Bytes go in and bytes come out, here or on a cluster."""

import atexit
import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import msgspec
from threadpoolctl import threadpool_limits

from ggen._support.machine import thread_limits
from ggen._support.notes import quietly
from ggen.arrays import NamedArrays
from ggen.evaluation import Score, Silhouette
from ggen.generation.fitting import fit_setup
from ggen.generation.rejection import Tally
from ggen.generation.setup import Setup
from ggen.generation.trained import Trained
from ggen.graphs import Graphs
from ggen.registry import plugins
from ggen.store.record import RunRecord
from ggen.study.cells import Cell, Scoring, describe_failure
from ggen.study.run import scorer_for

_ONE_AT_A_TIME = threading.Lock()
"""Thread limits, the registry and torch's generator belong to the whole process."""
_loaded_files: dict[Path, bytes] = {}


class CellScores(msgspec.Struct, frozen=True):
    """One scoring of one cell, as it is stored."""

    protocol: str
    metrics: dict[str, Score]
    graphs: dict[str, int]
    rejected_share: float
    left_out: dict[str, str]
    warnings: list[str]
    real: dict[str, Silhouette]
    generated: dict[str, Silhouette]
    verdict: str = ""
    """Its level. Scores that an earlier release stored have none."""


@dataclass
class CellResults:
    """What there is of a cell. A worker adds what is missing."""

    model: tuple[RunRecord, NamedArrays] | None = None
    samples: dict[str, Graphs] = field(default_factory=dict)
    scores: dict[str, CellScores] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """By scoring."""


@dataclass(frozen=True)
class CellJob:
    cell: Cell
    results: CellResults
    plugin_files: Mapping[Path, bytes]


def perform(message: bytes) -> bytes:
    """From a pickled `CellJob` to its pickled `CellResults`."""
    job: CellJob = pickle.loads(message)
    cell, results = job.cell, job.results
    missing = [key for key in cell.scorings if key not in results.scores]
    with _ONE_AT_A_TIME, quietly(), _noting_failure(results, missing):
        _load_plugins(job.plugin_files)
        setup = Setup(cell.recipe, hold_out_test=True)
        setup.data = cell.data
        with _threads(cell.threads, setup.generator.training is not None):
            if results.model is None:
                fitted = fit_setup(setup)
                results.model = fitted.record, fitted.stored_weights
            model = Trained(*results.model)
            sample = cache(lambda sampling: model.sampler(sampling, setup.seed).gathered())
            for key in missing:
                with _noting_failure(results, [key]):
                    scoring = cell.scorings[key]
                    samples, tally = sample(scoring.sampling)
                    results.scores[key] = _score(setup, scoring, samples, tally)
                    results.samples[scoring.samples_key] = samples
    return pickle.dumps(results)


def _score(setup: Setup, scoring: Scoring, samples: Graphs, tally: Tally) -> CellScores:
    where = scoring.sampling.where
    scorer = scorer_for(setup, scoring.protocol, scoring.metrics, scoring.options, where=where)
    result = scorer.score(samples)
    scores = CellScores(
        result.protocol,
        dict(result.metrics),
        dict(result.graphs),
        tally.rejected_share,
        dict(result.left_out),
        list(result.warnings),
        result.outlines("reference"),
        result.outlines("generated"),
        result.verdict.level,
    )
    # What could not be stored and read again, such as a plugin's NaN, fails this cell only.
    return msgspec.json.decode(msgspec.json.encode(scores), type=CellScores)


@contextmanager
def _noting_failure(results: CellResults, scorings: list[str]) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        results.failures |= dict.fromkeys(scorings, describe_failure(error))


@contextmanager
def _threads(count: int, uses_torch: bool) -> Iterator[None]:
    """Sums are split by thread, so the study and not the worker decides how many there are."""
    os.environ.update(thread_limits(count))
    if uses_torch:
        import torch

        torch.set_num_threads(count)
    with threadpool_limits(count):
        yield


def _load_plugins(files: Mapping[Path, bytes]) -> None:
    """A cluster's worker outlives a study, so it forgets the files of the last one."""
    if files == _loaded_files:
        return
    plugins.cache_clear()
    _loaded_files.clear()
    for path, content in files.items():
        if not path.is_file() or path.read_bytes() != content:
            folder = tempfile.mkdtemp(prefix="ggen-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            path = Path(folder, path.name)
            path.write_bytes(content)
        plugins().add_file(path)
    _loaded_files.update(files)
