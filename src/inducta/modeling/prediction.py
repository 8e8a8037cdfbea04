"""Score and predict rows from a posterior, or from a model's own fitter."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array, Seed
from inducta.errors import InputError
from inducta.modeling.calling import expand
from inducta.modeling.data import split
from inducta.modeling.inference import MOST_ROUNDS, Posterior
from inducta.modeling.likelihood import Block, Likelihood
from inducta.modeling.models import Model
from inducta.modeling.responses import Response
from inducta.modeling.sampling import Gaussians, Sampler, log_sum, normalized
from inducta.modeling.units import Units


class Predictions(NamedTuple):
    """For each of some rows, the log-probability of its response and the expected response."""

    scores: Array
    means: Array


def from_draws(
    likelihood: Likelihood, rows: np.ndarray, draws: Callable[[int, int], Array], *, pooled: bool
) -> Predictions:
    """Predict each of `rows` by itself, averaging over `draws(participant, condition)`."""
    cells, parts = likelihood.cells, []
    together = pooled and likelihood.independent
    keys = (cells.conditions.codes if together else cells.codes)[rows]
    for own in split(rows, keys)[1]:
        latent = draws(cells.people.codes[own[0]], cells.conditions.codes[own[0]])
        blocks, back = likelihood.merged(own) if together else (likelihood.blocks(own), None)
        for_cell = []
        for block in blocks:
            scores, means = likelihood.details(block, latent)
            used = block.weights > 0
            average = log_sum(scores[:, used], axis=0) - np.log(len(latent))
            for_cell.append((block.trials.rows[used], average, means[:, used].mean(axis=0)))
        if together:
            _, scores, means = (np.concatenate(part) for part in zip(*for_cell, strict=True))
            for_cell = [(own, scores[back], means[back])]
        parts += for_cell
    return _in_order(parts)


def for_newcomers(
    likelihood: Likelihood, posterior: Posterior, rows: np.ndarray, rng: np.random.Generator
) -> tuple[Predictions, Array]:
    """Predict each trial of new participants from their earlier ones, starting at the population.

    A participant's scores then sum to their log marginal likelihood. Also returns the effective
    sample size behind each.
    """
    cells, d = likelihood.cells, len(likelihood.model.parameters)
    by_levels: dict[tuple[int, ...], list[list[Block]]] = {}
    for places in pd.Series(rows).groupby(cells.people.codes[rows]).indices.values():
        own, levels = rows[places], cells.conditions.codes[rows[places]]
        blocks = [likelihood.blocks(own[levels == level])[0] for level in np.unique(levels)]
        by_levels.setdefault(tuple(np.unique(levels)), []).append(blocks)

    def joint(blocks: list[Block], latent: Array) -> Array:
        each = (likelihood.total([b], latent[:, k * d : k * d + d]) for k, b in enumerate(blocks))
        return sum(each, np.zeros(len(latent)))

    parts, sizes = [], []
    for key, people in by_levels.items():
        mean, covariance = posterior.hierarchy.newcomer(np.array(key))
        covariance = covariance + 1e-6 * np.diag(covariance.diagonal())
        prior = Gaussians(np.tile(mean, (len(people), 1)), np.tile(covariance, (len(people), 1, 1)))
        sampler = Sampler(Units([partial(joint, blocks) for blocks in people]), len(mean), rng)
        sizes.append(sampler.converge(prior, 80, MOST_ROUNDS))
        for blocks, points, start in zip(
            people, sampler.points, sampler.log_weights(prior), strict=True
        ):
            drawn = np.isfinite(start)
            parts.append(_in_sequence(likelihood, blocks, points.T[drawn], start[drawn]))
    return _in_order(parts), np.concatenate(sizes)


def _in_sequence(
    likelihood: Likelihood, blocks: list[Block], latent: Array, log_weights: Array
) -> tuple[np.ndarray, Array, Array]:
    pieces = []
    for block, own in zip(blocks, np.split(latent, len(blocks), axis=1), strict=True):
        used = block.weights > 0
        scores, means = likelihood.details(block, own)
        pieces.append((block.trials.rows[None, used], scores[:, used], means[:, used]))
    rows, scores, means = (np.concatenate(piece, axis=1) for piece in zip(*pieces, strict=True))
    order = rows[0].argsort()
    scores = scores[:, order] * likelihood.answered[rows[0, order]]
    running = np.hstack([log_weights[:, None], scores]).cumsum(axis=1)
    expected = np.einsum("kt,kt...->t...", normalized(running[:, :-1], axis=0), means[:, order])
    return rows[0, order], np.diff(log_sum(running, axis=0)), expected


def _in_order(parts: list[tuple[np.ndarray, Array, Array]]) -> Predictions:
    rows, scores, means = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = rows.argsort(kind="stable")
    return Predictions(scores[order], means[order])


class OwnFit:
    """What a model's own fitter returned, with its answers checked."""

    def __init__(self, model: Model, training: pd.DataFrame, rng: np.random.Generator) -> None:
        assert model.fitter
        self.model = model
        self.fitted = self._guarded(model.fitter, training, rng)

    def _guarded(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except InputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The model {self.model.name!r} failed: {cause}") from error

    def distribution(self, rows: pd.DataFrame) -> Response | None:
        """The responses' distribution, if the fitter returned a function that gives it."""
        if hasattr(self.fitted, "score"):
            return None
        response = self._guarded(self.fitted, rows)
        try:
            response.check()
            return expand(response, 1, len(rows))
        except (ValueError, AttributeError) as error:
            raise InputError(f"The model {self.model.name!r} failed: {error}.") from None

    def predict(self, rows: pd.DataFrame) -> Array:
        if response := self.distribution(rows):
            return np.array(response.mean()[0])
        return self._finite("predict", rows, np.ones(len(rows), bool))

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        """Each row's log-probability (anything for a missing response) and expected response."""
        column = rows[tables.find_column(rows, self.model.response)]
        if response := self.distribution(rows):
            scores = response.score(np.nan_to_num(response.encode(column)))[0]
            return Predictions(scores, np.array(response.mean()[0]))
        scores = self._finite("score", rows, column.notna().to_numpy())
        return Predictions(scores, self.predict(rows))

    def simulate(self, rows: pd.DataFrame, rng: Seed) -> np.ndarray:
        if response := self.distribution(rows):
            return response.sample(rng)[0]
        return np.asarray(self._guarded(self.fitted.simulate, rows, np.random.default_rng(rng)))

    def _finite(self, method: str, rows: pd.DataFrame, needed: np.ndarray) -> Array:
        values = np.asarray(self._guarded(getattr(self.fitted, method), rows), dtype=float)
        if values.shape[:1] != (len(rows),) or not np.isfinite(values[needed]).all():
            raise InputError(
                f"The model {self.model.name!r} failed: {method} must give a finite number for "
                f"each of {len(rows):,} rows."
            )
        return values
