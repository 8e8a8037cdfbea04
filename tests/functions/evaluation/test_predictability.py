import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.predictability_sets import data_sets, noise_sets
from inducta import InputError, functions

RNG = np.random.default_rng(1)
X = RNG.uniform(0, 4 * np.pi, 80)
NOISE = RNG.standard_normal(100)
Y = np.sin(X) + 0.2 * NOISE[:80]


@pytest.fixture(scope="module")
def result():
    return functions.predictability(X, Y, target_error=0.205)


def test_score_error_and_ceiling_of_a_known_function(result):
    grid = np.linspace(X.min(), X.max(), 2000)
    error = np.mean((np.sin(grid) - result.predict(grid)[0]) ** 2) + 0.04
    assert result.interval[0] < 1 - error / (np.sin(grid).var() + 0.04) < result.interval[1]
    assert result.error_interval[0] < error**0.5 < result.error_interval[1]
    assert result.ceiling == pytest.approx(0.5 / 0.54, abs=0.025)
    assert result.noise_variance == pytest.approx(0.04, rel=0.3)
    assert not result.cross_validation.disagree
    assert result.outliers is result.held_out_end is result.forecastability is None


def test_intervals_cover_the_true_score():
    def covered(data):
        result = functions.predictability(data.x, data.y, next_count=0)
        low, high = result.interval
        return low <= data.truth(lambda x: result.predict(x)[0])[0] <= high

    assert 0.78 <= np.mean([covered(data) for data in data_sets(5, 36)]) < 1


def test_pure_noise_scores_nothing():
    results = [functions.predictability(data.x, data.y) for data in noise_sets(5, 12)]
    assert max(result.score for result in results) < 0.1
    assert sum("no sign" in repr(result) for result in results) >= 9


@settings(max_examples=5)
@given(st.integers(-60, 60), st.integers(-60, 60), st.permutations(range(80)))
def test_units_and_row_order_change_nothing(result, x_power, y_power, order):
    other = functions.predictability(X[order] * 10.0**x_power, Y[order] * 10.0**y_power)
    assert other.interval == pytest.approx(result.interval, abs=1e-5)
    assert other.error == pytest.approx(result.error * 10.0**y_power, rel=1e-4, abs=0)


def test_doses_are_scored_at_their_levels():
    means = np.array([0, 1, 2.5, 3, 1])
    doses = [0, 0.001, 1, 10, 100]
    result = functions.predictability(np.repeat(doses, 20), np.repeat(means, 20) + 0.25 * NOISE)
    assert result.score == pytest.approx(means.var() / (means.var() + 0.0625), abs=0.02)
    assert all(np.isclose(place, doses).any() for place in result.next_inputs)
    assert result.cross_validation_by_x.observed > 3 * result.cross_validation.observed


def test_controls_far_from_the_treated_rows_are_no_strays():
    x, f = np.append(np.zeros(20), 50 + X / 10), np.repeat([0.0, 2.0], [20, 80])
    result = functions.predictability(x, f + 0.2 * NOISE)
    assert result.score == pytest.approx(f.var() / (f.var() + 0.04), abs=0.03)


@pytest.mark.parametrize(
    "wrong",
    [
        {107: 8.0},
        {107: 1e9},
        {107: 8.0, 120: -7.0, 133: 9.0},
        dict.fromkeys(range(100, 180, 10), -750.0),
    ],
)
def test_gross_outliers_are_named(result, wrong):
    y = pd.Series(Y, index=range(100, 180))
    y.update(wrong)
    spoilt = functions.predictability(X, y)
    assert sorted(spoilt.outliers.rows) == list(wrong)
    assert spoilt.score < 0.5
    assert spoilt.outliers.score == pytest.approx(result.score, abs=0.02)


@pytest.mark.parametrize("y", [np.sin(X), 2 * X + 1, 1.0 * (X > 5)])
def test_data_without_noise(y):
    result = functions.predictability(X, y)
    assert result.score > 0.9
    assert result.outliers is None


def test_copied_rows_do_not_pass_for_signal_in_silence():
    result = functions.predictability(np.tile(X, 2), np.tile(NOISE[:80], 2))
    assert result.score < 0.2
    assert result.outliers is None


@pytest.mark.parametrize("levels", [["125", "250", "375"], ["0", "101.325", "202.65"]])
def test_proposed_levels_are_printed_in_full(levels):
    x = np.repeat(np.array(levels, float), 5)
    text = repr(functions.predictability(x, np.repeat([1, 4, 2], 5) + 0.1 * NOISE[:15]))
    places = text.split("Measure next at x = ")[1].rstrip(".").split(", ")
    assert {place.split()[0] for place in places} <= set(levels)


def test_the_sample_size_is_also_given_without_an_outlier(result):
    spoilt = functions.predictability([*X, 3], [*Y, 8], target_error=0.3)
    assert result.error < 0.3
    assert spoilt.outliers.target.n < 80 < spoilt.target.n
    assert "Without the outlier, it is met already." in repr(spoilt)


def test_a_series_is_also_tested_on_its_end():
    result = functions.predictability(np.arange(100), NOISE.cumsum().cumsum())
    assert result.held_out_end.observed > 5 * result.error
    assert result.to_dict()["held_out_end"]["observed"] == result.held_out_end.observed
    assert result.forecastability > 0.5


def test_more_data_and_sample_sizes_agree(result):
    errors = [result.error, *result.more_data["error"]]
    assert result.more_data["n"].tolist() == [160, 320, 800]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] > result.noise_variance**0.5
    assert result.sample_size(errors[2]).n == pytest.approx(320, abs=2)


def test_a_target_is_unreachable_only_well_below_the_noise(result):
    noise = result.noise_variance**0.5
    doubtful, hopeless = result.sample_size(0.97 * noise), result.sample_size(0.5 * noise)
    assert doubtful.reachable
    assert doubtful.interval[0] < doubtful.interval[1] == math.inf
    assert not hopeless.reachable
    assert "met already" in repr(result.sample_size(0.5))
    with pytest.raises(InputError, match="above 0"):
        result.sample_size(0)


def test_each_input_has_its_own_length_scale():
    result = functions.predictability({"used": X, "idle": np.roll(X, 7)}, Y)
    assert result.score == pytest.approx(0.91, abs=0.04)
    assert result.length_scale[1] > 10 * result.length_scale[0]


def test_correlated_inputs_are_not_scored_in_their_empty_corners():
    result = functions.predictability(np.c_[X, X + 0.2 * np.roll(NOISE, 9)[:80]], Y)
    assert result.score > 0.85


def test_many_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 20 * np.pi, 70_000)
    result = functions.predictability(x, np.sin(x) + 0.5 * rng.standard_normal(len(x)))
    assert result.score == pytest.approx(2 / 3, abs=0.01)


def test_ranking():
    table = {"none": NOISE[:80], "strong": Y, "weak": np.sin(X) + 0.8 * NOISE[20:]}
    ranking = functions.rank_predictability(X, table)
    assert [result.y for result in ranking.results] == ["strong", "weak", "none"]


def test_a_stray_input_changes_little(result):
    assert functions.predictability([*X, 500], [*Y, 0]).score == pytest.approx(
        result.score, abs=0.1
    )


def test_the_score_follows_the_rows_not_their_range():
    """Most rows lie where the function is flat, so little of their variance is predictable."""
    rng = np.random.default_rng(4)
    x = np.append(rng.uniform(0, 1, 270), rng.uniform(1, 10, 30))
    f, grid = np.sin(x) * (x > np.pi), np.linspace(0, 10, 1000)
    y, even = f + 0.3 * rng.standard_normal(300), np.var(np.sin(grid) * (grid > np.pi))
    assert functions.predictability(x, y).score == pytest.approx(1 - 0.09 / y.var(), abs=0.1)
    for inputs in ("uniform", functions.Uniform(0, 10), grid):
        low, high = functions.predictability(x, y, inputs=inputs).interval
        assert 0.4 < low < even / (even + 0.09) < high


def test_rows_beyond_the_data_are_owned_up_to(result):
    far = functions.predictability(X, Y, inputs=functions.Uniform(0, 8 * np.pi))
    assert far.error > result.error
    assert "lie beyond the range of the data" in repr(far)
    with pytest.raises(InputError, match="density is for 1 input"):
        functions.predictability(np.c_[X, NOISE[:80]], Y, inputs=functions.Uniform())


def test_on_a_grid_new_rows_fall_between():
    """A held-out step of Brownian motion has variance 1/2, and a point between two rows 1/6."""
    walk = np.random.default_rng(0).standard_normal(300).cumsum()
    result = functions.predictability(np.arange(300), walk)
    assert result.cross_validation.observed == pytest.approx(0.5**0.5, rel=0.1)
    assert (1 / 6) ** 0.5 < result.error < 0.85 * 0.5**0.5  # Roughness may be noise.


def test_a_power_law_over_decades_is_scored_on_both_scales():
    rng = np.random.default_rng(0)
    body = np.exp(rng.normal(0, 3, 60))
    brain = pd.Series(8 * body**0.75 * np.exp(rng.normal(0, 0.6, 60)), name="brain")
    result = functions.predictability({"body": body}, brain)
    assert "a straight line, on the logarithms of brain and body" in repr(result)
    expected = 1 - 0.36 / np.log(brain).var()
    assert result.on_logarithms.score == pytest.approx(expected, abs=0.03)
    assert result.error == pytest.approx(result.cross_validation.observed)
    assert result.predict([0.01])[0] == pytest.approx(8 * 0.01**0.75 * np.exp(0.18), rel=0.4)
    ends = np.ravel(result.predict_interval([1.0]))
    assert np.log(ends / 8) == pytest.approx([-1.645 * 0.6, 1.645 * 0.6], abs=0.5)
    logged = functions.predictability({"body": body}, brain, log=True)
    assert (logged.y, logged.score) == ("ln(brain)", pytest.approx(expected, abs=0.03))
    with pytest.raises(InputError, match="above 0"):
        functions.predictability(X, Y, log=True)


def test_rows_are_proposed_where_the_errors_are_large():
    day = np.repeat(np.arange(0, 22, 3), 12)
    weight = 40 + 8 * day + (1 + 3 * day) * NOISE[:96]
    assert min(functions.predictability(day, weight).next_inputs) >= 12


def test_proposals_are_rows_that_exist_and_inputs_are_ranked():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"size": X, "batch": rng.integers(1, 9, 80), "site": rng.choice(["a", "b"], 80)}
    )
    result = functions.predictability(table, Y + (table["site"] == "a"))
    assert set(result.next_inputs) <= set(table.itertuples(index=False, name=None))
    assert result.importance["input"].tolist() == ["size", "site", "batch"]
    assert result.importance["share"].tolist() == pytest.approx([2 / 3, 1 / 3, 0], abs=0.08)


def test_the_straight_line_is_least_squares_refitted_without_each_row():
    x, y = np.c_[X, NOISE[20:]][:30], (X + Y)[:30]
    design = np.c_[x, np.ones(30)]
    fits = [np.linalg.lstsq(np.delete(design, i, 0), np.delete(y, i))[0] for i in range(30)]
    error = np.sqrt(np.mean((y - np.sum(design * fits, axis=1)) ** 2))
    assert functions.predictability(x, y).straight_line.error == pytest.approx(error, rel=1e-4)


def repeated_measures(between, within):
    """20 subjects of 6 rows. `trait` names the subject, but says nothing of its level."""
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(20), 6)
    x = {"time": rng.uniform(0, 3, 120), "trait": rng.normal(size=20)[subject]}
    y = x["time"] + between * rng.normal(size=20)[subject] + within * rng.normal(size=120)
    return x, y, subject


def test_groups_are_scored_as_new_ones():
    x, y, subject = repeated_measures(between=1.5, within=0.2)
    result = functions.predictability(x, y, group=subject)
    assert result.error_interval[0] < 1.5 < result.error_interval[1]
    assert result.groups.error_within == pytest.approx(0.22, abs=0.06)
    assert result.groups.error_with_more_rows == pytest.approx(result.error, rel=0.005)
    assert "More groups." in repr(result)
    assert functions.predictability(x, y).score > result.score + 0.3


def test_more_rows_serve_as_well_where_groups_do_not_differ():
    x, y, subject = repeated_measures(between=0.0, within=0.5)
    assert "Either would help" in repr(functions.predictability(x, y, group=subject))
    with pytest.raises(InputError, match="at least 3"):
        functions.predictability(x, y, group=subject % 2)


def test_classes_that_a_threshold_separates_are_not_called_noisy():
    x = np.random.default_rng(0).uniform(0, 10, 60)
    assert functions.predictability(x, x > 6, target_error=0.04).target.reachable
