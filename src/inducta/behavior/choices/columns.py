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
        stimulus = tables.labels(trials, "stimulus", like=shown["stimulus"].unique())
        unknown = ~stimulus.isin(shown["stimulus"])
        tables.refuse(stimulus, unknown, "The table of points has no such stimulus.")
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
    right, wrong, target = (trials[k].to_numpy() for k in ("y_right", "y_wrong", "x_target"))
    tables.refuse(trials["length_scale"], trials["length_scale"] <= 0, "It must be above 0.")
    tables.refuse(trials["y_wrong"], wrong == right, "It must differ from y_right.")
    outputs = np.concatenate(trials.drop_duplicates("stimulus")["y"].to_numpy())
    if (size := np.sqrt(np.mean(outputs**2))) > 4 * np.sqrt(1 + noise_variance):
        raise InputError(
            f"The points' y lie about {size:.3g} from 0, but the GP has mean 0 and variance 1. "
            "Convert y, y_right and y_wrong to the units that the functions were generated in."
        )
    xs, ys = trials["x"].to_numpy(), trials["y"].to_numpy()
    mean, variance, nearest, n = np.zeros((4, len(trials)))
    for (_, scale), rows in trials.groupby(["stimulus", "length_scale"]).indices.items():
        x, y = xs[rows[0]], ys[rows[0]]
        asked, back = np.unique(target[rows], return_inverse=True)
        gp = functions.GP(
            functions.SquaredExponential(length_scale=scale), noise_variance=noise_variance
        )
        mean[rows], variance[rows] = np.array(gp.condition(x, y).predict(asked))[:, back]
        nearest[rows], n[rows] = y[abs(x - asked[:, None]).argmin(axis=1)][back], len(x)
    middle, gap, variance = (right + wrong) / 2, right - wrong, np.maximum(variance, 1e-16)
    return trials.assign(
        n=n.astype(int),
        mean=mean,
        variance=variance,
        margin=(mean - middle) / gap,
        nearest_margin=(nearest - middle) / gap,
        relative_variance=variance / gap**2,
    ), []
