"""From tables of scatter plots and of drawings to each plot's mean drawing."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta.behavior.columns import reading
from inducta.errors import InputError
from inducta.tables import filled, has, labels, refuse

GRID = 40
MAX_POINTS = 1000


class Plot(NamedTuple):
    """The points of one item in order of x, and the mean of its drawings at `grid`."""

    item: str
    stimulus: str
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray
    drawn: np.ndarray
    drawings: int


def read_plots(points: pd.DataFrame, drawings: pd.DataFrame) -> list[Plot]:
    """Every item that someone drew."""
    with reading("points"):
        optional = [name for name in ("participant", "stimulus") if has(points, name)]
        shown = _table(points, ["item", *optional])
    with reading("drawings"):
        drawn = _table(drawings, ["item", "participant"])
    unknown = ~drawn["item"].isin(shown["item"].unique())
    refuse(drawn["item"], unknown, "The table of points has no such item.")
    # A pen that stalls or doubles back gives one x several values of y.
    drawn = drawn.groupby(["item", "participant", "x"], as_index=False)["y"].mean()
    rows = shown.groupby("item").indices
    plots: list[Plot] = []
    for item, curves in drawn.groupby("item"):
        own = shown.iloc[rows[item]]
        x, y = _points(item, own)
        stimulus = own["stimulus"].iloc[0] if "stimulus" in own else _twin(item, x, y, plots)
        plots.append(Plot(item, stimulus, x, y, *_mean_drawing(item, curves, x[0], x[-1])))
    low, high = shown["y"].min(), shown["y"].max()
    for plot in plots:
        if np.median(abs(plot.drawn - (low + high) / 2)) > 2 * (high - low):
            raise InputError(
                f"The drawings of item {plot.item} lie around y = {np.median(plot.drawn):.3g}, and "
                f"all points within {low:.3g} to {high:.3g}. Give both tables in the same units."
            )
    return sorted(plots, key=lambda plot: (len(plot.item), plot.item))


def _table(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    columns = {name: labels(frame, name).array for name in names}
    return pd.DataFrame(columns | {name: filled(frame, name).array for name in "xy"}, frame.index)


def _points(item: str, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    rows = rows.sort_values(["x", "y"])
    xy = rows[["x", "y"]].to_numpy()
    if "participant" in rows:
        first, *others = rows.groupby("participant").indices.values()
        if not all(np.array_equal(xy[first], xy[other]) for other in others):
            raise InputError(
                f"The points of item {item} differ between participants. Give the points first "
                "and the drawings second, and each scatter plot an item of its own."
            )
        xy = xy[first]
    x, y = xy.T
    if len(np.unique(x)) < 4 or len(x) > MAX_POINTS:
        raise InputError(
            f"Item {item} has {len(x):,} points at {len(np.unique(x)):,} values of x. "
            f"A plot needs at least 4 values of x, and at most {MAX_POINTS:,} points."
        )
    return x, y


def _twin(item: str, x: np.ndarray, y: np.ndarray, earlier: list[Plot]) -> str:
    """The stimulus of an earlier plot with the same points on other axes, or a new one."""

    def shape(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.array([(v - v.min()) / (np.ptp(v) or 1) for v in (x, y)])

    own = shape(x, y)
    for plot in earlier:
        if len(plot.x) == len(x) and abs(shape(plot.x, plot.y) - own).max() < 0.01:
            return plot.stimulus
    return item


def _mean_drawing(
    item: str, curves: pd.DataFrame, low: float, high: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Even steps from `low` to `high`, the mean of the drawings that reach each, their number."""
    grid, x, y = np.linspace(low, high, GRID), curves["x"].to_numpy(), curves["y"].to_numpy()
    each = np.array(
        [
            np.interp(grid, x[rows], y[rows], left=np.nan, right=np.nan)
            for rows in curves.groupby("participant").indices.values()
        ]
    )
    reached = np.isfinite(each).any(axis=0)
    if not reached.any():
        raise InputError(
            f"No drawing of item {item} lies between its points, x = {low:g} to {high:g}. "
            "Give both tables in the same units."
        )
    return grid[reached], np.nanmean(each[:, reached], axis=0), len(each)
