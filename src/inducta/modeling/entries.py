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
from inducta.modeling.data import Cells
from inducta.modeling.fitting import as_fitted
from inducta.modeling.inference import best_values, infer
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.models import Model
from inducta.modeling.parameters import Between, Positive
from inducta.modeling.prediction import OwnFit, Predictions, for_newcomers, from_draws
from inducta.modeling.responses import (
    Bernoulli,
    Binomial,
    Categorical,
    Normal,
    Rating,
    Response,
    yes_or_no,
)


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
    """An entry's predictions of one fold, and any reason not to trust them."""

    predictions: Predictions
    fault: str = ""


def bind(
    named: dict[str, Any],
    table: pd.DataFrame,
    cells: Cells,
    by: str | None,
    response: str | None,
    total: str | None,
) -> tuple[dict[str, Any], Observed]:
    """Bind each entry to its table, preparing that once for all the models that share the step."""
    models = {name: model for name, model in named.items() if isinstance(model, Model)}
    asked = [model.response for model in models.values()] + ([response] if response else [])
    columns = sorted({tables.find_column(table, name) for name in asked})
    if not columns:
        raise InputError("Name the column of responses, with response=.")
    if len(columns) > 1:
        raise InputError(f"The models explain different columns: {', '.join(columns)}.")
    prepared: dict[Any, pd.DataFrame] = {}
    entries: dict[str, Any] = {}
    for name, model in models.items():
        if model.prepare not in prepared:
            prepared[model.prepare] = model.prepared(table)
        frame = prepared[model.prepare]
        if model.fitter:
            entries[name] = (model, frame)
        else:
            entries[name] = Likelihood(as_fitted(model, cells, by), frame, cells)
    bound = [entry for entry in entries.values() if isinstance(entry, Likelihood)]
    if len({_measure(entry.caller.example) for entry in bound}) > 1:
        raise InputError(
            "Some models give probabilities and others densities, or densities on other scales, "
            "so their scores cannot be compared. Give them all one kind of response."
        )
    observed = _observed(table, columns[0], total, list(entries.values()))
    if not observed.totals.any():
        raise InputError(f"There are no responses in the column {columns[0]}.")
    for name in (name for name in named if name not in models):
        entries[name] = Likelihood(*from_column(name, table, named[name], observed), cells)
    return entries, observed


def _measure(kind: Response) -> Any:
    """What scores are relative to: nothing for probabilities, and the scale for densities."""
    if not isinstance(kind, Normal) or getattr(kind, "step", None):
        return None
    return getattr(kind, "low", None), getattr(kind, "high", None)


def _observed(table: pd.DataFrame, column: str, total: str | None, entries: list[Any]) -> Observed:
    """The responses, of the kind that a model's function, the column or else a fitter tells."""
    for entry in entries:
        if isinstance(entry, Likelihood):
            codes = np.where(entry.answered, entry.codes, np.nan)
            return Observed(column, entry.caller.example, codes, entry.totals * entry.answered)
    kind: Response = Normal(0, 1)
    if total:
        kind = Binomial(0.5, tables.filled(table, total))
    elif np.isin(yes_or_no(table[column].dropna()), [0, 1]).all():
        kind = Bernoulli(0.5)
    else:
        fits = (
            OwnFit(m, frame, np.random.default_rng(0)).distribution(frame) for m, frame in entries
        )
        kind = next(filter(None, fits), kind)
    codes = kind.encode(table[column])
    return Observed(column, kind, codes, ~np.isnan(codes) * np.ravel(getattr(kind, "total", 1.0)))


def held_out(
    entry: Likelihood | tuple[Model, pd.DataFrame], test: np.ndarray, rng: np.random.Generator
) -> HeldOut:
    """Fit an entry to the rows outside the mask `test`, and predict those inside."""
    if not isinstance(entry, Likelihood):
        model, frame = entry
        fitted = OwnFit(model, frame[~test], rng)
        return HeldOut(fitted.predictions(frame[test]))
    rows = np.flatnonzero(test)
    if not entry.model.parameters:
        return HeldOut(from_draws(entry, rows, lambda *_: np.zeros((1, 0)), pooled=True))
    if (best := best_values(entry, rng, ~test)) is not None:
        return HeldOut(from_draws(entry, rows, lambda _, level: best[level, None], pooled=True))
    posterior = infer(entry, rng, rows=~test, wanted=70, intervals=False)
    fault = "".join(estimates.faults(dataclasses.replace(posterior, rival_modes=False)))
    if posterior.pooled or np.isin(entry.cells.people.codes[rows], posterior.person).any():
        draws = partial(posterior.values, rng=rng)
        return HeldOut(from_draws(entry, rows, draws, pooled=posterior.pooled), fault)
    predictions, sizes = for_newcomers(entry, posterior, rows, rng)
    if (sizes < 5).mean() > 0.1 and not fault:
        fault = estimates.poorly_sampled(" for some held-out participants")
    return HeldOut(predictions, fault)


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
    return Bernoulli(predicted)
