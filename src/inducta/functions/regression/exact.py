"""One kernel fitted to a few hundred rows, and their predictions when each is held out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inducta.checks import Array
from inducta.functions.cholesky import DenseLikelihood, cholesky
from inducta.functions.fitting import maximize_likelihood
from inducta.functions.regression.covariance import Covariance, TableKernel
from inducta.functions.regression.features import Encoded

# The information still counts the held-out row, so one Newton step falls short. At this length the
# held-out errors of real pilots with several inputs match those of new rows.
_STEP = 1.4
TOLERANCE = 0.05


class Moments(NamedTuple):
    """A prediction, the variance of the function about it, and the variance of the noise."""

    mean: Array
    variance: Array
    noise: Array


@dataclass(frozen=True, eq=False)
class Exact:
    """The posterior given standardised `y`, at the kernel's most probable parameters."""

    kernel: TableKernel
    rows: Encoded
    y: Array
    groups: np.ndarray | None
    noise_scale: Array
    parameters: Array
    log_posterior: float
    information: Array
    inverse: Array

    @classmethod
    def fit(
        cls,
        kernel: TableKernel,
        rows: Encoded,
        y: Array,
        groups: np.ndarray | None,
        *,
        noise_scale: Array | None = None,
        start: Array | None = None,
    ) -> Exact:
        """Climb from `start`, or from the best of a few length scales."""
        scale = np.ones(len(y)) if noise_scale is None else noise_scale
        same, (mean, precision) = same_group(groups), kernel.prior()

        def covariance(parameters: Array) -> tuple:
            at = Covariance(kernel, parameters, rows, scale, same)
            return at.matrix(), at.derivatives

        def posterior(point: Array) -> float:
            fit, offset = DenseLikelihood(cholesky(covariance(point)[0]), y), point - mean
            return float(fit.log_likelihood - offset @ precision @ offset / 2)

        if start is None:
            # Shorter length scales, with less noise, for detail that a smooth start would miss.
            shorter = 2.0 * (kernel.families == "rate") - 0.6 * (kernel.families == "noise")
            shorter += 0.4 * (kernel.families == "matern")
            few_inputs = kernel.order and kernel.features.input_of[-1] < 3
            steps = range(5 if few_inputs else 2 if kernel.order else 1)
            start = max((mean + step * shorter for step in steps), key=posterior)
        top = maximize_likelihood(
            covariance, y, start, prior_mean=mean, prior_precision=precision, tolerance=TOLERANCE
        )
        return cls(
            kernel,
            rows,
            y,
            groups,
            scale,
            top.point,
            top.value,
            top.information,
            top.details.inverse,
        )

    @cached_property
    def alpha(self) -> Array:
        """K⁻¹y."""
        return self.inverse @ self.y

    @cached_property
    def evidence(self) -> float:
        """Laplace's approximation to ln p(y), with the parameters integrated out."""
        logs = np.linalg.slogdet([self.kernel.prior()[1], self.information])[1]
        return self.log_posterior + (logs[0] - logs[1]) / 2

    def noise(self, rows: Encoded) -> Array:
        """What no number of other groups' rows would predict, at a noise scale of 1."""
        kernel, parameters = self.kernel, self.parameters
        return kernel.noise(parameters) + kernel.group_variance(parameters, rows)

    def covariance(self) -> Covariance:
        same = same_group(self.groups)
        return Covariance(self.kernel, self.parameters, self.rows, self.noise_scale, same)

    def mean(self, rows: Encoded) -> Array:
        return self.kernel.between(self.parameters, rows, self.rows) @ self.alpha

    def predict(self, rows: Encoded) -> Moments:
        cross = self.kernel.between(self.parameters, rows, self.rows)
        explained = np.einsum("ij,ij->i", cross @ self.inverse, cross)
        variance = np.maximum(self.kernel.diagonal(self.parameters, rows) - explained, 0)
        return Moments(cross @ self.alpha, variance, self.noise(rows))

    @cached_property
    def _blocks(self) -> Array:
        return held_out_covariance(self.inverse, self.groups)

    @cached_property
    def held_out(self) -> Moments:
        """Each row, or group, predicted from the others at these parameters."""
        blocks, noise = self._blocks, self.noise(self.rows)
        total = blocks if self.groups is None else blocks.diagonal()
        own = noise + np.exp(self.parameters[-1]) * (self.noise_scale - 1)
        return Moments(self.y - _times(blocks, self.alpha), np.maximum(total - own, 0), noise)

    @cached_property
    def refitted(self) -> tuple[Array, Array]:
        """How those predictions move when the parameters too are fitted without the row.

        That is one Newton step for each row or group, from the gradient of its held-out log
        density (Rasmussen and Williams 2006, Eq. 5.13). Also gives the variance that the
        parameters' uncertainty adds.
        """
        inverse, blocks, same = self.inverse, self._blocks, same_group(self.groups)
        residual, changes, gradients = self.y - self.held_out.mean, [], []
        for solved in self.covariance().solved_derivatives(inverse):
            if same is None:
                inner = np.einsum("ij,ij->i", solved, inverse)
                trace = blocks * inner
            else:
                inner = same * (solved @ inverse)
                trace = np.einsum("ij,ij->i", blocks, inner)
            direct, own = solved @ self.alpha, _times(inner, residual)
            changes.append(_times(blocks, direct - own))
            gradient = residual * (direct - own / 2) - trace / 2
            gradients.append(gradient if same is None else same @ gradient)
        slopes = np.array(changes)
        scaled = np.linalg.solve(self.information, slopes)
        variance = np.einsum("ji,ji->i", scaled, slopes)
        limit = 3 * np.sqrt(variance)
        return -_STEP * np.einsum("ji,ji->i", scaled, gradients).clip(-limit, limit), variance


def same_group(groups: np.ndarray | None) -> np.ndarray | None:
    """Which pairs of rows share a group."""
    return None if groups is None else groups[:, None] == groups


def held_out_covariance(inverse: Array, groups: np.ndarray | None) -> Array:
    """The covariance of held-out residuals: a block for each group, or else only the diagonal."""
    if groups is None:
        return 1 / inverse.diagonal()
    return np.linalg.inv(inverse * (groups[:, None] == groups))


def held_out_variance(inverse: Array, groups: np.ndarray | None) -> Array:
    """The variance of each held-out residual."""
    blocks = held_out_covariance(inverse, groups)
    return blocks if groups is None else blocks.diagonal()


def _times(matrix: Array, vector: Array) -> Array:
    """A product with a matrix that may be given as its diagonal."""
    return matrix * vector if matrix.ndim == 1 else matrix @ vector
