"""AdamW with gradient clipping and a moving average, on all parameters as one flat vector.

A network may name matrices in its attribute `whitened`, which then take a `Whitening` step. In
`spreads` it may give parameters their usual size, for the `Prior`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ggen.arrays import NamedArrays
from ggen.errors import GgenError
from ggen.training.prior import Prior

_CLIP_FACTOR = 3.0
_AVERAGED_SHARE = 20
"""The moving average spans about a twentieth of the steps so far."""
_MOMENTUM = 0.9
_WHITENED_PACE = 0.3
"""The size of a whitened step's entries, as a share of the rate. It is about that of Adam's."""
_REFRESH_STEPS = 16


class Whitening:
    """Steps of equal size along all directions of a matrix's inputs, as in one-sided Shampoo.

    A few directions dominate the gradient of a layer. Adam scales entries, and cannot undo that.
    """

    def __init__(self, weight: Tensor) -> None:
        """`weight` is [..., inputs, outputs]."""
        self.weight, self.momentum = weight, torch.zeros_like(weight)
        self.covariance = weight.new_zeros(*weight.shape[:-1], weight.shape[-2])
        self.root = torch.zeros_like(self.covariance)

    def step(self, grad: Tensor, rate: float, decay: float, steps_done: int) -> None:
        momentum = self.momentum.lerp_(grad, 1 - _MOMENTUM)
        is_early = steps_done < _REFRESH_STEPS
        if is_early or steps_done % 2 == 0:
            self.covariance.lerp_(momentum @ momentum.mT, 0.1)
        if is_early or steps_done % _REFRESH_STEPS == 0:
            self.root.copy_(_inverse_root(self.covariance))
        direction = self.root @ momentum
        size = direction.square().mean((-1, -2), keepdim=True).sqrt() + 1e-30
        self.weight.mul_(1 - rate * decay).addcdiv_(direction, size, value=-rate * _WHITENED_PACE)


def _inverse_root(covariance: Tensor) -> Tensor:
    """Up to a factor. On the CPU in float64, as the rows of dead units defeat anything less."""
    matrix = covariance.cpu().double().nan_to_num()
    scale = matrix.diagonal(dim1=-2, dim2=-1).mean(-1)[..., None, None] + 1e-60
    values, vectors = torch.linalg.eigh(matrix / scale + 1e-3 * torch.eye(matrix.shape[-1]))
    root: Tensor = vectors * values.clamp(min=1e-4).rsqrt()[..., None, :] @ vectors.mT
    return root.float()


class Optimiser:
    """On small networks, an update for each tensor would cost more than the forward pass."""

    def __init__(
        self, network: nn.Module, weight_decay: float, graphs: int = 1, graphs_a_step: float = 1
    ) -> None:
        self._network = network
        whitened = getattr(network, "whitened", ())
        trainable = {name: each for name, each in network.named_parameters() if each.requires_grad}
        plain = [name for name in trainable if name not in whitened]
        names = [*plain, *whitened]
        self._parameters = [trainable[name] for name in names]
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
        self._whitenings = [Whitening(piece) for piece in self._pieces[len(plain) :]]
        self._plain = weights[: sum(sizes[: len(plain)])]
        self.state = {
            "weights": weights,
            "average": weights.clone(),
            "best": weights.clone(),
            "mean": torch.zeros_like(self._plain),
            "square": torch.zeros_like(self._plain),
            "steps": weights.new_zeros(()),
            "usual_norm": weights.new_zeros(()),
        }
        self._best_buffers = {name: each.clone() for name, each in network.named_buffers()}
        self._prior = None
        if spreads := getattr(network, "spreads", None):
            usual = torch.tensor([spreads.get(name, torch.inf) for name in names])
            usual = usual.repeat_interleave(torch.tensor(sizes)).to(weights)
            self._prior = Prior(usual, graphs, graphs_a_step)
            self.state["fisher"] = self._prior.fisher

    def step(
        self, find_loss: Callable[[], Tensor], rate: float, steps_done: int, prior: float = 0
    ) -> float:
        """Returns the loss. `prior` is the strength of the `Prior`."""
        state = self.state
        if prior and self._prior:
            with self._for_a_while() as weights:
                self._prior.blur(weights, prior)
                self._publish()
                loss, grad = self._loss_and_gradient(find_loss)
            self._prior.pull(grad, weights, prior)
        else:
            loss, grad = self._loss_and_gradient(find_loss)
        # Losses differ by orders of magnitude between data sets, so the limit is relative.
        norm = torch.linalg.vector_norm(grad) + 1e-12
        clipped = torch.minimum(norm, _CLIP_FACTOR * state["usual_norm"]) if steps_done else norm
        state["usual_norm"].lerp_(clipped, 0.05 if steps_done else 1.0)
        sizes = [len(self._plain), *(each.weight.numel() for each in self._whitenings)]
        plain_grad, *others = grad.mul_(clipped / norm).split(sizes)
        for whitening, own in zip(self._whitenings, others, strict=True):
            whitening.step(own.view_as(whitening.weight), rate, self._weight_decay, steps_done)
        adamw(
            *([self._plain], [plain_grad], [state["mean"]], [state["square"]]),
            max_exp_avg_sqs=[],
            state_steps=[state["steps"]],
            fused=True,
            amsgrad=False,
            beta1=_MOMENTUM,
            beta2=0.99,
            lr=rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
        state["average"].lerp_(state["weights"], _AVERAGED_SHARE / (_AVERAGED_SHARE + steps_done))
        self._publish()
        return loss

    def _loss_and_gradient(self, find_loss: Callable[[], Tensor]) -> tuple[float, Tensor]:
        loss = find_loss()
        grads = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return loss.item(), torch.cat([each.flatten() for each in grads])

    def copy(self, source: str, target: str) -> None:
        """Buffers, such as a batch norm's statistics, have no average but go with the best."""
        self.state[target].copy_(self.state[source])
        self._publish()
        for name, buffer in self._network.named_buffers():
            if target == "best":
                self._best_buffers[name].copy_(buffer)
            elif source == "best":
                buffer.copy_(self._best_buffers[name])

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Give the network the average weights for a while."""
        with self._for_a_while():
            self.copy("average", "weights")
            yield

    @contextmanager
    def _for_a_while(self) -> Iterator[Tensor]:
        """The weights, with any change to them undone afterwards."""
        current = self.state["weights"].clone()
        try:
            yield self.state["weights"]
        finally:
            self.state["weights"].copy_(current)
            self._publish()

    def arrays(self) -> NamedArrays:
        return {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}

    def restore(self, arrays: NamedArrays) -> None:
        tensors = self._tensors()
        if any(name not in arrays or arrays[name].shape != t.shape for name, t in tensors.items()):
            raise GgenError("The checkpoint does not fit this network. Delete it to start again.")
        for name, tensor in tensors.items():
            tensor.copy_(torch.tensor(arrays[name]))
        self._publish()

    def _tensors(self) -> dict[str, Tensor]:
        buffers = {f"buffer.{name}": each.detach() for name, each in self._network.named_buffers()}
        best = {f"best.{name}": each.detach() for name, each in self._best_buffers.items()}
        whitenings = {
            f"whitening.{number}.{name}": getattr(each, name)
            for number, each in enumerate(self._whitenings)
            for name in ("momentum", "covariance", "root")
        }
        return self.state | buffers | best | whitenings

    def _publish(self) -> None:
        if not self._shared:
            for parameter, piece in zip(self._parameters, self._pieces, strict=True):
                parameter.detach().copy_(piece)
