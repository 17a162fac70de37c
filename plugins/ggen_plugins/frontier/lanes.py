"""Grows graphs side by side, decision by decision, within the limits of a request."""

import math
from typing import Any, NamedTuple

import numpy as np

from ggen.arrays import Array, Bools, Floats, Ints
from ggen.kernels import exponentiate, inlined, kernel, variable
from ggen_plugins.frontier import codec
from ggen_plugins.frontier.network.memory import Memory, Tape, advance, view
from ggen_plugins.frontier.network.scoring import Scratch, answer_loss, find_logits, run_block
from ggen_plugins.frontier.network.weights import Head, MemoryCell
from ggen_plugins.frontier.process import state
from ggen_plugins.frontier.process.candidates import group_stubs, option_of, owner_of_stub
from ggen_plugins.frontier.process.degrees import (
    code_of,
    coins,
    degree_within_code,
    is_repeat,
    repeated_count,
)
from ggen_plugins.frontier.process.machine import begin, component, decide
from ggen_plugins.frontier.process.replay import Script, scripted_value
from ggen_plugins.frontier.process.state import Machine, one_of
from ggen_plugins.frontier.process.transcript import Transcript, announce, pose, put_answer

TASK = np.dtype(
    [
        ("seed", np.int64),
        ("size", np.int64),  # exactly this many nodes, or 0
        ("graph_class", np.int64),  # or -1
        ("prefix", np.int64),  # the graph of the script to begin with, or -1
        ("first_ban", np.int64),
        ("last_ban", np.int64),
        ("nodes", np.int64),  # from here on, the results
        ("links", np.int64),
        ("first_node", np.int64),
        ("first_link", np.int64),
        ("log_weight", np.float64),  # how likely the network was to keep to the limits unaided
    ]
)
LANE = np.dtype(
    [(name, np.int64) for name in ("task", "given", "most")]
    + [("busy", np.bool_), ("waits", np.bool_)],
    align=True,
)
"""`given` is the size of the partial graph, and `most` that at which the graph is cut off."""
_UNFILLED_STUB = -8.0
"""The log weight of each link that a node still expected when the graph had to end."""


class Limits(NamedTuple):
    prefixes: Script
    max_nodes: int = 1
    connected: bool = False
    temperature: float = 1.0
    bans: Ints = np.zeros(0, np.int64)
    """Links that must not be made, as `later << 32 | earlier`, ascending for each task."""
    only_scoring: bool = False
    """The prefixes are whole graphs, and a task's weight is the chance of its own."""
    choices: Bools = np.zeros((0, 0), np.bool_)
    """The roles that the prefixes' nodes may take. See `Actions.encode_partial`."""


class Lanes(NamedTuple):
    """Several graphs grow side by side, so that the network's weights are read once for all."""

    machines: Machine
    lanes: Array
    asking: Ints
    """The lane of each question of `text`."""
    text: Transcript
    limits: Limits
    tasks: Array
    filled: Ints
    """The tasks begun, and the rows of `nodes` and `links` written."""
    nodes: Ints
    links: Ints


@kernel
def run_on_cpu(
    work: Lanes,
    head: Head,
    cell: MemoryCell,
    memory: Memory,
    tape: Tape,
    scratch: Scratch,
    all_: Ints,
) -> None:
    """`all_` counts up to the number of lanes."""
    text = work.text
    used = text.used[0]
    while ask(work):
        first = 0
        while first < used.questions:
            last = run_block(head, memory, text, first, scratch.activations)
            for index in range(first, last):
                question = text.questions[index]
                top = scratch.activations[
                    -1, question.first_row - text.questions[first].first_row :
                ]
                count = find_logits(head, text, question, top, scratch.pooled, scratch.logits)
                answer(work, index, scratch.logits[:count])
            first = last
        if not used.questions:
            advance(cell, text, all_[: used.arrivals], memory, tape)
            for arrival in text.arrivals[: used.arrivals]:
                view(cell, memory, variable(arrival.state), variable(1))
            for link in text.links[: used.links]:
                view(cell, memory, variable(link.after), variable(1))


@kernel
def ask(work: Lanes) -> bool:
    """Pose a question for each lane that has one. Returns whether anything is left to do.

    A lane that has finished a node waits. When all do, there are no questions, and the caller
    takes in the arrivals before it asks again.
    """
    used, busy = work.text.used[0], False
    if not used.questions:
        used.arrivals = used.links = 0
    used.questions = used.rows = used.hops = 0
    for number in range(len(work.lanes)):
        lane, machine = work.lanes[number], one_of(work.machines, number)
        lane.waits = lane.waits and used.arrivals > 0
        if lane.busy and (machine.now[0].phase == state.DONE or machine.now[0].node > lane.most):
            _hand_in(work, machine, lane)
        if not (lane.busy or lane.waits) and work.filled[0] < len(work.tasks):
            _take_up(work, machine, lane)
        if lane.busy and not lane.waits:
            work.asking[used.questions] = number
            pose(machine, work.text)
        busy |= lane.busy or lane.waits
    return busy


@inlined
def _take_up(work: Lanes, machine: Machine, lane: Any) -> None:
    lane.busy, lane.task = True, work.filled[0]
    work.filled[0] += 1
    task, node_ptr = work.tasks[lane.task], work.limits.prefixes.node_ptr
    begin(machine, task.size)
    machine.now[0].random, task.log_weight = task.seed, 0.0
    lane.given = node_ptr[task.prefix + 1] - node_ptr[task.prefix] if task.prefix >= 0 else 0
    lane.most = task.size if task.size else max(work.limits.max_nodes, 2 * lane.given)


@inlined
def _hand_in(work: Lanes, machine: Machine, lane: Any) -> None:
    """A task whose graph finds no room keeps 0 nodes, and no further task is begun."""
    now, task, filled = machine.now[0], work.tasks[lane.task], work.filled
    lane.busy, nodes = False, min(now.node, lane.most)
    if filled[1] + nodes > len(work.nodes) or filled[2] + now.edges > len(work.links):
        filled[0] = len(work.tasks)
        return
    task.nodes, task.links, task.graph_class = nodes, now.edges, now.graph_class
    task.first_node, task.first_link = filled[1], filled[2]
    task.log_weight += _UNFILLED_STUB * now.stubs
    for number in range(nodes):
        node, out = machine.nodes[number + 1], work.nodes[filled[1] + number]
        out[codec.LINKS], out[codec.LABEL] = node.links, node.label
        out[codec.PLANNED] = node.planned - node.stubs
    for number in range(now.edges):
        edge, out = machine.edges[number], work.links[filled[2] + number]
        out[codec.EARLIER], out[codec.DIRECTION] = edge.earlier - 1, edge.direction
        out[codec.EDGE_LABEL], out[codec.BACK_LABEL] = edge.label, edge.back_label
    filled[1] += nodes
    filled[2] += now.edges


@kernel
def answer(work: Lanes, index: int, logits: Floats) -> None:
    """Decide a question from its logits, which are overwritten."""
    number, limits = work.asking[index], work.limits
    lane, machine = work.lanes[number], one_of(work.machines, number)
    now, task = machine.now[0], work.tasks[lane.task]
    if limits.only_scoring:
        value, question = (
            scripted_value(machine, limits.prefixes, task.prefix),
            work.text.questions[index],
        )
        task.log_weight -= put_answer(machine, value, question)
        task.log_weight -= answer_loss(question, logits)
    else:
        value = _draw_value(machine, logits, limits, task, lane.given, lane.most)
    if now.phase == state.DEGREE:
        if now.edges + now.stubs + value >= len(machine.edges):
            lane.busy, work.filled[0] = False, len(work.tasks)
            return
        announce(machine, value, number, work.text)
        lane.waits = True
    decide(machine, value, variable(True))


@kernel
def answer_all(work: Lanes, logits: Floats) -> None:
    """`logits` has a padded row for each question."""
    for index in range(len(logits)):
        question = work.text.questions[index]
        answer(work, index, logits[index, : question.outputs + question.rows - question.pooled])


@inlined
def _draw_value(
    machine: Machine, chances: Floats, limits: Limits, task: Any, given: int, most: int
) -> int:
    now = machine.now[0]
    _, whole = exponentiate(chances, limits.temperature)
    scripted = 0 < now.node <= given and not (now.phase == state.END and now.node == given)
    value = scripted_value(machine, limits.prefixes, task.prefix) if scripted else -1
    least, greatest = _allowed(machine, limits, task, value, given, most)
    if now.phase == state.DEGREE:
        return _choose_degree(machine, chances, whole, task, least, greatest)
    if now.phase == state.CLASS and task.graph_class >= 0:
        # The draw is used up all the same, so that a seed gives one graph for its class.
        _uniform(now)
        return int(task.graph_class)
    if now.phase == state.NODE_LABEL and scripted and len(limits.choices):
        for code in range(len(chances)):
            chances[code] *= limits.choices[value, code]
        return _choose(now, chances, whole, task)
    if now.phase != state.LINK:
        return least + _choose(now, chances[least : greatest + 1], whole, task)
    if scripted:
        task.log_weight += math.log(chances[1 + option_of(machine, value) if value else 0] / whole)
        return value
    return _choose_link(machine, chances, whole, limits, task, most)


@inlined
def _choose_degree(
    machine: Machine, chances: Floats, whole: float, task: Any, least: int, greatest: int
) -> int:
    now, codes = machine.now[0], machine.vocabulary.degree_codes
    first, last, tossed = code_of(least, codes), code_of(greatest, codes), 0
    if machine.vocabulary.density:
        tosses, heads = coins(machine)
        for _ in range(tosses):
            tossed += _uniform(now) < heads
    for outcome in range(len(chances)):
        if outcome < codes:
            chances[outcome] *= first <= outcome <= last
        else:
            chances[outcome] *= least <= _alternative(machine, outcome - codes, tossed) <= greatest
    outcome = _choose(now, chances, whole, task)
    if outcome >= codes:
        return _alternative(machine, outcome - codes, tossed)
    return min(max(degree_within_code(outcome, codes, _uniform(now)), least), greatest)


@inlined
def _alternative(machine: Machine, which: int, tossed: int) -> int:
    return repeated_count(machine, which) if is_repeat(machine.vocabulary, which) else tossed


@inlined
def _allowed(
    machine: Machine, limits: Limits, task: Any, scripted: int, given: int, most: int
) -> tuple[int, int]:
    """The least and the greatest value that the request leaves open."""
    now = machine.now[0]
    if now.phase == state.DEGREE:
        # A node of the partial graph expects the links that it has there, and perhaps more.
        least, room = max(scripted, 0), most - max(now.node, given)
        more_follow = now.open_components > 0 or now.node < max(given, task.size)
        if limits.connected and more_follow and not machine.nodes[now.node].component_stubs:
            least = max(least, min(1, room))
        return least, max(scripted, 0) + room
    if now.phase == state.END:
        if now.node < max(given, task.size):
            return 0, 0
        return int(limits.connected or now.node == most), 1
    return (scripted, scripted) if scripted >= 0 else (0, 1 << 30)


@inlined
def _choose_link(
    machine: Machine, chances: Floats, whole: float, limits: Limits, task: Any, most: int
) -> int:
    """A banned link is struck out only once drawn, so that a new ban changes nothing earlier."""
    now = machine.now[0]
    if limits.connected and now.node == most:
        _insist_on_joining(machine, chances)
    while True:
        answer = _choose(now, chances, whole, task)
        if not answer:
            return 0
        node: int = machine.options[answer - 1]
        if node < 0:
            stub = machine.group_starts[-node - 1] + int(_uniform(now) * group_stubs(machine, node))
            node = owner_of_stub(machine.stub_sums, stub)
        banned = False
        for ban in limits.bans[task.first_ban : task.last_ban]:
            banned |= ban == now.node << 32 | node
        if not banned:
            return node
        chances[answer] = 0


@inlined
def _insist_on_joining(machine: Machine, chances: Floats) -> None:
    """The last node may not pass over a component that it has not joined."""
    now = machine.now[0]
    for place in range(now.options):
        option = machine.options[place]
        if option > 0 and component(machine.nodes, option) != now.node:
            for later in range(place + 2, len(chances)):
                chances[later] = 0
            chances[0] *= 1e-20
            return


@inlined
def _choose(now: Any, chances: Floats, whole: float, task: Any) -> int:
    allowed = 0.0
    for chance in chances:
        allowed += chance
    task.log_weight += math.log(allowed / whole)
    threshold, chosen = _uniform(now) * allowed, 0
    for index in range(len(chances)):
        if chances[index] > 0:
            chosen = index
            threshold -= chances[index]
            if threshold < 0:
                break
    return chosen


@inlined
def _uniform(now: Any) -> float:
    """SplitMix64. A stream for each graph makes it independent of the threads and the batch."""
    now.random += np.int64(-7046029254386353131)
    bits = np.uint64(now.random)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) / (1 << 53)
