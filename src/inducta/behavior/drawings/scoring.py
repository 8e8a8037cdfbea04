"""Models that pick one curve for each plot, and their held-out errors with intervals."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.display import Table

_RESAMPLES = 10_000
_FLOOR = 1e-9

Choice = Callable[[pd.DataFrame], np.ndarray]
"""From training rows to a height for every `place`."""


class FittedCurve:
    """A height for every place, and a normal error in each row's `unit`, inside and outside."""

    def __init__(self, choose: Choice, training: pd.DataFrame, rng: np.random.Generator) -> None:
        self.heights = choose(training)
        squares = ((training["drawn"].to_numpy() - self.predict(training)) / _units(training)) ** 2
        outside = _outside(training)
        # Each region's variance starts from one observation's worth of the overall one.
        sums = np.bincount(outside, squares, 2) + squares.mean()
        self.sds = np.sqrt(sums / (np.bincount(outside, minlength=2) + 1)) + _FLOOR

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.heights[rows["place"].to_numpy()]

    def score(self, rows: pd.DataFrame) -> np.ndarray:
        return self._normal(rows).score(rows["drawn"].to_numpy())

    def simulate(self, rows: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        return self._normal(rows).sample(rng)

    def _normal(self, rows: pd.DataFrame) -> modeling.Normal:
        return modeling.Normal(self.predict(rows), self.sds[_outside(rows)] * _units(rows))


def curve_model(name: str, choose: Choice | np.ndarray) -> modeling.Model:
    """A model whose curve is chosen on the training rows, or is given."""
    choice = choose if callable(choose) else lambda training: choose
    return modeling.Model(response="drawn", name=name, fitter=partial(FittedCurve, choice))


def ramp(rows: pd.DataFrame) -> np.ndarray:
    """At each place, what a growth of 1 adds: one `unit` for each width beyond the points."""
    heights = np.zeros(rows["place"].max() + 1)
    heights[rows["place"]] = rows["beyond"] * rows["unit"]
    return heights


def closest(
    table: np.ndarray, groups: np.ndarray, ramp: np.ndarray, training: pd.DataFrame
) -> np.ndarray:
    """For each group of places, the curve in `table` plus growth · `ramp` that fits the rows best.

    A group that has no rows gets the curve that is best overall, and no growth.
    """
    curves, place = table.reshape(-1, len(groups)), training["place"].to_numpy()
    weights = _units(training) ** -2
    total = np.bincount(place, weights, len(groups))
    sums = np.bincount(place, weights * training["drawn"].to_numpy(), len(groups))
    misses = sums / np.where(total > 0, total, 1) - curves
    member = np.eye(groups.max() + 1)[groups] * total[:, None]
    overlap, size = misses @ (ramp[:, None] * member), ramp**2 @ member
    growth = overlap / np.where(size > 0, size, 1)
    squares = misses**2 @ member - growth * overlap
    best = np.where(member.any(axis=0), squares.argmin(axis=0), squares.sum(axis=1).argmin())[
        groups
    ]
    return curves[best, np.arange(len(groups))] + growth[best, groups] * ramp


def held_out(comparison: modeling.Comparison, value: str = "predicted") -> pd.DataFrame:
    """A column for each model, in the order entered, and a row for each of the table's."""
    rows = comparison.predictions
    names = rows["model"].unique()
    return pd.DataFrame(rows[value].to_numpy().reshape(len(names), -1).T, columns=list(names))


def intervals(rmse: pd.DataFrame, groups: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Mean errors and their excess over the first, with intervals from resampling the groups."""
    groups = pd.factorize(groups)[0]
    sizes, sums = np.bincount(groups), rmse.groupby(groups).sum().to_numpy()
    resamples = int(np.clip(2_000_000 // len(sizes), 1000, _RESAMPLES))
    times = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), resamples)
    means = times @ sums / (times @ sizes)[:, None]
    low, high = np.percentile(means, [2.5, 97.5], axis=0)
    excess_low, excess_high = np.percentile(means - means[:, :1], [2.5, 97.5], axis=0)
    mean = rmse.mean()
    columns = {"rmse": mean, "low": low, "high": high, "excess": mean - mean.iloc[0]}
    columns |= {"excess_low": excess_low, "excess_high": excess_high}
    return pd.DataFrame(columns).rename_axis("model")


def ranking(scores: pd.DataFrame) -> str:
    """Whether the first model is clearly ahead of the others in `intervals`, in words."""
    first, best = scores.index[0], scores["rmse"].idxmin()
    if best != first:
        clearly = "clearly" if scores["excess_high"][best] < 0 else "though not clearly"
        return f"“{best}” predicts best, {clearly} ahead of “{first}”."
    close = [f"“{name}”" for name in scores.index[1:] if scores["excess_low"][name] <= 0]
    if close:
        return f"“{first}” predicts best, but not clearly better than {', '.join(close)}."
    return f"“{first}” predicts best, clearly ahead of every other model."


def score_table(scores: pd.DataFrame, title: str) -> Table:
    """The result of `intervals`, rounded."""
    places = min(max(2 - int(np.floor(np.log10(scores["rmse"].iloc[0] or 1))), 0), 12)

    def span(low: float, high: float) -> str:
        return f"{low:.{places}f} to {high:.{places}f}" if low or high else ""

    rows = [
        (name, f"{s.rmse:.{places}f}", span(s.low, s.high), span(s.excess_low, s.excess_high))
        for name, s in scores.iterrows()
    ]
    return Table(["model", "RMSE", "95% interval", "excess over the first, 95%"], rows, title)


def _units(rows: pd.DataFrame) -> np.ndarray:
    return rows["unit"].to_numpy()


def _outside(rows: pd.DataFrame) -> np.ndarray:
    return (rows["beyond"].to_numpy() != 0).astype(np.intp)
