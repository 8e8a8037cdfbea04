"""Simulated raters, whose ratings have chosen effects after they are clipped to 0 to 100."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from inducta import checks, modeling
from inducta.behavior.population import NULL, Population, conditions_of, effects_table, spelled
from inducta.behavior.ratings import accounts, paper, regression
from inducta.behavior.ratings.models import with_scores
from inducta.behavior.ratings.regression import INTERCEPT
from inducta.errors import InputError

Sizes = Mapping[str, float]

# Under an account, ratings fall by this much for each standard deviation of the root of its
# score. That is about as much as all the effects of Table 1 together.
_SLOPE, _SLOPE_SD = -10.0, 4.2


def table_1(trials: pd.DataFrame, effects: Sizes, spreads: Sizes, share: float = 1) -> Population:
    """Raters with a `share` of the paper's effects.

    People differ in a factor that the paper lacks as much as in any that it has.
    """
    terms = list(_factor_terms(trials))
    reach = np.array([_reach(trials, term) for term in terms])
    size = paper.TABLE_1["estimate"].reindex(terms, fill_value=0.0) * reach
    size.iloc[1:] *= share
    widest = max(paper.PARTICIPANT_SD[name] for name in regression.FACTORS)
    spread = [paper.PARTICIPANT_SD.get(term, 0.0 if ":" in term else widest) for term in terms]
    table = effects_table(zip(terms, size, spread * reach, strict=True))
    raters = _raters(_factor_terms, trials, table, effects, spreads)
    return replace(raters, description="the effects in Schulz et al. (2015)") if share else raters


def following(account: str, trials: pd.DataFrame, effects: Sizes, spreads: Sizes) -> Population:
    """Raters whose ratings fall with the root of an account's score. Its effect is `score`."""
    level = INTERCEPT, paper.TABLE_1["estimate"][INTERCEPT], paper.PARTICIPANT_SD[INTERCEPT]
    table = effects_table([level, ("score", _SLOPE, _SLOPE_SD)])
    return _raters(partial(_score_terms, account), trials, table, effects, spreads)


ACCOUNTS: dict[str, Callable[..., Population]] = {
    "table-1": table_1,
    **{account: partial(following, account) for account in accounts.ACCOUNTS},
    NULL: partial(table_1, share=0),
}


def _factor_terms(trials: pd.DataFrame) -> dict[str, np.ndarray]:
    return regression.terms(regression.standardized(trials), len(trials))


def _score_terms(account: str, trials: pd.DataFrame) -> dict[str, np.ndarray]:
    root = with_scores(account, trials)[account].to_numpy()
    if np.ptp(root) <= 1e-9 * root.max():
        raise InputError(f"Under {account}, all trials are alike. Let a factor vary.")
    return {INTERCEPT: np.ones(len(root)), "score": (root - root.mean()) / root.std()}


def _raters(
    terms_of: Callable[[pd.DataFrame], dict[str, np.ndarray]],
    trials: pd.DataFrame,
    table: pd.DataFrame,
    effects: Sizes,
    spreads: Sizes,
) -> Population:
    """rating = round(clip(terms · β + ε)), with a normal β for each participant.

    Each condition after the first is a term too: how far its ratings lie above the first's.
    """
    terms, table = terms_of(trials), table.rename(index={INTERCEPT: "intercept"})
    for condition in conditions_of(trials)[1:]:
        name = f"condition.{condition}" if condition in table.index else condition
        terms[name] = (trials["condition"] == condition).to_numpy(float)
        table.loc[name] = 0.0
    swapped = {":".join(term.split(":")[::-1]): term for term in table.index}
    for column, what, given in (("size", "effect", effects), ("spread", "spread", spreads)):
        for term, value in given.items():
            known = spelled(what, swapped.get(term, term), table.index)
            table.loc[known, column] = checks.number(f"The {what} {term}", value)
    checks.positive("A spread", table["spread"].min(), or_zero=True)

    columns = {f"term {name}": x for name, x in zip(table.index, terms.values(), strict=True)}
    beta, spread, sigma = _unclip(np.column_stack(list(columns.values())), *table.to_numpy().T)
    model = modeling.Model(
        partial(_rate, sigma),
        response="rating",
        prepare=partial(pd.DataFrame.assign, **columns),
        independent=True,
        parameters={
            name: modeling.Real(typical=size, spread=sd)
            for name, size, sd in zip(table.index, beta, spread, strict=True)
        },
    )
    return Population([model], table)


def _rate(sigma: float, trials: dict, /, **beta: np.ndarray) -> modeling.Rating:
    return modeling.Rating(sum(trials[f"term {k}"] * v for k, v in beta.items()), sigma, step=1)


def _reach(trials: pd.DataFrame, term: str) -> float:
    """A factor that varies less than the paper's has less effect. None is extrapolated."""
    shares = [
        min(1.0, trials[name].astype(float).std() / np.std(paper.LEVELS[name]))
        if set(trials[name].unique()) != set(paper.LEVELS[name])
        else 1.0
        for name in term.split(":")
        if name in paper.LEVELS
    ]
    return math.prod(shares)


def _unclip(
    terms: np.ndarray, wanted: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The β, its spread and σ whose clipped ratings have the coefficients and variance wanted."""
    project, sigma = np.linalg.pinv(terms), paper.RESIDUAL_SD
    variance = terms**2 @ spread**2 + sigma**2
    beta, stretch = wanted.copy(), 1.0
    for _ in range(200):
        mean, clipped_variance = _clipped(terms @ beta, stretch * np.sqrt(variance))
        miss = project @ (terms @ wanted - mean)
        ratio = math.sqrt(variance.mean() / clipped_variance.mean())
        if np.abs(miss).max() < 1e-6 and abs(ratio - 1) < 1e-8:
            return beta, stretch * spread, stretch * sigma
        beta, stretch = beta + miss, stretch * ratio
        if stretch > 10:
            break
    raise InputError("Ratings from 0 to 100 cannot show effects this large. Choose smaller ones.")


def _clipped(mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of a normal variable after it is clipped to 0 to 100."""
    a, b = -mean / sd, (100 - mean) / sd
    below, above = ndtr(a), ndtr(-b)
    pdf_a, pdf_b = np.exp(-(np.array([a, b]) ** 2) / 2) / math.sqrt(2 * math.pi)
    first = a * below + b * above + pdf_a - pdf_b
    second = a * a * below + b * b * above + 1 - below - above + a * pdf_a - b * pdf_b
    return mean + sd * first, (sd**2 * (second - first**2)).clip(1e-9)
