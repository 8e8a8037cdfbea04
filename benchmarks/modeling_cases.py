"""Models with known populations, on which fits are timed and checked."""

import numpy as np
import pandas as pd
from scipy.special import expit

from inducta import modeling
from inducta.modeling import Between, Positive, Real


@modeling.model(
    response="y", lapse=Between(0, 0.5, typical=0.05), slope=Positive(typical=2), bias=Real()
)
def threshold(trials, lapse, slope, bias):
    return modeling.Bernoulli(lapse + (1 - 2 * lapse) * expit(slope * (trials["x"] - bias)))


@modeling.model(
    response="y", rate=Between(0, 1, typical=0.3), gain=Positive(typical=4), bias=Real()
)
def learner(trials, rate, gain, bias):
    """Two arms, whose values follow the delta rule."""
    values = [np.zeros(len(rate)), np.zeros(len(rate))]
    lead, rate = np.empty((len(trials["y"]), len(rate))), rate[:, 0]
    rewards = np.where(trials["y"], trials["right"], trials["left"])
    for t, (arm, reward) in enumerate(zip(trials["y"].tolist(), rewards.tolist(), strict=True)):
        np.subtract(values[1], values[0], out=lead[t])
        values[arm] += rate * (reward - values[arm])
    return modeling.Bernoulli(expit(gain * lead.T + bias))


@modeling.model(response="y", gain=Real(typical=1), decay=Positive(), sd=Positive(typical=0.5))
def forgetting(trials, gain, decay, sd):
    return modeling.Normal(gain * np.exp(-decay * abs(trials["x"])), sd)


@modeling.model(
    response="y",
    lapse=Between(0, 0.5, typical=0.05),
    slope=Positive(typical=2),
    bias=Real(),
    left=Real(),
    right=Real(),
    power=Positive(),
)
def cues(trials, lapse, slope, bias, left, right, power):
    evidence = slope * np.sign(trials["x"]) * abs(trials["x"]) ** power
    drive = evidence + bias + left * (2 * trials["left"] - 1) + right * (2 * trials["right"] - 1)
    return modeling.Bernoulli(lapse + (1 - 2 * lapse) * expit(drive))


# The true medians are not the declared typical values, which would flatter the prior.
TRUTH = {
    threshold: {"lapse": 0.08, "slope": 3.0, "bias": 0.3},
    learner: {"rate": 0.4, "gain": 3.0, "bias": -0.2},
    forgetting: {"gain": 1.5, "decay": 0.7, "sd": 0.35},
    cues: {"lapse": 0.04, "slope": 1.5, "bias": 0.3, "left": 0.6, "right": -0.4, "power": 0.8},
}


def cohort(model, people: int, trials: int, seed: int, spread=None):
    """Simulated trials, and each person's true values in long form."""
    rng, rows = np.random.default_rng(seed), people * trials
    chance = np.where(np.arange(rows) % trials // 25 % 2, 0.25, 0.75)
    design = pd.DataFrame(
        {
            "participant": np.arange(rows) // trials,
            "x": rng.uniform(-3, 3, rows),
            "left": (rng.random(rows) < chance).astype(float),
            "right": (rng.random(rows) > chance).astype(float),
        }
    )
    values = model.draw(design, values=TRUTH[model], spread=spread, rng=rng)
    truth = values.melt("participant", var_name="parameter", value_name="true")
    return model.simulate(design, values=values, rng=rng), truth
