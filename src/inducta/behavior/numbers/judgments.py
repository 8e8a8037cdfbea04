"""From a table of answers to counts for each example set and target."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.behavior.numbers.answers import checked_examples
from inducta.behavior.numbers.hypotheses import MAX_NUMBER
from inducta.errors import InputError
from inducta.tables import filled, has, refuse

MAX_SETS = 10_000


class Questions(NamedTuple):
    """The distinct example sets, and for each row of a table its set and its target less 1."""

    sets: list[tuple[int, ...]]
    row: np.ndarray
    column: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Questions:
        column = frame[tables.find_column(frame, "set")]
        if column.dtype == object:
            column = column.map(lambda s: tuple(s) if pd.api.types.is_list_like(s) else s)
        refuse(column, column.isna(), "Give the examples, such as 16,8,2.")
        codes, spellings = pd.factorize(column)
        sets: dict[tuple[int, ...], int] = {}
        rows = np.zeros(len(spellings), dtype=int)
        for code, spelling in enumerate(spellings):
            try:
                rows[code] = sets.setdefault(checked_examples(spelling), len(sets))
            except InputError as error:
                refuse(column, codes == code, str(error))
            if len(sets) > MAX_SETS:
                raise InputError(f"The limit is {MAX_SETS:,} example sets. Use a sample of them.")
        target = filled(frame, "target")
        wrong = (target % 1 != 0) | ~target.between(1, MAX_NUMBER)
        refuse(target, wrong, f"A target is a whole number from 1 to {MAX_NUMBER}.")
        return cls(list(sets), rows[codes], target.to_numpy(int) - 1)


class Counts(NamedTuple):
    """Sums over the answers in each cell, as (sets × numbers). An answer lies in [0, 1]."""

    sets: list[tuple[int, ...]]
    yes: np.ndarray
    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, judgments: Any, scale: tuple[float, float] | None = None) -> Counts:
        frame = tables.as_frame(judgments)
        sums = _answers(frame, scale)
        answered = sums[1] > 0
        if not answered.any():
            raise InputError("The table has no answers to fit.")
        sets, row, column = Questions.of(frame[answered])
        cell, size = row * MAX_NUMBER + column, len(sets) * MAX_NUMBER
        counts = (np.bincount(cell, values[answered], size) for values in sums)
        return cls(sets, *(values.reshape(-1, MAX_NUMBER) for values in counts))

    def groups(self) -> np.ndarray:
        """A number for each set, shared by sets that differ only in order."""
        keys = [tuple(sorted(examples)) for examples in self.sets]
        numbering = {key: i for i, key in enumerate(sorted(set(keys)))}
        return np.array([numbering[key] for key in keys])

    def noise_ceiling(self) -> float | None:
        """1 − (mean sampling variance of a cell's mean) / (variance of the cells' means).

        Among cells with one answer, noise is taken to be the same share of the answers' variance
        as among those with the next fewest. None if most cells have only one.
        """
        yes, n, squares = (values[self.total > 0] for values in self[1:])
        several = n > 1
        if several.mean() < 0.5:
            return None
        within = (squares - yes**2 / n) / np.maximum(n - 1, 1)
        if not several.all():
            few = n == n[several].min()
            overall = np.mean(squares[few] / n[few]) - np.mean(yes[few] / n[few]) ** 2
            share = min(within[few].mean() / overall, 1) if overall > 1e-12 else 1
            within[~several] = share * yes[~several].var()
        return float(1 - np.mean(within / n) / np.var(yes / n))


def _answers(frame: pd.DataFrame, scale: tuple[float, float] | None) -> list[np.ndarray]:
    """Each row's sum of answers, their number, and their sum of squares."""
    if has(frame, "rating") == (has(frame, "yes") or has(frame, "no")):
        raise InputError(
            "The answers go either in the columns yes and no (counts), or in the column rating. "
            f"The columns are: {', '.join(map(str, frame))}."
        )
    if has(frame, "rating"):
        ends = (0, 1) if scale is None else scale
        if np.shape(ends) != (2,) or not -np.inf < ends[0] < ends[1] < np.inf:
            raise InputError(f"A scale is a lower and a higher number, such as 1 7, not {scale}.")
        low, high = ends
        rating = tables.numbers(frame, "rating")
        remedy = f"That is outside {low:g} to {high:g}. Give the scale's ends, as in --scale 1 7."
        refuse(rating, (rating < low) | (rating > high), remedy)
        share = ((rating - low) / (high - low)).fillna(0).to_numpy()
        return [share, rating.notna().to_numpy(float), share**2]
    if scale is not None:
        raise InputError("A scale is for ratings, and this table has counts. Leave it out.")
    yes = filled(frame, "yes")
    if not has(frame, "no"):
        refuse(yes, ~yes.isin([0, 1]), "Write 1 or 0 for one answer, or add the counts of no.")
    no = filled(frame, "no") if has(frame, "no") else 1 - yes
    for count in (yes, no):
        wrong = ~count.between(0, 1e9) | (count % 1 != 0)
        refuse(count, wrong, "A count is a whole number from 0. Shares go in the column rating.")
    return [yes.to_numpy(), (yes + no).to_numpy(), yes.to_numpy()]
