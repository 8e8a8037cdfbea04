"""The linear-time path, behind the same calls as the dense one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.checks import Array
from inducta.functions.dense import ENOUGH_NOISE, check_size, first_best, warn_of_mean
from inducta.functions.likelihood import LikelihoodTerms, log_density
from inducta.functions.precise import rounding_error, same_to_rounding
from inducta.functions.statespace import loops
from inducta.functions.statespace.backend import WIDTH
from inducta.functions.statespace.kalman import LEAST_PIVOT, ZERO_PIVOT


def rate_of(order: int, length_scale: Any) -> Any:
    """The loops' rate, 2√(2ν)/ℓ."""
    return 2 * math.sqrt(2 * order - 1) / length_scale


def _log(mantissa: Any, exponent: Any) -> Any:
    return np.log(np.maximum(mantissa, 1)) + math.log(2) * exponent


def fill_lanes(values: ArrayLike) -> Array:
    """The values, with the last repeated up to a multiple of `WIDTH`."""
    flat = np.ravel(values)
    return np.concatenate([flat, flat[-1:].repeat(-len(flat) % WIDTH)], dtype=float)


def likelihood_terms(
    order: int,
    x: Array,
    y: Array,
    length_scales: ArrayLike,
    noise_ratios: ArrayLike,
    *,
    noise_weights: Array | None = None,
    ends: ArrayLike | None = None,
) -> LikelihoodTerms:
    """What a fit needs to solve for the mean and the signal variance, for many Matérn models.

    K is the correlation plus noise. Nothing is checked: `x` is sorted, the arrays are finite
    floats, and the ratios are positive. Eight settings cost about as much as one.

    Args:
        order: 1, 2 or 3.
        x: The points, on one input.
        y: The value at each.
        length_scales: The settings, which broadcast with `noise_ratios`.
        noise_ratios: The noise variance as a share of the signal's.
        noise_weights: A factor of that noise for each point.
        ends: If the points are several data sets, one after another: where each one stops.

    Returns:
        `log_det` (ln det K), `yy` (yᵀK⁻¹y), `one_y` (1ᵀK⁻¹y) and `one_one` (1ᵀK⁻¹1), each in the
        shape of the settings, after an axis of data sets if there are `ends`. Their
        `profile(n)` gives the log-likelihood at the best mean and variance.

    Example:
        >>> import numpy as np
        >>> from inducta import functions
        >>> x = np.arange(30.0)
        >>> terms = functions.likelihood_terms(2, x, np.sin(x / 3), [0.1, 10, 1e4], 0.01)
        >>> int(terms.profile(30).log_likelihood.argmax())
        1
    """
    scales, ratios = np.broadcast_arrays(length_scales, noise_ratios)
    rates = rate_of(order, fill_lanes(scales))
    stops = np.array([len(x)] if ends is None else ends, dtype=np.int64)
    weights = np.ones(1) if noise_weights is None else noise_weights
    out = np.empty((len(stops), len(rates) // WIDTH, 6, WIDTH))
    loops.likelihoods((0.0,) * order, x, y, weights, stops, rates, fill_lanes(ratios), out)
    rows = out.transpose(2, 0, 1, 3).reshape(6, len(stops), -1)[..., : scales.size]
    rows = rows.reshape(6, *(() if ends is None else stops.shape), *scales.shape)
    return LikelihoodTerms(_log(rows[0], rows[1]), *rows[3:])


def sorting(x: Array) -> Any:
    """An index that sorts `x`; if it is sorted already, one that copies nothing."""
    return slice(None) if (x[1:] >= x[:-1]).all() else np.argsort(x)


def _merge_repeats(x: Array, length_scale: float) -> Array:
    """Sorted inputs, with those that differ only by rounding made equal."""
    same = np.diff(x) / length_scale <= same_to_rounding(x[1:], x[:-1], length_scale)
    if not same.any():
        return x
    return x[np.maximum.accumulate(np.arange(len(x)) * np.append(True, ~same))]


def _spread(x: Array, length_scale: float) -> Array:
    """Sorted noise-free inputs, with distinct ones pushed at least 10⁻⁸ length scales apart.

    They reveal the same derivatives, so variances move by about that much. Closer than that,
    several in a row would cancel the filter's digits.
    """
    gaps, least = np.diff(x), 1e-8 * length_scale
    if not ((gaps > 0) & (gaps < least)).any():
        return x
    room = least * np.append(0, np.cumsum(gaps > 0))
    pushes = np.maximum.accumulate(x - room) - (x - room)
    if pushes.max() > 25 * least:
        raise rounding_error()
    return x + pushes


def unsort(values: Array, order: Any) -> Array:
    """Undo `sorting` along the last axis."""
    if isinstance(order, slice):
        return values
    restored = np.empty_like(values)
    restored[..., order] = values
    return restored


@dataclass(frozen=True, eq=False)
class StateSpace:
    """A zero-mean Matérn process of order 1 to 3, with one noise variance or one for each point."""

    order: int
    length_scale: float
    variance: float
    noise_variance: Any

    @property
    def shape(self) -> tuple[float, ...]:
        return (0.0,) * self.order

    @property
    def rate(self) -> float:
        return rate_of(self.order, self.length_scale)

    def noise_ratios(self, order: Any = slice(None)) -> Array:
        """The loops' noises, for the points in this order."""
        ratios = self.noise_variance / self.variance
        return ratios[order] if isinstance(ratios, np.ndarray) else np.array([ratios])

    def log_likelihood(self, x: Array, y: Array) -> float | None:
        """ln p(y | x), or None if K is numerically singular."""
        order = sorting(x)
        x, y, noises = x[order], y[order], self.noise_ratios(order)
        terms = self._in_stretches(x, y, noises) if len(x) >= 20_000 else None
        if terms is None:
            mantissa, exponent, least, square = loops.likelihood(
                self.shape, x, y, self.rate, noises
            )
            terms = _log(mantissa, exponent), least, square
        log_det, least, square = map(float, terms)
        if least < LEAST_PIVOT:
            return None
        log_det += len(x) * math.log(self.variance)
        return log_density(len(x), log_det, square / self.variance)

    def _in_stretches(self, x: Array, y: Array, noises: Array) -> tuple[float, ...] | None:
        """ln det K, the least pivot and yᵀK⁻¹y, from stretches of the data filtered side by side.

        A filter forgets where it began. So each stretch begins early, and counts only if it then
        meets the one before in the same state; if one does not, the result is None.
        """
        rows, columns = np.tril_indices(self.order)
        out = np.empty((2, len(rows) + self.order + 4, WIDTH))
        stride = len(x) * 15 // (16 * WIDTH)
        loops.likelihood_stretches(self.shape, x, y, self.rate, noises, stride, out)
        begun, ended = out[0, :-4, 1:], out[1, :-4, :-1]
        spread = np.sqrt(ended[: len(rows)][rows == columns])
        scale = np.vstack([np.abs(ended[: len(rows)]), spread])
        if not np.isfinite(out).all() or (np.abs(begun - ended) > 1e-11 * scale).any():
            return None
        sums = np.stack([_log(out[:, -4], out[:, -3]), out[:, -1]])
        log_det, square = sums[:, 1].sum(axis=1) - sums[:, 0, 1:].sum(axis=1)
        return log_det, out[1, -2].min(), square

    def sample(self, x: Array, size: int, rng: np.random.Generator) -> Array:
        order, draws = sorting(x), np.empty((size, len(x)))
        with rng.bit_generator.lock:
            loops.draw_prior(self.shape, x[order], self.rate, rng, draws)
        draws *= math.sqrt(self.variance)
        return unsort(draws, order)

    def condition(self, x: Array, y: Array) -> Smoother:
        order = sorting(x)
        x, noises = x[order], self.noise_ratios(order)
        if noises.min(initial=1) < ENOUGH_NOISE:
            x = _merge_repeats(x, self.length_scale)
        return Smoother(self, x, y[order], noises, order)

    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array:
        """Σ weight·Var f at a row of `probes`, given the first n of a row of `designs`."""
        (noise,) = self.noise_ratios()
        if noise < ENOUGH_NOISE and len(designs) == 1:  # Random designs have no such repeats.
            order = sorting(designs[0])
            x = _merge_repeats(designs[0][order], self.length_scale)
            designs = unsort(x if noise else _spread(x, self.length_scale), order)[None]
        x, lanes = np.concatenate([designs, probes], axis=1), fill_lanes(sizes)
        out = np.empty((len(x), len(lanes)))
        order = np.argsort(x, axis=1, kind="stable" if len(x) == 1 else None)
        loops.errors(self.shape, x, order, weights, self.rate, noise, lanes, out)
        return self.variance * np.maximum(out[:, : np.size(sizes)], 0)

    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> Iterator[int]:
        """The nodes that, one after another, take most from Σ weight·Var f at the sorted nodes."""
        x = x[sorting(x)]
        places = np.searchsorted(x, nodes, side="right")
        merged, mass = np.insert(x, places, nodes), np.insert(np.zeros(len(x)), places, weights)
        total, noises = len(merged) + count, self.noise_ratios()
        records = np.empty((total, self.record_size))
        lefts, gains = np.empty(total * self.order * (self.order + 1) // 2), np.empty(total)
        for _ in range(count):
            free = np.flatnonzero(mass)
            y = np.where(mass > 0, np.nan, 0.0)
            loops.forward(self.shape, merged, y, self.rate, noises, LEAST_PIVOT, records)
            loops.gains(self.shape, merged, mass, self.rate, noises[0], records, lefts, gains)
            best = first_best(gains[free])
            yield best
            at = free[best]
            merged, mass = np.insert(merged, at, merged[at]), np.insert(mass, at, 0.0)

    @property
    def record_size(self) -> int:
        return self.order**2 + self.order + 4


@dataclass(frozen=True, eq=False)
class Smoother:
    """A state-space process given sorted data. Each call passes once over data and new points."""

    model: StateSpace
    x: Array
    y: Array
    noises: Array
    order: Any

    def _filter(self, x_new: Array, least: float = LEAST_PIVOT) -> tuple[Array, NDArray[np.bool_]]:
        """The records of the data merged with the sorted `x_new`, and which are the new ones."""
        places = np.searchsorted(self.x, x_new, side="right")
        x, y = np.insert(self.x, places, x_new), np.insert(self.y, places, np.nan)
        records = np.empty((len(x), self.model.record_size))
        noises = np.insert(self.noises, places, 0) if len(self.noises) > 1 else self.noises
        loops.forward(self.model.shape, x, y, self.model.rate, noises, least, records)
        return records, np.isnan(y)

    def _filter_exactly(self, x_new: Array) -> tuple[Array, NDArray[np.bool_]]:
        """`_filter` for variances alone, which ignore no point."""
        x, exact = self.x.copy(), np.broadcast_to(self.noises == 0, len(self.x))
        x[exact] = _spread(x[exact], self.model.length_scale)
        return replace(self, x=np.maximum.accumulate(x))._filter(x_new, ZERO_PIVOT)

    def _smooth(self, records: Array, wanted: NDArray[np.bool_], first: int) -> Array:
        out = np.empty((2, np.count_nonzero(wanted)))
        loops.smooth(self.model.shape, records, wanted, first, out)
        return out

    @property
    def _lacks_noise(self) -> bool:
        return self.noises.min(initial=1) <= LEAST_PIVOT

    @property
    def misfit(self) -> float:
        """How far the mean is from the data, if the noise is too small to allow for that."""
        if not self._lacks_noise:
            return 0.0
        records, new = self._filter(np.empty(0))
        misses = np.abs(self._smooth(records, ~new, 0)[0] - self.y)
        return float(misses.max(initial=0, where=self.noises <= LEAST_PIVOT))

    def predict(self, x_new: Array) -> tuple[Array, Array]:
        order = sorting(x_new)
        records, new = self._filter(x_new[order])
        mean, variance = self._smooth(records, new, 0)
        if self._lacks_noise and not records[~new, -2].all():  # The mean ignored a point.
            exact = self._smooth(*self._filter_exactly(x_new[order]), 0)[1]
            warn_of_mean(exact, variance, 1.0)
            variance = exact
        return unsort(mean, order), self.model.variance * unsort(variance, order)

    def covariance(self, x_new: Array) -> Array:
        check_size(len(x_new))
        order, count, d = np.argsort(x_new), len(x_new), self.model.order
        links = np.empty((count, d * d + d + 1))
        loops.covariance_links(self.model.shape, *self._filter_exactly(x_new[order]), links)
        matrix, carried = np.empty((count, count)), np.zeros((d, count))
        for j, link in zip(range(count - 1, -1, -1), links, strict=True):
            carried[:, j + 1 :] = link[: d * d].reshape(d, d) @ carried[:, j + 1 :]
            carried[:, j] = link[d * d : -1]
            matrix[j, j:] = matrix[j:, j] = self.model.variance * link[-1] * carried[0, j:]
        back = np.argsort(order)
        return matrix[np.ix_(back, back)]

    def sample(self, x_new: Array, size: int, rng: np.random.Generator) -> Array:
        order = sorting(x_new)
        records, new = self._filter(x_new[order])
        mean = self._smooth(records, new, 0)[0]
        links = np.empty((len(x_new), 2, self.model.order, self.model.order))
        draws = np.empty((size, len(x_new)))
        loops.posterior_links(self.model.shape, records, new, links)
        with rng.bit_generator.lock:
            loops.draw_posterior(self.model.shape, links, rng, draws)
        return unsort(mean + math.sqrt(self.model.variance) * draws, order)

    def inverse(self) -> tuple[Array, Array] | None:
        """K⁻¹y and the diagonal of K⁻¹, or None if K is numerically singular."""
        records, new = self._filter(np.empty(0))
        if not records[:, -2].all():  # The filter ignored a point.
            return None
        weights, diagonal = unsort(self._smooth(records, ~new, 2), self.order) / self.model.variance
        return weights, diagonal
