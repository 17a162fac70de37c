"""Which counts go together in the examples. The others may be combined anew.

Laws say what a graph must keep. These are tendencies: to miss one makes a sample less typical, and
to see one that is not there makes it a copy of an example.
"""

import math
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components

from ggen.arrays import Bools, Floats, Ints
from ggen_plugins.regular.laws import Kind, Laws

_TOGETHER, _PATTERNED = 1.65, 2.5
"""Standard errors from which a correlation counts: of two plates, or among the many of a place."""
_FEWEST_EXAMPLES, _FEWEST_PLACES = 5, 12


def groups(wishes: Floats) -> Ints:
    """The same number for plates whose counts, [examples, plates], go together."""
    if len(wishes) < _FEWEST_EXAMPLES:
        return np.zeros(wishes.shape[1], np.int64)
    linked = _correlated(wishes.T, wishes.T, _TOGETHER)
    numbers: Ints = connected_components(linked, directed=False)[1]
    return numbers


def keeps_order(wishes: Floats, examples: Floats) -> Bools:
    """For each row of wishes: whether no count exceeds one that it never exceeds in an example."""
    kept = np.ones(len(wishes), np.bool_)
    for plate in range(wishes.shape[1]):
        above = (examples[:, [plate]] <= examples).all(axis=0)
        kept &= (wishes[:, [plate]] <= wishes[:, above]).all(axis=1)
    return kept


def is_left_to_chance(laws: Laws, plate: int) -> bool:
    """Whether its count in a place says nothing of that in the next, of where it is in a chain, or
    of the other counts in that place.
    """
    law, counts = laws.laws[plate], laws.counts(plate)
    if law.kind is not Kind.FREE or not law.uneven or law.batch or len(law.within) != 1:
        return False
    following = np.array([pair for each in counts for pair in pairwise(each)], np.float64).T
    if following.shape[1] < _FEWEST_PLACES:
        return False
    causes = [
        np.concatenate(laws.counts(number))
        for number, other in enumerate(laws.laws)
        if other.within == law.within and other.kind is Kind.FREE and number != plate
    ]
    if laws.is_chain(law.within[0]):
        along = np.concatenate([np.linspace(-1, 1, len(each)) for each in counts])
        causes += [along, np.abs(along)]
    own = np.concatenate(counts)
    pairs = [following, *(np.stack([own, cause]) for cause in causes)]
    return not any(_correlated(p[:1], p[1:], _PATTERNED).any() for p in pairs)


def _correlated(rows: Floats, others: Floats, errors: float) -> Bools:
    """[rows, others]. What never varies is correlated with nothing."""

    def standard(values: Floats) -> Floats:
        centred = values - values.mean(axis=1, keepdims=True)
        scaled: Floats = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-6)
        return scaled

    return np.greater(
        np.abs(standard(rows) @ standard(others).T), errors / math.sqrt(len(rows.T) - 1)
    )
