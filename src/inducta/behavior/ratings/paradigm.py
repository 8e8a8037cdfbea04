"""Ratings of how predictable a function is."""

from typing import Any

import pandas as pd

from inducta.behavior.columns import Column
from inducta.behavior.function_columns import (
    InputRange,
    LengthScale,
    complete_functions,
    function_columns,
)
from inducta.behavior.paradigm import Paradigm
from inducta.behavior.ratings import analysis, comparison, models, raters, regression
from inducta.behavior.ratings.task import Predictability


def _complete(
    trials: pd.DataFrame,
    task: Any,
    *,
    input_range: InputRange = None,
    length_scale: LengthScale = None,
) -> tuple[pd.DataFrame, list[str]]:
    return complete_functions(trials, task, [""], input_range, length_scale)


paradigm = Paradigm(
    Predictability,
    title="Ratings of predictability",
    lead="Participants saw points from a function, and rated from 0 to 100 how well they could "
    "predict a new one. How do smoothness, noise and the number of points bear on that? The "
    "results stand beside those of the paper that asked this: Schulz, Tenenbaum, Reshef, "
    "Speekenbrink and Gershman (2015).",
    columns={
        **function_columns(),
        "rating": Column("the rating", "rating", low=0, high=100, response=True),
    },
    complete=_complete,
    models=models.usable_models,
    accounts=raters.ACCOUNTS,
    rivals=comparison.RIVALS,
    analysis=analysis.analyze,
    tests=regression.tests,
)
