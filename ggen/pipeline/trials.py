"""Choosing among a model's preferred orderers by short trials."""

from msgspec.structs import replace

from ggen.graphs import Graphs
from ggen.pipeline.assembly import Assembly
from ggen.pipeline.setup import Setup
from ggen.specs import TrainingOptions
from ggen.store.record import Trial


def choose_orderer(setup: Setup, graphs: Graphs) -> tuple[Assembly, list[Trial]]:
    return Assembly(setup, setup.plans[0], graphs), []


def remaining_budget(options: TrainingOptions, trials: list[Trial]) -> TrainingOptions:
    """The trials' steps count towards `--steps`. Their time is carried in the progress."""
    spent = sum(trial.steps for trial in trials)
    return replace(options, steps=options.steps - spent) if options.steps else options
