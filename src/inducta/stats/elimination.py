"""The block elimination that linear and generalised models share.

With the rows scaled by the roots of their weights, V = I + Σ Z(I ⊗ Ψ)Z' over the grouping factors,
and Ψ = ΛΛ'. The largest factor, with columns Z₁ and share V₁ of V, is eliminated level by level.
The other columns W are Z₂Λ for the other factors, followed in a linear model by X and y. That
leaves D = Z₁'V₁⁻¹Z₁ (block diagonal), G = Z₁'V₁⁻¹W and S = W'V₁⁻¹W. S, plus 1 on the diagonal of
Z₂, has one dense Cholesky factor. With C the inverse of its block of Z₂, P is V⁻¹; with X in that
block as well, P also projects X out. Either way,

    Z₁'PZ₁ = D − GCG'        Z₁'PZ₂Λ = GC        Λ'Z₂'PZ₂Λ = I − C
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from inducta.stats.blocks import block_diagonal, by_level, inverse_root, transposed_blocks
from inducta.stats.products import Model, Products, dense, gram

_CHUNK = 500_000
"""Entries of the largest dense piece that is made from G."""
_LEAST_VARIANCE = 1e-18
"""Stands in for zero, so that Λ has an inverse."""


class Conditional(NamedTuple):
    """The random effects given the data and β, with a k × k block for each level of each factor.

    `covariances` are the blocks of Cov(b), `precisions` those of Z'V⁻¹Z, and `variances` holds
    Var(z'b) for each row.
    """

    covariances: list[np.ndarray]
    precisions: list[np.ndarray]
    variances: np.ndarray


class Elimination:
    """A model at Λ = `axes` diag(`sd`), the principal axes of each block of Ψ, longest first."""

    def __init__(self, model: Model, psi: np.ndarray, floor: float = 0.0) -> None:
        self.model = model
        variances, self.axes = np.empty(model.size), np.zeros(psi.shape)
        for block in model.blocks:
            values, vectors, _ = lapack.dsyev(psi[block, block], lower=True)
            variances[block], self.axes[block, block] = values[::-1], vectors[:, ::-1]
        self.sd = np.sqrt(np.maximum(variances, floor or _LEAST_VARIANCE))
        self.root = self.axes * self.sd
        self.roots = [self.root[part.effects, part.effects] for part in model.parts]

    def factor(self, products: Products) -> float:
        """Eliminate the largest factor, set `lower` to the rest's factor, and return log|V₁|."""
        q = self.model.q
        for stale in "d", "g", "_level_inverses":
            vars(self).pop(stale, None)
        self._spread = products.r @ self.roots[0]
        whiten = inverse_root(self._spread)
        self._r = whiten @ products.r
        log_determinant = -2 * float(np.log(whiten.diagonal(0, 1, 2)).sum())
        if not len(products.within):
            self._between, self.lower, self.s = products.between, products.within, products.within
            return log_determinant
        self._between = by_level(whiten, products.between)
        self.lower = self.s = gram(self._between)
        self.s += products.within
        if q:
            self._scale_columns(self.s)
            self._scale_columns(self.s.T)
            self.lower = self.s.copy()
            self.lower.reshape(-1)[:: len(self.s) + 1][:q] += 1
        self.lower, failed = lapack.dpotrf(self.lower.T, lower=True, overwrite_a=q > 0)
        if failed:
            raise np.linalg.LinAlgError
        return log_determinant

    def _scale_columns(self, matrix: Any) -> Any:
        """Multiply the columns of the other factors by Λ. The matrix may be overwritten."""
        others = list(zip(self.model.parts, self.roots, strict=True))[1:]
        if self.model.size - len(self.roots[0]) == len(others):
            scales = np.ones(matrix.shape[1])
            for part, root in others:
                scales[part.columns] = root.item()
            if isinstance(matrix, np.ndarray):
                matrix *= scales
            else:
                matrix.data *= scales[matrix.indices]
            return matrix
        if not isinstance(matrix, np.ndarray):
            blocks = [block_diagonal(np.tile(b, (p.grouping.shape[0], 1, 1))) for p, b in others]
            rest = sparse.eye_array(matrix.shape[1] - self.model.q)
            return matrix @ sparse.block_diag([*blocks, rest], "csr")
        for part, root in others:
            columns = matrix[:, part.columns]
            columns[:] = (columns.reshape(-1, len(root)) @ root).reshape(columns.shape)
        return matrix

    @cached_property
    def d(self) -> np.ndarray:
        """D, by level."""
        return transposed_blocks(self._r) @ self._r

    @cached_property
    def g(self) -> Any:
        """G, dense or sparse."""
        g = by_level(transposed_blocks(self._r), self._between)
        return self._scale_columns(g) if self.model.q else g

    @cached_property
    def _level_inverses(self) -> np.ndarray:
        """(I + Λ'Z₁'Z₁Λ)⁻¹, by level."""
        half = inverse_root(transposed_blocks(self._spread))
        return transposed_blocks(half) @ half

    def inverse(self, size: int) -> np.ndarray:
        """C for the first `size` columns of W, with zeros in the other rows and columns."""
        lower, rest = self.lower.copy(order="F"), slice(size, None)
        lower[rest] = 0
        np.fill_diagonal(lower[rest, rest], 1)
        half = lapack.dpotri(lower, lower=True, overwrite_c=True)[0]
        half[rest] = 0
        inverse = np.add(half, half.T, order="C")
        np.fill_diagonal(inverse, half.diagonal())
        return inverse

    def pieces(self, c: np.ndarray, width: int) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Some levels at a time: which they are, their rows of GC, and their blocks of GCG'."""
        m, k = self.model.parts[0].grouping.shape
        step = max(1, _CHUNK // (k * width))
        for start in range(0, m, step):
            piece = self.g[start * k : (start + step) * k] if m > step else self.g
            gc = (piece @ c).reshape(-1, k, len(c))
            yield slice(start, start + step), gc, gc @ dense(piece).reshape(gc.shape).mT

    def solve(self, right: np.ndarray) -> np.ndarray:
        """(I + Λ'Z'ZΛ)⁻¹ `right`, whose rows are the largest factor's effects and then the rest.

        W must hold no more than the random effects.
        """
        if not self.model.q:
            return by_level(self._level_inverses, right)
        own, rest = right[: -self.model.q], right[-self.model.q :]
        root = self.roots[0]
        rest = lapack.dpotrs(self.lower, rest - self.g.T @ by_level(root, own), lower=True)[0]
        own = by_level(self._level_inverses, own) - by_level(root.T, self.g @ rest)
        return np.concatenate([own, rest])

    def conditional(self) -> Conditional:
        """The covariances of the random effects, given the data and β."""
        model, root, first = self.model, self.roots[0], self.model.parts[0].grouping
        z, codes = first.effects.basis, first.codes
        covariances, precisions = [root @ self._level_inverses @ root.T], [self.d]
        variances = np.zeros(model.n)
        if model.q:
            c, psi, columns = self.inverse(model.q), root @ root.T, model.other_columns
            others = list(zip(model.parts, self.roots, strict=True))[1:]
            z2 = np.hstack([part.grouping.effects.basis @ own for part, own in others])
            h, z_psi = np.empty_like(self.d), z @ psi
            for levels, gc, blocks in self.pieces(c, len(c)):
                h[levels] = blocks
                rows = model.rows_in(levels)
                across = gc[codes[rows, None] - levels.start, :, columns[rows]]
                variances[rows] = -2 * np.einsum("ijk,ij,ik->i", across, z2[rows], z_psi[rows])
            for column, value in zip(columns.T, z2.T, strict=True):
                variances += value * np.einsum("ij,ij->i", c[column[:, None], columns], z2)
            covariances, precisions = [covariances[0] + psi @ h @ psi], [self.d - h]

            # The diagonal of I − C is that of CS, which loses no digits when a variance is tiny.
            complement = np.einsum("ij,ij->i", c, self.s)
            for part, own in others:
                m, k = part.grouping.shape
                places = np.arange(part.columns.start, part.columns.stop).reshape(m, k)
                blocks = c[places[:, :, None], places[:, None]]
                covariances.append(own @ blocks @ own.T)
                blocks[:, range(k), range(k)] = -complement[places]
                undo = (self.axes / self.sd)[part.effects, part.effects]
                precisions.append(-undo @ blocks @ undo.T)
        # With the rows last, NumPy's inner loop is long.
        by_row = covariances[0].T.take(codes, axis=2)
        variances += np.einsum("jki,ji,ki->i", by_row, z.T, z.T)
        return Conditional(covariances, precisions, variances)
