"""How the counts of a layout vary, and how they depend on each other.

Where few examples leave it open, the narrower law is taken: a tie that is not real costs variety,
but one that is missed gives wrong graphs.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np

from ggen.arrays import Floats
from ggen_plugins.regular.layouts import Layout
from ggen_plugins.regular.outline import ALONG, MEMBER, PICKED, PICKER, Sort

_EVIDENCE = 3
"""Different examples that show a count to be fixed, or a tie other than a proportion."""
_SMALL_NUMBER = 16


class Kind(Enum):
    FIXED = auto()
    FREE = auto()
    TIED = auto()
    """factor × the product of the `sources` + offset"""
    PICKERS = auto()
    """As many for each node of their pool as in the example."""


@dataclass
class Law:
    """Of one plate. Plates are named by their places in `Layout.plates`."""

    within: list[int]
    """The plates that hold it."""
    least: int
    uneven: bool
    """Whether its count differs from place to place in one graph."""
    kind: Kind = Kind.FIXED
    sources: tuple[int, ...] = ()
    factor: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)
    stride: int = 1
    """The count changes in such steps, so that those tied to it stay whole."""
    batch: int = 0
    """If not 0, each place is filled to this count before the next is begun."""
    ends: bool = False
    """Whether the count is the same all along a chain, but for its first and last block."""
    pool: int = 0


class Laws:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.holders: list[list[int]] = [[] for _ in layout.labels]
        """For each node of the layout, the plates that hold it."""
        for number, plate in enumerate(layout.plates):
            for member in layout.ends(plate, MEMBER):
                self.holders[member].append(number)
        means = [[sum(c) / len(c) for c in example.counts] for example in layout.examples]
        self.means: Floats = np.array(means).reshape(len(means), len(layout.plates))
        self.variety = len({str(list(map(sorted, each.counts))) for each in layout.examples})
        self.laws = [self._by_itself(number) for number in range(len(layout.plates))]
        for number, law in enumerate(self.laws):
            if law.uneven and len(law.within) == 1 and not self.laws[law.within[0]].within:
                self._find_pattern(law, self.counts(number))

    def counts(self, plate: int) -> list[list[int]]:
        return [example.counts[plate] for example in self.layout.examples]

    def look(self, plate: int) -> int:
        """The same for the same part in another layout."""
        ends = self.layout.ends(self.layout.plates[plate], MEMBER, ALONG)
        return hash(tuple(sorted(self.layout.labels[node] for node in ends)))

    def beyond(self, pool: int, side: int) -> list[list[int]]:
        """For each node on one side of a pool, the plates that hold it but not the pool."""
        nodes = self.layout.ends(pool, side)
        return [[p for p in self.holders[n] if p not in self.holders[pool]] for n in nodes]

    def is_chain(self, plate: int) -> bool:
        return bool(self.layout.labels[self.layout.plates[plate]].code)

    def _by_itself(self, number: int) -> Law:
        layout, counts = self.layout, self.counts(number)
        plate = layout.plates[number]
        longest = max((layout.labels[node].step for node in layout.ends(plate, ALONG)), default=0)
        least = min(min(map(min, counts)), max(2, 2 * longest + 1))
        uneven = any(len(set(each)) > 1 for each in counts)
        varies = len({tuple(sorted(each)) if uneven else each[0] for each in counts}) > 1
        return Law(self.holders[plate], least, uneven, Kind.FREE if varies else Kind.FIXED)

    def _find_pattern(self, law: Law, counts: list[list[int]]) -> None:
        """Uneven counts that are not so by chance."""
        holder = self.laws[law.within[0]]
        if self.is_chain(law.within[0]):
            middles = [each[1:-1] for each in counts if len(each) > 2]
            repeats = sum(len(middle) - 1 for middle in middles)
            if repeats >= _EVIDENCE and all(len(set(middle)) == 1 for middle in middles):
                law.ends, law.kind, holder.least = True, Kind.FIXED, max(holder.least, 2)
        elif len(set(map(min, counts))) >= _EVIDENCE:
            full = {count for each in counts for count in sorted(each)[1:]}
            if full == {max(map(max, counts))}:
                law.batch, law.least, holder.kind = full.pop(), 1, Kind.FREE

    def relate(self) -> None:
        """Find what depends on what, among the counts that vary."""
        self._even_out()
        free = [number for number, law in enumerate(self.laws) if law.kind is Kind.FREE]
        sources: list[int] = []
        # Small counts first: the others are their multiples.
        for number in sorted(free, key=lambda number: (self.means[:, number].sum(), number)):
            if not self._tie(number, sources):
                sources.append(number)
        used = {source for law in self.laws for source in law.sources}
        for pool in self._pools():
            match self.beyond(pool, PICKER):
                case [[plate]] if plate in sources and plate not in used:
                    if all(plate not in plates for plates in self.beyond(pool, PICKED)):
                        self.laws[plate].kind, self.laws[plate].pool = Kind.PICKERS, pool

    def _pools(self) -> Iterator[int]:
        return (node for node, label in enumerate(self.layout.labels) if label.sort is Sort.POOL)

    def _even_out(self) -> None:
        """Sizes must follow from the mean counts. They do not if uneven counts are multiplied."""
        for plates in self.holders:
            uneven = [number for number in plates if self.laws[number].uneven]
            for place, number in enumerate(uneven):
                if any(earlier not in self.laws[number].within for earlier in uneven[:place]):
                    self.laws[number].uneven = False
        for pool in self._pools():
            for plates in (*self.beyond(pool, PICKER), *self.beyond(pool, PICKED)):
                for number in plates:
                    self.laws[number].uneven = False

    def _tie(self, number: int, free: Sequence[int]) -> bool:
        law = self.laws[number]
        if law.uneven:
            for other in free:
                alike = self.laws[other].uneven and self.laws[other].within == law.within
                pairs = zip(self.counts(other), self.counts(number), strict=True)
                if alike and all(sorted(theirs) == sorted(own) for theirs, own in pairs):
                    law.kind, law.sources = Kind.TIED, (other,)
                    return True
            return False
        even = [other for other in free if not self.laws[other].uneven]
        for sources in (*zip(even), *combinations_with_replacement(even, 2)):
            line = _line(self.means[:, sources].prod(axis=1), self.means[:, number], len(sources))
            if line:
                law.kind, law.sources, (law.factor, law.offset) = Kind.TIED, sources, line
                for source in (self.laws[each] for each in sources):
                    source.stride = math.lcm(source.stride, law.factor.denominator)
                return True
        return False


def learn_laws(layouts: Sequence[Layout]) -> list[Laws]:
    """A layout with few examples borrows from the others which of its parts may vary."""
    learnt = [Laws(layout) for layout in layouts]
    for each in learnt:
        each.relate()
    seen: dict[int, set[int]] = {}
    bound: set[int] = set()
    for each in learnt:
        used = {source for law in each.laws for source in law.sources}
        for number, law in enumerate(each.laws):
            seen.setdefault(each.look(number), set()).update(*each.counts(number))
            if each.variety >= _EVIDENCE and (law.kind is not Kind.FREE or number in used):
                bound.add(each.look(number))
    for index, each in enumerate(learnt):
        if each.variety < _EVIDENCE < len(layouts) + max(other.variety for other in learnt):
            learnt[index] = each = Laws(each.layout)
            for number, law in enumerate(each.laws):
                if (
                    len(seen[look := each.look(number)]) >= _EVIDENCE
                    and look not in bound
                    and not law.ends
                ):
                    law.kind = Kind.FREE
            each.relate()
    return learnt


def _line(xs: Floats, ys: Floats, degree: int) -> tuple[Fraction, Fraction] | None:
    """The factor and the offset, if the points lie on a simple rising line."""
    points = sorted(set(zip(map(Fraction, xs.tolist()), map(Fraction, ys.tolist()), strict=True)))
    (x0, y0), (x1, y1) = points[0], points[-1]
    if x0 == x1:
        return (Fraction(1), Fraction(0)) if points == [(x0, x0)] and degree == 1 else None
    factor = (y1 - y0) / (x1 - x0)
    offset = y0 - factor * x0
    simple = factor > 0 and factor.denominator <= _SMALL_NUMBER
    # Any two points lie on a line.
    shown = len(points) >= _EVIDENCE or (degree == 1 and (not offset or factor == 1))
    if simple and shown and all(factor * x + offset == y for x, y in points):
        return factor, offset
    return None
