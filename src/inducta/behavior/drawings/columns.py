"""The table of drawings, a row for each, from a table of points and one of drawn points."""

from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.behavior.columns import Column, cells, name_of, reading
from inducta.errors import InputError

MAX_POINTS = 1000
COLUMNS = {
    "item": Column("the plot", "label"),
    "stimulus": Column("what several plots have in common", "label", required=False),
    "x": Column("the inputs shown", "list"),
    "y": Column("the outputs shown", "list"),
    "at": Column("the inputs of the drawn curve", "list"),
    "drawn": Column("its heights", "list", response=True),
}


def join(points: pd.DataFrame, drawings: pd.DataFrame) -> pd.DataFrame:
    """A row for each drawing. A further column of numbers that vary within one becomes a list."""
    with reading("points"):
        shown = _shown(points)
    with reading("drawings"):
        item = tables.labels(drawings, "item", like=shown.index)
        who = tables.labels(drawings, "participant")
        x, y = (tables.filled(drawings, name) for name in "xy")
    items, names = pd.factorize(item)
    tables.refuse(item, ~names.isin(shown.index)[items], "The table of points has no such item.")
    drawing = pd.factorize(pd.factorize(who)[0] * len(names) + items)[0]
    order = np.lexsort((x, drawing))
    is_first = np.diff(drawing[order], prepend=-1) > 0
    # A pen that stalls or doubles back gives one x several values of y.
    runs = np.flatnonzero(is_first | (np.diff(x.to_numpy()[order], prepend=np.nan) != 0))
    edges = [*np.flatnonzero(is_first[runs]).tolist(), len(runs)]
    spans, first = list(map(slice, edges, edges[1:])), order[is_first]

    def lists(values: np.ndarray) -> np.ndarray:
        return cells([values[span] for span in spans])

    def means(column: pd.Series) -> np.ndarray:
        sums = np.add.reduceat(column.to_numpy(float)[order], runs)
        return lists(sums / np.diff(runs, append=len(order)))

    trials = shown.loc[item.iloc[first]].reset_index().set_axis(drawings.index[first])
    trials = trials.assign(
        participant=who.array[first], at=lists(x.to_numpy()[order][runs]), drawn=means(y)
    )
    for name in drawings.columns.drop([item.name, who.name, x.name, y.name]):
        if tables.has(trials, str(name)):
            continue
        codes = pd.factorize(drawings[name])[0]
        if (codes == codes[first][drawing]).all():
            trials[name] = drawings[name].array[first]
        elif tables.mostly_numbers(drawings, name):
            trials[name] = means(tables.numbers(drawings, name))
    return trials


def complete(trials: pd.DataFrame, task: Any) -> tuple[pd.DataFrame, list[str]]:
    """Sort each curve by input, and add `stimulus` and the `unit` of height.

    The unit is the standard deviation of a stimulus's points; in a study, a quarter of `y_limit`.
    """
    if task is not None:
        parts = {"x": ("x", "shown"), "y": ("y", "shown"), "at": ("x", "drawn")}
        parts |= {"drawn": ("y", "drawn"), "truth": ("y", "truth")}
        split = {
            name: cells([v[k == kind] for v, k in zip(trials[axis], trials["kind"], strict=True)])
            for name, (axis, kind) in parts.items()
        }
        trials = trials.drop(columns="kind").assign(**split)
        return trials.assign(stimulus=trials["item"], unit=task.limit / 4), []
    tables.find_column(trials, "participant")
    trials = _in_order(_in_order(trials, "x", "y"), "at", "drawn")
    plots = trials.drop_duplicates("item").set_index("item")
    for item, own in trials.groupby("item").indices.items():
        _check_points(item, *(trials[name].to_numpy()[own] for name in "xy"))
    if "stimulus" not in trials:
        plots["stimulus"] = _twins(plots)
    outputs = plots.groupby("stimulus")["y"].agg(lambda y: np.concatenate(y.to_numpy()).std())
    unit = plots["stimulus"].map(outputs.where(outputs > 0, outputs.max() or 1.0))
    return trials.assign(
        stimulus=trials["item"].map(plots["stimulus"]), unit=trials["item"].map(unit)
    ), []


def expand(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each drawn point, with its input `at` and its height `drawn`.

    `beyond` is how far it lies outside the points, in widths of their range; on the left, below 0.
    """
    sizes = [len(at) for at in trials["at"]]
    flat = {name: np.concatenate(trials[name].to_numpy()) for name in curve_columns(trials)}
    rows = trials.drop(columns=list(flat)).take(np.arange(len(trials)).repeat(sizes))
    low, high = (np.repeat([x[end] for x in trials["x"]], sizes) for end in (0, -1))
    beyond = (flat["at"] - flat["at"].clip(low, high)) / (high - low)
    return rows.assign(**flat, beyond=beyond)


def curve_columns(trials: pd.DataFrame) -> list[str]:
    """The columns that hold a number for each drawn point."""
    first = trials.iloc[0].drop(["x", "y"])
    return [str(name) for name, cell in first.items() if isinstance(cell, np.ndarray)]


def _shown(points: pd.DataFrame) -> pd.DataFrame:
    """By item: its points as lists, and any `stimulus`."""
    optional = [name for name in ("participant", "stimulus") if tables.has(points, name)]
    columns = {name: tables.labels(points, name).array for name in ["item", *optional]}
    table = pd.DataFrame(columns | {name: tables.filled(points, name).array for name in "xy"})
    plots = {}
    for item, rows in table.sort_values(["x", "y"]).groupby("item"):
        xy = rows[["x", "y"]].to_numpy()
        if "participant" in rows:
            first, *others = rows.groupby("participant").indices.values()
            if not all(np.array_equal(xy[first], xy[other]) for other in others):
                raise _differing(item)
            xy = xy[first]
        plots[item] = {"x": xy[:, 0], "y": xy[:, 1]}
        if "stimulus" in rows:
            plots[item]["stimulus"] = rows["stimulus"].iloc[0]
    return pd.DataFrame(list(plots.values()), pd.Index(list(plots), name="item"))


def _differing(item: Any) -> InputError:
    return InputError(
        f"The points of item {item} differ between participants. Give the points first "
        "and the drawings second, and each scatter plot an item of its own."
    )


def _in_order(trials: pd.DataFrame, inputs: str, outputs: str) -> pd.DataFrame:
    xs, ys = (trials[name].to_numpy().copy() for name in (inputs, outputs))
    sizes = np.array([[len(cell) for cell in column] for column in (xs, ys)])
    for row in np.flatnonzero(sizes[0] != sizes[1])[:1]:
        raise InputError(
            f"{name_of(trials.iloc[row], ['participant', 'item'])} has {sizes[0, row]} values of "
            f"{inputs} and {sizes[1, row]} of {outputs}. Give as many of each."
        )
    owner = np.arange(len(xs)).repeat(sizes[0])
    falls = (np.diff(np.concatenate(xs)) < 0) & (np.diff(owner) == 0)
    for row in np.unique(owner[1:][falls]):
        order = np.argsort(xs[row], kind="stable")
        xs[row], ys[row] = xs[row][order], ys[row][order]
    return trials.assign(**{inputs: xs, outputs: ys})


def _check_points(item: Any, xs: np.ndarray, ys: np.ndarray) -> None:
    for copies in (xs, ys):
        if not all(v is copies[0] or np.array_equal(v, copies[0]) for v in copies):
            raise _differing(item)
    x = xs[0]
    if len(np.unique(x)) < 4 or len(x) > MAX_POINTS:
        raise InputError(
            f"Item {item} has {len(x):,} points at {len(np.unique(x)):,} values of x. "
            f"A plot needs at least 4 values of x, and at most {MAX_POINTS:,} points."
        )


def _twins(plots: pd.DataFrame) -> pd.Series:
    """Each plot's stimulus: the first item with the same points, on whatever axes."""
    shapes: dict[str, np.ndarray] = {}
    stimuli = {}
    for item, x, y in plots[["x", "y"]].sort_index().itertuples():
        own = np.array([(v - v.min()) / (np.ptp(v) or 1) for v in (x, y)])
        alike = (k for k, v in shapes.items() if v.shape == own.shape and abs(v - own).max() < 0.01)
        stimuli[item] = next(alike, item)
        shapes.setdefault(stimuli[item], own)
    return pd.Series(stimuli)
