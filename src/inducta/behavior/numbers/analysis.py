"""The numbers task: people's profiles for each example set, beside the models'."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from inducta import concepts
from inducta.behavior import individuals
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting
from inducta.behavior.individuals import mean_test
from inducta.behavior.numbers.models import model_profiles, usable_models, with_profiles
from inducta.behavior.paradigm import Cells, Found
from inducta.display import Block, Table, Verdict
from inducta.report.rounding import decimals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section


@dataclass(frozen=True, repr=False, eq=False)
class ProfileAnalysis(Findings):
    """Judgments in the number game. No model is fitted to them.

    Attributes:
        models: Best first: the mean of participants' own correlations with each model and its
            test, `p_behind` for the difference from the best, and `r2` over the `cells`.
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
    _profiles: dict[str, dict[str, np.ndarray]]

    def profile(self, model: str, examples: str) -> np.ndarray:
        """A model's whole profile for one of `sets`, with x at x − 1."""
        return self._profiles[model][examples]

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
        return [self.conclusion(), *self.notes]

    def sections(self) -> list[Section]:
        from inducta.behavior.numbers.report import profile_sections

        return profile_sections(self)

    def plot(self) -> Figure:
        """Each example set's mean answers, over each model's profile."""
        from inducta.behavior.numbers.figures import profiles_figure

        return profiles_figure(self)


def analyze(trials: pd.DataFrame, fitting: Fitting) -> ProfileAnalysis:
    """The analysis of a table of trials."""
    return analyze_profiles(trials, max_number=int(trials["max_number"].max()))


def prepare(trials: pd.DataFrame) -> pd.DataFrame:
    """Add each model's probability."""
    for name in usable_models(trials["max_number"].max()):
        trials = with_profiles(name, trials)
    return trials


def power_tests(trials: pd.DataFrame) -> Callable[[Cells], Found]:
    """Each model's correlation with the answers, and the first's lead over each other."""
    who, names = pd.factorize(trials["participant"])[0], usable_models(trials["max_number"].max())
    response = "rating" if "rating" in trials else "yes"

    def test(cohort: Cells) -> Found:
        answer = np.asarray(cohort[response], dtype=float)
        own = {name: individuals.correlations(who, cohort[name], answer) for name in names}
        return {name: ((found := mean_test(r)).mean, found.p) for name, r in own.items()}

    return test


def analyze_profiles(trials: pd.DataFrame, *, max_number: int = 100) -> ProfileAnalysis:
    """Analyse complete rows of `participant`, `set`, `target`, and `yes` or `rating` (0 to 1).

    Sets that differ only in order are pooled.
    """
    spelled = {
        text: concepts.parse_examples(str(text), max_number=max_number)
        for text in trials["set"].unique()
    }
    first: dict[tuple[int, ...], tuple[int, ...]] = {}
    pooled = {
        text: first.setdefault(tuple(sorted(s)), s)
        for text, s in sorted(spelled.items(), key=lambda item: item[1])
    }
    sets = sorted(first.values(), key=lambda examples: (len(examples), examples))
    labels = [" ".join(map(str, examples)) for examples in sets]
    place = {examples: i for i, examples in enumerate(sets)}
    row = trials["set"].map({text: place[s] for text, s in pooled.items()}).to_numpy(int)
    target = trials["target"].to_numpy(int)
    answer = trials["rating" if "rating" in trials else "yes"].to_numpy(float)
    who, names = pd.factorize(trials["participant"], sort=True)

    profiles = {name: model_profiles(name, sets, max_number) for name in usable_models(max_number)}
    own = pd.DataFrame(
        {
            name: individuals.correlations(who, profile[row, target - 1], answer)
            for name, profile in profiles.items()
        },
        pd.Index(names, name="participant"),
    )
    own = own[own.mean().sort_values(ascending=False, kind="stable").index]
    cells = pd.Series(answer).groupby([row, target]).agg(answers="size", mean="mean", se="sem")
    at, numbers = (cells.index.get_level_values(level).to_numpy() for level in (0, 1))
    cells = cells.assign(**{name: profiles[name][at, numbers - 1] for name in own})
    cells.index = pd.MultiIndex.from_arrays([np.take(labels, at), numbers], names=["set", "target"])

    def fit(groups: np.ndarray, name: str) -> np.ndarray:
        return individuals.correlations(groups, cells[name], cells["mean"])

    models = individuals.tests_frame({name: mean_test(own[name]) for name in own}, "model")
    models["p_behind"] = [np.nan, *(mean_test(own.iloc[:, 0] - own[m]).p for m in own.columns[1:])]
    models["r2"] = [fit(np.zeros_like(at), name)[0] ** 2 for name in own]
    notes = [] if "human" in own else ["The human model is left out: it covers the numbers to 100."]
    return ProfileAnalysis(
        models=models,
        cells=cells.reset_index(),
        sets=pd.DataFrame(
            {"answers": np.bincount(row), **{name: fit(at, name) for name in own}},
            pd.Index(labels, name="set"),
        ),
        by_participant=own,
        notes=notes,
        _profiles={name: dict(zip(labels, p, strict=True)) for name, p in profiles.items()},
    )
