import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logit

from inducta import InputError, stats
from tests.stats.cases import table
from tests.stats.public import HERDS, fitted, load

SLOPES = "yes ~ n + (n | participant)"


def answers():
    return table().assign(yes=lambda d: (d["rating"] > 52).astype(int))


@pytest.fixture(scope="module")
def fit():
    return stats.glmm(SLOPES, answers())


def test_identical_groups_give_the_two_by_two_table():
    data = {"yes": [3, 6] * 5, "x": [0, 1] * 5, "g": np.repeat(range(5), 2)}
    fit = stats.glmm("cbind(yes, 10 - yes) ~ x + (1 | g)", data)
    assert fit.converged
    assert fit.singular
    assert list(fit.coefficients) == ["estimate", "se", "z", "p"]
    woolf = np.sqrt(1 / 15 + 1 / 35 + 1 / 30 + 1 / 20)
    assert list(fit.coefficients.loc["x"])[:2] == approx([logit(0.6) - logit(0.3), woolf], 1e-4)
    assert fit.variance_intervals()["lower"][0] == 0
    assert not fit.group_effects_se["g"].to_numpy().any()


@pytest.mark.parametrize(
    ("no", "yes"),
    [(False, True), ("no", "Yes"), ("N", "y"), ("0", "1"), ("left", "right"), ("FALSE", "TRUE")],
)
def test_a_response_in_any_spelling(fit, no, yes):
    data = answers()
    again = stats.glmm(SLOPES, data.assign(yes=[yes if y else no for y in data["yes"]]))
    assert again.coefficients.to_numpy() == approx(fit.coefficients.to_numpy())
    assert ("the probability that yes is 'right'" in repr(again)) == (yes == "right")


def test_a_comparison_as_the_response(fit):
    data = answers().assign(word=lambda d: np.where(d["yes"], "correct", d["kind"]))
    for response in "rating > 52", 'I(word == "correct")':
        assert stats.glmm(SLOPES.replace("yes", response), data).criterion == approx(fit.criterion)


@settings(max_examples=8)
@given(st.integers(-6, 6), st.floats(-1e3, 1e3), st.integers(0, 99))
def test_units_row_order_and_swapped_answers_change_no_test(fit, power, shift, seed):
    data = answers().sample(frac=1, random_state=seed)
    moved = stats.glmm(
        SLOPES, data.assign(n=(data["n"] + shift) * 10.0**power, yes=1 - data["yes"])
    )
    assert moved.coefficients.loc["n", "z"] == approx(-fit.coefficients.loc["n", "z"], rel=1e-3)
    assert moved.criterion == approx(fit.criterion, abs=1e-5)


def test_counts_of_successes_are_their_trials_one_by_one():
    data = load("cbpp")
    trials = data.loc[data.index.repeat(data["size"])]
    trials["ill"] = trials.groupby("row").cumcount() < trials["incidence"]
    single = stats.glmm("ill ~ factor(period) + (1 | herd)", trials)
    assert single.coefficients.to_numpy() == approx(fitted("cbpp").coefficients.to_numpy(), 2e-3)


def test_a_poisson_weight_repeats_its_row():
    data = load("cbpp").assign(times=lambda d: d["row"] % 3)
    formula = "incidence ~ period + (1 | herd)"
    weighted = stats.glmm(formula, data, family="poisson", weights="times")
    repeated = stats.glmm(formula, data.loc[data.index.repeat(data["times"])], family="poisson")
    assert weighted.criterion == approx(repeated.criterion)
    assert weighted.n_dropped == 19


@pytest.mark.parametrize("name", ["cbpp", "cbpp, shares", "cbpp, offset"])
def test_a_refit_is_a_fresh_fit(name):
    fit = pickle.loads(pickle.dumps(fitted(name)))
    y, data = fit.simulate(rng=1), load("cbpp")
    data["incidence"] = y[:, 0] if y.ndim == 2 else y
    weights = "size" if "share" in name else None
    fresh = stats.glmm(
        fit.formula, data.assign(share=data["incidence"]), family=fit.family, weights=weights
    )
    pd.testing.assert_frame_equal(fit.refit(y).coefficients, fresh.coefficients)


def test_simulations_have_the_fitted_model(fit):
    rng = np.random.default_rng(0)
    refits = [fit.refit(fit.simulate(rng=rng)) for _ in range(100)]
    assert all(refit.converged for refit in refits)
    estimates = np.array([refit.coefficients["estimate"] for refit in refits])
    z = (estimates - fit.coefficients["estimate"].to_numpy()) / fit.coefficients["se"].to_numpy()
    assert z.mean(axis=0) == approx(0, abs=0.3)
    assert z.std(axis=0) == approx(1, abs=0.2)


def test_very_large_counts():
    rng = np.random.default_rng(0)
    level = 18 + rng.normal(size=(12, 1))
    y = rng.poisson(np.exp(level + [0, 0.5] * 3))
    data = {"y": y.ravel(), "x": [0, 1] * 36, "g": np.repeat(range(12), 6)}
    fit = stats.glmm("y ~ x + (1 | g)", data, family="poisson")
    assert fit.converged
    assert list(fit.coefficients["estimate"]) == approx([level.mean(), 0.5], abs=1e-3)
    assert fit.coefficients["se"].iloc[0] == approx(level.std() / np.sqrt(12), rel=1e-3)


@pytest.mark.parametrize("options", [{}, {"link": "probit"}, {"family": "poisson"}])
def test_separation_is_named_and_leaves_the_other_effects_alone(options):
    data = answers()
    data.loc[data["kind"] == "mid", "yes"] = 0
    fit = stats.glmm("yes ~ n + kind + (1 | participant)", data, **options)
    assert fit.separated == ("kindmid",)
    assert "Separation: " in repr(fit)
    rest = stats.glmm(fit.formula, data[data["kind"] != "mid"], **options)
    assert rest.separated == ()
    assert fit.coefficients.iloc[:3, :2].to_numpy() == approx(rest.coefficients.iloc[:, :2], 2e-3)


def test_a_threshold_separates_and_a_steep_slope_does_not():
    data = answers()
    assert "n" in stats.glmm("n > 0.3 ~ n + (1 | item)", data).separated
    assert stats.glmm("n + 0.05 * s > 0 ~ n + (1 | item)", data).separated == ()


def test_groups_that_always_give_one_answer_are_named():
    fit = stats.glmm("item > 11 ~ n + (1 | item)", table())
    assert "Separation by group: the effects of item" in repr(fit)


def test_overdispersion_is_named_until_each_row_has_an_effect():
    assert "Overdispersion" in repr(fitted("grouseticks, nested"))
    assert fitted("grouseticks").notes() == []
    assert fitted("VerbAgg").dispersion is None


def test_a_group_that_is_also_a_fixed_effect_is_not_identified():
    assert not stats.glmm("yes ~ kind + (1 | kind)", answers()).identified


def test_the_normal_model_points_to_the_family():
    assert "--family binomial" in repr(stats.lmm(SLOPES, answers()))
    with pytest.raises(InputError, match=r"r2 is 'N' or 'Y'.*--family binomial"):
        stats.lmm("r2 ~ (1 | id)", load("VerbAgg"))


def test_comparisons():
    large = fitted("cbpp")
    small = stats.glmm(HERDS.replace("factor(period)", "1"), load("cbpp"))
    assert stats.compare(small, large).df == 3
    assert stats.compare(small, fitted("cbpp, probit")).p is None
    with pytest.raises(InputError, match="cannot be compared"):
        stats.compare(large, fitted("cbpp, offset"))


@pytest.mark.parametrize("name", ["cbpp", "grouseticks"])
def test_the_figure(name):
    titles = [axes.get_title("left") for axes in fitted(name).plot().axes]
    assert titles[:3] == ["Fixed effects", "Do the means fit?", "Do the groups vary as modelled?"]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("count ~ (1 | item)", {}, r"In row \d, count is \d.*cbind\(yes, no\)"),
        ("kind ~ (1 | item)", {}, "kind has 3: high, Low, mid"),
        ("cbind(count, 4 - count) ~ (1 | item)", {}, "whole numbers, 0 or more"),
        ("cbind(count, yes) ~ (1 | item)", {"weights": "count"}, "Leave out the weights"),
        ("I(yes / 3) ~ (1 | item)", {"weights": "count"}, "numbers of trials"),
        ("yes ~ (1 | item)", {"weights": "n"}, "must be 0 or more"),
        ("n ~ (1 | item)", {"family": "poisson"}, "whole number"),
        ("count ~ offset(time^9) + (1 | item)", {"family": "poisson"}, "lacks its log"),
        ("count > 0 ~ (1 | item)", {}, "never varies"),
        ("yes ~ (1 | n)", {}, "cannot tell 900 random effects"),
        ("yes ~ (1 | item)", {"link": "log"}, "Choose from: logit, probit"),
        ("yes ~ (1 | item)", {"family": "gaussian"}, "stats.lmm"),
    ],
)
def test_an_error_names_its_cause(formula, options, message):
    with pytest.raises(InputError, match=message):
        stats.glmm(formula, answers(), **options)
