"""The curve that each learner draws through a plot's points, at every setting on a grid.

Inputs are measured in widths of the points' range, and variances relative to a kernel of variance
1, which is all that a posterior mean depends on. Every GP has the points' mean as its own. Each
function returns an array with an axis for each parameter, and a last one for the inputs `at`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta import functions
from inducta.functions.cholesky import noise_sweep
from inducta.functions.likelihood import LikelihoodTerms

SCALES = np.geomspace(0.03, 10, 16)
NOISES = np.geomspace(1e-4, 10, 11)
PERIODS = np.geomspace(0.8, 1.25, 11)
WEIGHTS = np.geomspace(1e-3, 30, 7)
"""The variance of a trend or of a cycle. The least stands for none."""

_MOST_POINTS = 100
_CLEAR_CYCLE = 3.0
"""The gain in log-likelihood from which points count as showing a cycle."""


class Sketch:
    """A plot's points, and the inputs `at` which a curve is wanted."""

    def __init__(self, x: np.ndarray, y: np.ndarray, at: np.ndarray) -> None:
        self.x, self.at = ((v - x[0]) / (x[-1] - x[0]) for v in (x, at))
        self.y = y

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sketch) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bytes, ...]:
        return self.x.tobytes(), self.y.tobytes(), self.at.tobytes()

    def thinned(self) -> Sketch:
        """The same, with many points replaced by the means of 100 runs of neighbours."""
        if len(self.x) <= _MOST_POINTS:
            return self
        thin = Sketch(self.x, self.y, self.at)
        thin.x, thin.y = (
            np.array([run.mean() for run in np.array_split(v, _MOST_POINTS)])
            for v in (self.x, self.y)
        )
        return thin

    def covariance(self, kernel: functions.Kernel) -> np.ndarray:
        """Between the points, and the points followed by `at`."""
        return kernel(self.x, np.append(self.x, self.at))

    def sweep(
        self, covariance: np.ndarray, noises: np.ndarray
    ) -> tuple[LikelihoodTerms, np.ndarray]:
        """At each noise variance: the terms of the likelihood, and the posterior mean."""
        n, level = len(self.x), self.y.mean()
        terms, weights = noise_sweep(covariance[:, :n], self.y - level, noises)
        return terms, level + weights @ covariance[:, n:]

    def matern(
        self, order: int, scales: np.ndarray, noises: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """By length scale and noise variance: the curve, and the points' log-likelihood."""
        kernels = (functions.Matern(order=order, length_scale=scale) for scale in scales)
        terms, means = zip(*(self.sweep(self.covariance(k), noises) for k in kernels), strict=True)
        return np.array(means), self._evidence(terms)

    def _evidence(self, terms: tuple[LikelihoodTerms, ...]) -> np.ndarray:
        stacked = LikelihoodTerms(*np.swapaxes(terms, 0, 1))
        return stacked.profile(len(self.x), 0.0).log_likelihood

    @cached_property
    def period(self) -> float:
        """That of a cycle which the points clearly show; or else they are taken as one cycle."""
        distinct = len(np.unique(self.x))
        whole, shortest = distinct / (distinct - 1), max(3 / (distinct - 1), 0.08)
        if shortest >= 0.7:
            return whole
        periods, slow = np.geomspace(shortest, 0.7, 100), self.covariance(_SLOW)
        cycles = (self.covariance(functions.Periodic(period=p)) for p in periods)
        evidence = self._evidence(tuple(self.sweep(slow + c, NOISES)[0] for c in cycles))
        if evidence.max() < self.matern(2, SCALES, NOISES)[1].max() + _CLEAR_CYCLE:
            return whole
        return periods[evidence.max(axis=1).argmax()]

    def eye_line(self) -> tuple[np.ndarray, float]:
        """The line through the centre with slope ± sd(y) / sd(x), and the points' r²."""
        x, y = self.x - self.x.mean(), self.y - self.y.mean()
        slope = np.sign(x @ y) * y.std() / x.std()
        r_squared = (x @ y) ** 2 / ((x @ x) * (y @ y)) if y.any() else 1.0
        return self.y.mean() + slope * (self.at - self.x.mean()), r_squared

    def polynomial(self, degree: int) -> np.ndarray:
        """The least-squares polynomial."""
        return np.polynomial.Polynomial.fit(self.x, self.y, degree)(self.at)

    def joined(self, period: float | None = None) -> np.ndarray:
        """Straight lines between the points. Beyond them the last value, or all over again."""
        x, which = np.unique(self.x, return_inverse=True)
        y = np.bincount(which, self.y) / np.bincount(which)
        if period is None:
            return np.interp(self.at, x, y)
        recent = x > x[-1] - period
        return np.interp(self.at, x[recent], y[recent], period=period)


_SLOW = functions.Matern(order=2, length_scale=1.0)
_TREND = functions.Linear(center=0.5)


def smooth(sketch: Sketch, order: int = 2) -> np.ndarray:
    """k = Matérn(length_scale)."""
    return sketch.matern(order, SCALES, NOISES)[0]


def spectral(sketch: Sketch) -> np.ndarray:
    """k = SE(length_scale) · (1 + cycle · cos(2π τ / period)): two peaks in the spectrum."""
    envelopes = [
        sketch.covariance(functions.SquaredExponential(length_scale=s)) for s in SCALES[1::2]
    ]
    waves = [sketch.covariance(functions.Cosine(period=p * sketch.period)) for p in PERIODS]
    return np.array(
        [
            [
                [sketch.sweep(envelope * (1 + weight * wave), NOISES[::2])[1] for wave in waves]
                for weight in WEIGHTS
            ]
            for envelope in envelopes
        ]
    )


def compositional(sketch: Sketch) -> np.ndarray:
    """k = Matérn(length scale 1) + trend · linear + cycle · periodic(period)."""
    base, line = sketch.covariance(_SLOW), sketch.covariance(_TREND)
    cycles = [sketch.covariance(functions.Periodic(period=p * sketch.period)) for p in PERIODS]
    return np.array(
        [
            [
                [sketch.sweep(base + trend * line + weight * c, NOISES[::2])[1] for c in cycles]
                for weight in WEIGHTS
            ]
            for trend in WEIGHTS
        ]
    )


def fitted_gp(sketch: Sketch, order: int = 2) -> np.ndarray:
    """The Matérn GP under which the points are most likely."""
    means, evidence = sketch.matern(order, SCALES, NOISES)
    return means[np.unravel_index(evidence.argmax(), evidence.shape)]


def repeated(sketch: Sketch) -> np.ndarray:
    """The last cycle of the points, over and over."""
    return np.array([sketch.joined(p * sketch.period) for p in PERIODS])


class Learner(NamedTuple):
    """A function from a `Sketch` to its curves, and each parameter's values along their axes."""

    curves: Callable[..., np.ndarray]
    axes: dict[str, np.ndarray]


_CYCLE = {"cycle": WEIGHTS, "period": PERIODS, "noise_variance": NOISES[::2]}
LEARNERS = {
    "smooth": Learner(smooth, {"length_scale": SCALES, "noise_variance": NOISES}),
    "spectral": Learner(spectral, {"length_scale": SCALES[1::2], **_CYCLE}),
    "compositional": Learner(compositional, {"trend": WEIGHTS, **_CYCLE}),
}


@lru_cache(maxsize=256)
def _drawn(draw: Callable[..., np.ndarray], sketch: Sketch, order: int) -> np.ndarray:
    """Kept, since `power` deals the same plots to cohort after cohort."""
    return draw(sketch, order) if draw in (smooth, fitted_gp) else draw(sketch)


class Curves:
    """The curves of a table's plots, side by side. A row's `place` is its column in them."""

    def __init__(self, rows: pd.DataFrame, order: int = 2) -> None:
        self.order, self.sketches = order, []
        self.places = np.zeros(len(rows), int)
        self._tables: dict[Callable[..., np.ndarray], np.ndarray] = {}
        x, y, at = (rows[name].to_numpy() for name in ("x", "y", "at"))
        start = 0
        for own in rows.groupby("item").indices.values():
            inputs, which = np.unique(at[own], return_inverse=True)
            self.sketches.append(Sketch(x[own[0]], y[own[0]], inputs).thinned())
            self.places[own] = start + which
            start += len(inputs)

    def __repr__(self) -> str:
        return f"Curves of {len(self.sketches)} plots"

    def of(self, draw: Callable[..., np.ndarray]) -> np.ndarray:
        """What `draw(sketch)` gives for all plots. It is computed once."""
        if draw not in self._tables:
            each = [_drawn(draw, sketch, self.order) for sketch in self.sketches]
            self._tables[draw] = np.concatenate(each, axis=-1)
        return self._tables[draw]


def with_curves(rows: pd.DataFrame, order: int = 2) -> pd.DataFrame:
    """Add `curves`, one object for all rows, and each row's `place` in it."""
    if "curves" in rows:
        return rows
    curves = Curves(rows, order)
    return rows.assign(curves=np.full(len(rows), curves), place=curves.places)
