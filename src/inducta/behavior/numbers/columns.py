"""The number game's table of trials: single answers, counts or ratings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from inducta import concepts, tables
from inducta.behavior.columns import PEOPLE, Column, read_columns
from inducta.errors import InputError

LARGEST = 1000
OWN = "concepts"
"""The name of the model in a study's concept file, and of its column."""


@lru_cache(maxsize=10_000)
def _parse_set(text: str, top: int) -> tuple[int, ...]:
    """The numbers in a text such as `16,8`, `[16 8]` or `16_ 8`. Every fold asks again."""
    if not (found := concepts.parse_examples(text.replace("_", " "), max_number=top)):
        raise InputError("A model of people's answers needs at least one example, such as 16.")
    return found


def distinct_sets(column: pd.Series, top: int) -> tuple[np.ndarray, list[tuple[int, ...]]]:
    """The distinct spellings of a column's example sets, parsed, and each row's place in them."""
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(lambda s: tuple(s) if pd.api.types.is_list_like(s) else s)
    tables.refuse(column, column.isna(), "Give the examples, such as 16,8,2.")
    row, spellings = pd.factorize(column)
    sets = []
    for place, spelling in enumerate(spellings):
        text = " ".join(map(str, spelling)) if isinstance(spelling, tuple) else str(spelling)
        try:
            sets.append(_parse_set(text, top))
        except InputError as error:
            tables.refuse(column, row == place, str(error))
    return row, sets


class _Examples(Column):
    """Numbers up to `high`, which are then written with spaces between them."""

    def read(self, frame: pd.DataFrame, name: str, scale: Any = None) -> pd.Series:
        row, sets = distinct_sets(frame[name], int(self.high))
        texts = np.array([" ".join(map(str, examples)) for examples in sets], dtype=object)
        return pd.Series(texts[row], frame.index, name=name)


class _Answers(Column):
    """Yes or no, or a count where the table has a column `no`."""

    def read(self, frame: pd.DataFrame, name: str, scale: Any = None) -> pd.Series:
        if not tables.mostly_numbers(frame, name):
            return tables.yes_no(frame, name)
        counts = tables.numbers(frame, name)
        if not tables.has(frame, "no"):
            wrong = counts.notna() & ~counts.isin([0, 1])
            tables.refuse(counts, wrong, "Write 1 or 0 for one answer, or add the counts of no.")
            return counts
        counted = counts.notna() | frame[tables.find_column(frame, "no")].notna()
        wrong = ~counts.between(0, 1e9) | (counts % 1 != 0)
        remedy = "A count is a whole number from 0. Shares go in the column rating."
        tables.refuse(counts, wrong & (counted | (not self.response)), remedy)
        return counts


def questions(top: int) -> dict[str, Column]:
    """The columns that say what was asked, of the numbers up to `top`."""
    return {
        "set": _Examples("the example numbers", "label", high=top),
        "target": Column("the number judged", "whole", low=1, high=top),
    }


ANSWERS: Mapping[str, Column] = {
    "yes": _Answers("1 or 0, or the count of yes", "yes-no", required=False, response=True),
    "no": _Answers("the count of no", "yes-no", required=False),
    "rating": Column("the rating", "rating", low=0, high=1, required=False, response=True),
}


def complete(trials: pd.DataFrame, task: Any) -> tuple[pd.DataFrame, list[str]]:
    """Add `example_set`, which ignores order, and what the models need to know.

    That is `max_number` where the items are the numbers from 1 on, `judgments` where rows hold
    counts, and the probabilities under a study's own concept file.
    """
    if task is None:
        trials, notes = _complete_table(trials)
    else:
        trials, notes = _complete_study(trials, task), []
    row, texts = pd.factorize(trials["set"])
    pooled = [label(sorted(set(items_of(text, trials)))) for text in texts]
    return trials.assign(example_set=np.array(pooled, dtype=object)[row]), notes


def has_words(trials: pd.DataFrame) -> bool:
    """Whether a study's items are words."""
    return not pd.api.types.is_numeric_dtype(trials["target"])


def items_of(text: str, trials: pd.DataFrame) -> tuple[Any, ...]:
    """The examples in a `set` of a completed table."""
    return tuple(text.split("; ") if has_words(trials) else map(int, text.split()))


def label(examples: Any) -> str:
    """Examples as a completed table writes them."""
    return ("; " if isinstance(examples[0], str) else " ").join(map(str, examples))


def _complete_study(trials: pd.DataFrame, task: Any) -> pd.DataFrame:
    items = task.items
    target = trials["target"].astype(type(items[0]))
    trials = trials.assign(set=trials["set"].astype(str), target=target)
    if items == range(1, len(items) + 1) and 50 <= len(items) <= LARGEST:
        trials = trials.assign(max_number=len(items))
    if not task.model.endswith(".toml"):
        return trials
    other = "weak" if task.game.assumptions.sampling == "strong" else "strong"
    spaces = {OWN: task.game, f"{other}-sampling": task.game.assuming(sampling=other)}
    columns = {name: np.empty(len(trials)) for name in spaces}
    for text, rows in trials.groupby("set").indices.items():
        examples, targets = list(items_of(text, trials)), target.iloc[rows].tolist()
        for name, space in spaces.items():
            columns[name][rows] = space.observe(examples).p_member(targets)
    return trials.assign(**columns)


def _complete_table(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    notes, trials = [], trials.drop(columns=["judgments", OWN], errors="ignore")
    if "yes" not in trials and "rating" not in trials:
        raise InputError(_EITHER)
    if "no" not in trials and "yes" not in trials and trials["rating"].isin([0, 1]).all():
        trials = trials.rename(columns={"rating": "yes"})
        notes.append("Every rating is at an end of the scale, so they are read as yes or no.")
    if "yes" in trials and "no" in trials:
        total = trials["yes"] + trials["no"]
        if (total > 1).any():
            trials = trials.assign(judgments=total)
        trials = trials[total > 0]
    if trials.empty:
        raise InputError("The table has no answers to fit.")
    shown = [max(items_of(text, trials)) for text in trials["set"].unique()]
    top = int(max(100, trials["target"].max(), *shown))
    if top > 100:
        notes.append(f"The numbers are taken to run from 1 to {top:,}, the largest in the table.")
    return trials.assign(max_number=top), notes


_EITHER = "The answers go either in the columns yes and no (counts), or in the column rating."


def check_one_response(trials: pd.DataFrame) -> None:
    """Refuse a table with both answers and ratings."""
    if "rating" in trials and ("yes" in trials or "no" in trials):
        raise InputError(f"{_EITHER} This table has both.")


def response_of(trials: pd.DataFrame | None) -> str:
    """The column that holds the answers."""
    return "rating" if trials is not None and "rating" in trials else "yes"


def read_judgments(judgments: Any, scale: tuple[float, float] | None = None) -> pd.DataFrame:
    """A user's table on the numbers 1 to 100, checked and completed."""
    people = {"participant": replace(PEOPLE["participant"], blank=True)}
    trials = read_columns(judgments, questions(100) | dict(ANSWERS) | people, scale=scale)
    check_one_response(trials)
    if "participant" in trials and trials["participant"].hasnans:
        trials = trials.drop(columns="participant")
    return complete(trials, None)[0]
