"""Laws and edges of tests, means, predictions and intervals. R's values are in test_public_data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import studentized_range, t

from inducta import InputError, stats
from inducta.stats.tails import holm, tukey
from tests.stats.cases import table
from tests.stats.public import fitted, load

FORMULA = "crossed ~ kind * session + kind * n + (n | participant) + (1 | item)"


@pytest.fixture(scope="module")
def fit():
    return stats.lmm(FORMULA, table())


@settings(max_examples=8)
@given(
    st.sampled_from(["treatment", "sum", "poly", "helmert"]),
    st.sampled_from(["high", "Low", "mid"]),
)
def test_the_coding_changes_no_test_mean_or_prediction(fit, scheme, first):
    other = stats.lmm(FORMULA, table(), contrasts=scheme, reference={"KIND": first})
    assert other.contrasts["kind"].index[0] == first
    assert list(other.anova()["F"]) == approx(list(fit.anova()["F"]), rel=1e-5)
    assert other.predict(table().head()) == approx(fit.fitted[:5], rel=1e-5)
    means = [f.means("kind").estimates.set_index("kind").loc[first] for f in (fit, other)]
    assert list(means[1]) == approx(list(means[0]), rel=1e-4)


def test_a_mean_is_the_mean_prediction_over_the_grid(fit):
    grid = pd.DataFrame({"kind": "mid", "session": ["s0", "s1", "s2"], "n": 2.0})
    means = fit.means("kind", at={"n": 2})
    assert means.estimates["estimate"].iloc[2] == approx(fit.predict(grid, groups=False).mean())
    assert "Averaged with equal weights over session. Taken at n = 2." in repr(means)
    assert "interaction kind:session" in repr(means)
    assert means.to_dict()["contrasts"][0]["contrast"] == "high - Low"
    assert fit.means("kind", by="session").plot().axes[0].get_xlabel() == "kind"


def test_slopes_that_the_model_makes_equal_have_no_test(fit):
    contrasts = fit.means("session", slope="n").contrasts
    assert not contrasts[["estimate", "se"]].to_numpy().any()
    assert contrasts["p"].isna().all()


def test_levels_in_a_stated_order_and_fewer_contrasts_than_levels():
    formula = 'rating ~ ordered(kind, levels = c("Low", "mid", "high")) + (1 | item)'
    ordered = stats.lmm(formula, table())
    assert list(ordered.means("kind").estimates["kind"]) == ["Low", "mid", "high"]
    steps = {"Low": -1, "high": 1}
    own = stats.lmm("rating ~ kind + (1 | item)", table(), contrasts={"kind": {"Step": steps}})
    coded = stats.lmm(
        "rating ~ x + (1 | item)", table().assign(x=lambda d: d["kind"].map(steps).fillna(0))
    )
    assert own.coefficients.to_numpy() == approx(coded.coefficients.to_numpy())
    assert own.anova().to_numpy() == approx(coded.anova().to_numpy())


def test_an_open_ended_count_is_a_factor():
    fit = stats.glmm("use ~ livch + (1 | district)", load("Contraception"))
    assert list(fit.coefficients.index[1:]) == ["livch1", "livch2", "livch3+"]


def test_predictions_with_some_groups_new_groups_and_gaps(fit):
    rows = table().head(3).assign(participant=["P03", "new", None], item=5)
    fixed, item = fit.predict(rows, groups=False), fit.group_effects["item"].loc["5"].item()
    assert fit.predict(rows, groups="item") == approx(fixed + item)
    own = fit.group_effects["participant"].loc["p03"] @ [1, rows["n"][0]]
    expected = fixed + item + [own, 0, np.nan]
    assert fit.predict(rows, new_levels=True) == approx(expected, nan_ok=True)
    assert np.isnan(fit.predict(rows.assign(kind=[None, "mid", "mid"]), groups=False)[0])
    assert len(fit.predict(rows.head(0))) == 0


def test_an_empty_cell_is_not_predicted():
    with pytest.raises(InputError, match="cannot predict row 1"):
        fitted("holed cake").predict({"recipe": ["A", "B"], "temperature": 195}, groups=False)


def test_scaling_the_weights_changes_only_sigma():
    data, fit = load("sleepstudy"), fitted("weights")
    scaled = stats.lmm(fit.formula, data, weights=1e6 * data["w"])
    assert scaled.coefficients.to_numpy() == approx(fit.coefficients.to_numpy())
    assert (scaled.sigma, scaled.criterion) == approx((1e3 * fit.sigma, fit.criterion))
    refits = [fit.refit(fit.simulate(rng=seed)).sigma for seed in range(30)]
    assert np.mean(refits) == approx(fit.sigma, rel=0.04)


def test_a_variance_that_may_be_zero_has_any_correlation():
    intervals = stats.lmm("flat ~ n + (n | participant)", table()).variance_intervals()
    assert list(intervals["lower"][:3]) == [0, 0, -1]
    assert intervals["upper"][2] == 1


@pytest.mark.parametrize("family", ["normal", "binomial"])
def test_a_model_without_fixed_effects(family):
    fitter = stats.lmm if family == "normal" else stats.glmm
    fit = fitter("rating > 50 ~ 0 + (1 | participant)", table())
    assert fit.converged
    assert fit.anova().empty
    assert fit.r_squared["marginal"] == 0
    assert fit.predict(table().head(2)) == approx(fit.fitted[:2])


@pytest.mark.parametrize("df", [1, 2.5, 12, 300, np.inf])
def test_tukeys_tail(df):
    for statistic in 0.0, 0.7, 3.0, 9.0:
        assert tukey(statistic, df, 2) == approx(2 * t.sf(statistic, df), rel=1e-6)
    for means in 3, 40:
        assert tukey(3.0, df, means) == approx(studentized_range.sf(18**0.5, means, df), rel=1e-5)


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.6, 0.03])) == approx([0.09, 0.04, 0.6, 0.09])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.means("noise"), "It has: kind, session, n"),
        (lambda fit: fit.means("kind", by="kind"), "Name it once"),
        (lambda fit: fit.means("kind", at={"session": "s9"}), "no level 's9'"),
        (lambda fit: fit.means("n", at={"n": range(300)}), "more than 20,000 contrasts"),
        (lambda fit: fit.means("kind", adjust="sidak"), "tukey, holm, none"),
        (lambda fit: fit.variance_intervals(95), "between 0 and 1"),
        (lambda fit: fit.predict(table().assign(kind="huge")), "no level 'huge' of kind"),
        (lambda fit: fit.predict(table().assign(item=99)), "new_levels=True"),
        (lambda fit: fit.predict(table().drop(columns="item")), "groups=False"),
        (lambda fit: fit.predict(groups="school"), "has: participant, item"),
        (lambda _: stats.lmm(FORMULA, table(), contrasts={"n": "sum"}), "It has: kind, session"),
        (lambda _: stats.lmm(FORMULA, table(), contrasts={"kind": [1, -1]}), "its 3 levels"),
        (lambda _: stats.lmm(FORMULA, table(), contrasts={"kind": [1, 1, 1]}), "is constant"),
        (lambda _: stats.lmm(FORMULA, table(), weights=[1, 2]), "needs 900 values"),
    ],
)
def test_an_error_names_its_cause(fit, call, message):
    with pytest.raises(InputError, match=message):
        call(fit)
