"""The population, given a normal approximation (a *site*) of each unit's likelihood.

On the latent scale, participant i has in condition c the values

    z = μ[c] + u[i] + e[i, c],    u ~ N(0, diag σ²),    e ~ N(0, diag τ²).

With normal sites this is a linear mixed model, so μ, u and e integrate out exactly, and each
standard deviation has a posterior on a grid. A shared parameter has σ = τ = 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inducta.checks import Array
from inducta.modeling.sampling import Gaussians, normalized

_SPREAD_PRIOR = 0.6
"""The scale of the half-normal prior on σ and τ."""

_TAILS = 3
"""Priors widen when the data lie far out, as t distributions of these degrees of freedom would."""


class Sites(NamedTuple):
    """Each unit's log-likelihood, approximated as shift·z − z·precision·z / 2.

    `excess` is the upward curvature that a normal site cannot hold. It is evidence that people
    differ, and against certainty about the medians, so it still counts toward both.
    """

    precision: Array
    shift: Array
    excess: Array


class Hierarchy:
    """The population's posterior, updated in place.

    Args:
        person: Each unit's participant, numbered from 0 in ascending order.
        level: Each unit's condition.
        places: By condition and parameter, the place of its median in the vector μ.
        varies: Which parameters differ between people.

    Attributes:
        mean: The posterior mean of μ.
        covariance: Its covariance.
        variances: The posterior means of σ² (first row) and τ² (second row).
        grids: For each (row, parameter) that can vary, standard deviations and their weights.
        sites: Those of the last update.
    """

    def __init__(
        self, person: np.ndarray, level: np.ndarray, places: np.ndarray, varies: np.ndarray
    ) -> None:
        self.person, self.places, self.d = person, places, len(varies)
        self.slot = np.arange(len(person)) - np.searchsorted(person, person)
        self.slots, size = int(self.slot.max()) + 1, int(places.max()) + 1
        design = np.zeros((person.max() + 1, self.slots, self.d, size))
        design[person, self.slot] = np.eye(size)[places[level]]
        self._design = design.reshape(len(design), -1, size)
        differs = (places != places[0]).any(axis=0)
        free = np.stack([varies, varies & differs & (self.slots > 1)])
        self.variances = np.where(free, [[0.2], [0.05]], 0.0)
        self.grids = {(int(r), int(j)): (np.zeros(1), np.ones(1)) for r, j in np.argwhere(free)}
        self.mean, self.covariance = np.zeros(size), np.eye(size)
        self.prior_variances, self._excess = np.ones(size), np.zeros((size, size))
        self._precision = np.zeros((len(design), self.slots * self.d, self.slots * self.d))
        self._shift = np.zeros((len(design), self.slots * self.d, 1))

    def random_covariance(self, variances: Array, slots: int) -> Array:
        """The covariance of u + e over one participant's conditions."""
        between = np.tile(np.diag(variances[0]), (slots, slots))
        return between + np.diag(np.tile(variances[1], slots))

    def update(self, sites: Sites) -> None:
        """Revise each standard deviation in turn, and then the medians."""
        count, self.sites = len(self._design), sites
        blocks = self._precision.reshape(count, self.slots, self.d, self.slots, self.d)
        blocks[self.person, self.slot, :, self.slot] = sites.precision
        self._shift.reshape(count, self.slots, self.d)[self.person, self.slot] = sites.shift
        excess = sites.excess.sum(axis=0).diagonal()
        own = self._design.reshape(count, self.slots, self.d, -1)[self.person, self.slot]
        self._excess = (own.mT @ sites.excess @ own).sum(axis=0)
        for row, j in self.grids:
            grid, weights = self.grids[row, j] = self._spread(row, j, excess[j])
            self.variances[row, j] = min(weights @ grid**2, 9 * self.variances[row, j])
        self.mean, self.covariance = self.medians(self.variances)
        far = (_TAILS + self.mean**2 + self.covariance.diagonal()) / (_TAILS + 1)
        self.prior_variances = np.maximum(far, 1)

    def medians(self, variances: Array) -> tuple[Array, Array]:
        """The mean and covariance of μ, given the variances."""
        form = self._quadratic_form(self._integrated(variances)[1])
        root = np.linalg.inv(np.linalg.cholesky(form[:-1, :-1])).T
        mean = -root @ (root.T @ form[:-1, -1])
        if self.grids:
            # Take back the precision that the sites overstate, but no more than two thirds.
            overstated, vectors = np.linalg.eigh(root.T @ self._excess @ root)
            root = root @ vectors / np.sqrt(1 - overstated.clip(0, 2 / 3))
        return mean, root @ root.T

    def cavities(self) -> Gaussians:
        """Each unit's prior: what the population and all other units say about its values."""
        random = self.random_covariance(self.variances, self.slots)
        shrink = np.linalg.inv(np.eye(len(random)) + random @ self._precision)
        gain = shrink @ self._design
        mean = gain @ self.mean + (shrink @ (random @ self._shift))[..., 0]
        covariance = shrink @ random + gain @ self.covariance @ gain.mT
        shape, own = (len(mean), self.slots, self.d), (self.person, self.slot)
        block = (self.person, self.slot, slice(None), self.slot)
        precision = np.linalg.inv(covariance.reshape(*shape, *shape[1:])[block])
        shift = precision @ mean.reshape(shape)[own][..., None]
        shift -= self._shift.reshape(*shape, 1)[own]
        values, vectors = np.linalg.eigh(
            precision - self._precision.reshape(*shape, *shape[1:])[block]
        )
        least = 0.5 / (self.prior_variances.max() + self.variances.sum(axis=0).max())
        covariance = (vectors / values.clip(least)[:, None]) @ vectors.mT
        return Gaussians((covariance @ shift)[..., 0], covariance)

    def spread_prior(self, row: int, j: int) -> float:
        """The squared scale of a standard deviation's half-normal prior."""
        usual = _SPREAD_PRIOR**2
        return max(usual, (_TAILS * usual + self.variances[row, j]) / (_TAILS + 1))

    def newcomer(self, levels: np.ndarray) -> tuple[Array, Array]:
        """The mean and covariance of a new participant's values in some conditions, end to end."""
        places = self.places[levels].ravel()
        random = self.random_covariance(self.variances, len(levels))
        return self.mean[places], self.covariance[np.ix_(places, places)] + random

    def mixture(self, count: int, rng: np.random.Generator) -> Gaussians:
        """The distribution of μ at each of `count` draws of the standard deviations."""
        sds = np.zeros((count, 2, self.d))
        for (row, j), (grid, weights) in self.grids.items():
            levels = (rng.permutation(count) + 0.5) / count
            sds[:, row, j] = np.interp(levels, weights.cumsum() - weights / 2, grid)
        means, covariances = zip(*(self.medians(sd**2) for sd in sds), strict=True)
        return Gaussians(np.array(means), np.array(covariances))

    def _integrated(self, variances: Array) -> tuple[Array, Array]:
        """With u and e integrated out: each person's precision Λ, and [ΛX, −shift]."""
        random = self.random_covariance(variances, self.slots)
        both = np.concatenate([self._precision, self._shift], axis=2)
        both = np.linalg.solve(np.eye(len(random)) + self._precision @ random, both)
        precision = both[..., :-1]
        return precision, np.concatenate([precision @ self._design, -both[..., -1:]], axis=2)

    def _quadratic_form(self, loadings: Array) -> Array:
        """T such that μ has the log-density −[μ, 1]·T·[μ, 1] / 2."""
        size = len(self.mean)
        form = np.zeros((size + 1, size + 1))
        form[:-1] = self._design.reshape(-1, size).T @ loadings.reshape(-1, size + 1)
        form[-1] = form[:, -1]
        form[range(size), range(size)] += 1 / self.prior_variances
        return form

    def _spread(self, row: int, j: int, excess: float) -> tuple[Array, Array]:
        """The posterior of one standard deviation, with the others at their means."""
        others, now = self.variances.copy(), self.variances[row, j]
        others[row, j] = 0
        precision, loadings = self._integrated(others)
        form = self._quadratic_form(loadings)
        own, vectors = precision[:, j :: self.d, j :: self.d], loadings[:, j :: self.d]
        if row == 0:
            λ, vectors = own.sum(axis=(1, 2)), vectors.sum(axis=1)
        else:
            λ, rotation = np.linalg.eigh(own)
            λ, vectors = λ.ravel(), (rotation.mT @ vectors).reshape(-1, len(form))
        λ = λ.clip(0)
        scale = self.spread_prior(row, j)
        width = now + self.covariance.diagonal()[self.places[:, j]].mean()

        # A site that is nearly linear would promise endless gains from a wider population. Real
        # likelihoods level off, so above the present variance no site gains more than 2 nats.
        shrink = 1 / (1 + now * λ)
        slope = shrink * (vectors @ np.append(self.mean, 1))
        levelled = np.maximum(shrink * λ, slope**2 / 4)

        def log_density(sd: Array) -> Array:
            variance = sd[:, None] ** 2
            more = (variance - now).clip(0)
            above = now * shrink + shrink**2 * more / (1 + more * levelled)
            gain = np.where(variance > now, above, variance / (1 + variance * λ))
            forms = form - (vectors.T * gain[:, None]) @ vectors
            inner, edge = forms[:, :-1, :-1], forms[:, :-1, -1:]
            square = forms[:, -1, -1] - (edge.mT @ np.linalg.solve(inner, edge))[:, 0, 0]
            volume = np.linalg.slogdet(inner)[1] + np.log1p(variance * λ).sum(axis=1)
            # This term has the slope of the missing curvature here, and levels off above.
            missing = excess * (now + width) ** 2 / (sd**2 + width)
            return -0.5 * (square + volume + missing + sd**2 / scale)

        coarse = np.sqrt(scale) * np.geomspace(1e-5, 4.5, 40)
        heights = log_density(coarse)
        likely = np.flatnonzero(heights >= heights.max() - 10)
        low = coarse[likely[0] - 1] if likely[0] else 0.0
        high = coarse[min(likely[-1] + 1, len(coarse) - 1)]
        grid = low + (high - low) * (np.arange(48) + 0.5) / 48
        return grid, normalized(log_density(grid))
