"""The model average and its learning curves, against slow and plain computations."""

import numpy as np
import pytest
from scipy import special

from inducta import functions
from inducta.functions.assessment import coverage, evidence, growth, weighing
from inducta.functions.assessment.observations import observe
from inducta.functions.assessment.predictor import Member
from inducta.functions.newton import differences


def sample(n, columns=1, noise=0.4):
    rng = np.random.default_rng(3)
    x = rng.random((n, columns))
    return observe(x, np.sin(7 * x[:, 0]) + noise * rng.standard_normal(n))


@pytest.mark.parametrize("columns", [1, 2])
def test_evidence_is_the_restricted_likelihood(columns):
    data, scales, ones = sample(25, columns), np.array([0.3, 0.7])[:columns], np.ones(25)
    k = functions.Matern(2, length_scale=scales)(data.x) + 0.2 * np.eye(25)
    inverse = np.linalg.inv(k)
    residual = data.y - ones @ inverse @ data.y / inverse.sum()
    logs = (
        np.linalg.slogdet(k)[1],
        np.log(inverse.sum()),
        24 * np.log(residual @ inverse @ residual),
    )
    terms = evidence.Evidence(data.x, data.y)(2, scales[None], np.array([0.2]))
    assert terms.marginal() == pytest.approx(-sum(logs) / 2)


def test_importance_sampling_matches_a_fine_grid():
    data = sample(30, noise=1.2)
    limits, axis = coverage.limits(data), np.linspace(-5, 5, 81)
    z = np.dstack(np.meshgrid(axis, axis)).reshape(-1, 2)
    prior = np.log(special.softmax(-(z**2).sum(axis=1) / 2) / 4)
    terms = evidence.Evidence(data.x, data.y)
    logs = [evidence.Terms.of_noise(data.y).marginal()[0] + np.log(1 / 4)] + [
        special.logsumexp(terms(order, *weighing._parameters(z, limits)).marginal() + prior)
        for order in (1, 2, 3)
    ]
    models = weighing.weigh(data.x, data.y, limits).models
    assert np.bincount(models.order, models.weight) == pytest.approx(
        special.softmax(logs), abs=0.02
    )


def test_an_estimated_mean_is_a_constant_kernel_of_vast_variance():
    data, kernel = sample(12), functions.Matern(2, length_scale=0.1)
    weights = np.linalg.solve(kernel(data.x) + 0.1 * np.eye(12), np.ones(12))
    gp = functions.GP(kernel, noise_variance=0.1, mean=weights @ data.y / weights.sum())
    vague = functions.GP(kernel + functions.Constant(variance=1e6), noise_variance=0.1)
    member, plain, new = Member(gp, data), vague.condition(data.x, data.y), np.array([0.4, 3.0])
    np.testing.assert_allclose(member.predict(new), plain.predict(new), atol=1e-5)
    np.testing.assert_allclose(member.leave_one_out(), plain.leave_one_out(), atol=1e-5)


@pytest.mark.parametrize(("order", "scales"), [(1, [0.1]), (3, [0.2]), (2, [0.3, 0.6])])
def test_growth_follows_simulated_learning_curves(order, scales):
    rng, d, one = np.random.default_rng(0), len(scales), np.ones(1)
    gp = functions.GP(functions.Matern(order, length_scale=scales), noise_variance=0.1)

    def simulated(n):
        posteriors = (gp.condition(rng.random((n, d)), np.zeros(n)) for _ in range(10))
        return np.mean([posterior.predict(rng.random((200, d)))[1] for posterior in posteriors])

    models = weighing.Models(np.array([order]), np.array([scales]), 0.1 * one, one, one, one, one)
    curve = growth.growth(models, 50, simulated(50) * one, 0 * one, np.ones(d), np.full(d, np.inf))
    assert curve.error(np.array([200]))[0, 0] == pytest.approx(simulated(200), rel=0.2)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_gradient_over_blocks_matches_differences(order, monkeypatch):
    monkeypatch.setattr(evidence, "BLOCK", 25)
    data, logs = sample(60, 2), np.log([0.3, 0.7, 0.2])
    terms = evidence.Evidence(data.x, data.y)
    _, expected, _ = differences(
        lambda p: terms(order, np.exp(p[:, :2]), np.exp(p[:, 2])).marginal(), logs
    )
    _, gradient, _ = terms.derivatives(order, np.exp(logs[None, :2]), np.exp(logs[2:]))
    assert len(terms.blocks) == 4
    assert gradient == pytest.approx(expected, abs=1e-3)
