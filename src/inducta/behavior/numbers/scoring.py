"""Score the number model and its rivals on example sets that they were not fitted to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from inducta.behavior.numbers.baselines import respond, tenenbaum_models
from inducta.behavior.numbers.equations import Design, Evaluation
from inducta.behavior.numbers.estimation import estimate
from inducta.behavior.numbers.judgments import Counts
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.parallel import run_jobs


@dataclass(frozen=True, repr=False, eq=False)
class NumberScores(Result):
    """Held-out scores, averaged over the shuffles.

    Attributes:
        scores: By model, `r_squared` (1 − SSE/SST over cells) and `log_likelihood` per judgment.
        r_squared_by_shuffle: The fitted model's R² in each shuffle.
        noise_ceiling: The highest R² that sampling noise allows; None without repeated answers.
        cells: set, target, judgments, observed, and the held-out `predicted` of the first shuffle.
    """

    scores: pd.DataFrame
    r_squared_by_shuffle: tuple[float, ...]
    noise_ceiling: float | None
    folds: int
    cells: pd.DataFrame

    def summary(self) -> list[Block]:
        shuffles = len(self.r_squared_by_shuffle)
        rows = list(self.scores.round(3).itertuples())
        notes = []
        if self.noise_ceiling is None:
            notes.append("There is no noise ceiling, because most cells have only one answer.")
        else:
            rows.insert(0, ("noise ceiling", round(self.noise_ceiling, 3), None))
        return [
            f"Scores on held-out example sets: {self.cells['set'].nunique():,} sets, "
            f"{len(self.cells):,} cells, {self.folds} folds"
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
    """Hold out whole example sets, fit everything to the rest, and score the predictions.

    `judgments` and `scale` are as for `fit_numbers`. Sets that differ only in order share a fold.
    Tenenbaum's three models each get an intercept and a slope, fitted in the same folds.
    """
    counts = Counts.of(judgments, scale)
    sets, yes, total, _ = counts
    groups, asked = counts.groups(), total > 0
    observed = yes[asked] / total[asked]
    if not groups.any():
        raise InputError("Holding out example sets needs at least two different ones, not one.")
    if np.ptp(observed) < 1e-12:
        raise InputError(
            f"Every cell has the mean {observed[0]:g}, so there is nothing to explain."
        )
    rng = np.random.default_rng(rng)
    repeats = range(whole("shuffles", shuffles, 1, 100))
    dealt = [
        (rng.permutation(groups.max() + 1) % whole("folds", folds, 2, 1000))[groups]
        for _ in repeats
    ]
    tests = [(i, dealt[i] == k) for i in repeats for k in np.unique(dealt[i])]
    job = partial(_held_out, Design.of(sets), yes, total)
    fitted = run_jobs(
        job, [test for _, test in tests], workers=workers, scheduler=scheduler, progress=progress
    )

    rivals = tenenbaum_models(sets) | {"constant rate": np.zeros_like(yes)}
    predicted = np.zeros((1 + len(rivals), len(dealt), *yes.shape))
    for (i, test), own in zip(tests, fitted, strict=True):
        others = [respond(profiles, yes, total, ~test)[test] for profiles in rivals.values()]
        predicted[:, i, test] = [own, *others]
    p = predicted[..., asked]
    r_squared = 1 - np.mean((observed - p) ** 2, axis=-1) / observed.var()
    fit = (xlogy(yes[asked], p) + xlogy((total - yes)[asked], 1 - p)).sum(axis=-1) / total.sum()
    scores = pd.DataFrame(
        {"r_squared": r_squared.mean(axis=1), "log_likelihood": fit.mean(axis=1)},
        index=pd.Index(["fitted model", *rivals], name="model"),
    )
    row, column = np.nonzero(asked)
    cells = pd.DataFrame(
        {
            "set": np.array([",".join(map(str, examples)) for examples in sets])[row],
            "target": column + 1,
            "judgments": total[asked].astype(np.int64),
            "observed": observed,
            "predicted": p[0, 0],
        }
    )
    by_shuffle, used = tuple(r_squared[0].tolist()), len(tests) // len(dealt)
    return NumberScores(scores, by_shuffle, counts.noise_ceiling(), used, cells)


def _held_out(design: Design, yes: np.ndarray, total: np.ndarray, test: np.ndarray) -> np.ndarray:
    vector = estimate(design.take(~test), yes[~test], total[~test])
    return Evaluation(vector, design.take(test)).p
