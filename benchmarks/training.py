"""GraphRNN's whole training step, fused against `nn.GRU`, at the published sizes and batch 32.

    python benchmarks/training.py [SET ...]

The step includes ordering, encoding, the optimiser and its share of validation. "Bare stacks" is
forward and backward of the two `nn.GRU` stacks alone, at the batch's mean shape without padding.
"""

from statistics import median

import torch
from harness import parser_for, timed
from results import record
from torch import nn

import ggen

# Steps in a round, and the bare stacks' nodes, entries, embedding and hidden size.
CASES = {"community-small": (300, (16, 9, 32, 64)), "grid": (8, (210, 37, 64, 128))}
BATCH = 32


def whole_step(data, steps, kernel):
    options = {"model.kernel": kernel, "split.val": 0.1 if steps > 50 else 0}
    trained = ggen.fit(data, model="graphrnn-rnn", steps=steps, options=options)
    return trained.record.progress.seconds / steps


def bare_stacks(steps, nodes, entries, embedding, hidden):
    stacks = [
        (nn.GRU(embedding, hidden, 4), torch.randn(nodes, BATCH, embedding)),
        (nn.GRU(8, 16, 4), torch.randn(entries, BATCH * nodes, 8)),
    ]

    def train():
        for stack, inputs in stacks * steps:
            stack(inputs)[0].sum().backward()

    return timed(train).seconds / steps


def main():
    parser = parser_for(__doc__, CASES)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)  # which only helps nn.GRU
    for name in arguments.cases:
        steps, shape = CASES[name]
        data = ggen.read(name)
        for kernel in ("fused", "torch"):
            whole_step(data, 2, kernel)
        times = [
            (
                whole_step(data, steps, "fused"),
                whole_step(data, steps, "torch"),
                bare_stacks(steps, *shape),
            )
            for _ in range(arguments.rounds)
        ]
        fused, plain, bare = (1000 * median(column) for column in zip(*times, strict=True))
        ratios = {"torch_ratio": plain / fused, "bare_ratio": bare / fused}
        milliseconds = {"fused_ms": fused, "torch_ms": plain, "bare_ms": bare}
        record("training", {"set": name}, milliseconds | ratios)


if __name__ == "__main__":
    main()
