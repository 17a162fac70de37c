"""Samples many sequences at once, node by node."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ggen.arrays import Array, Bools, Ints, NamedArrays, offsets, ranges
from ggen.notes import warn
from ggen.protocols import Request
from ggen_plugins.graphrnn.network import Network

_DRAWS_FOR_A_SIZE = 30
_LEAST_DRAWS = 256


def sample(network: Network, request: Request, limit: int, rng: np.random.Generator) -> NamedArrays:
    """With `nodes`, keep the graphs that end in range by themselves, while that is affordable."""
    if request.nodes is None:
        sizes, rows, _ = _draw(network, request.count, (1, limit), False, request.temperature, rng)
        return {"sizes": sizes, "rows": rows}
    found: list[tuple[Ints, Array]] = []
    missing, draws = request.count, max(request.count, _LEAST_DRAWS)
    while missing:
        sizes, rows, ended = _draw(network, draws, request.nodes, False, request.temperature, rng)
        natural = np.flatnonzero(ended & (sizes >= request.nodes[0]))
        kept = natural[:missing]
        found.append((sizes[kept], rows[ranges(offsets(sizes)[kept], sizes[kept])]))
        missing -= len(kept)
        if missing and len(natural) * _DRAWS_FOR_A_SIZE < draws:
            warn("The model seldom ends a graph at this size, so the size is forced on it.")
            found.append(_draw(network, missing, request.nodes, True, request.temperature, rng)[:2])
            break
    sizes, rows = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return {"sizes": sizes, "rows": rows}


def _draw(
    network: Network,
    count: int,
    nodes: tuple[int, int],
    hold_open: bool,
    temperature: float,
    rng: np.random.Generator,
) -> tuple[Ints, Array, Bools]:
    """Sizes, rows, and which graphs ended by themselves and not at the most nodes."""
    device = network.stop.weight.device
    generator = torch.Generator(device).manual_seed(int(rng.integers(1 << 62)))

    def choose(logits: Tensor) -> Tensor:
        bounds = (logits / temperature).softmax(0)[:-1].cumsum(0)
        return (torch.rand(bounds.shape[1:], generator=generator, device=device) >= bounds).sum(0)

    step, write = network.gru.stepper(), network.next_row.writer(choose)
    state = network.gru.zero_state(count)
    row = state.new_zeros(count, network.width, dtype=torch.uint8)
    sizes, ended, growing = np.zeros(count, np.int64), np.zeros(count, np.bool_), np.arange(count)
    written: list[tuple[Ints, Array]] = []
    for size in range(1, nodes[1] + 1):
        sizes[growing] = size
        written.append((growing, row.cpu().numpy()))
        states = step(network.read(row), state)
        if size >= nodes[0] or not hold_open:
            goes_on = choose(functional.pad(network.stop(states).T, (0, 0, 0, 1))).bool()
            stays = goes_on.cpu().numpy()
            ended[growing[~stays]] = True
            if not stays.all():
                growing, states, state = growing[stays], states[goes_on], state[goes_on]
        if not len(growing) or size == nodes[1]:
            break
        entries = min(size, network.width)
        row = functional.pad(write(states, entries).byte(), (0, network.width - entries))
    rows, starts = np.empty((sizes.sum(), network.width), np.uint8), offsets(sizes)
    for position, (graphs, their_rows) in enumerate(written):
        rows[starts[graphs] + position] = their_rows
    return sizes, rows, ended
