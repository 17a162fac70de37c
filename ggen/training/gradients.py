"""For networks whose own kernels work out the gradients together with the loss."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ggen.arrays import Floats


def with_gradients(loss: float, weights: Sequence[Tensor], grads: Sequence[Floats]) -> Tensor:
    """The loss as a tensor, whose gradients with respect to `weights` are `grads`."""
    known: Tensor = _Known.apply(loss, grads, *weights)
    return known


class _Known(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loss: float, grads: Sequence[Floats], *weights: Tensor) -> Tensor:
        ctx.grads = grads
        return weights[0].new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(outer[0] * torch.from_numpy(grad) for grad in ctx.grads)
