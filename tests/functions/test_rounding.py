"""Without noise, a variance is right to a millionth of the prior variance, or is refused."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from inducta import InputError
from inducta.functions import (
    GP,
    Constant,
    Cosine,
    Empirical,
    Linear,
    Matern,
    Periodic,
    RoundingWarning,
    SpectralMixture,
    SquaredExponential,
    generalization_error,
    learning_curve,
    precise,
)
from tests.functions import plain

pytestmark = pytest.mark.filterwarnings("ignore::inducta.functions.RoundingWarning")

KERNELS = [
    *((Matern(order), order) for order in (1, 2, 3)),
    (Matern(2) * Constant(), 2),
    (Matern(3, variance=0.5) + Matern(3, variance=0.5), 3),
    (SquaredExponential(), None),
]
clusters = st.lists(
    st.tuples(st.sampled_from([0.0, 1.0, 5.0]), st.integers(-4, 4), st.integers(0, 12)),
    min_size=2,
    max_size=5,
).map(lambda points: list(dict.fromkeys(at + k * 10.0**-digits for at, k, digits in points)))


@pytest.mark.parametrize("kernel", [Matern(3), Matern(3) * Constant()], ids=["filter", "dense"])
def test_three_close_points_teach_two_derivatives(kernel):
    error = generalization_error(GP(kernel), [5, 5 + 1e-8, 5 + 2e-8])
    assert error == pytest.approx(0.776, abs=5e-4)


@pytest.mark.parametrize(("kernel", "order"), KERNELS, ids=repr)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(x=clusters, noise=st.sampled_from([0, 0, 1e-30, 1e-15]))
def test_clusters_match_120_digits(kernel, order, x, noise):
    gp, tests = GP(kernel, noise_variance=noise), np.array([-1.5, 0.3, 1 + 1e-9, 2, 4.5, 6])
    exact = plain.exact(order, noise, x, np.zeros(len(x)), tests)[1]
    posterior = gp.condition(x, np.zeros(len(x)))
    assert_allclose(posterior.predict(tests)[1], exact, atol=1e-6, rtol=0)
    assert_allclose(posterior.covariance(tests).diagonal(), exact, atol=1e-6, rtol=0)
    error = generalization_error(gp, x, inputs=Empirical(tests))
    assert error == pytest.approx(exact.mean(), abs=1e-6)


def test_five_points_almost_on_top_of_each_other():
    x = [0.1, 0.2, *(2.7 + np.cumsum([0, 6e-12, 9e-12, 2e-11, 2e-11]))]
    tests, gp = np.array([1.5, 2.5, 3, 4]), GP(Matern(3))
    exact = plain.exact(3, 0, x, np.zeros(7), tests)[1]
    assert_allclose(gp.condition(x, np.zeros(7)).predict(tests)[1], exact, atol=1e-6)
    error = generalization_error(gp, x, inputs=Empirical(tests))
    assert error == pytest.approx(exact.mean(), abs=1e-6)


def test_a_fine_grid_extrapolates_and_the_mean_is_flagged():
    x, tests = np.linspace(0, 4, 25), [-3, -1, 2.1, 7]
    with pytest.warns(RoundingWarning, match="variance is exact"):
        variance = GP(SquaredExponential()).condition(x, np.sin(x)).predict(tests)[1]
    assert_allclose(variance, plain.exact(None, 0, x, x, tests)[1], atol=1e-6)


def test_a_simulated_curve_is_exact_or_refused():
    gp = GP(SquaredExponential(length_scale=0.7))
    curve = learning_curve(gp, [3, 25], trials=4)
    floored = learning_curve(GP(gp.kernel, noise_variance=1e-10), [3, 25], trials=4)
    assert curve["error"][0] == pytest.approx(floored["error"][0], abs=1e-6)
    assert 0 < curve["error"][1] < floored["error"][1]
    with pytest.raises(InputError, match=r"rounding hides.*lower trials"):
        learning_curve(GP(SquaredExponential()), 30, trials=1000)


def test_a_kernel_without_a_precise_formula_is_refused():
    with pytest.raises(InputError, match="rounding hides"):
        generalization_error(GP(Matern(nu=3.2)), [5, 5 + 1e-8])


def test_finite_rank():
    line = GP(Linear() + Constant())
    assert line.condition([5, 5 + 1e-9], [0, 0]).predict([0])[1] == pytest.approx(0, abs=1e-6)
    u = np.linspace(0.1, 3, 200)
    plane = GP(Linear()).condition(np.column_stack([u, 0.1 * u]), u)
    assert plane.predict([[-0.1, 1]])[1] == pytest.approx(1.01)
    cycle = GP(Periodic(period=2))
    once = cycle.condition([0.1], [1]).predict([0.5])
    assert_allclose(cycle.condition([0.1, 2.1, 4.1], [1, 1, 1]).predict([0.5]), once)


def test_the_decimal_formulas_are_the_kernels():
    mixture = SpectralMixture(frequencies=[0.5, 2], length_scales=[3, 1], variances=[2, 0.5])
    kernel = Matern(5) * Cosine(period=3) + Periodic(period=2, length_scale=0.7) + mixture
    kernel += Linear(center=1, variance=2) * SquaredExponential(length_scale=2) + Constant()
    x, x_new = np.array([-3.3, 0.2, 1, 2.7]), np.array([0.5, 40.1])
    root = np.linalg.cholesky(kernel(x) + 0.1 * np.eye(4))
    assert_allclose(precise.project(kernel, x, 0.1, x_new), np.linalg.solve(root, kernel(x, x_new)))
