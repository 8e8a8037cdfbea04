"""Sums of Matérn kernels, trends and cycles in linear time, behind the dense path's calls."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.cholesky import blocks
from inducta.functions.components import Component, harmonics, states
from inducta.functions.dense import ENOUGH_NOISE, Dense, Factored, check_size, choose_greedily
from inducta.functions.kernels import Linear, Periodic
from inducta.functions.likelihood import log_density
from inducta.functions.solvers import SumSolver
from inducta.functions.statespace import sum_loops
from inducta.functions.statespace.solver import StateSpace, rate_of, sorting, unsort

_UNROLLED = 8  # Up to this many states, the likelihood is compiled for the kernel's own form.
_MOST_FLOATS = 4 * 10**8


def _factor_basis(factor: Any, x: Array) -> Array:
    """A trend's or a cycle's basis functions at `x`, one a row."""
    if type(factor) is Linear:
        return (x - factor.center)[None]
    wave = np.empty((2, len(x)))
    sum_loops.waves(x, factor.period, *wave)
    if type(factor) is not Periodic:
        return wave
    heights = np.sqrt(harmonics(factor.length_scale))[:, None]
    waves = heights * np.vander(wave[0] + 1j * wave[1], len(heights), increasing=True).T
    return np.concatenate([waves.real, waves.imag[1:]])


def _basis(parts: list[Component], x: Array) -> Array:
    """h: what each process is multiplied by at each point."""
    if len(x) * states(parts) > _MOST_FLOATS:
        raise InputError(
            f"This kernel takes at most {_MOST_FLOATS // states(parts):,} points, not {len(x):,}. "
            "Use fewer, or Cosine in place of Periodic."
        )
    functions: list[Any] = []
    for part in parts:
        products: list[Any] = [math.sqrt(part.variance)]
        for factor in part.factors:
            products = [one * other for other in _factor_basis(factor, x) for one in products]
        functions += products
    h = np.empty((len(x), len(functions)))
    for column, function in zip(h.T, functions, strict=True):
        column[:] = function
    return h


class Filtered:
    """The filter's gains along sorted points, which serve any y. Infinite noise is no data.

    `variances` are those of f at each point, given the earlier ones.
    """

    def __init__(self, parts: list[Component], x: Array, noises: Array, h: Any = None) -> None:
        orders = [part.order for part in parts]
        rates = np.array([rate_of(part.order, part.length_scale) for part in parts])
        self.h = _basis(parts, x) if h is None else h
        layout, self.firsts = sum_loops.layout_of(orders, [part.processes for part in parts])
        self.layout, self.variances = layout, np.empty(len(x))
        self.moves, self.gains = (
            np.empty((len(x), len(parts), 3)),
            np.empty((len(x), layout.shape[1])),
        )
        self.moving = states([part for part in parts if part.length_scale < math.inf])
        model = np.array(orders), rates, self.moving, layout, self.firsts
        sum_loops.forward(*model, x, self.h, noises, self.moves, self.gains, self.variances)
        with np.errstate(divide="ignore"):
            self.precisions = 1 / (self.variances + noises)
        self.mirror = layout[1] + np.take(orders, layout[0]) - 1 - layout[2]

    @property
    def _records(self) -> tuple[Array, ...]:
        return self.h, self.moves, self.gains, self.precisions

    @property
    def _mirrored(self) -> tuple[Any, ...]:
        return self.moving, self.layout, self.mirror, self.mirror[self.firsts], *self._records

    def forecasts(self, y: Array) -> Array:
        """For each row of `y`, the mean of f at each point given the earlier ones."""
        means = np.empty_like(y)
        sum_loops.filter_means(self.moving, self.layout, self.firsts, *self._records, y, means)
        return means

    def smooth(self, y: Array) -> tuple[Array, Array]:
        """For each row of `y`, the mean of f given all the data, and K⁻¹y."""
        means, weights = self.forecasts(y), y.copy()
        sum_loops.smooth_means(*self._mirrored, weights, means)
        return means, weights

    def explained(self) -> Array:
        """What the later data take from `variances`, at a point that is not observed."""
        out = np.empty(len(self.h))
        sum_loops.smooth_variances(*self._mirrored, out)
        return out

    def inverse_diagonal(self) -> Array:
        """The diagonal of K⁻¹."""
        return self.precisions * (1 + self.precisions * self.explained())


class StateSpaceSum(SumSolver):
    """A zero-mean process with these components. Where it lacks noise, the dense path may serve."""

    def prior(self, x: Array) -> float:
        """A bound on the prior variance at `x`."""
        return sum(part.largest_variance(x) for part in self.parts)

    def lacks_noise(self, x: Array) -> bool:
        """Whether rounding could spoil a variance, given observations at `x`."""
        return bool(np.min(self.noise_variance) < ENOUGH_NOISE * self.prior(x))

    def _sorted(self, x: Array) -> tuple[Any, Array, Array]:
        order = sorting(x)
        return order, x[order], np.full(len(x), self.noise_variance)[order]

    def _dense_instead(self, x: Array) -> Dense | None:
        """The dense path, if the others leave some point almost no variance."""
        if self.lacks_noise(x):
            filtered = Filtered(self.parts, *self._sorted(x)[1:])
            if not (np.abs(filtered.inverse_diagonal()) * self.prior(x) < 1e9).all():
                return Dense(self.kernel, self.noise_variance)
        return None

    def log_likelihood(self, x: Array, y: Array) -> float | None:
        if dense := self._dense_instead(x):
            return dense.log_likelihood(x, y)
        order, x, noises = self._sorted(x)
        y, parts = y[order], self.parts
        if states(parts) <= _UNROLLED:
            shape = tuple(((0.0,) * part.order,) * part.processes for part in parts)
            rates = tuple(rate_of(part.order, part.length_scale) for part in parts)
            log_det, square = sum_loops.likelihood(shape, rates, x, _basis(parts, x), noises, y)
        else:
            filtered = Filtered(parts, x, noises)
            log_det = -np.log(filtered.precisions).sum()
            square = (y - filtered.forecasts(y[None])[0]) ** 2 @ filtered.precisions
        return float(log_density(len(x), log_det, square))

    def sample(self, x: Array, size: int, rng: np.random.Generator) -> Array:
        order, draws = sorting(x), np.zeros((size, len(x)))
        for part in self.parts:
            h = _basis([part], x[order])
            if part.length_scale == math.inf:
                draws += rng.standard_normal((size, part.processes)) @ h.T
                continue
            process = StateSpace(part.order, part.length_scale, 1.0, 0.0)
            for function in h.T:
                draws += function * process.sample(x[order], size, rng)
        return unsort(draws, order)

    def condition(self, x: Array, y: Array) -> SumSmoother | Factored:
        if dense := self._dense_instead(x):
            return dense.condition(x, y)
        order, x, noises = self._sorted(x)
        return SumSmoother(self, x, y[order], noises, order)

    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array:
        """Σ weight·Var f at a row of `probes`, given the first n of a row of `designs`."""
        out = np.empty((len(designs), np.size(sizes)))
        for k, (x, nodes) in enumerate(zip(designs, probes, strict=True)):
            if dense := self._dense_instead(x):
                out[k] = dense.errors(x[None], nodes[None], weights, sizes)[0]
                continue
            for j, n in enumerate(np.ravel(sizes)):
                order, seen, noises = self._sorted(x[:n])
                smoother = SumSmoother(self, seen, np.zeros(n), noises, order)
                out[k, j] = smoother.predict(nodes)[1] @ weights
        return out

    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> Iterator[int]:
        """The nodes that, one after another, take most from Σ weight·Var f at the nodes."""
        if dense := self._dense_instead(x):
            return dense.choose(x, nodes, weights, count)
        covariance = self.condition(x, np.zeros(len(x))).covariance(nodes)
        noise = max(self.noise_variance, 1e-12 * self.prior(nodes))
        return choose_greedily(covariance, weights, noise, count)


@dataclass(frozen=True, eq=False)
class SumSmoother:
    """A sum given sorted data. Each call passes over the data and the new points together."""

    model: StateSpaceSum
    x: Array
    y: Array
    noises: Array
    order: Any
    misfit = 0.0

    def _merge(self, x_new: Array) -> tuple[Array, Array, Any, NDArray[np.bool_]]:
        """All points in order, their noises, the place of each new one, and which are data."""
        order = sorting(x_new)
        places = np.searchsorted(self.x, x_new[order], side="right")
        noises = np.insert(self.noises, places, np.inf)
        new = unsort(places + np.arange(len(places)), order)
        return np.insert(self.x, places, x_new[order]), noises, new, noises < np.inf

    @staticmethod
    def _means(filtered: Filtered, seen: NDArray[np.bool_], y: Array) -> Array:
        values = np.zeros((len(y), len(seen)))
        values[:, seen] = y
        return filtered.smooth(values)[0]

    def predict(self, x_new: Array) -> tuple[Array, Array]:
        x, noises, new, seen = self._merge(x_new)
        filtered = Filtered(self.model.parts, x, noises)
        mean, before = self._means(filtered, seen, self.y[None])[0, new], filtered.variances[new]
        variance = before - filtered.explained()[new]
        if (
            before * self.model.prior(x) > 1e7 * np.abs(variance) * noises.min(initial=np.inf)
        ).any():
            # Where the later data explain nearly all, digits cancel. They do not in reverse.
            reverse = Filtered(
                self.model.parts, -x[::-1], noises[::-1].copy(), filtered.h[::-1].copy()
            )
            after = reverse.variances[-1 - new]
            variance = np.where(after < before, after - reverse.explained()[-1 - new], variance)
        return mean, np.maximum(variance, 0)

    def covariance(self, x_new: Array) -> Array:
        """The prior covariance with a new point, less the posterior mean of that covariance."""
        check_size(len(x_new))
        x, noises, new, seen = self._merge(x_new)
        filtered, matrix = Filtered(self.model.parts, x, noises), self.model.kernel(x_new)
        for block in blocks(len(x_new), len(x)):
            cross = self.model.kernel(x_new[block], self.x)
            matrix[block] -= self._means(filtered, seen, cross)[:, new]
        return (matrix + matrix.T) / 2

    def sample(self, x_new: Array, size: int, rng: np.random.Generator) -> Array:
        """Matheron's rule: a prior draw, plus the posterior mean of what it misses in the data."""
        x, noises, new, seen = self._merge(x_new)
        filtered, draws = Filtered(self.model.parts, x, noises), np.empty((size, len(x_new)))
        for block in blocks(size, len(x)):
            prior = self.model.sample(x, len(draws[block]), rng)
            noise = np.sqrt(self.noises) * rng.standard_normal((len(prior), len(self.x)))
            misses = self.y - prior[:, seen] - noise
            draws[block] = (prior + self._means(filtered, seen, misses))[:, new]
        return draws

    def inverse(self) -> tuple[Array, Array]:
        """K⁻¹y and the diagonal of K⁻¹."""
        filtered = Filtered(self.model.parts, self.x, self.noises)
        weights = filtered.smooth(self.y[None])[1][0]
        return unsort(weights, self.order), unsort(filtered.inverse_diagonal(), self.order)


def scored_likelihood(
    model: Any, point: Array, x: Array, y: Array, mean: float | None
) -> tuple[float, Any, float]:
    """`newton.ascend`'s objective for sorted data, with the best mean as its details.

    `model` takes the parameters, and gives the components and each point's noise. The likelihood
    is that of the innovations v with variances S, so their derivatives give both the gradient and
    Fisher's information, Σ ∂v ∂vᵀ/S + ∂ln S ∂ln Sᵀ/2.
    """

    def innovations(point: Array, series: Array) -> tuple[Array, Array]:
        parts, noises = model(point)
        filtered = Filtered(parts, x, noises)
        return series - filtered.forecasts(series), filtered.precisions

    if model(point)[0] is None:
        return -math.inf, None, 0.0
    center = y.mean() if mean is None else mean
    (v, ones), precisions = innovations(point, np.array([y - center, np.ones(len(y))]))
    if not (precisions > 0).all():
        return -math.inf, None, center
    if mean is None:
        shift = (v * precisions) @ ones / (ones**2 @ precisions)
        v, center = v - shift * ones, center + shift

    def score() -> tuple[Array, Array]:
        step, slopes = 1e-6, np.empty((2, len(point), len(y)))
        for i, change in enumerate(step * np.eye(len(point))):
            (moved,), changed = innovations(point + change, (y - center)[None])
            slopes[:, i] = (moved - v) / step, np.log(precisions / changed) / step
        gradient = slopes[1] @ (v * v * precisions - 1) / 2 - slopes[0] @ (v * precisions)
        return gradient, (slopes[0] * precisions) @ slopes[0].T + slopes[1] @ slopes[1].T / 2

    return float(log_density(len(y), -np.log(precisions).sum(), v * v @ precisions)), score, center
