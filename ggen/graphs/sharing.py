"""Work on a batch that several callers need."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from ggen.graphs.batch import Graphs

Result = TypeVar("Result")


def once_for_each_batch(measure: Callable[[Graphs], Result]) -> Callable[[Graphs], Result]:
    """The result goes when the batch does."""
    results: WeakKeyDictionary[Graphs, Result] = WeakKeyDictionary()

    @wraps(measure)
    def remembered(graphs: Graphs) -> Result:
        if graphs not in results:
            results[graphs] = measure(graphs)
        return results[graphs]

    return remembered
