"""The error of a learner whose kernel, noise or mean is not that of the true process."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.cholesky import blocks, whiten
from inducta.functions.dense import TOLERANCE, Dense
from inducta.functions.gp import GP
from inducta.functions.posterior import mean_at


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
        """Σ weight·E(f − f̂)² at a row of `probes`, given the first n of a row of `designs`."""
        belief = Dense(self.learner.kernel, self.learner.noise_variance)
        out = np.empty((len(designs), designs.shape[1] + 1))
        for k, (x, nodes) in enumerate(zip(designs, probes, strict=True)):
            (root,) = belief.nested_roots(x[None])
            out[k] = self._errors(root, x, nodes, weights)
            if belief.lacks_noise(x):
                (raised,) = belief.nested_roots(x[None], floors=2)
                hidden = (raised.diagonal() > 1.005 * root.diagonal()).any()
                change = np.abs(self._errors(raised, x, nodes, weights) - out[k])
                if hidden or (change > TOLERANCE * np.maximum(out[k], out[k, 0])).any():
                    raise InputError(
                        "The learner's covariance is numerically singular at these inputs, so its "
                        "error is not defined. Raise the learner's noise_variance."
                    )
        return np.maximum(out[:, np.ravel(sizes)], 0)

    def _errors(self, root: Array, x: Array, nodes: Array, weights: Array) -> Array:
        """The error after 0, 1, 2, … of the points.

        With the learner's K = RRᵀ, f̂ = Σ vᵢwᵢ for v = R⁻¹k and w = R⁻¹y, and point i adds one
        term. So the changes of the error, point by point, come from one factor.
        """
        gp, learner, changes = self.gp, self.learner, np.zeros(len(x) + 1)
        data = true_covariance(gp, learner, x, x) + gp.noise_variance * np.eye(len(x))
        moments = whiten(root, whiten(root, data).T)
        changes[0] = (gp.kernel.diagonal(nodes) + _offset(gp, learner, nodes) ** 2) @ weights
        for block in blocks(len(nodes), len(x)):
            v = whiten(root, learner.kernel(nodes[block], x).T)
            truth = whiten(root, true_covariance(gp, learner, nodes[block], x).T)
            pairs = np.tril(moments * ((v * weights[block]) @ v.T))
            changes[1:] += 2 * (pairs.sum(axis=1) - (v * truth) @ weights[block])
            changes[1:] -= pairs.diagonal()
        return changes.cumsum()


def errors_of_learners(
    gps: Sequence[GP], learners: Sequence[GP], x: Array, nodes: Array, weights: Array
) -> Array:
    """Σ weight·E(f − f̂)² after `x`: a row for each noisy learner, a column for each true GP.

    A learner predicts wᵀy. With zero means, its error is k(x′, x′) − 2 wᵀk(x, x′) + wᵀ(K + σ²I)w
    under the true kernel, so its weights w serve every GP.
    """
    n, both = len(x), np.concatenate([x, nodes])
    believed = np.array([learner.kernel(x, both) for learner in learners])
    noise = np.multiply.outer([learner.noise_variance for learner in learners], np.eye(n))
    w = np.linalg.inv(believed[..., :n] + noise) @ believed[..., n:]
    weighted = w * weights
    pairs, errors = weighted @ w.mT, np.empty((len(learners), len(gps)))
    for j, gp in enumerate(gps):
        true = gp.kernel(x, both)
        errors[:, j] = (
            gp.kernel.diagonal(nodes) @ weights
            - 2 * np.tensordot(weighted, true[:, n:])
            + np.tensordot(pairs, true[:, :n] + gp.noise_variance * np.eye(n))
        )
    return np.maximum(errors, 0)
