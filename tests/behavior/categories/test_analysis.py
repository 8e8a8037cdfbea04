import numpy as np
import pandas as pd
import pytest
from scipy import stats

from inducta import InputError, behavior, modeling, study, workflows
from inducta.behavior.categories import analysis, curves
from inducta.behavior.categories.trials import prepare


def person(name, answers):
    """One problem, with + for a right answer, - for a wrong one and ? for none."""
    category = np.arange(len(answers)) % 2
    wrong = np.array([{"+": 0, "-": 1, "?": np.nan}[mark] for mark in answers])
    columns = {"f1": category, "category": category, "response": abs(category - wrong)}
    return pd.DataFrame({"participant": name, **columns})


def test_trials_after_solving_count_as_correct_and_those_after_leaving_do_not():
    people = [
        person("solves", "--++" + "+" * 8),
        person("leaves", "-+-?"),
        person("goes on", "----" + "--++" + "-+++" + "--+-"),
    ]
    trials = prepare(pd.concat(people))
    errors = {"people": curves.errors_of(trials, trials["response"]), "coin": np.full(32, 0.5)}
    table = curves.learning_curves(trials, errors).set_index("source")
    assert table.loc["people", "trials"].tolist() == [4, 8, 12, 16]
    expected = [(2 / 4 + 2 / 3 + 1) / 3, 1 / 4, 1 / 8, 3 / 8]
    assert table.loc["people", "error"].tolist() == pytest.approx(expected)
    assert table.loc["coin", "error"].tolist() == [0.5, 0.5, 0.5, 0.25]


def test_learning_is_a_t_test_of_hits_less_false_alarms():
    trials = pd.concat([person("a", "++++"), person("b", "+-++"), person("c", "--++")])
    assert analysis.learning(trials) == pytest.approx((0.5, stats.ttest_1samp([1, 0.5, 0], 0)[1]))


@pytest.fixture(scope="module")
def cohort():
    blocks = [{"name": "easy", "rule": 1}, {"name": "hard", "rule": 6, "shapes": ["star", "moon"]}]
    design = study.make_design("categories", blocks=blocks, trials=48, attention_checks=0)
    return workflows.simulate(design, participants=6, rng=0).data


def test_fit_reads_another_tools_table(cli, cohort, tmp_path):
    table = cohort.trials[["participant", "problem", "f1", "f2", "f3", "category", "response"]]
    words = table.assign(
        f1=table["f1"].map({0: "dark", 1: "light"}),
        category=table["category"].map({0: "Blicket", 1: "Wug"}),
        response=table["response"].map({0: "blicket", 1: "wug"}),
    )
    words.rename(columns={"response": "Key"}).to_csv(tmp_path / "own.csv", index=False, sep=";")
    flags = ["--response", "key", "--folds", 2, "--workers", 1, "--plot", tmp_path / "curves.svg"]
    flags += ["--out", tmp_path / "report"]
    answer = cli("fit", "categories", tmp_path / "own.csv", *flags, "--json").json()
    easy, hard = answer["errors"]
    assert (easy["problem"], hard["problem"]) == ("1", "6")
    assert all(easy[source] < hard[source] for source in ("people", "rules", "alcove"))
    first = cohort.trials[cohort.trials["problem"] == "1"].groupby("participant").head(8)
    assert answer["curves"][0]["error"] == pytest.approx(1 - first["correct"].mean())
    picture = (tmp_path / "curves.svg").read_text(encoding="utf-8")
    assert all(word in picture for word in ("People", "rules", "alcove", "VI"))
    assert "parameters of alcove" in (tmp_path / "report" / "index.html").read_text("utf-8")


def test_a_model_of_ones_own_reads_features_as_zero_and_one():
    table = pd.concat([person(name, "+-++++-+") for name in "abc"], ignore_index=True)
    table = table.assign(f1=table["f1"].map({0: "dark", 1: "light"}), f2=1)

    @modeling.model(response="response")
    def by_f1(trials):
        return modeling.Bernoulli(0.25 + 0.5 * trials["f1"] * trials["f2"])

    fit = workflows.fit("categories", table, models=[by_f1], folds=2, workers=1)
    scores = fit.results.models.comparisons["response"].scores["log_likelihood"]
    assert scores["by_f1"] == pytest.approx(0.75 * np.log(0.75) + 0.25 * np.log(0.25))


def test_the_headlines_carry_a_comparisons_warnings():
    table = pd.concat([person(name, "+-++++-+") for name in "abc"], ignore_index=True)
    table["sure"] = table["category"]
    fit = workflows.fit("categories", table, predictions=["sure"], folds=2, workers=1)
    assert any("sure rules out 6 of the responses" in line for line in fit.results.headlines())


def test_two_participants_get_curves_and_no_models(cohort):
    few = cohort.trials[cohort.trials["participant"] < "sim0003"]
    found = analysis.fit(few, behavior.Fitting())
    assert list(found.errors) == ["people"]
    assert "at least 3 participants" in repr(found)
    assert found.sections()[0].title == "Learning curves"


def test_a_table_without_responses_is_refused():
    with pytest.raises(InputError, match="No trial has both"):
        analysis.fit(person("a", "????"), behavior.Fitting())


def test_forgetting_is_recovered(cohort):
    rules = behavior.models("categories")["rules"]
    free = ("forgetting", "simplicity")
    model = rules.fix(**{k: p.typical for k, p in rules.parameters.items() if k not in free})
    trials = cohort.trials
    copies = pd.concat([trials.assign(participant=trials["participant"] + k) for k in "abcde"])
    people = model.simulate(copies, values={"forgetting": 1.1}, rng=1)
    row = modeling.fit(model, people).population.loc["forgetting"]
    assert 0.8 < row["lower"] < 1.1 < row["upper"] < 1.4


@pytest.mark.parametrize("name", ["rules", "alcove"])
def test_the_fit_by_participant_settles_on_the_little_that_a_default_study_tells(name):
    design = study.make_design("categories", seed=0)
    trials = workflows.simulate(design, participants=40, rng=0).data.trials
    model = behavior.models("categories")[name].fix(practice=0)
    fit = modeling.fit(model, trials, by="participant")
    assert fit.trusted
    bias = fit.population.loc["bias"]
    assert bias["lower"] < 0 < bias["upper"]
