"""One parameter's median, spread and people, by quadrature on its true likelihood.

Normal sites place the population well, but cut its tails short: a small lapse rate, say, fits
nearly as well if it is far smaller for most people and larger for a few. So where the data leave a
parameter uncertain, each person's likelihood of it is traced over a wide range, with their other
parameters integrated out. The median and the spread then have a posterior on a grid.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from inducta.checks import Array
from inducta.modeling.hierarchy import Hierarchy, Sites
from inducta.modeling.sampling import lattice, log_sum, normalized, quantiles
from inducta.modeling.units import Units

_KNOTS = np.linspace(-2.4, 2.4, 13)
"""Where a likelihood is traced: 2·sinh of these many standard deviations from the estimate."""

_FINE = np.linspace(-2.4, 2.4, 193)
_MEDIANS = 2 * np.sinh(np.linspace(-2.4, 2.4, 27))
_SPREADS = 16
_MOST_PEOPLE = 300


class Marginal(NamedTuple):
    """A parameter's posterior, on the latent scale.

    Attributes:
        sds: A grid of standard deviations between people.
        weights: Their probabilities.
        medians: For each place in μ, a grid and its log-density at each standard deviation.
        people: By level of probability and participant, the quantiles of their own value.
    """

    sds: Array
    weights: Array
    medians: dict[int, tuple[Array, Array]]
    people: Array

    def draws(self, place: int, count: int) -> tuple[Array, Array]:
        """Evenly spread joint draws of one median and the standard deviation."""
        grid, logs = self.medians[place]
        fine = np.linspace(grid[0], grid[-1], 600)
        uniform = (np.arange(count) + 0.5) / count
        rows = self.weights.cumsum().searchsorted(uniform)
        medians, levels = np.empty(count), (np.arange(count) + 0.5) * (5**0.5 - 1) / 2 % 1
        for row, density in enumerate(normalized(_cubic(grid, logs, fine))):
            own = rows == row
            medians[own] = np.interp(levels[own], density.cumsum() - density / 2, fine)
        edges = np.linspace(0, 1, len(self.sds) + 1) - 0.5 / len(self.sds)
        edges = self.sds[0] + edges * len(self.sds) * np.ptp(self.sds) / max(len(self.sds) - 1, 1)
        return medians, np.interp(uniform, np.append(0, self.weights.cumsum()), edges).clip(0)


def is_needed(hierarchy: Hierarchy, j: int) -> bool:
    """Whether a parameter is uncertain enough for its tails to matter, and can be taken alone."""
    if hierarchy.slots > 1 or not 1 < len(hierarchy.person) <= _MOST_PEOPLE:
        return False
    places = hierarchy.places[:, j]
    uncertain = hierarchy.covariance[places, places].max() > 0.04**2
    return bool(uncertain and min(_own_share(hierarchy, j, place) for place in places) > 0.25)


def marginal(
    hierarchy: Hierarchy,
    units: Units,
    level: np.ndarray,
    ranges: Array,
    j: int,
    levels: Sequence[float],
    rng: np.random.Generator,
) -> Marginal:
    """The posterior of parameter `j`. `ranges` holds each person's median and 95% interval."""
    centre, scale = ranges[0], np.maximum((ranges[2] - ranges[1]) / 3.92, 1e-6)
    places, sites = hierarchy.places[level], hierarchy.sites
    traced, precision, shift = _trace(
        units, sites, hierarchy.mean[places], hierarchy.variances[0], centre, scale, j, rng
    )
    sds, logs = np.zeros(1), np.zeros(1)
    if (0, j) in hierarchy.grids:
        grid, weights = hierarchy.grids[0, j]
        low, high = np.interp([0.001, 0.999], weights.cumsum(), grid).tolist()
        low, high = max(low - 0.15 * (high - low), 0), high + 0.5 * (high - low)
        sds = low + (high - low) * (np.arange(_SPREADS) + 0.5) / _SPREADS
        logs = -0.5 * sds**2 / hierarchy.spread_prior(0, j)

    # Gauss-Hermite nodes by person, standard deviation, median and node, placed by the sites.
    nodes, shares = np.polynomial.hermite_e.hermegauss(9 if len(sds) > 1 else 1)
    errors = np.sqrt(hierarchy.covariance.diagonal())
    grids = hierarchy.mean[:, None] + errors[:, None] * _MEDIANS
    μ, σ = grids[places[:, j], None, :, None], sds[:, None, None]
    λ, h, c, s = (each[:, None, None, None] for each in (precision, shift, centre, scale))
    shrink = 1 / (1 + λ * σ**2)
    scores = shrink * σ * (h - λ * μ) + np.sqrt(shrink) * nodes
    values = μ + σ * scores
    terms = _look_up(traced, np.arcsinh((values - c) / (2 * s))) - 0.5 * scores**2
    terms += np.log(shares) + 0.5 * (nodes**2 + np.log(shrink))
    each = log_sum(terms, axis=-1)

    medians, given = {}, np.empty_like(each)
    for place in np.unique(hierarchy.places[:, j]).tolist():
        own, grid = places[:, j] == place, grids[place]
        total = each[own].sum(axis=0) - 0.5 * grid**2 / hierarchy.prior_variances[place]
        evidence = log_sum(total + np.log(np.gradient(grid)), axis=1)
        # The other parameters' medians were held still. Flattening gives back their uncertainty.
        total = _own_share(hierarchy, j, place) * (total - total.max(axis=1, keepdims=True))
        medians[place], logs = (grid, total), logs + evidence
        given[own] = normalized(total + np.log(np.gradient(grid)))
    weights = normalized(logs)
    joint = np.exp(terms - each[..., None]) * (given * weights[:, None])[..., None]
    flat = (len(units), -1)
    people = quantiles(values.reshape(flat), joint.reshape(flat), [np.array(q) for q in levels])
    return Marginal(sds, weights, medians, people)


def _own_share(hierarchy: Hierarchy, j: int, place: int) -> float:
    """The share of a median's variance that is left once the other parameters' are known."""
    kept = [place, *np.unique(np.delete(hierarchy.places, j, axis=1))]
    covariance = hierarchy.covariance[np.ix_(kept, kept)]
    return float(1 / (covariance[0, 0] * np.linalg.inv(covariance)[0, 0]))


def _trace(
    units: Units,
    sites: Sites,
    means: Array,
    variances: Array,
    centre: Array,
    scale: Array,
    j: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Each person's log-likelihood of parameter `j` at `_FINE`, and its site's precision and shift.

    The other parameters are sampled as the sites expect them, with the same random numbers at
    every knot, so that the curve is smooth.
    """
    count, d = means.shape
    others = np.sqrt(variances) * (np.arange(d) != j)
    means = means * (np.arange(d) != j)
    # The others' standard scores have, given the value z, the mean `base` − `tilt`·z.
    covariance = np.linalg.inv(np.eye(d) + others[:, None] * sites.precision * others)
    left = sites.shift - (sites.precision @ means[..., None])[..., 0]
    cross = (others * sites.precision[:, j])[..., None]
    base, tilt = covariance @ (others * left)[..., None], covariance @ cross
    precision = (sites.precision[:, j, j] - (cross * tilt).sum(axis=(1, 2))).clip(0)
    shift = left[:, j] - (cross * base).sum(axis=(1, 2))

    normal = np.zeros((count, d, 1))
    if others.any():
        normal = ndtri(lattice(2 + int((others > 0).sum()), d, rng, count)) * (others > 0)[:, None]
        normal = np.concatenate([normal, -normal], axis=2)
    z = centre[:, None] + 2 * scale[:, None] * np.sinh(_KNOTS)
    scores = (base - tilt * z[:, None])[..., None]
    scores = scores + (1.15 * np.linalg.cholesky(covariance) @ normal)[:, :, None]
    points = means[..., None, None] + others[:, None, None] * scores
    points[:, j] = z[..., None]
    logs = units(np.arange(count), points.reshape(count, d, -1).mT)
    logs = logs.reshape(count, len(_KNOTS), -1) - 0.5 * (scores**2).sum(axis=1)
    logs = log_sum(logs + 0.5 * (normal**2).sum(axis=1)[:, None], axis=2)
    logs = np.maximum(logs - logs.max(axis=1, keepdims=True), -1e6)
    return _cubic(np.sinh(_KNOTS), logs, np.sinh(_FINE)), precision, shift


def _cubic(knots: Array, rows: Array, x: Array) -> Array:
    """Interpolate each row by Hermite cubics, which are exact for parabolas and do not ring."""
    steps = np.diff(rows) / np.diff(knots)
    slopes = np.gradient(rows, knots, axis=1, edge_order=2)
    # A cliff on one side must not bend the curve on the other.
    gentler = np.minimum(abs(steps[:, :-1]), abs(steps[:, 1:]))
    limit = (
        3 * gentler + 2 * np.median(abs(steps[:, len(knots) // 2 - 2 :][:, :4]), axis=1)[:, None]
    )
    slopes[:, 1:-1] = slopes[:, 1:-1].clip(-limit, limit)
    slopes[:, [0, -1]] = 2 * steps[:, [0, -1]] - slopes[:, [1, -2]]
    k = (knots.searchsorted(x) - 1).clip(0, len(knots) - 2)
    width = knots[k + 1] - knots[k]
    t = (x - knots[k]) / width
    bend = (1 - t) * (slopes[:, k] - steps[:, k]) - t * (slopes[:, k + 1] - steps[:, k])
    return rows[:, k] + width * t * (steps[:, k] + (1 - t) * bend)


def _look_up(table: Array, t: Array) -> Array:
    """Each person's row at `t`, which is on the scale of `_FINE`. Past the ends it stays level."""
    place = ((t - _FINE[0]) / (_FINE[1] - _FINE[0])).clip(0, len(_FINE) - 1.001)
    below = place.astype(np.intp)
    place -= below
    below += np.arange(0, table.size, len(_FINE))[:, None, None, None]
    low = table.take(below)
    return low + place * (table.take(below + 1) - low)
