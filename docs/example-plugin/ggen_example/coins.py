"""A model on the shared training loop: it brings a network, a loss and a sampler."""

import numpy as np
import torch
from torch.nn import functional

from ggen.training.device import restored
from ggen.training.loop import train
from ggen_example.pairs import pairs_of


class Coins(torch.nn.Module):
    def __init__(self, reach, max_nodes):
        super().__init__()
        self.sizes = torch.nn.Parameter(torch.zeros(max_nodes))
        self.coins = torch.nn.Parameter(torch.zeros(reach))

    def logits(self, earlier, later):
        return self.coins[np.minimum(later - earlier, len(self.coins)) - 1]

    def forward(self, sequences, rng=None):
        """Each graph's negative log-likelihood."""
        sizes, device = sequences["sizes"], self.coins.device
        graph, earlier, later = pairs_of(sizes)
        bits = torch.tensor(sequences["bits"], dtype=torch.float32, device=device)
        tosses = functional.binary_cross_entropy_with_logits(
            self.logits(earlier, later), bits, reduction="none"
        )
        size_losses = functional.pad(-self.sizes.log_softmax(0), (0, 1), value=torch.inf)
        losses = size_losses[np.minimum(sizes - 1, len(self.sizes))]
        return losses.index_add(0, torch.tensor(graph, device=device), tosses)


class CoinModel:
    def __init__(self, reach, max_nodes):
        self.network = lambda: Coins(reach, max_nodes)

    def fit(self, job):
        return train(job, self.network)

    def sample(self, weights, request, rng):
        network = restored(self.network, weights)
        chances = network.sizes.double().softmax(0).numpy()
        sizes = 1 + rng.choice(len(chances), request.count, p=chances)
        _, earlier, later = pairs_of(sizes)
        heads = network.logits(earlier, later).sigmoid().numpy()
        return {"sizes": sizes, "bits": rng.random(len(heads)) < heads}

    def nll(self, weights, sequences):
        return restored(self.network, weights)(sequences).numpy()
