"""The compiled passes along sorted inputs, for a process of unit variance. None checks its input.

Each is compiled for an order when first called with it. `rate` is 2√(2ν)/ℓ. Where a pass takes
`y`, NaN marks a point that is not observed. `noises` and `weights` of the noise hold one value for
each point, or one for all.
"""

from typing import Any

import numba
import numpy as np

from inducta.compiled import compiled
from inducta.functions.statespace import kalman
from inducta.functions.statespace.backend import WIDTH, floats_in, gather, load, store, zero_lanes
from inducta.functions.statespace.kalman import LEAST_PIVOT, ZERO_PIVOT


@compiled
def likelihood(shape: Any, x: Any, y: Any, rate: float, noises: Any) -> Any:
    """det K as mantissa and exponent, its least pivot, and yᵀK⁻¹y."""
    state = kalman.start_likelihood(shape, (0.0,), 0.0)
    last, step = -np.inf, int(len(noises) > 1)
    for i in range(len(x)):
        state = kalman.likelihood_step(state, x[i] - last, rate, noises[i * step], 1.0, (y[i],))
        last = x[i]
    return state[2]


@compiled
def likelihood_stretches(
    shape: Any, x: Any, y: Any, rate: float, noises: Any, stride: int, out: Any
) -> None:
    """`likelihood` on `WIDTH` overlapping stretches at once, which start `stride` points apart.

    Writes their states where the overlap with the stretch before ends, and at their own ends.
    """
    overlap, step = len(x) - WIDTH * stride, int(len(noises) > 1)
    state = kalman.start_likelihood(shape, (0.0,), zero_lanes())
    last = kalman.difference(zero_lanes(), np.inf)
    for i in range(overlap + stride):
        if i == overlap:
            store(out, 0, state)
        here = gather(x, i, stride)
        gap, last = kalman.difference(here, last), here
        noise = gather(noises, i * step, stride * step)
        state = kalman.likelihood_step(state, gap, rate, noise, 1.0, (gather(y, i, stride),))
    store(out, 1, state)


@compiled
def likelihoods(
    shape: Any, x: Any, y: Any, weights: Any, ends: Any, rates: Any, noises: Any, out: Any
) -> None:
    """`likelihood`, then 1ᵀK⁻¹y and 1ᵀK⁻¹1, for `WIDTH` settings at a time.

    The points are several data sets, one after another, which stop at `ends`.
    """
    lanes, groups, step = zero_lanes(), len(rates) // WIDTH, int(len(weights) > 1)
    for k in range(len(ends)):
        for group in range(groups):
            rate, noise = load(rates, group, lanes), load(noises, group, lanes)
            state = kalman.start_likelihood(shape, (0.0, 0.0), lanes)
            last = -np.inf
            for i in range(ends[k - 1] if k else 0, ends[k]):
                weight = weights[i * step]
                state = kalman.likelihood_step(state, x[i] - last, rate, noise, weight, (y[i], 1.0))
                last = x[i]
            store(out, k * groups + group, state[2])


@compiled
def forward(
    shape: Any, x: Any, y: Any, rate: float, noises: Any, least: float, records: Any
) -> None:
    """Filter, and keep a record of each point."""
    mean, factor, _ = kalman.zeros(shape, 0.0)
    last, step = -np.inf, int(len(noises) > 1)
    for i in range(len(x)):
        seen = y[i] == y[i]
        noise, value = noises[i * step] if seen else np.inf, y[i] if seen else 0.0
        gap = (x[i] - last) * rate
        factor, mean, record = kalman.filter_step(factor, mean, gap, noise, value, least)
        store(records, i, record)
        last = x[i]


@compiled
def smooth(shape: Any, records: Any, wanted: Any, first: int, out: Any) -> None:
    """Write two of `smoother_step`'s results, from `first` on, for each wanted point."""
    adjoint, information, square = kalman.zeros(shape, 0.0)
    like = (square, adjoint, (0.0, 0.0, 0.0, 0.0))
    j = out.shape[1]
    for i in range(len(records) - 1, -1, -1):
        adjoint, information, results = kalman.smoother_step(
            load(records, i, like), adjoint, information
        )
        if wanted[i]:
            j -= 1
            out[0, j], out[1, j] = results[first], results[first + 1]


@compiled
def posterior_links(shape: Any, records: Any, wanted: Any, links: Any) -> None:
    """The posterior at the wanted points as a Markov chain, from the last point to the first."""
    vector, information, sensitivity = kalman.zeros(shape, 0.0)
    like = (sensitivity, vector, (0.0, 0.0, 0.0, 0.0))
    j = 0
    for i in range(len(records) - 1, -1, -1):
        record = load(records, i, like)
        if wanted[i]:
            sensitivity, information, link = kalman.pin(record, sensitivity, information)
            store(links, j, link)
            j += 1
        else:
            sensitivity, information = kalman.pass_over(record, sensitivity, information)


@compiled
def covariance_links(shape: Any, records: Any, wanted: Any, links: Any) -> None:
    """`expose`'s link for each wanted point, from the last to the first."""
    vector, information, sensitivity = kalman.zeros(shape, 0.0)
    like = (sensitivity, vector, (0.0, 0.0, 0.0, 0.0))
    j = 0
    for i in range(len(records) - 1, -1, -1):
        record = load(records, i, like)
        if wanted[i]:
            sensitivity, information, link = kalman.expose(record, sensitivity, information)
            store(links, j, link)
            j += 1
        else:
            sensitivity, information = kalman.pass_over(record, sensitivity, information)


@numba.njit(inline="always")
def _normals(rng: Any, scratch: Any, like: Any) -> Any:
    """The generator's next standard normals, as a vector: NumPy's values in a third of its time."""
    for i in range(len(like)):
        scratch[i] = rng.standard_normal()
    return load(scratch, 0, like)


@compiled
def draw_posterior(shape: Any, links: Any, rng: Any, out: Any) -> None:
    """Follow the chain once for each row of `out`."""
    vector, _, square = kalman.zeros(shape, 0.0)
    (size, n), scratch = out.shape, np.empty(len(shape))
    for k in range(size):
        state = vector
        for j in range(n):
            link = load(links, j, (square, square))
            state = kalman.follow(link, state, _normals(rng, scratch, vector))
            out[k, n - 1 - j] = state[0]


@compiled
def draw_prior(shape: Any, x: Any, rate: float, rng: Any, out: Any) -> None:
    """Run the process once for each row of `out`."""
    vector = kalman.zeros(shape, 0.0)[0]
    (size, n), scratch = out.shape, np.empty(len(shape))
    for k in range(size):
        state, last = vector, -np.inf
        for j in range(n):
            link = kalman.prior_link(shape, (x[j] - last) * rate)
            state = kalman.follow(link, state, _normals(rng, scratch, vector))
            out[k, j], last = state[0], x[j]


@compiled
def errors(
    shape: Any, x: Any, order: Any, weights: Any, rate: float, noise: float, sizes: Any, out: Any
) -> None:
    """Σ weight·Var f at each design's probes, given its first n inputs, for the sorted `sizes`.

    A row of `x` is a design and then a probe for each weight; a row of `order` sorts it.
    """
    lanes = zero_lanes()
    triangle = kalman.zeros(shape, lanes)[1]
    start = (triangle, triangle, (lanes,))
    groups, inputs = len(sizes) // WIDTH, x.shape[1] - len(weights)
    states = np.empty(groups * floats_in(start))
    for k in range(len(x)):
        for group in range(groups):
            store(states, group, start)
        last = -np.inf
        for i in order[k]:
            move = kalman.transition(shape, (x[k, i] - last) * rate)
            weight, last = weights[i - inputs] if i >= inputs else 0.0, x[k, i]
            for group in range(groups):
                state = kalman.error_step(load(states, group, start), move, weight)
                if i < sizes[(group + 1) * WIDTH - 1]:
                    size = load(sizes, group, lanes)
                    state = kalman.error_update(state, noise, float(i), size, ZERO_PIVOT)
                store(states, group, state)
        for group in range(groups):
            store(out, k * groups + group, load(states, group, start)[2])


@compiled
def gains(
    shape: Any, x: Any, weights: Any, rate: float, noise: float, records: Any, lefts: Any, out: Any
) -> None:
    """What one more observation at each point would take from Σ weight·Var f.

    The points without weight are the observed ones.
    """
    vector, triangle, square = kalman.zeros(shape, 0.0)
    state, last = (triangle, triangle, (0.0,)), -np.inf
    for i in range(len(x)):
        move = kalman.transition(shape, (x[i] - last) * rate)
        state = kalman.error_step(state, move, weights[i])
        if weights[i] == 0:
            state = kalman.error_update(state, noise, 0.0, 1.0, LEAST_PIVOT)
        store(lefts, i, state[1])
        last = x[i]
    right, information = triangle, triangle
    for i in range(len(x) - 1, -1, -1):
        record = load(records, i, (square, vector, (0.0, 0.0, 0.0, 0.0)))
        right, information, total, variance = kalman.gain_step(
            record, load(lefts, i, triangle), right, information, weights[i]
        )
        out[i] = total / (variance + noise) if variance > 1e-15 * record[1][0] else 0.0
