"""A Gaussian process given data (Eq. 4 and 5)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array, Seed
from inducta.display import Block, Result, plain
from inducta.errors import InputError
from inducta.functions.frames import Columns, named_points
from inducta.functions.solvers import Conditioned

if TYPE_CHECKING:
    from inducta.functions.gp import GP

SINGULAR = (
    "The covariance of these points is numerically singular, so {} is not defined: some of them "
    "repeat, or lie too close for so smooth a kernel. Raise noise_variance."
)


@dataclass(frozen=True, repr=False, eq=False)
class Posterior(Result):
    """A `GP` given observations, as `GP.condition` returns it.

    Attributes:
        gp: The prior.
        x: The points observed.
        y: The value at each.
        noise_variance: That of the observations: a number, or one for each.
        columns: The names of the inputs, if they came as a data frame.

    Example:
        >>> from inducta import functions
        >>> posterior = functions.GP(functions.Matern()).condition([0, 1], [0.0, 1.0])
        >>> print(posterior.predict([1])[0])
        [1.]
    """

    gp: GP
    x: Array
    y: Array
    noise_variance: Any
    columns: Columns
    _fit: Conditioned

    def predict(
        self,
        x_new: ArrayLike,
        *,
        include_noise: bool = False,
        noise_variance: ArrayLike | None = None,
    ) -> tuple[Array, Array]:
        """The mean and the variance of f at each new point (Eq. 4 and 5).

        Args:
            x_new: The points. A data frame's columns are matched by name.
            include_noise: Give the variance of a new observation, with the noise.
            noise_variance: The noise of each new observation, which is then included.

        Returns:
            The means and the variances.

        Example:
            >>> from inducta import functions
            >>> posterior = functions.GP(functions.Matern(), noise_variance=1).condition([0], [4])
            >>> print(*posterior.predict([0], include_noise=True))
            [2.] [1.5]
        """
        x_new = self._points(x_new)
        mean, variance = self._fit.predict(x_new)
        if noise_variance is not None:
            variance += per_point("noise_variance", noise_variance, len(x_new))
        elif include_noise:
            variance += self._new_noise()
        return mean + mean_at(self.gp, x_new), variance

    def covariance(self, x_new: ArrayLike) -> Array:
        """The covariance of f between each two new points (Eq. 5), without noise.

        Args:
            x_new: At most `DENSE_LIMIT` points.

        Returns:
            A symmetric matrix, whose diagonal holds the variances of `predict`.

        Example:
            >>> from inducta import functions
            >>> posterior = functions.GP(functions.Matern(order=1)).condition([0], [4])
            >>> print(posterior.covariance([1, 2]).round(2))
            [[0.86 0.32]
             [0.32 0.98]]
        """
        matrix = self._fit.covariance(self._points(x_new))
        np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), 0))
        return matrix

    def sample(self, x_new: ArrayLike, *, size: int | None = None, rng: Seed = None) -> Array:
        """Functions from the posterior, without noise.

        Args:
            x_new: The points.
            size: How many functions to draw; by default, one.
            rng: A seed or a NumPy generator.

        Returns:
            A value for each point; with `size`, a row of them for each function.

        Example:
            >>> from inducta import functions
            >>> posterior = functions.GP(functions.Matern()).condition([0], [4])
            >>> posterior.sample([0.5, 1, 2], size=5, rng=0).shape
            (5, 3)
        """
        x_new = self._points(x_new)
        draws = self._fit.sample(x_new, draw_count(size), np.random.default_rng(rng))
        draws += mean_at(self.gp, x_new)
        return draws[0] if size is None else draws

    def leave_one_out(self) -> tuple[Array, Array]:
        """How well each observation is predicted from all the others.

        Returns:
            Each y less that prediction, and the variance of this residual.

        Example:
            >>> from inducta import functions
            >>> posterior = functions.GP(functions.Matern(), noise_variance=1).condition([0], [4])
            >>> print(*posterior.leave_one_out())
            [4.] [2.]
        """
        inverse = self._fit.inverse()
        if inverse is None:
            raise InputError(SINGULAR.format("leave-one-out prediction"))
        weights, diagonal = inverse
        return weights / diagonal, 1 / diagonal

    def summary(self) -> list[Block]:
        noise = ", each with its own noise" if np.ndim(self.noise_variance) else ""
        return [f"Posterior of {self.gp}, given {len(self.x):,} observation(s){noise}."]

    def to_dict(self) -> dict[str, Any]:
        """The prior's settings and the observations, in plain values."""
        answer = super().to_dict()
        answer["gp"]["kernel"] = plain(self.gp.kernel.to_settings())
        return answer

    def plot(self) -> Any:
        """The observations, the mean and its 95% band, for one input. Returns a figure."""
        from inducta.report.figures.curves import posterior_figure

        if self.x.ndim > 1 or not len(self.x):
            raise InputError("A posterior's plot needs one input, and at least one observation.")
        margin = np.ptp(self.x) / 20 or min(self.gp.kernel.resolution, 1)
        grid = np.linspace(self.x.min() - margin, self.x.max() + margin, 400)
        label = str(self.columns[0]) if self.columns else "x"
        return posterior_figure(self.x, self.y, grid, *self.predict(grid), label=label)

    def _points(self, x_new: ArrayLike) -> Array:
        x_new = named_points("x_new", x_new, self.columns)
        checks.same_inputs("x_new", x_new, "x", self.x)
        return x_new

    def _new_noise(self) -> float:
        if not np.ndim(self.noise_variance):
            return self.noise_variance
        if not self.gp.noise_variance:
            raise InputError(
                "Each observation had its own noise, so that of a new one is unknown. Give it: "
                "predict(x_new, noise_variance=...)."
            )
        return self.gp.noise_variance


def per_point(name: str, values: ArrayLike, count: int) -> Any:
    """One variance for all points, or an array of one for each."""
    if not np.ndim(values):
        return checks.positive(name, values, or_zero=True)
    array = checks.points(name, values).copy()
    if array.shape != (count,):
        raise InputError(f"{name} has shape {array.shape}. Give one, or {count:,}: one a point.")
    for i in np.flatnonzero(array < 0)[:1]:
        raise InputError(f"{name}[{i}] must be 0 or more, not {array[i]}.")
    return array


def draw_count(size: int | None) -> int:
    """How many functions to draw."""
    return 1 if size is None else checks.whole("size", size)


def mean_at(gp: GP, x: Array) -> Array | float:
    """The prior mean at checked points."""
    if not callable(gp.mean):
        return gp.mean
    values = checks.points("mean(x)", gp.mean(x))
    if values.shape not in ((1,), (len(x),)):
        raise InputError(f"mean(x) has shape {values.shape}. It must give one number a point.")
    return values
