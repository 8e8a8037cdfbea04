"""The predictor: an average of models, weighted by their errors on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from inducta import checks
from inducta.checks import Array
from inducta.display import Block, Result
from inducta.functions.cholesky import blocks
from inducta.functions.regression import large
from inducta.functions.regression.exact import Moments
from inducta.functions.regression.findings import Findings, simplest
from inducta.functions.regression.members import Member, candidates
from inducta.functions.regression.noise import NoiseShape
from inducta.functions.regression.observations import Observations, observe
from inducta.threads import one_thread

FIT_ROWS = 400
MOST_ROWS = 100_000
"""With several inputs, the predictor learns from at most this many rows, taken at random."""
_TEMPER = 0.15  # Weights of the full likelihood would stake too much on one model.
_LEAST_WEIGHT = 0.01


def fit_predictor(x: Any, y: Any, *, group: Any = None) -> Predictor:
    """The predictor behind `predictability`, without the rest of the answer.

    Args:
        x: The inputs: a column, or a frame, dict or array of columns. They may hold numbers,
            dates or categories.
        y: Numbers, counts, or two categories. Rows with a missing value are dropped.
        group: For repeated measures, each row's subject. Predictions are then for new subjects.

    Returns:
        A `Predictor`, with `predict` and `predict_interval`.

    Example:
        >>> predictor = fit_predictor([1, 2, 3, 4, 5, 6], [2.1, 3.9, 6.0, 8.1, 9.9, 12.0])
        >>> mean, variance = predictor.predict([3.5])
        >>> print(mean.round(1))
        [7.]
    """
    return Predictor.of(observe(x, y, group))


@dataclass(frozen=True, repr=False, eq=False)
class Predictor(Result):
    """An average of Gaussian-process models of one table, from `fit_predictor`.

    The models differ in their scales (logarithms or not), their form (straight, additive or any
    smooth function, with or without cycles) and their noise.
    """

    data: Observations
    sample: Observations
    candidates: list[Member]
    members: list[Member]
    weights: Array
    held_out_mixture: Moments

    @classmethod
    @one_thread()
    def of(cls, data: Observations) -> Predictor:
        """Fit the models to a sample of the rows, and give the best of them all the rows."""
        if len(data) > MOST_ROWS and not large.along_one_axis(data):
            data = data.take(large.some_rows(data, MOST_ROWS))
        sample = data.take(large.some_rows(data, FIT_ROWS, clusters=True))
        fitted = candidates(sample, data)
        weights = _weights(sample, fitted)[0]
        if len(sample) == len(data):
            members = [m.refitted() for m, w in zip(fitted, weights, strict=True) if w > 1e-3]
        else:
            members = [large.extended(m.refitted(), data) for m in _few(data, fitted, weights)]
            if all(np.var(data.y - m.held_out.mean) > np.var(data.y) for m in members):
                members.append(large.extended(fitted[0], data))  # the constant
        weights, by_row = _weights(data, members)
        mixture = _mix(by_row, [member.held_out for member in members])
        kept = [k for k in np.argsort(-weights) if weights[k] > _LEAST_WEIGHT * weights.max()]
        members, weights = [members[k] for k in kept], weights[kept] / weights[kept].sum()
        return cls(data, sample, fitted, members, weights, mixture)

    def predict(self, x: Any, *, include_noise: bool = False) -> tuple[Array, Array]:
        """Predict y at new inputs.

        Args:
            x: The inputs, in any form that the data's could take. Columns are matched by name.
            include_noise: Give the variance of a new observation, not that of its mean.

        Returns:
            The mean and the variance for each row, in y's units. For a yes/no outcome the mean is
            the probability of yes.

        Example:
            >>> predictor = fit_predictor([1, 2, 3, 4, 5, 6], [2.1, 3.9, 6.0, 8.1, 9.9, 12.0])
            >>> print(predictor.predict([1.5, 3.5])[0].round(0))
            [3. 7.]
        """
        mean, variance, noise = self.at(self.data.encode(x))
        return mean, variance + noise if include_noise else variance

    def predict_interval(self, x: Any, *, level: float = 0.9) -> tuple[Array, Array]:
        """The band that holds new observations, from the quantiles of the held-out errors.

        Args:
            x: The inputs, as for `predict`.
            level: The share of new observations that it should hold.

        Returns:
            The lower and the upper end for each row.

        Example:
            >>> predictor = fit_predictor([1, 2, 3, 4, 5, 6], [2.1, 3.9, 6.0, 8.1, 9.9, 12.0])
            >>> lower, upper = predictor.predict_interval([3.5])
            >>> bool(lower[0] < 7 < upper[0])
            True
        """
        tail = (1 - checks.between("level", level, 0.01, 0.999)) / 2
        mean, variance, noise = self.at(self.data.encode(x))
        if self.data.outcome == "yes/no":
            return (mean > 1 - tail).astype(float), (mean > tail).astype(float)
        errors, n = self.standard_errors, len(self.data)
        # Few rows say little about a far quantile, so the normal one counts as much as 2 / tail.
        normal, share = -NormalDist().inv_cdf(tail) * (1 + 3 / n), 1 / (1 + n * tail / 2)
        found = np.quantile(errors, [tail, 1 - tail], method="weibull")
        ends = (1 - share) * found + share * np.array([-normal, normal])
        lower, upper = mean + ends[:, None] * np.sqrt(variance + noise)
        if self.findings.log_y:  # Errors are then relative, and a normal tail would reach below 0.
            ratios = self.data.y / np.maximum(self.held_out.mean, 1e-300 + 1e-12 * self.data.y)
            lower = np.maximum(lower, mean * min(np.quantile(ratios, tail / 4), 0.5))
        if self.data.outcome == "count":
            return np.rint(lower).clip(0), np.rint(upper)
        return lower, upper

    def summary(self) -> list[Block]:
        data = self.data
        return [
            f"Predictor of {data.response} from {', '.join(data.names)}: {len(data):,} rows.",
            *self.findings.summary(),
        ]

    def to_dict(self) -> dict[str, Any]:
        data = self.data
        return {"x": data.names, "y": data.response, "n": len(data), **self.findings.to_dict()}

    @cached_property
    def findings(self) -> Findings:
        """What the evidence says of the scales, the form, cycles and the noise."""
        return Findings.of(self)

    @one_thread()
    def at(self, x: Array) -> Moments:
        """The moments at encoded inputs, with variances scaled to match the held-out errors."""
        out = np.empty((3, len(x)))
        # The state-space solver passes over all its rows in each call, so it gets large blocks.
        width = 20 if len(self.data) > large.EXACT_ROWS and self.data.one_axis else 4000
        for block in blocks(len(x), width):
            encoded = {f: f(x[block]) for f in {member.features for member in self.members}}
            moments = [m.predict(x[block], encoded[m.features]) for m in self.members]
            out[:, block] = self._calibrated(x[block], _mix(self.weights[:, None], moments))
        return Moments(*out)

    @one_thread()
    def rough_mean(self, x: Array) -> Array:
        """The mean of the three heaviest members, which is much quicker than `at`."""
        out, top = np.empty(len(x)), self.members[:3]
        weights = self.weights[:3] / self.weights[:3].sum()
        for block in blocks(len(x), 2000):
            encoded = {features: features(x[block]) for features in {m.features for m in top}}
            out[block] = weights @ [m.mean(encoded[m.features]) for m in top]
        return out

    @property
    def leader(self) -> Member:
        """The heaviest member that is no constant."""
        members = [*self.members, simplest(self.candidates)]
        return next(member for member in members if member.form != "constant")

    @cached_property
    def held_out(self) -> Moments:
        """Each row's prediction without that row or its group, as `at` would give it."""
        return self._calibrated(self.data.x, self.held_out_mixture)

    @property
    def residuals(self) -> Array:
        """Each y less its held-out prediction."""
        return self.data.y - self.held_out_mixture.mean

    @cached_property
    def standard_errors(self) -> Array:
        """The residuals in standard deviations."""
        return self.residuals / np.sqrt(self.held_out.variance + self.held_out.noise)

    @cached_property
    def _calibration(self) -> tuple[NoiseShape, float]:
        mean, variance, noise = self.held_out_mixture
        errors = self.residuals / np.sqrt(variance + noise)
        shape = NoiseShape(self.data, mean, errors)
        return shape, float(np.mean(errors**2 / shape(self.data.x, mean))) + 1e-12

    def _calibrated(self, x: Array, moments: Moments) -> Moments:
        if self.data.outcome == "yes/no":
            return moments
        shape, level = self._calibration
        factor = level * shape(x, moments.mean)
        return Moments(moments.mean, factor * moments.variance, factor * moments.noise)


def _weights(data: Observations, members: list[Member]) -> tuple[Array, Array]:
    """Each member's weight, and what that would be without each row or its group.

    If the errors grow with y, they count nearly as relative ones, so that a few large rows do
    not choose the model for all the others.
    """
    squares = np.square(data.y - np.array([member.held_out.mean for member in members]))
    likeliest = max(members, key=lambda member: member.evidence)
    if likeliest.link.log:
        squares /= (likeliest.held_out.noise / likeliest.held_out.noise.mean() + 1e-30) ** 0.75
    own = np.array([np.bincount(data.units, row)[data.units] for row in squares])
    total = squares.sum(axis=1, keepdims=True)
    logs = np.log(np.maximum(np.hstack([total, total - own]), 1e-14 * total + 1e-300))
    # Rows of one group tell less than as many separate ones.
    rows = np.sqrt(len(data) * (data.units.max() + 1.0))
    weights = np.exp(-_TEMPER * rows / 2 * (logs - logs.min(axis=0)))
    weights /= weights.sum(axis=0)
    return weights[:, 0], weights[:, 1:]


def _few(data: Observations, members: list[Member], weights: Array) -> list[Member]:
    """The members worth giving all the rows: the best flexible ones, on either scale of y.

    A simpler form may win on the sample, but they contain it and gain more from the other rows.
    """
    ranked = [members[k] for k in np.argsort(-weights)]
    ranked = [m for m in ranked if m.fit.kernel.order and m.noise == "even"]
    by_scale = {m.link.log: m for m in reversed(ranked) if m.form == "full"}
    chosen = [m for m in ranked if m in by_scale.values()]
    exact = len(data) <= large.EXACT_ROWS
    if data.x.size <= 30_000 and (exact or not large.along_one_axis(data)):
        chosen.append(next(m for m in ranked if m not in chosen))
    return chosen


def _mix(weights: Array, moments: list[Moments]) -> Moments:
    """The moments of a mixture, with a row of `weights` for each of its parts."""
    means, variances, noises = np.swapaxes(moments, 0, 1)
    mean = np.sum(weights * means, axis=0)
    variance = np.sum(weights * (variances + (means - mean) ** 2), axis=0)
    return Moments(mean, variance, np.sum(weights * noises, axis=0))
