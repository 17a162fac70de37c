"""Plain quantities of graphs, and the tests that say whether samples differ in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from ggen._support.text import figure
from ggen.arrays import Bools, Floats, Ints

MOST_JUDGED = 1000
"""Graphs of each side. A difference too slight to show in so many is not worth a reason."""
SURE_Z = 3.5
"""For a test that stands by itself. Chance reaches it once in 2,000 times."""

_DEALS, _ALARMS = 300, 3
"""Of so many deals of the graphs, the real one must be among the most lopsided few: a 1% test."""
_TOLERANCE, _SLACK = 0.1, 0.03


class Quantity(NamedTuple):
    """One number for each graph, under a name that a sentence can open with."""

    name: str
    values: Floats
    """NaN for a graph that has no such number."""
    is_share: bool = False
    is_main: bool = False
    """It sums its metric up. It is named before the others, and its spread is tested too."""
    is_steady: bool = False
    """It stays the same in a larger network of the same kind."""


class Finding(NamedTuple):
    """Something that tells the samples from real graphs."""

    sentence: str
    weight: float
    """For the order of the reasons: about 0 for a slight difference, and 1 for a total one."""
    subject: str = ""
    """The metric that it is about, or one of the subjects that `ScoreSpec.follows` takes."""

    @classmethod
    def between(cls, name: str, real: Floats, generated: Floats) -> Finding | None:
        """By rank tests of the level and the spread of a quantity that seldom has ties."""
        quantity = Quantity(name, np.append(real, generated), is_main=True)
        is_real = np.arange(len(quantity.values)) < len(real)
        sure = (each.finding() for each in contrasts(quantity, is_real) if each.z > SURE_Z)
        return next(sure, None)


class Contrast(NamedTuple):
    """The level or the spread of a quantity, in the real graphs and in the others."""

    quantity: Quantity
    is_real: Bools
    scores: Floats
    """From the ranks, between -1 and 1, and adding up to 0."""
    of_spread: bool

    @property
    def gap(self) -> float:
        """From -1, where all samples lie below all real graphs, to 1 (Cliff's delta)."""
        return float(self.scores[~self.is_real].mean() - self.scores[self.is_real].mean())

    @property
    def z(self) -> float:
        """The gap in standard errors, counting no more than `MOST_JUDGED` graphs of a side."""
        counts = np.minimum([self.is_real.sum(), (~self.is_real).sum()], MOST_JUDGED)
        return abs(self.gap) / float(self.scores.std() * np.sqrt((1 / counts).sum()) + 1e-12)

    @property
    def sides(self) -> tuple[Floats, Floats]:
        """The known values of the samples, and those of the real graphs."""
        values = self.quantity.values
        return values[~np.isnan(values) & ~self.is_real], values[~np.isnan(values) & self.is_real]

    @property
    def weight(self) -> float:
        """Of two quantities that separate the sets equally well, the one further off is worse."""
        ours, theirs = (float(side.mean()) for side in self.sides)
        off = abs(ours - theirs) / (abs(ours) + abs(theirs) + _SLACK)
        plainness = 1 if self.quantity.is_main and not self.of_spread else 0.6
        return plainness * abs(self.gap) * (0.7 + 0.3 * off)

    def finding(self, subject: str = "") -> Finding:
        name, is_share, sides = self.quantity.name, self.quantity.is_share, self.sides
        if self.of_spread:
            most, ends = "most ", [np.quantile(side, [0.1, 0.9]) for side in sides]
            if np.allclose(ends[0], ends[1], rtol=0.02):
                most, ends = "", [np.quantile(side, [0, 1]) for side in sides]
            ours, theirs = (" to ".join(_numbers(low, high, is_share)) for low, high in ends)
            sentence = f"{name}: {most}samples have {ours}, and {most}real graphs {theirs}."
            return Finding(sentence, self.weight, subject)
        levels = [side.mean() for side in sides]
        if (levels[0] - levels[1]) * self.gap <= 0:  # A few extreme values have turned the means.
            name, levels = f"{name}, in the median graph", [np.median(side) for side in sides]
        ours, theirs = _numbers(levels[0], levels[1], is_share)
        return Finding(f"{name}: {ours} for the real {theirs}.", self.weight, subject)

    def is_far_outside(self) -> bool:
        """For sets too small for a test: whether nearly all samples lie far from any real graph."""
        ours, theirs = self.sides
        if self.of_spread or not self.quantity.is_main or min(len(ours), len(theirs)) < 3:
            return False
        margin = 2 * np.ptp(theirs) + np.abs(theirs).max() / 4 + _SLACK
        return bool((np.abs(ours - ours.clip(theirs.min(), theirs.max())) > margin).mean() >= 0.9)

    def is_beyond_tolerance(self, nodes: int) -> bool:
        """For one real network, which says nothing of how far real networks vary."""
        ours, (real, *_) = self.sides
        allowed = _SLACK + 1 / sqrt(max(nodes, 1)) + 2 * ours.std()
        if not self.quantity.is_share:
            is_count = real >= 1 and not (self.quantity.values % 1).any()
            allowed += _TOLERANCE * abs(real) + sqrt(real * is_count)
        return not self.of_spread and bool(abs(ours.mean() - real) > allowed)


def contrasts(quantity: Quantity, is_real: Bools) -> Iterator[Contrast]:
    """None if all graphs have the same value, or one side has no values."""
    known = ~np.isnan(quantity.values)
    # Rounding keeps ties from being broken by the order of a sum.
    rounded = quantity.values[known].round(9).astype(np.float32)
    _, value_of, counts = np.unique(rounded, return_inverse=True, return_counts=True)
    if len(counts) < 2 or not (known[is_real].any() and known[~is_real].any()):
        return
    ranks = ((2 * counts.cumsum() - counts) / len(rounded) - 1)[value_of]
    for of_spread in (False, True) if quantity.is_main and len(counts) > 2 else (False,):
        scores = np.zeros(len(known))
        scores[known] = np.abs(ranks) - np.abs(ranks).mean() if of_spread else ranks
        yield Contrast(quantity, is_real, scores, of_spread)


def beyond_chance(found: Sequence[Contrast], rng: np.random.Generator) -> Bools:
    """Which contrasts are too great for chance, with a false alarm for 1% of sets among them all.

    The graphs are dealt out afresh many times, and a contrast must exceed the greatest of any
    quantity in nearly every deal (Westfall and Young's max-T).
    """
    if not found:
        return np.zeros(0, np.bool_)
    is_real, scores = found[0].is_real, np.array([each.scores for each in found], np.float32)
    deals = np.vstack([is_real, rng.permuted(np.tile(is_real, (_DEALS - 1, 1)), axis=1)])
    sums = np.abs(deals.astype(np.float32) @ scores.T)
    variances = is_real.var() * np.square(scores).sum(axis=1)
    # As in Bernstein's bound, the second term keeps a rare value from looking too unlikely.
    sizes = sums / np.sqrt(variances + np.abs(scores).max(axis=1) * sums / 3 + 1e-12)
    beyond: Bools = sizes[0] > 1.0001 * np.sort(sizes[1:].max(axis=1))[-_ALARMS]  # A tie is not.
    return beyond


def chance_of_excess(ours: Bools, theirs: Bools) -> float:
    """Of so many among `ours` or more, were both of one kind (Fisher's exact test)."""
    count, total, hits = len(ours), len(ours) + len(theirs), int(ours.sum() + theirs.sum())
    log_factorials = np.append(0, np.log(np.arange(1, total + 1)).cumsum())

    def ways(among: int, chosen: int | Ints) -> Any:
        return log_factorials[among] - log_factorials[chosen] - log_factorials[among - chosen]

    more = np.arange(ours.sum(), min(count, hits) + 1)
    logs = ways(hits, more) + ways(total - hits, count - more) - ways(total, count)
    return float(np.exp(logs).sum())


def percent(flags: Bools) -> str:
    """The share that is true. Rounding never makes it all, or none."""
    share = float(flags.mean()) if len(flags) else 0.0
    return f"{share:.0%}" if share % 1 == 0 or 0.01 <= share <= 0.99 else figure(share, "share")


def _numbers(first: float, second: float, is_share: bool) -> tuple[str, str]:
    """With two significant digits, or as many more as tell them apart."""

    def text(value: float, digits: int) -> str:
        value = round(float(value) * (100 if is_share else 1), 9) + 0.0
        if abs(value) >= 10 ** (digits - 1):
            return f"{value:,.0f}" + "%" * is_share
        plain = np.format_float_positional(value, digits, fractional=False, trim="-")
        return plain + "%" * is_share

    # Rounding must not hide or inflate the gap.
    gap = abs(first - second) / max(abs(first), abs(second), 1e-12)
    digits = 2 if gap < 1e-9 else int(np.clip(np.ceil(-np.log10(gap) + 1.3), 2, 7))
    return text(first, digits), text(second, digits)
