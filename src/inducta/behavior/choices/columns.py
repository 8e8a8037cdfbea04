"""The tables of points and of choices, and what a GP says about each choice."""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from inducta import checks, functions, tables
from inducta.behavior.columns import Column, read_columns, reading, with_points
from inducta.errors import InputError

COLUMNS = {
    "stimulus": Column("the set of points shown", "label"),
    "length_scale": Column("that of the kernel", "number"),
    "x_target": Column("the input asked about", "number"),
    "y_right": Column("the right option", "number"),
    "y_wrong": Column("the wrong option", "number"),
    "near": Column("a label that splits the cells", "label", required=False),
    "x": Column("the inputs shown", "list"),
    "y": Column("the outputs shown", "list"),
    "correct": Column("whether the right option was chosen", "yes-no", response=True),
}
_POINTS = {
    "stimulus": COLUMNS["stimulus"],
    "x": Column("an input", "number"),
    "y": Column("its output", "number"),
}


def join(points: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """The trials, with each one's points. The two tables may come in either order."""
    if tables.has(points, "x_target"):
        points, trials = trials, points
    with reading("points"):
        shown = read_columns(points, _POINTS)
    with reading("trials"):
        known = shown["stimulus"].unique()
        stimulus = tables.labels(trials, "stimulus", like=known)
        tables.refuse(stimulus, ~stimulus.isin(known), "The table of points has no such stimulus.")
    trials = trials.rename(columns={stimulus.name: "stimulus"}).assign(stimulus=stimulus)
    return with_points(trials, shown, ["stimulus"])


def complete(
    trials: pd.DataFrame,
    task: Any,
    *,
    noise_variance: Annotated[float, "The noise variance of the GP."] = 0.01,
) -> tuple[pd.DataFrame, list[str]]:
    """Add `n`, and the `mean` and `variance` at `x_target` of a squared-exponential GP.

    In units of the gap between the options, `margin` is how far that mean lies from their midpoint
    toward the right one, `nearest_margin` the same for the nearest point, and `relative_variance`
    the variance.
    """
    noise_variance = checks.positive("noise_variance", noise_variance)
    right, wrong = trials["y_right"].to_numpy(), trials["y_wrong"].to_numpy()
    tables.refuse(trials["length_scale"], trials["length_scale"] <= 0, "It must be above 0.")
    tables.refuse(trials["y_wrong"], wrong == right, "It must differ from y_right.")
    outputs = np.concatenate(trials.drop_duplicates("stimulus")["y"].to_numpy())
    if (size := np.sqrt(np.mean(outputs**2))) > 4 * np.sqrt(1 + noise_variance):
        raise InputError(
            f"The points' y lie about {size:.3g} from 0, but the GP has mean 0 and variance 1. "
            "Convert y, y_right and y_wrong to the units that the functions were generated in."
        )
    mean, variance, nearest, n = _posteriors(trials, noise_variance)
    middle, gap, variance = (right + wrong) / 2, right - wrong, np.maximum(variance, 1e-16)
    return trials.assign(
        n=n.astype(int),
        mean=mean,
        variance=variance,
        margin=(mean - middle) / gap,
        nearest_margin=(nearest - middle) / gap,
        relative_variance=variance / gap**2,
    ), []


def _posteriors(trials: pd.DataFrame, noise_variance: float) -> np.ndarray:
    """Each trial's posterior mean and variance, nearest point's output, and number of points.

    Stimuli that lie 40 length scales apart are independent. So small ones are laid side by side,
    where one call of the GP serves several.
    """
    gp = functions.GP(functions.SquaredExponential(length_scale=1), noise_variance=noise_variance)
    problems = trials.groupby(["stimulus", "length_scale", "x_target"]).ngroup().to_numpy()
    first = np.empty(problems.max() + 1, np.intp)
    first[problems] = np.arange(len(trials))
    distinct = trials.iloc[first]
    xs, ys, target = (distinct[name].to_numpy() for name in ("x", "y", "x_target"))
    stimuli = distinct.groupby(["stimulus", "length_scale"]).indices
    found, start = np.zeros((4, len(distinct))), 0.0
    waiting: list[tuple[np.ndarray, ...]] = []
    for k, ((_, scale), rows) in enumerate(stimuli.items(), 1):
        x, y, asked = xs[rows[0]], ys[rows[0]], target[rows]
        found[2, rows], found[3, rows] = y[abs(x - asked[:, None]).argmin(axis=1)], len(x)
        places = np.concatenate([x, asked]) / scale
        places += start - places.min()
        waiting.append((places[: len(x)], y, places[len(x) :], rows))
        start = places.max() + 40
        if sum(len(each[0]) for each in waiting) > 80 or k == len(stimuli):
            x, y, asked, rows = map(np.concatenate, zip(*waiting, strict=True))
            found[:2, rows] = gp.condition(x, y).predict(asked)
            waiting, start = [], 0.0
    return found[:, problems]
