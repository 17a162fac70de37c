"""Training batches: a bounded number of decisions, from windows of graphs of any size.

The memory starts afresh in each window, in sampling too, so a window's loss is exact. Only the
state machine has to run from the start of the graph, and on large graphs one run of it serves a
*round* of several steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ggen.arrays import Array, Bools, Ints, NamedArrays, offsets, owners, ranges
from ggen.support import gradient_threads, in_parallel
from ggen.training import Examples, TrainingJob
from ggen_plugins.frontier.process.replay import SPAN, Script, replay
from ggen_plugins.frontier.process.state import Machine, Vocabulary, new_machines
from ggen_plugins.frontier.process.transcript import MAX_ROWS, Transcript, new_transcript

_TOLD_SHARE, _TOLD_SHARE_OF_ONE_SIZE = 0.3, 0.85
"""Of the graphs whose size the network is told. Where all have one size, so has every sample."""
_RUN = 8
"""Nodes are scored in runs, which share their searches for distances."""
_STEP_ITEMS, _MOST_STEPS = 2048, 32
"""A round has a step for this many nodes and edges of its graphs."""
_VALIDATION_BATCHES = 16
_USUAL_ROWS = 24
"""For each decision. A transcript that needs more is written again."""


class Batch(NamedTuple):
    parts: list[Callable[[], Transcript]]
    """One for each thread, to be called there."""
    scale: float
    """Turns the sum of their losses into an estimate of a graph's."""


@dataclass(frozen=True)
class Windows:
    """Encoded graphs, and which of their nodes are scored."""

    vocabulary: Vocabulary
    script: Script
    scored: Bools

    def spans(self, told_sizes: Ints) -> Array:
        """Every window of every graph."""
        node_ptr = self.script.node_ptr
        length = self.vocabulary.window or node_ptr[-1]
        counts = -(-np.diff(node_ptr) // length)
        spans = np.zeros(counts.sum(), SPAN)
        spans["graph"] = graph = owners(counts)
        spans["size"], spans["start"] = (
            told_sizes[graph],
            node_ptr[graph] + length * ranges(0, counts),
        )
        spans["stop"] = np.minimum(spans["start"] + length, node_ptr[graph + 1])
        return spans

    def transcript(self, spans: Array) -> Transcript:
        """Of spans in ascending order."""
        spans = spans.copy()
        spans["resumes"][1:] = spans["graph"][1:] == spans["graph"][:-1]
        return self.transcripts([spans])[0]

    def transcripts(self, pieces: list[Array]) -> list[Transcript]:
        """One machine writes them all, so that a piece can resume where the one before ended."""
        script, rows = self.script, _USUAL_ROWS
        nodes, links = np.diff(script.node_ptr), np.diff(script.link_ptr[script.node_ptr])
        machine = new_machines(self.vocabulary, 1, int(nodes.max()), int(links.max()))
        while True:
            written = [self._written(machine, spans, rows) for spans in pieces]
            if all(written):
                return [text.trimmed() for text in written if text]
            rows *= 4

    def decisions(self, spans: Array) -> Ints:
        """About how many each span scores."""
        running = offsets(self.scored * (2 + np.diff(self.script.link_ptr)))
        counts: Ints = running[spans["stop"]] - running[spans["start"]]
        return counts

    def _written(self, machine: Machine, spans: Array, rows: int) -> Transcript | None:
        starts, stops, link_ptr = spans["start"], spans["stop"], self.script.link_ptr
        nodes, links = (stops - starts).sum(), (link_ptr[stops] - link_ptr[starts]).sum()
        out = new_transcript(self.vocabulary, MAX_ROWS + rows * (2 * nodes + links), nodes, links)
        return out if replay(machine, self.script, self.scored, spans, out) else None


class Rounds(Examples):
    """The job's sequences, as batches of windows."""

    def __init__(
        self,
        sequences: Examples,
        classes: Ints,
        vocabulary: Vocabulary,
        decisions: int,
        batch_size: int,
    ) -> None:
        """`classes` has each graph's first decision: its class and cluster."""
        super().__init__(sequences.graphs)
        self._sequences, self._vocabulary, self._decisions = sequences, vocabulary, decisions
        self._classes, self._batch_size = classes, batch_size
        items = batch_size * (self.graphs.node_count + self.graphs.edge_count) / len(self)
        self._steps = int(np.clip(items // _STEP_ITEMS, 1, _MOST_STEPS)) if vocabulary.window else 1
        self._told_share = _TOLD_SHARE if np.ptp(self.graphs.sizes) else _TOLD_SHARE_OF_ONE_SIZE
        self._round: tuple[int, int] | None = None
        self._batches: list[Batch] = []

    def for_step(self, job: TrainingJob, pool: Ints, rng: Generator) -> Batch:
        number, place = divmod(job.progress.step, self._steps)
        if self._round != (number, len(pool)):
            # A stream for each round lets a run resume in the middle of one.
            rng, self._round, self._batches = job.stream("round", number), (number, len(pool)), []
            chosen = rng.choice(pool, self._batch_size, replace=len(pool) < self._batch_size)
            self._batches = self._draw(chosen, self._decisions, rng)
        return self._batches[place]

    def graphs_a_step(self, job: TrainingJob) -> float:
        decisions = (2 * self.graphs.node_count + self.graphs.edge_count) / len(self)
        return min(self._batch_size / self._steps, self._decisions / decisions)

    def for_validation(self, job: TrainingJob, rng: Generator) -> list[tuple[float, Batch]]:
        """Each graph under as many orders as fit."""
        rounds = -(-_VALIDATION_BATCHES // self._steps)
        chosen = np.resize(rng.permutation(job.validation), (rounds, self._batch_size))
        # Scoring more of a window costs less than remembering another, but takes room in a round.
        decisions = self._decisions * (2 if self._steps == 1 else 1)
        batches = [batch for own in chosen for batch in self._draw(own, decisions, rng)]
        return [(1 / len(batches), batch) for batch in batches]

    def _draw(self, chosen: Ints, decisions: int, rng: Generator) -> list[Batch]:
        sequences = {**self._sequences.batch(chosen, rng), "classes": self._classes[chosen]}
        told = rng.random(len(chosen)) < self._told_share
        return draw_round(self._vocabulary, sequences, told, decisions, self._steps, rng)


def draw_round(
    vocabulary: Vocabulary,
    sequences: NamedArrays,
    told: Bools,
    decisions: int,
    steps: int,
    rng: Generator,
) -> list[Batch]:
    """A batch for each of these steps, with about this many decisions and an unbiased loss."""
    script, sizes, threads = Script.of(sequences), sequences["sizes"], gradient_threads()
    windows = Windows(vocabulary, script, np.zeros(script.node_ptr[-1], np.bool_))
    spans = windows.spans(sizes * told)
    coverage = 1.0
    if steps > 1:
        drawn = min(len(spans), steps * threads)
        coverage, spans = drawn / len(spans), np.sort(rng.choice(spans, drawn, replace=False))
    nodes = ranges(spans["start"], spans["stop"] - spans["start"])
    links = script.link_ptr[nodes + 1] - script.link_ptr[nodes]
    share = min(1.0, steps * decisions / (2 * len(nodes) + links.sum()))
    # Runs of nodes with many links each would leave a step with very few of them.
    length = int(np.clip(4 * _RUN * len(nodes) // max(links.sum(), 1), 1, _RUN))
    runs = (np.arange(len(nodes)) + rng.integers(length)) // length
    evenly = (rng.permutation(runs[-1] + 1) + rng.random()) / (runs[-1] + 1)
    windows.scored[nodes] = (evenly < share)[runs]
    scale = steps / (coverage * share * len(sizes))
    if steps == 1:
        work = offsets(windows.decisions(spans))
        middles = (work[:-1] + work[1:]) / 2
        parts = np.split(spans, middles.searchsorted(work[-1] * np.arange(1, threads) / threads))
        return [Batch([partial(windows.transcript, part) for part in parts if len(part)], scale)]
    spans["resumes"][1:] = spans["graph"][1:] == spans["graph"][:-1]
    by_graph = np.split(spans, np.flatnonzero(spans["resumes"] == 0)[1:])
    written = in_parallel(lambda own: windows.transcripts(np.split(own, len(own))), by_graph)
    texts = [text for own in written for text in own]
    places = np.array_split(rng.permutation(len(texts)), steps)
    return [Batch([partial(texts.__getitem__, at) for at in own], scale) for own in places]
