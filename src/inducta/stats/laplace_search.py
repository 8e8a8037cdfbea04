"""Minimise Laplace's criterion over Ψ and β, by Newton's method.

β is profiled out of each quadratic model, so Ψ takes the same steps as in a linear model. The
Hessian of the log-determinant L is small beside the rest. The search estimates it from its own
steps, and takes it from differences of the gradient only at the end, or when progress is slow.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from inducta.errors import InputError
from inducta.stats.criterion import Derivatives
from inducta.stats.families import Family
from inducta.stats.laplace import EXACT_MODE, GeneralizedModel, Mode
from inducta.stats.search import FAR, INTERIOR, MAX_STEPS, ROUNDING, Chart, scoring_step

_TOLERANCE = 1e-7
"""The search ends when a further step predicts less than this decrease in the criterion."""
_PATIENCE = 10
"""Steps after which the estimate of L's Hessian is replaced by differences."""


class Optimum(NamedTuple):
    """Where the search ended, and the sampling covariance of β there."""

    point: Mode
    covariance: np.ndarray
    converged: bool
    iterations: int


class _Quadratic:
    """The criterion's quadratic model, with β at its best for each Ψ."""

    def __init__(self, point: Mode, determinant_hessian: np.ndarray) -> None:
        self.point, count = point, len(point.model.rows)
        hessian, gradient = point.hessian(determinant_hessian), point.gradient
        values, vectors = np.linalg.eigh(hessian[count:, count:])
        least = 1e-14 * max(values.max(initial=0), 1)
        self.convex = values.min(initial=0) > -1e-4
        self._inverse = vectors / np.maximum(np.abs(values), least) @ vectors.T
        self._beta_step = -self._inverse @ gradient[count:]
        self._beta_by_psi = -self._inverse @ hessian[count:, :count]
        across = hessian[:count, count:]
        self.profiled = Derivatives(
            gradient[:count] + across @ self._beta_step,
            hessian[:count, :count] + across @ self._beta_by_psi,
            point.information,
        )
        self.chart = Chart(point, self.profiled)
        self.step, decrease = self.chart.newton_step()
        self.decrease = decrease - float(gradient[count:] @ self._beta_step) / 2

    def trial(self, psi: np.ndarray, share: float = 1.0, floor: float = 0.0) -> Mode:
        """The point at Ψ, with a share of β's own step."""
        point, model = self.point, self.point.model
        other = Mode(model, point.family, psi, point.beta, floor)
        count = len(model.rows)
        moved = (other.parameters - point.parameters)[:count]
        step = share * self._beta_step + self._beta_by_psi @ moved
        longest = share * np.abs(point.beta).max(initial=4)
        other.beta = point.beta + step / max(1.0, np.abs(step).max(initial=0) / longest)
        other.parameters[count:] = other.beta
        return point.move(other, min(max(1e-2 * math.sqrt(self.decrease), EXACT_MODE), 0.1))

    def covariance(self) -> np.ndarray:
        """Cov(β), with what the uncertainty of Ψ adds."""
        added = self.chart.covariance_root() @ self._beta_by_psi.T
        return 2 * self._inverse + added.T @ added


def minimize(model: GeneralizedModel, family: Family) -> Optimum:
    """Search from a start that depends on the data alone."""
    point = _start(model, family)
    if point.value == math.inf:
        raise InputError(
            "The likelihood cannot be computed. Look for an offset that lacks its log(...), or "
            "for counts or weights above 10¹²."
        )
    correction = np.zeros((len(point.parameters),) * 2)
    iterations, since_exact, scoring = 0, 1, True
    while True:
        quadratic = _Quadratic(point, point.rough_determinant_hessian + correction)
        done = quadratic.decrease < (_TOLERANCE if since_exact else 5 * _TOLERANCE)
        trial = None
        if not done and since_exact < _PATIENCE and iterations < MAX_STEPS:
            if scoring and quadratic.decrease > FAR:
                trial = quadratic.trial(scoring_step(point, quadratic.profiled), floor=INTERIOR)
                scoring = trial.value < point.value - FAR
            if trial is None or not scoring:
                trial = _line_search(quadratic)
        if trial is not None:
            if quadratic.decrease < 10 * FAR:
                correction += _secant_update(point, trial, correction)
            point, iterations, since_exact = trial, iterations + 1, since_exact + 1
        elif since_exact:
            correction = point.determinant_hessian() - point.rough_determinant_hessian
            since_exact = 0
        else:
            converged = quadratic.decrease < 10 * ROUNDING and quadratic.convex
            return Optimum(point, quadratic.covariance(), bool(converged), iterations)


def _start(model: GeneralizedModel, family: Family) -> Mode:
    """β from one unweighted scoring step without the groups, and a moderate Ψ."""
    eta = family.start()
    rows = family.expand(eta)
    beta = (eta + rows.score / rows.weight - model.design.offset) @ model.x / model.n
    return Mode(model, family, np.eye(model.size) / 2, beta).find(eta, 0.3)


def _line_search(quadratic: _Quadratic) -> Mode | None:
    share = 1.0
    for _ in range(2 if quadratic.decrease < ROUNDING else 12):
        trial = quadratic.trial(quadratic.chart.move(share * quadratic.step), share)
        if trial.value < quadratic.point.value:
            return trial
        share /= 3
    return None


def _secant_update(before: Mode, after: Mode, correction: np.ndarray) -> np.ndarray:
    """Powell's symmetric update, which makes L's Hessian explain the last change of gradient."""
    step = after.parameters - before.parameters
    rough = (before.rough_determinant_hessian + after.rough_determinant_hessian) / 2
    error = after.determinant_gradient - before.determinant_gradient - (rough + correction) @ step
    # Measuring steps by the curvature makes the update the same in any units.
    along = after.hessian(0 * correction) @ step
    if not along @ step > 0:
        return 0 * correction
    along /= along @ step
    return np.outer(error, along) + np.outer(along, error) - error @ step * np.outer(along, along)
