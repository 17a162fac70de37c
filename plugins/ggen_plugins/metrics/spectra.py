"""Descriptors of the normalised Laplacian: its eigenvalues, by a method that suits the size, and
the wavelet statistic of SPECTRE (Martinkus et al., 2022).
"""

from dataclasses import replace

import numpy as np

from ggen.arrays import Floats, Ints
from ggen.evaluation import Description, LeftOut, pooled
from ggen.graphs import Graphs
from ggen.graphs.algorithms import renumbered_by_structure
from ggen.kernels import (
    WIDTH,
    aligned,
    compiled,
    inlined,
    kernel,
    load,
    padded,
    splat,
    store,
    total,
)
from ggen.support import in_parallel, in_spans
from ggen_plugins.metrics.elimination import count_below
from ggen_plugins.metrics.histograms import bins_of, by_size, count_histograms
from ggen_plugins.metrics.options import SpectralOptions, WaveletOptions

_FITS_IN_CACHE = 400
_MOMENTS = 1024
_PADDING = 8
"""Rows are a multiple of this, so that their loops vectorise without a remainder."""

_ENERGY_BINS = 100
_SCALES = np.geomspace(20, 0.5, 11)
_FILTERS = len(_SCALES) + 1
_STACK = 100_000
"""Matrix entries that are decomposed in one call."""
_LOW_PASS_WIDTH = 0.06
_PEAK = 1 + 2 / np.sqrt(27)
"""The greatest value of the band-pass spline."""


def spectral(graphs: Graphs, options: SpectralOptions) -> Description:
    """The outer bins are open-ended, which clips what rounding puts outside [0, 2]."""
    plain = graphs.undirected.unlabelled()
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
        elif (counts := count_below(graph, _normalised_entries(graph), inner)) is not None:
            below[index] = counts
        else:
            below[index] = np.linalg.eigvalsh(_laplacians(graph)[0]).searchsorted(inner)

    in_spans(count_small, small * sizes**2.5)
    in_parallel(count_large, np.flatnonzero(~small).tolist())
    description = Description.shares(np.diff(below, prepend=0, append=sizes[:, None]), edges[:-1])
    if sizes.max(initial=0) <= options.exact_up_to:
        return description
    return description.noting(
        approximation=f"above {options.exact_up_to:,} nodes, the kernel polynomial method "
        f"with {_MOMENTS:,} moments"
    )


def wavelet(graphs: Graphs, options: WaveletOptions) -> Description:
    """For each of 12 filters, a histogram of the energy of the wavelet at each node."""
    plain = graphs.undirected.unlabelled()
    if (largest := plain.sizes.max(initial=0)) > options.exact_up_to:
        raise LeftOut(
            f"it needs every eigenvector of a graph of {largest:,} nodes. "
            f"Raise wavelet.exact_up_to from {options.exact_up_to:,} to compute it"
        )

    def count(chosen: Ints) -> Description:
        values, vectors = np.linalg.eigh(_laplacians(plain.take(chosen)))
        energies = vectors**2 @ _responses(values) ** 2  # [graphs, nodes, filters]
        bins = bins_of(energies, _PEAK, _ENERGY_BINS) + _ENERGY_BINS * np.arange(_FILTERS)
        # As published, the range is that of the filters although energies are their squares.
        inside = energies <= _PEAK
        return count_histograms(len(chosen), inside.nonzero()[0], bins[inside])

    stacks = [
        stack
        for size, chosen in by_size(plain)
        for stack in np.array_split(chosen, min(len(chosen), 1 + len(chosen) * size**2 // _STACK))
    ]
    empty = np.flatnonzero(plain.sizes == 0)
    parts = [*in_parallel(count, stacks), count_histograms(len(empty), empty[:0], empty[:0])]
    whole = pooled(parts)
    return replace(whole, values=whole.values[np.concatenate([*stacks, empty]).argsort()])


def _responses(eigenvalues: Floats) -> Floats:
    """[..., eigenvalues, filters]: the cubic spline filter bank of Hammond et al. (2011)."""
    x = eigenvalues[..., None] * _SCALES
    spline = ((x - 6) * x + 11) * x - 5
    bands = np.select([x < 1, x < 2], [x**2, spline], 4 / np.maximum(x, 2) ** 2)
    low_pass = _PEAK * np.exp(-((eigenvalues / _LOW_PASS_WIDTH) ** 4))
    return np.concatenate([low_pass[..., None], bands], axis=-1)


def _laplacians(graphs: Graphs) -> Floats:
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
    linked = graph.degrees > 0
    # The noise falls with the product of nodes and probes.
    count = padded(min(1 + 400_000 // graph.node_count, 128))
    probes, spare = aligned(2, graph.node_count, count)
    probes[:] = (
        np.random.default_rng(0).choice(np.array([-1, 1], np.int8), probes.shape) * linked[:, None]
    )
    spare.fill(0)
    entries, products = _normalised_entries(graph).astype(np.float32), np.zeros(_MOMENTS)
    _chebyshev(graph.indptr, graph.indices, entries, probes, spare, products)
    # Products of Chebyshev polynomials give two moments for each multiplication.
    moments = (2 * products - np.tile(products[:2], _MOMENTS // 2)) / count
    orders, step = np.arange(1, _MOMENTS), np.pi / (_MOMENTS + 1)
    damping = (_MOMENTS + 1 - orders) * np.cos(step * orders) + np.sin(step * orders) / np.tan(step)
    angles = np.arccos(np.clip(1 - edges, -1, 1))
    series = np.sin(np.outer(angles, orders)) @ (moments[1:] * damping / (_MOMENTS + 1) / orders)
    below = (~linked).sum() + (moments[0] * angles + 2 * series) / np.pi
    # Rounding must not leave a bin with less than nothing.
    return np.maximum.accumulate(below.clip(0, graph.node_count), dtype=np.float64)


@kernel
def _chebyshev(
    indptr: Ints, indices: Ints, entries: Floats, current: Floats, other: Floats, products: Floats
) -> None:
    """With x(k) = T_k(matrix) @ probes, fill `products` with x(k)·x(k) and x(k)·x(k + 1) in turn.

    `current` starts as the probes [nodes, count], and `other` as zeros.
    """
    for order in range(len(products) // 2):
        factor, own_sum, next_sum = 2 if order else 1, 0.0, 0.0
        for node in range(len(current)):
            with_own, with_next = splat(0), splat(0)
            for at in range(0, current.shape[1], WIDTH):
                neighbours = splat(0)
                for entry in range(indptr[node], indptr[node + 1]):
                    neighbours += entries[entry] * load(current, indices[entry], at)
                own, following = (
                    load(current, node, at),
                    factor * neighbours - load(other, node, at),
                )
                store(other, node, at, following)
                with_own += own * own
                with_next += own * following
            own_sum += total(with_own)
            next_sum += total(with_next)
        products[2 * order], products[2 * order + 1] = own_sum, next_sum
        current, other = other, current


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
    """Count each chosen graph's eigenvalues below each edge into `below[graph, edge]`.

    None is found, which is most of LAPACK's time. The arrays from `storage` on are scratch.
    """
    for graph in chosen:
        start, size = node_ptr[graph], node_ptr[graph + 1] - node_ptr[graph]
        width = padded(size, _PADDING)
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
        width, norm_squared = padded(last, _PADDING), 0.0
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
