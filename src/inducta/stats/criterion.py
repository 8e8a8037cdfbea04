"""The profiled criterion of a mixed model, with its exact gradient and Hessian.

Var(y) = σ²V, V = I + Σ Z(I ⊗ Ψ)Z' over the grouping factors, and Ψ = ΛΛ'. With β and σ at their
best values, the criterion is, up to a constant,

    log|V| + log|X'V⁻¹X| + ν log y'Py        P = V⁻¹ − V⁻¹X(X'V⁻¹X)⁻¹X'V⁻¹,  ν = n − p

and for maximum likelihood the second term is left out and ν = n. V is linear in the entries of Ψ;
with Vₐ its derivative by one of them, and V⁻¹ for P in the traces under maximum likelihood,

    ∂/∂a     = tr(PVₐ) − ν sₐ                sₐ = y'PVₐPy / y'Py
    ∂²/∂a∂b  = −tr(PVₐPV_b) + ν (2 y'PVₐPV_bPy / y'Py − sₐs_b)

`elimination` gives the pieces of P, for W = [Z₂Λ, X, y].
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from inducta.stats.blocks import cheaper_by_rows, contract, paired, trace_squares
from inducta.stats.elimination import Elimination
from inducta.stats.products import LinearModel, LinearProducts, Part


class Derivatives(NamedTuple):
    """A criterion's derivatives by the free entries of Ψ, and the Hessian's expected value."""

    gradient: np.ndarray
    hessian: np.ndarray
    information: np.ndarray


class Point(Elimination):
    """The linear model at one Ψ. `value` is infinite if rounding leaves no residual there."""

    model: LinearModel

    def __init__(
        self,
        model: LinearModel,
        products: LinearProducts,
        psi: np.ndarray,
        reml: bool,
        floor: float = 0.0,
    ) -> None:
        super().__init__(model, psi, floor)
        self.freedom, self._traced = model.n - model.p * reml, model.q + model.p * reml
        try:
            first = self.factor(products)
        except np.linalg.LinAlgError:
            self.value = math.inf
            return
        logs = np.log(self.lower.diagonal())
        self.sigma = float(self.lower[-1, -1]) / math.sqrt(self.freedom)
        self.value = first + 2 * float(logs[: self._traced].sum() + self.freedom * logs[-1])

    @cached_property
    def _w(self) -> np.ndarray:
        """Py = V₁⁻¹Ww, scaled so that y'Py = 1."""
        return self._solve(self.model.last, transposed=True)

    @cached_property
    def _others(self) -> list[Part]:
        """The other factors, with ∂Ψ/∂a taken to the scale of their columns in W."""
        undo = (self.axes / self.sd).T
        blocks = [(part, undo[part.effects, part.effects]) for part in self.model.parts[1:]]
        return [part._replace(basis=b @ part.basis @ b.T) for part, b in blocks]

    def derivatives(self) -> Derivatives:
        """The derivatives here. This also sets `shrinkage` to s, which is −∂ log σ̂²."""
        nu = self.freedom
        trace, double_trace = self.traces()
        s, quadratic = self._quadratics()
        self.shrinkage = s
        hessian = nu * (2 * quadratic - s[:, None] * s) - double_trace
        return Derivatives(trace - nu * s, hessian, double_trace - trace[:, None] * (trace / nu))

    def _solve(self, right: np.ndarray, *, transposed: bool = False) -> np.ndarray:
        return lapack.dtrtrs(self.lower, right, lower=True, trans=transposed)[0]

    def traces(self) -> tuple[np.ndarray, np.ndarray]:
        """tr(PVₐ) and tr(PVₐPV_b), with Z₁'PZ₁ never held whole."""
        model, g, d, c = self.model, self.g, self.d, self.inverse(self._traced)
        first, others = model.parts[0], self._others if model.q else []
        (m, k), own = first.grouping.shape, first.parameters
        trace, double = np.empty(len(model.rows)), np.zeros((len(model.rows),) * 2)

        by_rows = bool(others) and cheaper_by_rows(first, g)
        h = np.empty_like(d)
        for levels, gc, blocks in self.pieces(c, max(len(c), m * k * by_rows)):
            h[levels] = blocks
            if by_rows:
                gcg = (g @ gc.reshape(-1, len(c)).T).T.reshape(-1, k, m * k)
                double[own, own] += paired(first, first._replace(columns=slice(None)), gcg)
            for other in others:
                double[own, other.parameters] += paired(first, other, gc)
        flat = first.basis.reshape(len(first.basis), -1)
        diagonal = (d - h).reshape(m, -1)
        trace[own] = flat @ diagonal.sum(axis=0)
        local = d.reshape(m, -1).T @ (diagonal - h.reshape(m, -1))
        double[own, own] += contract(first, first, local)
        if not by_rows:
            squares = trace_squares(first, g, c)
            double[own, own] += squares.reshape(len(flat), -1) @ squares.mT.reshape(len(flat), -1).T
        if not others:
            return trace, double

        # The diagonal of I − C is that of CS, which loses no digits when a variance is tiny.
        np.fill_diagonal(c, -np.einsum("ij,ij->i", c, self.s))
        for i, part in enumerate(others):
            rows = c[part.columns].reshape(*part.grouping.shape, -1)
            block = rows[..., part.columns].reshape(part.grouping.shape * 2)
            trace[part.parameters] = -np.tensordot(part.basis, np.einsum("ijil->jl", block))
            for other in others[i:]:
                double[part.parameters, other.parameters] = paired(part, other, rows)
        return trace, np.triu(double) + np.triu(double, 1).T

    def _quadratics(self) -> tuple[np.ndarray, np.ndarray]:
        """sₐ, and y'PVₐPV_bPy / y'Py, through the vectors tₐ for which VₐPy = Ztₐ."""
        model, w, first = self.model, self._w, self.model.parts[0]
        u = self.g @ w
        t = u.reshape(first.grouping.shape) @ first.basis
        flat = t.reshape(len(t), -1)
        shrinkage, moved = flat @ u, flat @ self.g
        inner = (t.transpose(1, 0, 2) @ self.d).transpose(1, 0, 2).reshape(flat.shape) @ flat.T
        if model.q:
            rest = np.zeros((len(model.rows), len(w)))
            for part in self._others:
                t = -w[part.columns].reshape(part.grouping.shape) @ part.basis
                rest[part.parameters, part.columns] = t.reshape(len(t), -1)
            rest = rest[len(flat) :]
            shrinkage, moved = np.append(shrinkage, -rest @ w), np.vstack([moved, rest @ self.s])
            across = moved @ rest.T
            inner = np.block([[inner, across[: len(flat)]], [across.T]])
        whitened = self._solve(moved.T)[:-1]
        return shrinkage, inner - whitened.T @ whitened

    def solution(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """β, and each factor's conditional modes before they are multiplied by Λ."""
        model, first = self.model, self.model.parts[0]
        w = self._w * self.lower[-1, -1]
        root = self.root[first.effects, first.effects]
        modes = [(self.g @ w).reshape(first.grouping.shape) @ root]
        modes += [-w[part.columns].reshape(part.grouping.shape) for part in model.parts[1:]]
        return -w[model.q : -1], modes

    def covariance(self) -> np.ndarray:
        """Cov(β)/σ²."""
        fixed = slice(self.model.q, -1)
        half = lapack.dtrtri(self.lower[fixed, fixed], lower=True)[0] if self.model.p else np.eye(0)
        return half.T @ half

    def variances(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Var(l'β)/σ² for each row l of `contrasts`, and its derivatives."""
        model = self.model
        right = np.zeros((len(self._w), len(contrasts)))
        right[model.q : -1] = contrasts.T
        whitened = self._solve(right)
        whitened[-1] = 0
        weights = self._solve(whitened, transposed=True)
        gradients: list[np.ndarray] = []
        for part in [model.parts[0], *self._others]:
            z = weights[part.columns] if gradients else self.g @ weights
            z = z.reshape(*part.grouping.shape, -1).T
            squares = (z @ z.mT).reshape(len(z), part.basis[0].size)
            gradients.append(part.basis.reshape(len(part.basis), -1) @ squares.T)
        return (whitened * whitened).sum(axis=0), np.concatenate(gradients)
