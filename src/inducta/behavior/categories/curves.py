"""Learning curves: the share of errors in each stretch of a problem's trials."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from inducta import tables

PEOPLE = "people"
SOLVED = 8
"""A problem counts as solved if it ends with this many right answers."""


def problem_names(trials: pd.DataFrame) -> pd.Categorical:
    """Each trial's problem, with its condition if there are several."""
    names = pd.Series("all", trials.index)
    if "problem" in trials:
        names = tables.labels(trials, "problem")
    if "condition" in trials and trials["condition"].nunique() > 1:
        conditions = trials["condition"].astype(str)
        names = conditions if names.nunique() == 1 else names + " (" + conditions + ")"
    return tables.levels(names)


def errors_of(trials: pd.DataFrame, p: ArrayLike) -> np.ndarray:
    """The chance of an error on each trial, from that of answering 1."""
    return abs(np.asarray(p, float) - trials["category"].to_numpy())


def learning_curves(trials: pd.DataFrame, errors: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Mean errors by `source`, `problem` and `trials` (the last of each stretch), with their `se`.

    Those who reach a criterion stop early, so late trials would hold only slow learners. As in
    published curves, the trials after a person solved a problem count as correct, for them and for
    each model of them. Trials that are missing for another reason do not count.

    Args:
        trials: Prepared trials.
        errors: For people and for each model, the chance of an error on each trial.
    """
    run, step = trials["run"].to_numpy(), trials["step"].to_numpy()
    ends = trials.groupby("run")["step"].max().to_numpy()
    late = step > ends[run] - SOLVED
    solved = np.bincount(run, late & (errors[PEOPLE] == 0)) == SOLVED
    names = problem_names(trials)
    problem = names.codes[np.unique(run, return_index=True)[1]]
    longest = pd.Series(ends).groupby(problem).transform("max").to_numpy()
    width = 16 if ends.max() > 64 else 8 if ends.max() > 24 else 4
    edges = np.arange(0, ends.max() + width, width)
    filled = np.diff(edges.clip(ends[:, None], longest[:, None])) * solved[:, None]
    cell, scored = run * (len(edges) - 1) + (step - 1) // width, ~np.isnan(errors[PEOPLE])

    def totals(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell[scored], values[scored], filled.size).reshape(filled.shape)

    counts = totals(np.ones(len(run))) + filled
    curves = {}
    for source, values in errors.items():
        shares = totals(values) / np.where(counts > 0, counts, np.nan)
        groups = pd.DataFrame(shares, columns=edges[1:]).groupby(problem)
        curves[source] = pd.DataFrame({"error": groups.mean().stack(), "se": groups.sem().stack()})
    table = pd.concat(curves, names=["source", "problem", "trials"]).dropna(subset="error")
    table = table.reset_index()
    return table.assign(problem=names.categories[table["problem"]])
