"""Find many posteriors' modes and curvatures from few calls, each of which tries many values."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inducta.checks import Array

_STEPS = np.array([0.02, 0.12, 0.45, 1.0, 2.2])
_REACH = 0.4
"""The finite differences' step, in posterior standard deviations. So wide, it ignores ripples."""


class Modes(NamedTuple):
    """Maxima, each with the covariance of the normal distribution that fits there."""

    points: Array
    covariances: Array
    heights: Array


def find_modes(
    log_likelihood: Callable[[np.ndarray, Array], Array],
    units: np.ndarray,
    starts: Array,
    prior_means: Array,
    prior_covariances: Array,
    *,
    tolerance: float,
) -> Modes:
    """Newton's method on log-likelihood + log-prior, with differences along the posterior's axes.

    Each of `units` has a start and a prior. `log_likelihood(units, values)` takes values by unit,
    draw and parameter. Curvature counts by its size whatever its sign, so every step leads uphill.
    A search stops once a step gains less than `tolerance` nats.
    """
    (count, d), roots = starts.shape, np.linalg.cholesky(prior_covariances)
    eye, (i, j) = np.eye(d), np.triu_indices(d, 1)
    stencil = _REACH * np.vstack([np.zeros(d), eye, -eye, eye[i] + eye[j]])

    def height(which: np.ndarray, points: Array) -> Array:
        values = prior_means[which, None] + points @ roots[which].mT
        return log_likelihood(units[which], values) - 0.5 * np.vecdot(points, points)

    # The search runs in coordinates in which the prior is a standard normal.
    points = np.linalg.solve(roots, (starts - prior_means)[..., None])[..., 0]
    axes, heights, active = np.tile(0.05 * eye, (count, 1, 1)), np.empty(count), np.arange(count)
    for iteration in range(60):
        around = points[active, None] + stencil @ axes[active].mT
        f = height(active, around)
        up, down = f[:, 1 : d + 1] - f[:, :1], f[:, d + 1 : 2 * d + 1] - f[:, :1]
        hessian = (up + down)[..., None] * eye
        hessian[:, j, i] = f[:, 2 * d + 1 :] - f[:, :1] - up[:, i] - up[:, j]
        curvatures, vectors = np.linalg.eigh(-hessian / _REACH**2, "L")
        precision = (vectors * abs(curvatures).clip(0.01, 1e4)[:, None]) @ vectors.mT
        inverse = np.linalg.inv(axes[active])
        curvatures, vectors = np.linalg.eigh(inverse.mT @ precision @ inverse)
        gradient = (up - down)[:, None] @ inverse / (2 * _REACH)
        own = axes[active] = vectors / np.sqrt(curvatures.clip(1, 1e14))[:, None]
        step = gradient @ own @ own.mT
        step /= np.maximum(np.linalg.norm(step, axis=2, keepdims=True) / 2, 1)
        along = points[active, None] + _STEPS[:, None] * step
        tried, f = np.hstack([around, along]), np.hstack([f, height(active, along)])
        points[active], heights[active] = tried[range(len(f)), f.argmax(axis=1)], f.max(axis=1)
        if iteration:
            active = active[heights[active] - f[:, 0] >= tolerance]
        if not len(active):
            break
    axes = roots @ axes
    return Modes(prior_means + (roots @ points[..., None])[..., 0], axes @ axes.mT, heights)
