import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from inducta import InputError, modeling

quick = settings(max_examples=25, deadline=None, derandomize=True)


def test_scores_match_scipy():
    assert modeling.Bernoulli(0.3).log_probability(["Yes", "no"]) == pytest.approx(
        np.log([0.3, 0.7])
    )
    assert modeling.Normal(1, 2).log_probability([0.5]) == pytest.approx(
        stats.norm.logpdf(0.5, 1, 2)
    )
    ordered = stats.binom.logpmf(2, 5, 0.3) - np.log(10)
    assert modeling.Binomial(0.3, 5).log_probability([2]) == pytest.approx(ordered)
    people = stats.norm(70, 25)
    expected = [people.logcdf(0), people.logpdf(40), people.logsf(100)]
    assert modeling.Rating(70, 25).log_probability([0, 40, 100]) == pytest.approx(expected)


def test_a_missing_response_has_no_score():
    assert np.isnan(modeling.Bernoulli(0.5).log_probability([1, np.nan])).tolist() == [False, True]


@quick
@given(st.floats(-2, 9), st.floats(0.3, 5))
def test_a_stepped_rating_sums_to_one(mean, sd):
    rating, levels = modeling.Rating(mean, sd, 1, 7, step=1), np.arange(1, 8)
    p = np.exp(rating.log_probability(levels))
    assert (p.sum(), p @ levels) == pytest.approx((1, rating.mean()), abs=1e-6)


@quick
@given(st.floats(-0.5, 1.5), st.floats(0.1, 2))
def test_a_continuous_rating_has_the_censored_mean(mean, sd):
    expected = integrate.quad(stats.norm(mean, sd).sf, 0, 1)[0]
    assert modeling.Rating(mean, sd, 0, 1).mean() == pytest.approx(expected, abs=1e-7)


def test_samples_follow_their_distributions():
    ones = np.ones(20_000)
    for response in (
        modeling.Bernoulli(0.2 * ones),
        modeling.Binomial(0.2 * ones, 3),
        modeling.Rating(0.9 * ones, 0.5, 0, 1),
        modeling.Rating(ones, 1, 1, 5, step=1),
    ):
        assert response.sample(0).mean() == pytest.approx(response.mean()[0], abs=0.02)
    chosen = modeling.Categorical(np.outer(ones, [0.1, 0.6, 0.3]), "abc").sample(0)
    assert [np.mean(chosen == k) for k in "abc"] == pytest.approx([0.1, 0.6, 0.3], abs=0.01)


@pytest.mark.parametrize(
    ("response", "value", "message"),
    [
        (modeling.Bernoulli(0.5), 2, "is 2"),
        (modeling.Bernoulli(1.5), 1, "probability is 1.5"),
        (modeling.Binomial(0.5, 3), 4, "more than its total"),
        (modeling.Categorical([0.5, 0.5], "ab"), "c", "options are: a, b"),
        (modeling.Categorical([0.5, 0.6]), 0, "sum of the probabilities is 1.1"),
        (modeling.Normal(0, 0), 0, "standard deviation is 0"),
        (modeling.Rating(5, 1, 0, 10), 11, "from 0 to 10"),
    ],
)
def test_impossible_values_are_refused(response, value, message):
    with pytest.raises(InputError, match=message):
        response.log_probability([value])
