"""Questions on the CPU: logits, loss and gradients, for a block of rows that stays in the cache.

`definition.py` is the definition.
"""

import math
from typing import Any, NamedTuple

from ggen.arrays import Floats
from ggen.kernels import (
    ROWS,
    WIDTH,
    Vector,
    add_column_sums,
    add_row,
    aligned,
    cross_entropy,
    exponentiate,
    fill,
    inlined,
    keep_where_positive,
    kernel,
    load,
    padded,
    product,
    splat,
    store,
    total,
    where_greater,
)
from ggen_plugins.frontier.network.memory import Memory, add, add_to_embeddings, embedding
from ggen_plugins.frontier.network.weights import AS_HOP, AS_LINK, AS_ROW, Head
from ggen_plugins.frontier.process.features import CUES, GAIN, PHASE
from ggen_plugins.frontier.process.transcript import MAX_ROWS, POINTER, Transcript

_BLOCK_ROWS = 160
_ROUNDER = 1.5 * 2**23
"""Adding this to a float32 and taking it off again rounds it to a whole number."""


class Scratch(NamedTuple):
    activations: Floats
    """[layers + 1, rows of a block, hidden]"""
    deltas: Floats
    """Their gradients."""
    pooled: Floats
    """[1, hidden]"""
    logits: Floats


def new_scratch(weights: Head) -> Scratch:
    layers, hidden = weights.biases.shape
    return Scratch(
        activations=aligned(layers + 1, _BLOCK_ROWS, hidden),
        deltas=aligned(layers + 1, _BLOCK_ROWS, hidden),
        pooled=aligned(1, hidden),
        logits=aligned(len(weights.outputs) + MAX_ROWS),
    )


@inlined
def _dot(left: Floats, left_row: int, right: Floats, right_row: int) -> Any:
    sums = splat(0)
    for at in range(0, left.shape[1], WIDTH):
        sums += load(left, left_row, at) * load(right, right_row, at)
    return total(sums)


@inlined
def _pair(weights: Head, cue: int, output: int) -> int:
    place = cue * len(weights.outputs) + output
    return place if place < len(weights.pairs) else place % len(weights.pairs)


@inlined
def _has_labels(weights: Head, row: Any) -> bool:
    """Whether the row has a path with labels on it."""
    return bool(row.hops and len(weights.pairs))


@inlined
def _wave(weights: Head, text: Transcript, row: Any, at: int) -> tuple[Vector, Vector]:
    """Nearly the sine of the sum of a path's angles, and its slope."""
    turns = load(weights.angles, PHASE, at)
    for hop in text.hops[row.first_hop : row.first_hop + row.hops]:
        turns += load(weights.angles, hop.edge_angle, at) + load(weights.angles, hop.node_angle, at)
    turns = turns - ((turns + _ROUNDER) - _ROUNDER)
    size = where_greater(turns, 0, turns, 0 - turns)
    return turns * (8 - 16 * size), 8 - 32 * size


@kernel
def _embed(weights: Head, memory: Memory, text: Transcript, index: int, out: Floats) -> None:
    """The first activations of a question's rows."""
    question, hidden, views = text.questions[index], out.shape[1], memory.views
    for at in range(0, hidden, WIDTH):
        shared = embedding(weights.table, text.contexts[index], at)
        shared += load(memory.summaries, question.running, at)
        shared += load(views, question.link_state, AS_LINK * hidden + at)
        for place in range(question.rows):
            row = text.rows[question.first_row + place]
            sums = embedding(weights.table, text.row_features[question.first_row + place], at)
            learnt = shared + load(views, row.state, AS_ROW * hidden + at)
            for hop in text.hops[row.first_hop : row.first_hop + row.hops]:
                learnt += load(views, hop.state, AS_HOP * hidden + at)
            if _has_labels(weights, row):
                learnt += load(weights.angles, GAIN, at) * _wave(weights, text, row, at)[0]
            sums += learnt
            store(out, place, at, where_greater(sums, 0, sums, 0))


@kernel
def run_block(
    weights: Head, memory: Memory, text: Transcript, first: int, activations: Floats
) -> int:
    """The activations of as many questions from `first` on as fit. Returns where they end."""
    base, last, rows = text.questions[first].first_row, first, 0
    while last < text.used[0].questions and rows + text.questions[last].rows <= _BLOCK_ROWS:
        _embed(weights, memory, text, last, activations[0, text.questions[last].first_row - base :])
        rows, last = rows + text.questions[last].rows, last + 1
    whole = padded(rows, ROWS)
    fill(activations[0, rows:whole], 0)
    for layer in range(len(weights.layers)):
        out = activations[layer + 1, :whole]
        product(out, activations[layer], weights.layers[layer], weights.biases[layer : layer + 1])
        keep_where_positive(out, out)
    return last


@kernel
def find_logits(
    weights: Head, text: Transcript, question: Any, top: Floats, pooled: Floats, logits: Floats
) -> int:
    """From the last activations of a question's rows. Returns the number of logits."""
    fill(pooled, 0)
    add_column_sums(pooled, 0, top[: question.pooled])
    for index in range(question.outputs):
        output = question.first_output + index
        logits[index] = _dot(pooled, 0, weights.outputs, output) + weights.output_biases[output]
        for cue in range(CUES if len(weights.pairs) else 0):
            logits[index] += weights.pairs[_pair(weights, question.cues[cue], output)]
    count: int = question.outputs
    for row in range(question.pooled, question.rows):
        prior = (1 + weights.prior_gain[0]) * text.rows[question.first_row + row].prior
        logits[count] = _dot(top, row, weights.outputs, POINTER) + prior
        count += 1
    return count


@kernel
def answer_loss(question: Any, logits: Floats) -> float:
    """The logits are replaced by their gradients."""
    if not question.alternatives:
        return cross_entropy(logits, question.answer)
    _, whole = exponentiate(logits, 1.0)
    first = len(logits) - question.alternatives
    right = float(logits[question.answer])
    for each in range(question.alternatives):
        right += question.odds[each] * logits[first + each]
    for index in range(len(logits)):
        odds = question.odds[index - first] if index >= first else index == question.answer
        logits[index] *= 1 / whole - odds / right
    return math.log(whole / right)


@kernel
def learn(
    weights: Head,
    transposed: Floats,
    memory: Memory,
    text: Transcript,
    scratch: Scratch,
    with_grads: bool,
    d_memory: Memory,
    grads: Head,
) -> float:
    """The loss of all questions. Its gradients are added to `d_memory` and `grads`."""
    questions, activations, deltas = text.questions, scratch.activations, scratch.deltas
    first, loss = 0, 0.0
    while first < text.used[0].questions:
        last = run_block(weights, memory, text, first, activations)
        base = questions[first].first_row
        rows = questions[last - 1].first_row + questions[last - 1].rows - base
        fill(deltas[-1, : padded(rows, ROWS)], 0)
        for index in range(first, last):
            question, start = questions[index], questions[index].first_row - base
            top = activations[-1, start:]
            count = find_logits(weights, text, question, top, scratch.pooled, scratch.logits)
            loss += answer_loss(question, scratch.logits[:count])
            if with_grads:
                _back_from_logits(weights, text, question, top, scratch, deltas[-1, start:], grads)
        if with_grads:
            _back_through_layers(transposed, scratch, rows, grads)
            keep_where_positive(deltas[0, :rows], activations[0])
            for index in range(first, last):
                own = deltas[0, questions[index].first_row - base :]
                _back_to_embeddings(weights, text, index, own, d_memory, grads)
        first = last
    return loss


@inlined
def _back_from_logits(
    weights: Head,
    text: Transcript,
    question: Any,
    top: Floats,
    scratch: Scratch,
    deltas: Floats,
    grads: Head,
) -> None:
    for index in range(question.outputs):
        output, grad = question.first_output + index, scratch.logits[index]
        add_row(deltas, 0, grad, weights.outputs, output)
        add_row(grads.outputs, output, grad, scratch.pooled, 0)
        grads.output_biases[output] += grad
        for cue in range(CUES if len(weights.pairs) else 0):
            grads.pairs[_pair(weights, question.cues[cue], output)] += grad
    for row in range(1, question.pooled):
        add_row(deltas, row, 1, deltas, 0)
    for row in range(question.pooled, question.rows):
        grad = scratch.logits[question.outputs + row - question.pooled]
        add_row(deltas, row, grad, weights.outputs, POINTER)
        add_row(grads.outputs, POINTER, grad, top, row)
        grads.prior_gain[0] += grad * text.rows[question.first_row + row].prior


@inlined
def _back_through_layers(transposed: Floats, scratch: Scratch, rows: int, grads: Head) -> None:
    whole = padded(rows, ROWS)
    for layer in range(len(transposed) - 1, -1, -1):
        before, after = scratch.activations[layer, :whole], scratch.activations[layer + 1]
        deltas = scratch.deltas[layer + 1, :whole]
        keep_where_positive(deltas, after)
        add_column_sums(grads.biases, layer, deltas)
        product(grads.layers[layer], before.T, deltas, grads.layers[layer])
        product(scratch.deltas[layer, :whole], deltas, transposed[layer], 0)


@inlined
def _back_to_embeddings(
    weights: Head, text: Transcript, index: int, deltas: Floats, d_memory: Memory, grads: Head
) -> None:
    question, hidden = text.questions[index], deltas.shape[1]
    for at in range(0, hidden, WIDTH):
        shared = splat(0)
        for place in range(question.rows):
            row, grad = text.rows[question.first_row + place], load(deltas, place, at)
            hops = text.hops[row.first_hop : row.first_hop + row.hops]
            shared += grad
            add_to_embeddings(grads.table, text.row_features[question.first_row + place], at, grad)
            add(d_memory.views, row.state, AS_ROW * hidden + at, grad)
            for hop in hops:
                add(d_memory.views, hop.state, AS_HOP * hidden + at, grad)
            if _has_labels(weights, row):
                wave, slope = _wave(weights, text, row, at)
                d_turns = grad * slope * load(weights.angles, GAIN, at)
                add(grads.angles, GAIN, at, grad * wave)
                add(grads.angles, PHASE, at, d_turns)
                for hop in hops:
                    add(grads.angles, hop.edge_angle, at, d_turns)
                    add(grads.angles, hop.node_angle, at, d_turns)
        add_to_embeddings(grads.table, text.contexts[index], at, shared)
        add(d_memory.summaries, question.running, at, shared)
        add(d_memory.views, question.link_state, AS_LINK * hidden + at, shared)
