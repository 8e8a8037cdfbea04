"""Choose the more predictable of two functions, and predict it."""

from functools import partial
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
from inducta.behavior.population import Population
from inducta.behavior.prediction import analysis, models
from inducta.behavior.prediction.task import Prediction

_CHOICES = {"a": "a", "b": "b", "0": "a", "1": "b", "left": "a", "right": "b"}


def _complete(
    trials: pd.DataFrame,
    task: Any,
    *,
    input_range: InputRange = None,
    length_scale: LengthScale = None,
) -> tuple[pd.DataFrame, list[str]]:
    return complete_functions(
        analysis.by_side(trials), task, ["a_", "b_"], input_range, length_scale
    )


paradigm = Paradigm(
    Prediction,
    title="Choosing and predicting functions",
    lead="Participants saw points from two functions, chose the one that they could predict "
    "better, and predicted it at a new input. Do they choose, and err, as an ideal learner would?",
    columns={
        **function_columns("a_"),
        **function_columns("b_"),
        "target": Column("the input marked", "number"),
        "truth": Column("the function's true value there", "number"),
        "choice": Column("the function chosen", _CHOICES, response=True),
        "prediction": Column("the prediction", "number", response=True),
    },
    complete=_complete,
    models=models.usable_models,
    accounts={"known-kernel": partial(Population.of, [models.choice, models.prediction])},
    analysis=analysis.analyze,
    prepare=models.with_forecasts,
    outcomes=analysis.outcomes,
    tests=analysis.power_tests,
    redraw=models.redraw,
)
