"""Compare accounts by how well they predict the ratings of participants left out of the fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import modeling, stats
from inducta.behavior.fitting import Fitting
from inducta.behavior.paradigm import Cells
from inducta.behavior.ratings import accounts, regression
from inducta.behavior.ratings.models import with_scores
from inducta.display import Block, Result, Table
from inducta.report.rounding import decimals

MIN_PARTICIPANTS = 6
_NONE, _FACTORS = "no account", "regression"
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


class _Predictor(NamedTuple):
    """z = (score ** power − centre) / spread, and the ratings' slope on it."""

    column: str = ""
    power: float = 1.0
    centre: float = 0.0
    spread: float = 1.0
    slope: float = 0.0

    def columns(self, trials: pd.DataFrame) -> Cells:
        if not self.column:
            return {}
        return {"z": (trials[self.column].to_numpy() ** self.power - self.centre) / self.spread}


def compare_accounts(
    trials: pd.DataFrame, names: Sequence[str], fitting: Fitting
) -> AccountComparison:
    """Cross-validate `rating ~ z + (1 + z | participant)` over participants.

    z is an account's score, raised to a power and standardised. The power, the account's setting
    and the model's parameters all come from the training participants. A held-out participant's
    ratings count by their joint density, with that person's own effects integrated out.
    """
    for name in names:
        trials = with_scores(name, trials)
    factors = regression.standardized(trials)
    scores = [column for column in trials if column.partition(":")[0] in names]
    trials = trials[["participant", "rating", *scores]].assign(**factors)
    who, people = pd.factorize(trials["participant"], sort=True)
    trials["participant"] = who
    yardsticks = {_NONE: [], _FACTORS: list(factors)}
    models = {name: RIVALS[name] for name in names} | {
        name: modeling.Model(response="rating", fitter=partial(_fit_columns, columns))
        for name, columns in yardsticks.items()
    }
    density = fitting.compare(models, trials, "participant").participants
    assert density is not None
    density = density.set_axis(pd.Index(people, name="participant"))
    gains = density[list(names)].sub(density[_NONE], axis=0).rename_axis(columns=None)
    gains = gains[gains.sum().sort_values(ascending=False, kind="stable").index]
    behind = gains.rsub(gains.iloc[:, 0], axis=0)
    root, chosen = np.sqrt(len(gains)), [_best_predictor(name, trials) for name in gains]
    table = pd.DataFrame(
        {
            "gain": gains.sum(),
            "behind": behind.sum(),
            "se": behind.std() * root,
            "participants": gains.idxmax(axis=1)
            .value_counts()
            .reindex(gains.columns, fill_value=0),
            "slope": [predictor.slope for predictor in chosen],
            "power": [predictor.power for predictor in chosen],
            "setting": [predictor.column.partition(": ")[2] for predictor in chosen],
        },
        gains.columns,
    ).rename_axis("account")
    lead, by_factors = table["gain"].iloc[0], density[_FACTORS] - density[_NONE]
    clear = (table["behind"] > 2 * table["se"]).iloc[1:].all()
    return AccountComparison(
        table=table,
        by_participant=gains,
        regression_gain=float(by_factors.sum()),
        regression_se=float(root * (by_factors - gains.iloc[:, 0]).std()),
        best=table.index[0] if lead > 1e-9 else None,
        decisive=bool(clear and lead > 2 * root * gains.iloc[:, 0].std()),
    )


def _fit_columns(names: list[str], training: pd.DataFrame, rng: object) -> Callable:
    return _fit(training, lambda trials: {name: trials[name].to_numpy() for name in names})


def _fit_account(account: str, training: pd.DataFrame, rng: object) -> Callable:
    return _fit(training, _best_predictor(account, training).columns)


def _fit(training: pd.DataFrame, predictors: Callable[[pd.DataFrame], Cells]) -> Callable:
    who = pd.factorize(training["participant"])[0]
    fit = regression.model(who, predictors(training)).fit(training["rating"])
    predict = predictive(fit)
    return lambda trials: predict(trials, predictors(trials))


RIVALS = {
    account: modeling.Model(
        response="rating",
        name=account,
        prepare=partial(with_scores, account),
        fitter=partial(_fit_account, account),
    )
    for account in accounts.ACCOUNTS
}
"""The accounts as mixed models, which fit in milliseconds."""


def _best_predictor(account: str, trials: pd.DataFrame) -> _Predictor:
    """The setting and the power that explain most of the variance within participants."""
    best, most = _Predictor(), 0.0
    person, y = pd.factorize(trials["participant"])[0], trials["rating"].to_numpy(float)
    y = y - y.mean()
    counts, y_sums = np.bincount(person), np.bincount(person, y)
    for column in (name for name in trials if name.startswith(f"{account}:")):
        score = trials[column].to_numpy()
        for power in _POWERS:
            x = score**power
            centre, spread = x.mean(), x.std()
            if spread <= 1e-9 * centre:
                continue
            x = (x - centre) / spread
            xx: Any
            sums = np.bincount(person, x)
            xx, xy = len(x) - sums / counts @ sums, x @ y - sums / counts @ y_sums
            if xx < 1e-9 * len(x):  # A score that differs only between participants.
                xx, xy = len(x), x @ y
            if xy**2 / xx > most:
                best, most = _Predictor(column, power, centre, spread, xy / xx), xy**2 / xx
    return best


def predictive(fit: stats.MixedFit) -> Callable[[pd.DataFrame, Cells], modeling.Normal]:
    """Each rating of a new participant, given their earlier ones.

    With effects u ~ N(0, I), residuals r = zᵀu + ε in units of σ, and P = I + Σ zzᵀ over the
    earlier trials, the next residual has mean zᵀP⁻¹ Σ zr and variance 1 + zᵀP⁻¹z.
    """
    fixed, sigma = fit.coefficients["estimate"].to_dict(), fit.sigma
    components = fit.variance_components
    names, sd = components["term"].tolist()[:-1], components["sd"].to_numpy()[:-1] / sigma
    correlation = np.eye(len(sd))
    for _, term, other, r in fit.correlations.to_numpy():
        correlation[names.index(other), names.index(term)] = np.nan_to_num(r)
    values, vectors = np.linalg.eigh(correlation, "L")
    factor = sd[:, None] * vectors * np.sqrt(values.clip(0))

    def predict(trials: pd.DataFrame, predictors: Cells) -> modeling.Normal:
        terms = regression.terms(predictors, len(trials))
        mean = sum(terms[term] * value for term, value in fixed.items())
        residual = (trials["rating"].to_numpy(float) - mean) / sigma
        z = np.column_stack([terms[name] for name in names]) @ factor
        products = z[:, :, None] * np.column_stack([z, residual])[:, None, :]
        person = pd.factorize(trials["participant"])[0]
        order = np.argsort(person, kind="stable")
        sums = products[order].cumsum(axis=0) - products[order]
        earlier = np.empty_like(sums)
        earlier[order] = sums - sums[np.searchsorted(person[order], person[order])]
        weights = np.linalg.solve(earlier[..., :-1] + np.eye(len(sd)), z[..., None])[..., 0]
        return modeling.Normal(
            mean + sigma * np.vecdot(weights, earlier[..., -1]),
            sigma * np.sqrt(1 + np.vecdot(weights, z)),
        )

    return predict
