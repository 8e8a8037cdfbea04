"""Each person's drawings, point by point: the learners, and any models of the user's own."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from inducta.behavior.drawings import models
from inducta.behavior.drawings.learners import LEARNERS, with_curves
from inducta.behavior.drawings.scoring import closest, curve_model, held_out, ramp
from inducta.behavior.fitting import Fitting, ModelFit, own_fits
from inducta.errors import InputError
from inducta.modeling import Model


def fit_individuals(
    rows: pd.DataFrame, order: int, fitting: Fitting
) -> tuple[ModelFit, pd.DataFrame]:
    """The comparison with the fits, and each model's held-out score in each region."""
    rows = with_curves(rows, order)
    own: dict[str, Model | str] = {}
    for name, entry in fitting.models.items():
        if isinstance(entry, str):
            if not pd.api.types.is_numeric_dtype(rows[entry]) or rows[entry].hasnans:
                raise InputError(f"The column {entry} must predict a height for every drawn point.")
            entry = models.from_column(rows, entry)
        own[name] = entry
    curves, together = rows["curves"].iloc[0], np.zeros(rows["place"].max() + 1, int)
    # Computed here, the curves travel to any other process with the rows.
    tables = {name: curves.of(LEARNERS[name].curves) for name in models.MODELS}
    if fitting.by:
        learners = models.usable_models(rows)
    else:
        learners = {
            k: curve_model(k, partial(closest, v, together, ramp(rows))) for k, v in tables.items()
        }
    comparison = fitting.compare(replace(fitting, models=own).beside(learners), rows, "participant")
    fits = own_fits(fitting, rows)
    if fitting.by:
        best = next(name for name in comparison.scores.index if name in learners)
        name = f"{best} (built in)" if best in fits else best
        fits[name] = fitting.fit(models.with_correlated_errors(learners[best]), rows)
    region = np.where(rows["beyond"] != 0, "outside", "inside")
    regions = held_out(comparison, "log_likelihood").groupby(region).mean().T
    return ModelFit({"drawn": comparison}, fits), regions.loc[comparison.scores.index].rename_axis(
        "model"
    )
