"""Each plot with its drawings, and the even steps at which they are scored."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta.behavior.columns import cells
from inducta.behavior.drawings.columns import curve_columns, expand
from inducta.errors import InputError

GRID = 40
"""Steps of the mean drawing across the points."""

_STEPS = 10
"""Steps of one person's drawing in the width of the points' range."""

_MOST_STEPS = 24


class Plot(NamedTuple):
    """The points of one item in order of x, and where it was drawn.

    Attributes:
        rows: The positions of its drawings in the table of trials.
        grid: Even steps across the points, as far as anyone drew.
        drawn: The mean drawing there.
        beyond: Even steps outside the points, as far as half of the drawings reach.
        span: The least and the greatest input that is scored.
    """

    item: str
    stimulus: str
    x: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    grid: np.ndarray
    drawn: np.ndarray
    beyond: np.ndarray
    span: tuple[float, float]


def read_plots(trials: pd.DataFrame) -> list[Plot]:
    """Every item that someone drew."""
    at, drawn = trials["at"].to_numpy(), trials["drawn"].to_numpy()
    groups = trials.groupby("item").indices
    first = trials.iloc[[rows[0] for rows in groups.values()]]
    outputs = np.concatenate(first["y"].to_numpy())
    plots = []
    for item, stimulus, x, y in first[["item", "stimulus", "x", "y"]].itertuples(index=False):
        rows, grid = groups[item], np.linspace(x[0], x[-1], GRID)
        each = _heights(grid, at[rows], drawn[rows])
        reached = np.isfinite(each).any(axis=0)
        mean = np.nanmean(each[:, reached], axis=0)
        ends = np.array([(own[0], own[-1]) for own in at[rows]])
        (left, low), (right, high) = (_beyond(x, ends, side) for side in (0, -1))
        beyond = np.append(left[::-1], right)
        nearest = mean if len(mean) else np.array([own[0] for own in drawn[rows]])
        _check_units(item, x, ends, nearest, outputs, len(mean) + len(beyond))
        plots.append(Plot(item, stimulus, x, y, rows, grid[reached], mean, beyond, (low, high)))
    return sorted(plots, key=lambda plot: (len(plot.item), plot.item))


def at_steps(trials: pd.DataFrame, plots: list[Plot], *, inside: bool) -> pd.DataFrame:
    """A row for each step that a drawing reaches: outside the points and, if asked, inside.

    So a stretch of curve counts the same, however many points the pen left on it.
    """
    given = {name: trials[name].to_numpy() for name in curve_columns(trials)}
    scored = {name: cells([np.empty(0)] * len(trials)) for name in given}
    for plot in plots:
        steps = plot.beyond
        if inside:
            middles = np.linspace(plot.x[0], plot.x[-1], 2 * _STEPS + 1)[1::2]
            steps = np.sort(np.append(steps, middles))
        at = given["at"][plot.rows]
        reached = [(own[0] <= steps) & (steps <= own[-1]) for own in at]
        for name, column in given.items():
            heights = _heights(steps, at, column[plot.rows]) if name != "at" else [steps] * len(at)
            scored[name][plot.rows] = cells([h[r] for h, r in zip(heights, reached, strict=True)])
    rows = expand(trials.reset_index(drop=True).assign(**scored))
    return rows.assign(drawing=rows.index).reset_index(drop=True)


def count_points(trials: pd.DataFrame, plots: list[Plot]) -> dict[str, int]:
    """How many drawn points lie `inside` the points, `outside` them, and are `left_out`."""
    counts, column = np.zeros(3, int), trials["at"].to_numpy()
    for plot in plots:
        sizes = [len(own) for own in column[plot.rows]]
        at, ends = np.concatenate(column[plot.rows]), np.cumsum(sizes)
        first, last = (at[places].repeat(sizes) for places in (ends - sizes, ends - 1))
        within = (plot.x[0] <= at) & (at <= plot.x[-1])
        inside, outside = (
            np.searchsorted(steps, last, "right") > np.searchsorted(steps, first)
            for steps in (plot.grid, plot.beyond)
        )
        inside &= within
        outside &= ~within & (plot.span[0] <= at) & (at <= plot.span[1])
        counts += inside.sum(), outside.sum(), len(at) - inside.sum() - outside.sum()
    return dict(zip(["inside", "outside", "left_out"], counts.tolist(), strict=True))


def _heights(steps: np.ndarray, at: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each drawing at each step, or NaN where it does not reach."""
    pairs = zip(at, values, strict=True)
    return np.array([np.interp(steps, x, y, np.nan, np.nan) for x, y in pairs])


def _beyond(x: np.ndarray, ends: np.ndarray, side: int) -> tuple[np.ndarray, float]:
    """The steps on one side of the points, and how far that side is scored."""
    edge, far = x[side], float(np.median(ends[:, side]))
    reach = (far - edge if side else edge - far) / (x[-1] - x[0])
    count = min(int(reach * _STEPS + 1e-6), _MOST_STEPS)
    if count < 1:
        return np.empty(0), edge
    # Pens stop at slightly different places, so the last step stands for half a step more.
    return np.linspace(edge, far, 2 * count + 1)[1::2], far + (far - edge) / count / 2


def _check_units(
    item: str, x: np.ndarray, ends: np.ndarray, heights: np.ndarray, outputs: np.ndarray, steps: int
) -> None:
    gap = np.maximum(ends[:, 0] - x[-1], x[0] - ends[:, 1]).min()
    if not steps or gap > 2 * (x[-1] - x[0]):
        raise InputError(
            f"No drawing of item {item} lies between or near its points, x = {x[0]:g} to "
            f"{x[-1]:g}. Give both tables in the same units."
        )
    low, high = outputs.min(), outputs.max()
    if np.median(abs(heights - (low + high) / 2)) > 2 * (high - low):
        raise InputError(
            f"The drawings of item {item} lie around y = {np.median(heights):.3g}, and "
            f"all points within {low:.3g} to {high:.3g}. Give both tables in the same units."
        )
