"""Score the number game's models on example sets that they were not fitted to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from inducta import modeling
from inducta.behavior.fitting import Fitting
from inducta.behavior.numbers import baselines
from inducta.behavior.numbers.columns import read_judgments, response_of
from inducta.behavior.numbers.fitters import fit_hybrid, own_fitter
from inducta.behavior.numbers.judgments import Questions, answers_of, noise_ceiling
from inducta.behavior.numbers.models import FITTED, HYBRID, from_file, models_for
from inducta.checks import Seed
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.modeling.responses import LEAST

HOLD_OUT = "example_set"


@dataclass(frozen=True, repr=False, eq=False)
class NumberScores(Result):
    """Held-out scores, averaged over the shuffles.

    Attributes:
        scores: By model, `r_squared` (1 − SSE/SST over cells) and `log_likelihood` per judgment.
            There a rating counts as that share of a yes.
        r_squared_by_shuffle: The fitted model's R² in each shuffle.
        noise_ceiling: The highest R² that sampling noise allows; None without repeated answers.
        folds: The number of folds.
        cells: set, target, judgments, observed, and the held-out `predicted` of the first shuffle.
        comparison: The paired standard errors, the folds and every held-out prediction. It
            scores a rating by its density, with a fitted standard deviation.
    """

    scores: pd.DataFrame
    r_squared_by_shuffle: tuple[float, ...]
    noise_ceiling: float | None
    folds: int
    cells: pd.DataFrame
    comparison: modeling.Comparison
    _ratings: bool = False

    def conclusion(self) -> str:
        """Which model predicts best, and whether its lead is clear."""
        if self._ratings:
            return f"The highest held-out R² is that of: {self.scores['r_squared'].idxmax()}."
        return f"On held-out answers, {self.comparison.conclusion()}"

    def summary(self) -> list[Block]:
        shuffles, held = len(self.r_squared_by_shuffle), self.comparison.hold_out
        ranked = self.scores.sort_values("r_squared", ascending=False, kind="stable")
        rows = list((ranked.round(3) + 0).itertuples())
        notes = [self.conclusion(), *self.comparison.notes]
        if self.noise_ceiling is None:
            notes.append("There is no noise ceiling, because most cells have only one answer.")
        else:
            rows.insert(0, ("noise ceiling", round(self.noise_ceiling, 3), None))
        return [
            f"Scores on held-out {'example sets' if held == HOLD_OUT else f'values of {held}'}: "
            f"{self.cells['set'].nunique():,} sets, {len(self.cells):,} cells, {self.folds} folds"
            + (f", mean of {shuffles} shuffles." if shuffles > 1 else "."),
            Table(["model", "R²", "log-likelihood per judgment"], rows),
            *notes,
        ]


def cross_validate_numbers(
    judgments: Any,
    *,
    scale: tuple[float, float] | None = None,
    folds: int = 5,
    shuffles: int = 1,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> NumberScores:
    """Hold out whole example sets, fit every model to the rest, and score the predictions.

    The models are that of `fit_numbers`, Tenenbaum's three with an intercept and a slope each, a
    constant rate, the hybrid model, and two regressions on similarity.

    Args:
        judgments: As for `fit_numbers`. A column `participant` corrects the noise ceiling.
        scale: As for `fit_numbers`.
        folds: The number of groups of sets. Sets that differ only in order share one.
        shuffles: How many times to deal them.
        rng: A seed or a generator.
        workers: The number of processes.
        scheduler: The address of a Dask scheduler.
        progress: Called with the number of fits done, and of all.

    Returns:
        Each model's scores, and the fitted model's prediction for each cell.

    Example:
        >>> from inducta import behavior
        >>> asked = {"set": ["16 8"] * 100 + ["10 30"] * 100, "target": [*range(1, 101)] * 2}
        >>> answers = behavior.human_numbers().simulate(asked, rng=0)
        >>> behavior.cross_validate_numbers(answers).folds
        2
    """
    fitting = Fitting(folds=folds, rng=rng, workers=workers, scheduler=scheduler, progress=progress)
    return score(read_judgments(judgments, scale), fitting, shuffles)


def rivals(trials: pd.DataFrame, by: str | None) -> dict[str, modeling.Model]:
    """The built-in models of a comparison."""
    models, response = models_for(trials), response_of(trials)
    constant = models["tenenbaum"].baseline(trials)
    pooled = replace(models[HYBRID], fitter=partial(own_fitter, fit_hybrid))
    found = {
        FITTED: models[FITTED],
        **baselines.straight_lines(response),
        "constant rate": constant.pooled(),
        HYBRID: pooled,
        **baselines.regressions(response),
        **{name: models[name] for name in from_file(trials)},
    }
    if by:
        found |= {f"{HYBRID} by person": models[HYBRID], "constant rate by person": constant}
    return found


def score(trials: pd.DataFrame, fitting: Fitting, shuffles: int) -> NumberScores:
    """Compare the built-in models and the user's on a table of trials."""
    questions, (given, judged) = Questions.of(trials), answers_of(trials)
    total = questions.sums(judged)
    asked = total > 0
    observed = questions.sums(given)[asked] / total[asked]
    if trials[HOLD_OUT].nunique() < 2 and fitting.hold_out in (None, HOLD_OUT):
        raise InputError("Holding out example sets needs at least two different ones, not one.")
    if np.ptp(observed) < 1e-12:
        raise InputError(
            f"Every cell has the mean {observed[0]:g}, so there is nothing to explain."
        )
    built_in = rivals(trials, fitting.by)
    entries = built_in | fitting.beside(built_in)
    # The first jobs decide whether processes pay, and the slowest model would overstate the work.
    quick_first = {name: entries[name] for name in baselines.LINES} | entries
    comparison = fitting.compare(quick_first, trials, HOLD_OUT, shuffles=shuffles)

    predicted = comparison.predictions.groupby("model")["predicted"]
    expected = np.reshape([predicted.get_group(k) for k in entries], (len(entries), shuffles, -1))
    means = np.apply_along_axis(lambda e: questions.sums(e)[asked], -1, expected) / total[asked]
    r_squared = 1 - np.mean((observed - means) ** 2, axis=-1) / observed.var()
    p = np.clip(expected / judged, LEAST, 1 - LEAST)
    fit = (xlogy(given, p) + xlogy(judged - given, 1 - p)).sum(axis=-1) / judged.sum()
    row, column = np.nonzero(asked)
    cells = {
        "set": np.array([",".join(map(str, examples)) for examples in questions.sets])[row],
        "target": column + 1,
        "judgments": total[asked].astype(np.int64),
        "observed": observed,
        "predicted": means[0, 0],
    }
    scores = {"r_squared": r_squared.mean(axis=1), "log_likelihood": fit.mean(axis=1)}
    return NumberScores(
        scores=pd.DataFrame(scores, pd.Index(list(entries), name="model")),
        r_squared_by_shuffle=tuple(r_squared[0].tolist()),
        noise_ceiling=noise_ceiling(trials),
        folds=comparison.folds["fold"].nunique(),
        cells=pd.DataFrame(cells),
        comparison=comparison,
        _ratings="rating" in trials,
    )
