"""The linear-time solver for sums, against the equations and the dense solver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from inducta import InputError
from inducta.functions import (
    GP,
    Constant,
    Cosine,
    Linear,
    Matern,
    Periodic,
    SquaredExponential,
    Uniform,
    fit_gp,
    generalization_error,
    learning_curve,
    next_inputs,
)
from inducta.functions.dense import Dense
from inducta.functions.solvers import SumSolver, solver

TWO = Matern(2, length_scale=8, variance=2) + Matern(2, length_scale=0.5)
KERNELS = [
    TWO,
    Matern(3, length_scale=20) * Cosine(period=3) + Linear(center=10, variance=0.01) + Constant(),
    (Matern(1, length_scale=9) + Linear(center=-5, variance=1e-3))
    * Periodic(period=2.3, length_scale=1.5)
    + Matern(3),
]


def densely(kernel):
    """The same kernel, in a form that only the dense path takes."""
    return kernel * SquaredExponential(length_scale=1e15)


@pytest.mark.parametrize("kernel", KERNELS, ids=range(3))
def test_a_sum_matches_the_dense_path(kernel):
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(0, 40, 400).round(1), rng.uniform(0.01, 1, 400)
    x_new, gp = np.array([50, -3, x[0], 17.23, 17.23, 0.01]), GP(kernel, mean=2)
    assert isinstance(solver(kernel, noise, x), SumSolver)
    assert isinstance(solver(densely(kernel), noise, x), Dense)
    y, slow = gp.sample(x, noise_variance=noise, rng=1), GP(densely(kernel), mean=2)
    likelihoods = [model.log_likelihood(x, y, noise_variance=noise) for model in (gp, slow)]
    assert likelihoods[0] == pytest.approx(likelihoods[1], rel=1e-10)

    fast, dense = (model.condition(x, y, noise_variance=noise) for model in (gp, slow))
    assert_allclose(fast.predict(x_new), dense.predict(x_new), atol=1e-9)
    assert_allclose(fast.covariance(x_new), dense.covariance(x_new), atol=1e-9)
    assert_allclose(fast.leave_one_out(), dense.leave_one_out(), atol=1e-9)
    assert fast.predict([])[0].shape == (0,)

    draws, (mean, variance) = fast.sample(x_new, size=1500, rng=0), dense.predict(x_new)
    assert_allclose((draws.mean(axis=0) - mean) / np.sqrt(variance), 0, atol=0.1)
    scale = np.sqrt(np.outer(variance, variance))
    assert_allclose(np.cov(draws.T) / scale, dense.covariance(x_new) / scale, atol=0.13)


def test_errors_and_designs_match_the_dense_path():
    fast, dense = (GP(k, noise_variance=0.1) for k in (KERNELS[1], densely(KERNELS[1])))
    x = np.random.default_rng(0).uniform(0, 9, 250)
    assert generalization_error(fast, x) == pytest.approx(generalization_error(dense, x), rel=1e-8)
    assert_allclose(next_inputs(fast, x, 2), next_inputs(dense, x, 2))
    curves = [learning_curve(gp, [0, 600], trials=3) for gp in (fast, dense)]
    assert_allclose(curves[0]["error"], curves[1]["error"], rtol=0.1)


def test_a_large_trend_leaves_small_variances_their_digits():
    x, x_new = np.linspace(1990, 2020, 300), [1985, 1990.05, 2005.01, 2025]
    fast, dense = (
        GP(k, noise_variance=0.01).condition(x, np.sin(x)).predict(x_new)
        for k in (TWO + Linear() + Constant(), densely(TWO + Linear() + Constant()))
    )
    assert_allclose(fast, dense, rtol=1e-4)


def test_two_halves_are_one_process_on_a_long_series():
    x = np.random.default_rng(0).uniform(0, 5000, 50_000)
    whole = GP(Matern(3, variance=2), noise_variance=0.1)
    halves, y = GP(Matern(3) + Matern(3), noise_variance=0.1), whole.sample(x, rng=1)
    assert_allclose(*(gp.condition(x, y).predict(x + 0.01) for gp in (whole, halves)), atol=1e-9)
    errors = [generalization_error(gp, x[:11_000], inputs=Uniform(0, 99)) for gp in (whole, halves)]
    assert errors[0] == pytest.approx(errors[1])


def test_without_noise():
    x, whole, halves = np.arange(20_000) / 4, GP(Matern(2, variance=2)), GP(Matern(2) + Matern(2))
    y = whole.sample(x, rng=0)
    assert halves.log_likelihood(x, y) == pytest.approx(whole.log_likelihood(x, y))
    assert_allclose(*(gp.condition(x, y).predict(x + 0.1) for gp in (whole, halves)), atol=1e-9)
    repeated = np.append(x[:300], 1.0)
    once = whole.condition(x[:300], np.sin(x[:300])).predict([1.1])
    assert_allclose(halves.condition(repeated, np.sin(repeated)).predict([1.1]), once)
    with pytest.raises(InputError, match="some noise"):
        halves.condition(np.append(x, 1e-9), np.append(y, y[0]))


def test_a_fit_reaches_the_dense_maximum():
    kernel = Matern(2, length_scale=30) + Cosine(period=5)
    x = np.random.default_rng(0).uniform(0, 100, 450)
    y = GP(kernel, noise_variance=0.2, mean=7).sample(x, rng=1)
    start = Matern(2, length_scale=10) + Cosine(period=5.05)
    fast, dense = fit_gp(x, y, start), fit_gp(x, y, densely(start))
    assert fast.log_likelihood(x, y) == pytest.approx(dense.log_likelihood(x, y), abs=0.01)
    assert fast.kernel.parts[1].period == pytest.approx(5, rel=0.01)
