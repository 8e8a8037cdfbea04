"""Laplace's approximation to a generalised model's likelihood, with its derivatives.

With η = Xβ + ZΛu + offset at the mode of u, and W the rows' weights −ℓ''(η), the criterion is

    deviance(η) + u'u + L        L = log|I + Λ'Z'WZΛ|

Let s = ℓ'(η), K = Z(I ⊗ Ψ)Z' and N = (I + KW)⁻¹. At the mode, ZΛu = Ks. A parameter a moves η by
Ntₐ, where tₐ is a column of X, or Kₐs for an entry of Ψ. The first two terms have the gradient
−2X's or −s'Kₐs, and the Hessian 2tₐ'WNt_b. With h the conditional variance of each row's η,

    ∂L/∂a = tr(WNKₐ) + tₐ'N'(h ∂W/∂η)
"""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.linalg import LinAlgError

from inducta.stats.blocks import by_level, contract
from inducta.stats.elimination import Elimination
from inducta.stats.families import Family
from inducta.stats.products import Model, by_rows, level_columns
from inducta.stats.search import ROUNDING

EXACT_MODE = 1e-6
"""A mode is exact when Newton's next step would move no η by more than this."""
_MODE_STEPS = 60
_DIFFERENCE = 1e-5


class GeneralizedModel(Model):
    """A model with its matrix Z. The vector of all random effects has the largest factor first."""

    @cached_property
    def places(self) -> list[slice]:
        """Where each factor's effects stand in that vector."""
        ends = np.cumsum([math.prod(part.grouping.shape) for part in self.parts]).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def z(self) -> tuple:
        """Z and Z'."""
        groupings = [part.grouping for part in self.parts]
        columns = [
            level_columns(g) + at.start for g, at in zip(groupings, self.places, strict=True)
        ]
        values = np.hstack([grouping.effects.basis for grouping in groupings])
        z = by_rows(np.hstack(columns), values, self.places[-1].stop)
        return z, z.T

    def times(self, matrices: list[np.ndarray], effects: np.ndarray) -> np.ndarray:
        """Multiply each level's effects by its factor's matrix."""
        pairs = zip(matrices, self.places, strict=True)
        return np.concatenate([by_level(matrix, effects[place]) for matrix, place in pairs])

    def directions(self, effects: np.ndarray) -> np.ndarray:
        """(I ⊗ ∂Ψ/∂a) `effects`, with a column for each entry a of Ψ."""
        moved = np.zeros((len(effects), len(self.rows)))
        for part, place in zip(self.parts, self.places, strict=True):
            own = effects[place].reshape(part.grouping.shape) @ part.basis
            moved[place, part.parameters] = own.reshape(len(own), -1).T
        return moved


class Mode(Elimination):
    """The model at one Ψ and β. Derivatives are by the entries of Ψ, and then by β."""

    model: GeneralizedModel

    def __init__(
        self,
        model: GeneralizedModel,
        family: Family,
        psi: np.ndarray,
        beta: np.ndarray,
        floor: float = 0.0,
    ) -> None:
        super().__init__(model, psi, floor)
        self.family, self.beta = family, beta
        self.parameters = np.concatenate(
            [(self.root @ self.root.T)[model.rows, model.columns], beta]
        )
        self._transposed = [root.T for root in self.roots]

    def find(self, eta: np.ndarray, tolerance: float = EXACT_MODE) -> Mode:
        """Find the mode from a guess at η, and set `value`, which is infinite if that fails."""
        self.value = math.inf
        with np.errstate(all="raise", under="ignore"), suppress(ArithmeticError, LinAlgError):
            self._reweigh_until_stable(eta, tolerance)
        return self

    def _reweigh_until_stable(self, eta: np.ndarray, tolerance: float) -> None:
        """Penalised, iteratively reweighted least squares, with halved steps."""
        fixed = self.model.x @ self.beta + self.model.design.offset
        self.u = np.zeros(self.model.places[-1].stop)
        rows, penalized, last = self.family.expand(eta), math.inf, fixed
        for _ in range(_MODE_STEPS):
            log_determinant = self._weigh(rows.weight)
            u = self._effects(rows.score + rows.weight * (eta - fixed))
            target = fixed + self._rows(u)
            step = target - eta
            if np.abs(step).max() < tolerance:
                self.u, self.eta, self.score = u, target, rows.score - rows.weight * step
                self._weighed_at = eta
                self._differentiate(rows.weight_gradient)
                # The step that is left enters the value through its Taylor series.
                deviance = rows.deviance - step @ (rows.score + self.score)
                self.value = deviance + u @ u + log_determinant + self._sensitivity @ step
                break
            if penalized == math.inf and np.abs(step).max() > 1:
                penalized = self.family.expand(fixed).deviance
            for _ in range(30):
                rows = self.family.expand(target)
                if rows.deviance + u @ u < penalized + ROUNDING:
                    break
                u, target = (u + self.u) / 2, (target + last) / 2
            else:
                break
            self.u, eta, last, penalized = u, target, target, rows.deviance + u @ u

    def _weigh(self, weight: np.ndarray) -> float:
        """Factor the system for these weights, and return L."""
        self.weight = weight
        first = self.factor(self.model.random_products(np.sqrt(weight))[0])
        return first + 2 * float(np.log(self.lower.diagonal()).sum())

    def _effects(self, by_row: np.ndarray) -> np.ndarray:
        """(I + Λ'Z'WZΛ)⁻¹Λ'Z' `by_row`."""
        return self.solve(self.model.times(self._transposed, self.model.z[1] @ by_row))

    def _rows(self, u: np.ndarray) -> np.ndarray:
        """ZΛu."""
        return self.model.z[0] @ self.model.times(self.roots, u)

    def _differentiate(self, weight_gradient: np.ndarray) -> None:
        """Set `gradient`, and L's part of it."""
        model, zt = self.model, self.model.z[1]
        _, self._precisions, variances = self.conditional()
        self._sensitivity = variances * weight_gradient
        adjoint = self._sensitivity - self.weight * self._rows(self._effects(self._sensitivity))
        totals = zt @ self.score
        self._directions = model.directions(totals)
        pairs = zip(model.parts, self._precisions, strict=True)
        self._trace = np.concatenate(
            [(part.basis * blocks.sum(axis=0)).sum(axis=(1, 2)) for part, blocks in pairs]
        )
        by_psi = self._trace + (zt @ adjoint) @ self._directions
        self.determinant_gradient = np.concatenate([by_psi, adjoint @ model.x])
        rest = np.concatenate([totals @ self._directions, 2 * self.score @ model.x])
        self.gradient = self.determinant_gradient - rest

    @cached_property
    def _first_order(self) -> tuple[np.ndarray, np.ndarray]:
        """∂η by each parameter, and the Hessian without L."""
        t = np.hstack([self.model.z[0] @ self._directions, self.model.x])
        weighted = self.weight[:, None] * t
        moves = t - self._rows(self._effects(weighted))
        half = weighted.T @ moves
        return moves, half + half.T

    @cached_property
    def information(self) -> np.ndarray:
        """tr(WNKₐWNK_b) from each level's own block, which is exact for one grouping factor."""
        information = np.zeros((len(self.model.rows),) * 2)
        for part, blocks in zip(self.model.parts, self._precisions, strict=True):
            flat, own = blocks.reshape(len(blocks), -1), part.parameters
            information[own, own] = contract(part, part, flat.T @ flat)
        return information

    @cached_property
    def rough_determinant_hessian(self) -> np.ndarray:
        """L's Hessian for fixed weights. Between factors, observed terms stand for the traces."""
        count, hessian = len(self.model.rows), np.zeros((len(self.parameters),) * 2)
        hessian[:count, :count] = -self._first_order[1][:count, :count] / 2
        for part in self.model.parts:
            own = part.parameters
            hessian[own, own] = -self.information[own, own]
        return hessian

    def hessian(self, determinant_hessian: np.ndarray) -> np.ndarray:
        """The criterion's Hessian, given L's."""
        return self._first_order[1] + determinant_hessian

    def determinant_hessian(self) -> np.ndarray:
        """L's Hessian, from differences of its gradient. The moved mode is known to first order."""
        model, count = self.model, len(self.model.rows)
        steps, sizes = np.eye(len(self.parameters)), np.empty(model.size)
        for part, blocks in zip(model.parts, self._precisions, strict=True):
            sizes[part.effects] = len(blocks) / np.maximum(blocks.sum(axis=0).diagonal(), 1e-3)
        # A covariance moves together with its two variances, so that Ψ stays a covariance matrix.
        for a, (i, j) in enumerate(zip(model.rows, model.columns, strict=True)):
            along = np.zeros(model.size)
            along[[i, j]] = np.sqrt(sizes[[i, j]])
            steps[a, :count] = along[model.rows] * along[model.columns]
        steps *= _DIFFERENCE
        changes = np.array([self._nudged(step) - self.determinant_gradient for step in steps])
        hessian = np.linalg.solve(steps, changes)
        return (hessian + hessian.T) / 2

    def _nudged(self, step: np.ndarray) -> np.ndarray:
        """L's gradient after a tiny step."""
        moved, count = self.parameters + step, len(self.model.rows)
        other = Mode(self.model, self.family, self.model.symmetric(moved[:count]), moved[count:])
        change = self._first_order[0] @ step
        rows = self.family.expand(self._weighed_at + change)
        other.score = self.score - self.weight * change
        other._weigh(rows.weight)
        other._differentiate(rows.weight_gradient)
        return other.determinant_gradient

    def move(self, other: Mode, tolerance: float = EXACT_MODE) -> Mode:
        """Find another point's mode, from where this one predicts it."""
        change = self._first_order[0] @ (other.parameters - self.parameters)
        return other.find(self.eta + change / max(1.0, np.abs(change).max() / 2), tolerance)
