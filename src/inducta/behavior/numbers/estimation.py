"""The most probable parameters given some counts."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from inducta.behavior.numbers.equations import Design, Evaluation, flatten, groups

_OVERLAP = 2.5
"""Answers that count as one independent answer. One person judges many targets of a set."""

_ITERATIONS = (15, 100)

_SETS_AT_ONCE = 256
"""Few enough for their design to stay in the cache between an evaluation and its gradient."""


def estimate(design: Design, yes: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Maximise a binomial quasi-likelihood times the normal priors. Counts are (sets × numbers).

    A short first round of L-BFGS gives the dispersion, which is about 1 for yes/no answers and
    smaller for ratings, and the curvature that scales the second.
    """
    mean = flatten({name: group.mean for name, group in groups().items()})
    sd = flatten({name: group.sd for name, group in groups().items()})
    no = total - yes
    batches = [slice(start, start + _SETS_AT_ONCE) for start in range(0, len(yes), _SETS_AT_ONCE)]

    def evaluations(vector: np.ndarray) -> Iterator[tuple[slice, Evaluation]]:
        return ((sets, Evaluation(vector, design.take(sets))) for sets in batches)

    def loss(step: np.ndarray, start: np.ndarray, scale: np.ndarray, weight: float) -> tuple:
        vector = start + scale * step
        z = (vector - mean) / sd
        value, gradient = z @ z / 2, z / sd
        for sets, model in evaluations(vector):
            p = np.clip(model.p, 1e-12, 1 - 1e-12)
            value -= weight * (np.vdot(yes[sets], np.log(p)) + np.vdot(no[sets], np.log1p(-p)))
            gradient += model.gradient(weight * (no[sets] / (1 - p) - yes[sets] / p))
        return value, scale * gradient

    vector, dispersion = mean, 1.0
    for iterations in _ITERATIONS:
        p = np.vstack([model.p for _, model in evaluations(vector)])
        if vector is not mean:
            dispersion = dispersion_of(p, yes, total)
        weight = 1 / (_OVERLAP * dispersion)
        information = _information(evaluations(vector), weight * total / (p * (1 - p)))
        scale = (information + sd**-2 + 3) ** -0.5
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


def _information(models: Iterable[tuple[slice, Evaluation]], precision: np.ndarray) -> np.ndarray:
    """The diagonal of the Fisher information, from the gradients of a few fixed random probes."""
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (12, *precision.shape))
    probes *= np.sqrt(precision)
    gradients = [[model.gradient(probe[sets]) for probe in probes] for sets, model in models]
    return np.mean(np.sum(gradients, axis=0) ** 2, axis=0)
