"""A batch of graphs, turned into questions piece by piece so that memory stays bounded."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ggen.arrays import Bools, Floats, Ints, NamedArrays, offsets
from ggen_plugins.frontier import codec
from ggen_plugins.frontier.features import QUESTION, layout_of
from ggen_plugins.frontier.replay import Questions, Script, replay
from ggen_plugins.frontier.state import Vocabulary, new_machine

_PIECE_DECISIONS, _PIECE_ROWS = 2048, 16384


class Lesson:
    """`told_sizes` [graphs] is 0 where the size is not shown. `recorded` is [nodes]."""

    def __init__(
        self, vocabulary: Vocabulary, sequences: NamedArrays, told_sizes: Ints, recorded: Bools
    ) -> None:
        self.vocabulary, self.told_sizes, self.recorded = vocabulary, told_sizes, recorded
        self.script = Script.of(sequences)

    def shares(self, count: int) -> list[range]:
        """Runs of graphs with about equal numbers of recorded decisions."""
        work = offsets(self.recorded * (2 + self.script.nodes[:, codec.LINKS]))[
            self.script.node_ptr
        ]
        cuts = [0, *np.searchsorted(work, work[-1] * np.arange(1, count) / count), len(work) - 1]
        return [range(*pair) for pair in pairwise(cuts)]

    def questions(self, graphs: range, losses: Floats) -> Iterator[Questions]:
        """Each piece overwrites the one before. See `replay` for `losses`."""
        script, layout = self.script, layout_of(self.vocabulary)
        nodes, links = np.diff(script.node_ptr), np.diff(script.link_ptr[script.node_ptr])
        machine = new_machine(self.vocabulary, int(nodes.max()), int(links.max()))
        out = Questions(
            np.empty(_PIECE_DECISIONS, QUESTION),
            np.empty((_PIECE_DECISIONS, layout.context_width), np.int32),
            np.empty((_PIECE_ROWS, layout.row_width), np.int32),
        )
        graph = graphs.start
        while graph < graphs.stop:
            graph, written, rows = replay(
                machine, script, self.told_sizes, self.recorded, graph, graphs.stop, out, losses
            )
            if written:
                yield Questions(out.table[:written], out.contexts[:written], out.rows[:rows])
