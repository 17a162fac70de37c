"""A stacked GRU over sequences of different lengths, on `nn.GRU`."""

import torch
from torch import Tensor, nn

from ggen.arrays import Ints, owners, ranges


class RaggedGRU(nn.Module):
    def __init__(self, inputs: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.stack = nn.GRU(inputs, hidden, layers)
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
        if not len(lengths):
            return inputs.new_zeros(0, self.stack.hidden_size)
        # Padding, because torch's packed sequences are very slow on the CPU.
        places = ranges(0, lengths) * len(lengths) + owners(lengths)
        index = torch.from_numpy(places).to(inputs.device)
        grid = inputs.new_zeros(lengths.max() * len(lengths), inputs.shape[1])
        grid = grid.index_copy(0, index, inputs).unflatten(0, (-1, len(lengths)))
        padded: Tensor = self.stack(grid, initial.transpose(0, 1).contiguous())[0]
        return padded.flatten(0, 1).index_select(0, index)

    def step(self, inputs: Tensor, state: Tensor) -> Tensor:
        """For sampling: takes one step's inputs, advances the state in place, gives the outputs."""
        _, advanced = self.stack(inputs[None], state.transpose(0, 1).contiguous())
        return state.copy_(advanced.transpose(0, 1))[:, -1].clone()
