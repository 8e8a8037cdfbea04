"""Forecastability from the entropy of the spectrum (Goerg 2013)."""

from typing import Any

import numpy as np

from inducta.errors import InputError

MIN_LENGTH = 5


def forecastability(y: Any) -> float:
    """Goerg's Ω = 1 − H(p) / ln m of an evenly spaced series, between 0 and 1.

    p is the periodogram at the m positive Fourier frequencies, scaled to sum to one, and H is
    its entropy. One pure cycle gives 1. White noise gives about 0.42 / ln m, which tends to 0.

    Args:
        y: At least 5 numbers, in order, with none missing.

    Returns:
        Ω.

    Example:
        >>> round(forecastability(np.sin(np.arange(64) * np.pi / 4)), 3)
        1.0
    """
    try:
        values = np.asarray(y, dtype=float)
    except (TypeError, ValueError):
        raise InputError("y must be one column of numbers.") from None
    if values.ndim != 1 or len(values) < MIN_LENGTH:
        raise InputError(f"y must be one column of at least {MIN_LENGTH} numbers.")
    if not np.isfinite(values).all():
        raise InputError("y has a missing or infinite value. The series must be complete.")
    if np.ptp(values) == 0:
        raise InputError("y is constant, so it has no spectrum.")
    return float(spectral_forecastability(values))


def spectral_forecastability(values: np.ndarray) -> np.ndarray:
    """Ω of each series along the last axis; unchecked."""
    scaled = (values - values.mean(-1, keepdims=True)) / np.ptp(values, -1, keepdims=True)
    power = np.abs(np.fft.rfft(scaled)[..., 1:]) ** 2
    p = power / power.sum(-1, keepdims=True)
    return 1 + np.sum(p * np.log(np.maximum(p, 1e-300)), axis=-1) / np.log(p.shape[-1])


def white_noise_forecastability(n: int) -> float:
    """What n values of white noise give on average: their spectrum is a flat Dirichlet draw."""
    m = n // 2
    return float(1 - np.sum(1 / np.arange(2, m + 1)) / np.log(m))


def evenly_spaced(x: np.ndarray) -> bool:
    """Whether sorted inputs advance by one step, give or take the lengths of months."""
    steps = np.diff(x)
    return bool(steps.min() > 0.88 * steps.max())
