"""Five models of whether the right one of two values is chosen."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from inducta import modeling
from inducta.behavior.paradigm import Cells

MAIN, CONSTANT = "GP posterior", "constant rate"
_ATTENTION = modeling.Between(0, 1, typical=0.6)
_RESPONSE_SD = modeling.Between(0, 2, typical=0.3)  # Beyond that, a choice is a guess.


def _choose(attention: Any, margin: np.ndarray, variance: Any) -> modeling.Bernoulli:
    """Guess, or with probability `attention` pick the option nearer to a noisy estimate."""
    return modeling.Bernoulli(0.5 + attention * (ndtr(margin / np.sqrt(variance)) - 0.5))


def _model(name: str, **parameters: Any) -> Any:
    return modeling.model("correct", name=name, independent=True, **parameters)


@_model(MAIN, attention=_ATTENTION, response_sd=_RESPONSE_SD, variance_weight=modeling.Positive())
def _posterior(trials: Cells, attention: Any, response_sd: Any, variance_weight: Any) -> Any:
    """P(correct) = ½ + attention · (Φ(m / √(response_sd² + variance_weight · v)) − ½)."""
    variance = response_sd**2 + variance_weight * trials["relative_variance"]
    return _choose(attention, trials["margin"], variance)


@_model("posterior mean alone", attention=_ATTENTION, response_sd=_RESPONSE_SD)
def _mean(trials: Cells, attention: Any, response_sd: Any) -> Any:
    return _choose(attention, trials["margin"], response_sd**2)


@_model("posterior variance alone", intercept=modeling.Real(), slope=modeling.Real(spread=0.1))
def _variance(trials: Cells, intercept: Any, slope: Any) -> Any:
    return modeling.Bernoulli(ndtr(intercept + slope * np.log(trials["relative_variance"])))


@_model("nearest point", attention=_ATTENTION, response_sd=_RESPONSE_SD)
def _nearest(trials: Cells, attention: Any, response_sd: Any) -> Any:
    return _choose(attention, trials["nearest_margin"], response_sd**2)


@_model(CONSTANT, rate=modeling.Between(0, 1))
def _constant(trials: Cells, rate: Any) -> Any:
    return modeling.Bernoulli(rate)


MODELS = {model.name: model for model in (_posterior, _mean, _variance, _nearest, _constant)}
