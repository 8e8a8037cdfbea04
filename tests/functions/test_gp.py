import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from inducta import InputError
from inducta.functions import DENSE_LIMIT, GP, Constant, Linear, Matern, SquaredExponential
from inducta.functions.solvers import solver
from inducta.functions.statespace.solver import likelihood_terms
from tests.functions import plain, reference

EXPECT_BOUNDS = pytest.mark.filterwarnings("ignore::inducta.functions.RoundingWarning")

ORDERS = [1, 2, 3]
KERNELS = [*map(Matern, ORDERS), Matern(nu=25), Matern(nu=200), SquaredExponential()]
points = st.lists(st.floats(-5, 5) | st.sampled_from([0, 1, 1 + 1e-8]), min_size=1, max_size=25)


def on_path(kernel, dense):
    """A product with 1 is the same kernel, and takes the dense path."""
    return kernel * Constant() if dense else kernel


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_reference_posterior(order, dense):
    gp = GP(on_path(Matern(order), dense), noise_variance=0.1)
    *moments, likelihood = reference.POSTERIOR[order]
    posterior = gp.condition(reference.X, reference.Y)
    assert_allclose(posterior.predict(reference.X_NEW), moments, rtol=1e-12)
    assert gp.log_likelihood(reference.X, reference.Y) == pytest.approx(likelihood, rel=1e-12)
    noisy = posterior.predict(reference.X_NEW, include_noise=True)[1]
    assert_allclose(noisy, np.add(moments[1], 0.1))


@pytest.mark.parametrize("order", [*ORDERS, 4])
@given(x=points, x_new=points, scale=st.floats(0.01, 100), noise=st.floats(1e-3, 10))
def test_fast_paths_match_the_equations(order, x, x_new, scale, noise):
    gp = GP(Matern(order, length_scale=scale, variance=2), noise_variance=noise, mean=3)
    x, y = np.array(x), gp.sample(x, rng=0)
    mean, covariance = plain.posterior(gp, x, y, x_new)
    posterior = gp.condition(x, y)
    assert_allclose(posterior.predict(x_new), [mean, covariance.diagonal()], atol=1e-7)
    matrix = gp.kernel(x) + noise * np.eye(len(x))
    likelihood = multivariate_normal(np.full(len(x), 3.0), matrix).logpdf(y)
    assert gp.log_likelihood(x, y) == pytest.approx(likelihood, abs=1e-8)

    residuals, variances = posterior.leave_one_out()
    (mean,), ((variance,),) = plain.posterior(gp, x[1:], y[1:], x[:1])
    assert_allclose([residuals[0], variances[0]], [y[0] - mean, variance + noise], atol=1e-7)


@pytest.mark.parametrize("order", ORDERS)
def test_likelihood_terms_for_a_grid_of_settings(order):
    rng = np.random.default_rng(order)
    x, y = np.sort(rng.uniform(0, 5, 20).round(1)), rng.normal(size=20)
    scales, ratios = np.geomspace(0.01, 100, 5), np.array([1e-4, 0.1, 50])
    terms = np.array(likelihood_terms(order, x, y, scales[:, None], ratios))
    for i, j in np.ndindex(5, 3):
        matrix = Matern(order, length_scale=scales[i])(x) + ratios[j] * np.eye(20)
        inverse = np.linalg.inv(matrix)
        expected = [np.linalg.slogdet(matrix)[1], y @ inverse @ y, sum(inverse @ y), inverse.sum()]
        assert_allclose(terms[:, i, j], expected, rtol=1e-6)


@pytest.mark.parametrize(("scale", "forgets"), [(1, True), (1e7, False)])
@pytest.mark.parametrize("order", ORDERS)
def test_long_series_in_stretches_match_one_pass(order, scale, forgets):
    x = np.sort(np.random.default_rng(0).uniform(0, 3000, 30_011))
    gp = GP(Matern(order, length_scale=scale), noise_variance=0.1)
    y = gp.sample(x, rng=1)
    assert (solver(gp.kernel, 0.1, x)._in_stretches(x, y, np.array([0.1])) is not None) == forgets
    log_det, square, *_ = likelihood_terms(order, x, y, scale, 0.1)
    expected = -0.5 * (log_det + square + len(x) * np.log(2 * np.pi))
    assert gp.log_likelihood(x, y) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("noise", [0, 1e-12, 0.1])
@pytest.mark.parametrize("gap", [1e-8, 1e-4])
@pytest.mark.parametrize("order", ORDERS)
def test_tiny_gaps_match_120_digits(order, gap, noise):
    x, x_new = np.array([2, 0, 1, 1 + gap, 2 + gap, 3.5]), [-1, 0.5, 1 + gap / 2, 1.001, 3]
    gp, y = GP(Matern(order), noise_variance=noise), np.sin(x)
    mean, variance, likelihood = plain.exact(order, noise, x, y, x_new)
    predicted = gp.condition(x, y).predict(x_new)
    assert_allclose(predicted[0], mean, atol=1e-7)
    assert_allclose(predicted[1], variance, rtol=1e-6, atol=1e-15)
    assert gp.log_likelihood(x, y) == pytest.approx(likelihood, abs=1e-6)


def test_a_cluster_without_noise_pins_the_derivatives():
    x, x_new = [0, 1e-5, 2e-5, 3e-5, 1], [-0.5, 0.5, 2]
    variance = GP(Matern(3)).condition(x, np.zeros(5)).predict(x_new)[1]
    assert_allclose(variance, plain.exact(3, 0, x, np.zeros(5), x_new)[1], rtol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS[1:], ids=repr)
@EXPECT_BOUNDS
def test_inputs_that_differ_only_by_rounding_count_as_one(kernel):
    gp, x = GP(kernel), np.array([0.3, 0.1 + 0.2, 1])
    once = gp.condition(x[1:], np.exp(x[1:])).predict([0, 0.6])
    assert_allclose(gp.condition(x, np.exp(x)).predict([0, 0.6]), once, atol=1e-12)
    with pytest.raises(InputError, match="too close"):
        gp.condition(x, [1, 2, 3])


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
class TestHardInputs:
    def test_far_from_the_origin(self, kernel):
        gp, x = GP(kernel, noise_variance=0.1), np.array([3, 0, 0.5, 0.5, 2.25])
        near, far = (gp.condition(x + at, np.sin(x)).predict(x + 0.125 + at) for at in (0, 1e13))
        assert_allclose(far, near, rtol=1e-12)
        assert gp.log_likelihood(x + 1e13, x) == pytest.approx(gp.log_likelihood(x, x), rel=1e-12)

    def test_one_point_and_none(self, kernel):
        gp = GP(kernel, noise_variance=1)
        assert_allclose(gp.condition([2], [4]).predict([2, 1e6]), [[2, 0], [0.5, 1]], atol=1e-14)
        assert_allclose(gp.condition([], []).predict([2]), [[0], [1]])
        assert gp.log_likelihood([], []) == 0
        assert gp.sample([]).shape == gp.condition([2], [4]).sample([]).shape == (0,)

    @EXPECT_BOUNDS
    def test_no_noise_interpolates(self, kernel):
        gp, x = GP(kernel), np.linspace(0, 10, 50)
        for y in (np.sin(x), gp.sample(x, rng=0)):
            posterior = gp.condition(x, y)
            assert_allclose(posterior.predict(x)[0], y, atol=1e-5)
            assert_allclose(posterior.predict(x)[1], 0, atol=1e-13)
            assert_allclose(posterior.sample(x, rng=0), y, atol=1e-5)
            assert posterior.predict(np.linspace(0, 10, 997))[1].min() >= 0

    def test_repeats_without_noise(self, kernel):
        gp, x = GP(kernel), [1, 0, 1, 1]
        once = gp.condition([1, 0], [2, 3]).predict([0.5, 1])
        assert_allclose(gp.condition(x, [2, 3, 2, 2]).predict([0.5, 1]), once, atol=1e-12)
        gp.condition(x, gp.sample(x, rng=0))
        for call in (gp.condition, gp.log_likelihood):
            with pytest.raises(InputError, match=r"x = 1\.0 has two different y, 2\.0 and 2\.5"):
                call(x, [2, 3, 2, 2.5])
        with pytest.raises(InputError, match="singular"):
            gp.log_likelihood(x, [2, 3, 2, 2])
        with pytest.raises(InputError, match="singular"):
            gp.condition(x, [2, 3, 2, 2]).leave_one_out()


def test_no_noise_within_one_length_scale():
    x, x_new = np.linspace(0, 1, 50), np.array([0.01, 0.51])
    mean, _ = GP(SquaredExponential()).condition(x, np.sin(6 * x)).predict(x_new)
    assert_allclose(mean, np.sin(6 * x_new), atol=1e-4)


def test_a_singular_likelihood_is_an_error_and_a_regular_one_is_not():
    x = np.linspace(0, 10, 50)
    with pytest.raises(InputError, match="singular"):
        GP(SquaredExponential()).log_likelihood(x, np.sin(x))
    with pytest.raises(InputError, match="pass through them all"):
        GP(SquaredExponential()).condition(x, np.arange(50) % 2)
    for dense in (False, True):
        likelihood = GP(on_path(Matern(3), dense)).log_likelihood(x[:20], np.sin(x[:20]))
        assert likelihood == pytest.approx(plain.exact(3, 0, x[:20], np.sin(x[:20]), [])[2])


def assert_drawn_from(draws, mean, covariance):
    sd = np.sqrt(covariance.diagonal())
    assert_allclose((draws.mean(axis=0) - mean) / sd, 0, atol=0.025)
    assert_allclose((np.cov(draws.T) - covariance) / np.outer(sd, sd), 0, atol=0.035)


@pytest.mark.parametrize("order", [*ORDERS, 5])
def test_draws_have_the_right_moments(order):
    gp = GP(Matern(order, variance=4), noise_variance=0.5, mean=1)
    x = np.array([1.2, -1, 0.3, 1, 0.3, 0.5, 7])
    assert_drawn_from(gp.sample(x, size=40_000, rng=0), 1, gp.kernel(x) + 0.5 * np.eye(7))
    assert_drawn_from(gp.sample(x, size=40_000, include_noise=False, rng=0), 1, gp.kernel(x))
    draws = gp.condition(reference.X, reference.Y).sample(x, size=40_000, rng=0)
    assert_drawn_from(draws, *plain.posterior(gp, reference.X, reference.Y, x))
    assert_allclose(draws[:, 2], draws[:, 4], atol=1e-6)
    assert (gp.sample(x, rng=3) == gp.sample(x, rng=3)).all()


def test_a_mean_function_shifts_everything():
    flat, sloped = GP(Matern(), noise_variance=0.1), GP(Matern(), noise_variance=0.1, mean=np.exp)
    x, y = np.array(reference.X), np.array(reference.Y)
    assert sloped.log_likelihood(x, y + np.exp(x)) == pytest.approx(flat.log_likelihood(x, y))
    assert_allclose(sloped.sample(x, rng=0), flat.sample(x, rng=0) + np.exp(x))
    mean = sloped.condition(x, y + np.exp(x)).predict([3])[0]
    assert_allclose(mean, flat.condition(x, y).predict([3])[0] + np.exp(3))


def test_several_inputs_and_data_frames():
    frame = pd.DataFrame(np.random.default_rng(0).random((15, 3)), columns=["a", "b", "y"])
    gp, x = GP(Matern(length_scale=[0.3, 2]), noise_variance=0.1), frame[["a", "b"]]
    mean, covariance = plain.posterior(gp, x, frame["y"], x[:3])
    assert_allclose(gp.condition(x, frame["y"]).predict(x[:3]), [mean, covariance.diagonal()])


def test_a_linear_kernel_without_noise_finds_the_line():
    posterior = GP(Linear()).condition([0, 1, 2], [0, 3, 6])
    assert_allclose(posterior.predict([10]), [[30], [0]], atol=1e-12)


def test_a_posterior_keeps_its_own_data():
    x, y = np.arange(3.0), np.ones(3)
    posterior = GP(Matern()).condition(x, y)
    x[:], y[:] = 50, 9
    assert posterior.predict([1])[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([0, np.nan], [1, 2], r"x\[1\] is nan"),
        ([0, 1], [np.inf, 2], r"y\[0\] is inf"),
        ([0, 1], [1], "x has 2 points and y has 1"),
        (["a"], [1], "real numbers"),
        (np.array(["2020-01-01"], dtype="datetime64[D]"), [1], "dates"),
        ([0, 1], [[1, 2], [3, 4]], "one number for each point"),
    ],
)
def test_bad_data_name_the_cause(x, y, cause):
    gp = GP(Matern(), noise_variance=0.1)
    for call in (gp.condition, gp.log_likelihood):
        with pytest.raises(InputError, match=cause):
            call(x, y)


def test_other_refusals():
    with pytest.raises(InputError, match="noise_variance must be 0 or more"):
        GP(Matern(), noise_variance=-1)
    with pytest.raises(InputError, match="2 input column"):
        GP(Matern()).condition([0], [0]).predict([[0, 1]])
    with pytest.raises(InputError, match="at most 10,000 points"):
        GP(SquaredExponential()).sample(np.arange(DENSE_LIMIT + 1))
