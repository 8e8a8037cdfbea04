"""Fits to public data, held against glmer, glmmTMB, lmerTest, car and emmeans."""

import numpy as np
import pytest
from pytest import approx

from inducta import stats
from tests.stats.public import (
    GENERALIZED,
    LABELS,
    LINEAR,
    MEANS,
    MODELS,
    PROFILED,
    fitted,
    load,
    pins,
)

ROWS = [0, 19, 40]
# With the probit link, glmer puts expected for observed information in Laplace's approximation.
AS_IN_LME4 = [name for name in MODELS if "probit" not in name]


def check_estimates(fit, r, share):
    table, se = fit.coefficients, np.array(r["se"])
    assert fit.converged
    assert fit.identified
    assert list(table.index) == r["term"]
    assert table["estimate"].to_numpy() / se == approx(r["estimate"] / se, abs=share)
    assert table["se"].to_numpy() == approx(se, rel=share)
    assert r["criterion"][0] - 1e-3 < fit.criterion < r["criterion"][0] + 2e-6
    assert [fit.aic, fit.bic] == approx(r["aic_bic"], abs=1e-3)


@pytest.mark.parametrize("name", GENERALIZED)
def test_a_generalized_fit_matches_glmmtmb(name):
    fit, r = fitted(name), pins()[name]
    check_estimates(fit, pins()[f"{name}, glmmTMB"], 0.002)
    assert fit.anova().to_numpy().ravel() == approx(r["anova"], rel=0.005, abs=1e-5)


@pytest.mark.parametrize("name", AS_IN_LME4)
def test_a_fit_matches_lme4(name):
    fit, r = fitted(name), pins()[name]
    check_estimates(fit, r, 0.002)
    assert sorted(fit.variance_components["sd"]) == approx(r["sd"], rel=2e-3, abs=1e-4)
    assert sorted(fit.correlations["correlation"]) == approx(r["correlation"], abs=2e-3)
    for key, tables in ("effects", fit.group_effects), ("effects_se", fit.group_effects_se):
        x = np.concatenate([table.to_numpy().ravel() for table in tables.values()])
        assert [x.min(), x.max(), np.abs(x).sum()] == approx(r[key], rel=2e-3, abs=1e-3)
    if fit.dispersion is not None:
        assert fit.dispersion == approx(r["pearson"][0], rel=2e-3)


@pytest.mark.parametrize("name", AS_IN_LME4)
def test_new_rows_are_predicted_as_in_the_fit(name):
    fit, r, rows = fitted(name), pins()[name], load(MODELS[name].data).iloc[ROWS]
    assert fit.fitted[ROWS] == approx(r["fitted"], rel=1e-3)
    assert fit.predict(rows) == approx(r["fitted"], rel=1e-3)
    assert fit.predict(rows, groups=False, scale="link") == approx(r["fixed_part"], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "noise"),
    [("sleepstudy", 654.94), ("Machines", 0.92463), ("VerbAgg", np.pi**2 / 3), ("epil", 0.11435)],
)
def test_r_squared_is_nakagawas(name, noise):
    fixed, random = pins()[name]["variances"]
    total = fixed + random + noise
    expected = {"marginal": fixed / total, "conditional": (fixed + random) / total}
    assert fitted(name).r_squared == approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", LINEAR)
def test_type_three_tests_match_lmertest(name):
    fit, r = fitted(name), pins()[name]
    assert list(fit.coefficients["df"]) == approx(r["df"], rel=1e-3)
    table, expected = fit.anova(), np.reshape(r["anova"], (-1, 4))
    assert list(table) == ["F", "df", "denominator_df", "p"]
    assert table.to_numpy()[:, :3] == approx(expected[:, :3], rel=1e-4)
    assert np.log(table["p"].to_numpy()) == approx(np.log(expected[:, 3]), rel=1e-3)


@pytest.mark.parametrize("case", MEANS)
def test_means_match_emmeans(case):
    name, options, _ = MEANS[case]
    means, r = fitted(name).means(**options), pins()[f"means: {case}"]
    for key, expected in r.items():
        table = means.contrasts if key.startswith("pairs") else means.estimates
        if np.isinf(expected).all():
            assert "df" not in table
        else:
            found = list(table[key.removeprefix("pairs ")])
            assert found == approx(expected, rel=2e-3, abs=1e-4, nan_ok=True), key


@pytest.mark.parametrize("name", PROFILED)
def test_variance_intervals_match_lme4s_profiles(name):
    table = fitted(name).variance_intervals()
    for end in "lower", "upper":
        assert sorted(table[end]) == approx(pins()[name][end], rel=2e-3, abs=2e-3)


def test_a_rounded_copy_of_a_column_is_dropped():
    fit = fitted("weeks")
    assert fit.dropped_columns == ("weeks",)
    assert fit.coefficients.loc["Days", "estimate"] == approx(10.47, abs=0.005)


def test_a_coarser_copy_is_named_and_clock_times_are_kept():
    data = load("sleepstudy").assign(
        weeks=lambda d: d["weeks"].round(5), t=lambda d: d["Days"] + 2e9
    )
    fit = stats.lmm("Reaction ~ Days + weeks + (1 | Subject)", data)
    assert "all but determine weeks" in repr(fit)
    fit = stats.lmm("Reaction ~ t + (1 | Subject)", data)
    assert fit.coefficients.loc["t", "estimate"] == approx(10.47, abs=0.005)
    assert fit.notes() == []


def test_nested_intercepts_are_a_special_case_of_random_slopes():
    data = load("Machines")

    def compare(a, b):
        return stats.compare(*(stats.lmm(f"score ~ Machine + {bars}", data) for bars in (a, b)))

    test = compare("(1 | Worker/Machine)", "(Machine | Worker)")
    assert (test.df, test.chi_square) == (4, approx(8.85, abs=0.005))
    assert test.p == approx(0.0649, abs=1e-4)
    assert compare("(1 | Worker:Machine)", "(0 + Machine | Worker)").nested
    assert not compare("(1 | Worker:Machine)", '(I(Machine == "A") | Worker)').nested


def test_an_ordered_factor_has_polynomial_contrasts_and_says_so():
    fit = fitted("cake")
    assert fit.coefficients.loc["recipeB", "estimate"] == approx(-1.48, abs=0.005)
    assert "temperature has polynomial contrasts, in the order 175 < 185" in repr(fit)
    assert "recipe has treatment contrasts, against A" in repr(fit)


def test_levels_sort_as_in_r():
    rows = np.arange(3 * len(LABELS))
    data = {"y": np.sin(rows**2), "f": LABELS * 3, "g": rows // len(LABELS)}
    fit = stats.lmm("y ~ factor(f) + (1 | g)", data)
    assert list(fit.contrasts["factor(f)"].index) == pins()["labels"]["term"]
