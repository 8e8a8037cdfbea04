"""Newton's method in two forms: by differences of many points at once, and by scoring."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

Batched = Callable[[np.ndarray], np.ndarray]
"""Takes one point a row, and gives one value a row."""
Derivatives = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""Takes a point, and gives the value, the gradient and minus the Hessian."""

_H = 0.004
_LONGEST_STEP = 1.5
_STRIDES = np.array([1.0, 2.0, 0.4, 0.1])


class Peak(NamedTuple):
    """A maximum, with the curvature along each of its principal directions (the columns)."""

    point: np.ndarray
    value: float
    curvature: np.ndarray
    directions: np.ndarray


def maximize(
    f: Batched, start: np.ndarray, *, tolerance: float, derivatives: Derivatives | None = None
) -> Peak:
    """Climb until a step gains less than `tolerance`; by default, with central differences."""
    peak = Peak(start, -np.inf, np.ones(len(start)), np.eye(len(start)))
    for _ in range(60):
        value, gradient, hessian = (derivatives or partial(differences, f))(peak.point)
        peak = peak._replace(value=value)
        curvature, directions = np.linalg.eigh(hessian, UPLO="U")
        peak = peak._replace(curvature=curvature, directions=directions)

        slope = gradient @ directions
        step = (slope / np.maximum(np.abs(curvature), 1e-9)).clip(-_LONGEST_STEP, _LONGEST_STEP)
        if slope @ step < 2 * tolerance and curvature[0] > -tolerance:
            break
        for strides in (_STRIDES, _STRIDES / 100):
            trials = peak.point + strides[:, None] * (directions @ step)
            values = f(trials)
            if values.max() > peak.value:
                break
        else:
            break
        gain = values.max() - peak.value
        peak = peak._replace(point=trials[values.argmax()], value=float(values.max()))
        if gain < tolerance:
            break
    return peak


class Ascent(NamedTuple):
    """Where `ascend` stopped: the point, the value and details there, and the last information."""

    point: np.ndarray
    value: float
    information: np.ndarray
    details: Any


Scored = Callable[[np.ndarray], tuple[float, Callable[[], tuple[np.ndarray, np.ndarray]], Any]]
"""Takes a point. Gives the value, a call for the gradient and the information, and any details."""


def ascend(objective: Scored, start: np.ndarray, *, tolerance: float, longest_step: Any) -> Ascent:
    """Damped steps of Fisher scoring, until one gains less than `tolerance`.

    The information copes with one parameter, such as a period, being far sharper than the others.
    """
    point, damping, information = start, 0.4, np.zeros((len(start), len(start)))
    value, score, details = objective(point)
    for _ in range(100):
        if value == -np.inf:
            break
        gradient, information = score()
        for _ in range(8):
            step = np.linalg.solve(information + damping * np.eye(len(point)), gradient)
            step = step.clip(-longest_step, longest_step)
            trial = objective(point + step)
            if trial[0] > value:
                break
            damping = 8 * damping + 0.1
        else:
            break
        point, gain, damping = point + step, trial[0] - value, max(damping / 4, 1e-4)
        value, score, details = trial
        if gain < tolerance:
            break
    return Ascent(point, value, information, details)


def differences(f: Batched, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The value, the gradient and the upper triangle of minus the Hessian, in one call of `f`."""
    p = len(point)
    stencil, (i, j) = _stencil(p)
    values = f(point + stencil)
    up, down = values[1:].reshape(2, -1)
    curvatures = (2 * values[0] - up - down) / _H**2
    hessian = np.diag(curvatures[:p])
    hessian[i, j] = (curvatures[p:] - curvatures[i] - curvatures[j]) / 2
    return float(values[0]), (up[:p] - down[:p]) / (2 * _H), hessian


@cache
def _stencil(p: int) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The centre, a step along each axis and each pair of axes, and the same steps back."""
    pairs, eye = np.triu_indices(p, 1), np.eye(p)
    forward = _H * np.vstack([eye, eye[pairs[0]] + eye[pairs[1]]])
    return np.vstack([np.zeros(p), forward, -forward]), pairs
