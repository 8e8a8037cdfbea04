"""Fit a mixed model to yes-or-no answers or to counts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta.errors import InputError
from inducta.stats.criterion import Point
from inducta.stats.design import build_design
from inducta.stats.effects import random_effects
from inducta.stats.families import Family, find_family
from inducta.stats.fit import MixedFit
from inducta.stats.laplace import GeneralizedModel, Mode
from inducta.stats.laplace_search import minimize
from inducta.stats.products import LinearModel
from inducta.stats.response import Response, checked_response
from inducta.stats.tails import two_sided
from inducta.threads import one_thread

if TYPE_CHECKING:
    from inducta.stats.profile import Likelihood

_COLUMNS = pd.Index(["estimate", "se", "z", "p"])
_CERTAIN = 1e-5
"""An extreme response whose score ℓ' is below this is predicted with certainty."""


def glmm(
    formula: str,
    data: Any,
    *,
    family: str = "binomial",
    link: str | None = None,
    weights: Any = None,
    contrasts: str | Mapping[str, Any] | None = None,
    reference: Mapping[str, Any] | None = None,
) -> MixedFit:
    """Fit link(E y) = Xβ + Zb + offset, with normal random effects b, by Laplace's method.

    Args:
        formula: The model in lme4's language. A binomial response is 0 or 1, yes or no, any two
            labels (the second is the success), or `cbind(successes, failures)`.
        data: A pandas or Polars frame, or a dict of columns. Rows with a missing value are
            dropped and named.
        family: "binomial" or "poisson".
        link: "logit" (the default) or "probit" for a binomial response. Counts have "log".
        weights: A column's name, or a number for each row. Binomial weights are the trials of
            which the response is a share. Poisson weights multiply the rows' log-likelihoods.
        contrasts: As for `lmm`.
        reference: As for `lmm`.

    Returns:
        The fit, with Wald's z tests.

    Example:
        >>> data = {"yes": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
        >>> fit = glmm("cbind(yes, 10 - yes) ~ x + (1 | id)", data)
        >>> fit.coefficients["estimate"].round(1).tolist()
        [-0.6, 1.1]
    """
    kind = find_family(family, link)
    with one_thread():
        design, response = build_design(
            formula, data, family=family, weights=weights, contrasts=contrasts, reference=reference
        )
    return _fit(GeneralizedModel(design), kind, response)


@dataclass(frozen=True, repr=False, eq=False)
class GeneralizedFit(MixedFit):
    """A fit of a binomial or Poisson response. `_eta` is the linear predictor at the modes."""

    _model: GeneralizedModel
    _family: Family
    _psi: np.ndarray
    _eta: np.ndarray

    @cached_property
    def identified(self) -> bool:
        # That depends on the design alone, so a linear model with any response can tell.
        with one_thread(self._model.q):
            model = LinearModel(self._model.design)
            products = model.products(np.sin(np.arange(model.n) ** 1.5 + 1))
            values = np.linalg.eigvalsh(
                Point(model, products, np.eye(model.size), True).traces()[1]
            )
        return bool(values[0] >= 1e-11 * max(values[-1], 1))

    @cached_property
    def separated(self) -> tuple[str, ...]:
        # The likelihood rises for ever along a direction that only the certain rows can see.
        certain = np.abs(self._family.expand(self._eta).score) < _CERTAIN * self._weights.clip(
            max=1
        )
        certain &= self._response.y * (self._response.y - (self.family == "binomial")) == 0
        if not certain.any():
            return ()
        x, fixed = self._model.x[~certain], self._model.design.fixed
        values, vectors = np.linalg.eigh(x.T @ x / self.n_obs)
        moved = np.linalg.norm(fixed.to_units @ vectors[:, values < 1e-12], axis=1)
        infinite = moved > 1e-6 * np.linalg.norm(fixed.to_units, axis=1)
        return tuple(fixed.names[j] for j in np.flatnonzero(infinite))

    @property
    def dispersion(self) -> float | None:
        binary = self.family == "binomial" and np.isin(self._response.y, (0, 1)).all()
        if binary or self.n_obs <= self.n_parameters:
            return None
        return float((self._pearson_residuals() ** 2).sum() / (self.n_obs - self.n_parameters))

    def _pearson_residuals(self) -> np.ndarray:
        mean = self.fitted
        return (self._response.y - mean) / np.sqrt(np.maximum(self._family.variance(mean), 1e-16))

    def _point(self) -> Mode:
        """The optimum again. It can be large, so a fit does not keep it."""
        return Mode(self._model, self._family, self._psi, self._beta).find(self._eta)

    def _mean(self, eta: np.ndarray) -> np.ndarray:
        return self._family.mean(eta)

    def _noise_variance(self) -> float:
        return self._family.latent_variance()

    def _df(self, contrasts: np.ndarray) -> np.ndarray:
        return np.full(len(contrasts), np.inf)

    def _conditional_covariances(self) -> list[np.ndarray]:
        return self._point().conditional().covariances

    def _likelihood(self) -> Likelihood:
        """The deviance by Ψ and β."""
        from inducta.stats.profile import Likelihood

        last = best = self._point()

        def deviance(psi: np.ndarray, beta: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal last
            point = last.move(Mode(self._model, self._family, psi, beta))
            if point.value == math.inf:
                point = point.find(best.eta)
            if point.value == math.inf:
                return math.inf, np.zeros(len(point.parameters))
            last = point
            return point.value, point.gradient

        return Likelihood(best, self._beta, deviance, None)

    def _simulate(self, rng: np.random.Generator) -> np.ndarray:
        y = self._family.draw(self._mean(self._add_new_effects(self._fixed_part, rng)), rng)
        if self._model.design.formula.response.calls("cbind"):
            return np.round(np.column_stack([y, 1 - y]) * self._weights[:, None])
        return y

    def _refit(self, y: np.ndarray | None, reml: bool | None) -> MixedFit:
        if reml:
            raise InputError("REML is for linear models. Leave out reml.")
        response = self._response
        if y is not None:
            name = str(self._model.design.formula.response)
            response = checked_response(y, response.weights, self.family, name)
            response = response._replace(success=self._response.success)
            if y.ndim == 2 and not y.any(axis=1).all():
                raise InputError("The new response has rows without trials. Fit it afresh.")
        return _fit(self._model, type(self._family), response)


def _fit(model: GeneralizedModel, kind: type[Family], response: Response) -> MixedFit:
    design, y = model.design, response.y
    if not y.any() or (kind.name == "binomial" and y.min() == 1):
        raise InputError(f"{design.formula.response} never varies, so there is nothing to fit.")
    family = kind(y, response.weights)
    with one_thread(model.q):
        point, covariance, converged, iterations = minimize(model, family)
    to_units = design.fixed.to_units
    estimate, se = to_units @ point.beta, np.sqrt((to_units @ covariance * to_units).sum(axis=1))
    table = np.array([estimate, se, estimate / se, two_sided(estimate / se, np.inf)]).T
    random, singular = random_effects(point, [point.u[place] for place in model.places])
    return GeneralizedFit(
        formula=design.formula.text,
        family=family.name,
        link=family.link,
        reml=False,
        coefficients=pd.DataFrame(table, design.terms.copy(), _COLUMNS.copy(), copy=False),
        criterion=float(point.value + family.saturated()),
        sigma=1.0,
        singular=singular,
        converged=converged,
        iterations=iterations,
        n_obs=model.n,
        n_dropped=len(design.used) - model.n,
        dropped_columns=design.dropped_columns,
        _model=model,
        _response=response,
        _beta=point.beta,
        _covariance=covariance,
        _random=random,
        _family=family,
        _psi=point.root @ point.root.T,
        _eta=point.eta,
    )
