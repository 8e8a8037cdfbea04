"""Laplace's criterion by blocks, held against the textbook's dense matrices."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.linalg import block_diag
from scipy.special import expit, ndtr

from inducta.stats import elimination, products
from inducta.stats.design import build_design
from inducta.stats.families import Logit, Poisson, Probit
from inducta.stats.laplace import GeneralizedModel, Mode
from tests.stats.cases import table

LOG_LIKELIHOODS = {
    Logit: lambda y, eta: stats.binom.logpmf(y, 8, expit(eta)),
    Probit: lambda y, eta: stats.binom.logpmf(y, 8, ndtr(eta)),
    Poisson: lambda y, eta: stats.poisson.logpmf(y, np.exp(eta)),
}


def textbook(model, log_likelihood, psi, beta):
    """Newton's method on all effects at once, with derivatives by differences."""
    root = np.linalg.cholesky(psi)
    blocks = [np.kron(np.eye(p.grouping.shape[0]), root[p.effects, p.effects]) for p in model.parts]
    z = model.z[0].toarray() @ block_diag(*blocks)
    u = np.zeros(z.shape[1])
    for _ in range(10):
        down, at, up = (log_likelihood(model.x @ beta + z @ u + h) for h in (-1e-3, 0, 1e-3))
        hessian = np.eye(len(u)) + z.T * (2 * at - up - down) / 1e-6 @ z
        u += np.linalg.solve(hessian, (up - down) / 2e-3 @ z - u)
    return -2 * at.sum() + u @ u + np.linalg.slogdet(hessian)[1]


@pytest.mark.parametrize(
    ("bars", "storage", "kind"),
    [
        ("(n + s | item)", "dense", Probit),
        ("(n | participant) + (s | session) + (n || kind)", "dense", Logit),
        ("(n | participant) + (s | session)", "sparse", Poisson),
        ("(1 | participant) + (1 | item) + (1 | kind)", "sparse", Logit),
    ],
)
def test_value_gradient_and_hessian(bars, storage, kind, monkeypatch):
    monkeypatch.setattr(products, "_worth_dense", lambda *_: storage == "dense")
    monkeypatch.setattr(elimination, "_CHUNK", 200)
    design, (y, *_) = build_design(f"count ~ n + {bars}", table().head(150))
    model = GeneralizedModel(design)
    family = kind(y, None) if kind is Poisson else kind(y / 8, np.full(150, 8.0))
    count = len(model.rows)

    def at(x):
        return Mode(model, family, model.symmetric(x[:count]), x[count:]).find(family.start(), 1e-9)

    entries = np.random.default_rng(0).uniform(-0.1, 0.1, count) + 0.4 * (
        model.rows == model.columns
    )
    centre = np.append(entries, [0.6, 0.2])
    point = at(centre)
    expected = textbook(
        model, lambda eta: LOG_LIKELIHOODS[kind](y, eta), model.symmetric(entries), centre[count:]
    )
    assert point.value + family.saturated() == approx(expected, abs=1e-4)
    hessian = point.hessian(point.determinant_hessian())
    for a, step in enumerate(1e-5 * np.eye(len(centre))):
        up, down = at(centre + step), at(centre - step)
        assert point.gradient[a] == approx((up.value - down.value) / 2e-5, abs=1e-5)
        assert hessian[a] == approx((up.gradient - down.gradient) / 2e-5, rel=1e-3, abs=5e-3)
