import pickle

import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import t as student
from scipy.stats import ttest_rel

from inducta import InputError, stats
from inducta.stats import search
from tests.stats.cases import MODELS, table

SLOPES = "rating ~ n + s + (n | participant) + (1 | item)"


@pytest.fixture(scope="module")
def fit():
    return stats.lmm(MODELS["crossed slopes"], table())


def test_two_conditions_give_the_paired_t_test():
    rng = np.random.default_rng(1)
    y = rng.normal(size=(15, 2)) + 3 * rng.normal(size=(15, 1)) + [0, 1]
    data = {"y": y.ravel(), "when": ["after", "before"] * 15, "who": np.repeat(range(15), 2)}
    fit, paired = stats.lmm("y ~ when + (1 | who)", data), ttest_rel(y[:, 1], y[:, 0])
    row = fit.coefficients.loc["whenbefore"]
    assert [row.t, row.df, row.p] == approx([paired.statistic, 14, paired.pvalue], rel=1e-5)
    assert list(fit.intervals(0.9).loc["whenbefore"]) == approx(paired.confidence_interval(0.9))


@pytest.mark.parametrize("ratio", [1, 1e2, 1e4])
def test_a_balanced_design_gives_the_anova_estimates(ratio):
    rng = np.random.default_rng(2)
    y = rng.normal(size=(12, 8)) + ratio * rng.normal(size=(12, 1))
    within, between = y.var(axis=1, ddof=1).mean(), y.mean(axis=1).var(ddof=1)
    fit = stats.lmm("y ~ (1 | g)", {"y": y.ravel(), "g": np.repeat(range(12), 8)})
    assert fit.converged
    assert fit.identified
    assert list(fit.variance_components["variance"]) == approx([between - within / 8, within], 1e-4)
    t = y.mean() / np.sqrt(between / 12)
    assert fit.coefficients["p"].iloc[0] == approx(2 * student.sf(abs(t), 11), rel=1e-4)


@given(st.integers(-8, 8), st.floats(-1e5, 1e5), st.integers(-8, 8), st.integers(0, 99))
def test_units_origins_and_row_order_change_no_test(x_power, shift, y_power, seed):
    data = table()
    plain = stats.lmm(SLOPES, data).coefficients
    data["n"] = (data["n"] + shift) * 10.0**x_power
    data["rating"] = (data["rating"] + shift) * 10.0**y_power
    moved = stats.lmm(SLOPES, data.sample(frac=1, random_state=seed)).coefficients
    assert moved.iloc[1:, 2:4].to_numpy() == approx(plain.iloc[1:, 2:4].to_numpy(), rel=1e-4)
    assert moved.loc["n", "estimate"] * 10.0 ** (x_power - y_power) == approx(plain.iloc[1, 0])


def test_a_refit_is_a_fresh_fit_and_leaves_the_first_alone(fit):
    before, y = repr(fit), fit.simulate(rng=3)
    again = pickle.loads(pickle.dumps(fit)).refit(y)
    fresh = stats.lmm(fit.formula, table().assign(crossed=y))
    pd.testing.assert_frame_equal(again.coefficients, fresh.coefficients)
    assert again.criterion != fit.criterion
    assert repr(fit) == before


def test_a_refit_takes_the_rows_used_or_all_rows():
    data = table()
    fit = stats.lmm("rating ~ gappy + (1 | participant)", data)
    assert list(fit.used) == list(data["gappy"].notna())
    assert "Left out rows 5, 30, 32, 46, 48, 53 and 107 more: a value is missing." in repr(fit)
    assert fit.refit(data["time"]).criterion == fit.refit(data["time"][fit.used]).criterion
    for y, message in [([1, 2], "needs"), (data["kind"], "numbers"), (data["n"] * np.nan, "miss")]:
        with pytest.raises(InputError, match=message):
            fit.refit(y)


def test_simulations_have_the_fitted_model(fit):
    rng = np.random.default_rng(4)
    refits = [fit.refit(fit.simulate(rng=rng)) for _ in range(200)]
    estimates = np.array([refit.coefficients["estimate"] for refit in refits])
    z = (estimates - fit.coefficients["estimate"].to_numpy()) / fit.coefficients["se"].to_numpy()
    assert z.mean(axis=0) == approx(0, abs=0.25)
    assert z.std(axis=0) == approx(1, abs=0.15)
    variances = np.mean([refit.variance_components["variance"] for refit in refits], axis=0)
    assert variances == approx(fit.variance_components["variance"].to_numpy(), rel=0.1)
    assert np.array_equal(fit.simulate(rng=5), fit.simulate(rng=5))


def test_polars_frames_and_dicts(fit):
    columns = table().to_dict("list")
    for data in columns, polars.DataFrame(columns):
        assert stats.lmm(fit.formula, data).criterion == approx(fit.criterion)


def test_the_reference_level_of_polars_categories():
    data = polars.from_pandas(table().sort_values("kind", ascending=False))
    for dtype, terms in [
        (polars.Categorical, ["kindLow", "kindmid"]),
        (polars.Enum(["mid", "Low", "high"]), ["kindLow", "kindhigh"]),
    ]:
        fit = stats.lmm("rating ~ kind + (1 | item)", data.cast({"kind": dtype}))
        assert list(fit.coefficients.index[1:]) == terms


def test_a_categorical_keeps_its_order_and_loses_unused_levels():
    data = table()
    data["kind"] = pd.Categorical(data["kind"], ["unused", "mid", "Low", "high"])
    data.loc[:4, "kind"] = None
    fit = stats.lmm("rating ~ kind + (1 | participant)", data)
    assert list(fit.coefficients.index) == ["(Intercept)", "kindLow", "kindhigh"]
    assert fit.n_dropped == 5


def test_a_mistyped_number_does_not_make_categories():
    data = table().astype({"count": str})
    data.loc[17, "count"] = "4o"
    with pytest.raises(InputError, match=r"Row 17 of column 'count' holds '4o'.*factor\(count\)"):
        stats.lmm("rating ~ count + (1 | participant)", data)


@pytest.mark.parametrize("form", ["({:.2f})", "{:.2f}-", "{:.2f} ms", "${:.2f}", "{:.2f}"])
def test_numbers_as_text_do_not_make_categories(form):
    data = table()
    data["n"] = data["n"].abs().map(form.format)
    with pytest.raises(InputError, match=r"factor\(n\)"):
        stats.lmm("rating ~ n + (1 | participant)", data)


def test_a_minority_of_readable_numbers_is_enough_to_doubt_categories():
    data = table()
    data["n"] = [f"{x:.2f}" if x > 1 else f"about {x:.2f}" for x in data["n"]]
    with pytest.raises(InputError, match="holds 'about"):
        stats.lmm("rating ~ n + (1 | participant)", data)


def test_levels_that_differ_only_in_case_need_a_decision():
    data = table()
    data.loc[800:, "kind"] = "low"
    with pytest.raises(InputError, match="kind holds both 'low' and 'Low'"):
        stats.lmm("rating ~ kind + (1 | participant)", data)
    assert len(stats.lmm("rating ~ factor(kind) + (1 | participant)", data).coefficients) == 4


def test_ids_that_differ_only_in_case_are_one_group(fit):
    data = table()
    data.loc[800:, "participant"] = data["participant"].str.upper() + " "
    assert stats.lmm(fit.formula, data).criterion == fit.criterion


@pytest.mark.parametrize("side", ["kind + (1 | kind)", "(1 | item) + (1 | copy)", "(odd | item)"])
def test_variances_that_the_design_cannot_determine(side):
    data = table().assign(copy=lambda d: d["item"] + 1, odd=lambda d: d["item"] % 2)
    fit = stats.lmm(f"crossed ~ n + {side}", data)
    assert not fit.identified
    assert "not identified" in repr(fit)


def test_doubts_are_said_in_words(monkeypatch):
    assert "singular" in repr(stats.lmm(MODELS["no variance"], table()))
    deficient = stats.lmm(MODELS["rank deficient"], table())
    assert deficient.dropped_columns == ("`twice n`",)
    assert "determine them: `twice n`" in repr(deficient)

    noiseless = stats.lmm("I(item + n) ~ n + (1 | item)", table())
    assert not noiseless.converged
    assert "almost exactly" in repr(noiseless)
    monkeypatch.setattr(search, "MAX_STEPS", 0)
    assert "did not converge" in repr(stats.lmm(MODELS["paper"], table()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rating": 5.0}, "never varies"),
        ({"rating": 0.0}, "never varies"),
        ({"n": np.nan}, "No row has a value.* n is empty"),
        ({"n": np.inf}, "n is infinite"),
        ({"n": "same"}, "always 'same'"),
        ({"n": pd.Timestamp("2020-01-01")}, "dates"),
        ({"n": 1.0}, "random effect n of participant adds nothing"),
        ({"participant": "p1"}, "only one level"),
        ({"item": range(900)}, "cannot tell 900 random effects of item"),
    ],
)
def test_data_that_cannot_be_fitted(change, message):
    with pytest.raises(InputError, match=message):
        stats.lmm(SLOPES, table().assign(**change))


def test_two_thousand_levels_in_the_second_factor_fit_and_six_thousand_are_refused():
    rng = np.random.default_rng(6)
    a, b = rng.integers(6000, size=(2, 60_000))
    y = rng.normal(size=6000)[a] + 0.5 * rng.normal(size=2000)[b % 2000] + rng.normal(size=60_000)
    fit = stats.lmm("y ~ (1 | b) + (1 | a)", {"y": y, "a": a, "b": b % 2000})
    assert list(fit.variance_components["sd"]) == approx([0.5, 1, 1], rel=0.05)
    with pytest.raises(InputError, match="The limit is 5,000"):
        stats.lmm("y ~ (1 | b) + (1 | a)", {"y": y, "a": a, "b": b})


def test_models_that_are_not_nested_get_no_p_value():
    def compare(a, b):
        return stats.compare(*(stats.lmm(f"rating ~ {side}", table()) for side in (a, b)))

    assert compare("n + (1 | participant)", "s + noise + (1 | participant)").p is None
    assert "Neither model" in repr(compare("n + (1 | item)", "n + s + (1 | participant)"))
    assert compare("n + (1 | participant)", "scale(n) + s + (n | participant)").df == 3
    with pytest.raises(InputError, match="differ in their response or their rows"):
        compare("n + (1 | participant)", "n + gappy + (1 | participant)")
