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
    patience: int | None

    @classmethod
    def of(cls, options: TrainingOptions) -> "Schedule":
        if options.steps or options.minutes:
            return cls(options.steps, options.minutes and 60 * options.minutes, None)
        seconds = options.default_minutes and 60 * options.default_minutes
        return cls(options.default_steps, seconds, options.patience)

    def spent(self, progress: Progress) -> float:
        """The share of the budget, by steps or by time, whichever runs out first."""
        by_steps = progress.step / self.steps if self.steps else 0.0
        return max(by_steps, progress.seconds / self.seconds if self.seconds else 0.0)

    def cooled(self, progress: Progress) -> float:
        """0 or less before the cooldown, 1 at its end."""
        spent = self.spent(progress)
        share = 1.0 if spent >= 1 else 1 - (1 - spent) / _COOLDOWN_SHARE
        if progress.cooldown is None:
            return share
        first, last = progress.cooldown
        return max(share, (progress.step - first) / (last - first))

    def rate(self, progress: Progress) -> float:
        """The factor on the learning rate."""
        return min(1.0, (progress.step + 1) / _WARM_UP_STEPS, 1 - self.cooled(progress))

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
                progress.cooldown = self.cooldown_from(progress)

    def cooldown_from(self, progress: Progress) -> tuple[int, int]:
        length = max(_LEAST_COOLDOWN_STEPS, progress.best_step // 2)
        return progress.step, progress.step + length
