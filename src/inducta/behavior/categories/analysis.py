"""How fast people learn each problem, and which model learns as they do."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import stdtr

from inducta.behavior.categories import curves
from inducta.behavior.categories.alcove import alcove
from inducta.behavior.categories.curves import PEOPLE
from inducta.behavior.categories.rules import MAX_FEATURES, rules
from inducta.behavior.categories.trials import prepare
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting, ModelFit, comparison_sections, fit_sections
from inducta.behavior.paradigm import Cells, Found
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.modeling import Model
from inducta.report.rounding import p_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

_FEWEST, _MOST_REPEATS, _SIMULATED_TRIALS = 3, 8, 80_000
_ERRORS = "Mean share of errors"
_CURVES = (
    "Trials after a person solved a problem count as correct. A model's errors are simulated from "
    "its fit, on the trials that people had."
)


@dataclass(frozen=True, repr=False, eq=False)
class CategoryFit(Findings):
    """Learning curves of people and of models, and the models' scores and parameters.

    Attributes:
        errors: The mean share of errors by problem, for `people` and for each model.
        curves: By `source`, `problem` and `trials`: the share of errors, and its standard error.
        learning: The `estimate` of hits − false alarms, which is 0 by chance, and its `p`.
        models: The comparison and the fits, or None with too few participants.
        notes: What was left out or assumed, in sentences.
    """

    errors: pd.DataFrame
    curves: pd.DataFrame
    learning: dict[str, float]
    models: ModelFit | None
    notes: list[str]

    def _of_people(self) -> list[str]:
        people, (size, p) = self.errors[PEOPLE].sort_values(), self.learning.values()
        lines = []
        if not np.isnan(p):
            verb = "beat" if size > 0 and p < 0.05 else "did not significantly beat"
            lines.append(f"Participants {verb} chance ({p_words(p)}).")
        if len(people) > 1:
            lines.append(
                f"Errors were fewest on problem {people.index[0]} ({people.iloc[0]:.0%}), "
                f"and most on {people.index[-1]} ({people.iloc[-1]:.0%})."
            )
        return lines

    def headlines(self) -> list[str | Verdict]:
        return [*self._of_people(), *(self.models.headlines() if self.models else [])]

    def summary(self) -> list[Block]:
        blocks: list[Block] = [" ".join(self._of_people())] if self._of_people() else []
        blocks.append(Table.from_frame(self.errors.map("{:.3f}".format), title=_ERRORS))
        if not self.models:
            return [*blocks, *self.notes]
        comparison, fits = self.models.comparisons["response"], self.models.fits
        ranked = [name for name in comparison.scores.index if name in fits]
        shown = [name for name in ranked if name == ranked[0] or name not in usable_models(None)]
        return [
            *blocks,
            _CURVES,
            *comparison.summary(),
            *(block for name in shown for block in fits[name].summary()),
            "--json and --out give every model's parameters.",
            *self.notes,
        ]

    def plot(self) -> Figure:
        from inducta.behavior.categories.figures import curves_figure

        return curves_figure(self.curves)

    def sections(self) -> list[Section]:
        from inducta.report.page import Item, Plate, Section, Sheet

        items: list[Item] = [
            Plate("learning-curves", self.plot(), _CURVES),
            Sheet("errors", self.errors, _ERRORS, self.errors.map("{:.3f}".format)),
            Sheet("learning-curves", self.curves, "The curves in full", folded=True),
            *self.notes,
        ]
        if not self.models:
            return [Section("Learning curves", items)]
        items.append(
            "“rules” weighs every possible rule by Bayes' theorem, favours simple ones, and "
            "forgets. “alcove” (Kruschke 1992) links remembered objects to categories, and learns "
            "which features to attend to. Both allow for practice and for spells of guessing."
        )
        return [
            Section("Learning curves", items),
            *comparison_sections(self.models.comparisons),
            *fit_sections(self.models.fits, plots=False),
        ]


def usable_models(trials: pd.DataFrame | None) -> dict[str, Model]:
    """Both models, without `rules` past its limit, and without `practice` where it cannot act."""
    models = {"rules": rules, "alcove": alcove}
    if trials is None:
        return models
    prepared = prepare(trials)
    if prepared["feature_count"].max() > MAX_FEATURES:
        del models["rules"]
    # While a study is simulated, the table holds only the blocks that have begun.
    if prepared["problem_number"].max() == 1 and "block" not in trials:
        return {name: model.fix(practice=0) for name, model in models.items()}
    return models


def fit(trials: pd.DataFrame, fitting: Fitting) -> CategoryFit:
    """Compare the models on held-out participants, and simulate each from its fit to everyone."""
    trials, notes = prepare(trials), []
    built_in = usable_models(trials.drop(columns="block", errors="ignore"))
    if "rules" not in built_in:
        notes.append(f"rules is left out: it is exact for up to {MAX_FEATURES} features.")
    errors, models = {PEOPLE: curves.errors_of(trials, trials["response"])}, None
    if np.isnan(errors[PEOPLE]).all():
        raise InputError("No trial has both a category and a response. Check those two columns.")
    if "participant" not in trials or trials["participant"].nunique() < _FEWEST:
        notes.append(f"Fitting and comparing models takes at least {_FEWEST} participants.")
    else:
        entries, rng = fitting.beside(built_in), np.random.default_rng(fitting.rng)
        start = time.perf_counter()
        comparison = fitting.compare(entries, trials, "participant")
        # A fit with intervals takes about as long as two folds.
        seconds = 2 * (time.perf_counter() - start) / comparison.folds["fold"].nunique()
        to_fit = {name: entry for name, entry in entries.items() if isinstance(entry, Model)}
        fits = fitting.fit_each(to_fit, trials, seconds)
        repeats = min(_MOST_REPEATS, -(-_SIMULATED_TRIALS // len(trials)))
        for name, fitted in fits.items():
            simulated = [fitted.simulate(trials, rng=rng)["response"] for _ in range(repeats)]
            errors[name] = curves.errors_of(trials, np.mean(simulated, axis=0))
        models = ModelFit({"response": comparison}, fits)
        if fitting.by is None:
            notes.append(
                "Everyone has the same parameters here. --by participant lets them differ."
            )
    table = curves.learning_curves(trials, errors)
    means = table.pivot_table("error", "problem", "source", sort=False).rename_axis(columns=None)
    learned = dict(zip(["estimate", "p"], learning(trials), strict=True))
    return CategoryFit(means, table, learned, models, notes)


def analyze(trials: pd.DataFrame, fitting: Fitting) -> CategoryFit:
    """The same, with each participant's own parameters."""
    return fit(trials, replace(fitting, by="participant"))


def learning(trials: Cells) -> tuple[float, float]:
    """Hits − false alarms, averaged over participants, and the p value of its t test against 0.

    Unlike the share of correct answers, it gains nothing from favouring the larger category.
    """
    frame = pd.DataFrame(
        {name: np.asarray(trials[name], float) for name in ("category", "response")}
    )
    frame["who"] = np.asarray(trials["participant"]) if "participant" in trials else 0
    rates = frame.groupby(["who", "category"])["response"].mean().unstack().reindex(columns=[0, 1])
    sizes = (rates[1] - rates[0]).dropna()
    if not sizes.sem() > 0:
        return float(sizes.mean()), np.nan
    return float(sizes.mean()), float(2 * stdtr(len(sizes) - 1, -abs(sizes.mean() / sizes.sem())))


def outcomes(trials: Cells) -> dict[str, np.ndarray]:
    """Whether each response is correct."""
    category, response = (np.asarray(trials[name], float) for name in ("category", "response"))
    return {"accuracy": 1 - abs(response - category)}


def power_tests(trials: pd.DataFrame) -> Callable[[Cells], Found]:
    """Whether people learn at all. Conditions and blocks are compared on `outcomes`."""
    return lambda cohort: {"learning": learning(cohort)}
