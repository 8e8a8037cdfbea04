"""Fitters for `modeling` that pool everyone's answers, and so need only each cell's sums."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.behavior.numbers import hybrid
from inducta.behavior.numbers.columns import response_of
from inducta.behavior.numbers.equations import Design, Evaluation
from inducta.behavior.numbers.estimation import estimate, fisher_scoring
from inducta.behavior.numbers.judgments import Questions, answers_of
from inducta.behavior.numbers.model import NumberModel
from inducta.behavior.paradigm import Cells
from inducta.checks import Seed

Estimate = tuple[Any, Callable[[pd.DataFrame], np.ndarray]]
"""What a fit found, and the function that gives each row's probability of a yes."""

_STEP = 1e-5


def answer(trials: Cells, p: Any, noise: Any = None) -> Any:
    """The distribution of a rating if there is `noise`, and else of a count or a single answer."""
    if noise is not None:
        return modeling.Rating(p, noise, 0, 1)
    if "judgments" in list(trials):
        return modeling.Binomial(p, trials["judgments"])
    return modeling.Bernoulli(p)


@dataclass(frozen=True, eq=False)
class Fitted:
    """What the fitters return: the `estimate`, and for ratings their standard deviation."""

    estimate: Any
    p: Callable[[pd.DataFrame], np.ndarray]
    noise: float | None

    def score(self, rows: pd.DataFrame) -> np.ndarray:
        return answer(rows, self.p(rows), self.noise).score(answers_of(rows)[0])

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.p(rows) * np.asarray(rows.get("judgments", 1))

    def simulate(self, rows: pd.DataFrame, rng: Seed) -> np.ndarray:
        return answer(rows, self.p(rows), self.noise).sample(rng)


def own_fitter(
    fit: Callable[[pd.DataFrame], Estimate], training: pd.DataFrame, rng: Seed = None
) -> Fitted:
    """Fit the probabilities, and then any ratings' scatter around them. Nothing is random."""
    found, p = fit(training)
    if response_of(training) == "yes":
        return Fitted(found, p, None)
    return Fitted(found, p, max(((training["rating"] - p(training)) ** 2).mean() ** 0.5, 0.01))


def by_cell(trials: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The first row of each cell, the sum of its answers, and their number."""
    cell = pd.factorize(trials["set"])[0] * (trials["target"].max() + 1) + trials["target"]
    _, first, place = np.unique(cell.to_numpy(), return_index=True, return_inverse=True)
    yes, total = (np.bincount(place, values) for values in answers_of(trials))
    return trials.take(first), yes, total


def fit_human_form(training: pd.DataFrame) -> Estimate:
    """All the parameters of a `NumberModel`."""
    questions = Questions.of(training)
    yes, total = map(questions.sums, answers_of(training))
    count = len(questions.sets)
    source = f"{total.sum():,.0f} judgments of {count:,} example set{'' if count == 1 else 's'}"
    vector = estimate(Design.of(questions.sets), yes, total)
    return NumberModel(vector, source), partial(_human_form, vector)


def _human_form(vector: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    sets, row, column = Questions.of(rows)
    return Evaluation(vector, Design.of(sets)).p[row, column]


def fit_hybrid(training: pd.DataFrame) -> Estimate:
    """The most probable values of the hybrid model, for a table with its features."""
    cells, yes, total = by_cell(training)
    columns, size = {name: cells[name].to_numpy() for name in cells}, len(hybrid.PARAMETERS)

    def natural(latent: np.ndarray) -> dict[str, Any]:
        pairs = zip(hybrid.PARAMETERS.items(), latent, strict=True)
        return {name: parameter.natural(value) for (name, parameter), value in pairs}

    def log_odds(latent: np.ndarray) -> np.ndarray:
        return hybrid.log_odds(columns, **natural(latent))

    def jacobian(latent: np.ndarray) -> np.ndarray:
        z = log_odds((latent[:, None] + _STEP * np.eye(size, size + 1))[..., None])
        return (z[:-1] - z[-1]) / _STEP

    found = natural(fisher_scoring(log_odds, jacobian, size, yes, total))
    values = {name: float(value) for name, value in found.items()}
    return values, lambda rows: hybrid.p_yes({k: rows[k].to_numpy() for k in rows}, **values)
