"""Tail probabilities and quantiles. Degrees of freedom may be infinite."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import gammaln, ndtr, stdtr, stdtrit

from inducta.checks import is_real
from inducta.errors import InputError

_AS_INFINITE = 1e9


def two_sided(t: np.ndarray, df: Any) -> np.ndarray:
    """P(|T| > |t|)."""
    return 2 * stdtr(df, -np.abs(t))


def half_width(level: float, df: Any) -> np.ndarray:
    """Half the width of a confidence interval, in standard errors."""
    if not (is_real(level) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    return stdtrit(np.minimum(df, _AS_INFINITE), (1 + level) / 2)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def tukey(t: float, df: float, means: int) -> float:
    """P(some pair among `means` means differs by more than |t| standard errors).

    This is the tail of the studentised range at q = √2|t|: the mean over s = √(χ²/df) of
    P(range > qs). Integrating the tail itself keeps the digits of a small p, which SciPy's
    `studentized_range` loses, and takes a hundredth of the time.
    """
    q, half = math.sqrt(2) * abs(t), min(df, _AS_INFINITE) / 2
    steps = np.linspace(-5, 3, 161)
    log_s = np.sinh(steps) / math.sqrt(4 * half) - math.log1p(q * q / (4 * half)) / 2
    log_density = half * (2 * log_s - np.expm1(2 * log_s))
    constant = half * math.log(half) - half - gammaln(half)
    if half > 1e4:
        constant = math.log(half / (2 * math.pi)) / 2 - 1 / (12 * half)
    weights = np.exp(log_density + constant) * np.cosh(steps) * 0.05 / math.sqrt(half)

    # The largest mean lies at z, and the least more than qs below it.
    width = q * np.exp(log_s)[:, None]
    z = width / 2 + np.linspace(-8, 8, 81)
    below = ndtr(z)
    with np.errstate(divide="ignore"):
        some = -np.expm1((means - 1) * np.log1p(-ndtr(z - width) / below))
    tails = (np.exp(-z * z / 2) * below ** (means - 1) * some).sum(axis=1)
    return min(float(weights @ tails) * means * 0.2 / math.sqrt(2 * math.pi), 1.0)
