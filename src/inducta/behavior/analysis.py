"""The analysis of a paradigm that brings none of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from inducta.behavior import conditions, individuals, regression
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting, fit_models
from inducta.behavior.paradigm import Paradigm
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.report.rounding import p_words, rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

_HEADERS = {"estimate": "Effect", "se": "SE", "t": "t", "p": "p"}
_TITLE = "The effect of one standard deviation of each factor; for yes or no, in log odds"
_FEWEST = 3


@dataclass(frozen=True, repr=False, eq=False)
class TaskAnalysis(Findings):
    """What the responses depend on, and how the paradigm's models do.

    Attributes:
        effects: By `outcome` and `factor`: the mixed model's `estimate`, `se`, `df`, `t` and `p`.
        models: The comparison and the fits by participant, or None without a model.
        notes: What was left out, in sentences.
    """

    effects: pd.DataFrame
    models: Findings | None
    notes: list[str]

    def headlines(self) -> list[str | Verdict]:
        lines: list[str | Verdict] = []
        for (outcome, factor), row in self.effects.iterrows():
            trend = "rises" if row.estimate > 0 else "falls"
            if not row.p < individuals.ALPHA:
                trend = "does not change significantly"
            lines.append(f"{outcome.capitalize()} {trend} with {factor} ({p_words(row.p)}).")
        return [*lines, *(self.models.headlines() if self.models else []), *self.notes]

    def summary(self) -> list[Block]:
        blocks: list[Block] = []
        if len(self.effects):
            blocks.append(Table.from_frame(rounded(self.effects, _HEADERS), title=_TITLE))
        return [*blocks, *(self.models.summary() if self.models else []), *self.notes]

    def plot(self) -> Figure | None:
        return self.models.plot() if self.models else None

    def sections(self) -> list[Section]:
        from inducta.report.page import Section, Sheet

        sections = self.models.sections() if self.models else []
        if not len(self.effects):
            return sections
        caption = f"{_TITLE}. Participants may differ in each."
        sheet = Sheet("effects", self.effects, caption, rounded(self.effects, _HEADERS))
        return [Section("What the responses depend on", [sheet]), *sections]


def analyze_task(
    paradigm: Paradigm, factors: Sequence[str], trials: pd.DataFrame, fitting: Fitting
) -> TaskAnalysis:
    """Test each of `factors` in a mixed model, and fit the paradigm's models by participant."""
    model, effects, notes = regression.FactorModel(trials, factors), {}, []
    measures = regression.outcomes(paradigm, paradigm.prepare(trials))
    if not measures and (model.names or conditions.varying(trials)):
        notes.append(regression.NO_OUTCOME)
    if model.names:
        for name, values in measures.items():
            try:
                effects[name] = model.fit(values)
            except InputError as error:
                notes.append(f"The factors' effects on {name} were not tested. {error}")
    models = None
    if not paradigm.models_for(trials):
        notes.append("The task has no model. Add one to its .py file with @modeling.model(...).")
    elif trials["participant"].nunique() < _FEWEST:
        notes.append(f"Fitting and comparing models takes at least {_FEWEST} participants.")
    else:
        fit = paradigm.fit or partial(fit_models, paradigm)
        models = fit(trials, replace(fitting, by="participant"))
    table = pd.concat(effects, names=["outcome"]) if effects else pd.DataFrame()
    return TaskAnalysis(table, models, notes)
