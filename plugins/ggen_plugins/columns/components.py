"""Columns as components: one real number for each item, and what is known of its values alone.

A vector has a component for each element. A category is its rank by frequency, and NaN is missing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from ggen.arrays import Array, Bools, Floats, Ints, NamedArrays, ratio
from ggen.graphs import MISSING, Column, Columns, Field, Labels, Numbers, is_common
from ggen_plugins.columns.kernels import EXTREME_SCORE, KNOTS, scores_of

SCORES = np.linspace(-EXTREME_SCORE, EXTREME_SCORE, KNOTS)
_MOST_DECIMALS = 6
_ON_A_GRID = 0.9
"""Real values are rounded like the training values if this share of those is common."""
_LEAST_BLUR, _LONE_BLUR, _POOLED_GAPS = 1e-4, 1e-2, 30


@dataclass(frozen=True, eq=False)
class Scale:
    """A component's quantiles, which turn its values into normal scores and back."""

    knots: Floats
    limits: Floats
    """The least and the greatest value, and the number of the grid's points in 1, or 0."""

    @classmethod
    def of(cls, values: Floats, common: Bools, whole: bool, rng: Generator) -> "Scale":
        """It holds no rare value, not even as a limit."""
        common, values = common[~np.isnan(values)], values[~np.isnan(values)]
        if not len(values):
            return cls(np.zeros(KNOTS), np.zeros(3))
        grid = 1.0 if whole else _grid(values) if common.mean() >= _ON_A_GRID else 0.0
        one_set = np.zeros(len(values), np.int64)
        centres, spreads = blurred(values, common, one_set, one_set, rng)
        first, last = values.argmin(), values.argmax()
        least = values[first] + spreads[first] * rng.uniform(0.2, 1)
        most = values[last] - spreads[last] * rng.uniform(0.2, 1)
        if least > most:
            least, most = most, least
        if grid:
            least = np.ceil(least * grid - 1e-6) / grid
            most = max(least, np.floor(most * grid + 1e-6) / grid)
        knots = np.quantile(centres.clip(least, most), ndtr(SCORES))
        return cls(knots, np.array([least, most, grid]))

    def scores(self, values: Floats) -> Floats:
        return scores_of(np.ascontiguousarray(values, np.float64), self.knots)

    def values(self, scores: Floats) -> Floats:
        return np.asarray(np.interp(scores, SCORES, self.knots))


def blurred(
    values: Floats, common: Bools, sets: Ints, pools: Ints, rng: Generator
) -> tuple[Floats, Floats]:
    """A centre and a spread for each value. A common one stays exact, and a rare one is moved.

    It spreads halfway to the nearest other value of its set. Where the larger pool of such values
    is dense it spreads less, so that gaps between modes stay empty.
    """
    nearest = np.minimum(_nearest(values, sets), _POOLED_GAPS * _nearest(values, pools))
    size = np.minimum(np.abs(values), _deviations(values, pools))
    spreads = np.where(np.isinf(nearest), _LONE_BLUR * size, nearest / 2)
    spreads = np.where(common, 0, np.maximum(spreads, _LEAST_BLUR * size))
    return values + spreads * rng.uniform(-0.5, 0.5, len(values)), spreads


def _deviations(values: Floats, pools: Ints) -> Floats:
    """The standard deviation of each value's pool, or infinity in place of 0."""
    pools, known = np.unique(pools, return_inverse=True)[1], ~np.isnan(values)

    def means(each: Floats) -> Floats:
        return ratio(np.bincount(pools, np.where(known, each, 0)), np.bincount(pools, known))[pools]

    variances = means((values - means(values)) ** 2)
    return np.where(variances > 0, np.sqrt(variances), np.inf)


def _nearest(values: Floats, sets: Ints) -> Floats:
    """How far each value is from the nearest other in its set."""
    order = np.lexsort((values, sets))
    steps, same_set = np.diff(values[order]), np.diff(sets[order]) == 0
    is_new = np.append(True, (steps != 0) | ~same_set)
    gaps = np.where(same_set & (steps > 0), steps, np.inf)[is_new[1:]]
    either_side = np.minimum(np.append(np.inf, gaps), np.append(gaps, np.inf))
    nearest = np.empty(len(values))
    nearest[order] = either_side[is_new.cumsum() - 1]
    return nearest


def _grid(values: Floats) -> float:
    grids = (10.0**decimals for decimals in range(_MOST_DECIMALS + 1))
    return next((g for g in grids if np.array_equal(np.round(values * g) / g, values)), 0.0)


@dataclass(frozen=True, eq=False)
class Component:
    """One element of a column, with all that is needed to read it and to write it."""

    field: Field
    element: int
    scale: Scale
    vocabulary: tuple[str, ...]
    """A category's common values."""
    follows_first: bool
    """It is a later element of a vector that is only ever missing as a whole."""

    @classmethod
    def learnt(
        cls, field: Field, column: Column, holders: Ints, rng: Generator
    ) -> Iterator["Component"]:
        vocabulary: tuple[str, ...] = ()
        as_a_whole = False
        if isinstance(column, Labels):
            kept = column.codes[is_common(column.codes, holders) & column.present]
            codes, counts = np.unique(kept, return_counts=True)
            vocabulary = tuple(
                column.vocabulary[c] for c in codes[np.argsort(-counts, stable=True)]
            )
        elif field.width:
            as_a_whole = bool((column.gaps == column.gaps[:, :1]).all())
        for element in range(field.width or 1):
            values = _reals(column, element, vocabulary)
            common = is_common(values, holders) | (field.kind in ("category", "boolean"))
            scale = Scale.of(values, common, field.kind != "real", rng)
            yield cls(field, element, scale, vocabulary, as_a_whole and element > 0)

    @classmethod
    def restored(cls, schema: Sequence[Field], arrays: NamedArrays) -> "Component":
        name, element, vocabulary, follows = msgspec.json.decode(arrays["about"].tobytes())
        field = next(field for field in schema if field.name == name)
        scale = Scale(np.array(arrays["knots"]), np.array(arrays["limits"]))
        return cls(field, element, scale, tuple(vocabulary), follows)

    def arrays(self) -> dict[str, Array]:
        about = self.field.name, self.element, self.vocabulary, self.follows_first
        text = np.frombuffer(msgspec.json.encode(about), np.uint8)
        return {"about": text, "knots": self.scale.knots, "limits": self.scale.limits}

    @property
    def is_category(self) -> bool:
        return self.field.kind in ("category", "boolean")

    def read(self, columns: Columns, count: int) -> Floats:
        """NaN also stands for a rare category, and for a column that is absent or another kind."""
        column, field = columns.get(self.field.name), self.field
        if column and field.kind == "category":
            return _reals(column.labels(), 0, self.vocabulary)
        if not isinstance(column, Numbers) or column.width != field.width:
            return np.full(count, np.nan)
        return _reals(column, self.element, ())

    def teaches(self, columns: Columns, values: Floats) -> Bools:
        """Which items are learnt from: not those with a rare category, or without the vector."""
        present = columns[self.field.name].present
        if self.field.kind == "category":
            return np.asarray(~present | ~np.isnan(values))
        return present if self.follows_first else np.ones(len(values), np.bool_)


def _reals(column: Column, element: int, vocabulary: tuple[str, ...]) -> Floats:
    if isinstance(column, Labels):
        codes = column.codes_in(vocabulary)
        return np.where(codes < 0, np.nan, codes)
    at = np.s_[:, element] if column.width else np.s_[:]
    return np.where(column.gaps[at], np.nan, column.values[at])


def column_from(components: Sequence[Component], values: Floats) -> Column:
    """From the components of one field, in their order, and their values as [items, components]."""
    field, missing = components[0].field, np.isnan(values)
    if components[-1].follows_first:
        missing |= missing[:, :1]
    if field.kind == "category":
        codes = np.where(missing, -1, values)[:, 0].astype(np.int32)
        return Labels.of([*components[0].vocabulary, MISSING])[codes]
    values = np.where(missing, 0, values)
    if field.kind == "whole":
        values = values.clip(-(2.0**63), np.nextafter(2.0**63, 0)).astype(np.int64)
    typed = values.astype(np.bool_) if field.kind == "boolean" else values
    return Numbers.of(typed, missing) if field.width else Numbers.of(typed[:, 0], missing[:, 0])
