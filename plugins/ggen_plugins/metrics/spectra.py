"""Histograms of the eigenvalues of the normalised Laplacian, by three methods for three sizes."""

import numpy as np

from ggen.arrays import Floats
from ggen.evaluation import Description
from ggen.graphs import Graphs
from ggen.graphs.isomorphism import renumbered_by_structure
from ggen.threads import in_parallel, in_spans
from ggen_plugins.metrics.inertia import PADDING, count_below
from ggen_plugins.metrics.options import SpectralOptions

_FITS_IN_CACHE = 400
_MOMENTS = 1024


def spectral(graphs: Graphs, options: SpectralOptions) -> Description:
    """The outer bins are open-ended, which clips what rounding puts outside [0, 2]."""
    plain = graphs.undirected.unlabelled()
    edges = np.linspace(-1e-5, 2, options.bins + 1)
    inner, sizes = edges[1:-1], plain.sizes
    below = np.zeros((len(plain), len(inner)))
    small = sizes <= min(_FITS_IN_CACHE, options.exact_up_to)

    def count_small(first: int, last: int) -> None:
        chosen = first + np.flatnonzero(small[first:last])
        width = int(sizes[chosen].max(initial=0)) + PADDING
        scratch = (np.empty(width * width), *(np.zeros(max(width, len(inner))) for _ in range(6)))
        count_below(plain.node_ptr, plain.indptr, plain.indices, chosen, inner, below, *scratch)

    def count_large(index: int) -> None:
        graph = plain.take([index])
        if graph.node_count > options.exact_up_to:
            below[index] = _estimate_below(renumbered_by_structure(graph), inner)
        else:
            below[index] = np.linalg.eigvalsh(laplacians(graph)[0]).searchsorted(inner)

    in_spans(count_small, small * sizes**2.5)
    in_parallel(count_large, np.flatnonzero(~small).tolist())
    description = Description.shares(np.diff(below, prepend=0, append=sizes[:, None]), edges[:-1])
    if sizes.max(initial=0) <= options.exact_up_to:
        return description
    return description.noting(
        approximation=f"above {options.exact_up_to:,} nodes, the kernel polynomial method "
        f"with {_MOMENTS:,} moments"
    )


def laplacians(graphs: Graphs) -> Floats:
    """Of graphs of one size, stacked, dense and normalised. An isolated node has a row of zeros."""
    size, own = int(graphs.sizes[0]), graphs.local_numbers
    rows = np.zeros((graphs.node_count, size))
    rows[np.arange(len(rows)), own] = graphs.degrees > 0
    rows[graphs.sources, own[graphs.indices]] = -_normalised_entries(graphs)
    return rows.reshape(len(graphs), size, size)


def _normalised_entries(graph: Graphs) -> Floats:
    degrees = graph.degrees.astype(np.float64)
    products: Floats = degrees[graph.sources] * degrees[graph.indices]
    return products**-0.5


def _estimate_below(graph: Graphs, edges: Floats) -> Floats:
    """The kernel polynomial method with Jackson's damping (Weiße et al., 2006)."""
    walk = graph.adjacency()
    walk.data[:] = 2 * _normalised_entries(graph)
    linked = graph.degrees > 0
    # The noise falls with the product of nodes and probes.
    count = min(max(400_000 // graph.node_count, 4), 128)
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (graph.node_count, count))
    previous = probes * linked[:, None]
    current, products = walk @ previous / 2, []
    for _ in range(_MOMENTS // 2):
        products += [np.vdot(previous, previous), np.vdot(previous, current)]
        previous, current = current, np.subtract(walk @ current, previous, out=previous)
    # Products of Chebyshev polynomials give two moments for each multiplication.
    moments = (2 * np.array(products) - np.tile(products[:2], _MOMENTS // 2)) / count
    orders, step = np.arange(1, _MOMENTS), np.pi / (_MOMENTS + 1)
    damping = (_MOMENTS + 1 - orders) * np.cos(step * orders) + np.sin(step * orders) / np.tan(step)
    angles = np.arccos(np.clip(1 - edges, -1, 1))
    series = np.sin(np.outer(angles, orders)) @ (moments[1:] * damping / (_MOMENTS + 1) / orders)
    below: Floats = (~linked).sum() + (moments[0] * angles + 2 * series) / np.pi
    return below
