"""Rejection sampling, for every generator.

A request gives the generator's own distribution, given the request. So graphs are drawn freely and
filtered for as long as that is affordable. Where it is not, the generator is steered towards the
condition that fewest draws meet, one condition at a time, and filtering goes on for the others.
"""

import math
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ggen._support.notes import note, quietly, warn
from ggen._support.progress import Show, progress_bar
from ggen._support.text import counted
from ggen.arrays import Bools, Ints, ranges
from ggen.errors import GgenError
from ggen.graphs import Graphs
from ggen.protocols import Request

# Work is counted in nodes and edges drawn, so that a seed gives the same graphs on any machine.
_FEWEST_DRAWS, _MOST_DRAWS = 25, 1000
"""The draws that one sample may take: as many as `_SPARE_WORK` pays for, within these."""
_SPARE_WORK = 10_000_000
_PILOT_SAMPLES, _PILOT_WORK, _FEWEST_PILOT_DRAWS = 3, 1_000_000, 8
"""Before any draw has passed, those of this many samples may be spent, within this work."""
_PATIENCE = 10
"""A search ends when the draws of this many samples in a row have filled no slot."""
_PROBES, _MOST_REDRAWS = 3, 32
"""An optional condition is not steered towards if that many graphs each need so many redraws."""
_BATCH_NODES, _BATCH_GRAPHS = 400_000, 8192


@dataclass(frozen=True, eq=False)
class Condition:
    """Something that every sample must be, and what can be done where few draws are."""

    name: str
    """It completes "The draws are ..."."""
    check: Callable[[Graphs], Bools]
    control: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Request` that steer the generator towards it, if it can be steered."""
    tune: Callable[[Callable[[int], Graphs]], bool] | None = None
    """Or else: changes the generator, given a source of draws, and says whether that helped."""
    exact: bool = False
    """Steering gives what filtering would, so it is used at once and is not counted."""
    hopeless: bool = False
    """No free draw is expected to meet it."""
    with_size: bool = False
    """It is steered as soon as the size is, since forcing a size would otherwise break it."""
    optional: bool = False
    """Where it cannot be met, samples go without it."""
    draws: int = 0
    """The draws that one sample may take at least, for a condition that is meant to be rare."""
    advice: str = ""
    """For when it cannot be met, and the generator cannot be steered."""
    sees_columns: bool = False
    """Draws get their columns before it is checked, and not only once they are kept."""
    watched: bool = False
    """No draw is rejected for it, but the user is told of samples that miss it."""
    fault: Callable[[Graphs], str] | None = None
    """Says what is wrong with samples that miss it, after the `caveat`."""
    caveat: str = ""


@dataclass
class Tally:
    """What it took to make the samples."""

    attempts: int = 0
    """The draws, and those that a generator discarded by itself."""
    drawn: int = 0
    rejected: int = 0
    steered: int = 0
    """This and the rest count samples."""
    repaired: int = 0
    unchecked: int = 0
    """Those that were not held to an optional condition, since too few draws met it."""

    @property
    def rejected_share(self) -> float:
        return self.rejected / max(self.drawn, 1)

    def to_dict(self) -> dict[str, float]:
        return {**vars(self), "rejected_share": self.rejected_share}


@dataclass
class _Strategy:
    """Which conditions are steered towards or given up, and how its draws have fared."""

    steered: tuple[Condition, ...] = ()
    waived: tuple[Condition, ...] = ()
    attempts: int = 0
    drawn: int = 0
    filled: int = 0
    fruitless: int = 0
    work: float = 0.0
    tested: Counter[Condition] = field(default_factory=Counter)
    passed: Counter[Condition] = field(default_factory=Counter)

    def pass_rate(self, condition: Condition) -> float:
        """Among the draws that met the conditions before it."""
        return self.passed[condition] / self.tested[condition] if self.tested[condition] else 1.0

    def draws_left(self, count: int, least: int) -> float:
        if not self.drawn:
            return math.inf
        work = max(1.0, self.work / self.drawn)
        each = max(min(_SPARE_WORK / (count * work), _MOST_DRAWS), _FEWEST_DRAWS, least)
        pilot = max(min(_PILOT_SAMPLES * each, _PILOT_WORK / work), _FEWEST_PILOT_DRAWS)
        return min(pilot + each * self.filled - self.drawn, _PATIENCE * each - self.fruitless)


class Rejection:
    """`request` is that for free draws, and `nodes` the size that those may reach.

    `finish` is done only to the draws that are kept.
    """

    def __init__(
        self,
        draw: Callable[[Request], Graphs],
        request: Request,
        conditions: Sequence[Condition],
        nodes: int,
        finish: Callable[[Graphs], Graphs] = lambda graphs: graphs,
    ) -> None:
        self._finish = finish
        self._least_draws = max((c.draws for c in conditions if not c.tune), default=0)
        self._tuned: list[Condition] | None = None
        self._draw, self._request = draw, request
        self._conditions = [condition for condition in conditions if not condition.watched]
        self._explained = [condition for condition in conditions if condition.fault]
        self._faults: dict[Condition, str] = {}
        nodes = max([nodes, *(c.control["nodes"][1] for c in conditions if c.hopeless)])
        self._batch = int(np.clip(_BATCH_NODES // nodes, 1, _BATCH_GRAPHS))
        # Slots take the partial graphs in turn, and a draw can fill any slot of its own kind.
        self._kinds = 1 if request.extend is None else len(request.extend)
        self._strategy = self._first_strategy()
        self._steered: dict[str, None] = {}
        self._waived: dict[str, None] = {}
        self._failed: dict[str, None] = {}
        self._kept = 0
        self.tally = Tally()

    def batches(self) -> Generator[Graphs, None, None]:
        """The samples, a bounded number at a time. At the end, a note says what they took."""
        count = self._request.count
        with progress_bar("Sampling") as show:
            for first in range(0, count, self._batch):
                if self._kinds > 1:
                    # What one hopeless partial graph needed must not be done to the others.
                    self._strategy = self._first_strategy()
                graphs = self._fill(np.arange(first, min(first + self._batch, count)), show)
                self._look_for_faults(graphs)
                yield self._finish(graphs)
        note(self._summary())
        if self.tally.unchecked:
            warn(
                f"Too few draws were {' and '.join(self._waived)}, so {self.tally.unchecked:,} of "
                f"the {count:,} samples were kept without that check, and may not be."
            )
        for condition, fault in self._faults.items():
            warn(f"Some samples are not {condition.name}. {condition.caveat}{fault}")

    def _look_for_faults(self, samples: Graphs) -> None:
        for each in self._explained:
            unfiltered = each.watched or each.name in self._waived
            new = unfiltered and each not in self._faults
            if each.fault and new and not each.check(samples).all():
                self._faults[each] = each.fault(samples)

    def gathered(self) -> tuple[Graphs, Tally]:
        """All samples at once."""
        return Graphs.concatenate(list(self.batches())), self.tally

    def _summary(self) -> str:
        """Only what happened."""
        tally, count = self.tally, self._request.count
        attempts = f" in {tally.attempts:,} attempts" * (tally.attempts > tally.drawn)
        text = f"Sampled {counted(count, 'graph')}{attempts}."
        if tally.rejected:
            text += (
                f" {tally.rejected:,} of {tally.drawn:,} draws were rejected, for failing a "
                f"requirement ({'; '.join(self._failed)})."
            )
        if tally.steered:
            towards = "; ".join(self._steered)
            text += f" {tally.steered / count:.1%} of the samples were steered ({towards})."
        if tally.repaired:
            text += f" {tally.repaired / count:.1%} of the samples were repaired."
        return text

    def _fill(self, missing: Ints, show: Show) -> Graphs:
        """One sample for each slot, in their order."""
        found: list[tuple[Ints, Graphs]] = []
        while len(missing):
            strategy = self._strategy
            if (left := strategy.draws_left(self._request.count, self._least_draws)) <= 0:
                self._strategy = self._next_strategy()
                continue
            needed = len(missing) * max(1, strategy.drawn / (strategy.filled + 0.25))
            if strategy.filled == strategy.drawn:
                needed = len(missing)
            tried = np.resize(missing, max(len(missing), math.ceil(min(needed, left, self._batch))))
            graphs, repaired, attempts = self._draw_for(tried, strategy)
            self.tally.attempts += attempts
            strategy.attempts += attempts
            strategy.work += (graphs.node_count + graphs.edge_count) * attempts / len(tried)
            passed = self._passing(graphs)
            filled, used = _paired(missing % self._kinds, tried[passed] % self._kinds)
            chosen = graphs if len(used) == len(graphs) else graphs.take(passed[used])
            self._count(len(graphs), len(passed), repaired[passed[used]])
            found.append((missing[filled], chosen))
            missing = np.delete(missing, filled)
            self._kept += len(filled)
            show(self._kept / self._request.count, counted(self._kept, "graph"))
        if len(found) == 1:
            return found[0][1]
        slots, parts = zip(*found, strict=True)
        return Graphs.concatenate(parts).take(np.argsort(np.concatenate(slots)))

    def _draw_for(self, slots: Ints, strategy: _Strategy) -> tuple[Graphs, Bools, int]:
        """The graphs, which of them were repaired, and the attempts that the generator made."""
        begun, mended = len(slots), np.zeros(len(slots), np.bool_)

        def report(attempts: int, repaired: Bools | None = None) -> None:
            nonlocal begun, mended
            begun, mended = attempts, mended if repaired is None else repaired

        partial = self._request.extend
        extend = None if partial is None else partial.take(slots % self._kinds)
        request = replace(self._request, count=len(slots), extend=extend, report=report)
        for condition in strategy.steered:
            require = request.require + condition.control.get("require", ())
            request = replace(request, **{**condition.control, "require": require})
        graphs = self._draw(request)
        if len(graphs) != len(slots):
            raise GgenError(f"The generator gave {len(graphs)} graphs when asked for {len(slots)}.")
        return graphs, mended, begun

    def _passing(self, graphs: Graphs) -> Ints:
        """A check sees only the graphs that passed those before it, since it may be slow."""
        strategy, passing = self._strategy, np.arange(len(graphs))
        for condition in self._conditions:
            if len(passing) and condition not in strategy.waived:
                strategy.tested[condition] += len(passing)
                rest = graphs if len(passing) == len(graphs) else graphs.take(passing)
                passing = passing[np.asarray(condition.check(rest), np.bool_)]
                strategy.passed[condition] += len(passing)
                if len(passing) < len(rest):
                    self._failed[condition.name] = None
        return passing

    def _count(self, drawn: int, passed: int, repaired: Bools) -> None:
        strategy, tally, kept = self._strategy, self.tally, len(repaired)
        strategy.drawn += drawn
        strategy.filled += kept
        strategy.fruitless = 0 if kept else strategy.fruitless + drawn
        tally.drawn += drawn
        tally.rejected += drawn - passed
        tally.repaired += int(repaired.sum())
        if kept and (forced := [each.name for each in strategy.steered if not each.exact]):
            tally.steered += kept
            self._steered |= dict.fromkeys(forced)
        if kept and strategy.waived:
            tally.unchecked += kept
            self._waived |= dict.fromkeys(each.name for each in strategy.waived)

    def _first_strategy(self) -> _Strategy:
        at_once = [c for c in self._conditions if c.control and (c.exact or c.hopeless)]
        return self._steering([*at_once, *(self._tuned or ())], ())

    def _next_strategy(self) -> _Strategy:
        """Steer towards the rarest condition that allows it, or else give up an optional one."""
        now = self._strategy
        failing = (each for each in self._conditions if now.pass_rate(each) < 1)
        ranked = sorted(failing, key=now.pass_rate)
        for condition in ranked:
            if condition.tune and self._tuned is None:
                helped = condition.tune(lambda count: self._draw_for(np.arange(count), now)[0])
                self._tuned = [condition] * helped
                self._least_draws = max(self._least_draws, condition.draws)
                return _Strategy((*now.steered, *self._tuned), now.waived)
            if condition.control and condition not in now.steered:
                steering = self._steering([*now.steered, condition], now.waived)
                if not condition.optional or self._is_affordable(steering):
                    return steering
            if condition.optional:
                steered = tuple(c for c in now.steered if c is not condition or c.tune)
                return _Strategy(steered, (*now.waived, condition))
        advice = "Train for longer on graphs that are, or require less."
        if ranked and ranked[0].advice and not ranked[0].control:
            advice = ranked[0].advice
        raise GgenError(
            f"Only {self.tally.drawn - self.tally.rejected:,} of {self.tally.drawn:,} draws were "
            f"{self._wanted()}, too few to make {counted(self._request.count, 'sample')}. {advice}"
        )

    def _is_affordable(self, steering: _Strategy) -> bool:
        """A poor generator would have each graph rebuilt link by link, for what nobody asked."""
        with quietly():
            attempts = self._draw_for(np.arange(_PROBES), steering)[2]
        self.tally.attempts += attempts
        return attempts / _PROBES <= self._strategy.attempts / self._strategy.drawn + _MOST_REDRAWS

    def _steering(self, steered: list[Condition], waived: tuple[Condition, ...]) -> _Strategy:
        if any("nodes" in each.control and not each.exact for each in steered):
            steered += [
                c for c in self._conditions if c.with_size and c.control and c not in waived
            ]
        return _Strategy(tuple(dict.fromkeys(steered)), waived)

    def _wanted(self) -> str:
        return " and ".join(condition.name for condition in self._conditions)


def _paired(wanted: Ints, offered: Ints) -> tuple[Ints, Ints]:
    """Places in both that hold equal kinds, first with first. Those in `wanted` ascend."""

    def numbered(kinds: Ints) -> Ints:
        ranks = np.empty_like(kinds)
        ranks[kinds.argsort(kind="stable")] = ranges(0, np.unique(kinds, return_counts=True)[1])
        return kinds << 32 | ranks

    _, places, matches = np.intersect1d(numbered(wanted), numbered(offered), return_indices=True)
    return np.sort(places), matches[places.argsort()]
