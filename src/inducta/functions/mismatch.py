"""The error of a learner whose kernel, noise or mean is not that of the true process."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.dense import LEAST_PIVOT, Dense, blocks, whiten
from inducta.functions.gp import GP, mean_at


def _offset(gp: GP, learner: GP, x: Array) -> Array:
    return np.zeros(len(x)) + mean_at(gp, x) - mean_at(learner, x)


def true_covariance(gp: GP, learner: GP, a: Array, b: Array) -> Array:
    """The second moments of the true function about the learner's mean."""
    matrix = gp.kernel(a, b)
    if gp.mean != learner.mean:
        matrix += np.outer(_offset(gp, learner, a), _offset(gp, learner, b))
    return matrix


@dataclass(frozen=True)
class Mismatched:
    """Data come from `gp`, and `learner` predicts."""

    gp: GP
    learner: GP

    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array:
        """Σ weight·E(f − f̂)² at a row of `probes`, given the first n of a row of `designs`.

        With the learner's K = RRᵀ, f̂ = Σ vᵢwᵢ for v = R⁻¹k and w = R⁻¹y, and point i adds one
        term. So the changes of the error, point by point, come from one factor.
        """
        gp, learner = self.gp, self.learner
        belief = Dense(learner.kernel, learner.noise_variance)
        out = np.zeros((len(designs), designs.shape[1] + 1))
        for changes, x, nodes in zip(out, designs, probes, strict=True):
            (root,) = belief.nested_roots(x[None])
            singular = (root.diagonal() ** 2 < LEAST_PIVOT * learner.kernel.diagonal(x)).any()
            if singular or belief.resolved(x) < len(x):
                raise InputError(
                    "The learner's covariance is numerically singular at these inputs, so its "
                    "error is not defined. Raise the learner's noise_variance."
                )
            data = true_covariance(gp, learner, x, x) + gp.noise_variance * np.eye(len(x))
            moments = whiten(root, whiten(root, data).T)
            changes[0] = (gp.kernel.diagonal(nodes) + _offset(gp, learner, nodes) ** 2) @ weights
            for block in blocks(len(nodes), len(x)):
                v = whiten(root, learner.kernel(nodes[block], x).T)
                truth = whiten(root, true_covariance(gp, learner, nodes[block], x).T)
                pairs = np.tril(moments * ((v * weights[block]) @ v.T))
                changes[1:] += 2 * (pairs.sum(axis=1) - (v * truth) @ weights[block])
                changes[1:] -= pairs.diagonal()
        return np.maximum(out.cumsum(axis=1)[:, np.ravel(sizes)], 0)
