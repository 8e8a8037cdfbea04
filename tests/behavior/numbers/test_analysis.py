import pandas as pd
import pytest

from inducta import InputError, behavior, concepts, stats, study, workflows


def answers(model):
    game = concepts.number_game(model)
    rows = [
        (who, text, target, game.observe(text).p_member(target) * (0.9 - who / 10))
        for who, texts in enumerate([["16 8", "60"], ["8,16", "60"], ["16, 8", "60"]])
        for text in texts
        for target in range(2 + who % 2, 100, 3)
    ]
    return pd.DataFrame(rows, columns=["participant", "set", "target", "rating"])


@pytest.mark.parametrize("model", ["tenenbaum", "classroom"])
def test_answers_in_proportion_to_a_model_follow_it_best(model):
    found = behavior.analyze_profiles(answers(model))
    assert found.models.index[0] == model
    assert found.models["mean"][model] == pytest.approx(1)
    assert f"follow the {model} model best" in found.conclusion()


def test_sets_are_pooled_whatever_their_order_or_spelling():
    found = behavior.analyze_profiles(answers("tenenbaum"))
    assert list(found.sets.index) == ["60", "8 16"]
    cell = found.cells.set_index(["set", "target"]).loc["8 16", 8]
    assert cell[["answers", "mean", "se", "tenenbaum"]].tolist() == pytest.approx([2, 0.8, 0.1, 1])


def test_someone_who_always_says_yes_is_counted_apart():
    trials = answers("tenenbaum")
    trials.loc[trials["participant"] == 0, "rating"] = 1.0
    best = behavior.analyze_profiles(trials).models.iloc[0]
    assert best[["mean", "participants", "undefined"]].tolist() == pytest.approx([1, 2, 1])


def test_yes_or_no_is_tested_in_a_logistic_mixed_model():
    trials = workflows.simulate(study.make_design("numbers", sets=4), participants=12).data.trials
    found = behavior.analyze_profiles(trials).models.loc["tenenbaum"]
    p = trials["p_member"] - trials.groupby("participant")["p_member"].transform("mean")
    fit = stats.glmm("yes ~ z + (1 | participant)", trials.assign(z=p / p.std()))
    assert found["log_odds"] == pytest.approx(fit.coefficients.loc["z", "estimate"], rel=1e-3)
    # Each person counts once, so giving every answer twice is no further evidence.
    twice = behavior.analyze_profiles(pd.concat([trials] * 2, ignore_index=True)).models
    assert twice.loc["tenenbaum", "t"] == pytest.approx(found["t"], rel=0.1)


def test_counts_are_not_taken_for_single_answers():
    table = answers("tenenbaum").drop(columns="rating").assign(yes=1, no=3)
    with pytest.raises(InputError, match="one answer a row"):
        workflows.analyze(table)


def test_power_tests_the_accounts_lead_over_each_other_model():
    options = {"participants": 20, "trials": 80, "simulations": 4, "workers": 1}
    table = workflows.power(study.make_design("numbers"), account="human", **options).table
    assert table["effect"].tolist() == ["human", "lead over tenenbaum", "lead over classroom"]
    assert (table["estimate"] > 0).all()
