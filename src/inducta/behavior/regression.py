"""Mixed models of one measure on each trial: normal, or logistic for zeros and ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from inducta import stats
from inducta.behavior import individuals
from inducta.behavior.paradigm import Cells, Found, Paradigm
from inducta.errors import InputError

MOST_SLOPES, MOST_LEVELS = 6, 12
NO_OUTCOME = (
    "The response is neither a number nor one of two options. To test factors and conditions, say "
    "what to measure in the task's file: paradigm = behavior.Paradigm(outcomes=...)."
)


class MixedModel:
    """One formula on one set of trials, fitted to any number of outcomes in turn."""

    def __init__(self, outcome: str, terms: str, columns: Cells) -> None:
        self.outcome, self.terms, self.columns = outcome, terms, dict(columns)
        self._fits: dict[tuple[bool, bytes], stats.MixedFit] = {}

    def fit(self, values: Any) -> stats.MixedFit:
        """The fit to `values`, in which NaN leaves a trial out."""
        y = np.asarray(values, dtype=float)
        known = ~np.isnan(y)
        binary = bool(((y == 0) | (y == 1) | ~known).all())
        key, rows, y = (binary, known.tobytes()), np.flatnonzero(known), y[known]
        if binary:  # Counts in each cell have the likelihood of its single trials, in fewer rows.
            _, first, cell = np.unique(self._cells[known], return_index=True, return_inverse=True)
            rows, y = rows[first], np.column_stack([np.bincount(cell, y), np.bincount(cell, 1 - y)])
        if key in self._fits:
            return self._fits[key].refit(y)
        data = {name: np.asarray(column)[rows] for name, column in self.columns.items()}
        if binary:
            fit = stats.glmm(
                f"cbind(yes, no) ~ {self.terms}", data | {"yes": y[:, 0], "no": y[:, 1]}
            )
        else:
            fit = stats.lmm(f"{self.outcome} ~ {self.terms}", data | {self.outcome: y})
        self._fits[key] = fit
        return fit

    @cached_property
    def _cells(self) -> np.ndarray:
        return pd.DataFrame(self.columns).groupby(list(self.columns)).ngroup().to_numpy()


def slopes_by_participant(who: np.ndarray, factors: Cells) -> str:
    """The random effects: a slope for each factor that varies within participants."""
    within = [name for name in factors if individuals.centered(who, factors[name]).std() > 1e-9]
    return f"({' + '.join(['1', *within[:MOST_SLOPES]])} | participant)"


def coefficients(fit: stats.MixedFit) -> pd.DataFrame:
    """A fit's coefficients. A logistic z counts as t, with one less than the participants as df.

    Against the normal distribution it would be significant too often in a small study.
    """
    table = fit.coefficients
    if "z" not in table:
        return table
    df = fit.n_groups["participant"] - 1
    p = 2 * stdtr(df, -table["z"].abs())
    return table[["estimate", "se"]].assign(df=float(df), t=table["z"], p=p)


def f_tests(fit: stats.MixedFit) -> pd.DataFrame:
    """Type III tests. A logistic χ² counts as F, for the reason given under `coefficients`."""
    table = fit.anova()
    if "F" in table:
        return table[["F", "df", "denominator_df", "p"]]
    f, df = table["chi_squared"] / table["df"], table["df"]
    rest = (fit.n_groups["participant"] - 1 - df).clip(lower=1).astype(float)
    return pd.DataFrame({"F": f, "df": df, "denominator_df": rest, "p": fdtrc(df, rest, f)})


def standardized(columns: Cells, index: pd.Index) -> pd.DataFrame:
    """The columns that vary, as z scores."""
    values = {name: np.asarray(column, dtype=float) for name, column in columns.items()}
    scores = {k: (v - v.mean()) / v.std(ddof=1) for k, v in values.items() if np.ptp(v)}
    return pd.DataFrame(scores, index)


def outcomes(paradigm: Paradigm, trials: Cells) -> dict[str, np.ndarray]:
    """The paradigm's measures. By default, each response that is a number or has two values."""
    if paradigm.outcomes:
        return {k: np.asarray(v, dtype=float) for k, v in paradigm.outcomes(trials).items()}
    found = {}
    for name in paradigm.responses():
        if name not in trials or name.endswith("_ms"):
            continue
        values = np.asarray(trials[name])
        if values.dtype.kind in "biuf":
            found[name] = values.astype(float)
        elif isinstance(values[0], str) and len(labels := sorted(set(values))) == 2:
            found[f"{name} = {labels[1]}"] = (values == labels[1]).astype(float)
    return found


class FactorModel:
    """An outcome on some factors of the design, each a z score with a slope by participant."""

    def __init__(self, trials: pd.DataFrame, names: Iterable[str]) -> None:
        columns: dict[str, pd.Series] = {}
        for name in names:
            if name not in trials or trials[name].hasnans:
                continue
            column = trials[name]
            if pd.api.types.is_numeric_dtype(column):
                columns[name] = column
            elif isinstance(column.iloc[0], str) and column.nunique() <= MOST_LEVELS:
                levels = sorted(column.unique())[1:]
                columns |= {f"{name} = {level}": column == level for level in levels}
        factors = standardized(columns, trials.index)
        self.names = {f"x{i}": name for i, name in enumerate(factors)}
        z = {key: factors[name].to_numpy() for key, name in self.names.items()}
        who = pd.factorize(trials["participant"])[0]
        terms = " + ".join([*z, slopes_by_participant(who, z)])
        self._model = MixedModel("y", terms, z | {"participant": who})

    def fit(self, outcome: np.ndarray) -> pd.DataFrame:
        """Each factor's effect for one standard deviation: estimate, se, df, t and p."""
        fit = self._model.fit(outcome)
        if not fit.converged or fit.separated:
            raise InputError("The mixed model has no finite estimate on these responses.")
        return coefficients(fit).iloc[1:].rename(index=self.names).rename_axis("factor")


def factor_tests(
    paradigm: Paradigm, names: Iterable[str], trials: pd.DataFrame
) -> Callable[[Cells], Found]:
    """The tests of a paradigm that names none of its own."""
    model = FactorModel(trials, names)

    def test(cohort: Cells) -> Found:
        measures: Mapping[str, np.ndarray] = outcomes(paradigm, cohort) if model.names else {}
        return {
            label(str(factor), name, len(measures)): (row.estimate, row.p)
            for name, values in measures.items()
            for factor, row in model.fit(values).iterrows()
        }

    return test


def label(effect: str, outcome: str, count: int) -> str:
    """An effect's name, with its outcome's if there are several."""
    return f"{effect} on {outcome}" if count > 1 else effect
