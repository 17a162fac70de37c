"""Divides graphs into training, validation and test sets."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ggen.arrays import Array, Ints
from ggen.data.domains import twin_classes
from ggen.errors import GgenError
from ggen.graphs import Graphs, Splits
from ggen.options import Options
from ggen.store.record import TEST, TRAIN, VALIDATION

_FEWEST_FOR_VALIDATION = 10


class SplitOptions(Options, frozen=True):
    """`split.KEY`."""

    test: Annotated[float, Meta(gt=0, lt=1, description="Share that `run` holds out.")] = 0.2
    val: Annotated[float, Meta(ge=0, lt=1, description="Share of the rest, for validation.")] = 0.1
    twins_together: Annotated[
        bool, Meta(description="Keep isomorphic graphs in one part. Skews sets with many repeats.")
    ] = False


def draw_parts(
    given: Splits,
    merged: Graphs,
    options: SplitOptions,
    hold_out_test: bool,
    rng: np.random.Generator,
) -> Array:
    """Each graph's part. Those that the data brings are kept, and the others drawn from `train`."""
    parts = np.repeat([TRAIN, VALIDATION, TEST], [len(part or ()) for part in given])
    train = np.arange(len(given.train))
    groups = twin_classes(merged) if options.twins_together else np.arange(len(merged))
    if hold_out_test and not given.test:
        train, test = _draw(train, groups, options.test, rng)
        if not len(test):
            cause = "all graphs are twins" if len(train) > 1 else "there is one training graph"
            raise GgenError(f"No test set can be held out: {cause}. Use `ggen fit` instead.")
        parts[test] = TEST
    if options.val and not given.val and len(train) >= _FEWEST_FOR_VALIDATION:
        parts[_draw(train, groups, options.val, rng)[1]] = VALIDATION
    return parts.astype(np.int8)


def _draw(pool: Ints, groups: Ints, share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rest and a random share of `pool`, in whole groups. The rest is never empty."""
    _, group_of, sizes = np.unique(groups[pool], return_inverse=True, return_counts=True)
    shuffled = rng.permutation(len(sizes))
    enough = 1 + int(np.searchsorted(sizes[shuffled].cumsum(), round(share * len(pool))))
    drawn = np.isin(group_of, shuffled[: min(enough, len(sizes) - 1)])
    return pool[~drawn], pool[drawn]
