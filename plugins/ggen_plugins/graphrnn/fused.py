"""The fused GRU behind a torch autograd function: lays out weights and shares tiles among cores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ggen.arrays import Floats, Ints, offsets
from ggen.simd import aligned, padded
from ggen.threads import cores, in_parallel
from ggen_plugins.graphrnn import kernels
from ggen_plugins.graphrnn.kernels import CHUNK, LANES

_KEPT_BYTES = 512 << 20
_CACHE_BYTES = 1 << 20
_WORK_FOR_A_THREAD = 2_000_000  # multiplications; less is done before a thread has woken up


class Weights:
    """The parameters of an `nn.GRU`, padded to whole vectors as `kernels` describes."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        arrays = [parameter.detach().numpy() for parameter in parameters]
        self.layers = len(arrays) // 4
        self.inputs, self.hidden = arrays[0].shape[1], arrays[1].shape[1]
        self.size = padded(max(self.inputs, self.hidden))
        self.rows, self.biases = self.zeros()
        for target, array in zip(self.views(self.rows, self.biases), arrays, strict=True):
            target[...] = array.reshape(target.shape)
        self.columns = aligned(self.layers, 2, self.size, 3 * self.size)
        kernels.transpose(self.rows, self.columns)

    def zeros(self) -> tuple[Floats, Floats]:
        rows = aligned(self.layers, 2, 3 * self.size, self.size)
        rows.fill(0)
        return rows, np.zeros((self.layers, 2, 3 * self.size), np.float32)

    def views(self, rows: Floats, biases: Floats) -> list[Floats]:
        """Where each of torch's parameters lies in the padded arrays, gate by gate."""
        rows = rows.reshape(self.layers, 2, 3, self.size, self.size)[:, :, :, : self.hidden]
        biases = biases.reshape(self.layers, 2, 3, self.size)[..., : self.hidden]
        return [
            view
            for layer in range(self.layers)
            for view in (
                rows[layer, 0, :, :, : self.hidden if layer else self.inputs],
                rows[layer, 1, :, :, : self.hidden],
                biases[layer, 0],
                biases[layer, 1],
            )
        ]


class _Share(NamedTuple):
    """One thread's tiles and memory: the arguments that both kernels begin with."""

    tiles: Ints
    starts: Ints
    lengths: Ints
    inputs: Floats
    initial: Floats
    columns: Floats
    biases: Floats
    states: Floats
    gates: Floats
    keep: bool
    sums: Floats


def run(
    weights: Weights, inputs: Floats, lengths: Ints, initial: Floats, final: Floats, train: bool
) -> tuple[Floats, list[_Share]]:
    """The outputs, and what the backward pass needs. `final` may be `initial`, or empty."""
    layers, size = weights.layers, weights.size
    lanes = np.full(padded(len(lengths), LANES), -1)
    lanes[: len(lengths)] = np.argsort(-lengths, kind="stable")
    tiles = lanes.reshape(-1, LANES)
    steps = lengths[tiles[:, 0]] + 1
    step_bytes = 4 * LANES * size * (5 * layers + 1)
    tile_bytes, all_bytes = step_bytes * steps.max(initial=0), step_bytes * steps.sum()
    # Running a tile again pays where it fits in the cache and all tiles together are far larger.
    keep = train and all_bytes < (_KEPT_BYTES if tile_bytes > _CACHE_BYTES else 16 * _CACHE_BYTES)
    starts = offsets(lengths)

    def share(chosen: Ints) -> _Share:
        kept = int(steps[chosen].sum() if keep else steps[chosen].max(initial=0))
        return _Share(
            *(tiles[chosen], starts, lengths, inputs, initial, weights.columns, weights.biases),
            states=aligned(kept, layers + 1, LANES, size),
            gates=aligned(kept, layers, LANES, 4 * size),
            keep=bool(keep),
            sums=aligned(2, LANES, 3 * size),
        )

    work = 6 * len(inputs) * layers * size * size
    threads = max(1, min(cores(), len(tiles), work // _WORK_FOR_A_THREAD))
    # Dealing to and fro gives every thread long and short tiles alike.
    turn = np.arange(len(tiles)) % (2 * threads)
    owner = np.minimum(turn, 2 * threads - 1 - turn)
    shares = [share(np.flatnonzero(owner == thread)) for thread in range(threads)]
    outputs = np.empty((len(inputs), weights.hidden), np.float32)
    in_parallel(lambda each: kernels.forward(*each, outputs, final), shares)
    return outputs, shares


class FusedGRU(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, train: bool, lengths: Ints, inputs: Tensor, initial: Tensor, *parameters: Tensor
    ) -> Tensor:
        ctx.weights = Weights(parameters)
        steps, states = inputs.contiguous().numpy(), initial.contiguous().numpy()
        outputs, ctx.shares = run(ctx.weights, steps, lengths, states, states[:0], train)
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        weights: Weights = ctx.weights
        output_grads = grads[0].contiguous().numpy()
        input_grads = np.empty_like(ctx.shares[0].inputs)
        initial_grads = np.empty_like(ctx.shares[0].initial)

        def run_back(share: _Share) -> tuple[Floats, Floats]:
            flow = aligned(int(share.lengths.max(initial=0)) + 1, LANES, weights.size)
            chunk = aligned(2, CHUNK * LANES, 4 * weights.size)
            own = weights.zeros()
            kernels.backward(
                *share, weights.rows, output_grads, flow, chunk, input_grads, initial_grads, *own
            )
            return own

        (rows, biases), *others = in_parallel(run_back, ctx.shares)
        for other_rows, other_biases in others:
            rows += other_rows
            biases += other_biases
        views = weights.views(rows, biases)
        parameter_grads = (view.reshape(-1, *view.shape[2:]) for view in views)
        return None, None, *map(torch.from_numpy, (input_grads, initial_grads, *parameter_grads))
