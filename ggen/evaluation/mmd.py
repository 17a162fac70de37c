"""The squared maximum mean discrepancy (Gretton et al., 2012), its interval and its test."""

from dataclasses import dataclass, replace
from math import hypot
from typing import Any

import numpy as np

from ggen.arrays import Floats
from ggen.evaluation.kernels import Space
from ggen.evaluation.results import Z_95
from ggen.specs.metrics import Kernel

_PERMUTED_CELLS = 1 << 21


@dataclass(frozen=True, eq=False)
class Mmd:
    """Compares the first `split` points of a space with the rest. Every kernel has k(x, x) = 1."""

    space: Space
    split: int
    kernel: Kernel
    sigma: float
    unbiased: bool

    @property
    def sizes(self) -> tuple[int, int]:
        return self.split, len(self.space.points) - self.split

    def estimate(self) -> tuple[float, tuple[float, float] | None]:
        """The value, and a 95% jackknife interval if each side has three graphs or more.

        The interval is for the true MMD², so around a biased value it reaches down by the bias.
        """
        m, n = self.sizes
        sums = self._product(np.eye(2).repeat([m, n], axis=0))
        (x_to_x, x_to_y), (y_to_x, y_to_y) = sums[:m].T, sums[m:].T
        xx, yy, xy = x_to_x.sum(), y_to_y.sum(), x_to_y.sum()
        value = float(self._from_sums(xx, yy, xy, m, n))
        if min(m, n) < 3:
            return value, None
        without_x = self._from_sums(xx - 2 * x_to_x + 1, yy, xy - x_to_y, m - 1, n)
        without_y = self._from_sums(xx, yy - 2 * y_to_y + 1, xy - y_to_x, m, n - 1)
        margin = Z_95 * float(np.sqrt((m - 1) * without_x.var() + (n - 1) * without_y.var()))
        low = float(replace(self, unbiased=True)._from_sums(xx, yy, xy, m, n)) - margin
        # The variance grows with the true value, so a low estimate understates its own margin.
        # As in Wilson's interval, the upper end takes the variance that would hold there.
        growth = margin**2 / (2 * max(value, margin)) if margin else 0.0
        high = value + growth + hypot(margin, growth)
        return value, (low if self.unbiased else min(value, max(low, 0.0)), high)

    def p_value(self, value: float, permutations: int, rng: np.random.Generator) -> float:
        """How often dealing the graphs out afresh gives `value` or more, this deal included."""
        m, n = self.sizes
        at_once, as_large = max(1, _PERMUTED_CELLS // (m + n)), 1
        for done in range(0, permutations, at_once):
            deals = np.tile(np.arange(m + n) < m, (min(at_once, permutations - done), 1))
            in_x = rng.permuted(deals, axis=1).T
            sums = self._product(np.column_stack([np.ones(m + n), in_x]))
            to_x = sums[:, 1:]
            xx = (to_x * in_x).sum(axis=0)
            xy = to_x.sum(axis=0) - xx
            values = self._from_sums(xx, sums[:, 0].sum() - xx - 2 * xy, xy, m, n)
            as_large += int((values >= value - 1e-12).sum())
        return as_large / (permutations + 1)

    def _product(self, weights: Floats) -> Floats:
        return self.space.kernel_product(self.kernel, self.sigma, weights)

    def _from_sums(self, xx: Any, yy: Any, xy: Any, m: int, n: int) -> Any:
        """From the kernel's totals within each side, diagonal included, and between the sides."""
        if self.unbiased:
            return (xx - m) / (m * (m - 1)) + (yy - n) / (n * (n - 1)) - 2 * xy / (m * n)
        return xx / m**2 + yy / n**2 - 2 * xy / (m * n)
