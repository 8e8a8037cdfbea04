"""The path for any kernel, by Cholesky factors of the covariance matrix."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions import precise
from inducta.functions.algebra import Kernel, columns
from inducta.functions.cholesky import (
    DenseLikelihood,
    blocks,
    cholesky,
    draw,
    pivoted_cholesky,
    whiten,
)

DENSE_LIMIT = 10_000
"""The most points that the dense path takes: a matrix of 800 MB."""

# These are shares of the prior variance.
LEAST_PIVOT = 1e-11  # A likelihood needs about four good digits in every pivot.
ENOUGH_NOISE = 5e-11  # With this much noise, rounding leaves every variance within the tolerance.
TOLERANCE = 5e-7  # The estimated rounding error that a variance may have.


class RoundingWarning(UserWarning):
    """Noise-free points lie so close that the rounding of y hides part of what they teach.

    The posterior variance is then exact, but the mean can be further from f than it says.

    Example:
        >>> import warnings
        >>> from inducta import functions
        >>> with warnings.catch_warnings(action="ignore", category=functions.RoundingWarning):
        ...     gp = functions.GP(functions.SquaredExponential())
        ...     print(gp.condition([0, 1e-9], [0, 0]).predict([1])[1].round(3))
        [0.264]
    """


def warn_of_mean(exact: Array, rounded: Array, prior: Any) -> None:
    """Warn the caller of `Posterior.predict` if the mean errs by more than the exact variance."""
    if (rounded - exact > 2 * TOLERANCE * prior).any():
        warnings.warn(
            "Without noise, points this close teach more than rounded values of y can show. The "
            "variance is exact, but the mean can be further off than it says. A noise variance of "
            "1e-10 of the signal's makes them agree.",
            RoundingWarning,
            stacklevel=4,
        )


def check_size(count: int) -> None:
    """Refuse more points than the dense path takes."""
    if count > DENSE_LIMIT:
        raise InputError(
            f"This model needs the dense path, which takes at most {DENSE_LIMIT:,} points, not "
            f"{count:,}. Use fewer; or one input, some noise, and Matérn kernels of order 1 to 3."
        )


def first_best(gains: Array) -> int:
    """Where the gain is largest; of gains that only rounding tells apart, the first."""
    return int(np.argmax(gains >= gains.max() - 1e-12 * abs(gains.max())))


def choose_greedily(covariance: Array, weights: Array, noise: Any, count: int) -> Iterator[int]:
    """The nodes that, one after another, take most from Σ weight·Var f at the nodes."""
    for _ in range(count):
        precision = 1 / (np.maximum(covariance.diagonal(), 0) + noise)
        best = first_best(weights @ np.square(covariance) * precision)
        yield best
        column = covariance[best]
        covariance -= np.outer(column, column * precision[best])


def _root(matrix: Array) -> Array:
    root = cholesky(matrix)
    if root is None:
        raise InputError(
            "The covariance of these points is numerically singular. Raise noise_variance, or "
            "center and rescale x."
        )
    return root


def _remaining(prior: Array, gains: Array, sizes: ArrayLike) -> Array:
    """Each row's prior error, less what its first n points gain."""
    steps = np.column_stack([prior, -gains])
    return np.maximum(steps.cumsum(axis=1)[:, np.ravel(sizes)], 0)


@dataclass(frozen=True, eq=False)
class Dense:
    """A zero-mean process with any kernel, seen through noise: one variance, or one a point."""

    kernel: Kernel
    noise_variance: Any

    def check_contrast(self, x: Array, prior: float) -> None:
        """Refuse a prior variance at `x` so large that its rounding swamps the other terms."""
        noise = np.max(self.noise_variance, initial=0)
        if noise >= LEAST_PIVOT * prior:
            return
        trend = noise and not self.kernel.stationary
        if trend or self.kernel.smallest_variance(x) < 1e-9 * prior:
            raise InputError(
                f"The kernel's variance reaches {prior:.2g} at these inputs, and rounding swamps "
                "the noise and any smaller term. Center and rescale x (or set Linear's center and "
                "variance), or lower the largest variance."
            )

    def lacks_noise(self, x: Array) -> bool:
        """Whether rounding could spoil a variance, given observations at `x`."""
        return bool((self.noise_variance < ENOUGH_NOISE * self.kernel.diagonal(x)).any())

    def covariance(self, x: Array) -> Array:
        """K, with the noise."""
        check_size(len(x))
        matrix = self.kernel(x)
        matrix.flat[:: len(x) + 1] += self.noise_variance
        return matrix

    def log_likelihood(self, x: Array, y: Array) -> float | None:
        """ln p(y | x), or None if K is numerically singular."""
        fit = self.condition(x, y)
        return None if fit.singular else DenseLikelihood(fit.root, y[fit.kept]).log_likelihood

    def sample(self, x: Array, size: int, rng: np.random.Generator) -> Array:
        check_size(len(x))
        prior = self.kernel.diagonal(x)
        self.check_contrast(x, prior.max(initial=0))
        return draw(self.kernel(x), prior, size, rng)

    def condition(self, x: Array, y: Array) -> Factored:
        """Points that the others determine to rounding error add no direction to the mean."""
        matrix = self.covariance(x)
        prior = matrix.diagonal().copy()
        self.check_contrast(x, prior.max(initial=0))
        if np.all(self.noise_variance > LEAST_PIVOT * prior):
            root, order = _root(matrix), np.arange(len(x))
        else:
            root, order = pivoted_cholesky(matrix, prior)
        rank = root.shape[1]
        kept, y, misfit = order[:rank], y[order], 0.0
        if rank < len(x) and y.any():
            white = np.linalg.lstsq(root, y, rcond=0)[0].astype(np.float64)
            misfit = np.abs(root @ white - y).max()
        else:
            white = whiten(root[:rank], y[:rank])
        singular = rank < len(x) or (root.diagonal() ** 2 < LEAST_PIVOT * prior[kept]).any()
        return Factored(self, x, root[:rank], white, kept, bool(singular), misfit)

    def nested_roots(self, designs: Array, floors: int = 1) -> list[Array]:
        """For each design, a Cholesky factor of K whose leading blocks serve its first n points.

        That rules out pivoting, so noise below a floor, the rounding error of K, counts as that
        much. To show what that does, further `floors` can be added.
        """
        matrices = self.kernel.matrices(np.atleast_3d(designs))
        prior = np.einsum("kii->ki", matrices)  # a view
        self.check_contrast(designs[0], prior.max(initial=0))
        floor = 1e-15 * (prior.shape[-1] + 50) * prior + 1e-300
        prior += np.maximum(floor, self.noise_variance) + (floors - 1) * floor
        return [_root(matrix) for matrix in matrices]

    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array:
        """Σ weight·Var f at a row of `probes`, given the first n of a row of `designs`."""
        if not self.lacks_noise(np.concatenate(designs)):
            return self._errors(designs, probes, weights, sizes, 1)[0]
        errors, doubts = self.bounded_errors(designs, probes, weights, sizes)
        for k, (x, nodes) in enumerate(zip(designs, probes, strict=True)):
            prior = self.kernel.diagonal(nodes) @ weights
            doubtful = doubts[k] > TOLERANCE * prior
            if doubtful.any():
                some = np.ravel(sizes)[doubtful]
                projected = precise.project(
                    self.kernel, x[: some.max()], self.noise_variance, nodes
                )
                errors[k, doubtful] = _remaining(prior, (projected**2 @ weights)[None], some)[0]
        return errors

    def bounded_errors(
        self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike
    ) -> tuple[Array, Array]:
        """`errors` in floats alone, and by how much the floor under the noise may have raised them.

        Once the floor makes up 1% of a pivot, it may hide anything.
        """
        errors, pivots = self._errors(designs, probes, weights, sizes, 1)
        raised, raised_pivots = self._errors(designs, probes, weights, sizes, 2)
        hidden = np.column_stack([np.zeros(len(errors)), raised_pivots > 1.01 * pivots])
        for k in np.flatnonzero(hidden.any(axis=1)):  # An exact repeat has nothing to hide.
            first = np.unique(designs[k], axis=0, return_index=True)[1]
            hidden[k] *= np.bincount(first + 1, minlength=hidden.shape[1])
        hidden = hidden.cumsum(axis=1)[:, np.ravel(sizes)]
        return errors, np.where(hidden, errors, np.abs(raised - errors))

    def _errors(
        self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike, floors: int
    ) -> tuple[Array, Array]:
        count, n = designs.shape[:2]
        prior, gains, pivots = np.empty(count), np.zeros((count, n)), np.empty((count, n))
        for some in blocks(count, 64 * n * n):  # Small designs share the calls to the kernel.
            x, nodes = np.atleast_3d(designs[some], probes[some])
            roots = self.nested_roots(x, floors)
            pivots[some] = np.square([root.diagonal() for root in roots])
            prior[some] = self.kernel.between(nodes, nodes) @ weights
            for block in blocks(len(weights), len(x) * n):
                cross = self.kernel.matrices(nodes[:, block], x)
                projected = np.array([whiten(r, k.T) for r, k in zip(roots, cross, strict=True)])
                gains[some] += np.square(projected, out=projected) @ weights[block]
        return _remaining(prior, gains, sizes), pivots

    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> Iterator[int]:
        """The nodes that, one after another, take most from Σ weight·Var f at the nodes."""
        covariance = self.condition(x, np.zeros(len(x))).covariance(nodes, exact=False)
        floor = 1e-12 * self.kernel.diagonal(nodes) + 1e-300  # keeps rounding from growing
        return choose_greedily(covariance, weights, np.maximum(self.noise_variance, floor), count)


@dataclass(frozen=True, eq=False)
class Factored:
    """A process given data, as K = RRᵀ and R⁻¹y at the points `kept`."""

    model: Dense
    x: Array
    root: Array
    white: Array
    kept: NDArray[np.intp]
    singular: bool
    misfit: float

    def predict(self, x_new: Array) -> tuple[Array, Array]:
        mean, prior = np.empty(len(x_new)), self.model.kernel.diagonal(x_new)
        variance, doubtful = prior.copy(), np.zeros(len(x_new), dtype=bool)
        for block in blocks(len(x_new), len(self.x)):
            projected = self._project(x_new[block])
            mean[block] = self.white @ projected
            variance[block] -= np.einsum("ij,ij->j", projected, projected)
            doubtful[block] = self._doubtful(projected, prior[block])
        if doubtful.any():
            exact = prior[doubtful] - np.sum(self._precise(x_new[doubtful]) ** 2, axis=0)
            warn_of_mean(exact, variance[doubtful], prior[doubtful])
            variance[doubtful] = exact
        return mean, np.maximum(variance, 0)

    def covariance(self, x_new: Array, *, exact: bool = True) -> Array:
        check_size(len(x_new))
        projected = self._project(x_new)
        if exact and self._doubtful(projected, self.model.kernel.diagonal(x_new)).any():
            projected = self._precise(x_new)
        return self.model.kernel(x_new) - projected.T @ projected

    def sample(self, x_new: Array, size: int, rng: np.random.Generator) -> Array:
        """The draws keep the spread of what the mean had to leave out."""
        prior = self.model.kernel.diagonal(x_new)
        draws = draw(self.covariance(x_new, exact=False), prior, size, rng)
        return self.white @ self._project(x_new) + draws

    def inverse(self) -> tuple[Array, Array] | None:
        """K⁻¹y and the diagonal of K⁻¹, or None if K is numerically singular."""
        if self.singular:
            return None
        back = np.argsort(self.kept)
        return whiten(self.root, self.white, transpose=True)[back], self._inverse_diagonal[back]

    @cached_property
    def _inverse_diagonal(self) -> Array:
        from scipy.linalg.lapack import dtrtri

        inverse = dtrtri(self.root, lower=True)[0] if len(self.root) else self.root
        return np.einsum("ij,ij->j", inverse, inverse)

    def _project(self, x_new: Array) -> Array:
        return whiten(self.root, self.model.kernel(x_new, self.x[self.kept]).T)

    def _precise(self, x_new: Array) -> Array:
        return precise.project(self.model.kernel, self.x, self.model.noise_variance, x_new)

    def _doubtful(self, projected: Array, prior: Array) -> NDArray[np.bool_]:
        """Where rounding may have moved a variance by more than the tolerance.

        An error in K moves it by wᵀ(δK)w, for the weights w = K⁻¹k. If K is singular to rounding,
        the variance is only an upper bound.
        """
        if not self.model.lacks_noise(self.x):
            return np.zeros(len(prior), dtype=bool)
        seen = self.model.kernel.diagonal(self.x[self.kept])
        doubt = 2e-15 * seen @ whiten(self.root, projected, transpose=True) ** 2
        x = np.unique(columns(self.x), axis=0)
        apart = np.abs(np.diff(x, axis=0)) > precise.same_to_rounding(x[1:], x[:-1], 1.0)
        lossy = len(self.kept) <= np.count_nonzero(apart.any(axis=1))
        if lossy or (self._inverse_diagonal * seen > 1e13).any():
            doubt += prior - np.einsum("ij,ij->j", projected, projected)
        return doubt > TOLERANCE * prior
