"""The Matérn correlation 2^(1−ν)/Γ(ν) · zᵛ Kᵥ(z), whose factors overflow long before it does."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial, chebyshev

from inducta.checks import Array

_NEAR, _FAR = math.exp(-18), 600.0
_PANEL, _DEGREE = 0.125, 7


def matern(nu: float, z: Array) -> Array:
    """The correlation at z ≥ 0, to about 10⁻¹⁴."""
    if nu >= 30:
        # The expansion of Kᵥ(νt) for large ν (DLMF 10.41.4), divided by its limit at t = 0.
        square = np.square(z / nu)
        root = np.sqrt(1 + square)
        excess, series = square / (1 + root), _debye_series(nu)
        leading = np.exp(nu * (np.log1p(excess / 2) - excess)) / np.sqrt(root)
        return leading * _horner(series.coef[::-1], 1 / root) / series(1.0)
    z = np.minimum(z, _FAR)
    if nu % 1 == 0.5:
        p = int(nu)
        terms = (2**k * math.comb(p, k) / math.perm(2 * p, k) for k in range(p, -1, -1))
        return _horner(terms, z) * np.exp(-z)

    # SciPy's Bessel function is ten times slower than a table of polynomials in ln z.
    place = np.log(np.maximum(z, _NEAR) / _NEAR) / _PANEL
    panel = place.astype(np.intp)
    total = _horner((row.take(panel) for row in _table(nu)), place - panel - 0.5)
    total = np.exp(np.minimum(total - z, 0))
    near = z < _NEAR
    total[near] = 1.0
    if nu < 1:
        total[near] -= math.gamma(1 - nu) / math.gamma(1 + nu) * (z[near] / 2) ** (2 * nu)
        total[near] += z[near] ** 2 / (4 - 4 * nu)
    return total


def _horner(coefficients: Iterable[Any], x: Array) -> Array:
    """A polynomial, top power first, evaluated in place."""
    terms = iter(coefficients)
    total = np.full_like(x, next(terms))
    for term in terms:
        total *= x
        total += term
    return total


@lru_cache(maxsize=32)
def _table(nu: float) -> Array:
    """For each panel of ln z, a column: the polynomial for z + ln correlation, top power first."""
    from scipy.special import kve

    nodes = chebyshev.chebpts1(_DEGREE + 1) / 2
    middles = np.arange(math.log(_FAR / _NEAR) / _PANEL + 1) + 0.5
    z = _NEAR * np.exp(_PANEL * (middles + nodes[:, None]))
    values = np.log(2 ** (1 - nu) / math.gamma(nu) * (z**nu * kve(nu, z)))
    return np.linalg.solve(np.vander(nodes), values)


@lru_cache(maxsize=32)
def _debye_series(nu: float) -> Polynomial:
    p = Polynomial([0, 1])
    total = term = p**0
    for _ in range(10):
        term = (p**2 * (1 - p**2) * term.deriv() / 2 + ((1 - 5 * p**2) * term).integ() / 8) / -nu
        total = total + term
    return total
