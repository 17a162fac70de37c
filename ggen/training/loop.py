"""The training of a torch network: its steps, validation, best weights and device."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ggen._support.machine import cores
from ggen.arrays import NamedArrays
from ggen.errors import GgenError
from ggen.training.device import find_device, own_random_state, seeded, torch_threads, weights_of
from ggen.training.job import TrainingJob
from ggen.training.optimiser import Optimiser
from ggen.training.schedule import Measurement, Schedule


def train(
    job: TrainingJob, build: Callable[[], nn.Module], schedule: Schedule | None = None
) -> NamedArrays:
    """Train the network that `build` makes, and return its best weights.

    Called with a batch of `job.examples` and a random generator, the network gives their negative
    log-likelihoods, or an unbiased estimate of the mean of these. torch's own generator is seeded
    for every step, so dropout repeats and resumes too.
    """
    device = find_device(job.options.device)
    network = seeded(build, int(job.stream("weights").integers(1 << 62))).to(device)
    if job.start is not None:
        network.load_state_dict({n: torch.tensor(job.start[n]) for n in network.state_dict()})
    # torch counts the host's cores, whatever the quota.
    with own_random_state(device) as reseed, torch_threads(at_most=cores()):
        return _Trainer(job, network, schedule or Schedule(job.options), reseed).run()


class _Trainer:
    def __init__(
        self,
        job: TrainingJob,
        network: nn.Module,
        schedule: Schedule,
        reseed: Callable[[int], None],
    ) -> None:
        self.job, self.progress, self.network, self.schedule = job, job.progress, network, schedule
        self._reseed, self._seed = reseed, int(job.stream("torch").integers(1, 1 << 62))
        self._pool = (
            np.append(job.train, job.validation) if job.progress.on_all_graphs else job.train
        )
        self.optimiser = Optimiser(
            network, job.options.weight_decay, len(job.train), job.examples.graphs_a_step(job)
        )
        if job.checkpoint is not None:
            self.optimiser.restore(job.checkpoint)

    def run(self) -> NamedArrays:
        self.job.iterate(self._step, self.optimiser.arrays, self.schedule, self._measure)
        self.optimiser.copy("best" if self.progress.best_step else "average", "weights")
        return weights_of(self.network)

    def _step(self, rng: np.random.Generator) -> None:
        options, progress = self.job.options, self.progress
        wants_all = self.schedule.wants_all_graphs(progress)
        if wants_all and not (progress.on_all_graphs or self.job.trial):
            progress.on_all_graphs = True
            self._pool = np.append(self.job.train, self.job.validation)
            # Nothing guards against overfitting from here on.
            self._go_back()
        elif self.schedule.goes_back(progress):
            self._go_back()
        self._reseed(self._seed + progress.step)
        batch = self.job.examples.for_step(self.job, self._pool, rng)
        rate = options.learning_rate * self.schedule.rate(progress)
        prior = self.schedule.prior(progress)
        loss = self.optimiser.step(lambda: self._loss(batch, rng), rate, progress.step, prior)
        progress.loss_sum += self._finite(loss)

    def _loss(self, batch: Any, rng: np.random.Generator) -> Tensor:
        losses: Tensor = self.network(batch, rng)
        return losses.mean()

    def _go_back(self) -> None:
        if self.progress.best_step:
            self.optimiser.copy("best", "weights")
            self.optimiser.copy("best", "average")

    def _measure(self) -> None:
        progress = self.progress
        steps = progress.step - (progress.history[-1].step if progress.history else 0)
        training_loss, progress.loss_sum = progress.loss_sum / steps, 0.0
        held_out = len(self.job.validation) and not progress.on_all_graphs
        loss = self._validation_loss() if held_out else None
        progress.history.append(Measurement(progress.step, progress.seconds, training_loss, loss))
        if loss is None or progress.best_loss is None or loss < progress.best_loss:
            progress.best_step = progress.step
            progress.best_loss = progress.best_loss if loss is None else loss
            self.optimiser.copy("average", "best")
        self.schedule.observe(progress, training_loss if loss is None else loss)

    def _validation_loss(self) -> float:
        """Under the same orders every time, so that a change is the network's."""
        rng = self.job.stream("validation")
        self._reseed(self._seed - 1)
        self.network.eval()
        with torch.no_grad(), self.optimiser.averaged():
            loss = sum(share * self._loss(batch, rng).item() for share, batch in self._held_out)
        self.network.train()
        return self._finite(loss)

    @cached_property
    def _held_out(self) -> list[tuple[float, Any]]:
        return self.job.examples.for_validation(self.job, self.job.stream("validation batches"))

    def _finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            raise GgenError(
                f"The loss is not finite ({loss}) at step {self.progress.step}. Lower the rate, "
                f"for example -o training.learning_rate={self.job.options.learning_rate / 10:g}."
            )
        return loss
