"""Roles: what a node tells of its edges as it arrives, before most of them exist.

A role is a label and a *port* for each edge: its label, its direction, and the length of the
shortest cycle through it. A network that must name the role first knows from then on which edges
it owes and which cycles it has begun. Without it, both show only when it is too late.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ggen.arrays import Bools, Ints, offsets
from ggen.graphs import Graphs
from ggen.graphs.algorithms import scrambled
from ggen.kernels import compiled

Role = tuple[int, ...]
"""A label's code, then the ports in ascending order."""

_LONGEST_CYCLE, _SEARCHED_EDGES = 8, 256
"""A longer cycle counts as none, and so does one that a short search does not find."""
_UNTOLD = _LONGEST_CYCLE + 1
"""In place of each cycle's length in a *coarse* role, which serves nodes whose own is rare."""
_LENGTHS = _UNTOLD + 1
_LEAST_NODES, _LEAST_COVERAGE = 8, 0.98


class Ports(NamedTuple):
    """Those of a batch. A label that is not known has a negative code."""

    labels: Ints
    """For each node."""
    nodes: Ints
    codes: Ints
    """For each port: `(2 * edge label + whether it points at the node) * _LENGTHS + length`."""

    @classmethod
    def of(cls, graphs: Graphs, node_labels: Ints, edge_labels: Ints) -> "Ports":
        once, plain = graphs.edge_entries, graphs.undirected
        sources, targets = graphs.sources[once], graphs.indices[once]
        lengths = _shortest_cycles(plain.indptr, plain.indices, sources, targets)
        leaving = 2 * _LENGTHS * edge_labels[once] + lengths
        entering = leaving + _LENGTHS * graphs.directed
        return cls(node_labels, np.append(sources, targets), np.append(leaving, entering))

    @classmethod
    def of_roles(cls, roles: tuple[Role, ...]) -> "Ports":
        nodes = [node for node, role in enumerate(roles) for _ in role[1:]]
        codes = [code for role in roles for code in role[1:]]
        return cls(*(np.array(each, np.int64) for each in ([r[0] for r in roles], nodes, codes)))

    def coarse(self) -> "Ports":
        return self._replace(codes=self.codes - self.codes % _LENGTHS + _UNTOLD)

    def hashes(self) -> Ints:
        """Of each node's role."""
        sums = scrambled(scrambled(self.labels.astype(np.int64)))
        np.add.at(sums, self.nodes, scrambled(self.codes))
        return sums

    def roles(self, nodes: Ints) -> list[Role]:
        codes = self.codes[np.lexsort((self.codes, self.nodes))]
        bounds = offsets(np.bincount(self.nodes, minlength=len(self.labels)))
        return [(int(self.labels[n]), *codes[bounds[n] : bounds[n + 1]].tolist()) for n in nodes]


def common_roles(ports: Ports, most: int) -> tuple[Role, ...]:
    """At most so many, of which a quarter may be coarse; or none, if they cover too few nodes."""
    roles: list[Role] = []
    left = np.arange(len(ports.labels))
    for detail, room in ((ports, most * 3 // 4), (ports.coarse(), most)):
        _, first, which, counts = np.unique(detail.hashes()[left], True, True, True)
        common = np.argsort(-counts, kind="stable")[: room - len(roles)]
        common = common[counts[common] >= _LEAST_NODES]
        roles += detail.roles(left[first[common]])
        left = left[~np.isin(which, common)]
    return tuple(roles) if len(left) <= (1 - _LEAST_COVERAGE) * len(ports.labels) else ()


@dataclass(frozen=True)
class Roles:
    """Their codes follow those of the bare labels, which serve the nodes that have no role."""

    labels: int
    known: tuple[Role, ...]

    def __len__(self) -> int:
        return self.labels + len(self.known)

    @cached_property
    def label_of(self) -> Ints:
        """For each code."""
        return np.array([*range(self.labels), *(role[0] for role in self.known)])

    def codes(self, ports: Ports) -> Ints:
        (known, order), codes = self._sorted_hashes, ports.labels
        for hashes in (ports.coarse().hashes(), ports.hashes()):
            places = known.searchsorted(hashes).clip(max=len(known) - 1)
            codes = np.where(known[places] == hashes, self.labels + order[places], codes)
        return codes

    def within_reach(self, ports: Ports) -> tuple[Bools, Ints]:
        """Rows of the codes that a node can grow into, and each node's row."""
        _, first, row = np.unique(ports.hashes(), True, True)
        allowed = np.ones((len(first), len(self)), np.bool_)
        supplies = [(_needs(role), role[-1] % _LENGTHS == _UNTOLD) for role in self.known]
        for own, begun in zip(allowed, ports.roles(first), strict=True):
            kinds, cycles = _needs(begun)
            own[self.labels :] = [
                kinds <= its_kinds and (is_coarse or cycles <= its_cycles)
                for (its_kinds, its_cycles), is_coarse in supplies
            ]
            own &= (self.label_of == begun[0]) | (begun[0] < 0)
        return allowed, row

    @cached_property
    def _sorted_hashes(self) -> tuple[Ints, Ints]:
        hashes = Ports.of_roles(self.known).hashes()
        return np.sort(hashes), hashes.argsort()


def _needs(role: Role) -> tuple[Counter[int | None], Counter[int]]:
    """How many ports it has in all and of each kind, and those that lie on a cycle."""
    known = [port for port in role[1:] if port >= 0]
    kinds = Counter([*(None for _ in role[1:]), *(port // _LENGTHS for port in known)])
    return kinds, Counter(port for port in known if port % _LENGTHS)


@compiled
def _shortest_cycles(indptr: Ints, indices: Ints, sources: Ints, targets: Ints) -> Ints:
    """The length of one through each edge, or 0. It searches breadth first around the edge."""
    lengths, queue = np.zeros(len(sources), np.int64), np.empty(_SEARCHED_EDGES + 1, np.int64)
    seen_for, steps = np.full(len(indptr), -1), np.zeros(len(indptr), np.int64)
    for edge in range(len(sources)):
        start, goal = sources[edge], targets[edge]
        if indptr[start + 1] - indptr[start] > indptr[goal + 1] - indptr[goal]:
            start, goal = targets[edge], sources[edge]
        queue[0], seen_for[start], steps[start] = start, edge, 1
        taken, queued, left = 0, 1, _SEARCHED_EDGES
        while taken < queued and not lengths[edge] and steps[queue[taken]] < _LONGEST_CYCLE:
            node, taken = queue[taken], taken + 1
            for other in indices[indptr[node] : min(indptr[node + 1], indptr[node] + left)]:
                left -= 1
                if other == goal and node != start:
                    lengths[edge] = steps[node] + 1
                elif other != goal and seen_for[other] != edge:
                    queue[queued], seen_for[other], steps[other] = other, edge, steps[node] + 1
                    queued += 1
    return lengths
