import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from inducta import InputError, modeling
from tests.modeling.examples import sticky, threshold

STIMULI = np.linspace(-3, 3, 13)
GRID = pd.DataFrame({"lapse": 0.02, "slope": 3.0, "bias": np.linspace(-2, 2, 41)})


def bits(p):
    return stats.bernoulli.entropy(p) / np.log(2)


def test_information_matches_the_sum_over_the_grid():
    def p(x):
        return 0.02 + 0.96 * expit(3 * (x - GRID[["bias"]].to_numpy()))

    history = {"x": [0.5, -0.123, 1.0], "yes": [1, 0, 1]}  # One trial is no candidate.
    weights = stats.bernoulli.pmf(history["yes"], p(np.array(history["x"]))).prod(axis=1)
    weights /= weights.sum()
    exact = bits(weights @ p(STIMULI)) - weights @ bits(p(STIMULI))
    adaptive = modeling.Adaptive(threshold, {"x": STIMULI}, values=GRID)
    assert adaptive.information(history) == pytest.approx(exact, abs=1e-4)
    assert adaptive.estimate(pd.DataFrame(history))["bias"] == pytest.approx(weights @ GRID["bias"])
    best, second = np.argsort(-exact)[:2]
    assert adaptive.choose(history) == best
    assert adaptive.choose(history, available=np.arange(13) != best) == second


def test_a_continuous_response_gives_nearly_the_normal_channels_capacity():
    @modeling.model(response="y", slope=modeling.Real(spread=1))
    def line(trials, slope):
        return modeling.Normal(slope * trials["x"], 1.0)

    x = np.array([0, 1, 2])
    found = modeling.Adaptive(line, {"x": x}).information([])
    assert found == pytest.approx(np.log2(1 + x**2) / 2, abs=0.05)


def test_the_trial_on_which_models_disagree_tells_them_apart():
    def reading(column):
        return modeling.Model(lambda trials: modeling.Bernoulli(trials[column]), response="yes")

    candidates = pd.DataFrame({"a": [0.5, 0.9, 0.9], "b": [0.5, 0.1, 0.8]})
    adaptive = modeling.Adaptive({k: reading(k) for k in "ab"}, candidates, about="model")
    assert adaptive.information([])[:2] == pytest.approx([0, 1 - bits(0.9)], abs=1e-5)
    assert adaptive.estimate(candidates[1:2].assign(yes=1)) == pytest.approx({"a": 0.9, "b": 0.1})


def test_a_learner_is_judged_after_its_history():
    values = pd.DataFrame({"stay": [0.5, 0.9]})
    adaptive = modeling.Adaptive(sticky, {"x": [0]}, values=values)
    history = [{"x": 0, "yes": 1}, {"x": 0, "yes": 1}]
    w = np.array([0.25, 0.81]) / 1.06
    exact = bits(w @ values["stay"]) - w @ bits(values["stay"])
    assert adaptive.information(history) == pytest.approx([exact], abs=1e-5)


def test_bad_settings_are_refused():
    with pytest.raises(InputError, match="at least two"):
        modeling.Adaptive(threshold, {"x": STIMULI}, about="model")
    with pytest.raises(InputError, match="nothing to learn"):
        modeling.Adaptive(threshold.pooled(), {"x": STIMULI})
    with pytest.raises(InputError, match="No candidate"):
        modeling.Adaptive(threshold, {"x": STIMULI}).choose([], available=STIMULI > 9)
