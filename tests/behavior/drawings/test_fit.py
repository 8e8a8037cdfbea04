import numpy as np
import pandas as pd
import pytest

from benchmarks.people_simulated import drawings
from inducta import InputError, behavior, functions
from inducta.behavior.drawings.fit import _NOISES, _smooth
from inducta.behavior.drawings.plots import read_plots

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
    plot = read_plots(POINTS, DRAWINGS)[0]
    means, evidence = _smooth(plot, 2, 0.3)

    def gp(i, variance=1.0):
        kernel = functions.Matern(order=2, length_scale=0.3, variance=variance)
        return functions.GP(kernel, noise_variance=variance * _NOISES[i], mean=plot.y.mean())

    def best(i):
        return max(gp(i, v).log_likelihood(plot.x, plot.y) for v in np.geomspace(1e-3, 10, 300))

    np.testing.assert_allclose(means[30], gp(30).condition(plot.x, plot.y).predict(plot.grid)[0])
    assert evidence[30] - evidence[45] == pytest.approx(best(30) - best(45), abs=2e-3)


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
    (plot,) = read_plots(pd.concat([points.assign(participant=p) for p in "ab"]), drawn)
    assert plot.drawn.tolist() == [2] * 10 + [1] * 30
    assert len(plot.x) == 4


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
