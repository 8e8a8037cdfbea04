"""The kernel of a table, its derivatives, and the prior over its parameters.

    k(x, x′) = c + Σₜ vₜ φₜ(x)·φₜ(x′) + s·Matérn(r),    r² = Σⱼ wⱼ (zⱼ − z′ⱼ)²

The terms φₜ are straight, curved and cyclic effects of single inputs, and the Matérn term takes
what they leave. Rows of one group also share a level, slopes and a Matérn term of their own.
No derivative is stored as a matrix, so a step of the fit costs little more with many inputs.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from inducta.checks import Array
from inducta.functions.regression.features import Encoded, Features

LEVEL_VARIANCE = 4.0
LEAST_NOISE = 1e-8

# For each family of log parameters: the prior's median for their sum, and the standard
# deviations of what they share and of each one alone. y has unit variance.
PRIORS = {
    "line": (0.2, 1.5, 1.5),
    "curve": (0.05, 1.5, 1.5),
    "cycle": (0.3, 0.0, 2.0),
    "detail": (0.02, 1.5, 2.0),
    "matern": (0.2, 0.0, 2.0),
    "rate": (0.5, 1.7, 1.3),
    "group": (0.2, 1.0, 2.0),
    "noise": (0.2, 0.0, 2.5),
}


@dataclass(frozen=True, eq=False)
class TableKernel:
    """Terms of the kinds `effects`, and a Matérn term of `order` 1 to 3 (0 for none).

    The parameters are the logarithms of: each vₜ; s and each wⱼ; the groups' variances; the noise.
    """

    features: Features
    effects: tuple[str, ...]
    order: int
    grouped: bool

    @cached_property
    def families(self) -> np.ndarray:
        """Each parameter's family."""
        names = [kind for kind in self.features.terms if kind in self.effects]
        if self.order:
            names += ["matern", *["rate"] * (self.features.input_of[-1] + 1)]
        if self.grouped:
            names += ["group"] * (3 if self.order else 2)
        return np.array([*names, "noise"])

    @cached_property
    def _used(self) -> np.ndarray:
        return np.isin(self.features.terms[self.features.term_of], self.effects)

    @cached_property
    def term_of(self) -> np.ndarray:
        """Each basis function's parameter."""
        return np.unique(self.features.term_of[self._used], return_inverse=True)[1]

    def encode(self, x: Array) -> Encoded:
        return self.select(self.features(x))

    def select(self, rows: Encoded) -> Encoded:
        """Encoded rows, with only the basis functions that this kernel uses."""
        return rows if self._used.all() else Encoded(rows.coordinates, rows.basis[:, self._used])

    def prior(self) -> tuple[Array, Array]:
        """The mean and the precision of the parameters' normal prior."""
        same = self.families[:, None] == self.families
        total, shared, own = np.array([PRIORS[family] for family in self.families]).T
        return np.log(total / same.sum(axis=1)), np.linalg.inv(same * shared**2 + np.diag(own**2))

    def focused(self, parameters: Array) -> Array:
        """A start whose Matérn term looks at the inputs that have large effects of their own."""
        own = np.isin(self.families, ["line", "curve"])
        sizes = np.bincount(np.cumsum(self.families == "line")[own] - 1, np.exp(parameters[own]))
        start = parameters.copy()
        start[self.families == "rate"] = np.log(np.sqrt(sizes / sizes.max()) * sizes / sizes.sum())
        start[self.families == "matern"] = np.log(PRIORS["matern"][0])
        return start

    def values(self, parameters: Array, family: str) -> Array:
        """One family's parameters, not as logarithms."""
        return np.exp(parameters[self.families == family])

    def noise(self, parameters: Array) -> float:
        return float(np.exp(parameters[-1]) + LEAST_NOISE)

    def stretched(self, parameters: Array, rows: Encoded) -> Array:
        """The coordinates in length scales."""
        return rows.coordinates * np.sqrt(self.values(parameters, "rate"))[self.features.input_of]

    def matern(self, parameters: Array, a: Encoded, b: Encoded) -> Array:
        """The covariances that the Matérn term gives."""
        if not self.order:
            return np.zeros((len(a.basis), len(b.basis)))
        r = _distances(self.stretched(parameters, a), self.stretched(parameters, b))
        return self.values(parameters, "matern") * _matern(self.order, r)[0]

    def between(self, parameters: Array, a: Encoded, b: Encoded) -> Array:
        """The covariances of rows from different groups."""
        matrix = self.matern(parameters, a, b)
        matrix += (a.basis * np.exp(parameters[self.term_of])) @ b.basis.T
        matrix += LEVEL_VARIANCE
        return matrix

    def diagonal(self, parameters: Array, a: Encoded) -> Array:
        """The variance of the function that all groups share."""
        terms = np.square(a.basis) @ np.exp(parameters[self.term_of])
        return terms + LEVEL_VARIANCE + self.values(parameters, "matern").sum()

    def group_variance(self, parameters: Array, a: Encoded) -> Array:
        """The variance of a new group about that function."""
        if not self.grouped:
            return np.zeros(len(a.basis))
        level, slope, *rest = self.values(parameters, "group")
        return level + slope * np.square(a.coordinates).mean(axis=1) + sum(rest)


class Covariance:
    """K for some rows at one setting of the parameters, and its derivatives by them.

    `noise_scale` multiplies each row's noise variance. `same` marks the pairs within a group.
    """

    def __init__(
        self,
        kernel: TableKernel,
        parameters: Array,
        rows: Encoded,
        noise_scale: Array,
        same: np.ndarray | None,
    ) -> None:
        self._kernel, self._noise = kernel, np.exp(parameters[-1]) * noise_scale
        self._basis = rows.basis * np.exp(parameters[kernel.term_of] / 2)
        self._matern: list[Array] = []
        self._groups: list[Array] = []
        if kernel.order:
            self._z = kernel.stretched(parameters, rows)
            correlation, self._slope = _matern(kernel.order, _distances(self._z, self._z), True)
            size = kernel.values(parameters, "matern")
            self._matern = [size * correlation]
        if kernel.grouped:
            z, (level, slope, *own) = rows.coordinates, kernel.values(parameters, "group")
            self._groups = [level * same, slope / z.shape[1] * same * (z @ z.T)]
            if kernel.order:
                self._groups.append(own[0] * same * correlation)
                size = size + own[0] * same
        if kernel.order:
            self._slope *= size

    def matrix(self) -> Array:
        """K, with the noise."""
        matrix = self._basis @ self._basis.T
        for part in [LEVEL_VARIANCE, *self._matern, *self._groups]:
            matrix += part
        matrix.flat[:: len(matrix) + 1] += self._noise + LEAST_NOISE
        return matrix

    def derivatives(self, inverse: Array, alpha: Array) -> tuple[Array, Array]:
        """∂K·α, a row for each parameter, and each tr(K⁻¹∂K)."""
        basis, term_of = self._basis, self._kernel.term_of
        products = [_sums((basis * (alpha @ basis)).T, term_of)]
        traces: list[Any] = [_sums(np.einsum("ij,ij->j", inverse @ basis, basis), term_of)]
        for part in self._matern:
            # Σₖ Sᵢₖ (zᵢ − zₖ)² αₖ, with the square multiplied out.
            z, slope, input_of = self._z, self._slope, self._kernel.features.input_of
            square, weighted, a = z * z, inverse * slope, alpha[:, None]
            rates = square * (slope @ a) - 2 * z * (slope @ (z * a)) + slope @ (square * a)
            trace = 2 * (weighted.sum(axis=1) @ square - np.einsum("ij,ij->j", weighted @ z, z))
            products += [part @ alpha, _sums(rates.T, input_of)]
            traces += [np.vdot(inverse, part), _sums(trace, input_of)]
        products += [*(part @ alpha for part in self._groups), self._noise * alpha]
        traces += [*(np.vdot(inverse, p) for p in self._groups), inverse.diagonal() @ self._noise]
        return np.vstack(products), np.hstack(traces)

    def solved_derivatives(self, inverse: Array) -> Iterator[Array]:
        """K⁻¹∂K for each parameter in turn."""
        solved, term_of = inverse @ self._basis, self._kernel.term_of
        for term in np.unique(term_of):
            yield solved[:, term_of == term] @ self._basis[:, term_of == term].T
        for part in self._matern:
            yield inverse @ part
            input_of = self._kernel.features.input_of
            for j in range(input_of[-1] + 1):
                z = self._z[:, input_of == j]
                yield inverse @ (self._slope * _square_distances(z, z))
        for part in self._groups:
            yield inverse @ part
        yield inverse * self._noise


def _sums(rows: Array, owner: np.ndarray) -> Array:
    """The sums of runs of rows that have the same owner."""
    if not len(owner):
        return rows
    return np.add.reduceat(rows, np.searchsorted(owner, np.arange(owner[-1] + 1)))


def _square_distances(a: Array, b: Array) -> Array:
    if a.shape[1] == 1:
        return np.square(a - b.T)
    first, second = np.square(a).sum(axis=1)[:, None], np.square(b).sum(axis=1)
    # Shrinking the norms a little makes the distance between equal rows exactly 0.
    left = np.hstack([-2 * a, first * (1 - 1e-13), np.ones_like(first)])
    squares = left @ np.vstack([b.T, np.ones_like(second), second * (1 - 1e-13)])
    return np.maximum(squares, 0, out=squares)


def _distances(a: Array, b: Array) -> Array:
    return np.abs(a - b.T) if a.shape[1] == 1 else np.sqrt(_square_distances(a, b))


def _matern(order: int, r: Array, slope: bool = False) -> tuple[Array, Array]:
    """The correlation at r, which is overwritten, and if asked its derivative by r²."""
    r *= -np.sqrt(2 * order - 1)
    decay = np.exp(np.maximum(r, -200, out=r))
    if order == 1:
        return decay, np.divide(decay, 2 * r, out=np.zeros_like(r), where=r < 0) if slope else r
    first = (1 - r) * decay
    if order == 2:
        return first, -1.5 * decay if slope else r
    return first + r * r / 3 * decay, -5 / 6 * first if slope else r
