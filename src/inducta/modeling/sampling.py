"""Adaptive importance sampling of many small posteriors at once, one for each unit.

A unit is a participant, or in a pooled fit a condition. Every evaluation of the likelihood is kept
and reweighted as the prior changes (Cornuet, Marin, Mira and Robert, 2012), so that learning the
population costs no further calls to the model.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtri

from inducta.checks import Array
from inducta.modeling.newton import find_modes
from inducta.modeling.units import Units

_DF = 7
"""The degrees of freedom of the t distributions that propose values."""


class Gaussians(NamedTuple):
    """A normal distribution for each unit: means (units, d) and covariances (units, d, d)."""

    mean: Array
    covariance: Array

    def only(self, which: np.ndarray) -> Gaussians:
        return Gaussians(self.mean[which], self.covariance[which])


class Sampler:
    """Draws for each unit, with their log-likelihoods and the density that they came from.

    Attributes:
        points: Latent values, of shape (units, d, draws).
        log_likelihood: By unit and draw; −∞ for the rounds that a unit sat out.
        log_proposal: The log-density of all the unit's proposals together.
        rival_modes: The units for which a second, distant maximum was nearly as high.
    """

    def __init__(
        self,
        units: Units,
        dimensions: int,
        rng: np.random.Generator,
        effort: float = 1,
    ) -> None:
        self.units, self.d, self.rng = units, dimensions, rng
        self.size = int(effort * np.clip(32 * dimensions, 64, 384))
        self.points = np.empty((len(units), dimensions, 0))
        self.log_likelihood = np.empty((len(units), 0))
        self.log_proposal = np.empty((len(units), 0))
        self.rival_modes: set[int] = set()
        self._proposals: list[tuple[Array, Array, Array]] = []
        self._climbs = np.zeros(len(units), int)

    @property
    def rounds(self) -> int:
        return len(self._proposals)

    def only(self, which: np.ndarray) -> Sampler:
        """A copy that goes on with some of the units."""
        part = copy.copy(self)
        part.units = Units([self.units.each[i] for i in which])
        for name in ("points", "log_likelihood", "log_proposal", "_climbs"):
            setattr(part, name, getattr(self, name)[which])
        part._proposals = [(a[which], b[which], c[which]) for a, b, c in self._proposals]
        return part

    def add(self, proposal: Gaussians, active: np.ndarray) -> None:
        """One round: draw from each active unit's proposal, and call its likelihood once."""
        root = np.linalg.cholesky(proposal.covariance)
        uniform = lattice(self.size, self.d + 1, self.rng, len(self.units))
        radii = np.sqrt(_DF / 2 / gammaincinv(_DF / 2, uniform[0, -1]))
        points = proposal.mean[..., None] + root @ (ndtri(uniform[:, :-1]) * radii)
        values = np.full((len(self.units), self.size), -np.inf)
        values[active] = self.units(np.flatnonzero(active), points[active].mT)
        log_scale = np.where(active, -np.log(root.diagonal(0, 1, 2)).sum(axis=1), -np.inf)
        latest = (proposal.mean, np.linalg.inv(root), log_scale)
        self._proposals.append(latest)
        old, new = self.log_proposal, np.full(values.shape, np.inf)
        own = [[part[active] for part in each] for each in self._proposals]
        old[active] = np.logaddexp(old[active], _log_t(self.points[active], *own[-1]))
        new[active] = log_sum(np.stack([_log_t(points[active], *each) for each in own]), axis=0)
        self.log_proposal = np.hstack([old, new])
        self.log_likelihood = np.hstack([self.log_likelihood, values])
        self.points = np.concatenate([self.points, points], axis=2)

    def log_weights(self, prior: Gaussians) -> Array:
        """The log-weights that turn the draws into draws from `prior`."""
        whitening = np.linalg.inv(np.linalg.cholesky(prior.covariance))
        return -0.5 * _distances(self.points, prior.mean, whitening) - self.log_proposal

    def weights(self, prior: Gaussians) -> Array:
        """The posterior weight of each draw."""
        return normalized(self.log_weights(prior) + self.log_likelihood)

    def moments(self, weights: Array) -> Gaussians:
        """The weighted draws' means and covariances."""
        mean = (self.points @ weights[..., None])[..., 0]
        centred = self.points - mean[..., None]
        return Gaussians(mean, (centred * weights[:, None]) @ centred.mT)

    def posterior(self, prior: Gaussians) -> tuple[Gaussians, Array]:
        """Each unit's posterior moments and effective sample size.

        Where the draws are too few to give a covariance, the weights are flattened until they
        are enough. That gives a wider distribution, from which the next round can close in.
        """
        log_weights = self.log_weights(prior) + self.log_likelihood
        weights = normalized(log_weights)
        size = effective_size(weights)
        if (few := size < self.enough).any():
            logs = log_weights[few] - log_weights[few].max(axis=1, keepdims=True)
            low, high = np.full((2, len(logs), 1), [[[-40.0]], [[0.0]]])
            for _ in range(9):
                middle = (low + high) / 2
                flat = effective_size(normalized(logs * np.exp(middle)))[:, None] >= self.enough
                low, high = np.where(flat, middle, low), np.where(flat, high, middle)
            weights[few] = normalized(logs * np.exp(low))
        mean, covariance = self.moments(weights)
        ridge = 1e-10 * covariance.diagonal(0, 1, 2).max(axis=1) + 1e-24
        return Gaussians(mean, covariance + ridge[:, None, None] * np.eye(self.d)), size

    @property
    def enough(self) -> int:
        """The effective sample size from which a covariance can be told."""
        return 3 * self.d + 2

    def propose(self, prior: Gaussians, posterior: Gaussians, size: Array) -> Gaussians:
        """The next proposals. A unit whose draws missed its posterior climbs to the mode."""
        mean, covariance = posterior.mean.copy(), posterior.covariance.copy()
        covariance[size < self.enough] *= 0.4  # Flattened weights overstate the width.
        alone = len(self.units) <= 8
        least = 4 * self.enough if alone and self.rounds == 1 else 1.5 + self.d / 4
        early = alone or self.d > 4 or (np.mean(size < least) > 0.5 and self.units.cheap)
        if early and not alone and self.units.cheap:
            least = self.enough
        lost = np.flatnonzero((size < least) & (self._climbs < 3))
        if len(lost) and self.rounds >= (1 if early else 3):
            mean[lost], covariance[lost] = self.climb(lost, prior, thorough=alone)
        return Gaussians(mean, covariance)

    def climb(self, which: np.ndarray, prior: Gaussians, *, thorough: bool) -> Gaussians:
        """Some units' modes, found from their best draws. A `thorough` search has three starts."""
        prior, points = prior.only(which), self.points[which]
        whitening = np.linalg.inv(np.linalg.cholesky(prior.covariance))
        heights = self.log_likelihood[which] - 0.5 * _distances(points, prior.mean, whitening)
        each = np.arange(len(which))
        starts = heights.argmax(axis=1)[:, None]
        if thorough and not self._climbs[which].all():
            # The second best draw too, and the best on the prior's other side.
            centred = points - prior.mean[..., None]
            side = (centred[each, :, starts[:, 0]][:, None] @ centred)[:, 0]
            other = np.where(side < 0, heights, -np.inf).argmax(axis=1)
            starts = np.column_stack([starts, heights.argsort(axis=1)[:, -2], other])
        self._climbs[which] += 1
        own = each.repeat(starts.shape[1])
        modes = find_modes(
            self.units.roughly,
            which[own],
            points[own, :, starts.ravel()],
            *prior.only(own),
            tolerance=0.05 if thorough else 0.5,
        )
        best = each * starts.shape[1] + modes.heights.reshape(starts.shape).argmax(axis=1)
        gaps = modes.points - modes.points[best[own]]
        widths = modes.covariances + modes.covariances[best[own]]
        distances = np.vecdot(gaps, np.linalg.solve(widths, gaps[..., None])[..., 0])
        rivals = (modes.heights[best[own]] - modes.heights < 3) & (distances > 25)
        self.rival_modes.update(which[own[rivals]].tolist())
        return Gaussians(modes.points[best], modes.covariances[best])

    def converge(self, prior: Gaussians, wanted: float, most_rounds: int) -> Array:
        """Sample under a fixed prior until each effective sample size is `wanted`; return them."""
        if not self.rounds:
            self.add(prior, np.ones(len(self.units), bool))
        while True:
            posterior, size = self.posterior(prior)
            if (size >= wanted).all() or self.rounds >= most_rounds:
                return size
            self.add(self.propose(prior, posterior, size), size < wanted)


def lattice(count: int, dimensions: int, rng: np.random.Generator, copies: int) -> Array:
    """Evenly spread points in the unit cube, shifted at random: (copies, dimensions, count).

    Point k is k·α modulo 1, where α holds the square roots of the primes.
    """
    primes = [n for n in range(2, 8 * dimensions + 2) if all(n % k for k in range(2, n))]
    steps = np.sqrt(primes[:dimensions])[:, None] * np.arange(count)
    return ((steps + rng.random((copies, dimensions, 1))) % 1).clip(1e-9, 1 - 1e-9)


def normalized(log_weights: Array, axis: int = -1) -> Array:
    """Weights that sum to 1. The negligible ones stay above the slow, subnormal numbers."""
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis, keepdims=True), -200))
    return weights / weights.sum(axis, keepdims=True)


def log_sum(logs: Array, axis: int) -> Array:
    """log Σ exp, several times as fast as SciPy's on small arrays."""
    top = logs.max(axis, keepdims=True)
    return np.log(np.exp(np.maximum(logs - top, -200)).sum(axis)) + top.squeeze(axis)


def effective_size(weights: Array) -> Array:
    """Kish's effective sample size of each row of normalized weights."""
    return 1 / np.vecdot(weights, weights)


def quantiles(values: Array, weights: Array, levels: Sequence[Array]) -> Array:
    """Weighted quantiles along the last axis, stacked along a new first one."""
    order = values.argsort(axis=-1)
    values = np.take_along_axis(values, order, -1)
    weights = np.take_along_axis(np.broadcast_to(weights, values.shape), order, -1)
    below = weights.cumsum(axis=-1)
    places = [(below < level).sum(axis=-1, keepdims=True) for level in levels]
    return np.stack([np.take_along_axis(values, place, -1)[..., 0] for place in places])


def resample(weights: Array, count: int, rng: np.random.Generator) -> np.ndarray:
    """The places of `count` draws from each row of weights, by systematic resampling."""
    marks = (rng.permutation(count) + 0.5) / count
    return np.array([row.searchsorted(marks) for row in weights.cumsum(axis=1)])


def _distances(points: Array, mean: Array, whitening: Array) -> Array:
    white = whitening @ (points - mean[..., None])
    return np.einsum("ndk,ndk->nk", white, white)


def _log_t(points: Array, mean: Array, whitening: Array, log_scale: Array) -> Array:
    """The log-density of a multivariate t, apart from a constant."""
    power = (_DF + points.shape[1]) / 2
    return log_scale[:, None] - power * (
        np.log(_DF + _distances(points, mean, whitening)) - math.log(_DF)
    )
