import numpy as np
import pytest

from benchmarks.people_simulated import choices
from inducta import InputError, behavior, modeling
from inducta.behavior.choices import columns

POINTS, TRIALS = choices(300, stimuli=150)
FEW = TRIALS[:800]


@pytest.fixture(scope="module")
def fit():
    return behavior.fit_choices(POINTS, TRIALS)


def test_the_simulated_choosers_are_recovered(fit):
    found = fit.conditions.loc["all"]
    assert found["attention"] == pytest.approx(0.8, abs=0.03)
    assert found["response_sd"] == pytest.approx(0.2, abs=0.1)
    assert found["variance_weight"] == pytest.approx(2, rel=0.3)
    truth = np.log(np.where(TRIALS["correct"], TRIALS["p"], 1 - TRIALS["p"])).mean()
    assert fit.scores["log_likelihood"].idxmax() == "GP posterior"
    assert fit.scores["log_likelihood"].max() == pytest.approx(truth, abs=3e-4)


def test_the_correlation_is_over_cells_of_textbook_variances(fit):
    n = TRIALS["stimulus"].map(POINTS.groupby("stimulus").size()).rename("n")
    cells = TRIALS.assign(log=np.log(TRIALS["variance"])).groupby([n, "length_scale"]).mean()
    assert fit.conditions["correlation"].item() == pytest.approx(
        cells["correct"].corr(cells["log"])
    )


def test_a_participant_is_scored_by_a_fit_to_the_others_in_their_condition():
    trials = FEW.assign(condition=FEW["participant"] // 2)
    scores = behavior.fit_choices(POINTS, trials, folds=2).participants["constant rate"]
    own, other = trials.groupby("participant")["correct"].mean()[[2, 3]]
    assert scores["2"] == pytest.approx(own * np.log(other) + (1 - own) * np.log(1 - other), 2e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"correct": 2}, "correct is 2"),
        ({"stimulus": "z"}, "no such stimulus"),
        ({"length_scale": 0}, "above 0"),
        ({"y_wrong": FEW["y_right"]}, "must differ"),
        ({"x_target": np.nan}, "x_target is empty"),
        ({"participant": 1}, "at least two values of participant"),
    ],
)
def test_bad_trials_are_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        behavior.fit_choices(POINTS, FEW.assign(**change))


@pytest.mark.parametrize("name", behavior.models("choices"))
def test_each_model_passes_the_checks(name):
    trials = columns.complete(columns.join(POINTS, FEW), None)[0]
    assert modeling.check_model(behavior.models("choices")[name], trials)


def test_points_in_pixels_or_with_a_gap_are_refused():
    points, trials = choices(2, stimuli=4)
    with pytest.raises(InputError, match="mean 0 and variance 1"):
        behavior.fit_choices(points.assign(y=200 - 50 * points["y"]), trials)
    with pytest.raises(InputError, match="table of points: In row 0, y is empty"):
        behavior.fit_choices(points.assign(y=points["y"].shift()), trials)
