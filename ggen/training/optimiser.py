"""AdamW with gradient clipping and a moving average, on all parameters as one flat vector."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ggen.arrays import NamedArrays
from ggen.errors import GgenError

_CLIP_FACTOR = 3.0
_AVERAGED_SHARE = 20
"""The moving average spans about a twentieth of the steps so far."""


class Optimiser:
    """On small networks, an update for each tensor would cost more than the forward pass."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self._parameters = list(network.parameters())
        self._weight_decay = weight_decay
        weights = nn.utils.parameters_to_vector(self._parameters).detach()
        sizes = [parameter.numel() for parameter in self._parameters]
        self._pieces = [
            piece.view_as(parameter)
            for piece, parameter in zip(weights.split(sizes), self._parameters, strict=True)
        ]
        # cuDNN wants a recurrent layer's weights in a buffer of its own, so they are copied there.
        self._shared = weights.is_cpu
        if self._shared:
            nn.utils.vector_to_parameters(weights, self._parameters)
        self.state = {
            "weights": weights,
            "average": weights.clone(),
            "best": weights.clone(),
            "mean": torch.zeros_like(weights),
            "square": torch.zeros_like(weights),
            "steps": weights.new_zeros(()),
            "usual_norm": weights.new_zeros(()),
        }

    def step(self, loss: Tensor, rate: float, steps_done: int) -> None:
        state = self.state
        grads = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        grad = torch.cat([each.flatten() for each in grads])
        # Losses differ by orders of magnitude between data sets, so the limit is relative.
        norm = torch.linalg.vector_norm(grad) + 1e-12
        clipped = torch.minimum(norm, _CLIP_FACTOR * state["usual_norm"]) if steps_done else norm
        state["usual_norm"].lerp_(clipped, 0.05 if steps_done else 1.0)
        adamw(
            *([state["weights"]], [grad.mul_(clipped / norm)], [state["mean"]], [state["square"]]),
            max_exp_avg_sqs=[],
            state_steps=[state["steps"]],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
        state["average"].lerp_(state["weights"], _AVERAGED_SHARE / (_AVERAGED_SHARE + steps_done))
        self._publish()

    def copy(self, source: str, target: str) -> None:
        self.state[target].copy_(self.state[source])
        self._publish()

    @contextmanager
    def using(self, name: str) -> Iterator[None]:
        """Give the network the average or the best weights for a while."""
        current = self.state["weights"].clone()
        self.copy(name, "weights")
        try:
            yield
        finally:
            self.state["weights"].copy_(current)
            self._publish()

    def arrays(self) -> NamedArrays:
        return {name: tensor.cpu().numpy() for name, tensor in self.state.items()}

    def restore(self, arrays: NamedArrays) -> None:
        if any(
            name not in arrays or arrays[name].shape != t.shape for name, t in self.state.items()
        ):
            raise GgenError("The checkpoint does not fit this network. Delete it to start again.")
        for name, tensor in self.state.items():
            tensor.copy_(torch.tensor(arrays[name]))
        self._publish()

    def _publish(self) -> None:
        if not self._shared:
            for parameter, piece in zip(self._parameters, self._pieces, strict=True):
                parameter.detach().copy_(piece)
