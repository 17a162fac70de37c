"""The network in torch: its definition, which trains and samples on any device.

On the CPU, `memory.py` and `scoring.py` do the same arithmetic several times faster.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from ggen.arrays import Array, Ints, owners, ranges
from ggen.training.device import with_gradients
from ggen_plugins.frontier.batches import Batch
from ggen_plugins.frontier.lanes import Lanes, answer_all, ask
from ggen_plugins.frontier.network.fused import Fused
from ggen_plugins.frontier.network.weights import (
    PAIR_BOUND,
    PAIR_PACE,
    STEP_PACE,
    Head,
    MemoryCell,
    weight_shapes,
)
from ggen_plugins.frontier.options import FrontierOptions
from ggen_plugins.frontier.process.degrees import first_odds
from ggen_plugins.frontier.process.features import BUCKETS, FIRST_ANGLE, GAIN, PHASE
from ggen_plugins.frontier.process.state import Vocabulary
from ggen_plugins.frontier.process.transcript import POINTER, Transcript


class Network(nn.Module):
    whitened = "layers", "update", "readout", "views"
    # Counts tell graphs apart most easily, so they are held closest. The outputs stay free, so
    # that a rule can become sharp.
    spreads: ClassVar = {
        "steps": 0.05,
        "memory_steps": 0.05,
        "labels": 0.3,
        "memory_labels": 1.0,
        "layers": 0.3,
        "update": 0.15,
        "readout": 0.15,
        "views": 0.15,
    }

    def __init__(self, options: FrontierOptions, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        shapes = weight_shapes(options, vocabulary)
        hidden, running = shapes["views"][0], shapes["readout"][0]

        def normal(name: str, spread: float = 0) -> nn.Parameter:
            return nn.Parameter(spread * torch.randn(shapes[name]))

        # A count's embedding is the sum of the steps up to it, so that near counts share weights.
        # A step that training never reaches stays zero: a new count acts as the nearest known.
        self.steps, self.labels = normal("steps"), normal("labels", 0.1)
        nn.init.normal_(self.steps[:, :2], std=0.05 / STEP_PACE)
        # Among random angles, some already tell a path's labels apart by their number, odd or even.
        self.angles, kinds = normal("angles"), vocabulary.edge_labels * vocabulary.directions
        nn.init.uniform_(self.angles[: FIRST_ANGLE + kinds], -0.5, 0.5)
        self.layers, self.biases = normal("layers", (2 / hidden) ** 0.5), normal("biases")
        self.outputs, self.output_biases = normal("outputs", 0.01), normal("output_biases")
        # A pair of labels that never occurs has a gradient without noise, so its weight falls fast.
        # The layers, whose gradients are mostly noise, would leave it a small chance for long.
        self.prior_gain, self.pairs = normal("prior_gain"), normal("pairs")
        self.memory_steps, self.memory_labels = normal("memory_steps"), normal("memory_labels", 0.3)
        nn.init.normal_(self.memory_steps[:, :4], std=0.15 / STEP_PACE)
        self.update = normal("update", (2 * hidden + running) ** -0.5)
        self.readout = normal("readout", 0.5 * running**-0.5)
        self.update_bias, self.readout_bias = normal("update_bias"), normal("readout_bias")
        # Some units of the running state begin with a long memory.
        nn.init.uniform_(self.update_bias[:, :running], -3, 1)
        self.views = normal("views", 0.3 * hidden**-0.5)
        self.up_to: Tensor
        self.register_buffer(
            "up_to", torch.full((BUCKETS, BUCKETS), STEP_PACE).tril(), persistent=False
        )

    def expecting(self, planned: Ints) -> Self:
        """Begin with such planned degrees. Even odds would make a young network's graphs dense."""
        odds = first_odds(planned, self.vocabulary)
        self.output_biases.data[-len(odds) :] = torch.from_numpy(odds)
        return self

    def weights(self) -> tuple[Any, Any]:
        """A `Head` and a `MemoryCell` of tensors."""

        def table(prefix: str) -> Any:
            counts = self.up_to @ getattr(self, prefix + "steps")
            return torch.cat([counts.flatten(0, 1), getattr(self, prefix + "labels")])

        pairs: Any = PAIR_BOUND * torch.tanh(PAIR_PACE * self.pairs)
        return (
            Head(table(""), *(getattr(self, name) for name in Head._fields[1:]))._replace(
                pairs=pairs
            ),
            MemoryCell(table("memory_"), *(getattr(self, name) for name in MemoryCell._fields[1:])),
        )

    def forward(self, batch: Batch, _: np.random.Generator | None = None) -> Tensor:
        """An estimate of the mean loss of the batch's graphs."""
        return self.summed_loss(batch, fused=self.steps.is_cpu) * batch.scale

    def summed_loss(self, batch: Batch, fused: bool) -> Tensor:
        head, cell = self.weights()
        if fused:
            arrays = _as_arrays(head, cell)
            loss, grads = self._fused.loss_and_grads(*arrays, batch.parts, torch.is_grad_enabled())
            return with_gradients(loss, (*head, *cell), grads)
        losses = [transcript_loss(head, cell, part()) for part in batch.parts]
        return torch.stack([0 * head.table.sum(), *losses]).sum()

    @cached_property
    def _fused(self) -> Fused:
        return Fused(*_as_arrays(*self.weights()))


def _as_arrays(head: Any, cell: Any) -> tuple[Head, MemoryCell]:
    return Head(*(w.detach().numpy() for w in head)), MemoryCell(
        *(w.detach().numpy() for w in cell)
    )


class States(NamedTuple):
    """See `memory.Memory`."""

    nodes: Tensor
    running: Tensor
    summaries: Tensor

    @classmethod
    def blank(cls, cell: Any, nodes: int, running: int) -> "States":
        hidden, width, zeros = len(cell.views), len(cell.readout), cell.views.new_zeros
        return cls(zeros(nodes, hidden), zeros(running, width), zeros(running, hidden))


def transcript_loss(head: Any, cell: Any, text: Transcript) -> Tensor:
    running = 1 + len(text.arrivals)
    states = States.blank(cell, running + len(text.links), running)
    for level in np.unique(text.arrivals["level"]):
        states = advance(cell, text, np.flatnonzero(text.arrivals["level"] == level), states)
    chances = logits(head, cell, text, states).log_softmax(1)
    # An answer is right with weight 1, and each alternative with its odds.
    asked = text.questions
    odds = np.zeros(chances.shape, np.float32)
    odds[np.arange(len(asked)), asked["answer"]] = 1
    asker, which = owners(asked["alternatives"]), ranges(0, asked["alternatives"])
    place = (asked["outputs"] - asked["alternatives"])[asker] + which
    odds[asker, place] = asked["odds"][asker, which]
    right = (chances + torch.from_numpy(odds).to(chances.device).log()).logsumexp(1)
    return float(text.used["loss"][0]) - right.sum()


def torch_engine(network: Network) -> Callable[[Lanes], None]:
    """Samples with the network wherever it lies. The process stays on the CPU."""
    head, cell = network.weights()

    def run(work: Lanes) -> None:
        lanes, nodes = work.machines.nodes.shape
        states = States.blank(cell, lanes * nodes, 1 + lanes)
        while ask(work):
            text = work.text.trimmed()
            if len(text.questions):
                answer_all(work, logits(head, cell, text, states).cpu().numpy())
            else:
                states = advance(cell, text, np.arange(len(text.arrivals)), states)

    return run


def advance(cell: Any, text: Transcript, chosen: Ints, states: States) -> States:
    """Take in the `chosen` arrivals, which do not depend on each other."""
    arrivals, to = text.arrivals[chosen], _Indices(cell.table)
    links, owner = ranges(arrivals["first_link"], arrivals["links"]), to(owners(arrivals["links"]))
    node = cell.table[to(text.arrival_features[chosen])].sum(1)  # [arrivals, hidden]
    message, gate, note = cell.table[to(text.link_features[links])].sum(2).unbind(1)
    earlier = states.nodes[to(text.links["before"][links])]  # [links, hidden]
    messages = torch.zeros_like(node).index_add(0, owner, torch.relu(earlier + message))
    messages = messages / to(arrivals["links"].clip(1))[:, None].sqrt()

    before = states.running[to(arrivals["previous"])]  # [arrivals, memory]
    update = torch.cat([node, messages, before], 1) @ cell.update + cell.update_bias
    running = _blend(before, *update.chunk(2, 1))

    summary, first, gates, values = (running @ cell.readout + cell.readout_bias).chunk(4, 1)
    noted = _blend(earlier, gate + gates[owner], note + values[owner])
    written = to(np.append(arrivals["state"], text.links["after"][links]))
    return States(
        states.nodes.index_put((written,), torch.cat([first.tanh(), noted])),
        states.running.index_put((to(arrivals["running"]),), running),
        states.summaries.index_put((to(arrivals["running"]),), summary),
    )


def logits(head: Any, cell: Any, text: Transcript, states: States) -> Tensor:
    """[questions, outcomes], padded with minus infinity: the own outcomes, then the options."""
    asked, to = text.questions, _Indices(head.table)
    question, place = owners(asked["rows"]), ranges(0, asked["rows"])
    hop_row = to(owners(text.rows["hops"]))
    as_row, as_link, as_hop = cell.views.chunk(3, 1)

    context = head.table[to(text.contexts)].sum(1) + states.summaries[to(asked["running"])]
    context = context + states.nodes[to(asked["link_state"])] @ as_link  # [questions, hidden]
    hidden = head.table[to(text.row_features)].sum(1) + context[to(question)]  # [rows, hidden]
    on_path = torch.zeros_like(hidden).index_add(0, hop_row, states.nodes[to(text.hops["state"])])
    hidden = hidden + states.nodes[to(text.rows["state"])] @ as_row + on_path @ as_hop
    if len(head.pairs):
        # Labels add up as angles, so that a parity or a balance holds on a path of any length.
        angles = head.angles[to(text.hops["edge_angle"])] + head.angles[to(text.hops["node_angle"])]
        turns = torch.zeros_like(hidden).index_add(0, hop_row, angles) + head.angles[PHASE]
        turns = turns - turns.round()
        wave = turns * (8 - 16 * turns.abs()) * to(text.rows["hops"] > 0)[:, None]
        hidden = hidden + head.angles[GAIN] * wave
    hidden = torch.relu(hidden)
    for layer, bias in zip(head.layers, head.biases, strict=True):
        hidden = torch.relu(hidden @ layer + bias)

    is_pooled = place < asked["pooled"][question]
    own, options = np.flatnonzero(is_pooled), np.flatnonzero(~is_pooled)
    pooled = torch.zeros_like(context).index_add(0, to(question[own]), hidden[to(own)])
    asker, output = (
        to(owners(asked["outputs"])),
        to(ranges(asked["first_output"], asked["outputs"])),
    )
    own_logits = (pooled[asker] * head.outputs[output]).sum(1) + head.output_biases[output]
    if len(head.pairs):
        pairs = to(asked["cues"])[asker] * len(head.outputs) + output[:, None]
        own_logits = own_logits + head.pairs[pairs % len(head.pairs)].sum(1)
    widest = (asked["outputs"] + asked["rows"]).max(initial=1)
    result = hidden.new_full((len(asked), widest), -torch.inf)
    result[asker, to(ranges(0, asked["outputs"]))] = own_logits
    option_places = (place + (asked["outputs"] - asked["pooled"])[question])[options]
    priors = torch.from_numpy(text.rows["prior"][options]).to(hidden.device)
    result[to(question[options]), to(option_places)] = (
        hidden[to(options)] @ head.outputs[POINTER] + (1 + head.prior_gain) * priors
    )
    return result


def _blend(old: Tensor, gate: Tensor, value: Tensor) -> Tensor:
    return torch.lerp(old, value.tanh(), gate.sigmoid())


class _Indices(NamedTuple):
    """Brings whole numbers to the device of a tensor."""

    beside: Tensor

    def __call__(self, array: Array) -> Tensor:
        return torch.from_numpy(array.astype(np.int64)).to(self.beside.device)
