"""Learns how one component is drawn: its orders, a linear guess, and a tree for each kind of item.

A leaf holds the training items that fell into it, as donors, in the frame that suits them best.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ggen.arrays import Array, Bools, Floats, Ints, offsets, owners
from ggen.graphs import is_common
from ggen_plugins.columns.components import Component, blurred
from ggen_plugins.columns.frames import BASE, GROWS, SCALE, Coder, frames_for
from ggen_plugins.columns.kernels import GUESS, HIGH, LOW, ONE, OWN, ROOM, ZERO, best_split
from ggen_plugins.columns.places import Role
from ggen_plugins.columns.regression import Ridge

_FEWEST_OF_A_KIND, _MOST_KINDS, _SPARE_ROWS = 24, 400, 200
_NEARLY_ALWAYS, _FEWEST_FOR_AN_ORDER = 0.99, 20
_BINS, _EVIDENCE = 48, 3.0
"""A split must explain `_EVIDENCE` times the variance that one at random would."""
_TRIED_ROWS, _FINALISTS, _PRIOR_ROWS = 300, 4, 12
_TOLD_CATEGORIES, _FEWEST_IN_A_LEAF = 12, 3


@dataclass(frozen=True)
class Lesson:
    """The training items of one component."""

    values: Floats
    table: Floats
    """[items, features]. The fixed features are filled in here."""
    roles: Sequence[Role | None]
    bounds: Sequence[tuple[int, int, bool]]
    """The features that may bound a value: each with its side, and whether it is the item's own."""
    linear: Ints
    """The features of the walk that the guess uses."""
    opener: int | None
    """A feature that is unknown just for the first item of its label in a graph."""
    walked: int
    """The first feature that does not depend on the walk."""
    kinds: Sequence[Ints]
    holders: Ints


def squashed(static: Floats) -> Floats:
    """Features as the linear guess takes them: scores much as they are, and sizes as logarithms."""
    result: Floats = np.arcsinh(static.clip(-1e30, 1e30).astype(np.float32) / 4)
    result[np.isnan(result)] = 0
    return result


def roots_of(kinds: Sequence[Ints], keys: Ints, tiers: Ints) -> Ints:
    """The tree of each item's finest kind that has one. Tree 0 is for any item."""
    roots = np.zeros(len(kinds[0]), np.int64)
    for tier, kind in reversed(list(enumerate(kinds))):
        if len(trees := np.flatnonzero(tiers == tier)):
            found = trees[keys[trees].searchsorted(kind).clip(max=len(trees) - 1)]
            roots = np.where(keys[found] == kind, found, roots)
    return roots


def learn(component: Component, lesson: Lesson, leaf: int, rng: Generator) -> dict[str, Array]:
    """The component's weights, with about `leaf` donors or more in each leaf."""
    keys, tiers, roots, members = _kinds(lesson.kinds, rng)
    orders, broke = _orders(component, lesson)
    arrays = {"keys": keys, "tiers": tiers, "orders": orders}
    arrays |= _guess(component, lesson, roots, members)
    coder = Coder(component, lesson.table, lesson.values)
    frames = frames_for(component, lesson.roles, len(orders) > 0)

    tried = [rows[:_TRIED_ROWS] for rows in members]
    rounds = int(np.clip(4000 // sum(map(len, tried)), 1, 8))
    merits = coder.losses(np.concatenate(tried), _sets(tried), list(frames), rounds, rng)
    finalists = np.vstack([np.zeros(len(members), np.int64), merits.argsort(axis=0)[:_FINALISTS]])

    forest, usable = (
        _Forest(len(members), leaf, lesson.opener),
        np.flatnonzero([bool(r) for r in lesson.roles]),
    )
    for root, rows in enumerate(members):
        codes = coder.codes(rows, frames[finalists[1, root]])
        targets = _targets(component, lesson.values[rows], codes)
        forest.grow(root, rows, lesson.table[np.ix_(rows, usable)], usable, targets)
    nodes, trees = np.array(forest.leaves).T
    rows, sets = np.concatenate(forest.rows), _sets(forest.rows)
    sizes, choices = np.bincount(sets), finalists[:, trees]
    own = coder.losses(rows, sets, [frames[choice[sets]] for choice in choices], 2, rng)
    weighed = sizes * np.log(own) + _PRIOR_ROWS * np.log(merits[choices, trees])
    chosen = frames[choices[weighed.argmin(axis=0), np.arange(len(nodes))]]

    branches, thresholds = np.array(forest.branches), np.array(forest.thresholds)
    branches[nodes, 1:] = np.column_stack([offsets(sizes)[:-1], chosen[:, [BASE, SCALE]]])
    thresholds[nodes] = _reaches(component, lesson.table, rows, sizes, chosen, rng)
    counts = np.zeros(len(branches), np.int64)
    counts[nodes] = sizes
    values, codes = lesson.values[rows], coder.codes(rows, chosen[sets])
    common = is_common(lesson.values, lesson.holders)[rows] | component.is_category
    exact = common | is_common(codes, lesson.holders[rows]) & _is_relative(chosen)[sets]
    pools = (chosen[:, BASE] << 32 | chosen[:, SCALE])[sets]
    donors = [
        *blurred(values, common, sets, np.zeros_like(sets), rng),
        *blurred(codes, exact, sets, pools, rng),
        broke[rows],
    ]
    # Donors in the order of their items would give away which values belong together.
    shuffled = np.column_stack(donors)[np.lexsort((rng.random(len(rows)), sets))]
    return arrays | {
        "branches": branches,
        "thresholds": thresholds,
        "donor_counts": counts,
        "donors": shuffled,
    }


def _sets(parts: Sequence[Ints]) -> Ints:
    return owners(np.array([len(part) for part in parts]))


def _is_relative(frames: Ints) -> Bools:
    return np.asarray((frames[:, BASE] != ZERO) | (frames[:, SCALE] != ONE))


def _kinds(kinds: Sequence[Ints], rng: Generator) -> tuple[Ints, Ints, Ints, list[Ints]]:
    """Each tree's key and tier, each item's tree, and the rows that each tree learns from.

    A coarse kind also stands in for fine ones that training never saw, so it gets spare rows.
    """
    keys, tiers = [0], [-1]
    for tier, kind in enumerate(kinds):
        found, counts = np.unique(kind, return_counts=True)
        fewest = 3 if tier == len(kinds) - 1 else _FEWEST_OF_A_KIND
        best = np.argsort(-counts, stable=True)[:_MOST_KINDS]
        kept = np.sort(found[best[counts[best] >= fewest]]).tolist()
        # A finer tier that parts nothing further would only be learnt twice.
        if tier == len(kinds) - 1 or len(found) > len(np.unique(kinds[tier + 1])):
            keys, tiers = keys + kept, tiers + [tier] * len(kept)
    roots, order = roots_of(kinds, np.array(keys), np.array(tiers)), rng.permutation(len(kinds[0]))
    members = []
    for root, (key, tier) in enumerate(zip(keys, tiers, strict=True)):
        rows = order if tier < 0 else order[kinds[tier][order] == key]
        own = rows[roots[rows] == root]
        members.append(own if len(own) >= _FEWEST_OF_A_KIND else rows[:_SPARE_ROWS])
    return np.array(keys), np.array(tiers), roots, members


def _orders(component: Component, lesson: Lesson) -> tuple[Floats, Bools]:
    """The orders that always or nearly always hold, the firmest last, and who broke one."""
    table, values, (least, most, grid) = lesson.table, lesson.values, component.scale.limits
    found, broke = [], np.zeros(len(values), np.bool_)
    table[:, [LOW, HIGH]] = np.nan
    for feature, side, is_own in () if component.is_category else lesson.bounds:
        gaps = side * (values - table[:, feature])
        known = ~np.isnan(gaps)
        if known.sum() < _FEWEST_FOR_AN_ORDER or (gaps[known] >= 0).mean() < _NEARLY_ALWAYS:
            continue
        if (side * table[known, feature] < side * (least if side > 0 else most)).all():
            continue
        smallest = gaps[known].min()
        gap = min(smallest, 1 / grid if grid else smallest / 2) if smallest > 0 else 0
        found.append((feature, side, gap, (smallest >= 0) * (1 + is_own)))
        broke |= gaps < 0
        at, tighter = (LOW, np.fmax) if side > 0 else (HIGH, np.fmin)
        table[:, at] = tighter(table[:, at], table[:, feature])
    table[:, ROOM] = table[:, HIGH] - table[:, LOW]
    return np.array(sorted(found, key=lambda order: order[3]), np.float64).reshape(-1, 4), broke


def _guess(
    component: Component, lesson: Lesson, roots: Ints, members: Sequence[Ints]
) -> dict[str, Array]:
    """A linear guess at the score, with an intercept for each tree. It sees what trees are slow
    to: a little of each of many features.
    """
    table, scores = lesson.table, component.scale.scores(lesson.values)
    walk, known = np.nan_to_num(table[:, lesson.linear]), ~np.isnan(scores)
    inputs = np.hstack([walk, squashed(table[:, lesson.walked :])])
    slopes, intercepts = np.zeros(inputs.shape[1]), np.zeros(len(members))
    if inputs.shape[1] and known.sum() >= _FEWEST_FOR_AN_ORDER and not component.is_category:
        both, sets = np.column_stack([inputs, scores])[known], roots[known]
        sums = np.array([np.bincount(sets, column) for column in both.T]).T
        both -= sums[sets] / np.bincount(sets)[sets, None]
        spreads = both[:, :-1].std(axis=0)
        spreads[spreads < 1e-4] = np.inf
        slopes = Ridge(both[:, :-1] / spreads).fit(both[:, -1])[0] / spreads
        rest = scores - inputs @ slopes
        intercepts = np.array([np.nansum(rest[r]) / max(known[r].sum(), 1) for r in members])
    table[:, GUESS] = inputs @ slopes + intercepts[roots]
    of_walk = np.zeros(lesson.walked)
    of_walk[lesson.linear] = slopes[: len(lesson.linear)]
    return {"slopes": of_walk, "static": slopes[len(lesson.linear) :], "intercepts": intercepts}


def _targets(component: Component, values: Floats, codes: Floats) -> Floats:
    """What a split should tell apart: the level and the spread of the values and their codes."""
    missing = np.isnan(values)
    if component.is_category:
        found, counts = np.unique(values[~missing], return_counts=True)
        told = found[np.argsort(-counts, stable=True)[:_TOLD_CATEGORIES]]
        copied = (codes == 0) & ~np.array_equal(codes, values, equal_nan=True)
        return np.column_stack([values[:, None] == told, missing, copied]).astype(np.float64)
    ranks = ranks_of(values)
    return np.column_stack([ranks, np.abs(ranks), ranks_of(codes), 2.0 * missing])


def ranks_of(values: Floats) -> Floats:
    """From -1 to 1, and 0 for NaN."""
    known = np.sort(values[~np.isnan(values)])
    both = known.searchsorted(values) + known.searchsorted(values, "right")
    return np.where(np.isnan(values), 0, both / max(len(known), 1) - 1)


def _reaches(
    component: Component, table: Floats, rows: Ints, sizes: Ints, frames: Ints, rng: Generator
) -> Floats:
    """For each leaf, the anchor beyond which values may outgrow those of the training graphs."""
    least, most, _ = component.scale.limits
    if component.is_category or (least >= -1 and most <= 1) or (least >= 0 and 90 < most <= 100):
        return np.full(len(frames), np.inf)  # Shares and percentages have a natural end.
    anchors = np.where(frames[:, BASE] == ZERO, frames[:, SCALE], frames[:, BASE])
    in_leaf = np.fmax.reduceat(table[rows, anchors.repeat(sizes)], offsets(sizes)[:-1])
    reaches = np.where(frames[:, GROWS], in_leaf, np.fmax.reduce(table, axis=0)[anchors])
    reaches += np.abs(reaches) * rng.uniform(1e-3, 2e-3, len(reaches))
    reaches[anchors < OWN] = np.inf
    # Times that add up along paths have no end in deeper graphs.
    reaches[anchors == LOW] = most / 2
    return np.asarray(reaches)


class _Forest:
    """The first nodes are the roots. A node's two children stand side by side."""

    def __init__(self, roots: int, leaf: int, opener: int | None) -> None:
        self.branches, self.thresholds = [[-1, 0, 0, 0] for _ in range(roots)], [0.0] * roots
        self.leaves: list[tuple[int, int]] = []
        """Each with its root."""
        self.rows: list[Ints] = []
        self._leaf, self._opener = leaf, opener

    def grow(self, root: int, rows: Ints, table: Floats, features: Ints, targets: Floats) -> None:
        """The first items of graphs set the tone for the rest, so they get their own branch."""
        cuts, bins = _binned(table)
        varied = np.flatnonzero(bins.min(axis=1) < bins.max(axis=1))
        bins, waiting = bins[varied], [(root, np.arange(len(rows)), 0)]
        opener = np.flatnonzero(features[varied] == self._opener)
        while waiting:
            node, part, leaf = waiting.pop()
            feature, last, share = -1, 0, 0.0
            firsts = np.count_nonzero(bins[opener] == 0) if node == root else 0
            if _FEWEST_IN_A_LEAF <= firsts <= len(part) - _FEWEST_IN_A_LEAF:
                feature, share = opener[0], np.inf
            else:
                leaf = leaf or min(self._leaf, max(len(part) // 10, _FEWEST_IN_A_LEAF))
                if len(part) >= 2 * leaf:
                    feature, last, share = best_split(bins, _BINS + 2, targets, part, leaf)
            if share * len(part) < _EVIDENCE:
                self.leaves.append((node, root))
                self.rows.append(rows[part])
                continue
            child, right = len(self.branches), bins[feature, part] > last
            # Halfway across the bins that are empty here, for values that training never saw.
            last = last and (last + int(bins[feature, part[right]].min()) - 1) // 2
            self.branches[node][:2] = features[varied[feature]], child
            self.thresholds[node] = cuts[varied[feature]][last]
            self.branches += [[-1, 0, 0, 0], [-1, 0, 0, 0]]
            self.thresholds += [0.0, 0.0]
            waiting += [(child, part[~right], leaf), (child + 1, part[right], leaf)]


def _binned(table: Floats) -> tuple[list[Floats], Array]:
    """Each feature's cuts, and its bins as [features, rows]. Bin 0 is for NaN."""
    cuts, bins = [], np.zeros(table.T.shape, np.uint8)
    for feature, values in enumerate(np.ascontiguousarray(table.T)):
        known = np.sort(values[~np.isnan(values)])
        ends = np.flatnonzero(known[1:] > known[:-1])
        if len(ends) > _BINS:
            even = ends.searchsorted(np.linspace(0, len(known) - 2, _BINS))
            ends = ends[np.unique(even.clip(max=len(ends) - 1))]
        cuts.append(np.append(-np.inf, known[ends] / 2 + known[ends + 1] / 2))
        bins[feature] = np.where(np.isnan(values), 0, cuts[-1].searchsorted(values))
    return cuts, bins
