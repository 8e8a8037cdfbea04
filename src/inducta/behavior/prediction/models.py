"""A learner who knows each function's kernel and noise: its choice, and its prediction."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from inducta import modeling
from inducta.behavior.displays import Displays, per_trial
from inducta.behavior.paradigm import Cells

SIDES = ("a", "b")


def with_errors(trials: pd.DataFrame) -> pd.DataFrame:
    """Add `a_error` and `b_error` by Eq. 6, and the signal's standard deviation, `unit`."""
    a, b = (per_trial(trials, _errors, f"{side}_") for side in SIDES)
    unit = np.sqrt((a["variance"] + b["variance"]) / 2)
    return trials.assign(a_error=a["error"], b_error=b["error"], unit=unit)


def with_forecasts(trials: pd.DataFrame) -> pd.DataFrame:
    """Add the errors, and each function's `mean`, `sd` and `prior` variance at the `target`."""
    trials = with_errors(trials)
    for side in SIDES:
        displays = Displays.of(trials, f"{side}_")
        forecast = displays.forecast(trials["target"].to_numpy(float))
        trials = trials.assign(**{f"{side}_{name}": values for name, values in forecast.items()})
    return trials


def chosen(trials: Cells, name: str) -> np.ndarray:
    """The column `name` of the function that was chosen."""
    a, b = (np.asarray(trials[f"{side}_{name}"]) for side in SIDES)
    return np.where(np.asarray(trials["choice"]) == "a", a, b)


def redraw(trials: Cells, rng: np.random.Generator) -> Cells:
    """Fresh functions at the same inputs, since the chance patterns of a pool are no effects."""
    fresh = {}
    for side in SIDES:
        sd, prior = (np.asarray(trials[f"{side}_{name}"]) for name in ("sd", "prior"))
        mean = fresh[f"{side}_mean"] = rng.normal(0, np.sqrt((prior - sd**2).clip(0)))
        fresh[f"{side}_truth"] = rng.normal(mean, sd)
    return fresh


def _errors(displays: Displays) -> dict[str, np.ndarray]:
    return {"error": displays.eq6, "variance": np.full(len(displays), displays.signal_variance)}


@modeling.model(
    response="choice",
    prepare=with_errors,
    independent=True,
    sensitivity=modeling.Real(typical=10, spread=5),
    side_bias=modeling.Real(spread=0.2),
)
def choice(trials: Cells, sensitivity: Any, side_bias: Any) -> modeling.Categorical:
    """The log odds of a are side_bias + sensitivity · (√E_b − √E_a), in the signal's units."""
    advantage = (np.sqrt(trials["b_error"]) - np.sqrt(trials["a_error"])) / trials["unit"]
    p = expit(side_bias + sensitivity * advantage)
    return modeling.Categorical(np.stack([p, 1 - p], axis=-1), SIDES)


@modeling.model(
    response="prediction",
    prepare=with_forecasts,
    independent=True,
    weight=modeling.Real(typical=1, spread=0.1),
    noise=modeling.Positive(typical=0.3, spread=0.18),
)
def prediction(trials: Cells, weight: Any, noise: Any) -> modeling.Normal:
    """weight · the posterior mean, plus noise in the signal's units."""
    return modeling.Normal(weight * chosen(trials, "mean"), noise * trials["unit"])


def usable_models(trials: pd.DataFrame | None) -> dict[str, modeling.Model]:
    """Both, unless the points shown are unknown."""
    if trials is None or "a_y" in trials:
        return {"choice": choice, "prediction": prediction}
    return {"choice": choice}
