"""The generator: a blueprint and the tables of labels, stored as weights."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ggen.arrays import Ints, NamedArrays, offsets
from ggen.facts import Profile
from ggen.graphs import Graphs, Labels
from ggen.protocols import Request
from ggen.support import counted, in_parallel, note, require_memory, warn
from ggen.training import TrainingJob
from ggen_plugins.lookalike.blueprint import Blueprint, tally
from ggen_plugins.lookalike.calibration import calibrated, closest_draw

_BYTES_PER_EDGE, _BYTES_PER_NODE = 150, 150
_NOTABLE_MISS = 0.1


@dataclass(frozen=True)
class Lookalike:
    profile: Profile

    def fit(self, job: TrainingJob) -> NamedArrays:
        network, rng = job.graphs, job.stream("fit")
        code = np.zeros(network.node_count, np.int64)
        if network.node_labels is not None:
            code = network.node_labels.codes_in(self.profile.node_labels)
        commonest = np.argsort(-np.bincount(code), kind="stable")
        label = np.argsort(commonest)[code]
        # Louvain goes by node numbers, and samples are numbered at random. So must this be.
        order = rng.permutation(network.node_count)
        trial = calibrated(network.unlabelled().reordered(order), label[order], rng)
        note(
            f"Kept {counted(len(trial.blueprint.component), 'block')} and a profile of each node. "
            f"A sample brings back {trial.overlap:.1%} of the real edges, if each of its nodes is "
            "taken for the real one whose profile it has."
        )
        if abs(trial.path_miss) > _NOTABLE_MISS:
            warn(
                f"Paths in samples will be about {abs(trial.path_miss):.0%} "
                f"{'longer' if trial.path_miss > 0 else 'shorter'} than in the real network."
            )
        weights = {**trial.blueprint.arrays(), "labels": commonest}
        weights["overlap"] = np.array([trial.overlap])
        if network.edge_labels is not None:
            codes = network.edge_labels.codes_in(self.profile.edge_labels)
            rows = np.stack([label[network.sources], label[network.indices], codes])
            weights["edge_labels"] = tally(rows)
        return weights

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs:
        blueprint = Blueprint.of(weights)
        least, most = request.nodes or (blueprint.nodes,) * 2
        require_memory(
            most * (_BYTES_PER_NODE + _BYTES_PER_EDGE * blueprint.edges / blueprint.nodes),
            f"A network of {most:,} nodes",
            "Ask for fewer with --nodes.",
        )
        if least < blueprint.nodes // 10:
            warn(
                f"Below a tenth of the real network's {blueprint.nodes:,} nodes, "
                "degrees and clustering may not be kept."
            )

        def one(stream: Generator) -> Graphs:
            nodes = int(stream.integers(least, most + 1))
            network, _, label = closest_draw(blueprint, nodes, self.profile.directed, stream)
            return self._labelled(network, label, weights, stream)

        return Graphs.concatenate(in_parallel(one, rng.spawn(request.count)))

    def _labelled(
        self, network: Graphs, label: Ints, weights: NamedArrays, rng: Generator
    ) -> Graphs:
        profile = self.profile
        if profile.node_labels:
            codes = weights["labels"][label].astype(np.int32)
            network = replace(network, node_labels=Labels(codes, profile.node_labels))
        if profile.classes:
            network = replace(network, classes=Labels(np.zeros(1, np.int32), profile.classes))
        if not profile.edge_labels:
            return network
        sources, targets, _ = network.edges()
        codes = _edge_codes(weights["edge_labels"], label[sources], label[targets], rng)
        return Graphs.from_edges(
            network.sizes,
            sources,
            targets,
            directed=network.directed,
            node_labels=network.node_labels,
            edge_labels=Labels(codes.astype(np.int32), profile.edge_labels),
            classes=network.classes,
        )


def _edge_codes(table: Ints, tails: Ints, heads: Ints, rng: Generator) -> Ints:
    """Each as that of a random real edge between the same node labels, or else of any."""
    pairs, wanted, bounds = table[0] << 32 | table[1], tails << 32 | heads, offsets(table[3])
    first, last = bounds[np.searchsorted(pairs, [wanted, wanted + 1])]
    drawn = rng.integers(np.where(last > first, first, 0), np.where(last > first, last, bounds[-1]))
    return table[2, np.searchsorted(bounds, drawn, side="right") - 1]  # type: ignore[no-any-return]
