"""The Kalman filter and smoother of a unit-variance Matérn process of any order d.

With λ = √(2ν)/ℓ, the state is zₖ = ((1 + ∂/λ)/2)ᵏ f for k < d. Over a gap u = 2λ·Δx it becomes
A z + noise of covariance Q. A is triangular, and each entry of Q is one incomplete gamma function.

The filter keeps its covariance as L D Lᵀ, with L unit lower triangular. Then f is the first of the
independent coordinates e = L⁻¹(z − mean): observing it only shrinks D₀, and D is always a sum of
squares, however small the gaps and the noise. The smoother (Bryson and Frazier's) works on e too:
given the later data, e has mean D r and covariance D − D N D.

Symmetric matrices travel as their lower triangles. A `factor` is L below the diagonal and D on it.
`shape` is any tuple of d floats; its length tells the compiler the order.
"""

import math
from typing import Any

import numpy as np

from inducta.functions.statespace.backend import exp, frexp, if_less, polynomial, sqrt, traced

LEAST_PIVOT = 1e-24
"""A mean ignores an observation with less variance than this, since the rounding of y is larger."""
ZERO_PIVOT = 1e-140
"""A variance, which does not depend on y, ignores only an observation with less than this."""

_FAR = 200.0  # Across this gap the correlation is below 1e-39.


def pack(matrix: Any) -> Any:
    """A symmetric matrix's lower triangle."""
    return matrix[np.tril_indices(len(matrix))]


def unpack(packed: Any) -> Any:
    """The symmetric matrix of a lower triangle."""
    d = math.isqrt(2 * len(packed))
    matrix = np.empty((d, d), dtype=object)
    matrix[np.tril_indices(d)] = matrix.T[np.tril_indices(d)] = packed
    return matrix


def _eye(d: int) -> Any:
    return np.eye(d, dtype=object)


def _diagonal(factor: Any) -> Any:
    return unpack(factor).diagonal()


def _unit_lower(factor: Any) -> Any:
    matrix = unpack(factor)
    return np.tril(matrix, -1) + _eye(len(matrix))


def _inverse(variance: Any, floor: Any = ZERO_PIVOT) -> Any:
    """1/variance, or 0: what is known exactly already teaches nothing."""
    return if_less(floor, variance, 1 / variance, 0)


def _carry(packed: Any, step: Any) -> Any:
    """stepᵀ M step."""
    return pack(step.T @ (unpack(packed) @ step))


def transition_matrices(d: int, gap: Any) -> tuple[Any, Any]:
    """A and Q for order d."""
    u = if_less(gap, _FAR, gap, _FAR)
    decay, top = exp(u * -0.5), 2 * d - 1
    powers = [1]
    for k in range(1, top + 1):
        powers.append(powers[-1] * u * (1 / k))
    poisson = [power * (decay * decay) for power in powers]
    series = polynomial(u, [1 / math.perm(top + k, k) for k in range(19 - d)])
    gamma = {top: if_less(u, 1.0, poisson[top] * series, 1 - sum(poisson[:top]))}
    for k in range(top - 1, 0, -1):
        gamma[k] = gamma[k + 1] + poisson[k]
    a, q = np.zeros((2, d, d), dtype=object)
    for i, j in np.ndindex(d, d):
        a[i, j] = decay * powers[j - i] if j >= i else 0
        stationary = math.comb(top - 1 - i - j, d - 1 - i) / math.comb(top - 1, d - 1)
        q[i, j] = gamma[top - i - j] * stationary
    return a, q


def _advance(factor: Any, a: Any, q: Any) -> tuple[Any, Any]:
    """The factor of A L D Lᵀ Aᵀ + Q by weighted Gram–Schmidt, and W: new e = W e + noise."""
    d, variances = len(a), _diagonal(factor)
    step, mixing, new = a @ _unit_lower(factor), _eye(d), _eye(d)
    for i in range(d):
        weighted, mixed = step[i] * variances, q @ mixing[i]
        new[i, i] = mixing[i] @ mixed + step[i] @ weighted
        for j in range(i + 1, d):
            new[j, i] = (mixing[j] @ mixed + step[j] @ weighted) * _inverse(new[i, i])
            step[j] = step[j] - step[i] * new[j, i]
            mixing[j] = mixing[j] - mixing[i] * new[j, i]
    return pack(new), step


def _observe(factor: Any, noise: Any, least: Any) -> tuple[Any, Any, Any]:
    """The factor after seeing f, 1/S, and the share σ²/S of f's variance that stays.

    Infinite noise stands for no observation.
    """
    precision = _inverse(factor[0] + noise, least)
    kept = if_less(0.0, precision, noise * precision, 1)
    return np.array([factor[0] * kept, *factor[1:]], dtype=object), precision, kept


def _shrink(triangle: Any, kept: Any) -> Any:
    """What an observation does to the covariance of e with anything else."""
    matrix = _eye(len(unpack(triangle)))
    matrix[0, 0] = kept
    return matrix


def _filter(
    factor: Any, means: Any, gap: Any, noise: Any, values: Any, least: Any
) -> tuple[Any, ...]:
    """One step for several series at once: `means` has a row for each of `values`."""
    a, q = transition_matrices(means.shape[1], gap)
    before, step = _advance(factor, a, q)
    after, precision, kept = _observe(before, noise, least)
    means = means @ a.T
    innovations = values - means[:, 0]
    gain = _unit_lower(before)[:, 0] * (before[0] * precision)
    return after, means + np.outer(innovations, gain), before, step, innovations, precision, kept


def _root(covariance: Any, floors: Any) -> Any:
    """A Cholesky factor, without the directions whose variance is rounding error."""
    root = np.zeros_like(covariance)
    for i in range(len(root)):
        column = covariance[i:, i] - root[i:] @ root[i]
        root[i:, i] = column * sqrt(_inverse(column[0], floors[i] + 1e-290))
    return root


@traced
def zeros(shape: Any, _lanes: Any) -> Any:
    """A vector, a triangle and a square of zeros, with lanes if the second argument has them."""
    square = 0 * _eye(len(shape))
    return square[0], pack(square), square


@traced
def difference(a: Any, b: Any) -> Any:
    """a − b, for lanes."""
    return a - b


@traced
def start_likelihood(shape: Any, values: Any, _lanes: Any) -> Any:
    """The state of `likelihood_step` before any data."""
    d, series = len(shape), len(values)
    return pack(0 * _eye(d)), np.zeros((series, d)), (1, 0, math.inf, *pack(0 * _eye(series)))


@traced
def likelihood_step(state: Any, gap: Any, rate: Any, noise: Any, weight: Any, values: Any) -> Any:
    """Add a point to det K (as mantissa and exponent), the least pivot, and each aᵀK⁻¹b."""
    factor, means, (mantissa, exponent, least, *products) = state
    noise = noise * weight
    factor, means, before, _, innovations, precision, _ = _filter(
        factor, means, gap * rate, noise, values, LEAST_PIVOT
    )
    pivot = before[0] + noise
    mantissa, shift = frexp(mantissa * pivot)
    products = pack(np.outer(innovations * precision, innovations)) + products
    least = if_less(pivot, least, pivot, least)
    return factor, means, (mantissa, exponent + shift, least, *products)


@traced
def filter_step(factor: Any, mean: Any, gap: Any, noise: Any, value: Any, least: Any) -> Any:
    """The next factor and mean, and the record that the smoother needs of this point."""
    after, means, before, step, innovations, precision, kept = _filter(
        factor, mean[None], gap, noise, np.array([value]), least
    )
    update = (means[0, 0], innovations[0] * precision, precision, kept)
    return after, means[0], (step, _diagonal(before), update)


def _before_observation(record: Any, information: Any) -> tuple[Any, Any]:
    """N just before this point's observation, and the map that takes r there."""
    _, _, precision, kept = record[2]
    shrink = _shrink(information, kept)
    information = _carry(information, shrink)
    information[0] = information[0] + precision
    return information, shrink


def _smoothed(record: Any, information: Any) -> tuple[Any, Any]:
    """The variances of e after this point's observation, and its covariance given all data."""
    _, before, (_, _, _, kept) = record
    variances = np.array([before[0] * kept, *before[1:]], dtype=object)
    return variances, np.diag(variances) - np.outer(variances, variances) * unpack(information)


@traced
def smoother_step(record: Any, adjoint: Any, information: Any) -> Any:
    """r and N one point earlier; f's mean and variance; and this point's K⁻¹y and diag K⁻¹."""
    step, before, (mean, weighted, precision, _) = record
    variances, covariance = _smoothed(record, information)
    gain = before[0] * precision
    results = (
        mean + variances[0] * adjoint[0],
        if_less(covariance[0, 0], 0.0, 0, covariance[0, 0]),
        weighted - gain * adjoint[0],
        precision + gain * gain * information[0],
    )
    information, shrink = _before_observation(record, information)
    adjoint = shrink @ adjoint + _eye(len(adjoint))[0] * weighted
    return adjoint @ step, _carry(information, step), results


@traced
def pass_over(record: Any, sensitivity: Any, information: Any) -> Any:
    """Carry N, and the map from the last drawn e to r, back over a point that is not drawn."""
    information, shrink = _before_observation(record, information)
    return record[0].T @ (shrink @ sensitivity), _carry(information, record[0])


@traced
def pin(record: Any, sensitivity: Any, information: Any) -> Any:
    """`pass_over` for a point that is drawn, and its link (B, C): e = B·(last e) + C·normal."""
    variances, covariance = _smoothed(record, information)
    link = variances[:, None] * sensitivity, _root(covariance, variances * 1e-14)
    known = np.diag(np.array([_inverse(variance) for variance in variances], dtype=object))
    return record[0].T @ known, _carry(pack(known), record[0]), link


@traced
def expose(record: Any, sensitivity: Any, information: Any) -> Any:
    """`pass_over` for a point whose covariances are wanted, and its link (B, b, v).

    The covariance of f here with f at a later point is v·b[0], once that point's b has been
    carried here by each B between them.
    """
    variances, _ = _smoothed(record, information)
    own = _eye(len(variances))[0] - unpack(information)[0] * variances[0]
    link = sensitivity, own, variances[0]
    return record[0].T, _carry(information, record[0]), link


@traced
def prior_link(shape: Any, gap: Any) -> Any:
    """The link (B, C) between the prior's states at two neighbouring points."""
    a, q = transition_matrices(len(shape), gap)
    return a, _root(q, np.zeros(len(q), dtype=object))


@traced
def follow(link: Any, state: Any, normal: Any) -> Any:
    """The next state of a draw."""
    return link[0] @ state + link[1] @ normal


@traced
def transition(shape: Any, gap: Any) -> Any:
    """A and Q."""
    return transition_matrices(len(shape), gap)


@traced
def error_step(state: Any, move: Any, weight: Any) -> Any:
    """Carry Σ weight·Var f over the points so far, given the observations so far, to a new point.

    With it goes M = Σ weight·ccᵀ, where c is the covariance of e with f at an earlier point. An
    observation takes M₀₀/S from the sum, so no backward pass is needed.
    """
    factor, moment, (error,) = state
    factor, step = _advance(factor, np.triu(move[0]), move[1])
    moment, share = _carry(moment, step.T), factor[0] * weight
    moment[0] = moment[0] + share * factor[0]
    return factor, moment, (error + share,)


@traced
def error_update(state: Any, noise: Any, rank: Any, size: Any, least: Any) -> Any:
    """Observe the point that `error_step` has reached, in the lanes where rank < size."""
    factor, moment, (error,) = state
    factor, precision, kept = _observe(factor, if_less(rank, size, noise, math.inf), least)
    return factor, _carry(moment, _shrink(factor, kept)), (error - moment[0] * precision,)


@traced
def gain_step(record: Any, left: Any, right: Any, information: Any, weight: Any) -> Any:
    """The right moment and N one point earlier, then Σ weight·Cov(f here, f there)² and Var f.

    `left` is `error_step`'s M at this point; `right` is its like for the later points.
    """
    variances, covariance = _smoothed(record, information)
    sensitivity = _eye(len(variances))[0] - unpack(information)[0] * variances[0]
    total = sensitivity @ unpack(left) @ sensitivity + variances[0] * variances[0] * right[0]
    information, shrink = _before_observation(record, information)
    right = _carry(right + pack(np.outer(sensitivity * weight, sensitivity)), shrink @ record[0])
    return right, _carry(information, record[0]), total, covariance[0, 0]
