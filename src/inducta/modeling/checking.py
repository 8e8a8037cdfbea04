"""The checks that every model must pass."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from inducta import tables
from inducta.errors import InputError
from inducta.modeling.arguments import check_is_model
from inducta.modeling.data import AUTO, Cells, trial_table
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.models import Model
from inducta.modeling.prediction import OwnFit
from inducta.modeling.sampling import lattice
from inducta.modeling.simulation import with_responses


def check_model(model: Model, data: Any, *, by: str | None = AUTO) -> list[str]:
    """Try a model on some trials, and raise an `InputError` at the first fault.

    Args:
        model: The model.
        data: A few participants' trials. Without responses, they are simulated.
        by: The column of participants; by default `participant`, if there is one.

    Returns:
        What was found to hold, a sentence for each check.

    Example:
        >>> from inducta import modeling
        >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
        ... def coin(trials, rate):
        ...     return modeling.Bernoulli(rate)
        >>> "Every parameter matters." in modeling.check_model(coin, {"yes": [1, 0, 1]})
        True
    """
    check_is_model(model)
    table, rng = trial_table(data), np.random.default_rng(0)
    if not tables.has(table, model.response):
        table = model.simulate(table, by=by, rng=rng)
    frame = model.prepared(table)
    passed: list[str] = []
    if model.prepare:
        passed += _prepare(model, table, frame, rng)
    if model.function:
        passed += _function(model, frame, by, rng)
    if model.fitter:
        passed += _fitter(model, frame)
    return passed


def _require(model: Model, holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(f"The model {model.name!r} {fault}.")


def _prepare(
    model: Model, table: pd.DataFrame, frame: pd.DataFrame, rng: np.random.Generator
) -> Iterator[str]:
    column = tables.find_column(table, model.response)
    other = model.prepared(table.assign(**{column: rng.permutation(table[column].to_numpy())}))
    for name in frame.columns.difference([column]):
        same = frame[name].equals(other[name]) or frame[name].map(repr).equals(
            other[name].map(repr)
        )
        _require(
            model, same, f"prepares {name} from the responses or at random. Use the stimuli alone"
        )
    yield "prepare depends on the stimuli alone."


def _function(
    model: Model, frame: pd.DataFrame, by: str | None, rng: np.random.Generator
) -> Iterator[str]:
    cells, d = Cells.of(frame, by, None), len(model.parameters)
    likelihood = Likelihood(dataclasses.replace(model, independent=None), frame, cells)
    yield "No prediction uses its own response or a later one."
    blocks = likelihood.blocks(np.flatnonzero(likelihood.answered))
    likelihood.total(blocks, 2 * ndtri(lattice(32, d, rng, 1)[0].T))
    yield "It gives a valid distribution, also far from the typical values."
    centres = 0.5 * rng.standard_normal((3, 1, d))
    latent = (centres + np.vstack([np.zeros(d), np.eye(d)])).reshape(3 * (d + 1), d)
    totals = likelihood.total(blocks, latent)
    same = np.allclose(totals, likelihood.total(blocks, latent), rtol=1e-12)
    _require(
        model, same, "gives other answers when called again. It may keep no state, and draw nothing"
    )
    yield "It gives the same answer when called again."
    totals = totals.reshape(3, d + 1)
    for j, name in enumerate(model.parameters):
        _require(model, (totals[:, j + 1] != totals[:, 0]).any(), f"ignores {name} on these trials")
    yield "Every parameter matters."
    if model.independent:
        _require(model, likelihood.independent, "is declared independent, but its trials are not")
    if likelihood.independent:
        yield "Its trials are independent."
    simulated = dataclasses.replace(model, prepare=None).simulate(frame, by=by, rng=rng)
    again = Likelihood(model, simulated, cells)
    again.total(again.blocks(np.arange(len(frame))), np.zeros((1, d)))
    yield "It scores its own simulations."
    yield (
        "It takes arrays of draws."
        if likelihood.caller.vectorized
        else "It takes only single numbers, which is slower."
    )


def _fitter(model: Model, frame: pd.DataFrame) -> Iterator[str]:
    answered = frame[tables.find_column(frame, model.response)].notna().to_numpy()
    first, second = (OwnFit(model, frame, np.random.default_rng(0)) for _ in range(2))
    same = np.allclose(*(own.predictions(frame).scores[answered] for own in (first, second)))
    _require(model, same, "fits differently with the same seed. Draw only from the given rng")
    yield "Its fitter gives the same answer with the same seed."
    responses = first.simulate(frame, 0)
    _require(model, len(responses) == len(frame), "must simulate one response for each row")
    first.predictions(with_responses(frame, model.response, responses))
    yield "Its fit predicts, and scores its own simulations."
