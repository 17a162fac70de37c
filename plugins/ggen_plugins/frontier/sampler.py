"""Shares tasks among the cores, runs the compiled sampler on them, and gathers the graphs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ggen.arrays import Array, Ints, NamedArrays, offsets, ranges
from ggen.support import cores, in_parallel, require_memory
from ggen_plugins.frontier.lanes import LANE, Lanes, Limits, run_on_cpu
from ggen_plugins.frontier.network.fused import new_memory, new_tape
from ggen_plugins.frontier.network.scoring import new_scratch
from ggen_plugins.frontier.network.weights import Head, MemoryCell
from ggen_plugins.frontier.process.state import Vocabulary, new_machines
from ggen_plugins.frontier.process.transcript import MAX_ROWS, new_transcript

_LANES, _LANE_NODES = 16, 1024
"""More lanes than fit the cache cost more than they share."""
_BUFFER_NODES = 1 << 16
_AMPLE_LINKS = 1 << 22
"""Room that is never written to costs no memory, and spares dense graphs a second draw."""
_BYTES_FOR_A_NODE, _BYTES_FOR_A_LINK = 900, 160


@dataclass(frozen=True)
class Draws:
    """Tasks with their results filled in, and their graphs' nodes and links."""

    tasks: Array
    nodes: Ints
    links: Ints

    @classmethod
    def concatenate(cls, parts: list["Draws"]) -> "Draws":
        return cls(
            *(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0]))
        )

    def take(self, chosen: Ints) -> "Draws":
        def rows(field: str) -> Ints:
            return ranges(offsets(self.tasks[field])[chosen], self.tasks[field][chosen])

        return Draws(self.tasks[chosen], self.nodes[rows("nodes")], self.links[rows("links")])

    def replaced(self, places: Ints, others: "Draws") -> "Draws":
        chosen = np.arange(len(self.tasks))
        chosen[places] = len(chosen) + np.arange(len(places))
        return Draws.concatenate([self, others]).take(chosen)

    def sequences(self, clusters: int = 1) -> NamedArrays:
        sizes = self.tasks["nodes"].copy()
        classes = self.tasks["graph_class"].astype(np.int32) // clusters
        return {"sizes": sizes, "classes": classes, "nodes": self.nodes, "links": self.links}


Engine = Callable[[Lanes], None]
"""Asks and answers until all lanes are done."""


def cpu_engine(head: Head, cell: MemoryCell) -> Engine:
    def run(work: Lanes) -> None:
        lanes, nodes = work.machines.nodes.shape
        memory, tape = new_memory(cell, lanes * nodes, 1 + lanes), new_tape(cell, lanes)
        run_on_cpu(work, head, cell, memory, tape, new_scratch(head), np.arange(lanes))

    return run


@dataclass(frozen=True)
class Sampler:
    vocabulary: Vocabulary
    engine: Engine
    hidden: int
    limits: Limits
    on_cpu: bool = True

    def run(self, tasks: Array) -> Draws:
        threads = cores() if self.on_cpu else 1
        most_nodes = self._most_nodes(tasks)
        # The lanes of a small part would stand idle while its last graphs grow.
        each = self._lanes(most_nodes)
        count = int(np.clip(len(tasks) // (8 * each), 1, 4)) * threads
        parts = np.array_split(tasks.copy(), min(len(tasks), count))
        needed = most_nodes * (_BYTES_FOR_A_NODE + 20 * self.hidden)
        needed += _BYTES_FOR_A_LINK * self._usual_links(most_nodes)
        job = f"Sampling graphs of {most_nodes:,} nodes"
        require_memory(needed * min(len(parts), threads), job, "Ask for fewer --nodes.")
        return Draws.concatenate(in_parallel(self._run_part, parts))

    def with_bans(self, bans: Ints) -> "Sampler":
        return replace(self, limits=self.limits._replace(bans=bans))

    def _most_nodes(self, tasks: Array) -> int:
        given = np.diff(self.limits.prefixes.node_ptr).max(initial=0)
        unsized = max(self.limits.max_nodes, 2 * int(given)) * (not tasks["size"].all())
        return max(int(tasks["size"].max()), unsized)

    def _lanes(self, most_nodes: int) -> int:
        lanes, nodes = (_LANES, _LANE_NODES) if self.on_cpu else (64 * _LANES, 64 * _LANE_NODES)
        return int(np.clip(nodes // most_nodes, 1, lanes))

    def _usual_links(self, nodes: int) -> int:
        return int(self.vocabulary.density * nodes**2 / 2)

    def _run_part(self, tasks: Array) -> Draws:
        """A graph that finds no room is drawn again from its seed, with more if need be."""
        most_nodes = self._most_nodes(tasks)
        most_links = max(4 * most_nodes, min(16 * most_nodes, _AMPLE_LINKS))
        most_links += self._usual_links(most_nodes) * 5 // 4
        tasks["nodes"] = 0
        places, parts, finished = np.arange(len(tasks)), [], []
        while len(places):
            work = self._work(tasks[places], most_nodes, most_links)
            self.engine(work)
            done = work.tasks[work.tasks["nodes"] > 0]
            nodes = work.nodes[ranges(done["first_node"], done["nodes"])]
            parts.append(Draws(done, nodes, work.links[ranges(done["first_link"], done["links"])]))
            finished.append(places[work.tasks["nodes"] > 0])
            places = places[work.tasks["nodes"] == 0]
            # Only a full machine, not a full buffer, ends the work this early.
            if 2 * len(nodes) < len(work.nodes) and 2 * len(parts[-1].links) < len(work.links):
                most_links *= 2
        return Draws.concatenate(parts).take(np.argsort(np.concatenate(finished)))

    def _work(self, tasks: Array, most_nodes: int, most_links: int) -> Lanes:
        lanes = min(len(tasks), self._lanes(most_nodes))
        return Lanes(
            new_machines(self.vocabulary, lanes, most_nodes + 1, most_links),
            np.zeros(lanes, LANE),
            np.zeros(lanes, np.int64),
            new_transcript(self.vocabulary, lanes * MAX_ROWS, lanes, lanes * most_nodes),
            self.limits,
            tasks,
            np.zeros(3, np.int64),
            np.empty((max(2 * most_nodes, _BUFFER_NODES), 3), np.int32),
            np.empty((max(2 * most_links, 16 * _BUFFER_NODES), 4), np.int32),
        )
