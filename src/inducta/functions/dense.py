"""The path for any kernel, by Cholesky factors of the covariance matrix."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.algebra import Kernel

DENSE_LIMIT = 10_000
"""The most points that the dense path takes: a matrix of 800 MB."""

_RESOLVED = 1e-14  # A smaller share of a point's prior variance is rounding error.
LEAST_PIVOT = 1e-11  # A likelihood needs about four good digits in every pivot.
NEGLIGIBLE = 1e-10  # An error below this share of the prior variance is as good as none.


class RoundingWarning(UserWarning):
    """Rounding hides part of what noise-free points teach, so a figure is only an upper bound."""


def warn_of_bound(subject: str) -> None:
    """Warn the caller of the public function that is two calls up."""
    warnings.warn(
        f"{subject} is only an upper bound: without noise, points this close teach more than "
        "rounding can show. For an exact figure, give a noise variance of 1e-9 of the signal's.",
        RoundingWarning,
        stacklevel=4,
    )


def check_size(count: int) -> None:
    """Refuse more points than the dense path takes."""
    if count > DENSE_LIMIT:
        raise InputError(
            f"This model needs the dense path, which takes at most {DENSE_LIMIT:,} points, not "
            f"{count:,}. Use fewer, or a Matérn kernel of order 1, 2 or 3 on one input."
        )


def first_best(gains: Array) -> int:
    """Where the gain is largest; of gains that only rounding tells apart, the first."""
    return int(np.argmax(gains >= gains.max() - 1e-12 * abs(gains.max())))


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows of `width` floats, each of about 32 MB."""
    step = 2**22 // max(width, 1) + 1
    return (slice(start, start + step) for start in range(0, count, step))


def whiten(root: Array, right: Array) -> Array:
    """root⁻¹·right, for a lower triangular root."""
    from scipy.linalg.blas import dtrsm

    return dtrsm(1.0, root, right, lower=True) if right.size else right


def _root(matrix: Array) -> Array:
    from scipy.linalg.lapack import dpotrf

    root, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed or not np.isfinite(root.diagonal()).all():
        raise InputError(
            "The covariance of these points is numerically singular. Raise noise_variance, or "
            "center and rescale x."
        )
    return root


def _floor(prior: Array) -> Array:
    """The rounding error in the Cholesky factor of points with these variances."""
    return 1e-15 * (prior.shape[-1] + 50) * prior + 1e-300


def _pivoted_root(matrix: Array, prior: Array) -> tuple[Array, NDArray[np.intp]]:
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


def _draw(matrix: Array, prior: Array, size: int, rng: np.random.Generator) -> Array:
    root, order = _pivoted_root(matrix, prior)
    draws = np.empty((size, len(prior)))
    draws[:, order] = rng.standard_normal((size, len(prior)))[:, : root.shape[1]] @ root.T
    return draws


@dataclass(frozen=True)
class Dense:
    """A zero-mean process with any kernel, seen through noise."""

    kernel: Kernel
    noise_variance: float

    def check_contrast(self, x: Array, prior: float) -> None:
        """Refuse a prior variance at `x` so large that its rounding swamps the other terms."""
        if self.noise_variance >= LEAST_PIVOT * prior:
            return
        trend = self.noise_variance and not self.kernel.stationary
        if trend or self.kernel.faintest(x) < 1e-9 * prior:
            raise InputError(
                f"The kernel's variance reaches {prior:.2g} at these inputs, and rounding swamps "
                "the noise and any smaller term. Center and rescale x (or set Linear's center and "
                "variance), or lower the largest variance."
            )

    def covariance(self, x: Array) -> Array:
        """K, with the noise."""
        check_size(len(x))
        matrix = self.kernel(x)
        matrix.flat[:: len(x) + 1] += self.noise_variance
        return matrix

    def likelihood(self, x: Array, y: Array) -> tuple[float, float] | None:
        """ln det K and yᵀK⁻¹y, or None if K is numerically singular."""
        fit = self.condition(x, y)
        if fit.singular:
            return None
        return 2 * float(np.log(fit.root.diagonal()).sum()), float(fit.white @ fit.white)

    def sample(self, x: Array, size: int, rng: np.random.Generator) -> Array:
        check_size(len(x))
        prior = self.kernel.diagonal(x)
        self.check_contrast(x, prior.max(initial=0))
        return _draw(self.kernel(x), prior, size, rng)

    def condition(self, x: Array, y: Array) -> Factored:
        """Points that the others determine to rounding error add no direction to the fit."""
        matrix = self.covariance(x)
        prior = matrix.diagonal().copy()
        self.check_contrast(x, prior.max(initial=0))
        if self.noise_variance > LEAST_PIVOT * prior.max(initial=0):
            root = _root(matrix)
            order = np.arange(len(x))
        else:
            root, order = _pivoted_root(matrix, prior)
        rank = root.shape[1]
        kept, y, misfit = order[:rank], y[order], 0.0
        if rank < len(x) and y.any():
            white = np.linalg.lstsq(root, y, rcond=0)[0].astype(np.float64)
            misfit = np.abs(root @ white - y).max()
        else:
            white = whiten(root[:rank], y[:rank])
        singular = rank < len(x) or (root.diagonal() ** 2 < LEAST_PIVOT * prior[kept]).any()
        lossy = rank < len(x) and rank < len(np.unique(x, axis=0))
        root = root[:rank]
        return Factored(self.kernel, x[kept], root, white, kept, bool(singular), lossy, misfit)

    def nested_roots(self, designs: Array) -> list[Array]:
        """For each design, a Cholesky factor of K whose leading blocks serve its first n points.

        That rules out pivoting, so noise below the rounding error of K counts as that much.
        """
        matrices = self.kernel.matrices(np.atleast_3d(designs))
        prior = np.einsum("kii->ki", matrices)  # a view
        self.check_contrast(designs[0], prior.max(initial=0))
        prior += np.maximum(_floor(prior), self.noise_variance)
        return [_root(matrix) for matrix in matrices]

    def resolved(self, x: Array) -> int:
        """How many points precede the first of which the floor under the noise hides 1% or more.

        A point that repeats an earlier one has nothing to hide.
        """
        floor = _floor(self.kernel.diagonal(x)).max(initial=0)
        if self.noise_variance >= floor:
            return len(x)
        first = np.sort(np.unique(x, axis=0, return_index=True)[1])
        models = Dense(self.kernel, floor), Dense(self.kernel, 2 * floor)
        low, high = (_root(model.covariance(x[first])).diagonal() for model in models)
        return int(first[high**2 > 1.01 * low**2].min(initial=len(x)))

    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array:
        """Σ weight·Var f at a row of `probes`, given the first n of a row of `designs`."""
        count, n = designs.shape[:2]
        out = np.zeros((count, n + 1))
        for some in blocks(count, 64 * n * n):  # Small designs share the calls to the kernel.
            x, nodes = np.atleast_3d(designs[some], probes[some])
            roots = self.nested_roots(x)
            out[some, 0] = self.kernel.between(nodes, nodes) @ weights
            for block in blocks(len(weights), len(x) * n):
                cross = self.kernel.matrices(nodes[:, block], x)
                projected = np.array([whiten(r, k.T) for r, k in zip(roots, cross, strict=True)])
                out[some, 1:] -= np.square(projected, out=projected) @ weights[block]
        return np.maximum(out.cumsum(axis=1)[:, np.ravel(sizes)], 0)

    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> list[int]:
        """The nodes that, one after another, take most from Σ weight·Var f at the nodes."""
        covariance = self.condition(x, np.zeros(len(x))).covariance(nodes)
        floor = 1e-12 * self.kernel.diagonal(nodes) + 1e-300  # keeps rounding from growing
        noise, chosen = np.maximum(self.noise_variance, floor), []
        for _ in range(count):
            precision = 1 / (np.maximum(covariance.diagonal(), 0) + noise)
            chosen.append(first_best(weights @ np.square(covariance) * precision))
            column = covariance[chosen[-1]]
            covariance -= np.outer(column, column * precision[chosen[-1]])
        return chosen


@dataclass(frozen=True, eq=False)
class Factored:
    """A process given data, as K = RRᵀ and R⁻¹y at the points `kept`.

    It is `lossy` if a point that repeats no other was left out.
    """

    kernel: Kernel
    x: Array
    root: Array
    white: Array
    kept: NDArray[np.intp]
    singular: bool
    lossy: bool
    misfit: float

    def _project(self, x_new: Array) -> Array:
        return whiten(self.root, self.kernel(x_new, self.x).T)

    def predict(self, x_new: Array) -> tuple[Array, Array]:
        mean, variance = np.empty(len(x_new)), self.kernel.diagonal(x_new)
        for block in blocks(len(x_new), len(self.x)):
            projected = self._project(x_new[block])
            mean[block] = self.white @ projected
            variance[block] -= np.einsum("ij,ij->j", projected, projected)
        if self.lossy and (variance > NEGLIGIBLE * self.kernel.diagonal(x_new)).any():
            warn_of_bound("The posterior variance")
        return mean, np.maximum(variance, 0)

    def covariance(self, x_new: Array) -> Array:
        check_size(len(x_new))
        projected = self._project(x_new)
        return self.kernel(x_new) - projected.T @ projected

    def sample(self, x_new: Array, size: int, rng: np.random.Generator) -> Array:
        draws = _draw(self.covariance(x_new), self.kernel.diagonal(x_new), size, rng)
        return self.predict(x_new)[0] + draws

    def inverse(self) -> tuple[Array, Array] | None:
        """K⁻¹y and the diagonal of K⁻¹, or None if K is numerically singular."""
        from scipy.linalg.lapack import dtrtri

        if self.singular:
            return None
        inverse = dtrtri(self.root, lower=True)[0] if len(self.x) else self.root
        back = np.argsort(self.kept)
        return (self.white @ inverse)[back], np.einsum("ij,ij->j", inverse, inverse)[back]
