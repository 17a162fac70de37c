"""Histograms of the eigenvalues of the normalised Laplacian, by three methods for three sizes."""

import numpy as np

from ggen.arrays import Floats, Ints
from ggen.compiled import compiled, inlined
from ggen.evaluation import Description
from ggen.graphs import Graphs
from ggen.graphs.isomorphism import renumbered_by_structure
from ggen.threads import in_parallel
from ggen_plugins.metrics.options import SpectralOptions
from ggen_plugins.metrics.summaries import in_spans, underlying

_FITS_IN_CACHE = 400
_PADDING = 8
_MOMENTS = 1024


def spectral(graphs: Graphs, options: SpectralOptions) -> Description:
    """The outer bins are open-ended, which clips what rounding puts outside [0, 2]."""
    plain = underlying(graphs).unlabelled()
    edges = np.linspace(-1e-5, 2, options.bins + 1)
    inner, sizes = edges[1:-1], plain.sizes
    below = np.zeros((len(plain), len(inner)))
    small = sizes <= min(_FITS_IN_CACHE, options.exact_up_to)

    def count_small(first: int, last: int) -> None:
        chosen = first + np.flatnonzero(small[first:last])
        width = int(sizes[chosen].max(initial=0)) + _PADDING
        scratch = (np.empty(width * width), *(np.zeros(max(width, len(inner))) for _ in range(6)))
        _count_below(plain.node_ptr, plain.indptr, plain.indices, chosen, inner, below, *scratch)

    def count_large(index: int) -> None:
        graph = plain.take([index])
        if graph.node_count > options.exact_up_to:
            below[index] = _estimate_below(renumbered_by_structure(graph), inner)
        else:
            below[index] = np.linalg.eigvalsh(laplacian(graph)).searchsorted(inner)

    in_spans(count_small, small * sizes**2.5)
    in_parallel(count_large, np.flatnonzero(~small).tolist())
    description = Description.shares(np.diff(below, prepend=0, append=sizes[:, None]), edges[:-1])
    if sizes.max(initial=0) <= options.exact_up_to:
        return description
    return description.noting(
        approximation=f"above {options.exact_up_to:,} nodes, the kernel polynomial method "
        f"with {_MOMENTS:,} moments"
    )


def laplacian(graph: Graphs) -> Floats:
    """Dense and normalised. An isolated node has a row of zeros."""
    matrix = np.diag(np.minimum(graph.degrees, 1.0))
    matrix[graph.sources, graph.indices] = -_normalised_entries(graph)
    return matrix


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


@compiled
def _count_below(
    node_ptr: Ints,
    indptr: Ints,
    indices: Ints,
    chosen: Ints,
    edges: Floats,
    below: Floats,
    storage: Floats,
    diagonal: Floats,
    beside_squared: Floats,
    mirror: Floats,
    shift: Floats,
    next_mirror: Floats,
    product: Floats,
) -> None:
    """Fill `below[graph, edge]`. Counting needs no eigenvalue, which is most of LAPACK's time."""
    for graph in chosen:
        start, size = node_ptr[graph], node_ptr[graph + 1] - node_ptr[graph]
        width = _padded(size)
        matrix = storage[: size * width].reshape(size, width)
        for cell in range(size * width):
            storage[cell] = 0.0
        for row in range(size):
            first, last = indptr[start + row], indptr[start + row + 1]
            matrix[row, row] = 1.0 if last > first else 0.0
            for entry in range(first, last):
                other = indices[entry]
                degrees = (last - first) * (indptr[other + 1] - indptr[other])
                matrix[row, other - start] = -1 / np.sqrt(degrees)
        _tridiagonalise(matrix, diagonal, beside_squared, mirror, shift, next_mirror, product)
        _count_negative_pivots(diagonal[:size], beside_squared, edges, product, below[graph])


@inlined
def _padded(size: int) -> int:
    return (size + _PADDING - 1) & -_PADDING


@inlined
def _tridiagonalise(
    matrix: Floats,
    diagonal: Floats,
    beside_squared: Floats,
    mirror: Floats,
    shift: Floats,
    next_mirror: Floats,
    product: Floats,
) -> None:
    """Householder's reduction from the last row up. `beside_squared[i]` joins rows i and i - 1.

    Reflecting in the unit `mirror` subtracts `mirror shiftᵀ + shift mirrorᵀ`. One pass over the
    matrix applies that and multiplies by the next mirror.
    """
    for k in range(matrix.shape[1]):
        mirror[k] = shift[k] = 0.0
    for last in range(len(matrix) - 1, -1, -1):
        width, norm_squared = _padded(last), 0.0
        a, b = mirror[last], shift[last]
        diagonal[last] = matrix[last, last] - 2 * a * b
        for k in range(width):
            value = matrix[last, k] - a * shift[k] - b * mirror[k] if k < last else 0.0
            next_mirror[k], product[k] = value, 0.0
            norm_squared += value * value
        beside_squared[last], scale = norm_squared, 0.0
        if norm_squared > 1e-30:
            norm, corner = np.sqrt(norm_squared), next_mirror[last - 1]
            next_mirror[last - 1] += norm if corner > 0 else -norm
            scale = 1 / np.sqrt(2 * (norm_squared + norm * abs(corner)))
        for row in range(last):
            a, b, weight = mirror[row], shift[row], next_mirror[row]
            for k in range(width):
                value = matrix[row, k] - (a * shift[k] + b * mirror[k])
                matrix[row, k] = value
                product[k] += weight * value
        along = 0.0
        for k in range(last):
            along += next_mirror[k] * product[k]
        along *= scale * scale
        for k in range(width):
            mirror[k] = scale * next_mirror[k]
            shift[k] = 2 * (scale * product[k] - along * mirror[k]) if k < last else 0.0


@inlined
def _count_negative_pivots(
    diagonal: Floats, beside_squared: Floats, edges: Floats, pivots: Floats, counts: Floats
) -> None:
    """By Sylvester's law of inertia, T - xI has a negative pivot for each eigenvalue below x."""
    for k in range(len(edges)):
        pivots[k] = 1.0
    for row in range(len(diagonal)):
        # Never 0 / 0: a zero pivot makes the next one infinite, which counts correctly.
        own, coupling = diagonal[row], max(beside_squared[row], 1e-200)
        for k in range(len(edges)):
            pivots[k] = own - edges[k] - coupling / pivots[k]
            counts[k] += 1.0 if pivots[k] < 0 else 0.0
