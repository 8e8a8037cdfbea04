import numpy as np
import pytest
from pytest import approx

from inducta import stats
from inducta.stats.design import build_design
from tests.stats.cases import COMPARISONS, MODELS, RIGHT_SIDES, pins, table


@pytest.mark.parametrize("method", ["REML", "ML"])
@pytest.mark.parametrize("name", MODELS)
def test_a_fit_matches_lmertest(name, method):
    fit = stats.lmm(MODELS[name], table(), reml=method == "REML")
    r, found = pins()[f"{name}, {method}"], fit.coefficients
    assert fit.converged
    assert fit.identified
    assert list(found.index) == r["term"]
    assert [fit.n_obs, fit.n_dropped] == [r["n_obs"][0], 900 - r["n_obs"][0]]
    assert fit.singular == bool(r["singular"][0])
    assert fit.criterion <= r["criterion"][0] + 1e-6
    if fit.singular and fit.criterion < r["criterion"][0] - 1e-6:
        return  # R stopped short on the boundary, so its other numbers are for another point.

    assert [fit.criterion, fit.aic, fit.bic] == approx(r["criterion"] + r["aic_bic"], abs=1e-6)
    for column, tolerance in {"estimate": 1e-4, "se": 1e-4, "t": 1e-4, "df": 1e-3}.items():
        assert list(found[column]) == approx(r[column], rel=tolerance), column
    assert np.log(found["p"].to_numpy()) == approx(np.log(r["p"]), rel=1e-3, abs=1e-4)
    assert sorted(fit.variance_components["sd"]) == approx(r["sd"], rel=1e-4, abs=1e-3)
    if not fit.singular:
        assert sorted(fit.correlations["correlation"]) == approx(r["correlation"], abs=1e-4)
    assert list(fit.group_effects["participant"].loc["p03"]) == approx(r["p03"], abs=1e-3)
    assert fit.fitted[:3] == approx(r["fitted"], rel=1e-4)


@pytest.mark.parametrize("name", COMPARISONS)
def test_a_comparison_matches_anova(name):
    small, large = (stats.lmm(formula, table()) for formula in COMPARISONS[name])
    for test in stats.compare(small, large), stats.compare(large, small):
        assert [test.chi_square, test.df, test.p] == approx(pins()[name]["test"], rel=1e-5)
        assert list(test.models["formula"]) == list(COMPARISONS[name])


@pytest.mark.parametrize("side", RIGHT_SIDES)
def test_columns_have_rs_names_order_and_values(side):
    design, (y, *_) = build_design(f"rating ~ {side} + (1 | participant)", table())
    assert design.fixed.names == pins()[side]["term"]
    x = design.fixed.basis @ np.linalg.inv(design.fixed.to_units)
    assert y @ x == approx(pins()[side]["sums"], rel=1e-8)
