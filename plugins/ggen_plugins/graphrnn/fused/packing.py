"""Where each weight of the torch network lies among the kernels' dense layers."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor, nn

from ggen.arrays import Floats, Ints, offsets
from ggen.simd import ROWS, aligned, padded
from ggen_plugins.graphrnn.fused.gru import INPUT_GATES, STATE_GATES
from ggen_plugins.graphrnn.network import DependentEntries, Network


class Packing:
    def __init__(self, network: Network) -> None:
        self._parameters = list(network.parameters())
        bounds = 1 + offsets([parameter.numel() for parameter in self._parameters])
        # The layout is found by laying out the weights' numbers, from 1. Padding gets 0.
        self._numbers: dict[Tensor, Ints] = {
            parameter: first + np.arange(parameter.numel()).reshape(parameter.shape)
            for parameter, first in zip(self._parameters, bounds, strict=False)
        }
        layers = list(self._layers(network))
        self._sources = np.concatenate([layer.ravel() for layer in layers])
        inputs, outputs = (np.array([layer.shape for layer in layers]) - (1, 0)).T
        starts = offsets((1 + inputs) * outputs)
        transposed_starts = offsets(np.array([padded(each) for each in inputs]) * outputs)
        self.table = np.column_stack([inputs, outputs, starts[:-1], transposed_starts[:-1]])
        self.transposed_size = int(transposed_starts[-1])

    def pack(self) -> Floats:
        """The network's present weights, as `Layers.weights`."""
        flat = nn.utils.parameters_to_vector(self._parameters).detach().numpy()
        packed = aligned(len(self._sources))
        packed[:] = np.append(0, flat)[self._sources]
        return packed

    def unpack(self, packed: Floats) -> list[Floats]:
        """Weights or gradients, shaped and ordered as the network's parameters."""
        flat = np.empty(1 + self._sources.max(), np.float32)
        flat[self._sources] = packed
        return [flat[numbers] for numbers in self._numbers.values()]

    def _layers(self, network: Network) -> Iterator[Ints]:
        """In the order that `dense` names."""
        head, classes = network.next_row, network.classes
        size = _state_size(network.gru.stack)
        embed = self._linear(network.embed)
        yield _padded(np.vstack([embed[0], _entry_by_entry(embed[1:].T, classes - 1).T]))
        yield _padded(self._linear(network.stop), inputs=size)
        first, _, second = head.start if isinstance(head, DependentEntries) else head.logits
        yield _padded(self._linear(first), inputs=size)
        if not isinstance(head, DependentEntries):
            yield _padded(_entry_by_entry(self._linear(second), classes))
            yield from self._stack(network.gru.stack)
            return
        size = _state_size(head.gru.stack)
        yield _padded(self._linear(second), blocks=range(head.layers), outputs=size)
        yield from self._stack(network.gru.stack)
        yield from self._stack(head.gru.stack)
        yield _padded(np.pad(self._numbers[head.tokens], ((1, 0), (0, 0))))
        yield _padded(self._linear(head.narrow), inputs=size)
        yield _padded(self._linear(head.classify))

    def _stack(self, stack: nn.GRU) -> Iterator[Ints]:
        size = _state_size(stack)
        parameters = list(stack.parameters())
        for layer in range(stack.num_layers):
            from_input, from_state, input_bias, state_bias = parameters[4 * layer : 4 * layer + 4]
            reads = size if layer else None
            yield _padded(self._dense(from_input, input_bias), reads, size, INPUT_GATES)
            yield _padded(self._dense(from_state, state_bias), size, size, STATE_GATES)

    def _linear(self, linear: nn.Module) -> Ints:
        return self._dense(*linear.parameters())

    def _dense(self, weight: Tensor, bias: Tensor) -> Ints:
        return np.vstack([self._numbers[bias], self._numbers[weight].T])


def _state_size(stack: nn.GRU) -> int:
    """The inputs share the memory of the states."""
    return padded(max(stack.input_size, stack.hidden_size))


def _entry_by_entry(matrix: Ints, classes: int) -> Ints:
    """torch's columns go class by class. A short row is a prefix only if they go by entry."""
    return matrix.reshape(len(matrix), classes, -1).swapaxes(1, 2).reshape(matrix.shape)


def _padded(
    layer: Ints, inputs: int | None = None, outputs: int | None = None, blocks: Sequence[int] = (0,)
) -> Ints:
    """Pad the inputs, and each of the equal blocks of outputs, which are put in this order."""
    parts = layer.reshape(len(layer), len(blocks), -1)[:, blocks]
    rows = 1 + (inputs or padded(len(layer) - 1, ROWS))
    result = np.zeros((rows, len(blocks), outputs or padded(parts.shape[2])), np.int64)
    result[: len(layer), :, : parts.shape[2]] = parts
    return result.reshape(rows, -1)
