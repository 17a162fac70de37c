"""GraphRNN's whole training step, fused against `nn.GRU`, at the published sizes and batch 32.

    python benchmarks/training.py

The step includes ordering, encoding, the optimiser and its share of validation. "Bare stacks" is
forward and backward of the two `nn.GRU` stacks alone, at the batch's mean shape without padding.
"""

import argparse
from statistics import median
from time import perf_counter

import torch
from torch import nn

import ggen

# Data set, steps in a round, and the bare stacks' nodes, entries, embedding and hidden size.
CASES = [("community-small", 300, (16, 9, 32, 64)), ("grid", 8, (210, 37, 64, 128))]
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
    began = perf_counter()
    for _ in range(steps):
        for stack, inputs in stacks:
            stack(inputs)[0].sum().backward()
    return (perf_counter() - began) / steps


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    torch.set_flush_denormal(True)  # which only helps nn.GRU
    print("| Data | Fused | `model.kernel=torch` | Ratio | Bare stacks | Ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, steps, shape in CASES:
        data = ggen.read(name)
        for kernel in ("fused", "torch"):
            whole_step(data, 2, kernel)
        times = [
            (
                whole_step(data, steps, "fused"),
                whole_step(data, steps, "torch"),
                bare_stacks(steps, *shape),
            )
            for _ in range(rounds)
        ]
        fused, plain, bare = (1000 * median(column) for column in zip(*times, strict=True))
        print(
            f"| {name} | {fused:.1f} ms | {plain:.1f} ms | {plain / fused:.1f}x "
            f"| {bare:.1f} ms | {bare / fused:.1f}x |"
        )


if __name__ == "__main__":
    main()
