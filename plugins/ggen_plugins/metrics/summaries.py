"""From values on nodes to one row for each graph, and sharing a batch between threads."""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ggen.arrays import Array, Floats, Ints
from ggen.evaluation import Description
from ggen.graphs import Graphs
from ggen.threads import cores, in_parallel

Result = TypeVar("Result")
_SLICES = 32


def totals(graphs: Graphs, of_nodes: Array) -> Floats:
    sums = np.bincount(graphs.graph_of_node, of_nodes, minlength=len(graphs))
    return sums.astype(np.float64)


def ratio(above: Array, below: Array) -> Floats:
    """Zero where there is nothing to divide by."""
    shape = np.broadcast_shapes(above.shape, below.shape)
    return np.divide(above, below, out=np.zeros(shape), where=below > 0)


def count_histograms(graphs: Graphs, counts: Ints, owners: Ints | None = None) -> Description:
    """One column for each whole number that occurs. `owners` defaults to each node's graph."""
    occurs = np.bincount(counts, minlength=1) > 0
    occurs[0] = True
    owners = graphs.graph_of_node if owners is None else owners
    bins = (occurs.cumsum() - 1)[counts]
    return Description.histograms(len(graphs), owners, bins, np.flatnonzero(occurs))


def bins_of(values: Floats, top: float, count: int) -> Ints:
    """The bins of `numpy.histogram` over [0, top], with its floating-point edges."""
    return np.linspace(0, top, count + 1)[1:-1].searchsorted(values, side="right")


def quantile_means(graphs: Graphs, of_nodes: Floats) -> Description:
    """The means of 32 equal slices of each graph's sorted values, each divided by 32.

    Their L1 distance approaches the earth mover's distance from below. Unlike bins, they suit
    values of any scale, and rounding cannot move a node across an edge.
    """
    values = np.zeros((len(graphs), _SLICES))
    levels = np.linspace(0, 1, _SLICES + 1)
    for index, (start, end) in enumerate(pairwise(graphs.node_ptr.tolist())):
        if size := end - start:
            running = np.append(0, np.sort(of_nodes[start:end]).cumsum()) / size
            values[index] = np.diff(np.interp(levels * size, np.arange(size + 1), running))
    return Description(values, levels[:-1], {"summary": f"{_SLICES} quantile means"})


def in_spans(work: Callable[[int, int], object], costs: Array) -> None:
    """Call `work(first, last)` on all cores, for runs of graphs of about equal cost."""
    running = np.cumsum(costs)
    shares = np.linspace(0, costs.sum(), 4 * cores() + 1)[1:-1]
    bounds = sorted({0, *running.searchsorted(shares).tolist(), len(costs)})
    in_parallel(lambda span: work(*span), list(pairwise(bounds)))


def once_for_each_batch(measure: Callable[[Graphs], Result]) -> Callable[[Graphs], Result]:
    """For work that several metrics share. The result goes when the batch does."""
    results: WeakKeyDictionary[Graphs, Result] = WeakKeyDictionary()

    @wraps(measure)
    def remembered(graphs: Graphs) -> Result:
        if graphs not in results:
            results[graphs] = measure(graphs)
        return results[graphs]

    return remembered


def underlying(graphs: Graphs) -> Graphs:
    return graphs.undirected if graphs.directed else graphs
