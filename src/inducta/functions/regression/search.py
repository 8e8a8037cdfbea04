"""Greedy search over sums of products of kernels (Duvenaud et al. 2013)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.functions.algebra import Kernel, Product, Sum
from inducta.functions.fitting import Fit, climb, rescaled
from inducta.functions.gp import GP, Posterior
from inducta.functions.kernels import Constant, Linear, Matern, Periodic, SpectralMixture
from inducta.functions.regression.columns import three_digits
from inducta.functions.regression.cycles import candidate_periods
from inducta.functions.regression.describing import describe, factors, terms
from inducta.functions.regression.observations import Observations, observe
from inducta.threads import one_thread

SEARCH_ROWS = 400
PREDICTION_ROWS = 2500
_ROUNDS = 6
_MOST_TERMS = 4


@dataclass(frozen=True, repr=False, eq=False)
class Structure(Result):
    """The kernel with the best BIC, in the data's own units; dates count in days since 1970.

    `periods` has the length of each cycle. `held_out_error` is the root mean square error on the
    last fifth of a series, with the kernel's parameters fitted to the rest.
    """

    description: str
    kernel: str
    periods: list[float]
    noise_variance: float
    held_out_error: float | None
    _data: Observations
    _posterior: Posterior

    @property
    def gp(self) -> GP:
        """The fitted model."""
        return self._posterior.gp

    def predict(self, x: Any, *, include_noise: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the function at each new x.

        Args:
            x: Numbers or dates, like the data's.
            include_noise: Give the variance of a new observation, not that of its mean.

        Returns:
            The two arrays, in y's units.

        Example:
            >>> found = search_kernel(np.arange(20), 2 * np.arange(20) + np.tile([0.1, -0.1], 10))
            >>> print(found.predict([4])[0].round())
            [8.]
        """
        return self._posterior.predict(self._data.encode(x)[:, 0], include_noise=include_noise)

    def summary(self) -> list[Block]:
        text = f"The kernel search found {self.description}."
        if self.held_out_error is not None:
            text += f" Its error on the last fifth is {three_digits(self.held_out_error)}."
        return [text]


def search_kernel(x: Any, y: Any) -> Structure:
    """Find the trends and cycles in y along one input, and say them in words.

    Args:
        x: One column of numbers or dates.
        y: Numbers. Rows with a missing value are dropped.

    Returns:
        The winning kernel: its `description`, the `periods` of its cycles, its `gp`, and `predict`.

    Example:
        >>> x = np.arange(60)
        >>> y = np.sin(x * np.pi / 6) + np.random.default_rng(0).normal(0, 0.1, 60)
        >>> round(search_kernel(x, y).periods[0])
        12
    """
    return search_structure(observe(x, y), None)


@one_thread()
def search_structure(data: Observations, end: np.ndarray | None) -> Structure:
    """Search, then test the winner on the rows `end`, if there are any."""
    if not data.one_axis:
        names = ", ".join(data.names)
        raise InputError(f"The kernel search takes one x column of numbers or dates, not {names}.")
    x, y = data.x[:, 0], data.y
    rows = _subset(len(y), SEARCH_ROWS)
    best = _search(x[rows], y[rows], candidate_periods(x, data.y))

    def refit(x: np.ndarray, y: np.ndarray) -> Posterior:
        few, many = _subset(len(y), 2 * SEARCH_ROWS), _subset(len(y), PREDICTION_ROWS)
        return climb(best, x[few], y[few], tolerance=0.05).gp.condition(x[many], y[many])

    posterior, error = refit(x, y), None
    if end is not None:
        tested = np.flatnonzero(end)[:: end.sum() // PREDICTION_ROWS + 1]
        forecast = refit(x[~end], y[~end]).predict(x[tested])[0]
        error = float(np.sqrt(np.mean((y[tested] - forecast) ** 2)))
    gp = posterior.gp
    description, periods = describe(gp.kernel, data.columns[0], x[-1] - x[0])
    return Structure(
        description, repr(gp.kernel), periods, gp.noise_variance, error, data, posterior
    )


def _subset(n: int, most: int) -> np.ndarray:
    """At most `most` rows: half in five runs, which show the fine detail, and half at random."""
    if n <= most:
        return np.arange(n)
    priority, run = np.random.default_rng(0).random(n), most // 10
    priority[np.linspace(0, n - run, 5).astype(int)[:, None] + np.arange(run)] = -1
    return np.sort(np.argpartition(priority, most)[:most])


def _search(x: np.ndarray, y: np.ndarray, periods: list[float]) -> GP:
    """From noise alone, take the best single change for as long as one improves the BIC."""

    def bic(fit: Fit) -> float:
        parts = [factors(term) for term in terms(fit.gp.kernel)]
        # The variances of a product's factors count once, and a constant is the mean.
        count = len(fit.gp.kernel.parameters) - sum(len(part) - 1 for part in parts)
        count -= isinstance(fit.gp.kernel, Constant)
        # Choosing a period from the periodogram's many peaks is worth a parameter of its own.
        count += sum(isinstance(k, Periodic | SpectralMixture) for part in parts for k in part)
        return count * np.log(len(y)) - 2 * fit.log_likelihood

    noise = GP(Constant(variance=1e-9 * y.var()), noise_variance=y.var())
    best = climb(noise, x, y, tolerance=0.1)
    for _ in range(_ROUNDS):
        starts = _neighbours(best.gp, x, y.var(), periods)
        winner = min((climb(start, x, y, tolerance=0.2) for start in starts), key=bic)
        if bic(winner) > bic(best) - 2:
            break
        best = climb(winner.gp, x, y, tolerance=0.01)
    return best.gp


def _neighbours(gp: GP, x: np.ndarray, variance: float, periods: list[float]) -> Iterator[GP]:
    """Add a term, multiply one by a factor, change or drop a factor, or drop a term."""
    span, noise = x[-1] - x[0], gp.noise_variance
    parts = [term for term in terms(gp.kernel) if not isinstance(term, Constant)]
    short = max(span / 30, 2 * span / len(x))
    cycles = [Periodic(period=period, length_scale=1.5) for period in periods]

    def summed(new: list[Kernel], noise: float = noise) -> GP:
        return GP(Sum(tuple(new)) if len(new) > 1 else new[0], noise_variance=noise)

    if len(parts) < _MOST_TERMS:
        waves = [SpectralMixture(frequencies=1 / p, length_scales=2 * p) for p in periods]
        drifts = [Matern(order, length_scale=short) for order in (1, 3)]
        fading = [cycle * Matern(1, length_scale=3 * cycle.period) for cycle in cycles[:2]]
        for base in [*drifts, *cycles, *waves, *fading]:
            yield summed([*parts, rescaled(base, max(noise, 1e-3 * variance))], noise / 2)
        line = Linear(variance=12 / span**2, center=x[0] + span / 2)
        for trend in (Matern(3, length_scale=span / 2), line):
            # The terms so far may have stood in for the trend, so they start out weaker.
            yield summed([*(rescaled(p, 0.3) for p in parts), rescaled(trend, variance)])

    for i, term in enumerate(parts):
        others, present = parts[:i] + parts[i + 1 :], factors(term)
        if others:
            yield summed(others)
        for changed in _changes(present, x, cycles):
            yield summed([*others, Product(tuple(changed)) if len(changed) > 1 else changed[0]])


def _lasting(factor: Kernel, period: float) -> Kernel:
    """The factor, slow enough that a cycle it multiplies comes round."""
    slower = isinstance(factor, Matern) and factor.resolution < 2 * period
    return replace(factor, length_scale=2 * period) if slower else factor  # type: ignore[type-var]


def _changes(
    present: list[Kernel], x: np.ndarray, cycles: list[Periodic]
) -> Iterator[list[Kernel]]:
    span = x[-1] - x[0]
    cyclic = any(isinstance(k, Periodic | SpectralMixture) for k in present)
    fading = any(isinstance(k, Matern | SpectralMixture) for k in present)
    if len(present) < 3:
        for beyond in (x[0] - span / 2, x[-1] + span / 2):
            yield [*present, Linear(variance=1 / span**2, center=beyond)]
        if cyclic and not fading:
            yield from ([*present, Matern(order, length_scale=span / 2)] for order in (1, 3))
        if not cyclic:
            yield from ([*(_lasting(k, c.period) for k in present), c] for c in cycles[:2])
    for j, factor in enumerate(present):
        rest = present[:j] + present[j + 1 :]
        if rest:
            yield [rescaled(rest[0], factor.diagonal(x).mean()), *rest[1:]]
        if isinstance(factor, Matern):
            order, stretch = (3, 0.5) if factor.nu < 1 else (1, 3.0)
            scale = stretch * factor.resolution
            yield [*rest, Matern(order, length_scale=scale, variance=factor.variance)]
        if isinstance(factor, Periodic):
            yield [*rest, replace(factor, period=2 * factor.period, length_scale=0.7)]
        if isinstance(factor, SpectralMixture):
            period, variance = 1 / np.sum(factor.frequencies), float(np.sum(factor.variances))
            cycle = Periodic(period=period, length_scale=1.5, variance=2 * variance)
            yield [*rest, cycle]
            yield [*rest, cycle, Matern(3, length_scale=1.5 * np.sum(factor.length_scales))]
