"""The score, the error and their intervals, from held-out errors.

The intervals are normal on the logarithm, with a wider half towards larger errors: a sample more
often lacks a rare large error than holds one too many. Their constants were set on the open
problems of `benchmarks.predictability_problems`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import hypot

import numpy as np

from inducta.checks import Array

Interval = tuple[float, float]
Z90 = 1.6448536269514722


@dataclass(frozen=True)
class Spread:
    """A positive quantity, and how far its 90% interval reaches down and up in its logarithm."""

    value: float
    down: float
    up: float

    @property
    def interval(self) -> Interval:
        return float(self.value * np.exp(-self.down)), float(self.value * np.exp(self.up))

    def draws(self, normal: Array) -> Array:
        """Its values at these standard normal deviates."""
        return self.value * np.exp(normal / Z90 * np.where(normal > 0, self.up, self.down))


@dataclass(frozen=True)
class Errors:
    """Outcomes and their held-out residuals. Rows of one of the `units` may err together.

    `expected` is the mean square that the models expect, and `reducible` the share of it that more
    rows could remove. `doubt` widens the intervals, where the models had to adjust the residuals.
    """

    y: Array
    residuals: Array
    units: np.ndarray
    expected: float
    reducible: float
    doubt: float = 0.0

    @property
    def count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def observed(self) -> float:
        """The mean squared residual."""
        return float(np.mean(self.residuals**2) + 1e-24 * self.y.var())

    @cached_property
    def _shares(self) -> tuple[Array, Array, Array]:
        """Each unit's share of the squared errors, of the variance of y, and of the rows."""
        squares = (self.residuals**2 + 1e-6 * self.observed, (self.y - self.y.mean()) ** 2)
        errors, spread = (np.bincount(self.units, part) / part.sum() for part in squares)
        return errors, spread, np.bincount(self.units) / len(self.y)

    @property
    def _surprise(self) -> float:
        """ln (expected / observed), which counts for less as the errors speak for themselves."""
        gap = np.clip(np.log(self.expected / self.observed + 1e-300), -1.2, 1.2)
        return float(gap * min(1, np.sqrt(200 / self.count)))

    @cached_property
    def unexplained(self) -> Spread:
        """1 − score: the mean squared error over the variance of y."""
        (errors, spread, _), count = self._shares, self.count
        # y varies more about its true mean than about the sample's, by the latter's variance.
        sums = np.bincount(self.units, self.y - self.y.mean()) / len(self.y)
        ratio = self.observed / (self.y.var() + sums @ sums * count / max(count - 1, 1))
        se, score = float(np.linalg.norm(errors - spread)), max(1 - ratio, 0)
        fitting, surprise = np.sqrt(self.reducible / count), score * self._surprise
        both = hypot(3 / count, self.doubt)
        down = hypot(1.85 * se, 2 * min(surprise, 0), 1.6 * fitting, both)
        up = hypot(1.7 * se, 1.5 * max(surprise, 0), 6.5 * np.sqrt(score) * fitting, both)
        return self._spread(float(ratio), down, up)

    @cached_property
    def squared_error(self) -> Spread:
        """The mean squared error of a new row."""
        errors, spread, rows = self._shares
        se, tail = float(np.linalg.norm(errors - rows)), float(np.linalg.norm(spread - rows))
        fitting, surprise = np.sqrt(self.reducible / self.count), max(self._surprise, 0)
        down = hypot(2 * se, fitting, self.doubt)
        up = hypot(2.1 * se, 2.2 * surprise, 1.5 * fitting, 1.8 * tail, self.doubt)
        return self._spread(self.observed, down, up)

    def _spread(self, value: float, down: float, up: float) -> Spread:
        """With few rows, the standard errors are themselves uncertain."""
        factor = max(40 / len(self.y), 1) ** 0.3
        return Spread(value, factor * down, factor * up)

    @property
    def room(self) -> float:
        """The share of the error that more rows should remove.

        Errors below what the models expect were partly luck, which more rows will not repeat.
        """
        return float(self.reducible * np.exp(-3 * max(self._surprise, 0)))

    @property
    def score(self) -> float:
        return 1 - self.unexplained.value

    @property
    def interval(self) -> Interval:
        low, high = self.unexplained.interval
        return 1 - high, 1 - low

    @property
    def error(self) -> float:
        return float(np.sqrt(self.squared_error.value))

    @property
    def error_interval(self) -> Interval:
        low, high = np.sqrt(self.squared_error.interval).tolist()
        return low, high
