"""A stacked GRU over sequences of different lengths, by the fused kernel or by `nn.GRU`."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ggen.arrays import Ints, owners, ranges
from ggen_plugins.graphrnn import fused


class RaggedGRU(nn.Module):
    def __init__(self, inputs: int, hidden: int, layers: int, use_fused: bool) -> None:
        super().__init__()
        self.stack = nn.GRU(inputs, hidden, layers)
        self.use_fused = use_fused
        for name, parameter in self.stack.named_parameters():
            if name.startswith("weight"):
                for gate in parameter.detach().chunk(3):
                    nn.init.xavier_uniform_(gate)
            else:
                nn.init.zeros_(parameter)

    def zero_state(self, count: int) -> Tensor:
        stack = self.stack
        return next(stack.parameters()).new_zeros(count, stack.num_layers, stack.hidden_size)

    def forward(self, inputs: Tensor, lengths: Ints, initial: Tensor) -> Tensor:
        """[steps of all sequences, inputs] and [sequences, layers, hidden] to [steps, hidden]."""
        if self.use_fused and inputs.is_cpu:
            arguments = (torch.is_grad_enabled(), lengths, inputs, initial)
            outputs: Tensor = fused.FusedGRU.apply(*arguments, *self.stack.parameters())
            return outputs
        if not len(lengths):
            return inputs.new_zeros(0, self.stack.hidden_size)
        # Padding, because torch's packed sequences are very slow on the CPU.
        places = ranges(0, lengths) * len(lengths) + owners(lengths)
        index = torch.from_numpy(places).to(inputs.device)
        grid = inputs.new_zeros(lengths.max() * len(lengths), inputs.shape[1])
        grid = grid.index_copy(0, index, inputs).unflatten(0, (-1, len(lengths)))
        padded: Tensor = self.stack(grid, initial.transpose(0, 1).contiguous())[0]
        return padded.flatten(0, 1).index_select(0, index)

    def stepper(self) -> Callable[[Tensor, Tensor], Tensor]:
        """For sampling: takes one step's inputs, advances the state in place, gives the outputs."""
        parameters = list(self.stack.parameters())

        def torch_step(inputs: Tensor, state: Tensor) -> Tensor:
            _, advanced = self.stack(inputs[None], state.transpose(0, 1).contiguous())
            return state.copy_(advanced.transpose(0, 1))[:, -1].clone()

        if not (self.use_fused and parameters[0].is_cpu):
            return torch_step
        weights = fused.Weights(parameters)

        def fused_step(inputs: Tensor, state: Tensor) -> Tensor:
            lengths, states = np.ones(len(inputs), np.int64), state.numpy()
            outputs, _ = fused.run(weights, inputs.numpy(), lengths, states, states, train=False)
            return torch.from_numpy(outputs)

        return fused_step
