"""Minimise the criterion over covariance matrices, by Newton's method.

Each step is taken in coordinates made for the present Ψ = U diag(d²) U', with d descending:
Λ = U(diag(d) + Δ) for a lower-triangular Δ. Every such Ψ is a covariance matrix, so there are no
bounds; a variance of zero is an ordinary minimum, reached as fast as any other; and a false stop
on the boundary shows as negative curvature, which the next step follows.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from inducta.stats.criterion import Derivatives, Point
from inducta.stats.elimination import Elimination
from inducta.stats.products import LinearModel, LinearProducts

MAX_STEPS = 200
SINGULAR = 1e-4
"""A standard deviation below this share of the residual's counts as zero, as in lme4."""
_TOLERANCE = 1e-10
"""The search ends when a further step predicts less than this decrease in the criterion."""
FAR = 2.0
"""While Newton's step predicts more than this, Fisher scoring is tried first."""
INTERIOR = 1e-4
"""The least variance in a rough guess, since the gradient by Λ vanishes at zero."""
ROUNDING = 1e-5
"""A predicted decrease this small may be lost in rounding, so failing to find it is no failure."""


class Optimum(NamedTuple):
    """Where the search ended. `root' root` is the sampling covariance of Ψ's entries."""

    point: Point
    derivatives: Derivatives
    root: np.ndarray
    converged: bool
    iterations: int


def minimize(model: LinearModel, products: LinearProducts, reml: bool) -> Optimum:
    """Search from a moment estimate, so that the answer depends on the data alone."""
    point = Point(model, products, _moments(model, products), reml, floor=INTERIOR)
    if point.value == math.inf:
        point = Point(model, products, np.eye(model.size), reml)
    best = _descend(point, products, reml, scoring=True)
    if _may_have_local_minima(best.point):
        for variance in (0.01, 1, 30):
            point = Point(model, products, variance * np.eye(model.size), reml)
            if point.value < math.inf:
                other = _descend(point, products, reml, scoring=False)
                best = other if other.point.value < best.point.value - ROUNDING else best
    return best


def _may_have_local_minima(point: Point) -> bool:
    """Whether the data are thin enough for several local minima, and small enough to look."""
    model = point.model
    shapes = [part.grouping.shape for part in model.parts]
    few_rows = model.n < 2 * sum(m * k for m, k in shapes)
    few_levels = any(m < 3 * k for m, k in shapes) and point.sd.min() <= SINGULAR
    return (few_rows or few_levels) and model.q < 300 and model.n < 5_000


def _descend(point: Point, products: LinearProducts, reml: bool, *, scoring: bool) -> Optimum:
    model, iterations = point.model, 0
    derivatives = point.derivatives()
    while True:
        chart = Chart(point, derivatives)
        step, decrease = chart.newton_step()
        if decrease < _TOLERANCE or iterations >= MAX_STEPS:
            break
        if scoring and decrease > FAR:
            trial = Point(model, products, scoring_step(point, derivatives), reml, floor=INTERIOR)
            scoring = trial.value < point.value - FAR
            if scoring:
                point, derivatives, iterations = trial, trial.derivatives(), iterations + 1
                continue
        for _ in range(2 if decrease < ROUNDING else 40):
            trial = Point(model, products, chart.move(step), reml)
            if trial.value < point.value:
                break
            step = step / 3
        else:
            break
        point, derivatives, iterations = trial, trial.derivatives(), iterations + 1
    converged = decrease < ROUNDING and not _noise_free(point, derivatives)
    return Optimum(point, derivatives, chart.covariance_root(), converged, iterations)


def _moments(model: LinearModel, products: LinearProducts) -> np.ndarray:
    """A first Ψ: the spread of each level's own estimates, less what noise would give them."""
    first, within = model.parts[0], products.within
    m, k = first.grouping.shape
    noise = max(within[-1, -1], 1e-12) / max(model.n - m * k, model.n / 10)
    own = (model.level_solver @ products.response.reshape(m, k, 1))[..., 0]
    psi = np.zeros((model.size, model.size))
    psi[:k, :k] = own.T @ own / (m * noise) - model.level_noise
    for part in model.parts[1:]:
        rows = within.diagonal()[part.columns].reshape(part.grouping.shape) + 1
        own = within[-1, part.columns].reshape(rows.shape) / rows
        variances = (own**2 / noise - (rows - 1) / rows**2).mean(axis=0)
        psi[part.effects, part.effects] = np.diag(variances)
    return psi


def scoring_step(point: Elimination, derivatives: Derivatives) -> np.ndarray:
    """Fisher scoring on Ψ itself, which needs one step from anywhere in a balanced design.

    Only the lower triangle of the result is kept up to date, and only that is read.
    """
    psi = point.root @ point.root.T
    _, step, failed = lapack.dposv(derivatives.information, derivatives.gradient)
    if not failed:
        psi[point.model.rows, point.model.columns] -= step
    return psi


def is_identified(model: LinearModel, y: np.ndarray, reml: bool, information: np.ndarray) -> bool:
    """Whether the design can tell all entries of Ψ apart, given the information at the optimum.

    Variances of very different sizes also make that matrix nearly singular, so a doubt is settled
    at Ψ = I.
    """
    values = np.linalg.eigvalsh(information)
    if values[0] < 1e-9 * max(values[-1], 1):
        point = Point(model, model.products(y), np.eye(model.size), reml)
        values = np.linalg.eigvalsh(point.derivatives().information)
    return bool(values[0] >= 1e-11 * max(values[-1], 1))


def _noise_free(point: Point, derivatives: Derivatives) -> bool:
    """Whether the search ran off towards σ = 0, where scaling Ψ up changes nothing any more."""
    if point.sd.max() < 100:
        return False
    psi = (point.root @ point.root.T)[point.model.rows, point.model.columns]
    return point.sigma < 1e-10 or psi @ derivatives.hessian @ psi < 0.01


class Chart:
    """The criterion's quadratic model in the entries of Δ."""

    def __init__(self, point: Elimination, derivatives: Derivatives) -> None:
        self._entries = i, j = point.model.rows, point.model.columns
        self._u, self._d = point.axes, point.sd
        ui, uj = self._u[i], self._u[j]
        self._jacobian = (ui[:, i] * uj[:, j] + ui[:, j] * uj[:, i]) * self._d[j]
        half = (ui.T * derivatives.gradient) @ uj
        second_order = (half + half.T)[i[:, None], i] * (j[:, None] == j)
        hessian = self._jacobian.T @ derivatives.hessian @ self._jacobian + second_order

        # Scales of variance can differ by many orders of magnitude, so each gets its own unit.
        self._unit = np.maximum(self._d[i], 0.1)
        hessian *= self._unit * self._unit[:, None]
        self._curvatures, self._directions, _ = lapack.dsyevd(hessian)
        self._gradient = (derivatives.gradient @ self._jacobian * self._unit) @ self._directions
        self._flat = 1e-10 * max(self._curvatures[-1], 1.0)

    def newton_step(self) -> tuple[np.ndarray, float]:
        """A step downhill, and the decrease that it predicts."""
        step = -self._gradient / np.maximum(np.abs(self._curvatures), self._flat)
        decrease = -0.5 * float(step @ self._gradient)
        if self._curvatures[0] < -100 * self._flat:
            step[0] = math.copysign(max(abs(step[0]), 0.3), step[0])
            decrease -= 0.5 * self._curvatures[0] * step[0] ** 2
        return self._directions @ step * self._unit / max(1.0, np.abs(step).max() / 2), decrease

    def move(self, step: np.ndarray) -> np.ndarray:
        """Ψ after a step."""
        lower = np.diag(self._d)
        lower[self._entries] += step
        root = self._u @ lower
        return root @ root.T

    def covariance_root(self) -> np.ndarray:
        """A root of twice the inverse Hessian, in Ψ. Flat directions carry no uncertainty."""
        curved = np.where(self._curvatures > self._flat, self._curvatures, np.inf)
        return (self._jacobian * self._unit @ self._directions * np.sqrt(2 / curved)).T
