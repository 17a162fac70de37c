"""Ridge regression."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ggen.arrays import Bools, Floats

_PENALTIES = 10.0 ** np.arange(-2, 7, 0.5)
_FOLDS = 5


class Ridge:
    """Of a dense or a sparse table. Generalised cross-validation chooses the penalty."""

    def __init__(self, table: Any) -> None:
        self._table, self._count = table, table.shape[0]
        gram, self._means = _centred_gram(table)
        spectrum, self._axes = np.linalg.eigh(gram)
        self._spectrum = spectrum.clip(min=0)

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """The slopes and the intercept."""
        along, penalty = self._along(targets)
        slopes = self._axes @ (along / (self._spectrum + penalty))
        return slopes, float(targets.mean() - self._means @ slopes)

    def left_out(self, targets: Floats) -> Floats:
        """What each row gets from a fit without its fold."""
        penalty, guesses = self._along(targets)[1], np.empty(self._count)
        for held, table, gram, means in self._folds:
            mean, factor = targets[~held].mean(), cho_factor(gram + penalty * np.eye(len(gram)))
            slopes = cho_solve(factor, table.T @ (targets[~held] - mean))
            guesses[held] = self._table[held] @ slopes + mean - means @ slopes
        return guesses

    @cached_property
    def _folds(self) -> list[tuple[Bools, Any, Floats, Floats]]:
        """Each one's rows, and the table of the others with its Gram matrix and means."""
        folds = (np.arange(self._count) % _FOLDS == fold for fold in range(_FOLDS))
        return [(held, rest := self._table[~held], *_centred_gram(rest)) for held in folds]

    def _along(self, targets: Floats) -> tuple[Floats, float]:
        """The targets' products with the principal axes, and the best penalty."""
        centred, spectrum = targets - targets.mean(), self._spectrum
        along = self._axes.T @ (self._table.T @ centred)
        inverse = 1 / (spectrum + _PENALTIES[:, None])
        errors = centred @ centred - (along**2 * inverse * (2 - spectrum * inverse)).sum(axis=1)
        free = (1 - (1 + (spectrum * inverse).sum(axis=1)) / self._count).clip(min=1e-9)
        # With hardly any freedom left, the criterion itself is noise.
        risks = np.where(free < min(0.3, free.max()), np.inf, errors / free**2)
        return along, max(_PENALTIES[risks.argmin()], 1e-10 * spectrum.max())


def _centred_gram(table: Any) -> tuple[Floats, Floats]:
    means, gram = np.asarray(table.mean(axis=0)).ravel(), table.T @ table
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    return gram - table.shape[0] * np.outer(means, means), means
