"""The table of trials that models and analyses read, from a study's tables or from its trials."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from inducta.behavior.columns import cells, with_points
from inducta.behavior.paradigm import Paradigm
from inducta.study import Schedule, StudyData, Task, Trial


def from_tables(paradigm: Paradigm, data: StudyData, trials: pd.DataFrame) -> pd.DataFrame:
    """Some of a study's `trials`, with their points and what the paradigm derives from them."""
    if data.points.shape[1]:
        trials = with_points(trials, data.points)
    return completed(paradigm, Schedule(data.design), trials)


def from_trials(
    paradigm: Paradigm,
    task: Task,
    trials: Sequence[Trial],
    responses: Sequence[Mapping[str, Any]] | None = None,
) -> pd.DataFrame:
    """The table of one task's trials. Without `responses`, those columns hold stand-ins."""
    given = [ResponseFields(task).stand_in] * len(trials) if responses is None else responses
    table = raw_table([task] * len(trials), trials, given)
    return paradigm.complete(table, task)[0] if paradigm.complete else table


def raw_table(
    tasks: Sequence[Task], trials: Sequence[Trial], responses: Sequence[Mapping[str, Any]]
) -> pd.DataFrame:
    """Each trial's row and points, as its own task gives them."""
    each = list(zip(tasks, trials, responses, strict=True))
    table = pd.DataFrame([task.row(trial, response) for task, trial, response in each])
    if tasks[0].point_columns:
        points = [task.point_rows(trial, response) for task, trial, response in each]
        for name in tasks[0].point_columns:
            table[name] = cells([np.array(own[name]) for own in points])
    return table


def completed(paradigm: Paradigm, schedule: Schedule, trials: pd.DataFrame) -> pd.DataFrame:
    """The paradigm's derived columns, each row's under the settings of its condition and block."""
    if paradigm.complete is None:
        return trials
    trials = trials.reset_index(drop=True)
    keys = [trials.get(name, np.full(len(trials), "")) for name in ("condition", "block")]
    parts = [
        paradigm.complete(rows, schedule.task(str(condition), str(block)))[0]
        for (condition, block), rows in trials.groupby(keys, sort=False)
    ]
    return pd.concat(parts).sort_index()


def hidden_factors(design: Task) -> list[str]:
    """The parameters that generate a task's stimuli."""
    return list(design.draw(np.random.default_rng(0))[0].hidden)


class ResponseFields:
    """The parts of a task's response, and the values that each may take."""

    def __init__(self, task: Task) -> None:
        self.schemas = task.response_model().model_json_schema()["properties"]
        self.stand_in = {name: self._stand_in(name) for name in self.schemas}

    def nearest(self, name: str, values: np.ndarray) -> np.ndarray:
        """A model's responses, rounded and cut off as the task's page would."""
        schema = self.schemas[name]
        if schema.get("type") != "array":
            return self._nearest(schema, values)
        joined = self._nearest(schema.get("items", {}), np.concatenate(values))
        return cells(np.split(joined, np.cumsum([len(cell) for cell in values])[:-1]))

    @staticmethod
    def _nearest(schema: Mapping[str, Any], values: np.ndarray) -> np.ndarray:
        kind = schema.get("type")
        if kind == "boolean":
            return values.astype(bool)
        if kind not in ("integer", "number") or "enum" in schema:
            return values
        step = 1 if kind == "integer" else 1e-9
        low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + step)
        high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - step)
        within = values.astype(float).clip(low, high)
        return within.round().astype(int) if kind == "integer" else within

    def _stand_in(self, name: str) -> Any:
        schema = self.schemas[name]
        if "default" in schema or "const" in schema or "enum" in schema:
            return schema.get("default", schema.get("const", schema.get("enum", [None])[0]))
        if schema.get("type") in ("boolean", "integer", "number"):
            return self.nearest(name, np.zeros(1)).item()
        if schema.get("type") == "array":
            return self._nearest(
                schema.get("items", {}), np.zeros(schema.get("minItems", 0))
            ).tolist()
        return {"object": {}, "string": ""}.get(schema.get("type"))
