"""The eigenvalues λᵢ of a kernel under an input density: ∫ k(x, x′) φ(x′) p(x′) dx′ = λ φ(x).

The leading ones come from Nyström's method on three grids, extrapolated to zero spacing. Those of
a rough kernel fall only as i⁻ʳ, so its tail, which no grid resolves, comes from an asymptotic law.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.algebra import Kernel
from inducta.functions.densities import (
    DEFAULT_INPUTS,
    Continuous,
    Density,
    UniformUnion,
    check_density,
    gauss_legendre,
)
from inducta.functions.kernels import Matern
from inducta.threads import one_thread

Tail = Callable[[Array], Array]
Grid = tuple[Array, float]  # Its eigenvalues and its spacing.

TOO_WIDE = (
    "The inputs span too many length scales for a grid to resolve the spectrum. "
    'Narrow them, or use method="simulate".'
)
_GRID = 2048  # An empirical density with more points than this is thinned.
_LAST = 1e13  # The index up to which a tail is integrated.
_ROUNDING = 1e-15  # Eigenvalues below this share of the first are rounding error.
_SMOOTH = 20  # With a faster decay, a grid converges too fast to extrapolate.
_FLOOR = 1e-11  # Below this share, rounding spoils the extrapolation.


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The leading eigenvalues, and the law of the rest, which falls as i^−decay.

    `modes` is how many modes a learner may have learned before the grid would show, and
    `accurate` how many eigenvalues are good one by one, and not only in their sum.
    """

    leading: Array
    tail: Tail | None = None
    decay: float = math.inf
    modes: float = math.inf
    accurate: float = math.inf

    def first(self, count: int) -> Array:
        rest = np.arange(len(self.leading) + 1, count + 1).astype(np.float64)
        values = np.append(self.leading[:count], self.tail(rest) if self.tail else 0 * rest)
        return np.minimum.accumulate(values)

    def lumps(self) -> tuple[Array, Array]:
        """Values and multiplicities that give any smooth sum over the whole spectrum."""
        if self.tail is None:
            return self.leading, np.ones(len(self.leading))
        count = max(len(self.leading), 1024)
        edges, step = np.linspace(math.log(count + 0.5), math.log(_LAST), 24, retstep=True)
        nodes, weights = gauss_legendre(12)
        i = np.exp(edges[:-1, None] + step * nodes)
        values = np.append(self.first(count), self.tail(np.append(i, _LAST)))
        counts: list[ArrayLike] = [
            np.ones(count),
            (i * step * weights).ravel(),
            [_LAST / (self.decay - 1)],
        ]
        return values, np.concatenate(counts)


def eigenvalues(kernel: Kernel, count: int = 50, *, inputs: Density = DEFAULT_INPUTS) -> Array:
    """The `count` largest eigenvalues of the kernel, under a density of inputs.

    Args:
        kernel: Any kernel.
        count: How many eigenvalues.
        inputs: The density.

    Returns:
        The eigenvalues, largest first. The whole spectrum sums to the kernel's mean variance.

    Example:
        >>> from inducta import functions
        >>> print(functions.eigenvalues(functions.Matern(order=1), 3).round(3))
        [0.187 0.156 0.121]
    """
    if not isinstance(kernel, Kernel):
        raise InputError(f"eigenvalues needs a kernel, such as gp.kernel, not {kernel!r}.")
    count = checks.whole("count", count, least=1, most=10**7)
    check_density(inputs)
    found = spectrum(kernel, inputs, count)
    if count > found.modes:
        raise InputError(f"Only {found.modes} eigenvalues are resolved here. Lower count.")
    return found.first(count)


def weighted_matrix(kernel: Kernel, x: Array, weights: Array) -> Array:
    """The symmetric matrix whose eigenvalues are the kernel's under weighted points."""
    root = np.sqrt(weights)
    return root[:, None] * kernel(x) * root


def is_fine(matrix: Array) -> bool:
    """Whether a grid has eight points for each of the (Σλ)²/Σλ² modes that hold the variance."""
    return bool(8 * np.trace(matrix) ** 2 <= len(matrix) * np.vdot(matrix, matrix))


def _nystrom(matrix: Array, *, mirrored: bool = False) -> Array:
    """Eigenvalues, largest first. A `mirrored` matrix splits into its even and its odd modes."""
    if mirrored:
        half = len(matrix) // 2
        top = (matrix[:half] + matrix[::-1, ::-1][:half]) / 2
        near, far = top[:, :half], top[:, ::-1][:, :half]
        matrix = np.array([near + far, near - far])
    values = np.sort(np.linalg.eigvalsh(matrix), axis=None)[::-1]
    return np.where(values > _ROUNDING * values[0], values, 0.0)


@lru_cache(maxsize=64)
@one_thread()
def spectrum(kernel: Kernel, inputs: Density, count: int = 1) -> Spectrum:
    """The spectrum, on grids that are refined until `count` eigenvalues are accurate."""
    if kernel.stationary:
        inputs = inputs.centered()[1]
    if not isinstance(inputs, Continuous):
        whole = len(inputs.grid(_GRID + 1)[0]) <= _GRID
        matrix = weighted_matrix(kernel, *inputs.grid(_GRID))
        if not (whole or is_fine(matrix)):
            raise InputError(TOO_WIDE)
        return Spectrum(_nystrom(matrix), modes=math.inf if whole else _GRID // 8)

    if inputs.length > 1000 * kernel.resolution and not _has_exact_tail(kernel, inputs):
        raise InputError(TOO_WIDE)
    mirrored = kernel.stationary and len(inputs.support) == 1
    grids: list[Grid] = []
    found = None
    for level in (1, 2, 4, 8, 16, 32):
        if level == 32 and not _within_reach(kernel, inputs, grids[-3:], count):
            break
        x, weights, spacing = inputs.spectral_rule(level)
        if len(x) > 5000:
            break
        grids.append((_nystrom(weighted_matrix(kernel, x, weights), mirrored=mirrored), spacing))
        found = _assemble(kernel, inputs, grids[-3:]) if len(grids) >= 3 else None
        if found and count <= found.accurate:
            return found
    if found:
        raise InputError(
            f"A grid does not resolve {count:,} eigenvalues here. Ask for up to {found.accurate}."
        )
    raise InputError(TOO_WIDE)


def _assemble(
    kernel: Kernel, inputs: Continuous, grids: list[Grid], *, refined: bool = False
) -> Spectrum | None:
    """The spectrum from three grids, if they suffice; or if they would, once `refined`."""
    decay, constant = weyl_law(kernel, inputs)
    leading, complete = _extrapolate(grids, decay, refined=refined)
    finest = grids[-1][0]
    if _has_exact_tail(kernel, inputs):
        law = _matern_tail(cast(Matern, kernel), inputs.length)
        if complete and abs(law(np.array(len(leading))) / leading[-1] - 1) > 1e-3:
            # The spectrum of a smooth kernel on a short interval ends before the law begins.
            leading = finest[finest > 0]
            return Spectrum(leading, _power_tail(leading, constant, decay, 0.0), decay)
        return Spectrum(leading, law, decay)
    if decay == math.inf:
        return Spectrum(finest) if complete else None
    if not len(leading):
        return None
    x, weights, _ = inputs.spectral_rule(8)
    rest = 0.0 if complete else kernel.diagonal(x) @ weights - leading.sum()
    tail = _power_tail(leading, constant, decay, rest)
    accurate = math.inf if complete else len(leading)
    return Spectrum(leading, tail, decay, accurate=accurate) if tail else None


def _within_reach(kernel: Kernel, inputs: Continuous, grids: list[Grid], count: int) -> bool:
    """Whether a grid twice as fine, which takes eight times as long, promises to be enough."""
    if weyl_law(kernel, inputs)[0] >= _SMOOTH:  # Then it can only confirm the last one.
        values = grids[-1][0]
        return bool(values[len(values) // 2 - 1] <= _FLOOR * values[0])
    hoped = _assemble(kernel, inputs, grids, refined=True)
    return hoped is not None and count <= hoped.accurate


def _has_exact_tail(kernel: Kernel, inputs: Continuous) -> bool:
    one_interval = isinstance(inputs, UniformUnion) and len(inputs.support) == 1
    return one_interval and type(kernel) is Matern


def _extrapolate(grids: list[Grid], decay: float, *, refined: bool) -> tuple[Array, bool]:
    """The eigenvalues that have converged, and whether they reach down to rounding error.

    The error at spacing h is a·hʳ + b·hʳ⁺² + …, so Richardson's method applies.
    """
    values = np.array([grid[: len(grids[0][0])] for grid, _ in grids])
    best, second, tolerance = values[2], values[1], 1e-6
    if decay < _SMOOTH:
        h = np.array([spacing for _, spacing in grids]) / grids[-1][1]
        terms = np.column_stack([h**0, h**decay, h ** (decay + 2)])
        best = np.linalg.solve(terms, values)[0]
        second, tolerance = np.linalg.solve(terms[1:, :2], values[1:])[0], 2e-5
        tolerance *= 2 ** (decay + 2) if refined else 1
    small = best <= _FLOOR * best[0]
    settled = np.abs(best - second) < tolerance * best + _ROUNDING * best[0]
    count = int(np.argmin(np.append(settled & ~small, False)))
    return best[:count], bool(small[count : count + 1].any())


def weyl_law(kernel: Kernel, inputs: Continuous) -> tuple[float, float]:
    """r and a in λᵢ → (a/i)ʳ: a = ∫ (C·p)^(1/r) dx / π for a spectral density C·ω⁻ʳ."""
    x, weights, _ = inputs.spectral_rule(4)
    decay, level = kernel.roughness(x)
    if decay == math.inf:
        return decay, 0.0
    return decay, float(
        weights @ (np.exp(level / decay) * inputs.pdf(x) ** (1 / decay - 1))
    ) / math.pi


def _power_tail(leading: Array, constant: float, decay: float, rest: float) -> Tail | None:
    """Weyl's law, shifted to meet the last eigenvalue. None if its sum is not yet near `rest`."""
    place, scale = constant * leading[-1] ** (-1 / decay), 1.0
    if rest > 1e-8 * leading[0]:
        midpoint = 1 - decay * (decay - 1) / (24 * (place + 0.5) ** 2)  # Euler–Maclaurin
        total = leading[-1] * place / (decay - 1) * (1 + 0.5 / place) ** (1 - decay) * midpoint
        scale = rest / total
    if abs(scale - 1) > 0.02:
        return None
    return lambda i: scale * (constant / (i - len(leading) + place)) ** decay


def _matern_tail(kernel: Matern, length: float) -> Tail:
    """λᵢ = S(ω)/L, where the mode's frequency ω fits the interval: ωL + 2θ(ω) = iπ.

    θ is the phase that a wave loses at one end, from the Wiener–Hopf factors of S − S(ω). The law
    is exact but for what passes between the two ends, which dies out as i or L grows.
    """
    from scipy.interpolate import CubicSpline

    power = kernel.nu + 0.5
    length *= math.sqrt(2 * kernel.nu) / kernel.resolution  # now S ∝ (1 + ω²)^−power
    log_omega = np.arange(-math.log(length + 4 * power), math.log(4 * _LAST / length), 0.04)
    square = np.exp(2 * log_omega)[:, None]
    step = min(0.2, max(1 / power, 0.01))
    s = np.arange(step / 2, 36, step)

    def log_ratio(s: Array) -> Array:
        """ln |S(ωeˢ)/S(ω) − 1|."""
        change = square / (1 + square) * np.expm1(2 * s)
        far = np.log1p(square * np.exp(2 * s)) - np.log1p(square)
        drop = power * np.where(change > -0.5, np.log1p(np.maximum(change, -0.5)), far)
        return np.maximum(-drop, 0) + np.log(-np.expm1(-np.abs(drop)))

    theta = (log_ratio(-s) - log_ratio(s) + 2 * s) @ (step / (2 * np.pi * np.sinh(s)))
    log_i = np.log((np.exp(log_omega) * length + 2 * theta) / np.pi)
    rising = log_i > np.maximum.accumulate(np.append(-np.inf, log_i[:-1])) + 1e-9
    frequency = CubicSpline(log_i[rising], log_omega[rising])
    peak = 2 * math.sqrt(math.pi) * math.exp(math.lgamma(power) - math.lgamma(kernel.nu))
    peak *= kernel.variance / length
    return lambda i: peak * np.exp(-power * np.logaddexp(0, 2 * frequency(np.log(i))))
