"""When frontier's training takes up a prior, and when it ends, with a cooldown on all graphs."""

import math

from ggen.training import Progress, Schedule
from ggen_plugins.frontier.options import FrontierTraining

_LEAST_COOLDOWN_STEPS = 50
_LEAST_GAIN, _LEAST_GAIN_FOR_AN_ITEM = 0.002, 2e-4
"""As a share of the loss and, for data that leaves little to chance, in nats a node or edge."""
_MEMORISING_STEPS, _PRIOR_WARM_UP_STEPS, _STRONGEST_PRIOR = 100, 50, 2
_FREE_STEPS = 250


class Convergence(Schedule):
    """With no budget from the user, a loss that has stopped falling starts the cooldown.

    A validation loss that rises sends training back to the best weights, under a stronger prior.
    There is none at first, as it would only slow down a network that does not memorise.

    Its state: the step and loss of the last gain (`gain_`); the prior's strength, first step and
    strength at the best weights (`prior`, `prior_step`, `best_prior`); the length of the cooldown
    that those weights call for (`cooldown`); and the step at which convergence started it.
    """

    def __init__(self, options: FrontierTraining, items: float = 0, is_trial: bool = False) -> None:
        """`items` are the nodes and edges of a usual graph."""
        super().__init__(options)
        self._is_trial, self._least_gain = is_trial, items * _LEAST_GAIN_FOR_AN_ITEM
        self._has_budget = bool(options.steps or options.minutes)
        self._patience, self._reuses_validation = options.patience, options.reuse_validation

    def cooldown_share(self, progress: Progress) -> float:
        """A cooldown that validation does not watch must not grow with a generous budget."""
        share = super().cooldown_share(progress)
        if self._has_budget and self._reuses_validation and progress.step:
            return min(share, _cooldown_steps(progress) * self.spent(progress) / progress.step)
        return share

    def cooled(self, progress: Progress) -> float:
        share, state = super().cooled(progress), progress.schedule
        if "cooldown_first" not in state:
            return share
        return max(share, (progress.step - state["cooldown_first"]) / state["cooldown"])

    def prior(self, progress: Progress) -> float:
        """It fades in the cooldown, whose last steps sharpen what was learnt under it."""
        state = progress.schedule
        warmed_up = (progress.step - state.get("prior_step", 0)) / _PRIOR_WARM_UP_STEPS
        strength = state.get("best_prior" if progress.on_all_graphs else "prior", 0)
        cooled = self.cooled(progress)
        left = (
            1 - cooled - _FREE_STEPS / state.get("cooldown", _LEAST_COOLDOWN_STEPS) * (cooled > 0)
        )
        return strength * max(0, min(warmed_up, left))

    def validates(self, progress: Progress) -> bool:
        return self.cooled(progress) >= 1 if self._is_trial else super().validates(progress)

    def observe(self, progress: Progress, loss: float) -> None:
        state = progress.schedule
        prior, enough = state.get("prior", 0), max(loss * _LEAST_GAIN, self._least_gain)
        if loss == progress.best_loss and "cooldown_first" not in state:
            state.update(best_prior=prior, cooldown=_cooldown_steps(progress))
        gain = state.get("gain_loss", math.inf) - loss
        waited = progress.step - state.get("gain_step", 0)
        if gain > enough:
            state.update(gain_step=progress.step, gain_loss=loss)
        elif "cooldown_first" in state:
            return
        elif gain < -enough and waited >= _MEMORISING_STEPS and self._may_restrain(progress):
            del state["gain_loss"]
            state.update(prior=prior + 1, prior_step=progress.step)
        elif (
            self._patience
            and not self._has_budget
            and waited >= max(self._patience, state["gain_step"] // 2)
        ):
            state.update(cooldown_first=progress.step, cooldown=_cooldown_steps(progress))

    def _may_restrain(self, progress: Progress) -> bool:
        return (
            progress.history[-1].validation_loss is not None
            and progress.cooling_since is None
            and progress.schedule.get("prior", 0) < _STRONGEST_PRIOR
        )

    def goes_back(self, progress: Progress) -> bool:
        return progress.schedule.get("prior_step") == progress.step

    def wants_all_graphs(self, progress: Progress) -> bool:
        cooling = progress.cooling_since is not None or "cooldown_first" in progress.schedule
        return cooling and self._reuses_validation


def _cooldown_steps(progress: Progress) -> int:
    return max(_LEAST_COOLDOWN_STEPS, progress.best_step // 2)
