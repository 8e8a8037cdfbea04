"""Profile-likelihood intervals of standard deviations and correlations.

A limit is the most extreme value that a quantity takes among the parameters whose deviance lies
within χ² of the least. That is one constrained optimisation, and needs no profile curve. It runs in
coordinates z in which the deviance is about |z|², so its constraint is nearly a sphere.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize

from inducta.errors import InputError
from inducta.stats.elimination import Elimination
from inducta.stats.tails import half_width

if TYPE_CHECKING:
    from inducta.stats.fit import MixedFit

_SLACK = 1e-3
"""A deviance this near the bound is on it."""


class Likelihood(NamedTuple):
    """`deviance(Ψ, others)` gives the value and the gradient, and is least at `best`, `others`.

    In a linear model, `others` is log σ, Ψ is relative to σ², and the residual's standard
    deviation is σ × `residual_unit`. In a generalised one, `others` is β and that unit is None.
    """

    best: Elimination
    others: np.ndarray
    deviance: Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]
    residual_unit: float | None


def variance_intervals(fit: MixedFit, level: float) -> pd.DataFrame:
    """See `MixedFit.variance_intervals`."""
    radius = float(half_width(level, np.inf))
    if not (fit.converged and fit.identified):
        cause = "are not identified" if fit.converged else "did not converge"
        raise InputError(f"The variances {cause}, so they have no intervals. Simplify the model.")
    region, rows = _Region(fit._likelihood(), radius), []
    places = {part.grouping.name: part.effects for part in fit._model.parts}
    for part in fit._random:
        effects, limits = part.grouping.effects, {}
        units = np.zeros((len(effects.names), fit._model.size))
        units[:, places[part.grouping.name]] = effects.to_units
        unit = dict(zip(effects.names, units, strict=True))
        for group, term, variance in part.variances():
            limits[term] = np.sqrt(region.limits(partial(region.variance, unit[term]), 0, math.inf))
            rows.append((group, term, "", math.sqrt(variance), *limits[term]))
        for group, term, other, correlation in part.correlations():
            # Where a variance can be zero, any correlation fits.
            ends = [-1.0, 1.0]
            if limits[term][0] and limits[other][0]:
                ends = region.limits(partial(region.correlation, unit[term], unit[other]), -1, 1)
            rows.append((group, term, other, correlation, *ends))
    if (residual_unit := region.likelihood.residual_unit) is not None:
        ends = region.limits(region.sigma, 0, math.inf)
        rows.append(("Residual", "", "", fit.sigma, *(residual_unit * end for end in ends)))
    return pd.DataFrame(rows, columns=["group", "term", "other", "estimate", "lower", "upper"])


class _Region:
    """The parameters within the bound. They are Δ in Λ = U(diag(d) + Δ), and then the others."""

    def __init__(self, likelihood: Likelihood, radius: float) -> None:
        self.likelihood, self.radius = likelihood, radius
        best = likelihood.best
        self._entries, self._count = (best.model.rows, best.model.columns), len(best.model.rows)
        size = self._count + len(likelihood.others)
        scales = np.append(
            np.maximum(best.sd[best.model.rows], 0.1), np.ones(len(likelihood.others))
        )
        self._axes = np.diag(scales)
        self._least, gradient = self._deviance(np.zeros(size))
        hessian = np.array([self._deviance(z)[1] - gradient for z in 1e-4 * np.eye(size)]) / 1e-4
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 4)
        self._axes = self._axes @ directions / np.sqrt(np.maximum(curvatures, 1))

    def _parameters(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        best, x = self.likelihood.best, self._axes @ z
        lower = np.diag(best.sd)
        lower[self._entries] += x[: self._count]
        return best.axes @ lower, self.likelihood.others + x[self._count :]

    def _deviance(self, z: np.ndarray) -> tuple[float, np.ndarray]:
        best, (root, others) = self.likelihood.best, self._parameters(z)
        value, gradient = self.likelihood.deviance(root @ root.T, others)
        by_psi = best.model.symmetric(gradient[: self._count])
        by_lower = best.axes.T @ (by_psi + np.diag(by_psi.diagonal())) @ root
        return value, np.append(by_lower[self._entries], gradient[self._count :]) @ self._axes

    def sigma(self, z: np.ndarray) -> float:
        if self.likelihood.residual_unit is None:
            return 1.0
        return math.exp(min(self._parameters(z)[1][0], 300))

    def variance(self, unit: np.ndarray, z: np.ndarray) -> float:
        row = unit @ self._parameters(z)[0] * self.sigma(z)
        return float(row @ row)

    def correlation(self, unit: np.ndarray, other: np.ndarray, z: np.ndarray) -> float:
        root = self._parameters(z)[0]
        a, b = unit @ root, other @ root
        return float(a @ b / math.sqrt((a @ a) * (b @ b)))

    def limits(self, quantity: Callable[[np.ndarray], float], *ends: float) -> list[float]:
        """The least and the greatest value of a quantity whose range has these ends."""
        return [self._limit(quantity, sign, end) for sign, end in zip((-1, 1), ends, strict=True)]

    def _limit(self, quantity: Callable[[np.ndarray], float], sign: int, end: float) -> float:
        # Just off the optimum, where a variance of zero has a gradient too.
        rng = np.random.default_rng(0)
        for attempt in range(4):
            near = rng.normal(size=len(self._axes)) * (0.01 + 0.2 * attempt)
            direction = sign * optimize.approx_fprime(near, quantity, 1e-7)
            start = near + direction * self.radius / max(np.linalg.norm(direction), 1e-300)
            found = self._extreme(quantity, sign, start)
            if found is not None:
                value, slack = found
                if slack < _SLACK:
                    return value
                if abs(value - end) < 1e-3 * max(abs(end), quantity(start), quantity(near)):
                    return float(end)
        raise InputError(
            "The likelihood is too flat for an interval to be found. Use fewer random effects, or "
            "a parametric bootstrap with simulate and refit."
        )

    def _extreme(
        self, quantity: Callable[[np.ndarray], float], sign: int, start: np.ndarray
    ) -> tuple[float, float] | None:
        """The quantity at its extreme, and how far the deviance there lies below the bound."""

        @lru_cache(maxsize=1)
        def slack(key: bytes) -> tuple[float, np.ndarray]:
            value, gradient = self._deviance(np.frombuffer(key))
            return max(self._least + self.radius**2 - value, -1e12), -gradient

        # The objective's gradient is made as long as the constraint's, so that SLSQP's first guess
        # at the Lagrangian's Hessian, the identity, is right.
        size = float(np.linalg.norm(optimize.approx_fprime(start, quantity, 1e-7)))
        size = max(size, 1e-3 * abs(quantity(start)), 1e-3 * abs(quantity(0 * start)), 1e-300)
        constraint = {
            "type": "ineq",
            "fun": lambda z: slack(z.tobytes())[0],
            "jac": lambda z: slack(z.tobytes())[1],
        }
        # A box around each start keeps the search from leaping to where nothing can be computed.
        for reach in 1, 3, 10, 30, 100, 1000:
            answer = optimize.minimize(
                lambda z: -sign * self.radius * quantity(z) / size,
                start,
                method="SLSQP",
                bounds=optimize.Bounds(start - 2 * reach, start + 2 * reach),
                constraints=constraint,
                options={"ftol": 1e-7, "maxiter": 100},
            )
            if np.abs(answer.x - start).max() < 1.99 * reach:
                break
            start = answer.x
        else:
            return None
        left = slack(answer.x.tobytes())[0]
        return (quantity(answer.x), left) if answer.success and left > -_SLACK else None
