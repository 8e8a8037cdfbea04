"""Fit a linear mixed model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta.stats.criterion import Point
from inducta.stats.design import build_design
from inducta.stats.effects import random_effects
from inducta.stats.fit import MixedFit
from inducta.stats.products import LinearModel
from inducta.stats.response import Response
from inducta.stats.search import is_identified, minimize
from inducta.stats.tails import two_sided
from inducta.threads import one_thread

if TYPE_CHECKING:
    from inducta.stats.profile import Likelihood

_COLUMNS = pd.Index(["estimate", "se", "df", "t", "p"])


def lmm(
    formula: str,
    data: Any,
    *,
    reml: bool = True,
    weights: Any = None,
    contrasts: str | Mapping[str, Any] | None = None,
    reference: Mapping[str, Any] | None = None,
) -> MixedFit:
    """Fit y = Xβ + Zb + ε, with normal random effects b and independent normal noise ε.

    Args:
        formula: The model in lme4's language, such as `"rt ~ days + (1 + days | subject)"`.
        data: A pandas or Polars frame, or a dict of columns. Rows with a missing value are
            dropped and named.
        reml: Whether to maximise the restricted likelihood, or the likelihood itself.
        weights: A column's name, or a number for each row. A row's noise has the variance
            σ²/weight.
        contrasts: "treatment", "sum", "poly" or "helmert" for all factors, or a dict that gives
            some factors one of these or a table with a row for each level.
        reference: For some factors, the level that comes first.

    Returns:
        The fit, with Satterthwaite's degrees of freedom.

    Example:
        >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
        >>> lmm("y ~ x + (1 | id)", data).coefficients["estimate"].round(2).tolist()
        [3.75, 2.25]
    """
    with one_thread():
        design, response = build_design(
            formula, data, weights=weights, contrasts=contrasts, reference=reference
        )
        model = LinearModel(design, response.weights)
    return _fit(model, response, reml)


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(MixedFit):
    """A fit of a normal response. `_root' _root` is the sampling covariance of Ψ's entries."""

    _model: LinearModel
    _psi: np.ndarray
    _information: np.ndarray
    _root: np.ndarray
    _shrinkage: np.ndarray

    @cached_property
    def identified(self) -> bool:
        return is_identified(self._model, self._response.y, self.reml, self._information)

    def _point(self) -> Point:
        """The optimum again. It can be large, so a fit does not keep it."""
        return Point(self._model, self._model.products(self._response.y), self._psi, self.reml)

    def _mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def _noise_variance(self) -> float:
        return self.sigma**2 * float(np.mean(1 / self._weights))

    def _df(self, contrasts: np.ndarray) -> np.ndarray:
        point = self._point()
        pieces = np.array_split(contrasts, 1 + len(contrasts) // 200)
        return np.concatenate(
            [_satterthwaite(point, self._root, self._shrinkage, c) for c in pieces]
        )

    def _conditional_covariances(self) -> list[np.ndarray]:
        variance = self.sigma**2 / self._model.mean_weight
        return [variance * blocks for blocks in self._point().conditional().covariances]

    def _likelihood(self) -> Likelihood:
        """The deviance by Ψ and log σ."""
        from inducta.stats.profile import Likelihood

        model, products = self._model, self._model.products(self._response.y)
        best = minimize(model, products, False).point

        def deviance(psi: np.ndarray, log_sigma: np.ndarray) -> tuple[float, np.ndarray]:
            point = Point(model, products, psi, False)
            if point.value == math.inf:
                return math.inf, np.zeros(len(model.rows) + 1)
            gradient = point.derivatives().gradient
            excess = np.clip(log_sigma[0] - math.log(point.sigma * products.scale), -50, 50)
            by_excess = -2 * model.n * math.expm1(-2 * excess)
            value = point.value + model.n * (math.expm1(-2 * excess) + 2 * excess)
            return value, np.append(gradient + by_excess * point.shrinkage / 2, by_excess)

        log_sigma = np.log([best.sigma * products.scale])
        return Likelihood(best, log_sigma, deviance, math.sqrt(model.mean_weight))

    def _simulate(self, rng: np.random.Generator) -> np.ndarray:
        noise = rng.normal(scale=self.sigma, size=self.n_obs)
        if self._response.weights is not None:
            noise /= np.sqrt(self._response.weights)
        return self._add_new_effects(noise + self._fixed_part, rng)

    def _refit(self, y: np.ndarray | None, reml: bool | None) -> MixedFit:
        response = self._response if y is None else self._response._replace(y=y)
        return _fit(self._model, response, self.reml if reml is None else reml)


def _satterthwaite(
    point: Point, root: np.ndarray, shrinkage: np.ndarray, contrasts: np.ndarray
) -> np.ndarray:
    """df = 2 / Var(log se²). Given Ψ, the estimate of σ² adds 2/ν to that variance."""
    variance, gradients = point.variances(contrasts)
    moved = root @ (gradients / variance - shrinkage[:, None])
    return 2 / ((moved * moved).sum(axis=0) + 2 / point.freedom)


def _fit(model: LinearModel, response: Response, reml: bool) -> MixedFit:
    with one_thread(model.q):
        design, products = model.design, model.products(response.y)
        point, derivatives, root, converged, iterations = minimize(model, products, reml)
    scale, nu, to_units = products.scale, point.freedom, design.fixed.to_units
    sigma = point.sigma * scale
    beta, u = point.solution()
    beta, covariance = products.shift + scale * beta, sigma**2 * point.covariance()

    df = _satterthwaite(point, root, point.shrinkage, to_units)
    estimate, se = to_units @ beta, np.sqrt((to_units @ covariance * to_units).sum(axis=1))
    table = np.array([estimate, se, df, estimate / se, two_sided(estimate / se, df)]).T

    criterion = point.value + nu * (1 + math.log(2 * math.pi / nu) + 2 * math.log(scale))
    if response.weights is not None:
        criterion -= 2 * float(np.log(model.root_weights).sum())
    if reml:
        criterion -= 2 * float(np.log(to_units.diagonal()).sum())
    random, singular = random_effects(point, [scale * own for own in u], sigma)
    return LinearFit(
        formula=design.formula.text,
        family="normal",
        link="identity",
        reml=reml,
        coefficients=pd.DataFrame(table, design.terms.copy(), _COLUMNS.copy(), copy=False),
        criterion=criterion,
        sigma=sigma * math.sqrt(model.mean_weight),
        singular=singular,
        converged=bool(converged),
        iterations=iterations,
        n_obs=model.n,
        n_dropped=len(design.used) - model.n,
        dropped_columns=design.dropped_columns,
        _model=model,
        _response=response,
        _beta=beta,
        _covariance=covariance,
        _random=random,
        _psi=point.root @ point.root.T,
        _information=derivatives.information,
        _root=root,
        _shrinkage=point.shrinkage,
    )
