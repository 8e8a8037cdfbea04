"""Learning curves for random inputs from the spectrum alone.

The bound and both approximations are Σ λκ/(λ + κ), where modes with λ ≫ κ count as learned. They
differ in how the threshold κ falls with n. Throughout, σ² is the noise variance.
"""

import math
from collections.abc import Callable

import numpy as np

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.densities import Continuous, Density
from inducta.functions.gp import GP
from inducta.functions.mismatch import true_covariance
from inducta.functions.spectrum import TOO_WIDE, is_fine, spectrum, weighted_matrix, weyl_law

_GRIDS = (1024, 3072)
_UNRESOLVED = (
    "At this n the learner has learned more modes than the spectrum resolves. "
    'Lower n, or use method="simulate".'
)


def _learned(ratio: Array) -> Array:
    return ratio / (1 + ratio)


def _threshold(
    n: Array, noise: float, values: Array, counts: Array, cost: Callable[[Array], Array]
) -> Array:
    """The κ at which σ²/κ + Σ cost(λ/κ) = n, by bisection of ln κ; a column."""
    middle = np.full(len(n), math.log(max(noise, values[0], 1e-100)) - 96)
    for step in 64 * 0.5 ** np.arange(50):
        kappa = np.exp(middle)
        middle += np.where(noise / kappa + cost(values / kappa[:, None]) @ counts > n, step, -step)
    return np.exp(middle)[:, None]


def _curve(gp: GP, n: Array, inputs: Density, cost: Callable[[Array], Array] | None) -> Array:
    found = spectrum(gp.kernel, inputs)
    values, counts = found.lumps()
    if cost:
        kappa = _threshold(n, gp.noise_variance, values, counts, cost)
    elif gp.noise_variance:
        kappa = gp.noise_variance / np.maximum(n, 1)[:, None]
    else:
        return np.where(n > 0, 0.0, values @ counts)
    learned = _learned(values / kappa)
    if (learned @ counts).max() > found.modes:
        raise InputError(_UNRESOLVED)
    kappa[kappa < 1e-90 * values[0]] = 0  # Without noise, a finite spectrum is learned in full.
    return np.where(n > 0, (kappa * learned) @ counts, values @ counts)


def opper_vivarelli(gp: GP, n: Array, inputs: Density) -> Array:
    """The lower bound of Opper and Vivarelli (Eq. 8): κ = σ²/n."""
    return _curve(gp, n, inputs, None)


def sollich_lc(gp: GP, n: Array, inputs: Density) -> Array:
    """Sollich's lower continuous approximation: κ = (σ² + error)/n."""
    return _curve(gp, n, inputs, _learned)


def sollich_uc(gp: GP, n: Array, inputs: Density) -> Array:
    """Sollich's upper continuous approximation: σ²/κ + Σ ln(1 + λ/κ) = n."""
    return _curve(gp, n, inputs, np.log1p)


def power_law(gp: GP, n: Array, inputs: Density) -> Array:
    """Eq. 9, the asymptote of Eq. 8 when λᵢ → (a/i)ʳ: a·(π/r)/sin(π/r)·(σ²/n)^((r−1)/r)."""
    r, a = weyl_law(gp.kernel, inputs) if isinstance(inputs, Continuous) else (math.inf, 0.0)
    if not gp.noise_variance or not n.all():
        raise InputError("The power law needs noise_variance and n above 0. Try sollich-lc.")
    if r == math.inf:
        raise InputError(
            "The power law needs eigenvalues that fall as a power: a Matérn kernel, and uniform "
            "or normal inputs. Try sollich-lc."
        )
    return a * (math.pi / r) / math.sin(math.pi / r) * (gp.noise_variance / n) ** ((r - 1) / r)


def sollich_mismatched(gp: GP, learner: GP, n: Array, inputs: Density) -> Array:
    """Sollich (2005): error + σ² = n/(n − ΣL²)·(Σ (1 − L)² f² + σ²), with L = λ/(λ + κ).

    λ and κ are the learner's, as in `sollich_lc`; f² is the truth's variance in each of its modes.
    """
    for size in _GRIDS:
        x, weights = inputs.grid(size)
        if len(x) == size and not all(
            is_fine(weighted_matrix(model.kernel, x, weights)) for model in (gp, learner)
        ):
            cause = TOO_WIDE
            continue
        cause = _UNRESOLVED
        values, modes = np.linalg.eigh(weighted_matrix(learner.kernel, x, weights))
        values, modes = values[::-1], modes[:, ::-1] * np.sqrt(weights)[:, None]
        values = np.where(values > 1e-15 * values[0], values, 0.0)
        kappa = _threshold(n, learner.noise_variance, values, np.ones(len(x)), _learned)
        missed = np.where(n[:, None] > 0, kappa / (values + kappa), 1.0)
        learned = (1 - missed).sum(axis=1).max()
        if len(x) < size or learned <= size / 8:
            break
        if learned > _GRIDS[-1] / 8:  # A finer grid would only find more.
            raise InputError(_UNRESOLVED)
    else:
        raise InputError(cause)
    if kappa.min() < 1e-13 * values[0] and values[values > 0][-1] < 1e-11 * values[0]:
        raise InputError(
            "At this n the learner relies on modes that are lost in rounding. Lower n, or raise "
            "the learner's noise_variance."
        )
    power = np.einsum("ij,ij->j", modes, true_covariance(gp, learner, x, x) @ modes)
    used = np.square(1 - missed).sum(axis=1) / np.maximum(n, 1)
    if used.max() > 1 - 1e-9:
        raise InputError(
            "The approximation diverges where a learner without noise has as many points as "
            "modes. Give the learner a noise_variance above 0."
        )
    return np.maximum(np.square(missed) @ power + gp.noise_variance * used, 0) / (1 - used)


FORMULAS = {
    "opper-vivarelli": opper_vivarelli,
    "sollich-lc": sollich_lc,
    "sollich-uc": sollich_uc,
    "power-law": power_law,
}
