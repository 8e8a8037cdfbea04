"""The most probable parameters given some counts."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from inducta.behavior.numbers.equations import Design, Evaluation, flatten, groups

_OVERLAP = 2.5
"""Answers that count as one independent answer. One person judges many targets of a set."""

_ITERATIONS = (15, 100)


def estimate(design: Design, yes: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Maximise a binomial quasi-likelihood times the normal priors. Counts are (sets × numbers).

    A short first round of L-BFGS gives the dispersion, which is about 1 for yes/no answers and
    smaller for ratings, and the curvature that scales the second.
    """
    mean = flatten({name: group.mean for name, group in groups().items()})
    sd = flatten({name: group.sd for name, group in groups().items()})
    no = total - yes

    def loss(step: np.ndarray, start: np.ndarray, scale: np.ndarray, weight: float) -> tuple:
        vector = start + scale * step
        model = Evaluation(vector, design)
        p, z = np.clip(model.p, 1e-12, 1 - 1e-12), (vector - mean) / sd
        value = z @ z / 2 - weight * (np.vdot(yes, np.log(p)) + np.vdot(no, np.log1p(-p)))
        return value, scale * (z / sd + model.gradient(weight * (no / (1 - p) - yes / p)))

    vector, dispersion = mean, 1.0
    for iterations in _ITERATIONS:
        model = Evaluation(vector, design)
        variance = model.p * (1 - model.p)
        if vector is not mean:
            dispersion = dispersion_of(model.p, yes, total)
        weight = 1 / (_OVERLAP * dispersion)
        scale = (_information(model, weight * total / variance) + sd**-2 + 3) ** -0.5
        options = {"maxiter": iterations, "maxcor": 30, "ftol": 1e-9}
        zeros, given = np.zeros_like(vector), (vector, scale, weight)
        found = minimize(loss, zeros, given, method="L-BFGS-B", jac=True, options=options)
        vector = vector + scale * found.x
    return vector


def fisher_scoring(
    log_odds: Callable[[np.ndarray], np.ndarray],
    jacobian: Callable[[np.ndarray], np.ndarray],
    size: int,
    yes: np.ndarray,
    total: np.ndarray,
) -> np.ndarray:
    """The most probable of `size` values with standard normal priors, for a small model.

    `jacobian` gives the derivatives of the cells' `log_odds`, as (values × cells).
    """

    def loss(x: np.ndarray, z: np.ndarray) -> float:
        return x @ x / 2 + weight * (total @ np.logaddexp(0, z) - yes @ z)

    x = np.zeros(size)
    z = log_odds(x)
    for _ in range(50):
        p, slopes = expit(z).clip(1e-9, 1 - 1e-9), jacobian(x)
        weight = 1 / min(dispersion_of(p, yes, total), 1)
        gradient = weight * slopes @ (yes - total * p) - x
        information = (slopes * (weight * total * p * (1 - p))) @ slopes.T + np.eye(size)
        step, before = np.linalg.solve(information, gradient), loss(x, z)
        for _ in range(20):
            if (after := loss(x + step, z := log_odds(x + step))) <= before:
                break
            step /= 2
        x += step
        if before - after < 0.02:
            break
    return x


def dispersion_of(p: np.ndarray, yes: np.ndarray, total: np.ndarray) -> float:
    """Pearson's: the answers' variance around `p`, as a share of that of yes-or-no answers."""
    pearson = ((yes - total * p) ** 2 / (p * (1 - p)))[total > 0] / total[total > 0]
    return max(float(pearson.mean()), 0.02)


def _information(model: Evaluation, precision: np.ndarray) -> np.ndarray:
    """The diagonal of the Fisher information, from the gradients of a few fixed random probes."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (12, *precision.shape))
    return np.mean([model.gradient(probe) ** 2 for probe in signs * np.sqrt(precision)], axis=0)
