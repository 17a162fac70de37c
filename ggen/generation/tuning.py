"""Steers a generator towards rare conditions, by training a copy of it on its own nearest draws.

This is the cross-entropy method: each round keeps the best tenth, so the rounds together reach what
free draws would hardly ever give. It needs no training graphs, and the stored run stays as it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from ggen._support.notes import note
from ggen._support.text import counted
from ggen.arrays import Floats, NamedArrays
from ggen.generation.rejection import Condition
from ggen.graphs import Graphs
from ggen.options import parse_options
from ggen.protocols import GraphGenerator, Request
from ggen.specs import TrainingOptions
from ggen.store.record import RunRecord
from ggen.training import Examples, TrainingJob

_ROUND_ITEMS, _FEWEST_DRAWS, _MOST_DRAWS = 300_000, 80, 4000
"""A round draws about this many nodes and edges, within these numbers of graphs."""
_MOST_ROUNDS, _STEPS, _PACE = 10, 50, 0.5
_KEPT = 0.1
"""The share of a round's draws that is learnt from. Once as many meet the conditions, it ends."""
_LEAST_GAIN = 0.1
"""Of a round, as a share of the spread of free draws' shortfalls."""
_USUALLY_MET = 0.2


@dataclass(eq=False)
class Tuner:
    """Draws graphs with `weights`, which `tune` replaces."""

    generator: GraphGenerator
    weights: NamedArrays
    record: RunRecord
    rng: Generator

    def draw(self, request: Request) -> Graphs:
        return self.generator.sample(self.weights, request, self.rng)

    def tune(
        self,
        training: TrainingOptions,
        others: Sequence[Condition],
        shortfall: Callable[[Graphs], Floats],
        draw: Callable[[int], Graphs],
    ) -> bool:
        """Whether it helped. `shortfall` is 0 for the draws that are wanted, and the `others` are
        conditions that tuning must not lose sight of.
        """
        note("The values asked for are rare, so a copy of the model is tuned on its nearest draws.")
        profile = self.record.profile
        wanted = _ROUND_ITEMS * profile.graphs // (profile.nodes + profile.edges)
        count = int(np.clip(wanted, _FEWEST_DRAWS, _MOST_DRAWS))
        graphs, kept, rounds = draw(count), int(count * _KEPT), 0
        checks = [each.check for each in others if not each.watched]
        checks = [check for check in checks if check(graphs).mean() > _USUALLY_MET]
        misses = shortfall(graphs)
        noise = misses.std() * max(_LEAST_GAIN, 4 / count**0.5)
        while rounds < _MOST_ROUNDS and np.mean(misses == 0) < _KEPT:
            faults = sum((np.logical_not(check(graphs)) for check in checks), np.zeros(count))
            before = self.weights
            self.weights = self._trained(graphs.take(np.lexsort((misses, faults))[:kept]), training)
            graphs, mean = draw(count), misses.mean()
            misses = shortfall(graphs)
            if (gain := mean - misses.mean()) <= noise:
                self.weights = before
                break
            rounds += 1
            if misses.min() > 2 * gain * (_MOST_ROUNDS - rounds):
                break  # Out of reach.
        note(f"It took {counted(rounds, 'round')}." if rounds else "That did not help.")
        return rounds > 0

    def _trained(self, graphs: Graphs, defaults: TrainingOptions) -> NamedArrays:
        stored = parse_options(defaults, self.record.training, "training")
        rate = stored.learning_rate * _PACE
        options = replace(stored, steps=_STEPS, minutes=None, learning_rate=rate, device="cpu")
        every, seed = np.arange(len(graphs)), int(self.rng.integers(1 << 62))
        examples = Examples(graphs.without("names").with_columns())
        job = TrainingJob(examples, every, every[:0], options, seed, trial=True, start=self.weights)
        return {**self.weights, **self.generator.fit(job)}
