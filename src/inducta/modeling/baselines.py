"""The model that ignores the trials, for any kind of response."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.errors import InputError
from inducta.modeling.data import Cells
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.models import Model
from inducta.modeling.parameters import Between, Parameter, Positive, Real
from inducta.modeling.prediction import OwnFit
from inducta.modeling.responses import Bernoulli, Binomial, Categorical, Normal, Rating, Response
from inducta.modeling.sampling import normalized


def constant(model: Model, table: pd.DataFrame) -> Model:
    """A rate, a preference among the options, or a mean and a standard deviation."""
    kind = _kind(model, table)[0]
    parameters: dict[str, Parameter] = {"rate": Between(0, 1)}
    if isinstance(kind, Categorical):
        parameters = {f"log_odds_{option}": Real() for option in kind.labels[1:]}
    elif isinstance(kind, Normal):
        responses = tables.numbers(table, model.response).dropna()
        if responses.empty:
            raise InputError(f"There are no responses in the column {model.response}.")
        sd = responses.std(ddof=0) or 1.0
        parameters = {
            "mean": Real(typical=responses.mean(), spread=sd / 2),
            "sd": Positive(typical=sd),
        }
    return Model(
        partial(_respond, kind),
        response=model.response,
        parameters=parameters,
        name="constant",
        prepare=partial(_with_totals, model) if isinstance(kind, Binomial) else None,
        independent=True,
    )


def _kind(model: Model, table: pd.DataFrame) -> tuple[Response, Any]:
    """A distribution as the model returns it, and each row's total."""
    frame = model.prepared(table)
    if model.function:
        likelihood = Likelihood(model, frame, Cells.of(frame, None, None))
        return likelihood.caller.example, likelihood.totals
    if response := OwnFit(model, frame, np.random.default_rng(0)).distribution(frame):
        return response, np.ravel(getattr(response, "total", 1))
    raise InputError(f"The model {model.name!r} has no function to tell its kind of response.")


def _with_totals(model: Model, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(_total=_kind(model, table)[1])


def _respond(kind: Response, trials: Any, **values: Any) -> Response:
    if isinstance(kind, Categorical):
        logits = np.stack(np.broadcast_arrays(0.0, *values.values()), axis=-1)
        return Categorical(normalized(logits), kind.labels)
    if isinstance(kind, Rating):
        return Rating(values["mean"], values["sd"], kind.low, kind.high, step=kind.step)
    if isinstance(kind, Normal):
        return Normal(values["mean"], values["sd"])
    if isinstance(kind, Binomial):
        return Binomial(values["rate"], trials["_total"])
    return Bernoulli(values["rate"])
