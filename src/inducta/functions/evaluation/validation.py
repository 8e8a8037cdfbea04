"""What the models expect of held-out rows, beside what those rows gave."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from inducta.checks import Array
from inducta.functions.regression.exact import Moments, held_out_covariance
from inducta.functions.regression.observations import MIN_ROWS, Observations
from inducta.functions.regression.predictor import Predictor


@dataclass(frozen=True)
class Check:
    """Root mean square errors on held-out rows, in y's units: as found, and as the models expect.

    They `disagree` when they are a factor of 1.2 apart, and three standard errors.
    """

    observed: float
    expected: float
    disagree: bool

    @classmethod
    def of(cls, y: Array, moments: Moments, units: np.ndarray) -> Check:
        """Rows of one unit may err together, so the standard error counts units."""
        variance = moments.variance + moments.noise
        expected = np.mean(variance)
        observed = np.mean((y - moments.mean) ** 2) + 1e-30 * expected
        shares = np.bincount(units, variance) / variance.sum()
        spread = 2 / 9 * (shares @ shares)
        # The cube root of a mean of squares is close to normal (Wilson and Hilferty).
        z = (np.cbrt(observed / expected) - 1 + spread) / np.sqrt(spread)
        apart = abs(np.log(observed / expected)) > 2 * np.log(1.2)
        matters = max(observed, expected) > 1e-6 * y.var()
        return cls(
            float(observed**0.5), float(expected**0.5), bool(apart and matters and abs(z) > 3)
        )


def leave_out_rows(predictor: Predictor) -> Check:
    """Each row, or group, predicted from all the others."""
    return Check.of(predictor.data.y, predictor.held_out_mixture, predictor.data.units)


def leave_out_values(predictor: Predictor) -> Check | None:
    """Where x repeats: all rows at a value predicted from the others, by the leading model."""
    sample, leader = predictor.sample, predictor.leader
    values = np.unique(sample.x, axis=0, return_inverse=True)[1].ravel()
    if sample.groups is not None or not 3 <= values.max() + 1 <= 0.95 * len(sample):
        return None
    fit = leader.fit
    blocks, noise = held_out_covariance(fit.inverse, values), fit.held_out.noise
    latent = Moments(fit.y - blocks @ fit.alpha, (blocks.diagonal() - noise).clip(0), noise)
    return Check.of(sample.y, leader.link.restore(latent), values)


def last_fifth(data: Observations) -> np.ndarray | None:
    """Which rows are the end of a series, or None if the data are no series or too short a one."""
    if not data.is_series:
        return None
    x = data.x[:, 0]
    held = x >= x[-(len(x) // 5)]
    enough = np.sum(~held) >= 2 * MIN_ROWS and np.ptp(x[~held]) > 0 and np.ptp(data.y[~held]) > 0
    return held if enough else None


def forecast_end(data: Observations) -> Check | None:
    """The end of a series, forecast by a fresh fit to what came before."""
    if (held := last_fifth(data)) is None:
        return None
    moments = Predictor.of(data.take(~held)).at(data.x[held])
    return Check.of(data.y[held], moments, np.zeros(held.sum(), int))
