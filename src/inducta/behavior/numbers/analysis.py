"""The numbers task: people's profiles for each example set, beside the models'."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from inducta import stats
from inducta.behavior import individuals
from inducta.behavior.columns import Column, read_columns
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting
from inducta.behavior.individuals import MeanTest, mean_test
from inducta.behavior.numbers import columns, models
from inducta.behavior.paradigm import Cells, Found
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.report.rounding import decimals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

_FORMULA = "yes ~ z + (1 | participant)"


@dataclass(frozen=True, repr=False, eq=False)
class ProfileAnalysis(Findings):
    """Judgments in the number game. No model is fitted to them.

    Attributes:
        models: Best first: the mean of participants' own correlations with each model and its
            test, `p_behind` for the difference from the best, and `r2` over the `cells`. For yes
            or no, `t` and `p` test `log_odds`: the effect of one standard deviation of the
            model's probability, in a logistic mixed model with cluster-robust errors.
        cells: For each example `set` and `target`: the number of `answers`, their `mean` from
            0 to 1, its `se`, and each model's value.
        sets: For each example set: its answers, and each model's correlation with its cells.
        by_participant: Each participant's correlation with each model.
        notes: What was left out, in sentences.
    """

    models: pd.DataFrame
    cells: pd.DataFrame
    sets: pd.DataFrame
    by_participant: pd.DataFrame
    notes: list[str]
    _examples: dict[str, tuple[Any, ...]]
    _max_number: int | None

    def profile(self, model: str, examples: str) -> np.ndarray:
        """A built-in model's whole profile for one of `sets`, with x at x − 1."""
        return models.model_profiles(model, [self.examples(examples)], self._max_number or 100)[0]

    def examples(self, name: str) -> tuple[Any, ...]:
        """The items in one of `sets`."""
        return self._examples[name]

    def conclusion(self) -> str:
        """Which model the answers follow best, in a sentence."""
        best = self.models.iloc[0]
        if pd.isna(best["p"]):
            return "A test takes two participants whose answers vary over three trials or more."
        if not (best["p"] < individuals.ALPHA and best["mean"] > 0):
            return "The answers do not correlate significantly with any model."
        close = self.models.index[1:][~(self.models["p_behind"].iloc[1:] < individuals.ALPHA)]
        rest = f"but not significantly better than {' or '.join(close)}" if len(close) else ""
        return f"The answers follow the {best.name} model best, {rest or 'ahead of every other'}."

    def summary(self) -> list[Block]:
        shown = (
            self.models[["mean", "lower", "upper", "r2"]]
            .map(decimals)
            .rename(columns={"mean": "r"})
        )
        title = "Mean correlation with a participant's answers, and r² over the mean answers"
        return [Table.from_frame(shown, title=title), self.conclusion(), *self.notes]

    def headlines(self) -> list[str | Verdict]:
        from inducta.behavior.numbers.report import meanings

        return [f"{self.conclusion()} {meanings(self.models.index[:1])}".strip(), *self.notes]

    def sections(self) -> list[Section]:
        from inducta.behavior.numbers.report import profile_sections

        return profile_sections(self)

    def plot(self) -> Figure:
        """Each example set's mean answers, over each model's profile."""
        from inducta.behavior.numbers.figures import profiles_figure

        return profiles_figure(self)


def prepare(trials: pd.DataFrame) -> pd.DataFrame:
    """Add each learner's probability."""
    for name in models.learners(trials):
        trials = models.with_profiles(name, trials)
    return trials


class _Test:
    """Whether the answers follow one model, within participants.

    Yes or no goes into a logistic mixed model with an intercept for each participant. The slope's
    standard error is the cluster-robust one, which holds its level whether or not people's slopes
    differ. A random slope would make the test conservative where they do not.
    """

    def __init__(self, trials: pd.DataFrame, who: np.ndarray, name: str) -> None:
        self.who, within = who, individuals.centered(who, trials[name])
        self.applies = "rating" not in trials and within.std() > 1e-9
        self.z = within / within.std(ddof=1) if self.applies else within
        self.last: stats.MixedFit | None = None

    def __call__(self, answers: np.ndarray, correlations: np.ndarray) -> tuple[MeanTest, float]:
        """The mean correlation with its test, and the mixed model's slope or else NaN."""
        found, who = mean_test(correlations), self.who
        if not self.applies or found.participants < 2 or not (fit := self._fit(answers)):
            return found, np.nan
        slope, p = fit.coefficients.loc["z", "estimate"], fit.fitted
        variance = p * (1 - p)
        z = self.z - (np.bincount(who, variance * self.z) / np.bincount(who, variance))[who]
        scores, people = np.bincount(who, z * (answers - p)), found.participants
        se = np.sqrt(scores @ scores * people / (people - 1)) / (variance @ z**2)
        return found._replace(t=slope / se, p=2 * stdtr(people - 1, -abs(slope / se))), slope

    def _fit(self, yes: np.ndarray) -> stats.MixedFit | None:
        data = {"yes": yes, "z": self.z, "participant": self.who}
        try:
            fit = self.last.refit(yes) if self.last else stats.glmm(_FORMULA, data)
        except InputError:
            return None
        self.last = fit
        return fit if fit.converged and not fit.separated else None


def power_tests(trials: pd.DataFrame, account: str = "") -> Callable[[Cells], Found]:
    """The account's correlation with the answers, and its lead over each other learner.

    If the account is none of the learners, each one's correlation is tested.
    """
    who, names = pd.factorize(trials["participant"])[0], models.learners(trials)
    tests = {name: _Test(trials, who, name) for name in ([account] if account in names else names)}

    def test(cohort: Cells) -> Found:
        answers = np.asarray(cohort[columns.response_of(trials)], dtype=float)
        own = {name: individuals.correlations(who, cohort[name], answers) for name in names}
        found = {name: each(answers, own[name])[0] for name, each in tests.items()}
        others = [name for name in names if name not in tests]
        found |= {f"lead over {name}": mean_test(own[account] - own[name]) for name in others}
        return {name: (each.mean, each.p) for name, each in found.items()}

    return test


def analyze_profiles(trials: pd.DataFrame, *, max_number: int = 100) -> ProfileAnalysis:
    """Set people's answers beside the number game's learners.

    Args:
        trials: The columns `participant`, `set`, `target`, and `yes` or `rating` (0 to 1). Sets
            that differ only in order are pooled.
        max_number: The highest number of the game.

    Returns:
        The learners in order of their correlation with the answers, and the mean answers.

    Example:
        >>> from inducta import behavior, study, workflows
        >>> cohort = workflows.simulate(study.make_design("numbers"), participants=20)
        >>> behavior.analyze_profiles(cohort.data.trials).models.index[0]
        'tenenbaum'
    """
    response = columns.response_of(trials)
    wanted = {response: columns.ANSWERS[response], **columns.questions(max_number)}
    table = read_columns(trials, wanted | {"participant": Column("the participant")})
    return analyze(table.assign(max_number=max_number))


def analyze(trials: pd.DataFrame, fitting: Fitting | None = None) -> ProfileAnalysis:
    """The analysis of a table of trials."""
    answers = trials[columns.response_of(trials)].to_numpy(float)
    if "judgments" in trials or answers.max() > 1:
        raise InputError("This analysis takes one answer a row. For counts: inducta fit numbers")
    spelled = {text: columns.items_of(text, trials) for text in trials["set"].unique()}
    first: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    pooled = {
        text: first.setdefault(tuple(sorted(s)), s)
        for text, s in sorted(spelled.items(), key=lambda item: item[1])
    }
    sets = sorted(first.values(), key=lambda examples: (len(examples), examples))
    labels = [columns.label(examples) for examples in sets]
    place = {examples: i for i, examples in enumerate(sets)}
    row = trials["set"].map({text: place[s] for text, s in pooled.items()}).to_numpy(int)
    who, people = pd.factorize(trials["participant"], sort=True)

    trials = prepare(trials)
    own = pd.DataFrame(
        {k: individuals.correlations(who, trials[k], answers) for k in models.learners(trials)},
        pd.Index(people, name="participant"),
    )
    own = own[own.mean().sort_values(ascending=False, kind="stable").index]
    by_cell = trials[list(own)].assign(answer=answers).groupby([row, trials["target"].to_numpy()])
    cells = by_cell["answer"].agg(answers="size", mean="mean", se="sem")
    cells = cells.join(by_cell[list(own)].first())
    at, targets = (cells.index.get_level_values(level).to_numpy() for level in (0, 1))
    cells.index = pd.MultiIndex.from_arrays([np.take(labels, at), targets], names=["set", "target"])

    def fit(groups: np.ndarray, name: str) -> np.ndarray:
        return individuals.correlations(groups, cells[name], cells["mean"])

    tests = {name: _Test(trials, who, name)(answers, own[name].to_numpy()) for name in own}
    table = individuals.tests_frame({name: test for name, (test, _) in tests.items()}, "model")
    table["p_behind"] = [np.nan, *(mean_test(own.iloc[:, 0] - own[m]).p for m in own.columns[1:])]
    table["r2"] = [fit(np.zeros_like(at), name)[0] ** 2 for name in own]
    top, notes = models.max_number(trials), []
    if top and "human" not in own:
        notes.append("The human model is left out: it covers the numbers to 100.")
    if "rating" not in trials:
        table["log_odds"] = [slope for _, slope in tests.values()]
        if len(plain := table.index[table["log_odds"].isna() & table["p"].notna()]):
            notes.append(
                f"The logistic mixed model has no finite estimate for {' and '.join(plain)}, so p "
                "is from a t test of the participants' correlations."
            )
    return ProfileAnalysis(
        models=table,
        cells=cells.reset_index(),
        sets=pd.DataFrame(
            {"answers": np.bincount(row), **{name: fit(at, name) for name in own}},
            pd.Index(labels, name="set"),
        ),
        by_participant=own,
        notes=notes,
        _examples=dict(zip(labels, sets, strict=True)),
        _max_number=top,
    )
