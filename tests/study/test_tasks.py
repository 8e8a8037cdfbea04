import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from inducta import InputError, study
from inducta.behavior.function_task import balanced
from inducta.study.tasks import find_task, installed_paradigms
from tests.study.helpers import edit, make_study


def ordinary(design, participants):
    trials = (trial for number in range(participants) for trial in design.trials_for(number))
    return [trial for trial in trials if not trial.instruction]


@pytest.fixture(scope="module")
def paper():
    return ordinary(study.make_design("predictability"), 60)


def test_the_default_is_the_papers_design(paper):
    assert len(paper) == 60 * 50
    cells = Counter((t.hidden["s"], t.hidden["noise"], t.hidden["n"]) for t in paper)
    noises, sizes = (0, 0.05, 0.1, 0.15, 0.2), (10, 20, 30, 40, 50)
    assert set(cells) == {(s, noise, n) for s in (1, 2, 3) for noise in noises for n in sizes}
    assert stats.chisquare(list(cells.values())).pvalue > 0.001
    for trial in paper[:100]:
        assert trial.stimulus["x"] == pytest.approx(np.linspace(0, 10, trial.hidden["n"]))
    assert len({trial.stimulus["y"][0] for trial in paper}) == len(paper)


def test_a_study_gets_its_paradigms_task_without_loading_the_analysis():
    tasks = {name: task for name, e in installed_paradigms().items() if (task := e.load().task)}
    assert {name: find_task(name) for name in tasks} == tasks
    code = (
        f"import sys, inducta.study.tasks as t; [t.find_task(name) for name in {list(tasks)}]; "
        "print({'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def matern(order, x):
    r = np.sqrt(2 * order - 1) * np.abs(np.subtract.outer(x, x))
    return {1: 1, 2: 1 + r, 3: 1 + r + r**2 / 3}[order] * np.exp(-r)


def test_the_points_follow_the_stored_parameters(paper):
    """Whitened by the closed form of their covariance, they are standard normal."""
    white = []
    for trial in paper[:600]:
        x, y = trial.stimulus.values()
        covariance = matern(trial.hidden["s"], x) + trial.hidden["noise"] * np.eye(len(x))
        white += np.linalg.solve(np.linalg.cholesky(covariance), y).tolist()
    assert stats.kstest(white, "norm").pvalue > 0.001
    assert np.var(white) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("inputs", ["equidistant", "random", "directed"])
@pytest.mark.parametrize(
    "kernel", ["matern(order=1, variance=100)", "periodic(period=3) + linear()"]
)
def test_no_point_is_cut_off(kernel, inputs):
    design = study.make_design("predictability", kernel=kernel, inputs=inputs, n=12, trials=20)
    view = design.view()
    for trial in design.trials_for(1):
        for axis in "xy":
            assert len(trial.stimulus[axis]) == 12
            assert (
                view[axis][0]
                < min(trial.stimulus[axis])
                < max(trial.stimulus[axis])
                < view[axis][1]
            )
        assert np.allclose(np.diff(trial.stimulus["x"], 2), 0) == (inputs == "equidistant")


def test_a_function_that_overflows_is_drawn_again_and_not_clipped():
    peaks = [
        np.abs(trial.stimulus["y"]).max()
        for trial in ordinary(study.make_design("predictability", y_limit=3.3), 10)
    ]
    assert 3 < max(peaks) < 3.3
    assert len(set(peaks)) == len(peaks)


@pytest.mark.parametrize("task", ["predictability", "prediction", "numbers"])
def test_stimuli_depend_on_the_seed_and_the_participant_alone(task):
    trials = study.make_design(task, seed=7).trials_for(3)
    assert trials == study.make_design(task, seed=7).trials_for(3)
    assert trials != study.make_design(task, seed=7).trials_for(4)
    assert trials != study.make_design(task, seed=8).trials_for(3)


@given(trials=st.integers(1, 30), checks=st.integers(0, 20), number=st.integers(0, 1000))
def test_attention_checks_are_extra_and_never_first(trials, checks, number):
    design = study.make_design("predictability", trials=trials, attention_checks=checks)
    drawn = design.trials_for(number)
    assert (len(drawn), drawn[0].instruction) == (trials + checks, "")
    found = [trial for trial in drawn if trial.instruction]
    assert len(found) == checks
    for check in found:
        assert design.passes(check, {"rating": 0 if "left" in check.instruction else 100})
        assert not design.passes(check, {"rating": 50})


def test_the_truth_to_predict_belongs_to_the_function_shown():
    design = study.make_design("prediction", inputs=["equidistant", "random"], noise_variance=0.1)
    scores, regions = [], set()
    for trial in ordinary(design, 15):
        for side in "ab":
            x, y, target = trial.stimulus[side].values()
            regions.add((trial.hidden["region"], x[0] <= target <= x[-1]))
            assert -1 <= target <= 11
            k = matern(trial.hidden[side]["s"], [*x, target])
            weights = np.linalg.solve(k[:-1, :-1] + 0.1 * np.eye(len(x)), k[-1, :-1])
            scores.append((trial.answer[side] - weights @ y) / np.sqrt(1 - weights @ k[-1, :-1]))
    assert regions == {("inside", True), ("outside", False)}
    assert stats.kstest(scores, "norm").pvalue > 0.001


def test_everyone_judges_the_same_example_sets_in_blocks():
    design = study.make_design("numbers", seed=3, attention_checks=0)
    orders = []
    for number in (1, 2):
        trials = design.trials_for(number)
        blocks = [trials[start : start + 10] for start in range(0, 80, 10)]
        assert all(len({str(t.stimulus["examples"]) for t in block}) == 1 for block in blocks)
        assert all(len({t.stimulus["target"] for t in block}) == 10 for block in blocks)
        orders.append([block[0].stimulus["examples"] for block in blocks])
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1])
    assert sorted(map(len, orders[0])) == [1, 1, 2, 2, 3, 3, 4, 4]
    members = design.game.to_frame().set_index("name")["set"]
    assert all(set(t.stimulus["examples"]) <= set(members[t.hidden["concept"]]) for t in trials)


def test_a_researcher_can_fix_examples_and_targets():
    settings = {"examples": [[16, 8, 2, 64]], "targets": [4, 87], "targets_per_set": 2}
    answers = {
        trial.stimulus["target"]: trial.answer["p_member"]
        for trial in ordinary(study.make_design("numbers", **settings), 1)
    }
    assert answers == pytest.approx({4: 1, 87: 0}, abs=0.001)


@given(
    sizes=st.lists(st.integers(1, 6), min_size=1, max_size=4),
    count=st.integers(1, 200),
    seed=st.integers(0, 99),
)
def test_balanced_levels_and_their_combinations_differ_by_at_most_one(sizes, count, seed):
    rows = balanced(sizes, count, np.random.default_rng(seed))
    cells = np.ravel_multi_index(rows.T, sizes)
    for values, size in [*zip(rows.T, sizes, strict=True), (cells, np.prod(sizes))]:
        assert np.ptp(np.bincount(values, minlength=size)) <= 1


def test_only_the_listed_factors_are_balanced():
    design = study.make_design("prediction", trials=30, balance=["kernel", "region"])
    noises = set()
    for number in (1, 2):
        trials = [trial.hidden for trial in design.trials_for(number) if not trial.instruction]
        assert set(Counter((t["a"]["s"], t["region"]) for t in trials).values()) == {5}
        assert set(Counter(t["b"]["s"] for t in trials).values()) == {10}
        noises |= set(Counter(t["a"]["noise"] for t in trials).values())
    assert len(noises) > 1
    with pytest.raises(InputError, match="Choose from: kernel, n, noise_variance, inputs"):
        study.make_design("predictability", balance=["noise"])


def test_all_conditions_share_their_axes():
    conditions = {"clean": {"noise_variance": 0.0}, "noisy": {"noise_variance": 2.0}}
    tasks = study.Schedule(study.make_design("predictability", conditions=conditions)).tasks
    assert [task.view()["y"] for task in tasks] == [[-7, 7]] * 2


@pytest.mark.parametrize("kernel", ["matern(order=3)", "periodic(period=3) + linear()"])
def test_feedback_shows_the_function_that_the_points_came_from(kernel):
    design = study.make_design(
        "predictability", kernel=kernel, noise_variance=0.0, n=11, trials=3, feedback=True
    )
    for trial in ordinary(design, 1):
        curve = design.reveal(trial, {"rating": 1})
        on_curve = np.interp(trial.stimulus["x"], curve["x"], curve["y"])
        assert on_curve == pytest.approx(trial.stimulus["y"], abs=0.01)


def test_a_closer_prediction_wins_more_points():
    design = study.make_design("prediction", y_limit=4.0, trials=1)
    trial = study.Trial({}, answer={"a": 1.0, "b": -3.0})
    guesses = [1, 1.3, 0.2, 2, -3]
    points = [design.reward(trial, {"choice": "a", "prediction": guess}) for guess in guesses]
    assert points == [10, 9, 4, 0, 0]


def test_no_target_is_one_of_the_examples_unless_all_are_needed():
    trials = ordinary(study.make_design("numbers"), 5)
    assert not any(t.stimulus["target"] in t.stimulus["examples"] for t in trials)
    every = study.make_design("numbers", examples=[[16]], targets=[4, 16], targets_per_set=2)
    assert {t.stimulus["target"] for t in ordinary(every, 1)} == {4, 16}


ANIMALS = """
domain = ["dog", "cat", "polar bear", "trout", "shark", "sparrow"]
[families.kinds.concepts]
mammals = ["dog", "cat", "polar bear"]
fish = ["trout", "shark"]
"""


def test_concepts_come_from_ones_own_file(tmp_path):
    (tmp_path / "animals.toml").write_text(ANIMALS)
    settings = {"model": "animals.toml", "sets": 3, "set_size": 2, "targets_per_set": 4}
    folder = make_study(tmp_path, "numbers", feedback=True, **settings)
    design = study.load_study(folder).design
    record = study.take_part(design, 1, lambda *_: {"yes": True})
    data = study.tabulate(design, [record], simulated=True)
    kinds = {"mammals": {"dog", "cat", "polar bear"}, "fish": {"trout", "shark"}}
    assert len(data.trials) == 12
    for row in data.trials.itertuples():
        assert set(row.set.split("; ")) <= kinds[row.concept]
        assert row.correct == row.p_member == (row.target in kinds[row.concept])
    assert "words" in design.default_instructions()
    assert study.load_data(study.write_data(data, folder / "out").folder).design == design
    with pytest.raises(InputError, match="no further set of 2"):
        study.load_study(edit(folder, sets=5)).design.trials_for(1)
    with pytest.raises(InputError, match=r"absent\.toml is missing"):
        study.load_study(edit(folder, model="absent.toml"))
