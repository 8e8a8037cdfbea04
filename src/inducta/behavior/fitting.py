"""Fit and compare a paradigm's models, beside any of the user's own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from inducta import modeling, tables
from inducta.behavior.findings import Findings
from inducta.behavior.individuals import ALPHA
from inducta.behavior.paradigm import Paradigm
from inducta.checks import Seed
from inducta.display import Block, Verdict
from inducta.errors import InputError
from inducta.modeling import Model
from inducta.modeling.calling import shippable
from inducta.parallel import run_jobs
from inducta.report.rounding import p_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

BASELINE = "ignoring the stimulus"


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """How the user wants models fitted. A paradigm's `analysis` and `fit` get one.

    Attributes:
        by: The column of participants, to fit each their own values; None fits one set for all.
        models: The user's own models, and columns of ready predictions, by name.
        hold_out: The column whose values are held out in turn, if not the paradigm's choice.
        folds: The number of groups of them.
        rng: Seeds the folds and the fits.
        workers: Processes for the folds.
        scheduler: A Dask scheduler for them.
        progress: Called with the number of jobs done, and their total.

    Example:
        >>> from inducta import behavior
        >>> behavior.Fitting(by="participant").folds
        5
    """

    by: str | None = None
    models: Mapping[str, Model | str] = field(default_factory=dict)
    hold_out: str | None = None
    folds: int = 5
    rng: Seed = 0
    workers: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None

    def compare(
        self, models: Mapping[str, Model | str], trials: pd.DataFrame, hold_out: str, **options: Any
    ) -> modeling.Comparison:
        """Cross-validate `models` on the same folds."""
        jobs = {"workers": self.workers, "scheduler": self.scheduler, "progress": self.progress}
        settings = {"by": self.by, "folds": self.folds, "rng": self.rng, **jobs, **options}
        return modeling.compare(models, trials, hold_out=self.hold_out or hold_out, **settings)

    def fit(self, model: Model, trials: pd.DataFrame) -> modeling.Fit:
        """Fit one model, with its differences between any conditions."""
        several = "condition" in trials and trials["condition"].nunique() > 1
        condition = "condition" if several and not trials["condition"].hasnans else None
        return modeling.fit(model, trials, by=self.by, condition=condition, rng=self.rng)

    def fit_each(
        self, models: Mapping[str, Model], trials: pd.DataFrame, expected_seconds: float
    ) -> dict[str, modeling.Fit]:
        """Fit several models, side by side if all together are expected to take long."""
        fit = partial(replace(self, progress=None).fit, trials=trials)
        if not isinstance(self.rng, int):  # A generator would not advance in another process.
            return {name: fit(model) for name, model in models.items()}
        with shippable():
            fits = run_jobs(
                fit,
                models.values(),
                workers=self.workers,
                scheduler=self.scheduler,
                expected_seconds=expected_seconds,
            )
        return dict(zip(models, fits, strict=True))

    def beside(self, models: Mapping[str, Model]) -> dict[str, Model | str]:
        """The user's models and then these. One of the user's never replaces one of these."""
        own = {f"{k} (yours)" if k in models else k: model for k, model in self.models.items()}
        return {**own, **models}


@dataclass(frozen=True, repr=False, eq=False)
class ModelFit(Findings):
    """Models scored on held-out data, and the parameters of some.

    Attributes:
        comparisons: A `modeling.Comparison` for each response.
        fits: A `modeling.Fit` by name: of the user's own models, or else of the best.
    """

    comparisons: dict[str, modeling.Comparison]
    fits: dict[str, modeling.Fit]

    def headlines(self) -> list[str | Verdict]:
        lines: list[str | Verdict] = [
            f"On held-out values of {response}, the model {comparison.conclusion()}"
            for response, comparison in self.comparisons.items()
        ]
        for comparison in self.comparisons.values():
            lines += comparison.notes
        for name, fit in self.fits.items():
            if not fit.trusted:
                lines.append(
                    f"The fit of the model {name} cannot be trusted. Its section says why."
                )
            lines += [
                f"In the model {name}, {row.parameter} is {abs(row.estimate):.2g} "
                f"{'higher' if row.estimate > 0 else 'lower'} in the condition {row.condition} "
                f"than in {row.reference} ({p_words(row.p)})."
                for row in fit.differences.itertuples()
                if row.p < ALPHA
            ]
        return lines

    def summary(self) -> list[Block]:
        results = [*self.comparisons.values(), *self.fits.values()]
        blocks = [block for result in results for block in result.summary()]
        return [b for i, b in enumerate(blocks) if not (isinstance(b, str) and b in blocks[:i])]

    def plot(self) -> Figure:
        if self.fits:
            return next(iter(self.fits.values())).plot()
        return next(iter(self.comparisons.values())).plot()

    def sections(self) -> list[Section]:
        return comparison_sections(self.comparisons) + fit_sections(self.fits)


def fit_models(paradigm: Paradigm, trials: pd.DataFrame, fitting: Fitting) -> ModelFit:
    """Compare all models of each response. A lone model is set against one that ignores the trial.

    Args:
        paradigm: Its models enter, and it says what is held out.
        trials: The table of trials.
        fitting: The user's choices, and their own models.

    Returns:
        The comparisons, and a fit to all the data of the user's models, or else of the best.
    """
    entries = fitting.beside(paradigm.models_for(trials))
    trials = paradigm.response_rows(trials)[0]
    responses = list(dict.fromkeys(m.response for m in entries.values() if isinstance(m, Model)))
    if not responses:
        raise InputError("There is no model to fit. Give one of your own with --model FILE.py.")
    comparisons = {}
    fits: dict[str, modeling.Fit] = {}
    for response in responses:
        own = {
            name: entry
            for name, entry in entries.items()
            if (entry.response if isinstance(entry, Model) else _explains(entry, responses, trials))
            == response
        }
        models = {name: entry for name, entry in own.items() if isinstance(entry, Model)}
        if len(own) == 1:
            own[BASELINE] = next(iter(models.values())).baseline(trials)
        comparison = comparisons[response] = fitting.compare(own, trials, paradigm.hold_out)
        ranked = [k for k in comparison.scores.index if k in models and models[k].parameters]
        yours = [name for name in ranked if any(models[name] is m for m in fitting.models.values())]
        fits |= {name: fitting.fit(models[name], trials) for name in yours or ranked[:1]}
    return ModelFit(comparisons, fits)


def own_fits(fitting: Fitting, trials: pd.DataFrame) -> dict[str, modeling.Fit]:
    """The fits of the user's models that have parameters."""
    models = {k: m for k, m in fitting.models.items() if isinstance(m, Model) and m.parameters}
    return {name: fitting.fit(model, trials) for name, model in models.items()}


def comparison_sections(comparisons: Mapping[str, modeling.Comparison]) -> list[Section]:
    """A report's section for each comparison."""
    from inducta.report.page import Item, Plate, Section, Sheet

    sections = []
    for i, (response, comparison) in enumerate(comparisons.items(), start=1):
        rows, folds = comparison.predictions, comparison.folds
        items: list[Item] = [
            "Each model is fitted to a part of the data and scored on the rest, by the logarithm "
            "of the probability that it gives each response. Higher is better.",
            *comparison.summary(),
            Plate(f"comparison-{i}", comparison.plot(), "Each model's distance to the best."),
            Sheet(f"scores-{i}", comparison.scores, "The scores in full", folded=True),
            Sheet(f"held-out-{i}", rows, "Held-out predictions (the first ten)", rows[:10], True),
            Sheet(f"folds-{i}", folds, "The folds (the first ten rows)", folds[:10], True),
        ]
        sections.append(Section(f"Models of {response}", items))
    return sections


def fit_sections(fits: Mapping[str, modeling.Fit], *, plots: bool = True) -> list[Section]:
    """A report's section for each fit. A paradigm that draws its own can do without `plots`."""
    from inducta.report.page import Item, Plate, Section, Sheet

    sections = []
    for i, (name, fit) in enumerate(fits.items(), start=1):
        items: list[Item] = [*fit.summary()]
        if plots:
            caption = "The responses beside simulations from the fit."
            items.append(Plate(f"fit-{i}", fit.plot(), caption))
        items.append(Sheet(f"population-{i}", fit.population, "The parameters in full", None, True))
        if fit.individuals is not None and len(people := fit.individuals):
            caption = "Each participant's values (the first twenty rows)"
            items.append(Sheet(f"individuals-{i}", people, caption, people[:20], True))
        sections.append(Section(f"The parameters of {name}", items))
    return sections


def _explains(column: str, responses: list[str], trials: pd.DataFrame) -> str:
    """The response that a column of predictions is for: the first, unless it names another."""
    name = tables.find_column(trials, column).lower()
    return next((response for response in responses[1:] if response in name), responses[0])
