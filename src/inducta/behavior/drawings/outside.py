"""Drawings beyond the points: which learner predicts them, and what structure people assume."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.behavior.drawings import learners
from inducta.behavior.drawings.learners import Curves, Sketch
from inducta.behavior.drawings.scoring import (
    closest,
    curve_model,
    held_out,
    intervals,
    ramp,
    ranking,
    score_table,
)
from inducta.behavior.fitting import Fitting
from inducta.display import Block, Result, Table

MAIN = "compositional"
STRUCTURES = ["neither", "trend", "cycle", "both"]
_LEARNERS = (
    "A smooth learner expects nearby inputs to have similar outputs, a spectral one also a wave "
    "that fades, and a compositional one a trend plus a cycle. Each may also expect some growth."
)
_MOST_SHOWN = 24
_FAR = 0.4
"""In widths of the points' range."""


@dataclass(frozen=True, repr=False, eq=False)
class Extrapolation(Result):
    """How people continue curves. Each learner is fitted to each stimulus, on other participants.

    An error is the RMSE to one drawing, in standard deviations of its stimulus's points.

    Attributes:
        scores: By model, as in `DrawingFit`. The intervals come from resampling participants.
        stimuli: By stimulus: its `drawings`, the `structure` that people assume, and the held-out
            error of a learner with `neither` a trend nor a cycle, a `trend`, a `cycle` and `both`.
            The structure is the simplest within two standard errors of the best.
        curves: item, x, the mean drawing (`drawn`) and the mean held-out `predicted` one.
        participants: Their number.
        folds: The groups of them that were held out in turn.
    """

    scores: pd.DataFrame
    stimuli: pd.DataFrame
    curves: pd.DataFrame
    participants: int
    folds: int

    def headline(self) -> str:
        """Which model is ahead."""
        return f"Outside the points, {ranking(self.scores)}"

    def summary(self) -> list[Block]:
        title = (
            "Error to each drawing outside, in SDs of the points, holding out "
            f"{self.participants:,} participants in {self.folds} folds"
        )
        blocks: list[Block] = [self.headline(), score_table(self.scores, title), _LEARNERS]
        if self.stimuli.empty:
            return [*blocks, "The drawings end too close to the points to show trends or cycles."]
        shown = self.stimuli[:_MOST_SHOWN].copy()
        shown[STRUCTURES] = shown[STRUCTURES].map("{:.3f}".format)
        which = "each stimulus" if len(self.stimuli) == len(shown) else f"{len(shown)} stimuli"
        title = f"The structure that people assume in {which}, and each structure's error"
        return [*blocks, Table.from_frame(shown, title=title)]


def models_by_stimulus(rows: pd.DataFrame) -> dict[str, modeling.Model]:
    """Models that fit their settings to each stimulus apart, for rows `with_curves`.

    Each learner also expects some growth, whatever the points show. The repeated cycle gets the
    period that suits it best. Drawings that end close to the points cannot show a structure.
    """
    curves: Curves = rows["curves"].iloc[0]
    groups = np.zeros(rows["place"].max() + 1, int)
    groups[rows["place"]] = pd.factorize(rows["stimulus"])[0]
    growing, level = ramp(rows), np.zeros(len(groups))
    tables = {
        "smooth": (curves.of(learners.smooth), growing),
        "a GP for each plot": (curves.of(learners.fitted_gp), level),
        "last value": (curves.of(Sketch.joined), level),
        "line": (curves.of(partial(Sketch.polynomial, degree=1)), level),
    }
    if rows["beyond"].abs().groupby(rows["item"]).max().median() >= _FAR:
        full = curves.of(learners.compositional)
        tables = {
            MAIN: (full, growing),
            "spectral": (curves.of(learners.spectral), growing),
            **tables,
            "repeated cycle": (curves.of(learners.repeated), level),
            "neither": (full[0, 0], level),
            "trend": (full[:, 0], growing),
            "cycle": (full[0], level),
        }
    return {
        name: curve_model(name, partial(closest, table, groups, slope))
        for name, (table, slope) in tables.items()
    }


def fit_outside(
    rows: pd.DataFrame, order: int, fitting: Fitting, rng: np.random.Generator
) -> Extrapolation:
    """Compare the models on `rows`, the steps of drawings that lie outside the points."""
    rows = learners.with_curves(rows, order)
    few = rows[["place", "drawn", "unit", "beyond"]].assign(
        participant=pd.factorize(rows["participant"])[0]
    )
    plain = replace(fitting, by=None, hold_out=None, workers=1, scheduler=None, progress=None)
    comparison = plain.compare(models_by_stimulus(rows), few, "participant")
    predicted = held_out(comparison)
    squares = predicted.sub(rows["drawn"], axis=0).div(rows["unit"], axis=0) ** 2
    errors = squares.groupby(rows["drawing"]).mean() ** 0.5
    about = rows.groupby("drawing")[["participant", "stimulus"]].first()
    stimuli = {}
    if MAIN in errors:
        nested = errors.rename(columns={MAIN: "both"})[STRUCTURES]
        stimuli = {name: _structure(own) for name, own in nested.groupby(about["stimulus"])}
        errors = errors.drop(columns=STRUCTURES[:3])
    curves = rows.assign(predicted=predicted.iloc[:, 0]).groupby(["item", "at"])
    return Extrapolation(
        intervals(errors, about["participant"].to_numpy(), rng),
        pd.DataFrame.from_dict(stimuli, orient="index").rename_axis("stimulus"),
        curves[["drawn", "predicted"]].mean().rename_axis(["item", "x"]).reset_index(),
        about["participant"].nunique(),
        comparison.folds["fold"].nunique(),
    )


def _structure(errors: pd.DataFrame) -> dict[str, object]:
    mean = errors.mean()
    excess = errors.sub(errors[mean.idxmin()], axis=0)
    close = mean[~(excess.mean() > 2 * excess.sem())]
    parts = {"neither": 0, "trend": 1, "cycle": 1, "both": 2}
    simplest = min(close.index, key=lambda name: (parts[name], close[name]))
    return {"drawings": len(errors), "structure": simplest, **mean}
