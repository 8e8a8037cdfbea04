"""The `adaptive` setting of the built-in tasks."""

import numpy as np
import pytest

from inducta import InputError, study
from inducta.study.problems import find_problems
from tests.study.helpers import Participant, make_study, served

THRESHOLD = """
from scipy.special import expit
from inducta import modeling

@modeling.model(response="yes", limit=modeling.Between(1, 100, typical=50, spread=25))
def below(trials, limit):
    return modeling.Bernoulli(expit(2 * (limit - trials["target"])))
"""


def test_ones_own_model_finds_a_threshold_by_bisection(tmp_path):
    (tmp_path / "model.py").write_text(THRESHOLD)
    settings = {"adaptive": "model.py", "examples": [[1]], "targets_per_set": 8}
    folder = make_study(tmp_path, "numbers", **settings)
    with served(folder) as client:
        for limit in (23.5, 71.5):
            person = Participant(client, folder).begin()
            trials = person.state["trials"]
            for position in range(8):
                assert person.do("resume")["trials"] == trials
                yes = trials[position]["stimulus"]["target"] < limit
                trials += person.respond(position, len(trials), yes=yes).json()["trials"]
            assert person.do("finish")["code"]
            targets = [trial["stimulus"]["target"] for trial in trials]
            assert targets[0] == pytest.approx(50, abs=3)
            assert {limit - 0.5, limit + 0.5} <= set(targets)
            assert len(set(targets)) == 8


def test_two_models_are_asked_where_they_disagree():
    settings = {"examples": [[3, 13, 53], [16, 23]], "targets_per_set": 3, "attention_checks": 1}
    design = study.make_design("numbers", adaptive=["tenenbaum", "classroom"], **settings)
    record = study.take_part(design, 1, lambda task, trial, history: {"yes": True})
    trials = study.tabulate(design, [record], simulated=True).trials
    assert trials["set"].tolist() == ["3 13 53"] * 3 + ["16 23"] * 3
    # One of them takes these examples for primes, and the other for numbers that end in 3.
    first = int(trials["target"][0])
    assert (first % 10 == 3) != all(first % factor for factor in range(2, first))


def test_sets_of_one_number_need_not_fill_the_pool():
    settings = {"set_size": 1, "max_number": 50, "targets_per_set": 2, "attention_checks": 0}
    design = study.make_design("numbers", adaptive=["tenenbaum", "classroom"], **settings)
    trials = study.take_part(design, 1, lambda task, trial, history: {"yes": True}).trials
    shown = [trial.stimulus["examples"][0] for trial in trials]
    assert shown[::2] == shown[1::2]
    assert len(set(shown)) == 8


def test_adaptive_pairs_of_functions_never_repeat_and_follow_the_answers():
    design = study.make_design("prediction", adaptive=["choice", "prediction"], trials=8, n=6)

    def pairs(respond):
        trials = study.take_part(design, 1, respond).trials
        return [str(trial.stimulus) for trial in trials if not trial.instruction]

    def answering(pick):
        def respond(task, trial, history):
            side = pick(
                "ab", key=lambda side: trial.hidden[side]["s"] - trial.hidden[side]["noise"]
            )
            return {"choice": side, "choice_ms": 1, "prediction": np.tanh(trial.answer[side])}

        return respond

    smooth, rough = pairs(answering(max)), pairs(answering(min))
    assert len(set(smooth)) == len(set(rough)) == 8
    assert smooth[0] == rough[0]
    assert smooth != rough


@pytest.mark.parametrize(
    ("adaptive", "message"),
    [
        ("clasroom", "Unknown model in adaptive 'clasroom'. Choose from: .*classroom"),
        ("absent.py", "no file"),
        ("empty.py", "defines no"),
        ("rating.py", "Unknown response of below 'rating'. Choose from: yes"),
    ],
)
def test_a_model_that_cannot_choose_is_named_before_serving(tmp_path, adaptive, message):
    (tmp_path / "empty.py").touch()
    (tmp_path / "rating.py").write_text(THRESHOLD.replace('"yes"', '"rating"'))
    with pytest.raises(InputError, match=message):
        find_problems(study.load_study(make_study(tmp_path, "numbers", adaptive=adaptive)))
