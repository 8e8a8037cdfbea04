"""A user's subclass of `Kernel`, and the suite that checks it."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from inducta import InputError
from inducta.functions import (
    GP,
    Kernel,
    Linear,
    Matern,
    Uniform,
    check_kernel,
    eigenvalues,
    fit_gp,
    generalization_error,
    learning_curve,
    make_kernel,
    next_inputs,
)


@dataclass(frozen=True)
class OwnMatern(Kernel):
    length_scale: float = 1
    variance: float = 1.0
    order: int = 2

    def between(self, a, b):
        z = np.sqrt(2 * self.order - 1) * np.linalg.norm((a - b) / self.length_scale, axis=-1)
        return self.variance * [1, 1 + z, 1 + z + z * z / 3][self.order - 1] * np.exp(-z)


class PlainBrownian(Kernel):
    def __init__(self, variance=1.0):
        self.variance = variance

    def between(self, a, b):
        return self.variance * np.minimum(a, b)[..., 0]


@dataclass
class UnfrozenLine(Kernel):
    origin: float = -1.0
    fixed = ("origin",)

    def between(self, a, b):
        return ((a - self.origin) * (b - self.origin)).sum(axis=-1)


class SquaredMatern(Matern):
    def between(self, a, b):
        return super().between(a, b) ** 2


OWN = [OwnMatern(), PlainBrownian(), UnfrozenLine(), SquaredMatern(1), OwnMatern() * Linear()]


@pytest.mark.parametrize("kernel", OWN, ids=range(len(OWN)))
def test_own_kernels_pass_the_suite_and_fit(kernel):
    check_kernel(kernel)
    assert make_kernel(kernel.to_settings()) == make_kernel(repr(kernel)) == kernel
    x = np.linspace(0.1, 10, 40)
    true = GP(kernel, noise_variance=0.1)
    y = true.sample(x, rng=0)
    assert fit_gp(x, y, kernel).log_likelihood(x, y) > true.log_likelihood(x, y)
    assert eigenvalues(kernel, 3)[0] > 0


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_copy_of_a_built_in_kernel_gives_its_answers(order):
    kernels = OwnMatern(2.0, order=order), Matern(order, length_scale=2)
    gps, x = [GP(k, noise_variance=0.1) for k in kernels], np.linspace(0, 10, 50)
    y = gps[1].sample(x, rng=0)
    assert list(kernels[0].parameters) == ["length_scale", "variance"]
    fits = [fit_gp(x, y, k) for k in kernels]
    assert_allclose(*(list(fit.kernel.parameters.values()) for fit in fits), rtol=0.02)
    assert_allclose(*(generalization_error(gp, [1, 99], inputs=Uniform(0, 99)) for gp in gps))
    assert_allclose(*(next_inputs(gp, [0, 1, 2, 6, 7, 8, 9, 10]) for gp in gps), atol=0.05)
    options = {"method": "sollich-lc", "inputs": Uniform(0, 2)}
    curves = [learning_curve(gp, [10, 10**5], **options)["error"] for gp in gps]
    assert_allclose(*curves, rtol=0.02)


def test_a_kernel_that_is_not_stationary_keeps_its_origin():
    # Brownian motion seen at 2 has the variance t − 2 after it.
    assert generalization_error(GP(PlainBrownian()), [2], inputs=Uniform(2, 4)) == pytest.approx(1)
    # Its eigenvalues under a uniform density on 0 to 1 are 1/((i − ½)π)².
    expected = ((np.arange(1, 6) - 0.5) * np.pi) ** -2.0
    assert_allclose(eigenvalues(PlainBrownian(), 5, inputs=Uniform(0, 1)), expected, rtol=1e-4)


def test_a_subclass_of_a_built_in_kernel_uses_its_own_formula():
    squared, halved = GP(SquaredMatern(1)), GP(Matern(1, length_scale=0.5))
    assert_allclose(*(gp.condition([0, 1], [1, 2]).predict([0.3]) for gp in (squared, halved)))


def faulty(between, **members):
    return type("_Faulty", (Kernel,), {"between": lambda self, a, b: between(a, b), **members})()


def good(a, b):
    return np.exp(-abs(a - b).sum(axis=-1))


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (Kernel(), "must define between"),
        (faulty(lambda a, b: (np.sin(a - b) / (a - b))[..., 0]), "finite"),
        (faulty(lambda a, b: np.exp(-abs(a - b))), "drop the last axis"),
        (faulty(lambda a, b: np.exp(-abs(a - b).sum(axis=2))), "drop the last axis"),
        (faulty(lambda a, b: good(a, b + 1)), "must equal"),
        (faulty(lambda a, b: 1.0 * (abs(a - b)[..., 0] < 1)), "positive semi-definite"),
        (faulty(good, __init__=lambda self, scale=1.0: None), "keep its scale"),
        (faulty(good, gradients=lambda self, x: [self(x)]), "derivatives"),
        (faulty(lambda a, b: (a * b).sum(axis=-1), stationary=True), "stationary"),
    ],
    ids=range(9),
)
def test_the_suite_names_each_fault(kernel, cause):
    with pytest.raises(InputError, match=cause):
        check_kernel(kernel)


def test_a_parameter_must_be_positive():
    with pytest.raises(InputError, match=r'fixed = \("length_scale",\)'):
        OwnMatern(-1.0)
