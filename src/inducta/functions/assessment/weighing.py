"""The posterior over Matérn order, length scales and noise, beside a model with no signal.

y = μ + s (f + √r ε), with f a Matérn function of unit variance. μ (flat prior) and s (prior 1/s)
are integrated out exactly, so the units of y change nothing. The length scales and r are mapped to
coordinates z with a standard normal prior, and integrated by importance sampling: from the prior,
and from a Student t around each order's peak.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from inducta.functions.assessment.evidence import Evidence, Terms
from inducta.functions.newton import Peak, maximize
from inducta.threads import one_thread

ORDERS = (1, 2, 3)
NO_SIGNAL = 0
_NO_SIGNAL_PRIOR = 0.25
_LEAST_RATIO = 1e-10
_HOPELESS = 25.0
_T_DOF = 6


class Limits(NamedTuple):
    """The bounds of the log-uniform prior on each input's length scale."""

    shortest: np.ndarray
    longest: np.ndarray


@dataclass(frozen=True)
class Models:
    """Weighted models, one a row. Order 0 has no signal.

    Given its kernel, a model's s² has the estimate `scale`, and its μ is normal about `mean` with
    variance s² `mean_variance`.
    """

    order: np.ndarray
    length_scale: np.ndarray
    ratio: np.ndarray
    scale: np.ndarray
    mean: np.ndarray
    mean_variance: np.ndarray
    weight: np.ndarray

    @property
    def noise(self) -> np.ndarray:
        """σ², without the floor that only keeps the arithmetic stable."""
        return self.scale * (self.ratio - _LEAST_RATIO)

    def take(self, which: np.ndarray | slice, weight: np.ndarray | None = None) -> Models:
        """Some of the models, equally weighted unless `weight` is given."""
        rows = [getattr(self, field.name)[which] for field in fields(self)][:-1]
        weight = np.ones(len(rows[0])) if weight is None else weight
        return Models(*rows, weight / weight.sum())  # type: ignore[call-arg]

    def quantiles(self, count: int) -> np.ndarray:
        """The rows of `count` equally probable models, with similar ones side by side."""
        kind = np.round(2 * np.log(self.length_scale).mean(axis=1))
        by_kind = np.lexsort([self.ratio, kind, self.order])
        shares = (np.arange(count) + 0.5) / count
        return by_kind[np.searchsorted(np.cumsum(self.weight[by_kind]), shares)]


class Weighing(NamedTuple):
    """The models, and each order's peak, from which a fit to similar data can start."""

    models: Models
    peaks: dict[int, np.ndarray]


@one_thread()
def weigh(x: np.ndarray, y: np.ndarray, limits: Limits, like: Weighing | None = None) -> Weighing:
    """The posterior for sorted, unit-free data."""
    n, d = len(y), len(limits.shortest)
    centre = y.mean()
    y = y - centre
    evidence = Evidence(x, y)
    count = int(np.clip(4e6 // evidence.cost, 16, 160))
    lean = count < 64
    scan = _normal_points(count * (1 if lean else d), d + 1)

    def terms(order: int, z: np.ndarray) -> Terms:
        return evidence(order, *_parameters(z, limits))

    def height(order: int, z: np.ndarray) -> np.ndarray:
        return terms(order, z).marginal() + _log_normal(z)

    scans: dict[int, Terms] = {}
    peaks: dict[int, Peak] = {}
    for order in ORDERS:
        if lean and like is not None:
            start = like.peaks[order]
        else:
            scans[order] = terms(order, scan)
            start = scan[np.argmax(scans[order].marginal() + _log_normal(scan))]
        exact = partial(_derivatives, evidence, order, limits) if d > 1 else None
        peaks[order] = maximize(partial(height, order), start, tolerance=0.05, derivatives=exact)

    flat = Terms.of_noise(y)
    top = max(flat.marginal()[0], *(peak.value for peak in peaks.values()))
    parts = [_part(NO_SIGNAL, np.ones((1, d)), np.ones(1), flat, np.log(_NO_SIGNAL_PRIOR))]
    for order, peak in peaks.items():
        if peak.value < top - _HOPELESS:
            continue
        root = peak.directions / np.sqrt(np.maximum(peak.curvature, 1.0))
        z = peak.point + _student_points(len(scan), d + 1) @ root.T
        found = terms(order, z)
        if not lean:
            z, found = np.vstack([z, scan]), found.join(scans[order])
        proposal = _log_student(np.linalg.solve(root, (z - peak.point).T).T)
        proposal -= np.linalg.slogdet(root)[1]
        if not lean:
            proposal = np.logaddexp(proposal, _log_normal(z))
        prior = np.log((1 - _NO_SIGNAL_PRIOR) / len(ORDERS) / len(scan))
        parts.append(
            _part(order, *_parameters(z, limits), found, prior + _log_normal(z) - proposal)
        )

    *columns, log_weight = (np.concatenate(column) for column in zip(*parts, strict=True))
    weight = special.softmax(log_weight)
    keep = weight > 1e-7 / n
    models = Models(*columns, weight).take(keep, weight[keep])  # type: ignore[call-arg]
    return Weighing(
        replace(models, mean=models.mean + centre),
        {order: peak.point for order, peak in peaks.items()},
    )


def _parameters(z: np.ndarray, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
    """Length scales and noise ratios.

    The ratio's prior has its median near 1/4, and a long tail of 5% below 1/1000 for exact data.
    """
    shortest, longest = limits
    length_scale = shortest * (longest / shortest) ** special.ndtr(z[:, :-1])
    w = z[:, -1].clip(-6, 20)
    return length_scale, _LEAST_RATIO + np.exp(-1.3 + 1.4 * w - 0.05 * np.exp(-2.5 * w))


def _derivatives(
    evidence: Evidence, order: int, limits: Limits, z: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The evidence's derivatives carried over to z, with the prior's."""
    h = 1e-3
    length_scale, ratio = _parameters(z + np.array([[0], [h], [-h]]), limits)
    here, up, down = np.log(np.column_stack([length_scale, ratio]))
    slope, bend = (up - down) / (2 * h), (up - 2 * here + down) / h**2
    value, gradient, information = evidence.derivatives(order, length_scale[:1], ratio[:1])
    curvature = information * np.outer(slope, slope) + np.diag(1 + (-gradient * bend).clip(0))
    return value + _log_normal(z[None])[0], gradient * slope - z, curvature


def _part(
    order: int, length_scale: np.ndarray, ratio: np.ndarray, terms: Terms, shift: np.ndarray
) -> tuple[np.ndarray, ...]:
    orders = np.full(len(ratio), order)
    scale = terms.residual / (terms.n - 1)
    return orders, length_scale, ratio, scale, terms.mean, 1 / terms.ones, terms.marginal() + shift


def _log_normal(z: np.ndarray) -> np.ndarray:
    return -0.5 * (z * z).sum(axis=1) - 0.5 * z.shape[1] * np.log(2 * np.pi)


def _log_student(t: np.ndarray) -> np.ndarray:
    p, v = t.shape[1], _T_DOF
    constant = special.gammaln((v + p) / 2) - special.gammaln(v / 2) - p / 2 * np.log(v * np.pi)
    return constant - (v + p) / 2 * np.log1p((t * t).sum(axis=1) / v)


@cache
def even_points(count: int, p: int) -> np.ndarray:
    """Points spread evenly through the unit cube: multiples of a generalised golden ratio."""
    golden = 2.0
    for _ in range(60):
        golden = (1 + golden) ** (1 / (p + 1))
    return (0.5 + np.outer(np.arange(1, count + 1), golden ** -np.arange(1.0, p + 1))) % 1


@cache
def _normal_points(count: int, p: int) -> np.ndarray:
    return special.ndtri(even_points(count, p))


@cache
def _student_points(count: int, p: int) -> np.ndarray:
    u = even_points(count, p + 1)
    return special.ndtri(u[:, :p]) / np.sqrt(special.chdtri(_T_DOF, u[:, p:]) / _T_DOF)
