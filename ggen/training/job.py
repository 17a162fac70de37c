"""What a model is given to learn from, and what it leaves behind."""

from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from ggen.arrays import Ints, NamedArrays
from ggen.orderings import Examples
from ggen.training.options import TrainingOptions


class Measurement(msgspec.Struct, frozen=True):
    """Losses are nats for each graph. There is no validation loss without validation graphs."""

    step: int
    seconds: float
    training_loss: float
    validation_loss: float | None = None


class Progress(msgspec.Struct):
    """How far training has come. With the arrays of a checkpoint, it resumes a run exactly."""

    step: int = 0
    seconds: float = 0.0
    finished: bool = False
    best_step: int = 0
    """The step whose weights are kept."""
    best_loss: float | None = None
    gain_step: int = 0
    """When the validation loss last fell by enough to count as progress."""
    gain_loss: float | None = None
    cooling_since: float | None = None
    """The share of the budget at which its closing part began."""
    cooldown: tuple[int, int] | None = None
    """The first and last step of the closing part, where convergence started it."""
    on_all_graphs: bool = False
    loss_sum: float = 0.0
    """Of the steps since the last measurement."""
    history: list[Measurement] = []


@dataclass
class TrainingJob:
    examples: Examples
    train: Ints
    """Indices into `examples`."""
    validation: Ints
    options: TrainingOptions
    seed: int
    progress: Progress = field(default_factory=Progress)
    checkpoint: NamedArrays | None = None
    """The arrays to resume from."""
    save: Callable[[Progress, NamedArrays], None] | None = None
    silent: bool = False
    interrupted: bool = False
