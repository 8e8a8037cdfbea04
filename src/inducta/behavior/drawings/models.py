"""Three learners as models of each drawn point, with values that can differ by person."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta.behavior.drawings.learners import LEARNERS, Sketch, with_curves
from inducta.behavior.paradigm import Cells
from inducta.modeling import Between, Model, Normal, Positive, Real

_HAND = {"jitter": Positive(typical=0.25, spread=0.08), "drift": Positive(typical=0.5, spread=0.2)}
_NOISE = Positive(typical=0.03, spread=0.03)
_GROWTH = Real(typical=0, spread=0.2)
_CYCLE = {
    "cycle": Positive(typical=0.3, spread=0.3),
    "period": Between(0.8, 1.25, typical=1, spread=0.02),
    "noise_variance": _NOISE,
    "growth": _GROWTH,
}


def _by_hand(trials: Cells, curve: Any, jitter: Any, drift: Any) -> Normal:
    """The curve, with an error of variance unit² · (jitter² + drift² · |beyond|)."""
    return Normal(curve, trials["unit"] * np.sqrt(jitter**2 + drift**2 * abs(trials["beyond"])))


def _curve(name: str, trials: Cells, growth: Any, **values: Any) -> np.ndarray:
    from inducta.behavior.drawings.interpolation import interpolate

    draw, axes = LEARNERS[name]
    table = trials["curves"][0].of(draw)
    mean = interpolate(table, list(axes.values()), [values[k] for k in axes], trials["place"])
    return mean + growth * (trials["unit"] * trials["beyond"])


def _eye_line(sketch: Sketch) -> np.ndarray:
    """The line, and the weight that it can get: r² inside the points, and fading outside."""
    line, r_squared = sketch.eye_line()
    return np.array([line, r_squared * np.exp(-10 * np.maximum(abs(sketch.at - 0.5) - 0.5, 0))])


def _smooth(trials: Cells, straightening: Any, jitter: Any, drift: Any, **kernel: Any) -> Normal:
    mean = _curve("smooth", trials, **kernel)
    line, weight = trials["curves"][0].of(_eye_line)[:, trials["place"]]
    return _by_hand(trials, mean + straightening * weight * (line - mean), jitter, drift)


def _structured(name: str, trials: Cells, jitter: Any, drift: Any, **kernel: Any) -> Normal:
    return _by_hand(trials, _curve(name, trials, **kernel), jitter, drift)


def _model(name: str, function: Any, **parameters: Any) -> Model:
    settings: dict[str, Any] = {"prepare": with_curves, "independent": True}
    return Model(function, response="drawn", name=name, parameters=parameters | _HAND, **settings)


MODELS = {
    "compositional": _model(
        "compositional",
        partial(_structured, "compositional"),
        trend=Positive(typical=0.3, spread=0.3),
        **_CYCLE,
    ),
    "spectral": _model(
        "spectral",
        partial(_structured, "spectral"),
        length_scale=Positive(typical=1, spread=0.4),
        **_CYCLE,
    ),
    "smooth": _model(
        "smooth",
        _smooth,
        length_scale=Positive(typical=0.5, spread=0.2),
        noise_variance=_NOISE,
        growth=_GROWTH,
        straightening=Between(0, 1, typical=0.3, spread=0.15),
    ),
}


def usable_models(trials: pd.DataFrame | None) -> dict[str, Model]:
    """The learners. If nobody draws outside the points, there is no drift or growth to fit."""
    if trials is not None and not _any_outside(trials):
        return {name: model.fix(drift=0, growth=0) for name, model in MODELS.items()}
    return MODELS


def _any_outside(trials: pd.DataFrame) -> bool:
    if "beyond" in trials:
        return bool(trials["beyond"].any())
    return any(
        at[0] < x[0] or at[-1] > x[-1] for at, x in zip(trials["at"], trials["x"], strict=True)
    )


def from_column(rows: pd.DataFrame, name: str) -> Model:
    """A column of ready predictions, with the same errors as the learners get."""

    def column(trials: Cells, jitter: Any, drift: Any) -> Normal:
        return _by_hand(trials, trials[name], jitter, drift)

    model = _model(name, column)
    return model if _any_outside(rows) else model.fix(drift=0)


def with_correlated_errors(model: Model) -> Model:
    """The model with errors that carry over from one step of a drawing to the next.

    Counting neighbouring points as independent would make each person's intervals too narrow.
    """
    parameters = {**model.parameters, "carry_over": Between(0, 0.99, typical=0.7, spread=0.1)}
    function = partial(_correlated, model)
    return replace(model, function=function, parameters=parameters, independent=False)


def _correlated(model: Model, trials: Cells, carry_over: Any, **values: Any) -> Normal:
    alone = model(trials, **values)
    assert isinstance(alone, Normal)
    share = carry_over * (np.diff(trials["drawing"], prepend=-1) == 0)
    errors = np.roll((trials["drawn"] - alone.centre) / alone.sd, 1, axis=-1)
    return Normal(alone.centre + share * errors * alone.sd, alone.sd * np.sqrt(1 - share**2))
