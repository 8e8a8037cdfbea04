"""Infer people and their population together, by expectation propagation.

Importance sampling gives each unit's posterior moments under its current prior. The normal site
that would give the same moments stands in for the unit's likelihood in the hierarchy, which then
hands each unit a better prior (Vehtari and others, 2020).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from inducta.checks import Array
from inducta.errors import InputError
from inducta.modeling.hierarchy import Hierarchy, Sites
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.sampling import Gaussians, Sampler, normalized, quantiles, resample

LEVELS = (0.5, 0.025, 0.975)
MOST_ROUNDS = 12
_KEPT = 64


@dataclass(frozen=True)
class Posterior:
    """What a fit knows, on the latent scale.

    Attributes:
        pooled: Whether the units are conditions, and not participants in a condition.
        person: Each unit's participant.
        level: Each unit's condition.
        draws: By unit, draw and parameter.
        quantiles: By `LEVELS`, unit and parameter.
        sample_sizes: Each unit's effective sample size.
        drift: How far the population moved in the last round, in posterior standard deviations.
        rival_modes: Whether quite different values were found to fit as well.
    """

    hierarchy: Hierarchy
    pooled: bool
    person: np.ndarray
    level: np.ndarray
    draws: Array
    quantiles: Array
    sample_sizes: Array
    drift: float
    rival_modes: bool

    def values(self, person: int, level: int, rng: np.random.Generator) -> Array:
        """Draws for a participant in a condition; from the population for one who is new (−1)."""
        own = self.pooled | (self.person == person)
        for unit in np.flatnonzero(own & (self.level == level)):
            return self.draws[unit]
        mean, covariance = self.hierarchy.newcomer(np.array([level]))
        normal = rng.standard_normal((_KEPT // 2, len(mean))) @ np.linalg.cholesky(covariance).T
        return mean + np.vstack([normal, -normal])


def infer(
    likelihood: Likelihood,
    rng: np.random.Generator,
    *,
    rows: np.ndarray | None = None,
    differ: Sequence[str] | None = None,
    wanted: float = 100,
) -> Posterior:
    """Fit a model with parameters to the answered rows, or to those among the mask `rows`.

    Only the parameters in `differ` (by default all) get a median for each condition. Each unit is
    sampled until its effective sample size is `wanted`.
    """
    cells, parameters = likelihood.cells, likelihood.model.parameters
    chosen = np.flatnonzero(likelihood.answered if rows is None else likelihood.answered & rows)
    if not len(chosen):
        raise InputError(f"There are no responses in the column {likelihood.model.response}.")
    varies = np.array([not parameter.shared for parameter in parameters.values()])
    pooled = not varies.any()
    keys = (cells.conditions.codes if pooled else cells.codes)[chosen]
    order = np.argsort(keys, kind="stable")
    present, starts = np.unique(keys[order], return_index=True)
    units = [
        partial(likelihood.total, likelihood.blocks(part, merge=pooled))
        for part in np.split(chosen[order], starts[1:])
    ]
    person, level = (present, present) if pooled else (cells.person[present], cells.level[present])

    differs = np.array([differ is None or name in differ for name in parameters])
    count = len(cells.conditions.names)
    places = np.arange(len(varies)) * count + np.outer(np.arange(count), differs)
    places = np.unique(places, return_inverse=True)[1].reshape(places.shape)
    hierarchy = Hierarchy(np.unique(person, return_inverse=True)[1], level, places, varies)
    # On a small table, more draws cost next to nothing.
    effort = int(np.clip(4000 // (len(chosen) * len(varies)), 1, 4))
    sampler = Sampler(units, len(varies), rng, effort)
    prior, sizes, drift = _propagate(hierarchy, sampler, effort * wanted)

    weights = sampler.weights(prior)
    kept = np.take_along_axis(sampler.points, resample(weights, _KEPT, rng)[:, None], axis=2).mT
    # The quantiles of n draws lie about 1/(2n) too far inside.
    outward = np.minimum(0.5 / sizes, 0.02)[:, None, None]
    levels = [q + np.sign(q - 0.5) * outward for q in LEVELS]
    ranges = quantiles(sampler.points, weights[:, None], levels)
    rivals = pooled and bool(sampler.rival_modes)
    return Posterior(hierarchy, pooled, person, level, kept, ranges, sizes, drift, rivals)


def _propagate(
    hierarchy: Hierarchy, sampler: Sampler, wanted: float
) -> tuple[Gaussians, Array, float]:
    """Alternate between sampling the units and revising the population, until both settle."""
    prior, drift = hierarchy.cavities(), np.inf
    sampler.add(Gaussians(prior.mean, 0.4 * prior.covariance), np.ones(len(sampler.units), bool))
    matching = _Matching(sampler)
    posterior, sizes = sampler.posterior(prior)
    while True:
        fresh = (sizes >= sampler.enough) & (sampler.rounds > 1)
        sweeps = 2 if np.median(sizes) < wanted else 6
        stragglers = drift < 0.2 and 0 < np.mean(sizes < 0.6 * wanted) < 0.02
        # The first draws only show where each unit lies, and the last few units change little.
        if sampler.rounds == 1 or (stragglers and sampler.rounds < MOST_ROUNDS):
            sweeps = 0
        for _ in range(sweeps):
            before = np.concatenate([hierarchy.mean, np.sqrt(hierarchy.variances).ravel()])
            hierarchy.update(matching.sites(prior, posterior, sizes))
            prior = hierarchy.cavities()
            posterior, sizes = sampler.posterior(prior)
            if (drift := _drift(hierarchy, before)) < 0.05:
                break
        if sampler.rounds >= MOST_ROUNDS or ((sizes >= 0.6 * wanted).all() and drift < 0.2):
            return prior, sizes, drift
        needy = (sizes < wanted) | (sizes.min() >= wanted)
        # Where a new prior has left the old draws behind, the site knows better than they do.
        behind = fresh & (sizes < sampler.enough)
        proposal = sampler.propose(prior, posterior, np.where(behind, np.inf, sizes))
        for own, implied in zip(proposal, matching.implied(prior), strict=True):
            own[behind] = implied[behind]
        sampler.add(proposal, needy)
        posterior, sizes = sampler.posterior(prior)


def _drift(hierarchy: Hierarchy, before: Array) -> float:
    errors = np.ones_like(hierarchy.variances)
    for place, (grid, weights) in hierarchy.grids.items():
        errors[place] = np.sqrt(weights @ (grid - weights @ grid) ** 2) + 1e-12
    now = np.concatenate([hierarchy.mean, np.sqrt(hierarchy.variances).ravel()])
    scale = np.concatenate([np.sqrt(hierarchy.covariance.diagonal()), errors.ravel()])
    return float((abs(now - before) / scale).max())


class _Matching:
    """Turns posterior moments into sites.

    A site is the small difference between a posterior and its prior, which sampling noise would
    swamp. So the same draws also estimate the moments of prior × last site, which are known, and
    their error is subtracted. With a normal likelihood no noise is left at all.
    """

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler
        count, d = len(sampler.units), sampler.d
        self.precision, self.shift = np.zeros((count, d, d)), np.zeros((count, d, 1))
        self.last = Sites(np.zeros((count, d, d)), np.zeros((count, d)), np.zeros((count, d, d)))
        self.sweeps = 0

    def implied(self, prior: Gaussians) -> Gaussians:
        """The posteriors as the sites have them."""
        precision, shift = _natural(prior)
        return _normal(precision + self.last.precision, shift + self.last.shift[..., None])

    def sites(self, prior: Gaussians, posterior: Gaussians, sizes: Array) -> Sites:
        prior_precision, prior_shift = _natural(prior)
        plain, usable = _natural(posterior), sizes >= self.sampler.enough
        last = (prior_precision + self.precision, prior_shift + self.shift)
        exact = usable & (self._misfit(prior) < 0.15) & _close(last, self.implied(prior))
        good = exact | _close(last, posterior)
        precision, shift = _where(good, last, plain)
        known = _normal(precision, shift)
        seen = self.sampler.moments(normalized(self.sampler.log_weights(known)))
        seen_precision, seen_shift = _natural(
            Gaussians(seen.mean, seen.covariance + 1e-6 * known.covariance)
        )
        better = (precision + plain[0] - seen_precision, shift + plain[1] - seen_shift)
        precision, shift = _where(usable & _close(better, known), better, (precision, shift))
        self.precision, self.shift = _where(
            usable, (precision - prior_precision, shift - prior_shift), (self.precision, self.shift)
        )

        # A site may not widen its prior. It keeps the mean, and reports the excess variance.
        mean, root = np.linalg.solve(precision, shift), np.linalg.cholesky(prior.covariance)
        values, vectors = np.linalg.eigh(root.mT @ precision @ root)
        axes = np.linalg.inv(root).mT @ vectors
        site = (axes * (values - 1).clip(0)[:, None]) @ axes.mT
        extra = (1 / values.clip(0.25, 1) - 1) * usable[:, None]
        excess = (axes * extra[:, None]) @ axes.mT
        new = Sites(site, ((prior_precision + site) @ mean - prior_shift)[..., 0], excess)
        # Too few draws give a rough first site, but cannot improve on one.
        changed = usable | (self.sweeps == 0)
        step = min(1, 8 / (self.sweeps + 1))  # Late sweeps are averaged, which calms their noise.
        for old, values in zip(self.last, new, strict=True):
            old[changed] += step * (values - old)[changed]
        self.sweeps += 1
        return self.last

    def _misfit(self, prior: Gaussians) -> Array:
        """The posterior variance of the gap between each log-likelihood and its site."""
        points, weights = self.sampler.points, self.sampler.weights(prior)
        site = np.einsum("ndk,ndk->nk", points, self.shift - self.precision @ points / 2)
        gap = np.where(weights > 1e-12, self.sampler.log_likelihood - site, 0)
        return np.vecdot(weights, (gap - np.vecdot(weights, gap)[:, None]) ** 2)


def _normal(precision: Array, shift: Array) -> Gaussians:
    covariance = np.linalg.inv(precision)
    return Gaussians((covariance @ shift)[..., 0], (covariance + covariance.mT) / 2)


def _natural(normal: Gaussians) -> tuple[Array, Array]:
    precision: np.ndarray = np.linalg.inv(normal.covariance)
    return precision, precision @ normal.mean[..., None]


def _close(natural: tuple[Array, Array], other: Gaussians) -> np.ndarray:
    """Which distributions have about the spread and the place of the `other`."""
    (precision, shift), root = natural, np.linalg.cholesky(other.covariance)
    ratios = np.linalg.eigvalsh(root.mT @ precision @ root)
    gap = root.mT @ (shift - precision @ other.mean[..., None])
    return (ratios[:, 0] > 0.4) & (ratios[:, -1] < 2.5) & ((gap**2).sum(axis=(1, 2)) < 1)


def _where(
    mask: np.ndarray, yes: tuple[Array, Array], no: tuple[Array, Array]
) -> tuple[Array, Array]:
    mask = mask[:, None, None]
    return np.where(mask, yes[0], no[0]), np.where(mask, yes[1], no[1])
