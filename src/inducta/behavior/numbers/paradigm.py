"""The number game: see examples of a concept, and judge other numbers."""

from typing import Any

import pandas as pd

from inducta import concepts, tables
from inducta.behavior.columns import Column
from inducta.behavior.numbers import analysis, models
from inducta.behavior.numbers.task import NumberGame
from inducta.behavior.paradigm import Paradigm
from inducta.errors import InputError

_LARGEST = 1000


def _complete(trials: pd.DataFrame, task: Any) -> tuple[pd.DataFrame, list[str]]:
    """Add `max_number`: the study's, or else the largest in the table, and at least 100."""
    if task is not None:
        return trials.assign(max_number=task.max_number), []
    texts, largest = trials["set"].astype(str).str.strip("[]"), max(100, trials["target"].max())
    for text in texts.unique():
        try:
            largest = max(largest, *concepts.parse_examples(text, max_number=_LARGEST), 0)
        except InputError as error:
            tables.refuse(trials["set"], texts == text, str(error))
    return trials.assign(set=texts, max_number=int(largest)), []


paradigm = Paradigm(
    NumberGame,
    title="Judgments in the number game",
    lead="Participants saw a few numbers that a program accepts, and judged whether it accepts "
    "others. Which numbers do they accept after each set of examples, and which model agrees?",
    columns={
        "set": Column("the example numbers", "label"),
        "target": Column("the number judged", "whole", low=1, high=_LARGEST),
        "yes": Column("whether the answer was yes", "yes-no", required=False, response=True),
        "rating": Column("the rating", "rating", low=0, high=1, required=False, response=True),
    },
    complete=_complete,
    models=models.models_for,
    hold_out="set",
    analysis=analysis.analyze,
    prepare=analysis.prepare,
    tests=analysis.power_tests,
)
