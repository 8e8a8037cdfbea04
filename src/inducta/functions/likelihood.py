"""The sums from which either solver's likelihood follows, at any mean and any scale."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np


def log_density(n: Any, log_det: Any, square: Any) -> Any:
    """ln N(y | 0, K) of n values, from ln det K and yᵀK⁻¹y."""
    return -0.5 * (log_det + square + n * math.log(2 * math.pi))


class Profile(NamedTuple):
    """The log-likelihood of y ~ N(mean, variance·K) at the best `mean` and `variance`."""

    log_likelihood: Any
    mean: Any
    variance: Any


class LikelihoodTerms(NamedTuple):
    """ln det K, yᵀK⁻¹y, 1ᵀK⁻¹y and 1ᵀK⁻¹1, each for every setting of K."""

    log_det: Any
    yy: Any
    one_y: Any
    one_one: Any

    def profile(self, n: int, mean: float | None = None) -> Profile:
        """Solve for the factor of K, and for the mean unless it is given.

        y should be roughly centered, since a large mean cancels digits here.
        """
        level = self.one_y / self.one_one if mean is None else np.full_like(self.yy, mean)
        variance = np.maximum(self.yy - level * (2 * self.one_y - level * self.one_one), 1e-200) / n
        return Profile(log_density(n, self.log_det + n * np.log(variance), n), level, variance)
