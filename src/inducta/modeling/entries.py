"""What a comparison scores on each fold: a model, a model's own fitter, or ready predictions."""

from __future__ import annotations

import dataclasses
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError
from inducta.modeling import estimates
from inducta.modeling.inference import infer
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.models import Model
from inducta.modeling.parameters import Between, Positive
from inducta.modeling.prediction import OwnFit, Predictions, for_newcomers, from_draws
from inducta.modeling.responses import Binomial, Categorical, Normal, Rating, Response


class Observed(NamedTuple):
    """The responses that all entries explain.

    Attributes:
        kind: A distribution of the kind that the models return.
        codes: The encoded responses, with NaN for a missing one.
        totals: How many responses each row stands for.
    """

    column: str
    kind: Response
    codes: Array
    totals: Array


class HeldOut(NamedTuple):
    """An entry's predictions of one fold, and whether their computation can be trusted."""

    predictions: Predictions
    trusted: bool


def held_out(
    entry: Likelihood | tuple[Model, pd.DataFrame], test: np.ndarray, rng: np.random.Generator
) -> HeldOut:
    """Fit an entry to the rows outside the mask `test`, and predict those inside."""
    if not isinstance(entry, Likelihood):
        model, frame = entry
        fitted = OwnFit(model, frame[~test], rng)
        return HeldOut(Predictions(fitted.score(frame[test]), fitted.predict(frame[test])), True)
    rows = np.flatnonzero(test)
    if not entry.model.parameters:
        return HeldOut(from_draws(entry, rows, lambda *_: np.zeros((1, 0)), pooled=True), True)
    posterior = infer(entry, rng, rows=~test, wanted=70)
    trusted = not estimates.faults(dataclasses.replace(posterior, rival_modes=False))
    if posterior.pooled or np.isin(entry.cells.people.codes[rows], posterior.person).any():
        draws = partial(posterior.values, rng=rng)
        return HeldOut(from_draws(entry, rows, draws, pooled=posterior.pooled), trusted)
    predictions, sizes = for_newcomers(entry, posterior, rows, rng)
    return HeldOut(predictions, trusted and bool((sizes < 5).mean() <= 0.1))


def from_column(
    name: str, frame: pd.DataFrame, column: str, observed: Observed
) -> tuple[Model, pd.DataFrame]:
    """A column of ready predictions as a model, with the table that it reads.

    Probabilities stand as they are. Predicted numbers get a fitted noise level, and predicted
    options a fitted rate of random choices.
    """
    kind, answered = observed.kind, ~np.isnan(observed.codes)
    values = frame[tables.find_column(frame, column)]
    tables.refuse(values, values.isna() & answered, "Every response needs its prediction.")
    parameters: dict[str, Any] = {}
    if isinstance(kind, Categorical):
        try:
            predicted = kind.encode(values)
        except InputError as error:
            raise InputError(f"{error} A column of predictions must name one.") from None
        parameters["noise"] = Between(0, 1, shared=True)
    else:
        predicted = tables.numbers(frame, column).to_numpy()
        if isinstance(kind, Normal):
            error_size = np.sqrt(np.nanmean((observed.codes - predicted) ** 2))
            parameters["noise"] = Positive(typical=float(error_size) or 1.0, shared=True)
        else:
            outside = (predicted < 0) | (predicted > 1)
            tables.refuse(values, outside, "A predicted probability must be from 0 to 1.")
    table = frame.assign(_predicted=np.nan_to_num(predicted), _total=observed.totals)
    function = partial(_column_response, kind)
    model = Model(
        function, response=observed.column, parameters=parameters, name=name, independent=True
    )
    return model, table


def _column_response(kind: Response, trials: Any, noise: Any = None) -> Response:
    predicted = trials["_predicted"]
    if isinstance(kind, Categorical):
        count, noise = len(kind.labels), np.asarray(noise)[..., None]
        chosen = np.eye(count)[predicted.astype(int)]
        return Categorical((1 - noise) * chosen + noise / count, kind.labels)
    if isinstance(kind, Rating):
        return Rating(predicted, noise, kind.low, kind.high, step=kind.step)
    if isinstance(kind, Normal):
        return Normal(predicted, noise)
    if isinstance(kind, Binomial):
        return Binomial(predicted, trials["_total"])
    return type(kind)(predicted)  # type: ignore[call-arg]
