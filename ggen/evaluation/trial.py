"""The sets of graphs under comparison, with whatever has been measured on them so far."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from ggen import facts
from ggen._support.seeds import stream
from ggen.arrays import Bools, Ints, pair_at
from ggen.data.domains import built, domain_of
from ggen.errors import GgenError
from ggen.evaluation.descriptions import Description, pooled
from ggen.evaluation.mmd import Mmd, Space
from ggen.evaluation.results import LeftOut, Score
from ggen.evaluation.selection import Metric, Selection, find_check
from ggen.graphs import Graphs, Labels
from ggen.graphs.algorithms.isomorphism import Twins, find_isomorphism, find_twins
from ggen.graphs.algorithms.structure import has_fact
from ggen.specs import Domain, MetricOptions, MetricSpec
from ggen.specs.metrics import LearntCheck

Result = TypeVar("Result")

_LABEL_KINDS = (facts.NODE_LABELS, facts.EDGE_LABELS)
_GLANCE, _RANDOM_GRAPHS, _RANDOM_ITEMS = 16, 64, 50_000
_BY_CHANCE = 0.9
"""A check that so many random graphs pass says next to nothing."""
_MEDIANS = 10
"""At one median the kernel saturates, and a very bad generator scores no worse than a bad one."""


@dataclass(frozen=True, eq=False)
class Trial:
    """What a `ScoreSpec` is given. The three sets are whole. Nothing is measured twice on one."""

    reference: Graphs
    generated: Graphs
    train: Graphs | None
    seed: int
    permutations: int
    most_graphs: int
    selection: Selection
    memory: WeakKeyDictionary[Graphs, dict[Hashable, Any]]
    """Shared by all trials of one `Scorer`."""

    @property
    def sets(self) -> dict[str, Graphs]:
        sets = {"reference": self.reference, "generated": self.generated}
        return sets if self.train is None else {**sets, "train": self.train}

    @property
    def is_one_network(self) -> bool:
        return len(self.reference) == 1 and len(self.train or ()) <= 1

    def subsample(self, graphs: Graphs, most: int | None = None) -> Graphs:
        """At most `most`, or else `most_graphs`, at random, and the same ones at every call."""
        if len(graphs) <= (count := most or self.most_graphs):
            return graphs

        def draw() -> Graphs:
            rng = stream(self.seed, "subsample")
            return graphs.take(np.sort(rng.choice(len(graphs), count, replace=False)))

        return self._once(graphs, ("subsample", count), draw)

    def passes(self, check: str, graphs: Graphs) -> Bools:
        """Which graphs pass the check of this name."""
        if learnt := self.learnt(check):
            return self._once(graphs, ("passes", check), lambda: learnt(graphs))
        return self.description(self.selection[check], graphs).values[:, 0].astype(np.bool_)

    def passes_all(self, checks: Iterable[str], graphs: Graphs) -> Bools:
        passed = np.ones(len(graphs), np.bool_)
        for check in checks:
            passed &= self.passes(check, graphs)
        return passed

    def may_apply(self, check: str) -> bool:
        """A quick look: whether it has learnt something, or else a few real graphs pass it."""
        if find_check(check).learn:
            return self.learnt(check) is not None
        return bool(self.passes(check, self.subsample(self.reference, _GLANCE)).all())

    def always_holds(self, check: str) -> bool:
        """For the subsamples of the reference and of the training graphs."""
        real = (self.subsample(each) for each in (self.reference, self.train) if each is not None)
        return self.may_apply(check) and all(self.passes(check, each).all() for each in real)

    def defines(self, check: str) -> bool:
        """Whether the check says what a valid graph is: it has learnt something, or all real graphs
        pass it, and not by chance."""
        if (spec := find_check(check)).learn:
            return self.may_apply(check)
        if (holds := self.always_holds(check)) and spec.may_be_chance:
            noise = self._once(self.reference, "noise", lambda: _noise(self.reference, self.seed))
            share = float(self.passes(check, noise).mean())
            return (
                share < _BY_CHANCE and share ** (len(self.reference) + len(self.train or ())) < 0.05
            )
        return holds

    def learnt(self, check: str) -> LearntCheck | None:
        """The check as fitted to the training graphs, or else the reference, if it finds any."""
        spec, seen = find_check(check), self.reference if self.train is None else self.train

        def learn() -> LearntCheck | None:
            found = spec.learn(seen) if spec.learn else None
            return spec.build_learnt(found) if spec.build_learnt and found is not None else None

        return self._once(seen, ("learnt", check), learn)

    def faults(self, checks: Iterable[str]) -> dict[str, str]:
        """As settings of a score: what the learnt checks find wrong with the generated graphs."""
        failed = (name for name in checks if not self.passes(name, self.generated).all())
        faults = [check.fault(self.generated) for name in failed if (check := self.learnt(name))]
        return {"fault": " ".join(faults)} if faults else {}

    def description(self, metric: Metric, graphs: Graphs) -> Description:
        def describe() -> Description | str:
            try:
                is_relative = isinstance(metric.spec, MetricSpec) and metric.spec.relative
                scale = [self.subsample(self.reference)] if is_relative else []
                return _checked(
                    metric, Description.of(metric.function(graphs, *scale)), len(graphs)
                )
            except LeftOut as reason:
                return str(reason)

        if isinstance(result := self._once(graphs, metric, describe), str):
            raise LeftOut(result)
        return result

    def space(self, metric: Metric, graphs: Graphs) -> Space:
        """The subsample of the reference, then that of `graphs`, as points."""
        sides = map(self.subsample, (self.reference, graphs))
        return Space.of(pooled([self.description(metric, side) for side in sides]), metric.distance)

    def spaces(self, graphs: Graphs) -> Iterator[tuple[str, Space]]:
        """`space` under each descriptor of the evaluation that can be computed."""
        for metric in self.selection.descriptors:
            try:
                yield metric.spec.name, self.space(metric, graphs)
            except LeftOut:
                continue

    def classes(self, graphs: Graphs) -> Ints | None:
        """A number for the class of each point of `space`, if both sides have classes."""
        sides = [self.subsample(each) for each in (self.reference, graphs)]
        parts = [side.classes for side in sides]
        joined = Labels.concatenate(parts, list(map(len, sides)))
        return None if joined is None or None in parts else joined.codes

    def bandwidth(self, metric: Metric) -> tuple[float, str]:
        """One that suits the reference, and where it comes from."""
        assert isinstance(metric.spec, MetricSpec)
        described = self.description(metric, self.subsample(self.reference))
        median = self._once(
            self.reference,
            ("median", metric),
            lambda: Space.of(described, metric.distance).median_distance(),
        )
        if median:
            return _MEDIANS * median, f"{_MEDIANS} times the median distance within the reference"
        return metric.spec.unit, "the metric's unit, as the reference does not vary"

    def discrepancy(
        self, name: str, space: Callable[[Graphs], Space], sigma: float, options: MetricOptions
    ) -> Score:
        """The MMD² of the generated graphs, with that of the training graphs as its floor."""
        split = len(self.subsample(self.reference))

        def against(graphs: Graphs) -> Mmd:
            # One graph has no other to be compared with, so it has no unbiased estimate.
            unbiased = options.estimator == "unbiased" and min(split, len(graphs)) > 1
            return Mmd(space(graphs), split, options.kernel, sigma, unbiased)

        def floor() -> float | None:
            try:
                return None if self.train is None else against(self.train).estimate()[0]
            except LeftOut:
                return None

        mmd = against(self.generated)
        value, interval = mmd.estimate()
        settings = {
            "kernel": options.kernel,
            "sigma": sigma,
            "estimator": "unbiased" if mmd.unbiased else "biased",
            "interval": "95% jackknife",
        }
        p_value = None
        if self.permutations:
            settings["permutations"] = self.permutations
            p_value = mmd.p_value(value, self.permutations, stream(self.seed, "permutations"))
        known_floor = self._once(self.reference, ("floor", name), floor)
        return Score(value, interval, known_floor, settings, "mmd2", p_value)

    def twin_classes(self, graphs: Graphs) -> tuple[Ints, Ints]:
        """Equal numbers for proven twins, and for possible ones, in order of first appearance."""

        def find() -> tuple[Ints, Ints]:
            if self.domain:
                return (classes := self.domain.twin_classes(graphs)), classes
            return find_isomorphism(self._with_common_labels(graphs))

        return self._once(graphs, ("twins", self.common_labels), find)

    def repeats(self, graphs: Graphs) -> Twins:
        """Which graphs are isomorphic to an earlier one of them."""
        # A new class raises the greatest number so far.
        greatest = map(np.maximum.accumulate, self.twin_classes(graphs))
        return Twins(*(np.equal(np.diff(each, prepend=-1), 0) for each in greatest))

    def copies(self, graphs: Graphs) -> Twins:
        """Which are isomorphic to any training graph or, without those, any reference graph."""
        seen = self.reference if self.train is None else self.train

        def find() -> Twins:
            if self.domain:
                return Twins(*[self.domain.has_twin(graphs, seen)] * 2)
            return find_twins(*map(self._with_common_labels, (graphs, seen)))

        return self._once(graphs, ("copies", self.common_labels), find)

    @cached_property
    def domain(self) -> Domain | None:
        """The reference's, which then says which graphs are twins, unless a set lacks labels."""
        spec = domain_of(self.reference)
        return built(spec) if spec and self.common_labels == _LABEL_KINDS else None

    @cached_property
    def common_labels(self) -> tuple[str, ...]:
        """The kinds of label that twins must share: those that every set has.

        A generator that drops labels must not thereby make its copies look new.
        """
        sets = self.sets.values()
        kinds = (kind for kind in _LABEL_KINDS if all(_has(each, kind) for each in sets))
        return tuple(kind for kind in kinds if any(has_fact(each, kind) for each in sets))

    @property
    def dropped_labels(self) -> list[str]:
        """The kinds of label that the reference graphs have and the generated ones lack."""
        kinds = (kind for kind in _LABEL_KINDS if has_fact(self.reference, kind))
        return [kind for kind in kinds if not _has(self.generated, kind)]

    def _with_common_labels(self, graphs: Graphs) -> Graphs:
        ignored = (kind for kind in _LABEL_KINDS if kind not in self.common_labels)
        return graphs.without(*(facts.LABEL_FIELDS[kind] for kind in ignored))

    def _once(self, graphs: Graphs, key: Hashable, measure: Callable[[], Result]) -> Result:
        known = self.memory.setdefault(graphs, {})
        if key not in known:
            known[key] = measure()
        return cast("Result", known[key])


def _noise(real: Graphs, seed: int) -> Graphs:
    """Graphs with as many nodes and edges as real ones, but wired at random."""
    rng = stream(seed, "noise")
    real = real.subsample(_RANDOM_ITEMS, real.node_count + len(real.indices) + 1, rng)
    rounds = np.clip(_RANDOM_ITEMS // (1 + real.node_count + len(real.indices)), 1, _RANDOM_GRAPHS)
    real = real.take(np.tile(np.arange(len(real)), rounds)[:_RANDOM_GRAPHS])
    ways = 1 + real.directed
    counts = zip(real.sizes * (real.sizes - 1) // 2 * ways, real.edge_counts, strict=True)
    drawn = np.concatenate([rng.choice(pairs, edges, replace=False) for pairs, edges in counts])
    ends = np.array(pair_at(drawn // ways)) + real.node_ptr[real.graph_of("edge")]
    tails, heads = np.where(drawn % ways, ends, ends[::-1])
    return Graphs.from_edges(real.sizes, tails, heads, directed=real.directed)


def _has(graphs: Graphs, kind: str) -> bool:
    """A set without a single edge cannot lack edge labels."""
    items = graphs.node_count if kind == facts.NODE_LABELS else graphs.edge_count
    return has_fact(graphs, kind) or not items


def _checked(metric: Metric, description: Description, count: int) -> Description:
    values, name = description.values, metric.spec.name
    if values.ndim != 2 or len(values) != count:
        raise GgenError(
            f"The metric '{name}' gave values of shape {values.shape} for {count} graphs. "
            "It must give one number or one row for each."
        )
    if not (finite := np.isfinite(values).all(axis=1)).all():
        raise LeftOut(f"it is not finite for graph {finite.argmin() + 1}")
    return description
