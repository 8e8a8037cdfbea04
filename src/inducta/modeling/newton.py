"""Find a posterior's mode and curvature from few calls, each of which tries many values."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inducta.checks import Array

_STEPS = np.array([0.01, 0.04, 0.15, 0.4, 1.0, 1.7, 3.0])
_REACH = 0.4
"""The finite differences' step, in posterior standard deviations. So wide, it ignores ripples."""


class Mode(NamedTuple):
    """A maximum, with the covariance of the normal distribution that fits there."""

    point: Array
    covariance: Array
    height: float


def find_mode(
    log_likelihood: Callable[[Array], Array],
    start: Array,
    prior_mean: Array,
    prior_covariance: Array,
    *,
    tolerance: float,
) -> Mode:
    """Newton's method on log-likelihood + log-prior, with differences along the posterior's axes.

    Curvature counts by its size whatever its sign, so every step leads uphill. The search stops
    once a step gains less than `tolerance` nats.
    """
    d, root = len(start), np.linalg.cholesky(prior_covariance)
    eye, (i, j) = np.eye(d), np.triu_indices(d, 1)
    stencil = _REACH * np.vstack([np.zeros(d), eye, -eye, eye[i] + eye[j]])

    def height(points: Array) -> Array:
        return log_likelihood(prior_mean + points @ root.T) - 0.5 * (points**2).sum(axis=1)

    # The search runs in coordinates in which the prior is a standard normal.
    point, axes, stalled = np.linalg.solve(root, start - prior_mean), 0.05 * eye, 0
    for iteration in range(60):
        around = point + stencil @ axes.T
        f = height(around)
        up, down = f[1 : d + 1] - f[0], f[d + 1 : 2 * d + 1] - f[0]
        hessian = np.diag(up + down)
        hessian[j, i] = f[2 * d + 1 :] - f[0] - up[i] - up[j]
        curvatures, vectors = np.linalg.eigh(-hessian / _REACH**2, "L")
        precision = (vectors * abs(curvatures).clip(0.01, 1e4)) @ vectors.T
        inverse = np.linalg.inv(axes)
        curvatures, vectors = np.linalg.eigh(inverse.T @ precision @ inverse)
        gradient = inverse.T @ (up - down) / (2 * _REACH)
        axes = vectors / np.sqrt(curvatures.clip(1, 1e14))
        step = axes @ (axes.T @ gradient)
        along = point + np.outer(_STEPS, step / max(np.linalg.norm(step) / 2, 1))
        tried, heights = np.vstack([around, along]), np.concatenate([f, height(along)])
        point, best = tried[heights.argmax()], heights.max()
        stalled = stalled + 1 if best - f[0] < tolerance else 0
        if stalled > (iteration == 0):
            break
    axes = root @ axes
    return Mode(prior_mean + root @ point, axes @ axes.T, float(best))
