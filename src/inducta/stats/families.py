"""The distributions of a generalised model's response, as functions of the linear predictor η."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, log_ndtr, logit, ndtr, ndtri, xlogy

from inducta.errors import InputError, choose

_LARGEST_LOG_MEAN = 50.0
"""The search treats a larger Poisson mean as impossible."""


class Expansion(NamedTuple):
    """The deviance at η, and for each row ℓ', −ℓ'' and −ℓ''' of its log-likelihood ℓ(η)."""

    deviance: float
    score: np.ndarray
    weight: np.ndarray
    weight_gradient: np.ndarray


class Family(ABC):
    """A response `y` with its `weights`. The deviance is 0 where each mean equals its response."""

    name: str
    link: str

    def __init__(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        self.y, self.weights = y, np.ones(len(y)) if weights is None else weights

    @staticmethod
    @abstractmethod
    def mean(eta: np.ndarray) -> np.ndarray:
        """The inverse of the link."""

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray:
        """The variance of each row's response."""

    @abstractmethod
    def expand(self, eta: np.ndarray) -> Expansion:
        """The deviance and its derivatives."""

    @abstractmethod
    def start(self) -> np.ndarray:
        """An η near each row's response."""

    @abstractmethod
    def saturated(self) -> float:
        """−2 × the log-likelihood where the deviance is 0."""

    @abstractmethod
    def draw(self, mean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A new response."""

    @abstractmethod
    def latent_variance(self) -> float:
        """The variance that the distribution itself adds, on the scale of η."""


class Binomial(Family):
    """The share `y` of successes in `weights` trials."""

    name = "binomial"

    def __init__(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        super().__init__(y, weights)
        self._yes, self._no = self.weights * y, self.weights * (1 - y)
        self._best = 0.0
        if weights is not None:
            self._best = float((xlogy(self._yes, y) + xlogy(self._no, 1 - y)).sum())

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean) / self.weights

    def saturated(self) -> float:
        if self.weights.max() == 1:
            return 0.0
        ways = gammaln(self.weights + 1) - gammaln(self._yes + 1) - gammaln(self._no + 1)
        return -2 * (float(ways.sum()) + self._best)

    def draw(self, mean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.binomial(np.round(self.weights).astype(np.int64), mean) / self.weights

    def _smoothed(self) -> np.ndarray:
        return (self._yes + 0.5) / (self.weights + 1)


class Logit(Binomial):
    link = "logit"
    mean = staticmethod(expit)

    def expand(self, eta: np.ndarray) -> Expansion:
        size = np.abs(eta)
        odds = np.exp(-size)
        rarer = odds / (1 + odds)
        # Counting the rarer answer loses no digits when the other is nearly certain.
        likely = eta > 0
        observed, expected = np.where(likely, self._no, self._yes), self.weights * rarer
        loss = self.weights @ np.log1p(odds) + observed @ size
        sign, weight = 1.0 - 2.0 * likely, expected * (1 - rarer)
        score = sign * (observed - expected)
        return Expansion(2 * (loss + self._best), score, weight, sign * weight * (1 - 2 * rarer))

    def start(self) -> np.ndarray:
        return logit(self._smoothed())

    def latent_variance(self) -> float:
        return math.pi**2 / 3


class Probit(Binomial):
    link = "probit"
    mean = staticmethod(ndtr)

    def expand(self, eta: np.ndarray) -> Expansion:
        loss, score, weight, weight_gradient = 0.0, *np.zeros((3, len(eta)))
        for sign, count in (1, self._yes), (-1, self._no):
            t = np.clip(sign * eta, -1e3, 1e3)
            log_p = log_ndtr(t)
            mills = np.exp(-t * t / 2 - log_p) / math.sqrt(2 * math.pi)
            curvature = mills * (mills + t)
            loss -= count @ log_p
            score += sign * count * mills
            weight += count * curvature
            weight_gradient += sign * count * (mills - curvature * (2 * mills + t))
        return Expansion(2 * (loss + self._best), score, weight, weight_gradient)

    def start(self) -> np.ndarray:
        return ndtri(self._smoothed())

    def latent_variance(self) -> float:
        return 1.0


class Poisson(Family):
    """Counts `y`, whose log-likelihoods are multiplied by `weights`."""

    name, link = "poisson", "log"

    def __init__(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        super().__init__(y, weights)
        self._log_y = np.log(np.maximum(y, 1))

    @staticmethod
    def mean(eta: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(eta, 700))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean / self.weights

    def expand(self, eta: np.ndarray) -> Expansion:
        mean = np.exp(np.minimum(eta, _LARGEST_LOG_MEAN))
        residual, weight = self.y - mean, self.weights * mean
        deviance = 2 * self.weights @ (self.y * (self._log_y - eta) - residual)
        if eta.max() > _LARGEST_LOG_MEAN:
            deviance = math.inf
        return Expansion(deviance, self.weights * residual, weight, weight)

    def start(self) -> np.ndarray:
        return np.log(self.y + 0.5)

    def saturated(self) -> float:
        return -2 * float(self.weights @ (self.y * (self._log_y - 1) - gammaln(self.y + 1)))

    def draw(self, mean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if mean.max() > 1e18:
            raise InputError("The fit's variances are too large to draw counts from.")
        return rng.poisson(mean).astype(float)

    def latent_variance(self) -> float:
        return math.log1p(1 / np.average(self.y, weights=self.weights))


_LINKS: dict[str, dict[str, type[Family]]] = {
    "binomial": {"logit": Logit, "probit": Probit},
    "poisson": {"log": Poisson},
}


def find_family(family: str, link: str | None) -> type[Family]:
    """The family of this name, with this link or else its first."""
    if family in ("normal", "gaussian"):
        raise InputError("For a normal response, use stats.lmm.")
    links = _LINKS[choose("family", family, _LINKS)]
    return links[choose(f"{family} link", link or next(iter(links)), links)]
