"""The fused GRU, forward and backward, on tiles of 8 sequences of similar length.

With P the padded hidden size, and the gates in torch's order (reset, update, candidate):

    weights  [layers, 2, 3P, P]             index 0 reads the layer's input, 1 its state
    columns  [layers, 2, P, 3P]             the same, transposed
    biases   [layers, 2, 3P]
    states   [steps + 1, layers + 1, 8, P]  row 0 is the initial state; layer 0 is the input
    gates    [steps + 1, layers, 8, 4P]     the three gates, and the state's part of the candidate

Padded units have zero weights and stay zero. A tile is as long as its first, longest sequence.
"""

from ggen.arrays import Floats, Ints
from ggen.compiled import inlined
from ggen.simd import (
    ROWS,
    WIDTH,
    add_column_sums,
    fill,
    kernel,
    load,
    product,
    sigmoid,
    store,
    tanh,
)

LANES = ROWS
CHUNK = 16
"""Steps whose weight gradients are summed in one product."""


@kernel
def forward(
    tiles: Ints,
    starts: Ints,
    lengths: Ints,
    inputs: Floats,
    initial: Floats,
    columns: Floats,
    biases: Floats,
    states: Floats,
    gates: Floats,
    keep: bool,
    sums: Floats,
    outputs: Floats,
    final: Floats,
) -> None:
    """Run `tiles` [tiles, 8], which hold sequence numbers, and -1 in unused lanes.

    `inputs` and `outputs` have a row for each step, sequence after sequence. `initial` and
    `final` are [sequences, layers, hidden]; an empty `final` is not filled. With `keep`, each
    tile gets its own part of `states` and `gates`. `sums` [2, 8, 3P] is scratch space.
    """
    first = 0
    for tile in tiles:
        steps = lengths[tile[0]]
        tile_states, tile_gates = states[first : first + steps + 1], gates[first:]
        _gather(tile, starts, lengths, inputs, initial, tile_states)
        _run_tile(columns, biases, tile_states, tile_gates, sums, inputs.shape[1])
        for lane, sequence in enumerate(tile):
            if sequence < 0:
                break
            for step in range(lengths[sequence]):
                _copy(outputs[starts[sequence] + step], tile_states[step + 1, -1, lane])
            for layer in range(len(columns) if len(final) else 0):
                _copy(final[sequence, layer], tile_states[lengths[sequence], layer + 1, lane])
        first += (steps + 1) * keep


@kernel
def backward(
    tiles: Ints,
    starts: Ints,
    lengths: Ints,
    inputs: Floats,
    initial: Floats,
    columns: Floats,
    biases: Floats,
    states: Floats,
    gates: Floats,
    keep: bool,
    sums: Floats,
    weights: Floats,
    output_grads: Floats,
    flow: Floats,
    chunk: Floats,
    input_grads: Floats,
    initial_grads: Floats,
    weight_grads: Floats,
    bias_grads: Floats,
) -> None:
    """Fill the gradients of inputs and initial states, and add to those of the parameters.

    Without `keep`, each tile is run again: that is faster than fetching it from main memory.
    `flow` [steps + 1, 8, P] and `chunk` [2, 8 CHUNK, 4P] are scratch space.
    """
    first = 0
    for tile in tiles:
        steps = lengths[tile[0]]
        tile_states, tile_gates = states[first : first + steps + 1], gates[first:]
        if not keep:
            _gather(tile, starts, lengths, inputs, initial, tile_states)
            _run_tile(columns, biases, tile_states, tile_gates, sums, inputs.shape[1])
        for step in range(steps + 1):
            fill(flow[step], 0)
        for lane, sequence in enumerate(tile):
            for step in range(lengths[sequence] if sequence >= 0 else 0):
                _copy(flow[step + 1, lane], output_grads[starts[sequence] + step])
        for layer in range(len(weights) - 1, -1, -1):
            read = states.shape[3] if layer else (inputs.shape[1] + WIDTH - 1) // WIDTH * WIDTH
            grads = weight_grads[layer], bias_grads[layer]
            _run_layer_back(
                layer, read, weights[layer], tile_states, tile_gates, flow, chunk, *grads
            )
            for lane, sequence in enumerate(tile):
                if sequence >= 0:
                    _copy(initial_grads[sequence, layer], flow[0, lane])
        for lane, sequence in enumerate(tile):
            for step in range(lengths[sequence] if sequence >= 0 else 0):
                _copy(input_grads[starts[sequence] + step], flow[step + 1, lane])
        first += (steps + 1) * keep


@inlined
def _copy(target: Floats, source: Floats) -> None:
    for at in range(min(len(target), len(source))):
        target[at] = source[at]


@kernel
def _gather(
    tile: Ints, starts: Ints, lengths: Ints, inputs: Floats, initial: Floats, states: Floats
) -> None:
    """Lay a tile's inputs and initial states into `states`, padded with zeros."""
    for step in range(1, len(states)):
        fill(states[step, 0], 0)
    for layer in range(initial.shape[1]):
        fill(states[0, layer + 1], 0)
    for lane, sequence in enumerate(tile):
        if sequence < 0:
            break
        for step in range(lengths[sequence]):
            _copy(states[step + 1, 0, lane], inputs[starts[sequence] + step])
        for layer in range(initial.shape[1]):
            _copy(states[0, layer + 1, lane], initial[sequence, layer])


@kernel
def _run_tile(
    columns: Floats, biases: Floats, states: Floats, gates: Floats, sums: Floats, inputs: int
) -> None:
    """One layer after the other, so that its weights stay in the cache."""
    size = states.shape[3]
    from_input, from_state = sums[0], sums[1]
    for layer in range(len(columns)):
        for step in range(1, len(states)):
            for side in range(2):
                source = states[step - side, layer + side, :, : size if layer + side else inputs]
                product(sums[side], source, columns[layer, side], biases[layer, side : side + 1])
            before, after = states[step - 1, layer + 1], states[step, layer + 1]
            saved = gates[step, layer]
            for lane in range(LANES):
                for r in range(0, size, WIDTH):
                    z, n = r + size, r + 2 * size
                    reset = sigmoid(load(from_input, lane, r) + load(from_state, lane, r))
                    update = sigmoid(load(from_input, lane, z) + load(from_state, lane, z))
                    recalled = load(from_state, lane, n)
                    candidate = tanh(load(from_input, lane, n) + reset * recalled)
                    store(after, lane, r, candidate + update * (load(before, lane, r) - candidate))
                    store(saved, lane, r, reset)
                    store(saved, lane, z, update)
                    store(saved, lane, n, candidate)
                    store(saved, lane, n + size, recalled)


@kernel
def _run_layer_back(
    layer: int,
    read: int,
    weights: Floats,
    states: Floats,
    gates: Floats,
    flow: Floats,
    chunk: Floats,
    weight_grads: Floats,
    bias_grads: Floats,
) -> None:
    """Turn `flow[1:]` from the gradient of the layer's outputs into that of its inputs.

    `flow[0]` carries the gradient of the state backwards, and ends as that of the initial one.
    The layer reads `read` inputs. `weights` and the gradients are those of this layer.
    """
    size = states.shape[3]
    carried = flow[0]
    fill(carried, 0)
    filled = 0
    for step in range(len(states) - 1, 0, -1):
        to_input, to_state = chunk[0, filled : filled + LANES], chunk[1, filled : filled + LANES]
        saved, below, before = gates[step, layer], states[step, layer], states[step - 1, layer + 1]
        for lane in range(LANES):
            for r in range(0, size, WIDTH):
                z, n, last = r + size, r + 2 * size, r + 3 * size
                reset, update = load(saved, lane, r), load(saved, lane, z)
                candidate, previous = load(saved, lane, n), load(before, lane, r)
                # Adding and taking away flushes values that would soon be slow denormals.
                grad = load(flow[step], lane, r) + load(carried, lane, r) + 1e-18 - 1e-18
                candidate_grad = grad * (1 - update) * (1 - candidate * candidate)
                update_grad = grad * (previous - candidate) * update * (1 - update)
                reset_grad = candidate_grad * load(saved, lane, last) * reset * (1 - reset)
                store(carried, lane, r, grad * update)
                store(to_input, lane, r, reset_grad)
                store(to_input, lane, z, update_grad)
                store(to_input, lane, n, candidate_grad)
                store(to_input, lane, last, load(below, lane, r))
                store(to_state, lane, r, reset_grad)
                store(to_state, lane, z, update_grad)
                store(to_state, lane, n, candidate_grad * reset)
                store(to_state, lane, last, previous)
        product(flow[step, :, :read], to_input[:, : 3 * size], weights[0], 0)
        product(carried, to_state[:, : 3 * size], weights[1], carried)
        filled += LANES
        if filled == chunk.shape[1] or step == 1:
            for side in range(2):
                own = weight_grads[side, :, : size if side else read]
                _add_grads(chunk[side, :filled], own, bias_grads, side)
            filled = 0


@inlined
def _add_grads(chunk: Floats, weight_grads: Floats, bias_grads: Floats, side: int) -> None:
    """Each row of `chunk` holds the gradients of three gate sums, then what the weights read."""
    gate_units = len(weight_grads)
    product(weight_grads, chunk[:, :gate_units].T, chunk[:, gate_units:], weight_grads)
    add_column_sums(bias_grads, side, chunk)


@kernel
def transpose(weights: Floats, columns: Floats) -> None:
    """In strips that stay in the cache, which makes it several times faster than NumPy's."""
    for layer in range(len(weights)):
        for side in range(2):
            source, target = weights[layer, side], columns[layer, side]
            for strip in range(0, len(source), WIDTH):
                for unit in range(len(target)):
                    for at in range(WIDTH):
                        target[unit, strip + at] = source[strip + at, unit]
