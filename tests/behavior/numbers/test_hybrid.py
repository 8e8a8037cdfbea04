import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from benchmarks.people_simulated import questions
from inducta import behavior, concepts, modeling, workflows
from inducta.behavior.numbers import hybrid
from inducta.behavior.numbers.fitters import fit_hybrid

MODEL = behavior.models("numbers")["hybrid"]


def columns(examples, top=100):
    asked = pd.DataFrame({"set": examples, "target": range(1, top + 1), "max_number": top})
    return {name: column.to_numpy() for name, column in MODEL.prepared(asked).items()}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sets(st.integers(1, 60), min_size=1, max_size=4), st.sampled_from([60, 100, 200]))
def test_tenenbaums_learner_and_weak_sampling_are_special_cases(examples, top):
    game = concepts.number_game("tenenbaum", math_prior=0.3, max_number=top)
    trials = columns(" ".join(map(str, examples)), top)
    found = hybrid.p_member(trials, 0.3, 2 / 33, np.array([[1.0], [0.0]]))
    expected = [g.observe(examples).p_member() for g in (game, game.assuming(sampling="weak"))]
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_similarity_follows_its_formula():
    values = {name: parameter.typical for name, parameter in MODEL.parameters.items()}
    values |= {"slope": 0, "bias": -1, "digits": 2, "factors": 3, "caution": 0.5}
    # 36 ends as 16 does, shares a digit with one of the two, and has 4 and 12 in common with them.
    expected = expit(-1 + 2 * (1 + 0.5) / 2 + 3 * np.log(4 * 12) / 4 - 0.5 * np.log(2))
    assert hybrid.p_yes(columns("16 24"), **values)[35] == pytest.approx(expected)


def test_the_pooled_fit_finds_the_values_behind_exact_ratings():
    values = {"rule_prior": 0.4, "parity_prior": 0.2, "size_principle": 0.6, "slope": 4}
    values |= {"bias": -3, "digits": 0.3, "factors": 1.2, "caution": -0.2}
    trials = MODEL.prepared(questions(40))
    trials["rating"] = hybrid.p_yes({k: trials[k].to_numpy() for k in trials}, **values)
    assert fit_hybrid(trials)[0] == pytest.approx(values, abs=0.03)


def test_each_persons_values_are_recovered():
    asked = questions(30, targets=15)
    design = pd.concat([asked.assign(participant=i) for i in range(10)])
    model = MODEL.fix(rule_prior=0.8, parity_prior=0.75, size_principle=1, caution=0.4)
    found = modeling.recover(model, design, repeats=1, workers=1).parameters["correlation"]
    assert found.min() > 0.5


def test_a_fit_by_person_predicts_people_who_differ_better_than_a_pooled_one():
    asked = questions(4, targets=15)
    design = pd.concat([asked.assign(participant=i) for i in range(4)], ignore_index=True)
    trials = MODEL.simulate(design, spread={"bias": 2.5}, rng=1)
    found = workflows.fit("numbers", trials, by="participant", folds=2, workers=1).results
    scores = found.held_out.scores["log_likelihood"]
    assert scores["hybrid by person"] > scores["hybrid"] + 0.05
    assert len(found.fits["hybrid"].individuals) == 4 * 8
