"""Runs the cells of a study that are missing, and writes its tables."""

import os
import pickle
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, as_completed
from pathlib import Path
from time import perf_counter
from typing import Any

from ggen._support.notes import note, warn
from ggen._support.text import counted, printable
from ggen.data import protect_inputs
from ggen.errors import GgenError
from ggen.registry import plugins
from ggen.study.cells import Cell, Planner, Slot, describe_failure
from ggen.study.design import read_design
from ggen.study.jobs import CellJob, CellResults, perform
from ggen.study.output import FILES, Study, count_cells, listing, problems, write_study
from ggen.study.results import StudyFolder, outcomes
from ggen.study.tables import ResultTable
from ggen.study.workers import CONNECTION_LOST, Submit, cluster_workers, local_workers

_QUEUED_BYTES, _LEAST_QUEUED = 500 << 20, 32


def bench(
    study: str | os.PathLike[str] | Mapping[str, Any],
    out: Path | str,
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    quick: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> Study:
    """Run a study, which crosses data sets, models, options and seeds, and write its tables.

    Each combination is a cell. Cells that are already in `out` are reused. A cell that fails
    raises nothing: see `cells` and `rows` of the result.

    Args:
        study: A TOML file, a dict like one, or the built-in `"paper"` or `"leaderboard"`.
        out: The folder for the cells, the tables and report.html.
        jobs: How many local processes run cells. By default they fill the cores.
        scheduler: A Dask scheduler's address, or a cluster object, to run the cells on.
        quick: Make a short pass, to see that everything works.
        force: Run finished cells again, and accept a folder that holds other files.
        dry_run: List the cells, and run none.

    Returns:
        The tables, their rows, and the count of cells by what became of them.

    Example:
        >>> study = {"data": "grid-small", "models": ["er", "ba"], "metrics": ["degree"]}
        >>> ggen.bench(study, "comparison", dry_run=True).cells["waiting"]
        2
    """
    if jobs is not None and scheduler is not None:
        raise GgenError("--jobs is for local processes, so it does not go with --scheduler.")
    if jobs is not None and jobs < 1:
        raise GgenError(f"The number of jobs must be 1 or more, not {jobs}.")
    design, folder = read_design(study, quick), StudyFolder(out)
    folder.check(force)
    sources = {each.settings.data for table in design.tables for each in table.combinations}
    outputs = [folder.path / name for name in (*FILES, *["cells"] * force)]
    protect_inputs([study, *sources, *plugins().files], *outputs)
    planner = Planner(design)
    tables = [list(map(planner.slot, table.combinations)) for table in design.tables]
    slots = [slot for table in tables for slot in table]
    if all(slot.status == "skipped" for slot in slots):
        raise GgenError(f"No combination of this study can work. {slots[0].reason}")
    if dry_run:
        _missing(slots, folder, force)
        planned = listing(design.title, slots, "waiting", "reused") + problems(slots)
        return Study(folder.path, planned, [], count_cells(slots))
    with folder.claimed():
        missing = _missing(slots, folder, force)
        for reason in dict.fromkeys(slot.reason for slot in slots if slot.status == "failed"):
            warn(printable(f"Going on without one data set. {reason}"))
        if missing:
            reused = count_cells(slots)["reused"]
            note(f"{counted(len(missing), 'cell')} to run, and {reused:,} to reuse.")
            local = scheduler is None
            workers = local_workers(jobs, design.threads) if local else cluster_workers(scheduler)
            with workers as submit:
                _run(missing, submit, folder, force)
        note("Writing the tables and the report.")
        result_tables = [
            ResultTable(table, list(outcomes(own, folder)))
            for table, own in zip(design.tables, tables, strict=True)
        ]
        result = write_study(design, result_tables, folder.path)
    note(f"{result.summary()} The tables and report.html are in {folder.path}.")
    return result


def _missing(slots: Sequence[Slot], folder: StudyFolder, force: bool) -> dict[Cell, list[Slot]]:
    """Marks the slots that are on disk as reused. Gives the others, the longest cell first."""
    by_cell, missing = defaultdict(list), defaultdict(list)
    for slot in slots:
        if slot.cell:
            by_cell[slot.cell].append(slot)
    for cell in sorted(by_cell, key=lambda cell: -cell.expected_seconds):
        stored = {} if force else folder.results(cell).scores
        for slot in by_cell[cell]:
            if slot.scoring in stored:
                slot.status = "reused"
            else:
                missing[cell].append(slot)
    return missing


def _run(missing: dict[Cell, list[Slot]], submit: Submit, folder: StudyFolder, force: bool) -> None:
    began = perf_counter()
    for number, (cell, results) in enumerate(_as_they_end(missing, submit, folder, force), 1):
        for slot in missing[cell]:
            slot.reason = results.failures.get(slot.scoring, "")
            slot.status = "failed" if slot.reason else "ran"
        minutes, seconds = divmod(round(perf_counter() - began), 60)
        line = f"[{number}/{len(missing)}, {minutes}:{seconds:02}] {cell.name}"
        if results.failures:
            warn(printable(f"{line} failed. {next(iter(results.failures.values()))}"))
        else:
            note(printable(line))


def _as_they_end(
    cells: Iterable[Cell], submit: Submit, folder: StudyFolder, force: bool
) -> Iterator[tuple[Cell, CellResults]]:
    """Runs and stores the cells. Each job holds a copy of its graphs, so not all wait at once."""
    files, waiting = {path: path.read_bytes() for path in plugins().files}, deque(cells)
    running: dict[Future[bytes], tuple[Cell, bool, int]] = {}
    queued_bytes = 0
    while waiting or running:
        while waiting and (queued_bytes < _QUEUED_BYTES or len(running) < _LEAST_QUEUED):
            cell = waiting.popleft()
            stored = CellResults() if force else folder.results(cell)
            message = pickle.dumps(CellJob(cell, stored, files))
            running[submit(perform, message)] = cell, stored.model is None, len(message)
            queued_bytes += len(message)
        future = next(as_completed(running))
        cell, is_new, size = running.pop(future)
        queued_bytes -= size
        results = _received(future, cell)
        folder.save(cell, results, is_new)
        yield cell, results


def _received(future: Future[bytes], cell: Cell) -> CellResults:
    try:
        results: CellResults = pickle.loads(future.result())
    except CancelledError:
        reason = CONNECTION_LOST
    except Exception as error:
        reason = describe_failure(error)
    else:
        return results
    return CellResults(failures=dict.fromkeys(cell.scorings, reason))
