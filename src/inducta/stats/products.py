"""Where each random effect stands, and the cross-products that the elimination works on.

The largest grouping factor has m levels of k effects. Its columns in level i are Zᵢ = QᵢRᵢ.
All other columns W split into the part Bᵢ = Qᵢ'Wᵢ that those effects can explain, which is
`between`, and the rest, whose cross-product is `within`. W holds the other random effects, and
in a linear model also X and y. Every row is first multiplied by the root of its weight.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from inducta.errors import InputError
from inducta.stats.design import Design, Grouping


class Part(NamedTuple):
    """A grouping factor's place among the effects, the parameters and the columns of W.

    Parameter a is an entry (j, l) of the factor's relative covariance Ψ, and `basis[a]` is ∂Ψ/∂a.
    """

    grouping: Grouping
    effects: slice
    parameters: slice
    columns: slice
    pairs: list[tuple[int, int]]
    basis: np.ndarray


@dataclass(frozen=True)
class Products:
    """R by level, B, and the cross-product of the rest."""

    r: np.ndarray
    between: Any
    within: np.ndarray


@dataclass(frozen=True)
class LinearProducts(Products):
    """With a response: y = `scale` × (its column of W) + X `shift`. `response` is its part of B."""

    response: np.ndarray
    shift: np.ndarray
    scale: float


class Model:
    """A design's grouping factors, largest first, and the places of their parameters."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.x = design.fixed.basis
        self.n, self.p = self.x.shape
        self._lay_out(sorted(design.groupings, key=lambda grouping: -math.prod(grouping.shape)))

    def random_products(self, root_weights: Any) -> tuple[Products, np.ndarray, Any]:
        """The products of the random effects alone, the rows of Q, and the weighted Z₂ or None."""
        first, others = self.parts[0].grouping, self.parts[1:]
        q, r = _factor_by_level(first, root_weights)
        if not others:
            return Products(r, np.empty((math.prod(first.shape), 0)), np.empty((0, 0))), q, None
        values = np.hstack([part.grouping.effects.basis for part in others])
        z = by_rows(self.other_columns, (values.T * root_weights).T, self.q)
        between = by_rows(level_columns(first), q, math.prod(first.shape)).T.tocsr() @ z
        if _worth_dense(between.nnz + len(r) * self.p, between.shape[0] * (self.q + self.p)):
            between = between.toarray()
        within = gram(z)
        within -= gram(between)
        return Products(r, between, within), q, z

    @cached_property
    def other_columns(self) -> np.ndarray:
        """For each row, the columns of W in which the other factors have a value."""
        return np.hstack([level_columns(p.grouping) + p.columns.start for p in self.parts[1:]])

    def rows_in(self, levels: slice) -> np.ndarray | slice:
        """The rows that belong to a range of the largest factor's levels."""
        m = self.parts[0].grouping.shape[0]
        if levels.start == 0 and levels.stop >= m:
            return slice(None)
        order, starts = self._by_level
        return order[starts[levels.start] : starts[min(levels.stop, m)]]

    @cached_property
    def _by_level(self) -> tuple[np.ndarray, np.ndarray]:
        codes = self.parts[0].grouping.codes
        return np.argsort(codes, kind="stable"), np.append(0, np.bincount(codes).cumsum())

    def symmetric(self, entries: np.ndarray) -> np.ndarray:
        """Ψ from its free entries."""
        psi = np.zeros((self.size, self.size))
        psi[self.rows, self.columns] = psi[self.columns, self.rows] = entries
        return psi

    def _lay_out(self, groupings: list[Grouping]) -> None:
        """Place each factor's Ψ on the diagonal of one matrix, and number its free entries."""
        self.parts: list[Part] = []
        self.blocks: list[slice] = []
        entries: list[tuple[int, int]] = []
        self.size = self.q = 0
        for grouping in groupings:
            m, k = grouping.shape
            blocks, pairs, basis = free_entries(tuple(grouping.blocks))
            at, width = self.size, m * k if self.parts else 0
            places = (at, k), (len(entries), len(pairs)), (self.q, width)
            effects, parameters, columns = (slice(start, start + count) for start, count in places)
            self.parts.append(Part(grouping, effects, parameters, columns, pairs, basis))
            self.blocks += [slice(at + start, at + stop) for start, stop in blocks]
            entries += [(at + row, at + column) for row, column in pairs]
            self.size += k
            self.q += width
        self.rows, self.columns = np.array(entries).T


class LinearModel(Model):
    """All of a linear model that depends on the design alone, and so serves every response.

    After this, no step of the search looks at the rows again.
    """

    def __init__(self, design: Design, weights: np.ndarray | None = None) -> None:
        super().__init__(design)
        # Weights of mean 1 keep Ψ on the scale that the search's tolerances are made for.
        self.mean_weight = 1.0 if weights is None else float(weights.mean())
        self.root_weights = 1.0 if weights is None else np.sqrt(weights / self.mean_weight)
        random, q, z = self.random_products(self.root_weights)
        first, x = self.parts[0].grouping, (self.x.T * self.root_weights).T
        self.r, self._q = random.r, by_rows(level_columns(first), q, math.prod(first.shape))
        self._qt, self._zt = self._q.T, None if z is None else z.T
        self._between = self._qt @ x
        self._x_within = x - self._q @ self._between
        self._within = self._x_within.T @ self._x_within
        if self._zt is not None:
            zx = self._zt @ self._x_within
            self._within = np.block([[random.within, zx], [zx.T, self._within]])
            self._between = _beside(random.between, self._between)
        self.last = np.append(np.zeros(len(self._within)), 1)
        # Each level's own estimates, with a slight ridge, are `level_solver` times its part of y.
        ridge = np.eye(first.shape[1]) / 4
        self.level_solver = np.linalg.solve(self.r.mT @ self.r + ridge, self.r.mT)
        self.level_noise = (self.level_solver @ self.level_solver.mT).mean(axis=0)

    def products(self, y: np.ndarray) -> LinearProducts:
        """Add a response, less its least-squares fit and scaled, so that no digits are lost."""
        y = y - self.design.offset
        shift = y @ self.x / self.n
        rest = (y - self.x @ shift) * self.root_weights
        scale = math.sqrt(rest @ rest / self.n)
        if scale <= 1e-13 * math.sqrt(shift @ shift):
            raise InputError(
                f"{self.design.formula.response} never varies, or the fixed effects predict it "
                "exactly, so there is no variance to estimate."
            )
        rest /= scale
        own = self._qt @ rest
        rest -= self._q @ own
        within = np.empty((self.q + self.p + 1,) * 2)
        within[:-1, :-1] = self._within
        if self._zt is not None:
            within[-1, : self.q] = self._zt @ rest
        within[-1, self.q : -1] = rest @ self._x_within
        within[-1, -1] = rest @ rest
        within[:, -1] = within[-1]
        between = _beside(self._between, own[:, None])
        return LinearProducts(self.r, between, within, own, shift, scale)


def dense(matrix: Any) -> np.ndarray:
    """A sparse or dense matrix, as a dense one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def gram(matrix: Any) -> np.ndarray:
    """M'M, as a dense matrix with contiguous rows."""
    product = matrix.T @ matrix
    return product if isinstance(product, np.ndarray) else product.toarray(order="F").T


def _worth_dense(stored: int, size: int) -> bool:
    return size < max(50_000, 12 * stored)


def _beside(left: Any, right: np.ndarray) -> Any:
    if isinstance(left, np.ndarray):
        return np.concatenate([left, right], axis=1)
    return sparse.hstack([left, sparse.csr_array(right)], format="csr")


@cache
def free_entries(sizes: tuple[int, ...]) -> tuple[list, list[tuple[int, int]], np.ndarray]:
    """For independent blocks of these sizes: their spans, Ψ's free entries, and ∂Ψ by each."""
    blocks = [(stop - size, stop) for size, stop in zip(sizes, accumulate(sizes), strict=True)]
    pairs = [(i, j) for start, stop in blocks for j in range(start, stop) for i in range(j, stop)]
    basis = np.zeros((len(pairs), sum(sizes), sum(sizes)))
    for a, (i, j) in enumerate(pairs):
        basis[a, i, j] = basis[a, j, i] = 1
    return blocks, pairs, basis


def level_columns(grouping: Grouping) -> np.ndarray:
    """For each row, the k columns of its level."""
    k = grouping.shape[1]
    return grouping.codes[:, None] * k + np.arange(k)


def by_rows(columns: np.ndarray, values: np.ndarray, width: int) -> Any:
    """The sparse matrix that has each row's values in that row's columns."""
    n, k = values.shape
    return sparse.csr_array((values.ravel(), columns.ravel(), np.arange(n + 1) * k), (n, width))


def _factor_by_level(grouping: Grouping, root_weights: Any) -> tuple[np.ndarray, np.ndarray]:
    """Zᵢ = QᵢRᵢ in all levels at once, by Gram–Schmidt, repeated where it loses digits.

    Where a level has too few distinct rows for an effect, that column of Qᵢ is zero.
    """
    (m, k), codes = grouping.shape, grouping.codes
    q, r = np.multiply(grouping.effects.basis.T, root_weights, order="C"), np.zeros((m, k, k))
    for j, column in enumerate(q):
        before = np.sqrt(np.bincount(codes, column * column, m))
        length = before
        for _ in range(2 if j else 0):
            for i in range(j):
                overlap = np.bincount(codes, q[i] * column, m)
                column -= overlap[codes] * q[i]
                r[:, i, j] += overlap
            length = np.sqrt(np.bincount(codes, column * column, m))
            if (length > before / 10).all():
                break
        independent = length > 1e-11 * before
        r[:, j, j] = independent * length
        column /= np.where(independent, length, np.inf).take(codes)
    return q.T, r
