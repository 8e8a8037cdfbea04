"""A task of a user's own, with one model, gets every workflow."""

import pytest

from inducta import InputError, behavior, modeling, study, workflows

TASK = """
from pydantic import Field

from inducta import modeling
from inducta.study import Strict, Task, Trial


class Estimate(Strict):
    estimate: int = Field(ge=0, le=100)


class Dots(Task):
    columns = {"rate": "The mean number of dots", "estimate": "The number reported"}
    trials: int = 12

    def default_instructions(self):
        return "Estimate."

    def default_questions(self):
        return []

    def draw(self, rng):
        return [Trial({}, hidden={"rate": r}) for r in rng.choice([20, 40], self.trials).tolist()]

    def draw_check(self, previous, rng):
        return Trial({}, answer={"estimate": 0}, instruction="Answer 0.")

    def response_model(self):
        return Estimate

    def is_correct(self, trial, response):
        return abs(response["estimate"] - trial.hidden["rate"]) <= 3
"""
MODEL = """

@modeling.model(
    response="estimate",
    gain=modeling.Positive(typical=0.8, spread=0.1),
    noise=modeling.Positive(typical=4, spread=1),
)
def scaled(trials, gain, noise):
    return modeling.Normal(gain * trials["rate"], noise)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dots.py").write_text(TASK + MODEL)
    (tmp_path / "dots.js").write_text("export function trial() {}")


def test_it_is_simulated_analysed_fitted_and_planned(cli, tmp_path):
    assert cli("study", "new", "s", "--task", "dots.py").status == 0
    flags = ["--participants", 20, "--effect", "gain=0.6", "--json"]
    folder = cli("study", "simulate", "s", *flags).json()["folder"]
    found = cli("study", "analyze", folder, "--json").json()["results"]
    assert found["effects"][0]["estimate"] == pytest.approx(0.6 * 10, abs=0.8)
    gain, noise = found["models"]["fits"]["scaled"]["population"]
    assert (gain["estimate"], noise["estimate"]) == pytest.approx((0.6, 4), rel=0.15)
    assert "Estimate rises with rate" in (tmp_path / folder / "report/index.html").read_text(
        "utf-8"
    )

    table = tmp_path / "mine.csv"
    table.write_text((tmp_path / folder / "trials.csv").read_text().replace("participant", "id"))
    fit = cli("fit", "dots.py", table, "--by", "id", "--predictions", "rate", "--json").json()
    assert [row["model"] for row in fit["comparisons"]["estimate"]["scores"]] == ["scaled", "rate"]
    assert fit["simulated"]

    flags = ["--participants", 6, "--trials", 12, "--simulations", 20, "--json"]
    assert cli("study", "power", "s", *flags).json()["table"][0]["power"] == 1
    assert cli("study", "power", "s", *flags, "--account", "null").json()["table"][0]["power"] < 0.3


def test_simulated_participants_stop_at_a_criterion():
    design = study.make_design("dots.py", criterion={"correct": 2}, attention_checks=0, trials=30)
    data = workflows.simulate(design, participants=10, effects={"gain": 1}).data
    for _, own in data.trials.groupby("participant"):
        met = own["correct"].rolling(2).sum() == 2
        assert not met.iloc[:-1].any()
        assert met.iloc[-1] or len(own) == 30
    assert len(data.trials) < 200


def test_a_task_without_a_model_says_how_to_add_one(tmp_path):
    (tmp_path / "dots.py").write_text(TASK)
    with pytest.raises(InputError, match="no model of its responses"):
        workflows.simulate(study.make_design("dots.py"))


def test_a_model_of_ones_own_serves_a_built_in_task(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from inducta import modeling\n"
        "@modeling.model(response='rating', per_point=modeling.Real(typical=1, spread=0.1))\n"
        "def counting(trials, per_point):\n"
        "    return modeling.Rating(20 + per_point * trials['n'], 5)\n"
    )
    study.new_study("s")
    flags = ["--participants", 6, "--account", "mine.py", "--json"]
    folder = cli("study", "simulate", "s", *flags).json()["folder"]
    fit = cli("fit", "predictability", folder, "--model", "mine.py", "--json").json()
    assert fit["comparisons"]["rating"]["scores"][0]["model"] == "counting"
    assert fit["fits"]["counting"]["population"][0]["estimate"] == pytest.approx(1, abs=0.15)


def test_a_model_of_another_response_is_named():
    coin = modeling.Model(lambda trials: modeling.Bernoulli(0.5), response="yes", name="coin")
    with pytest.raises(InputError, match="explains yes, but the task's response is rating"):
        workflows.simulate(study.make_design("predictability"), participants=2, account=coin)


@pytest.mark.parametrize(
    "name", ["predictability", "prediction", "numbers", "categories", "dots.py"]
)
def test_every_paradigm_passes_the_checks(name):
    settings = {"sets": 3} if name == "numbers" else {"trials": 20}
    passed = workflows.check_paradigm(name, **settings)
    assert sum("check_model" in line for line in passed) == len(behavior.models(name))


def test_the_checks_catch_a_task_that_ignores_its_seed(tmp_path):
    unseeded = TASK.replace("rng.choice", "__import__('numpy').random.default_rng().choice")
    (tmp_path / "dots.py").write_text(unseeded + MODEL)
    with pytest.raises(InputError, match="fails a check: The same seed"):
        workflows.check_paradigm("dots.py")


DOORS = """
from typing import Literal

import numpy as np

from inducta import modeling
from inducta.study import Strict, Task, Trial

DOORS = ["red", "green", "blue"]


class Pick(Strict):
    door: Literal["red", "green", "blue"]


class Doors(Task):
    columns = {"stake": "What is at stake", "door": "The door chosen"}

    def default_instructions(self):
        return "Pick a door."

    def draw(self, rng):
        return [Trial({}, hidden={"stake": stake}) for stake in [1, 5] * 6]

    def draw_check(self, previous, rng):
        return Trial({}, answer={"door": "red"}, instruction="Pick red.")

    def response_model(self):
        return Pick


@modeling.model(response="door")
def rotating(trials):
    p, each = np.eye(3)[1], []
    for door in trials["door"]:
        each.append(p)
        p = np.eye(3)[(DOORS.index(door) + 1) % 3]
    return modeling.Categorical(np.stack(each), DOORS)
"""


def test_a_learner_of_three_labels_is_simulated_and_asks_for_an_outcome(tmp_path):
    (tmp_path / "doors.py").write_text(DOORS)
    (tmp_path / "doors.js").write_text("export function trial() { return []; }")
    folder = study.new_study(tmp_path / "doors", task=str(tmp_path / "doors.py")).folder
    cohort = workflows.simulate(folder, participants=2)
    assert cohort.data.trials["door"].tolist()[:4] == ["green", "blue", "red", "green"]
    assert "outcomes=" in str(workflows.analyze(cohort))
    with pytest.raises(InputError, match="outcomes="):
        workflows.power(folder, participants=4, simulations=2)
    with pytest.raises(InputError, match="add a column door"):
        behavior.models(tmp_path / "doors.py")["rotating"].simulate({"stake": [1, 5]})
