"""When training validates, slows down and ends."""

from dataclasses import dataclass

from ggen.training.job import Progress
from ggen.training.options import TrainingOptions

_WARM_UP_STEPS = 30
_COOLDOWN_SHARE = 0.3
_LEAST_COOLDOWN_STEPS = 800
_LEAST_GAIN = 0.002


@dataclass(frozen=True)
class Schedule:
    """A steady learning rate, then a linear cooldown to the end of the budget.

    With no budget from the user, a validation loss that has stopped falling starts it earlier.
    """

    steps: int | None
    seconds: float | None
    patience: int | None = None
    short_cooldown: bool = False
    """A cooldown that validation does not watch must not grow with a generous budget."""

    @classmethod
    def of(cls, options: TrainingOptions) -> "Schedule":
        if options.steps or options.minutes:
            seconds = options.minutes and 60 * options.minutes
            return cls(options.steps, seconds, short_cooldown=options.reuse_validation)
        seconds = options.default_minutes and 60 * options.default_minutes
        return cls(options.default_steps, seconds, options.patience)

    def spent(self, progress: Progress) -> float:
        """The share of the budget, by steps or by time, whichever runs out first."""
        by_steps = progress.step / self.steps if self.steps else 0.0
        return max(by_steps, progress.seconds / self.seconds if self.seconds else 0.0)

    def is_cooling(self, progress: Progress) -> bool:
        """Call it before each step: it notes in `progress` when the budget's cooldown begins."""
        spent, share = self.spent(progress), _COOLDOWN_SHARE
        if self.short_cooldown and progress.step:
            share = min(share, _cooldown_steps(progress) * spent / progress.step)
        if progress.cooling_since is None and 1 - share < spent < 1:
            progress.cooling_since = spent
        return progress.cooling_since is not None or progress.cooldown is not None

    def cooled(self, progress: Progress) -> float:
        """0 before the cooldown, 1 at its end."""
        spent, since = self.spent(progress), progress.cooling_since
        share = float(spent >= 1) if since is None else (spent - since) / (1 - since)
        if progress.cooldown is None:
            return share
        first, last = progress.cooldown
        return max(share, (progress.step - first) / (last - first))

    def rate(self, progress: Progress) -> float:
        """The factor on the learning rate."""
        return max(0.0, min((progress.step + 1) / _WARM_UP_STEPS, 1 - self.cooled(progress)))

    def validates(self, progress: Progress) -> bool:
        """By steps alone, so that the speed of the machine does not change the result."""
        last = progress.history[-1].step if progress.history else 0
        return progress.step - last >= min(max(last // 8, 50), 250) or self.cooled(progress) >= 1

    def observe(self, progress: Progress, loss: float) -> None:
        """Take note of a loss, and start the cooldown if training has converged."""
        if progress.gain_loss is None or loss < progress.gain_loss * (1 - _LEAST_GAIN) - 1e-3:
            progress.gain_step, progress.gain_loss = progress.step, loss
        elif self.patience and progress.cooldown is None:
            waited = progress.step - progress.gain_step
            if waited >= max(self.patience, progress.gain_step // 2):
                progress.cooldown = progress.step, progress.step + _cooldown_steps(progress)


def _cooldown_steps(progress: Progress) -> int:
    return max(_LEAST_COOLDOWN_STEPS, progress.best_step // 2)
