"""A declared population, from which simulated people are drawn."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError, choose
from inducta.modeling.data import Cells, Groups
from inducta.modeling.parameters import Parameter
from inducta.modeling.responses import label

if TYPE_CHECKING:
    from inducta.modeling.models import Model


class Population(NamedTuple):
    """Medians in own units by condition and parameter, and latent standard deviations."""

    medians: Array
    between: Array
    within: Array

    def draw(self, model: Model, cells: Cells, rng: np.random.Generator) -> Array:
        """Each cell's values, in the parameters' own units."""
        between = rng.standard_normal((len(cells.people.names), len(self.between)))[cells.person]
        within = rng.standard_normal(between.shape)
        if len(cells.person) == len(cells.people.names):
            within[:] = 0
        return self.values(model, cells.level, between, within)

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
    values, spread, within = ({} if m is None else dict(m) for m in (values, spread, within))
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
