"""Drives the kernels: one call for each core, on graphs of its own."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ggen.arrays import Array, Bools, Floats, Ints, NamedArrays, offsets
from ggen.simd import aligned, padded
from ggen.threads import cores, in_parallel
from ggen.training.gradients import with_gradients
from ggen_plugins.graphrnn.fused.dense import GRAPH_GRU, Layers
from ggen_plugins.graphrnn.fused.growing import grow
from ggen_plugins.graphrnn.fused.learning import LANES, learn
from ggen_plugins.graphrnn.fused.packing import Packing
from ggen_plugins.graphrnn.fused.workspace import Workspace, new_workspace
from ggen_plugins.graphrnn.network import Network

_MOST_THREADS = 8
_SAMPLING_LANES = 32
_NOTHING = np.empty(0, np.float32)


class FusedNetwork(nn.Module):
    """Its one parameter is the packed weights, so a step neither packs nor unpacks anything."""

    def __init__(self, plain: Network) -> None:
        super().__init__()
        self.width, self.classes, self.depth = (
            plain.width,
            plain.classes,
            plain.gru.stack.num_layers,
        )
        self.packing, self._names = Packing(plain), list(plain.state_dict())
        self.packed = nn.Parameter(torch.from_numpy(self.packing.pack()))
        sizes = self.packing.table[:, :2].prod(1)
        edge_layers = GRAPH_GRU + 2 * self.depth
        self._step_cost = LANES * sizes[GRAPH_GRU:edge_layers].sum()
        # Small products are slower for their size.
        self._entry_cost = 1.5 * sizes[edge_layers:].sum() + self.classes * self.packing.table[3, 0]
        self._memories: list[tuple[Workspace, Floats, Floats]] = []
        self._room = 0

    def named(self, packed: Floats) -> dict[str, Floats]:
        """Packed weights or gradients under the names that they have in the torch network."""
        return dict(zip(self._names, self.packing.unpack(packed), strict=True))

    def forward(self, sequences: NamedArrays, rng: object = None) -> Tensor:
        """The mean negative log-likelihood of the sequences."""
        losses, grads = self.losses_and_grads(sequences, torch.is_grad_enabled())
        return with_gradients(losses.sum(), [self.packed], [grads]) / len(losses)

    def losses_and_grads(self, sequences: NamedArrays, with_grads: bool) -> tuple[Floats, Floats]:
        """Each sequence's loss, and the gradients of their sum, which the next call overwrites."""
        sizes, rows = sequences["sizes"], sequences["rows"]
        node_ptr, losses, weights = (
            offsets(sizes),
            np.zeros(len(rows)),
            self.packed.detach().numpy(),
        )
        shares = self._share(sizes)
        self._make_room(len(shares), int(sizes.max()))

        def run(thread: int) -> Floats:
            space, transposed, grads = self._memories[thread]
            layers = Layers(
                self.packing.table, weights, transposed, grads if with_grads else _NOTHING
            )
            learn(layers, space, shares[thread], node_ptr, rows, losses)
            return layers.grads

        grads, *others = in_parallel(run, range(len(shares)))
        for other in others:
            grads += other
        return np.add.reduceat(losses, node_ptr[:-1]), grads

    def _share(self, sizes: Ints) -> list[Ints]:
        """Each thread's tiles. The costliest tile left goes to the thread with the least work."""
        threads = min(cores(), _MOST_THREADS, len(sizes))
        used_lanes = min(LANES, -(-len(sizes) // threads))
        places = np.arange(len(sizes))
        places += places // used_lanes * (LANES - used_lanes)
        tiles = np.full((places[-1] // LANES + 1, LANES), -1)
        tiles.flat[places] = np.argsort(-sizes, kind="stable")
        tiled = sizes[tiles] * (tiles >= 0)
        band = np.minimum(tiled, self.width)
        entries = (band * (tiled - band / 2)).sum(1)
        work = [0.0] * threads
        shares: list[list[int]] = [[] for _ in work]
        for tile, cost in enumerate(self._step_cost * tiled[:, 0] + self._entry_cost * entries):
            thread = work.index(min(work))
            work[thread] += cost
            shares[thread].append(tile)
        return [tiles[share] for share in shares if share]

    def _make_room(self, threads: int, nodes: int) -> None:
        """Memory is kept between steps: fetching fresh pages would take as long as using them."""
        if threads > len(self._memories) or nodes > self._room:
            self._room, self._memories = max(nodes, self._room), []
            for _ in range(threads):
                space = self.workspace(LANES, self._room, min(self._room, self.width))
                transposed = aligned(self.packing.transposed_size)
                transposed.fill(0)
                self._memories.append((space, transposed, aligned(len(self.packed))))

    def workspace(self, lanes: int, nodes: int, entries: int) -> Workspace:
        return new_workspace(self.packing.table, self.depth, self.classes, lanes, nodes, entries)


class FusedGrower:
    """See `sampler.Grower`."""

    def __init__(
        self, network: FusedNetwork, count: int, temperature: float, rng: Generator
    ) -> None:
        self._network, self._temperature, self._rng = network, float(temperature), rng
        self._layers = Layers(
            network.packing.table, network.packed.detach().numpy(), _NOTHING, _NOTHING
        )
        self._spaces: dict[tuple[int, int], Workspace] = {}
        self._state = np.zeros((count, self._space(0, 1).graph_state.shape[1]), np.float32)

    def grow(self, rows: Array, entries: int) -> Array:
        uniforms = self._rng.random((len(rows), 1 + entries), np.float32)
        drawn = np.empty(uniforms.shape, np.uint8)
        share = padded(-(-len(rows) // cores()), LANES)

        def run(first: int) -> None:
            own, space = slice(first, first + share), self._space(first // share, share)
            grow(
                self._layers,
                space,
                rows[own],
                self._state[own],
                uniforms[own],
                self._temperature,
                drawn[own],
            )

        in_parallel(run, range(0, len(rows), share))
        return drawn

    def keep(self, kept: Bools) -> None:
        self._state = self._state[kept]

    def _space(self, thread: int, graphs: int) -> Workspace:
        key = thread, min(padded(graphs, LANES), _SAMPLING_LANES)
        if key not in self._spaces:
            self._spaces[key] = self._network.workspace(key[1], 1, 1)
        return self._spaces[key]
