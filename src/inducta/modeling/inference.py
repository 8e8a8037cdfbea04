"""Infer people and their population together, by expectation propagation.

Importance sampling gives each unit's posterior moments under its current prior. The normal site
that would give the same moments stands in for the unit's likelihood in the hierarchy, which then
hands each unit a better prior (Vehtari and others, 2020).
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inducta.checks import Array
from inducta.errors import InputError
from inducta.modeling.data import split
from inducta.modeling.hierarchy import Hierarchy, Sites
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.marginals import Marginal, is_needed, marginal
from inducta.modeling.mirrors import mirrored
from inducta.modeling.sampling import Gaussians, Sampler, normalized, quantiles, resample
from inducta.modeling.units import BlockUnits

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
        mirrored: The parameters in which a mirror image of the solution differs from it.
        marginals: The more exact posteriors of the parameters that needed one.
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
    mirrored: list[str]
    marginals: dict[int, Marginal]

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
    intervals: bool = True,
) -> Posterior:
    """Fit a model with parameters to the answered rows, or to those among the mask `rows`.

    Only the parameters in `differ` (by default all) get a median for each condition. Each unit is
    sampled until its effective sample size is `wanted`. Without `intervals`, the fit only serves
    to predict, so tails and mirror images are not looked into.
    """
    cells, parameters = likelihood.cells, likelihood.model.parameters
    chosen = np.flatnonzero(likelihood.answered if rows is None else likelihood.answered & rows)
    if not len(chosen):
        raise InputError(f"There are no responses in the column {likelihood.model.response}.")
    varies = np.array([not parameter.shared for parameter in parameters.values()])
    pooled = not varies.any()
    present, parts = split(chosen, (cells.conditions.codes if pooled else cells.codes)[chosen])
    units = BlockUnits(likelihood, [likelihood.blocks(part, merge=pooled) for part in parts])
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

    kept, ranges = _summaries(sampler, prior, sizes)
    # The last few units change the population little, so they go on by themselves.
    if len(late := np.flatnonzero(sizes < 0.6 * effort * wanted)) and sampler.rounds < MOST_ROUNDS:
        rest = sampler.only(late)
        sizes[late] = rest.converge(prior.only(late), 0.6 * effort * wanted, MOST_ROUNDS)
        kept[late], ranges[:, late] = _summaries(rest, prior.only(late), sizes[late])
    rivals = pooled and bool(sampler.rival_modes)
    mirror, exact = [], {}
    if intervals:
        with contextlib.suppress(InputError):  # The model may be undefined at a mirror image.
            mirror = mirrored(likelihood.model, units, kept[:, 0])
    for j in range(len(varies)):
        if intervals and not pooled and is_needed(hierarchy, j):
            exact[j] = marginal(hierarchy, units, level, ranges[..., j], j, LEVELS, rng)
    for j in filter(varies.__getitem__, exact):
        hierarchy.grids[0, j], ranges[..., j] = exact[j][:2], exact[j].people
    return Posterior(
        hierarchy, pooled, person, level, kept, ranges, sizes, drift, rivals, mirror, exact
    )


def best_values(likelihood: Likelihood, rng: np.random.Generator, rows: np.ndarray) -> Array | None:
    """A pooled model's most probable latent values in each condition, if nothing more is needed.

    With a thousand responses for each parameter, they predict as the whole posterior would, to
    about 0.0001 nats a response. With fewer, or far from the prior, the answer is None.
    """
    parameters, chosen = likelihood.model.parameters, np.flatnonzero(likelihood.answered & rows)
    levels, d = likelihood.cells.conditions, len(parameters)
    responses = np.bincount(levels.codes[chosen], likelihood.totals[chosen], len(levels.names))
    if responses.min() < 1000 * d or not all(each.shared for each in parameters.values()):
        return None
    parts = split(chosen, levels.codes[chosen])[1]
    units = BlockUnits(likelihood, [likelihood.blocks(part, merge=True) for part in parts])
    prior = Gaussians(np.zeros((len(units), d)), np.tile(np.eye(d), (len(units), 1, 1)))
    sampler = Sampler(units, d, rng, 0.5 if d <= 3 else 1)
    sampler.add(Gaussians(prior.mean, 0.4 * prior.covariance), np.ones(len(units), bool))
    best = sampler.climb(np.arange(len(units)), prior, thorough=d > 3).mean
    return best if abs(best).max() < 4 else None


def _summaries(sampler: Sampler, prior: Gaussians, sizes: Array) -> tuple[Array, Array]:
    """Each unit's equally weighted draws, and its quantiles."""
    weights = sampler.weights(prior)
    kept = np.take_along_axis(sampler.points, resample(weights, _KEPT, sampler.rng)[:, None], 2).mT
    # The quantiles of n draws lie about 1/(2n) too far inside.
    outward = np.minimum(0.5 / sizes, 0.02)[:, None, None]
    levels = [q + np.sign(q - 0.5) * outward for q in LEVELS]
    return kept, quantiles(sampler.points, weights[:, None], levels)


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
        sweeps = 2 if np.median(sizes) < 0.6 * wanted else 6
        if sampler.rounds == 1:  # The first draws only show where each unit lies.
            sweeps = 0
        for _ in range(sweeps):
            before = np.concatenate([hierarchy.mean, np.sqrt(hierarchy.variances).ravel()])
            hierarchy.update(matching.sites(prior, posterior, sizes))
            prior = hierarchy.cavities()
            posterior, sizes = sampler.posterior(prior)
            if (drift := _drift(hierarchy, before)) < 0.05:
                break
        sampled = np.mean(sizes < 0.6 * wanted) < 0.08 and np.mean(sizes < sampler.enough) < 0.01
        if sampler.rounds >= MOST_ROUNDS or (sampled and drift < 0.2):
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
        self.sweeps, self.widths = 0, np.ones((count, d))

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
        # An excess is relative to the prior that showed it. Left as it was, it would drive a
        # widening population wider without end.
        widths = np.sqrt(prior.covariance.diagonal(0, 1, 2))
        ratio, self.widths = self.widths / widths, widths
        self.last.excess[:] *= ratio[:, :, None] * ratio[:, None]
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
