"""GraphRNN as ggen's core sees a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ggen import GgenError
from ggen.arrays import Floats, NamedArrays
from ggen.memory import require_memory
from ggen.protocols import Request
from ggen.training.device import restored, seeded, torch_threads
from ggen.training.job import TrainingJob
from ggen.training.loop import train
from ggen_plugins.graphrnn.fused.network import FusedGrower, FusedNetwork
from ggen_plugins.graphrnn.network import Network, TorchGrower
from ggen_plugins.graphrnn.options import GraphRNNOptions
from ggen_plugins.graphrnn.sampler import Grower, sample


@dataclass(frozen=True)
class GraphRNN:
    options: GraphRNNOptions
    edge_gru: bool
    width: int
    classes: int

    def fit(self, job: TrainingJob) -> NamedArrays:
        if job.options.device == "cpu":
            self._require_memory(job)
        elif self.options.kernel == "fused":
            raise GgenError("The fused kernel runs on the CPU only. Give -o model.kernel=auto.")
        if not self._is_fused(job.options.device):
            return train(job, self._network)
        with torch_threads(1):
            trained = train(job, lambda: FusedNetwork(self._network()))
        return FusedNetwork(seeded(self._network, 0)).named(trained["packed"])

    def sample(
        self, weights: NamedArrays, request: Request, rng: np.random.Generator
    ) -> NamedArrays:
        assert self.options.max_nodes, "the spec settles it"
        network = restored(self._network, weights, request.device)
        start: Callable[..., Grower] = partial(TorchGrower, network)
        if self._is_fused(request.device):
            start = partial(FusedGrower, FusedNetwork(network))
        start = partial(start, temperature=request.temperature, rng=rng)
        return sample(start, self.width, request, self.options.max_nodes)

    def nll(self, weights: NamedArrays, sequences: NamedArrays) -> Floats:
        network = restored(self._network, weights)
        if self._is_fused("cpu"):
            return FusedNetwork(network).losses_and_grads(sequences, with_grads=False)[0]
        losses: Floats = network(sequences).numpy()
        return losses

    def _network(self) -> Network:
        return Network(self.options, self.edge_gru, self.width, self.classes)

    def _is_fused(self, device: str) -> bool:
        return device == "cpu" and self.options.kernel != "torch"

    def _require_memory(self, job: TrainingJob) -> None:
        options, sizes = self.options, job.examples.graphs.sizes
        entry_floats = 4 * self.classes
        if self.edge_gru:
            entry_floats += 2 * options.edge_hidden + 4 * options.edge_embedding
        entries = (sizes * np.minimum(sizes / 2, self.width)).mean()
        node_floats = 6 * (options.hidden or 0) + 2 * self.width * self.classes
        require_memory(
            4 * job.options.batch_size * (entries * entry_floats + sizes.mean() * node_floats),
            f"A step of {job.options.batch_size} graphs with rows of {self.width:,} entries",
            "Lower --batch-size, or choose an orderer that keeps neighbours close.",
        )
