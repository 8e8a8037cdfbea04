from collections import Counter
from itertools import permutations, product

import pytest

from inducta import InputError, study
from tests.behavior.categories.test_models import TYPES


def design(**settings):
    return study.make_design("categories", **{"attention_checks": 0, **settings})


def labelling(trials):
    """The category of each object, in the order 000, 001, …"""
    pairs = {tuple(t.hidden[f] for f in ("f1", "f2", "f3")): t.answer["category"] for t in trials}
    return [pairs[item] for item in product([0, 1], repeat=3)]


@pytest.mark.parametrize("kind", range(1, 7))
def test_shepards_types(kind):
    for rule in (kind, ["I", "II", "III", "iv", "V", "VI"][kind - 1]):
        trials = design(rule=rule, counterbalance=False).trials_for(1)
        assert "".join(map(str, labelling(trials))) == TYPES[kind - 1]


def test_an_own_rule_on_four_features():
    features = ["frame", "size", "fill", "shape"]
    trials = design(
        rule="F1 and not (f2 or f4)", features=features, counterbalance=False
    ).trials_for(1)
    assert len({str(t.stimulus) for t in trials}) == 16
    for t in trials:
        look = t.stimulus["frame"], t.stimulus["size"], t.stimulus["shape"]
        assert t.answer["category"] == (look == ("framed", "small", "circle"))


def test_every_round_shows_each_object_twice():
    trials = design(trials=40, objects=["000", "011", "101", "111"]).trials_for(3)
    for start in range(0, 40, 8):
        assert list(Counter(str(t.hidden) for t in trials[start : start + 8]).values()) == [2] * 4


def test_features_values_and_labels_are_counterbalanced():
    task = design(rule=1)
    people = [task.assignment(number) for number in range(1, 13)]
    orders = Counter(tuple(name for name, _ in person.values) for person in people)
    assert orders == dict.fromkeys(permutations(["shape", "fill", "size"]), 2)
    assert sum(person.swapped for person in people) == 6
    for number, person in enumerate(people, start=1):
        name, values = person.values[0]
        for trial in task.trials_for(number)[:16]:
            assert trial.answer["category"] == values.index(trial.stimulus[name]) ^ person.swapped


def test_each_condition_is_counterbalanced_by_itself():
    task = design(conditions={"easy": {"rule": 1}, "hard": {"rule": 6}}, trials=1)
    mappings = [task.trials_for(number)[0].hidden["mapping"] for number in range(1, 25)]
    for own in (mappings[::2], mappings[1::2]):
        for word in ("rule=A", "=filled", "=large", "=circle"):
            assert sum(word in mapping for mapping in own) == 6
        assert sum("f1=small" in mapping or "f1=large" in mapping for mapping in own) == 4


def test_a_problem_keeps_its_mapping_across_blocks_and_practice_has_other_shapes():
    blocks = [{"name": "practice", "practice": True}, {"name": "learn"}]
    task = design(blocks=[*blocks, {"name": "test", "feedback": False, "trials": 16}])
    for number in range(1, 9):
        seen = {name: set() for name in ("practice", "learn", "test")}
        for trial in task.trials_for(number):
            seen[trial.block].add((*trial.stimulus.values(), trial.answer["category"]))
        assert seen["learn"] == seen["test"]
        assert not {look[0] for look in seen["practice"]} & {"circle", "triangle"}


def test_the_criterion_ends_the_block_and_the_table_is_what_the_models_read():
    def respond(task, trial, history):
        return {"response": trial.answer["category"] ^ (len(history) < 5)}

    task = design(attention_checks=2)
    trials = study.tabulate(task, [study.take_part(task, 1, respond)], simulated=True).trials
    assert trials["correct"].tolist() == [0] * 5 + [1] * 16
    assert {"problem", "f1", "f2", "f3", "category", "response", "feedback"} <= set(trials)
    assert "f4" not in trials


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": 7}, "types are 1 to 6"),
        ({"rule": "f1 and f4"}, "'f4'. The features are f1, f2, f3"),
        ({"rule": "f1 or not f1"}, "one category"),
        ({"rule": 6, "features": ["fill", "size"]}, "The features are f1, f2"),
        ({"features": ["fill", "fill"]}, "twice"),
        ({"features": ["fill", "colour"]}, "features"),
        ({"objects": ["01"]}, "3 digits"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        design(**settings)
