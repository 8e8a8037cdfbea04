"""Slow, obvious versions of the fast paths."""

from decimal import Decimal, localcontext

import numpy as np


def posterior(gp, x, y, x_new):
    """Eq. 4 and 5 as written: the mean and the covariance."""
    inverse = np.linalg.inv(gp.kernel(x) + gp.noise_variance * np.eye(len(x)))
    cross = gp.kernel(x_new, x)
    mean = gp.mean + cross @ inverse @ (np.asarray(y) - gp.mean)
    return mean, gp.kernel(x_new) - cross @ inverse @ cross.T


def error(gp, x, tests, learner=None):
    """The mean over `tests` of E(f − aᵀy)², where a are the learner's weights."""
    learner = learner or gp
    a = np.linalg.solve(
        learner.kernel(x) + learner.noise_variance * np.eye(len(x)), learner.kernel(x, tests)
    )
    data = gp.kernel(x) + gp.noise_variance * np.eye(len(x))
    variance = gp.kernel.diagonal(tests) + np.sum(a * (data @ a - 2 * gp.kernel(x, tests)), axis=0)
    return np.mean(variance + ((gp.mean - learner.mean) * (1 - a.sum(axis=0))) ** 2)


def middles(low, high, count=20_000):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def exact(order, noise, x, y, x_new):
    """Mean, variance and log-likelihood by elimination at 120 digits.

    The kernel is a unit Matérn, or without an order a squared exponential.
    """

    def k(a, b):
        if order is None:
            return (-((Decimal(a) - Decimal(b)) ** 2) / 2).exp()
        z = Decimal(2 * order - 1).sqrt() * abs(Decimal(a) - Decimal(b))
        return [1, 1 + z, 1 + z + z * z / 3][order - 1] * (-z).exp()

    with localcontext(prec=120):
        points = [*map(float, x), *map(float, x_new)]
        cov = np.array([[k(a, b) for b in points] for a in points])
        mean, total = np.array([Decimal(0)] * len(points)), Decimal(0)
        for i, value in enumerate(y):
            pivot, surprise = cov[i, i] + Decimal(noise), Decimal(float(value)) - mean[i]
            total += pivot.ln() + surprise**2 / pivot
            mean, cov = mean + cov[i] * surprise / pivot, cov - np.outer(cov[i], cov[i]) / pivot
    likelihood = -0.5 * (float(total) + len(x) * np.log(2 * np.pi))
    return mean[len(x) :].astype(float), cov.diagonal()[len(x) :].astype(float), likelihood
