"""One kernel's parameters by maximum likelihood."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions import newton
from inducta.functions.algebra import Kernel, Product, Sum
from inducta.functions.cholesky import DenseLikelihood, cholesky
from inducta.functions.components import components, markov_order
from inducta.functions.dense import Dense
from inducta.functions.frames import column_names
from inducta.functions.gp import GP
from inducta.functions.kernels import Matern, Periodic
from inducta.functions.likelihood import Profile
from inducta.functions.posterior import per_point
from inducta.functions.solvers import long_sum, solver
from inducta.threads import one_thread

_LEAST_RATIO = 1e-10
_SCAN_SCALES = np.linspace(0, 1, 12).repeat(6)
_SCAN_RATIOS = np.tile(np.log([1e-6, 1e-3, 0.02, 0.15, 1.0, 10.0]), 12)

Derivatives = Callable[[Array, Array], tuple[Array, Array]]
"""Takes K⁻¹ and α = K⁻¹(y − mean). Gives ∂K·α, a row for each parameter, and each tr(K⁻¹∂K)."""


def fit_gp(
    x: ArrayLike,
    y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    mean: float | None = None,
    noise_weights: ArrayLike | None = None,
) -> GP:
    """The GP with `kernel`'s form that makes the data most likely.

    A lone kernel with a `length_scale` is searched for over all length scales. Any other, and
    `Periodic`, climbs from the values it has, so give a period that is nearly right.

    Args:
        x: The points. The GP remembers a data frame's column names.
        y: The value observed at each.
        kernel: Any kernel, your own too. The default is Matérn of order 2.
        mean: The GP's constant mean. By default it is fitted.
        noise_weights: For uneven noise: a point's noise variance is its weight times the GP's.

    Returns:
        The GP, with its kernel's parameters, noise variance and mean.

    Example:
        >>> import numpy as np
        >>> from inducta import functions
        >>> x = np.linspace(0, 20, 200)
        >>> y = np.sin(x) + np.random.default_rng(0).normal(scale=0.3, size=200)
        >>> print(round(functions.fit_gp(x, y).noise_variance ** 0.5, 1))
        0.3
    """
    columns, (x, y) = column_names(x), checks.observations(x, y)
    kernel = GP(Matern() if kernel is None else kernel).kernel
    mean = None if mean is None else checks.number("mean", mean)
    if len(y) < 3:
        raise InputError(f"Too few rows: a fit needs at least 3, not {len(y)}.")
    for name, values in (("x", x), ("y", y)):
        if not np.ptp(values, axis=0).all():
            raise InputError(f"{name} is constant: every row has the same value. It needs to vary.")
    weights, typical = 1.0, 1.0
    if noise_weights is not None:
        weights = per_point("noise_weights", noise_weights, len(y))
        if not np.all(weights):
            raise InputError("noise_weights must be above 0. For an exact point, give a small one.")
        typical = float(np.median(weights))
        weights = weights / typical
    if x.ndim == 1 and (order := markov_order(kernel)):
        gp = _fit_matern(x, y, order, mean, weights)
    else:
        with one_thread(len(y)):
            start = _start(x, y, kernel, mean, weights)
            gp, value = climb(start, x, y, mean=mean, noise_weights=weights, tolerance=1e-5)
        if value == -np.inf:
            raise InputError(
                f"{kernel!r} gives no valid covariance at these points. "
                "functions.check_kernel(kernel, x) names the cause."
            )
    return replace(gp, noise_variance=gp.noise_variance / typical, columns=columns)


def _fit_matern(x: Array, y: Array, order: int, mean: float | None, weights: Any) -> GP:
    """Newton's method on the length scale and the noise ratio; the rest has a closed form."""
    from inducta.functions.statespace.solver import likelihood_terms

    by_x, center = np.argsort(x, kind="stable"), y.mean() if mean is None else mean
    unit, weights = np.abs(y - center).max(), weights[by_x] if np.ndim(weights) else None
    x, y, span = x[by_x], (y[by_x] - center) / unit, np.log(np.ptp(x))
    low, high = np.array([span - 25, np.log(_LEAST_RATIO)]), np.array([span + 12, 20])

    def profile(points: Array) -> Profile:
        scales, ratios = np.exp(points.clip(low, high)).T
        terms = likelihood_terms(order, x, y, scales, ratios, noise_weights=weights)
        return terms.profile(len(y), None if mean is None else 0.0)

    scan = np.column_stack([span + 1 - _SCAN_SCALES * np.log(8 * len(y)), _SCAN_RATIOS])
    start = scan[profile(scan).log_likelihood.argmax()]
    peak = newton.maximize(lambda p: profile(p).log_likelihood, start, tolerance=1e-8).point
    best, (length_scale, ratio) = profile(peak[None]), np.exp(peak.clip(low, high))
    variance = best.variance[0] * unit**2
    return GP(
        Matern(order, length_scale=length_scale, variance=variance),
        noise_variance=ratio * variance,
        mean=center + unit * best.mean[0],
    )


def _start(x: Array, y: Array, kernel: Kernel, mean: float | None, weights: Any) -> GP:
    """The best of a few length scales and noise levels, with the variance of y."""
    kernels = [kernel]
    scaled = [name.partition("[")[0] == "length_scale" for name in kernel.parameters]
    if any(scaled) and not isinstance(kernel, Periodic):
        kernel.diagonal(x[:1])  # It refuses x if that has other inputs than length scales.
        spans = np.ptp(x, axis=0) if sum(scaled) > 1 else np.ptp(x, axis=0).max()
        values = np.array(list(kernel.parameters.values()))
        for share in np.geomspace(len(y) ** (-1 / x[0].size), 2, 8):
            values[scaled] = share * spans
            kernels.append(kernel.with_parameters(values))
    starts = [
        GP(rescaled(k, y.var() / k.diagonal(x).mean()), noise_variance=ratio * y.var())
        for k in kernels
        for ratio in (0.01, 0.3)
    ]

    def log_likelihood(gp: GP) -> float:
        path = solver(gp.kernel, gp.noise_variance * weights, x)
        if isinstance(path, Dense):
            return DenseLikelihood(cholesky(path.covariance(x)), y, mean).log_likelihood
        return path.log_likelihood(x, y - (y.mean() if mean is None else mean)) or -np.inf

    return max(starts, key=log_likelihood)


def maximize_likelihood(
    covariance: Callable[[Array], tuple[Array, Derivatives]],
    y: Array,
    start: Array,
    *,
    mean: float | None = 0.0,
    prior_mean: Array | float = 0.0,
    prior_precision: Array | None = None,
    tolerance: float,
    longest_step: Array | float = 2.0,
) -> newton.Ascent:
    """Maximise ln N(y | mean, K) over K's parameters, under a normal prior if one is given.

    `covariance` takes the parameters, and gives K, with the noise, and its derivatives. The
    result's `details` are the `DenseLikelihood` at the maximum.
    """
    precision = np.zeros((len(start), len(start))) if prior_precision is None else prior_precision

    def objective(point: Array) -> tuple[float, Any, DenseLikelihood]:
        matrix, derivatives = covariance(point)
        fit, offset = DenseLikelihood(cholesky(matrix), y, mean), point - prior_mean

        def score() -> tuple[Array, Array]:
            gradient, information = fit.score(*derivatives(fit.inverse, fit.alpha))
            return gradient - precision @ offset, information + precision

        return float(fit.log_likelihood - offset @ precision @ offset / 2), score, fit

    return newton.ascend(objective, start, tolerance=tolerance, longest_step=longest_step)


class Fit(NamedTuple):
    """A model at its best mean."""

    gp: GP
    log_likelihood: float


def climb(
    start: GP,
    x: Array,
    y: Array,
    *,
    mean: float | None = None,
    noise_weights: Any = 1.0,
    tolerance: float,
) -> Fit:
    """The nearest maximum in the log parameters, to within a gain of `tolerance` a step."""

    # Each pass of the filter gives one derivative, so it pays later than for a posterior.
    linear_time = long_sum(start.kernel, x, len(x) // 2)
    extremes = np.array([x.min(), x.max()]) if linear_time else x

    def model(logs: Array) -> GP:
        kernel = start.kernel.with_parameters(np.exp(logs[:-1]))
        floor = _LEAST_RATIO * kernel.diagonal(extremes).max()
        return GP(kernel, noise_variance=np.exp(logs[-1]) + floor)

    def covariance(logs: Array) -> tuple[Array, Derivatives]:
        gp = model(logs)

        def derivatives(inverse: Array, alpha: Array) -> tuple[Array, Array]:
            slopes, noise = gp.kernel.gradients(x), np.exp(logs[-1]) * noise_weights
            products = [*(slope @ alpha for slope in slopes), noise * alpha]
            traces = [np.vdot(slope, inverse) for slope in slopes]
            return np.array(products), np.append(traces, np.sum(noise * inverse.diagonal()))

        return Dense(gp.kernel, gp.noise_variance * noise_weights).covariance(x), derivatives

    logs = np.log(np.maximum([*start.kernel.parameters.values(), start.noise_variance], 1e-200))
    # A long step in a period would land on an unrelated peak.
    names = [*start.kernel.parameters, "noise"]
    longest = np.array([0.03 if "period" in name or "frequenc" in name else 2.0 for name in names])
    if linear_time:
        from inducta.functions.statespace.sums import scored_likelihood

        order = np.argsort(x)
        weights = np.full(len(x), noise_weights)[order]

        def filter_model(logs: Array) -> tuple[Any, Array]:
            gp = model(logs)
            return components(gp.kernel), gp.noise_variance * weights

        objective = partial(scored_likelihood, filter_model, x=x[order], y=y[order], mean=mean)
        top = newton.ascend(objective, logs, tolerance=tolerance, longest_step=longest)
        return Fit(replace(model(top.point), mean=top.details), top.value)
    top = maximize_likelihood(
        covariance, y, logs, mean=mean, tolerance=tolerance, longest_step=longest
    )
    return Fit(replace(model(top.point), mean=top.details.mean), top.value)


def rescaled(kernel: Kernel, factor: float) -> Kernel:
    """The kernel times a number. One without a `variance` among its parameters stays as it is."""
    if isinstance(kernel, Sum):
        return Sum(tuple(rescaled(part, factor) for part in kernel.parts))
    if isinstance(kernel, Product):
        return Product((rescaled(kernel.parts[0], factor), *kernel.parts[1:]))
    values = [
        factor * value if name.partition("[")[0] in ("variance", "variances") else value
        for name, value in kernel.parameters.items()
    ]
    return kernel.with_parameters(values)
