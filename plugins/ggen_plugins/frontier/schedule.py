"""When frontier's training takes up a prior, and when it ends, with a cooldown on all graphs."""

import math

from ggen.training import Progress, Schedule
from ggen_plugins.frontier.options import FrontierTraining

_LEAST_COOLDOWN_STEPS = 50
_LEAST_GAIN, _LEAST_GAIN_FOR_AN_ITEM = 0.002, 2e-4
"""As a share of the loss and, for data that leaves little to chance, in nats a node or edge."""
_MEMORISING_STEPS, _PRIOR_WARM_UP_STEPS, _STRONGEST_PRIOR = 100, 50, 2
_LEAST_LOSS_TO_RESTRAIN = 20
"""In nats a graph. Below it there is little to memorise, and a prior only blunts the rules."""


class Convergence(Schedule):
    """With no budget from the user, a loss that has stopped falling starts the cooldown.

    A validation loss that rises sends training back to the best weights, under a stronger prior.
    There is none at first, as it would only slow down a network that does not memorise.

    Its state: the step and loss of the last gain (`gain_`); the prior's strength and first step
    (`prior`, `prior_step`); the step of the best loss without it (`free_step`) and under it
    (`best_`); and the steps of a cooldown that convergence started (`cooldown_`).
    """

    def __init__(self, options: FrontierTraining, items: float = 0, is_trial: bool = False) -> None:
        """`items` are the nodes and edges of a usual graph."""
        super().__init__(options)
        self._is_trial, self._least_gain = is_trial, items * _LEAST_GAIN_FOR_AN_ITEM
        self._has_budget, self._cooldown = bool(options.steps or options.minutes), options.cooldown
        self._patience, self._reuses_validation = options.patience, options.reuse_validation

    def cooldown_share(self, progress: Progress) -> float:
        """A cooldown that validation does not watch must not grow with a generous budget."""
        share = self._cooldown
        if self._has_budget and self._reuses_validation and progress.step:
            return min(
                share, _cooldown_steps(progress.best_step) * self.spent(progress) / progress.step
            )
        return share

    def cooled(self, progress: Progress) -> float:
        share, state = super().cooled(progress), progress.schedule
        if "cooldown_first" not in state:
            return share
        first, last = state["cooldown_first"], state["cooldown_last"]
        return max(share, (progress.step - first) / (last - first))

    def prior(self, progress: Progress) -> float:
        """It fades in the cooldown, and is gone for half as long as one without a prior would last.

        Those steps sharpen what was learnt, and are too few to memorise in.
        """
        state = progress.schedule
        warmed_up = (progress.step - state.get("prior_step", 0)) / _PRIOR_WARM_UP_STEPS
        strength = state.get("best_prior" if progress.on_all_graphs else "prior", 0)
        left = 1.0
        if strength and (cooled := self.cooled(progress)):
            free, whole = (_cooldown_steps(state.get(at, 0)) for at in ("free_step", "best_step"))
            left -= cooled + free / 2 / whole
        return strength * max(0, min(warmed_up, left))

    def validates(self, progress: Progress) -> bool:
        return self.cooled(progress) >= 1 if self._is_trial else super().validates(progress)

    def observe(self, progress: Progress, loss: float) -> None:
        state = progress.schedule
        prior = state.get("prior", 0)
        # Under a prior, the loss creeps down for long after the samples have stopped improving.
        enough = max(loss * _LEAST_GAIN * (2 if prior else 1), self._least_gain)
        if loss == progress.best_loss:
            state.update(
                {"best_prior": prior, "best_step" if prior else "free_step": progress.step}
            )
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
            last = progress.step + _cooldown_steps(progress.best_step)
            state.update(cooldown_first=progress.step, cooldown_last=last)

    def _may_restrain(self, progress: Progress) -> bool:
        return (
            progress.history[-1].validation_loss is not None
            and (progress.best_loss or 0) > _LEAST_LOSS_TO_RESTRAIN
            and progress.cooling_since is None
            and progress.schedule.get("prior", 0) < _STRONGEST_PRIOR
        )

    def goes_back(self, progress: Progress) -> bool:
        return progress.schedule.get("prior_step") == progress.step

    def wants_all_graphs(self, progress: Progress) -> bool:
        cooling = progress.cooling_since is not None or "cooldown_first" in progress.schedule
        return cooling and self._reuses_validation


def _cooldown_steps(best_step: float) -> int:
    return max(_LEAST_COOLDOWN_STEPS, int(best_step) // 2)
