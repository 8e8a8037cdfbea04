"""How the error falls as rows accumulate.

With g times the rows, the mean squared error is today's times 1 − s + s·g⁻ᵇ. The share s is what
the models hold to be reducible, and b comes from halving the rows. All three are uncertain.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.functions.evaluation.score import Errors, Interval
from inducta.functions.regression.columns import three_digits
from inducta.functions.regression.exact import Exact, held_out_variance
from inducta.functions.regression.large import Series
from inducta.functions.regression.predictor import Predictor

LARGEST_N = 1e12
_DRAWS = 399
_SLOWER = 0.7  # Real errors fall more slowly than a fitted kernel expects.


@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    """The rows needed in all for a root mean square error of `error`, with a 90% interval.

    `n` and the interval's ends are infinite where noise may rule the target out. It is not
    `reachable` only when the `probability` that the noise allows it is below 5%.
    """

    error: float
    n: float
    interval: Interval
    reachable: bool
    probability: float
    _rows: int
    _least_noise: float

    def summary(self) -> list[Block]:
        return [f"An error of {self.error:g} {self.verdict()}."]

    def verdict(self) -> str:
        """The rest of a sentence that starts with the target."""
        (low, high), rows = self.interval, self._rows
        if not self.reachable:
            least = three_digits(self._least_noise)
            return f"is out of reach with these inputs: the noise is very likely above {least}"
        if high <= rows:
            return "is met already"
        if self.n <= rows:
            if math.isinf(high):
                risk = f"{1 - self.probability:.0%}"
                return f"may be met already, but the chance that noise rules it out is {risk}"
            return f"is probably met already, but it may take {_about(high)} rows"
        if math.isinf(self.n):
            least = f". It would take at least {_about(low)} rows" if rows < low < math.inf else ""
            chance = f"{self.probability:.0%}"
            return f"may be out of reach: the chance that the noise allows it is {chance}{least}"
        end = "or more, since noise may rule it out" if math.isinf(high) else f"to {_about(high)}"
        return f"takes about {_about(self.n)} rows in all (90% interval: {_about(low)} {end})"


def _about(n: float) -> str:
    return f"{float(f'{n:.2g}') if n >= 100 else n:,.0f}"


@dataclass(frozen=True)
class Forecast:
    """Draws of today's mean squared error, of s and of b, at `rows` rows."""

    rows: int
    errors: Errors
    now: Array
    unexplained: Array
    reducible: Array
    rate: Array

    @classmethod
    def of(
        cls, predictor: Predictor, errors: Errors, rows: int, rng: np.random.Generator
    ) -> Forecast:
        """The draws come in opposite pairs, so their medians carry little sampling error."""
        half = np.array([NormalDist().inv_cdf((i + 0.5) / _DRAWS) for i in range(_DRAWS // 2)])
        signed = [rng.permutation(half) * rng.choice([-1, 1], len(half)) for _ in range(3)]
        level, share, rate = (np.concatenate([z, [0], -z]) for z in signed)
        s = np.clip(errors.room, 1e-6, 0.99)
        # A small pilot may take structure for noise: with few rows, the upper tail is longer.
        # So it is where yes and no are all but separated, which may be without any noise.
        separated = predictor.data.outcome == "yes/no" and np.sum(abs(errors.residuals) > 0.5) < 3
        hidden = np.maximum(share, 0) ** 2 * 8 / (10 if separated else max(rows, 10))
        reducible = 1 - np.exp(-hidden) / (1 + s / (1 - s) * np.exp(share))
        return cls(
            rows,
            errors,
            errors.squared_error.draws(level),
            errors.unexplained.draws(level),
            reducible,
            _SLOWER * learning_rate(predictor) * np.exp(0.25 * rate),
        )

    @property
    def noise(self) -> Array:
        """Draws of the mean squared error that no number of rows would remove."""
        return self.now * (1 - self.reducible)

    @property
    def ceiling(self) -> Array:
        """Draws of the score with unlimited rows."""
        return np.maximum(1 - self.unexplained * (1 - self.reducible), 0)

    def shrinkage(self, factor: ArrayLike) -> Array:
        """What `factor` times the rows multiply the squared error by: a row for each draw."""
        s = self.reducible[:, None]
        return 1 - s + s * np.asarray(factor, float) ** -self.rate[:, None]

    def learning_curve(self, n: ArrayLike) -> pd.DataFrame:
        sizes = np.array([checks.whole("n", k, least=1) for k in checks.finite("n", n).ravel()])
        if not len(sizes) or sizes.max() > LARGEST_N:
            raise InputError(f"n must hold one or more sample sizes, up to {LARGEST_N:.0e}.")
        draws = self.now[:, None] * self.shrinkage(sizes / self.rows)
        error, lower, upper = np.sqrt(quantiles(draws))
        return pd.DataFrame({"n": sizes, "error": error, "lower": lower, "upper": upper})

    def sample_size(self, error: float) -> SampleSize:
        error = checks.positive("The target error", error)
        goal, noise = min(error, 1e150) ** 2, self.noise
        sizes, allowed = np.full(_DRAWS, np.inf), goal > noise
        logs = np.log((self.now - noise)[allowed]) - np.log(goal - noise[allowed])
        sizes[allowed] = self.rows * np.exp((logs / self.rate[allowed]).clip(-50, 50))
        n, low, high = (math.ceil(k) if k < LARGEST_N else math.inf for k in quantiles(sizes))
        least, probability = float(quantiles(noise)[1]), float(allowed.mean())
        return SampleSize(error, n, (low, high), goal >= least, probability, self.rows, least**0.5)


def quantiles(draws: Array) -> Array:
    """The median, and the 5% and 95% points, down the first axis."""
    return np.sort(draws, axis=0)[[_DRAWS // 2, _DRAWS // 20, -1 - _DRAWS // 20]]


def learning_rate(predictor: Predictor) -> float:
    """b: how the leading model's reducible variance grows when half the rows, or groups, go."""
    leader = predictor.leader
    if isinstance(leader.posterior, Series):
        return (1 - 1 / (2 * leader.posterior.order)) / _SLOWER
    fit, units = leader.fit, predictor.sample.units
    matrix, total = fit.covariance().matrix(), np.empty(len(units))
    half = np.random.default_rng(0).permutation(units.max() + 1)[units] % 2 == 0
    for rows in (half, ~half):
        groups = None if fit.groups is None else fit.groups[rows]
        total[rows] = held_out_variance(np.linalg.inv(matrix[np.ix_(rows, rows)]), groups)
    growth = np.mean(total - held_out_variance(fit.inverse, fit.groups))
    return float(np.log2(1 + max(growth, 0) / (fit.held_out.variance.mean() + 1e-12)).clip(0.3, 3))


@dataclass(frozen=True)
class Groups:
    """For repeated measures: the error on new groups with twice the groups, or twice the rows in
    each. `error_within` is for new rows of the groups that were seen."""

    name: str
    count: int
    error_with_more_groups: float
    error_with_more_rows: float
    error_within: float

    @classmethod
    def of(cls, predictor: Predictor, forecast: Forecast) -> Groups:
        data, leader, now = predictor.data, predictor.leader, forecast.errors.error
        more_groups = float(np.median(forecast.now * forecast.shrinkage([2])[:, 0])) / now**2
        # Doubling a group's rows halves its noise, but leaves what is particular to the group.
        kept = _with_half_the_noise(leader.fit) ** _SLOWER
        worth = min((1 - kept) / (1 - 2 ** -float(np.median(forecast.rate))), 1)
        more_rows = 1 - worth * (1 - more_groups)
        fit, sample = leader.fit, predictor.sample
        variance = held_out_variance(fit.inverse, None)
        latent = fit.held_out._replace(mean=fit.y - fit.alpha * variance, noise=variance)
        within = sample.y - leader.link.restore(latent._replace(variance=0 * variance)).mean
        return cls(
            str(data.group_name),
            int(data.units.max()) + 1,
            now * more_groups**0.5,
            now * more_rows**0.5,
            float(np.sqrt(np.mean(within**2))),
        )


def _with_half_the_noise(fit: Exact) -> float:
    """The share of a new group's reducible variance that would remain."""
    matrix, half = fit.covariance().matrix(), np.exp(fit.parameters[-1]) * fit.noise_scale / 2
    total = held_out_variance(np.linalg.inv(matrix - np.diag(half)), fit.groups)
    cut = np.mean(held_out_variance(fit.inverse, fit.groups) - total - half)
    return float(np.clip(1 - cut / (fit.held_out.variance.mean() + 1e-12), 0, 1))
