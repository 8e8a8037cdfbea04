"""The number game's learners, as models of people's answers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta import concepts, modeling
from inducta.behavior.numbers import hybrid
from inducta.behavior.numbers.model import human_numbers
from inducta.behavior.paradigm import Cells
from inducta.errors import InputError, choose

MODELS = ("tenenbaum", "classroom", "human")


def usable_models(max_number: int) -> list[str]:
    """The models that cover these numbers."""
    return [name for name in MODELS if name != "human" or max_number <= 100]


def model_profiles(model: str, sets: Sequence[Sequence[int]], max_number: int) -> np.ndarray:
    """The probability of a yes under one of `MODELS`, as (sets × numbers)."""
    if choose("model", model, MODELS) != "human":
        game = concepts.number_game(model, max_number=max_number)
        return np.array([game.observe(list(examples)).p_member() for examples in sets])
    if model not in usable_models(max_number):
        raise InputError(f"The human model covers the numbers to 100, not to {max_number}.")
    return np.array([human_numbers().p_yes(list(examples))[:max_number] for examples in sets])


def with_profiles(model: str, trials: pd.DataFrame) -> pd.DataFrame:
    """Add the column `model`: its probability for each trial's set and target."""
    top = int(trials["max_number"].max()) if "max_number" in trials else 100
    row, texts = pd.factorize(trials["set"])
    sets = [concepts.parse_examples(str(text), max_number=top) for text in texts]
    column = trials["target"].to_numpy(int) - 1
    return trials.assign(**{model: model_profiles(model, sets, top)[row, column]})


def _say(model: str, trials: Cells, lapse: Any) -> modeling.Bernoulli:
    return modeling.Bernoulli((1 - lapse) * trials[model] + lapse / 2)


def _rate(model: str, trials: Cells, lapse: Any, noise: Any) -> modeling.Rating:
    return modeling.Rating((1 - lapse) * trials[model] + lapse / 2, noise, 0, 1)


def with_features(trials: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that the hybrid model reads."""
    top = int(trials["max_number"].max()) if "max_number" in trials else 100
    row, texts = pd.factorize(trials["set"])
    sets = [tuple(set(concepts.parse_examples(str(text), max_number=top))) for text in texts]
    return trials.assign(**hybrid.features(sets, row, trials["target"].to_numpy(int), top))


def _hybrid(trials: Cells, noise: Any = None, **values: Any) -> Any:
    p = hybrid.p_yes(trials, **values)
    return modeling.Bernoulli(p) if noise is None else modeling.Rating(p, noise, 0, 1)


def models_for(trials: pd.DataFrame | None) -> dict[str, modeling.Model]:
    """Each learner, who guesses on a share `lapse` of the trials."""
    rates = trials is not None and "rating" in trials
    parameters: dict[str, Any] = {"lapse": modeling.Between(0, 1, typical=0.08, spread=0.09)}
    if rates:
        parameters["noise"] = modeling.Positive(typical=0.15, spread=0.05)
    return {
        name: modeling.Model(
            partial(_rate if rates else _say, name),
            response="rating" if rates else "yes",
            name=name,
            parameters=parameters,
            prepare=partial(with_profiles, name),
            independent=True,
        )
        for name in usable_models(100 if trials is None else trials["max_number"].max())
    } | {
        "hybrid": modeling.Model(
            _hybrid,
            response="rating" if rates else "yes",
            name="hybrid",
            parameters=hybrid.PARAMETERS | {k: p for k, p in parameters.items() if k == "noise"},
            prepare=with_features,
            independent=True,
        )
    }
