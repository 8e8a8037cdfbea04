"""Measure from a kernel's values what the built-in kernels know of themselves by formula."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from inducta.checks import Array

Covariance = Callable[[Array, Array], Array]

_THIRD_DIFFERENCE = np.array([-1.0, 3.0, -3.0, 1.0])
_STEPS = np.arange(4.0)


def resolution(between: Covariance) -> float:
    """The distance from the origin at which the correlation falls to 0.6; ∞ if it has no scale."""
    far = np.geomspace(1e-12, 1e15, 1000)[:, None]
    try:
        with np.errstate(all="ignore"):
            variance = (between(0 * far, 0 * far) + between(far, far)) / 2
            fallen = between(0 * far, far) < 0.6 * variance
    except (IndexError, ValueError):  # It needs several inputs, and then no caller integrates.
        return math.inf
    return float(far[fallen.argmax(), 0]) if fallen.any() and not fallen[0] else math.inf


def roughness(between: Covariance, x: Array, scale: float) -> tuple[float, Array]:
    """r and ln C at each x, where the spectral density falls as C·ω⁻ʳ; r = ∞ beyond about 6.

    Such a kernel holds the term C|τ|ʳ⁻¹ / (2 Γ(r) cos(πr/2)), which alone decides the variance of
    a third difference of f over a short step.
    """
    step = min(scale, float(np.ptp(x))) / 150

    def variance(step: float) -> Array:
        points = (x[:, None] + step * _STEPS)[..., None]
        matrices = between(points[:, :, None], points[:, None])
        return matrices @ _THIRD_DIFFERENCE @ _THIRD_DIFFERENCE

    short, long = variance(step), variance(2 * step)
    rounding = 1e-13 * np.mean(between(x[:, None], x[:, None]))
    r = 1 + math.log2(long.mean() / short.mean()) if short.mean() > rounding else math.inf
    if not 1.05 < r < 6.5:
        return math.inf, np.zeros(len(x))
    r = round(r, 1) if abs(r - round(r, 1)) < 0.02 else r
    power = r - 1 + 1e-6  # At odd r the two factors below vanish together.
    lags = np.abs(_STEPS[:, None] - _STEPS) * step
    unit = lags**power @ _THIRD_DIFFERENCE @ _THIRD_DIFFERENCE
    unit /= 2 * math.gamma(r) * math.cos(math.pi * (power + 1) / 2)
    return r, np.log(np.maximum(short, 1e-300) / unit)
