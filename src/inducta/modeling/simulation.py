"""Let simulated people respond."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array, Seed
from inducta.errors import InputError
from inducta.modeling.calling import Caller, contents, expand, trial_values
from inducta.modeling.data import Cells, Columns, MissingColumn, Trials
from inducta.modeling.responses import Categorical, Response, yes_or_no

if TYPE_CHECKING:
    from inducta.modeling.models import Model

Given = Mapping[str, np.ndarray]


class Simulator:
    """A model and a prepared table, ready to simulate many cohorts.

    `people(rng)` gives the values of each participant in each condition. With `keep`, rows that
    have a response keep it.
    """

    def __init__(
        self,
        model: Model,
        frame: pd.DataFrame,
        cells: Cells,
        people: Callable[[np.random.Generator], Array],
        *,
        keep: bool = False,
    ) -> None:
        self.model, self.cells, self.people = model, cells, people
        self.columns, self.sequences = Columns(frame), cells.people.rows()
        self.caller, self.stand_in = first_call(
            model, self.columns, self.sequences[0], cells.who(0)
        )
        self.kept, self.known = np.zeros(len(frame), bool), np.zeros(0)
        if keep and tables.has(frame, model.response):
            kind = self.caller.example
            codes = kind.encode(frame[tables.find_column(frame, model.response)])
            self.kept, self.known = ~np.isnan(codes), kind.decode(np.nan_to_num(codes))

    def __call__(self, rng: Seed = None, given: Given | None = None) -> np.ndarray:
        """A response for each row, from fresh people. `given` replaces some columns."""
        rng, given = np.random.default_rng(rng), given or {}
        values = self.people(rng)
        if self._by_row:
            with contextlib.suppress(Exception):  # Person by person, the error says more.
                everyone = np.arange(len(self.kept))
                return self._keep(everyone, self._all_rows(values, given).sample(rng)[0])
        seeds = rng.integers(2**63, size=len(self.sequences))
        answers = [self._person(i, values, seed, given) for i, seed in enumerate(seeds)]
        return np.concatenate(answers)[np.argsort(np.concatenate(self.sequences))]

    def _keep(self, rows: np.ndarray, responses: np.ndarray) -> np.ndarray:
        if not self.kept.any():
            return responses
        return np.where(self.kept[rows], self.known[rows], responses)

    def _person(self, person: int, values: Array, seed: int, given: Given) -> np.ndarray:
        rows, name = self.sequences[person], self.model.response
        own, which = np.unique(self.cells.codes[rows], return_inverse=True)
        given = {column: np.asarray(array)[rows] for column, array in given.items()}
        responses = self._keep(rows, np.full(len(rows), self.stand_in))
        # A learner's trial depends only on earlier responses. With the same random numbers in
        # every pass, each pass therefore settles at least one more trial, and usually many.
        for _ in range(len(rows) + 1):
            trials = Trials(self.columns, rows, {**given, name: responses})
            response = self.caller(trials, values[own], self.cells.who(person))
            drawn = expand(response, len(own), len(rows)).sample(seed)[which, np.arange(len(rows))]
            before, responses = responses, self._keep(rows, drawn)
            if not trials.has_read(name) or np.array_equal(before, responses):
                return responses
        raise self.caller.looks_ahead()

    def _all_rows(self, values: Array, given: Given) -> Response:
        """Everyone in one call, with each parameter as a row that has a value for each trial."""
        count = len(self.kept)
        rows = values.T[:, None, self.cells.codes]
        trials = Trials(self.columns, np.arange(count), given)
        with np.errstate(all="ignore"):
            response = self.model(trials, **dict(zip(self.model.parameters, rows, strict=True)))
        if trials.has_read(self.model.response):
            raise InputError("A learner must be simulated person by person.")
        response.check()
        return expand(response, 1, count)

    @cached_property
    def _by_row(self) -> bool:
        """Whether one call for everyone gives the same as a call for each person."""
        if self.model.independent is False or not self.caller.vectorized or len(self.sequences) < 4:
            return False
        values = self.model.natural(
            trial_values(len(self.model.parameters), len(self.cells.person))
        )
        try:
            together = contents(self._all_rows(values, {}), 1, len(self.kept))[0]
            for rows in self.sequences[-2:] if self.model.independent else self.sequences:
                own, which = np.unique(self.cells.codes[rows], return_inverse=True)
                alone = contents(
                    self.caller(Trials(self.columns, rows), values[own]), len(own), len(rows)
                )
                if not np.allclose(alone[which, np.arange(len(rows))], together[rows], 1e-9, 1e-12):
                    return False
        except Exception:
            return False
        return True


def first_call(model: Model, columns: Columns, rows: np.ndarray, who: Any) -> tuple[Caller, Any]:
    """A caller for trials that have no responses yet, and a response to stand in for them."""
    name, given = model.response, []
    if tables.has(columns.frame, name):
        given = columns.frame[tables.find_column(columns.frame, name)].dropna().head(1).tolist()
    is_label = bool(given) and np.isnan(yes_or_no(pd.Series(given))[0])
    guesses: list[Any] = (
        [*given, 0, 1] if is_label and isinstance(given[0], str) else [0, 1, *given]
    )
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        # Without any trials, even a learner that looks responses up can name its options.
        typical = {k: np.full((1, 1), p.typical) for k, p in model.parameters.items()}
        empty = model(Trials(columns, rows[:0], {name: np.zeros(0, int)}), **typical)
        if isinstance(empty, Categorical):
            guesses.insert(0, empty.labels[0])
    errors = []
    for guess in guesses:
        trials = Trials(columns, rows, {name: np.full(len(rows), guess)})
        try:
            return Caller(model, trials, who), guess
        except InputError as error:
            errors.append(error)
    if not given and trials.has_read(name) and not isinstance(errors[0], MissingColumn):
        raise InputError(
            f"{errors[0]} It was tried with 0 and 1 for {name}. If the responses are other labels, "
            f"add a column {name} that holds any one of them."
        ) from errors[0]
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
