"""Compare accounts by how well they predict the ratings of participants left out of the fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta.behavior.ratings import regression
from inducta.behavior.ratings.accounts import Scores
from inducta.behavior.ratings.regression import Columns
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.parallel import run_jobs
from inducta.report.rounding import decimals

MIN_PARTICIPANTS = 6
_FOLDS = 5
_POWERS = (0.125, 0.25, 0.5, 1.0, 2.0)


@dataclass(frozen=True, repr=False, eq=False)
class AccountComparison(Result):
    """Accounts of the ratings, best first.

    Attributes:
        table: By account. `gain` is the held-out log-likelihood over that of a model which
            ignores the display. `behind` is the distance to the best account, and `se` its
            standard error over participants. `participants` counts those it predicts best.
            `slope` is in rating points per standard deviation of the score, raised to `power`.
        by_participant: Each participant's held-out `gain` under each account.
        regression_gain: The same gain for the regression of Table 1, which explains nothing but
            shows how much there is to explain.
        regression_se: The standard error of its distance to the best account.
        best: The account with the highest gain, or None if none does better than no account.
        decisive: Whether it leads every other, and no account, by over two standard errors.
    """

    table: pd.DataFrame
    by_participant: pd.DataFrame
    regression_gain: float
    regression_se: float
    best: str | None
    decisive: bool

    def conclusion(self) -> str:
        """What the comparison shows, in a sentence or two."""
        if self.best is None:
            return "No account predicts held-out participants better than ignoring the display."
        text = f"The {self.best} account predicts held-out participants best, " + (
            "by more than two standard errors."
            if self.decisive
            else "but by less than two standard errors, so the data do not settle it."
        )
        if self.table["slope"].iloc[0] > 0:
            text += " Its slope has the wrong sign: ratings rise with its error."
        if self.regression_gain - self.table["gain"].iloc[0] > 2 * self.regression_se:
            text += (
                f" The regression on the factors gains more ({self.regression_gain:.1f}), so the "
                "factors, or the ways in which participants weigh them, go beyond every account."
            )
        return text

    def summary(self) -> list[Block]:
        shown = self.table[["gain", "behind", "se"]].map(decimals, digits=1)
        shown["best for"] = self.table["participants"]
        title = "Accounts, by log-likelihood of held-out participants"
        return [Table.from_frame(shown, title=title), self.conclusion()]


class TooFew(InputError):
    """The training participants of some fold are too few, or too alike, to fit a model to."""


class _Choice(NamedTuple):
    setting: str
    power: float
    slope: float
    values: np.ndarray


def compare_accounts(
    trials: pd.DataFrame,
    scores: Mapping[str, Scores],
    *,
    rng: np.random.Generator,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> AccountComparison:
    """Five-fold cross-validation over participants of `rating ~ z + (1 + z | participant)`.

    z is an account's score, raised to a power and standardised. The power, the account's setting
    and the model's parameters all come from the training participants. A held-out participant's
    ratings count by their joint density, with that person's own effects integrated out.
    """
    who, names = pd.factorize(trials["participant"], sort=True)
    rating = trials["rating"].to_numpy(float)
    folds = rng.permutation(len(names)) % _FOLDS
    job = partial(_fold, who, rating, regression.standardized(trials), dict(scores))
    held = [folds == k for k in range(_FOLDS)]
    answers = run_jobs(job, held, workers=workers, scheduler=scheduler, progress=progress)
    density = np.empty((len(names), len(scores) + 2))
    for out, answer in zip(held, answers, strict=True):
        density[out] = answer
    gains = pd.DataFrame(
        density[:, 2:] - density[:, :1], pd.Index(names, name="participant"), list(scores)
    )
    gains = gains[gains.sum().sort_values(ascending=False, kind="stable").index]
    behind = gains.rsub(gains.iloc[:, 0], axis=0)
    root = np.sqrt(len(names))
    chosen = [_choose(who, rating, scores[name], np.ones(len(who), bool)) for name in gains]
    table = pd.DataFrame(
        {
            "gain": gains.sum(),
            "behind": behind.sum(),
            "se": behind.std() * root,
            "participants": gains.idxmax(axis=1)
            .value_counts()
            .reindex(gains.columns, fill_value=0),
            "slope": [choice.slope for choice in chosen],
            "power": [choice.power for choice in chosen],
            "setting": [choice.setting for choice in chosen],
        }
    ).rename_axis("account")
    lead = table["gain"].iloc[0]
    clear = (table["behind"] > 2 * table["se"]).iloc[1:].all()
    return AccountComparison(
        table=table,
        by_participant=gains,
        regression_gain=float((density[:, 1] - density[:, 0]).sum()),
        regression_se=float(root * (density[:, 1] - density[:, 0] - gains.iloc[:, 0]).std()),
        best=table.index[0] if lead > 1e-9 else None,
        decisive=bool(clear and lead > 2 * root * gains.iloc[:, 0].std()),
    )


def _fold(
    who: np.ndarray,
    rating: np.ndarray,
    factors: Columns,
    scores: Mapping[str, Scores],
    held: np.ndarray,
) -> np.ndarray:
    """Each held-out participant's log density: with no account, the regression, each account."""
    train = ~held[who]
    models: list[Columns] = [{}, factors]
    for settings in scores.values():
        z = _choose(who, rating, settings, train).values
        models.append({"z": z} if z.any() else {})
    try:
        return np.column_stack([held_out_density(who, rating, model, train) for model in models])
    except InputError as error:
        raise TooFew(str(error)) from None


def _choose(who: np.ndarray, rating: np.ndarray, settings: Scores, train: np.ndarray) -> _Choice:
    """The setting and the power that explain most of the variance within participants."""
    best, most = _Choice("", 1.0, 0.0, np.zeros(len(who))), 0.0
    person, y = who[train], rating[train] - rating[train].mean()
    counts = np.bincount(person).clip(1)
    y_sums = np.bincount(person, y)
    for setting, score in settings.items():
        for power in _POWERS:
            z = score**power
            x = z[train]
            centre, spread = x.mean(), x.std()
            if spread <= 1e-9 * centre:
                continue
            x = (x - centre) / spread
            sums = np.bincount(person, x)
            xx, xy = len(x) - sums / counts @ sums, x @ y - sums / counts @ y_sums
            if xx < 1e-9 * len(x):  # A score that differs only between participants.
                xx, xy = len(x), x @ y
            if xy**2 / xx > most:
                best, most = _Choice(setting, power, xy / xx, (z - centre) / spread), xy**2 / xx
    return best


def held_out_density(
    who: np.ndarray, rating: np.ndarray, predictors: Columns, train: np.ndarray
) -> np.ndarray:
    """ln N(y; Xβ, ZΨZᵀ + σ²I) of each participant outside `train`, by Woodbury's identity."""
    fit = regression.fit(who[train], rating[train], regression.take(predictors, train))
    terms = regression.terms(regression.take(predictors, ~train), int((~train).sum()))
    mean = sum(terms[term] * value for term, value in fit.coefficients["estimate"].items())
    residual = (rating[~train] - mean) / fit.sigma

    components = fit.variance_components
    names, sd = components["term"].tolist()[:-1], components["sd"].to_numpy()[:-1] / fit.sigma
    correlation = np.eye(len(sd))
    for _, term, other, r in fit.correlations.to_numpy():
        correlation[names.index(other), names.index(term)] = np.nan_to_num(r)
    values, vectors = np.linalg.eigh(correlation, "L")
    z = (np.column_stack([terms[name] for name in names]) * sd) @ vectors * np.sqrt(values.clip(0))

    person = np.unique(who[~train], return_inverse=True)[1]
    both = np.column_stack([z, residual])
    sums = np.zeros((person.max() + 1, both.shape[1], both.shape[1]))
    np.add.at(sums, person, both[:, :, None] * both[:, None, :])
    inner, along = sums[:, :-1, :-1] + np.eye(len(sd)), sums[:, :-1, -1:]
    square = sums[:, -1, -1] - (along.mT @ np.linalg.solve(inner, along))[:, 0, 0]
    scale = np.bincount(person) * np.log(2 * np.pi * fit.sigma**2)
    return -0.5 * (square + np.linalg.slogdet(inner)[1] + scale)
