"""Conditions, blocks, criteria and adaptive trials, without a server."""

from collections import Counter
from itertools import pairwise

import pytest

from inducta import InputError, study
from tests.study.helpers import LEARN


def learn(**design):
    return study.make_design(LEARN, **design)


def tables(design, respond, people=1):
    records = [study.take_part(design, number, respond) for number in range(1, people + 1)]
    return study.tabulate(design, records, simulated=True)


def test_conditions_and_blocks_override_the_design(tmp_path):
    design = study.make_design(
        "predictability",
        trials=4,
        attention_checks=1,
        conditions={
            "clean": {"noise_variance": 0.0},
            "noisy": {"noise_variance": 0.2, "blocks": {"test": {"n": 7}}},
        },
        blocks=[{"name": "warm", "practice": True, "trials": 2, "n": 3}, {"name": "test", "n": 5}],
    )
    data = tables(design, lambda task, trial, history: {"rating": len(history)}, people=2)
    again = study.load_data(study.write_data(data, tmp_path / "out").folder)
    for trials in (data.trials, again.trials):
        cells = trials[["condition", "block", "practice", "noise", "n"]].value_counts()
        assert cells.to_dict() == {
            ("clean", "warm", True, 0, 3): 2,
            ("clean", "test", False, 0, 5): 4,
            ("noisy", "warm", True, 0.2, 3): 2,
            ("noisy", "test", False, 0.2, 7): 4,
        }
        assert trials["practice"].dtype == bool
    assert data.trials["rating"].tolist() == 2 * list(range(6))
    assert data.checks[["block", "passed"]].to_numpy().tolist() == [["test", True]] * 2
    assert again.design == design
    assert study.take_part(design, 2, lambda *_: {"rating": 1}).trials == design.trials_for(2)


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_counterbalanced_blocks_take_each_place_and_neighbour_equally(count):
    blocks = [{"name": "first", "practice": True}, *({"name": f"b{i}"} for i in range(count))]
    design = study.make_design("predictability", blocks=blocks, block_order="counterbalanced")
    orders = study.Schedule(design).orders
    assert {order[0] for order in orders} == {"first"}
    places = Counter(pair for order in orders for pair in enumerate(order[1:]))
    neighbours = Counter(pair for order in orders for pair in pairwise(order[1:]))
    assert (len(places), len(set(places.values()))) == (count**2, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (count * (count - 1), 1)


def test_a_block_ends_at_its_criterion_and_points_become_a_bonus():
    design = learn(
        attention_checks=0,
        criterion={"correct": 3, "of": 4},
        bonus={"per_point": 0.1, "maximum": 2.55},
        blocks=[{"name": "train"}, {"name": "test", "trials": 2, "criterion": False}],
    )
    script = [0, 1, 0, 0, 1, 0, 1, 1, 1, 0]

    def respond(task, trial, history):
        return {"guess": trial.answer["truth"] if script[len(history)] else 5}

    data = tables(design, respond)
    assert data.trials["block"].tolist() == ["train"] * 8 + ["test"] * 2
    assert data.trials["correct"].tolist() == script
    assert data.participants[["score", "bonus"]].to_numpy().tolist() == [[5 + 12, 1.7]]
    never = tables(design, lambda *_: {"guess": 5})
    assert (len(never.trials), never.participants["bonus"][0]) == (22, 0)
    assert design.procedure.bonus.amount(100) == 2.55


def test_adaptive_trials_see_the_responses_and_keep_their_checks():
    design = learn(staircase=True, trials=6)
    data = tables(design, lambda task, trial, history: {"guess": len(history)})
    assert data.trials["level"].tolist() == [0, 0, 1, 3, 6, 10]
    assert data.checks["passed"].tolist() == [True, True]
    assert not study.Schedule(design).is_fixed
    assert study.Schedule(learn()).is_fixed


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"conditions": {"a": {"noise": 1}}}, r"conditions\.a\.noise is not a setting"),
        ({"conditions": {"a b": {}}}, "conditions.a b: "),
        ({"conditions": {"a": {"blocks": {"x": {}}}}}, "blocks.x is not the table of a block"),
        ({"blocks": [{"name": "a", "trails": 3}]}, r"blocks\.a\.trails .* mean trials"),
        ({"blocks": [{"name": "a"}, {"name": "a"}]}, "two blocks are named 'a'"),
        ({"blocks": [{"name": "a", "practice": True}]}, "every block is practice"),
        ({"blocks": [{"trials": 3}]}, r"blocks \(item 1\)\.name is missing"),
        ({"block_order": "counterbalanced"}, "at least two"),
        ({"block_order": "latin"}, "Choose from: fixed, counterbalanced"),
        ({"blocks": [{"name": "a"}, {"name": "b"}], "block_order": [["a"]]}, "must list a, b"),
        ({"criterion": {"correct": 5}}, "no right answers"),
        ({"criterion": {"correct": 5, "of": 4}}, "criterion: 5 of 4"),
        ({"bonus": {"per_point": 1}}, "gives no points"),
    ],
)
def test_a_mistake_in_the_procedure_is_named(design, message):
    with pytest.raises(InputError, match=message):
        study.make_design("predictability", **design)
