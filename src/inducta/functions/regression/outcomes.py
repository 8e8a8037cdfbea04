"""The scale on which a model sees y, and the way back to y's own units and range."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from inducta.checks import Array
from inducta.functions.regression.exact import Moments
from inducta.functions.regression.features import Scale
from inducta.functions.regression.observations import Observations


@dataclass(frozen=True)
class Link:
    """y standardised, as it is or as its logarithm.

    A logarithm's prediction stops at twice the `highest` y, since an error beyond the data would
    grow exponentially. A yes/no prediction is cut off short of 0 and 1, or, given the share of the
    variance that it has `explained`, passes through a logistic curve.
    """

    outcome: str
    scale: Scale
    highest: float | Array
    explained: float | None = None

    @classmethod
    def of(cls, data: Observations, *, log: bool = False) -> Link:
        return cls(data.outcome, Scale.of(data.y, log=log), data.y.max())

    @property
    def log(self) -> bool:
        return self.scale.shift is not None

    def log_jacobian(self, y: Array) -> float:
        """What turns a log density of the standardised values into one of y."""
        logs = 0.0 if self.scale.shift is None else np.log(y + self.scale.shift).sum()
        return float(-len(y) * np.log(self.scale.sd) - logs)

    def given(self, y: Array, held_out: Moments) -> Link:
        """For yes/no, the better of two links for a model with these held-out predictions."""
        if self.outcome != "yes/no":
            return self
        explained = np.clip(1 - np.mean((self.scale(y) - held_out.mean) ** 2), 0, 0.6)
        links = replace(self, explained=None), replace(self, explained=float(explained))
        return min(links, key=lambda link: np.sum((y - link.restore(held_out).mean) ** 2))

    def held_out(self, y: Array) -> Link:
        """The link for rows that are each held out: the highest y sets no limit for itself."""
        second, first = np.partition(y, -2)[-2:]
        return replace(self, highest=np.where(y == first, second, first))

    def restore(self, moments: Moments) -> Moments:
        """Moments of the standardised values as moments of y."""
        mean, variance, noise = moments
        centre, sd = self.scale.mean, self.scale.sd
        if self.scale.shift is not None:
            spread = np.minimum(noise + np.minimum(variance, noise), 1) * sd**2
            limit = np.log(2 * (self.highest + self.scale.shift))
            level = np.exp(np.minimum(mean * sd + centre + spread / 2, limit))
            slope = level * sd * np.exp(np.minimum(spread, 2) / 4)
            return Moments(
                (level - self.scale.shift).clip(0), variance * slope**2, noise * slope**2
            )
        mean = mean * sd + centre
        if self.outcome != "yes/no":
            least = 0 if self.outcome == "count" else -np.inf
            return Moments(np.maximum(mean, least), variance * sd**2, noise * sd**2)
        p = mean.clip(centre / 50, 1 - (1 - centre) / 50)
        if self.explained is not None:
            # The log odds of linear discriminant analysis, from the least-squares prediction.
            middle = centre + self.explained * (0.5 - centre)
            odds = np.log(centre / (1 - centre)) + (mean - middle) / (sd**2 * (1 - self.explained))
            p = 1 / (1 + np.exp(-odds.clip(-12, 12)))
        share = variance / (variance + noise)
        return Moments(p, p * (1 - p) * share, p * (1 - p) * (1 - share))
