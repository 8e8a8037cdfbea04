"""From a table of trials to sums for each cell: one example set with one target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.behavior.numbers.columns import distinct_sets, response_of
from inducta.behavior.numbers.hypotheses import MAX_NUMBER
from inducta.errors import InputError

MAX_SETS = 10_000


class Questions(NamedTuple):
    """The distinct example sets, and for each row of a table its set and its target less 1."""

    sets: list[tuple[int, ...]]
    row: np.ndarray
    column: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Questions:
        spelling, spelled = distinct_sets(trials["set"], MAX_NUMBER)
        sets: dict[tuple[int, ...], int] = {}
        rows = [sets.setdefault(tuple(dict.fromkeys(s)), len(sets)) for s in spelled]
        if len(sets) > MAX_SETS:
            raise InputError(f"The limit is {MAX_SETS:,} example sets. Use a sample of them.")
        target = trials["target"]
        wrong = (target % 1 != 0) | ~target.between(1, MAX_NUMBER)
        tables.refuse(target, wrong, f"A target is a whole number from 1 to {MAX_NUMBER}.")
        return cls(list(sets), np.array(rows, int)[spelling], target.to_numpy(int) - 1)

    @property
    def cell(self) -> np.ndarray:
        """Each row's place in a flat array of sets × numbers."""
        return self.row * MAX_NUMBER + self.column

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows' `values` in each cell, as (sets × numbers)."""
        return np.bincount(self.cell, values, len(self.sets) * MAX_NUMBER).reshape(-1, MAX_NUMBER)


def answers_of(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's sum of answers, which lie from 0 to 1, and their number."""
    given = trials[response_of(trials)]
    total = trials.get("judgments", 1.0) * given.notna()
    tables.refuse(given, (given < 0) | (given > total), "One answer lies from 0 to 1.")
    return given.to_numpy(float, na_value=0.0), total.to_numpy(float)


class Counts(NamedTuple):
    """The sum of the answers in each cell and their number, as (sets × numbers)."""

    sets: list[tuple[int, ...]]
    yes: np.ndarray
    total: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Counts:
        questions = Questions.of(trials)
        return cls(questions.sets, *map(questions.sums, answers_of(trials)))


def noise_ceiling(trials: pd.DataFrame) -> float | None:
    """1 − (the variance that sampling adds to the cells' means) / (their variance).

    Among cells with one answer, noise is taken to be the same share of the answers' variance as
    among those with the next fewest. None if most cells have only one.
    """
    given, total = answers_of(trials)
    cell = np.unique(Questions.of(trials).cell, return_inverse=True)[1]
    squared = given**2 if "rating" in trials else given
    yes, n, squares = (np.bincount(cell, values) for values in (given, total, squared))
    several = n > 1
    if several.mean() < 0.5:
        return None
    within = (squares - yes**2 / n) / np.maximum(n - 1, 1)
    if not several.all():
        few = n == n[several].min()
        overall = np.mean(squares[few] / n[few]) - np.mean(yes[few] / n[few]) ** 2
        share = min(within[few].mean() / overall, 1) if overall > 1e-12 else 1
        within[~several] = share * yes[~several].var()
    noise = np.mean(within / n)
    if "participant" in trials:
        # A person's bias moves all their cells together, which adds no variance between cells.
        # That part is the sampling variance of the grand mean, with people as clusters.
        residual = (given - total * (yes / n)[cell]) / np.sqrt(n * np.maximum(n - 1, 1))[cell]
        by_person = np.bincount(pd.factorize(trials["participant"])[0], residual) / len(n)
        noise -= min(float(by_person @ by_person), float(noise))
    return float(1 - noise / np.var(yes / n))
