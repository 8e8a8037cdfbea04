import numpy as np
import pandas as pd
import pytest

from benchmarks.people_simulated import drawings, forecasts
from inducta import InputError, behavior, functions, modeling, workflows
from inducta.behavior.drawings.learners import Sketch

POINTS, DRAWINGS = drawings(10, stimuli=5)


@pytest.fixture(scope="module")
def fit():
    return behavior.fit_drawings(POINTS, DRAWINGS)


def test_the_simulated_kernel_is_recovered_and_wins(fit):
    assert fit.length_scale == pytest.approx(0.5, rel=0.2)
    assert fit.noise_variance == pytest.approx(0.05, rel=0.5)
    assert fit.straightening == pytest.approx(0.3, abs=0.051)
    assert fit.scores["rmse"].iloc[0] < 0.005
    assert (fit.scores["excess_low"].iloc[1:] > 0).all()
    assert (
        (fit.scores["low"] < fit.scores["rmse"]) & (fit.scores["rmse"] < fit.scores["high"])
    ).all()


def test_the_simple_rivals_match_numpy(fit):
    x, y = POINTS[POINTS["item"] == 2][["x", "y"]].to_numpy().T
    mean = DRAWINGS[DRAWINGS["item"] == 2].groupby("x")["y"].mean()
    for name, curve in {
        "line": np.polyval(np.polyfit(x, y, 1), mean.index),
        "cubic": np.polyval(np.polyfit(x, y, 3), mean.index),
        "join the dots": np.interp(mean.index, x, y),
    }.items():
        assert fit.plots.loc["2", name] == pytest.approx(np.sqrt(np.mean((curve - mean) ** 2)))


def test_the_search_agrees_with_a_gp():
    x, y = POINTS[POINTS["item"] == 0][["x", "y"]].to_numpy().T
    grid, noises = np.linspace(-1, 2, 7), np.array([0.02, 3])
    (means,), (evidence,) = Sketch(x, y, grid).matern(2, [0.3], noises)

    def gp(i, variance=1.0):
        kernel = functions.Matern(order=2, length_scale=0.3, variance=variance)
        return functions.GP(kernel, noise_variance=variance * noises[i], mean=y.mean())

    def best(i):
        return max(gp(i, v).log_likelihood(x, y) for v in np.geomspace(1e-3, 10, 300))

    np.testing.assert_allclose(means[0], gp(0).condition(x, y).predict(grid)[0])
    assert evidence[0] - evidence[1] == pytest.approx(best(0) - best(1), abs=2e-3)


def test_both_zooms_are_held_out_together(fit):
    assert fit.plots["stimulus"].tolist() == list("0022446688")
    two = DRAWINGS[DRAWINGS["item"] < 4]
    flattened = two.assign(y=two["y"].mask(two["item"] == 0, 0))
    before, after = (behavior.fit_drawings(POINTS, table).curves for table in (two, flattened))
    same = (before["predicted"] == after["predicted"]).groupby(before["item"]).all()
    assert same.tolist() == [True, True, False, False]


def test_the_mean_drawing_takes_each_person_once_and_only_where_they_drew():
    points = pd.DataFrame({"item": 1, "x": [0, 13, 26, 39], "y": [0, 1, 0, 1]})
    strokes = [("a", 39, 1), ("a", 0, 0), ("a", 0, 2), ("b", -5, 3), ("b", 9, 3)]
    drawn = pd.DataFrame(strokes, columns=["participant", "x", "y"]).assign(item="1")
    points = pd.concat([points.assign(participant=p) for p in "ab"])
    other = points.assign(item=2, y=points["y"] ** 2 * points["x"] / 39)
    fit = behavior.fit_drawings(pd.concat([points, other]), pd.concat([drawn, other]))
    assert fit.curves["drawn"][:40].tolist() == [2] * 10 + [1] * 30
    assert len(fit.points) == 8
    assert fit.drawn_points == {"inside": 11, "outside": 0, "left_out": 1}


@pytest.mark.parametrize(
    ("points", "drawn", "cause"),
    [
        (DRAWINGS, DRAWINGS, "points first"),
        (POINTS[6:], DRAWINGS, "no such item"),
        (POINTS[3:], DRAWINGS, "at least 4"),
        (POINTS, DRAWINGS.assign(x=DRAWINGS["x"] + 500), "same units"),
        (POINTS.assign(stimulus="one"), DRAWINGS, "at least two"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(points, drawn, cause):
    with pytest.raises(InputError, match=cause):
        behavior.fit_drawings(points, drawn)


def test_drawings_in_pixels_or_with_a_gap_are_refused():
    points, drawn = drawings(2, stimuli=2)
    with pytest.raises(InputError, match="same units"):
        behavior.fit_drawings(points, drawn.assign(y=200 - 50 * drawn["y"]))
    with pytest.raises(InputError, match="table of drawings: In row 0, y is empty"):
        behavior.fit_drawings(points, drawn.assign(y=drawn["y"].shift()))


def test_the_headline_names_the_model_that_is_ahead():
    fit = behavior.fit_drawings(POINTS, POINTS.assign(participant="a"))
    assert fit.headlines()[0].startswith("Inside the points, “join the dots” predicts best")


@pytest.fixture(scope="module")
def continued():
    return behavior.fit_drawings(*forecasts(20))


def test_the_structure_of_each_stimulus_is_found(continued):
    structures = continued.outside.stimuli["structure"]
    assert structures.to_dict() == {name: name for name in ("both", "cycle", "trend")}
    rivals = ["last value", "repeated cycle", "line", "a GP for each plot"]
    assert (continued.outside.scores["excess_low"][rivals] > 0).all()
    assert continued.length_scale is None and continued.scores.empty
    assert continued.drawn_points == {"inside": 0, "outside": 20 * 6 * 25, "left_out": 0}
    assert len(continued.plot().axes) == 7


def test_the_last_value_is_scored_as_by_hand():
    points, drawn = forecasts(4)
    last = points.groupby("item")["y"].last()
    level = drawn.assign(y=drawn["item"].map(last) + 0.25)
    scores = behavior.fit_drawings(points, level).outside.scores
    sds = points.groupby("stimulus")["y"].std(ddof=0)
    assert scores["rmse"]["last value"] == pytest.approx((0.25 / sds).mean())


def test_inside_and_outside_are_scored_apart():
    points, drawn = forecasts(4)
    traced = pd.concat([points.drop(columns="stimulus").assign(participant=p) for p in range(4)])
    noisy = drawn.assign(y=drawn["y"] + np.random.default_rng(0).normal(size=len(drawn)))
    before, after = (behavior.fit_drawings(points, pd.concat([traced, v])) for v in (drawn, noisy))
    pd.testing.assert_frame_equal(before.scores, after.scores)
    assert after.outside.scores["rmse"].iloc[0] > 2 * before.outside.scores["rmse"].iloc[0]


def test_a_participants_own_drawing_does_not_inform_its_prediction():
    points, drawn = forecasts(2)
    wild = drawn.assign(y=drawn["y"] + 3 * drawn["x"] * (drawn["participant"] == 0))
    usual, changed = (behavior.fit_drawings(points, v).outside for v in (drawn, wild))
    # Each is predicted by the other alone, so both errors are the whole gap between them.
    assert changed.scores["low"].iloc[0] > 10 * usual.scores["rmse"].iloc[0]


def test_a_model_and_a_column_of_ones_own_enter_the_comparison():
    points, drawn = forecasts(5)
    drawn = drawn.assign(oracle=drawn["y"] + 0.01).rename(columns={"participant": "subject"})

    @modeling.model(response="drawn", noise=modeling.Positive())
    def last(trials, noise):
        return modeling.Normal([y[-1] for y in trials["y"]], noise * trials["unit"])

    options = {"models": [last], "predictions": ["oracle"], "columns": {"participant": "subject"}}
    fit = workflows.fit("drawings", points, drawn, folds=2, workers=1, **options).results
    ranked = fit.models.comparisons["drawn"].scores.index
    assert (ranked[0], ranked[-1], len(ranked)) == ("oracle", "last", 5)
    assert list(fit.models.fits) == ["last"] and list(fit.regions) == ["outside"]
