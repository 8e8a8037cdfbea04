import numpy as np
import pandas as pd
import pytest
from scipy import stats

from inducta import InputError, study, workflows
from tests.workflows.samples import cohort


@pytest.mark.parametrize("task", ["predictability", "prediction", "numbers"])
def test_a_null_effect_is_significant_5_percent_of_the_time(task):
    options = {"participants": 20, "trials": 30, "simulations": 600, "workers": 1}
    table = workflows.power(study.make_design(task), account="null", **options).table
    assert table["power"].to_numpy() == pytest.approx(0.05, abs=3 * np.sqrt(0.05 * 0.95 / 600))
    assert not table["failed"].any()


def test_the_null_account_leaves_no_trace_of_an_effect():
    design = study.make_design("prediction", conditions={"a": {"n": 5}, "b": {"n": 40}}, trials=6)
    options = {"participants": 100, "trials": 6, "simulations": 100, "workers": 1}
    found = workflows.power(design, account="null", **options).table.set_index("effect")["estimate"]
    assert found["choice"] == pytest.approx(0.5, abs=0.01)
    assert found[["error", "condition on absolute error"]].abs().max() < 0.02


def test_power_is_the_noncentral_t_of_the_papers_standard_errors():
    design = study.make_design("predictability")
    found = workflows.power(design, participants=47, trials=50, effects={"n": 2}, workers=1)
    table = found.table.set_index("effect")
    for effect, t, df in [("n", 2 / 1.02, 46), ("n:s", 3.90, 2200), ("n:noise", 3.73, 2200)]:
        expected = stats.nct.sf(stats.t.isf(0.025, df), df, t)
        assert table["power"][effect] == pytest.approx(expected, abs=3 * table["se"][effect] + 0.01)
    interval = stats.binomtest(round(table["power"]["n"] * 400), 400).proportion_ci(method="wilson")
    assert table.loc["n", ["lower", "upper"]].tolist() == pytest.approx(list(interval))
    assert found.needed["participants"].tolist() == [pd.NA, 47, 47, 47, 47, 47]


def test_results_are_the_same_for_any_number_of_workers():
    design = study.make_design("predictability", trials=20)

    def run(workers):
        return (
            workflows.power(design, participants=[6, 9], simulations=25, workers=workers).table,
            workflows.recover_accounts(
                design, participants=6, cohorts=1, workers=workers
            ).confusion,
            workflows.analyze(cohort(), workers=workers).results.accounts.by_participant,
        )

    for one, two in zip(run(1), run(2), strict=True):
        pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_cohorts_too_small_to_fit_are_counted():
    found = workflows.power(
        study.make_design("predictability"), participants=8, trials=[3, 20], simulations=5
    )
    assert found.table.query("trials == 3")[["power", "failed"]].to_numpy().tolist() == [[0, 5]] * 6
    assert "too small to give a test" in repr(found)


@pytest.mark.parametrize(
    "options",
    [
        {"participants": 1},
        {"participants": []},
        {"trials": 2.5},
        {"alpha": 5},
        {"target": 80},
        {"simulations": 10**9},
    ],
)
def test_bad_requests_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        workflows.power(study.make_design("predictability"), **options)
