"""Simpler accounts of the answers: Tenenbaum's three of 2000, and regressions on similarity."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from inducta import concepts, modeling
from inducta.behavior.numbers.estimation import fisher_scoring
from inducta.behavior.numbers.fitters import Estimate, by_cell, own_fitter
from inducta.behavior.numbers.hypotheses import X, indicator
from inducta.behavior.numbers.judgments import Questions, answers_of
from inducta.behavior.numbers.similarity import similarities
from inducta.concepts.rules import standard

LINES = ("Tenenbaum's model", "similarity alone", "smallest rule")
SEVEN_FEATURES = (
    "same parity",
    "same last digit",
    "near the examples",
    "common factor",
    "set: variety of digits",
    "multiple of an example",
    "between the examples",
)
"""Chosen one by one, on the sets of Bigelow and Piantadosi (2016) that are not locked away."""

_WEIGHT_SD = 3.0


def tenenbaum_models(sets: Sequence[tuple[int, ...]]) -> dict[str, np.ndarray]:
    """Each model's generalisation from each example set, as (sets × numbers).

    Similarity alone averages the consistent hypotheses without the size principle. The smallest
    rule is the one consistent hypothesis with the fewest members, ranges included.
    """
    game = concepts.number_game("tenenbaum")
    weak = game.assuming(sampling="weak")
    rules = np.array(list(standard(X, endings=True).values()))
    smallest = []
    for examples, holds in zip(sets, indicator(sets) @ ~rules.T == 0, strict=True):
        candidates = np.vstack([rules[holds], (min(examples) <= X) & (max(examples) >= X)])
        smallest.append(candidates[candidates.sum(axis=1).argmin()])
    return {
        "Tenenbaum's model": np.array([game.observe(s).p_member() for s in sets]),
        "similarity alone": np.array([weak.observe(s).p_member() for s in sets]),
        "smallest rule": np.array(smallest, dtype=float),
    }


def straight_lines(response: str) -> dict[str, modeling.Model]:
    """Tenenbaum's three models, each with an intercept and a slope."""
    return {name: _model(name, response, partial(_line, name), _with_profiles) for name in LINES}


def regressions(response: str) -> dict[str, modeling.Model]:
    """Logistic regressions on seven features of similarity, and on all. Neither has concepts."""
    every = list(similarities(indicator([(1,)])))
    chosen = {"8-weight regression": [*SEVEN_FEATURES, "baseline"]}
    chosen[f"{len(every)}-weight regression"] = every
    return {
        name: _model(name, response, partial(_logistic, features), _with_similarities)
        for name, features in chosen.items()
    }


def _model(name: str, response: str, estimate: Callable, prepare: Callable) -> modeling.Model:
    fitter = partial(own_fitter, estimate)
    return modeling.Model(response=response, name=name, prepare=prepare, fitter=fitter)


def _with_profiles(trials: pd.DataFrame) -> pd.DataFrame:
    sets, row, column = Questions.of(trials)
    return trials.assign(**{name: p[row, column] for name, p in tenenbaum_models(sets).items()})


def _with_similarities(trials: pd.DataFrame) -> pd.DataFrame:
    sets, row, column = Questions.of(trials)
    features = {
        name: np.broadcast_to(values, (len(sets), len(X)))[row, column].astype(np.float32)
        for name, values in similarities(indicator(sets)).items()
    }
    rest = trials.drop(columns=list(features), errors="ignore")
    return pd.concat([rest, pd.DataFrame(features, trials.index)], axis=1)


def _line(name: str, training: pd.DataFrame) -> Estimate:
    """P(yes) as a straight line in a column, by least squares."""
    x, (yes, total) = training[name].to_numpy(), answers_of(training)
    rate, centre = yes.sum() / total.sum(), np.average(x, weights=total)
    spread = total @ (x - centre) ** 2
    slope = yes @ (x - centre) / spread if spread > 1e-9 else 0.0
    values = {"intercept": rate - slope * centre, "slope": slope}
    return values, lambda rows: np.clip(
        rate + slope * (rows[name].to_numpy() - centre), 1e-3, 0.999
    )


def _logistic(features: list[str], training: pd.DataFrame) -> Estimate:
    cells, yes, total = by_cell(training)
    design = _WEIGHT_SD * cells[features].to_numpy(float).T
    found = fisher_scoring(lambda w: w @ design, lambda w: design, len(features), yes, total)
    weights = _WEIGHT_SD * found
    values = dict(zip(features, weights.tolist(), strict=True))
    return values, lambda rows: expit(rows[features].to_numpy(float) @ weights)
