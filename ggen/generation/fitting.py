"""Fitting a generator, with checkpoints if there is a run directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ggen._native.compiling import working_clock
from ggen._support.notes import note
from ggen._support.text import counted
from ggen.arrays import NamedArrays
from ggen.data import protect_inputs
from ggen.errors import GgenError
from ggen.generation.arguments import Recipe, require_known
from ggen.generation.settings import stage_text
from ggen.generation.setup import Setup
from ggen.generation.stages import generator_of, settle
from ggen.generation.trained import Trained
from ggen.generation.trials import choose_plan, count_copies, remaining_budget
from ggen.store.directory import RunDirectory
from ggen.store.migrations import STAGE_KINDS
from ggen.store.record import RunRecord, Stage, joined_weights, versions
from ggen.training import Progress


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is usable. It is `saved` unless a finished one was there."""

    def __init__(self, model: Trained, saved: bool) -> None:
        super().__init__()
        self.model, self.saved = model, saved


def fit(
    data: Any = None,
    *,
    out: Path | str | None = None,
    resume: bool = False,
    force: bool = False,
    **recipe: Any,
) -> Trained:
    """Learn to make graphs like those of `data`.

    Whatever is left out is chosen to suit the graphs. A terminal or a notebook shows the progress.

    Args:
        data: Anything that `read` takes: networkx graphs, a file, a folder or a data set's name.
        out: A run directory in which to store the model.
        resume: Start the run in `out`, go on with it, or find it finished.
        force: Replace what `out` holds.
        model: The name of a model or a baseline.
        orderer: How a sequence model puts nodes in a row.
        codec: How it turns ordered graphs into sequences.
        steps: Train exactly this many steps.
        minutes: Train for this long.
        batch_size: Graphs in each step.
        device: `cpu`, `cuda`, `cuda:N` or `mps`.
        options: Further settings, keyed `STAGE.KEY`, as in `{"model.hidden": 128}`.
        seed: It decides the split, the first weights and every step.
        directed: As for `read`.
        format: As for `read`.
        encoding: As for `read`.

    Returns:
        The model, from which to sample.

    Example:
        >>> ggen.fit([nx.cycle_graph(size) for size in range(5, 20)], model="er")
        <Trained er on Python objects>
    """
    require_known(recipe, Recipe)
    setup = Setup(Recipe(data, **recipe), hold_out_test=False)
    with claimed(out, [data], resume, force) as directory:
        return fit_setup(setup, directory, resume, force)


@contextmanager
def claimed(
    out: Path | str | None, inputs: list[Any], resume: bool, force: bool
) -> Iterator[RunDirectory | None]:
    """The run directory, if any. None of its files may replace or shadow `inputs`."""
    if out is not None:
        protect_inputs(inputs, *RunDirectory(out).files)
        with RunDirectory(out).claimed(force, resume) as directory:
            yield directory
    elif resume:
        raise GgenError("Resuming needs the run directory: give --out.")
    else:
        yield None


def fit_setup(
    setup: Setup, directory: RunDirectory | None = None, resume: bool = False, force: bool = False
) -> Trained:
    """Train as `setup` says, or go on with the run that `directory` holds."""
    record, checkpoint = _earlier(setup, directory, force) if directory and resume else (None, None)
    if directory and record and checkpoint is None:
        note(f"The run in {directory.path} is already finished.")
        return Trained(*directory.load(), directory)
    setup.announce()
    if setup.generator.training and setup.training.device != "cpu":
        from ggen.training.device import find_device

        find_device(setup.training.device)
    if record:
        note(f"Resuming at step {record.progress.step:,}.")
    trained = _train(setup, record or _new_record(setup), checkpoint, directory)
    finished = trained.record.progress.finished
    # An unfinished model never replaces a finished one. Its checkpoint lets it go on.
    saved = directory is not None and (finished or not directory.holds_finished_run())
    if directory and saved:
        trained.record = directory.save(trained.record, trained.stored_weights)
    if not finished:
        raise Interrupted(trained, saved)
    return trained


def _earlier(
    setup: Setup, directory: RunDirectory, force: bool
) -> tuple[RunRecord | None, NamedArrays | None]:
    """This run's record with its checkpoint, or alone if it is finished, or nothing."""
    refusal = None
    others = (
        f"{directory.path} holds a run with other data or settings. Repeat its command exactly, "
        "choose another --out, or give --force to replace it."
    )
    if directory.checkpoint.exists():
        record, arrays = directory.load_checkpoint()
        if any(_is_outdated(kind, stage) for kind, stage in record.stages.items()):
            refusal = (
                f"Training in {directory.path} began under another revision of its model, and "
                "cannot go on under this one. Give --force to start again."
            )
        elif setup.describes(record):
            progress = replace(record.progress, interrupted=False)
            return replace(record, identity=setup.identity, progress=progress), arrays
        else:
            refusal = others
    if directory.record.exists():
        record = directory.read_record()
        if not setup.describes(record):
            refusal = refusal or others
        elif record.progress.finished:
            return record, None
    if refusal and not force:
        raise GgenError(refusal)
    return None, None


def _is_outdated(kind: str, stage: Stage) -> bool:
    specs = STAGE_KINDS[kind]
    return stage.is_installed(specs) and stage.spec(specs).revision != stage.revision


def _new_record(setup: Setup) -> RunRecord:
    plan, trials = choose_plan(setup)
    stages, profile = settle(setup, plan)
    return RunRecord(
        identity=setup.identity,
        seed=setup.seed,
        data=setup.data,
        split=setup.split,
        profile=profile,
        required=setup.required,
        learnt=setup.learnt_checks,
        orderer=stages.get("orderer"),
        codec=stages.get("codec"),
        model=stages["model"],
        columns=setup.columns.learnt,
        training=msgspec.to_builtins(setup.training) if setup.generator.training else {},
        trials=trials,
        mean_sizes=setup.mean_sizes(),
        progress=Progress(seconds=sum(trial.seconds for trial in trials)),
        versions=versions(),
    )


def _train(
    setup: Setup, record: RunRecord, checkpoint: NamedArrays | None, directory: RunDirectory | None
) -> Trained:
    def save(progress: Progress, arrays: NamedArrays) -> None:
        if directory:
            directory.save_checkpoint(replace(record, progress=progress), arrays)

    if record.orderer and record.codec:
        codec = stage_text("codec", record.codec)
        note(f"Stages: orderer {record.orderer.name}, codec {codec}, model {record.model.name}.")
    progress, options = record.progress, remaining_budget(setup.training, record.trials)
    job = setup.job(options, progress=progress, checkpoint=checkpoint, save=directory and save)
    began = working_clock()
    weights = generator_of(record.stages, record.profile).fit(job)
    progress.finished |= not progress.interrupted
    if progress.step:
        loss = progress.best_loss
        best = f" The best validation loss was {loss:.2f}." if loss else ""
        note(f"Trained {counted(record.steps, 'step')} in {progress.seconds:.1f} s.{best}")
    else:
        progress.seconds += working_clock() - began
    of_columns = setup.columns.fit(setup.ignored_labels)
    trained = Trained(record, joined_weights(weights, of_columns), directory)
    if progress.finished:
        trained.record = replace(record, copies=count_copies(setup, trained))
        trained.tell_of_copies()
    return trained
