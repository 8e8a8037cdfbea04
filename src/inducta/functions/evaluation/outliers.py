"""Rows that are grossly out of line.

An outlier bends the models towards itself, so they alone may not show it. A screen names
suspects, and a fresh fit without them decides.
"""

from __future__ import annotations

import numpy as np

from inducta.functions.regression.predictor import Predictor

_MOST_SUSPECTS = 20


def gross_outliers(predictor: Predictor) -> tuple[np.ndarray, Predictor] | None:
    """The rows six standard deviations from their prediction, and a fit without them."""
    data, found = predictor.data, _suspects(predictor)
    for _ in range(3):
        rest = data.take(np.delete(np.arange(len(data)), found))
        if not len(found) or not np.ptp(rest.y) or len(np.unique(rest.units)) < 3:
            break
        other = Predictor.of(rest)
        mean, variance, noise = other.at(data.x[found])
        limit = 6 * (1 + 4 / len(rest)) * np.sqrt(variance + noise)
        gross = np.abs(data.y[found] - mean) > np.maximum(limit, 0.1 * rest.y.std())
        if gross.all():
            return found, other
        found = found[gross]
    return None


def _suspects(predictor: Predictor) -> np.ndarray:
    """Rows far from both their prediction and their neighbours, if they rule the squared error."""
    data, residuals = predictor.data, predictor.residuals
    if data.outcome == "yes/no":
        return np.arange(0)
    most = int(np.clip(len(data) // 8, 1, _MOST_SUSPECTS))
    sizes = np.abs(residuals - np.median(residuals))
    top = np.argpartition(-sizes, most)[:most]
    top = top[(sizes[top] > 4.5 * np.median(sizes) / 0.6745)]
    top = top[sizes[top] ** 2 > 0.02 * (sizes @ sizes)]
    if sizes[top] @ sizes[top] < 0.25 * (sizes @ sizes):
        return top[:0]
    # A row beside a jump or an outlier is badly predicted too, but resembles its neighbours.
    z, apart = predictor.leader.features.coordinates(data.x), []
    for row in top:
        distances = np.square(z - z[row]).sum(axis=1)
        distances[row] = np.inf
        gaps = np.abs(data.y[np.argpartition(distances, 3)[:4]] - data.y[row])
        apart.append(np.sort(gaps)[1] > sizes[row] / 4)
    return np.sort(top[apart])
