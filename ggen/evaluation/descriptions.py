"""What a descriptor says about each graph of a set."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import msgspec
import numpy as np

from ggen.arrays import Array, Floats, Ints

MOST_CATEGORIES = 2048
_MOST_OUTLINED_NAMES = 200


class Silhouette(msgspec.Struct, frozen=True):
    """A descriptor of a whole set, boiled down to what a chart needs."""

    places: list[float | str]
    heights: list[float]
    is_distribution: bool
    """Whether the heights are shares, which add up when places are merged."""

    @property
    def has_names(self) -> bool:
        return isinstance(self.places[0], str)


@dataclass(frozen=True, eq=False)
class Description:
    values: Floats
    """[graphs, columns]."""
    columns: Array
    """Ascending numbers, or names. A column that only one of two sets has is zero in the other."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What a reader must know of how the values came about, such as an approximation."""

    @classmethod
    def of(cls, values: Any) -> Description:
        """From one number or one row for each graph."""
        if isinstance(values, Description):
            return values
        table = np.asarray(values, np.float64)
        table = table[:, None] if table.ndim == 1 else table
        return cls(table, np.arange(table.shape[-1] if table.ndim else 0))

    @classmethod
    def histograms(cls, graph_count: int, owners: Ints, bins: Ints, columns: Array) -> Description:
        """The share of each graph's items in each column, given every item's graph and column.

        A graph without items has all its weight in the first column. Beyond `MOST_CATEGORIES`,
        named columns are hashed into that many.
        """
        settings = {}
        if columns.dtype.kind == "U" and len(columns) > MOST_CATEGORIES:
            bins, columns, settings = _buckets(columns)[bins], *_bucket_columns()
        width = len(columns)
        counts = np.bincount(owners * width + bins, minlength=graph_count * width)
        return cls.shares(counts.reshape(graph_count, width), columns).noting(**settings)

    @classmethod
    def shares(cls, counts: Array, columns: Array) -> Description:
        """Rows of counts, each divided by its sum. A row of zeros becomes 1, 0, 0, ..."""
        totals = counts.sum(axis=1)
        values = counts / np.maximum(totals, 1)[:, None]
        values[totals == 0, 0] = 1
        return cls(values, columns)

    def noting(self, **settings: Any) -> Description:
        return replace(self, settings={**self.settings, **settings})

    def most_varied(self, count: int) -> list[tuple[Any, Floats]]:
        """So many columns, each with its values."""
        chosen = np.argsort(-self.values.std(axis=0).round(9), kind="stable")[:count]
        return list(zip(self.columns[chosen].tolist(), self.values.T[chosen], strict=True))

    def outline(self) -> Silhouette:
        values, columns = self.values, self.columns
        is_distribution = bool(np.allclose(values.sum(axis=1), 1))
        if columns.tolist() == [0]:
            places, counts = np.unique(values, return_counts=True)
            return Silhouette(places.tolist(), (counts / len(values)).tolist(), True)
        means = values.mean(axis=0)
        if columns.dtype.kind == "U":
            kept = np.sort(np.argsort(-means, kind="stable")[:_MOST_OUTLINED_NAMES])
            columns, means = columns[kept], means[kept]
        return Silhouette(columns.tolist(), means.tolist(), is_distribution)


def pooled(parts: Sequence[Description]) -> Description:
    """The rows of all parts, one below the other, over the union of their columns."""
    columns, settings = parts[0].columns, {k: v for p in parts for k, v in p.settings.items()}
    if all(np.array_equal(part.columns, columns) for part in parts):
        return Description(np.concatenate([part.values for part in parts]), columns, settings)
    if "hashed_into" in settings:
        return pooled([part if "hashed_into" in part.settings else _hashed(part) for part in parts])
    columns = reduce(np.union1d, (part.columns for part in parts))
    values, start = np.zeros((sum(len(part.values) for part in parts), len(columns))), 0
    for part in parts:
        rows = slice(start, start := start + len(part.values))
        values[rows, columns.searchsorted(part.columns)] = part.values
    return Description(values, columns, settings)


def _hashed(part: Description) -> Description:
    values = np.zeros((len(part.values), MOST_CATEGORIES))
    np.add.at(values.T, _buckets(part.columns), part.values.T)
    return Description(values, *_bucket_columns()).noting(**part.settings)


def _buckets(names: Array) -> Ints:
    """The first column, which holds graphs without items, stays first."""
    hashes = [zlib.crc32(name.encode(errors="surrogatepass")) for name in names[1:].tolist()]
    return np.mod([0, *hashes], MOST_CATEGORIES)


def _bucket_columns() -> tuple[Array, dict[str, Any]]:
    return np.arange(MOST_CATEGORIES), {"hashed_into": MOST_CATEGORIES}
