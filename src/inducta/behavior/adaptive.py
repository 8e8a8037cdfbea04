"""Choose among a task's candidate trials by the models that its `adaptive` setting names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.behavior.paradigm import Paradigm, find_paradigm
from inducta.behavior.trials import ResponseFields, from_trials
from inducta.errors import InputError, choose
from inducta.study.task import History, Task, Trial

_CELLS = 25_000_000
"""Draws × candidates × outcomes to aim for, at four bytes each."""


class Chooser:
    """Serves all participants of one block. A chosen trial keeps its place as `candidate`.

    One model of a response is asked about its parameters, and several about which of them holds.
    The bits of different responses add up. `branches` are the parts of a response that decide what
    the rest of it is about, such as a choice between two stimuli; each counts as equally likely.
    """

    def __init__(
        self,
        task: Task,
        names: Sequence[str],
        candidates: Sequence[Trial],
        branches: Sequence[Mapping[str, Any]] = ({},),
    ) -> None:
        self._candidates, self._branches = candidates, branches
        paradigm, fields = find_paradigm(task), ResponseFields(task)
        trials = [trial for trial in candidates for _ in branches]
        responses = [fields.stand_in | dict(branch) for branch in branches] * len(candidates)
        table = from_trials(paradigm, task, trials, responses)
        rivals: dict[str, dict[str, modeling.Model]] = defaultdict(dict)
        for name, model in _find_models(paradigm, task, names, table).items():
            rivals[model.response][name] = replace(model, prepare=partial(_look_up, model, table))
        self._selectors = {
            response: _selector(models, len(table), fields.schemas[response])
            for response, models in rivals.items()
        }

    def choose(self, history: History, rng: np.random.Generator, available: Any = True) -> Trial:
        """The most informative of the available candidates not yet shown, at random among ties."""
        mask = np.full(len(self._candidates), available)
        mask[[trial.hidden["candidate"] for trial, _ in history]] = False
        rows = [{"row": self._row(*pair), **pair[1]} for pair in history]
        bits = sum(
            selector.information(
                [{"row": row["row"], key: row[key]} for row in rows],
                available=mask.repeat(len(self._branches)),
            )
            for key, selector in self._selectors.items()
        )
        bits = np.reshape(bits, (len(self._candidates), -1)).mean(axis=1)
        place = int(rng.choice(np.flatnonzero(bits >= bits.max() - 1e-6)))
        trial = self._candidates[place]
        return replace(trial, hidden=trial.hidden | {"candidate": place})

    def _row(self, trial: Trial, response: Mapping[str, Any]) -> int:
        taken = next(i for i, part in enumerate(self._branches) if part.items() <= response.items())
        return trial.hidden["candidate"] * len(self._branches) + taken


def _selector(
    models: Mapping[str, modeling.Model], rows: int, schema: Mapping[str, Any]
) -> modeling.Adaptive:
    # A continuous response is cut into about two dozen bins.
    outcomes = 24 if schema.get("type") == "number" else 2
    parameters = max(len(model.parameters) for model in models.values())
    affordable = _CELLS // (rows * outcomes * len(models))
    draws = int(np.clip(affordable, 32 * max(parameters, 1), 128 * max(parameters, 1)))
    about = "model" if len(models) > 1 else "parameters"
    return modeling.Adaptive(models, {"row": np.arange(rows)}, about=about, draws=draws)


def _find_models(
    paradigm: Paradigm, task: Task, names: Sequence[str], table: pd.DataFrame
) -> dict[str, modeling.Model]:
    own = paradigm.models_for(table)
    found: dict[str, modeling.Model] = {}
    for name in names:
        if name.endswith(".py"):
            defined = find_paradigm(task.study_file(name)).models_for(table)
            if not defined:
                raise InputError(f"adaptive: {name} defines no @modeling.model(...).")
            found |= {f"{name}: {key}": model for key, model in defined.items()}
        else:
            found[name] = own[choose("model in adaptive", name, own)]
    for model in found.values():
        if model.function is None:
            raise InputError(f"adaptive: {model.name} has no parameters by person to choose by.")
        choose(f"response of {model.name}", model.response, task.response_model().model_fields)
    return found


def _look_up(model: modeling.Model, table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The model's own table for these rows of the candidates, with any responses to them."""
    trials = table.iloc[rows["row"].to_numpy()].drop(columns=model.response).set_axis(rows.index)
    if model.response in rows:
        trials[model.response] = rows[model.response]
    return model.prepared(trials)
