"""Descriptors of whole sets, boiled down to what a chart needs."""

import msgspec
import numpy as np

from ggen.evaluation import Description, Evaluation

_MOST_NAMES = 200


class Outline(msgspec.Struct, frozen=True):
    places: list[float | str]
    heights: list[float]
    is_distribution: bool
    """Whether the heights are shares, which add up when places are merged."""

    @property
    def has_names(self) -> bool:
        return isinstance(self.places[0], str)


def outlines(evaluation: Evaluation, role: str) -> dict[str, Outline]:
    """By metric, for the "reference" or the "generated" graphs."""
    return {metric: _outline(sets[role]) for metric, sets in evaluation.descriptions.items()}


def _outline(description: Description) -> Outline:
    values, columns = description.values, description.columns
    is_distribution = bool(np.allclose(values.sum(axis=1), 1))
    if columns.tolist() == [0]:
        places, counts = np.unique(values, return_counts=True)
        return Outline(places.tolist(), (counts / len(values)).tolist(), True)
    means = values.mean(axis=0)
    if columns.dtype.kind == "U":
        kept = np.sort(np.argsort(-means, kind="stable")[:_MOST_NAMES])
        columns, means = columns[kept], means[kept]
    return Outline(columns.tolist(), means.tolist(), is_distribution)
