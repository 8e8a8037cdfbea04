"""For each task: how simulated participants respond to given trials, and the tests of that.

A cohort's responses are `respond(who, rows, rng)`: participant `who[i]`, numbered from 0, answers
trial `rows[i]`. `experiment(who, rows)` repeats that, with the analysis's own tests.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit

from inducta.behavior import individuals
from inducta.behavior.displays import Displays
from inducta.behavior.numbers import analysis as profiles
from inducta.behavior.prediction import analysis as predictions
from inducta.behavior.ratings import regression
from inducta.behavior.ratings.raters import RATERS, make_raters
from inducta.errors import InputError, choose
from inducta.stats import MixedFit
from inducta.study import Task, Trial

Responses = dict[str, np.ndarray]
Found = dict[str, tuple[float, float]]
"""Each effect's estimate and p value."""
Experiment = Callable[[np.random.Generator], Found]


class Cohort(ABC):
    """Simulated participants who follow one account. The first of `accounts` is the default."""

    accounts: ClassVar[Sequence[str]]

    def __init__(
        self, design: Any, trials: Sequence[Trial], account: str, effects: Mapping[str, float]
    ) -> None:
        if effects:
            raise InputError("Effects can be set for the predictability task only.")

    @abstractmethod
    def respond(self, who: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Responses:
        """One column for each key of the task's response."""

    @abstractmethod
    def experiment(self, who: np.ndarray, rows: np.ndarray) -> Experiment:
        """A function that tests a new cohort's responses to this layout."""


class Raters(Cohort):
    """The predictability task. The tests are those of Table 1."""

    accounts = RATERS

    def __init__(
        self, design: Any, trials: Sequence[Trial], account: str, effects: Mapping[str, float]
    ) -> None:
        self.conditions = pd.DataFrame([trial.hidden for trial in trials])
        self.raters = make_raters(account, self.conditions, displays_of(design, trials), effects)
        self.factors = regression.standardized(self.conditions)

    def respond(self, who: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Responses:
        return {"rating": self.raters.rate(who, rows, rng).astype(int)}

    def experiment(self, who: np.ndarray, rows: np.ndarray) -> Experiment:
        fits: list[MixedFit] = []

        def run(rng: np.random.Generator) -> Found:
            rating = self.raters.rate(who, rows, rng)
            if not fits:
                fits.append(fit := regression.fit(who, rating, self.factors.iloc[rows]))
            else:
                fit = fits[0].refit(rating)
            if not fit.converged:
                return {}
            table = fit.coefficients
            return dict(zip(table.index[1:], table.to_numpy()[1:, [0, -1]], strict=True))

        return run


class Predictors(Cohort):
    """The prediction task.

    Under known-kernel, the log odds of choosing a are 10 × (√E_b − √E_a) for the errors of Eq. 6,
    and a prediction is the posterior mean plus noise; both in units of the signal's standard
    deviation, in which that noise has 0.3. Both figures vary by participant, log-normally.
    """

    accounts = ("known-kernel", "null")

    def __init__(
        self, design: Any, trials: Sequence[Trial], account: str, effects: Mapping[str, float]
    ) -> None:
        super().__init__(design, trials, account, effects)
        self.informed, self.limit = account != "null", design.limit
        sides = []
        for side in predictions.SIDES:
            own = [Trial(trial.stimulus[side], trial.hidden[side]) for trial in trials]
            shown = displays_of(design, own)
            targets = np.array([trial.stimulus["target"] for trial in own])
            prior = [gp.kernel.diagonal([t])[0] for gp, t in zip(shown.gps, targets, strict=True)]
            sides.append([shown.eq6, *predictions.forecast(shown, targets), prior])
        self.error, self.mean, self.sd, self.prior = np.array(sides).transpose(1, 0, 2)
        self.unit = np.sqrt(shown.signal_variance)

    def respond(self, who: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Responses:
        return self._respond(who, self.error[:, rows], self.mean[:, rows], rng)

    def _respond(
        self, who: np.ndarray, error: np.ndarray, mean: np.ndarray, rng: np.random.Generator
    ) -> Responses:
        keenness, wobble = rng.lognormal(sigma=0.5, size=(2, who.max() + 1))[:, who]
        a, b = np.sqrt(error) / self.unit
        first = rng.random(len(who)) < expit(self.informed * 10 * keenness * (b - a))
        guess = rng.normal(self.informed * np.where(first, *mean), self.unit * 0.3 * wobble)
        return {
            "choice": np.where(first, *predictions.SIDES),
            "choice_ms": np.zeros(len(who), int),
            "prediction": guess.clip(-self.limit, self.limit),
        }

    def experiment(self, who: np.ndarray, rows: np.ndarray) -> Experiment:
        error, sd = self.error[:, rows], self.sd[:, rows]
        explained = np.sqrt((self.prior[:, rows] - sd**2).clip(0))

        def run(rng: np.random.Generator) -> Found:
            # Fresh functions at the same inputs: the chance patterns of a pool are no effects.
            mean = rng.normal(0, explained)
            trials = self._respond(who, error, mean, rng)
            model = {"model_mean": mean, "model_sd": sd, "truth": rng.normal(mean, sd)}
            trials |= {key: np.where(trials["choice"] == "a", *pair) for key, pair in model.items()}
            own = predictions.measures(who, trials | {"a_error": error[0], "b_error": error[1]})
            return {name: (test.mean, test.p) for name, test in predictions.tests_of(own).items()}

        return run


class Judges(Cohort):
    """The numbers task. The tests are each model's correlation, and the account's lead over it.

    A participant says yes with the model's probability, except on a share of trials, a tenth on
    average, that they guess. A rating is that probability plus noise of standard deviation 0.15.
    """

    accounts = ("tenenbaum", "classroom", "human", "null")

    def __init__(
        self, design: Any, trials: Sequence[Trial], account: str, effects: Mapping[str, float]
    ) -> None:
        super().__init__(design, trials, account, effects)
        sets: dict[tuple[int, ...], int] = {}
        row = [sets.setdefault(tuple(trial.stimulus["examples"]), len(sets)) for trial in trials]
        column = [trial.stimulus["target"] - 1 for trial in trials]
        names = dict.fromkeys([account, *profiles.usable_models(design.max_number)])
        self.models = {
            name: profiles.model_profiles(name, list(sets), design.max_number)[row, column]
            for name in names
            if name != "null"
        }
        self.account, self.rates = account, design.response == "rating"
        self.p = self.models.get(account, np.full(len(trials), 0.5))

    def respond(self, who: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Responses:
        lapse = rng.beta(1, 9, who.max() + 1)[who]
        p = (1 - lapse) * self.p[rows] + lapse / 2
        if self.rates:
            return {"rating": rng.normal(p, 0.15).clip(0, 1).round(2)}
        return {"yes": rng.random(len(who)) < p}

    def experiment(self, who: np.ndarray, rows: np.ndarray) -> Experiment:
        def run(rng: np.random.Generator) -> Found:
            answer = self.respond(who, rows, rng)["rating" if self.rates else "yes"].astype(float)
            own = {
                m: individuals.correlations(who, p[rows], answer) for m, p in self.models.items()
            }
            if self.account in own:
                lead = own.pop(self.account)
                own = {self.account: lead} | {f"lead over {m}": lead - r for m, r in own.items()}
            tests = {name: individuals.mean_test(values) for name, values in own.items()}
            return {name: (found.mean, found.p) for name, found in tests.items()}

        return run


_COHORTS: dict[str, type[Cohort]] = {
    "predictability": Raters,
    "prediction": Predictors,
    "numbers": Judges,
}


def find_cohort(design: Task, account: str | None) -> tuple[type[Cohort], str]:
    """The task's kind of cohort, and the account to follow."""
    if design.name not in _COHORTS:
        raise InputError(
            f"Inducta has no model of responses to {design.name}. It simulates these tasks: "
            f"{', '.join(_COHORTS)}."
        )
    kind = _COHORTS[design.name]
    return kind, choose("account", account or kind.accounts[0], kind.accounts)


def displays_of(design: Any, trials: Sequence[Trial]) -> Displays:
    """What these trials of a task about functions show."""
    x, y = ([np.array(trial.stimulus[key]) for trial in trials] for key in "xy")
    return Displays([design.gp(trial.hidden) for trial in trials], x, y, design.density)
