import numpy as np
import pytest
from scipy import stats

from inducta import InputError, study, workflows
from tests.workflows.samples import cohort

GROUPS = {"plain": {}, "cued": {"instructions": "Look closely."}}
BLOCKS = [{"name": "warm-up", "practice": True}, {"name": "early"}, {"name": "late", "n": 40}]


def test_a_condition_in_another_tools_table_is_the_t_test_of_participants_means():
    trials = cohort().data.trials[["participant", "n", "s", "noise", "rating"]]
    cued = trials["participant"] > "sim0004"
    trials = trials.assign(
        Group=np.where(cued, "cued", "plain"), rating=trials["rating"] / 2 + 20 * cued
    )
    found = workflows.analyze(trials, columns={"condition": "Group"})
    means = trials.groupby("participant")["rating"].mean()
    expected = stats.ttest_ind(means[4:], means[:4])
    test = found.conditions.tests.loc["rating", "condition"]
    assert [test["F"], test["p"]] == pytest.approx([expected.statistic**2, expected.pvalue], 1e-3)
    assert found.conditions.means["mean"]["rating", "condition", "cued"] == pytest.approx(
        means[4:].mean()
    )
    assert "Mean rating differs by condition" in repr(found)


def test_conditions_and_blocks_go_from_simulation_to_the_analysis():
    design = study.make_design("predictability", trials=10, conditions=GROUPS, blocks=BLOCKS)
    simulated = workflows.simulate(design, participants=30, effects={"cued": 25})
    found = workflows.analyze(simulated)
    assert (len(simulated.data.trials), found.n_trials) == (30 * 23, 30 * 20)
    assert "Practice trials, left out: 90." in found.notes
    p = found.conditions.tests["p"]["rating"]
    assert list(p.index) == ["condition", "block", "condition:block"]
    assert p["condition"] < 0.001


def test_conditions_may_differ_in_their_input_range():
    ranges = {"narrow": {"input_range": [0, 5]}, "wide": {"input_range": [0, 20]}}
    design = study.make_design("predictability", trials=6, conditions=ranges)
    both = workflows.analyze(workflows.simulate(design, participants=2)).results.trials
    for number, (name, settings) in enumerate(ranges.items(), start=1):
        alone = study.make_design("predictability", trials=6, **settings)
        own = workflows.analyze(workflows.simulate(alone, participants=2)).results.trials
        expected = own["eq6"][own["participant"] == f"sim000{number}"]
        assert both["eq6"][both["condition"] == name].tolist() == expected.tolist()


def test_the_power_of_a_condition_is_that_of_the_two_sample_t_test():
    design = study.make_design(
        "predictability",
        trials=20,
        conditions=GROUPS,
        n=20,
        noise_variance=0.1,
        kernel="matern(order=2)",
    )
    options = {"participants": 40, "trials": 20, "simulations": 300, "workers": 1}
    found = workflows.power(design, effects={"cued": 8}, spreads={"intercept": 10}, **options)
    t = 8 / np.sqrt((10**2 + 18.4**2 / 20) * 2 / 20)
    (row,) = found.table.itertuples()
    assert row.power == pytest.approx(stats.nct.sf(stats.t.isf(0.025, 38), 38, t), abs=3 * row.se)
    assert row.estimate == pytest.approx(8, abs=0.7)


def test_a_parameter_can_differ_by_condition():
    design = study.make_design("prediction", trials=20, conditions=GROUPS)
    simulated = workflows.simulate(design, participants=20, effects={"cued.sensitivity": 0})
    found = workflows.analyze(simulated).conditions
    share = found.means["mean"].xs("choice accuracy").xs("condition")
    assert share["cued"] == pytest.approx(0.5, abs=0.1)
    assert share["plain"] > 0.7
    assert found.tests["p"]["choice accuracy", "condition"] < 0.01
    with pytest.raises(InputError, match=r"Choose from: .*cued\.sensitivity"):
        workflows.simulate(design, effects={"cue.sensitivity": 0})


def test_a_new_factor_varies_between_people_as_the_papers_do():
    design = study.make_design("predictability", inputs=["equidistant", "random"])
    options = {"participants": 40, "trials": 30, "simulations": 200, "workers": 1}
    found = workflows.power(design, effects={"random_inputs": -2, "n": -2}, **options)
    power = found.table.set_index("effect")["power"]
    assert found.assumed["spread"]["random_inputs"] == found.assumed["spread"]["n"] == 6.5
    assert power[["random_inputs", "n"]].tolist() == pytest.approx([0.39, 0.39], abs=0.11)
    none = workflows.power(design, effects={"n": -2}, spreads={"n": 0}, **options)
    assert none.table.set_index("effect")["power"]["n"] > 0.88


def test_questionnaires_are_simulated_and_summed_up_by_condition():
    items = [
        {"name": "effort", "type": "scale", "text": "?", "min": 1, "max": 7},
        {"name": "hand", "type": "choice", "text": "?", "options": ["left", "right"]},
        {"name": "notes", "type": "text", "text": "?"},
    ]
    forms = [{"name": "end", "items": items}]
    design = study.make_design("prediction", trials=4, conditions=GROUPS, questionnaires=forms)
    simulated = workflows.simulate(design, participants=10)
    found = workflows.analyze(simulated).questionnaires.query("condition == 'cued'")
    given = simulated.data.questionnaires.query("condition == 'cued'")
    assert found["mean"].iloc[0] == pytest.approx(given["value"].mean())
    assert found["option"].tolist() == ["", "left", "right", ""]
    left = (given["answer"] == "left").sum()
    assert found["participants"].tolist() == [5, left, 5 - left, 5]
