"""A model bound to a table: the likelihood of each participant's or each condition's responses."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError
from inducta.modeling.calling import Caller, contents, expand, trial_values
from inducta.modeling.data import Cells, Columns, MissingColumn, Trials, split
from inducta.modeling.models import Model
from inducta.modeling.responses import Binomial, Categorical, Response, yes_or_no
from inducta.modeling.simulation import first_call

BATCH = 2**15
"""Draws × trials in one call to a model of independent trials: few enough to stay in the cache."""

_LEARNER_BATCH = 2**21
"""The same for a learner, whose loop over trials makes each call costly."""


class Block(NamedTuple):
    """Rows for one call of the model, with their encoded responses and how often each counts."""

    trials: Trials
    codes: Array
    weights: Array
    who: Any


class Likelihood:
    """A model and a prepared table.

    Attributes:
        codes: The encoded responses, with 0 for a missing one.
        answered: Which rows have a response.
    """

    def __init__(self, model: Model, frame: pd.DataFrame, cells: Cells) -> None:
        self.model, self.cells = model, cells
        self.sequences = cells.people.rows()
        first, who = self.sequences[0], cells.who(0)
        self.columns, self._reads_responses = Columns(frame), True
        if not tables.has(frame, model.response):
            self.codes, self.answered = np.zeros(len(frame)), np.zeros(len(frame), bool)
            self.caller = first_call(model, self.columns, first, who)[0]
            return
        column = frame[tables.find_column(frame, model.response)]
        self.caller = self._caller(column, first, who)
        codes = self.caller.example.encode(column)
        self.answered = ~np.isnan(codes)
        self.codes = np.where(self.answered, codes, 0)
        self._refuse_looking_ahead(first, who)

    def _refuse_looking_ahead(self, rows: np.ndarray, who: Any) -> None:
        """Changing the responses from some trial on must not change any prediction up to it."""
        name, count = self.model.response, len(rows)
        values = self.model.natural(trial_values(len(self.model.parameters), 1))
        trials = Trials(self.columns, rows)
        usual = contents(self.caller(trials, values, who), 1, count)
        self._reads_responses = trials.has_read(name)
        if not self._reads_responses or not self.answered.any():
            return
        answered = np.flatnonzero(self.answered)
        for cut in {min(1, count - 1), count // 2, count - 1}:
            other = answered[(self.codes[answered] != self.codes[rows[cut]]).argmax()]
            changed = np.where(np.arange(count) < cut, trials[name], self.columns.get(name)[other])
            with contextlib.suppress(InputError):  # The changed responses may be impossible.
                response = self.caller(Trials(self.columns, rows, {name: changed}), values, who)
                if not np.allclose(contents(response, 1, count)[:, : cut + 1], usual[:, : cut + 1]):
                    break
        else:
            return
        raise self.caller.looks_ahead()

    def _caller(self, column: pd.Series, rows: np.ndarray, who: Any) -> Caller:
        """A learner sees yes and no as 1 and 0, as in simulations, unless they are its labels."""
        if not pd.api.types.is_numeric_dtype(column):
            numbers = yes_or_no(column)
            if (np.isnan(numbers) == column.isna()).all():
                with contextlib.suppress(InputError):
                    caller = Caller(self.model, Trials(self.columns, rows), who)
                    if isinstance(caller.example, Categorical):
                        return caller
                self.columns = Columns(self.columns.frame.assign(**{column.name: numbers}))
        return Caller(self.model, Trials(self.columns, rows), who)

    @cached_property
    def independent(self) -> bool:
        """Whether each row's prediction stays the same in any order and any company."""
        if self.model.independent is not None:
            return self.model.independent
        values = self.model.natural(trial_values(len(self.model.parameters), 2))

        def scores(rows: np.ndarray) -> Array:
            return self.scores(self.block(rows, None, None), values)

        first = self.block(self.sequences[0], None, self.cells.who(0))
        try:
            usual = self.scores(first, values)
        except MissingColumn:  # A learner, on a table without responses.
            return False
        if first.trials.has_read(self.model.response):
            return False
        rng = np.random.default_rng(0)
        try:
            for size in (1, len(first.codes) // 2 + 1):
                some = rng.permutation(len(first.codes))[:size]
                if not np.allclose(scores(self.sequences[0][some]), usual[:, some], 1e-9, 1e-12):
                    return False
            mixed = rng.permutation(len(self.codes))
            apart = np.hstack([scores(rows) for rows in self.sequences])
            apart = apart[:, np.argsort(np.concatenate(self.sequences))]
            return np.allclose(scores(mixed), apart[:, mixed], 1e-9, 1e-12)
        except InputError:
            return False

    def block(self, rows: np.ndarray, weights: np.ndarray | None, who: Any) -> Block:
        """Rows to evaluate together; by default each answered one counts once."""
        weights = self.answered[rows] if weights is None else weights
        return Block(Trials(self.columns, rows), self.codes[rows], weights.astype(float), who)

    def blocks(self, chosen: np.ndarray, *, merge: bool = False) -> list[Block]:
        """The calls that score the `chosen` rows, given by position. A learner sees all its rows.

        With `merge`, independent trials of different people share calls, and equal rows one row.
        """
        if merge and self.independent:
            return self.merged(chosen)[0]
        blocks, people = [], self.cells.people.codes[chosen]
        alone = len(chosen) and (people == people[0]).all()
        for person, own in (
            [(people[0], chosen)] if alone else zip(*split(chosen, people), strict=True)
        ):
            rows = self.sequences[person]
            if len(own) == len(rows) or self.independent:
                blocks.append(self.block(own, np.ones(len(own)), self.cells.who(person)))
            else:
                blocks.append(self.block(rows, np.isin(rows, own), self.cells.who(person)))
        return blocks

    def merged(self, chosen: np.ndarray) -> tuple[list[Block], np.ndarray]:
        """Blocks of the distinct rows among `chosen`, and each chosen row's place in them."""
        places = pd.factorize(self._kinds[chosen])[0]
        counts = np.bincount(places)
        rows = np.empty(len(counts), np.intp)
        rows[places[::-1]] = chosen[::-1]
        parts = [slice(start, start + 4096) for start in range(0, len(rows), 4096)]
        return [self.block(rows[part], counts[part], None) for part in parts], places

    @cached_property
    def _kinds(self) -> np.ndarray:
        """A number for each row, equal where the response and all that the model reads are."""
        kinds = pd.factorize(self.codes)[0]
        for column in self.columns.read.values():
            try:
                codes = pd.factorize(column, use_na_sentinel=False)[0]
            except TypeError:
                codes = pd.factorize(np.array([id(value) for value in column]))[0]
            kinds = pd.factorize(kinds * (codes.max() + 1) + codes)[0]
        return kinds

    @property
    def learns(self) -> bool:
        """Whether the model is a learner, as far as is known without trying it on every row."""
        independent = vars(self).get("independent", self.model.independent)
        return self._reads_responses if independent is None else not independent

    def responses(self, block: Block, values: Array) -> Iterator[tuple[Response, int]]:
        """The model's distributions for batches of `values`, each with its number of draws."""
        size = max((_LEARNER_BATCH if self.learns else BATCH) // len(block.codes), 8)
        for start in range(0, len(values), size):
            batch = values[start : start + size]
            yield self._named(block, batch), len(batch)

    def _named(self, block: Block, values: Array) -> Response:
        """Call the model. If it fails on many people's rows, name the first for whom it does."""
        try:
            return self.caller(block.trials, values, block.who)
        except InputError:
            if block.who is None and self.cells.people.column:
                for own in self.blocks(np.sort(block.trials.rows)):
                    self.caller(own.trials, values, own.who)
            raise

    def scores(self, block: Block, values: Array) -> Array:
        """Log-probabilities by draw and row, from one call."""
        return self.score(self.caller(block.trials, values, block.who), block, len(values))

    def score(self, response: Response, block: Block, draws: int) -> Array:
        """Log-probabilities by draw and row."""
        try:
            with np.errstate(over="ignore"):
                scores = response.score(block.codes)
        except InputError as error:
            raise self.caller.failure(error, block.who, None) from None
        shape = (draws, len(block.codes))
        return scores if scores.shape == shape else np.broadcast_to(scores, shape)

    def total(self, blocks: list[Block], latent: Array) -> Array:
        """The log-likelihood of some blocks at each row of latent values."""
        values, total = self.model.natural(latent), np.zeros(len(latent))
        for block in blocks:
            batches = self.responses(block, values)
            total += np.concatenate([self.score(r, block, n) @ block.weights for r, n in batches])
        return total

    def details(self, block: Block, latent: Array) -> tuple[Array, Array]:
        """Log-probabilities and expected responses, by draw and row."""
        scores, means = [], []
        for response, draws in self.responses(block, self.model.natural(latent)):
            scores.append(self.score(response, block, draws))
            means.append(expand(response, draws, len(block.codes)).mean())
        return np.concatenate(scores), np.concatenate(means)

    @cached_property
    def totals(self) -> Array:
        """The number of responses that each row stands for."""
        totals = np.ones(len(self.codes))
        if isinstance(self.caller.example, Binomial):
            values = self.model.natural(np.zeros((1, len(self.model.parameters))))
            for person, rows in enumerate(self.sequences):
                response = self.caller(Trials(self.columns, rows), values, self.cells.who(person))
                totals[rows] = np.ravel(getattr(response, "total", 1))[: len(rows)]
        return totals
