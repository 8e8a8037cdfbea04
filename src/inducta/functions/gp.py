"""Gaussian-process regression: the prior, and the posterior given data (Eq. 1 to 5)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array, Seed
from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.functions.algebra import Kernel
from inducta.functions.dense import Dense, Factored
from inducta.functions.kernels import Matern

if TYPE_CHECKING:
    from inducta.functions.statespace.solver import Smoother, StateSpace

_SINGULAR = (
    "The covariance of these points is numerically singular, so {} is not defined: some of them "
    "repeat, or lie too close for so smooth a kernel. Raise noise_variance."
)


@dataclass(frozen=True)
class GP:
    """y = f(x) + ε, with f ~ GP(mean, kernel) and ε ~ N(0, noise_variance) (Eq. 1 to 3).

    `mean` is a number or a function of an array of points. Points have shape (n,), or
    (n, inputs); they may come in any order, and may repeat.
    """

    kernel: Kernel
    _: KW_ONLY
    noise_variance: float = 0.0
    mean: float | Callable[[Array], ArrayLike] = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Kernel):
            raise InputError(f"A GP needs a kernel, such as Matern(order=2), not {self.kernel!r}.")
        noise = checks.positive("noise_variance", self.noise_variance, or_zero=True)
        object.__setattr__(self, "noise_variance", noise)
        if not callable(self.mean):
            object.__setattr__(self, "mean", checks.number("mean", self.mean))

    def sample(
        self, x: ArrayLike, *, size: int | None = None, include_noise: bool = True, rng: Seed = None
    ) -> Array:
        """Noisy observations of one function from the prior, or of `size` of them, one a row."""
        x, rng = checks.points("x", x), np.random.default_rng(rng)
        draws = solver(self, x).sample(x, _count(size), rng)
        draws += mean_at(self, x)
        if include_noise and self.noise_variance:
            draws += rng.normal(scale=math.sqrt(self.noise_variance), size=draws.shape)
        return draws[0] if size is None else draws

    def log_likelihood(self, x: ArrayLike, y: ArrayLike) -> float:
        """ln p(y | x) = −½ (rᵀK⁻¹r + ln det K + n ln 2π), with r = y − mean and noise in K."""
        x, y = checks.observations(x, y)
        terms = solver(self, x).likelihood(x, y - mean_at(self, x) if self.mean else y)
        if terms is None:
            self._refuse_contradictions(x, y)
            raise InputError(_SINGULAR.format("the likelihood"))
        if not math.isfinite(sum(terms)):
            raise InputError("The likelihood overflows. Rescale y, or raise the kernel's variance.")
        return -0.5 * (sum(terms) + len(x) * math.log(2 * math.pi))

    def condition(self, x: ArrayLike, y: ArrayLike) -> Posterior:
        """What the learner believes about f after seeing `y` at `x`."""
        x, y = (array.copy() for array in checks.observations(x, y))
        self._refuse_contradictions(x, y)
        residuals = y - mean_at(self, x)
        fit = solver(self, x).condition(x, residuals)
        misfit = fit.misfit
        if misfit and misfit > 1e-3 * np.abs(residuals).max() + 1e-12 * np.abs(y).max():
            raise InputError(
                "These points lie too close for this kernel to pass through them all: it misses "
                f"one by {misfit:.2g}. Raise noise_variance, or choose a rougher kernel."
            )
        return Posterior(self, x, y, fit)

    def _refuse_contradictions(self, x: Array, y: Array) -> None:
        if self.noise_variance or len(x) < 2:
            return
        order = np.argsort(x, kind="stable") if x.ndim == 1 else np.lexsort(x.T)
        x, y = x[order], y[order]
        repeats = (x[1:] == x[:-1]).reshape(len(x) - 1, -1).all(axis=1)
        for i in np.flatnonzero(repeats & (np.abs(np.diff(y)) > 1e-12 * np.abs(y).max()))[:1]:
            raise InputError(
                f"x = {x[i]} has two different y, {y[i]} and {y[i + 1]}, which is impossible "
                "without noise. Set noise_variance above 0."
            )


@dataclass(frozen=True, repr=False, eq=False)
class Posterior(Result):
    """A `GP` given the observations `y` at `x`."""

    gp: GP
    x: Array
    y: Array
    _fit: Factored | Smoother

    def predict(self, x_new: ArrayLike, *, include_noise: bool = False) -> tuple[Array, Array]:
        """The mean and the variance of f at each new point (Eq. 4 and 5)."""
        x_new = self._points(x_new)
        mean, variance = self._fit.predict(x_new)
        return mean + mean_at(self.gp, x_new), variance + include_noise * self.gp.noise_variance

    def sample(self, x_new: ArrayLike, *, size: int | None = None, rng: Seed = None) -> Array:
        """One function from the posterior at `x_new`, without noise; or `size`, one a row."""
        x_new = self._points(x_new)
        draws = self._fit.sample(x_new, _count(size), np.random.default_rng(rng))
        draws += mean_at(self.gp, x_new)
        return draws[0] if size is None else draws

    def leave_one_out(self) -> tuple[Array, Array]:
        """Each y less its prediction from all the others, and that residual's variance."""
        inverse = self._fit.inverse()
        if inverse is None:
            raise InputError(_SINGULAR.format("leave-one-out prediction"))
        weights, diagonal = inverse
        return weights / diagonal, 1 / diagonal

    def summary(self) -> list[Block]:
        return [f"Posterior of {self.gp}, given {len(self.x):,} observation(s)."]

    def _points(self, x_new: ArrayLike) -> Array:
        x_new = checks.points("x_new", x_new)
        checks.same_inputs("x_new", x_new, "x", self.x)
        return x_new


def _count(size: int | None) -> int:
    return 1 if size is None else checks.whole("size", size)


def mean_at(gp: GP, x: Array) -> Array | float:
    """The prior mean at checked points."""
    if not callable(gp.mean):
        return gp.mean
    values = checks.points("mean(x)", gp.mean(x))
    if values.shape not in ((1,), (len(x),)):
        raise InputError(f"mean(x) has shape {values.shape}. It must give one number a point.")
    return values


def solver(gp: GP, x: Array) -> Dense | StateSpace:
    """The linear-time path where it applies to points like `x`, and the dense one elsewhere."""
    kernel = gp.kernel
    if isinstance(kernel, Matern) and kernel.nu in (0.5, 1.5, 2.5) and x.ndim == 1:
        scale = kernel.length_scale
        if isinstance(scale, float):
            from inducta.functions.statespace.solver import StateSpace

            return StateSpace(int(kernel.nu + 0.5), scale, kernel.variance, gp.noise_variance)
    return Dense(kernel, gp.noise_variance)


def check_gp(gp: object, name: str = "gp") -> None:
    """Refuse anything but a `GP`."""
    if not isinstance(gp, GP):
        raise InputError(f"{name} must be a GP, such as GP(Matern(order=2)), not {gp!r}.")
