"""The table kernel's shortcuts, against slow and plain computations."""

import numpy as np
import pytest

from inducta import functions
from inducta.functions.regression.covariance import Covariance, TableKernel
from inducta.functions.regression.exact import Exact, same_group
from inducta.functions.regression.features import Cycle, Encoded, Features
from inducta.functions.regression.observations import observe

EFFECTS = ("line", "curve", "cycle", "detail")


def fitted(order, grouped, n=36):
    rng = np.random.default_rng(0)
    a, b, kind = rng.uniform(0, 6, n), rng.normal(size=n), rng.choice(list("uvw"), n)
    y = np.sin(a) * (1 + b / 2) + (kind == "u") + 0.3 * rng.normal(size=n)
    data = observe({"a": a, "b": b, "kind": kind}, y, np.arange(n) // 3 if grouped else None)
    kernel = TableKernel(Features(data, []).with_cycles((Cycle(0, 2.5),)), EFFECTS, order, grouped)
    return Exact.fit(kernel, kernel.encode(data.x), data.y, data.groups), data


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_matern_term_is_the_matern_kernel(order):
    fit, _ = fitted(order, grouped=False)
    z = fit.kernel.stretched(fit.parameters, fit.rows)
    kernel = functions.Matern(order, variance=fit.kernel.values(fit.parameters, "matern")[0])
    found = fit.kernel.matern(fit.parameters, fit.rows, fit.rows)
    np.testing.assert_allclose(found, kernel(z), atol=1e-8)


@pytest.mark.parametrize(("order", "grouped"), [(0, True), (1, False), (2, True), (3, False)])
def test_derivatives_match_differences(order, grouped):
    fit, _ = fitted(order, grouped)

    def matrix(point):
        return Covariance(fit.kernel, point, fit.rows, 1.0, same_group(fit.groups)).matrix()

    steps, at = 1e-5 * np.eye(len(fit.parameters)), fit.covariance()
    slopes = (
        np.array([matrix(fit.parameters + h) - matrix(fit.parameters - h) for h in steps]) / 2e-5
    )
    products, traces = at.derivatives(fit.inverse, fit.alpha)
    np.testing.assert_allclose(products, slopes @ fit.alpha, atol=1e-5)
    np.testing.assert_allclose(traces, np.sum(slopes * fit.inverse, axis=(1, 2)), atol=1e-4)
    solved = list(at.solved_derivatives(fit.inverse))
    np.testing.assert_allclose(solved, fit.inverse @ slopes, atol=1e-5)


@pytest.mark.parametrize("grouped", [False, True])
def test_held_out_predictions_match_leaving_out_and_fitting_again(grouped, monkeypatch):
    monkeypatch.setattr("inducta.functions.regression.exact.TOLERANCE", 1e-4)
    fit, data = fitted(2, grouped, n=60)
    matrix, (fixed, again) = fit.covariance().matrix(), np.empty((2, 60))
    for held in data.units == np.unique(data.units)[:, None]:
        weights = np.linalg.solve(matrix[~held][:, ~held], fit.y[~held])
        fixed[held] = matrix[held][:, ~held] @ weights
        rest, own = (Encoded(*(part[rows] for part in fit.rows)) for rows in (~held, held))
        groups = data.take(~held).groups
        again[held] = Exact.fit(fit.kernel, rest, fit.y[~held], groups, start=fit.parameters).mean(
            own
        )
    np.testing.assert_allclose(fit.held_out.mean, fixed, atol=1e-8)
    change = fit.refitted[0]
    assert np.corrcoef(change, again - fixed)[0, 1] > 0.7
    assert 0.5 < np.std(change) / np.std(again - fixed) < 2
