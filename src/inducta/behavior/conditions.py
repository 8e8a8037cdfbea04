"""Do the conditions differ, and the blocks? The same tests for every paradigm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from inducta import stats
from inducta.behavior import individuals, regression
from inducta.behavior.findings import Findings
from inducta.behavior.paradigm import Cells, Found, Paradigm
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.report.rounding import decimals, p_cell, p_words, rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

_TESTS = {"F": "F", "df": "df", "denominator_df": "Denominator df", "p": "p"}
_MEANS = {"mean": "Mean", "lower": "95% interval", "participants": "Participants"}


@dataclass(frozen=True, repr=False, eq=False)
class ConditionAnalysis(Findings):
    """Each outcome by condition and by block.

    Attributes:
        tests: By `outcome` and `term`: the mixed model's `F`, `df`, `denominator_df` and `p`.
        means: By `outcome`, `factor` and `level`: the `mean` of the participants' own means, its
            95% interval from `lower` to `upper`, and the number of `participants`.
        pairs: For a factor of three levels or more, each `contrast` with Tukey's `p`.
        notes: What could not be tested, in sentences.
    """

    tests: pd.DataFrame
    means: pd.DataFrame
    pairs: pd.DataFrame
    notes: list[str]

    def headlines(self) -> list[str | Verdict]:
        lines: list[str | Verdict] = []
        for (outcome, term), p in self.tests["p"].items():
            differs = "differs" if p < individuals.ALPHA else "does not differ significantly"
            if term == "condition:block":
                lines.append(
                    f"The blocks' effect on {outcome} {differs} by condition ({p_words(p)})."
                )
                continue
            means = self.means["mean"].xs(outcome).xs(term)
            sizes = ", ".join(f"{level} {mean:.3g}" for level, mean in means.items())
            lines.append(f"Mean {outcome} {differs} by {term} ({p_words(p)}): {sizes}.")
        return [*lines, *self.notes]

    def summary(self) -> list[Block]:
        blocks: list[Block] = [str(line) for line in self.headlines()]
        if len(self.pairs):
            shown = self.pairs.assign(p=self.pairs["p"].map(p_cell))
            shown["estimate"] = shown["estimate"].map(decimals)
            blocks.append(Table.from_frame(shown, title="Pairs, with Tukey's correction"))
        return blocks

    def plot(self) -> Figure:
        from inducta.behavior.figures import conditions_figure

        return conditions_figure(self.means)

    def sections(self) -> list[Section]:
        from inducta.report.page import Item, Plate, Section, Sheet

        caption = "The mean of the participants' own means, with its 95% interval."
        items: list[Item] = [
            Plate("conditions", self.plot(), caption),
            Sheet("condition-means", self.means, caption, rounded(self.means, _MEANS)),
        ]
        if len(self.tests):
            caption = (
                "Tests from a mixed model in which participants differ overall, and in each block. "
                "It is logistic for an outcome of yes or no."
            )
            items.append(Sheet("condition-tests", self.tests, caption, rounded(self.tests, _TESTS)))
        if len(self.pairs):
            caption = "Each pair of levels, with Tukey's correction; for yes or no, in log odds."
            shown = rounded(self.pairs, {"estimate": "Difference", "p": "p"})
            items.append(Sheet("condition-pairs", self.pairs, caption, shown))
        return [Section("Conditions and blocks", items)]


def varying(trials: pd.DataFrame) -> list[str]:
    """Which of `condition` and `block` have several levels."""
    return [
        name for name in ("condition", "block") if name in trials and trials[name].nunique() > 1
    ]


def analyze_conditions(paradigm: Paradigm, trials: pd.DataFrame) -> ConditionAnalysis | None:
    """Compare the paradigm's outcomes, or give None if there is nothing to compare."""
    factors, notes = varying(trials), []
    if not factors:
        return None
    if (empty := trials[factors].isna().any(axis=1)).any():
        notes.append(f"Trials without a {' or '.join(factors)}, left out of this: {empty.sum():,}.")
        trials = trials[~empty]
    measures = regression.outcomes(paradigm, paradigm.prepare(trials))
    if not measures:
        return None
    who, means, pairs = pd.factorize(trials["participant"])[0], {}, []
    tests: dict[tuple[str, str], pd.Series] = {}
    for name, values in measures.items():
        for factor in factors:
            for level, rows in trials.groupby(factor, sort=False).indices.items():
                test = individuals.mean_test(individuals.means(who[rows], values[rows]))
                means[name, factor, level] = test.mean, test.lower, test.upper, test.participants
        try:
            fit = _fit(_model(trials), values)
        except InputError as error:
            notes.append(f"{name.capitalize()} was not tested by {' and '.join(factors)}. {error}")
            continue
        tests |= {(name, term): row for term, row in regression.f_tests(fit).iterrows()}
        for factor in factors:
            if trials[factor].nunique() > 2:
                pairs.append(fit.means(factor).contrasts.assign(outcome=name))
    return ConditionAnalysis(
        tests=_frame(tests, ["outcome", "term"], list(_TESTS)).astype({"df": int}),
        means=_frame(
            means, ["outcome", "factor", "level"], ["mean", "lower", "upper", "participants"]
        ),
        pairs=pd.concat(pairs).set_index(["outcome", "contrast"])[["estimate", "p"]]
        if pairs
        else pd.DataFrame(),
        notes=notes,
    )


def condition_tests(paradigm: Paradigm, trials: pd.DataFrame) -> Callable[[Cells], Found]:
    """The same tests for `power`. A size is the last level's mean less the first's.

    Conditions come in the design's order, and blocks in that of their names.
    """
    if not varying(trials):
        return lambda cohort: {}
    model = _model(trials)
    ends = {}
    for name in varying(trials):
        levels = sorted(trials[name].unique()) if name == "block" else trials[name].unique()
        ends[name] = [(trials[name] == level).to_numpy() for level in levels]

    def test(cohort: Cells) -> Found:
        found, measures = {}, regression.outcomes(paradigm, cohort)
        for name, values in measures.items():
            for term, p in regression.f_tests(_fit(model, values))["p"].items():
                means = [np.nanmean(values[rows]) for rows in ends.get(term, [])] or [np.nan]
                found[regression.label(term, name, len(measures))] = means[-1] - means[0], p
        return found

    return test


def _model(trials: pd.DataFrame) -> regression.MixedModel:
    factors, by_person = varying(trials), trials.groupby("participant")
    within = [name for name in factors if by_person[name].nunique().max() > 1]
    crossed = len(factors) == 2 and pd.crosstab(*(trials[name] for name in factors)).all(axis=None)
    random = ["(1 | participant)"]
    random += [
        f"(1 | participant:{k})" for k in within if trials.duplicated(["participant", k]).any()
    ]
    columns = {name: trials[name].astype(str).to_numpy() for name in factors}
    return regression.MixedModel(
        "y",
        " + ".join([(" * " if crossed else " + ").join(factors), *random]),
        columns | {"participant": pd.factorize(trials["participant"])[0]},
    )


def _fit(model: regression.MixedModel, values: np.ndarray) -> stats.MixedFit:
    fit = model.fit(values)
    if fit.n_groups["participant"] < 3:
        raise InputError("That takes three participants.")
    if fit.separated or not fit.converged:
        raise InputError("In one of them, the responses never vary.")
    return fit


def _frame(rows: dict, index: list[str], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame([(*key, *row) for key, row in rows.items()], columns=[*index, *columns])
    return table.set_index(index)
