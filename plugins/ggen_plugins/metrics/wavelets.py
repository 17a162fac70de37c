"""The wavelet statistic of SPECTRE (Martinkus et al., 2022)."""

import numpy as np

from ggen.arrays import Floats
from ggen.evaluation import Description, LeftOut
from ggen.graphs import Graphs
from ggen.threads import in_parallel
from ggen_plugins.metrics.options import WaveletOptions
from ggen_plugins.metrics.spectra import laplacian
from ggen_plugins.metrics.summaries import bins_of, underlying

_BINS = 100
_SCALES = np.geomspace(20, 0.5, 11)
_FILTERS = len(_SCALES) + 1
_LOW_PASS_WIDTH = 0.06
_PEAK = 1 + 2 / np.sqrt(27)
"""The greatest value of the band-pass spline."""


def wavelet(graphs: Graphs, options: WaveletOptions) -> Description:
    """For each of 12 filters, a histogram of the energy of the wavelet at each node."""
    plain = underlying(graphs).unlabelled()
    if (largest := plain.sizes.max(initial=0)) > options.exact_up_to:
        raise LeftOut(
            f"it needs every eigenvector of a graph of {largest:,} nodes. "
            f"Raise wavelet.exact_up_to from {options.exact_up_to:,} to compute it"
        )

    def counts(index: int) -> Floats:
        values, vectors = np.linalg.eigh(laplacian(plain.take([index])))
        energies = vectors**2 @ _responses(values) ** 2
        bins = bins_of(energies, _PEAK, _BINS) + _BINS * np.arange(_FILTERS)
        # As published, the range is that of the filters although energies are their squares.
        return np.bincount(bins[energies <= _PEAK], minlength=_FILTERS * _BINS).astype(np.float64)

    rows = np.reshape(in_parallel(counts, range(len(plain))), (-1, _FILTERS * _BINS))
    return Description.shares(rows, np.arange(_FILTERS * _BINS))


def _responses(eigenvalues: Floats) -> Floats:
    """[eigenvalues, filters]: the cubic spline filter bank of Hammond et al. (2011)."""
    x = np.outer(eigenvalues, _SCALES)
    spline = ((x - 6) * x + 11) * x - 5
    bands = np.select([x < 1, x < 2], [x**2, spline], 4 / np.maximum(x, 2) ** 2)
    return np.column_stack([_PEAK * np.exp(-((eigenvalues / _LOW_PASS_WIDTH) ** 4)), bands])
