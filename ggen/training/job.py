"""What a generator is given to learn from, and how its steps keep to a budget and can resume."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from numpy.random import Generator

from ggen._support.progress import progress_bar
from ggen._support.seeds import stream
from ggen.arrays import Ints, NamedArrays
from ggen.graphs import Graphs
from ggen.specs import TrainingOptions
from ggen.training.examples import Examples
from ggen.training.schedule import Progress, Schedule

_CHECKPOINT_SECONDS = 5.0


@dataclass(frozen=True)
class TrainingJob:
    examples: Examples
    train: Ints
    """Indices into `graphs` and `examples`."""
    validation: Ints
    options: TrainingOptions
    seed: int
    progress: Progress = field(default_factory=Progress)
    checkpoint: NamedArrays | None = None
    """The arrays to resume from."""
    save: Callable[[Progress, NamedArrays], None] | None = None
    trial: bool = False
    """A short run, which compares plans or tunes a copy. It never learns from validation."""
    start: NamedArrays | None = None
    """For a `tunable` generator: weights from an earlier `fit`, to go on from."""

    @property
    def graphs(self) -> Graphs:
        return self.examples.graphs

    @property
    def interrupted(self) -> bool:
        return self.progress.interrupted

    def stream(self, name: str, *counters: int) -> Generator:
        return stream(self.seed, name, *counters)

    def iterate(
        self,
        step: Callable[[Generator], object],
        state: Callable[[], NamedArrays],
        schedule: Schedule | None = None,
        measure: Callable[[], object] | None = None,
    ) -> None:
        """Call `step` until the budget is spent, it sets `progress.finished`, or Ctrl-C.

        What `state` gives is stored every few seconds, and is the `checkpoint` of a resumed job.
        """
        from ggen._native.compiling import working_clock

        progress, schedule = self.progress, schedule or Schedule(self.options)
        began, saved = working_clock() - progress.seconds, progress.seconds
        title = "Training on trial" if self.trial else "Training"
        with progress_bar(title, lasting=not self.trial) as show, _deferring_interrupt(progress):
            while not (progress.finished or progress.interrupted):
                schedule.before_step(progress)
                # A stream for each step is all the random state that resuming needs.
                step(self.stream("step", progress.step))
                progress.step += 1
                progress.seconds = working_clock() - began
                if measure and schedule.validates(progress):
                    measure()
                progress.finished |= schedule.cooled(progress) >= 1
                is_due = progress.interrupted or progress.seconds - saved > _CHECKPOINT_SECONDS
                if self.save and is_due:
                    self.save(progress, state())
                    saved = progress.seconds
                show(1 if progress.finished else schedule.spent(progress), _status(progress))


@contextmanager
def _deferring_interrupt(progress: Progress) -> Iterator[None]:
    """The first Ctrl-C lets the step end, so that the weights are whole. A second one does not."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return

    def defer(*_: object) -> None:
        progress.interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _status(progress: Progress) -> str:
    status = f"step {progress.step:,}"
    for last in progress.history[-1:]:
        # One of the two, since their graphs may differ in size.
        held_out = last.validation_loss
        status += (
            f", loss {last.training_loss:.2f}"
            if held_out is None
            else f", validation loss {held_out:.2f}"
        )
    return status
