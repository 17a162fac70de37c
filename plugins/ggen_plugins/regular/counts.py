"""Draws the counts of samples: near those of examples, and scaled to a size if one is asked for.

A draw is a *wish* for each plate, the logarithm of its mean count. The laws turn wishes into whole
counts, and those give the size, which never falls as a wish rises. So sizes are found by bisection.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ggen.arrays import Floats, Ints, offsets, ranges
from ggen_plugins.regular.dependence import groups, is_left_to_chance, keeps_order
from ggen_plugins.regular.laws import Kind, Law, Laws
from ggen_plugins.regular.outline import PICKED, Sort

_BANDWIDTH, _LEAST_BANDWIDTH = 0.4, 0.06
_WIDEST_SCALING = 18.0
_BISECTIONS = 32
_MOST_TRIES, _MOST_DRAWS = 32, 2_000_000


class Counts:
    def __init__(self, laws: Laws) -> None:
        self.laws, self.layout = laws, laws.layout
        self.free = np.array([law.kind in (Kind.FREE, Kind.PICKERS) for law in laws.laws], np.bool_)
        self._roles = [
            plates
            for plates, label in zip(laws.holders, self.layout.labels, strict=True)
            if label.sort is Sort.NODE
        ]
        self._known_habits: dict[int, Ints] = {}
        self._wishes = np.log(laws.means)
        for number, law in enumerate(laws.laws):
            if law.batch:
                self._wishes[:, number] = np.log([min(each) for each in laws.counts(number)])
            elif law.kind is Kind.PICKERS:
                self._wishes[:, number] -= np.log(self._pool_size(law, laws.means))
        spread = self._wishes.std(axis=0) * len(self._wishes) ** -0.2
        self._bandwidths = np.maximum(_BANDWIDTH * spread, _LEAST_BANDWIDTH) * self.free
        self._growth = self._growth_rates()
        self._by_chance = [is_left_to_chance(laws, number) for number in range(len(laws.laws))]

    def near(self, examples: Ints, rng: Generator, boldness: float = 1.0) -> Floats:
        """Wishes from a smoothed bootstrap, which keeps how the examples' counts go together."""
        noise = rng.normal(size=(len(examples), len(self.free))).clip(-2.5, 2.5)
        wishes: Floats = self._wishes[examples] + boldness * self._bandwidths * noise
        return wishes

    def mixed(self, examples: Ints, rng: Generator) -> Floats:
        """As `near`, but counts that do not go together come from different examples of a class."""
        wishes, known = self.near(examples, rng), self._wishes[:, self.free]
        # A pool is drawn in the likeness of one example, and needs about its counts.
        if self.free.sum() < 2 or self.layout.examples[0].picks:
            return wishes
        group = groups(known)
        donors = rng.integers(len(known), size=(len(examples), group.max() + 1))
        classes = np.array([each.graph_class for each in self.layout.examples])
        donors = np.where(classes[donors] == classes[examples, None], donors, examples[:, None])
        donors[:, 0] = examples
        taken = known[donors[:, group], np.arange(len(group))]
        change = (taken - known[examples]) * keeps_order(taken, known)[:, None]
        wishes[:, self.free] += change
        return wishes

    def around(
        self, examples: Ints, wishes: Floats, sizes: Floats, rng: Generator
    ) -> tuple[Floats, Floats]:
        """Wishes for the sizes just below and from `sizes` on.

        All counts grow together, and then one of them closes the gap.
        """
        if not self.free.any():
            return wishes, wishes

        def bisect(start: Floats, direction: Floats) -> tuple[Floats, Floats]:
            low = np.full((len(start), 1), -_WIDEST_SCALING)
            high = -low
            for _ in range(_BISECTIONS):
                middle = (low + high) / 2
                enough = self.sizes(self.means(examples, start + middle * direction)) >= sizes
                low, high = np.where(enough[:, None], (low, middle), (middle, high))
            return start + low * direction, start + high * direction

        below, above = bisect(wishes, self._growth)
        either = np.where(rng.random((len(wishes), 1)) < 0.5, below, above)
        closing = rng.choice(np.flatnonzero(self.free), len(wishes))
        return bisect(either, np.eye(len(self.free))[closing])

    def means(self, examples: Ints, wishes: Floats) -> Floats:
        """Each plate's mean count, such that all totals are whole. NaN where a law is broken."""
        means: Floats = np.exp(wishes.clip(max=2 * _WIDEST_SCALING))
        order = sorted(enumerate(self.laws.laws), key=lambda pair: _stage(pair[1]))
        for number, law in order:
            if law.kind is Kind.TIED and not law.uneven:
                product = means[:, law.sources].prod(axis=1)
                count = (
                    product * law.factor.numerator / law.factor.denominator + float(law.offset)
                ).round()
                means[:, number] = np.where(count >= law.least, count, np.nan)
            elif law.kind is Kind.PICKERS:
                means[:, number] = self._pickers(law, examples, means, means[:, number])
            elif law.uneven:
                wished = means[:, law.sources[0] if law.sources else number]
                places = means[:, law.within].prod(axis=1).round()
                if law.batch:
                    total = law.batch * (places - 1) + wished.round().clip(1, law.batch)
                elif law.ends:
                    first, middle, last = self._along(number)[examples].T
                    total = first + middle * (places - 2) + last
                else:
                    total = np.maximum((wished * places).round(), law.least * places)
                means[:, number] = total / places
            else:
                known = self.laws.counts(number)[0][0]
                lowest = law.least + (known - law.least) % law.stride
                strides = ((means[:, number] - lowest) / law.stride).round().clip(min=0)
                means[:, number] = lowest + law.stride * strides
        return means

    def sizes(self, means: Floats) -> Floats:
        """0 where a law is broken, which only counts that are too small do."""
        total = np.zeros(len(means))
        for plates in set(map(tuple, self._roles)):
            total += self._roles.count(list(plates)) * means[:, plates].prod(axis=1).round()
        total[np.isnan(total)] = 0
        return total

    def spread(self, examples: Ints, means: Floats, rng: Generator) -> Callable[[int, Ints], Ints]:
        """For `unfold`: shares each plate's total among its places, as the examples do."""
        drawn: dict[int, Ints] = {}

        def copies(number: int, samples: Ints) -> Ints:
            law = self.laws.laws[number]
            if not law.uneven:
                return np.asarray(means[samples, number].round(), np.int64)
            source = law.sources[0] if law.sources else number
            if source not in drawn:
                places = np.bincount(samples, minlength=len(means))
                totals = (means[:, source] * places).round()
                drawn[source] = self._shares(source, examples, places, totals, rng)
            return drawn[source]

        return copies

    def _shares(
        self, number: int, examples: Ints, places: Ints, totals: Floats, rng: Generator
    ) -> Ints:
        law, known = self.laws.laws[number], self.laws.counts(number)
        bounds = offsets(places)
        if law.batch:
            counts: Ints = np.full(bounds[-1], law.batch)
            counts[bounds[1:] - 1] = totals - law.batch * (places - 1)
            return counts
        if law.ends:
            first, middle, last = self._along(number)[examples].T
            counts = np.repeat(middle, places).astype(np.int64)
            counts[bounds[:-1]], counts[bounds[1:] - 1] = first, last
            return counts
        if self._by_chance[number]:
            weights = _with_totals(np.concatenate(known), places, totals, rng)
        else:
            # Each place follows the one at the same relative position in the example.
            lengths = np.array([len(each) for each in known])
            position = (ranges(0, places) + rng.random(bounds[-1])) / places.repeat(places)
            model = offsets(lengths)[examples].repeat(places)
            model += (position * lengths[examples].repeat(places)).astype(np.int64)
            weights = np.concatenate(known)[model].astype(np.float64)
            if law.kind is not Kind.FIXED:
                weights *= np.exp(self._bandwidths[number] * rng.normal(size=len(weights)))
        weights = np.maximum(weights - law.least, 1e-6)
        spare = totals - law.least * places
        weights *= (spare / np.add.reduceat(weights, bounds[:-1])).repeat(places)
        # Rounding the running sum keeps each sample's total.
        return np.asarray(law.least + np.diff(weights.cumsum().round(), prepend=0), np.int64)

    def _along(self, number: int) -> Ints:
        """Each example's count in the first block of a chain, in its middle, and in the last."""
        known = self.laws.counts(number)
        longest = max(known, key=len)
        chains = (each if len(each) > 2 else longest for each in known)
        return np.array([(each[0], each[1], each[-1]) for each in chains])

    def _growth_rates(self) -> Floats:
        """Counts grow beyond the examples as they grow with the size among them."""
        sizes = np.log([example.nodes for example in self.layout.examples])
        sizes -= sizes.mean()
        slopes = sizes @ self._wishes / max(float(sizes @ sizes), 1e-9)
        for number, law in enumerate(self.laws.laws):
            if law.kind is not Kind.FREE:
                slopes[number] = 0
            elif law.batch:
                slopes[number], slopes[law.within[0]] = 0, 1
        growing = [law.kind is Kind.FREE and not law.batch for law in self.laws.laws]
        rates: Floats = np.maximum(slopes / slopes.max(initial=1e-9), 0.05) * growing
        rates /= rates.max(initial=1e-9)
        return rates

    def _pool_size(self, law: Law, means: Floats) -> Floats:
        sides = self.laws.beyond(law.pool, PICKED)
        size: Floats = np.sum([means[:, plates].prod(axis=1) for plates in sides], axis=0)
        return size

    def _pickers(self, law: Law, examples: Ints, means: Floats, each: Floats) -> Floats:
        """Enough to connect the pool, and no more than can differ. A complete pool stays so."""
        size = self._pool_size(law, means)
        degree, distinct, complete = self._habits(law)[examples].T
        most = np.where(distinct, _choose(size, degree), np.inf)
        fewest = np.ceil((size - 1) / np.maximum(degree - 1, 1))
        count = np.where(complete, most, (each * size).round().clip(fewest, most))
        return np.where(size > degree, count, np.nan)

    def _habits(self, law: Law) -> Ints:
        """For each example: its pickers' usual degree, if all differ, and if none is missing."""
        if law.pool not in self._known_habits:
            rows = []
            for example in self.layout.examples:
                picks = example.picks[self.layout.labels[law.pool].step]
                degree = round(sum(map(len, picks)) / len(picks))
                distinct = len(set(picks)) == len(picks)
                possible = math.comb(1 + max(map(max, picks)), degree)
                rows.append((degree, distinct, distinct and len(picks) == possible))
            self._known_habits[law.pool] = np.array(rows)
        return self._known_habits[law.pool]


def _with_totals(counts: Ints, places: Ints, totals: Floats, rng: Generator) -> Floats:
    """Any of the counts for each place: of several tries, the nearest to its sample's total."""
    shape = np.clip(_MOST_DRAWS // places.sum(), 1, _MOST_TRIES), places.sum()
    tries = rng.choice(counts.astype(np.float64), shape)
    best = np.abs(np.add.reduceat(tries, offsets(places)[:-1], axis=1) - totals).argmin(axis=0)
    return tries[best.repeat(places), np.arange(places.sum())]  # type: ignore[no-any-return]


def _stage(law: Law) -> int:
    """Counts are settled after those that they depend on."""
    return 3 if law.uneven else {Kind.TIED: 1, Kind.PICKERS: 2}.get(law.kind, 0)


def _choose(size: Floats, degree: Ints) -> Floats:
    ways = np.ones(len(size))
    for taken in range(min(int(degree.max(initial=0)), 8)):
        ways = np.where(taken < degree, ways * (size - taken) / (taken + 1), ways)
    return ways.round()
