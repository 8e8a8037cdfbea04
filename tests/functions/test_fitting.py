import numpy as np
import pytest
from scipy import optimize, stats

from inducta import InputError, functions


def wave(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 12, n)
    return x, 5 + np.sin(x) + 0.3 * rng.standard_normal(n)


@pytest.mark.parametrize("mean", [None, 4.0])
@pytest.mark.parametrize(
    ("kernel", "correlation"),
    [
        (functions.Matern(1), lambda r: np.exp(-r)),
        (functions.Matern(2), lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)),
        (functions.SquaredExponential(), lambda r: np.exp(-r * r / 2)),
    ],
)
def test_reaches_the_maximum_of_the_plain_likelihood(kernel, correlation, mean):
    x, y = wave(30)

    def loss(p):
        k = np.exp(p[0]) * correlation(abs(x - x[:, None]) / np.exp(p[1])) + np.exp(p[2]) * np.eye(
            30
        )
        return -stats.multivariate_normal(np.full(30, mean or p[3]), k).logpdf(y)

    best = optimize.minimize(loss, [0, 0, -2, 5], method="L-BFGS-B")
    gp = functions.fit_gp(x, y, kernel, mean=mean)
    assert gp.log_likelihood(x, y) == pytest.approx(-best.fun, abs=1e-3)
    assert gp.kernel.length_scale == pytest.approx(np.exp(best.x[1]), rel=0.03)


@pytest.mark.parametrize("kernel", [functions.Matern(3), functions.SquaredExponential()])
def test_follows_the_units(kernel):
    x, y = wave(40)
    plain, scaled = functions.fit_gp(x, y, kernel), functions.fit_gp(1e6 * x, 1e-5 * y, kernel)
    assert scaled.kernel.length_scale == pytest.approx(1e6 * plain.kernel.length_scale, rel=1e-3)
    assert scaled.noise_variance == pytest.approx(1e-10 * plain.noise_variance, rel=1e-3)


def test_finds_a_period_from_one_nearby():
    gp = functions.fit_gp(*wave(80), functions.Periodic(period=5.8) + functions.Linear())
    assert gp.kernel.parts[0].period == pytest.approx(2 * np.pi, rel=0.03)


@pytest.mark.parametrize("kernel", [functions.Matern(3), functions.SquaredExponential()])
def test_interpolates_without_noise(kernel):
    x = np.linspace(0, 6, 40)
    mean, _ = functions.fit_gp(x, np.sin(x), kernel).condition(x, np.sin(x)).predict([1.234])
    assert mean == pytest.approx(np.sin(1.234), abs=1e-4)


def test_refusals():
    with pytest.raises(InputError, match="y is constant"):
        functions.fit_gp([1, 2, 3], [1, 1, 1])
    with pytest.raises(InputError, match="Too few rows"):
        functions.fit_gp([1, 2], [1, 2])
    with pytest.raises(InputError, match="at most 10,000"):
        functions.fit_gp(*wave(10_001), functions.SquaredExponential())
