"""Where to measure next."""

from __future__ import annotations

import numpy as np

from inducta.checks import Array
from inducta.functions.evaluation.new_rows import NewRows, spaced
from inducta.functions.regression.predictor import Predictor

_MOST_POINTS = 300
_LEVELS = 20


def next_rows(predictor: Predictor, new: NewRows, count: int) -> Array:
    """The possible rows that, one after another, cut the new rows' squared error most.

    The leading model gives the correlations between points. The variances are the predictor's,
    in y's units, so rows are proposed where the errors are large.
    """
    if not count:
        return new.points[:0]
    targets = _thinned(new.points)
    options = _thinned(np.unique(new.possible, axis=0))
    points, fit = np.vstack([options, targets]), predictor.leader.fit
    rows, (_, variance, noise) = fit.kernel.encode(points), predictor.at(points)
    cross = fit.kernel.between(fit.parameters, rows, fit.rows)
    covariance = fit.kernel.between(fit.parameters, rows, rows)
    covariance -= cross @ fit.inverse @ cross.T
    unit = np.mean(variance + noise)
    sd = np.sqrt(variance / unit / np.maximum(covariance.diagonal(), 1e-9))
    covariance *= np.outer(sd, sd)

    chosen: list[int] = []
    first = len(options)
    for _ in range(count):
        total = covariance.diagonal()[:first].clip(0) + noise[:first] / unit + 1e-6
        gains = np.square(covariance[first:, :first]).sum(axis=0) / total
        if first > _LEVELS:  # Among many rows, a near twin serves as well and tells more.
            gains[chosen[-first // 2 :]] = -1
        best = int(gains.argmax())
        covariance -= np.outer(covariance[best], covariance[best] / total[best])
        chosen.append(best)
    return options[chosen]


def _thinned(rows: Array) -> Array:
    return rows[spaced(len(rows), _MOST_POINTS)]
