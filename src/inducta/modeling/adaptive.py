"""Choose the trial that is expected to tell most about a participant."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from inducta import checks, tables
from inducta.checks import Array, Seed
from inducta.errors import InputError, choose
from inducta.modeling.arguments import by_name, own_settings
from inducta.modeling.calling import cut, expand, stack
from inducta.modeling.data import Cells, Columns, Groups, Trials, trial_table
from inducta.modeling.information import Outcomes, check_size
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.models import Model
from inducta.modeling.population import population
from inducta.modeling.responses import Response
from inducta.modeling.sampling import effective_size, lattice, normalized

_FEWEST_DRAWS = 12
"""For each parameter. A posterior that rests on fewer is widened, so that it still has a shape."""

_CACHED = 2**23
"""The most log-likelihoods of past trials to remember for a model."""

Row = Mapping[str, Any]


class Adaptive:
    """Picks the candidate trial whose response has the highest expected information.

    It keeps nothing about any participant, so one object serves them all, from any thread.

    Args:
        models: A model, or several by name.
        candidates: A row for each trial that could be shown.
        about: "parameters" for this person's values, or "model" for which model they follow.
        values: The population's medians, as in `Model.simulate`. Or a table with a column for
            each parameter, whose rows are the possible values, all equally likely.
        spread: The population's standard deviations, as in `Model.simulate`.
        draws: How many values from the population stand for the unknown ones.
        rng: A seed or a generator for those draws.

    Example:
        >>> from scipy.special import expit
        >>> from inducta import modeling
        >>> @modeling.model(response="yes", bias=modeling.Real(spread=1))
        ... def step(trials, bias):
        ...     return modeling.Bernoulli(expit(4 * (trials["x"] - bias)))
        >>> adaptive = modeling.Adaptive(step, {"x": [-2, -1, 0, 1, 2]})
        >>> adaptive.choose([]), adaptive.choose([{"x": 0, "yes": 1}])
        (2, 1)
    """

    def __init__(
        self,
        models: Model | Mapping[str, Model] | Sequence[Model],
        candidates: Any,
        *,
        about: str = "parameters",
        values: Mapping[str, Any] | pd.DataFrame | None = None,
        spread: Mapping[str, float] | None = None,
        draws: int = 2048,
        rng: Seed = 0,
    ) -> None:
        named, rng = by_name(models), np.random.default_rng(rng)
        self.about = choose("aim", about, ["parameters", "model"])
        self.candidates = trial_table(candidates).reset_index(drop=True)
        if about == "model" and len(named) < 2:
            raise InputError("Telling models apart needs at least two of them.")
        draws, self._sampled = checks.whole("draws", draws, 16, 10**6), True
        self._beliefs = {}
        for name, model in named.items():
            if isinstance(values, pd.DataFrame):
                support, self._sampled = np.empty((len(values), len(model.parameters))), False
                for j, parameter in enumerate(model.parameters):
                    support[:, j] = tables.filled(values, parameter)
            else:
                own = (own_settings(model, named, settings) for settings in (values, spread))
                people = population(model, Groups.of(self.candidates, None), *own)
                count = draws if people.between.any() else 1
                normal = ndtri(lattice(count, len(model.parameters), rng, 1)[0].T)
                support = people.values(model, np.zeros(count, int), normal, normal)
            check_size(len(support), len(self.candidates), 2)
            self._beliefs[name] = _Belief(model, self.candidates, support)
        beliefs = self._beliefs.values()
        if sum(len(belief.support) for belief in beliefs) < 2:
            raise InputError("No parameter differs between people, so there is nothing to learn.")
        self._outcomes = None
        if all(belief.independent for belief in beliefs):
            self._outcomes = Outcomes([belief.next_responses([]) for belief in beliefs])

    def information(self, history: Any, *, available: ArrayLike | None = None) -> Array:
        """The bits that each candidate is expected to give.

        Args:
            history: The participant's trials so far, in order and with their responses: a frame,
                a mapping of columns or a list of rows.
            available: A Boolean for each candidate. Those that are false get −1.
        """
        bits, rows = np.full(len(self.candidates), -1.0), _rows(history)
        mask = np.ones(len(bits), bool) if available is None else np.asarray(available)
        if mask.shape != bits.shape or mask.dtype != bool:
            raise InputError(f"available needs true or false for all {len(bits):,} candidates.")
        if not mask.any():
            raise InputError("No candidate is available.")
        logs = self._log_posteriors(rows)
        if self._sampled and self.about == "parameters":
            parameters = max(belief.support.shape[1] for belief in self._beliefs.values())
            enough = min(_FEWEST_DRAWS * parameters, max(map(len, logs)) / 2)
            while effective_size(normalized(np.concatenate(logs))) < enough:
                logs = [0.8 * own for own in logs]
        outcomes = self._outcomes or Outcomes(
            [b.next_responses(rows) for b in self._beliefs.values()]
        )
        among = slice(mask.argmax(), len(mask) - mask[::-1].argmax())
        bits[among] = outcomes.information(_weights(logs), among, about_model=self.about == "model")
        return np.where(mask, bits, -1)

    def choose(self, history: Any, *, available: ArrayLike | None = None, rng: Seed = None) -> int:
        """The position of the most informative candidate.

        Args:
            history: As in `information`.
            available: A Boolean for each candidate; by default any may be chosen, also again.
            rng: Breaks ties at random. Without it, the first of the best is chosen.
        """
        bits = self.information(history, available=available)
        if rng is None:
            return int(bits.argmax())
        return int(np.random.default_rng(rng).choice(np.flatnonzero(bits >= bits.max() - 1e-6)))

    def estimate(self, history: Any) -> dict[str, float]:
        """Each parameter's posterior mean, or with several models the probability of each."""
        weights = _weights(self._log_posteriors(_rows(history)))
        if len(weights) > 1:
            return {name: float(w.sum()) for name, w in zip(self._beliefs, weights, strict=True)}
        (belief,) = self._beliefs.values()
        means = (weights[0] @ belief.support).tolist()
        return dict(zip(belief.model.parameters, means, strict=True))

    def _log_posteriors(self, rows: list[Row]) -> list[Array]:
        beliefs = self._beliefs.values()
        return [belief.log_likelihood(rows) - np.log(len(belief.support)) for belief in beliefs]


class _Belief:
    """One model at each of its possible values."""

    def __init__(self, model: Model, candidates: pd.DataFrame, support: Array) -> None:
        self.model, self.support = model, support
        if tables.has(candidates, model.response):
            candidates = candidates.drop(columns=tables.find_column(candidates, model.response))
        self.candidates, frame = candidates, model.prepared(candidates)
        likelihood = Likelihood(model, frame, Cells.of(frame, None, None))
        self.caller, self.columns = likelihood.caller, likelihood.columns
        self.independent = likelihood.independent
        read = [tables.find_column(frame, name) for name in self.columns.read]
        self._names = list(candidates) if model.prepare else read
        keys = (self._key(row) for row in candidates.to_dict("records"))
        self._places = {key: place for place, key in enumerate(keys)}
        self._candidate_score = lru_cache(_CACHED // len(support) + 1)(self._score)

    def _key(self, row: Row) -> Hashable:
        return tuple([_hashable(row.get(name)) for name in self._names])

    def _score(self, place: int, response: Any) -> Array:
        column = pd.Series([response], ["history"], name=self.model.response)
        return self._total(Trials(self.columns, np.array([place])), column)

    def _total(self, trials: Trials, column: pd.Series) -> Array:
        codes = self.caller.example.encode(column)
        scores = self.caller(trials, self.support).score(np.nan_to_num(codes))
        return np.broadcast_to(scores, (len(self.support), len(codes))) @ ~np.isnan(codes)

    def log_likelihood(self, rows: list[Row]) -> Array:
        total, others = np.zeros(len(self.support)), []
        for row in rows:
            place = self._places.get(self._key(row)) if self.independent else None
            if place is None or self.model.response not in row:
                others.append(row)
            else:
                total += self._candidate_score(place, row[self.model.response])
        if others:
            frame = self.model.prepared(others)
            column = frame[tables.find_column(frame, self.model.response)]
            total += self._total(Trials(Columns(frame), np.arange(len(frame))), column)
        return total

    def next_responses(self, rows: list[Row]) -> Response:
        """The distribution of the response to each candidate, if it came next."""
        draws, count = len(self.support), len(self.candidates)
        if self.independent:
            trials = Trials(self.columns, np.arange(count))
            batches = np.array_split(self.support, min(draws * count // 2**18 + 1, draws))
            return stack([expand(self.caller(trials, b), len(b), count) for b in batches], axis=0)
        unanswered = {self.model.response: self.caller.example.decode(np.zeros(1))[0]}
        frame = self.model.prepared(
            [*rows, *self.candidates.assign(**unanswered).to_dict("records")]
        )
        columns, past, each = Columns(frame), np.arange(len(rows)), []
        for place in range(count):
            response = self.caller(
                Trials(columns, np.append(past, len(rows) + place)), self.support
            )
            each.append(cut(expand(response, draws, len(rows) + 1), slice(None), slice(-1, None)))
        return stack(each, axis=1)


def _weights(logs: list[Array]) -> list[Array]:
    return np.split(normalized(np.concatenate(logs)), np.cumsum([len(own) for own in logs])[:-1])


def _rows(history: Any) -> list[Row]:
    if isinstance(history, list | tuple):
        return list(history)
    return [] if history is None else tables.as_frame(history).to_dict("records")


def _hashable(value: Any) -> Hashable:
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple([_hashable(item) for item in value])
    return value if isinstance(value, Hashable) else repr(value)
