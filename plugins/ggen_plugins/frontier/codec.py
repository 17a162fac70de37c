"""The `actions` codec. Its sequences are:

sizes    [graphs]
classes  [graphs]
nodes    [nodes, 3]   links to earlier nodes; links that later nodes will make to it; label,
                      or role where the codec has roles
links    [links, 4]   the earlier node, numbered within its graph; direction; label; and the
                      label of the edge back, in a mutual pair. Node after node, oldest first.

A class or label is a code, or -1 where it is not known and the model is to choose it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ggen.arrays import Bools, Ints, NamedArrays, offsets, owners
from ggen.facts import Profile
from ggen.graphs import Graphs, Labels
from ggen_plugins.frontier.options import ActionsOptions
from ggen_plugins.frontier.roles import Ports, Roles

LINKS, PLANNED, LABEL = range(3)
EARLIER, DIRECTION, EDGE_LABEL, BACK_LABEL = range(4)
FORWARD, BACKWARD, MUTUAL = range(3)


@dataclass(frozen=True)
class Actions:
    options: ActionsOptions
    profile: Profile

    @property
    def dimensions(self) -> Mapping[str, int]:
        per_million = round(1e6 * (self.options.density or 0))
        return {
            "max_degree": self.options.max_degree or 1,
            "links_per_million_pairs": per_million,
            "node_codes": len(self._roles),
        }

    @cached_property
    def _roles(self) -> Roles:
        return Roles(len(self.profile.node_labels) or 1, self.options.roles)

    def ports(self, graphs: Graphs) -> Ports:
        return Ports.of(
            graphs,
            _codes(graphs.node_labels, self.profile.node_labels, graphs.node_count),
            _codes(graphs.edge_labels, self.profile.edge_labels, len(graphs.indices)),
        )

    def encode_partial(self, ordered: Graphs) -> tuple[NamedArrays, Bools]:
        """With roles, a node has no code yet, but a row of those that it may still take."""
        sequences, choices = self.encode(ordered), np.zeros((0, 0), np.bool_)
        if self.options.roles and len(ordered):
            choices, sequences["nodes"][:, LABEL] = self._roles.within_reach(self.ports(ordered))
        return sequences, choices

    def encode(self, ordered: Graphs) -> NamedArrays:
        profile, count = self.profile, ordered.node_count
        sources, targets = ordered.sources, ordered.indices
        labels = _codes(ordered.edge_labels, profile.edge_labels, len(targets))
        backward = sources > targets
        if ordered.directed:
            pairs = np.maximum(sources, targets) * count + np.minimum(sources, targets)
            pairs, link, edges = np.unique(pairs, return_inverse=True, return_counts=True)
            later, earlier = np.divmod(pairs, count)
            links = np.zeros((len(later), 4), np.int32)
            links[link[backward], DIRECTION] = BACKWARD
            links[edges == 2, DIRECTION] = MUTUAL
            links[link, np.where(backward & (edges[link] == 2), BACK_LABEL, EDGE_LABEL)] = labels
        else:
            once = np.flatnonzero(backward)
            later, earlier = sources[once], targets[once]
            links = np.zeros((len(later), 4), np.int32)
            links[:, EDGE_LABEL] = labels[once]
        links[:, EARLIER] = ordered.local_numbers[earlier]
        nodes = np.empty((count, 3), np.int32)
        nodes[:, LINKS] = np.bincount(later, minlength=count)
        nodes[:, PLANNED] = np.bincount(earlier, minlength=count)
        nodes[:, LABEL] = (
            self._roles.codes(self.ports(ordered))
            if self.options.roles and count
            else _codes(ordered.node_labels, profile.node_labels, count)
        )
        classes = _codes(ordered.classes, profile.classes, len(ordered))
        return {"sizes": ordered.sizes, "classes": classes, "nodes": nodes, "links": links}

    def decode(self, sequences: NamedArrays) -> Graphs:
        profile = self.profile
        sizes, nodes, links = sequences["sizes"], sequences["nodes"], sequences["links"]
        later = owners(nodes[:, LINKS])
        earlier = links[:, EARLIER] + offsets(sizes)[:-1].repeat(sizes)[later]
        backward, mutual = links[:, DIRECTION] == BACKWARD, links[:, DIRECTION] == MUTUAL
        edge_labels = np.append(links[:, EDGE_LABEL], links[mutual, BACK_LABEL])
        return Graphs.from_edges(
            sizes,
            np.append(np.where(backward, later, earlier), later[mutual]),
            np.append(np.where(backward, earlier, later), earlier[mutual]),
            directed=profile.directed,
            node_labels=_labels(self._roles.label_of[nodes[:, LABEL]], profile.node_labels),
            edge_labels=_labels(edge_labels, profile.edge_labels),
            classes=_labels(sequences["classes"], profile.classes),
        )


def _codes(labels: Labels | None, vocabulary: tuple[str, ...], count: int) -> Ints:
    if labels is None or not vocabulary:
        return np.full(count, -1 if vocabulary else 0, np.int32)
    return labels.codes_in(vocabulary)


def _labels(codes: Ints, vocabulary: tuple[str, ...]) -> Labels | None:
    return Labels(codes.astype(np.int32), vocabulary) if vocabulary else None
