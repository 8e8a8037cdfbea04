"""How the size of the errors changes with the inputs and with the prediction."""

from __future__ import annotations

import numpy as np

from inducta.checks import Array
from inducta.functions.regression.features import cosines
from inducta.functions.regression.observations import Observations

_MOST_ROWS = 20_000
_MOST_INPUTS = 20
_DISPERSION = 0.7  # Var |e| / (mean |e|)²: 0.57 for normal errors, and 1 for Laplace's.
_STRENGTHS = (0.15, 0.4, 1.0)


class NoiseShape:
    """A factor on the errors' variance, from a gamma regression of their sizes.

    ln E|e| is a sum of cosines in the ranks of the prediction and of the inputs. The penalty is
    chosen by the marginal likelihood, and the factor is constant unless the errors are `uneven`.
    """

    def __init__(self, data: Observations, mean: Array, errors: Array) -> None:
        some = slice(None, None, len(data) // _MOST_ROWS + 1)
        x, mean, errors = data.x[some], mean[some], errors[some]
        numeric = [j for j, column in enumerate(data.columns) if not column.levels]
        self._inputs = numeric if len(numeric) <= _MOST_INPUTS else []
        self._categories = [
            (j, np.unique(x[:, j]))
            for j, column in enumerate(data.columns)
            if 0 < len(column.levels) <= _MOST_INPUTS
        ][:_MOST_INPUTS]
        self._ranks = [_ranks(values) for values in (data.y[some], *x.T[self._inputs])]
        most = int(np.clip(len(errors) ** 0.4, 3, 30))
        self._waves = np.arange(1, most + 1), np.arange(1, most // len(data.columns) + 2)
        self._share = 1 / np.sqrt(len(data.columns))
        design, sizes = self._design(x, mean), np.abs(errors)
        sizes = sizes / (sizes.mean() or 1.0) + 1e-3
        fits = [_gamma_regression(design, sizes, strength) for strength in (1e-6, *_STRENGTHS)]
        gain, weights = max(fits[1:], key=lambda fit: fit[0])
        self.evidence = gain - fits[0][0]
        self.uneven = bool(self.evidence > 1)
        self._weights = weights * self.uneven
        logs = 2 * design @ self._weights
        self._limits = logs.min(), logs.max()
        self._level = float(np.mean(np.exp(logs)))

    def __call__(self, x: Array, mean: Array) -> Array:
        """The factor for rows with these inputs and predictions. Over the data its mean is 1."""
        if not self.uneven:
            return np.ones(len(x))
        logs = 2 * self._design(x, mean) @ self._weights
        return np.exp(logs.clip(*self._limits)) / self._level

    def _design(self, x: Array, mean: Array) -> Array:
        parts = [np.ones((len(x), 1))]
        for i, values in enumerate((mean, *x.T[self._inputs])):
            waves, size = (self._waves[1], self._share) if i else (self._waves[0], 1.0)
            parts.append(size * cosines(np.interp(values, *self._ranks[i])[:, None], waves) / waves)
        parts += [self._share * (x[:, j, None] == seen) for j, seen in self._categories]
        return np.hstack(parts)


def _ranks(values: Array) -> tuple[Array, Array]:
    """The distinct values, and the middle of each one's share of the rows."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, (np.cumsum(counts) - counts / 2) / len(values)


def _gamma_regression(design: Array, sizes: Array, strength: float) -> tuple[float, Array]:
    """Laplace's log evidence, and the weights, under a normal prior of this standard deviation."""
    precision = np.append(1e-2, np.full(design.shape[1] - 1, strength**-2))
    information = design.T @ design / _DISPERSION + np.diag(precision)
    covariance, weights = np.linalg.inv(information), np.zeros(design.shape[1])
    for _ in range(30):
        excess = np.minimum(sizes * np.exp(-design @ weights) - 1, 6)
        step = covariance @ (excess @ design / _DISPERSION - precision * weights)
        weights += step
        if np.abs(step).max() < 1e-2:
            break
    logs = design @ weights
    ratios = sizes * np.exp(-logs)
    # Beyond 7 times the usual size an error counts as its logarithm, so none rules the fit.
    fit = (
        -np.sum(logs + np.minimum(ratios, 7) + 7 * np.log(np.maximum(ratios / 7, 1))) / _DISPERSION
    )
    occam = np.log(precision).sum() - np.linalg.slogdet(information)[1] - precision @ weights**2
    return fit + occam / 2, weights
