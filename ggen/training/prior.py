"""A prior on a network's weights, which keeps it from memorising a small set of graphs.

It works as in variational learning: each weight is pulled to zero, and is blurred as far as the
data leaves it undecided. A rule needs few weights and survives that. A memorised graph does not.
"""

import torch
from torch import Tensor

_PULL, _BLUR = 0.1, 0.35
"""As shares of what a Laplace prior and a Gaussian posterior would give. In full they underfit."""
_FISHER_PACE = 0.02


class Prior:
    def __init__(self, spreads: Tensor, graphs: int, graphs_a_step: float) -> None:
        """`spreads` has each weight's usual size, or infinity to leave it free."""
        self._pull, self._precision = _PULL / spreads / graphs, spreads**-2
        self._evidence = graphs * graphs_a_step
        self.fisher = torch.zeros_like(spreads)
        """The mean square of the gradients."""
        self._blur = _BLUR * spreads.isfinite()
        # A stretch of this from a random place costs far less than fresh noise.
        noise = torch.randn(2 * len(spreads), generator=torch.Generator().manual_seed(0))
        self._noise = noise.to(spreads.device)

    def blur(self, weights: Tensor, strength: float) -> None:
        start = int(torch.randint(len(weights), ()))
        precision = torch.add(self._precision, self.fisher, alpha=self._evidence)
        spread = precision.clamp_(min=1e-12).rsqrt_().mul_(self._blur)
        weights.addcmul_(spread, self._noise[start : start + len(weights)], value=strength)

    def pull(self, grad: Tensor, weights: Tensor, strength: float) -> None:
        """Add the prior's gradient to the data's."""
        self.fisher.lerp_(grad.square(), _FISHER_PACE)
        grad.addcmul_(weights.sign(), self._pull, value=strength)
