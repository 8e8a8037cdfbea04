"""Small models and designs that the tests share."""

import numpy as np
import pandas as pd
from scipy.special import expit

from inducta import modeling


@modeling.model(
    response="yes",
    lapse=modeling.Between(0, 0.5, typical=0.05),
    slope=modeling.Positive(typical=2),
    bias=modeling.Real(),
)
def threshold(trials, lapse, slope, bias):
    return modeling.Bernoulli(lapse + (1 - 2 * lapse) * expit(slope * (trials["x"] - bias)))


@modeling.model(response="y", level=modeling.Real())
def level(trials, level):
    return modeling.Normal(level, 1.0)


@modeling.model(response="yes", stay=modeling.Between(0, 1, typical=0.8))
def sticky(trials, stay):
    previous = np.concatenate([[1], trials["yes"][:-1]])
    return modeling.Bernoulli(np.where(previous == 1, stay, 1 - stay))


def design(people, trials, seed=0):
    x = np.random.default_rng(seed).uniform(-3, 3, people * trials)
    return pd.DataFrame({"participant": np.repeat(np.arange(people), trials), "x": x})
