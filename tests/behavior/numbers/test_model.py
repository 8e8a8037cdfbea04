import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inducta import InputError, behavior
from inducta.behavior.numbers.equations import Design, Evaluation, flatten, groups
from inducta.behavior.numbers.hypotheses import cues, hypotheses, indicator
from inducta.behavior.numbers.similarity import similarities

SETS = [(7,), (16, 8), (1, 100, 33), (60, 52, 57, 55), (3, 6, 9, 12, 15, 40)]


def members(name):
    space = hypotheses()
    return (np.flatnonzero(space.members[space.names.index(name)]) + 1).tolist()


def test_concepts_hold_what_their_names_say():
    assert members("starts with 1") == [1, *range(10, 20), 100]
    assert members("digits add up to 3") == [3, 12, 21, 30]
    assert members("steps of 9 from 5") == list(range(5, 101, 9))
    assert members("odd, 20 to 30") == [21, 23, 25, 27, 29]
    assert members("1 and powers of 3") == [1, 3, 9, 27, 81]
    assert len(hypotheses().names) == len(hypotheses().family)


def test_similarities_mark_the_right_numbers():
    features = similarities(indicator([(14, 20)]))

    def marked(name):
        return (np.flatnonzero(features[name][0]) + 1).tolist()

    assert marked("digits reversed") == [2, 41]
    assert marked("sum of two examples") == [34]
    assert marked("continues a step") == [8, 26]
    assert marked("twice an example") == [28, 40]
    assert marked("between the examples") == list(range(14, 21))
    assert not similarities(indicator([(1, 100)]))["continues a step"].any()


def test_the_gradient_matches_finite_differences():
    rng, design = np.random.default_rng(0), Design.of(SETS)
    vector = flatten({k: rng.normal(g.mean, g.sd / 3) for k, g in groups().items()})
    dp = rng.normal(size=(len(SETS), 100))
    numeric = [
        np.vdot(dp, Evaluation(vector + step, design).p - Evaluation(vector - step, design).p)
        / 2e-6
        for step in 1e-6 * np.eye(len(vector))
    ]
    np.testing.assert_allclose(Evaluation(vector, design).gradient(dp), numeric, atol=1e-6)


def test_the_fast_model_matches_its_formula_spelled_out():
    model, space, shown = behavior.human_numbers(), hypotheses(), indicator([(16, 8, 2)])
    θ = model.parameters.set_index(["group", "part", "name"])["value"].to_dict()
    families = [space.families[f] for f in space.family]
    terms, z, doubts = cues(shown), 0.0, []
    for k in ("first learner", "second learner"):
        weights = [
            math.exp(θ["prior", k, f] + sum(θ["cue", k, c] * terms[c][0, h] for c in terms))
            / families.count(f)
            for h, f in enumerate(families)
        ]
        doubts.append(weights[space.names.index("any number")] / sum(weights))
        say = math.exp(θ["say", k, "log say"] + θ["say", k, "more examples"] * math.log2(3 / 2))
        for weight, f, held in zip(weights, families, space.members[:, 31], strict=True):
            z += say * weight / sum(weights) * math.exp(θ["confidence", "log factor", f]) * held
    for name, feature in similarities(shown).items():
        weight = (
            θ["similarity", "always", name] + doubts[0] * θ["similarity", "no rule found", name]
        )
        z += weight * np.broadcast_to(feature, (1, 100))[0, 31]
    floor, lapse = (math.exp(θ["response", "log odds", name]) for name in ("floor", "lapse"))
    expected = (floor + 1 / (1 + math.exp(-z))) / (1 + floor + lapse)
    assert model.p_yes([16, 8, 2], 32) == pytest.approx(expected, rel=1e-12)


@given(st.lists(st.integers(1, 100), min_size=1, max_size=100))
def test_answers_are_probabilities_whatever_the_order(examples):
    answers = behavior.human_numbers().observe(examples)
    assert ((answers.p_yes() > 0) & (answers.p_yes() < 1)).all()
    assert sum(row.posterior for row in answers.best(1000)) + answers.p_no_rule == pytest.approx(1)
    again = behavior.human_numbers().p_yes(examples[::-1] * 2)
    np.testing.assert_allclose(again, answers.p_yes())


@pytest.mark.parametrize(
    ("examples", "concept", "inside", "outside"),
    [([80, 10, 60, 30], "multiples of 10", 40, 41), ("63 23 43", "ends in 3", 73, 74)],
)
def test_the_shipped_model_finds_plain_rules(examples, concept, inside, outside):
    answers = behavior.human_numbers().observe(examples)
    assert answers.top(1)["name"].item() == concept
    assert answers.p_yes(inside) > 0.7 > 0.2 > answers.p_yes(outside)
    assert concept in repr(answers)


def test_reasons_name_only_what_is_true_of_the_target():
    answers = behavior.human_numbers().observe([16, 8, 2, 64])
    assert [row.name for row in answers.best(2)] == ["even", "1 and powers of 2"]
    assert f"{answers.p_no_rule:.0%} on there being none" in repr(answers)
    for target, p_yes, concept, resemblance in answers.reasons(range(1, 101)):
        assert p_yes == answers.p_yes(target)
        assert concept == (
            "even" if target % 2 == 0 else "1 and powers of 2" * (target == 1) or None
        )
        assert resemblance != "same last digit" or target % 10 in (6, 8, 2, 4)
    assert behavior.human_numbers().observe([60, 52, 57]).reasons(75)[0][2:] == (
        None,
        "digits reversed",
    )


@pytest.mark.parametrize("people", [0, [3, -1], [3, 2.5], [3, 3, 3]])
def test_simulate_refuses_impossible_numbers_of_people(people):
    with pytest.raises(InputError, match="people"):
        behavior.human_numbers().simulate({"set": ["2", "2"], "target": [4, 6]}, people=people)


def test_the_shipped_model_is_small_and_needs_only_numpy():
    assert len(behavior.human_numbers().parameters) <= 300
    code = (
        "import sys; from inducta import behavior; behavior.human_numbers().observe([16]).best();"
        "sys.exit(bool({'pandas', 'scipy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("examples", "cause"), [([], "at least one"), ([101], "101"), ("x", "'x'")]
)
def test_bad_examples_are_named(examples, cause):
    with pytest.raises(InputError, match=cause):
        behavior.human_numbers().p_yes(examples)


def test_predict_answers_row_by_row_however_sets_are_written():
    model = behavior.human_numbers()
    table = pd.DataFrame({"Set": ["16,8", [8, 16], 5, "{16; 8}"], "target": [4, 5, 10, 4]})
    expected = [*model.p_yes([16, 8], [4, 5]), model.p_yes([5], 10), model.p_yes([16, 8], 4)]
    np.testing.assert_allclose(model.predict(table), expected)


def test_a_saved_model_loads_and_another_version_is_refused(tmp_path):
    path, model = tmp_path / "model.json", behavior.human_numbers()
    model.save(path)
    np.testing.assert_array_equal(behavior.NumberModel.load(path).p_yes([3]), model.p_yes([3]))
    for text in (json.dumps(json.loads(path.read_text()) | {"version": 2}), "[]", "{"):
        path.write_text(text)
        with pytest.raises(InputError, match="not a number model"):
            behavior.NumberModel.load(path)
