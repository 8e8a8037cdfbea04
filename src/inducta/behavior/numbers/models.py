"""The number game's learners, as models of people's answers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta import concepts, modeling
from inducta.behavior.numbers import hybrid
from inducta.behavior.numbers.columns import OWN, distinct_sets, questions, response_of
from inducta.behavior.numbers.fitters import answer, fit_human_form, own_fitter
from inducta.behavior.numbers.model import human_numbers
from inducta.behavior.paradigm import Cells
from inducta.errors import InputError, choose

MODELS = ("tenenbaum", "classroom", "human")
FROM_FILE = (OWN, "weak-sampling", "strong-sampling")
HYBRID, FITTED = "hybrid", "fitted model"


def max_number(trials: pd.DataFrame | None) -> int | None:
    """The highest number of the game, or None if a concept file has other items."""
    if trials is None or ("max_number" not in trials and OWN not in trials):
        return 100
    return int(trials["max_number"].max()) if _filled(trials, "max_number") else None


def from_file(trials: pd.DataFrame | None) -> list[str]:
    """The learners that a study's concept file gives, each of which is a column."""
    if trials is None or OWN not in trials:
        return []
    return [name for name in FROM_FILE if _filled(trials, name)]


def learners(trials: pd.DataFrame | None) -> list[str]:
    """The models that cover these trials and have nothing to fit but a lapse rate."""
    top = max_number(trials)
    built_in = [name for name in MODELS if top and (name != "human" or top <= 100)]
    if not (names := [*from_file(trials), *built_in]):
        raise InputError("No one model covers the items of all conditions. Take each apart.")
    return names


def _filled(trials: pd.DataFrame, name: str) -> bool:
    return name in trials and not trials[name].hasnans


def model_profiles(model: str, sets: Sequence[Sequence[int]], max_number: int) -> np.ndarray:
    """The probability of a yes under one of `MODELS`, as (sets × numbers)."""
    if choose("model", model, MODELS) != "human":
        game = concepts.number_game(model, max_number=max_number)
        return np.array([game.observe(list(examples)).p_member() for examples in sets])
    if max_number > 100:
        raise InputError(f"The human model covers the numbers to 100, not to {max_number}.")
    return np.array([human_numbers().p_yes(list(examples))[:max_number] for examples in sets])


def _questions(trials: pd.DataFrame) -> tuple[list[tuple[int, ...]], np.ndarray, np.ndarray, int]:
    if (top := max_number(trials)) is None:
        raise InputError("This model is for the numbers from 1 on, and the study has other items.")
    row, sets = distinct_sets(trials["set"], top)
    return sets, row, questions(top)["target"].read(trials, "target").to_numpy(), top


def with_profiles(model: str, trials: pd.DataFrame) -> pd.DataFrame:
    """Add the column `model`: its probability for each trial's set and target."""
    if model in FROM_FILE:
        return trials
    sets, row, target, top = _questions(trials)
    return trials.assign(**{model: model_profiles(model, sets, top)[row, target - 1]})


def with_features(trials: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that the hybrid model reads."""
    sets, row, target, top = _questions(trials)
    features = hybrid.features([tuple(set(examples)) for examples in sets], row, target, top)
    return trials.assign(target=target, **features)


def _lapsing(model: str, trials: Cells, lapse: Any, noise: Any = None) -> Any:
    return answer(trials, (1 - lapse) * trials[model] + lapse / 2, noise)


def _hybrid(trials: Cells, noise: Any = None, **values: Any) -> Any:
    return answer(trials, hybrid.p_yes(trials, **values), noise)


def models_for(trials: pd.DataFrame | None) -> dict[str, modeling.Model]:
    """Each learner, who guesses on a share `lapse` of the trials; the hybrid model; and the form
    of the human model, to be fitted afresh. Models of ratings also have a `noise`."""
    response, top = response_of(trials), max_number(trials)
    noise = {"noise": modeling.Positive(typical=0.15, spread=0.05)} if response == "rating" else {}
    lapse = {"lapse": modeling.Between(0, 1, typical=0.08, spread=0.09)}
    model = partial(modeling.Model, response=response, independent=True)
    found = [
        model(
            partial(_lapsing, name),
            name=name,
            parameters=lapse | noise,
            prepare=partial(with_profiles, name),
        )
        for name in learners(trials)
    ]
    if top:
        parameters = hybrid.PARAMETERS | noise
        found.append(model(_hybrid, name=HYBRID, parameters=parameters, prepare=with_features))
    if top and top <= 100:
        found.append(model(name=FITTED, fitter=partial(own_fitter, fit_human_form)))
    return {each.name: each for each in found}
