"""The linear-time path, behind the same calls as the dense one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.checks import Array
from inducta.functions.dense import first_best
from inducta.functions.statespace import loops
from inducta.functions.statespace.kalman import LEAST_PIVOT
from inducta.functions.statespace.tracing import WIDTH


class LikelihoodTerms(NamedTuple):
    """ln det K, yᵀK⁻¹y, 1ᵀK⁻¹y and 1ᵀK⁻¹1, for K = correlation + noise_ratio·I."""

    log_det: Array
    yy: Array
    one_y: Array
    one_one: Array


def _rate(order: int, length_scale: Any) -> Any:
    return 2 * math.sqrt(2 * order - 1) / length_scale


def _log(mantissa: Any, exponent: Any) -> Any:
    return np.log(np.maximum(mantissa, 1)) + math.log(2) * exponent


def _fill_lanes(values: ArrayLike) -> Array:
    flat = np.ravel(values)
    return np.concatenate([flat, flat[-1:].repeat(-len(flat) % WIDTH)], dtype=float)


def likelihood_terms(
    order: int, x: Array, y: Array, length_scales: ArrayLike, noise_ratios: ArrayLike
) -> LikelihoodTerms:
    """What a fit needs to profile out the mean and the signal variance, for many settings.

    Nothing is checked: `x` is sorted, both arrays are finite floats, and the ratios are positive.
    The settings broadcast, and eight of them cost about as much as one.
    """
    scales, ratios = np.broadcast_arrays(length_scales, noise_ratios)
    rates = _rate(order, _fill_lanes(scales))
    out = np.empty((len(rates) // WIDTH, 6, WIDTH))
    loops.likelihoods((0.0,) * order, x, y, rates, _fill_lanes(ratios), out)
    rows = out.transpose(1, 0, 2).reshape(6, -1)[:, : scales.size].reshape(6, *scales.shape)
    return LikelihoodTerms(_log(rows[0], rows[1]), *rows[3:])


def _sorting(x: Array) -> Any:
    """An index that sorts `x`; if it is sorted already, one that copies nothing."""
    return slice(None) if (x[1:] >= x[:-1]).all() else np.argsort(x)


def _unsort(values: Array, order: Any) -> Array:
    if isinstance(order, slice):
        return values
    restored = np.empty_like(values)
    restored[..., order] = values
    return restored


@dataclass(frozen=True)
class StateSpace:
    """A zero-mean Matérn process of order 1 to 3, seen through noise."""

    order: int
    length_scale: float
    variance: float
    noise_variance: float

    @property
    def shape(self) -> tuple[float, ...]:
        return (0.0,) * self.order

    @property
    def settings(self) -> tuple[float, float]:
        """The loops' rate and noise."""
        return _rate(self.order, self.length_scale), self.noise_variance / self.variance

    def likelihood(self, x: Array, y: Array) -> tuple[float, float] | None:
        """ln det K and yᵀK⁻¹y, or None if K is numerically singular."""
        order = _sorting(x)
        x, y = x[order], y[order]
        terms = self._in_stretches(x, y) if len(x) >= 20_000 else None
        if terms is None:
            mantissa, exponent, least, square = loops.likelihood(self.shape, x, y, *self.settings)
            terms = _log(mantissa, exponent), least, square
        log_det, least, square = map(float, terms)
        if least < LEAST_PIVOT:
            return None
        return log_det + len(x) * math.log(self.variance), square / self.variance

    def _in_stretches(self, x: Array, y: Array) -> tuple[float, float, float] | None:
        """ln det K, the least pivot and yᵀK⁻¹y, from stretches of the data filtered side by side.

        A filter forgets where it began. So each stretch begins early, and counts only if it then
        meets the one before in the same state; if one does not, the result is None.
        """
        rows, columns = np.tril_indices(self.order)
        out = np.empty((2, len(rows) + self.order + 4, WIDTH))
        stride = len(x) * 15 // (16 * WIDTH)
        loops.likelihood_stretches(self.shape, x, y, *self.settings, stride, out)
        begun, ended = out[0, :-4, 1:], out[1, :-4, :-1]
        spread = np.sqrt(ended[: len(rows)][rows == columns])
        scale = np.vstack([np.abs(ended[: len(rows)]), spread])
        if not np.isfinite(out).all() or (np.abs(begun - ended) > 1e-11 * scale).any():
            return None
        sums = np.stack([_log(out[:, -4], out[:, -3]), out[:, -1]])
        log_det, square = sums[:, 1].sum(axis=1) - sums[:, 0, 1:].sum(axis=1)
        return log_det, out[1, -2].min(), square

    def sample(self, x: Array, size: int, rng: np.random.Generator) -> Array:
        order, draws = _sorting(x), np.empty((size, len(x)))
        with rng.bit_generator.lock:
            loops.draw_prior(self.shape, x[order], self.settings[0], rng, draws)
        draws *= math.sqrt(self.variance)
        return _unsort(draws, order)

    def condition(self, x: Array, y: Array) -> Smoother:
        order = _sorting(x)
        return Smoother(self, x[order], y[order], order)

    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array:
        """Σ weight·Var f at a row of `probes`, given the first n of a row of `designs`."""
        x, lanes = np.concatenate([designs, probes], axis=1), _fill_lanes(sizes)
        out = np.empty((len(x), len(lanes)))
        order = np.argsort(x, axis=1, kind="stable" if len(x) == 1 else None)
        loops.errors(self.shape, x, order, weights, *self.settings, lanes, out)
        return self.variance * np.maximum(out[:, : np.size(sizes)], 0)

    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> list[int]:
        """The nodes that, one after another, take most from Σ weight·Var f at the sorted nodes."""
        x = x[_sorting(x)]
        places = np.searchsorted(x, nodes, side="right")
        merged, mass = np.insert(x, places, nodes), np.insert(np.zeros(len(x)), places, weights)
        total, chosen = len(merged) + count, []
        records = np.empty((total, self.record_size))
        lefts, gains = np.empty(total * self.order * (self.order + 1) // 2), np.empty(total)
        for _ in range(count):
            free = np.flatnonzero(mass)
            y = np.where(mass > 0, np.nan, 0.0)
            loops.forward(self.shape, merged, y, *self.settings, records)
            loops.gains(self.shape, merged, mass, *self.settings, records, lefts, gains)
            chosen.append(first_best(gains[free]))
            at = free[chosen[-1]]
            merged, mass = np.insert(merged, at, merged[at]), np.insert(mass, at, 0.0)
        return chosen

    @property
    def record_size(self) -> int:
        return self.order**2 + self.order + 4


@dataclass(frozen=True, eq=False)
class Smoother:
    """A state-space process given sorted data. Each call passes once over data and new points."""

    model: StateSpace
    x: Array
    y: Array
    order: Any

    def _filter(self, x_new: Array) -> tuple[Array, NDArray[np.bool_]]:
        """The records of the data merged with the sorted `x_new`, and which are the new ones."""
        places = np.searchsorted(self.x, x_new, side="right")
        x, y = np.insert(self.x, places, x_new), np.insert(self.y, places, np.nan)
        records = np.empty((len(x), self.model.record_size))
        loops.forward(self.model.shape, x, y, *self.model.settings, records)
        return records, np.isnan(y)

    def _smooth(self, records: Array, wanted: NDArray[np.bool_], first: int) -> Array:
        out = np.empty((2, np.count_nonzero(wanted)))
        loops.smooth(self.model.shape, records, wanted, first, out)
        return out

    @property
    def misfit(self) -> float:
        """How far the mean is from the data, if the noise is too small to allow for that."""
        if self.model.settings[1] > LEAST_PIVOT:
            return 0.0
        records, new = self._filter(np.empty(0))
        return float(np.abs(self._smooth(records, ~new, 0)[0] - self.y).max(initial=0))

    def predict(self, x_new: Array) -> tuple[Array, Array]:
        order = _sorting(x_new)
        mean, variance = _unsort(self._smooth(*self._filter(x_new[order]), 0), order)
        return mean, self.model.variance * variance

    def sample(self, x_new: Array, size: int, rng: np.random.Generator) -> Array:
        order, d, shape = _sorting(x_new), self.model.order, self.model.shape
        records, new = self._filter(x_new[order])
        mean = self._smooth(records, new, 0)[0]
        links, draws = np.empty((len(x_new), 2, d, d)), np.empty((size, len(x_new)))
        loops.posterior_links(shape, records, new, links)
        with rng.bit_generator.lock:
            loops.draw_posterior(shape, links, rng, draws)
        return _unsort(mean + math.sqrt(self.model.variance) * draws, order)

    def inverse(self) -> tuple[Array, Array] | None:
        """K⁻¹y and the diagonal of K⁻¹, or None if K is numerically singular."""
        records, new = self._filter(np.empty(0))
        if not records[:, -2].all():  # The filter ignored a point.
            return None
        weights, diagonal = (
            _unsort(self._smooth(records, ~new, 2), self.order) / self.model.variance
        )
        return weights, diagonal
