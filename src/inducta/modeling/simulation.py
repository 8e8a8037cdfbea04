"""Draw people from a population, and let them respond."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError, choose
from inducta.modeling.calling import Caller, expand
from inducta.modeling.data import Columns, Groups, Trials, participants
from inducta.modeling.parameters import Parameter
from inducta.modeling.responses import Categorical, label

if TYPE_CHECKING:
    from inducta.modeling.models import Model


class Cells(NamedTuple):
    """The combinations of participant and condition that occur, each with its own values.

    Attributes:
        codes: Each row's cell.
        person: Each cell's participant, in ascending order.
        level: Each cell's condition.
    """

    people: Groups
    conditions: Groups
    codes: np.ndarray
    person: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, by: str | None, condition: str | None) -> Cells:
        people, conditions = participants(frame, by), Groups.of(frame, condition)
        count = len(conditions.names)
        pairs, codes = np.unique(people.codes * count + conditions.codes, return_inverse=True)
        return cls(people, conditions, codes, pairs // count, pairs % count)

    def who(self, person: int) -> Any:
        """A participant's name for a message, or None if the table names nobody."""
        return self.people.names[person] if self.people.column else None

    def table(self) -> pd.DataFrame:
        """Each cell's participant, and its condition if there are any."""
        table = pd.DataFrame({"participant": self.people.names[self.person]})
        if self.conditions.column:
            table["condition"] = self.conditions.names[self.level]
        return table


def draw(
    model: Model,
    cells: Cells,
    values: Mapping[str, Any] | None,
    spread: Mapping[str, float] | None,
    within: Mapping[str, float] | None,
    rng: np.random.Generator,
) -> Array:
    """Each cell's values, in the parameters' own units."""
    between = rng.standard_normal((len(cells.people.names), len(model.parameters)))[cells.person]
    inside = rng.standard_normal(between.shape)
    if len(cells.person) == len(cells.people.names):
        inside[:] = 0
    return population(model, cells.conditions, values, spread, within).values(
        model, cells.level, between, inside
    )


class Population(NamedTuple):
    """Medians in own units by condition and parameter, and latent standard deviations."""

    medians: Array
    between: Array
    within: Array

    def values(self, model: Model, level: np.ndarray, between: Array, within: Array) -> Array:
        """The values of people who lie the given standard scores from the median."""
        values = self.medians[level]
        offsets = self.between * between + self.within * within
        for j, parameter in enumerate(model.parameters.values()):
            if self.between[j] or self.within[j]:
                values[:, j] = parameter.natural(parameter.latent(values[:, j]) + offsets[:, j])
        return values


def population(
    model: Model,
    conditions: Groups,
    values: Mapping[str, Any] | None,
    spread: Mapping[str, float] | None,
    within: Mapping[str, float] | None = None,
) -> Population:
    """The declared population, with the caller's changes."""
    values, spread, within = dict(values or {}), dict(spread or {}), dict(within or {})
    for name in (*values, *spread, *within):
        if not model.parameters:
            raise InputError(f"The model {model.name!r} has no parameters, so {name} is not one.")
        choose("parameter", name, model.parameters)
    count = len(model.parameters)
    result = Population(np.empty((len(conditions.names), count)), np.zeros(count), np.zeros(count))
    for j, (name, parameter) in enumerate(model.parameters.items()):
        given = values.get(name, parameter.typical)
        medians = result.medians[:, j] = _medians(name, parameter, given, conditions)
        if ((medians == parameter.low) | (medians == parameter.high)).any():
            if spread.get(name) or within.get(name):
                raise InputError(f"{name} is at the end of its range, so it can have no spread.")
            continue
        centre = float(parameter.latent(medians).mean())
        try:
            if name in spread:
                result.between[j] = parameter.latent_sd(centre, spread[name])
            elif not parameter.shared:
                result.between[j] = parameter.latent_spread
            if name in within:
                result.within[j] = parameter.latent_sd(centre, within[name])
            elif isinstance(given, Mapping):
                result.within[j] = result.between[j] / 2
        except InputError as error:
            raise InputError(f"For {name}: {error}") from None
    return result


def _medians(name: str, parameter: Parameter, given: Any, conditions: Groups) -> Array:
    levels = [label(level) for level in conditions.names]
    if not isinstance(given, Mapping):
        return np.full(len(levels), parameter.checked(name, given, ends=True))
    if conditions.column is None:
        raise InputError(f"{name} is given by condition. Name that column, with condition=.")
    known = {choose("condition", label(level), levels): value for level, value in given.items()}
    return np.array(
        [parameter.checked(name, known.get(k, parameter.typical), ends=True) for k in levels]
    )


def look_up(model: Model, cells: Cells, table: pd.DataFrame) -> Array:
    """Each cell's values, from a table as `Model.draw` gives it."""
    wanted = cells.table()
    keys = [key for key in wanted if key == "participant" or tables.has(table, key)]
    given = pd.MultiIndex.from_arrays(
        [table[tables.find_column(table, k)].map(label) for k in keys]
    )
    if not given.is_unique:
        raise InputError(
            "The table of values has a participant twice. Give condition=, or one row."
        )
    rows = given.get_indexer(pd.MultiIndex.from_frame(wanted[keys].map(label)))
    for name in wanted["participant"][rows < 0][:1]:
        raise InputError(f"The table of values has no row for participant {name!r}.")
    values = np.empty((len(rows), len(model.parameters)))
    for j, (name, parameter) in enumerate(model.parameters.items()):
        column = tables.numbers(table, name).to_numpy()[rows]
        values[:, j] = [parameter.checked(name, value, ends=True) for value in column]
    return values


def respond(
    model: Model, frame: pd.DataFrame, cells: Cells, values: Array, rng: np.random.Generator
) -> np.ndarray:
    """A response for each row of a prepared frame, from its cell's values."""
    columns, people = Columns(frame), cells.people.rows()
    caller, stand_in = first_call(model, columns, people[0], cells.who(0))
    answers = []
    for person, (rows, seed) in enumerate(
        zip(people, rng.integers(2**63, size=len(people)), strict=True)
    ):
        own, which = np.unique(cells.codes[rows], return_inverse=True)
        responses = np.full(len(rows), stand_in)
        # A learner's trial depends only on earlier responses. With the same random numbers in
        # every pass, each pass therefore settles at least one more trial, and usually many.
        for _ in range(len(rows) + 1):
            trials = Trials(columns, rows, {model.response: responses})
            response = expand(caller(trials, values[own], cells.who(person)), len(own), len(rows))
            before, responses = responses, response.sample(seed)[which, np.arange(len(rows))]
            if not trials.has_read(model.response) or np.array_equal(before, responses):
                break
        else:
            raise InputError(
                f"The model {model.name!r} uses a response to predict that same trial or an "
                "earlier one. Predict each trial before learning from it."
            )
        answers.append(responses)
    return np.concatenate(answers)[np.argsort(np.concatenate(people))]


def first_call(model: Model, columns: Columns, rows: np.ndarray, who: Any) -> tuple[Caller, Any]:
    """A caller for trials that have no responses yet, and a response to stand in for them."""
    guesses: list[Any] = [0, 1]
    if tables.has(columns.frame, model.response):
        guesses += (
            columns.frame[tables.find_column(columns.frame, model.response)].dropna().tolist()[:1]
        )
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        # Without any trials, even a learner that looks responses up can name its options.
        typical = {name: np.full((1, 1), p.typical) for name, p in model.parameters.items()}
        empty = model(Trials(columns, rows[:0], {model.response: np.zeros(0, int)}), **typical)
        if isinstance(empty, Categorical):
            guesses.insert(0, empty.labels[0])
    errors = []
    for guess in guesses:
        try:
            caller = Caller(
                model, Trials(columns, rows, {model.response: np.full(len(rows), guess)}), who
            )
            return caller, guess
        except InputError as error:
            errors.append(error)
    raise errors[0]


def with_responses(frame: pd.DataFrame, response: str, values: np.ndarray) -> pd.DataFrame:
    """A copy with simulated responses, marked as such."""
    changes = {response: values, "simulated": True}
    return frame.assign(
        **{
            tables.find_column(frame, k) if tables.has(frame, k) else k: v
            for k, v in changes.items()
        }
    )
