"""Where new rows are taken to fall, and the held-out errors that stand for theirs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.densities import Continuous, Density
from inducta.functions.evaluation.entropy import evenly_spaced
from inducta.functions.evaluation.score import Errors
from inducta.functions.regression.observations import Observations
from inducta.functions.regression.predictor import Predictor

_POINTS = 2000
_MOST_DONORS = 4000


@dataclass(frozen=True)
class NewRows:
    """`points` stand for the new rows' inputs, and `possible` are rows that could be measured.

    `outside` is the share of the points that lie beyond the data's range.
    """

    words: str
    errors: Errors
    points: Array
    possible: Array
    outside: float = 0.0


def spaced(count: int, most: int) -> np.ndarray:
    """At most `most` positions out of `count`, each in the middle of an equal share."""
    taken = min(count, most)
    return ((np.arange(taken) + 0.5) * count / taken).astype(int)


def on_a_grid(data: Observations) -> bool:
    """Whether there is one row at each of some evenly spaced values."""
    return data.one_axis and data.groups is None and evenly_spaced(data.x[:, 0])


def new_rows(predictor: Predictor, inputs: Any, rng: np.random.Generator) -> NewRows:
    """By default new rows come from the data's own source; on an even grid they fall between."""
    data = predictor.data
    if inputs is not None:
        return _elsewhere(predictor, *_points(data, inputs, rng), rng)
    some = spaced(len(data), _POINTS)
    if on_a_grid(data):
        return _between(predictor, some[:-1])
    what = "rows" if data.groups is None else f"groups ({data.group_name})"
    words = f"new {what} from the same source"
    return NewRows(words, held_out_errors(predictor), data.x[some], data.x[some])


def held_out_errors(predictor: Predictor) -> Errors:
    """The errors of the rows themselves."""
    data, (_, variance, noise) = predictor.data, predictor.held_out
    expected = predictor.held_out_mixture.variance + predictor.held_out_mixture.noise
    reducible = variance.sum() / (variance + noise).sum()
    return Errors(data.y, predictor.residuals, data.units, expected.mean(), reducible)


def _between(predictor: Predictor, some: np.ndarray) -> NewRows:
    """A held-out row of a grid is twice as far from the others as a new one can be. So the
    held-out errors shrink by the ratio of the variances that the models expect."""
    data, errors = predictor.data, held_out_errors(predictor)
    x, column = data.x[:, 0], data.columns[0]
    shares = (0.618034 * np.arange(len(some)) + 0.3) % 1
    points = (x[some] + shares * (x[some + 1] - x[some]))[:, None]
    _, variance, noise = predictor.at(points)
    before = (predictor.held_out.variance + predictor.held_out.noise)[some].sum()
    ratio = min((variance + noise).sum() / before, 1) ** predictor.findings.signal_probability
    errors = Errors(
        data.y,
        errors.residuals * np.sqrt(ratio),
        errors.units,
        errors.expected * ratio,
        variance.sum() / (variance + noise).sum(),
        doubt=-0.5 * np.log(ratio),
    )
    words = (
        f"new rows with {column.name} uniform from {column.label(x[0])} to {column.label(x[-1])}"
    )
    return NewRows(words, errors, points, _like(x, (x[some] + x[some + 1]) / 2))


def _like(values: Array, points: Array) -> Array:
    """Points as a column, whole if the values are."""
    return (points if (values % 1).any() else np.floor(points + 0.5))[:, None]


def _points(data: Observations, inputs: Any, rng: np.random.Generator) -> tuple[str, Array, Array]:
    """The words for `inputs`, points that stand for it, and the rows that could be measured."""
    if isinstance(inputs, str) and inputs.strip().lower() == "uniform":
        # Each input takes evenly spread values, in an order of its own.
        shares = np.array([rng.permutation(_POINTS) + 0.5 for _ in data.columns]).T / _POINTS
        points = data.x.min(axis=0) + shares * np.ptp(data.x, axis=0)
        for j in np.flatnonzero([bool(column.levels) for column in data.columns]):
            seen = np.unique(data.x[:, j])
            points[:, j] = seen[(shares[:, j] * len(seen)).astype(int)]
        words = "new rows spread evenly over the range of the data"
        return words, points, _like(data.x, points[:, 0]) if data.one_axis else data.x
    if isinstance(inputs, str):
        from inducta.functions.settings import make_density

        inputs = make_density(inputs)
    if not isinstance(inputs, Density):
        points = data.encode(inputs)
        if not len(points):
            raise InputError("inputs has no rows. Give at least one.")
        words = f"new rows like the {len(points):,} given"
        points = points[np.resize(rng.permutation(len(points)), _POINTS)]
        return words, points, points
    points = inputs.quantile((np.arange(_POINTS) + 0.5) / _POINTS).reshape(_POINTS, -1)
    if points.shape[1] != len(data.columns) or any(c.kind != "numbers" for c in data.columns):
        raise InputError(
            f"That density is for {points.shape[1]} input(s) of numbers, and x is "
            f"{', '.join(f'{c.name} ({c.kind})' for c in data.columns[:6])}. "
            'Give a table of new rows, or "uniform".'
        )
    possible = _like(data.x, points[:, 0]) if isinstance(inputs, Continuous) else points
    return f"new rows from {inputs}", points, possible


def _elsewhere(
    predictor: Predictor, words: str, points: Array, possible: Array, rng: np.random.Generator
) -> NewRows:
    """Each point borrows the held-out error of a row near it, in standard deviations."""
    data, own = predictor.data, held_out_errors(predictor)
    donors = rng.permutation(len(data))[:_MOST_DONORS]
    features = predictor.leader.features
    a, b = features.coordinates(points), features.coordinates(data.x[donors])
    near = min(int(2 * np.sqrt(len(donors))), len(donors) - 1)
    nearest = np.argpartition(np.square(b).sum(axis=1) - 2 * a @ b.T, near, axis=1)[:, :near]
    rows = donors[nearest[np.arange(len(points)), rng.integers(near, size=len(points))]]
    mean, variance, noise = predictor.at(points)
    total = variance + noise
    residuals = predictor.standard_errors[rows] * np.sqrt(total)
    size = float(np.mean(residuals**2))
    errors = Errors(
        mean + residuals,
        residuals,
        np.unique(data.units[rows], return_inverse=True)[1],
        size,
        variance.sum() / total.sum(),
        doubt=min(0.5 * abs(np.log(size / np.mean(own.residuals**2))), 1.5),
    )
    slack = 0.02 * np.ptp(data.x, axis=0)
    beyond = (points < data.x.min(axis=0) - slack) | (points > data.x.max(axis=0) + slack)
    return NewRows(words, errors, points, possible, float(beyond.any(axis=1).mean()))
