"""The blocked solver, held against the textbook formula on the whole n × n covariance."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from inducta.stats import criterion, elimination, products
from inducta.stats.criterion import Point
from inducta.stats.design import build_design
from inducta.stats.products import LinearModel
from tests.stats.cases import table


def textbook(model, y, psi, reml):
    v = np.eye(model.n)
    for part in model.parts:
        z, codes = part.grouping.effects.basis, part.grouping.codes
        v += (z @ psi[part.effects, part.effects] @ z.T) * (codes[:, None] == codes)
    whitened = np.linalg.solve(np.linalg.cholesky(v), np.column_stack([model.x, y]))
    x, y = whitened[:, :-1], whitened[:, -1]
    rest = y - x @ np.linalg.lstsq(x, y)[0]
    restricted = reml * np.linalg.slogdet(x.T @ x)[1]
    return np.linalg.slogdet(v)[1] + restricted + (model.n - reml * model.p) * np.log(rest @ rest)


@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize("by_rows", [True, False])
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(
    "bars", ["(n | participant) + (s | item) + (n || kind)", "(1 | participant) + (1 | item)"]
)
def test_value_gradient_and_hessian(bars, storage, by_rows, reml, monkeypatch):
    monkeypatch.setattr(products, "_worth_dense", lambda *_: storage == "dense")
    monkeypatch.setattr(criterion, "cheaper_by_rows", lambda *_: by_rows)
    monkeypatch.setattr(elimination, "_CHUNK", 700)
    design, (y, *_) = build_design(f"crossed ~ n + s + {bars}", table().head(150))
    model = LinearModel(design)
    cached = model.products(y)
    assert sparse.issparse(cached.between) == (storage == "sparse")

    def symmetric(entries):
        psi = np.zeros((model.size, model.size))
        psi[model.rows, model.columns] = psi[model.columns, model.rows] = entries
        return psi

    def at(entries):
        return Point(model, cached, symmetric(entries), reml)

    rng = np.random.default_rng(0)
    centre = rng.uniform(-0.2, 0.2, len(model.rows)) + 0.7 * (model.rows == model.columns)
    assert at(centre).value == approx(textbook(model, y / cached.scale, symmetric(centre), reml))
    derivatives = at(centre).derivatives()
    for a, step in enumerate(1e-5 * np.eye(len(centre))):
        up, down = at(centre + step), at(centre - step)
        assert derivatives.gradient[a] == approx((up.value - down.value) / 2e-5, abs=1e-5)
        change = up.derivatives().gradient - down.derivatives().gradient
        assert derivatives.hessian[a] == approx(change / 2e-5, abs=1e-5)

    # The derivatives at a variance of zero are the limits of those near it.
    edge, near = at(0 * centre).derivatives(), at(1e-9 * centre).derivatives()
    assert edge.gradient == approx(near.gradient, rel=1e-5, abs=1e-4)
    assert edge.hessian == approx(near.hessian, rel=1e-5, abs=1e-2)
