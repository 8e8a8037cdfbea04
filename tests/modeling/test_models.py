import math

import numpy as np
import pandas as pd
import pytest

from inducta import InputError, modeling
from tests.modeling.examples import design, level, sticky, threshold

RATE = {"rate": modeling.Between(0, 1)}


def coin(function, **options):
    return modeling.Model(function, response="yes", parameters=RATE, name="coin", **options)


@pytest.mark.parametrize("name", ["lapse", "slope", "bias"])
def test_people_have_the_asked_median_and_spread(name):
    drawn = threshold.draw(design(20_000, 1), values={name: 0.2}, spread={name: 0.07}, rng=0)[name]
    assert (drawn.median(), drawn.std()) == pytest.approx((0.2, 0.07), rel=0.03)


def test_values_differ_by_condition_and_within_people():
    trials = design(4000, 2).assign(side=["a", "b"] * 4000)
    settings = {"values": {"level": {"a": 0, "b": 3}}, "within": {"level": 0.5}}
    drawn = level.draw(trials, condition="side", rng=0, **settings)
    effect = np.diff(drawn["level"].to_numpy().reshape(-1, 2))
    assert (effect.mean(), effect.std()) == pytest.approx((3, 0.5 * math.sqrt(2)), rel=0.04)


def test_a_learner_sees_its_own_simulated_responses():
    trials = design(1, 3000).assign(yes=0)
    data = sticky.simulate(trials, values={"stay": 0.9}, spread={"stay": 0}, rng=0)
    assert (data["yes"].diff() == 0).mean() == pytest.approx(0.9, abs=0.02)
    assert data["simulated"].all()


def test_a_learner_may_look_its_labels_up():
    @modeling.model(response="pick")
    def alternate(trials):
        p, last = np.zeros((len(trials["x"]), 2)), 1
        for t, pick in enumerate(trials["pick"]):
            p[t, 1 - last], last = 1, {"left": 0, "right": 1}[pick]
        return modeling.Categorical(p, ["left", "right"])

    assert alternate.simulate(design(1, 4))["pick"].tolist() == ["left", "right"] * 2


def test_given_responses_are_kept():
    data = sticky.simulate({"yes": [0, None, 1, None]}, values={"stay": 1}, keep=True)
    assert data["yes"].tolist() == [0, 0, 1, 1]


def test_a_simulator_gives_each_person_their_own_values_and_the_given_columns():
    trials = design(6, 5).sample(frac=1, random_state=0)
    values = pd.DataFrame({"participant": range(6), "lapse": 0, "slope": 1e6, "bias": range(6)})
    respond = threshold.simulator(trials, values=values)
    assert respond(0).tolist() == (trials["x"] > trials["participant"]).tolist()
    assert respond(0, {"x": np.full(30, 2.5)}).tolist() == (trials["participant"] < 3).tolist()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda trials, rate: modeling.Bernoulli(rate + 5 * (trials["participant"] == 2)),
            "participant 2 with rate=.*probability is 5",
        ),
        (
            lambda trials, rate: modeling.Bernoulli(np.sqrt(0.8 - rate)),
            r"participant 0 with rate=0\.[89].*NaN",
        ),
        (lambda trials, rate: 1 / 0, "participant 0 with rate=.*ZeroDivisionError.*test_models.py"),
        (lambda trials, rate: rate, "must return modeling.Bernoulli"),
        (lambda trials, rate: modeling.Bernoulli(np.full(7, 0.5)), r"shape \(7,\)"),
        (lambda trials, rate: modeling.Bernoulli(trials["size"]), "no column 'size'"),
        (lambda trials, rate: modeling.Bernoulli(rate * trials["yes"]), "that same trial"),
    ],
)
def test_a_fault_names_the_model_the_participant_and_the_values(function, message):
    with pytest.raises(InputError, match=f"'coin'.*{message}"):
        modeling.fit(coin(function), threshold.simulate(design(3, 10), rng=0))


def test_the_checks_pass_good_models():
    assert "Its trials are independent." in modeling.check_model(threshold, design(3, 10))
    assert "Its trials are independent." not in modeling.check_model(sticky, design(3, 10))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (coin(lambda trials, rate: modeling.Bernoulli(0.5)), "ignores rate"),
        (
            coin(
                lambda trials, rate: modeling.Bernoulli(rate / np.arange(1, len(trials["x"]) + 1)),
                independent=True,
            ),
            "declared independent",
        ),
        (
            coin(
                lambda trials, rate: modeling.Bernoulli(rate),
                prepare=lambda f: f.assign(z=f["yes"]),
            ),
            "prepares z",
        ),
        (
            coin(lambda trials, rate: modeling.Bernoulli(rate * np.random.default_rng().random())),
            "called again",
        ),
    ],
)
def test_the_checks_find_faults(model, message):
    with pytest.raises(InputError, match=message):
        modeling.check_model(model, threshold.simulate(design(3, 10), rng=0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: modeling.Between(1, 0), "low below high"),
        (lambda: modeling.Between(0, 1, spread=0.9), "does not fit"),
        (lambda: modeling.Positive(typical=0), "above 0"),
        (lambda: modeling.model("yes", rate=0.5)(print), "must be modeling.Between"),
        (lambda: threshold.simulate(design(2, 2), values={"slop": 1}), "Unknown parameter 'slop'"),
        (lambda: threshold.simulate(design(2, 2), values={"bias": {"a": 1}}), "condition="),
        (lambda: modeling.fit(print, design(2, 2)), "not a model"),
        (lambda: modeling.fit(threshold, design(2, 2)), "no column 'yes'"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
