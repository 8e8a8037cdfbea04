"""Noise for each point, the posterior's covariance, and frames."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from inducta import InputError
from inducta.functions import (
    GP,
    Constant,
    Empirical,
    Matern,
    SquaredExponential,
    fit_gp,
    generalization_error,
    likelihood_terms,
)
from inducta.functions.cholesky import noise_sweep

KERNELS = [*(Matern(order, variance=2) for order in (1, 2, 3)), SquaredExponential(variance=2)]


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_noise_for_each_point_matches_the_equations(kernel):
    rng = np.random.default_rng(0)
    x, y, noise = rng.uniform(0, 8, 15), rng.normal(size=15), rng.exponential(size=15)
    noise[3], x_new = 0, np.array([4, -1, x[3], 2.5, 4])
    gp, matrix, cross = GP(kernel, noise_variance=7, mean=1), kernel(x), kernel(x_new, x)
    inverse = np.linalg.inv(matrix + np.diag(noise))
    covariance = kernel(x_new) - cross @ inverse @ cross.T

    posterior = gp.condition(x, y, noise_variance=noise)
    expected = [1 + cross @ inverse @ (y - 1), covariance.diagonal()]
    assert_allclose(posterior.predict(x_new), expected, atol=1e-11)
    assert_allclose(posterior.covariance(x_new), covariance, atol=1e-11)
    noisy = posterior.predict(x_new, noise_variance=np.arange(5))[1]
    assert_allclose(noisy, expected[1] + np.arange(5))
    left_out = [inverse @ (y - 1) / inverse.diagonal(), 1 / inverse.diagonal()]
    assert_allclose(posterior.leave_one_out(), left_out)
    density = multivariate_normal(np.ones(15), matrix + np.diag(noise)).logpdf(y)
    assert gp.log_likelihood(x, y, noise_variance=noise) == pytest.approx(density)
    draws = gp.sample(x, size=20_000, noise_variance=noise, rng=0)
    assert_allclose(draws.var(axis=0), 2 + noise, rtol=0.05)


def test_noise_for_each_point_of_a_long_series():
    rng = np.random.default_rng(0)
    x, noise = np.sort(rng.uniform(0, 3000, 30_000)), rng.uniform(0.01, 1, 30_000)
    y = GP(Matern()).sample(x, noise_variance=noise, rng=1)
    log_det, square, *_ = likelihood_terms(2, x, y, 1.0, 1.0, noise_weights=noise)
    expected = -0.5 * (log_det + square + len(x) * np.log(2 * np.pi))
    assert GP(Matern()).log_likelihood(x, y, noise_variance=noise) == pytest.approx(expected)


@pytest.mark.parametrize("kernel", [Matern(2), Matern(2) * Constant()], ids=["filter", "dense"])
def test_a_fit_with_uneven_noise_recovers_it(kernel):
    x = np.linspace(0, 30, 150)
    weights = 100 * (0.05 + x / 10) ** 2
    y = GP(Matern(length_scale=3)).sample(x, noise_variance=1e-3 * weights, rng=0)
    assert fit_gp(x, y, kernel, noise_weights=weights).noise_variance == pytest.approx(1e-3, 0.25)


def test_bad_noise_names_the_cause():
    gp = GP(Matern())
    for noise, cause in [([1, 2, 3], "one a point"), ([1, -2], r"\[1\] must be 0"), (-1, "0 or")]:
        with pytest.raises(InputError, match=cause):
            gp.condition([0, 1], [0, 1], noise_variance=noise)
    with pytest.raises(InputError, match="two different y"):
        gp.condition([0, 0, 0], [0, 1, 2], noise_variance=[0, 1, 0])
    with pytest.raises(InputError, match="that of a new one is unknown"):
        gp.condition([0, 1], [0, 1], noise_variance=[1, 2]).predict([0], include_noise=True)
    with pytest.raises(InputError, match="with the data"):
        GP(Matern(), noise_variance=[1, 2])


def test_both_solvers_profile_to_the_plain_likelihood():
    x = np.linspace(0, 5, 12)
    y, ratios = np.sin(x) + 1, [0.01, 0.5]
    swept, weights = noise_sweep(Matern()(x), y, ratios)
    assert_allclose(swept, likelihood_terms(2, x, y, 1.0, ratios))
    matrix, (value, mean, variance) = (
        Matern()(x) + 0.5 * np.eye(12),
        np.array(swept.profile(12))[:, 1],
    )
    assert_allclose(matrix @ weights[1], y)

    def density(mean, variance):
        return multivariate_normal(np.full(12, mean), variance * matrix).logpdf(y)

    assert value == pytest.approx(density(mean, variance))
    for change in (0.99, 1.01):
        assert value > max(density(mean * change, variance), density(mean, variance * change))


def test_frames_are_matched_by_column_name():
    frame = pd.DataFrame(np.random.default_rng(0).random((25, 2)) * [1, 50], columns=["a", "b"])
    y, swapped = np.sin(4 * frame["a"]) + frame["b"] / 50, frame[["b", "a"]]
    gp = GP(Matern(length_scale=[0.5, 40]), noise_variance=0.01)
    posterior = gp.condition(frame, y)
    expected = posterior.predict(frame.to_numpy())
    assert_allclose(posterior.predict(swapped.assign(note="text")), expected)
    assert_allclose(gp.kernel(frame, swapped), gp.kernel(frame))
    errors = [generalization_error(gp, x[:9], inputs=Empirical(frame)) for x in (frame, swapped)]
    assert errors[0] == errors[1]
    with pytest.raises(InputError, match="needs one column named 'b'"):
        posterior.predict(frame.rename(columns={"b": "c"}))

    fitted = fit_gp(frame, y, gp.kernel)
    assert fitted.log_likelihood(swapped, y) == fitted.log_likelihood(frame, y)
    assert_allclose(fitted.condition(swapped, y).predict(frame)[0], y, atol=0.05)
    with pytest.raises(InputError, match="in that order"):
        generalization_error(fitted, frame, inputs=Empirical(swapped))


def test_a_posterior_describes_and_draws_itself():
    posterior = GP(Matern(1), noise_variance=0.1).condition([0, 1], [2, 3])
    assert json.loads(json.dumps(posterior.to_dict()))["gp"]["kernel"]["order"] == 1
    observed, mean = posterior.plot().axes[0].get_lines()
    assert list(observed.get_ydata()) == [2, 3]
    assert_allclose(mean.get_ydata(), posterior.predict(mean.get_xdata())[0])
