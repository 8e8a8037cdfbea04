import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gamma, kv

from inducta import InputError
from inducta.functions import (
    Constant,
    Cosine,
    Linear,
    Matern,
    Periodic,
    SpectralMixture,
    SquaredExponential,
    check_kernel,
    make_kernel,
)
from tests.functions import reference

MIXTURE = SpectralMixture(frequencies=[0.5, 2], length_scales=[3, 1], variances=[2, 0.5])
KERNELS = [
    *(Matern(nu=nu, length_scale=1.3, variance=2) for nu in (0.3, 0.5, 1, 1.5, 2.5, 4.2, 200)),
    SquaredExponential(length_scale=0.7),
    Periodic(period=2.5, length_scale=0.8, variance=3),
    MIXTURE,
    Cosine(period=1.7, variance=2),
    Constant(variance=3),
    Linear(center=-1),
    (Linear(center=1) + Constant(variance=2)) * Periodic(period=2) * Matern(3) + MIXTURE,
]
PLANAR = Matern(2, length_scale=[0.5, 3]) * SquaredExponential() + Linear(center=[1, 2])


@pytest.mark.parametrize(("nu", "distance", "value"), reference.KERNEL)
def test_matern_matches_sixty_digits(nu, distance, value):
    assert Matern(nu=nu)([0], [distance])[0, 0] == pytest.approx(value, abs=1e-14)


@given(st.floats(0.05, 45) | st.sampled_from([0.5, 1.5, 2.5, 9.5, 1, 30]), st.floats(1e-3, 20))
def test_matern_is_equation_10(nu, distance):
    z = math.sqrt(2 * nu) * distance / 2
    value = Matern(nu=nu, length_scale=2, variance=3)([1], [1 + distance])[0, 0]
    assert value == pytest.approx(3 * 2 ** (1 - nu) / gamma(nu) * z**nu * kv(nu, z), rel=1e-10)


def test_squared_exponential_is_the_limit():
    x = np.linspace(0, 5, 9)
    np.testing.assert_allclose(SquaredExponential()([0], x)[0], np.exp(-(x**2) / 2))
    np.testing.assert_allclose(Matern(nu=1e9)(x), SquaredExponential()(x), atol=1e-8)


def test_other_kernels_by_their_formulas():
    assert Linear(variance=2, center=1)([3], [4]) == 12
    periodic = Periodic(period=4, length_scale=2, variance=3)
    np.testing.assert_allclose(periodic([0], [1, 4, 402])[0], 3 * np.exp([-0.25, 0, -0.5]))
    assert MIXTURE([0], [1]) == pytest.approx(-2 * math.exp(-1 / 18) + 0.5 * math.exp(-0.5))
    assert Matern(1, length_scale=[1, 2])([[0, 0]], [[3, 8]]) == pytest.approx(math.exp(-5))


def test_sums_and_products():
    a, b, x = Matern(1), Periodic(period=3), [0, 0.4, 2]
    np.testing.assert_allclose(((a + b) * b + a)(x), (a(x) + b(x)) * b(x) + a(x))
    assert (a + b) + a == a + (b + a) != a * b * a


@pytest.mark.parametrize("kernel", [*KERNELS, PLANAR], ids=range(len(KERNELS) + 1))
def test_laws_of_every_kernel(kernel):
    x = np.random.default_rng(0).uniform(0, 4, (12, 2) if kernel is PLANAR else 12)
    check_kernel(kernel, x if kernel is PLANAR else None)
    assert np.linalg.eigvalsh(kernel(x)).min() > -1e-12
    np.testing.assert_allclose(kernel.diagonal(x), kernel(x).diagonal())
    assert np.isfinite(kernel(x * 1e13)).all()
    assert make_kernel(kernel.to_settings()) == make_kernel(repr(kernel)) == kernel
    assert pickle.loads(pickle.dumps(kernel)) == kernel

    values = np.array(list(kernel.parameters.values()))
    for step, gradient in zip(np.eye(len(values)) * 1e-6, kernel.gradients(x), strict=True):
        up, down = (kernel.with_parameters(values * np.exp(s))(x) for s in (step, -step))
        np.testing.assert_allclose(gradient, (up - down) / 2e-6, atol=1e-6)


def test_kernels_from_text_and_settings():
    kernel = Matern(3) + SquaredExponential() * Periodic(period=2)
    assert make_kernel(" matern(order=3) + squared-exponential * Periodic(period=2)") == kernel
    assert make_kernel({"type": "matern", "nu": 0.5}) == Matern(1)
    assert (Matern(nu=2.5).order, Matern(nu=2).order, Matern().nu) == (3, None, 1.5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Matern(0), "order"),
        (lambda: Matern(2.5), "whole number"),
        (lambda: Matern(2, nu=1), "disagree"),
        (lambda: Matern(nu=-1), "nu must be above 0"),
        (lambda: Matern(length_scale=0), "length_scale"),
        (lambda: Matern(length_scale=[1, [2]]), "length_scale"),
        (lambda: Matern(variance=math.nan), "variance"),
        (lambda: Matern(length_scale=[1, 2])([1, 2]), "2 values of length_scale"),
        (lambda: Periodic()([[1, 2]]), "takes one input"),
        (lambda: SpectralMixture(frequencies=[1, 2]), "every component"),
        (lambda: Matern() * 2, "set its variance"),
        (lambda: 2 * Matern(), "set its variance"),
        (lambda: Matern().with_parameters([1]), "2 parameters"),
        (lambda: make_kernel("rbf"), "Choose from: matern"),
        (lambda: make_kernel("matern(scale=2)"), "length_scale"),
        (lambda: make_kernel("matern(order=len('ab'))"), "Cannot read"),
        (lambda: make_kernel("matern +"), "Cannot read"),
        (lambda: make_kernel({"order": 2}), "need a type"),
        (lambda: make_kernel({"type": "sum"}), "needs parts"),
    ],
)
def test_bad_kernels_name_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_a_large_symmetric_matrix_equals_the_full_one():
    x = np.random.default_rng(0).uniform(0, 10, 700)
    np.testing.assert_allclose(KERNELS[-1](x), KERNELS[-1](x, x), atol=1e-13)
