"""The Kalman filter and smoother of f(x) = Σ h(x)·z(x), for independent unit Matérn processes z.

The state lists each process's own state, as in `kalman`. So the transition A is block diagonal,
with three bands: a[k, s] = A[s, s + k]. Arrays over the state end in two zeros, for the bands to
reach into. Only the first `moving` states have bands; the rest stand still. The covariance P
is kept whole, so these loops need some noise.

A `layout` has a column for each state: its component, its process's first state, and its place in
that process. `firsts` lists the first states, which `h` weighs. No loop checks its input.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from inducta.compiled import compiled
from inducta.functions.statespace import kalman
from inducta.functions.statespace.backend import frexp, load, polynomial, traced


@register_jitable(_nrt=False, forceinline=True)
def _propagate(matrix: Any, a: Any, row: Any) -> None:
    """A M Aᵀ, in place."""
    size, moving = len(row) - 2, a.shape[1]
    for i in range(size):
        if i < moving:
            a0, a1, a2 = a[0, i], a[1, i], a[2, i]
            for j in range(size):
                row[j] = a0 * matrix[i, j] + a1 * matrix[i + 1, j] + a2 * matrix[i + 2, j]
            for j in range(size):
                matrix[i, j] = row[j]
        else:
            for j in range(moving):
                row[j] = matrix[i, j]
        for j in range(moving):
            matrix[i, j] = a[0, j] * row[j] + a[1, j] * row[j + 1] + a[2, j] * row[j + 2]


@register_jitable(_nrt=False, forceinline=True)
def _move(vector: Any, a: Any) -> None:
    """A v, in place."""
    for s in range(a.shape[1]):
        vector[s] = a[0, s] * vector[s] + a[1, s] * vector[s + 1] + a[2, s] * vector[s + 2]


@register_jitable(_nrt=False, forceinline=True)
def _predict(covariance: Any, a: Any, q: Any, layout: Any, row: Any) -> None:
    """A P Aᵀ + Q, in place, given each component's block of Q."""
    _propagate(covariance, a, row)
    for s in range(layout.shape[1]):
        for k in range(3):
            covariance[s, layout[1, s] + k] += q[layout[0, s], layout[2, s], k]


@register_jitable(_nrt=False, forceinline=True)
def _observe(covariance: Any, h: Any, firsts: Any, noise: Any, gain: Any) -> Any:
    """Write P h to `gain`, update P, and give the variance of f before. ∞ noise is no data."""
    size = len(gain)
    for j in range(size):
        gain[j] = 0
    for b in range(len(firsts)):
        weight, first = h[b], firsts[b]
        for j in range(size):
            gain[j] += weight * covariance[first, j]
    variance = _dot(h, firsts, gain)
    precision = 1 / (variance + noise)
    for i in range(size):
        share = gain[i] * precision
        for j in range(size):
            covariance[i, j] -= share * gain[j]
    return variance


@register_jitable(_nrt=False, forceinline=True)
def _dot(h: Any, firsts: Any, vector: Any) -> Any:
    total = h[0] * vector[firsts[0]]
    for b in range(1, len(firsts)):
        total += h[b] * vector[firsts[b]]
    return total


@register_jitable(_nrt=False, forceinline=True)
def _bands(moves: Any, layout: Any, a: Any) -> None:
    """A's bands, from the first row of each component's block. The other rows are its shifts."""
    size = a.shape[1]
    for s in range(size):
        for k in range(3):
            inside = s + k < size and layout[1, s + k] == layout[1, s]
            a[k, s] = moves[layout[0, s], k] if inside else 0


def layout_of(orders: list[int], counts: list[int]) -> tuple[Any, Any]:
    """The `layout` and `firsts` of components with these orders and numbers of processes."""
    columns: list[tuple[int, int, int]] = []
    for component, (order, count) in enumerate(zip(orders, counts, strict=True)):
        for _ in range(count):
            first = len(columns)
            columns += [(component, first, place) for place in range(order)]
    layout = np.array(columns).T.copy()
    return layout, np.flatnonzero(layout[2] == 0)


def _padded(order: int, gap: Any) -> tuple[Any, Any]:
    """The first row of A, and Q, as for order 3."""
    a, q = np.zeros((2, 3, 3), dtype=object)
    a[:order, :order], q[:order, :order] = kalman.transition_matrices(order, gap)
    return a[0], q


@traced
def _block(shape: Any, gap: Any) -> Any:
    return _padded(len(shape), gap)


@compiled
def forward(
    orders: Any,
    rates: Any,
    moving: int,
    layout: Any,
    firsts: Any,
    x: Any,
    h: Any,
    noises: Any,
    moves: Any,
    gains: Any,
    variances: Any,
) -> None:
    """At each point: the blocks' transitions, P h, and the variance of f given the earlier data."""
    size = layout.shape[1]
    covariance, row = np.zeros((size + 2, size + 2)), np.zeros(size + 2)
    a, q = np.zeros((3, moving)), np.zeros((len(orders), 3, 3))
    for i in range(len(x)):
        for c in range(len(orders)):
            gap = (x[i] - x[i - 1]) * rates[c] if i else np.inf
            if orders[c] == 1:
                move, spread = _block((0.0,), gap)
            elif orders[c] == 2:
                move, spread = _block((0.0, 0.0), gap)
            else:
                move, spread = _block((0.0, 0.0, 0.0), gap)
            for j in range(3):
                moves[i, c, j] = move[j]
                for k in range(3):
                    q[c, j, k] = spread[j][k]
        _bands(moves[i], layout, a)
        _predict(covariance, a, q, layout, row)
        variances[i] = _observe(covariance, h[i], firsts, noises[i], gains[i])


@compiled
def filter_means(
    moving: int,
    layout: Any,
    firsts: Any,
    h: Any,
    moves: Any,
    gains: Any,
    precisions: Any,
    y: Any,
    out: Any,
) -> None:
    """For each row of `y`, the mean of f at each point given the earlier ones."""
    size = layout.shape[1]
    a, means = np.zeros((3, moving)), np.zeros((len(y), size + 2))
    for i in range(len(h)):
        _bands(moves[i], layout, a)
        weights = h[i]
        for k in range(len(y)):
            mean = means[k]
            _move(mean, a)
            out[k, i] = _dot(weights, firsts, mean)
            weighted = (y[k, i] - out[k, i]) * precisions[i]
            for s in range(size):
                mean[s] += gains[i, s] * weighted


# A block of Aᵀ is that of A with its states in reverse. So the backward passes keep them in that
# order: `mirror` gives each state's place there, and `lasts` the places of the first states.


@compiled
def smooth_means(
    moving: int,
    layout: Any,
    mirror: Any,
    lasts: Any,
    h: Any,
    moves: Any,
    gains: Any,
    precisions: Any,
    y: Any,
    means: Any,
) -> None:
    """Turn `filter_means`' result into the means given all the data, and `y` into K⁻¹y."""
    size = layout.shape[1]
    a, adjoints = np.zeros((3, moving)), np.zeros((len(y), size + 2))
    for i in range(len(h) - 1, -1, -1):
        _bands(moves[i], layout, a)
        for k in range(len(y)):
            adjoint, change = adjoints[k], 0.0
            for s in range(size):
                change += gains[i, s] * adjoint[mirror[s]]
            y[k, i] = (y[k, i] - means[k, i] - change) * precisions[i]
            for b in range(len(lasts)):
                adjoint[lasts[b]] += h[i, b] * y[k, i]
                change += h[i, b] * y[k, i] * gains[i, mirror[lasts[b]]]
            means[k, i] += change
            _move(adjoint, a)


@compiled
def smooth_variances(
    moving: int,
    layout: Any,
    mirror: Any,
    lasts: Any,
    h: Any,
    moves: Any,
    gains: Any,
    precisions: Any,
    out: Any,
) -> None:
    """gᵀN g at each point, with g = P h: what the later data take from the variance of f."""
    size = layout.shape[1]
    information, row = np.zeros((size + 2, size + 2)), np.zeros(size + 2)
    a, product, weights = np.zeros((3, moving)), np.zeros(size), np.zeros(size)
    for i in range(len(h) - 1, -1, -1):
        for t in range(size):
            product[t] = 0.0
        for s in range(size):
            gain = gains[i, mirror[s]]
            for t in range(size):
                product[t] += gain * information[s, t]
        total, precision = 0.0, precisions[i]
        for s in range(size):
            total += gains[i, mirror[s]] * product[s]
        out[i] = total
        if precision:
            for b in range(len(lasts)):
                weights[lasts[b]] = h[i, b]
            half = (1 + precision * total) / 2
            for s in range(size):
                product[s] = precision * (half * weights[s] - product[s])
            for s in range(size):
                left, right = weights[s], product[s]
                for t in range(size):
                    information[s, t] += left * product[t] + right * weights[t]
        _bands(moves[i], layout, a)
        _propagate(information, a, row)


@compiled
def waves(x: Any, period: float, cosines: Any, sines: Any) -> None:
    """cos and sin of 2π(x − x₀)/period. Any origin will do, and a near one keeps more digits."""
    origin = x[0] if len(x) else 0.0
    for i in range(len(x)):
        turns = (x[i] - origin) / period
        cosines[i], sines[i] = _wave(turns - np.rint(turns))


@traced
def _wave(turns: Any) -> Any:
    """By Taylor's series, which takes a quarter of the C library's time."""
    terms = [(-1) ** (k // 2) * (2 * math.pi) ** k / math.factorial(k) for k in range(30)]
    return polynomial(turns * turns, terms[::2]), turns * polynomial(turns * turns, terms[1::2])


def _layout_from(shape: Any) -> tuple[list[int], Any, Any]:
    orders = [len(component[0]) for component in shape]
    return orders, *layout_of(orders, [len(component) for component in shape])


@traced
def _start(shape: Any) -> Any:
    """The state of `_likelihood_step` before any data, and a value like a row of `h`."""
    _, layout, firsts = _layout_from(shape)
    size = layout.shape[1]
    return (np.zeros(size * (size + 1) // 2), np.zeros(size), (1, 0, 0)), np.zeros(len(firsts))


@traced
def _likelihood_step(
    shape: Any, rates: Any, state: Any, gap: Any, h: Any, noise: Any, value: Any
) -> Any:
    """Add a point to det K (as mantissa and exponent) and yᵀK⁻¹y."""
    orders, layout, firsts = _layout_from(shape)
    size, (mantissa, exponent, square) = layout.shape[1], state[2]
    covariance = np.zeros((size + 2, size + 2), dtype=object)
    mean, row = np.zeros((2, size + 2), dtype=object)
    covariance[:size, :size], mean[:size] = kalman.unpack(state[0]), state[1]
    blocks = [_padded(order, gap * rate) for order, rate in zip(orders, rates, strict=True)]
    moves, q = (np.array(part, dtype=object) for part in zip(*blocks, strict=True))
    a, gain = np.zeros((3, size), dtype=object), np.zeros(size, dtype=object)

    _bands(moves, layout, a)
    _predict(covariance, a, q, layout, row)
    covariance[:size, :size] = kalman.unpack(kalman.pack(covariance[:size, :size]))
    pivot = _observe(covariance, h, firsts, noise, gain) + noise
    _move(mean, a)
    innovation = value - _dot(h, firsts, mean)
    weighted, (mantissa, shift) = innovation * (1 / pivot), frexp(mantissa * pivot)
    sums = mantissa, exponent + shift, square + innovation * weighted
    return kalman.pack(covariance[:size, :size]), mean[:size] + gain * weighted, sums


@compiled
def likelihood(shape: Any, rates: Any, x: Any, h: Any, noises: Any, y: Any) -> Any:
    """ln det K and yᵀK⁻¹y, by the steps of `forward` unrolled for one small `shape`.

    That holds a tuple for each component, with a `kalman` shape for each of its processes.
    """
    state, like = _start(shape)
    for i in range(len(x)):
        # Even for a rate of 0, the first gap gives no number below `kalman`'s far one.
        gap = x[i] - x[i - 1] if i else np.inf
        state = _likelihood_step(shape, rates, state, gap, load(h, i, like), noises[i], y[i])
    mantissa, exponent, square = state[2]
    return math.log(mantissa) + math.log(2) * exponent, square
