"""The dense solver's linear algebra, and its likelihood."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.checks import Array
from inducta.functions.likelihood import LikelihoodTerms, log_density

_RESOLVED = 1e-14  # A smaller share of a point's prior variance is rounding error.


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows of `width` floats, each of about 32 MB."""
    step = 2**22 // max(width, 1) + 1
    return (slice(start, start + step) for start in range(0, count, step))


def cholesky(matrix: Array) -> Array | None:
    """The lower triangular R with RRᵀ = matrix, which it overwrites; None if there is none."""
    from scipy.linalg.lapack import dpotrf

    root, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    return None if failed or not np.isfinite(root.diagonal()).all() else root


def whiten(root: Array, right: Array, *, transpose: bool = False) -> Array:
    """R⁻¹·right or R⁻ᵀ·right, for a lower triangular R."""
    from scipy.linalg.blas import dtrsm

    return dtrsm(1.0, root, right, lower=True, trans_a=transpose) if right.size else right


def pivoted_cholesky(matrix: Array, prior: Array) -> tuple[Array, NDArray[np.intp]]:
    """R with RRᵀ = matrix[order][:, order], with a column for each point that adds something."""
    from scipy.linalg.lapack import dpstrf

    scale = np.sqrt(np.where(prior > 0, prior, 1.0))
    matrix /= scale
    matrix /= scale[:, None]
    if not len(matrix) or matrix.diagonal().max() <= _RESOLVED:
        return np.empty((len(matrix), 0)), np.arange(len(matrix))
    root, pivots, rank, _ = dpstrf(matrix.T, tol=_RESOLVED, lower=True, overwrite_a=True)
    root, order = root[:, :rank], pivots - 1
    for column in range(1, rank):
        root[:column, column] = 0
    root *= scale[order, None]
    return root, order


def draw(matrix: Array, prior: Array, size: int, rng: np.random.Generator) -> Array:
    """`size` rows from N(0, matrix), which may be singular. It is overwritten."""
    root, order = pivoted_cholesky(matrix, prior)
    draws = np.empty((size, len(prior)))
    draws[:, order] = rng.standard_normal((size, len(prior)))[:, : root.shape[1]] @ root.T
    return draws


class DenseLikelihood:
    """ln N(y | mean, K) from K's Cholesky factor, and what an optimiser needs beside it.

    `mean=None` stands for the best constant. Without a factor, the log-likelihood is −∞ and
    nothing else is defined.
    """

    def __init__(self, root: Array | None, y: Array, mean: float | None = 0.0) -> None:
        self.log_likelihood, self.mean = -math.inf, mean or 0.0
        if root is None:
            return
        if mean is None:
            ones, centered = whiten(root, np.array([np.ones(len(y)), y - y.mean()]).T).T
            self.mean = float(y.mean() + ones @ centered / (ones @ ones))
        self.root, self.white = root, whiten(root, y - self.mean)
        log_det = 2 * np.log(root.diagonal()).sum()
        self.log_likelihood = float(log_density(len(y), log_det, self.white @ self.white))

    @cached_property
    def alpha(self) -> Array:
        """K⁻¹(y − mean)."""
        return whiten(self.root, self.white, transpose=True)

    @cached_property
    def inverse(self) -> Array:
        """K⁻¹."""
        from scipy.linalg.lapack import dpotri

        lower = dpotri(self.root, lower=True)[0]
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] /= 2
        return inverse

    def score(self, products: Array, traces: Array) -> tuple[Array, Array]:
        """The gradient and the average information, from each ∂K·α (a row) and each tr(K⁻¹∂K).

        The information ½ (∂K α)ᵀ K⁻¹ (∂K α) costs next to nothing once the gradient is known.
        """
        return (products @ self.alpha - traces) / 2, products @ self.inverse @ products.T / 2


def noise_sweep(
    matrix: Array, y: Array, noise_variances: ArrayLike
) -> tuple[LikelihoodTerms, Array]:
    """For K = matrix + v·I at every noise variance v: the likelihood's terms, and K⁻¹y as a row.

    With matrix = U Λ Uᵀ, K⁻¹ = U (Λ + v)⁻¹ Uᵀ, so one decomposition serves them all.
    """
    values, vectors = np.linalg.eigh(matrix)
    spectrum = values + np.reshape(noise_variances, (-1, 1))
    rotated, ones = y @ vectors, vectors.sum(axis=0)
    weights = rotated / spectrum
    log_det, one_one = np.log(spectrum).sum(axis=1), (ones / spectrum) @ ones
    return LikelihoodTerms(log_det, weights @ rotated, weights @ ones, one_one), weights @ vectors.T
