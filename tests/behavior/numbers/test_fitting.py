import numpy as np
import pandas as pd
import pytest
from scipy.optimize import root
from scipy.special import expit

from benchmarks.people_simulated import questions
from inducta import InputError, behavior, concepts, modeling
from inducta.behavior.numbers.baselines import regressions, tenenbaum_models
from inducta.behavior.numbers.columns import read_judgments
from inducta.behavior.numbers.fitting import recovery_summary
from inducta.behavior.numbers.judgments import Counts, noise_ceiling

HUMAN = behavior.human_numbers()


def ceiling(table):
    return noise_ceiling(read_judgments(table))


@pytest.fixture(scope="module")
def answers():
    return HUMAN.simulate(questions(16, targets=60), people=12, rng=0)


@pytest.fixture(scope="module")
def scores(answers):
    return behavior.cross_validate_numbers(answers, folds=2)


def test_parameters_are_recovered_from_simulated_answers():
    recovery = behavior.recover_numbers(HUMAN, HUMAN.simulate(questions(120), people=100, rng=0))
    r = recovery_summary(recovery).set_index("group")["r"]
    assert r[["prior", "cue", "similarity"]].min() > 0.85
    # The fit must owe this to the answers, and not to starting near the truth.
    blind = behavior.recover_numbers(HUMAN, HUMAN.simulate(questions(1), people=1, rng=0))
    assert recovery_summary(blind).set_index("group")["r"].max() < 0.7


def test_precise_ratings_recover_more_than_as_many_yes_or_no_answers():
    asked = questions(12)
    errors = [
        recovery_summary(behavior.recover_numbers(HUMAN, table)).set_index("group")["rmse"]
        for table in (
            asked.assign(rating=HUMAN.predict(asked)),
            HUMAN.simulate(asked, people=1, rng=0),
        )
    ]
    assert errors[0]["similarity"] < 0.8 * errors[1]["similarity"]


def test_a_fit_follows_people_who_follow_another_model():
    table, game = questions(80), concepts.number_game("tenenbaum")
    truth = 0.1 + 0.8 * np.ravel([game.observe(s).p_member() for s in table["set"].unique()])
    model = behavior.fit_numbers(table.assign(rating=truth)[:6000])
    assert np.corrcoef(model.predict(table[6000:]), truth[6000:])[0, 1] ** 2 > 0.85


def test_scores_are_those_of_the_held_out_cells(answers, scores):
    cells = scores.cells.merge(answers, on=["set", "target"], validate="1:1")
    observed, p = cells["yes"] / 12, cells["predicted"]
    r_squared = 1 - ((observed - p) ** 2).sum() / ((observed - observed.mean()) ** 2).sum()
    log_likelihood = (observed * np.log(p) + (1 - observed) * np.log(1 - p)).mean()
    assert scores.scores.iloc[0].tolist() == pytest.approx([r_squared, log_likelihood])
    assert scores.scores["r_squared"].idxmax() == "fitted model"
    assert -0.1 < scores.scores.loc["constant rate", "r_squared"] <= 0


def test_the_ceiling_is_the_score_of_the_true_model():
    table = HUMAN.simulate(questions(100), people=5, rng=1)
    observed = table["yes"] / 5
    best = 1 - np.mean((observed - HUMAN.predict(table)) ** 2) / observed.var(ddof=0)
    assert ceiling(table) == pytest.approx(best, abs=0.015)
    assert ceiling(table[["set", "target"]].assign(rating=observed)) is None


def test_the_ceiling_holds_when_unlikely_targets_are_asked_only_once():
    p = np.repeat([0.02, 0.5, 0.9], [4000, 2000, 4000])
    n = np.repeat([1, 2, 8], [4000, 2000, 4000])
    yes = np.random.default_rng(0).binomial(n, p)
    best = 1 - np.mean((yes / n - p) ** 2) / np.var(yes / n)
    table = questions(100).assign(yes=yes, no=n - yes)
    assert ceiling(table) == pytest.approx(best, abs=0.02)


def test_the_ceiling_allows_for_the_same_people_in_every_cell():
    rng, asked = np.random.default_rng(0), questions(5)
    log_odds = rng.normal(-0.5, 1.5, len(asked))
    truth = expit(log_odds + rng.normal(0, 1.5, (2000, 1))).mean(axis=0)
    rows = pd.concat([asked.assign(participant=i) for i in range(10)])
    found = []
    for _ in range(20):
        yes = rng.binomial(1, expit(log_odds + rng.normal(0, 1.5, (10, 1))))
        table, observed = rows.assign(yes=yes.ravel()), yes.mean(axis=0)
        best = 1 - np.var(observed - truth) / observed.var()
        found.append([best, ceiling(table), ceiling(table.drop(columns="participant"))])
    best, with_people, without = np.mean(found, axis=0)
    assert with_people == pytest.approx(best, abs=0.015) and without < best - 0.05


def test_a_regression_is_the_logistic_regression(answers):
    trials = read_judgments(answers.assign(yes=50 * answers["yes"], no=50 * answers["no"]))
    model = regressions("yes")["8-weight regression"]
    weights = modeling.fit(model, trials).fitted.estimate
    features = model.prepared(trials)[list(weights)].astype(float)
    expected = root(lambda w: (trials["yes"] - 600 * expit(features @ w)) @ features, np.zeros(8)).x
    assert list(weights.values()) == pytest.approx(expected, abs=0.002)


def test_a_held_out_set_never_informs_itself_in_any_order():
    sets = np.repeat(["16,8", "8,16", "5", "33,3"], 20)
    table = HUMAN.simulate({"set": sets, "target": np.tile(np.arange(1, 21), 4)}, rng=0)
    flipped = table.copy()
    flipped.loc[:19, ["yes", "no"]] = table.loc[:19, ["no", "yes"]].to_numpy()
    before, after = (behavior.cross_validate_numbers(t) for t in (table, flipped))
    assert before.folds == 3
    same = before.cells["predicted"] == after.cells["predicted"]
    assert same[:40].all() and not same[40:].any()


def test_counts_single_answers_and_ratings_are_the_same_data():
    asked = {"set": ["2 4"] * 4, "target": [6] * 4}
    forms = [
        read_judgments({"set": ["2,4", "9"], "target": [6, 1], "yes": [2, 0], "no": [1, 0]}),
        read_judgments({**asked, "yes": [1, 1, 0, 0], "no": [0, 0, 1, 0]}),
        read_judgments(pd.DataFrame({**asked, "yes": [1, 1, 0, 0]})[:3]),
        read_judgments({"set": ["2_ 4", [2, 4], "[2, 4]"], "target": 6, "yes": ["y", "n", "y"]}),
        read_judgments({**asked, "Rating": [7, 7, 1, None]}, (1, 7)),
    ]
    for counts in map(Counts.of, forms):
        assert counts.sets == [(2, 4)]
        assert (counts.yes[0, 5], counts.total[0, 5], counts.total.sum()) == (2, 3, 3)


def test_the_smallest_rule_and_similarity_alone_match_an_enumeration():
    space = concepts.number_game("tenenbaum").to_frame()
    sets = [(16, 8, 2, 64), (60, 52, 57), (16,)]
    models = tenenbaum_models(sets)
    for i, examples in enumerate(sets):
        fits = space[[set(examples) <= set(h) for h in space["set"]]]
        assert set(np.flatnonzero(models["smallest rule"][i]) + 1) == set(min(fits["set"], key=len))
        share = fits["prior"][[54 in h for h in fits["set"]]].sum() / fits["prior"].sum()
        assert models["similarity alone"][i, 53] == pytest.approx(share)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"set": ["2", "16.8"]}, "row 1, set is 16.8"),
        ({"set": ["2", None]}, "row 1, set is empty"),
        ({"target": [4, 101]}, "row 1, target is 101"),
        ({"yes": [0.4, 1]}, "row 0, yes is 0.4"),
        ({"yes": [None, 1]}, "row 0, yes is empty"),
        ({"no": [1, -1]}, "row 1, no is -1"),
        ({"rating": [1, 1]}, "either"),
        ({"yes": [0, 0], "no": [0, 0]}, "no answers"),
        ({"set": ["2,4", "4,2"]}, "at least two"),
        ({"yes": [1, 1]}, "nothing to explain"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(change, cause):
    table = pd.DataFrame(
        {"set": ["2", "3"], "target": [4, 5], "yes": [1, 2], "no": [1, 1]} | change
    )
    with pytest.raises(InputError, match=cause):
        behavior.cross_validate_numbers(table)


def test_counts_of_yes_need_those_of_no():
    with pytest.raises(InputError, match=r"yes is 5.*counts of no"):
        behavior.fit_numbers({"set": ["2"], "target": [4], "yes": [5]})


def test_a_rating_off_the_scale_asks_for_the_scale():
    with pytest.raises(InputError, match=r"rating is 5.*--scale"):
        behavior.fit_numbers({"set": ["2"], "target": [4], "rating": [5]})
