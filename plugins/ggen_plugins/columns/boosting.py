"""Gradient-boosted regression trees on a sparse table without negative entries.

A tree is a complete heap: the children of node `i` are `2i + 1` and `2i + 2`, and a row goes to the
second if its feature reaches the cut. A node that does not split has an infinite cut.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ggen.arrays import Array, Bools, Floats, Ints, offsets, owners
from ggen.kernels import compiled

_DEPTH = 6
_LEAVES = 1 << _DEPTH
_MOST_CUTS, _FEWEST_IN_A_LEAF, _PRIOR_ROWS = 32, 5, 5.0
_RATE, _ROW_SHARE, _PATIENCE = 0.15, 0.6, 20


class Trees(NamedTuple):
    """An ensemble, whose prediction is the sum over its trees."""

    features: Array
    """[trees, inner nodes], like `cuts`."""
    cuts: Floats
    leaves: Floats

    @classmethod
    def blank(cls, count: int) -> "Trees":
        cuts = np.full((count, _LEAVES - 1), np.inf)
        return cls(np.zeros(cuts.shape, np.int32), cuts, np.zeros((count, _LEAVES)))

    @classmethod
    def averaged(cls, ensembles: Sequence["Trees"]) -> "Trees":
        features, cuts, leaves = map(np.concatenate, zip(*ensembles, strict=True))
        return cls(features, cuts, leaves / len(ensembles))

    def first(self, count: int) -> "Trees":
        return Trees(*(each[:count] for each in self))

    def predict(self, table: Any) -> Floats:
        arrays = (np.array(each) for each in self)
        return _predict(table.indptr, table.indices, table.data, table.shape[1], *arrays)


class Booster:
    """`table` is a CSR matrix with sorted indices. Each entry is put into a numbered bin."""

    def __init__(self, table: Any) -> None:
        by_feature = table.tocsc()
        columns = np.split(by_feature.data, by_feature.indptr[1:-1])
        cuts = [_cuts(values) for values in columns]
        counts = np.array([len(each) for each in cuts])
        starts, self._features, self._cuts = offsets(counts), owners(counts), np.concatenate(cuts)
        self._ends = starts[1:][self._features]
        by_feature.data = np.concatenate(
            [s + c.searchsorted(v) - 1 for s, c, v in zip(starts, cuts, columns, strict=False)]
        )
        self._indptr, self._bins = table.indptr, by_feature.tocsr().data.astype(np.int32)

    def fit(
        self, targets: Floats, held: Bools, rounds: int, rng: Generator
    ) -> tuple[Trees, Floats]:
        """The trees up to the round that suits the `held` rows best, and what they give those."""
        trees, rest, taught = Trees.blank(rounds), targets.astype(np.float64), np.flatnonzero(~held)
        best, best_rest = 0, rest[held]
        for tree in range(rounds):
            rows = taught[rng.random(len(taught)) < _ROW_SHARE]
            splits = _grow(self._indptr, self._bins, self._ends, rows, rest, trees.leaves[tree])
            trees.features[tree] = self._features[splits]
            trees.cuts[tree] = np.where(splits < 0, np.inf, self._cuts[splits])
            if rest[held] @ rest[held] < 0.999 * best_rest @ best_rest:
                best, best_rest = tree + 1, rest[held]
            elif tree - best >= _PATIENCE:
                break
        return trees.first(best), targets[held] - best_rest


def _cuts(values: Floats) -> Floats:
    """Halfway between values, beginning with the one between 0 and the least."""
    found = np.unique(values)
    cuts = (np.append(0, found)[:-1] + found) / 2
    if len(cuts) > _MOST_CUTS:
        even = np.quantile(values, np.arange(_MOST_CUTS) / _MOST_CUTS, method="lower")
        cuts = cuts[np.unique(found.searchsorted(even))]
    return np.asarray(cuts)


@compiled
def _reaches(bins: Array, split: int, ends: Ints) -> bool:
    """Whether a row of ascending bins has at least that much of the feature of `split`."""
    at = np.searchsorted(bins, split)
    return bool(split >= 0 and at < len(bins) and bins[at] < ends[split])


@compiled
def _best_bin(sums: Floats, ends: Ints, total: float, count: int) -> int:
    """`sums` has each bin's targets and rows, and is cleared. -1 if no split helps."""
    best, best_gain = -1, total**2 / (count + _PRIOR_ROWS)
    above, rows = 0.0, 0.0
    for split in range(len(ends) - 1, -1, -1):
        if ends[split] == split + 1:
            above, rows = 0.0, 0.0
        if sums[split, 1]:
            above, rows = above + sums[split, 0], rows + sums[split, 1]
            sums[split, 0] = sums[split, 1] = 0
            gain = above**2 / (rows + _PRIOR_ROWS)
            gain += (total - above) ** 2 / (count - rows + _PRIOR_ROWS)
            if gain > best_gain and min(rows, count - rows) >= _FEWEST_IN_A_LEAF:
                best, best_gain = split, gain
    return best


@compiled
def _grow(indptr: Array, bins: Array, ends: Ints, rows: Ints, rest: Floats, leaves: Floats) -> Ints:
    """Learns a tree from `rows`, fills its `leaves`, and takes it off the `rest` of every row.

    Gives the bin at which each inner node splits. `ends` is, for a bin, the next feature's first.
    """
    splits, sums = np.empty(_LEAVES - 1, np.int64), np.zeros((len(ends), 2))
    spans = np.zeros((2 * _LEAVES - 1, 2), np.int64)
    spans[0, 1] = len(rows)
    for node in range(2 * _LEAVES - 1):
        first, last, total = spans[node, 0], spans[node, 1], 0.0
        for row in rows[first:last]:
            total += rest[row]
        if node >= _LEAVES - 1:
            leaves[node - _LEAVES + 1] = _RATE * total / (last - first + _PRIOR_ROWS)
            continue
        splits[node], middle = -1, first
        if last - first >= 2 * _FEWEST_IN_A_LEAF:
            for row in rows[first:last]:
                target = rest[row]
                for place in bins[indptr[row] : indptr[row + 1]]:
                    sums[place, 0] += target
                    sums[place, 1] += 1
            splits[node] = _best_bin(sums, ends, total, last - first)
        for at in range(first, last):
            row = rows[at]
            if not _reaches(bins[indptr[row] : indptr[row + 1]], splits[node], ends):
                rows[at], rows[middle] = rows[middle], row
                middle += 1
        spans[2 * node + 1, 0], spans[2 * node + 1, 1] = first, middle
        spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, last
    for row in range(len(rest)):
        node, own = 0, bins[indptr[row] : indptr[row + 1]]
        for _ in range(_DEPTH):
            node = 2 * node + 1 + _reaches(own, splits[node], ends)
        rest[row] -= leaves[node - _LEAVES + 1]
    return splits


@compiled
def _predict(
    indptr: Array,
    indices: Array,
    values: Floats,
    width: int,
    features: Array,
    cuts: Floats,
    leaves: Floats,
) -> Floats:
    sums, dense = np.zeros(len(indptr) - 1), np.zeros(width)
    for row in range(len(sums)):
        for entry in range(indptr[row], indptr[row + 1]):
            dense[indices[entry]] = values[entry]
        for tree in range(len(leaves)):
            node = 0
            for _ in range(_DEPTH):
                node = 2 * node + 1 + (dense[features[tree, node]] >= cuts[tree, node])
            sums[row] += leaves[tree, node - _LEAVES + 1]
        for entry in range(indptr[row], indptr[row + 1]):
            dense[indices[entry]] = 0
    return sums
