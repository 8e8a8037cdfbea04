"""Gaussian-process regression: the prior, and its likelihood (Eq. 1 to 3)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array, Seed
from inducta.errors import InputError
from inducta.functions.algebra import Kernel
from inducta.functions.frames import Columns, column_names, named_points
from inducta.functions.posterior import SINGULAR, Posterior, draw_count, mean_at, per_point
from inducta.functions.solvers import solver


@dataclass(frozen=True)
class GP:
    """y = f(x) + ε, with f ~ GP(mean, kernel) and ε ~ N(0, noise_variance) (Eq. 1 to 3).

    Points have shape (n,), or (n, inputs); they may come in any order, and may repeat.

    Args:
        kernel: The covariance of f.
        noise_variance: The variance of ε. A call can give each point its own instead.
        mean: A number, or a function of an array of points.
        columns: The names of the inputs, by which a data frame's columns are then matched.
            `fit_gp` takes them from its frame.

    Example:
        >>> from inducta import functions
        >>> gp = functions.GP(functions.Matern(order=2), noise_variance=0.1)
        >>> mean, variance = gp.condition([0, 1, 2], [0.0, 0.8, 0.9]).predict([1.5])
        >>> print(mean.round(2), variance.round(2))
        [0.86] [0.22]
    """

    kernel: Kernel
    _: KW_ONLY
    noise_variance: float = 0.0
    mean: float | Callable[[Array], ArrayLike] = 0.0
    columns: Columns = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Kernel):
            raise InputError(f"A GP needs a kernel, such as Matern(order=2), not {self.kernel!r}.")
        if np.ndim(self.noise_variance):
            raise InputError(
                "A GP has one noise_variance. Give each point's with the data: "
                "gp.condition(x, y, noise_variance=...)."
            )
        noise = checks.positive("noise_variance", self.noise_variance, or_zero=True)
        object.__setattr__(self, "noise_variance", noise)
        if not callable(self.mean):
            object.__setattr__(self, "mean", checks.number("mean", self.mean))
        if self.columns is not None:
            object.__setattr__(self, "columns", tuple(self.columns))

    def sample(
        self,
        x: ArrayLike,
        *,
        size: int | None = None,
        include_noise: bool = True,
        noise_variance: ArrayLike | None = None,
        rng: Seed = None,
    ) -> Array:
        """Noisy observations of functions from the prior.

        Args:
            x: The points.
            size: How many functions to draw; by default, one.
            include_noise: False draws the function itself.
            noise_variance: One for each point, in place of the GP's own.
            rng: A seed or a NumPy generator.

        Returns:
            A value for each point; with `size`, a row of them for each function.

        Example:
            >>> from inducta import functions
            >>> functions.GP(functions.Matern()).sample([0, 1, 2], size=5, rng=0).shape
            (5, 3)
        """
        x, rng = named_points("x", x, self.columns), np.random.default_rng(rng)
        noise = self._noise(noise_variance, len(x))
        draws = solver(self.kernel, noise, x).sample(x, draw_count(size), rng)
        draws += mean_at(self, x)
        if include_noise and np.any(noise):
            draws += rng.normal(scale=np.sqrt(noise), size=draws.shape)
        return draws[0] if size is None else draws

    def log_likelihood(
        self, x: ArrayLike, y: ArrayLike, *, noise_variance: ArrayLike | None = None
    ) -> float:
        """ln p(y | x) = −½ (rᵀK⁻¹r + ln det K + n ln 2π), with r = y − mean and noise in K.

        Args:
            x: The points.
            y: The value observed at each.
            noise_variance: One for each point, in place of the GP's own.

        Returns:
            The log of the density of `y`.

        Example:
            >>> from inducta import functions
            >>> gp = functions.GP(functions.Matern())
            >>> round(gp.log_likelihood([0, 1], [0.2, 0.5], noise_variance=[0.1, 0.4]), 3)
            -2.061
        """
        x, y = self._observations(x, y)
        noise = self._noise(noise_variance, len(x))
        residuals = y - mean_at(self, x) if self.mean else y
        value = solver(self.kernel, noise, x).log_likelihood(x, residuals)
        if value is None:
            _refuse_contradictions(x, y, noise)
            raise InputError(SINGULAR.format("the likelihood"))
        if not math.isfinite(value):
            raise InputError("The likelihood overflows. Rescale y, or raise the kernel's variance.")
        return value

    def condition(
        self, x: ArrayLike, y: ArrayLike, *, noise_variance: ArrayLike | None = None
    ) -> Posterior:
        """What the learner believes about f after seeing `y` at `x`.

        Args:
            x: The points. If they are a data frame, later frames are matched to it by column name.
            y: The value observed at each.
            noise_variance: One for each point, in place of the GP's own.

        Returns:
            The posterior.

        Example:
            >>> from inducta import functions
            >>> gp = functions.GP(functions.Matern())
            >>> posterior = gp.condition([0, 0], [1.0, 3.0], noise_variance=[0.01, 1.0])
            >>> print(posterior.predict([0])[0].round(2))
            [1.01]
        """
        columns = self.columns or column_names(x)
        x, y = (array.copy() for array in self._observations(x, y))
        noise = self._noise(noise_variance, len(x))
        _refuse_contradictions(x, y, noise)
        residuals = y - mean_at(self, x)
        fit = solver(self.kernel, noise, x).condition(x, residuals)
        misfit = fit.misfit
        if misfit and misfit > 1e-3 * np.abs(residuals).max() + 1e-12 * np.abs(y).max():
            raise InputError(
                "These points lie too close for this kernel to pass through them all: it misses "
                f"one by {misfit:.2g}. Raise noise_variance, or choose a rougher kernel."
            )
        return Posterior(self, x, y, noise, columns, fit)

    def _observations(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        return checks.observations(named_points("x", x, self.columns) if self.columns else x, y)

    def _noise(self, given: ArrayLike | None, count: int) -> Any:
        return self.noise_variance if given is None else per_point("noise_variance", given, count)


def _refuse_contradictions(x: Array, y: Array, noise: Any) -> None:
    if np.all(noise):
        return
    if np.ndim(noise):
        x, y = x[noise == 0], y[noise == 0]
    if len(x) < 2:
        return
    order = np.argsort(x, kind="stable") if x.ndim == 1 else np.lexsort(x.T)
    x, y = x[order], y[order]
    repeats = (x[1:] == x[:-1]).reshape(len(x) - 1, -1).all(axis=1)
    for i in np.flatnonzero(repeats & (np.abs(np.diff(y)) > 1e-12 * np.abs(y).max()))[:1]:
        raise InputError(
            f"x = {x[i]} has two different y, {y[i]} and {y[i + 1]}, which is impossible "
            "without noise. Set noise_variance above 0."
        )


def check_gp(gp: object, name: str = "gp") -> None:
    """Refuse anything but a `GP`."""
    if not isinstance(gp, GP):
        raise InputError(f"{name} must be a GP, such as GP(Matern(order=2)), not {gp!r}.")
