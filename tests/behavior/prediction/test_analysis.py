import numpy as np
import pandas as pd
import pytest

from inducta import behavior
from inducta.functions import GP, Matern


def task(people=6, each=24):
    """A is always smoother and noisier, which on ten points makes it the more predictable."""
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 10)
    gps = {"a": GP(Matern(3), noise_variance=0.2), "b": GP(Matern(1))}
    trials, points = [], []
    for i in range(people * each):
        key = {"participant": i // each, "trial": i % each}
        target, choice = rng.uniform(-1, 11), "b" if i % each < 3 + i // each else "a"
        y = {side: gp.sample(x, rng=rng) for side, gp in gps.items()}
        points += [pd.DataFrame(key | {"function": side, "x": x, "y": y[side]}) for side in gps]
        kernel, noise = gps[choice].kernel, gps[choice].noise_variance
        weights = np.linalg.solve(kernel(x) + noise * np.eye(10), kernel(x, [target])[:, 0])
        mean, sd = weights @ y[choice], np.sqrt(1 - weights @ kernel(x, [target])[:, 0])
        response = {"choice": choice, "target": target, "prediction": mean, "sd": sd}
        trials.append(key | response | {"truth": mean + sd * rng.choice([-1, 1])})
    factors = {"a_n": 10, "a_s": 3, "a_noise": 0.2, "b_n": 10, "b_s": 1, "b_noise": 0.0}
    return pd.DataFrame(trials).assign(**factors), pd.concat(points)


TRIALS, POINTS = task()


def test_an_ideal_predictor_matches_the_model():
    found = behavior.analyze_predictions(TRIALS, POINTS)
    assert found.trials["model_mean"].to_numpy() == pytest.approx(TRIALS["prediction"].to_numpy())
    assert found.trials["model_sd"].to_numpy() == pytest.approx(TRIALS["sd"].to_numpy())
    share = (TRIALS["choice"] == "a").mean()
    assert found.tests["mean"].to_numpy() == pytest.approx([share, 1, 1])
    assert found.preferences["mean"].to_numpy() == pytest.approx([share, 1 - share, share])
    assert found.preferences["model"].tolist() == [1, 0, 1]
    assert found.regions["trials"]["inside"] == TRIALS["target"].between(0, 10).sum()
    assert found.regions["participants"].to_numpy() == pytest.approx(found.regions["expected"])
    assert [verdict.outcome for verdict in found.verdicts] == ["holds", "holds"]


def test_the_opposite_choices_and_errors_fail():
    swapped = {"a_s": 1, "a_noise": 0.0, "b_s": 3, "b_noise": 0.2}
    trials = TRIALS.assign(**swapped, prediction=TRIALS["truth"] + 1 - TRIALS["sd"])
    found = behavior.analyze_predictions(trials)
    assert [verdict.outcome for verdict in found.verdicts] == ["fails", "fails"]
    assert list(found.tests.index) == ["choice", "error"]


def test_equal_functions_are_no_choice():
    found = behavior.analyze_predictions(TRIALS.assign(b_s=3, b_noise=0.2))
    assert found.tests["participants"]["choice"] == 0
    assert "left out of the choices: 144" in repr(found)
