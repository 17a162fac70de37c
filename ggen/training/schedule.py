"""How far training has come, and when it validates, slows down and ends."""

import msgspec

from ggen.specs import TrainingOptions

_WARM_UP_STEPS = 30
_COOLDOWN_SHARE = 0.3


class Measurement(msgspec.Struct, frozen=True):
    """Losses are nats for each graph. There is no validation loss without validation graphs."""

    step: int
    seconds: float
    training_loss: float
    validation_loss: float | None = None


class Progress(msgspec.Struct):
    """With the arrays of a checkpoint, it resumes a run exactly."""

    step: int = 0
    seconds: float = 0.0
    finished: bool = False
    interrupted: bool = False
    best_step: int = 0
    """The step whose weights are kept."""
    best_loss: float | None = None
    cooling_since: float | None = None
    """The share of the budget at which its closing part began."""
    on_all_graphs: bool = False
    loss_sum: float = 0.0
    """Of the steps since the last measurement."""
    schedule: dict[str, float] = {}
    """Whatever a generator's own `Schedule` must remember."""
    history: list[Measurement] = []


class Schedule:
    """A steady learning rate, then a linear cooldown to the end of the budget.

    A generator may bring a subclass. It keeps all of its state in `progress.schedule`.
    """

    def __init__(self, options: TrainingOptions) -> None:
        self.steps, self.minutes = options.budget

    def spent(self, progress: Progress) -> float:
        """The share of the budget, by steps or by time, whichever runs out first."""
        by_steps = progress.step / self.steps if self.steps else 0.0
        return max(by_steps, progress.seconds / (60 * self.minutes) if self.minutes else 0.0)

    def before_step(self, progress: Progress) -> None:
        """Notes when the cooldown begins."""
        spent = self.spent(progress)
        if progress.cooling_since is None and 1 - self.cooldown_share(progress) < spent < 1:
            progress.cooling_since = spent

    def cooldown_share(self, progress: Progress) -> float:
        return _COOLDOWN_SHARE

    def cooled(self, progress: Progress) -> float:
        """0 before the cooldown, and 1 at its end, which ends training."""
        spent, since = self.spent(progress), progress.cooling_since
        return float(spent >= 1) if since is None else (spent - since) / (1 - since)

    def rate(self, progress: Progress) -> float:
        """The factor on the learning rate."""
        return max(0.0, min((progress.step + 1) / _WARM_UP_STEPS, 1 - self.cooled(progress)))

    def prior(self, progress: Progress) -> float:
        """The strength of the prior on the weights, where 1 is mild."""
        return 0.0

    def validates(self, progress: Progress) -> bool:
        """By steps alone, so that the speed of the machine does not change the result."""
        last = progress.history[-1].step if progress.history else 0
        return progress.step - last >= min(max(last // 8, 50), 250) or self.cooled(progress) >= 1

    def observe(self, progress: Progress, loss: float) -> None:
        """Is told each validation loss, or the training loss where there is none."""

    def goes_back(self, progress: Progress) -> bool:
        """Whether the step that is due starts from the best weights."""
        return False

    def wants_all_graphs(self, progress: Progress) -> bool:
        """Whether to go on from the best weights, with the validation graphs too."""
        return False
