"""One kernel's parameters by maximum likelihood."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.errors import InputError
from inducta.functions.algebra import Kernel, Product, Sum
from inducta.functions.assessment.newton import maximize
from inducta.functions.dense import Dense, check_size
from inducta.functions.gp import GP, solver
from inducta.functions.kernels import Matern, SpectralMixture, SquaredExponential
from inducta.threads import one_thread

_LEAST_RATIO = 1e-10
_SCAN_SCALES = np.linspace(0, 1, 12).repeat(6)
_SCAN_RATIOS = np.tile(np.log([1e-6, 1e-3, 0.02, 0.15, 1.0, 10.0]), 12)


def fit_gp(
    x: ArrayLike, y: ArrayLike, kernel: Kernel | None = None, *, mean: float | None = None
) -> GP:
    """The GP with `kernel`'s form (default: Matérn of order 2) that makes the data most likely.

    The kernel's parameters and the noise variance are fitted, and a constant mean unless `mean`
    gives it. A lone Matérn or squared-exponential kernel is searched for over all length scales.
    Any other climbs from the values it has, so give a period that is nearly right.
    """
    x, y = checks.observations(x, y)
    gp = GP(kernel or Matern(), mean=0.0 if mean is None else checks.number("mean", mean))
    if len(y) < 3:
        raise InputError(f"Too few rows: a fit needs at least 3, not {len(y)}.")
    for name, values in (("x", x), ("y", y)):
        if not np.ptp(values, axis=0).all():
            raise InputError(f"{name} is constant: every row has the same value. It needs to vary.")
    if not isinstance(solver(gp, x), Dense):
        return _fit_matern(x, y, gp.kernel, mean)  # type: ignore[arg-type]
    check_size(len(y))
    kernels = [gp.kernel]
    if isinstance(gp.kernel, Matern | SquaredExponential):
        spans = np.ptp(x, axis=0) if np.ndim(gp.kernel.length_scale) else np.ptp(x, axis=0).max()
        shares = np.geomspace(len(y) ** (-1 / x[0].size), 2, 8)
        kernels = [replace(gp.kernel, length_scale=share * spans) for share in shares]
    starts = [
        GP(rescaled(k, y.var() / k.diagonal(x).mean()), noise_variance=ratio * y.var())
        for k in kernels
        for ratio in (0.01, 0.3)
    ]
    with one_thread(len(y)):
        start = max(starts, key=lambda gp: _evaluate(gp, x, y, mean).log_likelihood)
        return climb(start, x, y, mean=mean, tolerance=1e-5).gp


def _fit_matern(x: np.ndarray, y: np.ndarray, kernel: Matern, mean: float | None) -> GP:
    """Newton's method on the length scale and the noise ratio; the rest has a closed form."""
    from inducta.functions.assessment.evidence import Terms
    from inducta.functions.statespace.solver import likelihood_terms

    order, by_x = int(kernel.nu + 0.5), np.argsort(x, kind="stable")
    centre = y.mean() if mean is None else mean
    unit = np.abs(y - centre).max()
    x, y, span = x[by_x], (y[by_x] - centre) / unit, np.log(np.ptp(x))
    low, high = np.array([span - 25, np.log(_LEAST_RATIO)]), np.array([span + 12, 20])

    def terms(points: np.ndarray) -> Terms:
        sums = likelihood_terms(order, x, y, *np.exp(points.clip(low, high)).T)
        return Terms.of(len(y), sums, None if mean is None else 0.0)  # type: ignore[arg-type]

    scan = np.column_stack([span + 1 - _SCAN_SCALES * np.log(8 * len(y)), _SCAN_RATIOS])
    start = scan[terms(scan).profile().argmax()]
    peak = maximize(lambda points: terms(points).profile(), start, tolerance=1e-8).point
    best, (length_scale, ratio) = terms(peak[None]), np.exp(peak.clip(low, high))
    variance = best.residual[0] / len(y) * unit**2
    return GP(
        Matern(order, length_scale=length_scale, variance=variance),
        noise_variance=ratio * variance,
        mean=centre + unit * best.mean[0],
    )


class Fit(NamedTuple):
    """A model at its best mean, with the Cholesky factor of K and K⁻¹(y − mean)."""

    gp: GP
    log_likelihood: float
    root: np.ndarray
    alpha: np.ndarray


def _evaluate(gp: GP, x: np.ndarray, y: np.ndarray, mean: float | None) -> Fit:
    from scipy.linalg.lapack import dpotrf, dpotrs

    matrix = Dense(gp.kernel, gp.noise_variance).covariance(x)
    resolved = gp.noise_variance >= _LEAST_RATIO / 2 * matrix.diagonal().max()
    root, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed or not resolved:
        return Fit(gp, -np.inf, root, y)
    if mean is None:
        weights = dpotrs(root, np.ones(len(y)), lower=True)[0]
        mean = float(y.mean() + weights @ (y - y.mean()) / weights.sum())
    alpha = dpotrs(root, y - mean, lower=True)[0]
    value = -0.5 * (alpha @ (y - mean) + len(y) * np.log(2 * np.pi)) - np.log(root.diagonal()).sum()
    return Fit(replace(gp, mean=mean), float(value), root, alpha)


def climb(
    start: GP, x: np.ndarray, y: np.ndarray, *, mean: float | None = None, tolerance: float
) -> Fit:
    """Damped Newton steps in the log parameters, until one gains less than `tolerance`.

    The curvature is the average information ½ (∂K α)ᵀ K⁻¹ (∂K α), which costs next to nothing once
    the gradient is known, and copes with a period being far sharper than a variance.
    """
    from scipy.linalg.lapack import dpotri

    def model(logs: np.ndarray) -> GP:
        kernel = start.kernel.with_parameters(np.exp(logs[:-1]))
        floor = _LEAST_RATIO * kernel.diagonal(x).max()
        return GP(kernel, noise_variance=max(np.exp(logs[-1]), floor))

    def logs_of(gp: GP) -> np.ndarray:
        return np.log(np.maximum([*gp.kernel.parameters.values(), gp.noise_variance], 1e-200))

    # A long step in a period would land on an unrelated peak.
    names = [*start.kernel.parameters, "noise"]
    reach = np.array([0.03 if "period" in name or "frequenc" in name else 2.0 for name in names])
    fit, damping = _evaluate(model(logs_of(start)), x, y, mean), 0.5
    for _ in range(100):
        if fit.log_likelihood == -np.inf:
            break
        inverse = dpotri(fit.root, lower=True)[0].T
        inverse += np.triu(inverse, 1).T
        slopes, noise = fit.gp.kernel.gradients(x), fit.gp.noise_variance
        pushes = np.array([*(slope @ fit.alpha for slope in slopes), noise * fit.alpha])
        traces = [*(np.vdot(slope, inverse) for slope in slopes), noise * inverse.trace()]
        gradient, curvature = (pushes @ fit.alpha - traces) / 2, pushes @ inverse @ pushes.T / 2
        for _ in range(8):
            step = np.linalg.solve(curvature + damping * np.eye(len(gradient)), gradient)
            trial = _evaluate(model(logs_of(fit.gp) + step.clip(-reach, reach)), x, y, mean)
            gain = trial.log_likelihood - fit.log_likelihood
            if gain > 0:
                break
            damping = 8 * damping + 0.1
        else:
            break
        fit, damping = trial, max(damping / 4, 1e-4)
        if gain < tolerance:
            break
    return fit


def rescaled(kernel: Kernel, factor: float) -> Kernel:
    """The kernel times a number."""
    if isinstance(kernel, Sum):
        return Sum(tuple(rescaled(part, factor) for part in kernel.parts))
    if isinstance(kernel, Product):
        return Product((rescaled(kernel.parts[0], factor), *kernel.parts[1:]))
    name = "variances" if isinstance(kernel, SpectralMixture) else "variance"
    return replace(kernel, **{name: factor * np.array(getattr(kernel, name))})  # type: ignore[type-var]
