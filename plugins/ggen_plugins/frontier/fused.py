"""Drives the CPU kernels. Each core replays and learns its own graphs."""

from collections.abc import Iterable

import numpy as np
from torch import Tensor

from ggen.arrays import Floats
from ggen.simd import aligned
from ggen.threads import cores, in_parallel
from ggen_plugins.frontier.features import MAX_ROWS
from ggen_plugins.frontier.kernels import Parameters, Scratch, learn
from ggen_plugins.frontier.lessons import Lesson

_BLOCK_ROWS = 160
_MOST_THREADS = 8


def as_arrays(weights: Iterable[Tensor]) -> Parameters:
    return Parameters(*(weight.detach().numpy() for weight in weights))


def new_scratch(weights: Parameters) -> Scratch:
    layers, hidden = weights.biases.shape
    return Scratch(
        activations=aligned(layers + 1, _BLOCK_ROWS, hidden),
        deltas=aligned(layers + 1, _BLOCK_ROWS, hidden),
        pooled=aligned(1, hidden),
        logits=aligned(len(weights.outputs) + MAX_ROWS),
    )


def losses_and_grads(
    lesson: Lesson, weights: Parameters, with_grads: bool
) -> tuple[Floats, Parameters]:
    """Each graph's loss, and the gradients of their sum."""
    losses = np.zeros(len(lesson.told_sizes))
    transposed = aligned(*weights.layers.shape)
    transposed[...] = weights.layers.transpose(0, 2, 1)

    def run(graphs: range) -> Parameters:
        grads = Parameters(*(aligned(len(w) * with_grads, *w.shape[1:]) for w in weights))
        for grad in grads:
            grad.fill(0)
        scratch = new_scratch(weights)
        for questions in lesson.questions(graphs, losses):
            learn(weights, transposed, questions, scratch, losses, grads)
        return grads

    grads, *others = in_parallel(run, lesson.shares(min(cores(), _MOST_THREADS)))
    for other in others:
        for grad, addition in zip(grads, other, strict=True):
            grad += addition
    return losses, grads
