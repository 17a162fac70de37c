"""The baseline that memorises. Its run directory holds the training graphs, without node names."""

from dataclasses import dataclass

from numpy.random import Generator

from ggen.arrays import NamedArrays
from ggen.facts import LABEL_FIELDS, Profile
from ggen.graphs import Graphs, Labels
from ggen.protocols import Request


@dataclass(frozen=True)
class Copy:
    profile: Profile

    def fit(self, graphs: Graphs, rng: Generator) -> NamedArrays:
        sources, targets, edge_labels = graphs.edges()
        weights = {"sizes": graphs.sizes, "sources": sources, "targets": targets}
        for name, labels in zip(
            LABEL_FIELDS.values(), (graphs.node_labels, edge_labels, graphs.classes), strict=True
        ):
            if labels is not None:
                weights[name] = labels.codes_in(getattr(self.profile, name))
        return weights

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs:
        nodes, edges, classes = (
            Labels(weights[name], getattr(self.profile, name)) if name in weights else None
            for name in LABEL_FIELDS.values()
        )
        graphs = Graphs.from_edges(
            *(weights["sizes"], weights["sources"], weights["targets"]),
            directed=self.profile.directed,
            node_labels=nodes,
            edge_labels=edges,
            classes=classes,
        )
        return graphs.take(rng.integers(len(graphs), size=request.count))
